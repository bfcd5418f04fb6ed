"""A tournament's result in a notebook."""

from collections.abc import Iterator

from fipa_negotiation.display.canvas import picture
from fipa_negotiation.display.notebook import MOST_ROWS, Part, heading
from fipa_negotiation.lab.standings import Standings
from fipa_negotiation.lab.tournament_plot import plot_pairs, plot_ranking
from fipa_negotiation.lab.wording import forfeits_table, ranking_table

_MEANS = {"welfare": "Welfare", "pareto_distance": "Pareto distance", "nash_distance": "Nash distance"}


def show_tournament(standings: Standings) -> Iterator[Part]:
    yield heading("Tournament", f": {standings.caption}.")
    yield ranking_table(standings.ranking.rows, _MEANS)
    if standings.tally.forfeits:
        yield forfeits_table(standings.tally.forfeits)
    best = standings.ranking.frame().head(MOST_ROWS)
    yield picture(plot_ranking(best, standings.caption), "The ranking, with 95% intervals")
    if len(best) > 1:
        pairs = plot_pairs(standings.pairs.frame(), list(best["strategy"]))
        yield picture(pairs, "Each strategy against each opponent")
