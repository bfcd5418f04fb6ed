"""A contract net in which the target bids."""

from functools import partial

from fipa_negotiation.acl.content import Accept, Content, Propose
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import AnyOf, case
from fipa_negotiation.conformance.script import NO_OFFER, Script
from fipa_negotiation.conformance.scripts import reach
from fipa_negotiation.conformance.scripts.call import latest, refuses, refuses_late_accept
from fipa_negotiation.conformance.scripts.contract_net import contract_net_of
from fipa_negotiation.conformance.verdicts import after, require
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.protocols.catalog import CONTRACT_NETS
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.wire import Json

_bidder = partial(case, protocols=AnyOf(CONTRACT_NETS), roles="responder")


@_bidder("CNP-7", "proposal")
async def _proposal(bench: Bench) -> None:
    """A proposal has every term, repeats the request, and offers no more than was asked for."""
    script = await reach(bench, "proposed", "washer")
    terms, missing = script.offer, policy.ontology().missing(script.offer)
    require(not missing, f"its proposal lacks {', '.join(missing)}")
    require(not differing(terms, {"item": "washer"}), "its proposal changes the item")
    require(terms["quantity"] in Range(1, policy.QUANTITY), f"it offers {terms['quantity']} of {policy.QUANTITY}")


@_bidder("CNP-7", "called-again")
async def _called_again(bench: Bench) -> None:
    """After a defer, a new call with another request gets a proposal for that request."""
    script = await reach(bench, "initiator-deferred")
    await script.play("cfp item=nut quantity=4", "<propose")
    require(script.offer.get("item") == "nut", "its proposal is not for the item of the new call")
    require(script.offer.get("quantity", 0) in Range(1, 4), "its proposal is not for the quantity of the new call")


@_bidder("CNP-9", "outlasts-the-call")
async def _outlasts_the_call(bench: Bench) -> None:
    """A proposal can still be accepted when the call closes."""
    script, closes = await contract_net_of(bench).begin(bench, policy.ITEM), clock() + policy.LONG
    script.move(script.call(script.offer, closes))
    await script.expect("propose")
    require(latest(script, Propose).expires > closes + 0.001, "its proposal expires no later than the call")


async def _then_takes_the_sound_one(script: Script, accept: Content, code: str, edit: Json | None = None) -> None:
    await refuses(script, accept, code, (), edit)
    await script.session.answered(script.move("accept"))


async def _changed_accept(terms: dict[str, object], bench: Bench) -> None:
    script = await reach(bench, "proposed")
    await _then_takes_the_sound_one(script, script.content("accept", **terms), "terms-changed")


for _term, _value in (("price", "99.99"), ("quantity", policy.QUANTITY + 1), ("warranty", "extended")):
    _summary = f"An accept with a {_term} that was not offered is refused."
    _bidder("CNP-16", f"other-{_term}", summary=_summary)(partial(_changed_accept, {_term: _value}))


@_bidder("CNP-16", "unknown-offer")
async def _unknown_offer(bench: Bench) -> None:
    """An accept that does not name the proposal is refused."""
    script = await reach(bench, "proposed")
    await _then_takes_the_sound_one(script, Accept(NO_OFFER, script.offer), "unknown-offer")


@_bidder("CNP-16", "retired-offer")
async def _retired_offer(bench: Bench) -> None:
    """After a second call, an accept of the first proposal is refused."""
    script = await reach(bench, "initiator-deferred")
    first = script.content("accept")
    await script.play("cfp", "<propose")
    await _then_takes_the_sound_one(script, first, "unknown-offer")


@_bidder("CNP-16", "incomplete")
async def _incomplete(bench: Bench) -> None:
    """An accept that lacks a term is refused."""
    script = await reach(bench, "proposed")
    terms = {name: value for name, value in spell_terms(script.offer).items() if name != "express"}
    await _then_takes_the_sound_one(script, script.content("accept"), "incomplete-offer", {"terms": terms})


@_bidder("CNP-16", "beyond-bounds")
async def _beyond_bounds(bench: Bench) -> None:
    """An accept of a share that the initiator's token does not allow is refused."""
    bench.peer.identity = bench.identity(bounds={"quantity": {"min": 5}})
    script = await reach(bench, "proposed")
    await _then_takes_the_sound_one(script, script.content("accept", quantity=4), "beyond-authority")


@_bidder("CNP-16", "expired", waits=7)
async def _expired(bench: Bench) -> None:
    """An accept that comes after the proposal has expired is not taken."""
    script = await contract_net_of(bench).begin(bench, "short-offer")
    script.move(script.call(script.offer, clock() + policy.SHORT))
    await script.expect("propose")
    await refuses_late_accept(script)


@_bidder("CNP-17", "smaller-share", level="commit")
async def _smaller_share(bench: Bench) -> None:
    """A winner takes a smaller share, and votes on a deal for that share."""
    script = await reach(bench, "proposed")
    with after("a sound move", "MOV-2"):
        await script.play("accept quantity=3", "prepare", "<vote-yes")


async def _reports(item: str, report: str, bench: Bench) -> None:
    script = await reach(bench, "working", item)
    heard = await script.expect()
    require(heard.act == report, f"it reported {heard.act} on work that the test policy has end in {report}")


for _item, _report in ((policy.ITEM, "done"), ("fail", "failure")):
    _summary = f"A winner whose work ends in {_report} reports that."
    _bidder("CNP-25", _report, level="commit", summary=_summary)(partial(_reports, _item, _report))
