"""The folder that a scenario run leaves."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.documents.written import typed_name
from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.wire import Jid, Record, Version, load, parse_json

if TYPE_CHECKING:
    from fipa_negotiation.audit.verify import Findings
    from fipa_negotiation.authority.trust import Trust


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
        party = typed_name(party, seats)
        chosen = {name: seat for name, seat in seats.items() if party in (None, name, seat.jid)}
        if not chosen:
            raise InputError("unknown-party", f"this run has no party {party!r}", suggest(party or "", seats))
        return chosen

    def verify(self, trust: "Trust | None") -> "list[Findings]":
        from fipa_negotiation.audit.whole_run import verify_run  # Most who open a run's folder need no verifier.

        return verify_run(self, trust)
