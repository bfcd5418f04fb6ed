"""A kit's folder: the manifest, and the keys and trust roots that last from one run to the next."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Root, Trust
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.manifest import Manifest
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.meanings import meanings
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import InputError
from fipa_negotiation.scenario.bus import read_bus
from fipa_negotiation.scenario.workspace import BUNDLED
from fipa_negotiation.signing.box import DecryptionKey
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import Json

TARGET, TESTER = "Target", "Tester"  # The two principals.
MANIFEST, POLICY = "manifest.yaml", "conformance_policy.py"
PASSWORD_ENV = "TARGET_PASSWORD"
_TOKEN_DAYS = 3650


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest
    trust: Trust
    principal: PrivateKey
    """The key of the testers' principal."""
    chain: Chain
    """The target's, as it was issued."""
    place: Place

    @classmethod
    def read(cls, path: Path) -> Self:
        if not (path / MANIFEST).exists():
            fix = "Name the folder." if path.is_file() else f"Make one with `fipa-negotiation conformance init {path}`."
            raise InputError("no-file", f"this is not a kit's folder: it has no {MANIFEST}", fix, file=str(path))
        data, place = read_document(path / MANIFEST)
        manifest, trust = Manifest.parse(data, place), files.read_trust(path / "trust.json")
        principal, chain = files.read_key(path / "kit/principal.key"), files.read_chain(path / "agent.token")
        again = "Write a new folder with `conformance init`, which takes this as an option."
        if chain.agent != manifest.jid:
            raise place.at("jid").error("wrong-agent", f"the target's token is for {chain.agent}", again)
        if manifest.encryption != bool(chain.encryption_key):
            cause = f"the target's token names {'an' if chain.encryption_key else 'no'} encryption key"
            raise place.at("encryption").error("wrong-key", cause, again)
        root = trust.roots.get(principal.public)
        for domain in {jid.partition("@")[2] for jid in manifest.testers or [manifest.jid]}:
            if root is None or domain not in root.domains:
                cause = f"trust.json does not let {TESTER!r} vouch for {domain}"
                raise place.at("testers").error("untrusted", cause, "Add the domain to that root, for the target too.")
        return cls(path, manifest, trust, principal, chain, place)

    @classmethod
    def create(cls, path: Path, manifest: Manifest) -> Self:
        keys = {name: PrivateKey.generate() for name in ("agent", "approver", "principal", "kit/principal")}
        secret, now = DecryptionKey.generate() if manifest.encryption else None, int(time.time())
        grant = Grant(
            agent=manifest.jid,
            key=keys["agent"].public,
            ontologies=(policy.ontology().name,),
            not_before=now,
            expires=now + _TOKEN_DAYS * 86400,
            terms=policy.SCOPE,
            sealed={"quantity": Bound(max=policy.SEALED_QUANTITY)} if manifest.profile == "signed" else {},
            encryption_key=secret.public if secret else None,
        )
        domains = tuple(dict.fromkeys(jid.partition("@")[2] for jid in (manifest.jid, *manifest.testers)))
        roots = [Root(TARGET, keys["principal"].public, domains), Root(TESTER, keys["kit/principal"].public, domains)]
        writer.create(path / MANIFEST, _manifest_text(manifest))
        for name, key in (keys | {"box": secret} if secret else keys).items():
            files.write_key(path / f"{name}.key", key)
        files.write_mandate(path / "agent.token", issue(TARGET, keys["principal"], keys["approver"].public, grant))
        writer.create(path / "trust.json", writer.pretty(files.describe_trust(roots)))
        writer.create(path / "ontology.json", writer.pretty(policy.ontology().describe()))
        writer.create(path / POLICY, (BUNDLED / "behaviours" / POLICY).read_text(encoding="utf-8"))
        writer.create(path / "agent.yaml", yaml.safe_dump(_agent_file(manifest), sort_keys=False))
        return cls.read(path)


def _manifest_text(manifest: Manifest) -> str:
    entries = []
    for key, value in manifest.model_dump().items():
        entry = f"{key}: {json.dumps(value, ensure_ascii=False)}"
        entries.append(f"# {meanings(Manifest)[key]}\n{'# ' * (value is None)}{entry}\n")
    return "".join(entries)


def _server(manifest: Manifest) -> Json:
    bus = read_bus(manifest.bus, manifest.ca_file)
    own = bus.kind != "xmpp"
    return {
        "host": bus.host,
        "port": manifest.port or bus.port or 5222,
        "ca_file": "ca.pem" if own else manifest.ca_file,
    }


def _agent_file(manifest: Manifest) -> Json:
    """The configuration with which this runtime follows the policy."""
    strategy, short = f"{POLICY}:Policy", policy.SHORT
    cues: dict[str, Json] = {
        "short-offer": {"offer_ttl": short},
        "short-call": {"deadline": {"rounds": 20, "seconds": short}},
        "impatient": {"reply_timeout": short},
    }
    profiles = [
        {"when": {"item": item}, "role": role, "strategy": strategy} | rules
        for item, rules in cues.items()
        for role in ("buyer", "seller")
    ]
    checks: Json = {"issuers": [TARGET, TESTER], "challenger": f"{POLICY}:Reversal", "timeout": policy.LONG}
    checks |= {"thresholds": [{"from": 0, "confidence": 0.2}], "max_challenges": 1}
    profiles.append({"when": {"item": "checked"}, "role": "buyer", "strategy": strategy, "capability": checks})
    return {
        "jid": manifest.jid,
        "password_env": PASSWORD_ENV,
        "server": _server(manifest),
        "key": "agent.key",
        "token": "agent.token",
        **({"encryption": "box.key"} if manifest.encryption else {}),
        **({"plain": manifest.testers} if manifest.profile == "plain" else {}),
        **({"serves_directory": {"max_per_principal": 1000}} if manifest.directory else {}),
        "trust": "trust.json",
        "approver": {"key": "approver.key", "store": "books.db"},
        "store": "journal.db",
        "max_aborts_per_hour": 1_000_000,
        **({"max_plain_calls_per_hour": 1_000_000, "max_plain_wait": "2d"} if manifest.profile == "plain" else {}),
        "participants": [f"{POLICY}:Veto"],
        "prover": f"{POLICY}:Reversal",
        "ontology": "ontology.json",
        "role": "seller",
        "strategy": strategy,
        "deadline": {"rounds": 20, "seconds": policy.LONG},
        "offer_ttl": policy.LONG,
        "reply_timeout": policy.LONG,
        "profiles": [*profiles, {"role": "buyer", "strategy": strategy}],
    }
