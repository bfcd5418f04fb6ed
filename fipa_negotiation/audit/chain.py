"""Walks a journal or an export in order, checking the hash chain, and names the entry at fault."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager

from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.store.entry import GENESIS, Entry, read_line
from fipa_negotiation.store.journal import Row

GET_A_COPY = "Get an unaltered copy of the record."

# Whoever holds a record can give sound hashes to any nonsense.
FAULTS = CheckError, InputError, LookupError, TypeError, ValueError, AttributeError, AssertionError, RuntimeError


def placed(fault: Exception, subject: str) -> CheckError:
    """Any fault in a record as a failed check that names where it is."""
    if not isinstance(fault, CheckError | InputError):
        return CheckError("malformed", f"{subject}: its data does not fit its kind or its place", GET_A_COPY)
    fix = fault.fix if fault.code in ("untrusted", "unknown-version") else GET_A_COPY
    return CheckError(fault.code, f"{subject}: {fault.cause}", fix)


@contextmanager
def about(subject: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise placed(error, subject) from None


def at_entry(number: int) -> AbstractContextManager[None]:
    return about(f"entry {number}")


def walk(rows: Iterable[Row]) -> Iterator[tuple[Entry, Row]]:
    head = GENESIS
    for number, row in enumerate(rows, 1):
        try:  # `at_entry` would cost a fifth as much as reading the line.
            entry = read_line(row[0])
            if entry.entry != number:
                raise CheckError("out-of-order", f"it is missing or moved; entry {entry.entry} stands in its place")
            if entry.prev != head:
                raise CheckError("broken-chain", f"it does not follow entry {number - 1}; one of the two was rewritten")
            if number == 1 and entry.kind != "start":
                raise CheckError("malformed", "a record begins with a start entry")
        except FAULTS as error:
            raise placed(error, f"entry {number}") from None
        head = entry.hash
        yield entry, row
