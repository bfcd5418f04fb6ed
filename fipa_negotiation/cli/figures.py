"""The options and the printed tables that the lab's commands share."""

import itertools
import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from fipa_negotiation.cli.columns import say_table
from fipa_negotiation.cli.output import Output
from fipa_negotiation.display.cells import Table
from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.extras import has_extra, how_to_install

Out = Annotated[
    Path | None, typer.Option(help="Where the results go; by default, under runs/. Name it again to resume.")
]
Plots = Annotated[bool, typer.Option(help="Whether to draw plots, which need the extra lab.")]
Workers = Annotated[int | None, typer.Option(help="How many processes play; by default, one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask cluster.")]
Timeout = Annotated[
    float | None, typer.Option(help="Seconds for one call of a strategy; by default, the scenario's plugin_timeout.")
]


@contextmanager
def folder(out: Path | None, kind: str) -> Iterator[Path]:
    """The folder that was named, or a new one. Whoever stops the work is told how to go on."""
    path = out or _new_folder(kind)
    try:
        yield path
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | UnavailableError) and any(path.glob("*")):
            print(f"To resume, run the same command with --out {shlex.quote(str(path))}", file=sys.stderr)
        if out is None:
            with suppress(OSError):
                path.rmdir()
                path.parent.rmdir()
        raise


def _new_folder(kind: str) -> Path:
    stem = f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    for suffix in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
        with suppress(FileExistsError):
            (path := Path("runs", stem + suffix)).mkdir(parents=True)
            break
    return path


def show(output: Output, titles: Sequence[Any], rows: Sequence[Sequence[Any]], names: int = 1) -> None:
    """The first `names` columns are text, and the rest are figures. A column with no figure is left out."""
    table = Table(titles, rows, names).filled()
    cells = [[str(cell) for cell in row] for row in (table.titles, *table.rows)]
    say_table(output, cells, right=range(names, len(table.titles)), indent="")


def conclude(output: Output, summary: dict[str, Any], reportable: bool = True) -> None:
    for lost in summary["forfeits"]:
        output.say((f"Forfeits by {lost['strategy']}: {lost['count']:,}. ", "red"), f"The first: {lost['cause']}")
    earlier = f", of which {summary['resumed']:,} were played before" if summary["resumed"] else ""
    output.say(f"Negotiations: {summary['negotiations']:,}{earlier}. Results: {summary['out']}")
    if not has_extra("lab"):
        lacking = "Plots, Parquet files and a report" if reportable else "Parquet files"
        output.say(f"The tables are in CSV. {lacking} need the extra `lab`. {how_to_install('lab')}")
    elif reportable:
        output.say(f"For a page to share: fipa-negotiation report {shlex.quote(summary['out'])}")
    output.result(summary)
