"""Plays a scenario from its first hello to its record, or on from a review."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.fairness.certificate import FairnessCertificate
from fipa_negotiation.protocols.catalog import CONTRACT_NETS, MEETINGS
from fipa_negotiation.protocols.table import START
from fipa_negotiation.runtime import post
from fipa_negotiation.runtime.blocking import run_blocking
from fipa_negotiation.runtime.human.presence import nobody_to_ask, present_seats, seated
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.rota import rota
from fipa_negotiation.runtime.rulings import Ruling
from fipa_negotiation.scenario import provision
from fipa_negotiation.scenario.conclusion import conclude
from fipa_negotiation.scenario.outcome import Incident, RunResult
from fipa_negotiation.scenario.refereeing import judge_deals
from fipa_negotiation.scenario.sources import ScenarioSource
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import dump

Watcher = Callable[[str, Draft], None]  # Told of each journal entry, with its party's name, once it is durable.

_LOGINS_AT_ONCE = 8
_GRACE = 5.0  # How long stragglers get after the latest move, once the initiator has its result.


async def run_scenario_async(
    scenario: ScenarioSource,
    *,
    bus: str = "embedded",
    seed: int | None = None,
    out: str | Path | None = None,
    ca_file: str | Path | None = None,
    profiles: Sequence[str] | None = None,
) -> RunResult:
    """Run a scenario, given as a bundled name, a file, a Genius or GeniusWeb folder, or a mapping."""
    return await play(Stage(scenario, bus=bus, seed=seed, out=out, ca_file=ca_file, profiles=profiles))


def run_scenario(
    scenario: ScenarioSource,
    *,
    bus: str = "embedded",
    seed: int | None = None,
    out: str | Path | None = None,
    ca_file: str | Path | None = None,
    profiles: Sequence[str] | None = None,
) -> RunResult:
    """Run a scenario and wait for it. This also works where a loop is running, as in a notebook."""
    return run_blocking(run_scenario_async(scenario, bus=bus, seed=seed, out=out, ca_file=ca_file, profiles=profiles))


async def play(stage: Stage, watcher: Watcher | None = None) -> RunResult:
    with _seated(stage):
        async with stage:
            run = _Run(stage, watcher)
            return await run.play(run.open)


async def play_on(stage: Stage, party: str, ruling: Ruling, watcher: Watcher | None = None) -> RunResult:
    """Start a finished run's parties again, and give one of them a ruling."""
    with _seated(stage):
        async with stage:
            run = _Run(stage, watcher)
            result = await run.play(partial(run.rule, party, ruling))
    if run.refusal:
        raise run.refusal
    return result


def _seated(stage: Stage) -> AbstractContextManager[None]:
    if (seats := present_seats() or stage._terminal) is None and stage._humans:
        raise nobody_to_ask(" and ".join(stage._humans))
    return seated(seats)


