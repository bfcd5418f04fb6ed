"""The token chains that counterparties have presented and that we have verified."""

from fipa_negotiation.acl.message import Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError

_SKEW = 300  # A hello from the future would outrank every later one.
_KEPT = 16  # Replaced chains stay known a while, for the commits that were prepared under them.


class Peers:
    def __init__(self, trust: Trust) -> None:
        self._trust = trust
        self._by_id: dict[str, Chain] = {}
        self._by_jid: dict[str, list[Chain]] = {}
        self._hello_time: dict[str, float] = {}

    def known(self, token: str) -> Chain | None:
        return self._by_id.get(token)

    def current(self, jid: str, now: float) -> Chain | None:
        chains = self._by_jid.get(jid)
        return chains[-1] if chains and self.fault(chains[-1], now) is None else None

    def fault(self, chain: Chain, now: float) -> CheckError | None:
        try:
            self._trust.check_in_force(chain, now)
        except CheckError as error:
            return error
        return None

    def greet(self, hello: Message, now: float) -> bool:
        """Take the chain from a verified hello. True if it is news."""
        chain = self._by_id.get(hello.chain.id, hello.chain)
        jid, held = chain.agent, self.current(chain.agent, now)
        if hello.envelope.time > now + _SKEW:
            raise CheckError("clock-skew", f"its hello is dated over {_SKEW} s ahead of our clock")
        if held and held.principal_key != chain.principal_key:
            raise CheckError("untrusted", f"{jid} is already vouched for by {held.principal!r}")
        if held and held is not chain and hello.envelope.time <= self._hello_time[jid]:
            raise CheckError("replayed", "a later hello has replaced this one")
        self._hello_time[jid] = max(hello.envelope.time, self._hello_time.get(jid, 0))
        if held is chain:
            return False
        chains = [*(other for other in self._by_jid.get(jid, ()) if other is not chain), chain]
        for dropped in chains[:-_KEPT]:
            del self._by_id[dropped.id]
        self._by_id[chain.id], self._by_jid[jid] = chain, chains[-_KEPT:]
        return True
