"""Stands between one conversation and its strategy: shows it the situation, and reads its answer."""

import math
import operator
from decimal import Decimal
from random import Random
from types import MappingProxyType
from typing import Any, Self, cast, get_args

from fipa_negotiation.errors import NegotiationError, brief
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Direction, Ranges, Reason, Terms, intersect, pinned
from fipa_negotiation.preferences import strategy
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.protocols.catalog import method_of
from fipa_negotiation.protocols.questions import Chosen, ForStrategy, MakeBid, Mediate, RankBids, TakeTurn
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime.case import Case, preferences_of
from fipa_negotiation.runtime.config import Plugin, Profile
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.runtime.interpreter import Interpreter
from fipa_negotiation.wire import printable

Shown = strategy.Situation | strategy.Mediation

_ANSWERS: dict[type, dict[type, Any]] = {
    strategy.Turn: {
        strategy.Offer: "offer",
        strategy.Accept: "accept",
        strategy.Reject: "reject",
        strategy.Withdraw: "withdraw",
    },
    strategy.Call: {strategy.Offer: "offer", strategy.Withdraw: "withdraw"},
    strategy.Bids: {strategy.Ranking: "rank"},
    strategy.Mediation: {strategy.Offer: "offer", strategy.Pass: "pass", strategy.Withdraw: "withdraw"},
}


