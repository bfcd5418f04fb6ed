"""What the HTTP API does, apart from HTTP. It gives out only what is durable.

A card is read first, and the disk is waited for after that, so the wait covers all that the card shows.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from typing import TypeVar

from fipa_negotiation.errors import CheckError, NegotiationError, brief
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.plain.pledge import Pledge
from fipa_negotiation.runtime.cards import Kind, describe_thread, negotiation_id, with_certificates
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.runtime.register import ENDINGS, describe_work
from fipa_negotiation.store.journal import Card, Journal, Row
from fipa_negotiation.web.served import ServedAgent
from fipa_negotiation.wire import Json, printable

T = TypeVar("T")
NOT_OPEN = (*ENDINGS, "deferred", "in-doubt")
_WITHDRAWAL_WAIT = 5.0
_STORE_CHECK = 1.0
_GROUPS = {"all": None, "pending": True, "ended": False, "closed": False}
"""The filters that the store's index answers by itself, with the `pending` that each asks for."""
_SCANNED_AT_ONCE = 200


class Office:
    def __init__(self, agent: ServedAgent) -> None:
        self._agent, self._closed = agent, False
        self._polls: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        agent._watchers.append(self._released)

    def close(self) -> None:
        """Have every long poll answer now."""
        self._closed = True
        for conversation in self._polls:
            self._wake(conversation)

    async def open(self, instruction: Instruction, key: str, wait: float) -> tuple[Json, bool]:
        """The negotiation, and whether this call opened it."""
        found = await self._agent._find(instruction, key)
        new = not self._agent._has_used(key)
        return await self.negotiation(negotiation_id(self._agent._open(instruction, key, found)), wait), new

    async def negotiation(self, name: str, wait: float = 0, until: Collection[str] = NOT_OPEN) -> Json:
        conversation, changed = self._summary(name)["conversation"], asyncio.Event()
        self._polls[conversation].add(changed)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    while not self._closed and self._summary(name)["status"] not in until:
                        await self._wait(changed)
        finally:
            self._polls[conversation].discard(changed)
            if not self._polls[conversation]:
                del self._polls[conversation]
        return with_certificates(await self._durable(self._summary(name)), self._thread)

    async def certificate(self, name: str, index: int) -> Json:
        deals = (await self.negotiation(name))["deals"]
        if index >= len(deals) or deals[index]["certificate"] is None:
            fix = "Each deal has one, unless it is in plain FIPA or a principal's override made it. They count from 0."
            raise CheckError("no-certificate", f"this negotiation has no certificate {index}", fix)
        certificate: Json = deals[index]["certificate"]
        return certificate

    async def withdraw(self, name: str) -> Json:
        """It has ended, or will as soon as an abort is settled."""
        summary = self._summary(name)
        if summary["status"] not in ENDINGS:
            clerk = self._agent._hosted().actor.node.clerks.get(summary["conversation"])
            if clerk is None or _has_promised(party := clerk.conversation.party):
                raise await self._durable(_too_late("this agent has voted yes, and cannot take that back"))
            if not party.leaving:
                self._agent.withdraw(summary["conversation"])
        # A decision to commit may have been with the approver at that very moment.
        summary = await self.negotiation(name, _WITHDRAWAL_WAIT, ENDINGS)
        if summary["status"] == "committed":
            raise _too_late("the deal is committed")
        return summary

    async def report_work(self, name: str, done: bool, detail: str) -> Json:
        summary = self._summary(name)
        if (reported := summary["work"].get(self._agent._config.jid)) is None:
            try:
                self._agent.report_work(summary["conversation"], done=done, detail=detail)
            except CheckError:
                fix = "Only the winner of a contract net reports work, once its deal is committed."
                raise CheckError("no-work", "this agent owes no report here", fix) from None
        elif reported != describe_work(done, printable(detail)):
            fix = "A report cannot be changed. Tell the buyer by other means."
            raise await self._durable(CheckError("already-reported", "another report has been sent", fix))
        return await self.negotiation(name)

    def page(self, kind: Kind, pending: bool | None, after: int, limit: int, newest_first: bool) -> list[Card]:
        return self._read(lambda j: j.cards(kind, pending=pending, after=after, limit=limit, newest_first=newest_first))

    async def select(self, kind: Kind, status: str, after: int, limit: int, newest_first: bool) -> list[Card]:
        """`status` is one status, or a group."""
        if status in _GROUPS:
            return await self._durable(self.page(kind, _GROUPS[status], after, limit, newest_first))
        pending = kind == Kind.NEGOTIATION and status not in ENDINGS
        found: list[Card] = []
        async for cards in self._scan(kind, pending, after, newest_first):
            found += (card for card in cards if card.body["status"] == status)
            if len(found) >= limit:
                break
        return await self._durable(found[:limit])

    async def awaiting_work(self, after: int, limit: int, newest_first: bool) -> list[Card]:
        """In the order in which they were committed."""
        waiting = self.page(Kind.WORK, True, after, limit, newest_first)
        found = self._read(lambda journal: [journal.get(Kind.NEGOTIATION, card.key) for card in waiting])
        return await self._durable(
            [card._replace(serial=w.serial) for w, card in zip(waiting, found, strict=True) if card]
        )

    async def review(self, name: str) -> Json:
        if (item := self._agent._card(Kind.REVIEW, name)) is None:
            raise CheckError("unknown-item", f"there is no review item {brief(name)}", "See GET /v1/reviews.")
        rows = self._thread((await self._durable(item))["conversation"])
        return item | {"thread": await asyncio.to_thread(describe_thread, rows)}

    async def pending_codes(self) -> list[str]:
        """That of each review item that waits. It does not wait for the disk."""
        codes: list[str] = []
        async for cards in self._scan(Kind.REVIEW, True, 0, False):
            codes += (card.body["code"] for card in cards)
        return codes

    async def _scan(self, kind: Kind, pending: bool, after: int, newest_first: bool) -> AsyncIterator[list[Card]]:
        """Page by page, between the agent's turns."""
        while cards := self.page(kind, pending, after, _SCANNED_AT_ONCE, newest_first):
            yield cards
            after = cards[-1].serial
            await asyncio.sleep(0)

    def _summary(self, name: str) -> Json:
        if (summary := self._agent._summary(name)) is None:
            fix = "Use the `id` that POST /v1/negotiations gave."
            raise CheckError("unknown-negotiation", f"there is no negotiation {brief(name)}", fix)
        return summary

    async def _durable(self, value: T) -> T:
        await self._agent._hosted().durable()
        return value

    def _read(self, query: Callable[[Journal], list[T]]) -> list[T]:
        host = self._agent._hosted()
        found = host.running().read(query, host.actor.node.outbox.journal)
        host.running()
        return found or []

    def _thread(self, conversation: str) -> list[Row]:
        return self._read(lambda journal: journal.thread(conversation))

    async def _wait(self, changed: asyncio.Event) -> None:
        """Also ends when the store fails, since what a reopened store holds is announced by no entry."""
        host = self._agent._hosted()
        actor = host.actor
        changed.clear()
        while not changed.is_set() and not actor.error:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STORE_CHECK):
                    await changed.wait()

    def _released(self, output: Output) -> None:
        for result in output.results if self._polls else ():
            self._wake(result.conversation)

    def _wake(self, conversation: str) -> None:
        for changed in self._polls.get(conversation, ()):
            changed.set()


def _has_promised(party: Party) -> bool:
    voted = party.side == "responder" and any(link.state == "prepared" for link in party.links.values())
    return voted or (isinstance(party.commit, Pledge) and party.commit.promised) or bool(party.deals)


def _too_late(cause: str) -> NegotiationError:
    return CheckError("too-late", cause, "See how it ends with GET. Undoing a deal is a matter for the two companies.")
