"""A deal: exactly what its parties sign."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.wire import Json, floatless_digest


@dataclass(frozen=True, eq=False)
class Deal:
    conversation: str
    protocol: str
    ontology: Ontology
    parties: Mapping[str, str | None]
    """Each party's JID and its role, `buyer`, `seller` or none. The initiator comes first."""
    terms: Terms
    request: Terms
    """What the initiator fixed. Its authority covers these values, though it may not move them."""
    salt: str
    """Keeps those who see only the hash from guessing the terms."""
    source: "Deal | None" = field(default=None, repr=False)
    unsigned_by: tuple[str, ...] = ()
    """The parties who agreed to it in plain FIPA. Nothing proves that they did, and it has no certificate."""

    @property
    def initiator(self) -> str:
        return next(iter(self.parties))

    @property
    def value(self) -> Decimal | None:
        return self.ontology.value(self.terms)

    @property
    def currency(self) -> str | None:
        return self.ontology.price.currency if self.ontology.price else None

    @property
    def signed(self) -> "Deal":
        """The deal in the ontology that both sides sign. Without a mapping, that is this one."""
        return self.source or self

    @cached_property
    def hash(self) -> str:
        return floatless_digest(self.signed.describe())

    def _translated(self, translation: Translation | None) -> "Deal":
        """The same deal, with the same hash, in a party's own terms."""
        if translation is None:
            return self
        terms, request = translation.inward(self.terms), translation.inward(self.request)
        return replace(self, ontology=translation.own, terms=terms, request=request, source=self)

    def _request_of(self, party: str) -> Terms:
        return self.request if party == self.initiator else {}

    def describe(self) -> Json:
        return {
            "conversation": self.conversation,
            "protocol": self.protocol,
            "ontology": self.ontology.digest,
            "parties": [{"jid": jid, "role": role} for jid, role in self.parties.items()],
            "terms": spell_terms(self.terms),
            "request": spell_terms(self.request),
            "salt": self.salt,
        }
