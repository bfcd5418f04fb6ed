"""`run`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.dashboard import Port, check_options, run_shown
from fipa_negotiation.cli.output import JsonFlag, command

ProfilesOption = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="The profiles of a Genius or GeniusWeb folder; by default, the first two."),
]


def run(
    scenario: Annotated[str, typer.Argument(help="A scenario file, a Genius or GeniusWeb folder, or a bundled name.")],
    bus: Annotated[str, typer.Option(help="embedded, memory, prosody, ejabberd or xmpp://HOST:PORT.")] = "embedded",
    seed: Annotated[int | None, typer.Option(help="Replaces the scenario's seed.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where the record goes; by default, under runs/.")] = None,
    ca_file: Annotated[Path | None, typer.Option(help="The CA of an xmpp:// server, in PEM form.")] = None,
    profiles: ProfilesOption = None,
    human: Annotated[
        list[str] | None, typer.Option(metavar="PARTY", help="Play this party yourself. Repeat it for more.")
    ] = None,
    pace: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Pause before each strategy's move. By default 0, or 0.6 with --dashboard."
        ),
    ] = None,
    dashboard: Annotated[bool, typer.Option("--dashboard", help="Show it in a browser, until Ctrl-C.")] = False,
    port: Port = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a scenario, and show the exchange as it happens."""
    with command(as_json) as output:
        from fipa_negotiation.cli.live import Live
        from fipa_negotiation.runtime.blocking import run_blocking
        from fipa_negotiation.scenario.pacing import WATCHABLE
        from fipa_negotiation.scenario.run import play
        from fipa_negotiation.scenario.stage import Stage
        from fipa_negotiation.scenario.unread import warn_of_unread_rules

        check_options(dashboard, {"--port": port})
        pace = (WATCHABLE if dashboard else 0) if pace is None else pace
        stage = Stage(
            scenario, bus=bus, seed=seed, out=out, ca_file=ca_file, profiles=profiles, _human=human or (), pace=pace
        )
        warn_of_unread_rules(stage._scenario)
        if dashboard:
            run_shown(stage, bus, out, port, output)
            return
        live = Live(stage, bus, output)
        result = run_blocking(play(stage, live.see))
        live.conclude(result)
        output.result(result.to_json())
