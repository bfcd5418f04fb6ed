"""The lab signs nothing, so a move's number in the exchange stands for its hash and for its signed form."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from fipa_negotiation.acl.content import Content, Propose, Voted
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import Json


class _Unsigned(Certificate):
    def describe(self) -> Json:
        return {}


class TrustingNotary(Notary):
    def __init__(self, moves: Sequence[Move], chains: Mapping[str, Chain] = MappingProxyType({})) -> None:
        """`moves` grows as they are sent. Each has its index there, as text, for its `id` and its `jws`."""
        self._moves, self._chains = moves, chains

    def check_vote(self, move: Move, voted: Voted, deal: Deal, prepare: Move) -> None:
        pass

    def check_abort(self, prepare: Move, transaction: str, decision: str) -> None:
        pass

    def certify(self, deal: Deal, *_: object) -> Certificate:
        return _Unsigned(deal, {}, {}, "")

    def check_commit(self, deal: Deal, *_: object) -> Certificate:
        return self.certify(deal)

    def read_chain(self, jid: str, tokens: tuple[str, ...]) -> Chain | None:
        return self._chains.get(jid)

    def open_move(self, jws: str, *_: object) -> Content:
        return self._moves[int(jws)].content

    def begin_record(self, *_: object) -> str:
        return ""

    def extend_record(self, *_: object) -> str:
        return ""

    def open_reveal(
        self, jws: str, keys: dict[str, PublicKey], conversation: str, ontology: Ontology
    ) -> tuple[str, Propose]:
        move = self._moves[int(jws)]
        assert isinstance(move.content, Propose)
        return move.sender, move.content
