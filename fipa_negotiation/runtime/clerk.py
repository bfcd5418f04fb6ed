"""Runs one conversation: journals each event, carries out the party's effects, and keeps its timers."""

import logging
from collections.abc import Container, Mapping

from fipa_negotiation.acl.content import Receipt, Status, Withdraw
from fipa_negotiation.acl.message import Message, step_of
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.capability.verdict import Findings
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.delivery import Channel
from fipa_negotiation.protocols.events import describe_event
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.plain.conversation import PlainConversation
from fipa_negotiation.protocols.plain.line import Line
from fipa_negotiation.protocols.questions import Answer, ForStrategy, Settled
from fipa_negotiation.protocols.vocabulary import Answered, Ask, Cancel, Effect, LocalEvent, Note, Report, Start, Timer
from fipa_negotiation.runtime import cards
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.courier import Courier
from fipa_negotiation.runtime.greeting import Greeting
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.plain_post import PlainPost
from fipa_negotiation.runtime.refusals import Refusals
from fipa_negotiation.runtime.register import Dossier, Register, capability_verdicts
from fipa_negotiation.runtime.result import Result, utility_of
from fipa_negotiation.store.entry import Draft, Kind
from fipa_negotiation.wire import Json, dump, printable

logger = logging.getLogger("fipa_negotiation")

LINGER = 300.0  # How long the last moves of a finished conversation are resent.
_NEVER_GIVEN_UP = ("decision", "ack", "done", "failure")  # The other side waits for these with no timeout.


