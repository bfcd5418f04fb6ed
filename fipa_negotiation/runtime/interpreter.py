"""Lets a strategy that thinks in its own ontology play a conversation that is held in another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Reason
from fipa_negotiation.preferences.history import Bid, Step
from fipa_negotiation.protocols.questions import Chosen, ForStrategy, MakeBid, RankBids, TakeTurn
from fipa_negotiation.runtime.guard import PluginError


@dataclass(frozen=True)
class Interpreter:
    translation: Translation

    def question(self, question: ForStrategy) -> ForStrategy:
        """Its terms in our own ontology. Its limits stay as they are."""
        inward = self.translation.inward
        question = replace(question, request=inward(question.request))
        if isinstance(question, TakeTurn):
            history = [self._step(step) for step in question.history]
            return replace(question, offer=question.offer and inward(question.offer), history=history)
        if isinstance(question, RankBids):
            return replace(question, bids=[Bid(bid.bidder, inward(bid.terms)) for bid in question.bids])
        assert isinstance(question, MakeBid)
        return replace(question, reserve=question.reserve and inward(question.reserve))

    def answer(self, chosen: Chosen) -> Chosen:
        try:
            terms = chosen.terms and self.translation.outward(chosen.terms)
        except InputError as error:
            raise PluginError(f"made an offer that its mapping cannot translate: {error.cause}") from None
        return replace(chosen, terms=terms, reasons=_renamed(chosen.reasons, self.translation.outward_name))

    def _step(self, step: Step) -> Step:
        terms = step.terms and self.translation.inward(step.terms)
        return replace(step, terms=terms, reasons=_renamed(step.reasons, self.translation.inward_name))


def _renamed(reasons: Iterable[Reason], rename: Callable[[str], str | None]) -> tuple[Reason, ...]:
    return tuple(Reason(name, reason.direction) for reason in reasons if (name := rename(reason.term)))
