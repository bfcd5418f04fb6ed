"""Logs a slixmpp client in, with verified TLS and a time limit, and keeps it logged in."""

import asyncio
import hashlib
import logging
import ssl
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from slixmpp.exceptions import IqError, IqTimeout
from slixmpp.util.sasl.mechanisms import SCRAM

from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.runtime.config import Login

logger = logging.getLogger("fipa_negotiation")

CONNECT_TIMEOUT, LOGIN_TIMEOUT = 5.0, 20.0
_LONGEST_PAUSE = 30.0
_DELETE_ACCOUNT = '<iq type="set" id="leave"><query xmlns="jabber:iq:register"><remove/></query></iq>'


def _salted_password(scram: Any, password: bytes | str, salt: bytes, iterations: int) -> bytes:
    secret = password.encode() if isinstance(password, str) else password
    return hashlib.pbkdf2_hmac(scram.hash().name, secret, salt, iterations)


# SCRAM's Hi() is PBKDF2 (RFC 5802 section 2.2). slixmpp's own, in Python, blocks the loop for 0.1 s a login.
SCRAM.Hi = _salted_password  # type: ignore[method-assign,assignment]


@lru_cache(maxsize=8)
def _context(ca: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca)


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return _context(
            ca_file.read_text(errors="ignore").encode("ascii", "ignore").decode() or "?" if ca_file else None
        )
    except (OSError, ValueError) as error:
        cause = f"cannot read a certificate from it ({getattr(error, 'strerror', error)})"
        raise InputError("bad-ca-file", cause, "Name the server's CA, in PEM form.", file=str(ca_file)) from None


class Connection:
    def __init__(self, client: Any, login: Login) -> None:
        self._client, self._login = client, login
        self._where = f"{login.host or client.boundjid.domain}:{login.port}"
        self._attempt: asyncio.Future[None] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._answered = False
        self._registration = ""
        client.ssl_context = tls_context(login.ca_file)
        client.default_port = login.port
        client.del_event_handler("session_start", client.session_start)
        client.del_event_handler("register", client.register)
        handlers = {
            "session_start": self._started,
            "register": self._register,
            "connection_failed": self._connection_failed,
            "ssl_cert": self._secured,
            "ssl_invalid_chain": self._untrusted,
            "failed_all_auth": self._rejected,
            "disconnected": self._disconnected,
        }
        for event, handler in handlers.items():
            client.add_event_handler(event, handler)

    async def open(self) -> None:
        try:
            await self._log_in()
        except BaseException:
            await self.close()
            raise
        self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        client, logged_in = self._client, self._keeper is not None and self._client.sessionstarted
        if self._keeper:
            self._keeper.cancel()
        if logged_in and self._login.throwaway:
            client.send(_DELETE_ACCOUNT)  # Not awaited, since a server may answer by closing the stream.
        client.cancel_connection_attempt()
        if logged_in:
            await client.disconnect(wait=1)
        client.abort()
        if sender := client._run_out_filters:  # slixmpp ends this task only when the client is collected.
            sender.cancel()

    async def _log_in(self) -> None:
        client, login = self._client, self._login
        self._attempt, self._answered = asyncio.get_running_loop().create_future(), False
        try:
            client.connect(*((login.host, login.port) if login.host else ()))
            await asyncio.wait([self._attempt], timeout=CONNECT_TIMEOUT)
            if self._answered:
                await asyncio.wait([self._attempt], timeout=LOGIN_TIMEOUT)
            self._fail("unreachable", "it did not answer with TLS and a login in time", "Check the host and port.")
            await self._attempt
            # A round trip, so that our presence is in effect before anyone is told to write to us.
            with suppress(IqError, IqTimeout):
                await client.get_roster(timeout=CONNECT_TIMEOUT)
        except BaseException:
            self._attempt.cancel()
            client.cancel_connection_attempt()
            client.abort()
            raise

    async def _keep(self) -> None:
        while True:
            if self._client.transport:
                await asyncio.shield(self._client.disconnected)
            logger.warning("%s lost its connection to %s", self._client.boundjid.bare, self._where)
            pause, reported = 0.25, ""
            while True:
                await asyncio.sleep(pause)
                try:
                    await self._log_in()
                    break
                except UnavailableError as error:
                    if error.code != reported:
                        logger.warning("%s", error)
                    reported = error.code
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _fail(self, code: str, cause: str, fix: str) -> None:
        if self._attempt and not self._attempt.done():
            cause = f"{self._client.boundjid.bare} cannot log in at {self._where}: {cause}"
            self._attempt.set_exception(UnavailableError(code, cause, fix))

    def _started(self, _: object) -> None:
        self._client.send_presence(ppriority=1)  # pyjabber routes to a bare JID only with a priority.
        if self._attempt and not self._attempt.done():
            self._attempt.set_result(None)

    def _secured(self, _: object) -> None:
        self._answered = True

    async def _register(self, _: object) -> None:
        if not self._answered:  # Never send a password in the clear.
            return
        request = self._client.Iq(stype="set")
        request["register"]["username"] = self._client.boundjid.user
        request["register"]["password"] = self._login.password
        try:
            await request.send(timeout=LOGIN_TIMEOUT)
        except (IqError, IqTimeout) as error:
            self._registration = f" (registration: {getattr(error, 'condition', 'timeout')})"

    def _connection_failed(self, error: object) -> None:
        if self._login.host:  # With DNS records there may be other addresses to try.
            self._fail("unreachable", str(error), "Check that the server is running there.")

    def _untrusted(self, error: object) -> None:
        cause = f"its certificate is not trusted ({getattr(error, 'verify_message', error)})"
        self._fail("untrusted-server", cause, "Name its CA with --ca-file or `ca_file`, and use the name it certifies.")

    def _rejected(self, _: object) -> None:
        if not self._answered:
            self._fail("untrusted-server", "it does not offer TLS", "Enable STARTTLS on the server.")
        elif self._login.register:
            fix = "Allow registration on the server, or give the party a `jid` and `password_env`."
            self._fail("login-refused", f"it would not make the account{self._registration}", fix)
        self._fail("login-refused", "it refused the password", "Check the JID and the password.")

    def _disconnected(self, reason: object) -> None:
        self._client.sessionstarted = False
        if isinstance(reason, ssl.SSLCertVerificationError):
            self._untrusted(reason)
        self._fail(
            "unreachable", f"it closed the connection ({reason or 'no reason'})", "Check that it serves this domain."
        )
