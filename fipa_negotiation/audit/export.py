"""An export is a journal's lines without their private data, ending in a signed seal."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from fipa_negotiation.audit.chain import at_entry, walk
from fipa_negotiation.audit.verify import Findings, Verifier
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.journal import Row, Store
from fipa_negotiation.wire import VERSION, parse_json, to_json

SEAL = '{"seal"'


def export(store: Store, party: str, key: PrivateKey) -> Iterator[str]:
    """Nothing comes out of a journal that does not verify, since the seal would vouch for it."""
    verifier = Verifier(None)
    findings = verifier.read(store.rows(party), with_private=True)
    if key.public != (own := verifier.identities.own).key:
        raise InputError("wrong-key", f"this is not the key of {own.agent}", "Use the agent's current key.")
    for entry, (line, _) in walk(store.rows(party)):
        yield line
        if entry.entry == findings.entries:  # A running agent may have written more since.
            break
    seal = {"v": VERSION, "party": own.agent, "count": findings.entries, "head": findings.head}
    yield to_json({"seal": sign(Typ.SEAL, seal, key, own.id)})


def read_lines(path: Path) -> Iterator[str]:
    """Line ends, blank lines and a byte-order mark may change in transit, and are no part of an entry."""
    with path.open("rb") as file:
        wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    with path.open(encoding="utf-16" if wide else "utf-8-sig", errors="replace") as text:
        yield from (stripped for line in text if (stripped := line.strip()))


def verify_export(path: Path, trust: Trust | None) -> Findings:
    lines, seals = read_lines(path), []

    def entries() -> Iterator[Row]:
        for line in lines:
            if line.startswith(SEAL):
                seals.append(line)
                return
            yield line, None

    verifier = Verifier(trust)
    findings = verifier.read(entries(), with_private=False)
    with at_entry(findings.entries + 1):
        if not seals:
            raise CheckError("cut", f"the export ends after entry {findings.entries} without its seal, so it was cut")
        if (seal := parse_json(seals[0])).keys() != {"seal"}:
            raise CheckError("edited", "the seal's line holds more than the seal")
        verifier.check_signed_head(seal["seal"], Typ.SEAL)
        if next(lines, None) is not None:
            raise CheckError("edited", "it comes after the seal")
    return findings
