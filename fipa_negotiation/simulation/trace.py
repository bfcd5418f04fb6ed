"""The timeline of one seed. It holds nothing that differs between two runs of that seed."""

import re

from fipa_negotiation.acl.message import Envelope, step_of
from fipa_negotiation.audit.narrate import narrate_entry
from fipa_negotiation.simulation.loop import Schedule
from fipa_negotiation.store.entry import read_line, read_private
from fipa_negotiation.store.journal import Batch

# A token's hash follows from its salt, which the system draws.
_LEFT_OUT = re.compile(r"@[a-z-]+\.example|: authority token [0-9a-f]+|(?<=[ (])token [0-9a-f]{12,}")
_ID = re.compile(r"\b([0-9a-f]{4})[0-9a-f]{12,}")


class Trace:
    def __init__(self, schedule: Schedule, *, wanted: bool) -> None:
        self._schedule, self.wanted = schedule, wanted
        self.lines: list[str] = []
        self._items: dict[str, str] = {}
        """Review items are numbered, since their ids follow from the journal's random salts."""

    def add(self, who: str, text: str) -> None:
        if self.wanted:
            for item, number in self._items.items():
                text = text.replace(item, number)
            self.lines.append(f"{self._schedule.now:11.3f}  {shorten(who):8} {shorten(text)}")

    def written(self, who: str, batch: Batch) -> None:
        for _, conversation, line, text in batch.entries if self.wanted else ():
            if (entry := read_line(line)).kind == "review":
                self._items[entry.data["item"]] = f"#{len(self._items) + 1}"
            if entry.kind != "checkpoint":
                said = narrate_entry(entry.kind, entry.jws, entry.data, read_private(entry, text), str)
                self.add(who, f"journal {_tag(conversation)}{entry.kind}: {said.removeprefix(f'{entry.kind}: ')}")


def label(envelope: Envelope) -> str:
    number = f" #{envelope.seq}" if envelope.seq else ""
    return f"{_tag(envelope.conversation)}{step_of(envelope)}{number} to {envelope.receiver}"


def shorten(text: str) -> str:
    return _ID.sub(r"\1", _LEFT_OUT.sub("", text))


def _tag(conversation: str | None) -> str:
    return f"[{conversation}] " if conversation else ""
