"""Gets a record for every match: from the log where it is there, and otherwise by having it played."""

import math
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from fipa_negotiation.display.dataset import Row
from fipa_negotiation.errors import InputError, NegotiationWarning, brief
from fipa_negotiation.extras import require_extra
from fipa_negotiation.lab.fingerprint import fingerprint, own_source
from fipa_negotiation.lab.logbook import Logbook
from fipa_negotiation.lab.loop import with_participants
from fipa_negotiation.lab.match import Match, Programme, Record
from fipa_negotiation.lab.summaries import count_forfeits
from fipa_negotiation.lab.workers import Batches, play_forked, play_here, usable_cores
from fipa_negotiation.preferences.usage import Usage

MAX_NEGOTIATIONS = 2_000_000


@dataclass(frozen=True)
class Venue:
    """Where matches are played and kept. None of it bears on their results."""

    kind: str
    out: Path | None
    workers: int | None
    scheduler: str | None
    progress: bool

    def __post_init__(self) -> None:
        if self.workers is not None:
            check_whole(self.workers, "workers", 0, 1024)
            if self.scheduler is not None:
                cause = "a Dask cluster has its own workers"
                raise InputError("bad-value", cause, "Give either workers or a scheduler.", field="workers")
        if self.scheduler is not None:
            require_extra("dask", "playing on a cluster")

    def logbook(self) -> Logbook | nullcontext[None]:
        return Logbook(self.out, self.kind) if self.out else nullcontext()

    def play(self, programme: Programme, matches: Sequence[Match]) -> Batches:
        if self.scheduler is not None:
            from fipa_negotiation.lab.cluster import play_on_cluster

            return play_on_cluster(programme, matches, self.scheduler)
        if self.workers == 0:
            return play_here(programme, matches)
        return play_forked(programme, matches, self.workers or usable_cores())


@dataclass(frozen=True)
class Tally:
    """What every command of the lab says of its play."""

    forfeits: list[Row]
    negotiations: int
    resumed: int
    """How many of them were in the log."""
    out: Path | None

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"out": self.out and str(self.out)}


def check_whole(value: object, field: str, least: int, most: int) -> int:
    """Takes NumPy's integers too."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        fix = f"Give a whole number from {least:,} to {most:,}."
        raise InputError("bad-value", f"{brief(value)} does not fit", fix, field=field)
    return int(value)


def check_size(negotiations: int, fix: str) -> None:
    if negotiations > MAX_NEGOTIATIONS:
        cause = f"that makes {negotiations:,} negotiations, and the most is {MAX_NEGOTIATIONS:,}"
        raise InputError("too-large", cause, fix)


def conditions(timeout: float | None) -> str:
    """A digest of what bears on every match alike."""
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        raise InputError("bad-value", f"{brief(timeout)} does not fit", "Give seconds above zero.", field="timeout")
    return fingerprint(own_source(), timeout and float(timeout))


def gather(
    programme: Programme, matches: Sequence[Match], venue: Venue, log: Logbook | None
) -> tuple[list[Record], Tally]:
    """The records are in the order of the matches."""
    if names := dict.fromkeys(name for one in programme.scenarios.values() for name in with_participants(one)):
        text = f"the lab does not call the participants of {', '.join(names)}. On a bus, they could vote a deal down."
        warnings.warn(text, NegotiationWarning, stacklevel=4)
    distinct = {match.key: match for match in matches}
    records = {key: one for key, one in (log.read(distinct) if log else {}).items() if not _lacked_its_model(one)}
    resumed, named = sum(match.key in records for match in matches), set[str]()
    for record in records.values():
        _name_forfeits(programme, distinct[record["key"]], record, named)
    if missing := [match for key, match in distinct.items() if key not in records]:
        with _bar(venue, len(records), len(distinct)) as show, closing(venue.play(programme, missing)) as batches:
            for batch in batches:
                if log:
                    log.add(batch)
                for record in batch:
                    records[record["key"]] = record
                    _name_forfeits(programme, distinct[record["key"]], record, named)
                show(len(records))
    _name_fallbacks(programme, distinct, records)
    forfeits = count_forfeits(  # From the records, since a mediator has no row in any table.
        (programme.strategy(match, name), cause)
        for match in matches
        for name, cause in records[match.key]["forfeits"].items()
    )
    return [records[match.key] for match in matches], Tally(forfeits, len(matches), resumed, venue.out)


def _lacked_its_model(record: Record) -> bool:
    """A stopped server or a wrong key is mended with no change to the match, so such a record is not resumed."""
    return any(usage.get("last_error") and not usage["answers"] for usage in record.get("usage", {}).values())


def _name_fallbacks(programme: Programme, matches: Mapping[str, Match], records: Mapping[str, Record]) -> None:
    """Results would otherwise pass for a model's that are partly or wholly its fallback's."""
    totals: dict[str, Usage] = defaultdict(Usage)
    for key, record in records.items():
        for party, usage in record.get("usage", {}).items():
            totals[programme.strategy(matches[key], party) if matches[key].seats else party] += Usage(**usage)
    for name, total in totals.items():
        if total.fallbacks:
            warnings.warn(f"for {name}, {total.complaint or total}.", NegotiationWarning, stacklevel=5)


def _name_forfeits(programme: Programme, match: Match, record: Record, named: set[str]) -> None:
    """At once, since a strategy that hangs in every negotiation is better mended than waited for."""
    for party, cause in record["forfeits"].items():
        if (strategy := programme.strategy(match, party)) not in named:
            named.add(strategy)
            where = f"{programme.scenarios[match.scenario].name} with seed {match.seed}"
            text = f"{strategy} forfeits in {where}, as {party}: {cause}"
            warnings.warn(text, NegotiationWarning, stacklevel=5)


@contextmanager
def _bar(venue: Venue, done: int, total: int) -> Iterator[Callable[[int], None]]:
    if not venue.progress:
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    # With no thread of its own to draw it, since a worker may be forked at any moment.
    bar = progress.Progress(
        "Playing",
        *columns,
        console=Console(file=sys.stderr, force_jupyter=False, force_terminal="ipykernel" in sys.modules or None),
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, drawn = bar.add_task("", total=total, completed=done), 0.0

    def show(done: int) -> None:
        nonlocal drawn
        if done == total or time.monotonic() - drawn > 0.2:
            bar.update(task, completed=done, refresh=True)
            drawn = time.monotonic()

    with bar:
        yield show
