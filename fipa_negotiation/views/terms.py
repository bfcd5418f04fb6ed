"""The parties, and the ontology's terms with what was offered for each."""

from collections.abc import Mapping

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Value, word
from fipa_negotiation.views.models.base import TermValue
from fipa_negotiation.views.models.thread import Limit, OfferedValue, PartyView, TermView
from fipa_negotiation.views.story import Story, at

_OTHER: dict[Role | None, Role | None] = {"buyer": "seller", "seller": "buyer", None: None}


def describe_terms(story: Story) -> list[TermView]:
    return [_term(story, term) for term in story.ontology.terms.values()]


def _term(story: Story, term: Term) -> TermView:
    words = story.words
    offers = [
        OfferedValue(**at(event), party=words.name(event.sender), **vars(words.value(term.name, terms[term.name])))
        for event in story.offers()
        if term.name in (terms := event.offer or {})
    ]
    return TermView(
        name=term.name,
        label=words.label(term.name),
        type=term.type,
        unit=term.unit,
        currency=term.currency,
        min=_value(story, term.name, term.min),
        max=_value(story, term.name, term.max),
        increment=word(term.step) if term.ordered else None,
        choices=[words.value(term.name, value) for value in term.values],
        default=_value(story, term.name, term.default),
        requested=_value(story, term.name, story.request.get(term.name)),
        offers=offers,
    )


def _value(story: Story, term: str, value: Value | None) -> TermValue | None:
    return None if value is None else story.words.value(term, value)


def describe_parties(story: Story, principals: Mapping[str, str]) -> list[PartyView]:
    return [_party(story, jid, principals.get(jid)) for jid in story.parties]


def _party(story: Story, jid: str, principal: str | None) -> PartyView:
    side, ranges = story.sides.get(jid), story.bounds(jid)
    return PartyView(
        name=story.words.name(jid),
        jid=jid,
        role="mediator" if jid == story.mediator else _role(story, jid),
        principal=principal,
        initiator=jid == story.initiator,
        known=side is not None,
        strategy=(side.setup.strategy or None) if side and side.setup else None,
        reservation=side.preferences.reservation if side and side.preferences else None,
        authority={term: _limit(story, term, allowed) for term, allowed in ranges.items() if allowed != Range()},
    )


def _role(story: Story, jid: str) -> Role | None:
    if (side := story.sides.get(jid)) and side.setup and side.setup.role:
        return side.setup.role
    if story.floor:
        return story.floor.roles.get(jid)
    opening = next(story.acts("cfp", "propose"), None)
    agenda, own = getattr(opening and opening.content, "agenda", None), story.sides.get(story.initiator)
    role = agenda.role if agenda else own.setup.role if own and own.setup else None
    return role if jid == story.initiator else _OTHER[role]


def _limit(story: Story, term: str, allowed: Range) -> Limit:
    values = allowed.values if allowed.members is None else tuple((member,) for member in sorted(allowed.members))
    return Limit(
        min=_value(story, term, allowed.min),
        max=_value(story, term, allowed.max),
        values=None if values is None else [story.words.value(term, value) for value in values],
    )
