"""A calibration in a notebook."""

from collections.abc import Iterator

from fipa_negotiation.display.cells import Table, counted, interval, number
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import Part, heading, plotted
from fipa_negotiation.lab.calibration.calibrate import Calibration


def show_calibration(calibration: Calibration) -> Iterator[Part]:
    (now,), refit = [point for point in calibration.acceptance if point.current], calibration.refit
    offers = counted(calibration.offers, "random offer")
    yield heading(
        calibration.party, f" could accept {now.rate:.1%} of {offers} at its reservation of {now.reservation:g}."
    )
    yield plotted(calibration.plot, "The share of offers that it could accept, by reservation value")
    if not calibration.journals:
        yield el("p", "No journal was read. Give runs' folders as records, for a refit and a count of exceptions.")
        return
    count = sum(tally.count for tally in calibration.exceptions)
    yield heading("Exceptions", f": {count:,} in {counted(calibration.journals, 'journal')}.")
    if count:
        yield Table(["Kind", "Code", "Count"], [[t.kind, t.code, f"{t.count:,}"] for t in calibration.exceptions], 2)
    yield heading("Proposed" if refit.proposed else "No proposal", f": {refit.reason}.")
    if refit.fitted and (score := refit.held_out):
        rows = [
            [name, number(value), number(refit.fitted[name]), number(refit.proposed.get(name))]
            for name, value in refit.current.items()
        ]
        rows.append(["held-out error", number(score.current), number(score.refitted), ""])
        yield Table(["Setting", "Now", "Fitted", "Proposed"], rows)
        yield el("p", f"95% interval of the gain: {interval(score.gain_ci95)}")
