"""Builds the view of one negotiation, again and again as it grows. Only what is new is parsed and verified."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.ranges import Range, intersect
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.views.account.account import give_account
from fipa_negotiation.views.account.facts import Facts
from fipa_negotiation.views.auction import describe_auction
from fipa_negotiation.views.bidding import Bidding
from fipa_negotiation.views.casting import tell_story
from fipa_negotiation.views.commits import describe_attempts, describe_deal, find_deals
from fipa_negotiation.views.excerpt import Excerpt, card_of, read_excerpt
from fipa_negotiation.views.integrity import check_integrity
from fipa_negotiation.views.journals import Journals, Readings
from fipa_negotiation.views.lines import Parser
from fipa_negotiation.views.models.listing import Summary
from fipa_negotiation.views.models.negotiation import NegotiationView
from fipa_negotiation.views.reviews import describe_reviews
from fipa_negotiation.views.signatures import Signatures
from fipa_negotiation.views.steps import describe_statuses, describe_steps
from fipa_negotiation.views.story import Story
from fipa_negotiation.views.summary import Card, read_card, summarise
from fipa_negotiation.views.terms import describe_parties, describe_terms
from fipa_negotiation.views.tolerance import NONSENSE
from fipa_negotiation.wire import format_instant

if TYPE_CHECKING:
    from fipa_negotiation.views.frontier import Possible

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Setting:
    """What a source knows beside its store."""

    source: str
    title: str | None
    names: Mapping[str, str]
    """By JID. Any other party goes by its principal."""
    margin: int
    """How many entries on each side of a negotiation are checked with it."""
    trust: Trust
    profiles: Mapping[str, Sequence[Profile]] = field(default_factory=dict)
    """By JID. They need no strategies."""
    notes: Sequence[str] = ()


def unknown_negotiation(name: str) -> InputError:
    return InputError(
        "unknown-negotiation", f"there is no negotiation {brief(name)} here", "Take its id from the list."
    )


class Viewer:
    def __init__(self, setting: Setting, name: str, party: str | None) -> None:
        """With a `party`, by its JID, no other journal is read."""
        self.setting, self._name, self._party = setting, name, party
        self._parser, self._signatures, self._lock = Parser(), Signatures(setting.trust), threading.Lock()
        self._last: tuple[list[Excerpt], NegotiationView] | None = None
        self._possible: tuple[object, Possible | None] | None = None

    def view(self, journals: Journals) -> NegotiationView:
        with self._lock:
            card, excerpts = journals.read(self._read)
            if self._last is None or self._last[0] != excerpts:
                self._last = excerpts, self._build(card, excerpts)
            return self._last[1]

    def _read(self, readings: Readings) -> tuple[Card, list[Excerpt]]:
        readings = {jid: reading for jid, reading in readings.items() if self._party in (None, jid)}
        bodies = {jid: body for jid, one in readings.items() if (body := card_of(one, Kind.NEGOTIATION, self._name))}
        if not bodies:
            raise unknown_negotiation(self._name)
        lead = min(bodies, key=lambda jid: bodies[jid].get("side") != "initiator")
        try:
            card = read_card(lead, bodies[lead] | {"id": self._name})
        except NONSENSE:
            raise _damaged("card") from None
        margin, parser = self.setting.margin, self._parser
        owners = [jid for jid in dict.fromkeys([lead, *card.parties]) if jid in readings]
        return card, [read_excerpt(readings[jid], jid, card.id, card.conversation, margin, parser) for jid in owners]

    def _build(self, card: Card, excerpts: list[Excerpt]) -> NegotiationView:
        setting, signatures, notes = self.setting, self._signatures, list(self.setting.notes)
        described = next((one for excerpt in excerpts for one in excerpt.ontologies.values()), None)
        try:
            ontology = self._parser.ontology(described or {})
        except NONSENSE:
            raise _damaged("ontology") from None
        story = tell_story(card, excerpts, ontology, setting.names, setting.profiles, self._parser, signatures, notes)

        def part(what: str, make: Callable[[], T]) -> T | None:
            try:
                return make()
            except NONSENSE:
                notes.append(f"This record does not make enough sense to show {what}.")
                return None

        struck = part("its deals", lambda: find_deals(story)) or []
        deals = part("its deals", lambda: [describe_deal(story, deal, signatures) for deal in struck]) or []
        attempts = part("its commits", lambda: describe_attempts(story)) or []
        reviews = part("its reviews", lambda: describe_reviews(story)) or []
        bidding = part("its bids", lambda: Bidding(story, self._parser)) if story.is_call else None
        possible = part("the frontier", lambda: self._find_possible(story, notes))
        integrity = check_integrity(story, deals, signatures, self._parser)
        facts = Facts(story, struck, attempts, reviews, bidding, possible, integrity, _max_rounds(story))
        return NegotiationView(
            summary=self._summary(story, sum(review.status == "pending" for review in reviews)),
            viewer=self._party and story.words.name(self._party),
            max_rounds=facts.max_rounds,
            account=part("why it stands as it does", lambda: give_account(facts)) or [],
            parties=part("its parties", lambda: describe_parties(story, signatures.principals())) or [],
            terms=describe_terms(story),
            steps=describe_steps(story, signatures),
            statuses=part("how its status changed", lambda: describe_statuses(story)) or [],
            frontier=possible.view if possible else None,
            auction=part("its bids", lambda: describe_auction(story, bidding)) if bidding else None,
            attempts=attempts,
            deals=deals,
            reviews=reviews,
            integrity=integrity,
            notes=notes,
        )

    def _summary(self, story: Story, pending: int) -> Summary:
        card, lines = story.card, story.sides[story.card.owner].excerpt.lines
        own = [line.entry.time for line in lines if line.entry.conversation]
        if card.lags and own:
            card = replace(card, rounds=story.now["round"], updated=format_instant(own[-1]))
        names = {jid: story.words.name(jid) for jid in card.parties}
        return summarise(card, self.setting.source, self.setting.title, names, pending)

    def _find_possible(self, story: Story, notes: list[str]) -> "Possible | None":
        parties = [jid for jid in story.parties if jid != story.mediator]
        known = {jid: side.preferences for jid in parties if (side := story.sides.get(jid)) and side.preferences}
        if self._party or len(known) < len(parties) or (story.is_call and len(parties) > 2):
            return None
        authority = intersect(*(_allowed(story, jid) for jid in parties))
        key = known, dict(story.request), authority
        if self._possible is None or self._possible[0] != key:
            from fipa_negotiation.views.frontier import find_possible

            named = {story.words.name(jid): preferences for jid, preferences in known.items()}
            self._possible = key, find_possible(story.ontology, named, story.request, authority, story.words)
        if self._possible[1] is None:
            notes.append("There are too many possible deals to find the best of them here. Use the `analyze` command.")
        return self._possible[1]


def _allowed(story: Story, jid: str) -> Mapping[str, Range]:
    """The reserve of a call is one more bound on the price."""
    side, ranges = story.sides[jid], story.bounds(jid)
    reserve = (side.setup.reserve if side.setup and story.card.protocol != "second-score" else None) or {}
    return intersect(ranges, {t: Range(min=v) if story.selling else Range(max=v) for t, v in reserve.items()})


def _max_rounds(story: Story) -> int | None:
    if story.is_call:
        return story.call.round.of if story.call and story.call.round else None
    agendas = (getattr(event.content, "agenda", None) for event in story.acts("propose", "cfp"))
    limits = [agenda.rounds for agenda in agendas if agenda]
    limits += [side.setup.rules.rounds for side in story.sides.values() if side.setup]
    return min(filter(None, limits), default=None)


def _damaged(what: str) -> InputError:
    return InputError("bad-store", f"the {what} of this negotiation is damaged", "Restore the store from a backup.")
