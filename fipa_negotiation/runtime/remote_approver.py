"""The line to an approver in another process.

Requests carry openings, so they go to the configured URL alone, and in the clear only on loopback. Nothing is
believed of an approval or a decision but its signature, so a wrong URL can cost a deal but never cause a bad vote.
"""

import asyncio
import os
import re
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TypeVar
from urllib.parse import urlsplit

from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Approval, check_decision
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, UnavailableError
from fipa_negotiation.hooks import is_http_url, is_loopback, read_tls
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.runtime import approver_wire as wire
from fipa_negotiation.signing.jws import Typ, sign, verify
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import VERSION, Record, dump, load, parse_json

T = TypeVar("T")

MAX_REPLY_BYTES = 2_097_152
_HEADERS = {"content-type": "application/jose", "accept-encoding": "identity", "user-agent": "fipa-negotiation"}
_CHECK_URL = "Check `approver.url`, and that `fipa-negotiation approver` is running there."


@dataclass(frozen=True)
class RemoteApprover:
    url: str
    tls: ssl.SSLContext | bool = True
    """True stands for verifying against the system's certificates."""
    timeout: float = 5

    def connect(self, agent_key: PrivateKey, trust: Trust, clock: Callable[[], float]) -> "RemoteLine":
        return RemoteLine(self, agent_key, clock)


def read_remote_approver(url: str, ca_file: str | None, place: Place) -> RemoteApprover:
    """`place` is the mapping that holds the two keys."""
    if not is_http_url(url) or re.search(r"[\s#?@\\]", url):
        fix = "Write it like https://approver.acme.example:8471, with no login or query."
        raise place.at("url").error("bad-value", "this is not the URL of an approver", fix)
    parts = urlsplit(url)
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        cause = "sealed bounds cross this link, so plain HTTP is for loopback only"
        raise place.at("url").error("needs-tls", cause, "Use https://, with `ca_file` if its CA is a private one.")
    if ca_file is None:
        return RemoteApprover(url.rstrip("/"))
    here, path = place.at("ca_file"), place.folder / ca_file
    if parts.scheme == "http":
        raise here.error("bad-value", "it has no effect on plain HTTP", "Remove it, or use https://.")
    with here.blame():
        return RemoteApprover(url.rstrip("/"), read_tls(path))


