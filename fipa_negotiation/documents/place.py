"""A position in a user's file, so that an error can name its file, line and field."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from fipa_negotiation.documents.written import squashed
from fipa_negotiation.errors import InputError, NegotiationError

Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """With no file, it names an argument of a function or a command."""

    file: Path | None = None
    lines: Mapping[Steps, int] = field(default_factory=dict)
    steps: Steps = ()
    base: Path | None = None
    """For a copy of a file: the folder of the original."""

    def at(self, *steps: str | int) -> Self:
        return replace(self, steps=self.steps + steps)

    @property
    def folder(self) -> Path:
        """What relative paths in the file are relative to."""
        return self.base or (self.file.parent if self.file else Path())

    @property
    def name(self) -> str:
        return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in self.steps).removeprefix(".")

    def error(self, code: str, cause: str, fix: str) -> InputError:
        enclosing = (self.steps[:length] for length in range(len(self.steps), -1, -1))
        line = next(filter(None, map(self._line, enclosing)), None)
        file = str(self.file) if self.file else None
        return InputError(code, cause, fix, file=file, line=line, field=self.name or None, steps=self.steps)

    def existing(self, file: str | Path) -> Path:
        """The file that is named here."""
        if not os.path.isfile(path := self.folder / file):
            cause = f"there is no file {str(path)[:500]}"
            raise self.error("no-file", cause, "The path is relative to the file that names it.")
        return path

    def _line(self, steps: Steps) -> int | None:
        """A file may spell a keyword in its own way."""
        if steps in self.lines:
            return self.lines[steps]
        wanted = [squashed(str(step)) for step in steps]
        as_deep = (other for other in self.lines if len(other) == len(steps))
        alike = (other for other in as_deep if all(squashed(str(a)) == b for a, b in zip(other, wanted, strict=True)))
        return next(map(self.lines.get, alike), None)

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Give this place to any error that has none yet."""
        try:
            yield
        except NegotiationError as error:
            if isinstance(error, InputError) and (error.file or error.field):
                raise
            raise self.error(error.code, error.cause, error.fix or "Correct or replace it.") from None
