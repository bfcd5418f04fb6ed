"""The account of a bargain: who gave way on what, what stayed apart, and what would have been possible."""

from collections.abc import Iterator

from fipa_negotiation.acl.content import NotUnderstood
from fipa_negotiation.display.cells import counted
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.views.account.endings import why_left
from fipa_negotiation.views.account.facts import Facts
from fipa_negotiation.views.models.negotiation import Sentence
from fipa_negotiation.views.story import Story
from fipa_negotiation.views.telling import answered, on_the_table, reasons_of
from fipa_negotiation.views.words import join

_MOST_TERMS, _MOST_PARTIES = 3, 6
_NOTICEABLE = 0.005  # A smaller gain in utility is not worth a sentence.


def dealt(facts: Facts) -> Iterator[Sentence]:
    story, words = facts.story, facts.story.words
    if not facts.deals:
        yield facts.say("The parties made a deal.")
        return
    deal = facts.deals[0]
    worth = f" worth {value.text}" if (value := words.worth(deal.terms)) else ""
    yield facts.say(f"{words.names(deal.parties)} made a deal{worth}: {words.terms(deal.terms)}.", deal.event)
    if accept := story.last("accept"):
        offer, accepted = on_the_table(story, accept), answered(story, accept)
        drafted = accepted is not None and accepted.sender == story.mediator
        who = words.name(accept.sender) if story.floor is None else "Everyone" if drafted else "The others"
        limit = facts.max_rounds or 0
        when = ", the last before the deadline" if accept.round == limit else f" of {limit}" * (accept.round < limit)
        yield facts.say(f"{who} accepted {offer} in round {accept.round}{when}.", accept)
    for jid in deal.parties[:_MOST_PARTIES]:
        if concession := _concession(story, jid, deal.terms):
            yield facts.say(concession, deal.event)
    if efficiency := _efficiency(facts, deal.terms):
        yield facts.say(efficiency, deal.event)


def _concession(story: Story, jid: str, deal: Terms) -> str | None:
    words, side = story.words, story.sides.get(jid)
    if not (offers := story.offers(jid)) or (first := offers[0].offer) is None:
        return None
    who, moved = words.name(jid), [term for term in deal if term in first and first[term] != deal[term]]
    if not moved:
        return f"{who} got the terms of its first offer."
    verb = "moved from its first offer"
    if side and (utility := side.utility(deal)) is not None:
        losses = {term: (side.utility({**deal, term: first[term]}) or 0) - utility for term in moved}
        verb, moved = "gave way", sorted((t for t in moved if losses[t] > 0), key=losses.__getitem__, reverse=True)
        if not moved:
            return f"{who} gave up nothing that it values."
    each = [words.change(term, first[term], deal[term]) for term in moved]
    if len(each) > _MOST_TERMS:
        each[_MOST_TERMS - 1 :] = [f"and on {words.labels(moved[_MOST_TERMS - 1 :])}"]
    return f"{who} {verb}: {'; '.join(each)}."


def _efficiency(facts: Facts, terms: Terms) -> str | None:
    if facts.possible is None:
        return None
    judge, view, words = facts.possible.judge, facts.possible.view, facts.story.words
    utilities = judge.utilities(terms)
    if short := [name for name, met in zip(view.parties, judge.rational(utilities), strict=True) if not met]:
        return f"For {join(short)}, this deal is worse than walking away."
    if (better := judge.dominating(utilities)) is None:
        exact = "No other deal within their authority would have been better for one party without costing another."
        return None if view.epsilon else exact
    gains = zip(view.parties, utilities, better.utilities, strict=True)
    if not (gainers := [name for name, had, could in gains if could - had > _NOTICEABLE]):
        return (
            None if view.epsilon else "No other deal within their authority would have been noticeably better for all."
        )
    changes = {term: value for term, value in better.terms.items() if terms.get(term) != value}
    everyone = len(gainers) == len(view.parties)
    whom = ("both" if len(gainers) == 2 else "everyone") if everyone else f"{join(gainers)}, at no cost to anyone else"
    return f"A better deal was possible for {whom}, with these changes: {words.terms(changes)}."


def failed(facts: Facts) -> Iterator[Sentence]:
    story = facts.story
    if any(getattr(event.content, "reason", "") == "agreed" for event in story.acts("withdraw")):
        yield facts.say("The parties have made their deal, in which the mediator has no part.")
        return
    yield facts.say(f"There is no deal: {_why_ended(facts)}.")
    if story.card.status == "no-deal":
        yield from so_far(facts)
        if zone := _zone(facts):
            yield facts.say(zone)


