"""The views of finished runs, held against what the run itself and `analyze` say."""

import json
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
import yaml

from fipa_negotiation import analyze, run_scenario
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.store.journal import Store
from fipa_negotiation.views.models.negotiation import NegotiationView
from tests.support.cli import ROOT
from tests.support.llm import Status, scripted_model
from tests.support.scenarios import bargain
from tests.support.views import account, look, plain_spoken, shown, sound
from tests.views.conftest import row_and_view


def values(terms):
    return {name: one.value for name, one in terms.items()}


def agrees_with_its_result(result, row, view):
    plain_spoken(sound(view))
    assert (view.summary, view.viewer, row.status) == (row, None, result.outcome)
    assert row.rounds == view.steps[-1].round == (row.rounds if row.protocol == "english" else result.rounds)
    assert {tuple(deal.parties): values(deal.terms) for deal in view.deals} == {
        deal.parties: spell_terms(deal.terms) for deal in result.deals
    }
    assert all(deal.proof == "verified" for deal in view.deals)
    assert all(party.known for party in view.parties)
    if len(view.deals) == 1:
        assert view.deals[0].utilities == pytest.approx({n: result.utilities[n] for n in view.deals[0].utilities})
    for step in view.steps:
        if step.thought and step.thought.utility is not None and step.act in ("propose", "counter"):
            assert step.utilities[step.sender] == step.thought.utility
    assert NegotiationView.model_validate_json(view.model_dump_json()) == view


def test_a_bundled_scenario_shows_what_its_result_says(played, seen, bundled):
    agrees_with_its_result(played(bundled), *seen(bundled))


@pytest.mark.parametrize("name", ["contract-net", "licence", "no-overlap", "over-budget", "vickrey"])
def test_so_does_a_shared_case(cases, name):
    result = run_scenario(cases / f"{name}.yaml", bus="memory")
    agrees_with_its_result(result, *row_and_view(result.run_dir))


def test_each_move_of_a_bargain_is_one_step(played, whole):
    view, result = whole("software-licence"), played("software-licence")
    assert sum(len(step.receivers) for step in view.steps if step.act != "hello") == result.messages
    first, second, third = [step for step in view.steps if step.category == "offer"][:3]
    assert [(step.sender, step.round) for step in (first, second, third)] == [("acme", 1), ("vendor", 1), ("acme", 2)]
    assert first.label == "Offer: 42,000.00 USD"
    assert first.terms["price"].model_dump() == {"value": "42000.00", "number": 42000.0, "text": "42,000.00 USD"}
    assert (first.changed, second.changed) == ([], [])
    assert third.changed == [name for name in third.terms if third.terms[name] != first.terms[name]]
    assert "higher price" in [reason.text for reason in second.reasons]
    assert first.thought.threshold == first.utilities["acme"] == 1 > first.utilities["vendor"]
    price = view.terms[0]
    assert [(one.step, one.value) for one in price.offers] == [
        (step.step, step.terms["price"].value) for step in view.steps if step.category == "offer"
    ]
    assert (price.currency, price.min.value, view.parties[0].principal) == ("USD", "30000.00", "acme")
    (attempt,) = view.attempts
    assert sorted(vote.party for vote in attempt.votes if vote.yes) == attempt.voters == ["acme", "vendor"]
    assert attempt.step < attempt.votes[-1].step < attempt.decision.step < attempt.acks[0].step
    assert attempt.decision.commit


def test_a_meeting_is_shown_as_its_members_hear_it(played, whole):
    everyone, guest = whole("sprint-planning"), sound(look(played("sprint-planning").run_dir, "support"))
    moves = [
        [(s.sender, s.receivers, s.round, s.text) for s in v.steps if s.category == "offer"] for v in (everyone, guest)
    ]
    assert moves[0] == moves[1]
    assert moves[0][1][:3] == ("engineering", ["product", "support"], 1)
    assert not {"relay", "turn"} & {step.act for step in everyone.steps}
    assert [vote.party for vote in guest.attempts[0].votes] == ["support", "product", "engineering"]


@pytest.mark.parametrize("name", ["software-licence", "sprint-planning"])
def test_the_frontier_and_the_fair_points_are_those_of_analyze(played, whole, name):
    frontier, analysis = whole(name).frontier, analyze(played(name).run_dir)
    assert (frontier.size, frontier.epsilon, frontier.zone) == (len(analysis.frontier), 0, True)
    assert len(frontier.points) < frontier.size
    assert all(analysis.pareto_distance(point) < 1e-5 for point in frontier.points)
    assert {point.name: (point.utilities, values(point.terms)) for point in frontier.fair_points} == {
        name: (list(one.utilities), spell_terms(one.terms)) for name, one in analysis.solutions.items()
    }
    for outline in frontier.outlines:
        xs, ys = ([frontier.points[row][party] for row in outline.points] for party in outline.parties)
        assert (xs, ys) == (sorted(xs), sorted(ys, reverse=True))
        assert (xs[-1], ys[0]) == pytest.approx(analysis.frontier.max(axis=0)[list(outline.parties)], abs=1e-6)


def test_a_frontier_that_is_too_large_is_approximated_and_says_so(whole):
    frontier = whole("supply-chain").frontier
    assert 0 < frontier.epsilon <= 0.01
    assert (len(frontier.points) < 1000, len(frontier.outlines), len(frontier.fair_points)) == (True, 3, 4)


def test_an_imported_folder_is_shown(cases):
    result = run_scenario(cases.parent / "data/genius/Laptop", bus="memory")
    view = sound(look(result.run_dir))
    assert view.frontier.size == len(analyze(result.run_dir).frontier)
    assert view.deals[0].terms.keys() == {term.name for term in view.terms}


