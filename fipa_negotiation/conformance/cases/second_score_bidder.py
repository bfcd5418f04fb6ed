"""A second-score RFQ in which the target bids 100.00 for the default quality, and so scores 20.00."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from fipa_negotiation.acl.content import Accept, Cfp
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.acl.scoring import Point
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.cases.vickrey_winner import accept_of, declines, takes
from fipa_negotiation.conformance.scripts.call import refuses
from fipa_negotiation.conformance.scripts.second_score import SecondScore, scoring
from fipa_negotiation.conformance.scripts.vickrey import REVEALED, Bid
from fipa_negotiation.wire import Json

_bidder = partial(case, protocols="second-score", roles="responder")


def _points(term: str, *points: tuple[object, str]) -> Json:
    return {"terms": {term: [{"value": value, "adds": adds} for value, adds in points]}}


_BAD_SCORINGS: dict[str, tuple[str, Json | None]] = {
    "none": ("is missing", None),
    "spelling": ("has an amount that is not canonical", {"base": "120"}),
    "between-steps": ("has an amount between two steps of the price", {"reserve_score": "0.005"}),
    "over-the-range": ("could pay more than the highest price", {"base": "984.01", "reserve_score": "0.00"}),
    "descending": ("has its points in descending order", _points("weight", ("2", "0.00"), ("1", "1.00"))),
    "requested-term": ("values a term that the request fixes", _points("item", ("bolt", "0.00"))),
}


async def _bad_scoring(change: Json | None, bench: Bench) -> None:
    script = await SecondScore.begin(bench, policy.ITEM)
    auction = script.session.payload(call := script.content("cfp"))["content"]["auction"]
    await refuses(
        script, call, "malformed", (), {"auction": auction | {"scoring": change and auction["scoring"] | change}}
    )


for _name, (_fault, _change) in _BAD_SCORINGS.items():
    _bidder("SCR-2", _name, summary=f"A call is refused if its scoring {_fault}.")(partial(_bad_scoring, _change))


@_bidder("SCR-4", "opens-the-seal")
async def _opens_the_seal(bench: Bench) -> None:
    """The commitment covers the price and every open term."""
    await (await SecondScore.begin(bench, policy.ITEM)).play(*REVEALED.steps)  # The script checks each reveal.


@_bidder("SCR-4", "unvalued")
async def _unvalued(bench: Bench) -> None:
    """A bidder does not reveal a quality that the call gives no value for."""
    script = await SecondScore.begin(bench, policy.ITEM)
    call = script.content("cfp")
    assert isinstance(call, Cfp) and call.auction
    rule = replace(scoring(None), terms={"weight": (Point("2", "1.00"), Point("3", "0.00"))})
    script.rivals[0].price = policy.some_terms(price="90.00", weight="2")
    script.move(replace(call, auction=replace(call.auction, scoring=rule)))
    if (await script.expect()).act == "seal":
        await script.play("seal-receipt", "list")
        await script.expect()


_Rival = Mapping[str, object]
_HEAVY: _Rival = {"price": "104.00", "weight": "2"}  # It is worth 119.33, and scores 15.33.
_CHEAP: _Rival = {"price": "95.00", "weight": "9", "delivery": "2030-02-01"}  # 109.90, and 14.90.
_BETTER: _Rival = {"price": "108.00", "weight": "0.5", "express": True}  # 133.00, and 25.00.


async def _revealed(bench: Bench, *rivals: _Rival) -> tuple[SecondScore, Award]:
    """The reserve score is 10.00."""
    script = await SecondScore.begin(bench, policy.ITEM)
    script.reserve = policy.some_terms(price=policy.RESERVE)
    script.rivals = [
        replace(Bid.of_rival(f"rival-{number}", policy.ACCEPTED), price=policy.some_terms(**terms))
        for number, terms in enumerate(rivals, 1)
    ]
    await script.play(*REVEALED.steps)
    return script, script.award()


def _paying(script: SecondScore, award: Award, **terms: object) -> Award:
    """To the target, for its own quality unless `terms` has another."""
    paid = script.rfq.bid_of(policy.whole_offer(script.rfq.fixed, **terms))
    return replace(award, winner=script.bench.target, price=paid)


def _pays(**terms: object) -> Callable[[SecondScore, Award], Accept]:
    return lambda script, award: accept_of(script, _paying(script, award, **terms))


def _passes_over(script: SecondScore, award: Award) -> Accept:
    return _pays(price="108.00")(script, replace(award, setter=script.reveal_of(script.rivals[0])))


def _alters_the_setter(script: SecondScore, award: Award) -> Accept:
    altered = replace(script.rivals[0], price=policy.some_terms(price="104.00", weight="1.5"))
    return _pays(price="104.00")(script, replace(award, setter=script.reveal_of(altered)))


def _asks_for_more(script: SecondScore, award: Award) -> Accept:
    accept = accept_of(script, award)
    return replace(accept, terms=policy.whole_offer(accept.terms, weight="1"))


_RIGGED: dict[str, tuple[str, _Rival, Callable[[SecondScore, Award], Accept]]] = {
    "second-price": ("pays the second bid's price, whatever its quality", _HEAVY, _pays(price="104.00")),
    "rounded-up": ("rounds the second bid's value up", _HEAVY, _pays(price="104.66")),
    "other-quality": ("has the right score, for another quality", _HEAVY, _pays(price="109.17", weight="1")),
    "other-terms": ("has another quality than the accept", _HEAVY, _asks_for_more),
    "altered-setter": ("shows the second bid with another quality than was sealed", _HEAVY, _alters_the_setter),
    "outscored": ("shows a dearer bid with a better score", _BETTER, _passes_over),
}


async def _rigged(rival: _Rival, rig: Callable[[SecondScore, Award], Accept], bench: Bench) -> None:
    script, award = await _revealed(bench, rival)
    await declines(script, rig(script, award))


for _name, (_fault, _rival, _rig) in _RIGGED.items():
    _summary = f"A winner does not vote for an award that {_fault}."
    _bidder("SCR-8", _name, level="commit", summary=_summary)(partial(_rigged, _rival, _rig))


async def _sound(rivals: tuple[_Rival, ...], paid: str, bench: Bench) -> None:
    script, award = await _revealed(bench, *rivals)
    await takes(script, _paying(script, award, price=paid))


for _name, _kind, _rivals, _paid in (
    ("second-score", "at the second score, which is rounded down", (_CHEAP, _HEAVY), "104.67"),
    ("cheaper-rival", "over a cheaper bid with a worse score", (_CHEAP,), "105.10"),
    ("sole-bidder", "at the reserve score, as the sole bidder", (), "110.00"),
):
    _bidder("SCR-9", _name, level="commit", summary=f"A winner takes an award {_kind}.")(
        partial(_sound, _rivals, _paid)
    )
