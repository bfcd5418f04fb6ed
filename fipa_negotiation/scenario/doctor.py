"""Checks an agent's set-up and its way to a partner, one step at a time, and names each fix. It changes nothing."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fipa_negotiation.acl.content import Hello
from fipa_negotiation.authority.token import CLOCK_SKEW, Chain
from fipa_negotiation.directory.search import PROTOCOL as DIRECTORY
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError, NegotiationError, UnavailableError
from fipa_negotiation.extras import require_extra
from fipa_negotiation.fairness.bodies import PROTOCOL as FAIRNESS
from fipa_negotiation.protocols.enquiry import ontology_of
from fipa_negotiation.runtime.approvers import OwnApprover
from fipa_negotiation.runtime.config import AgentConfig, Login
from fipa_negotiation.runtime.request import read_jid
from fipa_negotiation.scenario.config import AgentFile, load_config, read_api_token
from fipa_negotiation.scenario.plugins import check_secret
from fipa_negotiation.scenario.transports import agent_class
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import format_instant, load

if TYPE_CHECKING:
    from fipa_negotiation.runtime.xmpp.probe import Prober

Result = Literal["ok", "warning", "failed", "skipped"]
_RENEW_WITHIN = 14 * 86400
_NOTICEABLE_SKEW = 5.0
_PEER_CHECKS = ("federation", "peer", "trust", "trusted", "ontology", "encryption", "clock")


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    detail: str
    fix: str = ""
    peer: str | None = None


async def examine(path: Path, peers: Sequence[str], timeout: float, tell: Callable[[Finding], None]) -> list[Finding]:
    """A file that cannot be read at all is an `InputError`. Anything else is a finding."""
    AgentFile.read(path)
    doctor = _Doctor(tell, timeout)
    await doctor.examine(path, [read_jid(peer, Place(steps=("--peer",))) for peer in peers])
    return doctor.findings


async def _try_aioxmpp(jid: str, login: Login) -> None:
    """The probe runs on SPADE, which logs in to servers that aioxmpp refuses."""
    from fipa_negotiation.runtime.aioxmpp.connection import Connection

    connection = Connection(jid, replace(login, priority=-1), lambda _: None, None)
    await connection.open()
    await connection.close()


def _check_secrets(config: AgentConfig, file: AgentFile) -> None:
    if file.spec.api:
        read_api_token(file.spec.api, file.place.at("api"))
    for read in config.webhooks.values():
        read()
    for participant in config.participants:
        check_secret(participant)


def _check_extras(config: AgentConfig, file: AgentFile) -> None:
    """Those that `agent` would ask for only as it starts."""
    agent_class(config)
    if file.spec.api:
        require_extra("api", "the HTTP API")


class _Doctor:
    _config: AgentConfig

    def __init__(self, tell: Callable[[Finding], None], timeout: float) -> None:
        self._tell, self._timeout = tell, timeout
        self._peer: str | None = None
        self.findings: list[Finding] = []

    async def examine(self, path: Path, peers: list[str]) -> None:
        try:
            config = self._config = load_config(path, login=True)
            _check_extras(config, file := AgentFile.read(path))
            _check_secrets(config, file)
        except NegotiationError as error:
            self._note("config", "failed", str(error).removesuffix(error.fix).strip(), error.fix)
            return
        self._note("config", "ok", "its files fit together, and its secrets are set")
        self._check_token()
        self._check_store()
        await self._check_approver()
        from fipa_negotiation.runtime.xmpp.probe import Prober

        assert config.login is not None
        try:
            if config.login.transport == "aioxmpp":
                await _try_aioxmpp(config.jid, config.login)
            await (prober := Prober(config, config.login)).connection.open()
        except NegotiationError as error:
            self._fail("login", error)
            return
        try:
            self._note("login", "ok", f"{config.jid} at {prober.connection.address}, with verified TLS")
            if config.directory:
                await self._check_directory(prober, config.directory)
            for self._peer in peers:
                await self._check_peer(prober, self._peer, self._check_ontology)
                done = {finding.check for finding in self.findings if finding.peer == self._peer}
                for check in (check for check in _PEER_CHECKS if check not in done):
                    self._note(
                        check, "skipped", "it is plain" if self._peer in config.plain else "it needs the peer's answer"
                    )
        finally:
            await prober.connection.close()

    def _note(self, check: str, result: Result, detail: str, fix: str = "") -> None:
        self.findings.append(finding := Finding(check, result, detail, fix, self._peer))
        self._tell(finding)

    def _fail(self, check: str, error: NegotiationError) -> None:
        self._note(check, "failed", error.cause, error.fix)

    def _check_token(self) -> None:
        chain = self._config.mandate.chain
        expires = chain.links[-1].exp
        detail = f"from {chain.principal} ({chain.principal_key.fingerprint}), valid until {format_instant(expires)}"
        if expires - time.time() < _RENEW_WITHIN:
            self._note("token", "warning", detail, "Run `token issue --renew`. A running agent takes the new one.")
        else:
            self._note("token", "ok", detail)

    def _check_store(self) -> None:
        location = self._config.store
        try:
            with Store(location) as store:
                state = "running" if store.running(self._config.jid) else "not running"
            self._note("store", "ok", f"{location}; the agent is {state}")
        except NegotiationError as error:
            folder = next(p for p in location.absolute().parents if p.exists()) if isinstance(location, Path) else None
            if not isinstance(error, InputError) or error.code != "no-file":
                self._fail("store", error)
            elif folder and not os.access(folder, os.W_OK):
                self._note("store", "failed", f"{location} cannot be made", f"Let this user write to {folder}.")
            else:
                self._note("store", "ok", f"{location} will be made at the first start")

    async def _check_approver(self) -> None:
        config = self._config
        if not config.profiles:
            self._note("approver", "skipped", f"a {'referee' if config.serves_referee else 'directory'} needs none")
            return
        if isinstance(config.approver, OwnApprover):
            self._check_own_approver(config.approver)
            return
        line = config.approver.connect(config.key, config.trust, config.world.clock)
        covered = config.mandate.chain.links[-1].ontologies
        try:
            for ontology in {p.agreed.digest: p.agreed for p in config.profiles if p.agreed.name in covered}.values():
                try:
                    await line.check_room(config.mandate, ontology, Decimal(0))
                except NegotiationError as error:
                    if error.code != "over-budget":
                        self._fail("approver", error)
                        return
        finally:
            await line.close()
        self._note("approver", "ok", "it runs apart, and answers this agent")

    def _check_own_approver(self, approver: OwnApprover) -> None:
        config = self._config
        # A store that is missing or cannot be opened has its own finding.
        with suppress(NegotiationError), Store(config.store) as store:
            try:
                approver.check_books(config.mandate, partial(store.cards, config.jid))
            except NegotiationError as error:
                self._fail("approver", error)
                return
        self._note("approver", "ok", "it runs in the agent's process")

    async def _check_directory(self, prober: "Prober", directory: str) -> None:
        """It is checked as a peer is, but for what it speaks."""
        self._peer = directory
        await self._check_peer(prober, directory, self._check_serves)
        self._peer = None

    def _check_serves(self, hello: Hello) -> None:
        if ontology_of(DIRECTORY) in (hello.ontologies or {}):
            names = ", ".join(service.name for service in self._config.services)
            self._note("directory", "ok", "it is a directory" + f", where this agent will list {names}" * bool(names))
        else:
            fix = "Correct `directory`, or have its operator set `serves_directory: true`."
            self._note("directory", "failed", "it is not a directory", fix)

    async def _check_peer(self, prober: "Prober", peer: str, check_speech: Callable[[Hello], None]) -> None:
        ours, theirs = self._config.jid.partition("@")[2], peer.partition("@")[2]
        if ours != theirs and (why := await prober.reach(theirs, self._timeout)):
            fix = "Check the spelling, its DNS records, port 5269 in both directions, and both servers' certificates."
            self._note("federation", "failed", f"{ours} cannot reach {theirs} ({why})", fix)
            return
        self._note("federation", "ok", "it is on our own server" if ours == theirs else f"{ours} reaches {theirs}")
        if peer in self._config.plain:
            self._note("peer", "warning", "it is listed under `plain`, so it cannot be probed, and signs no deal")
            return
        own = self._config.mandate.chain
        send_root = f"send them `trust export` of {own.principal} ({own.principal_key.fingerprint}) for {ours}"
        try:
            message, skew = await prober.ask(peer, self._timeout)
        except UnavailableError as error:
            silent = f"An agent answers only those it trusts. Check that it is running, and {send_root}."
            fix = silent if error.code == "silent" else "Check the JID, and that its agent is running."
            self._note("peer", "failed", error.cause, fix)
            return
        hello = load(Hello, message.envelope.content)
        self._note("peer", "ok", f"it answers for {message.chain.principal}")
        self._check_trust(message.chain)
        if hello.refusal:
            self._note("trusted", "failed", f"it refuses our token: {hello.refusal.cause}", hello.refusal.fix)
        else:
            self._note("trusted", "ok", f"it trusts {own.principal}")
        check_speech(hello)
        self._check_encryption(message.chain, hello)
        self._check_clock(skew)

    def _check_trust(self, chain: Chain) -> None:
        try:
            self._config.trust.check(chain, time.time())
        except CheckError as error:
            self._fail("trust", error)
        else:
            self._note("trust", "ok", f"we trust {chain.principal} ({chain.principal_key.fingerprint})")

    def _check_ontology(self, hello: Hello) -> None:
        covered, theirs = self._config.mandate.chain.links[-1].ontologies, hello.ontologies or {}
        ours = {(p.agreed.reference, p.agreed.digest) for p in self._config.profiles if p.agreed.name in covered}
        shared = sorted(name for name, digest in ours if digest in theirs.get(name, ()))
        differing = sorted(name for name, _ in ours if name in theirs and name not in shared)
        if differing:
            detail = f"its {', '.join(differing)} has the same name and version as ours, but other terms"
            self._note("ontology", "warning" if shared else "failed", detail, "Use the very same file on both sides.")
        elif not ours and self._config.serves_directory:
            self._note("ontology", "skipped", "a directory speaks none")
        elif (not ours and self._config.serves_referee) or (not shared and ontology_of(FAIRNESS) in theirs):
            self._note("ontology", "skipped", "a referee needs none")
        elif shared:
            self._note("ontology", "ok", f"both speak {', '.join(shared)}")
        else:
            detail = f"it speaks {', '.join(theirs) or 'nothing'}, and we speak {', '.join(sorted(n for n, _ in ours))}"
            self._note("ontology", "failed", detail, "Agree on one file, or add a mapping. Both tokens must cover it.")

    def _check_encryption(self, theirs: Chain, hello: Hello) -> None:
        ours = self._config.mandate.chain
        if self._config.require_encryption and not theirs.encryption_key:
            fix = "Ask them to issue it again with --encryption-key."
            self._note("encryption", "failed", "we require it, and its token names no key", fix)
        elif hello.encrypted_only and not ours.encryption_key:
            fix = "Run `keys new NAME --encryption`, issue the token with --encryption-key, and set `encryption`."
            self._note("encryption", "failed", "it requires it, and our token names no key", fix)
        else:
            ways = ("in neither direction", "in one direction only", "in both directions")
            self._note("encryption", "ok", ways[bool(ours.encryption_key) + bool(theirs.encryption_key)])

    def _check_clock(self, skew: float) -> None:
        limit = min([CLOCK_SKEW, *(profile.rules.offer_ttl / 2 for profile in self._config.profiles)])
        result: Result = "failed" if abs(skew) >= limit else "warning" if abs(skew) >= _NOTICEABLE_SKEW else "ok"
        detail = f"its clock is {abs(skew):.1f} s {'ahead of' if skew > 0 else 'behind'} ours"
        self._note("clock", result, detail, "Run NTP on both machines: offers expire by the clock." * (result != "ok"))
