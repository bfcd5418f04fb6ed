"""An agent's plug-ins. They are async, since the agent would run others in threads."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.interfaces import Transaction, Verdict
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.simulation.life import Life
from fipa_negotiation.simulation.plan import Member
from fipa_negotiation.simulation.surroundings import Surroundings


class Downstream:
    """A company's own system. It outlives the agent's crashes, and keeps to the contract of `Participant`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.states: dict[str, Literal["prepared", "committed", "aborted"]] = {}
        self.applied: list[str] = []
        """The hash of a deal, each time that it is booked."""
        self.breaches: list[str] = []

    def prepare(self, transaction: Transaction, willing: bool = True) -> bool:
        return self.states.setdefault(transaction.id, "prepared" if willing else "aborted") != "aborted"

    def commit(self, transaction: Transaction) -> None:
        if (state := self.states.get(transaction.id)) == "committed":
            return
        if state != "prepared":
            self.breaches.append(f"was told to commit {transaction.id}, which was {state or 'never prepared'}")
        self.states[transaction.id] = "committed"
        self.applied += [deal.hash for deal in transaction.deals]

    def abort(self, transaction: Transaction) -> None:
        if self.states.get(transaction.id) == "committed":
            self.breaches.append(f"was told to abort {transaction.id}, which was committed")
        else:
            self.states[transaction.id] = "aborted"


class Connector:
    """The participant through which one life of an agent calls a downstream system."""

    def __init__(self, system: Downstream, life: Life, around: Surroundings) -> None:
        self._system, self._life, self._around = system, life, around
        self._back_at = 0.0

    async def prepare(self, transaction: Transaction) -> bool:
        strikes = partial(self._around.faults.strikes, who=transaction.party)
        call = partial(self._system.prepare, transaction, not strikes("participant-votes-no"))
        if (hangs := strikes("participant-hangs")) or strikes("participant-raises"):
            await self._fail(call, hangs)
        return bool(await self._call("prepare", transaction, call))

    async def commit(self, transaction: Transaction) -> None:
        await self._phase_two("commit", transaction, partial(self._system.commit, transaction))

    async def abort(self, transaction: Transaction) -> None:
        await self._phase_two("abort", transaction, partial(self._system.abort, transaction))

    async def _phase_two(self, name: str, transaction: Transaction, call: Callable[[], object]) -> None:
        around = self._around
        if around.faults.strikes("phase-two-failure", transaction.party, about=name):
            self._back_at = around.schedule.now + around.faults.duration()
            await self._fail(call, hangs=around.rng.random() < 0.3)
        if around.schedule.now < self._back_at:
            raise ConnectionError("it is down")
        await self._call(name, transaction, call)

    async def _fail(self, call: Callable[[], object], hangs: bool) -> None:
        """The request may still take effect, and long after its caller has given up."""
        around = self._around
        if around.rng.random() < 0.6:
            around.schedule.after(around.rng.choice((0, around.faults.duration())), call)
        if hangs:
            await asyncio.Event().wait()
        raise ConnectionError("the connection broke")

    async def _call(self, name: str, transaction: Transaction, call: Callable[[], object]) -> object:
        await asyncio.sleep(self._around.rng.uniform(0.001, 0.02))
        if not self._life.survives("before-participant"):
            return None
        self._around.trace.add(transaction.party, f"{self._system.name}: {name} {transaction.id}")
        result = call()
        self._life.survives("after-participant")
        return result


class Rule:
    def __init__(self, member: Member, around: Surroundings) -> None:
        self._member, self._around = member, around

    async def check(self, deal: Deal, party: str) -> Verdict:
        member, around = self._member, self._around
        await asyncio.sleep(around.rng.uniform(0.001, 0.05))
        if any(jid.partition("@")[0] == member.blocks for jid in deal.parties):
            return Verdict("block", "the counterparty is barred")
        if around.faults.strikes("rule-failure", party):
            raise ConnectionError("the screening service is down")
        if member.holds_above is not None and (deal.value or 0) > member.holds_above:
            return Verdict("hold", "the value is high")
        return Verdict("pass")


def slowed(plugin: Plugin, seconds: float, around: Surroundings) -> Plugin:
    """A built-in strategy that takes its time, so that other events overtake its answers."""

    class Slow:
        def __init__(self) -> None:
            self._strategy = plugin.make()

        def __getattr__(self, method: str) -> Any:
            async def think(situation: object) -> object:
                await asyncio.sleep(around.rng.uniform(0, seconds))
                return getattr(self._strategy, method)(situation)

            return think

    async def make() -> Slow:
        return Slow()

    return Plugin(plugin.name, make)
