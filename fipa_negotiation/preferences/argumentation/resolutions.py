"""`resolves` as people write it: the objections that a party can resolve, and how far it will go for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, get_args

from pydantic import Field

from fipa_negotiation.documents.model import FileModel, Raw, keyword, shorthand
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Direction, Value, read_integer, spell

_DEFAULT_STEPS = 10  # With no `step`, this many objections would cross the term's whole range.


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


class ResolutionSpec(FileModel):
    term: str
    """The term that is objected to."""
    direction: Annotated[Direction, keyword(*get_args(Direction))] | None = None
    """Which way the objection asks it to move. A choice or a boolean needs none."""
    step: Raw = None
    """How far each objection moves it: by default a tenth of its range. For a date, in days."""
    limit: Raw = None
    """The furthest that this rule moves it."""
    values: Annotated[Annotated[list[Raw], Field(min_length=1)] | None, shorthand(_listed, list[Raw] | Raw)] = None
    """For a choice or a boolean, the values that it may give: by default any."""
    in_return: Annotated[list[str] | None, shorthand(_listed, list[str] | str)] = None
    """The terms on which it makes up the loss: by default all others."""


@dataclass(frozen=True, slots=True)
class Resolution:
    number: int
    """Its place in the file, counted from 1."""
    term: Term
    direction: Direction
    steps: int
    """Of the term's grid, for each objection."""
    within: Range
    in_return: frozenset[str]

    def __str__(self) -> str:
        return f"rule {self.number} ({self.term.name} {self.direction})"


def build_resolutions(specs: Sequence[ResolutionSpec], ontology: Ontology, place: Place) -> tuple[Resolution, ...]:
    rules: dict[tuple[str, Direction], Resolution] = {}
    for index, spec in enumerate(specs):
        here = place.at(index)
        with here.at("term").blame():
            term = ontology.term(spec.term)
        direction, steps, within = _ordered(term, spec, here) if term.ordered else _listed_values(term, spec, here)
        rule = Resolution(index + 1, term, direction, steps, within, _in_return(spec, ontology, here.at("in_return")))
        if (earlier := rules.setdefault((term.name, direction), rule)) is not rule:
            raise here.error("bad-value", f"{earlier} already answers this objection", "Keep one.")
    return tuple(rules.values())


def _ordered(term: Term, spec: ResolutionSpec, place: Place) -> tuple[Direction, int, Range]:
    if spec.direction is None or spec.direction == "different":
        code = "missing-key" if spec.direction is None else "bad-value"
        fix = "Write `direction: lower` or `direction: higher`, as the other side would ask."
        raise place.at("direction").error(code, f"this does not say which way {term.name} may move", fix)
    if spec.values is not None:
        raise place.at("values").error("bad-value", f"{term.name} is not a choice", "Use `step` and `limit`.")
    steps = max(round((term.size - 1) / _DEFAULT_STEPS), 1)
    if spec.step is not None:
        steps = _steps(term, spec.step, place.at("step"))
    if spec.limit is None:
        return spec.direction, steps, Range()
    with place.at("limit").blame():
        limit = term.parse(spec.limit)
    lower = spec.direction == "lower"
    if limit == term.value_at(term.size - 1 if lower else 0):
        cause = f"with a limit of {spell(limit)}, {term.name} could never move {spec.direction}"
        raise place.at("limit").error(
            "bad-value", cause, f"Give the {'lowest' if lower else 'highest'} value to offer."
        )
    return spec.direction, steps, Range(min=limit) if lower else Range(max=limit)


def _steps(term: Term, raw: object, place: Place) -> int:
    if str(raw).strip().endswith("%"):
        raise place.error("bad-value", "a step is not a percentage", f"Write an amount of {term.name}.")
    with place.blame():
        step: Any = read_integer(raw) if term.type == "date" else term.read(raw)
    if step <= 0:
        raise place.error("bad-value", "a step is above zero", "Write its size alone: `direction` says which way.")
    if step > (term.size - 1) * term.step:
        cause = f"{spell(step)} is more than the whole range of {term.name}"
        raise place.error("bad-value", cause, "Write how far one objection moves it. `limit` says where it stops.")
    if step % term.step:
        cause = f"{term.name} moves in steps of {spell(term.step)}"
        raise place.error("bad-value", cause, f"Use a multiple of {spell(term.step)}.")
    return int(step // term.step)


def _listed_values(term: Term, spec: ResolutionSpec, place: Place) -> tuple[Direction, int, Range]:
    if term.free:
        fix = "Remove the rule, or make the term a `choice`."
        raise place.at("term").error("bad-value", f"a {term.type} term cannot be moved", fix)
    unordered = f"the values of {term.name} have no order"
    if spec.direction not in (None, "different"):
        raise place.at("direction").error("bad-value", unordered, "Remove it, or write `different`.")
    for key in ("step", "limit"):
        if getattr(spec, key) is not None:
            raise place.at(key).error("bad-value", unordered, "List what it may give under `values`.")
    values: list[Value] = []
    for index, raw in enumerate(spec.values or ()):
        with place.at("values", index).blame():
            values.append(term.parse(raw))
    return "different", 1, Range(values=tuple(values) or None)


def _in_return(spec: ResolutionSpec, ontology: Ontology, place: Place) -> frozenset[str]:
    for index, name in enumerate(spec.in_return or ()):
        with place.at(index).blame():
            ontology.term(name)
        if name == spec.term:
            raise place.at(index).error("bad-value", f"{name} is the term that it gives", "Name other terms.")
    return frozenset(ontology.terms if spec.in_return is None else spec.in_return) - {spec.term}
