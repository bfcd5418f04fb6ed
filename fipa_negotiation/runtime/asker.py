"""The enquiries that an agent has made. Each is signed once, resent as it is, and ends in exactly one reply or error.

None outlives the node: whoever asked is gone with it.
"""

from dataclasses import dataclass

from fipa_negotiation.acl.content import Declined, Failed, Informed, Request
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError, InputError, NegotiationError, UnavailableError, brief, is_store_failure
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.enquiry import LONGEST_LIFE, TABLE, Reply, ontology_of
from fipa_negotiation.protocols.table import START
from fipa_negotiation.runtime.greeting import SILENT
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.runtime.refusals import Refusals
from fipa_negotiation.runtime.standing import check_enquirer
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import Json, digest

_FIRST_RESEND, _LONGEST_RESEND = 1.0, 8.0
_SHORTEST_LIFE = 60  # With a short timeout, a request must still be live where the clock is a little ahead.


@dataclass(slots=True)
class _Asked:
    peer: str
    protocol: str
    request: Request
    ends: float
    resend_at: float
    pause: float = _FIRST_RESEND
    state: str = START
    frame: Frame | None = None
    token: str | None = None
    """The peer's, when the request left."""
    hint: str = ""


class Asker:
    def __init__(self, outbox: Outbox, reception: Reception, refusals: Refusals) -> None:
        self._outbox, self._reception, self._refusals = outbox, reception, refusals
        self._open: dict[str, _Asked] = {}

    @property
    def wake_at(self) -> float | None:
        return min(min(asked.resend_at, asked.ends) for asked in self._open.values()) if self._open else None

    def ask(self, peer: str, protocol: str, action: str, body: Json, timeout: float, now: float) -> str:
        """Return the name under which the reply, or the error, will be in an output's `replies`."""
        config = self._reception.config
        if not 0 < timeout <= LONGEST_LIFE:
            raise InputError("bad-value", f"a timeout is over 0 and at most {LONGEST_LIFE} s", field="timeout")
        if peer == config.jid:
            raise InputError("bad-value", "an agent cannot ask itself", "Name another agent.")
        name = f"{config.jid}/{config.world.draw()}"
        request = Request(action, body, now + max(timeout, _SHORTEST_LIFE))
        self._open[name] = _Asked(peer, protocol, request, now + timeout, now + _FIRST_RESEND)
        if chain := self._reception.peers.greeted(peer, now):
            self._send(name, chain, now)
        else:
            self._outbox.remind(peer, now)
        return name

    def forget(self, name: str) -> None:
        self._open.pop(name, None)

    def greeted(self, chain: Chain, now: float) -> None:
        for name in self._unsent(chain.agent):
            self._send(name, chain, now)

    def hurry(self, now: float) -> None:
        """The link is back, so do not wait out a pause."""
        for peer in dict.fromkeys(asked.peer for asked in self._open.values()):
            self._outbox.hello(peer, now)
        self._outbox.output.frames += [asked.frame for asked in self._open.values() if asked.frame]

    def bounced(self, peer: str, cause: str) -> None:
        """A bounce is not authenticated, so it only cuts a wait for a hello."""
        for name in self._unsent(peer):
            self._end(name, _no_answer(peer, cause))

    def hint(self, peer: str, cause: str) -> None:
        """What to say if the peer gives no answer."""
        for asked in self._open.values():
            if asked.peer == peer:
                asked.hint = cause

    def wake(self, now: float) -> None:
        for name, asked in list(self._open.items()):
            if now >= asked.ends:
                silent = f"did not answer {asked.request.action!r} in time" if asked.frame else SILENT
                self._end(name, _no_answer(asked.peer, asked.hint or silent))
            elif now >= asked.resend_at:
                asked.pause = min(2 * asked.pause, _LONGEST_RESEND)
                asked.resend_at = now + asked.pause
                self._outbox.remind(asked.peer, now)  # Either side may lack the other's newest token.
                if asked.frame:
                    self._outbox.output.frames.append(asked.frame)

    def take(self, message: Message, now: float) -> None:
        """A response that answers no open request is a late or repeated one, and nobody is at fault."""
        envelope, name = message.envelope, message.envelope.conversation or ""
        asked = self._open.get(name)
        if asked is None or asked.frame is None:
            return
        sent = asked.frame.envelope
        try:
            expected = asked.peer, sent.protocol, sent.ontology, digest(asked.frame.jws)
            if (envelope.sender, envelope.protocol, envelope.ontology, envelope.in_reply_to) != expected:
                raise CheckError("malformed", "it is not the answer to the request of its conversation")
            check_enquirer(self._reception, message.chain, now, pinned=asked.token)
            response = read_content(envelope.performative, envelope.content, None)
            asked.state = TABLE.advance(asked.state, "responder", response.act)
        except CheckError as error:
            if envelope.sender == asked.peer:
                asked.hint = f"sent an answer that we refused: [{error.code}] {error.cause}"
            self._refusals.enquiry(message, error, now)
            return
        self._outbox.record(Draft("enquiry", now, jws=message.jws))
        if isinstance(response, Declined | Failed):
            self._end(name, _refusal(asked, response))
        elif isinstance(response, Informed):
            self._end(name, Reply(response.body, message.chain, message, asked.frame.jws))

    def _unsent(self, peer: str) -> list[str]:
        return [name for name, asked in self._open.items() if asked.peer == peer and asked.frame is None]

    def _send(self, name: str, chain: Chain, now: float) -> None:
        asked = self._open[name]
        try:
            self._reception.check_confidential(chain)
            protocol = asked.protocol
            frame = self._outbox.sign_enquiry(asked.peer, name, protocol, ontology_of(protocol), asked.request, now)
        except CheckError as error:
            self._end(name, error)
            return
        asked.state = TABLE.advance(asked.state, "initiator", asked.request.act)
        asked.frame, asked.token, asked.hint = frame, chain.id, ""
        asked.pause, asked.resend_at = _FIRST_RESEND, now + _FIRST_RESEND
        self._outbox.send_enquiry(frame, now)

    def _end(self, name: str, reply: Reply | NegotiationError) -> None:
        del self._open[name]
        self._outbox.output.replies[name] = reply


def _no_answer(peer: str, cause: str) -> UnavailableError:
    return UnavailableError("no-answer", f"{peer} {cause}", "Check that it runs, and that each trusts the other.")


def _refusal(asked: _Asked, response: Declined | Failed) -> CheckError:
    verb = "refused" if response.outcome == "refuse" else "failed at"
    cause = f"{asked.peer} {verb} {brief(asked.request.action)}: {response.cause}"
    error = CheckError(response.code, cause, response.fix)
    # A peer chooses its code, and must not be able to make us believe that our own store has failed.
    return CheckError("handler-failed", cause, error.fix) if is_store_failure(error) else error
