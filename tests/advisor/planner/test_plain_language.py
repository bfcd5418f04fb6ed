import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from fipa_negotiation import InputError, advisor
from fipa_negotiation.advisor.planner.answer import SessionAnswer
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.advisor.prose import interpreter
from fipa_negotiation.advisor.prose.figures import Stated
from fipa_negotiation.advisor.prose.prompt import INSTRUCTIONS
from fipa_negotiation.advisor.prose.sketch import Sketch
from fipa_negotiation.advisor.prose.translation import translate
from fipa_negotiation.errors import NegotiationWarning
from tests.advisor.planner.models import haggle
from tests.advisor.planner.sketches import BARGAIN, GAME, PRICE, VAN, priced
from tests.support.cli import cli, cli_json
from tests.support.company import free_port
from tests.support.llm import HANG, Status
from tests.test_docs import blocks

SUPPORT = {"name": "support", "type": "choice", "options": ["none", "no", "24/7"], "we_want": "high"}
SUPPORT |= {"they_want": "low", "our_limit": "No", "our_weight": 2}
DAY = {"name": "納期", "type": "date", "low": "2030-03-01", "high": "2030-03-20", "we_want": "low", "they_want": "high"}


def test_a_plan_from_text_is_the_solvers_plan_for_the_formulation_that_it_shows(llm):
    answer = advisor.plan(**VAN)
    assert TypeAdapter(SessionAnswer).validate_json(json.dumps(answer), strict=True) == answer
    guidance, verification = answer["guidance"], answer["verification"]
    assert (answer["verified"], guidance["source"], guidance["inferred"]) == ("false", "llm_derived", True)
    # The other dealer is worth 0.8 * 1500 / 7500, as 16,300 is. Nash halves the way from there to 13,000.
    assert abs(float(guidance["target"]["terms"]["price"]) - 14650) <= 50
    inferred = [one["name"] for one in verification["components"] if one["basis"] == "inferred"]
    assert inferred == ["ontology", "us", "counterpart", "alternatives", "offer-history", "deadline"]
    assert not verification["artifact_verified"]

    again = advisor.plan(**answer["formulation"]["request"])
    assert (again["verified"], again["formulation"], len(llm.calls)) == ("true", None, 1)
    assert verification["verified_components"] == again["verification"]["verified_components"]
    assert all(answer[key] == again[key] for key in ("offer_plan", "next_move", "explanation"))
    assert [message["content"] for message in llm.calls[0].body["messages"]] == [INSTRUCTIONS, json.dumps(VAN)]


def test_figures_that_the_text_lacks_are_flagged_wherever_they_stand(llm):
    other = {"name": "dealer at 15,555", "terms": {"price": 16000}}
    llm.script(BARGAIN | {"alternatives": [other], "assumptions": ["It is under 17500, and they paid 9100."]})
    answer = advisor.plan(**VAN)
    assert {one["field"]: one["figure"] for one in answer["formulation"]["unstated_figures"]} == {
        "model.counterpart.preferences.terms.price.worst": "13000",
        "model.counterpart.authority.price.min": "13000",
        "alternatives[0].name": "15,555",
        "assumptions[0]": "9100",
    }
    assert "13000; 15,555; 9100" in answer["warnings"][0] and "9100" not in answer["explanation"]


@pytest.mark.parametrize(
    ("text", "there", "absent"),
    [
        ("17,500 or 1.250,75", [17500, 1250.75], [17.5, 500, 1250]),
        ("€1.5m, 2 million, 40k and 5 months", [1_500_000, 2_000_000, 40_000, 5], [5_000_000]),
        ("1,50,000 or 12'000 or 7 000", [150_000, 12_000, 7000], [50, 7]),
        ("予算は\uff13\uff10万円 و ٢٥٠", [300_000, 250], [3]),
        ("a loss of 4, three years, 15%", [-4, 3, 0.15], [1]),
        ("by 3 March 2030 or 1.6.2030", ["2030-03-03", "2030-06-01"], ["2031-03-03", "2030-04-03"]),
        ("9" * 5000, [], [9]),
    ],
    ids=range(7),
)
def test_a_figure_is_found_however_it_is_written(text, there, absent):
    assert [value for value in there + absent if Stated(text).lacks(value)] == absent


