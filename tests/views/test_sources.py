"""Lists and changes over many sources, of which any may be live, damaged or gone."""

import asyncio
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from fipa_negotiation import NegotiationError, run_scenario, run_scenario_async
from fipa_negotiation.scenario.records import Records
from fipa_negotiation.store.journal import Store
from tests.support.cli import COMMAND, WARM_COMMAND, cli
from tests.support.endings import ENDINGS
from tests.support.scenarios import bargain
from tests.support.views import sound

NAMES = "defer", "bearings", "freight", "refereed"


@pytest.fixture
def runs(copy):
    for name in NAMES:
        copy(name, f"runs/{name}")
    with Records([Path("runs")]) as records:
        yield records


@pytest.fixture(scope="module")
def finished(played):
    """The same runs, for the tests that change nothing."""
    with Records([played(name).run_dir for name in NAMES]) as records:
        yield records


def titles(records, **keys):
    return sorted(row.title for row in records.listing(**keys).rows)


def code_of(call):
    with pytest.raises(NegotiationError) as raised:
        call()
    return raised.value.code


def test_a_run_is_one_row_and_the_newest_comes_first(runs):
    listing = runs.listing()
    assert [row.opened for row in listing.rows] == sorted((row.opened for row in listing.rows), reverse=True)
    assert {row.title: (row.status, row.value, row.currency, row.pending_reviews) for row in listing.rows} == {
        "defer": ("deferred", None, None, 1),
        "bearings": ("committed", "10800.00", "EUR", 0),
        "freight": ("committed", "12080.00", "EUR", 0),
        "refereed": ("committed", "126600.00", "USD", 0),
    }
    assert (listing.counts["committed"], listing.counts["open"], listing.total, listing.next) == (3, 0, 4, None)
    assert {runs.path(source.id).name for source in runs.sources()} == set(titles(runs))


def test_pages_neither_repeat_nor_skip_when_a_run_arrives(runs):
    everything, first = runs.listing().rows, runs.listing(limit=3)
    run_scenario(bargain(), bus="memory", out="runs/new")
    second = runs.listing(limit=3, after=first.next)
    assert (first.rows + second.rows, second.next, second.total) == (everything, None, 5)


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("ACME", ["defer", "refereed"]),
        ("acme premium", ["refereed"]),
        ("brg-6204", ["bearings"]),
        ("sealed-bid", ["bearings"]),
        ("vickrey", ["bearings"]),
        ("software-licence", ["defer", "refereed"]),
        ("63,300", ["refereed"]),
        ("  Rötterdam ", ["freight"]),
        ("status", []),
        ("%", []),
    ],
)
def test_a_search_finds_what_a_manager_would_type(finished, search, found):
    assert titles(finished, search=search) == found


def test_a_search_finds_an_id_and_the_counts_follow_the_search_but_not_the_status(finished):
    row = finished.listing().rows[0]
    assert finished.listing(search=row.id[:8].upper()).rows == [row]
    listing = finished.listing(search="acme", status="deferred")
    assert ([row.title for row in listing.rows], listing.total) == (["defer"], 1)
    assert {status: count for status, count in listing.counts.items() if count} == {"deferred": 1, "committed": 1}


def test_bad_input_has_a_code(finished):
    row = finished.listing(search="defer").rows[0]
    assert (
        code_of(lambda: finished.negotiation("nothing", row.id))
        == code_of(lambda: finished.path(".."))
        == "unknown-source"
    )
    assert code_of(lambda: finished.negotiation(row.source, "\0\ud800")) == "unknown-negotiation"
    assert code_of(lambda: finished.negotiation(row.source, row.id, party="acne")) == "unknown-party"
    for keys in ({"status": "won"}, {"limit": 0}, {"after": "é"}, {"after": "YQ"}):
        assert code_of(lambda keys=keys: finished.listing(**keys)) == "bad-value"


