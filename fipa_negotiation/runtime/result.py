"""What a negotiation came to, as one party sees it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.display.cells import Table, counted, number
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import Part, Shown, heading
from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.values import word
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.setup import DEFAULT_ROUNDS, Rules, share_of_deadline
from fipa_negotiation.protocols.vocabulary import Outcome
from fipa_negotiation.wire import Json


@dataclass(frozen=True, kw_only=True)
class Result(Shown):
    id: str
    """Its name in the HTTP API and in commands."""
    conversation: str
    reference: str | None
    protocol: str
    outcome: Outcome
    reason: str
    deals: tuple[Deal, ...]
    certificates: tuple[Json, ...]
    """One for each deal that all its parties signed, as the JSON that `audit verify` takes. Those deals come first."""
    utility: float | None
    """The reservation value if there is no deal; `None` for a party with no preferences."""
    rounds: int
    allocation: Json | None = None
    """What the solver found, for the initiator of a combinatorial auction."""
    capability: tuple[Json, ...] = ()
    """The verdicts of its capability check, in order."""
    usage: Json | None = None
    """The calls, tokens, own moves and fallbacks of its language model, if it has one."""

    @property
    def unsigned_by(self) -> tuple[str, ...]:
        """The counterparties whose deals are in plain FIPA, and have no certificate."""
        return tuple(jid for deal in self.deals for jid in deal.unsigned_by)

    def _parts(self) -> Iterator[Part]:
        yield heading(self.outcome.capitalize(), f" after {counted(self.rounds, 'round')}: {self.reason}.")
        if self.deals:
            names = list(self.deals[0].terms)
            rows = [
                [", ".join(deal.parties), *(word(deal.terms.get(name, "-")) for name in names)] for deal in self.deals
            ]
            yield Table(["Parties", *names], rows)
        if self.unsigned_by:
            yield el("p", f"Not signed by {', '.join(self.unsigned_by)}.")
        if self.utility is not None:
            yield heading("Utility", f" {number(self.utility)}")


def utility_of(deals: tuple[Deal, ...], preferences: Preferences, rules: Rules, rounds: int) -> float | None:
    """What a negotiation that took so many rounds is worth, after the party's discount."""
    if not preferences.scores:
        return None
    time = share_of_deadline(rounds - 1, rules.rounds or DEFAULT_ROUNDS) if rounds else 0.0
    return preferences.discounted(_undiscounted(deals, preferences), time)


def _undiscounted(deals: tuple[Deal, ...], preferences: Preferences) -> float:
    """Several deals count in proportion to their quantities."""
    if len(deals) < 2:
        return preferences.utility(deals[0].terms) if deals else preferences.reservation
    quantities: list[Any] = [deal.terms[QUANTITY] if deal.ontology.divisible(deal.request) else 1 for deal in deals]
    total = sum(float(n) * preferences.utility(deal.terms) for n, deal in zip(quantities, deals, strict=True))
    return round(total / float(sum(quantities)), 12)
