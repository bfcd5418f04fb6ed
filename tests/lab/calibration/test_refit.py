from datetime import timedelta
from decimal import Decimal

import pytest

from fipa_negotiation import Accept, Offer, Verdict
from fipa_negotiation.lab.calibration.calibrate import calibrate
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from tests.scenario.test_profiles import BULK, MAPPING, TODAY, prefers, running
from tests.support.folders import found as found_agent
from tests.support.history import buyer, record, supply
from tests.support.scenarios import ruling

PLANTED = buyer((0.2, 0.5, 0.3), 0.4, strategy={"use": "boulware", "params": {"beta": 0.7}})
HELD = buyer(**ruling(Verdict("hold", "a person looks at every deal")))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return record([supply(PLANTED, seed) for seed in range(7)], tmp_path_factory.mktemp("planted"))


def refit(party, *records):
    return calibrate(supply(party), records, party="buyer", offers=1).refit


def weights(settings):
    return [value for name, value in settings.items() if name.startswith("weights.")]


def test_it_recovers_a_planted_beta_reservation_and_weights(planted):
    found = refit(buyer(), planted)
    assert found.proposed["beta"] == pytest.approx(0.7, abs=0.03)
    assert found.proposed["reservation"] == pytest.approx(0.4, abs=0.02)
    assert weights(found.proposed) == pytest.approx([0.2, 0.5, 0.3], abs=0.01)
    assert found.held_out.refitted < found.held_out.current / 10
    assert (found.diff, "in no YAML or JSON file" in found.reason) == (None, True)


def test_only_what_is_wrong_is_proposed(planted):
    assert list(refit(PLANTED | {"strategy": "boulware"}, planted).proposed) == ["beta"]


def test_the_settings_that_played_are_left_alone(planted):
    found = refit(PLANTED, planted)
    assert (found.proposed, found.diff) == ({}, None)
    assert "on held-out negotiations" in found.reason


def test_it_recovers_a_planted_patience():
    runs = record(
        [supply(buyer(strategy={"use": "patience", "params": {"patience": 0.75}}), s) for s in range(6)], "runs"
    )
    assert refit(buyer(strategy="patience"), runs).proposed["patience"] == pytest.approx(0.75, abs=0.02)


def test_it_recovers_settings_where_every_term_is_a_choice():
    def scenario(seed, strategy):
        domain = {"terms": 4, "values": 5}
        own = generate_scenario(**domain, reservation=0.3, seed=3)
        other = generate_scenario(**domain, reservation=0.5, seed=100 + seed)["parties"][1] | {"strategy": "boulware"}
        return own | {"parties": [own["parties"][0] | {"strategy": strategy}, other], "deadline": {"rounds": 12}}

    runs = record([scenario(seed, "linear") for seed in range(8)], "runs")
    wrong, right = (
        calibrate(scenario(0, name), runs, party="party-1", offers=1).refit for name in ("boulware", "linear")
    )
    assert wrong.proposed["beta"] == pytest.approx(1, abs=0.25)
    assert right.proposed == {}


def test_thin_data_gives_no_fit_and_a_record_given_twice_adds_nothing(planted):
    some = sorted(planted.iterdir())[:5]
    found = refit(buyer(), *some, *some)
    assert (found.fitted, found.reason) == (None, "a refit needs 6 distinct negotiations, and there are 5")


def test_negotiations_that_went_alike_count_once():
    assert "there are 1 (6 in all" in refit(buyer(), record([supply(PLANTED, rounds=2)] * 6, "runs")).reason


def test_negotiations_under_other_settings_are_left_out_and_counted(planted):
    urgent = buyer(context="urgent")
    urgent["preferences"]["contexts"] = {"urgent": {"weights": {"days": 5}}}
    runs = record([supply(urgent, rounds=2), supply(buyer(role="buyer"), rounds=2)], "runs")
    found = calibrate(supply(urgent), [planted, runs], party="buyer", offers=1)
    assert found.left_out == {"a context's own weights": 1, "another ontology, role or profile": 1}
    assert found.refit.negotiations == 7


def reviewed(folder, review, party=HELD, runs=10):
    return record([supply(party, seed, rounds=5) for seed in range(runs)], folder, review)


