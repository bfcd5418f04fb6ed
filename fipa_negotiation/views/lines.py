"""Reads entries, messages and tokens for showing. Each is parsed once, and an edited one is read all the same."""

from contextlib import suppress
from typing import NamedTuple

from fipa_negotiation.acl.content import Content
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.audit.narrate import read_payload
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.store.entry import Entry, read_line, read_private
from fipa_negotiation.store.reading import Row
from fipa_negotiation.views.tolerance import NONSENSE
from fipa_negotiation.wire import Json, canonical_digest, digest, load, parse_json


class Line(NamedTuple):
    entry: Entry
    private: Json
    edit: str | None
    """What does not match its hash."""


class Said(NamedTuple):
    """A message as it claims to be. Its signature has not been checked."""

    envelope: Envelope
    content: Content
    jws: str
    id: str


class Parser:
    """For one negotiation, whose view is built again each time that it grows."""

    def __init__(self) -> None:
        self._lines: dict[Row, Line | None] = {}
        self._messages: dict[tuple[str, str], Said | None] = {}
        self._ontologies: dict[str, Ontology] = {}

    def line(self, row: Row) -> Line | None:
        """`None` for what is no entry at all."""
        if row not in self._lines:
            self._lines[row] = _read(row)
        return self._lines[row]

    def message(self, jws: str, ontology: Ontology) -> Said | None:
        if (key := (jws, ontology.digest)) not in self._messages:
            self._messages[key] = None
            with suppress(*NONSENSE):
                envelope = load(Envelope, read_payload(jws))
                content = read_content(envelope.performative, envelope.content, ontology)
                self._messages[key] = Said(envelope, content, jws, digest(jws))
        return self._messages[key]

    def ontology(self, described: Json) -> Ontology:
        if (key := canonical_digest(described)) not in self._ontologies:
            self._ontologies[key] = build_ontology(described, Place())
        return self._ontologies[key]


def _read(row: Row) -> Line | None:
    text, hidden, edit, private = row[0], row[1], None, {}
    try:
        entry = read_line(text)
    except CheckError as error:
        try:
            entry, edit = load(Entry, parse_json(text)), error.cause
        except NONSENSE:
            return None
    try:
        private = dict(read_private(entry, hidden))
    except NONSENSE:
        edit = edit or "its private data does not match its hash"
        with suppress(*NONSENSE):
            private = dict(parse_json(hidden or "")["data"])
    return Line(entry, private, edit)
