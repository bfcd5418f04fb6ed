"""`--dashboard`, as `run` and `agent` have it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.output import Output
from fipa_negotiation.errors import InputError
from fipa_negotiation.extras import needs_extra

if TYPE_CHECKING:
    from fipa_negotiation.scenario.stage import Stage

Port = Annotated[int | None, typer.Option(min=1, max=65535, help="The dashboard's. By default, a free one.")]
PrincipalKeys = Annotated[
    list[Path] | None,
    typer.Option("--principal-key", help="Lets the dashboard's reviewers go beyond an agent's authority."),
]

_EXTRA = "api", "the dashboard"
_FIRST_VISIT = 10.0


def check_options(dashboard: bool, options: Mapping[str, object]) -> None:
    for option, value in options.items():
        if value is not None and not dashboard:
            raise InputError(
                "bad-value", "this is for the dashboard", "Add --dashboard, or leave it out.", field=option
            )


def announce(output: Output, link: str) -> None:
    from fipa_negotiation.web.dashboard.access import TOKEN_VARIABLE

    if "#token=" in link:
        output.say("The dashboard is at this link. Whoever has it can see and rule on everything there.")
    else:
        output.say(
            f"The dashboard is at this link. Its page asks for the token, which is the value of {TOKEN_VARIABLE}."
        )
    output.say((link, "bold"))


def run_shown(stage: "Stage", bus: str, out: Path | None, port: int | None, output: Output) -> None:
    import asyncio

    with needs_extra(*_EXTRA):
        from fipa_negotiation.web.dashboard.hosting import hosting_run
    from fipa_negotiation.cli.live import Live

    async def show() -> bool:
        async with hosting_run(stage, out, port) as host:
            announce(output, host.link)
            output.say(
                "The run starts when you open it", "." if stage._humans else f", or in {_FIRST_VISIT:g} seconds.", "\n"
            )
            live = Live(stage, bus, output)
            if result := await host.play(live.see, None if stage._humans else _FIRST_VISIT):
                live.conclude(result)
                output.result(result.to_json())
            if not host.stop.is_set():
                output.say("\n", "" if result else "The run was stopped. ", "The dashboard stays up until Ctrl-C.")
            await host.stop.wait()
        return result is not None

    if not asyncio.run(show()):
        raise KeyboardInterrupt


def agent_shown(config: Path, port: int | None, principal_keys: list[Path], output: Output) -> None:
    from fipa_negotiation.runtime.blocking import run_blocking

    with needs_extra(*_EXTRA):
        from fipa_negotiation.web.dashboard.hosting import host_agent
    run_blocking(host_agent(config, port, principal_keys, partial(announce, output)))
