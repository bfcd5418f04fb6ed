"""One party's deadline in a bargain, in rounds and in seconds. The earlier of its own and the initiator's binds."""

from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.setup import DEFAULT_ROUNDS, share_of_deadline

_EXTENSIONS = 6  # So that deferring cannot put the deadline off for ever.
_PACED_ROUNDS = 100  # With no round limit, the turns are spread so that about this many fit.


class RoundLimit:
    def __init__(self, rounds: int | None) -> None:
        self.rounds, self._extensions = rounds, 0

    def extend_to(self, needed: int) -> None:
        """After a review or an abort, make room for one more offer, since most deals are struck in the last round."""
        if self.rounds is not None and self.rounds < needed and self._extensions < _EXTENSIONS:
            self.rounds, self._extensions = needed, self._extensions + 1

    def passed(self, round_: int) -> bool:
        return self.rounds is not None and round_ >= self.rounds


class Deadline(RoundLimit):
    def __init__(self, party: Party) -> None:
        super().__init__(party.rules.rounds)
        self._party, self.seconds = party, party.rules.seconds
        self._started = 0.0
        self.suspended: float | None = None

    def start(self, agenda: Agenda | None = None) -> None:
        if agenda:
            self.rounds = min((n for n in (agenda.rounds, self.rounds) if n), default=None)
            self.seconds = min((n for n in (agenda.seconds, self.seconds) if n), default=None)
        if self.rounds is None and self.seconds is None:
            self.rounds = DEFAULT_ROUNDS
        self._started = self._party.now
        self.resume()

    def suspend(self) -> None:
        self.suspended = self._party.now
        self.hold()

    def hold(self) -> None:
        """The clock runs on during a commit, but does not end it."""
        self._party.disarm("deadline")

    def resume(self) -> None:
        party = self._party
        if self.suspended is not None:
            self._started, self.suspended = self._started + party.now - self.suspended, None
        if self.seconds is not None:
            party.wake("deadline", self._started + self.seconds, lambda: party.leave("deadline", "time ran out"))

    def time(self, round_: int) -> float:
        if self.rounds is not None:
            return share_of_deadline(round_, self.rounds)
        assert self.seconds is not None
        # Reach the last concession while there is still time to accept it.
        return min((self._party.now - self._started) / (0.95 * self.seconds), 1.0)

    def pause(self, turns_in_a_round: int) -> float:
        """How long to wait before a turn, where only the clock limits the bargain."""
        assert self.seconds is not None
        return min(self.seconds / (turns_in_a_round * _PACED_ROUNDS), self._party.rules.reply_timeout / 4)
