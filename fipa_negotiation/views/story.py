"""All that one view may draw on. It holds a party's secrets only if it holds that party's own journal."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TypedDict

from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.ontology.translation import Translation
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.protocols.floor import Floor
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.views.event import Event
from fipa_negotiation.views.excerpt import Excerpt
from fipa_negotiation.views.models.base import Moment
from fipa_negotiation.views.summary import Card
from fipa_negotiation.views.tolerance import NONSENSE
from fipa_negotiation.views.words import Words


class At(TypedDict):
    step: int
    round: int


def at(event: Event | Moment) -> At:
    return {"step": event.step, "round": event.round}


def moment(event: Event | None) -> Moment | None:
    return Moment(step=event.step, round=event.round) if event else None


@dataclass(frozen=True)
class Side:
    """A party whose own journal is at hand."""

    excerpt: Excerpt
    setup: Setup | None
    """`None` until it has heard of the negotiation."""
    limits: Mapping[str, Limits]
    """By the hash of each token that it has acted under, in order."""
    translation: Translation | None
    preferences: Preferences | None = None

    @property
    def authority(self) -> Limits | None:
        return next(reversed(list(self.limits.values())), None)

    def utility(self, terms: Terms) -> float | None:
        if self.preferences:
            with suppress(*NONSENSE):
                return self.preferences.utility(self.translation.inward(terms) if self.translation else terms)
        return None


@dataclass(frozen=True)
class Story:
    card: Card
    """That of the viewer, or else of the initiator."""
    ontology: Ontology
    words: Words
    events: Sequence[Event]
    parties: Sequence[str]
    sides: Mapping[str, Side]
    floor: Floor | None
    request: Terms

    @property
    def initiator(self) -> str:
        return self.card.parties[0]

    @property
    def is_call(self) -> bool:
        return self.card.protocol not in BARGAINS

    @cached_property
    def mediator(self) -> str | None:
        setups = (side.setup for side in self.sides.values())
        return next((setup.mediator for setup in setups if setup), None)

    @cached_property
    def call(self) -> Cfp | None:
        """The latest."""
        calls = [event.content for event in self.events if isinstance(event.content, Cfp)]
        return calls[-1] if calls else None

    @cached_property
    def selling(self) -> bool:
        """Whether the initiator sells."""
        side = self.sides.get(self.initiator)
        return (side.setup.role if side and side.setup else self.call and self.call.agenda.role) == "seller"

    @property
    def now(self) -> At:
        return at(self.events[-1]) if self.events else {"step": 0, "round": 0}

    def acts(self, *acts: str, by: str | None = None) -> Iterator[Event]:
        """Those that count."""
        found = sorted((event for act in acts for event in self._by_act.get(act, ())), key=attrgetter("step"))
        return (event for event in found if by in (None, event.sender))

    @cached_property
    def _by_act(self) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        for event in self.events:
            if event.counts:
                found.setdefault(event.act, []).append(event)
        return found

    def last(self, *acts: str, by: str | None = None) -> Event | None:
        return next(reversed(list(self.acts(*acts, by=by))), None)

    def offers(self, by: str | None = None) -> list[Event]:
        return [event for event in self.acts("propose", "counter", by=by) if event.offer is not None]

    def bounds(self, jid: str) -> Ranges:
        """What a party's latest token lets it agree to. Empty unless its side is known."""
        side = self.sides.get(jid)
        return side.authority.ranges(self.request if jid == self.initiator else {}) if side and side.authority else {}

    def utilities(self, terms: Terms, among: Collection[str]) -> dict[str, float]:
        found = ((jid, side.utility(terms)) for jid, side in self.sides.items() if jid in among)
        return {self.words.name(jid): utility for jid, utility in found if utility is not None}
