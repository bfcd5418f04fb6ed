import json
import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fipa_negotiation import Accept, InputError, Offer, Withdraw, generate_scenario, run_scenario
from fipa_negotiation.errors import NegotiationWarning
from tests.support.cli import cli, cli_json
from tests.support.contests import MINE, contest, domain, pie, saved


class Asks:
    """Always asks for this much, and takes nothing less."""

    def __init__(self, utility):
        self.utility = utility

    def decide(self, turn):
        if turn.offer and turn.preferences.utility(turn.offer) >= self.utility:
            return Accept()
        return Offer(turn.space.offer(self.utility))


class Leaves:
    def decide(self, turn):
        return Withdraw()


class Unseeded:
    def decide(self, turn):
        if turn.offer and np.random.random() < 0.3:
            return Accept()
        return Offer(turn.space.offer(random.random()))


def asks(utility):
    return {"use": Asks, "params": {"utility": utility}}


def game(result, first, second):
    rows = result.negotiations
    opening = rows[(rows.seat == 0) & (rows.strategy == first) & (rows.opponent == second)]
    return rows[rows.negotiation == opening.negotiation.item()]


def test_every_pairing_is_played_in_both_seats():
    rows = contest(domain(), "boulware,linear,conceder", repeats=2).negotiations
    assert rows.groupby(["strategy", "opponent", "seat"]).size().tolist() == [2] * 18
    assert rows.groupby("negotiation").seed.first().is_unique
    apart = contest(domain(), "boulware,linear,conceder", self_play=False).negotiations
    assert len(apart) == 12 and not (apart.strategy == apart.opponent).any()


def test_the_figures_of_a_deal_and_of_no_deal():
    result = contest(pie(), {"seven": asks(0.7), "three": asks(0.3)})
    deal = game(result, "seven", "three")
    assert deal.utility.tolist() == [0.7, 0.3] and deal.welfare.tolist() == [1, 1] and deal.agreed.all()
    assert deal.advantage.tolist() == pytest.approx([0.5 / 0.8, -0.1 / 0.6])
    assert deal.pareto_distance.tolist() == pytest.approx([0, 0])
    assert deal.nash_distance.iloc[0] == pytest.approx(math.dist((0.7, 0.3), (0.4, 0.6)))
    none = game(result, "seven", "seven")
    assert none.utility.tolist() == [0.2, 0.4] and none.advantage.tolist() == [0, 0] and not none.agreed.any()
    assert none.pareto_distance.iloc[0] == pytest.approx(math.dist((0.2, 0.4), (0.4, 0.6)))
    assert result.ranking.set_index("strategy").agreement_rate.to_dict() == {"seven": 0.5, "three": 1}


def test_a_discount_lowers_utility_and_leaves_distances_alone():
    late = game(contest(pie(discount=0.5), {"seven": asks(0.7)}), "seven", "seven")
    assert late.utility.tolist() == [0.1, 0.2]
    assert late.advantage.tolist() == pytest.approx([-0.1 / 0.8, -0.2 / 0.6])
    dealt = contest(pie(discount=0.5), "boulware").negotiations
    assert dealt.agreed.all() and dealt.welfare.iloc[0] < 1 and dealt.pareto_distance.iloc[0] == pytest.approx(0)


def test_a_party_with_nothing_to_gain_has_a_finite_advantage():
    result = contest(pie(reservations=(1, 0.4)), [Leaves])
    assert result.negotiations.advantage.tolist() == [0, 0]
    assert result.to_json()["ranking"][0]["nash_distance"] is None


def test_intervals_are_over_scenarios_and_the_lead_is_paired():
    result = contest([domain(seed) for seed in range(4)], "boulware,conceder", repeats=2)
    means = result.negotiations.pivot_table("advantage", "scenario", "strategy")
    first, t = result.ranking.iloc[0], 3.182446305
    assert first.strategy == "boulware" and first.advantage == pytest.approx(means.boulware.mean())
    assert first.ci95_high - first.advantage == pytest.approx(t * means.boulware.std() / 2)
    gaps = means.boulware - means.conceder
    assert (first.lead, first.lead - first.lead_low) == pytest.approx((gaps.mean(), t * gaps.std() / 2))
    against = result.pairs.set_index(["strategy", "opponent"]).advantage
    assert against["boulware"].mean() == pytest.approx(first.advantage)


