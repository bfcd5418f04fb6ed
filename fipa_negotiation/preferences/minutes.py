"""Reads a public history as it grows, and works out what each move answered and in which round."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.history import Step


class Entry(NamedTuple):
    step: Step
    round: int
    answered: Terms | None
    """The offer or the text that was on the table."""
    vote: bool
    """Whether that was a mediator's text."""


class Minutes:
    def __init__(self, parties: Sequence[str], *, texts_only: bool = False) -> None:
        self._parties, self._texts_only = parties, texts_only
        self._read, self._round, self._votes_due = 0, -1, 0
        self._offer: Terms | None = None
        self.text: Terms | None = None
        """The mediator's latest."""
        self.interrupted = False
        """Whether a review cut short the vote on it."""
        self.aborted: list[Terms] = []
        """What all had accepted, and then failed to commit."""
        self._accepted: Terms | None = None

    def read(self, history: Sequence[Step]) -> Iterator[Entry]:
        """The offers, acceptances and rejections by parties since the last reading."""
        steps, self._read = history[self._read :], len(history)
        for step in steps:
            if step.act in ("defer", "abort"):
                if step.act == "abort" and self._accepted:
                    self.aborted.append(self._accepted)
                self.interrupted, self._votes_due, self._offer = self._votes_due > 0, 0, None
            elif step.sender not in self._parties:
                self._round += self._texts_only and not self.interrupted
                self.text, self.interrupted, self._votes_due = step.terms, False, len(self._parties)
            else:
                entry = self._enter(step)
                self._accepted = entry.answered
                yield entry

    def _enter(self, step: Step) -> Entry:
        if self._votes_due:
            self._votes_due -= 1
            return Entry(step, self._round, self.text, True)
        self._round += step.sender == self._parties[0]
        answered, self.interrupted = self._offer, False
        if step.act != "accept":
            self._offer = step.terms
        return Entry(step, self._round, answered, False)
