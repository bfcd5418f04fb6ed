"""`sweep`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from fipa_negotiation.cli import figures
from fipa_negotiation.cli.output import JsonFlag, Output, command
from fipa_negotiation.cli.run import ProfilesOption
from fipa_negotiation.errors import InputError, brief

if TYPE_CHECKING:
    from fipa_negotiation.lab.sweep import Swept

_EXAMPLE = "parties.cost.strategy.params.beta=0.1,0.5,1"
_SET = f"A key of the scenario and its values, like {_EXAMPLE}. Several give every combination."


def sweep(
    scenario: Annotated[str, typer.Argument(help="A scenario file, a Genius or GeniusWeb folder, or a bundled name.")],
    settings: Annotated[list[str] | None, typer.Option("--set", metavar="PATH=A,B", help=_SET)] = None,
    seeds: Annotated[int, typer.Option(help="How many seeds each setting is played with.")] = 20,
    first_seed: Annotated[int, typer.Option(help="The seed to start from.")] = 0,
    offers: Annotated[bool, typer.Option("--offers", help="Also write a table of every offer.")] = False,
    profiles: ProfilesOption = None,
    timeout: figures.Timeout = None,
    out: figures.Out = None,
    plots: figures.Plots = True,
    workers: figures.Workers = None,
    scheduler: figures.Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Play a scenario with many seeds, for each value of some of its keys."""
    with command(as_json) as output:
        from fipa_negotiation.lab.campaign import Venue
        from fipa_negotiation.lab.sweep import choose_seeds, play_variants
        from fipa_negotiation.lab.variants import make_variants
        from fipa_negotiation.scenario.sources import read_scenario

        chosen = choose_seeds(seeds, first_seed)
        data, place = read_scenario(scenario, profiles)
        variants = make_variants(data, place, read_settings(settings or []))
        with figures.folder(out, "sweep") as folder:
            venue = Venue("sweep", folder, workers, scheduler, progress=True)
            swept = play_variants(variants, chosen, venue, offers=offers, timeout=timeout, plots=plots)
        _report(swept, output)


def read_settings(written: list[str], option: str = "--set", example: str = _EXAMPLE) -> dict[str, list[Any]]:
    from fipa_negotiation.documents.place import Place
    from fipa_negotiation.lab.notation import read_value, split_list

    settings, place = {}, Place().at(option)
    for setting in written:
        path, _, values = (part.strip() for part in setting.partition("="))
        if not values or path in settings:
            cause = f"{path} is given twice" if values else f"{brief(setting)} has no values"
            raise InputError("bad-value", cause, f"Write each path once, like {example}.", field=option)
        settings[path] = [read_value(value, place) for value in split_list(values, place)]
    return settings


def _report(swept: "Swept", output: Output) -> None:
    from fipa_negotiation.lab.notation import label
    from fipa_negotiation.lab.wording import MEANS_TITLES, means_cells

    summary, rows, before = swept.to_json(), [], None
    for entry in summary["summary"]:
        setting = [label(entry[path]).removesuffix(".0") for path in swept.paths]
        cells, first, before = means_cells(entry), setting != before, setting
        if not first:  # The rounds and the distance are the same for every party.
            setting, cells[-2:] = [""] * len(setting), ["", ""]
        rows.append([*setting, entry["party"], *cells])
    last = [path.rpartition(".")[2] for path in swept.paths]
    names = [key if last.count(key) == 1 else path for key, path in zip(last, swept.paths, strict=True)]
    figures.show(output, [*names, "Party", *MEANS_TITLES], rows, len(names) + 1)
    figures.conclude(output, summary)
