"""The bids and awards of a call, as far as the journals at hand hold them.

A bidder learns of others' bids only from what the initiator shows it: a standing bid, or those that an award opens.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from fipa_negotiation.acl.combinatorial import BundleBid
from fipa_negotiation.acl.content import Accept, Propose, Reject, Standing
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.acl.scoring import ScoringRule
from fipa_negotiation.bundles.market import Bid as MarketBid
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.quality.scoring import Scoring
from fipa_negotiation.protocols.combinatorial.call import mark
from fipa_negotiation.protocols.second_score import read_rule
from fipa_negotiation.views.event import Event
from fipa_negotiation.views.lines import Parser
from fipa_negotiation.views.story import Story
from fipa_negotiation.wire import load


@dataclass(eq=False)
class Bid:
    event: Event
    party: str | None
    terms: Terms
    ids: Collection[str] = ()
    """Of the messages that made it."""
    bundle: BundleBid | None = None
    salt: str = ""


@dataclass(eq=False)
class Win:
    event: Event
    party: str
    terms: Terms
    bids: list[Bid] = field(default_factory=list)
    setter: str | None = None
    void: Event | None = None


class Bidding:
    def __init__(self, story: Story, parser: Parser) -> None:
        self._story, self._parser = story, parser
        self.bids: list[Bid] = []
        self.wins: list[Win] = []
        self.award: Award | None = None
        self.scoring = self._scoring()
        for event in story.events:
            if event.counts and (story.initiator not in story.sides or event.reached(story.initiator)):
                self._follow(event)

    @property
    def standing(self) -> list[Win]:
        return [win for win in self.wins if win.void is None]

    @property
    def reserve(self) -> Terms | None:
        story = self._story
        rules = story.call and (story.call.auction or story.call.english)
        side = story.sides.get(story.initiator)
        return rules.reserve if rules else side.setup.reserve if side and side.setup and not self.scoring else None

    def score(self, terms: Terms) -> Decimal | None:
        return self.scoring.score(terms) if self.scoring and not self.scoring.unvalued(terms) else None

    def _scoring(self) -> Scoring | None:
        story, side = self._story, self._story.sides.get(self._story.initiator)
        rule = story.call.auction.scoring if story.call and story.call.auction else None
        if rule is None and story.card.protocol == "second-score" and side and side.setup:
            rule = load(ScoringRule, side.setup.settings)
        return read_rule(rule, story.ontology, story.request) if rule else None

    def _follow(self, event: Event) -> None:
        match event.content:
            case Propose() as offer:
                self._bid(event, offer)
            case Standing(price=price, bid=shown) if self._story.initiator not in self._story.sides:
                said = self._parser.message(shown, self._story.ontology) if shown else None
                self.bids.append(Bid(event, said and said.envelope.sender, price))
            case Accept() | Reject() as answer:
                if answer.award and answer.award != self.award:
                    self._open(event, answer.award)
                if isinstance(answer, Accept):
                    self._win(event, event.receivers[0], answer.terms, answer.offer)
        if event.act == "decide-abort" or (event.act in ("withdraw", "not-understood") and not self._dealt(event)):
            for win in self.standing:
                if event.act == "decide-abort" or win.party in (event.sender, *event.receivers):
                    win.void = event

    def _dealt(self, event: Event) -> bool:
        return any(commit.step < event.step for commit in self._story.acts("decide-commit"))

    def _bid(self, event: Event, offer: Propose) -> None:
        renewed = self._story.last("confirm") if offer.reveal is None else None
        if any(bid.party == event.sender for bid in self.bids) and (
            offer.reveal or (renewed and renewed.step < event.step)
        ):
            return  # After a review, it only confirms the bid that it made.
        salt = offer.reveal.salt if offer.reveal else ""
        if offer.bundles is None:
            self.bids.append(Bid(event, event.sender, offer.terms, event.signed.keys()))
        for bundle in offer.bundles or ():
            self.bids.append(Bid(event, event.sender, bundle.terms, bundle=bundle, salt=salt))

    def _open(self, event: Event, award: Award) -> None:
        self.award = award
        known = {bid.party for bid in self.bids}
        for bid in self._opened(event, award):
            if bid.party not in known:
                self.bids.append(bid)
                known |= {bid.party} if bid.bundle is None else set()
        if self._story.initiator in self._story.sides:
            return  # Its own accepts say more.
        if award.winner and award.price:
            self._win(event, award.winner, self._story.ontology.with_defaults({**self._story.request, **award.price}))
        for opened in award.allotment.bids or () if award.allotment else ():
            if opened.price:
                self._win(event, opened.bidder, opened.price)

    def _opened(self, event: Event, award: Award) -> Iterator[Bid]:
        said = self._parser.message(award.setter, self._story.ontology) if award.setter else None
        if said and isinstance(said.content, Propose):
            yield Bid(event, said.envelope.sender, said.content.terms)
        yield from (Bid(event, bid.bidder, bid.terms) for bid in award.bids or ())
        for opened in award.allotment.bids or () if award.allotment else ():
            yield from (Bid(event, opened.bidder, one.terms, bundle=one, salt=opened.salt) for one in opened.bundles)

    def _win(self, event: Event, party: str, terms: Terms, offer: str = "") -> None:
        own, award = [bid for bid in self.bids if bid.party == party], self.award
        if award and award.allotment:
            won = [bid for bid in own if _mark(bid) in award.allotment.marks]
        else:
            won = [bid for bid in own if offer in bid.ids] or own[-1:]
        said = self._parser.message(award.setter, self._story.ontology) if award and award.setter else None
        self.wins = [win for win in self.wins if win.party != party or win.void]
        self.wins.append(Win(event, party, terms, won, said and said.envelope.sender))


def items_of(story: Story, terms: Terms) -> list[str]:
    items: Any = terms.get(story.ontology.bundle.name, ()) if story.ontology.bundle else ()
    return list(items) if story.card.protocol == "combinatorial" else []


def _mark(bid: Bid) -> str | None:
    if bid.bundle is None:
        return None
    return mark(MarketBid(f"/{bid.bundle.id}", bid.party or "", ("item",), Decimal(0)), bid.salt)
