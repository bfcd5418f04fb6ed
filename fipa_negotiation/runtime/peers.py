"""Which token each counterparty has last presented, and whether it is still to be believed."""

from dataclasses import dataclass

from fipa_negotiation.acl.message import Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.archive import Archive
from fipa_negotiation.runtime.cards import Kind, every
from fipa_negotiation.runtime.refusals import Throttle
from fipa_negotiation.store.journal import Journal

MAX_SKEW = 300  # A hello from the future would outrank every later one.


@dataclass(slots=True)
class _Peer:
    token: str
    hello_time: float
    heard: bool = False
    """It has said hello since we started, so it knows our token too."""


class Peers:
    def __init__(self, trust: Trust, journal: Journal, archive: Archive) -> None:
        self._trust, self._journal, self._archive = trust, journal, archive
        self._delegated, self._issued = Throttle(100, 1 / 600), Throttle(2000, 1 / 10)
        self._peers = {card.key: _Peer(**card.body) for card in every(journal.cards, Kind.PEER)}

    def __contains__(self, jid: object) -> bool:
        return jid in self._peers

    def all(self) -> list[str]:
        return list(self._peers)

    def latest(self, jid: str) -> Chain | None:
        peer = self._peers.get(jid)
        return self._archive.chain(peer.token) if peer else None

    def current(self, jid: str, now: float) -> Chain | None:
        chain = self.latest(jid)
        return chain if chain and self.fault(chain, now) is None else None

    def greeted(self, jid: str, now: float) -> Chain | None:
        """The chain with which a conversation can start at once."""
        return self.current(jid, now) if jid in self._peers and self._peers[jid].heard else None

    def fault(self, chain: Chain, now: float) -> CheckError | None:
        try:
            self._trust.check(chain, now)
        except CheckError as error:
            return error
        return None

    def recognises(self, chain: Chain) -> bool:
        """Whether a chain, in force or not, is for a known peer's key, and from those who stand above it."""
        held = self.latest(chain.agent)
        return held is not None and held.key == chain.key and chain.may_replace(held)

    def keep_beside(self, hello: Message, now: float) -> bool:
        """Keep a chain that does not replace its agent's token. True if it is news."""
        if self._archive.find_chain(hello.chain.id) is None:
            self._check_rate(hello, now)
        return self._archive.keep_chain(hello.chain)

    def outdated(self, hello: Message, now: float) -> CheckError | None:
        chain, held = hello.chain, self.current(hello.chain.agent, now)
        if held is None or held.id == chain.id or held.conversation or chain.conversation:
            return None
        alike = (held.principal_key, held.delegators) == (chain.principal_key, chain.delegators)
        if alike and hello.envelope.time <= self._peers[chain.agent].hello_time:
            return CheckError("replayed", "a later hello has replaced this one")
        return None

    def greet(self, hello: Message, now: float) -> bool:
        """Take the chain from a verified hello that is not outdated. True if it is news."""
        chain, time = hello.chain, hello.envelope.time
        jid, held = chain.agent, self.current(chain.agent, now)
        if time > now + MAX_SKEW:
            raise CheckError("clock-skew", f"its hello is dated over {MAX_SKEW} s ahead of our clock")
        if held and not chain.may_replace(held):
            raise CheckError("untrusted", f"{jid} is already vouched for by {held.links[-1].iss!r}")
        if held and chain.conversation and not held.conversation:  # An approval stands beside the agent's own token.
            return self.keep_beside(hello, now)
        before = self._peers.get(jid)
        time = max(time, self._peers[jid].hello_time if held and held.id == chain.id else 0)
        if news := before is None or before.token != chain.id:
            self._check_rate(hello, now)
            self._archive.keep_chain(chain)
            self._journal.put(Kind.PEER, jid, {"token": chain.id, "hello_time": time})
        self._peers[jid] = _Peer(chain.id, time, heard=True)
        return news

    def _check_rate(self, hello: Message, now: float) -> None:
        """Each new token is stored for good, and a holder can make any number of them."""
        chain, cost = hello.chain, 1 + len(hello.jws) // 8000
        by_holder = not chain.delegators or self._delegated.allow(chain.ids[0], now, cost)
        if not (by_holder and self._issued.allow(chain.principal_key.fingerprint, now, cost)):
            raise CheckError("too-many-tokens", "its principal or delegator has presented too many new tokens")
