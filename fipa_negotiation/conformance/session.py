"""One link of one conversation, from the tester's side.

A case sees only the moves that it has read with `expect`, and its `ack` and `state` follow those. So a case
plays the same however the messages are timed, and crosses a move of the target simply by not reading it.
"""

from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from fipa_negotiation.acl.content import Ack, Cfp, Content, NotUnderstood, Propose, Receipt, Withdraw
from fipa_negotiation.acl.kinds import UNSEQUENCED
from fipa_negotiation.acl.message import initiator_of
from fipa_negotiation.conformance import monitor, policy
from fipa_negotiation.conformance.manifest import PROTOCOLS
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.speech import signed
from fipa_negotiation.conformance.verdicts import Grounds, Inconclusive, Violation, require, with_grounds
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols import catalog
from fipa_negotiation.protocols.table import START, Side, Table
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.wire import VERSION, Json, digest, dump, format_instant

if TYPE_CHECKING:
    from collections.abc import Callable

    from fipa_negotiation.conformance.peer import Peer

# A target may refuse a sound move for these, on account of its limits or of a slow machine. But a relayed offer
# is taken however late it comes.
_EXCUSES = ("too-many-aborts", "too-many-conversations", "too-long", "expired")


class Said(NamedTuple):
    jws: str
    id: str
    seq: int
    ack: int
    act: str
    legal: bool


