"""Patches that make a client cheap enough for hundreds in one process.

Two are to slixmpp, and each keeps a login from blocking the loop for about 0.1 s. One is to asyncio's TLS buffer.
"""

import hashlib
import logging
import ssl
from asyncio.sslproto import SSLProtocol
from contextvars import ContextVar
from typing import Any

from slixmpp import ClientXMPP
from slixmpp.util.sasl.mechanisms import SCRAM

_expected: ContextVar[str | None] = ContextVar("expected", default=None)
_init = ClientXMPP.__init__


def expect_client(jid: str) -> None:
    """This task's next client for the JID is for a `Connection`, and so need not read the system's certificates."""
    _expected.set(jid)


def _init_client(client: ClientXMPP, jid: Any, *arguments: Any, **named: Any) -> None:
    if str(jid) == _expected.get():
        _expected.set(None)
        named["ssl_context"] = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # It trusts nobody.
    _init(client, jid, *arguments, **named)


def _salted_password(scram: Any, password: bytes | str, salt: bytes, iterations: int) -> bytes:
    """SCRAM's Hi() is PBKDF2 (RFC 5802 section 2.2). slixmpp's own is in Python."""
    secret = password.encode() if isinstance(password, str) else password
    return hashlib.pbkdf2_hmac(scram.hash().name, secret, salt, iterations)


# Without logging set up, a wrong password would print "No appropriate login method." above our own error.
logging.getLogger("slixmpp").addHandler(logging.NullHandler())
SCRAM.Hi = _salted_password  # type: ignore[method-assign,assignment]
ClientXMPP.__init__ = _init_client  # type: ignore[method-assign,assignment]
SSLProtocol.max_size = 32 * 1024  # How much is read at once. Every connection holds that much, by default 256 KiB.
