"""One conversation, with what its own side brings to it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from fipa_negotiation.acl.message import initiator_of
from fipa_negotiation.authority.limits import Bound, spell_bounds
from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.ontology.mapping import OntologyMapping
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.runtime.config import Profile


@dataclass(slots=True, eq=False)
class Case:
    conversation: Conversation
    mandate: Mandate
    profile: Profile | None
    """`None` if the agent has restarted with no profile that fits. It can then settle, but not bargain."""
    translation: Translation | None = None
    token_of: Callable[[str, float], Chain | None] = lambda jid, now: None
    """The chain in force that another agent has shown us itself."""
    interrupted: bool = False
    """The agent stopped while its strategy was choosing."""

    @property
    def id(self) -> str:
        return self.conversation.id

    @property
    def linked(self) -> tuple[str, ...]:
        """Those with whom it exchanges messages."""
        setup = self.conversation.setup
        return setup.counterparties or setup.plain or (initiator_of(self.id),)

    @property
    def preferences(self) -> Preferences:
        return preferences_of(self.profile, self.conversation.setup.context)

    @property
    def deals(self) -> tuple[Deal, ...]:
        return tuple(deal._translated(self.translation) for deal in self.conversation.party.deals.values())

    def own_terms(self, terms: Terms) -> Terms:
        return self.translation.inward(terms) if self.translation else terms


def preferences_of(profile: Profile | None, context: str | None) -> Preferences:
    preferences = profile.preferences if profile else Preferences()
    return preferences.in_context(context if context in preferences.contexts else None)


def translation_at(mapping: OntologyMapping | None, opened: float) -> Translation | None:
    return mapping.on(datetime.fromtimestamp(opened, UTC).date()) if mapping else None


def bounds_of(mandate: Mandate, translation: Translation | None) -> tuple[dict[str, Bound], ...]:
    """A value that a mapping cannot translate is out of bounds like any other."""
    mapped = spell_bounds(translation.allowed) if translation else {}
    return tuple(bounds for bounds in (*mandate.bounds, mapped) if bounds)
