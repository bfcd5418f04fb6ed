"""Finds one party's journals among runs and stores, and reads them without changing them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.lab.calibration.subject import Subject
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.store.location import Location

Journal = tuple[Location, str]  # A store, and a JID in it.
_FIX = "Name a run's folder, a folder of them, an agent's configuration or its SQLite store."


def find_journals(subject: Subject, records: Sequence[str | Path]) -> list[Journal]:
    """With no records, an agent's own store, if it has one yet."""
    if not records and subject.store is not None and subject.jid is not None:
        absent = isinstance(subject.store, Path) and not subject.store.exists()
        return [] if absent else [(subject.store, subject.jid)]
    return [journal for record in records for journal in _journals_at(Path(record), subject)]


def _journals_at(path: Path, subject: Subject) -> Iterator[Journal]:
    if not path.exists():
        raise InputError("no-file", "there is no such file or folder", _FIX, file=str(path))
    if path.is_dir():
        runs = [path] if RunDir(path).manifest_file.exists() else sorted(run.parent for run in path.glob("*/run.json"))
        if not runs:
            raise InputError("not-a-run", "this folder holds no run", _FIX, file=str(path))
        yield from (_in_run(RunDir(run), subject) for run in runs)
    elif path.suffix.lower() in (".yaml", ".yml", ".json"):
        file = AgentFile.read(path)
        yield file.store, file.jid
    else:
        with path.open("rb") as stream:
            if stream.read(15) != b"SQLite format 3":
                cause = "this is no journal with its private data, which an export lacks"
                raise InputError("bad-record", cause, _FIX, file=str(path))
        if subject.jid is None:
            cause = f"{subject.name} has no `jid` to look for in this store"
            raise InputError(
                "unknown-party", cause, "Name the run's folder or the agent's configuration.", file=str(path)
            )
        yield path, subject.jid


def _in_run(run: RunDir, subject: Subject) -> Journal:
    seats = run.read_manifest().parties
    for name, seat in seats.items():
        if name == subject.name or seat.jid == subject.jid:
            return run.store, seat.jid
    cause = f"this run has no party {subject.name!r}"
    raise InputError("unknown-party", cause, suggest(subject.name, seats), file=str(run.path))
