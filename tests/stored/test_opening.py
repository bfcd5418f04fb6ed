"""Files that earlier releases wrote. If one of these fails, mend the code, and never the files."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from fipa_negotiation import Ledger, verify_certificate
from fipa_negotiation.payments import pay_deal_async
from tests.stored.paying import collector
from tests.stored.setting import BUYER, REFEREE, SELLER, SUMS, VERSIONS, checksums, clock_at, move_stores, running
from tests.support.cli import cli, cli_json
from tests.support.postgres import Postgres

TERMS = {"price": "52000.00", "years": 2}


@pytest.fixture
def next_day():
    with clock_at(timedelta(days=1)):
        yield


@pytest.fixture(params=["sqlite", "postgres"])
def either_store(request, stored):
    if request.param == "sqlite":
        yield
        return
    with Postgres() as server:
        move_stores(server.url("stored"))
        with server.connect("stored") as connection:
            connection.execute(Path("postgres.sql").read_text())
        yield


def spending():
    (budget,) = cli_json("budget show acme/agent.yaml")["budgets"]
    return budget["id"], budget["amount"], budget["spent"], budget["held"]


def test_the_files_are_those_that_were_made():
    found = [line for folder in VERSIONS for line in checksums(folder)]
    assert found and sorted(found) == sorted(SUMS.read_text().splitlines()), (
        "Restore them. A new format gets a new folder."
    )


def test_a_journal_verifies_and_replays_and_its_export_has_the_same_entries(stored):
    (journal,) = cli_json("audit verify acme/agent.yaml")["records"]
    assert (journal["party"], journal["certificates"], [*journal["anchors"]]) == (BUYER, 1, [SELLER])
    played = [(one["outcome"], one["deals"]) for one in cli_json("replay acme/agent.yaml")["conversations"]]
    assert played == [("committed", [TERMS]), ("deferred", [])]
    report = cli_json("audit verify export.jsonl --trust trust.json")
    (export,) = report["records"]
    assert report["trusted"] and (export["entries"], export["head"]) == (journal["entries"], journal["head"])
    assert (
        cli("audit export acme/agent.yaml").stdout.splitlines()[:-1]
        == Path("export.jsonl").read_text().splitlines()[:-1]
    )
    (shown,) = cli_json("audit show acme/agent.yaml --private")["journals"]
    ending = next(entry for entry in shown["entries"] if entry["kind"] == "outcome")
    assert ending["private_data"]["utility"] == pytest.approx(0.6)


def test_the_books_hold_what_was_spent_and_booked(stored):
    assert spending() == ("software", "100000.00", "52000.00", "0.00")
    ledger = Ledger("acme/ledger.db")
    bookings = ledger.bookings()
    ledger.close()
    assert [booking["terms"] for booking in bookings] == [TERMS]
    assert [one["balance"] for one in cli_json("payments ledger balances accounts.db")["balances"]] == ["60000.00"]


def test_the_certificates_verify_long_after_their_tokens_have_expired(stored):
    assert cli_json("token verify acme/agent.token", 1)["error"]["code"] == "token-expired"
    report = cli_json("audit verify deal.json --trust trust.json")
    assert (report["trusted"], report["deal"]["terms"]) == (True, TERMS)
    assert verify_certificate("deal.json", trust="trust.json").hash == report["deal"]["hash"]
    fairness = cli_json(f"referee verify deal.json fairness.jws --referee {REFEREE} --trust trust.json")
    assert fairness["deal"] == report["deal"]["hash"] and fairness["pareto_efficient"]
    assert fairness["individually_rational"] == {BUYER: True, SELLER: True}


def test_an_escrow_releases_what_it_held(stored, next_day):
    hold = cli_json("escrow release escrow.db deal.json fairness.jws --trust trust.json")
    assert (hold["state"], hold["payee"], hold["amount"]) == ("released", SELLER, "52000.00")


@pytest.mark.parametrize("seller_remembers", [True, False])
async def test_payment_records_open_and_a_pending_payment_is_not_made_twice(stored, next_day, seller_remembers):
    shown = [cli_json(f"payments show paid/{record}.db")["deals"][0] for record in ("pending", "buyer", "seller")]
    assert [deal["status"] for deal in shown] == ["pending", "paid", "collected"]
    assert {(deal["seller"], deal["amount"]) for deal in shown} == {(SELLER, "52000.00")}
    if not seller_remembers:
        Path("paid/seller.db").unlink()
    async with collector() as (url, line):
        paid = await pay_deal_async("paid/buyer.yaml", shown[0]["negotiation"], url)
        assert (paid.already_paid, line.requests) == (True, 0)
        resumed = await pay_deal_async("paid/pending.yaml", shown[0]["negotiation"], url)
    assert (resumed.transaction, resumed.already_paid) == (paid.transaction, seller_remembers)
    balances = cli_json("payments ledger balances paid/accounts.db")["balances"]
    assert {one["balance"] for one in balances} == {"148000.00", "52000.00"}


def test_a_log_of_formulations_opens(stored):
    (entry,) = cli_json("formulations list formulations.db")["formulations"]
    assert "bicycle" in entry["text"] and (entry["sketch"], entry["solved"], entry["shared"]) == (
        '{"price": 200}',
        True,
        True,
    )


def test_an_attestation_and_a_completion_are_still_proof(stored, next_day):
    def checked(*evidence):
        check = {
            "task": "licence",
            "value_at_risk": 5000,
            "currency": "EUR",
            "trust": "trust.json",
            "policy": {"issuers": ["acme"]},
        }
        Path("check.json").write_text(json.dumps(check | {"candidate": {"jid": SELLER, "evidence": evidence}}))
        return cli_json("capability check check.json")["assessments"][0]

    assert (checked()["decision"], checked("attestation.jws")["decision"]) == ("REQUIRE_PROOF", "ACCEPT_AND_QUOTE")
    assert checked("completion.jws")["proof"]["deals_done"] == 1


def test_a_delegated_token_verifies_and_its_sealed_bounds_open(stored, next_day):
    revocations = "--revocations acme/revocations.jws"
    report = cli_json(f"token verify acme/agent.token --opening acme/agent.opening {revocations}")
    assert (report["principal"], report["agent"]) == ("acme", BUYER)
    sealed, opened = (
        cli(f"token inspect acme/agent.token {more}").output for more in ("", "--opening acme/agent.opening")
    )
    assert all(bound in opened and bound not in sealed for bound in ("70000.00", "62000.00", "100000.00"))
    assert cli_json("token verify acme/retired.token")["valid"]
    assert cli_json(f"token verify acme/retired.token {revocations}", 1)["error"]["code"] == "token-revoked"


def test_keys_are_those_that_the_token_names_and_still_sign(stored, next_day):
    claims = cli_json("token inspect acme/agent.token")["links"][-1]["claims"]
    for name, claim in ("agent", "key"), ("box", "encryption_key"):
        assert [cli_json(f"keys show acme/{name}.{half}")["jwk"] for half in ("key", "pub")] == [claims[claim]] * 2
    cli("token revoke acme/agent.token --key acme/principal.key --revocations acme/revocations.jws")
    for token in "agent", "retired":
        refusal = cli_json(f"token verify acme/{token}.token --revocations acme/revocations.jws", 1)
        assert refusal["error"]["code"] == "token-revoked"


async def test_agents_resume_an_open_conversation_and_commit_it(either_store, next_day):
    (item,) = cli_json("review list acme/agent.yaml")["items"]
    assert (item["code"], item["reference"]) == ("over-budget", "PO-2")
    cli(f"review approve acme/agent.yaml {item['id']} --key acme/principal.key --reviewer Purchasing")
    async with running("vendor", "acme") as agents:
        results = [await agent.next_result() for agent in agents]
    for result in results:
        assert (result.conversation, result.outcome) == (item["conversation"], "committed")
        assert result.deals[0].terms == {"price": 52000, "years": 3}
    assert spending()[2:] == ("104000.00", "0.00")
    for company in "acme", "vendor":
        assert cli_json(f"audit verify {company}/agent.yaml")["records"][0]["certificates"] == 2


def test_a_run_verifies_and_its_scenario_gives_the_same_deal_again(stored):
    assert [record["certificates"] for record in cli_json("audit verify run")["records"]] == [1, 1]
    deals = [{"price": "60000.00", "years": 2}]
    assert [one["deals"] for one in cli_json("replay run")["conversations"]] == [deals, deals]
    assert [deal["terms"] for deal in cli_json("run scenario.yaml --bus memory --out again")["deals"]] == deals


def test_the_written_files_are_valid_and_the_ontology_keeps_its_hash(stored, next_day):
    ontology, *others = cli_json("validate ontology.yaml acme/agent.yaml acme/head-limits.yaml acme/limits.yaml")[
        "files"
    ]
    assert ontology["hash"] == json.loads(Path("deal.json").read_text())["deal"]["ontology"]
    assert [one["kind"].split()[0] for one in others] == ["agent", "limits", "limits"]
