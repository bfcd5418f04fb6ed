"""What the commands say of a record with a deal in plain FIPA."""

import json
from pathlib import Path

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.lab.calibration.calibrate import calibrate
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, read_private, write_line
from fipa_negotiation.store.journal import Store
from tests.support.cli import cli, cli_json
from tests.support.packing import verify_packing
from tests.support.plain import PlainNet
from tests.support.scenarios import call


@pytest.fixture
def sold(tmp_path):
    n = PlainNet(call("contract-net", {"ann": {"quote": {"price": 20}}}), tmp_path / "net", "ann")
    yield n.call(reply_with="c1").answer("sam", "accept-proposal", "OK")
    n.audit_and_close()


def rewritten(n, change):
    """The record as its owner could chain it again, with each entry's data changed, or dropped for None."""
    with Store(n.run_dir.store) as store:
        entries = [(entry := read_line(line), read_private(entry, text)) for line, text in store.rows(n.us.jid)]
    rows, head = [], GENESIS
    for entry, private in entries:
        if (data := change(entry)) is not None:
            draft = Draft(entry.kind, entry.time, entry.conversation, entry.jws, data, private or None)
            line, head, text = write_line(draft, len(rows) + 1, head)
            rows.append((line, text))
    return rows


def test_verify_show_and_replay_all_say_that_the_buyer_did_not_sign(sold):
    verdict = " ".join(cli(f"audit verify {sold.run_dir.store}").stdout.split())
    assert "Unauthenticated: 3 plain FIPA messages" in verdict and "certificates 0" in verdict
    shown = cli(f"audit show {sold.run_dir.store}").stdout
    assert "accept-proposal (unauthenticated): OK" in shown
    for said in verdict, shown, cli(f"replay {sold.run_dir.store}").stdout:
        assert "NOT SIGNED by sam@localhost" in " ".join(said.split())


def test_the_audit_of_a_plain_deal_survives_being_put_away_at_every_message(sold):
    rows = rewritten(sold, lambda entry: None if entry.kind == "checkpoint" else entry.data)
    assert verify_packing(rows).unsigned_deals == {"sam@localhost": 1}


def test_the_entry_of_an_unsigned_deal_does_not_pass_for_a_certificate(sold):
    (entry,) = (entry for entry in sold.us.entries if entry.kind == "plain-deal")
    Path("deal.json").write_text(json.dumps(entry.data))
    assert cli_json("audit verify deal.json", 1)["error"]["code"] == "malformed"


def test_a_plain_conversation_is_exported_as_acl_strings_that_say_so(sold):
    sold.answer("sam", "cancel", reply_by="whenever")
    for name in "call-1", sold.conversation:
        export = f"audit export {sold.run_dir.store} --party ann@localhost --format acl --conversation {name}"
        Path("call.acl").write_text(cli(export).stdout)
        messages = cli_json("acl parse call.acl")["messages"]
        assert [m["performative"] for m in messages] == ["cfp", "propose", "accept-proposal", "cancel", "failure"]
    assert {(m["protocol"], m["user_params"]["authenticated"]) for m in messages} == {("fipa-contract-net", "false")}
    assert (messages[1]["in_reply_to"], messages[1]["reply_by"]) == ("c1", sold.to("sam")[0].reply_by)


@pytest.mark.parametrize(
    ("kind", "old", "new", "code"),
    [
        ("plain-deal", '"20.00"', '"21.00"', "bad-vote"),
        ("plain-deal", '["sam@', '["tom@', "misplaced"),
        ("plain-out", "20.00", "21.00", "unproven"),
        ("plain-in", "accept-proposal", "reject-proposal", "unproven"),
        ("plain-in", "sam@", "eve@", "misplaced"),
        ("opened", '"plain"', '"other"', "misplaced"),
    ],
)
def test_a_rewritten_plain_deal_fails_to_verify(sold, kind, old, new, code):
    rows = rewritten(sold, lambda e: json.loads(json.dumps(e.data).replace(old, new)) if e.kind == kind else e.data)
    with pytest.raises(CheckError, match=code):
        Verifier(None).read(rows, with_private=True)


def test_a_record_without_its_proposal_does_not_replay(sold):
    with pytest.raises(CheckError, match="diverged"):
        list(replay(rewritten(sold, lambda entry: None if entry.kind == "plain-out" else entry.data)))


def test_a_reviewer_is_told_who_will_not_sign_and_calibration_reads_the_record(tmp_path):
    buyer = {"preferences": {"terms": {"price": {"best": 1, "worst": 150}}}, "budget": {"amount": 500}}
    n = PlainNet(scenario := call("contract-net", {"ann": {"quote": {"price": 20}}}, buyer), tmp_path / "net", "buyer")
    n.buy("sam").answer("sam", "propose", {"price": 10}).audit_and_close()
    assert "sam@localhost will be in plain FIPA" in " ".join(cli(f"review list {n.run_dir.path}").stdout.split())
    assert calibrate(scenario, [n.run_dir.path], party="buyer", offers=1).refit.proposed == {}
