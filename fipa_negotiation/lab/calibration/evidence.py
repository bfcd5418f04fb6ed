"""Turns a party's moves and its reviewers' rulings into clues about its utility.

A clue holds scores and no utility, so that it can be held against any weights. What a strategy wrote of its own
utility and threshold is never used: it would only repeat the settings of the day.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from fipa_negotiation.lab.calibration.subject import Subject
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.axis import make_axis
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Turn, Withdraw
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.questions import Chosen, TakeTurn
from fipa_negotiation.runtime.case import translation_at
from fipa_negotiation.runtime.config import Plugin, Profile
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.store.entry import Entry
from fipa_negotiation.wire import Json, load

Scores = tuple[float, ...]  # One for each term that the party scores.
_DEALS = ("compliance-hold", "over-budget")  # Items that show a deal, and not an offer that has yet to be answered.


@dataclass(frozen=True, slots=True)
class Moment:
    """What a threshold depends on."""

    time: float
    round: int
    worst: Scores
    best: Scores


@dataclass(frozen=True, slots=True)
class Clue:
    """That `scores` are worth as much as a mark, or at least as much, or less."""

    scores: Scores
    relation: Literal["meets", "at-least", "below"]
    mark: Moment | Scores | None
    """The threshold at that moment, or another offer, or else the reservation value."""
    ruled: bool = False


class _Onlooker:
    """Sits in the strategy's seat, to be shown exactly what the strategy was shown."""

    turn: Turn

    def decide(self, turn: Turn) -> Withdraw:
        self.turn = turn
        return Withdraw()


class Witness:
    """Hears one conversation's entries, each before it is played."""

    def __init__(self, subject: Subject, conversation: Conversation) -> None:
        self._subject, self._conversation = subject, conversation
        self._preferences, self._curved = subject.profile.preferences, subject.concession is not None
        self._onlooker = _Onlooker()
        self._strategist: Strategist | None = None
        self._translation: Translation | None = None
        self._reach: tuple[Space, Scores, Scores] | None = None
        self._items: dict[str, Json] = {}
        self.misfit = ""
        """Why the subject's settings do not govern it, once that is known."""

    def hear(self, entry: Entry, private: Json) -> list[Clue]:
        if entry.kind == "review":
            self._items[entry.data["item"]] = private
        elif entry.kind == "ruling" and entry.data["item"] in self._items and self._seated():
            return list(self._ruling(self._items[entry.data["item"]], entry.data["verdict"], private["amended"]))
        elif entry.kind == "answer":
            question, _ = self._conversation.party.questions[entry.data["number"]]
            if isinstance(question, TakeTurn) and (strategist := self._seated()):
                strategist.choose_now(question)
                return list(self._move(self._onlooker.turn, load(Chosen, private, self._conversation.ontology)))
        return []

    def _seated(self) -> Strategist | None:
        if self._strategist is None and not self.misfit:
            subject, conversation, setup = self._subject, self._conversation, self._conversation.setup
            profile = next(filter(self._fits, (*subject.earlier, *subject.variants)), None)
            if profile is None or not any(profile is variant for variant in subject.variants):
                self.misfit = "another ontology, role or profile"
            elif setup.context in self._preferences.contexts:
                self.misfit = "a context's own weights"
            else:
                self._translation = translation_at(profile.mapping, setup.opened or 0)
                seat = dict.fromkeys(("decide", "bid", "award"), Plugin("onlooker", lambda: self._onlooker, True))
                seated = replace(profile, strategies=seat)
                self._strategist = Strategist(setup, conversation.ontology, seated, self._translation)
        return self._strategist

    def _fits(self, profile: Profile) -> bool:
        conversation, setup = self._conversation, self._conversation.setup
        if (profile.agreed.digest, profile.role) != (conversation.ontology.digest, setup.role):
            return False
        request = conversation.party.agenda.request
        if translation := translation_at(profile.mapping, setup.opened or 0):
            request = translation.inward(request)
        return all(name in request and request[name] in allowed for name, allowed in profile.when.items())

    def _move(self, turn: Turn, chosen: Chosen) -> Iterator[Clue]:
        if chosen.act == "fail" or turn.space.empty:
            return
        mark = Moment(turn.time, turn.round, *self._ends(turn.space)) if self._curved and not turn.last else None
        if turn.offer and chosen.act == "accept":
            yield Clue(self._scores(turn.offer), "at-least", mark)
        elif turn.offer and turn.acceptable and self._curved:
            yield Clue(self._scores(turn.offer), "below", mark)
        if chosen.terms and not (turn.last or turn.voting):
            yield Clue(self._scores(self._own(chosen.terms)), "meets" if self._curved else "at-least", mark)

    def _ruling(self, item: Json, verdict: str, amended: Json) -> Iterator[Clue]:
        ontology, party, code = self._conversation.ontology, self._conversation.party, item["code"]
        for listed in item.get("offers", ()) if code in (*_DEALS, "out-of-scope", "no-progress") else ():
            if ontology.missing(agreed := ontology.decode(listed["terms"])):
                continue
            shown = self._scores(self._own(agreed))
            wanted = self._scores(self._own({**agreed, **ontology.decode(amended)}))
            if verdict == "reject":
                yield Clue(shown, "below", None, ruled=True)
            elif code in _DEALS:
                yield Clue(wanted, "at-least", None, ruled=True)
            elif code == "out-of-scope" and verdict == "approve":
                # Only the terms at issue are approved. The rest may yet be bargained up to their best.
                held = self._own(
                    {name: agreed[name] for name in party.limits.out_of_scope(agreed, party.own_request())}
                )
                yield Clue(self._scores(held), "at-least", None, ruled=True)
            if wanted != shown:
                yield Clue(shown, "below", wanted, ruled=True)

    def _own(self, terms: Terms) -> Terms:
        return self._translation.inward(terms) if self._translation else terms

    def _scores(self, terms: Terms) -> Scores:
        return tuple(score(terms[name]) if name in terms else 1.0 for name, score in self._preferences.scores.items())

    def _ends(self, space: Space) -> tuple[Scores, Scores]:
        if self._reach is None or self._reach[0] is not space:
            terms, scored = self._subject.profile.ontology.terms, self._preferences.scores
            unweighted = replace(self._preferences, weights=dict.fromkeys(scored, 1.0))
            axes = [make_axis(terms[name], space.ranges.get(name, Range()), unweighted) for name in scored]
            self._reach = space, tuple(a.worst for a in axes if a), tuple(a.best for a in axes if a)
        return self._reach[1:]
