"""An outside file while it is read. Each error and each repair names it."""

import re
import warnings
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from fipa_negotiation.errors import InputError, NegotiationWarning, brief

MAX_NAME, MAX_VALUE = 100, 200  # What an ontology allows.
_NUMBER = re.compile(r"[-+]?(\d{1,30}(\.\d*)?|\.\d+)([eE](-\d{1,3}|\+?0*[12]?\d))?", re.ASCII)


@dataclass(frozen=True)
class Origin:
    """Repairs are held back until `warn`, so that a file which ends up unused is never complained of."""

    path: Path
    repairs: dict[str, list[str]] = field(default_factory=dict)
    """What was done, and to which things."""

    def note(self, repair: str, subject: str | None = None) -> None:
        self.repairs.setdefault(repair, []).extend([] if subject is None else [subject])

    def warn(self) -> None:
        for repair, subjects in self.repairs.items():
            where = f": {listing(list(dict.fromkeys(subjects)))}" if subjects else ""
            warnings.warn(f"{self.path}: {repair}{where}.", NegotiationWarning, stacklevel=2)

    def error(self, code: str, cause: str, fix: str, line: int | None = None) -> InputError:
        return InputError(code, cause, fix, file=str(self.path), line=line)

    def number(self, raw: object, what: str, line: int | None = None) -> Decimal:
        if raw is None:
            raise self.error("missing-key", f"{what} is missing", "Add it.", line)
        if not _NUMBER.fullmatch(text := str(raw).strip()):
            fix = "Write a number with a decimal point and no commas, like 0.25."
            raise self.error("bad-value", f"{what} is {brief(text)}", fix, line)
        return Decimal(text)

    def share(self, number: float, what: str, line: int | None = None) -> float:
        """A number from 0 to 1, give or take the rounding of the program that wrote it."""
        if not -1e-9 <= number <= 1 + 1e-9:
            raise self.error("bad-value", f"{what} is {number:g}", "Use a number from 0 to 1.", line)
        return min(max(number, 0.0), 1.0)

    def name(self, raw: str, taken: Container[str] = (), limit: int = MAX_NAME) -> str:
        """The nearest thing to `raw` that an ontology allows and that is not yet taken."""
        name = stem = tidy(raw)[:limit].rstrip() or "unnamed"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem[: limit - 10].rstrip()} ({number})"
        if name != raw and name == raw.strip():
            self.note("outer white space is removed", brief(raw))
        elif name != raw:
            self.note(
                "a name that is empty, too long, unprintable or taken is changed", f"{brief(raw)} to {brief(name)}"
            )
        return name

    def values(self, written: Iterable[str], term: str) -> dict[str, str]:
        """Each discrete value as it was written, and its name in the term."""
        values: dict[str, str] = {}
        taken: set[str] = set()
        for value in written:
            if value in values:
                self.note("a value that is listed twice counts once", f"{brief(value)} of {term}")
            else:
                values[value] = self.name(value, taken, MAX_VALUE)
                taken.add(values[value])
        return values


def tidy(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text).strip()


def listing(names: list[str], most: int = 4) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
