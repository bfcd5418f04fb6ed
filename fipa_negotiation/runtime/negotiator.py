"""What a program calls to negotiate. It is the same on every transport."""

import asyncio
import secrets
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, NegotiationError, UnavailableError, brief
from fipa_negotiation.protocols.vocabulary import Cancel, WorkReport
from fipa_negotiation.runtime import request as requests
from fipa_negotiation.runtime.actor import Actor, Transport
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.result import Result
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import printable

_KEPT = 1000
_DRAIN = 3.0


class Negotiator:
    """Negotiates for one agent. Others can open conversations with it for as long as it runs."""

    def __init__(self, config: AgentConfig) -> None:
        self._config = config
        self._actor: Actor | None = None
        self._detaching = False
        self._watch: Callable[[Draft], None] | None = None
        self._changed = asyncio.Event()
        self._waiting: dict[str, asyncio.Future[Result]] = {}
        self._results: deque[Result] = deque(maxlen=_KEPT)
        self._work: OrderedDict[str, Mapping[str, WorkReport]] = OrderedDict()
        self._unclosed: set[str] = set()

    async def negotiate(
        self,
        counterparties: str | Iterable[str],
        *,
        protocol: str = "alternating-offers",
        request: Mapping[str, object] | None = None,
        reserve: object = None,
        context: str | None = None,
    ) -> Result:
        """Open a conversation, and return its result. Cancelling the call withdraws from it, if it still can.

        `request` fixes terms, `reserve` is the highest price in a call for proposals, and `context`
        chooses other weights.
        """
        actor, place, config = self._running(), Place(), self._config
        protocol = requests.read_protocol(protocol, place.at("protocol"))
        limits = config.mandate.limits(config.profile.ontology)
        fixed = requests.read_request(request or {}, protocol, limits, place.at("request"))
        requests.check_not_stranded(limits, fixed, place.at("request"))
        name = f"{config.jid}/{secrets.token_hex(16)}"
        setup = replace(
            actor.node.setup(name, protocol, initiator=True),
            counterparties=requests.read_counterparties(
                counterparties, config.jid, protocol, place.at("counterparties")
            ),
            request=fixed,
            reserve=requests.read_reserve(reserve, protocol, limits, place.at("reserve")),
            context=context or config.profile.context,
        )
        actor.step(actor.node.open, setup)
        self._waiting[name] = asyncio.get_running_loop().create_future()
        try:
            return await self._waiting[name]
        except asyncio.CancelledError:
            if (future := self._waiting[name]).done() and not future.cancelled() and not future.exception():
                self._results.append(future.result())  # It came in the same instant, and may be a deal.
                self._wake_all()
            with suppress(NegotiationError):
                self.withdraw(name)
            raise
        finally:
            del self._waiting[name]

    async def next_result(self) -> Result:
        """Wait for a result that no `negotiate` call returns.

        Those are the results of conversations that others opened, and whatever follows a `deferred`.
        The latest 1,000 are kept.
        """
        await self._until(lambda: bool(self._results))
        return self._results.popleft()

    def withdraw(self, conversation: str) -> None:
        """Leave an open conversation. A commit that has been voted for still runs to its end."""
        actor = self._running()
        actor.step(actor.node.command, conversation, Cancel("cancelled"))

    def report_work(self, conversation: str, *, done: bool = True, detail: str = "") -> None:
        """As the winner of a contract net, tell the buyer that the work is done or has failed."""
        actor = self._running()
        actor.step(actor.node.command, conversation, WorkReport(done, printable(detail)))

    async def wait_for_work(self, conversation: str) -> Mapping[str, WorkReport]:
        """As the buyer in a contract net, wait for every winner's report, however long that takes."""
        actor = self._running()

        if conversation not in actor.node.clerks and actor.node.outbox.journal.tombstone(conversation) is None:
            raise CheckError("unknown-conversation", f"no conversation is called {brief(conversation)}")

        def all_in() -> bool:
            if (clerk := actor.node.clerks.get(conversation)) is None:
                return conversation not in self._unclosed
            party = clerk.conversation.party
            return party.result is not None and len(party.work) == len(party.certificates)

        await self._until(all_in)
        return self._reports(conversation)

    def reload_revocations(self) -> None:
        """Read the configured revocation lists again."""
        self._running().load_revocations()

    def _reports(self, conversation: str) -> Mapping[str, WorkReport]:
        clerk = self._actor.node.clerks.get(conversation) if self._actor else None
        return dict(clerk.conversation.party.work if clerk else self._work.get(conversation, {}))

    def _attach(self, transport: Transport) -> Actor:
        self._changed = asyncio.Event()  # An event belongs to one loop, and this may be another.
        self._actor = Actor(self._config, transport, self._released, self._halted)
        return self._actor

    async def _detach(self) -> None:
        """Leave what can be left, give the last messages a moment, and close the journal."""
        if (actor := self._actor) is None or self._detaching:
            return
        self._detaching = True
        try:
            for name, clerk in list(actor.node.clerks.items()):
                party = clerk.conversation.party
                if party.result is None or (party.result.outcome != "deferred" and not party.over):
                    actor.step(actor.node.command, name, Cancel("stopping"))
            with suppress(TimeoutError, NegotiationError):
                await asyncio.wait_for(self._until(lambda: actor.quiet), _DRAIN)
        finally:
            self._actor, self._detaching = None, False
            await actor.stop()
            self._halted(_not_running())

    def _running(self) -> Actor:
        if self._actor is None or self._actor.error:
            raise self._actor.error if self._actor and self._actor.error else _not_running()
        return self._actor

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._running()
            await self._changed.wait()

    def _wake_all(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _released(self, output: Output) -> None:
        for draft in output.entries:
            if draft.kind == "opened" and draft.conversation:
                self._unclosed.add(draft.conversation)
            if self._watch:
                self._watch(draft)
        for result in output.results:
            if (future := self._waiting.get(result.conversation)) and not future.done():
                future.set_result(result)
            else:
                self._results.append(result)
        for conversation in output.closed:
            self._unclosed.discard(conversation.id)
            if conversation.party.work:
                self._work[conversation.id] = conversation.party.work
                if len(self._work) > _KEPT:
                    self._work.popitem(last=False)
        self._wake_all()

    def _halted(self, error: NegotiationError) -> None:
        for future in self._waiting.values():
            if not future.done():
                future.set_exception(error)
        self._wake_all()


def _not_running() -> UnavailableError:
    return UnavailableError("not-running", "the agent is not running", "Start it first.")
