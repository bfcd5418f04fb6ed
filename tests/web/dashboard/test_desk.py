"""The review desk, over runs."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from fipa_negotiation import Verdict, run_scenario
from fipa_negotiation.scenario import pacing
from fipa_negotiation.scenario import run as playing
from fipa_negotiation.scenario.briefing import Briefing
from fipa_negotiation.scenario.reviewing import sole_reviewer
from fipa_negotiation.web.dashboard import desk
from fipa_negotiation.web.dashboard.library import id_of
from tests.runtime.test_review import in_doubt, out_of_scope
from tests.support.cli import cli, cli_json
from tests.support.company import eventually
from tests.support.dashboard import refusal, served
from tests.support.scenarios import bargain, call, rfq, ruling, voting

pytestmark = pytest.mark.usefixtures("hurried")


@pytest.fixture
def deferred(board, runs, request):
    """Runs a scenario to its review. Gives the item, with the run's `folder`."""

    def run(scenario=None):
        folder = runs / f"run-{len(list(runs.glob('*')))}"
        assert run_scenario(scenario or out_of_scope(), bus="memory", out=folder).outcome == "deferred"
        return board.item(cli_json(f"review list {folder}")["items"][0]) | {"folder": folder}

    return run


@pytest.fixture(scope="module")
def conforms(board):
    document = board.get("openapi.json")
    return lambda value, name: jsonschema.Draft202012Validator(
        document | {"$ref": f"#/components/schemas/{name}"}
    ).validate(value)


def possible(item):
    return [choice["verdict"] for choice in item["verdicts"] if choice["possible"]]


def journalled(item):
    lines = cli(f"audit show {item['folder']}").output.splitlines()
    return [line for line in lines if "reviewer:" in line or "order-refused" in line]


def test_an_item_says_what_exceeds_authority_and_an_approval_plays_on_to_the_commit(board, deferred, conforms):
    conforms(item := deferred(), "Case")
    assert [{key: one.get(key) for key in ("kind", "term", "offered", "default", "max")} for one in item["excess"]] == [
        {"kind": "scope", "term": "days", "offered": 15, "default": 30, "max": None},
        {"kind": "bound", "term": "price", "offered": "150.00", "default": None, "max": "120.00"},
    ]
    assert [choice["needs_principal"] for choice in item["verdicts"]] == [True, False, False]
    assert [(term["name"], term["type"]) for term in item["terms"]] == [("price", "money"), ("days", "integer")]
    with board.events() as events:
        ruled = board.rule(item, reviewer=" Purchasing ", note="Legal has\nseen it").json()
        assert ("reviews", {"source": item["source"]}) in events
    assert ruled["taken"] and board.ended(ruled["run"])["outcome"] == "committed"
    assert json.loads((item["folder"] / "result.json").read_text())["outcome"] == "committed"
    cli(f"audit verify {item['folder']}")
    closed = board.get(f"reviews/{item['source']}/{item['id']}")
    assert (closed["ruling"]["reviewer"], closed["ruling"]["note"], closed["verdicts"]) == (
        "Purchasing",
        "Legal has seen it",
        [],
    )
    assert item["id"] not in [one["id"] for one in board.get("reviews")["reviews"]]
    assert len(journalled(item)) == 1 and board.view(item)["deals"][0]["terms"]["days"]["value"] == 15


@pytest.mark.parametrize(
    ("scenario", "excess", "amendable"),
    [
        (
            rfq(100, {"budget": 9000}, a=90),
            {"kind": "budget", "value": "10000.00", "left": "9000.00"},
            ["price", "quantity"],
        ),
        (
            rfq(130, {"authority": {"price": {"max": 120}}}, a=90),
            {"kind": "bound", "approvable": True},
            ["price", "quantity"],
        ),
        (rfq(100, ruling(Verdict("hold", "new; unvetted")), a=90), {"kind": "rule", "reason": "new; unvetted"}, []),
        (
            bargain({"budget": 60}, request={"days": 10}),
            {"kind": "budget", "left": "60.00", "currency": "EUR"},
            ["price"],
        ),
    ],
    ids=["budget", "reserve", "rule", "request"],
)
def test_each_kind_of_item_is_explained(deferred, conforms, scenario, excess, amendable):
    conforms(item := deferred(scenario), "Case")
    assert excess.items() <= item["excess"][0].items()
    assert ([term["name"] for term in item["terms"]], "amend" in possible(item)) == (amendable, bool(amendable))


