"""An analysis, as people read it in a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from fipa_negotiation.analysis.solutions import TITLES
from fipa_negotiation.cli.columns import aligned, say_table
from fipa_negotiation.cli.output import Output
from fipa_negotiation.display.cells import counted
from fipa_negotiation.fairness.judge import Solution
from fipa_negotiation.lab.analyze import Analysis, Assessment
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import word


def report(analysis: Analysis, deal: Assessment | None, output: Output) -> None:
    within = f" (within {analysis.epsilon:g} of the exact one)" if analysis.epsilon else ""
    sizes = f"{counted(analysis.outcomes, 'outcome')}, and {counted(len(analysis.frontier), 'point')}"
    output.say((analysis.name, "bold"), f": {sizes} on the Pareto frontier{within}\n")
    _zone(analysis, output)
    columns: dict[str, Solution | Assessment] = {TITLES[c]: s for c, s in analysis.solutions.items() if s}
    if deal:
        columns["This deal"] = deal
        if deal.dominated_by:
            columns["Better deal"] = deal.dominated_by
    if columns:
        output.say()
        _compare(analysis, columns, output)
    if deal:
        output.say()
        _judge(deal, output)


def _zone(analysis: Analysis, output: Output) -> None:
    zone = analysis.zone
    if zone.blocked:
        cause = f"no value of {' or '.join(zone.blocked)} is within every party's authority"
        output.say(("No zone of agreement", "bold yellow"), f": {cause}.")
    elif zone.empty:
        margin = f" with {analysis.epsilon:g} to spare" if analysis.epsilon else ""
        cause = f"no outcome that they may agree to gives every party its reservation value{margin}"
        output.say(("No zone of agreement", "bold yellow"), f": {cause}.")
    else:
        output.say(("Zone of agreement", "bold green"), f": {counted(len(zone.frontier), 'efficient point')}")
        say_table(output, [[name, _span(taken)] for name, taken in zone.terms.items()], headed=False)
    rows = [["party", "reservation", "best", "in the zone"]]
    for name, utilities in zip(analysis.parties, zone.frontier.T, strict=True):
        reach = "-" if zone.empty else f"{utilities.min():.3f} to {utilities.max():.3f}"
        rows.append([name, f"{analysis.reservations[name]:.3f}", f"{analysis.best[name]:.3f}", reach])
    output.say()
    say_table(output, rows)


def _compare(analysis: Analysis, columns: dict[str, Solution | Assessment], output: Output) -> None:
    deals = list(columns.values())
    utilities = [[f"{name} gets", *(f"{d.utilities[i]:.3f}" for d in deals)] for i, name in enumerate(analysis.parties)]
    terms = [[name, *(word(deal.terms.get(name, "-")) for deal in deals)] for name in deals[0].terms]
    shared = [row[:2] for row in terms if len(set(row[1:])) == 1]
    rows = [["", *columns], *utilities, *(row for row in terms if row[:2] not in shared)]
    if 2 + max(map(cell_len, aligned(rows))) <= output.console.width:
        say_table(output, rows)
    else:
        _one_by_one(rows, output)
    if shared:
        output.say(("\nIn each of these", "bold"))
        say_table(output, shared, headed=False)


def _one_by_one(rows: Sequence[Sequence[str]], output: Output) -> None:
    """For columns that would wrap side by side. Those that are one deal stand together."""
    titles: dict[tuple[str, ...], list[str]] = {}
    for title, *cells in list(zip(*rows, strict=True))[1:]:
        titles.setdefault(tuple(cells), []).append(title)
    for number, (column, names) in enumerate(titles.items()):
        output.say("\n" if number else "", (", ".join(names), "bold"))
        say_table(output, [[row[0], cell] for row, cell in zip(rows[1:], column, strict=True)], headed=False)


def _judge(deal: Assessment, output: Output) -> None:
    titles = {"pareto": "frontier"} | TITLES
    distances = (f"{titles[key]} {distance:.3f}" for key, distance in deal.distances.items() if distance is not None)
    output.say(("Distances of this deal: ", "bold"), ", ".join(distances))
    if deal.below_reservation:
        output.say((f"It is below the reservation value of {', '.join(deal.below_reservation)}.", "yellow"))
    if deal.beyond_authority:
        output.say((f"It is beyond the authority of {', '.join(deal.beyond_authority)}.", "yellow"))
    if deal.dominated_by:
        output.say("The better deal gives some party more, and none less.")
    elif not deal.below_reservation and not deal.beyond_authority:
        output.say(("No efficient point of the zone gives some party more, and none less.", "green"))


def _span(taken: Range) -> str:
    if taken.values:
        return ", ".join(map(word, taken.values))
    return word(taken.min) if taken.min == taken.max else f"{word(taken.min)} to {word(taken.max)}"
