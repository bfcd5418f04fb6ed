"""One NegMAS negotiator in a private `SAOMechanism`, opposite a relay that repeats what the other party did.

The negotiator gets the calls, states and relative times of a native session. The relay has no utility function.
This reaches into `SAOMechanism`, which is why the extra pins NegMAS to one minor version.
"""

from collections.abc import Callable
from inspect import signature
from operator import attrgetter
from typing import Any

from negmas.sao import ResponseType, SAOCallNegotiator, SAOMechanism, SAOResponse, SAOState

from fipa_negotiation.errors import InputError
from fipa_negotiation.preferences.negmas.outcomes import Outcome

# The clock is virtual, so that a slow machine changes no result.
_SECONDS_A_ROUND, _SECONDS_IN_ALL = 0.001, 180.0
_FIELDS = attrgetter(*signature(SAOState).parameters)


class _Relay(SAOCallNegotiator):  # type: ignore[misc]
    move: Any = None

    def __call__(self, state: Any, dest: str | None = None) -> Any:
        move, self.move = self.move, None
        return move or SAOResponse(ResponseType.WAIT, None)


class Session(SAOMechanism):  # type: ignore[misc]
    """With no `rounds`, the deadline is one of time."""

    def __init__(self, negotiator: Any, utility_function: Any, *, opens: bool, rounds: int | None) -> None:
        self._guest, self._relay, self._opens = negotiator, _Relay(name="other party", id="other party"), opens
        self._round, self._share, self._acceptable = 0, 0.0, True
        self._answer: Any = None
        space, seconds = utility_function.outcome_space, None if rounds else _SECONDS_IN_ALL
        super().__init__(outcome_space=space, n_steps=rounds, time_limit=seconds, sync_calls=True, name="bridge")
        for member in (negotiator, self._relay) if opens else (self._relay, negotiator):
            if not self.add(member, ufun=utility_function if member is negotiator else None):
                raise InputError("bad-plugin", f"{type(member).__name__} would not join an SAOMechanism")

    @property
    def over(self) -> bool:
        return bool(self.state.started and not self.state.running)

    def move_deadline(self, rounds: int) -> None:
        """A review or a failed commit adds a round."""
        if self.n_steps is not None and rounds != self.n_steps:
            for interface in (self._internal_nmi, self._shared_nmi, *self._nmis.values()):
                object.__setattr__(interface, "n_steps", rounds)

    def take_turn(self, offer: Outcome | None, acceptable: bool, round_: int, share: float) -> Outcome | bool:
        """Its counter, or True if it accepts, or False if it leaves. `share` is how much of the time has passed."""
        self._acceptable, self._share, self._answer = acceptable, share, None
        # NegMAS ends a session at a rejection with no counter, unless that carries data.
        move = SAOResponse(ResponseType.REJECT_OFFER, offer, None if offer else {"text": "rejected"})
        if not self._opens:
            self._relay.move = move
        elif self.state.started:  # The relay is waiting to end the round before.
            self._relay.move = move
            self.step()
        elif offer:
            self.state.current_offer, self.state.current_proposer, self.state.n_acceptances = offer, self._relay.id, 1
        self.state.step = self._round = min(round_, self.n_steps - 1) if self.n_steps else round_
        self.step()
        self._extra_callbacks = True
        return self._read(self._answer)

    def _read(self, answer: Any) -> Outcome | bool:
        if self.state.agreement is not None:
            return True
        if self.over:
            return False
        if answer.response != ResponseType.REJECT_OFFER or answer.outcome is None:
            cause = f"{type(self._guest).__name__} answered {answer.response.name} with no offer"
            raise InputError("bad-plugin", cause, "A bridged negotiator must offer, accept or end at each turn.")
        return tuple(answer.outcome)

    def on_negotiation_start(self) -> bool:
        self.state.step = self._round
        return True

    @property
    def time(self) -> float:
        if self._internal_nmi.n_steps:
            return float(self.state.step * _SECONDS_A_ROUND)
        return min(self._share, 1 - 1e-9) * _SECONDS_IN_ALL

    @property
    def remaining_time(self) -> float | None:
        return None if self._internal_nmi.n_steps else _SECONDS_IN_ALL - self.time

    @property
    def state4history(self) -> Any:
        # Each round gets new lists, so the deep copy that NegMAS makes would only cost time.
        return SAOState(*_FIELDS(self.state))

    def state_for(self, negotiator: Any) -> Any:
        if negotiator is self._relay:
            return self.state
        state = self.state4history
        state.relative_time = self.relative_time
        return state

    def _safe_counter(self, negotiator: Any, state: Any, *arguments: Any, **named: Any) -> tuple[Any, bool]:
        answer, failed = super()._safe_counter(negotiator, state, *arguments, **named)
        if negotiator is self._relay:
            # A native opponent would not wait, so the negotiator is not told of it.
            self._extra_callbacks = answer.response != ResponseType.WAIT
            return answer, failed
        if answer and answer.response == ResponseType.ACCEPT_OFFER and state.current_offer and not self._acceptable:
            # What it saw, and liked, is the nearest offer within its authority.
            answer = SAOResponse(ResponseType.REJECT_OFFER, state.current_offer)
        self._answer = answer
        return answer, failed

    def _call(self, negotiator: Any, callback: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        """NegMAS swallows an error in a callback. Here one forfeits, unless the session has its result already."""
        if self.state.running:
            return callback(*arguments, **named)
        return super()._call(negotiator, callback, *arguments, **named)
