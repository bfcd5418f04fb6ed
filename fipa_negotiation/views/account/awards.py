"""Why a winner won, and why at that price. A claim about rivals is made only where their bids show it."""

from collections.abc import Iterator
from decimal import Decimal

from fipa_negotiation.bundles.market import total
from fipa_negotiation.display.cells import counted
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.preferences.bundles import how_paid
from fipa_negotiation.views.account.facts import Facts
from fipa_negotiation.views.auction import price_rule, way_out
from fipa_negotiation.views.bidding import Bid, Bidding, Win, items_of
from fipa_negotiation.views.models.negotiation import Sentence
from fipa_negotiation.views.story import Side, Story
from fipa_negotiation.views.words import join

_MOST_WINNERS = 6


def why_won(facts: Facts) -> Iterator[Sentence]:
    story, bidding = facts.story, facts.bidding
    if bidding is None or not (wins := bidding.standing):
        return
    tell = {"vickrey": _sealed, "second-score": _scored, "english": _open, "combinatorial": _bundles}
    for text in tell.get(story.card.protocol, _proposals)(story, bidding, wins):
        yield facts.say(text, wins[-1].event)


def _price(story: Story, bid: Bid | Win) -> str:
    price = story.words.price(bid.terms)
    return price.text if price else "no price"


def _amount(story: Story, bid: Bid | Win) -> Decimal:
    price = story.words.price(bid.terms)
    return Decimal(price.amount if price else 0)


def _of_setter(bidding: Bidding, win: Win) -> Bid | None:
    return next((bid for bid in bidding.bids if win.setter and bid.party == win.setter), None)


def _sealed(story: Story, bidding: Bidding, wins: list[Win]) -> Iterator[str]:
    win, name = wins[0], story.words.name
    own, second = f", {_price(story, win.bids[0])}" if win.bids else "", _of_setter(bidding, win)
    if second is None:
        bid = f"bid {_price(story, win.bids[0])}, which was" if win.bids else "made"
        yield f"{name(win.party)} {bid} the only bid within the limit that {name(story.initiator)} had set."
        yield f"With no runner-up, the price is that limit, {_price(story, win)}."
    elif win.bids and _amount(story, win.bids[0]) == _amount(story, second):
        yield f"{name(win.party)} tied with {name(second.party or '')} for the lowest bid, and was listed first."
    else:
        yield f"{name(win.party)} made the lowest bid{own}."
        yield (
            f"The price is the second-lowest bid, {_price(story, second)} from {name(second.party or '')}. "
            "That rule leaves no bidder anything to gain by padding its price."
        )


def _scored(story: Story, bidding: Bidding, wins: list[Win]) -> Iterator[str]:
    win, words = wins[0], story.words
    who, second = words.name(win.party), _of_setter(bidding, win)
    if win.bids and bidding.scoring and (score := bidding.score(win.bids[0].terms)) is not None:
        value = words.money(bidding.scoring.value(win.bids[0].terms)).text
        yield (
            f"{who} offered the best value for money: it asked {_price(story, win.bids[0])} for quality that "
            f"{words.name(story.initiator)} values at {value}, a score of {score:,f}."
        )
    else:
        yield f"{who} offered the best value for money, by the scoring that {words.name(story.initiator)} published."
    if second:
        rival = f"the runner-up, {words.name(second.party or '')}, which scored {bidding.score(second.terms):,f}"
        yield f"The price is {_price(story, win)}, at which it would have tied with {rival}."
    else:
        yield f"With no runner-up, the price is {_price(story, win)}, at which it just reaches the required score."


def _open(story: Story, bidding: Bidding, wins: list[Win]) -> Iterator[str]:
    win, name = wins[0], story.words.name
    rivals = [bid for bid in bidding.bids if bid.party != win.party]
    text = f"{name(win.party)} held the {'highest' if story.selling else 'lowest'} bid when the bidding stopped"
    if not rivals:
        alone = ", and nobody else bid" if story.initiator in story.sides else ""
        yield f"{text}{alone}. The price is its own bid."
        return
    best = (max if story.selling else min)(rivals, key=lambda bid: _amount(story, bid))
    yield f"{text}, and the price is that bid."
    if story.initiator in story.sides:
        yield f"The closest rival was {name(best.party or '')}, at {_price(story, best)}."


