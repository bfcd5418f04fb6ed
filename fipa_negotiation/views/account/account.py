"""The account: where a negotiation stands, how it got there, and what went wrong on the way.

Every sentence states only what the journals at hand show. Where a side is unknown, it says what was seen of it.
"""

from collections.abc import Iterator

from fipa_negotiation.views.account import bargains, calls, waits
from fipa_negotiation.views.account.facts import Facts
from fipa_negotiation.views.event import Event
from fipa_negotiation.views.models.negotiation import Attempt, Sentence
from fipa_negotiation.views.reviews import tell_ruling, why_no, why_reviewed
from fipa_negotiation.views.words import join

_MOST_ATTEMPTS = 3


def give_account(facts: Facts) -> list[Sentence]:
    story, status = facts.story, facts.story.card.status
    teller, sentences = calls if story.is_call else bargains, []
    if not facts.integrity.intact:
        sentences.append(facts.say("This record was altered after it was written, so do not rely on what follows."))
    if status == "committed" or (status == "open" and facts.deals):
        sentences += teller.dealt(facts)
    elif status in ("no-deal", "aborted"):
        sentences += teller.failed(facts)
    else:
        sentences += [*waits.waiting(facts), *teller.so_far(facts)]
    return [*sentences, *_objections(facts), *_setbacks(facts), *_rulings(facts), *_aftermath(facts)]


def _objections(facts: Facts) -> Iterator[Sentence]:
    words, first = facts.story.words, dict[str, Event]()
    for event in facts.story.acts("objection"):
        text = f"{words.name(event.sender)} could not agree to some terms, because {why_no(words, event)}."
        first.setdefault(text, event)
    return (facts.say(text, event) for text, event in list(first.items())[:_MOST_ATTEMPTS])


def _setbacks(facts: Facts) -> Iterator[Sentence]:
    failed = [attempt for attempt in facts.attempts if attempt.decision and not attempt.decision.commit]
    causes = {attempt.number: _why_aborted(facts, attempt) for attempt in failed}
    if len(failed) > 1 and len(set(causes.values())) == 1:
        text = f"{len(failed)} attempts to close a deal failed, each because {causes[failed[0].number]}."
        yield facts.say(text, failed[-1].decision)
        return
    for attempt in failed[-_MOST_ATTEMPTS:]:
        which = "An attempt" if len(failed) == 1 else f"Attempt {attempt.number}"
        yield facts.say(f"{which} to close a deal failed, because {causes[attempt.number]}.", attempt.decision)


def _why_aborted(facts: Facts, attempt: Attempt) -> str:
    assert attempt.decision is not None
    story, decided = facts.story, attempt.decision.step
    cast = [vote for vote in attempt.votes if vote.step < decided]
    if story.initiator in story.sides:
        cast = [vote for vote in cast if not vote.yes or story.events[vote.step - 1].reached(story.initiator, decided)]
    if noes := [vote for vote in cast if not vote.yes]:
        each = (
            f"{v.party} did not confirm it{f': {v.reason}' if v.reason else ', and need not say why'}" for v in noes
        )
        return "; ".join(each)
    silent = [voter for voter in attempt.voters if all(vote.party != voter for vote in cast)]
    if silent and story.initiator in story.sides:
        return f"{attempt.coordinator} called it off, with no confirmation from {join(silent)}"
    return f"{attempt.coordinator} called it off"


def _rulings(facts: Facts) -> Iterator[Sentence]:
    story = facts.story
    items = {event.data["item"]: event for event in story.acts("review")}
    for review in facts.reviews:
        if review.status == "pending" and story.card.status in ("committed", "no-deal", "aborted", "open"):
            yield facts.say(f"{review.text} That is still open.")
    for ruling in story.acts("ruling"):
        item = items.get(ruling.data["item"])
        asked = (
            f"{story.words.name(item.sender)} asked for a review, because {why_reviewed(story, item.data)}. "
            if item
            else ""
        )
        yield facts.say(asked + tell_ruling(story, ruling), ruling)
    for review in facts.reviews:
        if review.status == "lapsed":
            yield facts.say(f"{review.text} Nobody had ruled on that when the negotiation ended.")


def _aftermath(facts: Facts) -> Iterator[Sentence]:
    story, words = facts.story, facts.story.words
    for event in story.acts("misconduct"):
        yield facts.say(
            f"{words.name(event.sender)} holds signed proof that {words.plainly(event.data['cause'])}.", event
        )
    for event in story.acts("override"):
        way = "final" if event.data["commit"] else "called off"
        text = f"With no word from {words.name(story.initiator)}, {words.name(event.sender)} treats the deal as {way}."
        yield facts.say(f"{text} That binds its own side alone.", event)
    for deal in facts.deals:
        if unsigned := deal.event.data.get("unsigned_by"):
            yield facts.say(f"{words.names(unsigned)} signed nothing, so nothing proves that it agreed.", deal.event)
    for event in story.acts("done", "failure"):
        report = "the work as done" if event.act == "done" else "that the work failed"
        yield facts.say(f"{words.name(event.sender)} has reported {report}.", event)
