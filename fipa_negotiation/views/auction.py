"""Describes a call for bids: its rules, its bidders, and who won at what price."""

from fipa_negotiation.preferences.bundles import how_paid
from fipa_negotiation.views.bidding import Bid, Bidding, Win, items_of
from fipa_negotiation.views.event import Event
from fipa_negotiation.views.models.auction import AuctionView, AwardView, BidderView, BidView, PriceRule
from fipa_negotiation.views.models.base import Amount
from fipa_negotiation.views.story import Story, at, moment
from fipa_negotiation.views.words import because
from fipa_negotiation.wire import format_instant

_RULES = {
    "contract-net": "Each bidder sends one proposal. The buyer picks the best, and pays what was proposed.",
    "iterated-contract-net": "Bidders improve their proposals over several rounds, and the weakest are dropped on the "
    "way. The buyer picks the best, and pays what was proposed.",
    "vickrey": "Bids are sealed. The lowest wins, and is paid the second-lowest price, so that no bidder gains by "
    "padding its bid.",
    "second-score": "Bids are sealed, and each scores the published value of its quality less its price. The highest "
    "score wins, and is paid the price at which it would have tied with the runner-up.",
    "english": "Bidders {beat} each other until one is left, and the deal is at that last bid.",
    "combinatorial": "Sealed bids are for bundles of items. The combination with the {best} wins, and each winner "
    "{payment}.",
}


def describe_auction(story: Story, bidding: Bidding) -> AuctionView:
    words, call, first = story.words, story.call, next(story.acts("cfp"), None)
    allotment = bidding.award.allotment if bidding.award else None
    items, awarded = _items(story), {item for win in bidding.standing for item in items_of(story, win.terms)}
    return AuctionView(
        direction="selling" if story.selling else "buying",
        rule=_rule(story),
        called=moment(first),
        closes=format_instant(call.expires) if call and call.expires else None,
        reserve=words.price(bidding.reserve),
        reserve_score=words.money(bidding.scoring.reserve_score) if bidding.scoring else None,
        min_step=call.english.min_step if call and call.english else None,
        items=items,
        bidders=[_bidder(story, bidding, jid) for jid in story.parties[1:]],
        bids=[_bid(story, bidding, bid) for bid in bidding.bids],
        awards=[_award(story, win) for win in bidding.wins],
        unawarded=[i for i in items if i not in awarded] if allotment and story.initiator in story.sides else None,
        optimal=allotment.optimal if allotment else None,
    )


def price_rule(story: Story, win: Win) -> PriceRule:
    if story.card.protocol in ("vickrey", "second-score"):
        return "reserve" if win.setter is None else "second-bid" if story.card.protocol == "vickrey" else "second-score"
    return "vcg" if _is_vcg(story) else "own-bid"


def _is_vcg(story: Story) -> bool:
    side = story.sides.get(story.initiator)
    if story.call and story.call.auction and story.call.auction.lot:
        return story.call.auction.lot.payment == "vcg"
    return bool(side and side.setup and (side.setup.settings or {}).get("payment") == "vcg")


def _rule(story: Story) -> str:
    beat, best = ("outbid", "highest total") if story.selling else ("underbid", "lowest total cost")
    own_bid = "pays its bid" if story.selling else "is paid its bid"
    payment = how_paid(vcg=True, reverse=not story.selling) if _is_vcg(story) else own_bid
    return _RULES[story.card.protocol].format(beat=beat, best=best, payment=payment)


def _items(story: Story) -> dict[str, Amount | None]:
    lot = story.call.auction.lot if story.call and story.call.auction else None
    return {
        item: story.words.price(lot.item_prices.get(item) if lot else None) for item in items_of(story, story.request)
    }


def _bid(story: Story, bidding: Bidding, bid: Bid) -> BidView:
    words, side, score = story.words, story.sides.get(story.initiator), bidding.score(bid.terms)
    return BidView(
        **at(bid.event),
        party=bid.party and words.name(bid.party),
        price=words.price(bid.terms),
        terms=words.values(bid.terms),
        score=None if score is None else words.money(score),
        utility=side.utility(bid.terms) if side else None,
        bundle=bid.bundle.id if bid.bundle else None,
        items=items_of(story, bid.terms),
        groups=list(bid.bundle.groups) if bid.bundle else [],
        won=next((moment(win.event) for win in bidding.standing if bid in win.bids), None),
    )


def _award(story: Story, win: Win) -> AwardView:
    words = story.words
    return AwardView(
        **at(win.event),
        party=words.name(win.party),
        terms=words.values(win.terms),
        payment=words.price(win.terms),
        value=words.worth(win.terms),
        price_rule=price_rule(story, win),
        price_setter=win.setter and words.name(win.setter),
        void=moment(win.void),
    )


def _bidder(story: Story, bidding: Bidding, jid: str) -> BidderView:
    called = next((event for event in story.acts("cfp") if jid in event.receivers), None)
    sealed = next(story.acts("seal", by=jid), None)
    out = None if any(win.party == jid for win in bidding.standing) else way_out(story, jid)
    return BidderView(
        party=story.words.name(jid),
        called=moment(called),
        sealed=moment(sealed),
        out=out and moment(out[0]),
        why_out=out and out[1],
    )


def way_out(story: Story, jid: str) -> tuple[Event, str] | None:
    """The first event since its last call that put a bidder out of the running, and what to say of the bidder."""
    called = max((event.step for event in story.acts("cfp") if jid in event.receivers), default=0)
    for event in story.acts("refuse", "withdraw", "reject", "check", "exception"):
        heard = story.initiator not in story.sides or event.reached(story.initiator)
        if event.step > called and heard and (why := _why_out(story, event, jid)):
            return event, why
    return None


def _why_out(story: Story, event: Event, jid: str) -> str | None:
    if event.act == "check":
        return "failed the check of its ability to deliver" if jid in event.data["refused"] else None
    if event.act == "exception":
        absent = event.data["code"] == "absent" and event.data["cause"].startswith(f"{jid} ")
        return "could not be reached, or could not take part" if absent else None
    reason = getattr(event.content, "reason", "")
    if event.sender == jid and event.act == "refuse":
        return "dropped out" if any(bid.step < event.step for bid in story.offers(jid)) else "declined to bid"
    if event.sender == jid:
        return f"withdrew, because {because(reason)}"
    if jid not in event.receivers:
        return None
    said = {"not-chosen": "was not chosen", "not-shortlisted": f"was not shortlisted after round {event.round}"}
    said |= dict.fromkeys(("late", "timeout"), "did not answer in time") | {
        "not-revealed": "did not open its sealed bid in time"
    }
    return said.get(reason, f"was sent away by {story.words.name(event.sender)}")
