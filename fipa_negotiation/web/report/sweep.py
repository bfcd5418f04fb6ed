"""A sweep's report: its plot, and the means of every setting."""

from pathlib import Path

import pandas as pd

from fipa_negotiation.display.canvas import picture, short
from fipa_negotiation.display.cells import Table, counted
from fipa_negotiation.display.markup import Html, el
from fipa_negotiation.lab.results import SweepSettings, read_settings
from fipa_negotiation.lab.runs import MEASURES
from fipa_negotiation.lab.sweep_plot import plot_sweep
from fipa_negotiation.lab.wording import MEANS_TITLES, means_cells
from fipa_negotiation.web.report.page import Page
from fipa_negotiation.web.report.parts import card, facts, header, table
from fipa_negotiation.web.report.results import failures, read_concealed, sameness, time_limit

_MEANS = [name + end for name in ("agreement_rate", *MEASURES) for end in ("", "_low", "_high")]


def sweep_page(folder: Path) -> Page:
    settings = read_settings(folder, SweepSettings)
    paths = list(settings.paths)
    summary = read_concealed(folder, "summary", [*paths, "party", "runs", *_MEANS])
    runs = read_concealed(folder, "runs", ["run", "strategy", "outcome", "reason", "forfeit"])
    plot = picture(plot_sweep(settings.scenario, paths, summary), "A plot of the table below").html()
    total = runs["run"].nunique()
    sizes = f"{counted(total // settings.seeds, 'setting')}, each played with {counted(settings.seeds, 'seed')}."
    method = [(path, ", ".join(short(value, 200) for value in summary[path].unique())) for path in paths]
    method += [("Seeds", f"{settings.seeds:,}, from {settings.first_seed}"), time_limit(settings.timeout)]
    secrecy = " The settings and utilities may show the parties' private preferences."
    body = [
        header("Sweep", settings.scenario, sizes + secrecy),
        el("div", plot, class_="card plot scroll-x", role="region", aria_label="Plot", tabindex=0),
        _means(summary, paths),
        failures(runs, "run"),
        card("How it was run", facts(method)),
    ]
    return Page(f"Sweep: {settings.scenario}", body)


def _means(summary: pd.DataFrame, paths: list[str]) -> Html:
    rows = [
        [*(short(entry[path], 200) for path in paths), entry["party"], *means_cells(entry)]
        for entry in summary.to_dict("records")
    ]
    content = table(Table([*paths, "Party", *MEANS_TITLES], rows, len(paths) + 1), "Means")
    about = "Over the seeds, for each setting and party." + sameness(summary["utility_low"], summary["utility_high"])
    return card("Means", content, about=about)
