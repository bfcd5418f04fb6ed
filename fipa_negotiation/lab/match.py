"""One negotiation of a tournament or a sweep, and what is kept of it.

A record depends on its match alone: never on the process that played it, or on what that process played before.
"""

import inspect
import mmap
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from numpy.random import seed as seed_numpy

from fipa_negotiation.lab.loop import Played, play
from fipa_negotiation.lab.notation import label
from fipa_negotiation.ontology.values import Spelling, spell_terms
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.runtime.guard import describe
from fipa_negotiation.scenario.model import Party, Scenario
from fipa_negotiation.wire import Json, dump, printable

NOBODY = -1


class Match(NamedTuple):
    key: str
    """A digest of everything that its result depends on."""
    scenario: int
    seats: tuple[int, ...]
    """A strategy for each party, or none to keep the scenario's own."""
    seed: int


class Record(TypedDict):
    key: str
    outcome: str
    reason: str
    rounds: int | None
    deals: list[tuple[list[str], dict[str, Spelling]]]
    utilities: dict[str, float]
    forfeits: dict[str, str]
    offers: list[list[Any]] | None
    usage: NotRequired[dict[str, Json]]
    """For each party that a language model plays."""


@dataclass(frozen=True)
class Programme:
    """What the numbers in a match refer to."""

    scenarios: Mapping[int, Scenario]
    strategies: Sequence[Plugin] = ()
    offers: bool = False
    timeout: float | None = None

    def patience(self, match: Match, agent: int) -> float:
        """How many seconds one call of that agent's strategy may take."""
        return self.timeout or list(self.scenarios[match.scenario].agents.values())[agent].profile.plugin_timeout

    def strategy(self, match: Match, name: str) -> str:
        """What the strategy of the party, or the mediator, of this name is called."""
        scenario = self.scenarios[match.scenario]
        if match.seats and name in scenario.parties:
            return self.strategies[match.seats[list(scenario.parties).index(name)]].name
        return strategy_of(scenario, name) or name

    def forfeit(self, match: Match, agent: int, cause: str) -> Record:
        """The record of a negotiation that a strategy did not let end."""
        name = list(self.scenarios[match.scenario].agents)[agent]
        return Record(
            key=match.key,
            outcome="no-deal",
            reason="forfeit",
            rounds=None,
            deals=[],
            utilities={},
            forfeits={name: printable(f"strategy {self.strategy(match, name)} failed: {cause}")},
            offers=[] if self.offers else None,
        )


def strategy_of(scenario: Scenario, name: str) -> str | None:
    """As it would be written on a command line. The buyer of a Vickrey RFQ has none."""
    member = scenario.agents[name]
    method = METHODS[scenario.protocol][name != scenario.initiator] if name in scenario.parties else "mediate"
    if method is None:
        return None
    params = member.spec.strategy.params if member.spec.strategy else {}
    return label({"use": member.profile.strategies[method].name, "params": params}).removeprefix(f"{Path.cwd()}/")


class Trace:
    """Where play has got to. It is in shared memory, so it can be read after the process that played has died."""

    MATCH, AGENT, CALLS = range(3)

    def __init__(self) -> None:
        self.cells = memoryview(mmap.mmap(-1, 24)).cast("q")
        self.cells[self.MATCH] = self.cells[self.AGENT] = NOBODY

    def around(self, agent: int, function: Callable[..., Any]) -> Callable[..., Any]:
        cells, who, calls = self.cells, self.AGENT, self.CALLS

        def traced(*arguments: object) -> Any:
            cells[who] = agent
            cells[calls] += 1
            answer = function(*arguments)
            if not hasattr(answer, "__await__"):  # An async strategy has yet to do its work.
                cells[who] = NOBODY
            return answer

        return traced


class _Traced:
    """Stands in for a strategy, so that the trace shows when it has the floor."""

    def __init__(self, make: Callable[[], object], around: Callable[[Callable[..., Any]], Any]) -> None:
        self.__strategy, self.__around = around(make)(), around

    def __getattr__(self, name: str) -> object:
        found = getattr(self.__strategy, name)
        if inspect.isroutine(found):
            setattr(self, name, found := self.__around(found))
        return found


class Referee:
    """Plays matches, one at a time, in this process."""

    def __init__(self, programme: Programme, trace: Trace) -> None:
        self._programme, self._trace = programme, trace
        self._seated: tuple[object, Scenario] | None = None

    def play(self, match: Match) -> Record:
        if self._seated is None or self._seated[0] != (match.scenario, match.seats):
            self._seated = (match.scenario, match.seats), self._seat(match)
        self._trace.cells[Trace.AGENT] = NOBODY
        _seed_shared_generators(match.seed)
        try:
            return self._record(match, play(self._seated[1], match.seed))
        except BaseException as error:
            if (agent := self._trace.cells[Trace.AGENT]) == NOBODY or isinstance(error, KeyboardInterrupt):
                raise
            return self._programme.forfeit(match, agent, describe(error))

    def _seat(self, match: Match) -> Scenario:
        scenario = self._programme.scenarios[match.scenario]
        seated = [self._programme.strategies[index] for index in match.seats]
        agents = {
            name: self._traced(member, index, seated[index] if index < len(seated) else None)
            for index, (name, member) in enumerate(scenario.agents.items())
        }
        mediator = agents.pop(scenario.mediator.spec.name) if scenario.mediator else None
        return replace(scenario, parties=agents, mediator=mediator)

    def _traced(self, member: Party, agent: int, bargainer: Plugin | None) -> Party:
        around = partial(self._trace.around, agent)
        plugins = {**member.profile.strategies, **({"decide": bargainer} if bargainer else {})}
        traced = {
            method: plugin if plugin.built_in else replace(plugin, make=partial(_Traced, plugin.make, around))
            for method, plugin in plugins.items()
        }
        timeout = self._programme.timeout or member.profile.plugin_timeout
        return replace(member, profile=replace(member.profile, strategies=traced, plugin_timeout=timeout))

    def _record(self, match: Match, played: Played) -> Record:
        record = Record(
            key=match.key,
            outcome=played.outcome,
            reason=played.reason,
            rounds=played.rounds,
            deals=[(list(deal.parties), spell_terms(deal.terms)) for deal in played.deals],
            utilities=dict(played.utilities),
            forfeits=dict(played.forfeits),
            offers=[
                [step.round, step.sender, step.act, step.terms and spell_terms(step.terms)] for step in played.steps
            ]
            if self._programme.offers
            else None,
        )
        if played.usage:
            record["usage"] = {name: dump(usage) for name, usage in played.usage.items()}
        return record


def _seed_shared_generators(seed: int) -> None:
    """A strategy should draw from `turn.rng`, but one that draws from these must be repeatable too."""
    random.seed(seed)
    seed_numpy(seed % 2**32)
