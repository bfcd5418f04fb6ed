"""`generate`."""

import re
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from fipa_negotiation.cli.output import JsonFlag, command
from fipa_negotiation.cli.run import ProfilesOption
from fipa_negotiation.errors import InputError, brief

_NUMBER = r"\s*(\d{1,9}\.?\d*|\.\d+)\s*"


def generate(
    terms: Annotated[int | None, typer.Option(help="How many terms.  [default: 5]")] = None,
    values: Annotated[str | None, typer.Option(help="Values for each term, or a range: 3-8.  [default: 6]")] = None,
    parties: Annotated[int | None, typer.Option(help="How many parties.  [default: 2]")] = None,
    opposition: Annotated[
        float | None, typer.Option(help="0 is the same tastes, 0.5 independent ones, 1 opposite ones.  [default: 0.5]")
    ] = None,
    ordered: Annotated[int | None, typer.Option(help="How many of the terms are integers.  [default: 0]")] = None,
    reservation: Annotated[str | None, typer.Option(help="A value, or a range: 0.2-0.5.  [default: 0]")] = None,
    discount: Annotated[str | None, typer.Option(help="A value, or a range: 0.5-1.  [default: 1]")] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the first scenario.  [default: 0]")] = None,
    count: Annotated[int | None, typer.Option(min=1, max=100_000, help="How many to write, with --out.")] = None,
    source: Annotated[
        Path | None, typer.Option("--from", help="Convert this Genius or GeniusWeb folder instead.")
    ] = None,
    profiles: ProfilesOption = None,
    out: Annotated[Path | None, typer.Option(help="A folder to write into. No file is ever replaced.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make scenario files from a seed, or from a Genius or GeniusWeb folder."""
    with command(as_json) as output:
        from fipa_negotiation.documents import writer
        from fipa_negotiation.scenario.generate import generate_scenario
        from fipa_negotiation.scenario.plain import scenario_yaml

        spans = {"values": values, "reservation": reservation, "discount": discount}
        given: dict[str, Any] = {"terms": terms, "parties": parties, "opposition": opposition, "ordered": ordered}
        given |= {"seed": seed} | {name: _span(name, text) for name, text in spans.items() if text is not None}
        given = {name: value for name, value in given.items() if value is not None}
        _refuse_idle([*given, *["count"] * (count is not None)], source, profiles, out)
        first = _convert(source, profiles) if source else generate_scenario(**given)
        if out is None:
            if not as_json:
                typer.echo(scenario_yaml(first).encode(), nl=False)  # A scenario file is UTF-8, whatever the terminal.
            output.result(first)
            return
        seeds = range(seed or 0, (seed or 0) + (count or 1))
        paths = [out / (f"{first['name']}.yaml" if source else f"generated-{number:05}.yaml") for number in seeds]
        writer.refuse_existing(*paths)
        for number, path in zip(seeds, paths, strict=True):
            writer.create(path, scenario_yaml(first if source else generate_scenario(**given | {"seed": number})))
        output.say(f"Wrote {paths[0]}" + (f" and {len(paths) - 1} more." if paths[1:] else "."))
        output.result({"files": [str(path) for path in paths]})


def _refuse_idle(drawing: list[str], source: Path | None, profiles: str | None, out: Path | None) -> None:
    if source and drawing:
        raise InputError("bad-value", "it has no effect with --from", "Leave it out.", field=f"--{drawing[0]}")
    if profiles is not None and not source:
        raise InputError("bad-value", "it has no effect without --from", "Add --from FOLDER.", field="--profiles")
    if "count" in drawing and out is None:
        raise InputError("bad-value", "only one scenario can be printed", "Add --out DIR.", field="--count")


def _convert(folder: Path, profiles: str | None) -> dict[str, Any]:
    from fipa_negotiation.scenario.importing.folder import is_outside_folder
    from fipa_negotiation.scenario.sources import read_scenario

    if not is_outside_folder(folder):
        cause, fix = "this is not a Genius or GeniusWeb folder", "Give the folder that holds one domain's profiles."
        raise InputError("no-scenario", cause, fix, file=str(folder))
    return cast("dict[str, Any]", read_scenario(folder, profiles)[0])


def _span(name: str, text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(rf"{_NUMBER}(?:-{_NUMBER})?", text, re.ASCII)):
        fix = "Write a number, or two with a hyphen between them."
        raise InputError("bad-value", f"{brief(text)} is not a number or a range", fix, field=name)
    low, high = (int(end) if end.isdigit() else float(end) for end in (found[1], found[2] or found[1]))
    return low, high
