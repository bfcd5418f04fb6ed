"""The approver as an operator meets it: its file, its signals, TLS, and two of them on one store."""

import asyncio
import signal
import subprocess
import time
from contextlib import asynccontextmanager
from decimal import Decimal
from pathlib import Path

import pytest

from fipa_negotiation import CheckError, UnavailableError
from fipa_negotiation.authority import files
from fipa_negotiation.documents.place import Place
from fipa_negotiation.runtime.remote_approver import RemoteLine, read_remote_approver
from tests.support.approver import ApproverProcess, Company, until
from tests.support.authority import ONTOLOGY, deal
from tests.support.certificates import Authority
from tests.support.cli import WARM_COMMAND, cli_json
from tests.support.pages import example


@pytest.fixture
def acme():
    return Company(".")


@asynccontextmanager
async def connected(company, url, ca_file=None):
    line = RemoteLine(read_remote_approver(url, ca_file, Place()), company.agent, time.time)
    try:
        yield line
    finally:
        await line.close()


async def result(line, mandate):
    try:
        await line.check_room(mandate, ONTOLOGY, Decimal(0))
    except CheckError as error:
        return error.code
    return "ok"


def test_the_manuals_configuration_is_valid(acme):
    Path("approver.yaml").write_text(example("approver.md", "yaml"))
    assert cli_json("validate approver.yaml")["files"][0]["kind"] == "approver configuration"


@pytest.mark.parametrize(
    ("old", "new", "code", "field"),
    [
        ("principal.pub", "principal.key", "bad-key", "principal_key"),
        ("[procurement]", "[]", "bad-value", "ontologies"),
        ("ontologies: [procurement]", "", "missing-key", "ontologies"),
        ("> junior@acme.example", "> junior", "bad-value", "agents[1]"),
        ("host: 127.0.0.1", "host: approver.acme.example", "needs-tls", "api.host"),
        ("format: 1", "format: 2", "unknown-version", "format"),
        ("revocations: []", "revocations: theirs.jws", "wrong-key", None),
    ],
)
def test_a_bad_configuration_is_explained(acme, old, new, code, field):
    files.write_key(Path("principal.key"), acme.principal)
    Path("theirs.jws").write_text((other := Company("other")).revoke(other.mandate()))
    Path("approver.yaml").write_text(example("approver.md", "yaml").replace(old, new))
    error = cli_json("validate approver.yaml", code=2)["files"][0]["error"]
    assert (error["code"], error["field"]) == (code, field)


async def test_revocations_follow_the_file_and_outlast_it_and_signals_are_obeyed(acme):
    first, second, third = (acme.mandate() for _ in range(3))
    (listed := Path("revoked.jws")).write_text(older := acme.revoke(first))
    with ApproverProcess(acme, revocations=["revoked.jws"]) as approver:
        async with connected(acme, approver.url) as line:
            assert [await result(line, m) for m in (first, second)] == ["token-revoked", "ok"]
            listed.write_text(acme.revoke(second))
            assert await result(line, second) == "token-revoked"
            listed.write_text("half a li")
            await until(lambda: approver.events("unhealthy"))
            assert approver.http("GET", "/health").status_code == 503
            assert [await result(line, m) for m in (second, third)] == ["token-revoked", "ok"]
            listed.write_text(older)
            approver.process.terminate()
            assert approver.process.wait() == 0 and approver.events()[-1]["event"] == "stopped"

            approver.start()
            assert await result(line, second) == "token-revoked"
            approver.configure(agents=["other@acme.example"], store="elsewhere.db")
            approver.process.send_signal(signal.SIGHUP)
            await until(lambda: approver.events("reload-failed"))
            assert approver.events("reload-failed")[0]["code"] == "needs-restart" and await result(line, third) == "ok"
            approver.configure(store="budget.db")
            approver.process.send_signal(signal.SIGHUP)
            await until(lambda: approver.events("reloaded"))
            assert await result(line, third) == "unknown-agent"


async def test_two_approvers_share_one_store_and_one_of_them_serves_tls(acme):
    Authority().issue("127.0.0.1", Path())
    own, key, second = acme.mandate(100), acme.approver.public, ApproverProcess(acme, "second")
    second.configure(api={"port": second.port, "cert_file": "127.0.0.1.crt", "key_file": "127.0.0.1.key"})
    secure = second.url.replace("http", "https")
    with ApproverProcess(acme) as first, second:
        async with connected(acme, first.url) as one, connected(acme, secure, "ca.crt") as two:
            attempts = [deal(7) for _ in range(30)]
            calls = (line.approve(own, *attempt, key) for line, attempt in zip([one, two] * 15, attempts, strict=True))
            answers = await asyncio.gather(*calls, return_exceptions=True)
            assert sorted(getattr(a, "code", "ok") for a in answers) == ["ok"] * 14 + ["over-budget"] * 16
            transaction, (won,) = attempts[[isinstance(answer, list) for answer in answers].index(True)]
            rivals = one.decide(own, transaction, True, [won.hash]), two.decide(own, transaction, False, [])
            assert len(set(await asyncio.gather(*rivals))) == 1
            first.http("POST", "/v1/revocations", acme.revoke(own)).raise_for_status()
            assert await result(two, own) == "token-revoked"
        async with connected(acme, secure) as trusting_the_system:
            with pytest.raises(UnavailableError, match="cannot be trusted"):
                await trusting_the_system.statement(own)
        again = subprocess.run(
            [*WARM_COMMAND, "approver", "approver.yaml"], capture_output=True, text=True, check=False
        )
        assert again.returncode == 3 and "port-in-use" in again.stderr
