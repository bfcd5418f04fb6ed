"""Plays one negotiation with the same parties as the runtime, in virtual time.

Nothing is signed, encoded, journalled or lost. A party goes by its name, where a bus would give it a JID.
Time stands still until nobody has anything left to say, so it ends as it would on a bus that took no time.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from fipa_negotiation.acl.content import Accept, Counter, NotUnderstood, Propose, Reject
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.lab.notary import TrustingNotary
from fipa_negotiation.lab.seat import Seat, mandate_of
from fipa_negotiation.lab.unattended import check_unattended
from fipa_negotiation.lab.watch import borrowed_alarm
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.questions import ForStrategy
from fipa_negotiation.protocols.vocabulary import Answered, Ask, Event, Note, Outcome, Start, Timer
from fipa_negotiation.runtime.result import utility_of
from fipa_negotiation.scenario.model import Scenario


@dataclass(frozen=True, slots=True)
class PlayedStep:
    round: int
    """Counted from 1, as `Played.rounds` is."""
    sender: str
    act: str
    terms: Terms | None
    reasons: tuple[Reason, ...]


@dataclass(frozen=True, slots=True)
class Played:
    outcome: Outcome
    reason: str
    deals: tuple[Deal, ...]
    utilities: Mapping[str, float]
    """For each party with preferences, after its discount. One that has no deal gets its reservation value."""
    rounds: int
    forfeits: Mapping[str, str]
    """Each party whose strategy crashed or cheated, with what it did."""
    moves: Sequence[Move]
    """Every message, in the order of sending."""
    sent_in: Sequence[int] = field(default=(), repr=False)
    """The round of each message."""
    usage: Mapping[str, Usage] = field(default_factory=dict)
    """For each party that a language model plays."""

    @property
    def steps(self) -> list[PlayedStep]:
        """Each `propose`, `counter`, `accept` and `reject` once. They are worked out on every use."""
        # A chair sends one move to each guest.
        sent = {id(move.content): (move, round_) for move, round_ in zip(self.moves, self.sent_in, strict=False)}
        return [
            PlayedStep(round_, move.sender, said.act, getattr(said, "terms", None), getattr(said, "reasons", ()))
            for move, round_ in sent.values()
            if isinstance(said := move.content, Propose | Counter | Accept | Reject)
        ]


def with_participants(scenario: Scenario) -> list[str]:
    """The parties whose downstream participants `play` leaves out. On a bus, those could vote a deal down."""
    return [name for name, member in scenario.agents.items() if member.systems.participants]


def play(scenario: Scenario, seed: int) -> Played:
    moves: list[Move] = []
    agents = scenario.agents
    notary = TrustingNotary(moves, {name: mandate_of(name, member).chain for name, member in agents.items()})
    plugins = (plugin for member in agents.values() for plugin in member.profile.strategies.values())
    if not (built_in := all(plugin.built_in for plugin in plugins)):
        check_unattended(scenario)
    with ExitStack() as stack:
        alarm = None if built_in else stack.enter_context(borrowed_alarm())
        seats = {}
        for name in agents:
            seats[name] = Seat(scenario, name, seed, notary, alarm)
            stack.callback(seats[name].close)
        exchange = _Exchange(seats, moves)
        exchange.run(seats[scenario.initiator])
    first = seats[scenario.initiator].party
    assert first.result is not None
    deals, rounds, result = tuple(first.deals.values()), first.rounds, first.result
    utilities = _utilities(scenario, deals, rounds)
    usage = {} if built_in else {name: seats[name].strategist.usage for name in scenario.models}
    return Played(
        result.outcome, result.reason, deals, utilities, rounds, exchange.forfeits, moves, exchange.sent_in, usage
    )


class _Exchange:
    def __init__(self, seats: Mapping[str, Seat], moves: list[Move]) -> None:
        self._seats, self._moves = seats, moves
        self._queue: deque[tuple[Seat, Event]] = deque()
        self.forfeits: dict[str, str] = {}
        self.sent_in: list[int] = []

    def run(self, first: Seat) -> None:
        """Until the initiator has a result and all is quiet. A review is not waited for."""
        seats, now = self._seats.values(), 0.0
        self._queue.append(
            (first, Start({jid: self._seats[jid].token for jid in first.party.setup.counterparties}, {}))
        )
        self._drain(now)
        while first.party.result is None:
            timers = [(due, seat) for seat in seats if (due := seat.party.wake_at) is not None]
            due, seat = min(timers, key=lambda timer: timer[0])
            self._queue.append((seat, Timer()))
            self._drain(now := max(now, due))

    def _drain(self, now: float) -> None:
        queue, seats, moves, sent_in = self._queue, self._seats, self._moves, self.sent_in
        while queue:
            seat, event = queue.popleft()
            try:
                effects = seat.party.handle(event, now)
            except CheckError as error:
                self._refuse(event, error)
                continue
            for effect in effects:
                if type(effect) is Ask:
                    if isinstance(question := effect.question, ForStrategy):
                        queue.append((seat, Answered(effect.number, seat.strategist.choose_now(question))))
                    else:
                        queue.append((seat, Answered(effect.number, seat.desk.answer(question))))
                elif type(effect) is Move:
                    effect.id = effect.jws = f"{len(moves)}"
                    effect.token = seat.token
                    moves.append(effect)
                    sent_in.append(seat.party.rounds)
                    queue.append((seats[effect.receiver], effect))
                elif isinstance(effect, Note) and effect.data.get("code") == "strategy-failed":
                    detail = (effect.private or {}).get("detail")
                    self.forfeits.setdefault(seat.jid, ": ".join(filter(None, (effect.data["cause"], detail))))

    def _refuse(self, event: Event, error: CheckError) -> None:
        if not isinstance(event, Move):
            raise error
        # A party checks its own moves against the table, so one that is illegal on arrival has crossed another.
        if error.code not in ("illegal-move", "stale") and not isinstance(event.content, NotUnderstood):
            refusal = NotUnderstood(error.code, error.cause, error.fix)
            move = Move(event.receiver, event.sender, refusal, event.id, token=self._seats[event.receiver].token)
            self._moves.append(move)
            self.sent_in.append(self._seats[event.receiver].party.rounds)
            self._queue.append((self._seats[event.sender], move))


def _utilities(scenario: Scenario, deals: Sequence[Deal], rounds: int) -> dict[str, float]:
    utilities = {}
    for name, member in scenario.parties.items():
        profile, own = member.profile, tuple(deal for deal in deals if name in deal.parties)
        utility = utility_of(own, profile.preferences.in_context(profile.context), profile.rules, rounds)
        if utility is not None:
            utilities[name] = utility
    return utilities
