"""The kit as an implementer uses it: the real command, real servers, and a target in another process."""

import asyncio
import json
import os
import shlex
import signal
import socket
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import parse

import psutil
import pytest

from fipa_negotiation.conformance.case import all_cases
from fipa_negotiation.conformance.xmpp import XmppExchange
from fipa_negotiation.runtime.config import Login
from fipa_negotiation.runtime.servers.launch import Server
from tests.support import warm
from tests.support.cli import COMMAND, WARM_COMMAND, cli, cli_json
from tests.test_docs import blocks, shell

TARGET = shlex.join([*warm.PYTHON, "kit/conformance_target.py"])
FEW = "MOV-1.alternating-offers.*", "TOK-1"


def run(*arguments, code=0, target=TARGET):
    command = [*WARM_COMMAND, "conformance", "run", "kit", *arguments, *(["--exec", target] if target else [])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr


def edit(name, old, new):
    path = Path("kit", name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_target_passes_every_page_over_prosody(prosody_installed):
    """The selftest plays every case. Here the hundreds that come from the protocols' tables are left out."""
    cli("conformance init kit --encryption --capability --roles responder,initiator,mediator")
    edit("manifest.yaml", "timeout: 10", "timeout: 30")
    report = run(*{case.clause for case in all_cases()} - {"MOV-1", "MOV-2", "MOV-3"}, "--strict", "--json")
    assert report["counts"]["pass"] > 500
    assert {case["detail"] for case in report["cases"] if case["verdict"] != "pass"} <= {
        "the manifest does not declare the plain profile",
        "the manifest does not declare a directory",
    }


def test_the_folder_lasts_and_so_may_the_targets_state():
    cli("conformance init kit --bus embedded")
    before = {path: path.read_bytes() for path in Path("kit").rglob("*") if path.is_file()}
    for _ in range(2):
        assert "Passed." in (said := run("MOV-1.alternating-offers.responder.committing"))
    assert json.loads(Path("kit/login.json").read_text())["password"] in said
    assert all(path.read_bytes() == content for path, content in before.items())
    assert not [
        p
        for p in psutil.process_iter(["cmdline", "cwd"])
        if p.info["cwd"] == os.getcwd() and TARGET.split() == p.info["cmdline"]
    ]


def test_a_failure_shows_its_clause_and_transcript_in_every_report(prosody_installed):
    cli("conformance init kit --protocols alternating-offers")
    patch = "from fipa_negotiation.protocols.party import Party\nParty.check_unexpired = lambda *_: None\n"
    edit("conformance_policy.py", "OWN_TERMS =", f"{patch}OWN_TERMS =")
    Path("out").mkdir()
    Path("out/report.html").touch()
    said = run("MOV-16", "--junit", "out/junit.xml", "--html", "out/report.html", code=1)
    (failure, *_) = parse("out/junit.xml").iter("failure")
    for text in said, failure.text, Path("out/report.html").read_text():
        assert "Breaks MOV-16 (spec/moves.md): A receiver MUST refuse an offer that has expired" in text
        assert "hello seq 0 ack 0" in text
    Path("known.txt").write_text("# We do not look at clocks yet.\nMOV-16  # see above\n")
    report = run("MOV-16", "--expected-failures", "known.txt", "--html", "out/report.html", "--json")
    assert f"{report['unselected']} not selected, 2 excused." in Path("out/report.html").read_text()
    (case, *_) = (case for case in report["cases"] if case["verdict"] == "fail")
    assert (report["ok"], case["expected"], case["broken"]["clause"]) == (True, True, "MOV-16")
    assert case["transcript"][0]["body"].count(".") == 2


def test_a_target_that_never_comes_is_inconclusive(prosody_installed):
    cli("conformance init kit")
    report = run("--wait", "1", "--json", code=1, target=None)
    assert report["counts"]["inconclusive"] > 500 and report["counts"]["pass"] == report["counts"]["fail"] == 0


def test_a_target_whose_command_fails_is_told_at_once(prosody_installed):
    cli("conformance init kit")
    assert "ended with code 7: no luck" in run("--wait", "150", code=3, target="echo no luck; exit 7")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_run_in_the_background_leaves_nothing_running_however_it_is_ended(prosody_installed, number):
    cli("conformance init kit")
    Path("target.sh").write_text("trap 'sleep 0.3; touch tidied; exit' TERM; touch started; sleep 170 & wait")
    command = [*COMMAND, "conformance", "run", "kit", "--exec", "sh target.sh; true"]
    command = ["sh", "-c", 'trap "" INT; exec "$@"', "-", *command]  # As a script's `&` leaves it.
    heed = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # The tests themselves may run under nohup.
    with psutil.Popen(command, preexec_fn=heed) as kit:
        while not Path("started").exists() or len(kit.children()) < 3:
            assert kit.poll() is None
            time.sleep(0.05)
        family = kit.children(recursive=True)
        kit.send_signal(number)
        code = kit.wait(30)
    assert not psutil.wait_procs(family, 30)[1]
    assert number == signal.SIGKILL or (code == 130 and Path("tidied").exists())


@pytest.mark.parametrize("listed", [False, True])
async def test_on_a_server_that_is_running_already(prosody_installed, monkeypatch, listed):
    for variable in "TARGET_PASSWORD", "TESTERS":
        monkeypatch.setenv(variable, "secret")
    testers = ["one@localhost", "two@localhost"] * listed
    async with Server("prosody") as server:
        login = Login(password="", host="127.0.0.1", port=server.port, ca_file=server.ca_file, register=True)
        for jid in "sales@localhost", *testers:
            await XmppExchange(login, "localhost").register(jid, "secret")
        options = f"--bus xmpp://127.0.0.1:{server.port} --ca-file {server.ca_file} --jid Sales@localhost"
        cli(f"conformance init kit {options} {f'--testers {chr(44).join(testers)} --password-env TESTERS' * listed}")
        for _ in range(1 + listed):
            report = await asyncio.to_thread(run, *FEW, "--json")
            assert report["counts"]["pass"] > 8
        accounts = {path.stem for path in server.folder.glob("localhost/accounts/*")}
    assert accounts == {"sales", *(jid.partition("@")[0] for jid in testers)}


async def test_an_account_is_deleted_though_the_run_ends_while_it_is_being_made(prosody_installed):
    async with Server("prosody") as server:
        login = Login(password="x", host="127.0.0.1", port=server.port, ca_file=server.ca_file)
        exchange = XmppExchange(replace(login, register=True, throwaway=True), "localhost")
        making = asyncio.create_task(exchange.login("tester@localhost"))
        while not (accounts := list(server.folder.glob("localhost/accounts/*.dat"))):
            await asyncio.sleep(0)
        making.cancel()
        await exchange.close()
        assert not accounts[0].exists()


def test_the_manuals_commands_and_fixtures(prosody_installed):
    assert "Passed." in shell(blocks("docs/conformance.md", "sh")[0])
    for name, text in zip(("conftest.py", "test_agent.py"), blocks("docs/conformance.md", "python"), strict=True):
        Path(name).write_text(text)
    said = shell("python -m pytest -q -p no:cacheprovider -k 'MOV-1.alternating-offers' test_agent.py")
    assert "5 passed, 5 skipped" in said


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("init kit", "exists", "not an empty folder"),
        ("init new --protocols vickery", "bad-value", "Did you mean 'vickrey'?"),
        ("init new --jid a@example.org", "bad-value", "only the domain localhost"),
        ("init new --jid nobody", "bad-value", "jid"),
        ("init new --roles mediator", "bad-value", "as a mediator alone"),
        ("init new --bus memory", "bad-value", "cannot reach"),
        ("init new --profile plain --protocols vickrey", "bad-value", "contract net alone"),
        ("run new", "no-file", "conformance init new"),
        ("run kit ENV-999", "unknown-case", "ENV-999"),
        ("run kit VIC", "nothing-to-test", "does not declare vickrey"),
        ("run kit --expected-failures known.txt", "unknown-case", "known.txt:2"),
        ("run kit --html kit/agent.key", "exists", "not an earlier report"),
        ("run kit --html index.html", "exists", "not an earlier report"),
        ("run kit --junit /dev/null", "exists", "not an earlier report"),
        ("run kit --junit new --html new", "usage", "one file"),
        ("init new --bus xmpp://localhost:1 --ca-file known.txt", "bad-ca-file", "PEM"),
        ("list vickrey", "unknown-case", "'*vickrey*'"),
        ("list ALT,MOV", "unknown-case", "no commas"),
        ("list enveloppe", "unknown-case", "Did you mean 'envelope'?"),
        ("selftest --bus xmpp://localhost:1", "bad-value", "its own server"),
    ],
)
def test_bad_input(line, code, words):
    cli("conformance init kit --protocols alternating-offers")
    Path("known.txt").write_text("ENV\nnonsense\n")
    Path("index.html").write_text("<!doctype html>\n<title>Our site</title>")
    result = cli(f"conformance {line} --json", 2)
    assert json.loads(result.stdout)["error"]["code"] == code and words in result.stderr
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("target@localhost", "other@localhost", "jid"),
        ("encryption: false", "encryption: true", "encryption"),
        ("testers: []", "testers: [a@elsewhere.example]", "testers"),
        ('"commit"', "everything", "level"),
    ],
)
def test_a_manifest_that_does_not_fit_its_folder(old, new, field):
    cli("conformance init kit")
    edit("manifest.yaml", old, new)
    error = cli_json("conformance run kit", 2)["error"]
    assert (error["file"], error["field"]) == ("kit/manifest.yaml", field) and error["line"] > 1


def test_a_port_that_is_taken_is_left_alone():
    port = cli_json("conformance init kit")["manifest"]["port"]
    with socket.create_server(("127.0.0.1", port)) as other:
        assert "port-in-use" in run(code=3)
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_the_list_of_a_kit_has_the_cases_that_apply_to_it():
    def listed(words):
        return {case["id"] for case in cli_json(f"conformance list {words}")["cases"]}

    cli("conformance init kit --protocols vickrey --bus embedded")
    assert listed("kit MOV-3") == listed("MOV-3") & listed("kit") != set()
    assert listed("'*vickrey*'") & listed("kit") and not listed("kit 'MOV-3.english.*'")
    Path("commit").mkdir()
    assert listed("commit") == {case.id for case in all_cases() if case.level == "commit"}
    Path("empty").mkdir()
    assert "not a kit's folder" in cli_json("conformance list empty", 2)["error"]["cause"]


def test_the_list_gives_each_case_under_its_clause():
    assert "MOV-3 A receiver MUST refuse" in cli("conformance list MOV-3").stdout
    (first, *_) = cli_json("conformance list MOV-3")["cases"]
    assert first.keys() == {"id", "clause", "strength", "level", "summary"}
