"""The principal's newest revocation list.

The books hold it, so it outlasts a restart and an older file, and binds every approver that shares them.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from fipa_negotiation.authority.trust import Revocations, Trust
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.scenario.approver_config import read_own_revocations
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.books import Books

_parse = lru_cache(maxsize=16)(Revocations.parse)


class RevocationWatch:
    """For one thread at a time."""

    def __init__(self, principal_key: PublicKey, files: Sequence[Path], books: Books) -> None:
        self._principal_key, self._books = principal_key, books
        self._stamps: dict[Path, object] = {}
        self.trust = Trust()
        self.number = 0
        """Of the list in force."""
        self.errors: dict[Path, InputError] = {}
        """The files that cannot be used as they are now."""
        self.watch(files)

    def watch(self, files: Sequence[Path]) -> None:
        """Have these read at the next `refresh`, whether or not they seem to have changed."""
        self._stamps, self.errors = dict.fromkeys(files), {}

    def refresh(self) -> None:
        """Take in the files that have changed, and what other processes have left in the books."""
        for path, before in self._stamps.items():
            if (stamp := _stamp(path)) != before:
                self._read(path)
                self._stamps[path] = stamp
        for revocations in map(_parse, self._books.revocations()):
            if revocations.principal_key == self._principal_key and self.trust.is_news(revocations):
                self.trust.add_revocations(revocations)
                self.number = revocations.number

    def take(self, text: str) -> None:
        """A list from anyone, since the principal's signature is all that counts."""
        revocations = Revocations.parse(text)
        if revocations.principal_key != self._principal_key:
            raise CheckError("untrusted", "this list is another principal's", "Send it to that principal's approver.")
        self._keep(text, revocations)
        self.refresh()
        self.trust.add_revocations(revocations)  # Refuses one that is not the list now in force.

    def _read(self, path: Path) -> None:
        try:
            text, revocations = read_own_revocations(path, self._principal_key)
        except InputError as error:
            self.errors[path] = error
            return
        self._keep(text, revocations)
        self.errors.pop(path, None)
        # An older list is harmless, but a rival one holds a revocation that would go unnoticed.
        kept = next(r for r in map(_parse, self._books.revocations()) if r.principal_key == self._principal_key)
        if kept.number == revocations.number and kept != revocations:
            cause = f"another list with the number {kept.number} is in force"
            fix = "Run `token revoke` on the principal's newest list."
            self.errors[path] = InputError("stale-revocations", cause, fix, file=str(path))

    def _keep(self, text: str, revocations: Revocations) -> None:
        self._books.keep_revocations(self._principal_key.fingerprint, revocations.number, text)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError as error:
        return error.errno
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
