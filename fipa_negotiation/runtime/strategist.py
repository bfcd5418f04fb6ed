"""Stands between one conversation and its strategy: shows it the situation, and reads its answer."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random
from types import MappingProxyType
from typing import Any, Self, get_args

from fipa_negotiation.acl.content import MAX_REMARK
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.errors import NegotiationError, brief
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges, intersect, pinned
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Direction, Reason, Terms
from fipa_negotiation.preferences import strategy
from fipa_negotiation.preferences.allowance import Allowance, Metered
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.protocols.catalog import method_of
from fipa_negotiation.protocols.questions import Chosen, ForStrategy, MakeBid, Mediate, RankBids, TakeTurn
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime.bundling import read_bundles, show_lot
from fipa_negotiation.runtime.case import Case, preferences_of
from fipa_negotiation.runtime.config import Plugin, Profile
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.runtime.interpreter import Interpreter
from fipa_negotiation.runtime.rounds import Rounds
from fipa_negotiation.runtime.shown import Shown, Witness, copy_ontology, copy_preferences
from fipa_negotiation.wire import printable

_NO_REASONS: tuple[Reason, ...] = ()
_MODELS_SHARE = 0.8  # Of the time for a move. The rest is for its fallback, and for sending.
_MODELS_GRACE = 5.0  # It keeps to its own time. On a busy machine, a late fallback is better than a failure.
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


@dataclass(frozen=True, slots=True)
class _Room:
    """Where a strategy may move, with the limits and the request that it follows from."""

    own: Limits
    theirs: Limits | None
    asked: Terms
    request: Terms
    """This and the rest are in the strategy's own ontology."""
    bounds: Ranges
    space: Space


