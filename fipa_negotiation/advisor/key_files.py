"""Where the advisor's own key is kept, and how a key that it is to trust is read."""

import os
import re
from contextlib import suppress
from pathlib import Path

from fipa_negotiation.authority.files import read_key, read_public_key, write_key
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import UnavailableError, brief
from fipa_negotiation.signing.keys import PrivateKey, PublicKey

KeySource = str | os.PathLike[str]


def data_folder(given: Path | None) -> Path:
    return given or Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "fipa-negotiation"


def key_path(given: KeySource | None, data: Path | None = None) -> Path:
    return data_folder(data) / "advisor.key" if given is None else Path(given)


def own_key(given: KeySource | None) -> PrivateKey:
    """It is made if it is missing. Two processes that start together end up with the same one."""
    if not os.path.lexists(path := key_path(given)):
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        try:
            write_key(draft, PrivateKey.generate())
            with suppress(FileExistsError):
                os.link(draft, path)
            draft.unlink()
        except OSError as error:
            cause = f"cannot keep a key in {path} ({error.strerror})"
            raise UnavailableError("no-key", cause, "Name a file in a folder that you may write to.") from None
    return read_key(path)


def trusted_key(given: KeySource, place: Place) -> PublicKey:
    """64 hex digits, or a key file."""
    if re.fullmatch("[0-9a-fA-F]{64}", text := os.fspath(given).strip()):
        return PublicKey(bytes.fromhex(text))
    if not os.path.isfile(text):
        fix = "Give the 64 hex digits that the issuer's /pubkey shows, or a .pub file."
        raise place.error("bad-key", f"{brief(text)} is neither a key nor a file", fix)
    return read_public_key(Path(text))
