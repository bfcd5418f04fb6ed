"""Makes a run's folder, and in it each party's principal, keys and token."""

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
from fipa_negotiation.documents import writer
from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.scenario.bus import Bus, slug
from fipa_negotiation.scenario.load import Scenario
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.journal import lock_file
from fipa_negotiation.wire import VERSION, dump

TOKEN_DAYS = 90


def claim(out: str | Path | None, scenario: Scenario) -> RunDir:
    """Take a folder for a new run. Making `parties` is atomic, so two runs can never share one."""
    default = f"runs/{slug(scenario.name, 'run')}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    run = RunDir(Path(default if out is None else out))
    try:
        run.path.mkdir(parents=True, exist_ok=True)
        if any(
            path.exists() for path in (run.manifest_file, run.result_file, run.trust_file, run.store, run.certificates)
        ):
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
    for path in (run.manifest_file, run.trust_file, run.store, lock_file(run.store)):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        run.path.rmdir()


def provision(scenario: Scenario, bus: Bus, seed: int, run: RunDir) -> dict[str, AgentConfig]:
    configs: dict[str, AgentConfig] = {}
    seats: dict[str, Seat] = {}
    roots, now = [], int(time.time())
    for number, (name, party) in enumerate(scenario.parties.items(), 1):
        local = slug(name, f"party-{number}")
        while any(seat.folder == local for seat in seats.values()):
            local = f"{local}-{number}"
        jid, login = bus.account(party, local)
        if any(seat.jid == jid for seat in seats.values()):
            raise party.place.at("jid").error("bad-value", "two parties have this JID", "Give each its own.")
        seats[name] = Seat(jid, local)
        own = run.files(seats[name])
        keys = {owner: PrivateKey.generate() for owner in ("principal", "approver", "agent")}
        grant = party.grant(jid, keys["agent"].public, now, now + TOKEN_DAYS * 86400)
        mandate = issue(name, keys["principal"], keys["approver"].public, grant)
        for owner, key in keys.items():
            files.write_key(own.key(owner), key)
        files.write_mandate(own.token, mandate)
        roots.append(Root(name, keys["principal"].public, (jid.partition("@")[2],)))
        configs[name] = AgentConfig(
            profile=replace(party.draft.in_folder(own.folder), seed=seed),
            key=keys["agent"],
            mandate=mandate,
            approver_key=keys["approver"],
            trust=Trust(),
            store=run.store,
            books=own.books,
            login=login,
        )
    writer.create(run.trust_file, writer.pretty(files.describe_trust(roots)))
    manifest = Manifest(VERSION, scenario.name, scenario.protocol, bus.kind, seed, seats)
    writer.create(run.manifest_file, writer.pretty(dump(manifest)))
    return {name: replace(config, trust=Trust(roots)) for name, config in configs.items()}