def test_a_source_that_is_damaged_or_half_made_is_reported_and_the_rest_are_listed(runs):
    assert len(titles(runs)) == 4
    Path("runs/bearings/journal.db").write_bytes(b"nonsense" * 1000)
    Path("runs/freight/run.json").write_text("{")
    Path("runs/refereed/journal.db").unlink()
    Path("runs/half/parties").mkdir(parents=True)
    Path("runs/notes").mkdir()
    Path("runs/notes.txt").touch()
    sources = {runs.path(source.id).name: source for source in runs.sources()}
    assert {name: source.problem and source.problem.split()[0] for name, source in sources.items()} == {
        "defer": None,
        "bearings": "[bad-store]",
        "freight": "[malformed]",
        "refereed": "[no-file]",
        "half": "[not-a-run]",
    }
    assert (titles(runs), len(runs.changes())) == (["defer"], 3)
    assert code_of(lambda: runs.negotiation(sources["bearings"].id, "any")) == "bad-store"


def test_a_run_that_is_deleted_is_a_change(copy):
    with Records([copy("defer", "runs/one").parent, copy("bearings")]) as records:
        rows = [(row.source, row.id) for row in records.listing().rows]
        shutil.rmtree("runs/one")
        shutil.rmtree("bearings")
        assert sorted(records.changes()) == sorted(rows)
        assert [(source.name, "is gone" in source.problem) for source in records.sources()] == [("bearings", True)]


def test_a_source_has_one_id_however_it_is_reached(copy):
    Path("link").symlink_to(run := copy("defer", "runs/one"))
    with Records([run, Path("runs"), Path("link")]) as records, Records([Path("runs")]) as other:
        assert [source.id for source in records.sources()] == [source.id for source in other.sources()]


def test_reading_leaves_no_trace_and_keeps_no_file_open(copy):
    run = copy("defer")
    before = {path: path.stat().st_mtime_ns for path in (run, *run.rglob("*"))}
    with Records([run]) as records:
        (row,) = records.listing().rows
        records.negotiation(row.source, row.id)
        assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(run))]
    assert {path: path.stat().st_mtime_ns for path in (run, *run.rglob("*"))} == before


def test_a_finished_run_comes_alive_again_after_a_review(runs):
    (row,) = runs.listing(status="deferred").rows
    assert runs.changes() == []
    cli(f"review approve runs/defer {runs.negotiation(row.source, row.id).reviews[0].id} --reviewer Inés --note fine")
    assert (runs.changes(), runs.changes()) == ([(row.source, row.id)], [])
    view = sound(runs.negotiation(row.source, row.id))
    assert (view.summary.status, runs.listing(search="defer").rows) == ("committed", [view.summary])
    assert view.account[-1].text.endswith("Inés, reviewing for acme, approved the change. The note says: “fine”")


def test_watching_a_run_leaves_its_locks_alone(net):
    network = ENDINGS["deferred"](net)
    with Records([network.run_dir.path]) as records:
        (row,) = records.listing().rows
        records.negotiation(row.source, row.id)
    probe = (
        "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, int(sys.argv[2]))"
    )
    for suffix, byte in ("-lock", 1), ("", 0x40000002):  # The agent's lock, and SQLite's own.
        command = [COMMAND[0], "-S", "-c", probe, f"{network.run_dir.store}{suffix}", str(byte)]
        assert b"BlockingIOError" in subprocess.run(command, capture_output=True).stderr
    with Store(network.run_dir.store) as store:
        assert store.running("buyer@localhost")


def follow(records, finished):
    views = []
    while not (done := finished()) or not views or views[-1].summary.status == "open":
        views += [sound(records.negotiation(*change)) for change in records.changes()]
        assert not done or views
        time.sleep(0.05)
    return views


async def test_a_run_in_this_process_is_followed_from_other_threads():
    with Records([Path("later")]) as records, ThreadPoolExecutor() as pool:
        assert records.sources() == []
        run = asyncio.create_task(run_scenario_async("sprint-planning", bus="memory", out="later"))

        def browse():
            while not run.done():
                for row in records.listing().rows:
                    sound(records.negotiation(row.source, row.id, party="product"))
                time.sleep(0.05)

        jobs = [asyncio.wrap_future(pool.submit(job)) for job in (lambda: follow(records, run.done), browse)]
        views, _, _ = await asyncio.gather(*jobs, run)
    assert views[-1].summary.status == "committed"


def test_a_run_in_another_process_is_followed():
    command = [*WARM_COMMAND, "run", "procurement", "--bus", "memory", "--out", "runs/one"]
    with Records([Path("runs")]) as records, subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        views = follow(records, lambda: process.poll() is not None)
    assert (views[-1].summary.status, process.returncode) == ("committed", 0)
