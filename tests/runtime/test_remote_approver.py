"""The agent's end of the line, against a server that is not its approver."""

import asyncio
import time
from decimal import Decimal

import pytest
from aiohttp import web

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.commitment.evidence import Approval, Decision
from fipa_negotiation.documents.place import Place
from fipa_negotiation.runtime.remote_approver import MAX_REPLY_BYTES, RemoteApprover, RemoteLine, read_remote_approver
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import dump
from tests.support.authority import AGENT, APPROVER, CHILD, NOW, ONTOLOGY, deal, mandate


@pytest.fixture
async def impostor():
    """A line, and the answers that it will get in turn. `None` is silence."""
    answers, done = [], asyncio.Event()

    async def answer(request):
        if (response := answers.pop(0)) is None:
            await done.wait()
        return response if isinstance(response, web.Response) else web.json_response(response)

    await (runner := web.ServerRunner(web.Server(answer))).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    line = RemoteLine(RemoteApprover(f"http://127.0.0.1:{runner.addresses[0][1]}", timeout=1), AGENT, time.time)
    yield line, answers
    done.set()
    await line.close()
    await runner.cleanup()


@pytest.mark.parametrize(
    ("url", "ca_file", "code"),
    [
        ("http://approver.acme.example", None, "needs-tls"),
        ("http://127.0.0.1.acme.example", None, "needs-tls"),
        ("http://localhost@approver.acme.example", None, "bad-value"),
        ("approver.acme.example:8471", None, "bad-value"),
        ("https://approver.acme.example:port", None, "bad-value"),
        ("https://approver.acme.example", "missing.pem", "no-file"),
        ("http://[::1]:8471", "ca.pem", "bad-value"),
    ],
)
def test_a_bad_url_is_refused_as_it_is_read(url, ca_file, code):
    with pytest.raises(InputError, match=code):
        read_remote_approver(url, ca_file, Place())


async def test_only_the_approval_that_was_asked_for_is_taken(impostor):
    (line, answers), own, (transaction, deals) = impostor, mandate(), deal(1)
    right = dump(Approval(1, transaction, deals[0].hash, own.chain.id, APPROVER.public.fingerprint, NOW))
    changes = {"transaction": deal(1)[0], "deal": "0" * 64, "token": "0" * 64, "decider": "x"}
    wrong = [sign(Typ.APPROVAL, right | {key: value}, APPROVER) for key, value in changes.items()]
    wrong += [
        sign(Typ.APPROVAL, right, CHILD),
        sign(Typ.APPROVAL, right | {"time": "2001-01-01T00:00:00.000Z"}, APPROVER),
    ]
    for approvals in [*([jws] for jws in wrong), []]:
        answers.append({"approvals": approvals})
        with pytest.raises(UnavailableError, match="approver-bad-answer"):
            await line.approve(own, transaction, deals, APPROVER.public)
    answers.append({"approvals": (good := [sign(Typ.APPROVAL, right, APPROVER)])})
    assert await line.approve(own, transaction, deals, APPROVER.public) == good


async def test_only_the_approvers_decision_on_these_deals_is_taken(impostor):
    (line, answers), (transaction, _), hashes = impostor, deal(1), ("1" * 64,)
    for key, named, deals in (CHILD, transaction, hashes), (APPROVER, deal(1)[0], hashes), (APPROVER, transaction, ()):
        answers.append({"decision": sign(Typ.DECISION, dump(Decision(1, named, True, deals, NOW)), key)})
        with pytest.raises(UnavailableError, match="approver-bad-answer"):
            await line.decide(mandate(), transaction, True, hashes)


async def test_any_other_answer_means_that_it_is_unavailable(impostor):
    line, answers = impostor
    for code, answer in [
        ("bad-answer", {}),
        ("bad-answer", web.Response(status=403, text="<html>")),
        ("bad-answer", web.Response(status=307, headers={"location": "/elsewhere"})),
        ("bad-answer", web.Response(text='{"room":true}' + " " * MAX_REPLY_BYTES)),
        ("failed", web.json_response({"error": {"code": "store-failed", "cause": "full", "fix": ""}}, status=503)),
        ("unreachable", None),
    ]:
        answers[:] = answer, {"room": True}
        with pytest.raises(UnavailableError, match=f"approver-{code}"):
            await line.check_room(mandate(), ONTOLOGY, Decimal(1))
