"""Walks a journal or an export in order, checking the hash chain, and names the entry at fault."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.store.entry import GENESIS, Entry, read_line
from fipa_negotiation.store.journal import Row

_FIX = "Get an unaltered copy of the record."


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Make any fault in a record a failed check that names where it is."""
    try:
        yield
    except (CheckError, InputError) as error:
        fix = error.fix if error.code in ("untrusted", "unknown-version") else _FIX
        raise CheckError(error.code, f"{subject}: {error.cause}", fix) from None
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError, RuntimeError):
        # Whoever holds a record can give sound hashes to any nonsense.
        raise CheckError("malformed", f"{subject}: its data does not fit its kind or its place", _FIX) from None


def at_entry(number: int) -> AbstractContextManager[None]:
    return about(f"entry {number}")


def walk(rows: Iterable[Row]) -> Iterator[tuple[Entry, Row]]:
    head = GENESIS
    for number, row in enumerate(rows, 1):
        with at_entry(number):
            entry = read_line(row[0])
            if entry.entry != number:
                raise CheckError("out-of-order", f"it is missing or moved; entry {entry.entry} stands in its place")
            if entry.prev != head:
                raise CheckError("broken-chain", f"it does not follow entry {number - 1}; one of the two was rewritten")
            if number == 1 and entry.kind != "start":
                raise CheckError("malformed", "a record begins with a start entry")
        head = entry.hash
        yield entry, row
