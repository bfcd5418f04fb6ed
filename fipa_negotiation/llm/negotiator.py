"""`strategy: llm`. A move is made as the model wrote it, within the guards, or else the fallback makes its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fipa_negotiation.llm.failure import ModelError
from fipa_negotiation.llm.fallback import Fallback
from fipa_negotiation.llm.guards import REFUSAL, Guards, has_figure
from fipa_negotiation.llm.model import LanguageModel, Meter
from fipa_negotiation.llm.moves import Form, Move
from fipa_negotiation.llm.prompt import instructions, prompt
from fipa_negotiation.llm.seat import SeatSpec
from fipa_negotiation.llm.shape import Shape
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.allowance import Allowance, Metered
from fipa_negotiation.preferences.strategy import Accept, Call, Choice, Offer, Reject, Spoken, Turn, Withdraw
from fipa_negotiation.preferences.usage import NO_CHOICE, Usage
from fipa_negotiation.protocols.catalog import CONTRACT_NETS
from fipa_negotiation.wire import Json

_PLAIN_ACTS: dict[str, type[Choice]] = {"accept": Accept, "reject": Reject, "withdraw": Withdraw}
_UNANSWERED = ("timeout", "rate-limited", "http-error", "unreachable")


@dataclass
class _Trial:
    """Reads the model's answers for one move."""

    form: Form
    guards: Guards
    refusals: int = 0
    refused_last: bool = False

    def read(self, answer: Json) -> tuple[Move, Choice]:
        self.refused_last = False
        move = self.form.read(answer)
        choice = Offer(self.guards.whole(move.terms)) if move.act == "offer" else _PLAIN_ACTS[move.act]()
        if not self.guards.allow(choice) or self.guards.is_gift(move.terms):
            self.refusals, self.refused_last = self.refusals + 1, True
            raise ValueError(REFUSAL)
        return move, choice


class ModelNegotiator:
    def __init__(self, spec: SeatSpec, fallback_name: str, fallback: Callable[[], Any]) -> None:
        self._spec, self._model = spec, LanguageModel(spec)
        self._fallback_name, self._fallback = fallback_name, Fallback(fallback)
        self._written: list[tuple[Terms, Terms]] = []
        """Each offer of the model's own, whole and as it wrote it."""

    async def decide(self, turn: Turn, allowance: Allowance) -> Metered:
        return await self._move(Guards.of(turn, self._spec), allowance)

    async def bid(self, call: Call, allowance: Allowance) -> Metered:
        if call.protocol not in CONTRACT_NETS:
            choice = Withdraw(rationale=f"a model does not bid under {call.protocol}")
            return Metered(choice, Usage(fallbacks={NO_CHOICE: 1}))
        return await self._move(Guards.of(call, self._spec), allowance)

    async def _move(self, guards: Guards, allowance: Allowance) -> Metered:
        if not guards.has_room:
            return self._fall_back(guards, allowance, Usage(), NO_CHOICE, "the party has no offer to make")
        if allowance.interrupted:
            return self._fall_back(guards, allowance, Usage(), "restart", "the agent stopped during this move")
        spec, used = self._spec, allowance.used
        meter = Meter(spec.max_calls - used.calls, spec.max_tokens - used.input_tokens - used.output_tokens)
        trial = _Trial(form := Form.of(guards.situation, guards.open_terms, spec), guards)
        try:
            move, choice = await self._model.ask(
                instructions(guards.situation, form, spec),
                prompt(guards.situation, form, allowance.theirs, self._recall),
                Shape("move", form.schema, trial.read, explained=True),
                meter=meter,
                seconds=allowance.seconds,
                answer_tokens=spec.answer_tokens,
            )
        except ModelError as error:
            usage = replace(_usage(meter), last_error=error.summary if error.kind in _UNANSWERED else None)
            if error.kind == "invalid" and trial.refused_last:
                return self._fall_back(guards, allowance, usage, "guard", "the guards refused the model's last answer")
            return self._fall_back(guards, allowance, usage, error.kind, error.cause)
        return Metered(self._adopt(move, choice, trial), replace(_usage(meter), own_moves=1))

    def _adopt(self, move: Move, choice: Choice, trial: _Trial) -> Choice:
        self._fallback.forget()
        if isinstance(choice, Offer):
            self._written.append((trial.guards.whole(move.terms), move.terms))
        # A refusal has told the model something about a limit, which it could now put into words.
        dropped = move.remark and (trial.refusals or has_figure(move.remark, trial.guards.situation.ontology))
        rationale = f"the model chose it{', and its remark was dropped' if dropped else ''}: {move.reasoning}"
        if isinstance(choice, Spoken) and not dropped:
            choice = replace(choice, remark=move.remark)
        return replace(choice, threshold=trial.guards.floor, rationale=rationale)

    def _fall_back(self, guards: Guards, allowance: Allowance, usage: Usage, cause: str, why: str) -> Metered:
        choice = self._fallback.move(guards, after_model=allowance.used.own_moves > 0)
        name = f" {self._fallback_name}" if isinstance(guards.situation, Turn) else ""
        rationale = f"the fallback{name} chose it ({choice.rationale}), since {why}"
        choice = replace(choice, threshold=guards.floor, rationale=rationale)
        return Metered(choice, replace(usage, fallbacks={cause: 1}))

    def _recall(self, offer: Terms) -> Terms | None:
        return next((written for whole, written in reversed(self._written) if whole == offer), None)


def _usage(meter: Meter) -> Usage:
    return Usage(meter.calls, meter.answers, meter.input_tokens, meter.output_tokens)
