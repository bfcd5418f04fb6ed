"""The tokens, ontologies and mappings that conversations name by hash.

They are kept as cards, so that one conversation can be rebuilt without reading the journal from
its start, and whatever has happened to their files since.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.mapping import OntologyMapping, read_mapping
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import Json

T = TypeVar("T")
_REMEMBERED = 4096


class Archive:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._recent: OrderedDict[tuple[Kind, str], Any] = OrderedDict()

    def keep_chain(self, chain: Chain) -> bool:
        """True if it is new."""
        return self._keep(Kind.CHAIN, chain.id, chain, lambda: {"tokens": chain.tokens})

    def keep_mandate(self, mandate: Mandate) -> None:
        self.keep_chain(mandate.chain)
        self._keep(Kind.MANDATE, mandate.chain.id, mandate, mandate.describe)

    def keep_ontology(self, ontology: Ontology) -> None:
        self._keep(Kind.ONTOLOGY, ontology.digest, ontology, ontology.describe)

    def keep_mapping(self, mapping: OntologyMapping) -> None:
        self.keep_ontology(mapping.own)
        self._keep(Kind.MAPPING, mapping.digest, mapping, mapping.describe)

    def find_chain(self, token: str) -> Chain | None:
        """`token` may be any text that a stranger sent."""
        if (chain := self._recent.get((Kind.CHAIN, token))) is None and len(token) == 64 and token.isalnum():
            return self._find(Kind.CHAIN, token, lambda body: Chain.parse(body["tokens"]))
        return chain

    def chain(self, token: str) -> Chain:
        return _found(self.find_chain(token), "token", token)

    def mandate(self, token: str) -> Mandate:
        return _found(self._find(Kind.MANDATE, token, Mandate.read), "own token", token)

    def ontology(self, name: str) -> Ontology:
        return _found(self._find(Kind.ONTOLOGY, name, lambda body: build_ontology(body, Place())), "ontology", name)

    def mapping(self, name: str) -> OntologyMapping:
        def read(body: Json) -> OntologyMapping:
            return read_mapping(body, *(self.ontology(body[side]["digest"]) for side in ("own", "agreed")))

        return _found(self._find(Kind.MAPPING, name, read), "mapping", name)

    def _keep(self, kind: Kind, key: str, value: object, describe: Callable[[], Json]) -> bool:
        if (kind, key) in self._recent:
            return False
        if new := self._journal.get(kind, key) is None:
            self._journal.put(kind, key, describe())
        self._remember(kind, key, value)
        return new

    def _find(self, kind: Kind, key: str, read: Callable[[Json], T]) -> T | None:
        value: T | None = self._recent.get((kind, key))
        if value is None and (card := self._journal.get(kind, key)):
            self._remember(kind, key, value := read(card.body))
        return value

    def _remember(self, kind: Kind, key: str, value: object) -> None:
        self._recent[kind, key] = value
        if len(self._recent) > _REMEMBERED:
            self._recent.popitem(last=False)


def _found(value: T | None, what: str, key: str) -> T:
    if value is None:
        raise CheckError("lost-card", f"the store has lost the {what} {key}", "Restore it from a backup.")
    return value
