"""Finds what a folder holds, and writes its report. The only file that a report ever replaces is an earlier report."""

import os
from dataclasses import dataclass
from pathlib import Path

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.documents import writer
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.extras import require_extra
from fipa_negotiation.web.report.page import MARK, Page

_SUFFIXES = (".html", ".htm")
_FOLDER = "Name the folder that `run`, `tournament` or `sweep` printed."


@dataclass(frozen=True)
class Report:
    kind: str
    file: Path
    party: str | None = None
    intact: bool | None = None
    """For a run, whether its journals are as they were written."""


def write_report(folder: Path, out: Path | None = None, party: str | None = None) -> Report:
    if (run := RunDir(folder)).manifest_file.exists():
        return _report_run(run, out, party)
    kind = _lab_kind(folder)
    if party is not None:
        raise InputError("bad-value", f"a {kind} has no one party's side", "Leave it out.", field="--party")
    _check_target(file := out or folder / "report.html", folder)
    require_extra("lab", f"the report of a {kind}")
    if kind == "tournament":
        from fipa_negotiation.web.report.tournament import tournament_page as make_page
    else:
        from fipa_negotiation.web.report.sweep import sweep_page as make_page
    _write(file, make_page(folder), secret=False)
    return Report(kind, file)


def _report_run(run: RunDir, out: Path | None, party: str | None) -> Report:
    from fipa_negotiation.scenario.run_view import read_run
    from fipa_negotiation.web.report.run import run_page

    seat = next(iter(run.select(party).values()))
    name = "report.html" if party is None else f"report-{run.files(seat).folder.name}.html"
    _check_target(file := out or run.path / name, run.path)
    view = read_run(run.path, party)
    _write(file, run_page(run.path, view), secret=True)
    return Report("run", file, view.viewer, view.integrity.intact)


def _lab_kind(folder: Path) -> str:
    if not folder.is_dir():
        cause = "this is a file, not a folder" if folder.exists() else "there is no such folder"
        raise InputError("no-file", cause, _FOLDER, file=str(folder))
    from fipa_negotiation.lab.logbook import NAME, kind_of

    if (kind := kind_of(folder)) in ("tournament", "sweep"):
        return str(kind)
    if kind == "misrepresentation":
        raise InputError("not-a-run", "a misrepresentation has no report", "Read its gains.csv.", file=str(folder))
    if (folder / NAME).exists():
        raise InputError("bad-results", f"its {NAME} is damaged", "Play it again in a new folder.", file=str(folder))
    if RunDir(folder).parties.is_dir():
        cause = "this run has no run.json: it is being set up, or was cut short"
        raise InputError("unfinished", cause, "Run the scenario again.", file=str(folder))
    inside = sorted(path.parent for name in ("run.json", NAME) for path in folder.glob(f"*/{name}"))
    fix = f"Name one of the folders in it, such as {inside[-1]}." if inside else _FOLDER
    raise InputError("not-a-run", "this folder holds no run, tournament or sweep", fix, file=str(folder))


def _check_target(file: Path, folder: Path) -> None:
    real = Path(os.path.realpath(file))
    if real.is_dir():
        raise InputError(
            "bad-path", "this is a folder", f"Name a file, such as {file / 'report.html'}.", file=str(file)
        )
    if real.suffix.lower() not in _SUFFIXES and real.is_relative_to(folder.resolve()):
        cause = "this name may be that of one of the record's own files"
        raise InputError("exists", cause, "Choose a name that ends in .html.", file=str(file))
    if real.exists() and not _is_replaceable(real):
        raise InputError("exists", "this file exists already, and is no report", "Choose another name.", file=str(file))
    if not (above := next(parent for parent in real.parents if parent.exists())).is_dir():
        raise InputError("bad-path", f"{above.name} is a file, not a folder", "Choose another --out.", file=str(file))


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        start = stream.read(500)
    return MARK.encode() in start or (not start and file.suffix.lower() in _SUFFIXES)


def _write(file: Path, page: Page, *, secret: bool) -> None:
    html = page.html()
    try:
        writer.update(Path(os.path.realpath(file)), html, secret=secret)
    except OSError as error:
        cause, fix = f"{file} cannot be written: {error.strerror}", "Free some space, or name another place with --out."
        raise UnavailableError("system", cause, fix) from None
