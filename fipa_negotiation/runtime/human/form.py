"""The values that a person may give each term, and why not the others. It is in the party's own ontology."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, intersect
from fipa_negotiation.ontology.terms import MONEY_PLACES, Term
from fipa_negotiation.ontology.values import Terms, Value, decimal_places, spell, word
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.runtime.human.models import SeatProblem, SeatTerm

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}", re.ASCII)
_ANY = Range()


class Rule(NamedTuple):
    ranges: Ranges
    code: str
    source: str
    """It completes `price 5 is outside ...`."""

    def broken_by(self, name: str, value: Value) -> str | None:
        if value in (allowed := self.ranges.get(name, _ANY)):
            return None
        return f"{name} {word(value)} is outside {self.source} ({in_words(allowed)})"


def in_words(allowed: Range) -> str:
    if allowed.members is not None:
        return f"only {', '.join(sorted(allowed.members)) or 'none'}"
    if allowed.values is not None:
        listed = [word(value) for value in allowed.values if value in allowed]
        return f"only {' or '.join(listed)}" if listed else "no value"
    if allowed.min is not None and allowed.max is not None:
        return f"{word(allowed.min)} to {word(allowed.max)}"
    if allowed.min is not None:
        return f"at least {word(allowed.min)}"
    return "any value" if allowed.max is None else f"at most {word(allowed.max)}"


@dataclass(frozen=True)
class Form:
    ontology: Ontology
    preferences: Preferences
    authority: Rule
    others: Sequence[Rule]
    """What the request and the call demand."""

    @cached_property
    def allowed(self) -> Ranges:
        return intersect(self.authority.ranges, *(rule.ranges for rule in self.others))

    def read(self, raw: Mapping[str, object], fallbacks: Terms) -> tuple[Terms | None, list[SeatProblem]]:
        """A whole offer, unless a value is missing or cannot be read, and all that is wrong with it."""
        terms: dict[str, Value] = {}
        problems = []
        for name in dict.fromkeys([*raw, *self.ontology.terms]):
            given = raw[name] if name in raw else self.fallback(name, fallbacks)
            value, found = self.read_one(name, given, f"terms.{name}")
            problems += found
            if value is not None:
                terms[name] = value
        return None if self.ontology.missing(terms) else self.ontology.with_defaults(terms), problems

    def read_one(self, name: str, raw: object, field: str) -> tuple[Value | None, list[SeatProblem]]:
        def problem(code: str, cause: str, fix: str) -> list[SeatProblem]:
            about = name if name in self.ontology.terms else None
            return [SeatProblem(field=field, term=about, code=code, cause=cause, fix=fix)]

        try:
            term = self.ontology.term(name)
            if raw is None or raw == "":
                return None, problem("missing-key", f"{name} has no value", self._fix(term))
            value = term.parse(_ungrouped(term, raw))
        except InputError as error:
            outside = "outside the range" in error.cause  # Its fix would name values that the rules forbid.
            return None, problem(error.code, error.cause, self._fix(term) if outside else error.fix)
        for rule in (*self.others, self.authority):
            if cause := rule.broken_by(name, value):
                return value, problem(rule.code, cause, self._fix(term))
        return value, []

    def fallback(self, name: str, fallbacks: Terms) -> Value | None:
        term = self.ontology.terms[name]
        only = self._only(term)
        return fallbacks.get(name, term.default) if only is None else only

    def describe(self, fallbacks: Terms) -> list[SeatTerm]:
        space = Space(self.ontology, self.preferences, self.allowed)
        best = {} if space.empty else space.offer(space.best)
        return [self._describe(term, fallbacks, best) for term in self.ontology.terms.values()]

    def _describe(self, term: Term, fallbacks: Terms, best: Terms) -> SeatTerm:
        room, bound = self._room(term), self.authority.ranges.get(term.name, _ANY)
        value, weight = self.fallback(term.name, fallbacks), self.preferences.weights.get(term.name)
        choices = room.values if room.members is None else sorted(room.members)
        return SeatTerm(
            name=term.name,
            type=term.type,
            unit=" ".join(filter(None, (term.currency, term.unit))) or None,
            fixed=self._only(term) is not None,
            value=None if value is None or value not in room else spell(value),
            min=None if room.min is None else spell(room.min),
            max=None if room.max is None else spell(room.max),
            step=None if room.min is None else spell(term.step),
            choices=None if choices is None else [spell(one) for one in choices],
            authority=None if bound == _ANY else in_words(bound),
            weight=weight,
            best=spell(best[term.name]) if weight and term.name in best else None,
        )

    def _room(self, term: Term) -> Range:
        """The allowed values, as two ends on the grid or as a list."""
        allowed = self.allowed.get(term.name, _ANY)
        if allowed.values is not None or not (term.ordered or term.free):
            return Range(values=tuple(term.values_in(allowed)))
        if term.free:
            return allowed
        indexes = term.indexes_in(allowed)
        return Range(term.value_at(indexes[0]), term.value_at(indexes[-1])) if indexes else Range(values=())

    def _only(self, term: Term) -> Value | None:
        room = self._room(term)
        if room.values is not None:
            return room.values[0] if len(room.values) == 1 else None
        return room.min if room.min == room.max else None

    def _fix(self, term: Term) -> str:
        room = self._room(term)
        return "No value is left that you may offer." if room.values == () else f"Use {in_words(room)}."


def _ungrouped(term: Term, raw: object) -> object:
    """A file may not say 50,000. A person may, where three decimals are no value of the term anyway."""
    coarse = term.type == "integer" or (
        term.type == "money" and max(decimal_places(term.step), decimal_places(term.min)) <= MONEY_PLACES
    )
    return raw.replace(",", "") if coarse and isinstance(raw, str) and _THOUSANDS.fullmatch(raw.strip()) else raw
