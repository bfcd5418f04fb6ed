"""An initiator's wait for its counterparties' hellos. It ends in one `Start`, with those who came."""

from collections.abc import Callable

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.vocabulary import Start
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.store.entry import Draft

HELLO_TIMEOUT, HELLO_RESEND = 10.0, 1.0
SILENT = "did not answer our hello: it is offline, or does not trust our principal"


class Greeting:
    def __init__(
        self, conversation: Conversation, outbox: Outbox, reception: Reception, start: Callable[[Start, float], None]
    ) -> None:
        self._conversation, self._outbox, self._reception, self._start = conversation, outbox, reception, start
        self._signers = [peer for peer in conversation.setup.counterparties if peer not in conversation.setup.plain]
        self.awaited = set(self._signers)
        """The counterparties whose hello has not come."""
        self.hints: dict[str, str] = {}
        self._present: dict[str, Chain] = {}
        self._resend_at = self._ends = self._latest_end = 0.0

    @property
    def wake_at(self) -> float:
        return min(self._resend_at, self._ends)

    def begin(self, now: float) -> None:
        """Say hello to each counterparty whose chain we lack."""
        self._latest_end = now + self._conversation.party.rules.reply_timeout
        self._wait_from(now)
        for peer in self._signers:
            chain = self._reception.peers.greeted(peer, now)
            if chain is not None and not self._uncovered(chain):
                self.arrived(chain, now)
            elif frame := self._outbox.remind(peer, now):
                self._outbox.record(Draft("hello", now, self._conversation.id, frame.jws))
        if not self._signers:
            self._start(Start({}, {}), now)

    def arrived(self, chain: Chain, now: float) -> None:
        self._wait_from(now)  # While answers keep coming, the rest may only be queued behind them.
        if cause := self._uncovered(chain):
            self.give_up(chain.agent, f"cannot take part: {cause}", now)
        else:
            self._present[chain.agent] = chain
            self.give_up(chain.agent, "", now)

    def give_up(self, peer: str, cause: str, now: float) -> None:
        """Stop waiting for one hello."""
        self.awaited.remove(peer)
        self.hints[peer] = cause
        if not self.awaited:
            present = {peer: self._present[peer] for peer in self._signers if peer in self._present}
            self._start(Start(present, {peer: self.hints[peer] for peer in self._signers if peer not in present}), now)

    def wake(self, now: float) -> None:
        for peer in sorted(self.awaited) if now >= self._ends else ():
            self.give_up(peer, self.hints.get(peer, SILENT), now)
        if self.awaited and now >= self._resend_at:
            self._resend_at = now + 2 * HELLO_RESEND
            for peer in sorted(self.awaited):
                self._outbox.remind(peer, now)

    def _wait_from(self, now: float) -> None:
        self._resend_at, self._ends = now + HELLO_RESEND, min(now + HELLO_TIMEOUT, self._latest_end)

    def _uncovered(self, chain: Chain) -> str | None:
        try:
            chain.check_covers(self._conversation.ontology, self._conversation.id)
            chain.public_limits(self._conversation.ontology)
            self._reception.check_confidential(chain)
        except CheckError as error:
            return error.cause
        return None
