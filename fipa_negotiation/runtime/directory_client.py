"""An agent's dealings with its directory. While it runs, its entry is kept as it was last asked to be.

One change is under way at a time, and each entry is issued later than the one before.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from fipa_negotiation.directory.bodies import Change, Granted, Removed
from fipa_negotiation.directory.catalogue import MAX_AGE, MAX_AHEAD
from fipa_negotiation.directory.entry import DirectoryEntry, Service, sign_entry
from fipa_negotiation.directory.search import MAX_PAGE, PROTOCOL, Page, Query, SearchResult, Sieve
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError, NegotiationError, UnavailableError
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.host import Host
from fipa_negotiation.runtime.services import SearchSpec, read_services
from fipa_negotiation.wire import Json, dump, load

logger = logging.getLogger("fipa_negotiation")

Offered = str | Service | Mapping[str, object]
MAX_RESULTS = 1000
_TIMEOUT = 10.0
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 120.0
_SHORTEST_PAUSE = 0.5  # A directory that grants an instant must not make an agent spin.
_INSTEAD = {"already-registered": "modify", "not-registered": "register"}


class DirectoryClient:
    """A service is given as its name, or with the keys that it has in a configuration."""

    def __init__(self, host: Host) -> None:
        self._host, self._config = host, host.config
        self._services = tuple(host.config.services)
        self._lock, self._changed, self._tried = asyncio.Lock(), asyncio.Event(), asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None
        self._issued = self._expires = 0.0
        """Of the last entry that was sent, whether or not an answer came."""
        self._registered, self._outdated = False, True
        self._left: list[str] = []
        """The directories that a reload has moved it away from, and that may still list it."""
        self._pause, self._retry = 0.0, _FIRST_RETRY
        self._error: NegotiationError | None = None
        self._keep()

    async def register(self, services: Offered | Sequence[Offered]) -> float:
        """List these services, in place of any before. Return the lease in seconds. The agent renews it by itself."""
        return await self._list(read_services(services, self._host.config.profiles), strict=False)

    async def modify(self, services: Offered | Sequence[Offered]) -> float:
        """As `register`, but it raises `CheckError` with the code `not-registered` if the agent has no entry."""
        return await self._list(read_services(services, self._host.config.profiles), strict=True)

    async def deregister(self) -> bool:
        """Take the entry out. True if there was one. Even if this raises, it is no longer renewed."""
        self._directory()
        async with self._lock:
            self._services = ()
            self._changed.set()
            return await self._take_out()

    async def listed(self) -> None:
        """Wait for the first attempt to register the configured services, and raise if the latest one failed."""
        if self._keeper:
            await self._tried.wait()
        if self._error:
            raise self._error

    async def search(
        self,
        service: str | None = None,
        *,
        ontology: str | None = None,
        protocol: str | None = None,
        role: str | None = None,
        properties: Mapping[str, object] | None = None,
        max_results: int = MAX_RESULTS,
    ) -> SearchResult:
        """The agents with a service that fits all that is given."""
        given = {"service": service, "ontology": ontology, "protocol": protocol, "role": role}
        spec = SearchSpec.parse(given | {"properties": properties or {}, "max_results": max_results}, Place())
        return await self._search(spec.query(), spec.max_results)

    async def _search(self, query: Query, most: int) -> SearchResult:
        config = self._host.config
        sieve = Sieve(query, self._directory(), config.trust)
        while True:
            asked = replace(query, after=sieve.after, max_results=min(most - sieve.seen, MAX_PAGE))
            page = load(Page, await self._ask("search", dump(asked)))
            sieve.take(page, asked.max_results, config.world.clock())
            if sieve.after is None or sieve.seen >= most:
                return sieve.result()

    def _reconfigured(self) -> None:
        """An entry names its token, so a new token needs a new entry too."""
        old, new = self._config, self._host.config
        self._config = new
        if old.services != new.services or new.directory is None:
            self._services = tuple(new.services)
        if old.directory and old.directory != new.directory:
            self._left += [old.directory] * self._may_be_listed()
            self._registered, self._expires, self._error = False, 0.0, None
        if _basis(old) != _basis(new):
            self._outdated, self._retry = True, _FIRST_RETRY
            self._keep()

    def _close(self) -> None:
        """The entry stays for the rest of its lease, so that a restart does not take the agent off the list."""
        if self._keeper:
            self._keeper.cancel()
        if not self._tried.is_set():
            self._error = UnavailableError("not-running", "the agent stopped before it was listed", "Start it again.")
            self._tried.set()

    def _directory(self) -> str:
        if (jid := self._host.config.directory) is None:
            fix = "Add `directory: JID` to its configuration."
            raise InputError("no-directory", "this agent has no directory", fix, field="directory")
        return jid

    async def _list(self, services: tuple[Service, ...], *, strict: bool) -> float:
        async with self._lock:
            lease = await self._publish(services, strict=strict)
            self._services = services
        self._keep()
        return lease

    def _keep(self) -> None:
        self._changed.set()
        if self._services and self._keeper is None:
            self._keeper = asyncio.get_running_loop().create_task(self._keep_listed())

    async def _keep_listed(self) -> None:
        while True:
            self._changed.clear()
            pause = 0 if self._outdated else self._pause
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if self._has_work() else None):
                    await self._changed.wait()
            if not self._changed.is_set():
                async with self._lock:
                    await self._renew()
                    await self._leave()

    def _has_work(self) -> bool:
        return bool(self._services or self._left) or self._may_be_listed()

    def _may_be_listed(self) -> bool:
        return self._host.config.world.clock() < self._expires

    async def _leave(self) -> None:
        """Each is told only once, since an agent often moves because its directory is gone."""
        while self._left:
            if (former := self._left.pop()) != self._host.config.directory:
                try:
                    await self._host.ask(former, PROTOCOL, "deregister", self._sign((), former, MAX_AGE), _TIMEOUT)
                except NegotiationError as error:
                    logger.warning("%s stays in %s until its lease ends: %s", self._config.jid, former, error)

    async def _renew(self) -> None:
        try:
            if self._services:
                await self._publish(self._services, strict=False)
            elif self._may_be_listed():
                await self._take_out()
        except NegotiationError as error:
            if self._error is None or self._error.code != error.code:
                logger.warning("%s cannot bring its directory entry up to date: %s", self._config.jid, error)
            self._error, self._pause = error, self._retry
            self._retry = min(2 * self._retry, _LONGEST_RETRY)
        self._tried.set()

    async def _publish(self, services: Sequence[Service], *, strict: bool) -> float:
        config = self._host.config
        body = self._change(services, config.lease)
        self._expires = self._issued + config.lease
        try:
            answer = await self._ask("modify" if strict or self._registered else "register", body)
        except CheckError as error:
            if strict or error.code not in _INSTEAD:
                raise
            answer = await self._ask(_INSTEAD[error.code], body)
        lease = min(load(Granted, answer).lease, config.lease)
        self._registered, self._pause = True, max(lease / 2, _SHORTEST_PAUSE)
        self._error, self._retry = None, _FIRST_RETRY
        self._tried.set()
        return lease

    async def _take_out(self) -> bool:
        removed = load(Removed, await self._ask("deregister", self._change((), MAX_AGE))).removed
        self._registered, self._expires, self._error = False, 0.0, None
        return removed

    def _change(self, services: Sequence[Service], lease: float) -> Json:
        self._outdated = False
        return self._sign(services, self._directory(), lease)

    def _sign(self, services: Sequence[Service], directory: str, lease: float) -> Json:
        config = self._host.config
        config.trust.check_in_force(config.mandate.chain, now := config.world.clock())
        # No directory has taken an entry from far ahead, so a clock that was wrong does not date the later ones.
        self._issued = max(now, round(self._issued + 0.001, 3)) if self._issued < now + MAX_AHEAD else now
        jws = sign_entry(services, directory, self._issued, lease, config.mandate.chain, config.key)
        with Place().at("services").blame():
            DirectoryEntry._read(jws)
        return dump(Change(jws))

    async def _ask(self, action: str, body: Json) -> Json:
        return (await self._host.ask(self._directory(), PROTOCOL, action, body, _TIMEOUT)).body


def _basis(config: AgentConfig) -> object:
    return config.directory, config.services, config.lease, config.mandate.chain.id
