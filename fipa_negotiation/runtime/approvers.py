"""How an agent reaches its approver, which may be in its own process or in another."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NoReturn, Protocol, TypeVar

from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.approver import Approver
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.runtime.cards import Kind, every
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.store.books import Books
from fipa_negotiation.store.journal import Card
from fipa_negotiation.store.location import Location

T = TypeVar("T")

# Few, since threads that wait for the same global lock slow the event loop more than they help.
_THREADS = ThreadPoolExecutor(2, "fipa-negotiation approver")


class ApproverLine(Protocol):
    """The methods of `Approver`, at the approver's own time.

    Each may be repeated. A refusal is a `CheckError`; after an `UnavailableError` the call may or
    may not have taken effect.
    """

    async def check_room(self, mandate: Mandate, ontology: Ontology, amount: Decimal) -> None: ...

    async def approve(
        self, mandate: Mandate, transaction: str, deals: Sequence[Deal], decider: PublicKey
    ) -> list[str]: ...

    async def decide(
        self, mandate: Mandate, transaction: str, commit: bool, deals: Sequence[str]
    ) -> tuple[str, bool]: ...

    async def settle(self, mandate: Mandate, transaction: str, decision: str | None) -> bool: ...

    async def close(self) -> None: ...


class ApproverSource(Protocol):
    def connect(self, agent_key: PrivateKey, trust: Trust, clock: Callable[[], float]) -> ApproverLine: ...


@dataclass(frozen=True)
class OwnApprover:
    """An approver in the agent's process."""

    key: PrivateKey
    books: Location
    apart: bool = False
    """Behave as one in a process of its own does."""

    def connect(self, agent_key: PrivateKey, trust: Trust, clock: Callable[[], float]) -> ApproverLine:
        books = Books(self.books)
        return LocalLine(Approver(self.key, books, trust, apart=self.apart), books, clock)

    def check_books(self, mandate: Mandate, page: Callable[..., list[Card]]) -> None:
        """Raise if the file is gone after a deal: new books would give the whole budget again.

        `page` reads the cards of the agent's journal.
        """
        lost = mandate.budgets and isinstance(self.books, Path) and not self.books.exists()
        if lost and any(card.body["deals"] for card in every(page, Kind.NEGOTIATION)):
            cause = "there is no budget store here, but the journal has deals, whose spending would be forgotten"
            fix = "Restore it, or correct `approver.store`. To count spending from nothing, put an empty file there."
            raise InputError("no-file", cause, fix, file=str(self.books))


class NoApprover:
    """That of an agent which is only a directory. It is its own line, and refuses all that it is asked."""

    def connect(self, agent_key: PrivateKey, trust: Trust, clock: Callable[[], float]) -> ApproverLine:
        return self

    async def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise UnavailableError("approver-unavailable", "this agent is only a directory, and has no approver")

    check_room = approve = decide = settle = _refuse

    async def close(self) -> None:
        """It holds nothing."""


class LocalLine:
    def __init__(self, approver: Approver, books: Books, clock: Callable[[], float]) -> None:
        self._approver, self._books, self._clock = approver, books, clock

    async def check_room(self, mandate: Mandate, ontology: Ontology, amount: Decimal) -> None:
        await _in_thread(self._approver.check_room, mandate, ontology, amount, self._clock())

    async def approve(self, mandate: Mandate, transaction: str, deals: Sequence[Deal], decider: PublicKey) -> list[str]:
        return await _in_thread(self._approver.approve, mandate, transaction, deals, decider, self._clock())

    async def decide(self, mandate: Mandate, transaction: str, commit: bool, deals: Sequence[str]) -> tuple[str, bool]:
        return await _in_thread(self._approver.decide, transaction, commit, deals, self._clock())

    async def settle(self, mandate: Mandate, transaction: str, decision: str | None) -> bool:
        return await _in_thread(self._approver.settle, mandate, transaction, decision)

    async def close(self) -> None:
        self._books.close()


async def _in_thread(function: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, function, *arguments)