class Session:
    TABLES: ClassVar[dict[str, Table]] = {name: catalog.PROTOCOLS[name][0].table for name in PROTOCOLS}

    def __init__(self, peer: "Peer", conversation: str, protocol: str) -> None:
        self.peer, self.watch, self.id, self.protocol = peer, peer.watch, conversation, protocol
        self.table = self.TABLES[protocol]
        ours = initiator_of(conversation) == peer.jid
        self.side: Side = "initiator" if ours else "responder"
        self.their_side: Side = "responder" if ours else "initiator"
        self.state = self.their_state = START
        """As the tester has read, and as the target must have it by what it has acknowledged."""
        self.sent: list[Said] = []
        self.moves: list[Heard] = []
        self.controls: list[Heard] = []
        self.repeats: list[Heard] = []
        self.read = self.acknowledged = 0
        self.resends = True
        self.abort: Callable[[], Content] | None = None
        """The decision that frees the target if the case ends during a commit."""
        self.grounds: dict[tuple[int, str], Grounds] = {}
        """By the `seq` of a move of ours, and the code with which the target may refuse it or withdraw."""
        self._request: Terms = {}
        self._winding_down = self._forged = False

    def payload(self, content: Content, edit: Json | None = None, **changes: Any) -> Json:
        """The next message. `edit` changes its content, and `changes` its payload."""
        sequenced = content.performative not in UNSEQUENCED
        return {
            "v": VERSION,
            "performative": content.performative,
            "sender": self.peer.jid,
            "receiver": self.peer.target,
            "conversation": self.id,
            "protocol": self.protocol,
            "ontology": policy.ontology().reference,
            "seq": len(self.sent) + 1 if sequenced else 0,
            "ack": self.read,
            "prev": self.sent[-1].id if sequenced and self.sent else None,
            "in_reply_to": self.moves[self.read - 1].id if self.read else None,
            "token": self.peer.identity.id,
            "time": format_instant(clock()),
            "content": dump(content) | (edit or {}),
        } | changes

    def forge(self, content: Content, edit: Json | None = None, **changes: Any) -> str:
        """Sign the next message, without sending or counting it."""
        self._forged = True
        return self._sign(content, edit, **changes)

    def move(self, content: Content, jws: str | None = None) -> Said:
        """Send a legal move, as `jws` if it was signed before. The target breaks MOV-2 if it refuses it."""
        return self._send(content, jws or self._sign(content), legal=True)

    def wrong(self, content: Content, edit: Json | None = None, **changes: Any) -> Said:
        """Send a move that is authentic and in sequence, but must be refused. It uses up its `seq`."""
        return self._send(content, self._sign(content, edit, **changes), legal=False)

    def count(self, content: Content, jws: str, *, legal: bool = True) -> Said:
        """Count a move as sent, which the case posts in its own way."""
        if legal:
            self.state = self.table.advance(self.state, self.side, content.act)
        self.sent.append(said := Said(jws, digest(jws), len(self.sent) + 1, self.read, content.act, legal))
        return said

    def control(self, content: Content | None = None, **changes: Any) -> None:
        """Send a message with no `seq`: by default, a receipt."""
        self.peer.post(self._sign(content or Receipt(), **changes))

    def refusal(self, said: Said) -> NotUnderstood | None:
        answers = (heard.content for heard in self.controls if heard.envelope.in_reply_to == said.id)
        return next((answer for answer in answers if isinstance(answer, NotUnderstood)), None)

    async def answered(self, said: Said) -> None:
        """Wait until a move is acknowledged or refused."""
        what = f"the acknowledgement of our {said.act}"
        await self.watch.until(lambda: self.acknowledged >= said.seq or self.refusal(said), what)

    async def refused(self, said: Said, *codes: str, what: str = "") -> NotUnderstood:
        """The target must answer with `not-understood`. A code other than those given is only noted."""
        await self.answered(said)
        refusal = await self.watch.within(QUIET, lambda: self.refusal(said))
        what = what or f"our {said.act}"
        if refusal is None:
            for heard in self.moves:  # A link that has ended owes only receipts.
                if isinstance(left := heard.content, Withdraw) and heard.envelope.ack < said.seq:
                    raise Inconclusive(f"it withdrew ({left.reason}) before {what}, where the test policy has it wait")
            raise Violation(f"it acknowledged {what}, and did not refuse it")
        if codes and refusal.code not in codes:
            self.watch.notes.append(f"it refused {what} as {refusal.code!r}, not {codes[0]!r}")
        return refusal

    async def expect(self, *acts: str, must: bool = False, extra: float = 0) -> Heard:
        """Read the target's next move. Another than these breaks the case's clause with `must`, or else the policy."""
        wanted = " or ".join(acts) or "move"
        await self.watch.until(lambda: len(self.moves) > self.read, f"its {wanted}", extra)
        heard = self._read()
        if acts and heard.act not in acts:
            reason = heard.content.reason if isinstance(heard.content, Withdraw) else ""
            made = f"{heard.act} ({reason})" if reason else heard.act
            grounds = self.grounds.get((heard.envelope.ack, reason))
            require(not must, f"it sent {made} where it must send {wanted}", grounds=grounds)
            raise Inconclusive(with_grounds(f"it sent {made} where the test policy asks for {wanted}", grounds))
        return heard

    async def never(self, *acts: str, seconds: float = QUIET, why: str) -> None:
        """None of these moves, or with no `acts` no move at all, may be unread or come in this time."""

        def made() -> list[str]:
            return [heard.act for heard in self.moves[self.read :] if not acts or heard.act in acts]

        if found := await self.watch.within(seconds, made):
            raise Violation(f"it sent {found[0]} {why}")

    def resend(self) -> None:
        for said in self.sent[self.acknowledged :] if self.resends else ():
            if not self.refusal(said):
                self.peer.post(said.jws)

    def hear(self, heard: Heard) -> None:
        envelope, seq, count = heard.envelope, heard.envelope.seq, len(self.moves)
        named = envelope.protocol, envelope.ontology
        echo = not seq and not all(said.legal for said in self.sent)  # An answer names what the refused move named.
        kept = echo or named == (self.protocol, policy.ontology().reference)
        require(kept, f"it names {named[0]} and {named[1]}", "ENV-5")
        if 0 < seq <= count:
            require(self.moves[seq - 1].id == heard.id, f"it signed two different moves with 'seq' {seq}", "DEL-2")
            self.repeats.append(heard)
        elif not seq:
            self._hear_control(heard)
        else:
            require(seq == count + 1, f"its move has 'seq' {seq} where {count + 1} is next", "DEL-1")
            require(not count or envelope.prev == self.moves[-1].id, "'prev' is not its last move's hash", "DEL-1")
            self.moves.append(heard)
            self._hear_move(heard)
        if self._winding_down and seq:
            self.wind_down()

    def wind_down(self) -> None:
        """Leave as soon as the table allows, and acknowledge whatever comes, so that the target is left at rest."""
        self._winding_down = True
        while self.read < len(self.moves):
            self._read()
        if self.abort and self.table.allows(self.state, self.side, "decide-abort"):
            self.move(self.abort())
        if self.table.allows(self.state, self.side, "ack"):
            self.move(Ack(self.moves[-1].envelope.content["transaction"]))
        if self.table.allows(self.state, self.side, "withdraw"):
            self.move(Withdraw("cancelled"))
        elif self.moves:
            self.control()

    def _sign(self, content: Content, edit: Json | None = None, **changes: Any) -> str:
        return signed(self.payload(content, edit, **changes), self.peer.identity)

    def _send(self, content: Content, jws: str, *, legal: bool) -> Said:
        said = self.count(content, jws, legal=legal)
        self.peer.post(jws)
        return said

    def _read(self) -> Heard:
        heard, self.read = self.moves[self.read], self.read + 1
        self.state = self.table.rows.get((self.state, self.their_side), {}).get(heard.act, self.state)
        return heard

    def _acknowledge(self, ack: int) -> None:
        for said in self.sent[self.acknowledged : ack]:
            if said.legal:  # If the table does not allow it there, it has crossed a move of the target.
                self.their_state = self.table.rows.get((self.their_state, self.side), {}).get(
                    said.act, self.their_state
                )
        self.acknowledged = max(self.acknowledged, min(ack, len(self.sent)))

    def _hear_control(self, heard: Heard) -> None:
        self.controls.append(heard)
        self._check_ack(heard)
        if not isinstance(refusal := heard.content, NotUnderstood):
            return
        for said in self.sent:
            if said.legal and said.id == heard.envelope.in_reply_to:
                cause = f"it refused our {said.act}: [{refusal.code}] {refusal.cause}"
                if refusal.code in _EXCUSES and (said.act, refusal.code) != ("relay", "expired"):
                    raise Inconclusive(cause)
                raise Violation(with_grounds(cause, self.grounds.get((said.seq, refusal.code))), "MOV-2")

    def _hear_move(self, heard: Heard) -> None:
        self._check_ack(heard)
        allowed = self.table.rows.get((self.their_state, self.their_side), {})
        if heard.act not in allowed:
            # It may follow from a move that the target should have refused, which is then the fault.
            taken = [said for said in self.sent[: heard.envelope.ack] if not said.legal and not self.refusal(said)]
            if taken:
                raise Violation(f"it did not refuse our {taken[-1].act}, and went on with {heard.act}")
            raise Violation(f"the {self.their_side} cannot send {heard.act} in state {self.their_state!r}", "MOV-1")
        self.their_state = allowed[heard.act]
        if isinstance(heard.content, Cfp | Propose) and heard.content.agenda and self.side == "responder":
            self._request = heard.content.agenda.request
        monitor.check_authority(heard, self._request)

    def _check_ack(self, heard: Heard) -> None:
        if (ack := heard.envelope.ack) > len(self.sent):
            if self._forged:
                raise Violation(f"it acknowledged move {ack}, which it should not have taken")
            raise Violation(f"its 'ack' is {ack}, but it was sent {len(self.sent)} moves", "DEL-3")
        self._acknowledge(ack)
