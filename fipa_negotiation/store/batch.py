"""What one journal makes durable in one transaction, and the writer that does it.

A batch builds on the one before. So once a writer has failed or closed, it writes nothing more.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from fipa_negotiation.errors import NegotiationError, UnavailableError
from fipa_negotiation.store.database import Queries

Name = tuple[str, str]  # A card's kind and key.


class Put(NamedTuple):
    body: str
    pending: bool
    serial: int
    """Used only if the card is new."""


@dataclass(slots=True)
class Batch:
    """Its parts are applied in the order of these fields."""

    writer: "Writer"
    entries: list[tuple[int, str | None, str, str | None]] = field(default_factory=list)
    """Number, conversation, line and private text."""
    opened: list[tuple[str, int]] = field(default_factory=list)
    closed: dict[str, str] = field(default_factory=dict)
    dropped: set[Name] = field(default_factory=set)
    cards: dict[Name, Put] = field(default_factory=dict)
    serial: int = 0
    """The last serial given out, if that has moved."""
    finished: set[str] = field(default_factory=set)

    @property
    def empty(self) -> bool:
        return not (self.entries or self.cards or self.dropped or self.finished)


class Sink(Protocol):
    def commit(self, batches: Sequence[Batch]) -> None:
        """Write all of them or none."""


class Writer(ABC):
    """The sole right to write one journal."""

    def __init__(self, journal: int, sink: Sink, reader: Queries) -> None:
        self.journal, self.sink, self.reader = journal, sink, reader
        self.failure: NegotiationError | None = None

    def close(self) -> None:
        self.failure = UnavailableError("store-failed", "this journal is closed", "Open it again.")
        self._release()

    @abstractmethod
    def _release(self) -> None:
        """Wait for any commit under way, then give up the right. It never fails, and may be repeated."""


def write(batches: Sequence[Batch]) -> list[NegotiationError | None]:
    """Make each batch durable, all or nothing, with one commit for each sink. It may run in any thread."""
    errors: dict[int, NegotiationError] = {}
    for sink in {batch.writer.sink for batch in batches}:
        together = [batch for batch in batches if batch.writer.sink is sink]
        if len(together) > 1 and not _commit(sink, together):
            continue
        for batch in together:  # One journal's fault must not stop the others.
            if error := _commit(sink, [batch]):
                errors[id(batch)] = batch.writer.failure = error
    return [errors.get(id(batch)) for batch in batches]


def _commit(sink: Sink, batches: list[Batch]) -> NegotiationError | None:
    for batch in batches:
        if batch.writer.failure:
            return batch.writer.failure
    try:
        if full := [batch for batch in batches if not batch.empty]:
            sink.commit(full)
    except NegotiationError as error:
        return error
    return None
