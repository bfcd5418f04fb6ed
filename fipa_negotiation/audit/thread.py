"""Follows one open conversation of a record: each sender's chain of moves, and what its protocol lets be checked."""

import pickle
from io import BytesIO
from types import MappingProxyType
from typing import Any

from fipa_negotiation.acl.message import Message, initiator_of
from fipa_negotiation.audit.auction import AuctionAudit, ScoreAudit
from fipa_negotiation.audit.combinatorial import BundleAudit
from fipa_negotiation.audit.english import EnglishAudit
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.audit.plain import PlainAudit
from fipa_negotiation.audit.rounds import RoundsAudit
from fipa_negotiation.commitment.evidence import Vote
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.wire import Json, load

_IDENTITIES = "identities"
_AUDITS: dict[str, type[AuctionAudit | EnglishAudit | BundleAudit]] = {
    "vickrey": AuctionAudit,
    "second-score": ScoreAudit,
    "english": EnglishAudit,
    "combinatorial": BundleAudit,
}


class Thread:
    def __init__(self, identities: Identities, conversation: str, opened: Json) -> None:
        self._identities = identities
        ontology, protocol = identities.ontologies[opened["ontology_hash"]], opened["protocol"]
        ours, audit = initiator_of(conversation) == identities.own.agent, _AUDITS.get(protocol)
        self.auction = audit(identities, ontology) if ours and audit else None
        self.rounds = RoundsAudit(ontology) if ours and protocol == "iterated-contract-net" else None
        self.plain = PlainAudit(identities, ontology, opened["plain"]) if "plain" in opened else None
        self.certified = False
        self._moves: dict[tuple[str, str], list[tuple[str, int]]] = {}
        """The hash and entry of each move, by sender and receiver."""

    def add_move(self, message: Message, entry: int) -> None:
        envelope = message.envelope
        moves = self._moves.setdefault((envelope.sender, envelope.receiver), [])
        if envelope.seq != len(moves) + 1 or envelope.prev != (moves[-1][0] if moves else None):
            raise CheckError("broken-chain", f"a move by {envelope.sender} before this one is missing or replaced")
        moves.append((message.id, entry))

    def anchored_by(self, peer: str, content: Json) -> int:
        """Check a peer's vote against the moves. Return the last entry that it witnesses, or 0."""
        if not (votes := [content["vote"]] if "vote" in content else content.get("votes", ())):
            return 0
        own, split = self._identities.own, Jws.split(votes[0], Typ.VOTE)  # The rest are other guests'.
        vote = load(Vote, split.unverified())
        split.verify((chain := self._identities.chains[vote.token]).key)
        last = 0
        for sender, receiver in (own.agent, peer), (peer, own.agent):
            if sender == peer and peer not in vote.chains and len(vote.chains) > 1:
                continue  # A chair signs the chain of each guest, and none of its own.
            signed = vote.chains[sender]
            head, entry = self._moves[sender, receiver][signed.count - 1]
            if head != signed.head or chain.agent != peer:
                raise CheckError("edited", f"{peer} voted on other messages than the record shows")
            last = max(last, entry)
        return 0 if chain.principal_key == own.principal_key else last  # One's own side is no witness.


def pack(identities: Identities, thread: Thread) -> bytes:
    """The bytes are only for `unpack`, in this process."""
    _Packer(file := BytesIO(), identities).dump(thread)
    return file.getvalue()


def unpack(identities: Identities, packed: bytes) -> Thread:
    thread: Thread = _Unpacker(BytesIO(packed), identities).load()
    return thread


class _Packer(pickle.Pickler):
    """What all threads share is only named."""

    def __init__(self, file: BytesIO, identities: Identities) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._identities = identities

    def persistent_id(self, value: object) -> str | None:
        if isinstance(value, Ontology):
            return value.digest
        return _IDENTITIES if value is self._identities else None

    def reducer_override(self, value: object) -> Any:
        return (_read_only, (dict(value),)) if isinstance(value, MappingProxyType) else NotImplemented


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: BytesIO, identities: Identities) -> None:
        super().__init__(file)
        self._identities = identities

    def persistent_load(self, name: str) -> object:
        return self._identities if name == _IDENTITIES else self._identities.ontologies[name]


def _read_only(items: Json) -> object:
    return MappingProxyType(items)
