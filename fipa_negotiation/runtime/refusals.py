"""Records and answers refused messages, at a bounded rate, so that no sender can fill the journal."""

from collections import OrderedDict

from fipa_negotiation.acl.content import NotUnderstood, Receipt
from fipa_negotiation.acl.kinds import UNSEQUENCED
from fipa_negotiation.acl.message import Message
from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import digest, printable

# Nobody is at fault for these, and a `not-understood` would make the sender give up.
_BLAMELESS = ("stale", "replayed")
_UNANSWERED = ("unknown-conversation", "out-of-sequence", "interrupted")


_MOST_OWED = 4


class Throttle:
    """A token bucket for each key. The least recently seen keys are forgotten."""

    def __init__(self, burst: float, per_second: float, keys: int = 4096) -> None:
        self._burst, self._rate, self._keys = burst, per_second, keys
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def left(self, key: str, now: float) -> float:
        level, then = self._buckets.get(key, (self._burst, now))
        return min(self._burst, level + max(now - then, 0) * self._rate)

    def allow(self, key: str, now: float, cost: int = 1) -> bool:
        if self.left(key, now) < cost:
            return False
        self.charge(key, now, cost)
        return True

    def charge(self, key: str, now: float, cost: int = 1) -> None:
        """Take it, even if that leaves a small debt."""
        self._buckets[key] = max(self.left(key, now) - cost, -_MOST_OWED), now
        self._buckets.move_to_end(key)
        if len(self._buckets) > self._keys:
            self._buckets.popitem(last=False)


class Refusals:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        # Kept apart, since whoever forges a sender must not use up the real one's allowance.
        self._claimed, self._all_claimed = Throttle(50, 1), Throttle(500, 10)
        self._authentic, self._blameless = Throttle(50, 1), Throttle(50, 1)
        self._enquiries = Throttle(50, 1)

    def unauthenticated(self, body: str, claimed_sender: str, error: CheckError, now: float) -> None:
        """Record it by its hash. It gets no answer."""
        sender = printable(claimed_sender)[:300]
        if self._claimed.allow(sender, now) and self._all_claimed.allow("", now):
            data = {"code": error.code, "cause": printable(error.cause), "claimed_sender": sender}
            self._outbox.record(Draft("refused", now, data=data | {"digest": digest(body), "length": len(body)}))

    def enquiry(self, message: Message, error: CheckError, now: float) -> bool:
        """Record a request or a response by its hash. False means that its sender is over the limit."""
        if allowed := self._enquiries.allow(sender := message.envelope.sender, now):
            data = {"code": error.code, "cause": printable(error.cause), "sender": sender, "digest": message.id}
            self._outbox.record(Draft("refused", now, data=data))
        return allowed

    def authentic(
        self,
        message: Message,
        error: CheckError,
        now: float,
        *,
        ack: int,
        uses_seq: bool = False,
        expected: bool = False,
    ) -> bool:
        """Record and answer it. False means that its sender is over the limit, and it must be left as if lost.

        An `expected` refusal is part of honest traffic, and is not limited.
        """
        envelope, blameless = message.envelope, error.code in _BLAMELESS + _UNANSWERED
        allowed = expected or (self._blameless if blameless else self._authentic).allow(envelope.sender, now)
        if allowed:
            data = {"code": error.code, "cause": printable(error.cause), "sender": envelope.sender}
            extra = {"uses_seq": True} if uses_seq else {"digest": message.id}
            jws = message.jws if uses_seq else None
            self._outbox.record(Draft("refused", now, envelope.conversation, jws, data | extra))
        if envelope.performative in UNSEQUENCED or error.code in _UNANSWERED:
            return allowed
        if blameless and (allowed or not uses_seq):
            self._outbox.reply(envelope, Receipt(), now, ack=ack)
        elif allowed:
            refusal = NotUnderstood(error.code, printable(error.cause), printable(error.fix))
            frame = self._outbox.reply(envelope, refusal, now, ack=ack, in_reply_to=message.id)
            self._outbox.record(Draft("control", now, envelope.conversation, frame.jws))
        return allowed