class RemoteLine:
    """Keeps connections on the event loop of its first call."""

    def __init__(self, approver: RemoteApprover, key: PrivateKey, clock: Callable[[], float]) -> None:
        import aiohttp  # Slow, so it is paid for here: not by every command, nor by the first vote.

        self._approver, self._key, self._clock = approver, key, clock
        self._session: aiohttp.ClientSession | None = None

    async def check_room(self, mandate: Mandate, ontology: Ontology, amount: Decimal) -> None:
        await self._call(mandate, "check-room", wire.CheckRoom(_name(ontology), wire.figure(amount)), wire.Room)

    async def approve(self, mandate: Mandate, transaction: str, deals: Sequence[Deal], decider: PublicKey) -> list[str]:
        chain, described = mandate.chain, tuple(deal.signed.describe() for deal in deals)
        request = wire.Approve(transaction, _name(deals[0].signed.ontology), described, decider)
        approvals = (await self._call(mandate, "approve", request, wire.Approved)).approvals
        with self._checking_answer():
            if len(approvals) != len(deals):
                raise CheckError("malformed", "it does not have one approval for each deal")
            for jws, deal in zip(approvals, deals, strict=True):
                approval = load(Approval, verify(jws, Typ.APPROVAL, chain.approver_key))
                wanted = Approval(VERSION, transaction, deal.hash, chain.id, decider.fingerprint, 0)
                if replace(approval, time=0) != wanted:
                    raise CheckError("malformed", "the approval is for another deal, transaction, token or coordinator")
                chain.check_time(approval.time)
        return list(approvals)

    async def decide(self, mandate: Mandate, transaction: str, commit: bool, deals: Sequence[str]) -> tuple[str, bool]:
        answer = await self._call(mandate, "decide", wire.Decide(transaction, commit, tuple(deals)), wire.Decided)
        with self._checking_answer():
            decision = check_decision(answer.decision, mandate.chain.approver_key, transaction)
            if decision.commit and deals and decision.deals != tuple(deals):
                raise CheckError("bad-decision", "the decision commits other deals")
        return answer.decision, decision.commit

    async def settle(self, mandate: Mandate, transaction: str, decision: str | None) -> bool:
        return (await self._call(mandate, "settle", wire.Settle(transaction, decision), wire.Settled)).settled

    async def statement(self, mandate: Mandate) -> tuple[wire.Standing, ...]:
        """How each of `mandate.budgets` stands, with this agent's open holds."""
        budgets = (await self._call(mandate, "statement", wire.Empty(), wire.Statement)).budgets
        with self._checking_answer():
            if len(budgets) != len(mandate.budgets):
                raise CheckError("malformed", "it is of other budgets")
        return budgets

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    async def _call(self, mandate: Mandate, operation: wire.Operation, arguments: Record, answer: type[T]) -> T:
        approver = mandate.chain.approver_key.fingerprint
        request = wire.Request(VERSION, operation, approver, self._clock(), mandate.describe(), dump(arguments))
        status, body = await self._post(sign(Typ.APPROVER_REQUEST, dump(request), self._key).encode())
        with self._checking_answer(status):
            if len(body) > MAX_REPLY_BYTES:
                raise CheckError("too-large", f"it is over {MAX_REPLY_BYTES} bytes")
            if status == 200:
                return load(answer, parse_json(body))
            failure = load(wire.Failure, parse_json(body).get("error"))
        if status in wire.REFUSALS:
            raise CheckError(failure.code, failure.cause, failure.fix)
        cause = f"the approver at {self._approver.url} failed: {failure.cause}"
        raise UnavailableError("approver-failed", cause, failure.fix)

    async def _post(self, data: bytes) -> tuple[int, bytes]:
        import aiohttp

        try:
            async with asyncio.timeout(self._approver.timeout):
                try:
                    return await self._post_once(data)
                except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                    return await self._post_once(data)  # A kept connection may be closed just as it is used.
        except (aiohttp.ClientError, OSError, ValueError) as error:
            cause, fix = _explain(error, self._approver.timeout)
        raise UnavailableError("approver-unreachable", f"the approver at {self._approver.url} {cause}", fix)

    async def _post_once(self, data: bytes) -> tuple[int, bytes]:
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(ssl=self._approver.tls, keepalive_timeout=3),  # The server's is 5.
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                trust_env=False,
            )
        url, body = self._approver.url + wire.PATH, bytearray()
        async with self._session.post(url, data=data, headers=_HEADERS, allow_redirects=False) as response:
            while len(body) <= MAX_REPLY_BYTES and (chunk := await response.content.readany()):
                body += chunk
            return response.status, bytes(body)

    @contextmanager
    def _checking_answer(self, status: int = 200) -> Iterator[None]:
        """An answer that fails a check is no refusal: the request may have taken effect."""
        try:
            yield
        except CheckError as error:
            why = error.cause if status == 200 else f"HTTP status {status}"
            cause = f"{self._approver.url} did not answer as this token's approver would ({why})"
            raise UnavailableError("approver-bad-answer", cause, _CHECK_URL) from None


def _name(ontology: Ontology) -> wire.OntologyName:
    return wire.OntologyName(ontology.reference, ontology.digest)


def _explain(error: Exception, timeout: float) -> tuple[str, str]:
    reason = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
    if isinstance(reason, ssl.SSLCertVerificationError):
        cause = f"has a certificate that cannot be trusted ({reason.verify_message})"
        return cause, "Check the host's name, or give its CA as `approver.ca_file`."
    if isinstance(reason, ssl.SSLError):
        return f"failed in TLS ({reason.reason})", "Check that its `api` has `cert_file` and `key_file`."
    if isinstance(reason, TimeoutError):
        return f"gave no answer within {timeout:g} s", _CHECK_URL
    number = getattr(reason, "errno", None) or 0
    return f"could not be reached ({os.strerror(number) if number > 0 else type(error).__name__})", _CHECK_URL
