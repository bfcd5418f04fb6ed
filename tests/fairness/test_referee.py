"""The referee agent and its parties, on the memory bus."""

import json
from dataclasses import replace

import pytest

from fipa_negotiation import CheckError, InputError, UnavailableError, run_scenario
from fipa_negotiation.audit.narrate import read_payload
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.authority.issue import issue
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.fairness.bodies import RefereeLimits
from fipa_negotiation.fairness.disclosure import write_disclosure
from fipa_negotiation.runtime.config import World, clock
from fipa_negotiation.runtime.refereeing import referee
from fipa_negotiation.signing.box import DecryptionKey
from fipa_negotiation.signing.jws import Jws, Typ
from tests.support.cli import cli
from tests.support.refereeing import court
from tests.support.scenarios import WIDGETS, bargain, rfq

CHEAP = {"terms": {"price": {"best": 50, "worst": 150}}}
DEAR = {"terms": {"price": {"best": 150, "worst": 50}}}


async def refused(code, call, kind=CheckError):
    with pytest.raises(kind) as caught:
        await call
    assert caught.value.code == code, caught.value
    return caught.value


async def waits(call):
    return await refused("no-verdict", call, UnavailableError)


def submission(made, party, preferences=CHEAP, deal=None):
    text = write_disclosure(deal or made.result.deals[0], made.stage.jid(party), "0" * 32, preferences, {})
    box = made.stage._config("referee").decryption_key.public.seal(text)
    return {"certificate": made.result.certificates[0], "box": box}


async def test_both_get_the_same_verdicts_across_restarts_and_no_record_shows_preferences():
    async with court(bargain({"preferences": CHEAP | {"reservation": 0.123456}})) as made:
        assert "seller@" in (await waits(made.certify("buyer", timeout=0))).cause
        await made.start("referee")
        await made.start("buyer")
        theirs, ours = await made.certify("seller"), await made.certify("buyer")
    assert replace(ours, jws="") == replace(theirs, jws="")
    assert (ours.deal, ours.pareto_efficient) == (made.result.deals[0].hash, True)
    assert ours.individually_rational == {"buyer@localhost": True, "seller@localhost": True}
    fields = {"v", "token", "time", "deal", "individually_rational", "pareto_efficient", "inputs"}
    assert Jws.split(ours.jws, Typ.FAIRNESS).unverified().keys() == fields
    for name in ("buyer", "referee"):
        export = cli(f"audit export {made.stage.run_dir} --party {name}").stdout
        said = json.dumps([read_payload(e["jws"]) for e in map(json.loads, export.splitlines()) if "jws" in e])
        assert '"submit"' in said and "0.123456" not in said + export


async def test_a_party_cannot_change_its_story_before_the_verdict_or_after():
    async with court(bargain()) as made:
        await waits(made.certify("buyer", timeout=0))
        await refused("already-disclosed", made.ask("buyer", "submit", submission(made, "buyer")))
        await refused("already-disclosed", made.certify("buyer", preferences=DEAR))
        found = await made.certify("seller", preferences=CHEAP | {"reservation": 1})
        assert ([*found.individually_rational.values()], found.pareto_efficient) == ([True, False], False)
        await made.start("referee", world=World(clock=lambda: clock() + 5, poll=None))
        await refused("already-disclosed", made.ask("seller", "submit", submission(made, "seller", DEAR)))


