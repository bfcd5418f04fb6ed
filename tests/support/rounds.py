"""Small iterated contract nets, and ways to read them."""

from fipa_negotiation.acl.kinds import read_content
from tests.support.scenarios import PARTS, call

WITH_DAYS = PARTS | {"terms": PARTS["terms"] | {"days": {"type": "integer", "min": 0, "max": 90, "default": 30}}}


def tender(buyer=None, settings=None, top=None, **sellers):
    return call("iterated-contract-net", sellers, buyer, settings=settings or {}, **(top or {}))


def seller(price, floor=None, **quote):
    """With a floor it concedes, and without one it holds."""
    authority = {"authority": {"price": {"min": floor}, "quantity": "any"}} if floor else {}
    return {"quote": {"price": price} | quote} | authority


def playing(method, *choices):
    """A strategy that makes one of these choices in each round, and keeps what it was shown."""

    class Playing:
        shown = []  # noqa: RUF012

    def play(self, situation):
        self.shown.append(situation)
        choice = choices[min(situation.round.number, len(choices)) - 1]
        return choice(situation) if callable(choice) else choice

    setattr(Playing, method, play)
    return {"strategy": {"use": Playing}}


def said(n, label):
    """The content of each such move, in order."""
    frames = {frame.jws: frame.envelope for frame in n.sent if n.label(frame) == label}
    return [read_content(sent.performative, sent.content, n.scenario.ontology) for sent in frames.values()]


def prices(n, bidder):
    return [offer.terms["price"] for offer in said(n, f"{bidder}>buyer propose")]


def won(n):
    """Each winner's price and share."""
    deals = n["buyer"].results[-1].deals
    return {list(deal.parties)[1].partition("@")[0]: (deal.terms["price"], deal.terms["quantity"]) for deal in deals}