def test_a_game_goes_to_the_nash_solver_and_can_be_sent_back(llm):
    llm.script(GAME)
    Path("war.txt").write_text("A price war: 3 each if both hold, 5 and 0 if one cuts, and 1 for us if both do.")
    answer = cli_json("plan war.txt --formulation war.yaml --scenario none.yaml")
    assert answer["game"]["equilibria"] == [{"row": [0, 1], "column": [0, 1], "payoffs": [1, 2], "pure": True}]
    assert answer["formulation"]["unstated_figures"] == [{"field": "game.column[1][1]", "figure": "2"}]
    assert answer["verified"] == "false" and not Path("none.yaml").exists()
    assert 'If we play "cut", and they play "cut", we get 1' in cli("plan war.yaml").stdout
    assert cli_json("plan war.yaml")["verified"] == "true"
    game = answer["formulation"]["request"]["game"]
    for wrong, field in ({"game": game | {"row_moves": ["a"]}}, "game.row_moves"), (haggle({"game": game}), "model"):
        with pytest.raises(InputError) as raised:
            advisor.plan(**wrong)
        assert raised.value.field == field


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ("I would offer 12,000.", "no JSON"),
        ({"kind": "bargain"}, "needs terms"),
        (priced(unit="euros"), "not a currency code"),
        (priced(our_limit="17.500"), "terms[0].our_limit"),
        (priced(name="p" * 41), "terms.0.name"),
        (BARGAIN | {"terms": [PRICE] * 11}, "at most 10"),
        (BARGAIN | {"terms": [PRICE, SUPPORT]}, "lacks support"),
        (BARGAIN | {"assumptions": ["a" * 50_000]}, "over 50,000 characters"),
        ('{"kind": ' + "[" * 30 + "]" * 30 + "}", "nested too deeply"),
        (BARGAIN | {"ontology": "procurement"}, "ontology: Extra"),
        (priced(strategy="mine.py:Mine"), "strategy: Extra"),
        (GAME | {"outcomes": GAME["outcomes"][:3]}, "none for 'cut' against 'cut'"),
    ],
)
def test_a_formulation_that_fails_a_check_goes_back_with_the_error(llm, wrong, told):
    llm.script(wrong, GAME)
    assert advisor.plan(**VAN)["verified"] == "false"
    assert len(llm.calls) == 2 and told in llm.calls[1].last


def test_after_three_corrections_it_is_refused_with_the_reason(llm):
    llm.script(priced(unit="euros"))
    answer = advisor.plan(**VAN)
    assert (answer["verified"], answer["formulation"], len(llm.calls)) == ("refused", None, 4)
    assert "not a currency code" in answer["reason"]


