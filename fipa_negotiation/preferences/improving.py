"""A quote that improves over the rounds of an iterated contract net.

A term moves only the way that the buyer asks, and only if the seller has said how far it may go: by a bound, or by the
end of its preference for that term. No proposal is worth less than the reservation value.
"""

from bisect import bisect_left
from math import ceil, floor

from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.bidding import Quote
from fipa_negotiation.preferences.history import Feedback, Round
from fipa_negotiation.preferences.strategy import Call, Offer, Withdraw
from fipa_negotiation.preferences.utility import Curve

_STEPS = 10**6


class ImprovingQuote(Quote):
    """It concedes in even steps, and keeps the last step for itself: over three rounds, two thirds of its room."""

    def bid(self, call: Call) -> Offer | Withdraw:
        if call.round is None or (feedback := call.feedback) is None or self.terms is None:
            return super().bid(call)
        held = Quote(self._carried_over(call, feedback.previous)).bid(call)
        if isinstance(held, Withdraw):
            return held
        start = call.ontology.parse(held.terms)
        if feedback.rank == 1 and not call.round.last:
            return Offer(start, rationale="it leads, and holds")
        terms = _improved(call, call.round, feedback, start)
        return Offer(terms, rationale="it holds" if terms == start else "it concedes a step")

    def _carried_over(self, call: Call, previous: Terms) -> Terms:
        """Its last proposal, with what a revised request asks, where its quote is silent on that or can stretch."""
        quoted, terms = call.ontology.parse(self.terms or {}), dict(previous)
        for name, asked in call.request.items():
            if name == QUANTITY and call.ontology.divisible(call.request):
                terms[name] = quoted.get(name, asked)
            elif name not in quoted or asked == quoted[name] or _can_move(call, name, quoted[name], asked):
                terms[name] = asked
        return terms


def _improved(call: Call, now: Round, feedback: Feedback, start: Terms) -> Terms:
    asked = [reason for reason in feedback.reasons if reason.term not in call.request]
    ends = {
        reason.term: end
        for reason in asked
        if reason.direction != "different"
        and (end := _end(call, reason.term, start[reason.term], lower=reason.direction == "lower")) is not None
    }
    # All terms move together, as far as the reservation value lets them.
    beyond = bisect_left(
        range(_STEPS + 1), True, key=lambda n: not _worth(call, _toward(call, start, ends, n / _STEPS))
    )
    step = _toward(call, start, ends, max(beyond - 1, 0) / _STEPS / (now.of - now.number + 2))
    return _on_target(call, feedback.target or {}, start, step if _worth(call, step) else start)


def _on_target(call: Call, target: Terms, start: Terms, step: Terms) -> Terms:
    """The step, stretched to the target. If both are too much, the target alone, or else the step alone."""
    scores = call.preferences.scores
    conceded = {
        name: value
        for name, value in target.items()
        if name not in call.request and not (name in scores and scores[name](value) > scores[name](start[name]))
    }
    for base in step, start:
        rest = {name: to for name, to in conceded.items() if not _between(call, name, start[name], to, base[name])}
        if all(_can_move(call, name, base[name], to) for name, to in rest.items()) and _worth(call, {**base, **rest}):
            return {**base, **rest}
    return step


def _worth(call: Call, terms: Terms) -> bool:
    return call.preferences.utility(terms) >= call.preferences.reservation


def _end(call: Call, name: str, start: Value, *, lower: bool) -> int | None:
    """The index of the furthest value that a term may move to in this direction, if it may move at all."""
    term, allowed = call.ontology.terms[name], call.bounds.get(name, Range())
    if not term.ordered or allowed.values is not None or not (within := term.indexes_in(allowed)):
        return None
    stated = [within[0 if lower else -1]] if (allowed.min if lower else allowed.max) is not None else []
    if isinstance(curve := call.preferences.scores.get(name), Curve):
        stated.append(max(ceil(curve.positions[0]), 0) if lower else min(floor(curve.positions[-1]), term.size - 1))
    if not stated:
        return None
    end, here = max(stated) if lower else min(stated), term.position(start)
    return end if (end < here if lower else end > here) else None


def _toward(call: Call, start: Terms, ends: dict[str, int], share: float) -> Terms:
    terms = dict(start)
    for name, end in ends.items():
        term = call.ontology.terms[name]
        here = round(term.position(start[name]))
        terms[name] = term.value_at(here + int(round((end - here) * share, 6)))
    return terms


def _can_move(call: Call, name: str, start: Value, to: Value) -> bool:
    term, allowed = call.ontology.terms[name], call.bounds.get(name, Range())
    if not term.ordered:
        return name in call.preferences.scores and to in allowed
    end = _end(call, name, start, lower=term.position(to) < term.position(start))
    return end is not None and _between(call, name, start, to, term.value_at(end))


def _between(call: Call, name: str, start: Value, value: Value, end: Value) -> bool:
    if not call.ontology.terms[name].ordered:
        return value in (start, end)
    return value in Range(start, end) or value in Range(end, start)
