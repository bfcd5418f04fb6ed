"""Estimates of another party's utility, from nothing but the offers that it has made.

A model is additive, like the preferences that it estimates. It depends only on the offers observed
and their order, so one that is built again from the history gives the same estimates.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.preferences.utility import Curve, Preferences

_Score = Callable[[Value], float] | None
_BINS = 10
# These were fitted on generated domains.
_UNSEEN = 0.1  # The count of a value that was never offered. The first offer counts 1.
_MOVED = 1.8  # How fast the weight of a term falls as the party moves on it.
_OPPOSED = 0.6  # The opposition that is expected before any offer, in terms' worth of evidence.
_PASSED_OVER = 0.3  # How much worse a value looks once all the others have been offered.


class OpponentModel(ABC):
    """One other party's utility. `preferences` are our own."""

    def __init__(self, ontology: Ontology, preferences: Preferences) -> None:
        self.ontology, self.preferences = ontology, preferences

    @abstractmethod
    def observe(self, terms: Terms) -> None:
        """Take in the party's next offer."""

    @abstractmethod
    def gain(self, term: str, value: Value) -> float:
        """What this value of a term adds to the party's utility."""

    def utility(self, terms: Terms) -> float:
        """From 0 to 1, which is the party's best offer."""
        return min(sum([self.gain(name, terms[name]) for name in self.ontology.terms]), 1.0)


class Opponents:
    """A model of each other party, kept up to date with the history."""

    def __init__(self, model: Callable[[Ontology, Preferences], OpponentModel] | None = None) -> None:
        self._make = model or ConcessionModel
        self._models: dict[str, OpponentModel] = {}
        self._read = 0

    def update(self, turn: Turn) -> Mapping[str, OpponentModel]:
        """The models by party. Only the steps since the last call are read."""
        if not self._models:
            self._models = {p: self._make(turn.ontology, turn.preferences) for p in turn.parties if p != turn.me}
        for step in turn.history[self._read :]:
            if step.terms and step.sender in self._models:
                self._models[step.sender].observe(step.terms)
        self._read = len(turn.history)
        return self._models


class FrequencyModel(OpponentModel):
    """A value is worth as much as it is offered, so a term on which the party never moves weighs most."""

    def __init__(self, ontology: Ontology, preferences: Preferences) -> None:
        super().__init__(ontology, preferences)
        self._counts: dict[str, Counter[Value]] = {name: Counter() for name in ontology.terms}
        self._most = dict.fromkeys(self._counts, 0)
        self._total = len(self._counts)

    def observe(self, terms: Terms) -> None:
        for name, counts in self._counts.items():
            counts[key := self._key(name, terms[name])] += 1
            if counts[key] > self._most[name]:
                self._most[name], self._total = counts[key], self._total + 1

    def gain(self, term: str, value: Value) -> float:
        return (self._counts[term][self._key(term, value)] + 1) / self._total

    def _key(self, name: str, value: Value) -> Value:
        term = self.ontology.terms[name]
        return int(term.position(value) * _BINS / term.size) if term.ordered and term.size > _BINS else value


