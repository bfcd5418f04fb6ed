"""Reads a deal certificate, or a deal alone, from its JSON form, and verifies one for a program."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.audit.chain import about
from fipa_negotiation.authority.files import read_trust
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.wire import Code, ConversationId, Digest, Jid, Json, Record, Salt, Version, load, parse_json


@dataclass(frozen=True, slots=True)
class _Party(Record):
    jid: Jid
    role: Role | None


@dataclass(frozen=True, slots=True)
class _Deal(Record):
    conversation: ConversationId
    protocol: Code
    ontology: Digest
    parties: tuple[_Party, ...]
    terms: Terms
    request: Terms
    salt: Salt


@dataclass(frozen=True, slots=True)
class _Certificate(Record):
    kind: Literal["fipa-negotiation/certificate"]
    v: Version
    deal: dict[str, Any]
    ontology: dict[str, Any]
    tokens: dict[Jid, tuple[str, ...]]
    votes: dict[Jid, str]
    decision: str


def read_deal(data: Json, ontology: Ontology, code: str = "malformed") -> Deal:
    """The inverse of `Deal.describe`. It refuses, with `code`, anything that the deal's hash would not cover."""
    fields = load(_Deal, data, ontology)
    parties: dict[str, str | None] = {party.jid: party.role for party in fields.parties}
    deal = Deal(fields.conversation, fields.protocol, ontology, parties, fields.terms, fields.request, fields.salt)
    if deal.describe() != data or ontology.missing(deal.terms):
        raise CheckError(code, "the deal is incomplete, or not of the ontology that comes with it")
    return deal


def read_certificate(data: object) -> Certificate:
    """The result still needs its `check`."""
    written = load(_Certificate, data)
    ontology = _read_ontology(json.dumps(written.ontology))
    deal = read_deal(written.deal, ontology, "bad-certificate")
    chains = {jid: _read_chain(tokens) for jid, tokens in written.tokens.items()}
    return Certificate(deal, chains, written.votes, written.decision)


def verify_certificate(
    certificate: Mapping[str, Any] | str | Path, *, trust: str | Path, revocations: Iterable[str | Path] = ()
) -> Deal:
    """The deal that a certificate proves, under the roots in the file `trust`. It needs no agent and no network.

    `certificate` is one of a result's `certificates`, or a file that holds one. If it fails, this raises `CheckError`.
    """
    lists = [revocations] if isinstance(revocations, str | Path) else revocations
    roots = read_trust(Path(trust), map(Path, lists))
    text = read_text(Path(certificate)) if isinstance(certificate, str | Path) else None
    with about("the certificate" if text is None else str(certificate)):
        certified = read_certificate(certificate if text is None else parse_json(text))
        certified.check(roots)
    return certified.deal


# The certificates of one record repeat a few tokens and ontologies, which cost more to read than all the rest.
_read_chain = lru_cache(maxsize=256)(Chain.parse)


@lru_cache(maxsize=16)
def _read_ontology(text: str) -> Ontology:
    try:
        ontology = build_ontology(written := json.loads(text), Place(steps=("ontology",)))
    except InputError as error:
        raise CheckError("bad-certificate", f"{error.field}: {error.cause}") from None
    # Nothing may stand in the file that the signatures do not cover.
    if ontology.describe() != written:
        raise CheckError("bad-certificate", "the ontology is not in its canonical form")
    return ontology
