"""`agent`."""

import signal
import sys
from typing import Annotated

import typer

from fipa_negotiation.cli.dashboard import Port, PrincipalKeys, agent_shown, check_options
from fipa_negotiation.cli.options import Config
from fipa_negotiation.cli.output import command


def agent(
    config: Config,
    dashboard: Annotated[
        bool, typer.Option("--dashboard", help="Show its negotiations, reviews and seats in a browser.")
    ] = False,
    port: Port = None,
    principal_keys: PrincipalKeys = None,
) -> None:
    """Run an agent until SIGTERM or SIGINT. SIGHUP makes it read its files again."""
    # Imports take seconds, and the service sets its own handlers only after them.
    before = {number: signal.signal(number, lambda *_: sys.exit(0)) for number in (signal.SIGTERM, signal.SIGINT)}
    before[signal.SIGHUP] = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with command() as output:
            from fipa_negotiation.cli.terminal import at_terminal
            from fipa_negotiation.runtime.blocking import run_blocking
            from fipa_negotiation.web.service import serve

            check_options(dashboard, {"--port": port, "--principal-key": principal_keys or None})
            if dashboard:
                agent_shown(config, port, principal_keys or [], output)
            else:
                with at_terminal(config, output, piped=False):
                    run_blocking(serve(config))
            before = dict.fromkeys(before, signal.SIG_IGN)  # It has stopped, and a late signal must not say otherwise.
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
