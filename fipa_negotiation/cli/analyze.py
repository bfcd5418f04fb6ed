"""`analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.options import read_pairs
from fipa_negotiation.cli.output import JsonFlag, command


def analyze(
    path: Annotated[str, typer.Argument(help="A scenario, a run's folder, or a Genius or GeniusWeb folder.")],
    profiles: Annotated[
        str | None, typer.Option(metavar="A,B", help="The profiles of an imported folder; by default, the first two.")
    ] = None,
    deal: Annotated[
        list[str] | None, typer.Option(metavar="TERM=VALUE", help="A term of a deal to assess. Repeat it for each.")
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(help="Approximate the frontier within this much utility, such as 0.01.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it to a new .png, .svg or .pdf file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the Pareto frontier, the zone of agreement and the bargaining solutions."""
    with command(as_json) as output:
        from fipa_negotiation.cli.analysis_report import report
        from fipa_negotiation.documents.place import Place
        from fipa_negotiation.lab.analyze import analyze, committed_terms

        if plot:  # Before the frontier is sought, which may take long.
            from fipa_negotiation.display.canvas import kept
            from fipa_negotiation.lab.frontier_plot import plot_analysis
        given = read_pairs(deal or [], "--deal")
        analysis = analyze(path, profiles=profiles, epsilon=epsilon)
        terms = {**committed_terms(path), **given}
        with Place(steps=("--deal",)).blame():
            assessment = analysis.assess(terms) if terms else None
        if plot:
            kept(plot_analysis(analysis, assessment), plot)
        if as_json:
            output.result(analysis.to_json() | {"deal": assessment and assessment.to_json()})
        else:
            report(analysis, assessment, output)
            if plot:
                output.say(f"\nPlot: {plot}")
