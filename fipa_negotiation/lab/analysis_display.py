"""An analysis in a notebook."""

from collections.abc import Iterator

from fipa_negotiation.analysis.solutions import TITLES
from fipa_negotiation.display.cells import Table, counted, interval, number
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import Part, heading, plotted
from fipa_negotiation.lab.analyze import Analysis
from fipa_negotiation.ontology.values import word


def show_analysis(analysis: Analysis) -> Iterator[Part]:
    zone, within = analysis.zone, f", within {analysis.epsilon:g}" if analysis.epsilon else ""
    sizes = counted(analysis.outcomes, "outcome"), counted(len(analysis.frontier), "point")
    yield heading(analysis.name, f": {sizes[0]}, and {sizes[1]} on the Pareto frontier{within}.")
    if zone.empty:
        blocked = f": no value of {' or '.join(zone.blocked)} is within every party's authority" * bool(zone.blocked)
        yield el("p", f"There is no zone of agreement{blocked}.")
    reaches = ([] if zone.empty else [column.min(), column.max()] for column in zone.frontier.T)
    rows = [
        [name, number(analysis.reservations[name]), number(analysis.best[name]), interval(reach)]
        for name, reach in zip(analysis.parties, reaches, strict=True)
    ]
    yield Table(["Party", "Reservation", "Best", "In the zone of agreement"], rows)
    if solutions := {TITLES[name]: solution for name, solution in analysis.solutions.items() if solution}:
        deals = list(solutions.values())
        rows = [[f"{name} gets", *(number(d.utilities[i]) for d in deals)] for i, name in enumerate(analysis.parties)]
        rows += [[name, *(word(deal.terms.get(name, "-")) for deal in deals)] for name in deals[0].terms]
        yield Table(["", *solutions], rows)
    yield plotted(analysis.plot, "The Pareto frontier and the bargaining solutions")