def test_a_sealed_auction_shows_its_bids_and_who_set_the_price(whole):
    auction = whole("bearings").auction
    bids = {bid.party: bid for bid in auction.bids}
    (award,) = auction.awards
    assert (award.party, award.price_rule, award.price_setter) == ("south", "second-bid", "north")
    assert (award.payment, award.value.amount) == (bids["north"].price, "10800.00")
    assert [party for party, bid in bids.items() if bid.won] == ["south"]
    assert all(one.called.step < one.sealed.step < bids[one.party].step for one in auction.bidders if one.sealed)
    assert auction.reserve.amount == "6.50"


def test_an_award_at_a_unit_price_gives_the_total_too(whole):
    labels = [step.label for step in whole("pumps").steps]
    assert "Awards: 385.00 EUR, or 19,250.00 EUR in all" in labels


def test_the_other_auctions_show_scores_rounds_and_bundles(played, whole):
    scored, rising, bundles = (whole(name).auction for name in ("pumps", "surplus-sale", "freight-lanes"))
    assert max(scored.bids, key=lambda bid: bid.score.number).party == scored.awards[0].party == "south"
    assert (rising.direction, rising.bids[-1].round, rising.bids[-1].won is not None) == ("selling", 4, True)
    allocation = played("freight-lanes").allocation
    assert {(bid.party, bid.bundle) for bid in bundles.bids if bid.won} == {
        (bid["bidder"], bid["id"]) for bid in allocation["winners"]
    }
    assert (bundles.unawarded, bundles.optimal, bundles.awards[0].price_rule) == (allocation["left"], True, "vcg")


def test_the_accounts_say_why(whole):
    def told(name):
        return account(whole(name))

    assert "vendor's offer in round 12, the last before the deadline" in told("software-licence")
    assert "acme gave way: price from 42,000.00 USD to 58,900.00 USD" in told("software-licence")
    assert "barge asked less, 84.00 EUR, but lost on its other terms: transit days 10." in told("freight")
    assert "by the preferences of shipper, at 69% and 66%. Next was barge, at 42%." in told("freight-rounds")
    assert "boaster was not admitted, because it has a poor record." in told("capability")
    assert "Everyone accepted the mediator's draft" in told("hospital-scheduling")


def test_a_run_shows_in_full_after_its_plug_ins_have_gone_and_runs_none_of_them():
    for folder in ("scenarios", "behaviours", "ontologies"):
        shutil.copytree(ROOT / folder, Path("workspace", folder))
    run = run_scenario("workspace/scenarios/own-strategy.yaml", bus="memory").run_dir
    Path("workspace/behaviours/reciprocal.py").write_text("open('ran', 'w')")
    before = sound(look(run))
    shutil.rmtree("workspace")
    assert look(run) == before
    assert (before.frontier.zone, Path("ran").exists()) == (True, False)


@pytest.mark.parametrize(
    "scenario",
    ["defer", "sprint-planning", "freight", "freight-rounds", "capability", "pumps", "surplus-sale", "spectrum-sale"],
)
def test_a_party_is_shown_the_same_as_if_no_other_side_existed(copy, whole, scenario):
    """With the others' journals, cards and preferences gone, whatever leaked from them would go too."""
    run = copy(scenario)
    name = [party.name for party in whole(scenario).parties if party.strategy is not None][-1]
    view = sound(look(run, name))
    jid = json.loads((run / "run.json").read_text())["parties"][name]["jid"]
    with Store(run / "journal.db") as store:
        own = store.parties().index(jid) + 1
    with sqlite3.connect(run / "journal.db") as database:
        for table in ("entries", "cards", "conversations"):
            database.execute(f"DELETE FROM {table} WHERE journal != ?", [own])
    database.close()
    data = yaml.load((run / "played-scenario.yaml").read_text(), yaml.BaseLoader)
    data["parties"] = [one if one["name"] == name else {"name": one["name"]} for one in data["parties"]]
    (run / "played-scenario.yaml").write_text(json.dumps(data))
    assert look(run, name) == view
    assert (view.viewer, view.frontier, [party.name for party in view.parties if party.known]) == (name, None, [name])
    assert {key for step in view.steps for key in step.utilities} <= {name}
    assert {step.sender for step in view.steps if step.thought} <= {name}


def test_a_losing_bidder_sees_only_its_own_bid_and_the_one_that_set_the_price(played):
    view = look(played("bearings").run_dir, "west")
    assert [bid.party for bid in view.auction.bids] == ["west", "north"]
    assert (view.summary.status, view.deals, view.auction.awards[0].party) == ("no-deal", [], "south")
    assert not re.search(r"\b4\.85\b", view.model_dump_json())  # The winner's own bid, and not part of a time.
    assert shown(view) == ["plant cfp", "west seal", "west propose", "plant reject", "west outcome"]


def test_a_models_remark_is_told_to_both_sides_and_who_chose_a_move_to_its_own_alone():
    def offers(party):
        return [step.text for step in look(run, party).steps if (step.sender, step.category) == ("buyer", "offer")]

    first = {
        "reasoning": "Start low.",
        "move": "offer",
        "terms": {"price": 50, "days": 30},
        "remark": "Be fair\u202eto us.",
    }
    with scripted_model(first, Status(401)) as model:
        seat = {"strategy": {"use": "llm", "params": model.spec | {"remarks": True}}}
        run = run_scenario(bargain(seat), bus="memory").run_dir
    own, theirs = offers("buyer"), offers("seller")
    assert own[0].endswith("Its language model chose this. It says: “Be fair to us.”")
    assert own[1].endswith("Its fallback chose this, not its language model.")
    assert theirs[0].endswith("It says: “Be fair to us.”") and "chose" not in " ".join(theirs)