class Clerk:
    _dossier: Dossier

    def __init__(self, case: Case, outbox: Outbox, post: PlainPost, refusals: Refusals, register: Register) -> None:
        self.case, self.conversation, self._party = case, case.conversation, case.conversation.party
        self._outbox, self._post, self._refusals, self._register = outbox, post, refusals, register
        self.courier = Courier(case.conversation, outbox)
        self.greeting: Greeting | None = None
        """Until its party has started, or left."""
        self.account = ""
        """Whose allowances it counts against, if another opened it."""
        self.closed = False
        self._linger_until: float | None = None

    @property
    def wake_at(self) -> float | None:
        if self.greeting:
            return self.greeting.wake_at
        times = [self._party.wake_at, self._linger_until]
        for channel in self.conversation.channels.values():
            times += channel.resend_at, channel.receipt_at
        return min([at for at in times if at is not None], default=None)

    @property
    def lines(self) -> Mapping[str, Line]:
        return self.conversation.lines if isinstance(self.conversation, PlainConversation) else {}

    @property
    def only_awaits_work(self) -> bool:
        party = self._party
        if not party.deals or self.closed or party.questions or party.commit.busy:
            return False
        return self._dossier.awaits_work and self.wake_at is None

    def begin(self, reference: str | None, now: float) -> None:
        setup, ontology = self.conversation.setup, self.conversation.ontology
        public: Json = {"protocol": setup.protocol, "ontology": ontology.reference, "ontology_hash": ontology.digest}
        public |= {"token": self.conversation.own.id} | ({"mapping": setup.mapping} if setup.mapping else {})
        public |= {"plain": list(setup.plain)} if setup.plain else {}
        self.record("opened", now, data=public, private=dump(setup))
        self._dossier = Dossier.start(self._register, self.case, reference, now)

    def resume(self) -> None:
        """Go on after a restart. Each question that the journal has no answer to is asked again."""
        card = self._outbox.journal.get(cards.Kind.NEGOTIATION, cards.negotiation_id(self.case.id))
        if card is None:
            raise CheckError("lost-card", "the store has lost its card")
        self._dossier = Dossier(self._register, self.case, card.body)
        for number, (question, _) in self._party.questions.items():
            self.case.interrupted |= isinstance(question, ForStrategy)
            self._outbox.output.asks.append((self.case, Ask(number, question)))

    def may_renew(self, mandate: Mandate) -> bool:
        """A commit keeps the token that it began under, and a reviewer's approval is not taken away."""
        party = self._party
        if self.case.mandate.chain.id == mandate.chain.id:
            self.case.mandate = mandate
            return False
        if self.case.mandate.charge or party.questions or party.commit.busy or party.deals or party.over:
            return False
        try:
            mandate.chain.check_covers(party.ontology, self.case.id)
            mandate.limits(party.ontology)
        except CheckError:
            return False
        return True

    def event(self, event: LocalEvent, now: float) -> None:
        effects = self.conversation.handle(event, now)
        if isinstance(event, Start | Cancel):
            self.greeting = None
        data, private = describe_event(event)
        self.record("event", now, data=data, private=private)
        self._apply(effects, now)

    def answer(self, number: int, answer: Answer, now: float) -> None:
        public: Json = {"number": number, "to": type(self._party.questions[number][0]).__name__}
        if isinstance(answer, Settled):
            public["confirmed_by"] = list(answer.participants)
        elif isinstance(answer, Findings):
            public |= answer.outline()
        self.record("answer", now, data=public, private=dump(answer))
        self._apply(self.conversation.handle(Answered(number, answer), now), now)

    def open_with(self, message: Message, now: float) -> None:
        """Take the message that opens a conversation of someone else's, or raise and leave no trace of it."""
        effects = self.conversation.deliver(message, now)
        self.begin(None, now)
        self.record("received", now, jws=message.jws)
        self._apply(effects, now)

    def receive(self, message: Message, channel: Channel, now: float) -> None:
        envelope = message.envelope
        channel.acknowledge(envelope.ack, now)
        if envelope.performative == Status.performative and self._party.side == "initiator":
            self._outbox.output.frames += channel.unacked
        elif envelope.seq and channel.place(message) == "conflict":
            self._note_equivocation(message, channel, now)
        elif envelope.performative != Receipt.performative:
            self._deliver(message, channel, now)

    def hear(self, message: PlainMessage, now: float, *, opening: bool = False) -> None:
        """Take a plain message that its line has a place for, or raise and leave no trace of it."""
        assert isinstance(self.conversation, PlainConversation)
        effects = self.conversation.hear(message, now)
        if opening:
            self.begin(None, now)
        self._post.note_heard(message, self.case.id, now)
        self._apply(effects, now)

    def keep_to(self, listed: Container[str], now: float) -> None:
        """Part from each plain counterparty that is no longer listed, since we could commit and never say so."""
        conversation = self.conversation
        assert isinstance(conversation, PlainConversation)
        for peer in conversation.lines:
            if peer not in listed and peer not in conversation.unlisted:
                effects = conversation.unlist(peer, now)
                self.record("event", now, data={"event": "unlisted", "peer": peer})
                self._apply(effects, now)

    def catch_up(self, now: float) -> None:
        """Fire the party's timer if it is due, so that nothing late can win by outrunning it."""
        if (due := self._party.wake_at) is not None and due <= now:
            self.event(Timer(), now)

    def wake(self, now: float, *, behind: bool) -> None:
        if self.greeting:
            self.greeting.wake(now)
        self.courier.wake(now, behind=behind)

    def tidy(self, now: float) -> None:
        """Close the conversation once it is over and the other sides know."""
        if self.closed:
            return
        self._dossier.follow(now)
        if not self._party.over:
            return
        channels = self.conversation.channels.values()
        for channel in channels:
            if channel.receipt_at is not None:
                self.courier.send_receipt(channel, now)
        unacked = [frame.envelope for channel in channels for frame in channel.unacked]
        if any(step_of(envelope) in _NEVER_GIVEN_UP for envelope in unacked):
            return
        self._linger_until = self._linger_until or now + LINGER
        if not unacked or now >= self._linger_until:
            self.close(now)

    def close(self, now: float) -> None:
        received = {peer: len(channel.received) for peer, channel in self.conversation.channels.items()}
        aborted = {name: chain.approver_key.to_jwk() for name, chain in self._party.commit.aborted_after_yes().items()}
        self.closed = True
        plain = {peer: {"id": line.id, "state": line.state} for peer, line in self.lines.items()}
        beside = {name: kept for name, kept in (("aborted", aborted), ("plain", plain)) if kept}
        self.record("closed", now, data={"received": received, **beside})
        self._outbox.checkpoint(now)
        self._outbox.output.closed.append(self.case.id)

    def fail(self, error: Exception, now: float) -> None:
        """End this conversation alone, after a fault of our own. Nothing that was promised is released."""
        logger.error("conversation %s failed", self.conversation.id, exc_info=error)
        cause = printable(f"{type(error).__name__}: {error}")  # It may quote a bound.
        public = {"code": "internal-error", "cause": type(error).__name__}
        self.record("exception", now, data=public, private={"detail": cause})
        if self._party.result is None or self._party.result.outcome == "deferred":
            outcome = Report(
                "in-doubt" if self._party.commit.transaction else "no-deal", f"the conversation failed: {cause}"
            )
            self._report(outcome, now)
        self._dossier.abandon()
        if transaction := self._party.commit.transaction:
            self._dossier.raise_item({"code": "in-doubt", "cause": cause, "transaction": transaction}, now)
        for peer in self.conversation.channels:  # Once only. Where its table forbids this, the peer refuses it.
            self._send(Move(self.conversation.setup.me, peer, Withdraw("failed")), now)
        if isinstance(self.conversation, PlainConversation):
            self._apply([*self.conversation.abandon()], now)
        self.close(now)

    def record(
        self, kind: Kind, now: float, *, jws: str | None = None, data: Json | None = None, private: Json | None = None
    ) -> None:
        self._outbox.record(Draft(kind, now, self.conversation.id, jws, data, private))

    def _note_equivocation(self, message: Message, channel: Channel, now: float) -> None:
        seq = message.envelope.seq
        cause = f"{channel.peer} signed two different moves with 'seq' {seq}"
        if self._refusals.authentic(message, CheckError("equivocation", cause), now, ack=len(channel.received)):
            evidence = {"evidence": [message.jws], "contradicts": channel.received[seq - 1]}
            self.record("misconduct", now, data={"code": "equivocation", "cause": cause} | evidence)

    def _deliver(self, message: Message, channel: Channel, now: float) -> None:
        try:
            effects = self.conversation.deliver(message, now)
        except CheckError as error:
            uses_seq = message.envelope.seq > 0
            ack = len(channel.received) + uses_seq
            # Each move of ours can be crossed by a move or two of theirs.
            expected = uses_seq and error.code == "stale" and len(channel.received) <= 2 * len(channel.sent)
            if (
                self._refusals.authentic(message, error, now, ack=ack, uses_seq=uses_seq, expected=expected)
                and uses_seq
            ):
                channel.refuse(message.id, error, now)
            return
        self.record("received", now, jws=message.jws)
        self._apply(effects, now)

    def _apply(self, effects: list[Effect], now: float) -> None:
        for effect in effects:
            match effect:
                case Move():
                    self._send(effect, now)
                case Ask():
                    self._outbox.output.asks.append((self.case, effect))
                case Note("review", _, private):
                    self._dossier.raise_item(private or {}, now)
                case Note(kind, data, private):
                    self.record(kind, now, data=data, private=private)
                case Report():
                    self._report(effect, now)
                case PlainMessage():
                    self._post.send(effect, self.case.id, now)

    def _send(self, move: Move, now: float) -> None:
        frame = self._outbox.send(self.conversation.envelope(move.receiver, move.content, now))
        self.conversation.sent(move, frame, now)
        self.record("sent", now, jws=frame.jws)

    def _report(self, report: Report, now: float) -> None:
        deals, usage = self.case.deals if report.outcome == "committed" else (), self.conversation.usage
        result = Result(
            id=self._dossier.summary["id"],
            reference=self._dossier.summary["reference"],
            conversation=self.conversation.id,
            protocol=self.conversation.setup.protocol,
            outcome=report.outcome,
            reason=report.reason,
            deals=deals,
            certificates=tuple(certificate.describe() for certificate in self._party.certificates),
            utility=utility_of(deals, self.case.preferences, self._party.rules, self._party.rounds),
            rounds=self._party.rounds,
            allocation=self._party.allocation,
            capability=tuple(capability_verdicts(self._party)),
            usage=dump(usage) if usage else None,
        )
        if usage and report.outcome != "deferred" and (complaint := usage.complaint):
            logger.warning("%s: %s", self.conversation.setup.me, complaint)
            public = {"code": "model-unused", "cause": "the fallback made every move"}
            self.record("exception", now, data=public, private={"detail": complaint})
        # A reason may mention what is left of a budget.
        private = {"reason": report.reason, "utility": result.utility}
        self.record("outcome", now, data={"outcome": report.outcome}, private=private)
        self._outbox.output.results.append(result)
        self._dossier.reported(report, now)
