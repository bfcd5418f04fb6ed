"""Runs one seed: builds its world, lets it come to rest, and checks what is left."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fipa_negotiation.simulation.aftermath import Aftermath
from fipa_negotiation.simulation.agent import Agent
from fipa_negotiation.simulation.callers import Caller, Works
from fipa_negotiation.simulation.checks import CHECKS, ENDINGS
from fipa_negotiation.simulation.company import Company
from fipa_negotiation.simulation.faults import Faults, Mix, draw_mix
from fipa_negotiation.simulation.loop import Schedule
from fipa_negotiation.simulation.network import Network
from fipa_negotiation.simulation.plan import DAY, Plan
from fipa_negotiation.simulation.records import Record
from fipa_negotiation.simulation.reviewer import Reviewer
from fipa_negotiation.simulation.surroundings import Surroundings, Violation
from fipa_negotiation.simulation.trace import Trace
from fipa_negotiation.simulation.upsets import Upsets
from fipa_negotiation.simulation.worlds import draw_plan
from fipa_negotiation.store.journal import Store

_MOST_STEPS, _MOST_DAYS = 40_000, 90
_MEMORY = "/dev/shm"


@dataclass(frozen=True)
class Run:
    seed: int
    violations: list[Violation]
    faults: Counter[str]
    outcomes: Counter[str]
    """How each negotiation ended for its initiator."""
    reached: Counter[str]
    """The situations that arose on the way."""
    points: int
    """How many times an agent could have crashed."""
    trace: list[str]


def draw(seed: int) -> tuple[Plan, Mix]:
    return draw_plan(Random(f"plan {seed}")), draw_mix(Random(f"mix {seed}"))


def run_seed(seed: int, *, traced: bool = False, plan: Plan | None = None, mix: Mix | None = None) -> Run:
    """The plan and the mix of faults are drawn from the seed, unless they are given."""
    own_plan, own_mix = draw(seed)
    plan, mix = plan or own_plan, mix or own_mix
    rng, schedule = Random(f"run {seed}"), Schedule()
    trace = Trace(schedule, wanted=traced)
    for part in (*plan.members, *plan.openings) if traced else ():
        trace.add("", repr(part))
    with ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="fipa-", dir=_MEMORY if os.access(_MEMORY, os.W_OK) else None)
        around = Surroundings(schedule, rng, Faults(mix, rng, trace), trace, Path(stack.enter_context(folder)))
        stack.enter_context(_logging_to(around))
        after = _play(plan, around, stack)
        for name, check in CHECKS.items():
            for cause in check(after):
                around.violated(name, cause)
    ends = [thread.outcome or "open" for record, name, thread in after.threads() if record.opened(name)]
    faults = around.faults
    return Run(
        seed, around.violations, faults.counts, Counter(ends), Counter(_reached(after)), faults.points, trace.lines
    )


def _play(plan: Plan, around: Surroundings, stack: ExitStack) -> Aftermath:
    network, reviewer, works, upsets = Network(around), Reviewer(around), Works(around), Upsets(around)
    companies = {name: Company(name, around) for name in dict.fromkeys(member.company for member in plan.members)}
    roots, agents = [company.root for company in companies.values()], {}
    for member in plan.members:
        company = companies[member.company]
        agent = agents[member.name] = Agent(member, company, company.equip(member, roots), network, around)
        stack.callback(agent.dispose)
        agent.watchers += reviewer.watch, works.watch, upsets.watch
        upsets.set_clock(agent)
        upsets.plan_unlisting(agent)
        upsets.plan_offers(agent)
        agent.start()
    callers = [Caller(f"order-{number}", opening, agents, around) for number, opening in enumerate(plan.openings, 1)]
    if not around.schedule.run(_MOST_STEPS, _MOST_DAYS * DAY):
        around.violated("termination", f"it does not come to rest within {_MOST_STEPS} steps and {_MOST_DAYS} days")
    with Store(around.store) as store:
        records = {agent.jid: Record(agent, store) for agent in agents.values()}
    return Aftermath(records, list(network.moves.values()), network.plain, callers, reviewer.consents)


def _reached(after: Aftermath) -> Iterator[str]:
    for record, name, thread in after.threads():
        yield from (outcome for outcome in dict.fromkeys(thread.outcomes) if outcome not in ENDINGS)
        if thread.deals and record.opened(name):
            yield f"deal by {record.cards[name]['protocol']}"
            yield from ["deal through a directory"] * bool(record.agent.member.directory)
            yield from ["several winners"] * (len(thread.deals) > 1)
            if any(unsigned := [bool(deal.unsigned_by) for deal in thread.deals]):
                yield "plain deal" if all(unsigned) else "plain and signed deals together"
        yield from ["deal after review"] * bool(thread.deals and after.consents_in(record.jid, name))
    for record in after.records.values():
        yield from (f"review of {item['code']}" for item in record.items)
        yield from (f"ruling to {entry['data']['verdict']}" for entry in record.of_kind("ruling"))


class _Listener(logging.Handler):
    """An exception that an agent logs and gets over is a bug all the same."""

    def __init__(self, around: Surroundings) -> None:
        super().__init__()
        self._around = around

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self._around.violated("internal-error", f"{record.getMessage()}: {record.exc_info[1]!r}")


@contextmanager
def _logging_to(around: Surroundings) -> Iterator[None]:
    logger = logging.getLogger("fipa_negotiation")
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [_Listener(around)], False
    try:
        yield
    finally:
        logger.handlers, logger.propagate = before
