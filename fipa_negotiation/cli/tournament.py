"""`tournament`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli import figures
from fipa_negotiation.cli.output import JsonFlag, Output, command
from fipa_negotiation.cli.run import ProfilesOption
from fipa_negotiation.display.cells import interval, number

if TYPE_CHECKING:
    from fipa_negotiation.lab.standings import Standings

_MEANS = {"welfare": "Welfare", "pareto_distance": "Pareto", "nash_distance": "Nash"}
_STRATEGIES = "Separated by commas, like 'linear,boulware(beta=0.1),mine.py:Mine'."


def tournament(
    paths: Annotated[list[str], typer.Argument(help="Scenarios, Genius or GeniusWeb folders, or folders of those.")],
    strategies: Annotated[list[str], typer.Option(help=_STRATEGIES)],
    rounds: Annotated[int | None, typer.Option(help="Replaces every scenario's deadline.")] = None,
    repeats: Annotated[int, typer.Option(help="How often each seating is played, each time with another seed.")] = 1,
    seed: Annotated[int, typer.Option(help="Every negotiation's own seed is derived from it.")] = 0,
    self_play: Annotated[bool, typer.Option(help="Whether a strategy also meets itself.")] = True,
    profiles: ProfilesOption = None,
    timeout: figures.Timeout = None,
    out: figures.Out = None,
    plots: figures.Plots = True,
    workers: figures.Workers = None,
    scheduler: figures.Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Play every pairing of some strategies in both seats, and rank them."""
    with command(as_json) as output:
        from fipa_negotiation.lab.campaign import Venue
        from fipa_negotiation.lab.standings import check_settings, play_tournament

        settings = check_settings(rounds, repeats, seed, self_play, timeout)
        with figures.folder(out, "tournament") as folder:
            venue = Venue("tournament", folder, workers, scheduler, progress=True)
            standings, _ = play_tournament(paths, ",".join(strategies), profiles, settings, venue, plots=plots)
        _report(standings, output)


def _report(standings: "Standings", output: Output) -> None:
    from fipa_negotiation.lab.ranking import UNITS
    from fipa_negotiation.lab.wording import ranking_table

    summary, table = standings.to_json(), ranking_table(standings.ranking.rows, _MEANS)
    ranking = summary["ranking"]
    figures.show(output, table.titles, table.rows)
    if ranking[0]["lead_ci95"]:
        lead, ends = number(ranking[0]["lead"]), interval(ranking[0]["lead_ci95"])
        output.say(f"{ranking[0]['strategy']} leads {ranking[1]['strategy']} by {lead} (paired: {ends}).")
    output.say(f"Pareto and Nash are distances. {UNITS[standings.unit]}")
    figures.conclude(output, summary)
