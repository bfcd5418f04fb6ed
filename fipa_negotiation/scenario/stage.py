"""A scenario made ready, with its bus, principals and tokens, but with nobody started."""

import importlib
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.runtime.config import AgentConfig, Fellow
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from fipa_negotiation.scenario import provision, seating
from fipa_negotiation.scenario.bus import read_bus
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.open_files import allow_files_for
from fipa_negotiation.scenario.sources import ScenarioSource

if TYPE_CHECKING:
    from fipa_negotiation.runtime.seats import Seats
    from fipa_negotiation.runtime.servers.launch import Server
    from fipa_negotiation.scenario.agents import NegotiatingAgent, NegotiationBehaviour


class Stage:
    """For driving a scenario's parties with behaviours of your own: `async with Stage("freight") as stage`."""

    _run: RunDir
    _reopened = False
    _pace = 0.0
    _terminal: "Seats | None" = None
    """Where a run asks its people, if it is played outside any `seated` block."""

    def __init__(
        self,
        scenario: ScenarioSource,
        *,
        bus: str = "embedded",
        seed: int | None = None,
        out: str | Path | None = None,
        ca_file: str | Path | None = None,
        profiles: Sequence[str] | None = None,
        pace: float = 0,
        _human: Sequence[str] = (),
    ) -> None:
        """`pace` is a pause, in seconds, before each strategy's move. Only the commands can seat a person."""
        written, self._bus, self._out = load_scenario(scenario, profiles), read_bus(str(bus), ca_file), out
        self._human, self._pace = seating.read_humans(_human, written), seating.read_pace(pace)
        self._scenario = seating.seat(written, self._human, self._pace)
        if seed is not None and (not isinstance(seed, int | Integral) or abs(seed) >= 2**53):
            raise InputError(
                "bad-value", f"{brief(seed)} is not a seed", "Use a whole number below 2**53.", field="seed"
            )
        self._seed = self._scenario.seed if seed is None else int(seed)
        self._server: Server | None = None
        self._memory = MemoryBus()
        self._configs: dict[str, AgentConfig] = {}

    @classmethod
    def _reopen(cls, folder: Path, bus: str | None) -> Self:
        """The stage of a finished run, with its parties as they were."""
        stage, run = cls.__new__(cls), RunDir(folder)
        manifest = run.read_manifest()
        stage._bus = read_bus(bus or manifest.bus, manifest.ca_file if bus in (None, manifest.bus) else None)
        if (
            stage._bus.kind != "memory"
            and "xmpp" in (stage._bus.kind, manifest.bus[:4])
            and stage._bus.name != manifest.bus
        ):
            fix = f"Use {manifest.bus} or memory."
            raise InputError(
                "bad-value", "the parties' tokens name JIDs that this bus does not serve", fix, field="bus"
            )
        stage._scenario = seating.seat(provision.saved_scenario(run), seating.saved_humans(run))
        stage._run, stage._reopened = run, True
        stage._server, stage._memory, stage._configs = None, MemoryBus(), {}
        return stage

    async def __aenter__(self) -> Self:
        allow_files_for(len(self._scenario.cast))
        if not self._reopened:
            self._run = provision.claim(self._out, self._scenario)
        try:
            if self._bus.kind not in ("memory", "xmpp"):
                from fipa_negotiation.runtime.servers.launch import Server

                self._server = Server(self._bus.kind)
                self._bus = replace(self._bus, port=self._server.port, ca_file=self._server.ca_file)
            if self._reopened:
                configs = provision.reopen(self._scenario, self._bus, self._run)
            else:
                configs = provision.provision(self._scenario, self._bus, self._seed, self._run)
                seating.save_humans(self._run, self._human)
            agents = self._scenario.agents.items()
            fellows = {configs[name].jid: Fellow(name, party.profile.rules.reply_timeout) for name, party in agents}
            self._configs = {name: replace(one, fellows=fellows, pace=self._pace) for name, one in configs.items()}
            if self._server:
                importlib.import_module("fipa_negotiation.scenario.agents")  # Slow, so while the server starts.
                await self._server.ready()
        except BaseException:
            await self.__aexit__()
            if not self._reopened:
                provision.release(self._run)
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._server:
            self._server.close()

    @property
    def run_dir(self) -> Path:
        return self._run.path

    @property
    def _humans(self) -> tuple[str, ...]:
        """The names of all parties that a person plays."""
        return self._scenario.humans

    @property
    def port(self) -> int:
        return self._bus.port

    def jid(self, party: str) -> str:
        return self._config(party).jid

    def password(self, party: str) -> str:
        login = self._config(party).login
        return login.password if login else ""

    def opening(self) -> dict[str, Any]:
        """The arguments of the `negotiate` call that the scenario describes."""
        scenario = self._scenario
        called = [name for name in scenario.counterparties if name not in scenario.alternates]
        whom: dict[str, Any] = {"counterparties": [self.jid(name) for name in called]}
        if wanted := scenario.parties[scenario.initiator].spec.service:
            whom = {"service": wanted.model_dump()}
        return whom | {
            "alternates": [self.jid(name) for name in scenario.alternates],
            "protocol": scenario.protocol,
            "request": dict(scenario.request),
            "reserve": scenario.reserve,
            "settings": scenario.settings,
            "mediator": self.jid(scenario.mediator.spec.name) if scenario.mediator else None,
        }

    def agent(self, party: str) -> "NegotiatingAgent":
        """A SPADE agent for one party. Start and stop it yourself."""
        from fipa_negotiation.scenario.agents import NegotiatingAgent

        return NegotiatingAgent(self._xmpp_config(party))

    def behaviour(self, party: str) -> "NegotiationBehaviour":
        """One party's negotiation, to add to a stock agent that logs in with `jid`, `password` and `port`."""
        from fipa_negotiation.scenario.agents import NegotiationBehaviour

        return NegotiationBehaviour(self._xmpp_config(party))

    def _any_agent(self, party: str) -> "NegotiatingAgent | MemoryAgent":
        return MemoryAgent(self._config(party), self._memory) if self._bus.kind == "memory" else self.agent(party)

    def _xmpp_config(self, party: str) -> AgentConfig:
        if self._bus.kind == "memory":
            raise InputError("bad-value", "SPADE agents need an XMPP bus", "Use the embedded one.", field="bus")
        return self._config(party)

    def _config(self, party: str) -> AgentConfig:
        if party not in self._configs:
            fix = suggest(party, self._configs) if self._configs else "Enter the stage with `async with` first."
            raise InputError("unknown-party", f"the stage has no party {party!r}", fix)
        return self._configs[party]
