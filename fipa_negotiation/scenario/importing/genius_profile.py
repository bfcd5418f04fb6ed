"""A Genius profile as preferences, with the utilities of Genius 10.4."""

import math
from collections.abc import Mapping
from typing import Any

from fipa_negotiation.errors import brief
from fipa_negotiation.scenario.importing.choosing import Kind, non_linear
from fipa_negotiation.scenario.importing.genius_domain import Issue, issue_elements, read_index
from fipa_negotiation.scenario.importing.genius_scores import MISMATCH_FIX, is_blank, read_scoring
from fipa_negotiation.scenario.importing.markup import Element
from fipa_negotiation.scenario.importing.origin import Origin, tidy
from fipa_negotiation.scenario.importing.weights import check_weights, read_weight

_NON_LINEAR_TAGS = ("ufun", "hyperRectangle", "constraint")


def _stated_type(root: Element) -> str:
    return "".join(filter(str.isalpha, root.get("type") or "")).lower()


def profile_kind(root: Element) -> Kind:
    stated = _stated_type(root)
    if stated in ("nonlinear", "constraint") or any(any(root.outline(tag)) for tag in _NON_LINEAR_TAGS):
        return Kind.NON_LINEAR
    return Kind.UNCERTAIN if stated == "uncertain" else Kind.ORDINARY


def check_linear(root: Element, origin: Origin) -> None:
    if profile_kind(root) is Kind.NON_LINEAR:
        raise non_linear(origin, f"type={brief(root.get('type'))}" if root.get("type") else "it has constraints")


def read_profile(root: Element, issues: Mapping[int, Issue], origin: Origin) -> dict[str, Any]:
    if profile_kind(root) is Kind.UNCERTAIN:
        origin.note("this uncertain profile is read whole, so its party knows its true utilities")
    elif _stated_type(root) not in ("", "any", "real", "linear", "additive"):
        origin.note(f"its type, {brief(root.get('type'))}, is not known, and it is read as a weighted sum")
    elements, weights = issue_elements(root, origin), _weights(root, issues, origin)
    terms: dict[str, Any] = {}
    for index, issue in issues.items():
        if (element := elements.pop(index, None)) is None:
            cause = f"it has no issue with the index {index}, which is {brief(issue.name)} in the domain"
            raise origin.error("profile-mismatch", cause, MISMATCH_FIX, root.line)
        if tidy(name := element.get("name") or "") != tidy(issue.element.get("name") or ""):
            origin.note("an issue takes the domain's name for its index", f"{brief(name)} is {brief(issue.name)}")
        if index not in weights:
            origin.note("an issue with no weight adds nothing", brief(issue.name))
        terms[issue.name] = {"weight": weights.get(index, 0.0)} | read_scoring(issue, element, origin)
    for element in elements.values():
        origin.note("an issue that the domain lacks is left out", brief(element.get("name")))
    check_weights(weights.values(), origin)
    reservation, line = _setting(root, "reservation", origin)
    return {
        "reservation": origin.share(reservation, "the reservation value", line),
        "discount": _discount(root, origin),
        "scale_weights": False,
        "terms": terms,
    }


def _weights(root: Element, issues: Mapping[int, Issue], origin: Origin) -> dict[int, float]:
    weights: dict[int, float] = {}
    for element in root.outline("weight"):
        if (index := read_index(element, origin)) not in issues:
            origin.note("a weight for an index that is no issue is left out", str(index))
            continue
        if index in weights:
            origin.note("an issue with two weights takes the last", brief(issues[index].name))
        weights[index] = read_weight(element.get("value"), issues[index].name, origin, element.line)
    return weights


def _discount(root: Element, origin: Origin) -> float:
    discount, _ = _setting(root, "discount_factor", origin)
    if 0 < discount <= 1:
        return discount
    if discount:  # Zero is how Genius itself writes that there is none.
        origin.note(f"the discount {discount:g} is not between 0 and 1, so none applies")
    return 1.0


def _setting(root: Element, tag: str, origin: Origin) -> tuple[float, int | None]:
    """Its value, or else 0, and its line."""
    found: list[tuple[float, int]] = []
    for element in root.outline(tag):
        if is_blank(element.get("value")):
            origin.note(f"a <{tag}> with no value is left out")
        else:
            found.append((float(origin.number(element.get("value"), f"the {tag}", element.line)), element.line))
    for value, line in found[1:]:
        if not math.isclose(value, found[0][0]):
            raise origin.error("duplicate-key", f"the {tag} is already set on line {found[0][1]}", "Keep one.", line)
    return found[0] if found else (0.0, None)