class _Run:
    def __init__(self, stage: Stage, watcher: Watcher | None) -> None:
        self._stage, self._scenario, self._watcher = stage, stage._scenario, watcher
        self._agents = {name: stage._any_agent(name) for name in self._scenario.cast}
        self._incidents: list[Incident] = []
        self._fairness: dict[str, FairnessCertificate] = {}
        self._messages, self._moved_at = 0, 0.0
        self.refusal: NegotiationError | None = None
        for name, agent in self._agents.items():
            agent._watchers.append(partial(self._see, name))

    async def play(self, act: Callable[[], Awaitable[None]]) -> RunResult:
        begun, workers = self._stage._reopened, []
        try:
            await self._start_all()
            begun = True
            workers = [asyncio.create_task(self._do_work(name)) for name in self._scenario.agents]
            await act()
            await self._settle()
            await self._judge()
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, *(agent.stop() for agent in self._agents.values()), return_exceptions=True)
            if not begun:
                provision.release(self._stage._run)
        return conclude(self._scenario, self._stage._run, self._messages, self._incidents, self._fairness)

    async def open(self) -> None:
        for agent in self._agents.values():
            await agent.directory.listed()
        await self._agents[self._scenario.initiator].negotiate(**self._stage.opening())

    async def rule(self, party: str, ruling: Ruling) -> None:
        hosts = [agent._hosted() for agent in self._agents.values()]
        with Store(self._stage._run.store) as store:
            order = post.send(store, jid := self._stage.jid(party), dump(ruling))
            try:
                while post.answer(store, jid, order) is None:
                    self._agents[party]._hosted().running().poll()
                    await asyncio.sleep(0.01)
            except NegotiationError as error:  # Its time ran out, say. The record must still be brought up to date.
                self.refusal = error
        while not all(host.running().quiet and host.running().resting for host in hosts):
            await asyncio.sleep(0.01)

    async def _start_all(self) -> None:
        slots = asyncio.Semaphore(_LOGINS_AT_ONCE)

        async def start(name: str) -> None:
            async with slots:
                await self._agents[name].start()

        if directory := self._scenario.directory:  # The others register as soon as they start.
            await start(directory.spec.name)
        try:
            async with asyncio.TaskGroup() as group:
                for name, party in self._scenario.cast.items():
                    if party is not directory:
                        group.create_task(start(name))
        except* NegotiationError as errors:
            first = errors.exceptions[0]
        else:
            return
        raise first

    async def _judge(self) -> None:
        if referee := self._scenario.referee:
            jid = self._stage.jid(referee.spec.name)
            self._fairness, incidents = await judge_deals(self._agents, self._scenario.initiator, jid)
            self._incidents += incidents

    async def _do_work(self, name: str) -> None:
        """In a scenario the work takes no time, so a contract net's winner reports at once."""
        agent, report = self._agents[name], self._scenario.agents[name].spec.report
        while self._scenario.protocol in CONTRACT_NETS and name != self._scenario.initiator and report != "never":
            if (result := await agent.next_result()).outcome == "committed":
                agent.report_work(result.conversation, done=report == "done")

    async def _settle(self) -> None:
        """Wait until every party has seen the end, but not for a review, or for work that is never reported."""
        self._moved_at = time.monotonic()
        patience = max(party.profile.rules.reply_timeout for party in self._scenario.agents.values())
        actors = [agent._hosted().running() for agent in self._agents.values()]
        silent = {self._stage.jid(name) for name, p in self._scenario.agents.items() if p.spec.report == "never"}
        while True:
            parties = [clerk.conversation.party for actor in actors for clerk in actor.node.clerks.values()]
            busy = any(party.commit.busy for party in parties)
            expected = any(
                not (party.table.final(link.state) or link.state.endswith("deferred") or link.state == START)
                and not (link.state == "working" and silent & {link.peer, party.setup.me})
                for party in parties
                if not (party.setup.protocol in MEETINGS and party.result and party.result.outcome == "deferred")
                for link in party.links.values()
            )
            if rota().crowded or any(actor.mailbox for actor in actors):  # Then it is we who are slow.
                self._moved_at = time.monotonic()
            done = not expected and all(actor.quiet for actor in actors)
            if done or time.monotonic() - self._moved_at > (max(patience, _GRACE) if busy else _GRACE):
                return
            await asyncio.sleep(0.01)

    def _see(self, name: str, output: Output) -> None:
        for draft in output.entries:
            data, private = draft.data or {}, draft.private or {}
            self._messages += draft.kind == "sent"
            if draft.kind in ("sent", "received"):
                self._moved_at = time.monotonic()
            if draft.kind in ("exception", "review", "misconduct"):
                cause = ": ".join(filter(None, (data.get("cause") or private.get("cause"), private.get("detail"))))
                code = (data | private)["code"]
                self._incidents.append(
                    Incident(party=name, kind=draft.kind, code=code, cause=cause, item=data.get("item"))
                )
            try:
                if self._watcher:
                    self._watcher(name, draft)
            except Exception:
                self._watcher = None
                logging.getLogger("fipa_negotiation").exception("the run goes on, but cannot be shown")