@pytest.mark.parametrize(("repeats", "unit"), [(1, "negotiation"), (3, "repeat")])
def test_one_scenario_says_what_its_intervals_are_over(repeats, unit):
    summary = contest(domain(), "boulware,linear", repeats=repeats).to_json()
    low, high = summary["ranking"][0]["ci95"]
    assert summary["intervals_over"] == unit and low <= summary["ranking"][0]["advantage"] <= high


def test_results_are_identical_for_any_number_of_workers():
    state = random.getstate()
    alone, *others = (contest([domain(0), domain(1)], ["linear", Unseeded], repeats=4, workers=n) for n in (0, 1, 3))
    assert random.getstate() == state
    assert alone.negotiations.utility.nunique() > 10
    for other in others:
        assert_frame_equal(alone.negotiations, other.negotiations, check_exact=True)
        assert_frame_equal(alone.ranking, other.ranking, check_exact=True)


def test_a_negotiation_depends_on_the_seed_and_not_on_who_else_is_entered():
    def played(strategies, **options):
        return game(contest(domain(), strategies, **options), "linear", "Unseeded")[["seed", "utility"]].to_numpy()

    assert (played(["linear", Unseeded]) == played(["conceder", Unseeded, "linear"])).all()
    assert played(["linear", Unseeded])[0, 0] != played(["linear", Unseeded], seed=1)[0, 0]


def test_run_repeats_a_negotiation_from_its_seed():
    Path("mine.py").write_text(MINE)
    rows, scenario = game(contest(domain(), "mine.py:Mine,linear"), "mine.py:Mine", "linear"), domain()
    for party, strategy in zip(scenario["parties"], rows.strategy, strict=True):
        party["strategy"] = strategy
    result = run_scenario(scenario, bus="memory", seed=int(rows.seed.iloc[0]))
    assert result.utilities == dict(zip(rows.party, rows.utility, strict=True))


def test_more_parties_play_every_seating():
    result = contest([domain(parties=3), domain(1)], "boulware,conceder")
    assert result.negotiations.groupby("scenario", sort=False).negotiation.nunique().tolist() == [8, 4]
    means = result.negotiations.pivot_table("advantage", "scenario", "strategy").mean()
    assert result.ranking.set_index("strategy").advantage.to_dict() == pytest.approx(means.to_dict())
    assert len(result.pairs) == 4


def test_a_scenario_given_twice_counts_once_and_namesakes_stay_apart():
    with pytest.warns(NegotiationWarning, match="copy is left out"):
        result = contest([pie(), pie(name="copy"), pie(reservations=(0, 0))], "linear")
    assert result.negotiations.scenario.nunique() == len(result.negotiations) / 2 == 2


def test_a_scenario_that_cannot_be_analysed_still_counts(monkeypatch):
    def refuse(scenario):
        raise InputError("frontier-too-large", "the frontier is too large")

    monkeypatch.setattr("fipa_negotiation.lab.scoring.analyze_scenario", refuse)
    with pytest.warns(NegotiationWarning, match="pie gets no Pareto or Nash distance"):
        best = contest(pie(), "linear", out="out", plots=True).ranking.iloc[0]
    assert best.advantage > 0 and math.isnan(best.pareto_distance)


