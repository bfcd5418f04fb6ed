"""What an initiator is asked to open, before and after it has been checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.wire import Json


@dataclass(frozen=True, kw_only=True)
class Wish:
    """All of it is in the initiator's own ontology."""

    protocol: str
    role: Role | None
    limits: Limits
    preferences: Preferences
    request: Mapping[str, object]
    reserve: object
    settings: Mapping[str, object] | None
    place: Callable[[str], Place]
    """Where `request`, `reserve`, `settings` or `role` was given."""
    translation: Translation | None = None

    @property
    def ontology(self) -> Ontology:
        return self.limits.ontology


@dataclass(frozen=True)
class Opening:
    """The fields of a `Setup` with these names."""

    request: Terms
    reserve: Terms | None = None
    walk_away: Terms | None = None
    settings: Json | None = None
