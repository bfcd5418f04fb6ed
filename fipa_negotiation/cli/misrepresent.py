"""`misrepresent`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fipa_negotiation.cli import figures
from fipa_negotiation.cli.output import JsonFlag, Output, command
from fipa_negotiation.cli.run import ProfilesOption
from fipa_negotiation.cli.sweep import read_settings
from fipa_negotiation.display.cells import interval, number, share

if TYPE_CHECKING:
    from fipa_negotiation.lab.misrepresentation import Measured

_EXAMPLE = "preferences.reservation=0.5,0.7"
_LIE = f"A key of the party and its false values, like {_EXAMPLE}. Several give every combination."
_SET = "A key of the scenario and its true values, like protocol=contract-net,vickrey. Each lie is tried in each."
_SPAN = "parties.rival.cost=60..120"
_DRAW = f"A key of the scenario whose true value each seed draws anew, from a list or a span like {_SPAN}."
_TITLES = ("Lie", "Party", "Measure", "Payoff", "Gain", "95% interval", "Agreed")


def misrepresent(
    scenario: Annotated[str, typer.Argument(help="A scenario file, a Genius or GeniusWeb folder, or a bundled name.")],
    party: Annotated[str, typer.Argument(help="The name of the party that lies.")],
    lies: Annotated[list[str], typer.Option("--lie", metavar="PATH=A,B", help=_LIE)],
    settings: Annotated[list[str] | None, typer.Option("--set", metavar="PATH=A,B", help=_SET)] = None,
    draws: Annotated[list[str] | None, typer.Option("--draw", metavar="PATH=LOW..HIGH", help=_DRAW)] = None,
    seeds: Annotated[int, typer.Option(help="How many seeds the truth and each lie are played with.")] = 100,
    first_seed: Annotated[int, typer.Option(help="The seed to start from.")] = 0,
    profiles: ProfilesOption = None,
    timeout: figures.Timeout = None,
    out: figures.Out = None,
    workers: figures.Workers = None,
    scheduler: figures.Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what a party gains by playing with false preferences, and what that costs the others."""
    with command(as_json) as output:
        from fipa_negotiation.documents.written import typed_name
        from fipa_negotiation.lab.campaign import Venue
        from fipa_negotiation.lab.misrepresentation import play_trials
        from fipa_negotiation.lab.sweep import choose_seeds
        from fipa_negotiation.lab.trials import make_trials
        from fipa_negotiation.lab.variants import make_variants
        from fipa_negotiation.scenario.sources import read_scenario

        chosen = choose_seeds(seeds, first_seed)
        data, place = read_scenario(scenario, profiles)
        truths = make_variants(data, place, read_settings(settings or []))
        false, drawn = read_settings(lies, "--lie", _EXAMPLE), read_settings(draws or [], "--draw", _SPAN)
        party = typed_name(party, truths[0].scenario.parties) or party
        trials = make_trials(truths, party, false, drawn, chosen)
        with figures.folder(out, "misrepresentation") as folder:
            venue = Venue("misrepresentation", folder, workers, scheduler, progress=True)
            measured = play_trials(truths, trials, party, venue, timeout)
        _report(measured, output)


def _report(measured: "Measured", output: Output) -> None:
    from fipa_negotiation.lab.notation import label
    from fipa_negotiation.lab.trials import TRUTH

    summary, rows, before = measured.to_json(), [], None
    for entry in summary["gains"]:
        setting = [*(label(entry[path]).removesuffix(".0") for path in measured.paths), entry["lie"]]
        shown, before = setting if setting != before else [""] * len(setting), setting
        rows.append([*shown, entry["party"], entry["measure"] or "-", *_figures(entry, entry["lie"] == TRUTH)])
    figures.show(output, [*measured.paths, *_TITLES], rows, len(measured.paths) + 3)
    figures.conclude(output, summary, reportable=False)


def _figures(entry: dict[str, Any], truthful: bool) -> list[str]:
    places, ends = 3 if entry["measure"] == "utility" else 2, [entry["gain_low"], entry["gain_high"]]
    gain = [number(entry["gain"], places), interval(ends, places)]
    return [number(entry["payoff"], places), *(["", ""] if truthful else gain), share(entry["agreement_rate"])]
