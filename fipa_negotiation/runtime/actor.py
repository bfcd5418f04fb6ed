"""The asyncio shell around a node: the mailbox, the clock, the timers, the disk and the slow work.

Each turn empties the mailbox and makes one batch of entries durable, across all conversations. Only
then does it let out what the node produced with them. If the journal fails, nothing more leaves.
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
from fipa_negotiation.protocols.questions import Answer, Draw, Drawn, ForStrategy, Settle
from fipa_negotiation.protocols.vocabulary import Ask
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.rota import Turn, rota
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.store.books import Books
from fipa_negotiation.store.journal import Batch, Journal

logger = logging.getLogger("fipa_negotiation")

MAILBOX = 10_000  # Beyond this many waiting messages, new ones are dropped. Their senders resend.
_PER_TURN = 200
_SLOW = 1.0


class Transport(Protocol):
    def send(self, frame: Frame) -> None:
        """Best effort. It must not raise or block."""


def clock() -> float:
    """The time in whole milliseconds, as the journal keeps it, so that replay sees the very same."""
    return time.time_ns() // 1_000_000 / 1000


class Actor:
    _held: tuple[Output, Batch]

    def __init__(
        self,
        config: AgentConfig,
        transport: Transport,
        released: Callable[[Output], None],
        halted: Callable[[NegotiationError], None],
    ) -> None:
        """`released` is told of each batch once it is durable and its messages have left."""
        self._config, self._transport, self._released, self._halted = config, transport, released, halted
        self._loop, self._rota = asyncio.get_running_loop(), rota()
        with ExitStack() as stack:
            self._journal = Journal(config.store, config.jid)
            stack.callback(self._journal.close)
            self._books = Books(config.books)
            stack.callback(self._books.close)
            self.load_revocations()
            self._approver = Approver(config.approver_key, self._books, config.trust)
            self._desk = Desk(config, self._approver, clock)
            stack.callback(self._desk.close)
            self._resources = stack.pop_all()
        self.node = Node(config, self._journal, clock())
        self.error: NegotiationError | None = None
        self._running = True
        self._mailbox: list[tuple[str, str]] = []
        self._strategists: dict[str, Strategist] = {}
        self._thinking: dict[str, tuple[asyncio.Task[None], float]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._idle, self._dirty = asyncio.Event(), False
        self._idle.set()
        self._request_turn()

    @property
    def quiet(self) -> bool:
        """No commit is under way, and every move so far has been acknowledged."""
        conversations = [clerk.conversation for clerk in self.node.clerks.values()]
        unacked = any(channel.unacked for c in conversations for channel in c.channels.values())
        return self._idle.is_set() and not unacked and not any(c.party.commit.busy for c in conversations)

    def load_revocations(self) -> None:
        """The books remember the newest list of each principal, so that a restart cannot bring back an older."""
        for jws in self._books.revocations():
            self._config.trust.add_revocations(Revocations.parse(jws), keep_newer=True)
        for path in self._config.revocations:
            jws, revocations = read_revocations(path)
            self._config.trust.add_revocations(revocations)
            self._books.keep_revocations(revocations.principal_key.fingerprint, revocations.number, jws)

    def receive(self, body: str, claimed_sender: str) -> None:
        if self._running and len(self._mailbox) < MAILBOX:
            self._mailbox.append((body, claimed_sender))
            self._request_turn()

    def bounced(self, peer: str, condition: str) -> None:
        self.step(self.node.bounced, peer, condition)

    def step(self, action: Callable[..., None], *arguments: object) -> None:
        """Call one of the node's methods, with the time as its last argument. The next turn follows up on it."""
        if self._running:
            self._request_turn()
            action(*arguments, clock())

    async def stop(self) -> None:
        self._running = False
        self._mailbox.clear()
        for task in self._tasks:
            task.cancel()
        for _, handle in self._timers.values():
            handle.cancel()
        self._request_turn()
        try:
            while not self._idle.is_set():
                await self._idle.wait()
        finally:
            self._resources.close()

    def _request_turn(self) -> None:
        self._dirty = True
        if self._idle.is_set() and self.error is None:
            self._idle.clear()
            self._rota.submit(self._turn(), self._end_turn)

    def _turn(self) -> Turn:
        node, mail = self.node, self._mailbox[:_PER_TURN]
        del self._mailbox[:_PER_TURN]
        admitted = [node.admit(body) for body, _ in mail]
        yield
        now = clock()
        for (body, sender), message in zip(mail, admitted, strict=True):
            try:
                node.receive(message or body, sender, now)
            except Exception:
                logger.exception("a message from %r could not be handled", sender)
        # A strategy or a salt touches nothing outside, so it need not wait for the disk.
        asks, seen = node.outbox.output.asks, 0
        while seen < len(asks) and self._running:
            yield
            answers, seen = [(c.id, ask, self._answer_at_once(c, ask)) for c, ask in asks[seen:]], len(asks)
            yield
            for name, ask, answer in answers:
                if answer is not None:
                    node.answer(name, ask.number, answer, now)
        yield
        if self._running:
            self._arm_timers(now)
        else:
            node.outbox.checkpoint(now)
        self._dirty, self._held = bool(self._mailbox), (node.outbox.take(), self._journal.take())
        return self._held[1]

    def _end_turn(self, error: Exception | None) -> None:
        self._idle.set()
        if error is not None:
            logger.error("%s has stopped: %s", self._config.jid, error)
            self.error = error if isinstance(error, NegotiationError) else UnavailableError("failed", repr(error))
            self._running = False
            self._halted(self.error)
            return
        if self._dirty:
            self._request_turn()
        output, batch = self._held
        self._journal.written(batch)
        for frame in output.frames:
            self._transport.send(frame)
        for conversation, ask in output.asks if self._running else ():
            if not isinstance(ask.question, Draw | ForStrategy):
                self._spawn(self._ask_desk(conversation, ask))
        for query, transaction in output.orphans if self._running else ():
            self._spawn(self._presume_abort(query, transaction))
        for conversation in output.closed:
            self._strategists.pop(conversation.id, None)
        self._released(output)

    def _answer_at_once(self, conversation: Conversation, ask: Ask) -> Answer | None:
        name, question = conversation.id, ask.question
        if isinstance(question, Draw):
            return Drawn(tuple(secrets.token_hex(16) for _ in range(question.count)))
        if isinstance(question, ForStrategy):
            if (strategist := self._strategists.get(name)) is None:
                strategist = self._strategists[name] = Strategist(self._config.profile, conversation.setup)
            if strategist.plugin.built_in:
                return strategist.choose_now(question)
            self._thinking[name] = self._spawn(self._think(name, ask.number, question)), clock()
        return None

    async def _think(self, name: str, number: int, question: ForStrategy) -> None:
        chosen = await self._strategists[name].choose(question)
        del self._thinking[name]
        self.step(self.node.answer, name, number, chosen)

    def _arm_timers(self, now: float) -> None:
        for name in self.node.touched:
            clerk, armed = self.node.clerks.get(name), self._timers.get(name)
            due = clerk.wake_at if clerk else None
            # A timer that would fire too early is left alone: firing costs less than re-arming at each move.
            if armed and (clerk is None or (due is not None and due < armed[0])):
                self._timers.pop(name)[1].cancel()
            if due is not None and name not in self._timers:
                self._timers[name] = due, self._loop.call_later(min(max(due - now, 0) + 0.001, 3600), self._fire, name)
            if name in self._thinking and (clerk is None or clerk.conversation.party.leaving):
                task, since = self._thinking.pop(name)
                task.cancel()
                if now - since >= _SLOW:
                    cause = f"strategy {self._strategists[name].plugin.name} had not answered after {now - since:.1f} s"
                    self.node.note_exception(name, "strategy-failed", cause, "", now)
        self.node.touched.clear()

    def _fire(self, name: str) -> None:
        del self._timers[name]
        self.step(self.node.wake, name)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _ask_desk(self, conversation: Conversation, ask: Ask) -> None:
        complain = partial(self.step, self.node.note_exception, conversation.id, "phase-two")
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
            complain = partial(self.step, self.node.note_exception, query.conversation, "phase-two")
            await self._desk.answer(Settle(transaction, False, (), decision), complain)
