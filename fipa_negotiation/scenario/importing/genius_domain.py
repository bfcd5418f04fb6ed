"""The issues of a Genius file. An issue is known by its index, and a discrete value by its text."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from fipa_negotiation.errors import brief
from fipa_negotiation.scenario.importing.grid import REAL_STEPS, Grid
from fipa_negotiation.scenario.importing.markup import Element
from fipa_negotiation.scenario.importing.origin import Origin


@dataclass(frozen=True)
class Issue:
    name: str
    element: Element
    values: dict[str, str]
    """Each discrete value as it was written, and its name in the term."""
    grid: Grid | None = None

    def term(self) -> dict[str, Any]:
        return self.grid.term() if self.grid else {"type": "choice", "values": list(self.values.values())}


def read_domain(root: Element, origin: Origin) -> dict[int, Issue]:
    issues: dict[int, Issue] = {}
    for index, element in issue_elements(root, origin).items():
        name = origin.name(element.get("name") or "", {issue.name for issue in issues.values()})
        if (kind := issue_type(element, origin)) == "discrete":
            issues[index] = Issue(name, element, _values(name, element, origin))
        else:
            issues[index] = Issue(name, element, {}, _grid(name, kind, element, origin))
    return issues


def issue_elements(root: Element, origin: Origin) -> dict[int, Element]:
    elements: dict[int, Element] = {}
    inside = {id(issue) for objective in root.outline("objective") for issue in objective.all("issue")}
    for element in root.outline("issue"):
        if (index := read_index(element, origin)) in elements:
            raise origin.error("bad-value", f"two issues have the index {index}", "Give each its own.", element.line)
        if id(element) not in inside:
            origin.note("issues outside any <objective> are read as if inside one")
        elements[index] = element
    if not elements:
        raise origin.error("missing-key", "it has no <issue>", "Add one, or move the file away.", root.line)
    return elements


def read_index(element: Element, origin: Origin) -> int:
    return int(_whole(element.get("index"), f"the index of this <{element.tag}>", element, origin))


def issue_type(element: Element, origin: Origin) -> str:
    stated = (element.get("type") or element.get("vtype") or element.get("etype") or _shape(element)).strip().lower()
    if stated not in ("discrete", "integer", "real"):
        cause = f"the issue {brief(element.get('name'))} is of the type {brief(stated)}"
        raise origin.error("unsupported-issue", cause, "Make it discrete, integer or real.", element.line)
    if not element.get("type"):
        origin.note(f"an issue with no `type` is read as {stated}", brief(element.get("name")))
    return stated


def bound(element: Element, key: str) -> str | None:
    return next((place.attributes[key] for place in (element, *element.all("range")) if key in place.attributes), None)


def item_value(item: Element, origin: Origin) -> str:
    if (value := item.get("value")) is None:
        raise origin.error("missing-key", "this <item> has no value", "Add one.", item.line)
    return value


def _shape(element: Element) -> str:
    """Genius writes the bounds of a real issue in a child, and those of an integer one on the issue."""
    if element.all("item") or bound(element, "lowerbound") is None:
        return "discrete"
    return "real" if element.all("range") else "integer"


def _values(name: str, element: Element, origin: Origin) -> dict[str, str]:
    values = origin.values((item_value(item, origin) for item in element.all("item")), name)
    if not values:
        cause = f"the discrete issue {brief(name)} has no <item>"
        raise origin.error("missing-key", cause, "List its values, or give it another `type`.", element.line)
    return values


def _grid(name: str, kind: str, element: Element, origin: Origin) -> Grid:
    ends = [(bound(element, key), f"the {key} of {brief(name)}") for key in ("lowerbound", "upperbound")]
    if kind == "integer":
        low, high = (_whole(raw, what, element, origin) for raw, what in ends)
        return Grid(low, high, Decimal(1)).check(name, origin, element.line)
    low, high = (origin.number(raw, what, element.line) for raw, what in ends)
    origin.note(f"a real issue is cut into {REAL_STEPS} equal steps", brief(name))
    return Grid.real(low, high).check(name, origin, element.line)


def _whole(raw: str | None, what: str, element: Element, origin: Origin) -> Decimal:
    if (number := origin.number(raw, what, element.line)) != int(number):
        raise origin.error("bad-value", f"{what} is {number}", "Use a whole number.", element.line)
    return number
