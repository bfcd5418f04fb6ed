"""A tournament for Python: its results as data frames and plots."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fipa_negotiation.display.notebook import Part, Shown
from fipa_negotiation.extras import require_extra
from fipa_negotiation.lab.campaign import Venue
from fipa_negotiation.lab.entrants import Strategies
from fipa_negotiation.lab.standings import Standings, check_settings, play_tournament
from fipa_negotiation.scenario.sources import ScenarioSource

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class TournamentResult(Shown):
    ranking: "pd.DataFrame"
    """One row for each strategy, the best first."""
    pairs: "pd.DataFrame"
    """One row for each strategy and opponent."""
    negotiations: "pd.DataFrame"
    """One row for each negotiation and seat."""
    resumed: int
    """How many negotiations were found in `out`, and not played again."""
    out: Path | None
    _standings: Standings

    def __repr__(self) -> str:
        return self.ranking.to_string(index=False, float_format="{:.3f}".format)

    def to_json(self) -> dict[str, Any]:
        return self._standings.to_json()

    def plot(self, file: str | Path | None = None) -> "Figure":
        """The ranking, with its intervals. With `file`, it is also written to a new .png, .svg or .pdf file."""
        from fipa_negotiation.display.canvas import kept  # Matplotlib is slow to load.
        from fipa_negotiation.lab.tournament_plot import plot_ranking

        return kept(plot_ranking(self.ranking, self._standings.caption), file)

    def _parts(self) -> Iterator[Part]:
        from fipa_negotiation.lab.tournament_display import show_tournament

        return show_tournament(self._standings)


def tournament(
    scenarios: ScenarioSource | Iterable[ScenarioSource],
    strategies: Strategies,
    *,
    rounds: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    self_play: bool = True,
    profiles: Sequence[str] | None = None,
    timeout: float | None = None,
    out: str | Path | None = None,
    plots: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> TournamentResult:
    """Rank bargaining strategies. With `out`, the results are kept there, and a later call resumes from them.

    A strategy is a name such as "boulware(beta=0.1)" or "mine.py:Mine", a class, or {"use": ..., "params": ...}.
    Give a list of them, or a mapping from names of your choice. docs/lab.md describes the rest.
    """
    require_extra("lab", "a tournament in Python, which returns data frames,")
    venue = Venue("tournament", None if out is None else Path(out), workers, scheduler, progress)
    settings = check_settings(rounds, repeats, seed, self_play, timeout)
    standings, negotiations = play_tournament(scenarios, strategies, profiles, settings, venue, plots=plots)
    frames = standings.ranking.frame(), standings.pairs.frame(), negotiations.frame()
    return TournamentResult(*frames, standings.tally.resumed, venue.out, standings)
