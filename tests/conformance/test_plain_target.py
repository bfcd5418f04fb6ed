"""A target of the plain profile, as its author meets the kit: the real command, and an agent in another process."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from fipa_negotiation.conformance.line import Annex, MemoryExchange
from fipa_negotiation.conformance.reference import Reference
from fipa_negotiation.conformance.runner import Tester as Runner
from fipa_negotiation.conformance.verdicts import Unequipped
from fipa_negotiation.scenario.workspace import BUNDLED
from tests.conformance.test_commands import edit, run
from tests.conformance.test_lax_plain import PLAIN
from tests.support.cli import cli, cli_json
from tests.support.kit import chosen, kit_folder


def test_the_example_target_passes_every_plain_case_over_prosody(prosody_installed):
    cli("conformance init kit --profile plain")
    edit("manifest.yaml", "timeout: 10", "timeout: 30")
    cases = run("--strict", "--json")["cases"]
    ran = {case["id"]: (case["verdict"], case["notes"]) for case in cases if case["verdict"] != "skip"}
    assert ran == {case.id: ("pass", []) for case in chosen("PLN-*") if case.profile == "plain"}


def test_a_stock_seller_passes_what_it_gets_right_and_is_told_the_rest(prosody_installed):
    cli("conformance init kit --profile plain --roles responder")
    login = json.loads(Path("kit/login.json").read_text())
    seller = [sys.executable, str(BUNDLED / "behaviours/stock_spade.py"), "sell", login["jid"], "--price", "100"]
    environment = ["env", f"XMPP_PASSWORD={login['password']}", "SSL_CERT_FILE=kit/ca.pem"]
    target = shlex.join([*environment, *seller, "--port", str(login["port"])])
    report = run("PLN-3.sale", "PLN-12.done", "PLN-12.failed", "PLN-13.rejected", "--json", code=1, target=target)
    found = {case["id"]: case for case in report["cases"]}
    assert [case["verdict"] for case in found.values()] == ["fail", "pass", "inconclusive", "fail"]
    assert "no new 'reply-with'" in found["PLN-3.sale"]["detail"] and "not canonical" in found["PLN-3.sale"]["detail"]
    assert "after a reject-proposal with 'inform', where it must send failure" in found["PLN-13.rejected"]["detail"]


@pytest.mark.parametrize("bus", ["embedded", "ejabberd"], indirect=True)
def test_the_selftest_has_a_target_of_each_profile_on_one_bus(bus):
    result = cli_json(
        f"conformance selftest PLN-1 PLN-4.at-the-limits PLN-4.thread-element PLN-5.no-object --bus {bus}"
    )
    assert (result["cases"], result["failures"]) == (11, [])


async def test_many_runs_from_one_account_meet_no_limit_of_our_own_target(no_waiting):
    folder = kit_folder(**PLAIN | {"testers": ["only@localhost"]})
    exchange = MemoryExchange(folder.manifest.testers)
    async with Reference(folder, await exchange.login(folder.manifest.jid)):
        runs = [await Runner(folder, exchange).run(chosen("PLN-5.foreign-acts.responder"), 1) for _ in range(8)]
    assert [one.verdict for (one,) in runs] == ["pass"] * 8


def test_its_readme_speaks_of_no_keys_and_links_to_what_is_there():
    cli("conformance init kit --profile plain")
    guide = Path("kit/README.md").read_text()
    assert not any(word in guide for word in ("key", "token", "trust"))
    assert (
        "spec/policy.md#a-plain-target" in guide and "\n## A plain target\n" in Path("kit/spec/policy.md").read_text()
    )


async def test_a_new_account_is_lent_beside_listed_ones_only_where_the_kit_can_register():
    exchange = MemoryExchange(["listed@localhost"])
    listed, new = await Annex(exchange, exchange.lasting).lease(2, fresh=1)
    assert listed.jid == "listed@localhost" != new.jid
    exchange._registers = False
    with pytest.raises(Unequipped, match="needs a new account"):
        await exchange.lease(2, fresh=1)
