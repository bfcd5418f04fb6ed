"""Committed contract nets that only await a work report, which may take months or never come.

Beyond the newest few they are put out of memory, and rebuilt from the journal when they are next needed.
"""

from fipa_negotiation.runtime.cards import Kind, every, negotiation_id
from fipa_negotiation.store.journal import Journal

IN_MEMORY = 200


class Shelf:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._idle_since: dict[str, int] = {}
        self._batches = 0

    def shelved(self) -> set[str]:
        return {card.body["conversation"] for card in every(self._journal.cards, Kind.WORK) if card.body["shelved"]}

    def note(self, conversation: str, idle: bool) -> None:
        self._idle_since.pop(conversation, None)
        if idle:
            self._idle_since[conversation] = self._batches

    def put_away(self) -> list[str]:
        """Call it as each batch is taken, which is only once the one before is durable."""
        names: list[str] = []
        while len(self._idle_since) > IN_MEMORY:
            name, since = next(iter(self._idle_since.items()))
            if since == self._batches:  # Its last entries are not written yet.
                break
            del self._idle_since[name]
            self._mark(name, shelved=True)
            names.append(name)
        self._batches += 1
        return names

    def take_down(self, conversation: str) -> bool:
        """True if it was here. The caller must then rebuild it."""
        card = self._journal.get(Kind.WORK, negotiation_id(conversation))
        if found := card is not None and bool(card.body["shelved"]):
            self._mark(conversation, shelved=False)
        return found

    def _mark(self, conversation: str, *, shelved: bool) -> None:
        body = {"conversation": conversation, "shelved": shelved}
        self._journal.put(Kind.WORK, negotiation_id(conversation), body, pending=True)
