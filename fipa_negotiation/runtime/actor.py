"""The asyncio shell around a node: the clock, the timers, the disk and the slow work.

Each turn of the writer makes one batch of entries durable, across all conversations, and only then
lets out what the node produced with them. If the journal fails, nothing more leaves.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.authority.files import read_revocations
from fipa_negotiation.authority.trust import Revocations
from fipa_negotiation.commitment.approver import Approver
from fipa_negotiation.errors import NegotiationError, UnavailableError
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.questions import Draw, Drawn, ForStrategy
from fipa_negotiation.protocols.vocabulary import Ask
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.scribe import scribe
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.store.books import Books
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal

logger = logging.getLogger("fipa_negotiation")

MAILBOX = 10_000  # With this much waiting for the disk, incoming messages are dropped. Senders resend.
_SLOW = 1.0


class Transport(Protocol):
    def send(self, frame: Frame) -> None:
        """Best effort. It must not raise or block."""


def clock() -> float:
    """The time in whole milliseconds, as the journal keeps it, so that replay sees the very same."""
    return time.time_ns() // 1_000_000 / 1000


class Actor:
    def __init__(
        self,
        config: AgentConfig,
        transport: Transport,
        released: Callable[[Output], None],
        halted: Callable[[NegotiationError], None],
    ) -> None:
        """`released` is told of each batch once it is durable and its messages have left."""
        self._config, self._transport, self._released, self._halted = config, transport, released, halted
        self._loop = asyncio.get_running_loop()
        with ExitStack() as stack:
            self.journal = Journal(config.journal)
            stack.callback(self.journal.close)
            self._books = Books(config.books)
            stack.callback(self._books.close)
            self.load_revocations()
            self._approver = Approver(config.approver_key, self._books, config.trust)
            self._desk = Desk(config, self._approver, clock)
            stack.callback(self._desk.close)
            self._resources = stack.pop_all()
        self.node = Node(config, self.journal, clock())
        self.error: NegotiationError | None = None
        self._strategists: dict[str, Strategist] = {}
        self._thinking: dict[str, tuple[asyncio.Task[None], float]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._seen = 0
        self._scribe, self._held, self._flushed = scribe(), Output(), asyncio.Event()
        self._dirty = self._stopping = False
        self._flushed.set()
        self._flush_soon()

    def load_revocations(self) -> None:
        """The books remember the newest list of each principal, so that a restart cannot bring back an older."""
        for jws in self._books.revocations():
            self._config.trust.add_revocations(Revocations.parse(jws))
        for path in self._config.revocations:
            jws, revocations = read_revocations(path)
            self._config.trust.add_revocations(revocations)
            self._books.keep_revocations(revocations.principal_key.fingerprint, revocations.number, jws)

    def receive(self, body: str, claimed_sender: str) -> None:
        output = self.node.outbox.output
        if self._running and len(output.entries) + len(output.frames) < MAILBOX:
            try:
                self.step(self.node.receive, body, claimed_sender)
            except Exception:
                logger.exception("a message from %r could not be handled", claimed_sender)

    def bounced(self, peer: str, condition: str) -> None:
        self.step(self.node.bounced, peer, condition)

    def step(self, action: Callable[..., None], *arguments: object) -> None:
        """Call one of the node's methods, with the time as its last argument, and follow up on it."""
        if not self._running:
            return
        try:
            action(*arguments, clock())
            self._answer_quick_questions()
        finally:
            self._arm_timers()
            self._flush_soon()

    async def stop(self) -> None:
        self._stopping = True
        for task in self._tasks:
            task.cancel()
        for _, handle in self._timers.values():
            handle.cancel()
        self.node.outbox.checkpoint(clock())
        self._flush_soon()
        try:
            while not self._flushed.is_set():
                await self._flushed.wait()
        finally:
            self._resources.close()

    @property
    def quiet(self) -> bool:
        """No commit is under way, and every move so far has been acknowledged."""
        conversations = [clerk.conversation for clerk in self.node.clerks.values()]
        unacked = any(channel.unacked for c in conversations for channel in c.channels.values())
        return self._flushed.is_set() and not unacked and not any(c.party.commit.busy for c in conversations)

    @property
    def _running(self) -> bool:
        return self.error is None and not self._stopping

    def _answer_quick_questions(self) -> None:
        """A strategy or a salt touches nothing outside, so it need not wait for the disk."""
        asks = self.node.outbox.output.asks
        while self._seen < len(asks):
            conversation, ask = asks[self._seen]
            name, question = conversation.id, ask.question
            if isinstance(question, Draw):
                salts = tuple(secrets.token_hex(16) for _ in range(question.count))
                self.node.answer(name, ask.number, Drawn(salts), clock())
            elif isinstance(question, ForStrategy):
                if (strategist := self._strategists.get(name)) is None:
                    strategist = self._strategists[name] = Strategist(self._config.profile, conversation.setup)
                if strategist.plugin.built_in:
                    self.node.answer(name, ask.number, strategist.choose_now(question), clock())
                else:
                    self._thinking[name] = self._spawn(self._think(name, ask.number, question)), clock()
            self._seen += 1

    async def _think(self, name: str, number: int, question: ForStrategy) -> None:
        chosen = await self._strategists[name].choose(question)
        del self._thinking[name]
        self.step(self.node.answer, name, number, chosen)

    def _arm_timers(self) -> None:
        for name in self.node.touched:
            clerk, armed = self.node.clerks.get(name), self._timers.get(name)
            due = clerk.wake_at if clerk else None
            # A timer that would fire too early is left alone: firing costs less than re-arming at each move.
            if armed and (clerk is None or (due is not None and due < armed[0])):
                self._timers.pop(name)[1].cancel()
            if due is not None and name not in self._timers:
                delay = min(max(due - clock(), 0) + 0.001, 3600)
                self._timers[name] = due, self._loop.call_later(delay, self._fire, name)
            if name in self._thinking and (clerk is None or clerk.conversation.party.leaving):
                self._interrupt_strategy(name)
        self.node.touched.clear()

    def _interrupt_strategy(self, name: str) -> None:
        task, since = self._thinking.pop(name)
        task.cancel()
        if (waited := clock() - since) >= _SLOW:
            cause = f"strategy {self._strategists[name].plugin.name} had not answered after {waited:.1f} s"
            self._note(name, "strategy-failed", cause, "", clock())

    def _note(self, name: str, code: str, cause: str, detail: str, now: float) -> None:
        data = {"code": code, "cause": cause, "by": "runtime"}
        self.node.outbox.record(
            Draft("exception", now, name, data=data, private={"detail": detail} if detail else None)
        )

    def _fire(self, name: str) -> None:
        del self._timers[name]
        self.step(self.node.wake, name)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _flush_soon(self) -> None:
        self._dirty = True
        if self._flushed.is_set() and self.error is None:
            self._flushed.clear()
            self._scribe.submit(self._collect, self._written)

    def _collect(self) -> Callable[[], None]:
        self._dirty, self._seen, self._held = False, 0, self.node.outbox.take()
        return partial(self.journal.write, self.journal.take())

    def _written(self, error: Exception | None) -> None:
        self._flushed.set()
        if error is not None:
            logger.error("%s has stopped: %s", self._config.jid, error)
            self.error = error if isinstance(error, NegotiationError) else UnavailableError("store-failed", str(error))
            self._halted(self.error)
            return
        if self._dirty:
            self._flush_soon()
        self._release(self._held)

    def _release(self, output: Output) -> None:
        for frame in output.frames:
            self._transport.send(frame)
        for conversation, ask in output.asks if self._running else ():
            if not isinstance(ask.question, Draw | ForStrategy):
                self._spawn(self._ask_desk(conversation, ask))
        for query, transaction in output.orphans if self._running else ():
            self._spawn(self._presume_abort(query, transaction))
        for conversation in output.closed:
            self._strategists.pop(conversation.id, None)
        try:
            self._released(output)
        except Exception:
            logger.exception("a watcher failed")

    async def _ask_desk(self, conversation: Conversation, ask: Ask) -> None:
        complain = partial(self.step, self._note, conversation.id, "phase-two")
        try:
            self.step(self.node.answer, conversation.id, ask.number, await self._desk.answer(ask.question, complain))
        except Exception as error:
            self.step(self.node.fail, conversation.id, error)

    async def _presume_abort(self, query: Envelope, transaction: str) -> None:
        """A coordinator with no record of a transaction writes and signs an abort before it answers."""
        try:
            decision, commit = await asyncio.to_thread(self._approver.decide, transaction, False, (), clock())
        except UnavailableError as error:
            logger.error("cannot answer a status query: %s", error)
            return
        if not commit:
            self.step(self.node.tell_abort, query, transaction, decision)
