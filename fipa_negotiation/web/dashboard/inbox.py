"""The review items of every source. A store is opened only if it has what is asked for, and has changed since."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from heapq import nlargest
from weakref import WeakKeyDictionary

from fipa_negotiation.errors import InputError, NegotiationError, brief
from fipa_negotiation.runtime.cards import Kind, every
from fipa_negotiation.scenario.briefing import summary_of
from fipa_negotiation.scenario.record_sources import Source
from fipa_negotiation.scenario.reviewing import annotated
from fipa_negotiation.views.journals import Readings
from fipa_negotiation.views.tolerance import NONSENSE
from fipa_negotiation.web.dashboard.bodies import ItemsQuery
from fipa_negotiation.web.dashboard.library import Library
from fipa_negotiation.web.dashboard.sides import people_at_play
from fipa_negotiation.wire import Json

_OPENLY = ("id", "status", "negotiation", "conversation", "raised", "source", "title", "party", "queued")
_WITHHELD = "It is another side's, and a person is playing this run."


class Inbox:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._read: WeakKeyDictionary[Source, tuple[object, list[Json]]] = WeakKeyDictionary()

    def page(self, query: ItemsQuery) -> Json:
        if query.after is not None and query.after.count("_") != 2:
            fix = "Give the `next` of the page before, or leave it out."
            raise InputError("bad-value", f"{brief(query.after)} is not a cursor", fix, field="after")
        items: list[Json] = []
        for source in self._library.records.each():
            if query.status == "all" or source.index.pending:
                with suppress(NegotiationError, OSError, *NONSENSE):  # The list of sources tells of a broken one.
                    items += list(self._visible(source, query))
        rest = [item for item in items if query.after is None or _place(item) < query.after]
        page = nlargest(query.limit, rest, key=_place)
        after = _place(page[-1]) if len(rest) > len(page) else None
        return {"reviews": page, "next": after, "pending": sum(item["status"] == "pending" for item in items)}

    def _visible(self, source: Source, query: ItemsQuery) -> Iterator[Json]:
        items = self._items(source, query.status == "all")
        people = people_at_play(source.path) if items else ()
        side = query.party if query.party in people else next(iter(people), None)
        for item in items:
            if side in (None, item["party"]):
                yield item
            elif item["status"] == "pending" and source.index.rows[item["negotiation"]].status != "open":
                yield withheld(item)  # The run waits for it, so somebody must be able to rule.

    def _items(self, source: Source, everything: bool) -> list[Json]:
        if (journals := source.journals) is None:
            return []
        state = journals.state(), everything
        if (known := self._read.get(source)) is None or known[0] != state:
            known = self._read[source] = state, journals.read(partial(_take, source, everything))
        return known[1]


def described(source: Source, item: Json) -> Json:
    return item | {"source": source.id, "title": source.name, "summary": summary_of(item["code"]), "withheld": False}


def withheld(item: Json) -> Json:
    blank: Json = {"entry": 0, "needs_principal": False, "offers": [], "transaction": None, "ruling": None}
    said = {"code": "withheld", "cause": _WITHHELD, "summary": f"The agent of {item['party']} has asked its reviewer."}
    return {key: item[key] for key in _OPENLY} | blank | said | {"withheld": True}


def _take(source: Source, everything: bool, readings: Readings) -> list[Json]:
    items = []
    for jid in source.names.keys() & readings.keys():
        page = partial(readings[jid].cards, newest_first=False)
        if cards := list(every(page, Kind.REVIEW, pending=None if everything else True)):
            orders = readings[jid].orders()
            items += [described(source, annotated(source.names[jid], card.body, orders)) for card in cards]
    return sorted(items, key=_place)


def _place(item: Json) -> str:
    return f"{item['raised']}_{item['source']}_{item['id']}"