def _bundles(story: Story, bidding: Bidding, wins: list[Win]) -> Iterator[str]:
    words, allotment = story.words, bidding.award.allotment if bidding.award else None
    best = "brings in the most" if story.selling else "costs the least"
    if story.initiator in story.sides and len(bidding.bids) > 1:
        among = f"Of {counted(len(bidding.bids), 'bid')} on bundles of items"
        proved = f"this combination {best}" if allotment and allotment.optimal else "this is the best combination found"
        yield f"{among}, {proved}{'' if allotment and allotment.optimal else ' in the time allowed'}."
    rule = how_paid(vcg=(vcg := price_rule(story, wins[0]) == "vcg"), reverse=not story.selling)
    if vcg:
        bids = [
            f"{words.name(w.party)} had bid {words.money(total(_amount(story, b) for b in w.bids)).text}" for w in wins
        ]
        yield f"Each winner {rule}, whatever its own bid: {join(bids, _MOST_WINNERS)}."
    else:
        yield f"Each winner {rule}."
    awarded = {item for win in wins for item in items_of(story, win.terms)}
    if story.initiator in story.sides and (left := [i for i in items_of(story, story.request) if i not in awarded]):
        yield f"{'Left unsold' if story.selling else 'Left to be bought elsewhere'}: {join(left)}."


def _proposals(story: Story, bidding: Bidding, wins: list[Win]) -> Iterator[str]:
    words, side = story.words, story.sides.get(story.initiator)
    buyer, winners = words.name(story.initiator), words.names(win.party for win in wins)
    if side is None:
        yield f"The price is as proposed. {buyer} does not say how it compared the bids."
        return

    def merit(bid: Bid) -> tuple[float, Decimal]:
        return side.utility(bid.terms) or 0.0, -_amount(story, bid)

    won = sorted((bid for win in wins for bid in win.bids), key=merit, reverse=True)
    losers = sorted((bid for bid in bidding.bids if all(bid.party != win.party for win in wins)), key=merit)
    rivals = sorted({bid.party: bid for bid in losers}.values(), key=merit, reverse=True)
    better = [bid for bid in rivals if merit(bid) > merit(won[-1])]
    if not rivals:
        yield f"Nobody else bid, and {buyer} pays what was proposed."
        return
    plural, rest = len(won) > 1, " of those left" if better else ""
    if side.preferences:
        scores = join(f"{merit(bid)[0]:.0%}" for bid in won)
        text = f"{winners} scored highest{rest} by the preferences of {buyer}, at {scores}"
    else:
        text = f"{winners} asked the lowest price{'s' * plural}{rest}"
    if runner_up := next((bid for bid in rivals if bid not in better), None):
        figure = f"{merit(runner_up)[0]:.0%}" if side.preferences else _price(story, runner_up)
        text += f". Next was {words.name(runner_up.party or '')}, at {figure}"
    excuses = {words.name(bid.party or ""): _passed_over(story, bidding, bid) for bid in better}
    if all(excuses.values()):
        yield f"{text}. {'Each' if plural else 'The'} price is as proposed."
    else:
        yield f"The strategy of {buyer} chose {winners}, and pays what was proposed."
    cheapest = min(rivals, key=lambda bid: _amount(story, bid))
    if cheapest not in better and _amount(story, cheapest) < _amount(story, won[-1]):
        yield _undercut(story, side, cheapest, won[-1])
    for name, excuse in list(excuses.items())[:_MOST_WINNERS]:
        yield f"{name} {'scored higher' if side.preferences else 'asked less'}, but {excuse or 'was passed over'}."


def _undercut(story: Story, buyer: Side, cheaper: Bid, winning: Bid) -> str:
    utility = buyer.utility(cheaper.terms) or 0.0
    swapped = ((term, {**cheaper.terms, term: value}) for term, value in winning.terms.items())
    worse = {term: cheaper.terms[term] for term, terms in swapped if (buyer.utility(terms) or 0.0) > utility}
    name = story.words.name(cheaper.party or "")
    return f"{name} asked less, {_price(story, cheaper)}, but lost on its other terms: {story.words.terms(worse)}."


def _passed_over(story: Story, bidding: Bidding, bid: Bid) -> str | None:
    words, limits = story.words, story.sides[story.initiator].authority
    if any(win.party == bid.party for win in bidding.wins):
        return "its award fell through"
    if any(bid.terms[term] not in Range(max=most) for term, most in (bidding.reserve or {}).items()):
        return f"its price of {_price(story, bid)} was above the buyer's limit"
    if beyond := [term for term in limits.exceeded(bid.terms, story.request) if term != "quantity"] if limits else []:
        return f"the buyer's agent had no authority for its {words.labels(beyond)}"
    out = way_out(story, bid.party or "")
    return out[1] if out and out[1] != "was not chosen" else None
