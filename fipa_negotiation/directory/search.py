"""A search: what it asks for, the pages that answer it, and how much of them its searcher believes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.directory.entry import DirectoryEntry, Name, Properties, Role, Service
from fipa_negotiation.display.cells import Table, counted
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import Part, Shown, heading
from fipa_negotiation.errors import CheckError, NegotiationError
from fipa_negotiation.wire import Code, Jid, Json, Record, Text, printable

PROTOCOL = "directory"
MAX_PAGE = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Query(Record):
    """The body of a `search`. What it leaves out, it does not ask about."""

    name: Name | None = None
    ontology: Text | None = None
    """A name, with or without its version."""
    protocol: Code | None = None
    role: Role | None = None
    properties: Properties = field(default_factory=dict)
    after: Jid | None = None
    max_results: Annotated[int, Field(strict=True, ge=1, le=MAX_PAGE)] = MAX_PAGE

    def matching(self, services: Iterable[Service]) -> list[Service]:
        return [service for service in services if self._fits(service)]

    def _fits(self, service: Service) -> bool:
        ontology = service.ontology
        return (
            self.name in (None, service.name)
            and (ontology is None or self.ontology in (None, ontology, ontology.rpartition("/")[0]))
            and (service.protocols is None or self.protocol in (None, *service.protocols))
            and (service.role is None or self.role in (None, service.role))
            and self.properties.items() <= service.properties.items()
        )


@dataclass(frozen=True, slots=True)
class Page(Record):
    entries: Annotated[tuple[str, ...], Field(max_length=MAX_PAGE)]
    next: Jid | None = None
    """The `after` of the next page, if there is one."""


@dataclass(frozen=True, kw_only=True)
class SearchResult(Shown):
    entries: tuple[DirectoryEntry, ...]
    """Each has been verified against the searcher's own trust roots. They are ordered by principal, and then by JID."""
    truncated: bool
    """The directory has more that match."""
    rejected: tuple[str, ...]
    """For each other entry that the directory gave, why it is not believed."""

    def to_json(self) -> Json:
        entries = [entry.to_json() for entry in self.entries]
        return {"entries": entries, "truncated": self.truncated, "rejected": list(self.rejected)}

    def _parts(self) -> Iterator[Part]:
        yield heading(counted(len(self.entries), "agent"), " found" + ", and more match" * self.truncated + ".")
        rows = [
            [entry.principal, entry.jid, service.name, service.ontology or "any", service.role or "any"]
            for entry in self.entries
            for service in entry.services
        ]
        if rows:
            yield Table(["Principal", "Agent", "Service", "Ontology", "Role"], rows, 5)
        if self.rejected:
            yield el("p", f"Not believed: {'; '.join(self.rejected)}")


class Sieve:
    """Takes the pages of one search, and keeps what the entries' own signatures prove."""

    def __init__(self, query: Query, directory: str, trust: Trust) -> None:
        self._query, self._directory, self._trust = query, directory, trust
        self._kept: dict[str, DirectoryEntry] = {}
        self._rejected: list[str] = []
        self.seen = 0
        self.after: str | None = None

    def take(self, page: Page, asked: int, now: float) -> None:
        """Each page must make progress, so that no directory can keep a search going for ever."""
        stuck = page.next is not None and (not page.entries or page.next <= (self.after or ""))
        if stuck or len(page.entries) > asked:
            raise CheckError("malformed", f"{self._directory} gave a page that does not answer the search")
        self.seen, self.after = self.seen + len(page.entries), page.next
        for jws in page.entries:
            whose = "an entry"
            try:
                whose = (entry := DirectoryEntry._read(jws)).jid
                self._keep(entry, now)
            except NegotiationError as error:
                self._rejected.append(printable(f"{whose}: [{error.code}] {error.cause}"))

    def result(self) -> SearchResult:
        entries = sorted(self._kept.values(), key=lambda entry: (entry.principal, entry.jid))
        return SearchResult(entries=tuple(entries), truncated=self.after is not None, rejected=tuple(self._rejected))

    def _keep(self, entry: DirectoryEntry, now: float) -> None:
        entry._check(self._directory, self._trust, now)
        if not self._query.matching(entry.services):
            raise CheckError("not-offered", "none of its services is what was searched for")
        if entry.jid in self._kept:
            raise CheckError("replayed", "the directory has given another entry of this agent")
        self._kept[entry.jid] = entry