class Strategist:
    def __init__(
        self,
        setup: Setup,
        ontology: Ontology,
        profile: Profile | None,
        translation: Translation | None = None,
        *,
        call: Callable[..., Any] = operator.call,
    ) -> None:
        """`call` is how `choose_now` calls a strategy that is not built in."""
        self._method = method_of(setup) or ""
        self.plugin = profile.strategies[self._method] if profile else Plugin(setup.strategy, _unconfigured, True)
        self._setup, self._preferences = setup, preferences_of(profile, setup.context)
        self._timeout, self._call = profile.plugin_timeout if profile else 0, call
        self._ontology = profile.ontology if profile else ontology
        if self._method == "mediate":  # It has no preferences to keep in its own terms.
            self._ontology, translation = ontology, None
        self._built_in, self._translation = self.plugin.built_in, translation
        self._shown_ontology = self._ontology if self._built_in else copy_ontology(self._ontology)
        self._shown_preferences = self._preferences if self._built_in else copy_preferences(self._preferences)
        self._interpreter = Interpreter(translation, setup.protocol) if translation else None
        self._rounds, self._when = Rounds(translation), profile.when if profile else {}
        self._rng = Random(f"{profile.seed}/{profile.name}" if profile and profile.seed is not None else None)
        self._play: Callable[..., Any] | None = None
        self.usage, self._interrupted = Usage(), False
        self._room: _Room | None = None
        self._weighed: tuple[Terms | None, Terms | None] = None, None
        """The last offer and our answer to it, which the next two are about."""
        self._objections = _NO_REASONS
        self._utility: float | None = None

    @classmethod
    def of(cls, case: Case) -> Self:
        strategist = cls(case.conversation.setup, case.conversation.ontology, case.profile, case.translation)
        strategist.usage, strategist._interrupted = case.conversation.usage or Usage(), case.interrupted
        return strategist

    def choose_now(self, question: ForStrategy) -> Chosen:
        """On the caller's own thread, and with no time limit but that of `call`."""
        try:
            if self._play is None:
                instance = self.plugin.make() if self._built_in else self._call(self.plugin.make)
                self._play = getattr(instance, self._method)
            situation = self._show_turn(question) if type(question) is TakeTurn else self.show(question)
            if self._built_in:
                return self.read(situation, self._play(situation))
            witness = Witness(situation)
            choice = self._call(self._play, situation, *self._allowance(question, math.inf))
            witness.check()
            return self.read(situation, choice)
        except Exception as error:
            return _failure(error)

    async def choose(self, question: ForStrategy, seconds: float = math.inf) -> Chosen:
        """`seconds` are what the conversation leaves for the move, which only a model is told."""
        try:
            if self._play is None:
                self._play = getattr(await guarded(self.plugin.make, timeout=self._timeout), self._method)
            witness = Witness(situation := self.show(question))
            timeout = self._timeout + (_MODELS_GRACE if self.plugin.model else 0)
            choice = await guarded(self._play, situation, *self._allowance(question, seconds), timeout=timeout)
            witness.check()
            return self.read(situation, choice)
        except Exception as error:
            return _failure(error)

    def _allowance(self, question: ForStrategy, seconds: float) -> tuple[Allowance, ...]:
        if self.plugin.model is None:
            return ()
        theirs = question.their_limits.ranges(question.request) if isinstance(question, TakeTurn) else {}
        theirs = self._translation.inward_ranges(theirs) if self._translation else theirs
        interrupted, self._interrupted = self._interrupted, False
        return (Allowance(_MODELS_SHARE * min(seconds, self._timeout), self.usage, theirs, interrupted),)

    def show(self, question: ForStrategy) -> Shown:
        return self._rounds.show(question, self._situation(question))

    def _situation(self, question: ForStrategy) -> Shown:
        if type(question) is TakeTurn:
            return self._show_turn(question)
        if isinstance(question, Mediate):
            return strategy.Mediation(
                me=self._setup.me,
                ontology=self._shown_ontology,
                request=MappingProxyType(question.request),
                rng=self._rng,
                protocol=self._setup.protocol,
                parties=tuple(question.parties),
                allowed=MappingProxyType(question.allowed),
                history=tuple(question.history),
                round=question.round,
                time=question.time,
                last=question.last,
            )
        room = self._make_room(question, None)
        if self._interpreter:
            question = self._interpreter.question(question)
        common = self._setup.me, self._shown_ontology, self._shown_preferences, room.bounds, room.request, self._rng
        if isinstance(question, RankBids):
            return strategy.Bids(*common, tuple(question.bids))
        assert isinstance(question, MakeBid)
        if any(name not in room.request or room.request[name] not in allowed for name, allowed in self._when.items()):
            raise PluginError("is not for this request, which a later call has changed")
        reserve = next((price for price in (question.reserve or {}).values() if isinstance(price, Decimal)), None)
        call = strategy.Call(*common, room.space, self._setup.protocol, question.initiator, question.divisible, reserve)
        call.scoring = question.scoring
        call.outcry = question.outcry
        call.lot = question.lot and show_lot(question.lot, self._translation)
        return call

    def _show_turn(self, turn: TakeTurn) -> strategy.Turn:
        room, limits = self._room, turn.limits
        # A review or a renewed token changes the room.
        if not (room and room.own is limits and room.theirs is turn.their_limits and room.asked is turn.request):
            room = self._room = self._make_room(turn, turn.their_limits)
        offer = turn.offer
        acceptable = offer is not None and not turn.blocked and not (limits.bounds and limits.out_of_bounds(offer))
        if self._interpreter:
            turn = self._interpreter.question(turn)
        return strategy.Turn(
            self._setup.me,
            self._shown_ontology,
            self._shown_preferences,
            room.bounds,
            room.request,
            self._rng,
            room.space,
            turn.offer,
            acceptable,
            turn.history if self._built_in else tuple(turn.history),  # A copy takes longer with every round.
            turn.round,
            turn.time,
            turn.last,
            tuple(turn.parties),
            turn.voting,
            turn.rounds,
        )

    def _make_room(self, question: ForStrategy, theirs: Limits | None) -> _Room:
        request, initiator, interpreter = question.request, bool(self._setup.counterparties), self._interpreter
        request = interpreter.request(request) if interpreter else request
        inward = interpreter.translation.inward_ranges if interpreter else MappingProxyType
        own = intersect(bounds := question.limits.ranges(request if initiator else {}), pinned(request))
        ontology, preferences, space = self._shown_ontology, self._shown_preferences, None
        if theirs:
            # An offer beyond the other side's visible authority can only be refused or deferred.
            space = Space(ontology, preferences, inward(intersect(own, theirs.ranges({} if initiator else request))))
        if space is None or space.empty or space.best < preferences.reservation:
            space = Space(ontology, preferences, inward(own))
        # To a bidder, a term that its mapping fixes is as good as requested.
        fixed = interpreter.translation.own_fixed if interpreter and self._method == "bid" else {}
        shown = MappingProxyType({**fixed, **interpreter.translation.inward(request)} if interpreter else request)
        return _Room(question.limits, theirs, question.request, shown, inward(bounds), space)

    def read(self, situation: Shown, choice: Any) -> Chosen:
        """Raises `PluginError` for a choice that is not well formed."""
        if type(choice) is strategy.Bundles:
            return read_bundles(situation, choice, self._ontology, self._translation)
        if type(choice) is Metered:
            self.usage += choice.usage
            return replace(self.read(situation, choice.choice), usage=choice.usage)
        answers = _ANSWERS[type(situation)]
        if (act := answers.get(type(choice))) is None:
            if isinstance(choice, Mapping) and strategy.Offer in answers:
                raise PluginError("returned bare terms, not Offer(terms)")
            raise PluginError(f"returned {brief(choice)}, not {' or '.join(kind.__name__ for kind in answers)}")
        offer = situation.offer if type(situation) is strategy.Turn else None
        terms = self._complete(situation, choice.terms) if act == "offer" else None
        if (offer, terms) != self._weighed:  # Parties that hold their ground repeat themselves for many rounds.
            self._weigh(offer, terms)
        reasons = _NO_REASONS
        if offer and act in ("offer", "reject"):
            reasons = self._objections if choice.reasons is None else self._reasons(choice.reasons)
        threshold = None if choice.threshold is None else float(choice.threshold)
        chosen = Chosen(
            act,
            terms,
            reasons,
            _ranking(situation, choice) if act == "rank" else (),
            self._utility,
            threshold if threshold is not None and math.isfinite(threshold) else None,
            choice.rationale if self._built_in else printable(str(choice.rationale)),
        )
        if isinstance(choice, strategy.Spoken) and choice.remark:
            chosen.remark = printable(str(choice.remark), MAX_REMARK).strip() or None
        if type(situation) is strategy.Bids and situation.round:
            return self._rounds.read(situation, choice, chosen, self._reasons)
        return self._interpreter.answer(chosen) if self._interpreter else chosen

    def _weigh(self, offer: Terms | None, terms: Terms | None) -> None:
        preferences, judged = self._preferences, terms or offer
        self._objections = preferences.objections(offer, terms) if offer else ()
        self._utility = preferences.utility(judged) if judged and preferences.scores else None
        self._weighed = offer, terms

    def _complete(self, situation: Shown, offered: Any) -> Terms:
        if self._built_in and self._method != "bid":
            # Straight from the space, so whole and on the grid. The other side's strategy is shown these very terms.
            return offered if type(offered) is MappingProxyType else MappingProxyType(dict(offered))
        try:
            terms = self._ontology.parse(offered)
            if len(terms) == len(self._ontology.terms):
                return terms
            fixed = self._interpreter.fallbacks if self._interpreter else {}
        except NegotiationError as error:
            raise PluginError(f"made an invalid offer: {error.cause}. {error.fix}") from None
        terms = self._ontology.with_defaults({**fixed, **situation.request, **terms})
        if missing := self._ontology.missing(terms):
            raise PluginError(f"made an offer without {', '.join(missing)}")
        return terms

    def _reasons(self, given: Iterable[Reason]) -> tuple[Reason, ...]:
        for reason in (reasons := tuple(dict.fromkeys(given))):
            if not isinstance(reason, Reason) or reason.direction not in get_args(Direction):
                raise PluginError(f"gave {brief(reason)}, not Reason(term, 'lower', 'higher' or 'different')")
            if reason.term not in self._ontology.terms:
                raise PluginError(f"gave a reason about {brief(reason.term)}, which is not a term")
        return tuple(Reason(reason.term, reason.direction) for reason in reasons)


def _unconfigured() -> None:
    raise PluginError("is gone: no profile of the agent fits this conversation any more")


def _ranking(bids: Shown, choice: strategy.Ranking) -> tuple[str, ...]:
    assert isinstance(bids, strategy.Bids)
    bidders = tuple(choice.bidders)
    if len(set(bidders)) < len(bidders) or not set(bidders) <= {bid.bidder for bid in bids.bids}:
        raise PluginError("ranked a bidder twice, or one whose bid it was not shown")
    return bidders


def _failure(error: Exception) -> Chosen:
    return Chosen("fail", rationale=printable(str(error) if isinstance(error, PluginError) else describe(error)))
