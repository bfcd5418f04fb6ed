"""The folder that a scenario run leaves, and the checks that having every party's journal allows."""

from dataclasses import dataclass
from pathlib import Path

from fipa_negotiation.acl.message import Message
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.audit.chain import about
from fipa_negotiation.audit.verify import Findings, Verifier
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import CheckError, InputError, suggest
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import Jid, Record, Version, load, parse_json


@dataclass(frozen=True, slots=True)
class Seat(Record):
    jid: Jid
    folder: str


@dataclass(frozen=True, slots=True)
class Manifest(Record):
    v: Version
    scenario: str
    protocol: str
    bus: str
    seed: int
    parties: dict[str, Seat]
    folder: str
    """What paths in the scenario are relative to."""
    ca_file: str | None = None


@dataclass(frozen=True)
class PartyFiles:
    folder: Path

    @property
    def books(self) -> Path:
        return self.folder / "budget.db"

    @property
    def token(self) -> Path:
        return self.folder / "agent.token"

    def key(self, owner: str = "agent") -> Path:
        return self.folder / f"{owner}.key"


class RunDir:
    def __init__(self, path: Path) -> None:
        self.path, self.store = path, path / "journal.db"
        self.manifest_file, self.result_file = path / "run.json", path / "result.json"
        self.scenario_file, self.ontology_file = path / "played-scenario.yaml", path / "played-ontology.json"
        self.trust_file, self.certificates, self.parties = (
            path / "trust.json",
            path / "certificates",
            path / "parties",
        )

    def read_manifest(self) -> Manifest:
        if not self.manifest_file.exists():
            fix = "Name the folder that `run` printed."
            raise InputError("not-a-run", "this folder holds no run", fix, file=str(self.path))
        with Place(self.manifest_file).blame():
            return load(Manifest, parse_json(read_text(self.manifest_file)))

    def files(self, seat: Seat) -> PartyFiles:
        return PartyFiles(self.parties / Path(seat.folder).name)

    def select(self, party: str | None) -> dict[str, Seat]:
        """One party by its name or JID, or else everyone."""
        seats = self.read_manifest().parties
        chosen = {name: seat for name, seat in seats.items() if party in (None, name, seat.jid)}
        if not chosen:
            raise InputError("unknown-party", f"this run has no party {party!r}", suggest(party or "", seats))
        return chosen

    def verify(self, trust: Trust | None) -> list[Findings]:
        held: dict[str, set[str]] = {}
        sent: dict[str, tuple[str, str, int]] = {}
        all_findings = []
        for name, seat in self.read_manifest().parties.items():
            held[seat.jid] = set()

            def note(message: Message, entry: int, name: str = name, jid: str = seat.jid) -> None:
                held[jid].add(message.id)
                if message.envelope.receiver == jid:
                    sent[message.id] = message.envelope.sender, name, entry

            with about(f"the journal of {name}"), Store(self.store) as store:
                all_findings.append(Verifier(trust, note).read(store.rows(seat.jid), with_private=True))
                if all_findings[-1].party != seat.jid:
                    raise CheckError("wrong-party", f"it is the journal of {all_findings[-1].party}")
        for digest, (sender, name, entry) in sent.items():
            if digest not in held.get(sender, ()):
                cause = f"the journal of {sender} lacks a move that {name} holds in entry {entry}, so it was cut"
                raise CheckError("cut", cause, "Get an unaltered copy of the record.")
        for path in sorted(self.certificates.glob("*.json")):
            with about(str(path)):
                read_certificate(parse_json(read_text(path))).check(trust)
        return all_findings
