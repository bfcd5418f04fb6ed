"""Each attempt to commit, and the deals that came of them."""

from dataclasses import dataclass, field

from fipa_negotiation.acl.content import Ack, Decided, Prepare, Status, Voted
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.views.event import Event
from fipa_negotiation.views.models.base import TermValue
from fipa_negotiation.views.models.negotiation import Acknowledgement, Attempt, DealView, DecisionView, Proof, VoteView
from fipa_negotiation.views.reviews import why_no
from fipa_negotiation.views.signatures import Signatures
from fipa_negotiation.views.story import Story, at, moment
from fipa_negotiation.views.words import Words
from fipa_negotiation.wire import floatless_digest


@dataclass
class _Progress:
    first: Event
    voters: dict[str, None]
    votes: dict[str, VoteView] = field(default_factory=dict)
    decision: DecisionView | None = None
    overrides: list[DecisionView] = field(default_factory=list)
    acks: list[Acknowledgement] = field(default_factory=list)


def describe_attempts(story: Story) -> list[Attempt]:
    attempts: dict[str, _Progress] = {}
    for event in story.events:
        if isinstance(event.content, Prepare | Voted | Decided | Ack | Status) and event.counts:
            voters = story.floor.parties if story.floor else [event.sender]
            progress = attempts.setdefault(event.content.transaction, _Progress(event, dict.fromkeys(voters)))
            _follow(progress, event, story.words)
        elif event.act == "override" and event.data["transaction"] in attempts:
            settled = DecisionView(**at(event), party=story.words.name(event.sender), commit=event.data["commit"])
            attempts[event.data["transaction"]].overrides.append(settled)
    return [
        Attempt(
            **at(progress.first),
            number=number,
            transaction=transaction,
            coordinator=story.words.name(progress.first.sender),
            voters=[story.words.name(jid) for jid in progress.voters],
            votes=list(progress.votes.values()),
            decision=progress.decision,
            overrides=progress.overrides,
            acks=progress.acks,
        )
        for number, (transaction, progress) in enumerate(attempts.items(), 1)
    ]


def _follow(progress: _Progress, event: Event, words: Words) -> None:
    name = words.name(event.sender)
    match event.content:
        case Prepare():
            progress.voters |= dict.fromkeys(event.receivers)
        case Voted(yes=yes):
            reason = why_no(words, event)
            progress.votes[event.sender] = VoteView(**at(event), party=name, yes=yes, reason=reason)
        case Decided(commit=commit, votes=votes):
            for vote in votes:  # A commit shows each voter the votes of the others.
                voter = str(Jws.split(vote, Typ.VOTE).unverified()["voter"])
                progress.votes.setdefault(voter, VoteView(**at(event), party=words.name(voter), yes=True, reason=None))
            if progress.decision is None or (commit and not progress.decision.commit):  # Of the two, a commit stands.
                progress.decision = DecisionView(**at(event), party=name, commit=commit)
        case Status(decision=str()) if progress.decision is None:
            progress.decision = DecisionView(**at(event), party=name, commit=False)
        case Ack():
            progress.acks.append(Acknowledgement(**at(event), party=name))


@dataclass(frozen=True)
class Struck:
    """A committed deal."""

    event: Event
    hash: str
    parties: list[str]
    terms: Terms


def find_deals(story: Story) -> list[Struck]:
    deals = []
    for event in story.acts("deal"):
        deal = event.data["deal"]
        parties = [party["jid"] for party in deal["parties"]]
        deals.append(Struck(event, floatless_digest(deal), parties, story.ontology.decode(deal["terms"])))
    overridden = [event for event in story.acts("override", by=story.card.owner) if event.data["commit"]]
    if overridden and not deals and story.card.deals and (accept := story.last("accept")):
        listed = story.card.deals[0]
        deals.append(Struck(overridden[0], listed.hash, listed.parties, getattr(accept.content, "terms", {})))
    return deals


def describe_deal(story: Story, deal: Struck, signatures: Signatures) -> DealView:
    words, event = story.words, deal.event
    report = next((one for one in story.acts("done", "failure") if one.sender in deal.parties), None)
    proof: Proof = "override" if event.act == "override" else "unsigned"
    return DealView(
        **at(event),
        hash=deal.hash,
        parties=[words.name(jid) for jid in deal.parties],
        terms=words.values(deal.terms),
        own_terms=_own_terms(story, deal.terms),
        value=words.worth(deal.terms),
        utilities=story.utilities(deal.terms, deal.parties),
        proof=proof
        if event.act == "override" or "unsigned_by" in event.data
        else signatures.of_certificate(event.data),
        work=None if report is None else "done" if report.act == "done" else "failed",
        work_reported=moment(report),
    )


def _own_terms(story: Story, terms: Terms) -> dict[str, TermValue] | None:
    translation = story.sides[story.card.owner].translation
    return Words({}, translation.own).values(translation.inward(terms)) if translation else None
