"""`calibrate`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.figures import show
from fipa_negotiation.cli.output import JsonFlag, Output, command
from fipa_negotiation.display.cells import counted, interval, number
from fipa_negotiation.errors import InputError

if TYPE_CHECKING:
    from fipa_negotiation.lab.calibration.calibrate import Calibration


def calibrate(
    source: Annotated[str, typer.Argument(help="A scenario, or an agent's configuration.")],
    records: Annotated[
        list[Path] | None, typer.Argument(help="Runs' folders, folders of them, or stores; by default, the agent's.")
    ] = None,
    party: Annotated[str | None, typer.Option(help="Whose settings, in a scenario.")] = None,
    agent_profile: Annotated[
        str | None, typer.Option(help="Which of an agent's profiles: its index from 0, or top.")
    ] = None,
    offers: Annotated[int, typer.Option(help="How many synthetic offers to draw.")] = 10_000,
    seed: Annotated[int, typer.Option(help="For the synthetic offers.")] = 0,
    diff: Annotated[Path | None, typer.Option(metavar="FILE", help="Write any proposal to this new file.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw acceptance to a new .png file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Hold a party's settings against synthetic offers and its journals, and propose better ones."""
    with command(as_json) as output:
        from fipa_negotiation.documents.writer import create, refuse_existing
        from fipa_negotiation.lab.calibration.calibrate import calibrate

        if plot and (plot.suffix.lower() != ".png" or plot == diff):
            raise InputError("bad-value", "a plot needs a .png file of its own", "Rename it.", file=str(plot))
        refuse_existing(*filter(None, (diff, plot)))
        calibration = calibrate(
            source, records or (), party=party, agent_profile=agent_profile, offers=offers, seed=seed
        )
        if diff and calibration.refit.diff:
            create(diff, calibration.refit.diff, secret=True)  # It shows weights and a reservation value.
        if plot:
            calibration.plot(plot)
        output.result(calibration.to_json())
        if not as_json:
            _show_acceptance(calibration, output)
            _show_exceptions(calibration, output)
            _show_refit(calibration, diff, output)


def _show_acceptance(calibration: "Calibration", output: Output) -> None:
    output.say((f"Acceptance by {calibration.party}", "bold"), f", of {calibration.offers:,} random offers")
    rows = [
        [f"{p.reservation:.3f}{' (now)' * p.current}", number(p.rate), interval(p.ci95), number(p.utility)]
        for p in calibration.acceptance
    ]
    show(output, ["reservation", "rate", "95% interval", "mean utility"], rows)


def _show_exceptions(calibration: "Calibration", output: Output) -> None:
    output.say()
    if not calibration.journals:
        output.say("No journal was read. Name runs' folders after the file, for a refit and a count of exceptions.")
        return
    count = sum(tally.count for tally in calibration.exceptions)
    output.say(("Exceptions", "bold"), f": {count:,} in {counted(calibration.journals, 'journal')}")
    if count:
        show(output, ["kind", "code", "count"], [[t.kind, t.code, f"{t.count:,}"] for t in calibration.exceptions], 2)
    if calibration.rulings:
        output.say("Rulings: ", ", ".join(f"{verdict} {count:,}" for verdict, count in calibration.rulings.items()))


def _show_refit(calibration: "Calibration", file: Path | None, output: Output) -> None:
    refit = calibration.refit
    if not calibration.journals:
        return
    output.say("\n", ("Refit", "bold"), f", from distinct negotiations: {refit.negotiations:,}")
    for why, count in calibration.left_out.items():
        output.say(f"Left out for {why}: {count:,}")
    if refit.fitted and (score := refit.held_out):
        rows = [[name, number(now), number(refit.fitted[name])] for name, now in refit.current.items()]
        rows.append(["held-out error", number(score.current), number(score.refitted)])
        show(output, ["setting", "now", "fitted"], rows)
        output.say(f"95% interval of the gain: {interval(score.gain_ci95)}")
    output.say(("Proposed" if refit.proposed else "No proposal", "bold"), f": {refit.reason}.")
    if refit.diff:
        output.say("\n", refit.diff)
        if file:
            output.say(f"Apply it with: patch -p0 --binary < {shlex.quote(str(file))}")
        else:
            output.say("Add --diff FILE to keep it for `patch`.")
