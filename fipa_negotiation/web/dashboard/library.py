"""Reads the sources for requests: off the loop, a few at a time, and only the sides that may be shown."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.runtime.cards import Kind, with_certificates
from fipa_negotiation.runtime.guard import in_thread
from fipa_negotiation.scenario.record_sources import source_id
from fipa_negotiation.scenario.records import Records
from fipa_negotiation.scenario.reviewing import Queues
from fipa_negotiation.views.listing import list_rows
from fipa_negotiation.views.models.listing import Listing, Summary
from fipa_negotiation.web.dashboard.bodies import ListQuery, SearchQuery
from fipa_negotiation.web.dashboard.events import event
from fipa_negotiation.web.dashboard.own_rows import as_listed
from fipa_negotiation.web.dashboard.shapes import Shown
from fipa_negotiation.web.dashboard.sides import choose_side, people_at_play
from fipa_negotiation.wire import Json

T = TypeVar("T")

_READERS = 4  # Each takes its turns at the interpreter from the loop.
_PAGE = 500


def id_of(source: Path) -> str:
    return source_id(os.path.realpath(source))


class Library:
    """`off_loop` is for the server's loop, and the rest for what it runs."""

    def __init__(self, sources: Sequence[Path]) -> None:
        self._sources, self._readers = sources, asyncio.Semaphore(_READERS)
        self._opening = threading.Lock()
        self._records: Records | None = None
        self._pending: set[tuple[str, str]] = set()

    @property
    def records(self) -> Records:
        """Opening thousands of runs takes seconds, for which the server's start does not wait."""
        with self._opening:
            if self._records is None:
                self._records = Records(self._sources)
                self._pending = self._records.pending()
            return self._records

    def close(self) -> None:
        if self._records:
            self._records.close()

    async def off_loop(self, work: Callable[..., T], *arguments: object) -> T:
        async with self._readers:  # A pool's threads are waited for at exit, however long a read takes.
            value, error = await asyncio.wrap_future(in_thread(work, arguments))
        if error:
            raise error
        return cast(T, value)

    def news(self) -> list[str]:
        """As events. Only one caller may ask."""
        found, changes = [], self.records.changes()
        pending = self.records.pending() if changes else set()
        for change in changes:
            found.append(event("negotiation", source=change[0], negotiation=change[1]))
            if change in pending or change in self._pending:
                found.append(event("reviews", source=change[0]))
            (self._pending.add if change in pending else self._pending.discard)(change)
        return found

    def listing(self, query: ListQuery) -> Listing:
        sources = [as_listed(source) for source in self.records.each()]
        return list_rows(sources, query.search, query.status, query.after, query.limit)

    def every_row(self, query: SearchQuery) -> Iterator[Summary]:
        page = self.listing(asked := ListQuery(search=query.search, status=query.status, after=None, limit=_PAGE))
        yield from page.rows
        while page.next:
            page = self.listing(asked.model_copy(update={"after": page.next}))
            yield from page.rows

    def negotiation(self, source: str, name: str, party: str | None) -> Shown:
        people = people_at_play(self.records.path(source))
        view = self.records.negotiation(source, name, party=choose_side(people, party))
        return Shown.model_construct(**dict(view), people=list(people))

    def certificate(self, source: str, name: str, deal: str, party: str | None) -> Json:
        side = choose_side(people_at_play(path := self.records.path(source)), party)
        with Queues(path) as queues:
            for queue in (queue for queue in queues.all if side in (None, queue.name)):
                if card := queues.store.get(queue.jid, Kind.NEGOTIATION, name):
                    deals = with_certificates(card.body, partial(queues.store.thread, queue.jid))["deals"]
                    if found := next((one["certificate"] for one in deals if one["hash"] == deal), None):
                        return dict(found)
        fix = "Give the `hash` of a committed deal. One in plain FIPA, or by an override, has none."
        raise InputError("no-certificate", f"there is no certificate for {brief(deal)}", fix)
