"""Verifies a run's folder. With every journal at hand, each move that one party received must be in its sender's."""

from functools import partial

from fipa_negotiation.acl.message import Message
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.audit.chain import GET_A_COPY, about
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.spill import Scratch
from fipa_negotiation.audit.verify import Findings, Verifier
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import CheckError
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import parse_json

_AT_ONCE = 1000
_UNSENT = """
SELECT sender, name, entry FROM moves AS received
WHERE NOT own AND NOT EXISTS (SELECT 1 FROM moves WHERE own AND id = received.id) ORDER BY rowid LIMIT 1
"""


def verify_run(run: RunDir, trust: Trust | None) -> list[Findings]:
    crossing, all_findings = _Crossing(), []
    for name, seat in run.read_manifest().parties.items():
        verifier = Verifier(trust, partial(crossing.note, name, seat.jid))
        with about(f"the journal of {name}"), Store(run.store) as store:
            all_findings.append(verifier.read(store.rows(seat.jid), with_private=True))
            if all_findings[-1].party != seat.jid:
                raise CheckError("wrong-party", f"it is the journal of {all_findings[-1].party}")
    crossing.check()
    for path in sorted(run.certificates.glob("*.json")):
        with about(str(path)):
            read_certificate(parse_json(read_text(path))).check(trust)
    return all_findings


class _Crossing:
    def __init__(self) -> None:
        self._scratch = Scratch("CREATE TABLE moves (id TEXT, own INTEGER, sender TEXT, name TEXT, entry INTEGER)")
        self._moves: list[tuple[str, bool, str, str, int]] = []

    def note(self, name: str, jid: str, move: Message, entry: int) -> None:
        """A move in the journal of the party with this name and JID."""
        sender = move.envelope.sender
        self._moves.append((move.id, sender == jid, sender, name, entry))
        if len(self._moves) == _AT_ONCE:
            self._flush()

    def check(self) -> None:
        self._flush()
        self._scratch.query("CREATE INDEX sent ON moves (id) WHERE own")
        for sender, name, entry in self._scratch.query(_UNSENT):
            cause = f"the journal of {sender} lacks a move that {name} holds in entry {entry}, so it was cut"
            raise CheckError("cut", cause, GET_A_COPY)

    def _flush(self) -> None:
        self._scratch.insert("INSERT INTO moves VALUES (?, ?, ?, ?, ?)", self._moves)
        self._moves.clear()
