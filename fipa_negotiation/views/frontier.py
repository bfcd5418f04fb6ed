"""The Pareto frontier and the fair points of one negotiation, in bounded time and at a size that can be drawn.

This module loads NumPy, so it is imported only where every side's preferences are known.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from fipa_negotiation.analysis.dominance import Floats, Integers, ranks, undominated
from fipa_negotiation.analysis.frontier import Capacity
from fipa_negotiation.errors import InputError
from fipa_negotiation.fairness.judge import Judge, Solution
from fipa_negotiation.fairness.outcome_space import OutcomeSpace
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, intersect, pinned
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.views.models.negotiation import FairPoint, FrontierView, Outline
from fipa_negotiation.views.words import Words

EPSILONS = (0.0, 0.002, 0.01, 0.03, 0.1, 0.3)
_OUTLINE, _ALL_OUTLINES, _CLOUD = 200, 1200, 300  # How many points are kept.
_FAIR: dict[Any, tuple[str, str]] = {
    "nash": ("Nash", "The parties' gains over walking away, multiplied together, are largest here."),
    "kalai_smorodinsky": (
        "Kalai-Smorodinsky",
        "Each party gets, as nearly as can be, the same share of its best gain.",
    ),
    "egalitarian": ("Egalitarian", "The party that gains least gains as much as it can."),
    "utilitarian": ("Utilitarian", "The parties' gains, added up, are largest here."),
}


@dataclass(frozen=True)
class Possible:
    view: FrontierView
    judge: Judge
    """Of the outcomes within every party's authority."""
    fairest: Solution | None


def _capacity(parties: int) -> Capacity:
    return Capacity(20_000, 1_500_000) if parties <= 2 else Capacity(10_000, 200_000)


def find_possible(
    ontology: Ontology, parties: dict[str, Preferences], request: Terms, authority: Ranges, words: Words
) -> Possible | None:
    """`None` if even the coarsest frontier takes too long. `parties` are by name."""
    preferences = list(parties.values())
    if (found := _space(ontology, preferences, pinned(request))) is None:
        return None
    limited = any(allowed != Range() for allowed in authority.values())
    if (allowed := _space(ontology, preferences, intersect(pinned(request), authority)) if limited else found) is None:
        return None
    judge, reservations = Judge(allowed[0], preferences), [one.reservation for one in preferences]
    solutions = {name: solution for name, solution in judge.solutions().items() if solution}
    nearly = (allowed[0].frontier.points >= np.array(reservations) - allowed[1]).all(axis=1).any()
    points, outlines = _thinned(found[0].frontier.points)
    view = FrontierView(
        parties=list(parties),
        points=points,
        outlines=outlines,
        size=len(found[0].frontier),
        epsilon=max(found[1], allowed[1]),
        reservations=reservations,
        zone=True if solutions else None if nearly else False,
        blocked=list(allowed[0].blocked),
        fair_points=[_fair_point(name, solution, words) for name, solution in solutions.items()],
    )
    return Possible(view, judge, solutions.get("nash"))


def _space(ontology: Ontology, parties: Sequence[Preferences], ranges: Ranges) -> tuple[OutcomeSpace, float] | None:
    for epsilon in EPSILONS:
        with suppress(InputError):
            return OutcomeSpace(ontology, parties, ranges, epsilon, _capacity(len(parties))), epsilon
    return None


def _fair_point(name: Any, solution: Solution, words: Words) -> FairPoint:
    (label, meaning), terms = _FAIR[name], words.values(solution.terms)
    return FairPoint(name=name, label=label, meaning=meaning, utilities=list(solution.utilities), terms=terms)


def _thinned(points: Floats) -> tuple[list[list[float]], list[Outline]]:
    if not len(points):
        return [], []
    pairs = list(combinations(range(points.shape[1]), 2))
    most = max(min(_OUTLINE, _ALL_OUTLINES // len(pairs)), 4)
    outlines = {pair: _outline(points[:, pair], most) for pair in pairs}
    cloud = np.linspace(0, len(points) - 1, _CLOUD if len(pairs) > 1 else 0).astype(np.int64)
    kept = np.unique(np.concatenate([cloud, *outlines.values()]))
    listed = [Outline(parties=pair, points=np.searchsorted(kept, rows).tolist()) for pair, rows in outlines.items()]
    return points[kept].round(6).tolist(), listed


def _outline(plane: Floats, most: int) -> Integers:
    """The rows that nothing beats for these two, evenly spread along their line, and with both its ends."""
    rows = undominated(ranks(plane), len(plane))
    rows = rows[np.argsort(plane[rows, 0])]
    if len(rows) <= most:
        return rows
    along = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(plane[rows], axis=0), axis=1))])
    return rows[np.unique(np.searchsorted(along, np.linspace(0, along[-1], most)))]