def _why_ended(facts: Facts) -> str:
    story = facts.story
    if (left := next(story.acts("withdraw", "refuse", "not-understood"), None)) is None:
        return story.words.plainly(story.card.reason or "the talks ended")
    if isinstance(left.content, NotUnderstood):
        who, whom = story.words.name(left.sender), story.words.names(left.receivers)
        return f"{who} could not take a message from {whom} ({story.words.plainly(left.content.cause)})"
    if getattr(left.content, "reason", "") != "deadline":
        return why_left(story, left)
    if facts.max_rounds and left.round >= facts.max_rounds:
        return f"the deadline of {counted(facts.max_rounds, 'round')} passed without agreement"
    return f"the deadline of {story.words.name(left.sender)} passed in round {left.round}, without agreement"


def so_far(facts: Facts) -> Iterator[Sentence]:
    story, words = facts.story, facts.story.words
    last = story.last("propose", "counter", "reopen", "decide-abort")
    over = story.card.status == "no-deal"
    if last is None or last.offer is None or (facts.attempts and facts.attempts[-1].step > last.step):
        return
    if story.card.protocol == "mediated":
        rejections = [event for event in story.acts("reject") if event.step > last.step]
        wishes = [f"{words.name(e.sender)}{_wishing(words.wishes(reasons_of(e)))}" for e in rejections]
        if wishes:
            yield facts.say(f"The last draft was rejected by {join(wishes, _MOST_PARTIES)}.")
        return
    latest = {event.sender: event.offer or {} for event in story.offers() if event.sender != story.mediator}
    apart = [term for term in story.ontology.terms if len({terms.get(term) for terms in latest.values()}) > 1]
    if apart and (accept := story.last("accept")) and accept.step > last.step and story.floor is None:
        return
    if apart:
        each = [_gap(story, term, latest) for term in apart]
        if len(each) > _MOST_TERMS:
            each[_MOST_TERMS:] = [words.labels(apart[_MOST_TERMS:])]
        yield facts.say(f"Their {'last offers were' if over else 'latest offers are'} apart on {'; '.join(each)}.")
    if story.card.status == "deferred" and facts.possible and facts.possible.view.blocked:
        yield facts.say(_blocked(facts, "No deal is possible without more authority"))


def _wishing(wishes: str) -> str:
    return f" (it wants {wishes})" if wishes else ""


def _gap(story: Story, term: str, latest: dict[str, Terms]) -> str:
    words, holders = story.words, dict[str, list[str]]()
    for jid, terms in latest.items():
        holders.setdefault(words.text(term, terms[term]), []).append(jid)
    return f"{words.label(term)} ({', '.join(f'{words.names(jids)}: {value}' for value, jids in holders.items())})"


def _zone(facts: Facts) -> str | None:
    if facts.possible is None or facts.possible.view.zone is None:
        return None
    if fairest := facts.possible.fairest:
        return f"A deal that everyone could have accepted did exist, such as: {facts.story.words.terms(fairest.terms)}."
    if facts.possible.view.blocked:
        return _blocked(facts, "No deal was possible")
    return "No deal was possible: on any terms, someone would have preferred to walk away, or lacked the authority."


def _blocked(facts: Facts, opening: str) -> str:
    assert facts.possible is not None
    story, term = facts.story, facts.possible.view.blocked[0]
    limits = []
    for jid in story.sides:
        if (allowed := story.bounds(jid).get(term, Range())) != Range():
            limits.append(f"{story.words.name(jid)} may agree {_range(story, term, allowed)}")
    if term in story.request:
        limits.append(f"the request fixes it at {story.words.text(term, story.request[term])}")
    return f"{opening}: for {story.words.label(term)}, {', and '.join(limits)}."


def _range(story: Story, term: str, allowed: Range) -> str:
    text = story.words.text
    if allowed.values is not None or allowed.members is not None:
        values = [text(term, value) for value in allowed.values or ()] or sorted(allowed.members or ())
        return f"only to {join((f'“{value}”' for value in values), last='or')}" if values else "to nothing"
    if allowed.min is not None and allowed.max is not None:
        return f"only to between {text(term, allowed.min)} and {text(term, allowed.max)}"
    less, more = ("earlier", "later") if story.ontology.terms[term].type == "date" else ("less", "more")
    end, way = (allowed.max, less) if allowed.min is None else (allowed.min, more)
    return f"only to {text(term, end)} or {way}"