def test_rejections_move_the_fit_toward_the_reviewer_and_approvals_leave_it():
    reviewer = load_scenario(supply(buyer((0.15, 0.7, 0.15)))).parties["buyer"].profile.preferences
    strict = reviewed("strict", lambda terms: ("approve" if reviewer.utility(terms) >= 0.5 else "reject", {}), runs=16)
    moved = refit(buyer(), strict).proposed
    assert moved["weights.days"] > 0.4 > moved["weights.price"]
    assert refit(buyer(), reviewed("lenient", lambda terms: ("approve", {}), runs=7)).proposed == {}


def paying_for_speed(terms):
    if terms["price"] > 130 or terms["days"] < 20:
        return "approve", {}
    return "amend", {"price": str(terms["price"] + 20), "days": terms["days"] - 10}


def test_amendments_move_the_weights_even_for_a_strategy_with_no_threshold():
    class Agreeable:
        def decide(self, turn):
            if turn.round == 0:
                return Offer({"price": 50, "days": 0, "grade": "a"})
            return Offer({"price": 60 + len(turn.history), "days": 30 + turn.offer["days"] // 3, "grade": "b"})

    class Taking:
        def decide(self, turn):
            return Accept() if turn.round else Offer({"price": 150, "days": turn.rng.randrange(100), "grade": "c"})

    party = HELD | {"strategy": {"use": Agreeable}}
    scenarios = [supply(party, seed) | {"seed": seed} for seed in range(8)]
    for scenario in scenarios:
        scenario["parties"][1]["strategy"] = {"use": Taking}
    found = refit(party, record(scenarios, "runs", paying_for_speed))
    assert "beta" not in found.current
    assert found.proposed["weights.days"] >= 2 * found.proposed["weights.price"]


def test_rulings_on_a_term_out_of_scope_count():
    def insisting(seed):
        scenario = supply(buyer(authority={"price": "any", "days": "any"}), seed, rounds=4)
        terms = scenario["ontology"]["terms"]
        scenario["ontology"] = {"name": "supply", "terms": terms | {"grade": terms["grade"] | {"default": "a"}}}
        scenario["parties"][1]["authority"] = {"price": {"max": 80 + seed}, "days": {"max": 30}, "grade": ["c"]}
        return scenario

    runs = record(map(insisting, range(6)), "runs", lambda terms: ("reject", {}))
    found = calibrate(insisting(0), runs, party="buyer", offers=1)
    assert (found.rulings, found.exceptions[0].code) == ({"reject": 6}, "out-of-scope")
    best_rejected = {"price": Decimal(80), "days": 30, "grade": "c"}
    fitted = buyer(weights(found.refit.fitted), found.refit.fitted["reservation"])
    preferences = load_scenario(supply(fitted)).parties["buyer"].profile.preferences
    assert found.refit.proposed
    assert 0.3 < preferences.utility(best_rejected) < preferences.reservation


def test_it_learns_from_a_meeting_of_three():
    def meeting(party, seed):
        scenario, third = supply(party, seed, rounds=4), supply(party, seed + 50)["parties"][1] | {"name": "third"}
        return scenario | {"protocol": "stacked-offers", "parties": [*scenario["parties"], third]}

    runs = record([meeting(PLANTED, seed) for seed in range(6)], "runs")
    found = calibrate(meeting(PLANTED | {"strategy": "boulware"}, 0), runs, party="buyer", offers=1)
    assert found.refit.proposed["beta"] == pytest.approx(0.7, abs=0.05)


async def test_it_reads_a_mapped_conversation_in_the_agents_own_terms():
    def seller(beta):
        strategy = {"strategy": {"use": "linear", "params": {"beta": beta}}}
        return found_agent(f"sales@s{beta}.example", {"ontology": "procurement"} | strategy | prefers("price", 150, 50))

    own = {"ontology": "bulk.yaml", "mappings": ["mapping.yaml"], "strategy": "linear"} | prefers(
        "preis", 50000, 150000
    )
    sellers, request = [seller(beta) for beta in range(1, 7)], {"artikel": "PUMP", "quantity": "0.5"}
    mapping = MAPPING | {"partners": [f"sales@s{beta}.example" for beta in range(1, 7)]}
    acme = found_agent("buyer@acme.example", own, ["procurement"], files={"bulk.yaml": BULK, "mapping.yaml": mapping})
    async with running(acme, *sellers) as (agent, *others):
        for other in others:
            await agent.negotiate(other.jid, request=request | {"liefertag": TODAY + timedelta(days=20)})
    acme.write_text(acme.read_text().replace("linear", "boulware"))
    assert calibrate(acme, offers=1).refit.proposed["beta"] == pytest.approx(1, abs=0.05)
