"""The check inside a call. Each buyer wants 100 parts, so a reserve of 90 puts 9,000 at risk."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from fipa_negotiation import InputError, run_scenario, sweep
from fipa_negotiation.authority.trust import Revocations, extend_revocations
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.runtime.proofs.completions import sign_completion
from fipa_negotiation.runtime.proofs.records import completions_about, keep_completion
from fipa_negotiation.scenario.sources import read_scenario
from fipa_negotiation.simulation.screening import Reversal
from fipa_negotiation.web.requests import NewNegotiation, read_body
from fipa_negotiation.web.responses import Negotiation
from fipa_negotiation.wire import digest
from tests.support.proofs import Firm
from tests.support.scenarios import call

ABLE, UNABLE = {"prover": {"use": Reversal}}, {"prover": {"use": Reversal, "params": {"able": False}}}
ATTESTED = {"attested_by": ["lab"]}
ALTERNATE = {"alternate": True}
PROTOCOLS = ["contract-net", "vickrey", "english", "iterated-contract-net"]


def checked(protocol="contract-net", reserve=90, policy=None, **sellers):
    """The sellers ask 50, 60, 70 and so on."""
    issuers = ["lab"] * any("attested_by" in keys for keys in sellers.values())
    buyer = {"reserve": reserve, "capability": {"challenger": {"use": Reversal}, "issuers": issuers} | (policy or {})}
    buyer |= {"settings": {"min_step": 9}} if protocol == "english" else {}
    return call(protocol, {name: {"cost": 50 + 10 * n} | keys for n, (name, keys) in enumerate(sellers.items())}, buyer)


def verdicts(n, stage="admission"):
    """Those that did not ask for proof."""
    found = [one for one in n["buyer"].summary["capability"] if one["stage"] == stage]
    told = [
        f"{one['candidate']} {one['decision']} {one['rule']}" for one in found if one["decision"] != "REQUIRE_PROOF"
    ]
    return [line.replace("@localhost", "") for line in told]


def winners(n):
    return [deal["counterparty"].partition("@")[0] for deal in n["buyer"].summary["deals"]]


def challenges(n):
    return [frame.envelope.content["body"] for frame in n.sent if frame.envelope.content.get("action") == "challenge"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_bidder_that_fails_is_never_called_and_the_next_alternate_that_passes_is(net, protocol):
    spare = {"unfit": UNABLE | ALTERNATE, "spare": ABLE | ALTERNATE, "idle": ABLE | ALTERNATE}
    n = net(checked(protocol, cheap=UNABLE, known=ATTESTED, **spare)).open().advance(60)
    assert verdicts(n) == ["cheap FALLBACK_TO_ALTERNATE poor-record", "known ACCEPT_AND_QUOTE proven"]
    assert {label.split()[0] for label in n.transcript() if "cfp" in label} == {"buyer>known", "buyer>spare"}
    assert winners(n) == ["known"]
    assert list(n["buyer"].results[-1].capability) == n["buyer"].summary["capability"]
    assert verdicts(n, "award") == verdicts(n, "vote") == ["known ACCEPT_AND_QUOTE proven"]
    partings = n["buyer"].summary["partings"]
    reasons = [partings[n[name].jid]["reason"] for name in ("cheap", "unfit", "idle")]
    assert reasons == ["not-admitted", "not-admitted", "not-needed"]
    assert not any(entry.kind == "enquiry" for entry in n["idle"].entries)


@pytest.mark.parametrize(("name", "left"), [("pumps", {"north"}), ("freight-lanes", {"north", "west"})])
def test_the_sealed_auctions_go_on_without_a_bidder_that_fails(net, name, left):
    scenario, _ = read_scenario(name, None)
    buyer, north, _south, west = scenario["parties"]
    buyer["capability"] = {"issuers": ["lab"]}
    buyer.pop("budget", None)  # With one rival fewer, the winners are paid more.
    north |= ATTESTED
    west |= ATTESTED
    scenario["ontology"] = Path(scenario["ontology"]).stem
    n = net(scenario).open()
    assert {deal["counterparty"].partition("@")[0] for deal in n[buyer["name"]].summary["deals"]} == left
    assert n.transcript("south") == []
    assert n["south"].jid not in str(n.last(f"{buyer['name']}>north cfp").envelope.content)


def test_an_alternate_also_stands_in_for_a_bidder_that_is_offline(net):
    n = net(checked(away=ABLE, spare=ABLE | ALTERNATE))
    n.hold = lambda label: label.startswith("away")
    assert winners(n.open().advance(60)) == ["spare"]


def test_a_request_over_http_names_its_alternates(net):
    n = net(checked(vague={}, spare=ABLE))
    body = {"counterparties": n["vague"].jid, "alternates": [n["spare"].jid], "protocol": "vickrey", "reserve": 90}
    instruction = read_body(NewNegotiation, json.dumps(body | {"request": {"quantity": 1}}).encode()).instruction()
    n.conversation = n["buyer"].node.open(instruction, "key", n.now)
    assert winners(n.run()) == ["spare"]
    assert Negotiation(**n["buyer"].summary).capability[-1]["candidate"] == n["spare"].jid


def test_with_nobody_admitted_the_reason_names_each_rule(net):
    n = net(checked(boaster={"claims": ["We can."]}, bluffer=UNABLE)).open()
    assert (n["buyer"].outcome, n.transcript(), n["buyer"].node.clerks) == ("no-deal", [], {})
    assert "boaster@localhost: unproven, bluffer@localhost: poor-record" in n["buyer"].results[-1].reason


@pytest.mark.parametrize(("protocol", "winner"), [("contract-net", ["known"]), ("vickrey", []), ("english", [])])
def test_a_winner_is_checked_again_at_the_real_value(net, protocol, winner):
    policy = {"thresholds": [{"from": 0, "confidence": 0}, {"from": 1000, "confidence": 0.5}]}
    n = net(checked(protocol, None, policy, cheap={}, known=ATTESTED)).open().advance(60)
    assert verdicts(n) == ["cheap ACCEPT_AND_QUOTE low-value", "known ACCEPT_AND_QUOTE low-value"]
    assert (verdicts(n, "award")[0], winners(n)) == ("cheap REFUSE unproven", winner)
    assert "buyer>cheap accept" not in n.transcript()


def test_without_a_reserve_the_policy_says_what_is_at_risk(net):
    n = net(checked(reserve=None, policy={"value_at_risk": 20_000}, new=ABLE)).open()
    assert [one["value_at_risk"] for one in n["buyer"].summary["capability"][-3:]] == ["20000.00", "5000.00", "5000.00"]
    assert len({body["nonce"] for body in challenges(n)}) == 7


def test_an_attestation_that_is_revoked_after_the_accept_stops_the_vote(net):
    n = net(checked(cheap={"attested_by": ["buyer"]}, known=ATTESTED, policy={"issuers": ["lab", "buyer"]}))
    n.park = lambda name, question: (name, question) == ("buyer", "Draw")
    n.open()
    (attestation,) = n["cheap"].config.portfolio.evidence
    revoke(n, digest(attestation))
    n.answer_parked()
    assert verdicts(n, "vote") == ["cheap REFUSE unproven", "known ACCEPT_AND_QUOTE proven"]
    assert (winners(n), n["cheap"].outcome) == (["known"], "aborted")


def revoke(n, name):
    listed = extend_revocations(name, n["buyer"].principal_key, None, n.now)
    n["buyer"].config.trust.add_revocations(Revocations.parse(listed))


def on_file(n, *pieces):
    n["buyer"].restart(portfolio=replace(n["buyer"].config.portfolio, evidence=pieces))


def test_a_file_that_a_stranger_signed_under_our_jid_is_not_our_record(net):
    n = net(checked(vague={}))
    stranger = Firm("stranger", now=int(n.now))
    keys = {"sub": n["vague"].jid, "tokens": stranger.token(n["buyer"].jid).tokens}
    on_file(n, *(stranger.complete(number, **keys) for number in range(9)))
    assert verdicts(n.open()) == ["vague REFUSE unproven"]
    assert n["buyer"].summary["capability"][-1]["assessments"][0]["proof"]["set_aside"] == {"untrusted": 9}


def test_a_file_under_a_token_that_we_revoked_is_not_our_record(net):
    n = net(checked(vague={}))
    us = Firm("buyer", now=int(n.now))
    us.key = n["buyer"].principal_key
    stolen = us.token("sibling@localhost")
    on_file(n, *(us.complete(number, sub=n["vague"].jid, tokens=stolen.tokens) for number in range(3)))
    assert winners(n.open()) == ["vague"]
    revoke(n, stolen.id)
    assert verdicts(n.open()) == ["vague REFUSE unproven"]


def test_a_completion_that_we_revoke_leaves_our_record(net):
    n = net(checked(known=ATTESTED)).open()
    revoke(n, digest(sign_completion(n["buyer"].summary["id"], None, "disputed", n["buyer"].node, n.now)))
    assert winners(n.advance(1).open()) == ["known"]


def test_a_bidder_is_heard_before_the_failures_that_others_report_refuse_it(net):
    n = net(checked(known=ATTESTED))
    mill = Firm("mill", now=int(n.now))
    n["buyer"].config.trust.roots[mill.key.public] = mill.root
    on_file(n, *(mill.complete(number, "failed", sub=n["known"].jid) for number in range(3)))
    assert verdicts(n.open()) == ["known ACCEPT_AND_QUOTE proven"]


def test_challenges_are_remembered_across_calls_and_restarts_until_they_are_stale(net):
    n = net(checked(bluffer=UNABLE, new=ABLE)).open()
    n["buyer"].restart().open()
    assert (len(challenges(n)), winners(n)) == (6, ["new"])
    assert len(challenges(n.advance(3600).open())) == 12


def test_a_suppliers_main_customer_crowds_out_neither_other_references_nor_a_large_deal(net, monkeypatch):
    monkeypatch.setattr("fipa_negotiation.runtime.proofs.records.MOST_KEPT", 8)
    monkeypatch.setattr("fipa_negotiation.runtime.proofs.exhibitor.MAX_SHOWN", 4)
    n = net(checked(policy={"max_per_reference": 1, "thresholds": [{"from": 0, "confidence": 0.4}]}, old={}))
    mill, yard = (Firm(name, now=int(n.now)) for name in ("mill", "yard"))
    n["buyer"].config.trust.roots |= {firm.key.public: firm.root for firm in (mill, yard)}
    for deal, (firm, value) in enumerate([(yard, 5000), *[(mill, 5)] * 4, (mill, 5000), *[(mill, 5)] * 5]):
        signed = firm.complete(deal, value=value, sub=n["old"].jid, time=n.now - 100 + deal)
        keep_completion(n["old"].node.outbox.journal, signed)
    assert len(completions_about(n["old"].node.outbox.journal, n["old"].jid, "parts")) == 8
    assert verdicts(n.open()) == ["old ACCEPT_AND_QUOTE proven"]


def test_our_later_word_stands_though_the_clock_was_set_back(net):
    n = net(checked(known=ATTESTED)).open()
    name = n["buyer"].summary["id"]
    sign_completion(name, None, "done", n["buyer"].node, n.now + 30)
    sign_completion(name, None, "disputed", n["buyer"].node, n.now)
    assert [item["code"] for item in n.open()["buyer"].items()] == ["capability-dispute"]


def test_a_challenge_that_is_left_unanswered_fails(net):
    n = net(checked(slow=ABLE))
    n.hold = lambda label: label.startswith("slow") and bool(challenges(n))
    assert verdicts(n.open()) == ["slow REFUSE poor-record"]


@pytest.mark.parametrize(
    ("events", "verdict"),
    [("login", "ACCEPT_AND_QUOTE proven"), ("", "REFUSE poor-record"), ("answer login", "REFUSE poor-record")],
)
def test_silence_is_excused_only_where_our_own_link_may_have_been_down(net, events, verdict):
    def call_on(name):
        wanted = Instruction(counterparties=[n[name].jid], protocol="contract-net", request={"quantity": 1}, reserve=90)
        n.conversation = n["buyer"].node.open(wanted, None, n.now)
        return n.run()

    n = net(checked(slow=ABLE, other=ABLE))
    n.hold = lambda label: label.startswith("slow") and bool(challenges(n))
    call_on("slow").held.clear()
    n.hold = lambda label: False
    if "answer" in events:
        call_on("other")
    if "login" in events:
        n["buyer"].node.reconnected(n.now)
    assert verdicts(call_on("slow")) == [f"slow {verdict}"]


def test_an_answer_to_another_nonce_fails(net):
    n = net(checked(parrot=ABLE))
    honest = n["parrot"].handlers["capability"]

    async def parrot(enquiry):
        return await honest(enquiry) | ({"nonce": "0" * 32} if enquiry.action == "challenge" else {})

    n["parrot"].handlers["capability"] = parrot
    assert verdicts(n.open()) == ["parrot REFUSE poor-record"]


@pytest.mark.parametrize("answer", [None, {"evidence": "all of it"}])
def test_a_bidder_that_does_not_speak_the_protocol_is_unproven(net, answer):
    n = net(checked(old=ABLE))
    n["old"].handlers.clear()
    n["old"].handlers |= {"capability": lambda enquiry: answer} if answer else {}
    assert (verdicts(n.open()), n["buyer"].codes("exception")) == (["old REFUSE unproven"], ["no-proof"])


@pytest.mark.parametrize(
    ("method", "result", "rule"),
    [("ask", "no object", "unproven"), ("ask", {"n": float("nan")}, "unproven"), ("mark", "yes", "poor-record")],
)
def test_a_challenger_that_fails_admits_nobody(net, method, result, rule):
    broken = type("Broken", (Reversal,), {method: lambda *_: result})
    n = net(checked(policy={"challenger": {"use": broken}}, new=ABLE)).open()
    assert (verdicts(n), set(n["buyer"].codes("exception"))) == ([f"new REFUSE {rule}"], {"challenger-failed"})


def test_a_restart_asks_again_only_what_has_no_answer(net):
    n = net(checked(new=ABLE))
    n.park = lambda name, question: question == "CheckCapability"
    n.open().park = lambda name, question: question == "RankBids"
    n["buyer"].restart().park = lambda name, question: False
    n["buyer"].restart()
    assert (verdicts(n), winners(n)) == (["new ACCEPT_AND_QUOTE proven"], ["new"])


def test_a_call_that_is_cancelled_during_the_check_never_goes_out(net):
    n = net(checked(new=ABLE))
    n.park = lambda name, question: question == "CheckCapability"
    n.open().command("buyer", Cancel("cancelled")).answer_parked()
    assert (n["buyer"].outcome, n.transcript()) == ("no-deal", [])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("ruling", "winner"), [("approve", "vague"), ("reject", "spare")])
def test_a_doubt_of_high_value_waits_for_a_reviewer(net, protocol, ruling, winner):
    n = net(checked(protocol, policy={"review_from": 1000}, vague={}, spare=ABLE | ALTERNATE)).open()
    (item,) = n["buyer"].items()
    assert (n["buyer"].outcome, n.transcript(), item["code"]) == ("deferred", [], "capability-doubt")
    assert [(offer["counterparty"], offer["value"]) for offer in item["offers"]] == [(n["vague"].jid, "9000.00")]
    n["buyer"].restart()["buyer"].rule(ruling, signed=False)
    assert (winners(n.advance(60)), n["buyer"].items()) == ([winner], [])


def test_each_doubt_gets_a_ruling_of_its_own(net):
    n = net(checked(policy={"review_from": 0}, first={}, second={})).open()
    n["buyer"].rule("reject")
    n["buyer"].rule("approve")
    assert (winners(n), [item["status"] for item in n["buyer"].items(False)]) == (["second"], ["rejected", "approved"])


def test_amending_a_doubt_changes_the_call_and_approves_nobody(net):
    n = net(checked(policy={"review_from": 8000}, vague={}, known=ATTESTED)).open()
    n["buyer"].rule("amend", price="70")
    assert (verdicts(n)[-2], winners(n)) == ("vague REFUSE unproven", ["known"])


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("ruling", ["approve", "reject"])
def test_an_approval_does_not_reach_a_higher_value(net, protocol, ruling):
    policy = {"review_from": 0, "value_at_risk": 100}
    n = net(checked(protocol, None, policy, vague={}, known=ATTESTED)).open()
    n["buyer"].rule("approve")
    assert (n.advance(60)["buyer"].outcome, verdicts(n, "award")) == ("deferred", ["vague REFUSE unproven"])
    n["buyer"].rule(ruling)
    next_best = ["known"] if "contract-net" in protocol else []
    assert winners(n.advance(60)) == (["vague"] if ruling == "approve" else next_best)
    assert not n["buyer"].items()


def test_a_dispute_goes_to_review_however_well_the_bidder_is_attested(net):
    n = net(checked(known=ATTESTED)).open()
    name = n["buyer"].summary["id"]
    sign_completion(name, None, "disputed", n["buyer"].node, n.now)
    assert [item["code"] for item in n.advance(1).open()["buyer"].items()] == ["capability-dispute"]
    sign_completion(name, None, "done", n["buyer"].node, n.now)
    assert winners(n.open()) == ["known"]


def test_a_call_is_still_checked_after_a_restart_without_its_policy(net):
    n = net(checked(policy={"review_from": 0}, vague={}, other={})).open()
    n["buyer"].restart(profiles=[replace(n["buyer"].config.profiles[0], capability=None)])["buyer"].rule("reject")
    assert (n["buyer"].outcome, n.transcript()) == ("no-deal", [])


@pytest.mark.parametrize(
    ("protocol", "alternates"),
    [("alternating-offers", "b@x"), ("vickrey", "A@x"), ("vickrey", ["no jid"]), ("vickrey", 3)],
)
def test_wrong_alternates_are_refused(net, protocol, alternates):
    n = net(checked(new=ABLE))
    profile = n["buyer"].config.profiles[0]
    n["buyer"].restart(profiles=[replace(profile, strategies={"decide": profile.strategies["bid"]})])
    instruction = Instruction(counterparties="a@x", protocol=protocol, request={"quantity": 1}, alternates=alternates)
    with pytest.raises(InputError) as raised:
        n["buyer"].node.open(instruction, None, n.now)
    assert raised.value.field == "alternates"


@pytest.mark.parametrize(
    ("party", "keys", "field"),
    [
        (0, {"capability": None}, "parties[0].capability"),
        (0, {"capability": {"issuers": ["Lab."]}}, "parties[0].capability.issuers[0]"),
        (0, {"capability": {"challenger": {"use": dict}}}, "parties[0].capability.challenger"),
        (0, {"capability": {"timeout": "11m"}}, "parties[0].capability.timeout"),
        (0, ALTERNATE, "parties[0].alternate"),
        (1, ALTERNATE, "parties"),
        (1, {"capability": {}}, "parties[1].capability"),
        (1, {"past_deals": [{"with": "mill", "value": -1}]}, "parties[1].past_deals[0].value"),
    ],
)
def test_a_scenario_that_cannot_work_is_refused(party, keys, field):
    scenario = checked(known=ATTESTED)
    scenario["parties"][party] |= keys
    with pytest.raises(InputError) as raised:
        run_scenario(scenario, bus="memory")
    assert raised.value.field == field


def test_the_lab_says_that_it_cannot_check_capability():
    with pytest.raises(InputError, match="cannot check capability"):
        sweep("capability", {"parties.plant.reserve": [6, 7]}, seeds=1)
