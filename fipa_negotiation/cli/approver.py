"""`approver`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.output import command


def approver(config: Annotated[Path, typer.Argument(help="The approver's configuration.")]) -> None:
    """Run the principal's approver apart from its agents, until stopped. SIGHUP reads the configuration again."""
    with command():
        import asyncio

        from fipa_negotiation.web.approver import run_approver

        asyncio.run(run_approver(config))
