"""Stands between one conversation and its strategy: shows it the situation, and reads its answer."""

import math
from decimal import Decimal
from random import Random
from types import MappingProxyType
from typing import Any, cast, get_args

from fipa_negotiation.errors import NegotiationError, brief
from fipa_negotiation.ontology.values import Direction, Ranges, Reason, Terms, intersect, pinned
from fipa_negotiation.preferences import strategy
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.protocols.questions import Chosen, ForStrategy, MakeBid, RankBids, TakeTurn
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.wire import printable

_ANSWERS: dict[type, dict[type, Any]] = {
    TakeTurn: {
        strategy.Offer: "offer",
        strategy.Accept: "accept",
        strategy.Reject: "reject",
        strategy.Withdraw: "withdraw",
    },
    MakeBid: {strategy.Offer: "offer", strategy.Withdraw: "withdraw"},
    RankBids: {strategy.Ranking: "rank"},
}


class Strategist:
    def __init__(self, profile: Profile, setup: Setup) -> None:
        self._method = METHODS[setup.protocol][not setup.counterparties] or ""
        self.plugin = profile.strategies[self._method]
        self._setup, self._ontology, self._timeout = setup, profile.ontology, profile.plugin_timeout
        self._preferences = profile.preferences.in_context(setup.context)
        self._rng = Random(None if profile.seed is None else f"{profile.seed}/{profile.name}")
        self._instance: Any = None
        self._room: tuple[Ranges, Space] | None = None

    def choose_now(self, question: ForStrategy) -> Chosen:
        """For a built-in strategy."""
        try:
            self._instance = self._instance or self.plugin.make()
            return self._read(question, getattr(self._instance, self._method)(self._show(question)))
        except Exception as error:
            return _failure(error)

    async def choose(self, question: ForStrategy) -> Chosen:
        try:
            if self._instance is None:
                self._instance = await guarded(self.plugin.make, timeout=self._timeout)
            method = getattr(self._instance, self._method)
            return self._read(question, await guarded(method, self._show(question), timeout=self._timeout))
        except Exception as error:
            return _failure(error)

    def _show(self, question: ForStrategy) -> strategy.Situation:
        bounds, space = self._room = self._room or self._make_room(question)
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
                acceptable=offer is not None and not question.limits.out_of_bounds(offer),
                history=tuple(question.history),
                round=question.round,
                time=question.time,
                last=question.last,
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
        bounds = MappingProxyType(question.limits.ranges(request if initiator else {}))
        own = intersect(bounds, pinned(request))
        if isinstance(question, TakeTurn):
            # An offer beyond the other side's visible authority can only be refused or deferred.
            shared = intersect(own, question.their_limits.ranges({} if initiator else request))
            space = Space(self._ontology, self._preferences, shared)
            if not space.empty and space.best >= self._preferences.reservation:
                return bounds, space
        return bounds, Space(self._ontology, self._preferences, own)

    def _read(self, question: ForStrategy, choice: Any) -> Chosen:
        answers = _ANSWERS[type(question)]
        if (act := answers.get(type(choice))) is None:
            raise PluginError(f"returned {brief(choice)}, not {' or '.join(kind.__name__ for kind in answers)}")
        offer = question.offer if isinstance(question, TakeTurn) else None
        terms = self._complete(question, choice) if act == "offer" else None
        judged = terms or offer
        threshold = None if choice.threshold is None else float(choice.threshold)
        return Chosen(
            act,
            terms,
            self._reasons(choice, offer, terms) if offer and act in ("offer", "reject") else (),
            _ranking(question, choice) if isinstance(question, RankBids) else (),
            self._preferences.utility(judged) if judged and self._preferences.scores else None,
            threshold if threshold is not None and math.isfinite(threshold) else None,
            choice.rationale if self.plugin.built_in else printable(str(choice.rationale)),
        )

    def _complete(self, question: ForStrategy, offer: strategy.Offer) -> Terms:
        if self.plugin.built_in and isinstance(question, TakeTurn):
            return cast(Terms, offer.terms)  # Straight from the space, so whole and on the grid.
        try:
            terms = self._ontology.with_defaults({**question.request, **self._ontology.parse(offer.terms)})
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


def _ranking(question: RankBids, choice: strategy.Ranking) -> tuple[str, ...]:
    bidders = tuple(choice.bidders)
    if len(set(bidders)) < len(bidders) or not set(bidders) <= {bid.bidder for bid in question.bids}:
        raise PluginError("ranked a bidder twice, or one whose bid it was not shown")
    return bidders


def _failure(error: Exception) -> Chosen:
    return Chosen("fail", rationale=printable(str(error) if isinstance(error, PluginError) else describe(error)))
