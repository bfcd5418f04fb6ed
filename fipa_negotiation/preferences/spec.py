"""`preferences` as people write them."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from fipa_negotiation.documents.model import FileModel, Raw
from fipa_negotiation.documents.percent import PERCENT, Percentage
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import word
from fipa_negotiation.preferences.utility import Curve, Preferences, Scores, rounded

Weight = Annotated[float, Field(ge=0, le=1e12), PERCENT]
Score = Annotated[float, Field(ge=0, le=1), PERCENT]


class TermPreferenceSpec(FileModel):
    weight: Weight = 1.0
    best: Raw = None
    worst: Raw = None
    points: list[tuple[Raw, Score]] | None = None
    """Pairs of a value and its score, joined by straight lines."""
    scores: dict[Raw, Score] | None = None
    """A score for each value of a choice or a boolean."""


class ContextSpec(FileModel):
    weights: dict[str, Weight]
    """Weights that replace the usual ones. A term that is left out keeps its own."""


class PreferencesSpec(FileModel):
    reservation: Score = 0.0
    """The utility of walking away."""
    discount: Annotated[float, Field(gt=0, le=1), PERCENT] = 1.0
    """The share of any utility that is left at the deadline."""
    scale_weights: bool = True
    """Weights are scaled to add up to 1. With false they stand as given, and utility is capped at 1."""
    terms: Annotated[dict[str, TermPreferenceSpec], Field(min_length=1)]
    contexts: dict[str, ContextSpec] = Field(default_factory=dict)


def build_preferences(spec: PreferencesSpec, ontology: Ontology, place: Place) -> Preferences:
    scores: dict[str, Curve | Scores] = {}
    for name, preference in spec.terms.items():
        with (here := place.at("terms", name)).blame():
            term = ontology.term(name)
        scores[name] = _curve(term, preference, here) if term.ordered else _scores(term, preference, here)
    weights = {name: preference.weight for name, preference in spec.terms.items()}
    contexts = {}
    for context, other in spec.contexts.items():
        here = place.at("contexts", context, "weights")
        for name in other.weights.keys() - weights.keys():
            raise here.at(name).error("unknown-term", f"there is no preference for {name!r}", suggest(name, weights))
        contexts[context] = _weights(weights | other.weights, spec.scale_weights, here)
    usual = _weights(weights, spec.scale_weights, place.at("terms"))
    return Preferences(scores, usual, rounded(spec.reservation), contexts, float(spec.discount))


def _weights(weights: Mapping[str, float], scale: bool, place: Place) -> dict[str, float]:
    if any(isinstance(weight, Percentage) for weight in weights.values()):
        for name in (name for name, weight in weights.items() if weight >= 1 and not isinstance(weight, Percentage)):
            cause = f"other weights are percentages, and that of {name} is {weights[name]:g}"
            raise place.at(name).error("bad-value", cause, "Write every weight as a percentage, or none.")
    if not (total := sum(weights.values())):
        raise place.error("bad-value", "every weight is zero", "Give at least one term a weight.")
    return {name: weight / total if scale else float(weight) for name, weight in weights.items()}


def _given(spec: TermPreferenceSpec) -> set[str]:
    return {key for key in ("best", "worst", "points", "scores") if getattr(spec, key) is not None}


def _curve(term: Term, spec: TermPreferenceSpec, place: Place) -> Curve:
    if _given(spec) == {"best", "worst"}:
        written = [(place.at("worst"), spec.worst, 0.0), (place.at("best"), spec.best, 1.0)]
    elif _given(spec) == {"points"} and spec.points and len(spec.points) > 1:
        written = [(place.at("points", i), value, score) for i, (value, score) in enumerate(spec.points)]
    else:
        fix = "Give both `best` and `worst`, or else two or more `points`."
        raise place.error("bad-value", f"this does not say how to score a {term.type} term", fix)
    points: dict[float, float] = {}
    for here, raw, score in written:
        with here.blame():
            position = term.position(term.read(raw))
        if position in points:
            raise here.error("bad-value", f"{raw} is given two scores", "Use a different value for each.")
        points[position] = score
    positions = tuple(sorted(points))
    return Curve(term, positions, tuple(points[position] for position in positions))


def _scores(term: Term, spec: TermPreferenceSpec, place: Place) -> Scores:
    if term.free:
        fix = "Remove it, or make the term a `choice`."
        raise place.error("bad-value", f"a {term.type} term cannot be scored", fix)
    if _given(spec) in ({"best"}, {"best", "worst"}) and len(term.values) == 2:
        with place.at("best").blame():
            best = term.read(spec.best)
        with place.at("worst").blame():
            if spec.worst is not None and term.read(spec.worst) == best:
                raise place.at("worst").error("bad-value", "'worst' is the same as 'best'", "Change one.")
        return Scores({value: float(value == best) for value in term.values})
    if _given(spec) != {"scores"} or spec.scores is None:
        fix = f"Give `scores` from 0 to 1 for each of: {', '.join(map(str, term.values))}."
        raise place.error("bad-value", f"this does not say how to score a {term.type} term", fix)
    table = {}
    for raw, score in spec.scores.items():
        with (here := place.at("scores", str(raw))).blame():
            if (value := term.read(raw)) in table:  # As `yes` and `true` are.
                raise here.error("duplicate-key", f"{word(value)} is given two scores", "Keep one of the two.")
            table[value] = score
    if missing := [str(value) for value in term.values if value not in table]:
        raise place.at("scores").error("missing-key", f"{', '.join(missing)} has no score", "Score every value.")
    return Scores(table)
