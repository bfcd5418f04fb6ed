"""The tokens and ontologies that a record introduces, which its later entries rely on."""

from collections.abc import Mapping

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.content import Request, Response
from fipa_negotiation.acl.message import Message
from fipa_negotiation.audit.spill import Spill
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.entry import Entry
from fipa_negotiation.wire import VERSION

CHAINS_HELD = 2000
"""Every renewal and every approval by a reviewer brings a new one."""
_EITHER_WAY = ("hello", "enquiry")


class Identities:
    own: Chain
    name: str

    def __init__(self, trust: Trust | None) -> None:
        self._trust = trust
        self.chains = Spill(CHAINS_HELD, _pack, _unpack)
        self.principals: dict[PublicKey, str] = {}
        self._keys: set[tuple[str, PublicKey]] = set()
        self.ontologies: dict[str, Ontology] = {}

    def start(self, entry: Entry) -> None:
        if entry.data["v"] != VERSION:
            raise CheckError("unknown-version", "its format version is not known", "Upgrade fipa-negotiation.")
        chain = Chain.parse(entry.data["tokens"])
        if self.principals and (chain.agent, chain.principal) != (self.own.agent, self.own.principal):
            raise CheckError("wrong-party", "the record changes hands to another agent or principal")
        self._vouch(chain)
        self.own, self.name = chain, str(entry.data["name"])
        for described in entry.data["ontologies"]:
            ontology = build_ontology(described, Place())
            self.ontologies[ontology.digest] = ontology

    def admit(self, entry: Entry) -> Message:
        """Verify an entry's message, which must be to or from this party."""
        message = gate.admit(entry.jws or "", None, self.chains.get, self._vouch)
        envelope, me = message.envelope, self.own.agent
        sender, receiver = envelope.sender == me, envelope.receiver == me
        fits = {"sent": sender, "control": sender}.get(entry.kind, receiver or (sender and entry.kind in _EITHER_WAY))
        if (
            not fits
            or (sender and receiver and entry.kind != "hello")
            or (entry.kind == "enquiry") != (envelope.performative in (Request.performative, Response.performative))
            or (
                entry.kind != "enquiry"
                and envelope.conversation != (None if entry.kind == "hello" else entry.conversation)
            )
        ):
            raise CheckError("misplaced", "its message belongs to another party or conversation")
        return message

    def check_keys(self, bidders: Mapping[str, PublicKey]) -> None:
        for jid, key in bidders.items():
            if (jid, key) not in self._keys:
                raise CheckError("bad-award", f"the call lists {jid} with a key that no token gives it")

    def _vouch(self, chain: Chain) -> None:
        if self._trust:
            self._trust.check_root(chain)
        if self.chains.get(chain.id) is None:
            self.chains[chain.id], self.principals[chain.principal_key] = chain, chain.principal
            self._keys.add((chain.agent, chain.key))


def _pack(chain: Chain) -> bytes:
    return " ".join(chain.tokens).encode()


def _unpack(packed: bytes) -> Chain:
    return Chain.parse(packed.decode().split())
