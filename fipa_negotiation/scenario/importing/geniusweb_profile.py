"""A linear additive GeniusWeb profile as preferences. Its utilities and weights stand as given."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from fipa_negotiation.errors import brief
from fipa_negotiation.scenario.importing.grid import Grid, Shape
from fipa_negotiation.scenario.importing.origin import Origin
from fipa_negotiation.scenario.importing.weights import check_weights, read_weight

_DISCRETE = ("DiscreteValueSetUtilities", "discreteutils")
_NUMERIC = ("NumberValueSetUtilities", "numberutils")
_MISMATCH_FIX = "Make the profile agree with its domain."


@dataclass(frozen=True)
class Domain:
    """Both mappings are keyed by each issue as it was written."""

    names: dict[str, str]
    values: dict[str, Grid | dict[str, str]]
    """A range, or each value as it was written and its name in the term."""

    def same_as(self, other: Self) -> bool:
        def written(domain: Domain) -> dict[str, Grid | set[str]]:
            return {issue: v if isinstance(v, Grid) else set(v) for issue, v in domain.values.items()}

        return written(self) == written(other)

    def terms(self) -> dict[str, Any]:
        return {
            self.names[issue]: v.term() if isinstance(v, Grid) else {"type": "choice", "values": list(v.values())}
            for issue, v in self.values.items()
        }


def member(parent: object, key: str, origin: Origin) -> dict[str, Any]:
    if not isinstance(parent, dict) or not isinstance(found := parent.get(key), dict):
        raise origin.error("missing-key", f"{brief(key)} is missing, or is not an object", "Add or correct it.")
    return found


def read_domain(issues: dict[str, Any], origin: Origin) -> Domain:
    domain = Domain({}, {})
    for issue in issues:
        domain.names[issue] = origin.name(issue, set(domain.names.values()))
        written = member(issues, issue, origin)
        domain.values[issue] = (_range if "range" in written else _values)(issue, written, origin)
    return domain


def read_profile(body: dict[str, Any], domain: Domain, origin: Origin) -> dict[str, Any]:
    utilities, weights = member(body, "issueUtilities", origin), member(body, "issueWeights", origin)
    bid = {} if body.get("reservationBid") is None else member(body["reservationBid"], "issuevalues", origin)
    for issue in (issue for issue in (*utilities, *weights, *bid) if issue not in domain.names):
        raise origin.error("profile-mismatch", f"{brief(issue)} is not an issue of its domain", _MISMATCH_FIX)
    terms: dict[str, Any] = {}
    reservation = 0.0
    for issue, values in domain.values.items():
        weight, written = read_weight(weights.get(issue), issue, origin), member(utilities, issue, origin)
        if isinstance(values, Grid):
            score, bends = _line(issue, _unwrap(issue, written, _NUMERIC, origin), origin)
            scoring: dict[str, Any] = {"points": values.points(score, bends)}
            fallback = (
                score(float(origin.number(bid[issue], f"the reserved {brief(issue)}", None))) if issue in bid else 0
            )
        else:
            scoring = {"scores": _scores(issue, values, _unwrap(issue, written, _DISCRETE, origin), origin)}
            fallback = scoring["scores"][_reserved(issue, bid[issue], values, origin)] if issue in bid else 0
        if bid and issue not in bid:
            origin.note("an issue that the reservation bid leaves out adds nothing to it", brief(issue))
        terms[domain.names[issue]] = {"weight": weight} | scoring
        reservation += weight * fallback
    check_weights((term["weight"] for term in terms.values()), origin)
    # Rounded as a utility is, so that the reservation bid itself is acceptable.
    return {"reservation": min(round(reservation, 12), 1.0), "scale_weights": False, "terms": terms}


def _range(issue: str, written: dict[str, Any], origin: Origin) -> Grid:
    keys, given = ("low", "high", "step"), written["range"]
    if isinstance(given, list) and len(given) == len(keys):
        written = {"range": dict(zip(keys, given, strict=True))}
    ends = (origin.number(member(written, "range", origin).get(key), f"the {key} of {brief(issue)}") for key in keys)
    return Grid(*ends).check(issue, origin)


def _values(issue: str, written: dict[str, Any], origin: Origin) -> dict[str, str]:
    listed = written.get("values")
    if not listed or not isinstance(listed, list) or not all(isinstance(value, str | Decimal) for value in listed):
        raise origin.error("bad-value", f"{brief(issue)} has neither a list of `values` nor a `range`", "Give one.")
    return origin.values(map(str, listed), issue)


def _unwrap(issue: str, written: dict[str, Any], keys: tuple[str, str], origin: Origin) -> dict[str, Any]:
    if len(written) != 1 or (key := next(iter(written))) not in keys:
        cause = f"the utilities of {brief(issue)} are under {brief(list(written))}"
        raise origin.error("unsupported-evaluator", cause, f"For its values, put them under {keys[0]}.")
    return member(written, key, origin)


def _scores(issue: str, values: dict[str, str], written: dict[str, Any], origin: Origin) -> dict[str, float]:
    table = member(written, "valueUtilities", origin)
    for value in (value for value in table if value not in values):
        raise origin.error("profile-mismatch", f"{brief(value)} is not a value of {brief(issue)}", _MISMATCH_FIX)
    scores = dict.fromkeys(values.values(), 0.0)
    for value, name in values.items():
        if table.get(value) is None:
            origin.note("a value with no utility scores 0", f"{brief(value)} of {issue}")
        else:
            scores[name] = _utility(table[value], f"the utility of {brief(value)} in {brief(issue)}", origin)
    return scores


def _reserved(issue: str, value: object, values: dict[str, str], origin: Origin) -> str:
    if str(value) not in values:
        cause = f"the reservation bid has {brief(str(value))}, which is not a value of {brief(issue)}"
        raise origin.error("profile-mismatch", cause, _MISMATCH_FIX)
    return values[str(value)]


def _line(issue: str, written: dict[str, Any], origin: Origin) -> Shape:
    """Straight between two values, and 0 beyond them."""
    low, high = (float(origin.number(written.get(k), f"the {k} of {brief(issue)}")) for k in ("lowValue", "highValue"))
    start, end = (_utility(written.get(k), f"the {k} of {brief(issue)}", origin) for k in ("lowUtility", "highUtility"))
    if low >= high:
        raise origin.error("bad-value", f"the lowValue of {brief(issue)} is not below its highValue", "Swap them.")

    def score(x: float) -> float:
        return min(max(start + (end - start) * (x - low) / (high - low), 0.0), 1.0) if low <= x <= high else 0.0

    return score, [low, high]


def _utility(raw: object, what: str, origin: Origin) -> float:
    return origin.share(float(origin.number(raw, what)), what)