async def test_only_a_party_submits_and_only_its_own_preferences_for_a_committed_deal():
    sellers = {name: {"cost": cost, "preferences": DEAR} for name, cost in (("winner", 80), ("loser", 90))}
    async with court(rfq(120, {"preferences": CHEAP}, **sellers)) as made:
        deal, own = made.result.deals[0], submission(made, "buyer")
        await refused("unknown-deal", made.ask("loser", "submit", submission(made, "loser")))
        await refused("wrong-deal", made.ask("winner", "submit", own))
        await refused(
            "wrong-deal", made.ask("buyer", "submit", submission(made, "buyer", deal=replace(deal, salt="1" * 32)))
        )
        edited = own["certificate"] | {"deal": deal.describe() | {"salt": "1" * 32}}
        await refused("bad-certificate", made.ask("buyer", "submit", own | {"certificate": edited}))
        await refused("undecryptable", made.ask("buyer", "submit", own | {"box": "AAAA"}))
        unsound = submission(made, "buyer", {"terms": {"secret": {}}})
        assert "secret" not in str(await refused("malformed", made.ask("buyer", "submit", unsound)))
        await refused("unsupported-action", made.ask("buyer", "appeal", {}))
        await refused("not-committed", made.certify("loser"), InputError)
        await refused("unsupported-protocol", made.certify("buyer", referee=made.stage.jid("loser")))
        await waits(made.certify("buyer", timeout=0))
        assert (await made.certify("winner")).pareto_efficient
        assert await made.ask("loser", "collect", {"deal": deal.hash}) == {"waiting_for": []}


async def test_waiting_deals_are_limited_across_a_restart_and_forgotten_in_time():
    limits = RefereeLimits(max_wait=100, max_per_principal=1)
    async with court(bargain(), serves_referee=limits) as made:
        await waits(made.certify("buyer", timeout=0))
        await made.deal()
        await made.start("referee", serves_referee=limits)
        await refused("referee-full", made.certify("buyer", timeout=0))
        await made.start("referee", serves_referee=RefereeLimits(max_wait=0.001, max_waiting=2))
        await waits(made.certify("seller", timeout=0))
        await made.start("referee", serves_referee=RefereeLimits(max_waiting=2))
        assert "seller@" in (await waits(made.certify("buyer", timeout=0))).cause
        assert (await made.certify("seller")).pareto_efficient


async def test_a_disclosure_is_sealed_again_when_the_referee_has_a_new_key():
    async with court(bargain()) as made:
        await waits(made.certify("buyer", timeout=0))
        old, key = made.stage._config("referee"), DecryptionKey.generate()
        principal = read_key(made.stage.run_dir / "parties/referee/principal.key")
        grant = made.stage._scenario.referee.grant(old.jid, old.key.public, int(clock()), int(clock()) + 999)
        mandate = issue("referee", principal, principal.public, replace(grant, encryption_key=key.public))
        await made.start("referee", mandate=mandate, decryption_key=key)
        assert "buyer@" in (await waits(made.certify("seller", timeout=0))).cause
        await made.start("buyer")
        assert (await made.certify("buyer")).pareto_efficient


async def test_a_party_notices_a_referee_that_judged_by_another_input(monkeypatch):
    honest = referee.sign_fairness
    monkeypatch.setattr(
        referee, "sign_fairness", lambda deal, said, inputs, *rest: honest(deal, said, inputs[::-1], *rest)
    )
    async with court(bargain()) as made:
        await waits(made.certify("buyer", timeout=0))
        await refused("wrong-input", made.certify("seller"))


async def test_a_referee_takes_no_deal_of_a_party_that_it_does_not_trust():
    async with court(bargain()) as made:
        roots = made.stage._config("referee").trust.roots.values()
        await made.start("referee", trust=Trust(root for root in roots if root.principal != "seller"))
        await refused("untrusted", made.certify("buyer"))


def test_a_frontier_that_is_too_large_gives_no_certificate():
    ontology = WIDGETS | {"terms": {"price": WIDGETS["terms"]["price"] | {"step": "0.000000001", "max": 500}}}
    result = run_scenario(bargain(ontology=ontology, referee=True), bus="memory")
    assert (result.deals[0].fairness, {incident.code for incident in result.incidents}) == (None, {"not-judgeable"})


def test_a_meeting_is_judged_for_all_its_members():
    scenario = bargain(protocol="stacked-offers", referee=True)
    scenario["parties"].append({"name": "lender", "strategy": "linear", "preferences": CHEAP})
    (deal,) = run_scenario(scenario, bus="memory").deals
    assert [*deal.fairness.individually_rational.values()] == [True] * 3


def test_a_scenario_with_a_referee_needs_everyones_preferences():
    with pytest.raises(InputError, match=r"parties\[0\].preferences: a referee"):
        run_scenario(rfq(120, top={"referee": True}, a=90), bus="memory")