def test_a_model_may_say_that_it_cannot(llm):
    llm.script({"kind": "cannot", "reason": "This is a recipe.", "terms": None})
    answer = advisor.plan(context="Boil an egg.")
    assert (answer["verified"], len(llm.calls)) == ("refused", 1)
    assert "recipe" in answer["reason"] and "recipe" not in answer["explanation"]


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (HANG, "took too long"),
        (Status(429, {"Retry-After": "900"}), "limiting"),
        (Status(400, message="account 77"), "refused the request"),
        (None, "cannot be reached"),
    ],
)
def test_a_model_that_fails_gives_a_refusal_and_only_the_operator_gets_the_detail(llm, monkeypatch, failure, said):
    llm.script(failure)
    if failure is HANG:
        monkeypatch.setattr(interpreter, "SECONDS", 0.2)
    if failure is None:
        monkeypatch.setenv("FIPA_LLM_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    with pytest.warns(NegotiationWarning, match="model-"):
        answer = advisor.plan(**VAN)
    assert answer["verified"] == "refused" and said in answer["reason"]
    assert "127.0.0.1" not in json.dumps(answer) and "account" not in json.dumps(answer)


def test_with_no_model_the_refusal_says_how_to_configure_one():
    assert "FIPA_LLM_MODEL" in advisor.plan(**VAN)["reason"]


def test_structured_parts_beside_the_text_stand_as_they_were_given(llm):
    alternatives = [{"name": "lease", "utility": 0.31}]
    answer = advisor.plan(**VAN, alternatives=alternatives)
    assert answer["formulation"]["request"]["alternatives"] == alternatives
    assert "alternatives" not in [one["name"] for one in answer["verification"]["components"]]


@pytest.mark.parametrize(("played", "rounds"), [(0, 10), (10, 20)])
def test_rounds_that_nobody_gave_are_shown_as_assumed_and_leave_room_to_bargain(llm, played, rounds):
    turn = [{"by": "us", "terms": {"price": 11000}}, {"by": "counterpart", "terms": {"price": 19500}}]
    llm.script(BARGAIN | {"offers": turn * played})
    answer = advisor.plan(**VAN)
    assert answer["formulation"]["request"]["model"]["deadline"] == {"rounds": rounds}
    assert f"assumes {rounds} in all" in answer["warnings"][1] and len(answer["concession_schedule"]) == 10


def test_the_scales_hold_the_structured_parts_wherever_their_figures_lie(llm):
    history = [{"by": "counterpart", "terms": {"price": "19999.50"}}]
    answer = advisor.plan(**VAN, offer_history=history, alternatives=[{"terms": {"price": 25000}}, {"utility": 0.1}])
    price = answer["formulation"]["request"]["model"]["ontology"]["terms"]["price"]
    assert (price["max"], price["step"], len(llm.calls)) == (25000, 0.5, 1)
    llm.script(priced(type="number", low=1, high=2, our_limit=None, their_limit=None))
    assert advisor.plan(**VAN, alternatives=[{"terms": {"price": "1.125"}}])["guidance"]["batna"]["utility"] == 0.875


@pytest.mark.parametrize(
    "wrong", [{"context": " "}, VAN | {"alternatives": [{}]}, VAN | {"model": "gpt"}, VAN | {"base_url": "x"}]
)
def test_a_bad_request_costs_no_call(llm, wrong):
    with pytest.raises(InputError):
        advisor.plan(**wrong)
    assert not llm.calls


def test_the_manuals_text_is_planned_saved_and_played(llm):
    llm.script({"kind": "bargain", "terms": [PRICE, SUPPORT, DAY], "assumptions": ["\x1b[2J[red]A\nmodel: x"]})
    Path("van.txt").write_text(blocks("docs/plain-language.md", "text")[0])
    said = cli("plan van.txt --formulation van.yaml --scenario rehearsal.yaml").stdout
    assert "\x1b" not in said and "[red]A model: x" in said and "Inferred: ontology" in said
    plan = cli_json("plan van.yaml")
    assert plan["verified"] == "true" and {o["terms"]["support"] for o in plan["offer_plan"]["sequenced_offers"]} <= {
        "no",
        "24/7",
    }
    deal = cli_json("run rehearsal.yaml --bus memory")["deals"][0]
    assert deal["terms"] == plan["scenario_branches"][1]["deal"]["terms"]
    for line in "van.txt --formulation van.yaml", "van.txt --formulation a.md", "van.yaml --formulation b.yaml":
        cli(f"plan {line}", 2)
    assert len(llm.calls) == 1


@pytest.mark.parametrize(("text", "code"), [(" \n", "empty"), ("a" * 20_001, "too-large")], ids=["empty", "long"])
def test_a_text_file_must_fit(text, code):
    Path("deal.md").write_text(text)
    assert cli_json("plan deal.md", 2)["error"]["code"] == code


FIGURES = st.sampled_from([None, 0, 1, -3, 7.25, 1.125, 1e-9, 9e14, "2030-01-05", "2031-01-01", "a", "b", True])
TERMS = st.fixed_dictionaries(
    dict.fromkeys(("low", "high", "our_limit", "their_limit"), FIGURES)
    | {key: st.sampled_from(["low", "high"]) for key in ("we_want", "they_want")}
    | {"type": st.sampled_from(["money", "integer", "number", "date", "choice"]), "name": st.just("x")}
    | {"options": st.just(["a", "b", "yes", "0", "1"])}
)


@settings(max_examples=120)
@given(TERMS)
def test_any_term_that_translates_has_a_verified_plan(term):
    try:
        structured = translate(
            Sketch.model_validate({"kind": "bargain", "terms": [term], "rounds": 2}), SessionRequest()
        )
    except (InputError, ValidationError) as error:
        assert "terms" in str(error)
    else:
        assert advisor.plan(**structured)["verified"] == "true"
