"""What a directory holds: at most one entry for each JID, which only its owner can change, and only to a later one.

An entry that has been taken out or has lapsed is remembered for as long as an earlier one could be presented.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.directory.entry import DirectoryEntry
from fipa_negotiation.directory.search import Page, Query
from fipa_negotiation.errors import CheckError

MAX_AGE, MAX_AHEAD = 900, 300
"""How far from the directory's clock an entry's `issued` may be when it is presented."""
_PAGE_BYTES = 120_000  # In base64, that leaves a message room for its envelope.


@dataclass(frozen=True)
class Capacity:
    max_lease: float = 86400
    max_entries: int = 10_000
    max_per_principal: int = 100
    """A tenth of what a search reads, so that no one principal can fill it."""


class Held(NamedTuple):
    entry: DirectoryEntry
    until: float
    """The end of its lease."""


class Catalogue:
    def __init__(
        self,
        jid: str,
        trust: Trust,
        held: Iterable[Held],
        presented: Callable[[str], Chain | None],
        save: Callable[[str, Held | None], None],
    ) -> None:
        """`presented` gives the chain in an agent's latest hello, and `save` is told of each change."""
        self._jid, self._trust, self._presented, self._save = jid, trust, presented, save
        self._held = {one.entry.jid: one for one in held}

    def register(self, entry: DirectoryEntry, sender: Chain, capacity: Capacity, now: float) -> float:
        """Return the lease that is granted, in seconds."""
        if self._check_change(entry, sender, now, listing=True):
            raise CheckError("already-registered", f"{entry.jid} has an entry", "Modify it.")
        self._check_room(entry, capacity, now)
        return self._lease(entry, capacity, now)

    def modify(self, entry: DirectoryEntry, sender: Chain, capacity: Capacity, now: float) -> float:
        if not self._check_change(entry, sender, now, listing=True):
            raise CheckError("not-registered", f"{entry.jid} has no entry, or its lease has ended", "Register it.")
        return self._lease(entry, capacity, now)

    def deregister(self, entry: DirectoryEntry, sender: Chain, capacity: Capacity, now: float) -> bool:
        """True if there was an entry. It is remembered even if not, since a `register` may still be on its way."""
        listed = self._check_change(entry, sender, now, listing=False)
        self._check_room(entry, capacity, now)
        self._put(Held(entry, now))
        return listed

    def search(self, query: Query, now: float) -> Page:
        entries: list[DirectoryEntry] = []
        size = 0
        for entry in self._matches(query, now):
            size += len(entry.jws) + 3
            if len(entries) == query.max_results or size > _PAGE_BYTES:
                return Page(tuple(one.jws for one in entries), entries[-1].jid)
            entries.append(entry)
        return Page(tuple(one.jws for one in entries))

    def _matches(self, query: Query, now: float) -> Iterator[DirectoryEntry]:
        for jid in sorted(jid for jid in self._held if jid > (query.after or "")):
            if query.matching((held := self._held[jid]).entry.services) and self._is_listed(held, now):
                yield held.entry

    def _check_change(self, entry: DirectoryEntry, sender: Chain, now: float, *, listing: bool) -> bool:
        """True if its agent is listed now."""
        if entry._chain.id != sender.id:
            raise CheckError("not-owner", "the entry is not signed under the token of the request")
        entry._check(self._jid, self._trust, now)
        if bool(entry.services) != listing:
            raise CheckError("malformed", "the entry of a `deregister` has no service, and any other has some")
        if not now - MAX_AGE <= entry.issued <= now + MAX_AHEAD:
            raise CheckError("stale-entry", "the entry was not issued about now", "Check the clocks, and sign another.")
        if (held := self._held.get(entry.jid)) is None:
            return False
        listed, owner = self._is_listed(held, now), held.entry._chain
        if listed and not sender.may_replace(owner):
            raise CheckError("not-owner", f"the entry of {entry.jid} is vouched for by {owner.links[-1].iss!r}")
        if _alike(sender, owner) and entry.issued <= held.entry.issued:
            raise CheckError("stale-entry", "a later entry has replaced this one", "Sign another.")
        return listed

    def _is_listed(self, held: Held, now: float) -> bool:
        """Any holder can delegate to any JID. What such a token registered ends when the real agent says hello."""
        entry = held.entry
        if not entry.services or held.until <= now:
            return False
        try:
            entry._check(self._jid, self._trust, now)
        except CheckError:
            return False
        latest = self._presented(entry.jid)
        return latest is None or _alike(latest, entry._chain) or not latest.may_replace(entry._chain)

    def _check_room(self, entry: DirectoryEntry, capacity: Capacity, now: float) -> None:
        for jid, held in list(self._held.items()):
            if max(held.until, held.entry.issued + MAX_AGE) < now:
                del self._held[jid]
                self._save(jid, None)
        if entry.jid in self._held:
            return
        principal, fix = entry._chain.principal_key, "Ask the directory's operator for more room."
        if len(self._held) >= capacity.max_entries:
            raise CheckError("directory-full", f"it holds {capacity.max_entries} entries", fix)
        if (
            sum(held.entry._chain.principal_key == principal for held in self._held.values())
            >= capacity.max_per_principal
        ):
            raise CheckError("directory-full", f"it holds {capacity.max_per_principal} entries of this principal", fix)

    def _lease(self, entry: DirectoryEntry, capacity: Capacity, now: float) -> float:
        self._put(Held(entry, until := min(entry.expires, now + capacity.max_lease, entry._chain.links[-1].exp)))
        return round(until - now, 3)

    def _put(self, held: Held) -> None:
        self._held[held.entry.jid] = held
        self._save(held.entry.jid, held)


def _alike(one: Chain, other: Chain) -> bool:
    """Each may replace the other, as a token and its renewal may."""
    return one.may_replace(other) and other.may_replace(one)
