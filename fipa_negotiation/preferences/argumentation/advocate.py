"""Makes any bargaining strategy answer the objections that its party's rules can resolve.

The strategy decides first. A rule then amends only a counter that is itself in order, and the result
stays within the party's space and at or above its reservation value. All state comes from the history.
"""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.ontology.ranges import Range, intersect, pinned
from fipa_negotiation.ontology.values import Direction, Reason, Terms, Value, spell
from fipa_negotiation.preferences.argumentation.disputes import Dispute
from fipa_negotiation.preferences.argumentation.resolutions import Resolution
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.minutes import Minutes
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Accept, Offer, Turn


def arguing(make: Callable[[], Any], rules: Sequence[Resolution]) -> object:
    """The strategy that `make` gives, under the rules. It is async if that one is, so it is run in the same way."""
    strategy = make()
    return (_AsyncArguing if inspect.iscoroutinefunction(strategy.decide) else _Arguing)(strategy, rules)


class _Arguing:
    def __init__(self, strategy: Any, rules: Sequence[Resolution]) -> None:
        self._strategy = strategy
        self._rules = {(rule.term.name, rule.direction): rule for rule in rules}
        self._disputes: dict[str, Dispute] = {}
        self._minutes: Minutes | None = None
        self._last: Terms | None = None

    def decide(self, turn: Turn) -> Any:
        choice = self._strategy.decide(turn)
        return self._once_made(turn, choice) if inspect.isawaitable(choice) else self._amend(turn, choice)

    async def _once_made(self, turn: Turn, choice: Awaitable[object]) -> object:
        return self._amend(turn, await choice)

    def _amend(self, turn: Turn, choice: object) -> object:
        if type(choice) is not Offer or turn.voting or turn.last:
            return choice
        self._minutes = self._minutes or Minutes(turn.parties)
        for entry in self._minutes.read(turn.history):
            self._hear(entry.step, None if entry.vote else entry.answered, turn.me)
        if not self._disputes or (wanted := _whole(turn, choice)) is None:
            return choice
        given, payable = self._concede(turn, wanted)
        if not given:
            return choice
        notes = self._explain(wanted, terms := _pay(turn, wanted, given, payable))
        utility = turn.preferences.utility
        if turn.offer and turn.acceptable and utility(terms) <= utility(turn.offer) < utility(wanted):
            return Accept(threshold=utility(terms), rationale="; ".join([*notes, "the offer is as good as that"]))
        return replace(choice, terms=terms, rationale="; ".join(filter(None, [*notes, str(choice.rationale)])))

    def _hear(self, step: Step, answered: Terms | None, me: str) -> None:
        if step.sender != me and answered:
            for reason in step.reasons:
                self._note(reason, answered[reason.term], step.terms[reason.term] if step.terms else None)
        elif step.sender == me and step.terms:
            self._last = step.terms
            for dispute in self._disputes.values():
                dispute.open = None

    def _note(self, reason: Reason, refused: Any, asked: Any) -> None:
        """An objection that the objector's own counter does not bear out needs no answer."""
        name, direction = reason.term, reason.direction
        if (name, "different") in self._rules:
            direction = "different"
        elif asked is not None:
            toward: Direction = "lower" if asked < refused else "higher"
            if direction not in (toward, "different"):
                return
            direction = toward
        if asked != refused and (rule := self._rules.get((name, direction))):
            dispute = self._disputes.setdefault(name, Dispute(rule))
            if dispute.rule is rule:
                dispute.hear(refused, asked)

    def _concede(self, turn: Turn, wanted: Terms) -> tuple[dict[str, Value], set[str]]:
        """What the rules give, and the terms that may pay for it."""
        utility, best = turn.preferences.utility, turn.space.offer(turn.space.best, wanted)
        last, ranges = self._last or wanted, turn.space.ranges
        given: dict[str, Value] = {}
        payable: set[str] = set()
        disputes = sorted(self._disputes.values(), key=lambda dispute: dispute.rule.number)
        # What was conceded before is secured first, so that a new concession never crowds it out.
        for dispute in [*(replace(one, open=None) for one in disputes), *disputes]:
            name, paying = dispute.rule.term.name, (payable | dispute.rule.in_return) - self._disputes.keys()
            most = {**wanted, **{other: best[other] for other in paying}, **given}

            def worth(value: Value, most: Terms = most, name: str = name) -> float:
                return utility({**most, name: value})

            answers = list(dispute.answers(last[name], wanted[name], ranges.get(name, Range()), worth))
            if affordable := [value for value in answers if worth(value) >= turn.preferences.reservation]:
                given[name], payable = affordable[0], paying
            elif answers and dispute.open is None and last in turn.space:
                # The strategy has spent the room elsewhere. The last offer shows that these values can be afforded.
                return {name: last[name] for name in self._disputes}, wanted.keys() - self._disputes.keys()
        return given, payable

    def _explain(self, wanted: Terms, terms: Terms) -> list[str]:
        changed = [name for name in terms if terms[name] != wanted[name]]
        kept = [name for name in changed if self._last and self._last[name] == terms[name]]
        notes = [
            f"{dispute.rule} {'keeps' if name in kept else 'gives'} {spell(terms[name])}"
            for name, dispute in self._disputes.items()
            if name in changed
        ]
        taken = [f"{name} {spell(terms[name])}" for name in changed if name not in self._disputes]
        return [*notes, f"in return {', '.join(taken)}"] if taken else notes


class _AsyncArguing(_Arguing):
    async def decide(self, turn: Turn) -> object:
        return await self._once_made(turn, self._strategy.decide(turn))


def _whole(turn: Turn, offer: Offer) -> Terms | None:
    """`None` for an offer that is at fault, which must reach the party as it is so that its author is blamed."""
    try:
        terms = turn.ontology.with_defaults({**turn.request, **turn.ontology.parse(offer.terms)})
    except NegotiationError:
        return None
    return terms if not turn.ontology.missing(terms) and terms in turn.space else None


def _pay(turn: Turn, wanted: Terms, given: Terms, payable: set[str]) -> Terms:
    """The offer with these concessions, brought back as near to its former worth as the payable terms allow."""
    terms, preferences = MappingProxyType({**wanted, **given}), turn.preferences
    target = max(preferences.utility(wanted), preferences.reservation)
    if not payable or preferences.utility(terms) >= target:
        return terms
    fixed = pinned({name: value for name, value in terms.items() if name not in payable})
    return Space(turn.ontology, preferences, intersect(turn.space.ranges, fixed)).offer(target, terms)
