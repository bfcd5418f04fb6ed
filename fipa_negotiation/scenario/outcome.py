"""What a scenario run came to, seen from above all its parties."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fipa_negotiation.display.notebook import Part, Shown
from fipa_negotiation.fairness.certificate import FairnessCertificate
from fipa_negotiation.ontology.values import Value, spell_terms
from fipa_negotiation.protocols.vocabulary import Outcome
from fipa_negotiation.wire import Json

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True)
class RunDeal:
    parties: tuple[str, ...]
    """By name, the initiator first."""
    terms: Mapping[str, Value]
    value: Decimal | None
    currency: str | None
    certificate: Path
    work: str | None
    """`done` or `failed`, if the winner of a contract net has reported."""
    fairness: FairnessCertificate | None = None
    """If the scenario has a referee."""


@dataclass(frozen=True, kw_only=True)
class Incident:
    """An exception, a review item or proof of misconduct in one party's journal."""

    party: str
    kind: str
    code: str
    cause: str
    item: str | None = None
    """For a review item, its id."""


@dataclass(frozen=True, kw_only=True)
class RunResult(Shown):
    outcome: Outcome
    reason: str
    deals: tuple[RunDeal, ...]
    utilities: Mapping[str, float]
    """For each party with preferences. One that has no deal gets its reservation value."""
    rounds: int
    messages: int
    """The moves that were sent, without hellos, receipts and resends."""
    incidents: tuple[Incident, ...]
    run_dir: Path
    capability: tuple[Json, ...] = ()
    """The initiator's verdicts on its bidders, in order, with each party by name."""
    allocation: Json | None = None
    """What the solver found, in a combinatorial auction."""
    usage: Mapping[str, Json] = field(default_factory=dict)
    """The calls, tokens, own moves and fallbacks of each party that a language model plays."""

    @cached_property
    def offers(self) -> "pd.DataFrame":
        """One row for each offer, bid and acceptance, read from `run_dir`."""
        from fipa_negotiation.scenario.run_display import tabulate_offers, view_of

        return tabulate_offers(view_of(self)).frame()

    def plot(self, file: str | Path | None = None) -> "Figure":
        """The offers by round, and the frontier. With `file`, it is also written to a new .png, .svg or .pdf file."""
        from fipa_negotiation.display.canvas import kept  # Matplotlib is slow to load.
        from fipa_negotiation.scenario.run_display import view_of
        from fipa_negotiation.scenario.run_plot import plot_run

        return kept(plot_run(view_of(self)), file)

    def _parts(self) -> Iterator[Part]:
        from fipa_negotiation.scenario.run_display import show_run

        return show_run(self)

    def to_json(self) -> Json:
        deals = [
            {
                "parties": list(deal.parties),
                "terms": spell_terms(deal.terms),
                "value": None if deal.value is None else f"{deal.value:f}",
                "currency": deal.currency,
                "certificate": str(deal.certificate),
                "work": deal.work,
                **({"fairness": asdict(deal.fairness)} if deal.fairness else {}),
            }
            for deal in self.deals
        ]
        return {
            "outcome": self.outcome,
            "reason": self.reason,
            "deals": deals,
            "utilities": dict(self.utilities),
            "rounds": self.rounds,
            "messages": self.messages,
            "incidents": [vars(incident) for incident in self.incidents],
            "capability": list(self.capability),
            "run_dir": str(self.run_dir),
            **({"allocation": self.allocation} if self.allocation else {}),
            **({"usage": dict(self.usage)} if self.usage else {}),
        }
