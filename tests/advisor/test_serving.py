"""The `serve` command, over real HTTP."""

import json
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psutil
import pytest

from fipa_negotiation.advisor import examples
from fipa_negotiation.advisor.operations import OPERATIONS
from tests.support.cli import COMMAND, ROOT, cli
from tests.support.company import free_port
from tests.test_docs import blocks

PUBLISHED = ROOT.parent / "shared" / "data" / "advisor" / "examples.json"
IDENTITY = [[int(row == column) for column in range(12)] for row in range(12)]
HARD_GAME = {"row": IDENTITY, "column": IDENTITY}


@contextmanager
def served(folder, *options):

    port = free_port()
    command = [*COMMAND, "serve", "--port", str(port), "--data", ".", *options]
    with open(folder / "log", "w") as log, subprocess.Popen(command, cwd=folder, stderr=log) as process:
        try:
            while "ready" not in (said := (folder / "log").read_text()):
                assert process.poll() is None, said
                time.sleep(0.05)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client:
                yield client
            workers = psutil.Process(process.pid).children()
        finally:
            process.terminate()
    assert process.returncode == 0 and "Traceback" not in (folder / "log").read_text()
    assert not psutil.wait_procs(workers, timeout=10)[1]


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    trusted = ["--trust-key", json.loads(PUBLISHED.read_text())["certificate"]["public_key"]] * PUBLISHED.exists()
    with served(tmp_path_factory.mktemp("advisor"), "--time-limit", "3", "--workers", "1", *trusted) as client:
        yield client


def contains(answer, wanted):
    if isinstance(wanted, dict):
        return isinstance(answer, dict) and all(key in answer and contains(answer[key], wanted[key]) for key in wanted)
    return answer == wanted and type(answer) is type(wanted)


def test_every_published_example_matches(http, published):
    for example in published["examples"]:
        answer = http.post(example["route"], json=example["request"]).json()
        assert contains(answer, example["answer"]), answer
    answer = http.post("/verify", json=published["certificate"]).json()
    assert answer["signature_valid"] and answer["claim_matches"]


def test_each_example_of_the_guide_is_answered(http):
    guide = http.get("/guide").text
    for operation in OPERATIONS.values():
        assert f"POST {operation.path}\n" in guide and json.dumps(operation.example) in guide
        assert http.post(operation.path, json=operation.example).status_code == 200, operation.path
    assert http.get("/").json() == {"status": "ok", "service": "negotiation"}
    assert "POST /referee" in http.get("/", headers={"accept": "text/html,*/*"}).text


def test_the_examples_of_the_manual_work(http, capsys):
    *_, url, _, body = shlex.split(blocks("docs/advisor.md", "sh")[0])
    answer = http.post(url.removeprefix("localhost:8000"), content=body).json()
    assert answer["deal"] == {"price": 900, "deadline_days": 10}
    exec(blocks("docs/advisor.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("Valid.")
    (client,) = json.loads(blocks("docs/advisor.md", "json")[0])["mcpServers"].values()
    cli(f"{shlex.join(client['args'])} --help")


@pytest.mark.parametrize("name", ["referee", "referee_terms"])
def test_its_own_certificates_verify(http, name):
    certificate = http.post(OPERATIONS[name].path, json=OPERATIONS[name].example).json()["certificate"]
    assert certificate["public_key"] == http.get("/pubkey").json()["public_key"]
    assert http.post("/verify", json=certificate).json()["verdict"].startswith("Valid.")


@pytest.mark.parametrize(
    ("body", "status", "where"),
    [
        (b'{"row": [[1, NaN]], "column": [[1, 2]]}', 422, ["row", 0, 1]),
        (b'{"row": [[1e999]], "column": [[1]]}', 422, ["row", 0, 0]),
        (b'{"row": [[1]], "row": [[2]], "column": [[1]]}', 422, ["row"]),
        (b'{"row": [["\\ud800"]], "column": [[1]]}', 422, ["row", 0, 0]),
        (b'{"row": [[1]], "colum": [[1]]}', 422, ["colum"]),
        (b'{"row": [[1]], "column": [["1"]]' + b" " * 20_000 + b"}", 422, ["column", 0, 0]),
        (b"[" * 15_000, 422, []),
        (b"\xff", 422, []),
        (b"[]", 422, []),
        (b"", 422, []),
        (b" " * 1_100_000, 413, []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused_with_its_place(http, body, status, where):
    answer = http.post("/v1/nash", content=body)
    (fault,) = answer.json()["detail"]
    assert (answer.status_code, fault["loc"], fault.keys()) == (status, ["body", *where], {"loc", "msg", "type"})


def test_a_heavy_request_is_cut_off_and_holds_up_no_light_one(http):
    with ThreadPoolExecutor(1) as pool:
        heavy, light = pool.submit(http.post, "/v1/nash", json=HARD_GAME), 0
        while not heavy.done():
            light += http.post("/deal", json=examples.DEAL).status_code == 200
            time.sleep(0.1)
    assert (heavy.result().status_code, heavy.result().json()["detail"][0]["type"]) == (422, "too-hard")
    assert light > 5
    with ThreadPoolExecutor(12) as pool:  # Its worker has gone, so they all wait for a new one.
        answers = list(pool.map(lambda _: http.post("/v1/referee", json=examples.REFEREE_TERMS), range(12)))
    assert {answer.status_code for answer in answers} == {200, 429}


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_document(http):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases examples,fuzzing --max-examples 12 --seed 1 --suppress-health-check all"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{http.base_url}/openapi.json", *options.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and f"Tested: {len(OPERATIONS) + 3}" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--host 0.0.0.0", "Give --tls-cert and --tls-key"),
        ("--trust-key abc", "bad-key"),
        ("--time-limit nan", "bad-value"),
    ],
)
def test_a_bad_option_stops_it_at_once(options, code):
    assert code in cli(f"serve {options}", 2).stderr