class Strategist:
    def __init__(
        self, setup: Setup, ontology: Ontology, profile: Profile | None, translation: Translation | None = None
    ) -> None:
        self._method = method_of(setup) or ""
        self.plugin = profile.strategies[self._method] if profile else Plugin(setup.strategy, _unconfigured, True)
        self._setup, self._preferences = setup, preferences_of(profile, setup.context)
        self._timeout = profile.plugin_timeout if profile else 0
        self._ontology = profile.ontology if profile else ontology
        self._interpreter = Interpreter(translation, setup.protocol) if translation else None
        self._rng = Random(f"{profile.seed}/{profile.name}" if profile and profile.seed is not None else None)
        self._instance: Any = None
        self._room: tuple[tuple[object, ...], Ranges, Space] | None = None

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.conversation.setup, case.conversation.ontology, case.profile, case.translation)

    def choose_now(self, question: ForStrategy) -> Chosen:
        """On the caller's own thread, and with no time limit."""
        try:
            self._instance = self._instance or self.plugin.make()
            situation = self._show(question)
            return self._read(situation, getattr(self._instance, self._method)(situation))
        except Exception as error:
            return _failure(error)

    async def choose(self, question: ForStrategy) -> Chosen:
        try:
            if self._instance is None:
                self._instance = await guarded(self.plugin.make, timeout=self._timeout)
            method, situation = getattr(self._instance, self._method), self._show(question)
            return self._read(situation, await guarded(method, situation, timeout=self._timeout))
        except Exception as error:
            return _failure(error)

    def _show(self, question: ForStrategy) -> Shown:
        if isinstance(question, Mediate):
            return strategy.Mediation(
                me=self._setup.me,
                ontology=self._ontology,
                request=question.request,
                rng=self._rng,
                protocol=self._setup.protocol,
                parties=question.parties,
                allowed=MappingProxyType(question.allowed),
                history=tuple(question.history),
                round=question.round,
                time=question.time,
                last=question.last,
            )
        # A review or a renewed token changes the room.
        walls = question.limits, question.request, question.their_limits if isinstance(question, TakeTurn) else None
        if self._room is None or any(map(operator.is_not, walls, self._room[0])):
            self._room = walls, *self._make_room(question)
        _, bounds, space = self._room
        acceptable = isinstance(question, TakeTurn) and _acceptable(question)
        if self._interpreter:
            question = self._interpreter.question(question)
        common: dict[str, Any] = {
            "me": self._setup.me,
            "ontology": self._ontology,
            "preferences": self._preferences,
            "bounds": bounds,
            "request": question.request,
            "rng": self._rng,
        }
        if isinstance(question, TakeTurn):
            offer = question.offer
            return strategy.Turn(
                **common,
                space=space,
                offer=offer,
                acceptable=acceptable,
                history=tuple(question.history),
                round=question.round,
                time=question.time,
                last=question.last,
                parties=question.parties,
                voting=question.voting,
            )
        if isinstance(question, RankBids):
            return strategy.Bids(**common, bids=tuple(question.bids))
        assert isinstance(question, MakeBid)
        reserve = next((price for price in (question.reserve or {}).values() if isinstance(price, Decimal)), None)
        protocol, buyer = self._setup.protocol, question.buyer
        return strategy.Call(
            **common, space=space, protocol=protocol, buyer=buyer, divisible=question.divisible, reserve=reserve
        )

    def _make_room(self, question: ForStrategy) -> tuple[Ranges, Space]:
        request, initiator = question.request, bool(self._setup.counterparties)
        request = self._interpreter.request(request) if self._interpreter else request
        inward = self._interpreter.translation.inward_ranges if self._interpreter else MappingProxyType
        own = intersect(bounds := question.limits.ranges(request if initiator else {}), pinned(request))
        if isinstance(question, TakeTurn):
            # An offer beyond the other side's visible authority can only be refused or deferred.
            shared = intersect(own, question.their_limits.ranges({} if initiator else request))
            space = Space(self._ontology, self._preferences, inward(shared))
            if not space.empty and space.best >= self._preferences.reservation:
                return inward(bounds), space
        return inward(bounds), Space(self._ontology, self._preferences, inward(own))

    def _read(self, situation: Shown, choice: Any) -> Chosen:
        answers = _ANSWERS[type(situation)]
        if (act := answers.get(type(choice))) is None:
            raise PluginError(f"returned {brief(choice)}, not {' or '.join(kind.__name__ for kind in answers)}")
        offer = situation.offer if isinstance(situation, strategy.Turn) else None
        terms = self._complete(situation, choice) if act == "offer" else None
        judged = terms or offer
        threshold = None if choice.threshold is None else float(choice.threshold)
        chosen = Chosen(
            act,
            terms,
            self._reasons(choice, offer, terms) if offer and act in ("offer", "reject") else (),
            _ranking(situation, choice) if isinstance(situation, strategy.Bids) else (),
            self._preferences.utility(judged) if judged and self._preferences.scores else None,
            threshold if threshold is not None and math.isfinite(threshold) else None,
            choice.rationale if self.plugin.built_in else printable(str(choice.rationale)),
        )
        return self._interpreter.answer(chosen) if self._interpreter else chosen

    def _complete(self, situation: Shown, offer: strategy.Offer) -> Terms:
        if self.plugin.built_in and isinstance(situation, strategy.Turn | strategy.Mediation):
            return cast(Terms, offer.terms)  # Straight from the space, so whole and on the grid.
        try:
            fixed = self._interpreter.fallbacks if self._interpreter else {}
            terms = self._ontology.with_defaults({**fixed, **situation.request, **self._ontology.parse(offer.terms)})
        except NegotiationError as error:
            raise PluginError(f"made an invalid offer: {error.cause}. {error.fix}") from None
        if missing := self._ontology.missing(terms):
            raise PluginError(f"made an offer without {', '.join(missing)}")
        return terms

    def _reasons(
        self, choice: strategy.Offer | strategy.Reject, offer: Terms, terms: Terms | None
    ) -> tuple[Reason, ...]:
        if choice.reasons is None:
            return self._preferences.objections(offer, terms)
        for reason in (reasons := tuple(dict.fromkeys(choice.reasons))):
            if not isinstance(reason, Reason) or reason.direction not in get_args(Direction):
                raise PluginError(f"gave {brief(reason)}, not Reason(term, 'lower', 'higher' or 'different')")
            if reason.term not in self._ontology.terms:
                raise PluginError(f"gave a reason about {brief(reason.term)}, which is not a term")
        return tuple(Reason(reason.term, reason.direction) for reason in reasons)


def _acceptable(turn: TakeTurn) -> bool:
    return turn.offer is not None and not turn.blocked and not turn.limits.out_of_bounds(turn.offer)


def _unconfigured() -> None:
    raise PluginError("is gone: no profile of the agent fits this conversation any more")


def _ranking(bids: strategy.Bids, choice: strategy.Ranking) -> tuple[str, ...]:
    bidders = tuple(choice.bidders)
    if len(set(bidders)) < len(bidders) or not set(bidders) <= {bid.bidder for bid in bids.bids}:
        raise PluginError("ranked a bidder twice, or one whose bid it was not shown")
    return bidders


def _failure(error: Exception) -> Chosen:
    return Chosen("fail", rationale=printable(str(error) if isinstance(error, PluginError) else describe(error)))
