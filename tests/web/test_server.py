import json
import logging
import ssl

import httpx
import pytest
from starlette.responses import PlainTextResponse

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.scenario.agent_spec import ListenSpec, LogSpec
from fipa_negotiation.web.logs import configure_logs, log
from fipa_negotiation.web.server import check_listener, serving
from tests.support.certificates import Authority
from tests.support.company import free_port

APP = PlainTextResponse("here")


async def test_it_serves_https_and_limits_a_body_of_unstated_length(tmp_path):
    async def chunks():
        for _ in range(3):
            yield b"x" * 50

    Authority().issue("127.0.0.1", tmp_path)
    spec = ListenSpec(port=free_port(), cert_file="127.0.0.1.crt", key_file="127.0.0.1.key")
    client = httpx.AsyncClient(verify=ssl.create_default_context(cafile="ca.crt"), trust_env=False)
    async with serving(APP, spec, Place(), max_body=100) as url, client:
        assert url.startswith("https://") and (await client.post(url, content=b"x" * 100)).text == "here"
        assert (await client.post(url, content=chunks())).status_code == 413


async def test_a_port_in_use():
    spec = ListenSpec(port=free_port())
    async with serving(APP, spec, Place()):
        with pytest.raises(UnavailableError, match="port-in-use"):
            await serving(APP, spec, Place()).__aenter__()


def test_plain_http_is_for_loopback_only():
    with pytest.raises(InputError, match="needs-tls"):
        check_listener(ListenSpec(host="api.acme.example", port=8080), Place())


def test_the_log_quotes_no_exception_and_no_value_of_another_library(capsys, monkeypatch):
    ours = logging.getLogger("fipa_negotiation")
    for logger in (logging.root, ours):
        monkeypatch.setattr(logger, "level", logger.level)
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(LogSpec())
    logging.captureWarnings(False)
    log("ready", jid="a@b", api=None)
    ours.error("it failed", exc_info=ValueError("secret"))
    logging.getLogger("slixmpp").error("Parse error: <body>secret</body>")
    logging.getLogger("slixmpp").warning("Lost %s", "secret")
    logging.getLogger("slixmpp").debug("secret")
    lines = [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    assert [line.get("message") for line in lines] == [None, "it failed", "Parse error", "Lost"]
    assert list(lines[0]) == ["time", "level", "event", "jid"] and "secret" not in str(lines)
