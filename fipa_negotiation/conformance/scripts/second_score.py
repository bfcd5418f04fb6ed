"""The tester's part in a second-score RFQ.

With every term at its default a bid is worth 120.00, so a Vickrey RFQ's prices and reserve mean the same here.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

from fipa_negotiation.acl.parts import Auction
from fipa_negotiation.acl.scoring import Point, ScoringRule
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.scripts.vickrey import Vickrey
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.second_score import ScoredRfq
from fipa_negotiation.wire import dump

_BASE = Decimal("120.00")
_Schedules = dict[str, tuple[Point, ...]]
_IN_SCOPE: _Schedules = {"weight": (Point("0.5", "9.00"), Point("1.5", "0.00"), Point("9", "-10.00"))}
_OTHERS: _Schedules = {
    "delivery": (Point("2030-01-01", "3.00"), Point("2030-04-01", "-6.00")),
    "express": (Point(False, "0.00"), Point(True, "4.00")),
}


def scoring(reserve: object) -> ScoringRule:
    """`reserve` is the most that is paid for the default quality."""
    return ScoringRule(str(_BASE), _IN_SCOPE, str(_BASE - Decimal(str(reserve or policy.RESERVE))))


class SecondScore(Vickrey):
    protocol = "second-score"
    reads = ScoredRfq
    sound_call, sound_reveal = "SCR-1", "SCR-4"

    @classmethod
    async def invited(cls, bench: Bench, peers: Sequence[Peer], request: Terms, **asked: Any) -> list[Self]:
        rule = scoring(asked.pop("reserve", {}).get("price"))
        return await super().invited(bench, peers, request, scoring=dump(rule), **asked)

    def rules(self, auction: Auction, request: Terms) -> Auction:
        rule = scoring(auction.reserve and auction.reserve["price"])
        terms = {name: points for name, points in (_IN_SCOPE | _OTHERS).items() if name not in request}
        return replace(auction, reserve=None, scoring=replace(rule, terms=terms))

    def has_reserve(self, reserve: str | None) -> bool:
        return self.rfq.auction.scoring == scoring(reserve)
