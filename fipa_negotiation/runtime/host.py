"""Keeps one agent running on its store. If the store fails, it starts again from the journal once it can."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.capability.bodies import PROTOCOL
from fipa_negotiation.errors import InputError, NegotiationError, UnavailableError
from fipa_negotiation.fairness.bodies import PROTOCOL as FAIRNESS
from fipa_negotiation.protocols.enquiry import Handler, Reply
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.runtime.actor import Actor, Transport
from fipa_negotiation.runtime.approvers import OwnApprover
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.desk import Desk, make_all
from fipa_negotiation.runtime.human.presence import present_seats
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.plain_intake import claims
from fipa_negotiation.runtime.proofs.exhibitor import exhibit
from fipa_negotiation.runtime.proofs.handover import Handovers
from fipa_negotiation.runtime.refereeing.referee import Referee
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import Json

logger = logging.getLogger("fipa_negotiation")

T = TypeVar("T")
_LAST_WORDS = 3.0
_FIRST_RETRY, _LONGEST_RETRY = 0.5, 5.0


class Host:
    def __init__(
        self,
        config: AgentConfig,
        transport: Transport,
        released: Callable[[Output], None],
        halted: Callable[[NegotiationError], None],
    ) -> None:
        self.config, self._transport, self._tell, self._tell_halted = config, transport, released, halted
        self._changed = asyncio.Event()
        self._reopening: asyncio.Task[None] | None = None
        self._closed = self._draining = False
        self.error: NegotiationError | None = None
        """Why the agent is doing nothing."""
        self.handlers: dict[str, Handler] = {PROTOCOL: partial(exhibit, self)}
        """What answers enquiries, by protocol."""
        if config.serves_referee:
            self.handlers[FAIRNESS] = Referee(self).answer
        self._asked: dict[str, asyncio.Future[Reply | NegotiationError]] = {}
        self.handovers = Handovers(self)
        self.seats = present_seats()
        """Those of whoever started it. An actor may be rebuilt from another's task."""
        journal = Journal(config.store, config.jid)
        try:
            if isinstance(config.approver, OwnApprover):
                config.approver.check_books(config.mandate, journal.cards)
            self.desk = Desk(config, self)
        except BaseException:
            journal.close()
            raise
        self.actor = self._make_actor(journal)

    def receive(self, body: str, address: str) -> None:
        self.actor.receive(body, address)

    def receive_plain(self, message: PlainMessage) -> bool:
        if not self.actor.read(claims, self.actor.node, message):
            return False
        if message.reply_by:  # SPADE writes it in local time, with no zone.
            message = replace(message, utc_offset=time.localtime(self.config.world.clock()).tm_gmtoff)
        self.actor.receive(message, message.sender)
        return True

    def bounced(self, peer: str, condition: str) -> None:
        self.actor.step(self.actor.node.bounced, peer, condition)

    def reconnected(self) -> None:
        self.actor.step(self.actor.node.reconnected)

    def running(self) -> Actor:
        if self.error:
            raise self.error
        return self.actor

    async def until(self, condition: Callable[[], object]) -> None:
        """Raises if the agent halts or stops first."""
        actor = self.actor
        while not condition():
            if actor.error:
                raise actor.error
            self.running()
            await self._changed.wait()

    async def durable(self) -> None:
        """Wait until all that has been done so far is in the store."""
        actor = self.running()
        turns = actor.durable_after
        await self.until(lambda: actor.turns >= turns)

    async def ask(self, peer: str, protocol: str, action: str, body: Json, timeout: float) -> Reply:
        """Make an enquiry. Raises `CheckError` with the code of a refusal, and `UnavailableError` after silence."""
        actor = self.actor  # Not `running()`: an actor that has just been rebuilt asks again before its first release.
        if (name := actor.step(actor.node.asker.ask, peer, protocol, action, body, timeout)) is None:
            raise self.error or not_running()
        self._asked[name] = asyncio.get_running_loop().create_future()
        try:
            reply = await self._asked[name]
        finally:
            del self._asked[name]
            actor.node.asker.forget(name)
        if isinstance(reply, NegotiationError):
            raise reply
        return reply

    def at_node(self, action: Callable[[Node, float], T]) -> T:
        actor = self.actor
        if (done := actor.step(lambda now: [action(actor.node, now)])) is None:
            raise self.error or not_running()
        return done[0]

    def wake_all(self) -> None:
        self._changed.set()
        self._changed.clear()

    def reconfigure(self, new: AgentConfig) -> None:
        """Take what can change while running, or raise and change nothing."""
        actor, old = self.running(), self.config
        for claim in ("agent", "principal", "principal_key", "key", "approver_key", "encryption_key"):
            if getattr(new.mandate.chain, claim) != getattr(old.mandate.chain, claim):
                cause = f"the new token has another {claim.replace('_', ' ')}"
                raise InputError("needs-restart", cause, "Restart the agent to change it.", field="token")
        if (bool(new.serves_directory), bool(new.profiles)) != (bool(old.serves_directory), bool(old.profiles)):
            cause = "it would begin or cease to be a directory, or to negotiate"
            raise InputError("needs-restart", cause, "Restart the agent to change it.", field="serves_directory")
        if bool(new.serves_referee) != bool(old.serves_referee):
            cause = "it would begin or cease to be a referee"
            raise InputError("needs-restart", cause, "Restart the agent to change it.", field="serves_referee")
        rules = make_all(new.compliance)
        mandate = old.mandate if new.mandate.chain.id == old.mandate.chain.id else new.mandate
        config = replace(
            old,
            mandate=mandate,
            profiles=new.profiles,
            compliance=new.compliance,
            portfolio=new.portfolio,
            revocations=new.revocations,
            require_encryption=new.require_encryption,
            plain=new.plain,
            directory=new.directory,
            services=new.services,
            lease=new.lease,
            serves_directory=new.serves_directory,
            serves_referee=new.serves_referee,
            max_plain_wait=new.max_plain_wait,
            max_open_per_peer=new.max_open_per_peer,
        )
        actor.step(actor.node.reconfigure, config)
        self.running()
        self.config, old.trust.roots = config, new.trust.roots
        self.desk.replace_rules(rules)

    async def drain(self, timeout: float) -> None:
        """Take on nothing new, and wait for what is under way. What is left is resumed at the next start."""
        self._draining, self.actor.node.accepting = True, False
        with suppress(TimeoutError, NegotiationError):
            await asyncio.wait_for(self.until(lambda: self.actor.quiet and self.actor.resting), timeout)

    async def close(self, log_out: Callable[[], Awaitable[None]] | None = None) -> None:
        """Unless drained, leave what can be left and give the last messages a moment. Then close the journal."""
        if self._closed:
            return
        self._closed, actor = True, self.actor
        try:
            if self._reopening:
                self._reopening.cancel()
            for name, clerk in [] if self._draining else list(actor.node.clerks.items()):
                party = clerk.conversation.party
                if party.result is None or (party.result.outcome != "deferred" and not party.over):
                    actor.step(actor.node.command, name, Cancel("stopping"))
            with suppress(TimeoutError, NegotiationError):
                await asyncio.wait_for(self.until(lambda: actor.quiet or self._draining), _LAST_WORDS)
            if log_out and self.config.plain:
                await self._hear_out(log_out)
        finally:
            try:
                await actor.stop()
            finally:
                self.error = not_running()
                self._tell_halted(self.error)
                self._reply(dict.fromkeys(self._asked, self.error))
                self.wake_all()
                await self.handovers.close()
                await self.desk.close()

    async def _hear_out(self, log_out: Callable[[], Awaitable[None]]) -> None:
        """Nobody resends a plain message. So journal all that the server hands over until we are logged out."""
        actor = self.actor
        actor.node.accepting = False
        with suppress(TimeoutError, NegotiationError):
            await asyncio.wait_for(self.durable(), _LAST_WORDS)
        actor.mute = True
        await log_out()
        with suppress(TimeoutError, NegotiationError):
            await asyncio.wait_for(self.until(lambda: not actor.mailbox), _LAST_WORDS)

    def _make_actor(self, journal: Journal) -> Actor:
        return Actor(
            self.config, journal, self.desk, self.handlers, self._transport, self._released, self._halted, self.seats
        )

    def _reply(self, replies: Mapping[str, Reply | NegotiationError]) -> None:
        for name, reply in replies.items():
            if (future := self._asked.get(name)) and not future.done():
                future.set_result(reply)

    def _released(self, output: Output) -> None:
        if self.error and not self._closed:
            logger.warning(
                "%s has its store back, and resumed %d conversations", self.config.jid, len(self.actor.node.clerks)
            )
            self.error = None
        self._tell(output)
        self._reply(output.replies)
        self.handovers.released(output)
        self.wake_all()

    def _halted(self, error: NegotiationError) -> None:
        if self.error is None:
            logger.error("%s has stopped negotiating and voting until its store works: %s", self.config.jid, error)
        self.error = error
        self._tell_halted(error)
        self._reply(dict.fromkeys(self._asked, error))
        self.wake_all()
        if not self._closed:
            self._reopening = asyncio.get_running_loop().create_task(self._reopen())

    async def _reopen(self) -> None:
        await self.actor.stop()
        pause = _FIRST_RETRY
        while True:
            await asyncio.sleep(pause)
            opening = asyncio.get_running_loop().run_in_executor(None, Journal, self.config.store, self.config.jid)
            try:
                journal = await asyncio.shield(opening)
                self.actor = self._make_actor(journal)
            except NegotiationError as error:
                self.error, pause = error, min(2 * pause, _LONGEST_RETRY)
            except asyncio.CancelledError:
                opening.add_done_callback(lambda done: None if done.exception() else done.result().close())
                raise
            else:
                self.actor.node.accepting = not self._draining
                return


def not_running() -> UnavailableError:
    return UnavailableError("not-running", "the agent is not running", "Start it first.")
