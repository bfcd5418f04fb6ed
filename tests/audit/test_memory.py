import sqlite3
from pathlib import Path

import pytest

from fipa_negotiation import run_scenario
from fipa_negotiation.audit import identities, verify, whole_run
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.spill import Scratch, Spill
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.cli.records import kind_of
from fipa_negotiation.errors import CheckError, UnavailableError
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, write_line
from fipa_negotiation.store.journal import Store
from tests.support.packing import verify_packing

PROTOCOLS = "bearings", "pumps", "surplus-sale", "freight-lanes", "freight-rounds", "four-party"


def entries_of(net, name=None):
    with Store(net.run_dir.store) as store:
        return [read_line(line) for line, _ in store.rows(net[name or net.scenario.initiator].jid)]


def chained(entries):
    head = GENESIS
    for number, entry in enumerate((entry for entry in entries if entry.kind != "checkpoint"), 1):
        line, head, _ = write_line(
            Draft(entry.kind, entry.time, entry.conversation, entry.jws, entry.data), number, head
        )
        yield line, None


def findings_of(entries):
    return Verifier(None).read(chained(entries), with_private=False)


@pytest.fixture
def interleaved(net):
    """Three bargains that are all open at once."""
    played = net("software-licence")
    played.hold = lambda label: True
    for _ in range(3):
        played.open()
    return entries_of(played.release())


@pytest.fixture
def cramped(monkeypatch):
    monkeypatch.setattr(verify, "THREADS_HELD", 1)
    monkeypatch.setattr(identities, "CHAINS_HELD", 1)


def test_nothing_is_kept_of_a_closed_conversation(interleaved):
    verifier = Verifier(None)
    assert verifier.read(chained(interleaved), with_private=False).certificates == 3
    assert not verifier._threads.held


def test_open_conversations_and_tokens_beyond_the_limit_leave_memory_and_the_findings_stay(interleaved, request):
    unclosed = [entry for entry in interleaved if entry.kind != "closed"]
    roomy = findings_of(unclosed)
    request.getfixturevalue("cramped")
    verifier = Verifier(None)
    assert verifier.read(chained(unclosed), with_private=False) == roomy
    assert (len(verifier._threads.held), len(verifier.identities.chains.held)) == (1, 1)


@pytest.mark.parametrize(("kind", "code"), [("received", "broken-chain"), ("certificate", "unproven")])
def test_a_conversation_that_has_left_memory_is_still_checked(interleaved, cramped, kind, code):
    dropped = next(entry for entry in interleaved if entry.kind == kind)
    with pytest.raises(CheckError, match=code):
        findings_of(entry for entry in interleaved if entry is not dropped)


def test_a_move_after_the_close_is_refused_wherever_its_conversation_was_kept(interleaved, cramped):
    with pytest.raises(CheckError, match="malformed"):
        findings_of([*interleaved, next(entry for entry in interleaved if entry.kind == "sent")])


@pytest.mark.parametrize("scenario", PROTOCOLS)
def test_the_audit_of_each_protocol_survives_being_put_away_at_every_move(net, scenario):
    entries = entries_of(net(scenario).open())
    assert verify_packing(chained(entries)) == (expected := findings_of(entries))
    assert expected.certificates


def test_a_value_that_is_set_again_replaces_the_one_on_disk():
    spill = Spill(1, str.encode, bytes.decode)
    spill["a"], spill["b"], spill["a"] = "old", "other", "new"
    assert (spill["b"], spill["a"]) == ("other", "new")
    del spill["a"], spill["b"]
    assert (spill.get("a"), spill.get("b")) == (None, None)


@pytest.mark.parametrize("key", [2**70, 1, "\ud800"])
def test_a_key_that_sqlite_would_refuse_or_convert_is_only_missing(key):
    spill = Spill(1, str.encode, bytes.decode)
    spill["1"], spill["2"] = "on disk", "held"
    assert spill.get(key) is None


def test_a_full_scratch_disk_is_no_fault_of_the_record():
    scratch = Scratch("CREATE TABLE t (x)", "PRAGMA max_page_count=2")
    with pytest.raises(UnavailableError, match="TMPDIR"):
        scratch.insert("INSERT INTO t VALUES (?)", [("x" * 10_000,)])


@pytest.mark.parametrize("journal", [1, 2])
def test_a_cut_journal_is_found_among_moves_that_have_gone_to_disk(monkeypatch, journal):
    monkeypatch.setattr(whole_run, "_AT_ONCE", 2)
    run = RunDir(run_scenario("software-licence", bus="memory", out="run").run_dir)
    assert len(run.verify(None)) == 2
    connection = sqlite3.connect(run.store, isolation_level=None)
    connection.execute("DELETE FROM entries WHERE journal = ? AND entry > 12", (journal,))
    connection.close()
    with pytest.raises(CheckError, match="lacks a move"):
        run.verify(None)


def test_an_export_is_known_by_its_first_line_whatever_its_name():
    Path("export.json").write_text('{"entry":1,"data":{"name":"approver"}}\n')
    assert kind_of(Path("export.json")) == "export"
