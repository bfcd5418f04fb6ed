"""The three parts of a calibration, for one party."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fipa_negotiation.display.notebook import Part, Shown
from fipa_negotiation.extras import require_extra
from fipa_negotiation.lab.calibration.acceptance import Acceptance, acceptance_curve
from fipa_negotiation.lab.calibration.journals import find_journals
from fipa_negotiation.lab.calibration.past import read_past
from fipa_negotiation.lab.calibration.refit import Refit, refit
from fipa_negotiation.lab.calibration.subject import read_subject
from fipa_negotiation.lab.campaign import check_whole
from fipa_negotiation.scenario.sources import ScenarioSource

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OFFERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Tally:
    kind: str
    """That of the journal's entry: `exception`, `review`, `refused` or `misconduct`."""
    code: str
    count: int


@dataclass(frozen=True)
class Calibration(Shown):
    party: str
    offers: int
    acceptance: list[Acceptance]
    journals: int
    rulings: dict[str, int]
    """By verdict."""
    left_out: dict[str, int]
    """How many negotiations the refit passed over, by why."""
    refit: Refit
    exceptions: list[Tally]
    """The most frequent first."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def plot(self, file: str | Path | None = None) -> "Figure":
        """Acceptance by reservation value. With `file`, it is also written to a new .png, .svg or .pdf file."""
        from fipa_negotiation.display.canvas import kept  # Matplotlib is slow to load.
        from fipa_negotiation.lab.calibration.plot import plot_acceptance

        return kept(plot_acceptance(self), file)

    def _parts(self) -> Iterator[Part]:
        from fipa_negotiation.lab.calibration.display import show_calibration

        return show_calibration(self)


def calibrate(
    source: ScenarioSource,
    records: str | Path | Iterable[str | Path] = (),
    *,
    party: str | None = None,
    agent_profile: int | str | None = None,
    offers: int = 10_000,
    seed: int = 0,
) -> Calibration:
    """Hold a party of a scenario, or an agent's configuration, against synthetic offers and its past.

    `records` are runs' folders, folders of them, agents' configurations or stores. An agent's own store is the default.
    """
    require_extra("lab", "a calibration")
    offers = check_whole(offers, "offers", 1, MOST_OFFERS)
    seed = check_whole(seed, "seed", 0, 2**53 - 1)
    subject = read_subject(source, party, agent_profile)
    journals = find_journals(subject, [records] if isinstance(records, str | Path) else list(records))
    past = read_past(subject, journals)
    tallies = [Tally(kind, code, count) for (kind, code), count in past.exceptions.items()]
    return Calibration(
        party=subject.name,
        offers=offers,
        acceptance=acceptance_curve(subject, offers, seed),
        journals=len(journals),
        rulings=dict(sorted(past.rulings.items())),
        left_out=dict(past.left_out),
        refit=refit(subject, list(past.clues.values())),
        exceptions=sorted(tallies, key=lambda tally: (-tally.count, tally.kind, tally.code)),
    )