def test_a_transaction_in_doubt_takes_the_key_either_way_and_a_run_at_rest(net, conforms, monkeypatch):
    monkeypatch.setattr(desk, "PATIENCE", 0)
    network = in_doubt(net, voting(), "commit")
    with served(network.run_dir.path.parent) as board:
        conforms(item := board.item(network["seller"].items()[0]), "Case")
        assert refusal(board.rule(item)) == (409, "in-use")
    assert [(one["possible"], one["needs_principal"]) for one in item["verdicts"]] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert "aborts our side" in item["verdicts"][1]["effect"]


def test_a_bad_ruling_is_refused_and_an_amendment_or_a_rejection_takes_effect(board, deferred):
    item = deferred("defer")
    for wish, field in [
        ({"reviewer": " "}, "reviewer"),
        ({"verdict": "maybe"}, "verdict"),
        ({"verdict": "amend"}, "terms"),
        ({"terms": {"years": 2}}, "terms"),
        ({"verdict": "amend", "terms": {"prise": 1}}, "terms.prise"),
        ({"verdict": "amend", "terms": {"years": 99}}, "terms.years"),
        ({"key": "principal.key"}, "key"),
    ]:
        answer = board.rule(item, **wish)
        assert (answer.status_code, answer.json()["error"]["field"]) == (422, field)
    assert not journalled(item)
    board.ended(board.rule(item, "amend", terms={"auto_renew": True, "price": 72000.0}).json()["run"])
    assert board.view(item)["deals"][0]["terms"]["price"]["value"] == "72000.00"
    assert board.ended(board.rule(deferred(), "reject").json()["run"])["outcome"] == "no-deal"


def test_an_item_that_is_closed_while_it_is_read_is_given_as_closed(board, deferred, monkeypatch):
    item, excess = deferred(), Briefing.excess

    def overtaken(briefing):
        monkeypatch.setattr(Briefing, "excess", excess)
        board.rule(item, "reject")
        return excess(briefing)

    monkeypatch.setattr(Briefing, "excess", overtaken)
    assert board.get(f"reviews/{item['source']}/{item['id']}")["status"] == "rejected"


def test_a_ruling_that_the_agent_turns_down_is_told_and_the_item_stays(board, deferred):
    item = deferred(bargain({"budget": 60}, request={"days": 10}))
    assert refusal(board.rule(item, "amend", terms={"days": 20})) == (422, "fixed-term")
    assert board.ended(board.rule(item).json()["run"])["outcome"] == "committed"


def test_of_rulings_sent_together_to_two_servers_one_counts(board, runs, deferred):
    item = deferred()
    with served(runs) as other, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda desk: (desk, desk.rule(item)), [board, other] * 2))
        ((winner, answer),) = (pair for pair in answers if pair[1].is_success)
        assert winner.ended(answer.json()["run"])["outcome"] == "committed"
    assert [refusal(one) for _, one in answers if one is not answer] == [(409, "not-pending")] * 3
    assert len(journalled(item)) == 1


def test_a_ruling_waits_for_a_run_that_is_still_being_played_but_not_for_ever(board, deferred, monkeypatch):
    item = deferred()
    with ThreadPoolExecutor(1) as pool, sole_reviewer(item["folder"]):
        assert cli_json(f"review reject {item['folder']} {item['id']}", 2)["error"]["code"] == "in-use"
        with monkeypatch.context() as patch:
            patch.setattr(desk, "PATIENCE", 0.1)
            assert refusal(board.rule(item)) == (409, "in-use")
        waiting = pool.submit(board.rule, item)
        eventually(board.board.desk._turns[item["source"]].locked)
    assert board.ended(waiting.result().json()["run"])["outcome"] == "committed"