class ConcessionModel(OpponentModel):
    """Takes it that a party opens near its best offer, and gives up first what costs it least.

    Its nth different offer counts 1/n. A value that it has not offered is judged by our own score for
    it, and by how opposed the two of us have been on the values that it has. Before its first offer, it
    is taken to want the opposite of what we do.
    """

    def __init__(self, ontology: Ontology, preferences: Preferences) -> None:
        super().__init__(ontology, preferences)
        self._seen: set[tuple[Value, ...]] = set()
        self._terms = {
            name: (_Line if term.ordered else _Choice)(term, preferences.scores.get(name))
            for name, term in ontology.terms.items()
        }
        self._weights: dict[str, float] = {}
        self._gains: dict[tuple[str, Value], float] = {}
        self._opposition = 0.0

    def observe(self, terms: Terms) -> None:
        if (values := tuple(map(terms.__getitem__, self._terms))) not in self._seen:
            self._seen.add(values)
            for evidence, value in zip(self._terms.values(), values, strict=True):
                evidence.add(value, 1 / len(self._seen))
            self._weights, self._gains = {}, {}

    def gain(self, term: str, value: Value) -> float:
        if (gain := self._gains.get((term, value))) is None:
            if not self._weights:
                self._fit()
            gain = self._gains[term, value] = self._weights[term] * (
                1 - self._terms[term].loss(value, self._opposition)
            )
        return gain

    def _fit(self) -> None:
        signs = [sign for evidence in self._terms.values() if (sign := evidence.opposition()) is not None]
        self._opposition = (sum(signs) + _OPPOSED) / (len(signs) + 2)
        weights = {name: math.exp(-_MOVED * evidence.movement()) for name, evidence in self._terms.items()}
        # A term with one value says nothing, and must not dilute the others.
        weights |= {name: 1e-9 for name, term in self.ontology.terms.items() if term.size < 2}
        total = sum(weights.values())
        self._weights = {name: weight / total for name, weight in weights.items()}


class _Choice:
    """What a party has offered for a term whose values have no order."""

    def __init__(self, term: Term, score: _Score) -> None:
        self._size, self._total, self._most = max(term.size, 2), 0.0, 0.0
        self._score = score
        self._counts: dict[Value, float] = {}
        own = {value: score(value) for value in term.values} if score else {}
        self._own: dict[Value, float] = {}
        if own and (spread := max(own.values()) - min(own.values())):
            mean = sum(own.values()) / len(own)
            self._own = {value: (each - mean) / spread for value, each in own.items()}

    def add(self, value: Value, weight: float) -> None:
        count = self._counts[value] = self._counts.get(value, 0.0) + weight
        self._total, self._most = self._total + weight, max(self._most, count)

    def opposition(self) -> float | None:
        """About 1 if it offers what we like least, and -1 if what we like most."""
        if not self._own or not self._total:
            return None
        return -2 * sum(self._own.get(value, 0.0) * count for value, count in self._counts.items()) / self._total

    def movement(self) -> float:
        return (self._total - self._most) / (self._total + 1) / (1 - 1 / self._size)

    def loss(self, value: Value, opposition: float) -> float:
        """How far a value falls short of its favourite, from 0 to 1."""
        if not self._total:
            return self._score(value) if self._score else 0.0
        unseen = 1.0
        if (others := self._size - 1) > 1:
            usual = (self._size / 2 + _PASSED_OVER * (len(self._counts) - 1)) / others
            unseen = min(max(usual + opposition * self._own.get(value, 0.0), 0.1), 1.0)
        rarity = math.log((self._most + _UNSEEN) / (self._counts.get(value, 0.0) + _UNSEEN))
        return unseen * rarity / math.log((self._most + _UNSEEN) / _UNSEEN)


class _Line:
    """What a party has offered for an ordered term. Its score falls in a straight line from its first value."""

    def __init__(self, term: Term, score: _Score) -> None:
        self._term, self._score = term, score
        self._peak = self._reach = self._total = self._moved = 0.0
        self._opposition: float | None = None

    def add(self, value: Value, weight: float) -> None:
        if not self._total:
            self._peak = self._term.position(value)
            # The ontology's range is often far wider than the stretch in dispute, which our own curve spans.
            last = self._term.size - 1
            ends = self._score.positions if isinstance(self._score, Curve) else (0, last)
            self._reach = max(abs(min(max(end, 0), last) - self._peak) for end in ends)
            self._opposition = 1 - 2 * self._score(value) if self._score else None
        self._total, self._moved = self._total + weight, self._moved + weight * self.loss(value, 0.0)

    def opposition(self) -> float | None:
        return self._opposition

    def movement(self) -> float:
        return 2 * self._moved / (self._total + 1)

    def loss(self, value: Value, opposition: float) -> float:
        if not self._total:
            return self._score(value) if self._score else 0.0
        return min(abs(self._term.position(value) - self._peak) / self._reach, 1.0) if self._reach else 0.0
