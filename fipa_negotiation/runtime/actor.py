"""The asyncio shell around a node: the mailbox, the clock, the timers, the disk and the slow work.

Each turn reads the mailbox and makes one batch of entries durable, across all conversations. Only
then does it let out what the node produced with them. If the journal fails, nothing more leaves.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.errors import NegotiationError, UnavailableError, is_store_failure
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.enquiry import Enquiry, Handler
from fipa_negotiation.protocols.questions import Answer, Draw, Drawn, ForStrategy, Settle
from fipa_negotiation.protocols.vocabulary import Ask
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.desk import Complain, Desk
from fipa_negotiation.runtime.mailbox import Mailbox
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.orders import Orders
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.plain_intake import receive_plain
from fipa_negotiation.runtime.rota import Turn, rota
from fipa_negotiation.runtime.thinkers import Thinkers
from fipa_negotiation.store.journal import Batch, Journal
from fipa_negotiation.wire import Json

if TYPE_CHECKING:
    from fipa_negotiation.runtime.seats import Seats

logger = logging.getLogger("fipa_negotiation")

T = TypeVar("T")
_PER_TURN = 200
_ASKER = ""  # Its timer is kept with those of the conversations, under a name that none can have.


class Transport(Protocol):
    def send(self, frame: Frame) -> None:
        """Best effort. It must not raise or block."""

    def send_plain(self, message: PlainMessage) -> bool:
        """The same. Nobody acknowledges a plain message, so say whether a server was given it."""


class Actor:
    _held: tuple[Output, Batch]

    def __init__(
        self,
        config: AgentConfig,
        journal: Journal,
        desk: Desk,
        handlers: dict[str, Handler],
        transport: Transport,
        released: Callable[[Output], None],
        halted: Callable[[NegotiationError], None],
        seats: "Seats | None" = None,
    ) -> None:
        """It takes over the journal. `released` is told of each batch once it is durable and its messages have left."""
        self._journal, self._desk, self._transport, self._released = journal, desk, transport, released
        self._halted, self._world, self._clock = halted, config.world, config.world.clock
        self._loop, self._rota = asyncio.get_running_loop(), rota()
        try:
            self.node = Node(config, journal, self._clock(), handlers)
        except BaseException:
            journal.close()
            raise
        self.mailbox, self.orders = Mailbox(self.node.reception.peers), Orders(self.node)
        self.error: NegotiationError | None = None
        self.turns = 0
        """How many have been made durable."""
        self.mute = False
        """While it is, nothing is sent. What should have been is sent after the next start."""
        self._running = True
        self._tasks: dict[asyncio.Task[None], None] = {}
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._idle, self._dirty, self._writing = asyncio.Event(), False, False
        self._idle.set()
        self._thinkers = Thinkers(self.node, seats, self.step, self._spawn, self._idle)
        self._request_turn()
        if config.world.poll:
            self._spawn(self._keep_polling(config.world.poll))

    @property
    def quiet(self) -> bool:
        """No commit is under way, and every move so far has been acknowledged."""
        conversations = [clerk.conversation for clerk in self.node.clerks.values()]
        unacked = any(channel.unacked for c in conversations for channel in c.channels.values())
        return self._idle.is_set() and not unacked and not any(c.party.commit.busy for c in conversations)

    @property
    def resting(self) -> bool:
        """Every conversation has ended, or waits for a person."""
        return all(clerk.conversation.party.result for clerk in self.node.clerks.values())

    @property
    def durable_after(self) -> int:
        """The count of `turns` at which all that has been done so far will be durable."""
        return self.turns + self._writing + self._dirty

    def receive(self, body: str | PlainMessage, address: str) -> None:
        if self._running:
            self.mailbox.put(body, address)
            self._request_turn()

    def step(self, action: Callable[..., T], *arguments: object) -> T | None:
        """Call one of the node's methods, with the time as its last argument. The next turn follows up on it."""
        if not self._running:
            return None
        self._request_turn()
        return self.read(action, *arguments, self._clock())

    def read(self, action: Callable[..., T], *arguments: object) -> T | None:
        """Call something that uses the store. If the store fails, the actor halts, and this returns `None`."""
        try:
            return action(*arguments)
        except NegotiationError as error:
            if not is_store_failure(error):
                raise
            self._halt(error)
            return None

    def poll(self) -> None:
        """Look for orders, and remind counterparties of what they have not acknowledged."""
        for name, body in (self.read(self.orders.waiting) if self._running else None) or ():
            self.step(self.orders.carry_out, name, body)
        if (due := self.node.reception.remind_at) is not None and due <= self._clock():
            self.step(self.node.reception.remind)
        if self._running and self.node.post.waiting():
            self._request_turn()

    def run_errand(self, name: str, work: Callable[[], Awaitable[Json]]) -> None:
        """Finish an order with what the work gives. If the actor stops first, the next one finds the order again."""
        if self._running:
            self._spawn(self._follow(work, partial(self.orders.conclude, name)))

    async def stop(self) -> None:
        self._wind_down()
        self._request_turn()
        try:
            while not self._idle.is_set():
                await self._idle.wait()
        finally:
            self._journal.close()

    def _wind_down(self) -> None:
        self._running = False
        for task in self._tasks:
            task.cancel()
        for _, handle in self._timers.values():
            handle.cancel()

    def _halt(self, error: Exception) -> None:
        if self.error is None:
            self.error = error if isinstance(error, NegotiationError) else UnavailableError("failed", repr(error))
            self._wind_down()
            self._halted(self.error)

    def _request_turn(self) -> None:
        self._dirty = True
        if self._idle.is_set() and self.error is None:
            self._idle.clear()
            self._rota.submit(self._turn(), self._end_turn)

    def _turn(self) -> Turn:
        node, mail = self.node, self.mailbox.take(_PER_TURN) if self._running else []
        admitted = [node.admit(body) if isinstance(body, str) else None for body, _ in mail]
        yield
        now = self._clock()
        for (body, address), message in zip(mail, admitted, strict=True):
            try:
                if isinstance(body, str):
                    node.receive(body, address, now, message)
                else:
                    receive_plain(node, body, now)
            except Exception as error:
                if is_store_failure(error):
                    raise
                logger.exception("a message from %r could not be handled", address)
        # A strategy or a salt touches nothing outside, so it need not wait for the disk.
        asks, seen = node.outbox.output.asks, 0
        while seen < len(asks) and self._running:
            yield
            answers, seen = [(case.id, ask, self._answer_at_once(case, ask)) for case, ask in asks[seen:]], len(asks)
            yield
            for name, ask, answer in answers:
                if answer is not None:
                    node.answer(name, ask.number, answer, now)
        yield
        if self.error:  # A step was cut short, and none of it may be written.
            raise self.error
        if self._running:
            self._arm_timers(now)
        else:
            node.outbox.checkpoint(now)
        self._dirty, self._writing = self._running and len(self.mailbox) > 0, True
        self._held = node.take(), self._journal.take()
        return self._held[1]

    def _end_turn(self, error: Exception | None) -> None:
        self._idle.set()
        if error is not None or self.error:
            self._halt(error or Exception())
            return
        if self._dirty:
            self._request_turn()
        output, batch = self._held
        self._journal.written(batch)
        self.turns, self._writing = self.turns + 1, False
        if not self.mute:
            self._send(output)
        if self._running:
            self._start_work(output)
        for name in output.closed:
            self._thinkers.forget(name)
        self._released(output)

    def _send(self, output: Output) -> None:
        for frame in output.frames:
            self._transport.send(frame)
        for message in takewhile(self._transport.send_plain, output.plain):
            self.node.post.left(message)
            self._request_turn()

    def _start_work(self, output: Output) -> None:
        for case, ask in output.asks:
            if not isinstance(ask.question, Draw | ForStrategy):
                self._spawn(self._ask_desk(case, ask))
        for query, transaction, lost in output.queries:
            self._spawn(self._answer_query(query, transaction, lost))
        for transaction, override, then in output.releases:
            self._spawn(self._release(transaction, override, then))
        for handler, enquiry in output.enquiries:
            work = partial(self._handle, handler, enquiry)
            self._spawn(self._follow(work, partial(self.node.answerer.finish, enquiry)))

    def _answer_at_once(self, case: Case, ask: Ask) -> Answer | None:
        question = ask.question
        if isinstance(question, Draw):
            return Drawn(tuple(self._world.draw() for _ in range(question.count)))
        return self._thinkers.ask(case, ask.number, question) if isinstance(question, ForStrategy) else None

    def _arm_timers(self, now: float) -> None:
        self._arm(_ASKER, self.node.asker.wake_at, now)
        for name in self.node.touched:
            if clerk := self.node.clerks.get(name):
                self._arm(name, clerk.wake_at, now)
            elif name in self._timers:
                self._timers.pop(name)[1].cancel()
            self._thinkers.follow(name, now)
        self.node.touched.clear()

    def _arm(self, name: str, due: float | None, now: float) -> None:
        """A timer that would fire too early is left alone: firing costs less than re-arming at each move."""
        if due is None:
            return
        if armed := self._timers.get(name):
            if armed[0] <= due:
                return
            armed[1].cancel()
        self._timers[name] = due, self._loop.call_later(min(max(due - now, 0) + 0.001, 3600), self._fire, name)

    def _fire(self, name: str) -> None:
        del self._timers[name]
        behind = len(self.mailbox) > 0 or self._rota.crowded
        self.step(self.node.asker.wake if name == _ASKER else partial(self.node.wake, name, behind=behind))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks[task := self._loop.create_task(work)] = None
        task.add_done_callback(self._tasks.pop)
        return task

    async def _keep_polling(self, pause: float) -> None:
        while True:
            self.poll()
            await asyncio.sleep(pause)

    def _complaints(self, conversation: str | None) -> Complain:
        return partial(self.step, self.node.note_exception, conversation, "phase-two")

    async def _ask_desk(self, case: Case, ask: Ask) -> None:
        try:
            answer = await self._desk.answer(case, ask.question, self._complaints(case.id))
        except Exception as error:
            self.step(self.node.fail, case.id, error)
        else:
            self.step(self.node.answer, case.id, ask.number, answer)

    async def _handle(self, handler: Handler, enquiry: Enquiry) -> Json:
        async with asyncio.timeout(enquiry.expires - self._clock()):
            return await cast("Awaitable[Json]", handler(enquiry))

    async def _follow(
        self, work: Callable[[], Awaitable[Json]], then: Callable[[Json | Exception, float], None]
    ) -> None:
        try:
            outcome = await work()
        except Exception as error:
            self.step(then, error)
        else:
            self.step(then, outcome)

    async def _answer_query(self, query: Envelope, transaction: str, lost: bool) -> None:
        """A coordinator with no record of a transaction writes and signs an abort before it answers."""
        mandate = self.node.config.mandate
        try:
            decision = await self._desk.presume_abort(mandate, transaction)
        except NegotiationError as error:
            logger.error("cannot answer a status query: [%s]", error.code)
            return
        if decision:
            self.step(self.node.strays.tell_abort, query, transaction, decision)
        if decision and lost:
            await self._desk.settle(mandate, Settle(transaction, False, (), decision), (), self._complaints(None))

    async def _release(self, transaction: str, override: str, then: Callable[[float], None]) -> None:
        settle = Settle(transaction, False, (), override)
        await self._desk.settle(self.node.config.mandate, settle, (), self._complaints(None))
        self.step(then)
