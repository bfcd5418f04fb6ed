"""The course of a bargain so far. Each step of the history is read once, so a new instance catches up by itself."""

from collections import Counter, defaultdict, deque

from fipa_negotiation.preferences.menu import Values
from fipa_negotiation.preferences.strategy import Turn

_RECENT = 3


class Stance:
    """What one party, or the mediator, has shown."""

    def __init__(self) -> None:
        self.backed: dict[Values, float] = {}
        """The different offers that it has made or accepted, oldest first, with our utility for each."""
        self.best = 0.0
        """The highest of those utilities."""
        self.latest: deque[Values] = deque(maxlen=_RECENT)
        """What it backed last, with repeats."""
        self.refused: deque[Values] = deque(maxlen=_RECENT - 1)
        """What it turned down last."""


class Course:
    def __init__(self) -> None:
        self.stances: defaultdict[str, Stance] = defaultdict(Stance)
        self.failed: Counter[Values] = Counter()
        """How often an offer was agreed, and its commit then failed."""
        self._read = 0
        self._live: tuple[Values, float] | None = None
        self._author = ""

    def follow(self, turn: Turn) -> None:
        for step in turn.history[self._read :]:
            stance = self.stances[step.sender]
            if self._live and step.act in ("counter", "reject") and step.sender != self._author:
                stance.refused.append(self._live[0])
            elif self._live and step.act == "abort":
                self.failed[self._live[0]] += 1
            if step.terms:
                values = tuple(map(step.terms.__getitem__, turn.ontology.terms))
                known = stance.backed.get(values)
                self._live = values, turn.preferences.utility(step.terms) if known is None else known
                self._author = step.sender
            if self._live and (step.terms or step.act == "accept"):
                values, utility = self._live
                stance.backed[values], stance.best = utility, max(stance.best, utility)
                stance.latest.append(values)
        self._read = len(turn.history)

    def others(self, turn: Turn) -> list[Stance]:
        """Of the other parties, in the order of their turns."""
        return [self.stances[party] for party in turn.parties if party != turn.me]

    def mediator(self, turn: Turn) -> Stance | None:
        return next((stance for name, stance in self.stances.items() if name not in turn.parties), None)
