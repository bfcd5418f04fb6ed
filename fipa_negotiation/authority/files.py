"""Key, token, trust and revocation files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from fipa_negotiation.authority.token import Chain, Mandate, Opening
from fipa_negotiation.authority.trust import Revocations, Root, Trust
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document, read_text
from fipa_negotiation.errors import CheckError, InputError, brief
from fipa_negotiation.signing.box import CURVE, DecryptionKey, EncryptionKey
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import JID_PATTERN, VERSION, Json, Record, Text, Version, dump, load, parse_json

T = TypeVar("T")


def _whole(path: Path) -> Place:
    return Place(path, {(): 1})


def write_key(path: Path, key: PrivateKey | DecryptionKey) -> None:
    writer.create(path, writer.pretty({"v": VERSION} | key.to_jwk()), secret=True)


def write_public_key(path: Path, key: PublicKey | EncryptionKey) -> None:
    writer.create(path, writer.pretty({"v": VERSION} | key.to_jwk()))


def _read_jwk(path: Path) -> Json:
    # No message quotes the file, since it may hold a secret.
    text = read_text(path)
    try:
        jwk = parse_json(text)
    except CheckError:
        raise _bad_key(path, None, "this is not a JSON Web Key") from None
    if jwk.get("v", VERSION) != VERSION:
        cause, fix = "the key is in a format that this release does not know", "Upgrade fipa-negotiation."
        raise InputError("unknown-version", cause, fix, file=str(path), field="v")
    return jwk


def _bad_key(path: Path, field: str | None, cause: str) -> InputError:
    lines = read_text(path).splitlines()
    line = next((n for n, text in enumerate(lines, 1) if f'"{field}"' in text), 1)
    fix = "Use a file that `fipa-negotiation keys new` wrote."
    return InputError("bad-key", cause, fix, file=str(path), line=line, field=field)


def read_public_key(path: Path) -> PublicKey:
    """Read a public key, or the public half of a private one."""
    try:
        return PublicKey.from_jwk(_read_jwk(path))
    except ValueError as error:
        raise _bad_key(path, "x" if "'x'" in str(error) else "kty", str(error)) from None


def read_key(path: Path) -> PrivateKey:
    read_public_key(path)
    if "d" not in (jwk := _read_jwk(path)):
        raise _whole(path).at("d").error("bad-key", "this is a public key", "Use the private .key file.")
    try:
        return PrivateKey.from_jwk(jwk)
    except ValueError as error:
        raise _bad_key(path, "d", str(error)) from None


def is_encryption_key(path: Path) -> bool:
    return _read_jwk(path).get("crv") == CURVE


def _read_encryption_jwk(path: Path, read: Callable[[Json], T]) -> T:
    if not is_encryption_key(path):
        fix = "Make one with `fipa-negotiation keys new NAME --encryption`."
        raise _whole(path).at("crv").error("bad-key", "this is not an encryption key", fix)
    try:
        return read(_read_jwk(path))
    except ValueError as error:
        raise _bad_key(path, "d" if "'d'" in str(error) else "x", str(error)) from None


def read_encryption_key(path: Path) -> EncryptionKey:
    return _read_encryption_jwk(path, EncryptionKey.from_jwk)


def read_decryption_key(path: Path) -> DecryptionKey:
    return _read_encryption_jwk(path, DecryptionKey.from_jwk)


@dataclass(frozen=True, slots=True)
class _Openings(Record):
    v: Version
    openings: tuple[Opening, ...]


def opening_path(token: Path) -> Path:
    return token.with_name(f"{token.name.removesuffix('.token')}.opening")


def write_mandate(path: Path, mandate: Mandate) -> None:
    """The token file may be shown to anyone. The opening beside it is the secret half."""
    writer.refuse_existing(path, opening_path(path))
    writer.create(opening_path(path), writer.pretty(dump(_Openings(VERSION, mandate.openings))), secret=True)
    writer.create(path, "".join(f"{token}\n" for token in mandate.chain.tokens))


def renew_mandate(path: Path, mandate: Mandate) -> None:
    """The old pair is kept beside the new, since an auditor may need its opening."""
    old, opening = read_chain(path), opening_path(path)
    if (old.agent, old.principal) != (mandate.chain.agent, mandate.chain.principal):
        cause = f"this is the token of {old.agent}, from {old.principal}"
        raise InputError("wrong-agent", cause, "Choose another name.", file=str(path))
    for file in (path, opening):
        if file.exists() and not (kept := file.with_name(f"{file.name}.{old.id[:12]}")).exists():
            writer.create(kept, read_text(file), secret=file == opening)
    writer.update(opening, writer.pretty(dump(_Openings(VERSION, mandate.openings))), secret=True)
    writer.update(path, "".join(f"{token}\n" for token in mandate.chain.tokens))


def read_tokens(path: Path) -> list[str]:
    """Read a token file: one compact JWS a line, root first. Nothing is verified yet."""
    lines = {n: line.strip() for n, line in enumerate(read_text(path).splitlines(), 1) if line.strip()}
    for number, token in (lines or {1: ""}).items():
        try:
            Jws.split(token, Typ.TOKEN).unverified()
        except CheckError as error:
            cause, fix = f"this is not a token ({error.cause})", "Use a file that `token issue` wrote."
            raise InputError("bad-token", cause, fix, file=str(path), line=number) from None
    return list(lines.values())


def read_chain(path: Path) -> Chain:
    tokens = read_tokens(path)
    with _whole(path).blame():
        return Chain.parse(tokens)


def read_openings(path: Path) -> tuple[Opening, ...]:
    with _whole(path).blame():
        return load(_Openings, parse_json(read_text(path))).openings


def read_mandate(path: Path, opening: Path | None = None) -> Mandate:
    chain, opening = read_chain(path), opening or opening_path(path)
    with _whole(opening).blame():
        return Mandate(chain, read_openings(opening))


def read_revocations(path: Path) -> tuple[str, Revocations]:
    text = read_text(path).strip()
    try:
        return text, Revocations.parse(text)
    except CheckError as error:
        cause = f"this is not a sound revocation list ({error.cause})"
        fix = error.fix if error.code == "unknown-version" else "Use a file that `token revoke` wrote."
        raise _whole(path).error("bad-revocations", cause, fix) from None


class RootSpec(FileModel):
    principal: Text
    key: dict[str, Any]
    domains: Annotated[list[Text], Field(min_length=1)]


class TrustSpec(FileModel):
    v: Annotated[int, Field(ge=VERSION, le=VERSION)]
    roots: list[RootSpec]


def read_domains(domains: Iterable[str], place: Place) -> tuple[str, ...]:
    for domain in domains:
        if not re.fullmatch(JID_PATTERN, f"agent@{domain.lower()}") or "*" in domain:
            fix = "Give the part of a JID after the @, like acme.example. There are no wildcards."
            raise place.error("bad-value", f"{brief(domain)} is not a domain", fix)
    return tuple(domain.lower() for domain in domains)


def read_trust(path: Path, revocations: Iterable[Path] = ()) -> Trust:
    data, place = read_document(path)
    if isinstance(data, dict) and "kty" in data:
        raise place.error("wrong-file", "this is a key, not a trust root", "Make the root with `trust export`.")
    trust = build_trust(TrustSpec.parse(data, place), place)
    for file in revocations:
        with _whole(file).blame():
            trust.add_revocations(read_revocations(file)[1])
    return trust


def build_trust(given: TrustSpec, place: Place) -> Trust:
    roots = []
    for index, spec in enumerate(given.roots):
        try:
            key = PublicKey.from_jwk(spec.key)
        except ValueError as error:
            raise place.at("roots", index, "key").error("bad-key", str(error), "Add the root again.") from None
        roots.append(Root(spec.principal, key, read_domains(spec.domains, place.at("roots", index, "domains"))))
    return Trust(roots)


def describe_trust(roots: Iterable[Root]) -> Json:
    return {"v": VERSION, "roots": [dump(root) for root in roots]}
