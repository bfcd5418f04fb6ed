"""Plays a scenario from its first hello to its record."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from fipa_negotiation.documents import writer
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.protocols.vocabulary import WorkReport
from fipa_negotiation.runtime.blocking import run_blocking
from fipa_negotiation.runtime.result import Result, utility_of
from fipa_negotiation.scenario import provision
from fipa_negotiation.scenario.load import ScenarioSource
from fipa_negotiation.scenario.outcome import Incident, RunDeal, RunResult
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import VERSION

Watcher = Callable[[str, Draft], None]  # Told of each journal entry, with its party's name, once it is durable.

_LOGINS_AT_ONCE = 8
_GRACE = 5.0  # How long stragglers get, once the initiator has its result.


async def run_scenario_async(
    scenario: ScenarioSource,
    *,
    bus: str = "embedded",
    seed: int | None = None,
    out: str | Path | None = None,
    ca_file: str | Path | None = None,
) -> RunResult:
    """Run a scenario, given as a bundled name, a path or a mapping."""
    return await play(Stage(scenario, bus=bus, seed=seed, out=out, ca_file=ca_file))


def run_scenario(
    scenario: ScenarioSource,
    *,
    bus: str = "embedded",
    seed: int | None = None,
    out: str | Path | None = None,
    ca_file: str | Path | None = None,
) -> RunResult:
    """Run a scenario and wait for it. This also works where a loop is running, as in a notebook."""
    return run_blocking(run_scenario_async(scenario, bus=bus, seed=seed, out=out, ca_file=ca_file))


async def play(stage: Stage, watcher: Watcher | None = None) -> RunResult:
    async with stage:
        return await _Run(stage, watcher).play()


class _Run:
    def __init__(self, stage: Stage, watcher: Watcher | None) -> None:
        self._stage, self._scenario, self._watcher = stage, stage._scenario, watcher
        self._agents = {name: stage._any_agent(name) for name in self._scenario.parties}
        self._names = {stage.jid(name): name for name in self._agents}
        self._incidents: list[Incident] = []
        self._messages = 0
        for name, agent in self._agents.items():
            agent._watch = partial(self._see, name)

    async def play(self) -> RunResult:
        begun, workers = False, []
        try:
            await self._start_all()
            begun = True
            workers = [asyncio.create_task(self._do_work(name)) for name in self._agents]
            result = await self._agents[self._scenario.initiator].negotiate(**self._stage.opening())
            await self._settle()
            reports = self._agents[self._scenario.initiator]._reports(result.conversation)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, *(agent.stop() for agent in self._agents.values()), return_exceptions=True)
            if not begun:
                provision.release(self._stage._run)
        return self._conclude(result, reports)

    async def _start_all(self) -> None:
        slots = asyncio.Semaphore(_LOGINS_AT_ONCE)

        async def start(name: str) -> None:
            async with slots:
                await self._agents[name].start()

        try:
            async with asyncio.TaskGroup() as group:
                for name in self._agents:
                    group.create_task(start(name))
        except* NegotiationError as errors:
            first = errors.exceptions[0]
        else:
            return
        raise first

    async def _do_work(self, name: str) -> None:
        """In a scenario the work takes no time, so a contract net's winner reports at once."""
        agent, report = self._agents[name], self._scenario.parties[name].spec.report
        while self._scenario.protocol == "contract-net" and name != self._scenario.initiator and report != "never":
            if (result := await agent.next_result()).outcome == "committed":
                agent.report_work(result.conversation, done=report == "done")

    async def _settle(self) -> None:
        """Wait until every party has seen the end, but not for a review, or for work that is never reported."""
        began = time.monotonic()
        patience = max(party.draft.profile.rules.reply_timeout for party in self._scenario.parties.values())
        actors = [agent._running() for agent in self._agents.values()]
        silent = {self._stage.jid(name) for name, p in self._scenario.parties.items() if p.spec.report == "never"}
        while True:
            parties = [clerk.conversation.party for actor in actors for clerk in actor.node.clerks.values()]
            busy = any(party.commit.busy for party in parties)
            expected = any(
                not (party.table.final(link.state) or link.state.endswith("deferred"))
                and not (link.state == "working" and silent & {link.peer, party.setup.me})
                for party in parties
                for link in party.links.values()
            )
            done = not expected and all(actor.quiet for actor in actors)
            if done or time.monotonic() - began > (max(patience, _GRACE) if busy else _GRACE):
                return
            await asyncio.sleep(0.01)

    def _see(self, name: str, draft: Draft) -> None:
        data, private = draft.data or {}, draft.private or {}
        self._messages += draft.kind == "sent"
        if draft.kind in ("exception", "review", "misconduct"):
            cause = ": ".join(
                part for part in (data.get("cause") or private.get("cause"), private.get("detail")) if part
            )
            self._incidents.append(Incident(party=name, kind=draft.kind, code=(data | private)["code"], cause=cause))
        if self._watcher:
            try:
                self._watcher(name, draft)
            except Exception:
                self._watcher = None
                logging.getLogger("fipa_negotiation").exception("the run goes on, but cannot be shown")

    def _conclude(self, result: Result, reports: Mapping[str, WorkReport]) -> RunResult:
        run, deals = self._stage._run, []
        for number, (deal, certificate) in enumerate(zip(result.deals, result.certificates, strict=True), 1):
            path = run.certificates.absolute() / f"deal-{number}.json"
            writer.create(path, writer.pretty(certificate))
            report = next((reports[jid] for jid in deal.parties if jid in reports), None)
            deals.append(
                RunDeal(
                    parties=tuple(self._names[jid] for jid in deal.parties),
                    terms=dict(deal.terms),
                    value=deal.value,
                    currency=deal.currency,
                    certificate=path,
                    work=None if report is None else "done" if report.done else "failed",
                )
            )
        outcome = RunResult(
            outcome=result.outcome,
            reason=self._by_name(result.reason),
            deals=tuple(deals),
            utilities=self._utilities(result),
            rounds=result.rounds,
            messages=self._messages,
            incidents=tuple(self._incidents),
            run_dir=run.path.absolute(),
        )
        writer.create(run.result_file, writer.pretty({"v": VERSION} | outcome.to_json()))
        return outcome

    def _utilities(self, result: Result) -> dict[str, float]:
        utilities = {}
        for jid, name in self._names.items():
            profile = self._scenario.parties[name].draft.profile
            own = tuple(deal for deal in result.deals if jid in deal.parties)
            if (utility := utility_of(own, profile.preferences.in_context(profile.context))) is not None:
                utilities[name] = utility
        return utilities

    def _by_name(self, text: str) -> str:
        for jid in sorted(self._names, key=len, reverse=True):
            text = text.replace(jid, self._names[jid])
        return text
