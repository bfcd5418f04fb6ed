"""What people are shown of runs and of standalone agents: the list, each negotiation's view, and what has changed.

It only reads, and every method may be called from any thread. A source that cannot be read is reported, and leaves
the others alone.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.scenario.record_paths import Root
from fipa_negotiation.scenario.record_sources import Source
from fipa_negotiation.views.listing import list_rows
from fipa_negotiation.views.models.listing import Listing, SourceView
from fipa_negotiation.views.models.negotiation import NegotiationView
from fipa_negotiation.views.viewer import Viewer, unknown_negotiation

_VIEWERS = 24  # How many negotiations are kept parsed and verified.
_RESTING_AT_ONCE = 50


class Records:
    def __init__(self, sources: Sequence[Path]) -> None:
        """Each is a run's folder, a folder that holds runs or will, or a standalone agent's configuration."""
        self._roots = [Root(Path(path)) for path in sources]
        self._lock = threading.Lock()
        self._sources: dict[str, Source] = {}
        self._gone: list[tuple[str, str]] = []
        self._viewers: OrderedDict[tuple[str, str, str | None], Viewer] = OrderedDict()
        self._turn = 0
        for source in self.each():
            source.take_changes()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sources(self) -> list[SourceView]:
        return [source.view() for source in self.each()]

    def each(self) -> list[Source]:
        """Every source, brought up to date."""
        for source in (sources := self._scanned(thorough=True)):
            source.refresh()
        return sources

    def one(self, source_id: str) -> Source:
        (source := self._source(source_id)).refresh()
        return source

    def pending(self) -> set[tuple[str, str]]:
        """Each source and negotiation that had a review item waiting when it was last read."""
        with self._lock:
            return {(source.id, name) for source in self._sources.values() for name in source.index.pending}

    def path(self, source_id: str) -> Path:
        """A run's folder, or an agent's configuration."""
        return self._source(source_id).path

    def listing(
        self, *, search: str = "", status: str | None = None, after: str | None = None, limit: int = 50
    ) -> Listing:
        """Every word of `search` must be found. `after` is the `next` of the page before."""
        return list_rows(self.each(), search, status, after, limit)

    def negotiation(self, source_id: str, id: str, *, party: str | None = None) -> NegotiationView:
        """With a `party`, by its name or JID, only what its own journal and preferences give."""
        source = self.one(source_id)
        if (journals := source.journals) is None or id not in source.index.rows:
            if party is not None and source.names:
                source.jid_of(party)
            raise source.failure.with_traceback(None) if source.failure else unknown_negotiation(id)
        setting, key = source.setting(), (source.id, id, source.jid_of(party))
        with self._lock:
            viewer = self._viewers.pop(key, None)
            self._viewers[key] = viewer = viewer if viewer and viewer.setting is setting else Viewer(setting, *key[1:])
            if len(self._viewers) > _VIEWERS:
                self._viewers.popitem(last=False)
        return viewer.view(journals)

    def changes(self) -> list[tuple[str, str]]:
        """Each source and negotiation that is new, changed or gone since the last call, or since opening.

        Runs that have ended with nothing left to review are looked at in turn, so a change to one shows a little later.
        """
        sources = self._scanned(thorough=False)
        resting = [source for source in sources if source.resting]
        with self._lock:
            first = self._turn if self._turn < len(resting) else 0
            self._turn, changed, self._gone = first + _RESTING_AT_ONCE, self._gone, []
        skipped = {*resting[:first], *resting[first + _RESTING_AT_ONCE :]}
        for source in sources:
            if source not in skipped:
                source.refresh()
            if source.has_news:
                changed += [(source.id, name) for name in sorted(source.take_changes())]
        return changed

    def close(self) -> None:
        with self._lock:
            sources, self._roots, self._sources = self._sources.values(), [], {}
            self._viewers.clear()
        for source in sources:
            source.close()

    def _scanned(self, *, thorough: bool) -> list[Source]:
        with self._lock:
            if [root for root in self._roots if root.scan(thorough=thorough)]:
                found = {source.id: source for root in self._roots for source in root.sources()}
                for name in self._sources.keys() - found.keys():
                    self._gone += [(name, one) for one in self._sources[name].take_changes(gone=True)]
                self._sources = {name: self._sources.get(name, source) for name, source in found.items()}
            return list(self._sources.values())

    def _source(self, name: str) -> Source:
        self._scanned(thorough=name not in self._sources)
        if (source := self._sources.get(name)) is None:
            raise InputError("unknown-source", f"there is no source {brief(name)}", "Take its id from the list.")
        return source
