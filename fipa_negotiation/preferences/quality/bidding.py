"""Built-in bidders that choose a quality. Each bids the one whose value most exceeds its price."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeVar

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.bidding import Cost
from fipa_negotiation.preferences.quality.schedule import Schedule, total
from fipa_negotiation.preferences.quality.scoring import Scoring
from fipa_negotiation.preferences.strategy import Call, Offer, Withdraw

T = TypeVar("T")
_EVERY_VALUE_UP_TO = 1000


@dataclass(frozen=True)
class Costs:
    """A cost, and what each term adds to it. An open term with no surcharges is offered at its default."""

    price: Term
    cost: Decimal
    surcharges: Mapping[str, Schedule]

    def bid(self, call: Call) -> Offer | Withdraw:
        chosen: dict[str, Value] = {}
        for name in call.scoring.terms if call.scoring else ():
            assert call.scoring is not None
            if (best := self._best(name, call.scoring, call.bounds.get(name, Range()))) is None:
                return Withdraw(rationale=f"it can offer no {name} that the call values")
            chosen[name] = best
        terms = call.ontology.with_defaults({**call.request, **chosen})
        if lacking := self.uncosted(terms):
            return Withdraw(rationale=f"it has no cost for this {', '.join(lacking)}")
        return Cost(self.of(terms)).bid(replace(call, request={**call.request, **chosen}, scoring=None))

    def uncosted(self, terms: Terms) -> list[str]:
        return [name for name, one in self.surcharges.items() if name not in terms or terms[name] not in one.covered]

    def of(self, terms: Terms) -> Decimal:
        return total([self.cost, *(self._adds(name, terms[name]) for name in self.surcharges)])

    def _adds(self, name: str, value: Value) -> Decimal:
        return self.surcharges[name].at(value, self.price.step, math.ceil) if name in self.surcharges else Decimal(0)

    def _best(self, name: str, scoring: Scoring, bound: Range) -> Value | None:
        """Values and costs are sums over terms, so each term is chosen alone. Of two as good, it takes the cheaper."""
        valued, costed = scoring.terms[name], self.surcharges.get(name)
        term = valued.term
        offered = costed.covered if costed else Range(values=() if term.default is None else (term.default,))
        bends = [*valued.points, *(costed.points if costed else ())]

        def merit(value: Value) -> tuple[Decimal, Decimal]:
            saved = self._adds(name, value).copy_negate()
            return total([scoring.adds(name, value), saved]), saved

        return max(_candidates(term, offered & valued.covered & bound, bends), key=merit, default=None)


def _candidates(term: Term, allowed: Range, bends: Iterable[Any]) -> Sequence[Value]:
    """Away from its bends and ends, only rounding can make a line better, and by one step of the price at most."""
    if allowed.values is not None:
        return term.values_in(allowed)
    indexes = term.indexes_in(allowed)
    if len(indexes) <= _EVERY_VALUE_UP_TO:
        return [*map(term.value_at, indexes)]
    return sorted({term.value_at(indexes[0]), term.value_at(indexes[-1]), *(v for v in bends if v in allowed)})


def best_bid(
    call: Call, rows: Iterable[tuple[Terms, T]], bid: Callable[[Sequence[T], Call], Offer | Withdraw]
) -> Offer | Withdraw:
    """The rows of each quality give one bid. Of those, it is the first with the highest score."""
    scoring, ontology = call.scoring, call.ontology
    assert scoring is not None
    qualities: dict[tuple[Value, ...], list[T]] = {}
    for terms, row in rows:
        if not scoring.unvalued(whole := ontology.with_defaults(terms)):
            qualities.setdefault(tuple(whole[name] for name in scoring.terms), []).append(row)
    choices = [bid(alike, call) for alike in qualities.values()]
    if offers := [choice for choice in choices if isinstance(choice, Offer)]:
        return max(offers, key=lambda offer: scoring.score(ontology.with_defaults(ontology.parse(offer.terms))))
    return choices[0] if choices else Withdraw(rationale="it lists no quality that the call values")
