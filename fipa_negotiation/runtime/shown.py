"""Keeps a user's strategy from changing what it is shown.

It gets read-only copies of whatever others see too, and is caught if it sets a field. This stops mistakes and
ordinary cheats. It is no sandbox: Python code that digs for private names can reach anything in its process.
"""

from dataclasses import fields, replace
from functools import cache
from operator import attrgetter, is_
from types import MappingProxyType
from typing import Any

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.preferences.strategy import Mediation, Situation
from fipa_negotiation.preferences.utility import Preferences, Scores
from fipa_negotiation.runtime.guard import PluginError

Shown = Situation | Mediation

_INNER = {
    "ontology": [field.name for field in fields(Ontology)],
    "preferences": [field.name for field in fields(Preferences)],
    "space": ["best", "worst", "empty"],
}


def copy_ontology(ontology: Ontology) -> Ontology:
    return replace(ontology, terms=MappingProxyType(ontology.terms))


def copy_preferences(preferences: Preferences) -> Preferences:
    scores = {
        name: replace(score, table=MappingProxyType(score.table)) if isinstance(score, Scores) else score
        for name, score in preferences.scores.items()
    }
    return replace(
        preferences,
        scores=MappingProxyType(scores),
        weights=MappingProxyType(preferences.weights),
        contexts=MappingProxyType({name: MappingProxyType(one) for name, one in preferences.contexts.items()}),
    )


class Witness:
    """Sees a situation before and after a strategy has had it."""

    def __init__(self, situation: Shown) -> None:
        self._situation = situation
        kind: type = type(situation)
        self._names, self._read = _fields_of(kind)
        self._before = self._read(situation)

    def check(self) -> None:
        try:
            if all(map(is_, self._before, self._read(self._situation))):
                return
        except AttributeError:
            pass
        changed = next(name for name, was in zip(self._names, self._before, strict=True) if not self._holds(name, was))
        raise PluginError(f"tampered with what it was shown: {changed}")

    def _holds(self, name: str, value: object) -> bool:
        try:
            return attrgetter(name)(self._situation) is value
        except AttributeError:
            return False


@cache
def _fields_of(kind: type) -> tuple[list[str], "attrgetter[Any]"]:
    names = [field.name for field in fields(kind)]
    names += [f"{name}.{inner}" for name in names for inner in _INNER.get(name, ())]
    return names, attrgetter(*names)
