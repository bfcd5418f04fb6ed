"""Proposes new settings only if they explain negotiations that they were not fitted on better than the present ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fipa_negotiation.lab.calibration.diff import Changes, NoDiffError, diff_of
from fipa_negotiation.lab.calibration.evidence import Clue
from fipa_negotiation.lab.calibration.model import GROUPS, Clues, Settings, fit, shrinkage
from fipa_negotiation.lab.calibration.subject import Subject
from fipa_negotiation.lab.intervals import mean_interval

FEWEST = 6
_FOLDS = 5
_LEAST_GAIN = 0.002  # In utility.
_LEAST_CHANGE = 0.01


@dataclass(frozen=True)
class HeldOut:
    """Mean errors, in utility, of negotiations that the fit had not seen."""

    current: float
    refitted: float
    gain_ci95: tuple[float, float]


@dataclass(frozen=True)
class Refit:
    negotiations: int
    """How many distinct ones gave evidence."""
    current: dict[str, float]
    """By name: `reservation`, `beta` or `patience`, and `weights.TERM`."""
    reason: str
    """Why new settings are proposed, or why not."""
    fitted: dict[str, float] | None = None
    held_out: HeldOut | None = None
    proposed: dict[str, float] = field(default_factory=dict)
    diff: str | None = None


def refit(subject: Subject, negotiations: Sequence[Sequence[Clue]]) -> Refit:
    preferences, (param, pace) = subject.profile.preferences, subject.concession or (None, 1.0)
    present = Settings(
        np.array([preferences.weights[n] for n in preferences.scores]), preferences.reservation, param, pace
    )
    # A negotiation that was played twice alike would be scored on its own twin. Sorting makes the folds repeatable.
    distinct = sorted({tuple(clues) for clues in negotiations}, key=repr)
    count, current = len(distinct), _named(subject, present)
    if count < FEWEST:
        alike = f" ({len(negotiations)} in all, but alike ones count once)" * (len(negotiations) > count)
        return Refit(count, current, f"a refit needs {FEWEST} distinct negotiations, and there are {count}{alike}")
    held, score = _fewest_changes(distinct, present)
    fitted = _named(subject, fit(Clues(distinct), present, held))
    proposed = _worth_changing(current, fitted)
    if objection := _objection(score, proposed):
        return Refit(count, current, objection, fitted, score)
    reason, diff = "the refit explains held-out negotiations better", None
    try:
        diff = diff_of(subject.place.file, _changes(subject, proposed))
    except NoDiffError as error:
        reason += f", but there is no diff, since {error}"
    return Refit(count, current, reason, fitted, score, proposed, diff)


def _fewest_changes(negotiations: Sequence[Sequence[Clue]], present: Settings) -> tuple[list[str], HeldOut]:
    """The groups of settings that can stay as they are, so that none changes only in the wake of another."""
    held: list[str] = []
    score = free = _hold_out(negotiations, present, held)
    for group in GROUPS if free.current - free.refitted >= _LEAST_GAIN else ():
        if (trial := _hold_out(negotiations, present, [*held, group])).refitted - free.refitted < _LEAST_GAIN / 4:
            held, score = [*held, group], trial
    return held, score


def _hold_out(negotiations: Sequence[Sequence[Clue]], present: Settings, held: Sequence[str]) -> HeldOut:
    """Each negotiation is scored once, by a fit on the other folds."""
    before, after = list[float](), list[float]()
    for fold in range(_FOLDS):
        seen = Clues([clues for index, clues in enumerate(negotiations) if index % _FOLDS != fold])
        unseen, settings = Clues(negotiations[fold::_FOLDS]), fit(seen, present, held)
        before.extend(unseen.errors(present))
        after.extend(unseen.errors(settings) / shrinkage(seen, settings, present))
    low, high = mean_interval(np.subtract(before, after))
    return HeldOut(round(float(np.mean(before)), 6), round(float(np.mean(after)), 6), (round(low, 6), round(high, 6)))


def _objection(score: HeldOut, proposed: dict[str, float]) -> str:
    if score.refitted >= score.current:
        return "the refit does no better on held-out negotiations than the present settings"
    if score.current - score.refitted < _LEAST_GAIN or not proposed:
        return "the refit gains too little on held-out negotiations to be worth a change"
    if not score.gain_ci95[0] > 0:
        return "the refit's gain on held-out negotiations could be chance"
    return ""


def _named(subject: Subject, settings: Settings) -> dict[str, float]:
    names = (f"weights.{term}" for term in subject.profile.preferences.scores)
    pace = {settings.param: float(f"{settings.pace:.4g}")} if settings.param else {}
    weights = {name: round(float(weight), 3) for name, weight in zip(names, settings.weights, strict=True)}
    return pace | {"reservation": round(settings.reservation, 3)} | weights


def _worth_changing(current: dict[str, float], fitted: dict[str, float]) -> dict[str, float]:
    """Weights are shares of one whole, so they change together."""
    unit = {"beta": 2 * fitted.get("beta", 0), "patience": 2 * (1 - fitted.get("patience", 0))}
    moved = {name for name, value in fitted.items() if abs(value - current[name]) >= _LEAST_CHANGE * unit.get(name, 1)}
    kinds = {name.partition(".")[0] for name in moved}
    return {name: value for name, value in fitted.items() if name.partition(".")[0] in kinds}


def _changes(subject: Subject, proposed: dict[str, float]) -> Changes:
    written, top = subject.spec.preferences, subject.place.steps
    assert written is not None
    # The weights keep their sum, since a context mixes its own with them.
    scale = sum(term.weight for term in written.terms.values()) if written.scale_weights else 1.0
    changes: Changes = {}
    for name, value in proposed.items():
        kind, _, term = name.partition(".")
        if kind == "weights":
            changes[*top, "preferences", "terms", term, "weight"] = float(f"{value * scale:.4g}")
        elif kind == "reservation":
            changes[*top, "preferences", kind] = value
        else:
            changes |= {} if subject.spec.strategy else {(*top, "strategy", "use"): subject.strategy}
            changes[*top, "strategy", "params", kind] = value
    return changes
