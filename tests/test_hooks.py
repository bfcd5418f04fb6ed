import asyncio
import ssl
import subprocess
import sys
import traceback
from decimal import Decimal
from pathlib import Path

import pytest
from aiohttp import web

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.documents.place import Place
from fipa_negotiation.hooks import MAX_REPLY_BYTES, Caller, read_hook
from fipa_negotiation.runtime.servers.certificate import KEY, write_certificate
from tests.support.hooks import SECRET, system

URL = "http://127.0.0.1/deals"


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("ERP_SECRET", SECRET)


async def post(url, id="one", ca_file=None, timeout=20, **keys):
    caller = Caller(read_hook(url, "ERP_SECRET", ca_file, Place()))
    try:
        return await caller.post(id, {"name": "Müller"}, timeout=timeout, **keys)
    finally:
        await caller.close()


@pytest.mark.parametrize(
    ("ours", "theirs"), [(SECRET, SECRET), (f"{SECRET.rstrip('=')}\n", SECRET), ("x" * 24, b"x" * 24)]
)
async def test_an_independent_library_verifies_the_signature(monkeypatch, ours, theirs):
    monkeypatch.setenv("ERP_SECRET", ours)
    async with system('{"price": 0.10}', secret=theirs) as erp:
        assert await post(erp.url) == (200, {"price": Decimal("0.10")})
    assert (erp.bodies, erp.requests[0].headers["webhook-id"]) == ([{"name": "Müller"}], "one")


async def test_an_id_that_does_not_fit_a_header_is_sent_as_a_stable_hash():
    async with system(204) as erp:
        for id_ in ("ü@a.example/1", "ü@a.example/1", "ü@a.example/2"):
            await post(erp.url, id_)
    first, again, other = (request.headers["webhook-id"] for request in erp.requests)
    assert first == again != other and "." not in first


async def test_a_path_goes_before_the_query():
    async with system(204) as erp:
        await post(f"{erp.url}/deals/?key=1", path="commit")
    assert erp.requests[0].path_qs == "/deals/commit?key=1"


@pytest.mark.parametrize(
    "body",
    ["", "yes", "[1]", '{"a": 1, "a": 2}', '{"a": NaN}', "[" * 5000, f'{{"a": "{"x" * MAX_REPLY_BYTES}"}}'],
    ids=lambda body: body[:20],
)
async def test_a_body_that_is_not_one_small_object_is_no_json(body):
    async with system(body) as erp:
        assert await post(erp.url) == (200, None)


async def test_redirects_and_ambient_proxies_are_not_followed(monkeypatch):
    async def redirect(request):
        return web.Response(status=307, headers={"location": other.url})

    async with system(204) as other, system(redirect) as erp:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", other.url)
        assert (await post(erp.url)).status == 307
    assert not other.requests


async def test_tls_is_verified():
    certificate, tls = write_certificate(Path()), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, KEY)
    async with system(204, tls=tls) as erp:
        with pytest.raises(UnavailableError, match="ca_file"):
            await post(erp.url)
        with pytest.raises(UnavailableError, match="mismatch"):
            await post(erp.url.replace("localhost", "127.0.0.1"), ca_file=certificate)
        assert (await post(erp.url, ca_file=certificate)).ok


async def hang(request):
    await asyncio.Event().wait()


async def garble(request):
    request.transport.write(b"not HTTP\r\n\r\n")
    request.transport.close()
    return web.Response()


@pytest.mark.parametrize(("answer", "cause"), [(hang, "no answer within 0.5 s"), (garble, "could not be reached")])
async def test_a_failure_shows_no_credential(answer, cause):
    async with system(answer) as erp:
        url = erp.url.replace("//", "//user:hunter2@") + "/hunter2?key=hunter2"
        with pytest.raises(UnavailableError, match=f"{erp.url} .*{cause}") as raised:
            await post(url, timeout=0.5)
    shown = "".join(traceback.format_exception(raised.value)) + repr(read_hook(url, "ERP_SECRET", None, Place()))
    assert "hunter2" not in shown and "secret=" not in shown


@pytest.mark.parametrize(
    ("url", "variable", "ca_file", "field"),
    [
        ("erp.acme.example/hunter2", "ERP_SECRET", None, "url"),
        ("ftp://a:hunter2@acme.example", "ERP_SECRET", None, "url"),
        ("https://acme.example:hunter2", "ERP_SECRET", None, "url"),
        (URL, "whsec_hunter2", None, "secret_env"),
        (URL, "$ERP_SECRET", None, "secret_env"),
        (URL, "ERP_SECRET", "missing.pem", "ca_file"),
        (URL, "ERP_SECRET", __file__, "ca_file"),
    ],
)
def test_a_bad_hook_is_refused_by_field(url, variable, ca_file, field):
    with pytest.raises(InputError) as raised:
        read_hook(url, variable, ca_file, Place(), need_secret=False)
    assert raised.value.field == field and "hunter2" not in str(raised.value)


@pytest.mark.parametrize("value", ["", "hunter2", "whsec_hunter2", "whsec_hunter2!" + "a" * 40])
def test_a_missing_or_weak_secret_matters_only_when_it_is_needed(monkeypatch, value):
    monkeypatch.setenv("ERP_SECRET", value)
    with pytest.raises(InputError, match="ERP_SECRET") as raised:
        read_hook(URL, "ERP_SECRET", None, Place())
    assert "hunter2" not in str(raised.value)
    hook = read_hook(URL, "ERP_SECRET", None, Place(), need_secret=False)
    with pytest.raises(InputError, match="no-secret"):
        Caller(hook)


def test_loading_plug_ins_imports_neither_aiohttp_nor_cel():
    code = "import sys, fipa_negotiation.scenario.plugins; sys.exit('aiohttp' in sys.modules or 'celpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
