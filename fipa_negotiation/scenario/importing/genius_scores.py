"""How a Genius profile scores one issue, from 0 to 1."""

import re
from collections.abc import Callable
from typing import Any

from fipa_negotiation.errors import brief
from fipa_negotiation.scenario.importing.genius_domain import Issue, bound, issue_type, item_value
from fipa_negotiation.scenario.importing.grid import Grid, Shape
from fipa_negotiation.scenario.importing.markup import Element
from fipa_negotiation.scenario.importing.origin import Origin, listing, tidy

MISMATCH_FIX = "Make the profile agree with the domain, or choose another with --profiles."
_LEAST_TOP = 1e-5  # Below it, Genius scores the whole issue 0.


def read_scoring(issue: Issue, element: Element, origin: Origin) -> dict[str, Any]:
    kind = issue_type(element, origin)
    if kind == "discrete" and issue.grid and (shape := _listed(issue.name, issue.grid, element, origin)):
        return {"points": issue.grid.points(*shape)}
    if (kind == "discrete") != (issue.grid is None):
        cause = f"{brief(issue.name)} is {kind} here, but not in the domain"
        raise origin.error("profile-mismatch", cause, MISMATCH_FIX, element.line)
    if issue.grid:
        return {"points": issue.grid.points(*_shape(issue.name, issue.grid, element, origin))}
    return {"scores": _scores(issue, element, origin)}


def is_blank(text: str | None) -> bool:
    return text is None or text.strip() in ("", "null")


def _scores(issue: Issue, element: Element, origin: Origin) -> dict[str, float]:
    evaluations = _evaluations(issue.name, element, origin)
    top = max(evaluations.values(), default=0)
    if top < _LEAST_TOP:
        origin.note("an issue with no evaluation above zero adds nothing", brief(issue.name))
    spellings = _spellings(issue, element, origin)
    scores = {}
    for value, name in issue.values.items():
        if (evaluation := evaluations.get(spellings.get(value, value))) is None:
            origin.note("a value with no evaluation scores 0", f"{brief(name)} of {issue.name}")
        scores[name] = evaluation / top if evaluation and top >= _LEAST_TOP else 0.0
    return scores


def _listed(name: str, grid: Grid, element: Element, origin: Origin) -> Shape | None:
    """An integer issue with one item for each of its values, as NegMAS writes it."""
    evaluations = {value.strip(): score for value, score in _evaluations(name, element, origin).items()}
    numbers = range(int(grid.low), int(grid.high) + 1)
    if grid.term()["type"] != "integer" or grid.step != 1 or len(numbers) != len(evaluations):
        return None
    if any(str(number) not in evaluations for number in numbers):
        return None
    origin.note("an integer issue that is listed value by value is scored as a discrete one", brief(name))
    top = max(evaluations.values())
    return lambda x: evaluations.get(str(round(x)), 0) / top if top >= _LEAST_TOP else 0.0, [*numbers]


def _evaluations(name: str, element: Element, origin: Origin) -> dict[str, float]:
    evaluations: dict[str, float] = {}
    for item in element.all("item"):
        value = item_value(item, origin)
        if is_blank(item.get("evaluation")):
            continue
        what = f"the evaluation of {brief(value)}"
        if (evaluation := float(origin.number(item.get("evaluation"), what, item.line))) < 0:
            raise origin.error("bad-value", f"{what} is below zero", "Use 0 or more.", item.line)
        if value in evaluations:
            origin.note("a value that is listed twice takes its last evaluation", f"{brief(value)} of {name}")
        evaluations[value] = evaluation
    return evaluations


def _spellings(issue: Issue, element: Element, origin: Origin) -> dict[str, str]:
    """The profile's spelling of each value that the domain spells otherwise."""
    ours = {item_value(item, origin): item.get("index") for item in issue.element.all("item")}
    theirs = {item_value(item, origin): item.get("index") for item in element.all("item")}
    lacking, extra = [v for v in ours if v not in theirs], [v for v in theirs if v not in ours]
    spellings = {}

    def pair(alike: Callable[[str, str], bool]) -> None:
        for value in lacking.copy():
            if len(found := [other for other in extra if alike(value, other)]) == 1:
                spellings[value] = found[0]
                lacking.remove(value)
                extra.remove(found[0])
                origin.note("a value is spelt otherwise in the domain", f"{brief(found[0])} is read as {brief(value)}")

    pair(lambda value, other: tidy(value).casefold() == tidy(other).casefold())
    if 2 * len(lacking) < len(ours):  # Where most values agree, this is the same issue, and its indexes can be trusted.
        pair(
            lambda value, other: (
                ours[value] is not None and ours[value] == theirs[other] and _digits(value) == _digits(other)
            )
        )
    if lacking and extra:
        cause = f"{brief(issue.name)} has {listing(list(map(brief, extra)))} here"
        cause += f", but {listing(list(map(brief, lacking)))} in the domain"
        raise origin.error("profile-mismatch", cause, MISMATCH_FIX, element.line)
    for value in extra:
        origin.note("a value that the domain lacks is never offered", f"{brief(value)} of {issue.name}")
    return spellings


def _digits(value: str) -> list[str]:
    """Two spellings of one value hold the same numbers."""
    return re.findall(r"\d+", value)


def _shape(name: str, grid: Grid, element: Element, origin: Origin) -> Shape:
    if not element.all("evaluator"):
        origin.note("an issue with no <evaluator> adds nothing", brief(name))
        return _line(0, 0, 0)
    evaluator = element.all("evaluator")[0]

    def read(*keys: str) -> list[float]:
        return [float(origin.number(evaluator.get(k), f"the {k} of {brief(name)}", evaluator.line)) for k in keys]

    low, high = (
        origin.number(bound(element, key) or usual, f"the {key} of {brief(name)}", element.line)
        for key, usual in (("lowerbound", grid.low), ("upperbound", grid.high))
    )
    if max(abs(low - grid.low), abs(high - grid.high)) > 1e-9:
        origin.note("the bounds differ from the domain's, which hold", brief(name))
    match kind := (evaluator.get("ftype") or "linear").strip().lower():
        case "linear" | "constant" if {"slope", "offset"} & evaluator.attributes.keys():
            slope, offset = read("slope", "offset")
            return _line(slope, offset, float(low))
        case "linear":
            slope, offset = read("parameter1", "parameter0")
            return _line(slope, offset, 0)
        case "constant":
            return _line(0, origin.share(read("parameter0")[0], f"the constant of {brief(name)}", evaluator.line), 0)
        case "triangular":
            return _triangle(*read("parameter0", "parameter1", "parameter2"))
    cause = f"the evaluator of {brief(name)} is of the type {brief(kind)}"
    raise origin.error("unsupported-evaluator", cause, "Make it linear, constant or triangular.", evaluator.line)


def _line(slope: float, offset: float, start: float) -> Shape:
    bends = [start + (level - offset) / slope for level in (0, 1)] if slope else []
    return lambda x: min(max(offset + slope * (x - start), 0.0), 1.0), bends


def _triangle(left: float, right: float, top: float) -> Shape:
    def score(x: float) -> float:
        if left <= x < top:
            return (x - left) / (top - left)
        return 1 - (x - top) / (right - top) if left <= x < right else 0.0

    return score, [left, top, right]
