"""One agent's whole behaviour, with no clock, socket or thread: bytes and events in, an outbox out.

A fault in one conversation ends that conversation only. A fault of the store is raised to the
driver, which must then discard the node and everything that it has not written.
"""

import logging
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from fipa_negotiation.acl.content import Hello, Request, Response, Status
from fipa_negotiation.acl.message import Message, initiator_of, step_of
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.directory.search import PROTOCOL as DIRECTORY
from fipa_negotiation.errors import CheckError, InputError, brief, is_store_failure
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.protocols.enquiry import Handler
from fipa_negotiation.protocols.questions import Answer
from fipa_negotiation.protocols.vocabulary import Authorise, Cancel, LocalEvent
from fipa_negotiation.runtime import recovery
from fipa_negotiation.runtime.allowances import Allowances, account_of, plain_account
from fipa_negotiation.runtime.answerer import Answerer
from fipa_negotiation.runtime.archive import Archive
from fipa_negotiation.runtime.asker import Asker
from fipa_negotiation.runtime.cards import Kind, negotiation_id
from fipa_negotiation.runtime.case import Case, bounds_of
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.facilitator import Facilitator
from fipa_negotiation.runtime.greeting import Greeting
from fipa_negotiation.runtime.introduction import introduce
from fipa_negotiation.runtime.outbox import Outbox, Output
from fipa_negotiation.runtime.plain_post import PlainPost
from fipa_negotiation.runtime.profiles import Instruction, answer_case, open_case
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.runtime.refusals import Refusals
from fipa_negotiation.runtime.register import Register
from fipa_negotiation.runtime.shelf import Shelf
from fipa_negotiation.runtime.standing import check_standing
from fipa_negotiation.runtime.strays import Strays
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import digest, printable

logger = logging.getLogger("fipa_negotiation")


