import re
import subprocess
import sys
from datetime import timedelta

import pytest

from fipa_negotiation import InputError, NegotiatingAgent, NegotiationWarning, sweep, tournament
from tests.cli.test_terminal_seat import typed
from tests.scenario.test_profiles import TODAY, mapped, prefers, running
from tests.support.cli import cli, cli_json
from tests.support.folders import found, introduce
from tests.support.llm import Status, agreeable, configured
from tests.support.scenarios import bargain


@pytest.mark.parametrize(
    "line", ["run cost-and-quality", "sweep cost-and-quality --seeds 1", "tournament software-licence --strategies llm"]
)
def test_with_no_model_nothing_is_played_and_the_error_says_how_to_configure_one(line, monkeypatch, tmp_path):
    monkeypatch.delenv("FIPA_LLM_MODEL", raising=False)
    error = cli(line, code=2).stderr
    assert "no-model" in error and "FIPA_LLM_BASE_URL" in error
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named_before_anything_starts(monkeypatch):
    monkeypatch.setenv("FIPA_LLM_MODEL", "openai:small")
    monkeypatch.delitem(sys.modules, "fipa_negotiation.llm.provider", raising=False)
    monkeypatch.setitem(sys.modules, "pydantic_ai.direct", None)
    assert "[llm]" in cli("run cost-and-quality", code=3).stderr


def test_reading_a_scenario_with_a_model_does_not_import_its_library():
    code = "from fipa_negotiation.scenario.load import load_scenario as load; import sys; load('cost-and-quality')"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert not {{'pydantic_ai', 'openai'}} & {{*sys.modules}}"], check=True
    )


def test_run_shows_the_remarks_and_the_usage(monkeypatch):
    with configured(monkeypatch, agreeable) as server:
        shown = cli("run cost-and-quality --bus memory").stdout
        assert "says 'That is not enough.'" in shown and "mediator -> all" in shown
        assert "for quality," in shown and "moves were the model's own" in shown
        assert re.search(r"Verify: .* audit verify (\S+)\nReport: .* report \1\n$", shown)
        server.script(Status(401))
        result = cli_json("run cost-and-quality --bus memory")
    assert result["outcome"] == "committed"
    assert sum(usage["fallbacks"]["http-error"] for usage in result["usage"].values()) == len(server.calls)
    assert ["NEVER ANSWERED" in one["cause"] and "401" in one["cause"] for one in result["incidents"]] == [True, True]


def test_while_a_persons_run_is_deferred_the_report_that_it_suggests_is_of_their_side():
    _, said = typed("run defer --bus memory --human acme --out run", "")
    assert re.search(r"Report: .* report run --party acme\n", said)


def test_the_lab_seats_a_model_and_says_when_the_results_are_the_fallbacks(monkeypatch):
    with configured(monkeypatch, Status(401)) as server:
        settings = {"scenarios": bargain(), "strategies": "llm,linear", "self_play": False, "repeats": 1, "out": "out"}
        with pytest.warns(NegotiationWarning, match="for llm, THE MODEL NEVER ANSWERED"):
            tournament(**settings)
        server.script(agreeable)
        for resumed in (0, 2):  # What the model missed is played again, and then kept.
            with pytest.warns(NegotiationWarning, match="for llm, [1-9] of . moves were the model's own"):
                assert tournament(**settings).resumed == resumed
        server.script(agreeable)
        monkeypatch.setenv("FIPA_LLM_MODEL", "another")
        with pytest.warns(NegotiationWarning, match="for llm, [1-9] of . moves were the model's own"):
            tournament(**settings)
        assert {call.body["model"] for call in server.calls} == {"another"}
        server.script("?")
        with pytest.warns(NegotiationWarning, match="for buyer, no answer of the model could be used"):
            sweep(bargain({"strategy": "llm"}), {"parties.buyer.strategy.params.retries": [0]}, seeds=1)


async def test_a_standalone_agent_needs_its_model_to_start_and_it_thinks_in_the_agents_own_terms(monkeypatch):
    monkeypatch.delenv("FIPA_LLM_MODEL", raising=False)
    acme = mapped("buyer@acme.example", role="buyer", strategy="llm", **prefers("preis", 50000, 150000))
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller"} | prefers("price", 50, 40))
    introduce(acme, parts)
    with pytest.raises(InputError, match="no-model"):
        NegotiatingAgent.from_config(acme)

    def first_values(call):
        terms = call.schema["properties"]["terms"]["properties"]
        values = {name: schema.get("enum", [schema.get("minimum")])[0] for name, schema in terms.items()}
        return {"move": "offer", "terms": values | {"preis": 60000}}

    request = {"artikel": "PUMP", "quantity": "0.5", "liefertag": TODAY + timedelta(days=20)}
    with configured(monkeypatch, first_values):
        async with running(acme, parts) as (buyer, seller):
            result = await buyer.negotiate(seller.jid, request=request)
    assert (result.deals[0].terms["preis"], result.deals[0].signed.terms["price"]) == (60000, 60)
    assert (result.usage["own_moves"], result.usage["fallbacks"]) == (1, {})