def test_a_ruling_waits_until_our_own_run_has_written_its_result(board, monkeypatch):
    sent, conclude = threading.Event(), playing.conclude
    monkeypatch.setattr(playing, "conclude", lambda *arguments: sent.wait(60) and conclude(*arguments))
    item = board.item(run := board.start("defer"))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(board.rule, item, "reject")
        eventually(board.board.desk._turns[item["source"]].locked)
        assert board.get("runs")["runs"][0] == run
        sent.set()
    assert (board.ended(run)["outcome"], board.ended(waiting.result().json()["run"])["outcome"]) == (
        "deferred",
        "no-deal",
    )


def test_the_queue_is_paged_over_all_sources(board, deferred, conforms):
    newest = [deferred()["id"] for _ in range(2)][::-1]
    conforms(first := board.get("reviews", limit=1), "Items")
    second = board.get("reviews", limit=1, after=first["next"])
    assert [page["reviews"][0]["id"] for page in (first, second)] == newest
    everything = board.get("reviews", status="all")
    assert first["pending"] == sum(item["status"] == "pending" for item in everything["reviews"]) >= 2


def test_a_run_that_has_lost_its_key_says_what_to_run(board, deferred):
    item = deferred()
    shutil.move(item["folder"] / "parties" / "buyer" / "principal.key", "PRINCIPAL.key")
    assert possible(again := board.item(item)) == ["reject", "amend"]
    assert refusal(board.rule(item)) == (403, "needs-principal")
    assert cli_json(again["verdicts"][0]["command"].removeprefix("fipa-negotiation"))["outcome"] == "committed"


def test_a_person_is_seated_again_after_a_review_and_never_sees_the_other_sides_item(board, runs, conforms):
    board.follow_suggestions(run := board.start("defer", human=["vendor"]))
    conforms(item := board.item(run), "Case")
    listed = [one for one in board.get("reviews", status="all")["reviews"] if one["source"] == run["source"]]
    assert (item["withheld"], possible(item), board.view(run)["viewer"]) == (True, ["approve", "reject"], "vendor")
    assert not any(secret in json.dumps([item, listed]) for secret in ("62000", "auto_renew", "out-of-scope"))
    assert refusal(board.rule(item, "amend", terms={"price": 72000})) == (403, "hidden-side")
    (folder,) = (folder for folder in runs.iterdir() if id_of(folder) == run["source"])
    key = folder / "parties" / "acme" / "principal.key"
    shutil.move(key, "aside.key")
    assert refusal(keyless := board.rule(item)) == (403, "needs-principal") and "auto_renew" not in keyless.text
    shutil.move("aside.key", key)
    ruled = board.rule(item).json()
    assert (ruled["signed"], board.seat(ruled)["party"]) == ([], "vendor")
    assert run["source"] not in json.dumps(board.get("reviews", status="all"))
    assert board.follow_suggestions(ruled)["outcome"] == "committed"
    assert board.get(f"reviews/{item['source']}/{item['id']}")["code"] == "out-of-scope"


@pytest.mark.parametrize(
    ("scenario", "pace"),
    [
        (bargain({"budget": 60}), 0.6),
        (bargain({"budget": 60}, reply_timeout=2), 0.5),
        (bargain({"budget": 60}, deadline={"seconds": 0.3}), 0),
        (call("contract-net", {"a": {"quote": {"price": 90}}}, {"budget": 60}, deadline={"seconds": 4}), 0.5),
    ],
)
def test_a_run_is_played_on_no_slower_than_its_times_allow(monkeypatch, tmp_path, scenario, pace):
    monkeypatch.setattr(pacing, "WATCHABLE", 0.6)
    run_scenario(scenario, bus="memory", out=tmp_path / "run")
    assert pacing.reopen_to_watch(tmp_path / "run")._pace == pace
