"""The `fipa-negotiation` command."""

import atexit
import gc
import os
import sys
from typing import Annotated, Any

import typer

from fipa_negotiation.cli import (
    acl,
    advisor,
    agent,
    analyze,
    approver,
    auction,
    audit,
    budget,
    calibrate,
    capability,
    conformance,
    directory,
    escrow,
    formulations,
    generate,
    keys,
    misrepresent,
    partners,
    payments,
    plan,
    referee,
    report,
    review,
    run,
    simulate,
    sweep,
    tokens,
    tournament,
    trust,
    workspace,
)
from fipa_negotiation.cli.leaving import leave_quickly
from fipa_negotiation.cli.output import Output, describe_error, group
from fipa_negotiation.errors import InputError

app = group(
    "Signed, auditable negotiation between agents.\n\n"
    "Exit codes: 0 it ran, 1 a check failed, 2 bad input, 3 the environment failed."
)
app.command()(run.run)
app.command()(workspace.init)
app.command()(workspace.validate)
app.command()(agent.agent)
app.command()(partners.negotiate)
app.command()(partners.doctor)
app.command()(approver.approver)
app.command()(advisor.serve)
app.command()(advisor.mcp)
app.command()(audit.replay)
app.command()(report.report)
app.command()(simulate.simulate)
app.command()(analyze.analyze)
app.command()(plan.plan)
app.command()(generate.generate)
app.command()(tournament.tournament)
app.command()(sweep.sweep)
app.command()(misrepresent.misrepresent)
app.command()(calibrate.calibrate)
app.add_typer(review.app, name="review")
app.add_typer(formulations.app, name="formulations")
app.add_typer(capability.app, name="capability")
app.add_typer(payments.app, name="payments")
app.add_typer(directory.app, name="directory")
app.add_typer(referee.app, name="referee")
app.add_typer(escrow.app, name="escrow")
app.add_typer(audit.app, name="audit")
app.add_typer(conformance.app, name="conformance")
app.add_typer(auction.app, name="auction")
app.add_typer(acl.app, name="acl")
app.add_typer(keys.app, name="keys")
app.add_typer(tokens.app, name="token")
app.add_typer(trust.app, name="trust")
app.add_typer(budget.app, name="budget")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("fipa-negotiation"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(50_000)  # Most of what is imported never dies, and walking it slows every start.
    atexit.register(leave_quickly)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # On matrices as small as ours, more only spin.
    try:
        app(prog_name="fipa-negotiation")
    except SystemExit as end:
        usage: Any = end.__context__  # The parser has explained its own error, but only to people.
        if "--json" in sys.argv and end.code == InputError.exit_code and hasattr(usage, "format_message"):
            Output(True, sys.stdout).result(
                {"error": describe_error(InputError("usage", usage.format_message(), "See --help."))}
            )
        raise