def test_the_command_prints_and_writes_its_results():
    Path("mine.py").write_text(MINE)
    for seed in range(2):
        saved(domain(seed) | {"name": f"=1+{seed}"}, f"domains/{seed}.yaml")
    line = "tournament domains --strategies 'conceder,mine.py:Mine(floor=0.7)' --rounds 3 --out out"
    ranking = cli_json(line)["ranking"]
    assert {entry["strategy"] for entry in ranking} == {"conceder", "mine.py:Mine(floor=0.7)"}
    assert ranking[0]["advantage"] > ranking[1]["advantage"] and len(ranking[0]["ci95"]) == 2
    assert pd.read_csv("out/ranking.csv").agreement_rate.tolist() == [entry["agreement_rate"] for entry in ranking]
    rows = pd.read_parquet("out/negotiations.parquet")
    assert set(rows.scenario) == {"=1+0", "=1+1"} and rows.rounds.max() == 3
    assert set(pd.read_csv("out/negotiations.csv").scenario) == {"'=1+0", "'=1+1"}
    assert all(Path("out", name).read_bytes().startswith(b"\x89PNG") for name in ("ranking.png", "pairs.png"))
    printed = cli(f"{line} --no-plots").stdout
    assert f"{ranking[0]['advantage']:.3f}" in printed and "8 were played before" in printed
    assert not Path("out/ranking.png").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [
        ("software-licence --strategies bulware", "bad-plugin", "boulware"),
        ("software-licence --strategies linear,Linear", "bad-value", "each once"),
        ("software-licence --strategies linear,,boulware", "bad-syntax", "empty"),
        ("software-licence --strategies 'linear(0.5)'", "bad-syntax", "by name"),
        ("software-licence --strategies 'linear(beta=1'", "bad-syntax", "brackets"),
        ("software-licence --strategies 'linear(bta=1)'", "unknown-key", "beta"),
        ("software-licence --strategies 'linear(beta=-1)'", "bad-value", "above 0"),
        ("software-licence --strategies best-score", "bad-plugin", "decide"),
        ("software-licence --strategies linear --no-self-play", "bad-value", "Add strategies"),
        ("software-licence --strategies linear --repeats 0", "bad-value", "repeats"),
        ("software-licence --strategies linear --rounds 0", "bad-value", "rounds"),
        ("software-licence --strategies linear --timeout nan", "bad-value", "timeout"),
        ("software-licence --strategies linear,boulware --repeats 1000000", "too-large", "4,000,000"),
        ("software-licence --strategies linear --workers 2 --scheduler x", "bad-value", "either"),
        ("freight --strategies linear", "bad-value", "sweep"),
        ("nowhere.yaml --strategies linear", "no-file", "nowhere"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(arguments, code, hint):
    error = cli_json(f"tournament {arguments}", 2)["error"]
    assert error["code"] == code and hint in json.dumps(error)
    assert not list(Path().iterdir())


def test_a_script_needs_no_main_guard_and_resumes_until_its_class_changes():
    script = f"""{MINE}
from random import choice
from fipa_negotiation.lab.tournament import tournament
Mine.pick = staticmethod(choice)
def play():
    result = tournament("software-licence", [Mine, "linear"], out="out", plots=False, workers=2)
    print(result.resumed, len(result.negotiations), result.ranking.forfeits.sum())
play()
"""
    Path("study.py").write_text(script)
    subprocess.run([sys.executable, "study.py"], check=True, capture_output=True)
    Path("study.py").write_text(f"# Moved down.\n{script}\nMine.__init__.__defaults__ = (0.7,)\nplay()")
    assert subprocess.check_output([sys.executable, "study.py"], text=True) == "4 8 0\n1 8 0\n"


async def test_it_plays_inside_a_running_event_loop():
    class Awaited(Asks):
        async def decide(self, turn):
            return super().decide(turn)

    rows = contest(pie(), {"half": {"use": Awaited, "params": {"utility": 0.5}}}).negotiations
    assert rows.utility.tolist() == [0.5, 0.5]


def test_a_list_in_the_params_is_whole_for_every_negotiation():
    class Popping(Asks):
        def __init__(self, floors):
            super().__init__(floors.pop())

    result = contest(pie(), [{"use": Popping, "params": {"floors": [0.5]}}, "linear"], repeats=np.int64(1))
    assert result.ranking["forfeits"].sum() == 0


def test_seeds_do_not_depend_on_what_a_scenario_is_called_or_how_a_path_is_spelt():
    Path("mine.py").write_text(MINE)
    renamed = domain() | {"name": "other", "ontology": domain()["ontology"] | {"name": "other"}}
    first, second = contest(domain(), "mine.py:Mine"), contest(renamed, "./mine.py:Mine")
    assert list(first.negotiations["seed"]) == list(second.negotiations["seed"])
    seed = first.negotiations["seed"][0]
    seated = domain() | {"parties": [party | {"strategy": "mine.py:Mine"} for party in domain()["parties"]]}
    assert list(run_scenario(seated, bus="memory", seed=seed).utilities.values()) == list(first.negotiations["utility"])


def test_it_warns_when_repeats_change_nothing():
    with pytest.warns(NegotiationWarning, match="every repeat gave the same result"):
        contest(pie(), "hardliner,linear", repeats=2)


@pytest.mark.parametrize("keys", [{"parties": 3}, {"terms": 7, "values": 8}])
def test_a_scenario_that_a_negmas_negotiator_cannot_play_is_refused_and_not_held_against_it(keys):
    with pytest.raises(InputError, match="negmas:Boulware cannot play generated"):
        contest(generate_scenario(**keys), "linear,negmas:Boulware")


def test_an_instance_is_no_strategy():
    with pytest.raises(InputError, match="Give the class itself"):
        contest(pie(), [Asks(0.5)])
