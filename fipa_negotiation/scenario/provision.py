"""Makes a run's folder, and in it each party's principal, keys and token. A later process can open it again."""

import json
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fipa_negotiation.audit.run_dir import Manifest, RunDir, Seat
from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import issue
from fipa_negotiation.authority.trust import Root, Trust
from fipa_negotiation.directory.catalogue import Capacity
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.reader import read_document, read_text
from fipa_negotiation.errors import InputError
from fipa_negotiation.fairness.bodies import RefereeLimits
from fipa_negotiation.runtime.approvers import NoApprover, OwnApprover
from fipa_negotiation.runtime.config import AgentConfig, Login, World
from fipa_negotiation.scenario.bus import Bus, slug
from fipa_negotiation.scenario.history import with_history, write_histories
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.model import Party, Scenario
from fipa_negotiation.scenario.seating import seats_file
from fipa_negotiation.signing.box import DecryptionKey
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.store.journal import lock_file
from fipa_negotiation.wire import VERSION, dump

TOKEN_DAYS = 90


def folder_name(scenario: str) -> str:
    return f"{slug(scenario, 'run')}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def claim(out: str | Path | None, scenario: Scenario) -> RunDir:
    """Take a folder for a new run. Making `parties` is atomic, so two runs can never share one."""
    run = RunDir(Path("runs", folder_name(scenario.name)) if out is None else Path(out))
    try:
        run.path.mkdir(parents=True, exist_ok=True)
        if any(path.exists() for path in (*_files(run), run.result_file, run.certificates)):
            raise FileExistsError
        run.parties.mkdir()
    except FileExistsError:
        cause = "this folder holds a run, or files that one would replace" if run.path.is_dir() else "this is a file"
        raise InputError("exists", cause, "Choose another folder for --out.", file=str(run.path)) from None
    except OSError as error:
        cause = f"cannot make this folder ({error.strerror})"
        raise InputError("bad-folder", cause, "Choose another folder for --out.", file=str(run.path)) from None
    return run


def release(run: RunDir) -> None:
    """Undo `claim` and `provision` for a run in which nothing was said, so that it can be tried again."""
    shutil.rmtree(run.parties, ignore_errors=True)
    for path in (*_files(run), lock_file(run.store)):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        run.path.rmdir()


def provision(scenario: Scenario, bus: Bus, seed: int, run: RunDir) -> dict[str, AgentConfig]:
    seats: dict[str, Seat] = {}
    logins, roots = {}, []
    for number, (name, party) in enumerate(scenario.cast.items(), 1):
        local = slug(name, f"party-{number}")
        while any(seat.folder == local for seat in seats.values()):
            local = f"{local}-{number}"
        jid, logins[name] = bus.account(party, local)
        if any(seat.jid == jid for seat in seats.values()):
            raise party.place.at("jid").error("bad-value", "two parties have this JID", "Give each its own.")
        seats[name] = Seat(jid, local)
        roots.append(_equip(name, party, seats[name], run))
    roots += write_histories([party.spec for party in scenario.parties.values()], scenario.ontology, seats, run)
    writer.create(run.trust_file, writer.pretty(files.describe_trust(roots)))
    writer.create(run.scenario_file, _scenario_text(scenario), secret=True)
    writer.create(run.ontology_file, writer.pretty(scenario.ontology.describe()))
    manifest = Manifest(
        v=VERSION,
        scenario=scenario.name,
        protocol=scenario.protocol,
        bus=bus.name,
        seed=seed,
        parties=seats,
        folder=str(scenario.place.folder.absolute()),
        ca_file=str(bus.ca_file.absolute()) if bus.kind == "xmpp" and bus.ca_file else None,
    )
    writer.create(run.manifest_file, writer.pretty(dump(manifest)))
    trusted = Trust(roots).roots
    configs = {
        name: _config(party, seats[name], logins[name], seed, trusted, run) for name, party in scenario.cast.items()
    }
    return _with_directory(scenario, _with_referee(scenario, configs))


