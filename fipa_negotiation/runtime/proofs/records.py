"""What an agent remembers of proof, as cards: one of each kind for each subject and task."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Protocol

from fipa_negotiation.capability.bodies import Shown
from fipa_negotiation.capability.evidence import Completion, Trial, read_evidence
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.store.journal import Card, Journal
from fipa_negotiation.wire import VERSION, Instant, Record, Version, digest, dump, load

MOST_KEPT = 200


class Cards(Protocol):
    def get(self, kind: str, key: str) -> Card | None: ...


@dataclass(frozen=True, slots=True)
class Examination(Record):
    """What a candidate has lately shown us, and how it did at our challenges."""

    v: Version = VERSION
    shown: Shown | None = None
    shown_at: Instant = 0
    trials: tuple[Trial, ...] = ()


def _key(subject: str, task: str) -> str:
    return digest(f"{subject} {task}")


def completions_about(journal: Cards, subject: str, task: str) -> list[str]:
    """Newest first. Those about another agent are our own record, and those about ours were handed to us."""
    card = journal.get(Kind.COMPLETIONS, _key(subject, task))
    return [kept["completion"] for kept in card.body["completions"]] if card else []


def keep_completion(journal: Journal, text: str, *, own: bool = False) -> bool:
    """Return whether it is news. Of two on one deal the later is kept: by its time or, if it is our `own`, as it comes.

    The principal that has signed the most makes room, so that one customer cannot crowd out the other references.
    """
    completion = read_evidence(text)
    assert isinstance(completion, Completion)
    card = journal.get(Kind.COMPLETIONS, key := _key(completion.sub, completion.task))
    kept = card.body["completions"] if card else []
    for one in kept:
        if one["deal"] == completion.deal and (
            one["completion"] == text or (one["time"] > completion.time and not own)
        ):
            return False
    new = {"deal": completion.deal, "time": completion.time, "by": completion.signer.principal, "completion": text}
    kept = sorted([new, *(one for one in kept if one["deal"] != completion.deal)], key=lambda one: -one["time"])
    if len(kept) > MOST_KEPT:
        counts = Counter(one["by"] for one in kept)
        kept.remove(max(reversed(kept), key=lambda one: counts[one["by"]]))
    journal.put(Kind.COMPLETIONS, key, {"v": VERSION, "completions": kept})
    return True


def recall(journal: Cards, subject: str, task: str, since: float) -> Examination:
    card = journal.get(Kind.EXAMINATION, _key(subject, task))
    found = load(Examination, card.body) if card else Examination()
    trials = tuple(trial for trial in found.trials if trial.time > since)
    return replace(found, shown=found.shown if found.shown_at > since else None, trials=trials)


def remember(journal: Journal, subject: str, task: str, examination: Examination) -> None:
    journal.put(Kind.EXAMINATION, _key(subject, task), dump(examination))


def forget_trial(journal: Journal, subject: str, task: str, nonce: str) -> None:
    known = recall(journal, subject, task, since=0)
    remember(journal, subject, task, replace(known, trials=tuple(one for one in known.trials if one.nonce != nonce)))
