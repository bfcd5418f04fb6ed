"""The network between the agents. Without a fault, it delivers each pair's messages once and in order."""

from typing import Protocol

from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.simulation.surroundings import Surroundings
from fipa_negotiation.simulation.trace import label


class Endpoint(Protocol):
    @property
    def up(self) -> bool: ...

    def receive(self, body: str, sender: str) -> None: ...

    def bounced(self, peer: str) -> None: ...

    def reconnected(self) -> None: ...


class Network:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self.endpoints: dict[str, Endpoint] = {}
        self.moves: dict[str, Frame] = {}
        """Every move that left an agent, by its signed bytes."""
        self._cut_until: dict[tuple[str, str], float] = {}
        self._last_arrival: dict[tuple[str, str], float] = {}

    def send(self, frame: Frame, *, committing: bool) -> None:
        around, envelope = self._around, frame.envelope
        schedule, faults, route = around.schedule, around.faults, (envelope.sender, envelope.receiver)
        about = label(envelope) if around.trace.wanted else ""

        def strikes(kind: str) -> bool:
            return faults.strikes(kind, envelope.sender, committing=committing, about=about)

        if envelope.seq:
            self.moves.setdefault(frame.jws, frame)
        if (both_ways := strikes("partition")) or strikes("one-way-partition"):
            self._cut(route, both_ways)
        cut = self._cut_until.get(route, 0) > schedule.now
        around.trace.add(envelope.sender, f"sends {about}{', into a partition' * cut}")
        if cut or strikes("drop"):
            return
        wait = max(around.rng.uniform(0.002, 0.03), self._last_arrival.get(route, 0) - schedule.now + 1e-6)
        if strikes("delay"):
            wait += faults.duration()
        elif strikes("reorder"):
            wait += around.rng.uniform(0.03, 0.6)
        else:
            self._last_arrival[route] = schedule.now + wait
        schedule.after(wait, self._arrive, frame)
        if strikes("duplicate"):
            schedule.after(around.rng.choice((wait, faults.duration())), self._arrive, frame)

    def _cut(self, route: tuple[str, str], both_ways: bool) -> None:
        around, seconds = self._around, self._around.faults.duration()
        routes = [route, (route[1], route[0])]
        for one in routes if both_ways else [around.rng.choice(routes)]:
            self._cut_until[one] = max(self._cut_until.get(one, 0), around.schedule.now + seconds)
        if around.rng.random() < 0.3:  # Only a break in its own connection is one that an agent learns of.
            around.schedule.after(seconds, self.endpoints[route[0]].reconnected)

    def _arrive(self, frame: Frame) -> None:
        """For an agent that is down, a server may keep a message, bounce it or lose it."""
        around, sender, receiver = self._around, frame.envelope.sender, frame.envelope.receiver
        if self.endpoints[receiver].up:
            self.endpoints[receiver].receive(frame.box or frame.jws, sender)
        elif (fate := around.rng.random()) < 0.4:
            around.schedule.after(around.faults.duration(), self._arrive, frame)
        elif fate < 0.5:
            self.endpoints[sender].bounced(receiver)