def saved_scenario(run: RunDir) -> Scenario:
    """The run's own copy. The plug-ins and rules that it names are still looked for where the original was."""
    manifest, (data, place) = run.read_manifest(), read_document(run.scenario_file)
    if isinstance(data, dict):
        data = data | {"name": manifest.scenario, "ontology": run.ontology_file.absolute()}
    return build_scenario(data, replace(place, base=Path(manifest.folder)))


def reopen(scenario: Scenario, bus: Bus, run: RunDir) -> dict[str, AgentConfig]:
    manifest, roots = run.read_manifest(), files.read_trust(run.trust_file).roots
    configs = {
        name: _config(party, seat, bus.account(party, seat.folder)[1], manifest.seed, roots, run)
        for name, party in scenario.cast.items()
        for seat in run.select(name).values()
    }
    return _with_directory(scenario, _with_referee(scenario, configs))


def _with_referee(scenario: Scenario, configs: dict[str, AgentConfig]) -> dict[str, AgentConfig]:
    if scenario.referee is None:
        return configs
    own = configs[name := scenario.referee.spec.name]
    return configs | {name: replace(own, profiles=(), approver=NoApprover(), serves_referee=RefereeLimits())}


def _with_directory(scenario: Scenario, configs: dict[str, AgentConfig]) -> dict[str, AgentConfig]:
    if scenario.directory is None:
        return configs
    own = configs[name := scenario.directory.spec.name]
    users = {n: replace(configs[n], directory=own.jid, services=p.services) for n, p in scenario.agents.items()}
    return configs | users | {name: replace(own, profiles=(), approver=NoApprover(), serves_directory=Capacity())}


def _files(run: RunDir) -> tuple[Path, ...]:
    return run.manifest_file, run.trust_file, run.store, run.scenario_file, run.ontology_file, seats_file(run)


def _scenario_text(scenario: Scenario) -> str:
    def spell(value: object) -> str:
        return f"{value.__module__}:{value.__qualname__}" if isinstance(value, type) else str(value)

    def plain(value: object) -> object:
        if isinstance(value, dict):
            return {key if isinstance(key, str) else spell(key): plain(item) for key, item in value.items()}
        value = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    file = scenario.place.file
    return read_text(file) if file else json.dumps(plain(scenario.data), indent=2, default=spell)


def _equip(name: str, party: Party, seat: Seat, run: RunDir) -> Root:
    own, now = run.files(seat), int(time.time())
    keys = {owner: PrivateKey.generate() for owner in ("principal", "approver", "agent")}
    grant = party.grant(seat.jid, keys["agent"].public, now, now + TOKEN_DAYS * 86400)
    for owner, key in keys.items():
        files.write_key(own.key(owner), key)
    if party.encryption != "off":
        files.write_key(own.key("encryption"), secret := DecryptionKey.generate())
        grant = replace(grant, encryption_key=secret.public)
    files.write_mandate(own.token, issue(name, keys["principal"], keys["approver"].public, grant))
    return Root(name, keys["principal"].public, (seat.jid.partition("@")[2],))


def _config(
    party: Party, seat: Seat, login: Login, seed: int, roots: dict[PublicKey, Root], run: RunDir
) -> AgentConfig:
    own, trust = run.files(seat), Trust()
    trust.roots = dict(roots)  # A copy hashes no key again, which counts when hundreds each trust hundreds.
    return AgentConfig(
        profiles=[replace(party.profile, seed=seed)],
        key=files.read_key(own.key()),
        mandate=files.read_mandate(own.token),
        approver=OwnApprover(files.read_key(own.key("approver")), own.books),
        trust=trust,
        store=run.store,
        compliance=party.systems.compliance,
        participants=party.systems.participants_in(own.folder),
        portfolio=with_history(party.systems.portfolio, own),
        decryption_key=None if party.encryption == "off" else files.read_decryption_key(own.key("encryption")),
        require_encryption=party.encryption == "required",
        login=login,
        world=World(poll=None),  # No other process gives orders to a run's agents.
    )
