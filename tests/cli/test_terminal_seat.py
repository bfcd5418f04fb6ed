"""A person at the terminal."""

import asyncio
import json
import os
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from fipa_negotiation.cli.live import Live
from fipa_negotiation.cli.main import app
from fipa_negotiation.cli.output import Output
from fipa_negotiation.scenario.run import play
from fipa_negotiation.scenario.stage import Stage
from tests.support import english, lots
from tests.support.cli import ROOT, cli, cli_json
from tests.support.scenarios import WIDGETS, bargain, call, rfq

HELD = {"budget": {"amount": 10}}


def typed(line, *lines):
    done = CliRunner().invoke(app, shlex.split(f"{line} --json"), input="".join(f"{one}\n" for one in lines))
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout), done.stderr


def run(scenario, party, *lines):
    Path("scenario.yaml").write_text(yaml.safe_dump(scenario))
    return typed(f"run scenario.yaml --bus memory --human {party} --out run", *lines)


def test_slips_help_and_trials_send_nothing():
    lines = ["help", "accept", "price=63,000", "yeras=2", "price 5", "try price=50,000, years = 3", "history"]
    result, said = typed("run software-licence --bus memory --human acme", *lines, "Price=62,000 years=4", *[""] * 12)
    for expected in (
        "No: you cannot accept here",
        "No: price 63000.00 is outside your authority (at most 62000.00)",
        "Did you mean 'years'?",
        "Write terms like `price=VALUE`",
        "price=50000.00 years=3 support=premium auto_renew=false: worth 0.765 to you",
        "acme -> vendor  propose   price 62000.00, years 4, support premium",
    ):
        assert expected in said
    assert (result["outcome"], result["incidents"], said.count("-> vendor  propose")) == ("committed", [], 1)


def test_the_end_of_the_input_withdraws():
    result, said = run(bargain(), "seller")
    assert result["reason"] == "seller withdrew: no-agreement" and "The input has ended" in said


def test_a_bidder_is_shown_no_rival_bid():
    result, said = run(rfq(100, ann=77, bob=88, me=90), "me", "price=60")
    assert result["deals"][0]["parties"] == ["buyer", "me"]
    assert "88.00" not in said and "-> ann" not in said and "me -> buyer" in said


def test_a_buyer_names_bidders_by_number_or_name():
    sellers = {"ann": {"quote": {"price": 50}}, "bob & co": {"quote": {"price": 70, "quantity": 40}}}
    result, _ = run(call("contract-net", sellers), "buyer", "2", "award 3", "award 'bob", "award 'bob & co', 1")
    assert [(deal["parties"][1], deal["terms"]["quantity"]) for deal in result["deals"]] == [
        ("bob & co", 40),
        ("ann", 60),
    ]


def test_bundles_are_typed_with_their_groups():
    scenario = lots.auction("seller", "xy", "pay-as-bid", ann="y=1", me="x=1")
    result, said = run(scenario, "me", "price=3", "items=x price=9 group=g; items=y price=7 group=g")
    assert "is not a bundle" in said and result["deals"][1]["terms"]["items"] == ["x"]


def test_a_counterpartys_text_stays_text():
    ontology = WIDGETS | {"terms": WIDGETS["terms"] | {"note": {"type": "text"}}}
    _, said = run(bargain(ontology=ontology, request={"note": "[bold]a\u202eb\u2028c"}), "seller", "\x1b[2J", "history")
    assert said.count("[bold]a b c") >= 4
    assert all(character.isprintable() or character == "\n" for character in said)


def test_a_resumed_run_keeps_its_seats():
    result, said = typed("run defer --bus memory --human acme --out run", "")
    assert result["outcome"] == "deferred" and "Utility: acme 0.000\n" in said
    (item,) = cli_json("review list run")["items"]
    result, said = typed(f"review approve run {item['id']}", "price=62000 auto_renew=yes", *[""] * 12)
    assert "Your move, acme" in said and result["deals"][0]["terms"]["auto_renew"] is True
    cli("audit verify run")


@pytest.mark.parametrize(
    "scenario",
    [
        rfq(buyer=HELD, me=50, ann=60),
        english.auction(None, host=HELD, settings={"min_step": 150}, me=50, ann=60),
        lots.purchase("pay-as-bid", host={"budget": {"amount": 2}}, me="xy=3")
        | {"settings": {"payment": "pay-as-bid"}},
    ],
)
def test_after_the_buyers_review_a_bidder_is_asked_to_stand_by_the_same_bid(scenario):
    assert run(scenario, "me", "")[0]["outcome"] == "deferred"
    (item,) = cli_json("review list run")["items"]
    result, said = typed(f"review approve run {item['id']}", "price=1", "accept")
    assert "Accept to stand by your bid" in said and "No: " in said
    assert result["deals"][0]["parties"][1] == "me"


async def test_a_real_terminal_drops_what_was_typed_ahead_and_asks_before_a_poor_move(monkeypatch):
    ours, theirs = os.openpty()
    with open(theirs) as keys, open("screen", "w") as screen:
        monkeypatch.setattr(sys, "stdin", keys)

        async def after(text, line):
            while text not in Path("screen").read_text():
                await asyncio.sleep(0.01)
            os.write(ours, line)

        os.write(ours, b"withdraw\n")
        stage = Stage(bargain(), bus="memory", _human=["seller"])
        playing = asyncio.create_task(play(stage, Live(stage, "memory", Output(False, screen)).see))
        await after("left)> ", b"accept\n")
        await after("Send it anyway?", b"y\n")
        result = await playing
    os.close(ours)
    assert result.deals[0].terms["price"] == 50


def test_the_manuals_piped_example():
    (example,) = [line for line in (ROOT / "docs/human-seat.md").read_text().splitlines() if line.startswith("printf")]
    _, keys, _, _, *arguments = shlex.split(example)
    result, _ = typed(shlex.join(arguments[:-1]), *keys.split("\\n")[:-1])
    assert result["deals"][0]["parties"] == ["plant", "north"]