class Node:
    def __init__(
        self, config: AgentConfig, journal: Journal, now: float, handlers: dict[str, Handler] | None = None
    ) -> None:
        self.config, self._journal, self._archive = config, journal, Archive(journal)
        self.outbox = Outbox(journal, config.key, config.mandate.chain)
        self.register = Register(self.outbox, config.subscribers)
        self.reception = Reception(config, self.outbox, self._archive)
        self.strays = Strays(self.outbox, self.register, self.reception.peers)
        self.post = PlainPost(self.outbox, config.plain, config.max_plain_calls_per_hour)
        self.allowances = Allowances(config)
        self.clerks: dict[str, Clerk] = {}
        self.touched: dict[str, None] = {}
        """The conversations whose `wake_at` may have changed."""
        self.accepting = True
        """While it is not, openings are left unanswered. Their senders resend them to the next process."""
        self.logins = 0
        """It rises each time that the link to the server comes back."""
        self._peers, self._refusals = self.reception.peers, Refusals(self.outbox)
        self.asker = Asker(self.outbox, self.reception, self._refusals)
        own: dict[str, Handler] = {DIRECTORY: Facilitator(self.reception, journal)} if config.serves_directory else {}
        every_handler = own if handlers is None else ChainMap(own, handlers)
        self.answerer = Answerer(self.outbox, self.reception, self._refusals, every_handler)
        self._shelf = Shelf(journal)
        self._greeting: dict[str, Clerk] = {}
        self.reception.file_revocations(config.revocations)
        self.outbox.record(introduce(config, self._archive, now))
        shelved = self._shelf.shelved()
        for conversation in journal.open_conversations():
            if conversation not in shelved:
                self._recover(conversation, now)
        if self.outbox.revocations:
            self.reception.announce(now)
        self.reconnected(now)

    def take(self) -> Output:
        for name in self._shelf.put_away():
            self._forget(name)
            self.outbox.output.closed.append(name)
        output = self.outbox.take()
        output.frames = list(filter(None, map(self.reception.seal, output.frames)))
        output.plain = self.post.waiting()
        return output

    def reconfigure(self, config: AgentConfig, now: float) -> None:
        """Take a renewed token, revocation lists and profiles. The caller has checked that the keys are the same."""
        told = self.outbox.chain.id, self.outbox.revocations
        self.reception.file_revocations(config.revocations)
        self.config = self.reception.config = config
        self.outbox.chain, self.post.listed = config.mandate.chain, config.plain
        self.allowances.most_open = config.max_open_per_peer
        self.outbox.record(introduce(config, self._archive, now))
        for clerk in [clerk for clerk in self.clerks.values() if clerk.lines]:
            self.run(clerk, now, lambda: None)
        if told != (self.outbox.chain.id, self.outbox.revocations):
            self.reception.announce(now)
            self.reception.remind(now)

    def reconnected(self, now: float) -> None:
        """Messages may have been lost in both directions, so have both sides resend now."""
        self.logins += 1
        for peer in dict.fromkeys(peer for clerk in self.clerks.values() for peer in clerk.conversation.channels):
            self.outbox.hello(peer, now, resume=True)
        self._hurry(None, now)
        self.asker.hurry(now)

    def open(self, instruction: Instruction, key: str | None, now: float, found: Sequence[str] | None = None) -> str:
        """Open a conversation, unless one was opened with this idempotency key. Return its name.

        `found` are those who offer the instruction's service. They are no part of what the key stands for.
        """
        asked = instruction.digest() if key else ""
        if key and (card := self._journal.get(Kind.REQUEST, digest(key))):
            if card.body["asked"] != asked:
                cause = f"the key {brief(key)} opened {negotiation_id(card.body['conversation'])} with another request"
                raise InputError("key-reused", cause, "Look at that one. A new key would open a second.")
            return str(card.body["conversation"])
        if found:
            instruction = replace(instruction, counterparties=found)
        case = open_case(self.config, instruction, f"{self.config.jid}/{self.config.world.draw()}", now)
        clerk = self.clerk_for(case)
        clerk.begin(printable(str(instruction.reference)) if instruction.reference else None, now)
        if key:
            self._journal.put(Kind.REQUEST, digest(key), {"asked": asked, "conversation": case.id})
        self.adopt(clerk, now)
        return case.id

    def command(self, conversation: str, event: LocalEvent, now: float) -> None:
        """Raises `CheckError` if the conversation is not open, or its table does not allow this."""
        if (clerk := self.find(conversation, now)) is None:
            raise CheckError("unknown-conversation", f"no open conversation is called {brief(conversation)}")
        refusals = []

        def step() -> None:
            try:
                clerk.event(event, now)
            except CheckError as error:
                if error.code == "too-large":
                    raise
                refusals.append(error)

        self.run(clerk, now, step)
        if refusals:
            raise refusals[0]

    def authorise(self, clerk: Clerk, mandate: Mandate, now: float) -> None:
        self._archive.keep_mandate(mandate)
        if mandate is not self.config.mandate:
            clerk.courier.present(mandate.chain, now)
        clerk.case.mandate = mandate
        clerk.event(Authorise(mandate.chain, bounds_of(mandate, clerk.case.translation)), now)

    def answer(self, conversation: str, number: int, answer: Answer, now: float) -> None:
        if clerk := self.clerks.get(conversation):
            self.run(clerk, now, lambda: clerk.answer(number, answer, now))

    def wake(self, conversation: str, now: float, *, behind: bool = False) -> None:
        if clerk := self.clerks.get(conversation):
            self.run(clerk, now, lambda: clerk.wake(now, behind=behind))

    def fail(self, conversation: str, error: Exception, now: float) -> None:
        if clerk := self.clerks.get(conversation):
            self.run(clerk, now, lambda: clerk.fail(error, now))

    def bounced(self, peer: str, condition: str, now: float) -> None:
        """The server could not deliver to a peer. That is not authenticated, so it only cuts a wait for a hello."""
        cause = f"cannot be reached ({brief(condition)})"
        self._tell_waiting(peer, now, lambda wait: wait.give_up(peer, cause, now))
        self.asker.bounced(peer, cause)
        self.post.bounced(peer, condition, now)

    def note_exception(self, conversation: str | None, code: str, cause: str, detail: str, now: float) -> None:
        private = {"detail": detail} if detail else None
        self.outbox.record(Draft("exception", now, conversation, data={"code": code, "cause": cause}, private=private))

    def admit(self, body: str) -> Message | CheckError | None:
        """Pass a message through the gate ahead of `receive`. `None` if it may need a hello queued before it."""
        try:
            return self.reception.admit(body, hellos=False)
        except CheckError as error:
            return None if error.code == "unknown-token" else error

    def receive(self, body: str, address: str, now: float, admitted: Message | CheckError | None = None) -> None:
        """`address` is the sender as the server gives it, which proves nothing."""
        message = admitted if isinstance(admitted, Message) else self._through_gate(body, address, admitted, now)
        if message is None:
            return
        if message.envelope.performative == Request.performative:
            self.answerer.take(message, now, accepting=self.accepting)
        elif message.envelope.performative == Response.performative:
            self.asker.take(message, now)
        else:
            self._route(message, now)

    def _route(self, message: Message, now: float) -> None:
        envelope = message.envelope
        name = envelope.conversation or ""
        if clerk := self.clerks.get(name) or (envelope.seq > 1 and self.find(name, now)):
            self.run(clerk, now, lambda: self._continue(clerk, message, now))
            return
        try:
            if self.strays.opens(message, now) and self.accepting:
                self._respond(message, now)
        except CheckError as error:
            self._refusals.authentic(message, error, now, ack=envelope.seq)

    def find(self, conversation: str, now: float) -> Clerk | None:
        if conversation not in self.clerks and self._shelf.take_down(conversation):
            self._recover(conversation, now)
        return self.clerks.get(conversation)

    def clerk_for(self, case: Case) -> Clerk:
        case.token_of = self._peers.current
        return Clerk(case, self.outbox, self.post, self._refusals, self.register)

    def adopt(self, clerk: Clerk, now: float) -> None:
        name, party = clerk.case.id, clerk.conversation.party
        self.clerks[name] = clerk
        if party.side == "responder":
            (peer,) = clerk.case.linked
            clerk.account = plain_account(peer) if clerk.lines else account_of(clerk.conversation.channels[peer].token)
            self.allowances.open[clerk.account] += 1
        if party.links or party.result:
            self.run(clerk, now, lambda: None)
        else:
            self._greeting[name] = clerk
            clerk.greeting = greeting = Greeting(clerk.conversation, self.outbox, self.reception, clerk.event)
            self.run(clerk, now, lambda: greeting.begin(now))

    def run(self, clerk: Clerk, now: float, step: Callable[[], None]) -> None:
        """Every step of an open conversation goes through here."""
        name, party = clerk.case.id, clerk.conversation.party
        aborts = party.aborts
        try:
            if clerk.case.mandate is not self.config.mandate and clerk.may_renew(self.config.mandate):
                self.authorise(clerk, self.config.mandate, now)
            if party.setup.plain:
                clerk.keep_to(self.config.plain, now)
            clerk.catch_up(now)
            step()
            clerk.tidy(now)
        except Exception as error:
            if is_store_failure(error):
                raise
            clerk.fail(error, now)
        self.touched[name] = None
        if party.aborts > aborts and party.side == "responder":
            self.allowances.aborted(clerk.account, party.setup.protocol, now)
        if clerk.greeting is None or clerk.closed:
            self._greeting.pop(name, None)
        if party.deals:
            self._uncount(clerk)
            self._shelf.note(name, clerk.only_awaits_work)
        if clerk.closed:
            self._forget(name)

    def _forget(self, conversation: str) -> None:
        self._uncount(self.clerks.pop(conversation))

    def _uncount(self, clerk: Clerk) -> None:
        if clerk.account:
            self.allowances.open[clerk.account] -= 1
            clerk.account = ""

    def _recover(self, conversation: str, now: float) -> None:
        rows = self._journal.thread(conversation)
        try:
            clerk = self.clerk_for(recovery.rebuild(rows, self._archive, self.config))
            clerk.resume()
        except Exception as error:
            if is_store_failure(error):
                raise
            logger.error("conversation %s cannot be resumed: %s", conversation, type(error).__name__)
            cause = printable(f"it cannot be resumed from the journal ({type(error).__name__}: {error})")
            self.register.interrupt(conversation, cause, recovery.last_transaction(rows), now)
            return
        old, new = clerk.case.mandate.chain, self.config.mandate.chain
        if old.approver_key != new.approver_key and clerk.conversation.party.commit.busy:
            cause = f"a commit is under way in {negotiation_id(conversation)}, and the token names another approver"
            raise InputError("wrong-key", cause, "Start with the earlier token and approver until it is settled.")
        if (old.key, old.approver_key) != (new.key, new.approver_key):  # Nothing could be signed under the old token.
            self.authorise(clerk, self.config.mandate, now)
        self.adopt(clerk, now)

    def _hurry(self, peer: str | None, now: float) -> None:
        for name, clerk in self.clerks.items():
            if clerk.courier.hurry(peer, now):
                self.touched[name] = None

    def _through_gate(self, body: str, address: str, refusal: CheckError | None, now: float) -> Message | None:
        """Hellos and refusals end here."""
        try:
            if refusal:
                raise refusal
            message = self.reception.admit(body, hellos=True)
            if message.envelope.performative != Hello.performative:
                return message
            if self.reception.greet(message, address, now, partial(self._hurry, now=now)):
                peer = message.envelope.sender
                if chain := self._peers.current(peer, now):
                    self._tell_waiting(peer, now, lambda wait: wait.arrived(chain, now))
                    self.asker.greeted(chain, now)
        except CheckError as error:
            self._refusals.unauthenticated(body, sender := address.partition("/")[0], error, now)
            hint = f"sent a message that we refused: [{error.code}] {error.cause}"
            self.asker.hint(sender, hint)
            for _, greeting in self._waiting_for(sender):
                greeting.hints[sender] = hint
        return None

    def _waiting_for(self, peer: str) -> list[tuple[Clerk, Greeting]]:
        return [(c, c.greeting) for c in self._greeting.values() if c.greeting and peer in c.greeting.awaited]

    def _tell_waiting(self, peer: str, now: float, tell: Callable[[Greeting], None]) -> None:
        for clerk, greeting in self._waiting_for(peer):
            self.run(clerk, now, partial(tell, greeting))

    def _continue(self, clerk: Clerk, message: Message, now: float) -> None:
        envelope, party = message.envelope, clerk.conversation.party
        channel = clerk.conversation.channels.get(envelope.sender)
        try:
            if channel is None:
                raise CheckError("not-invited", "the sender is not a party to this conversation")
            if not channel.has_received(message):
                check_standing(self.reception, message, clerk.case, channel.token, now)
            if step_of(envelope) == "prepare" and not self.allowances.may_abort(
                clerk.account, party.setup.protocol, now
            ):
                clerk.event(Cancel("too-many-aborts"), now)
            clerk.receive(message, channel, now)
            if envelope.performative == Status.performative and party.side == "initiator":
                on_its_way = any(step_of(frame.envelope) == "decision" for frame in channel.unacked)
                if not on_its_way and not party.commit.undecided(str(envelope.content.get("transaction"))):
                    self.strays.take_query(envelope, now, lost=False)
        except CheckError as error:
            if error.code == "too-large":  # Ours, not theirs.
                raise
            self._refusals.authentic(message, error, now, ack=len(channel.received) if channel else 0)

    def _respond(self, message: Message, now: float) -> None:
        envelope, peer = message.envelope, message.envelope.sender
        if initiator_of(envelope.conversation or "") != peer or envelope.ack:
            raise CheckError("illegal-move", "only its initiator opens a conversation, with 'ack' 0")
        if not self.config.profiles:
            raise CheckError("unsupported-protocol", f"{self.config.jid} is only a directory", "Search it.")
        if envelope.protocol not in METHODS:
            raise CheckError("unsupported-protocol", "the protocol is not known", f"Use: {', '.join(METHODS)}.")
        self.allowances.check_opening(account_of(message.chain), envelope.protocol, now)
        clerk = self.clerk_for(answer_case(self.config, envelope, now))
        check_standing(self.reception, message, clerk.case, None, now)
        clerk.open_with(message, now)
        self.adopt(clerk, now)
