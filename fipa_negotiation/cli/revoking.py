"""Adds signed statements to their signer's revocation list. Either all of them go on it, or it is left as it was."""

from collections.abc import Sequence
from pathlib import Path

from fipa_negotiation.authority.files import read_key, read_revocations
from fipa_negotiation.authority.trust import Revocations, extend_revocations
from fipa_negotiation.cli.output import Output
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import digest


def revoke_statements(
    file: Path, statements: Sequence[tuple[str, PublicKey]], key: Path, revocations: Path, output: Output
) -> None:
    """`statements` are the one or more in `file`, each with the key that may revoke it."""
    private, hashes = read_key(key), [digest(text) for text, _ in statements]
    listed = read_revocations(revocations)[1] if revocations.exists() else None
    with Place(key).blame():
        for revoked, (_, signer) in zip(hashes, statements, strict=True):
            if signer != private.public:
                raise InputError("wrong-key", f"this key cannot revoke {file}", f"Use the key {signer.fingerprint}.")
            listed = Revocations.parse(signed := extend_revocations(revoked, private, listed, clock()))
    assert listed is not None
    writer.update(revocations, f"{signed}\n")
    output.say(f"Revoked {file}. {revocations} is now list {listed.number}; give it to those who rely on you.")
    output.result({"revoked": hashes, "number": listed.number, "revocations": str(revocations)})
