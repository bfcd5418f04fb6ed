"""Every error has a stable code for programs, and a cause and a fix for people."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar


class NegotiationError(Exception):
    """The base of every error that this library raises on purpose."""

    exit_code: ClassVar[int] = 1

    def __init__(self, code: str, cause: str, fix: str = "") -> None:
        super().__init__(code, cause, fix)
        self.code, self.cause, self.fix = code, cause, fix

    def __str__(self) -> str:
        return f"[{self.code}] {_sentence(self.cause)} {self.fix}".rstrip()


class CheckError(NegotiationError):
    """A signature, token, message or record did not pass a check."""


class InputError(NegotiationError):
    """A file or an argument is wrong. `file`, `line` and `field` say where, as far as that is known."""

    exit_code = 2

    def __init__(
        self,
        code: str,
        cause: str,
        fix: str = "",
        *,
        file: str | None = None,
        line: int | None = None,
        field: str | None = None,
        steps: tuple[str | int, ...] = (),
    ) -> None:
        """`steps` are the keys and indices that `field` spells."""
        super().__init__(code, cause, fix)
        self.file, self.line, self.field, self.steps = file, line, field, steps

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        where = "".join(f"{part}: " for part in (place, self.field) if part)
        return f"[{self.code}] {where}{_sentence(self.cause)} {self.fix}".rstrip()


class UnavailableError(NegotiationError):
    """A server, a program or the disk failed."""

    exit_code = 3


class NegotiationWarning(UserWarning):
    """Something was repaired, left out or looks suspect, and the work went on."""


def is_store_failure(error: BaseException) -> bool:
    return isinstance(error, NegotiationError) and error.code in ("store-failed", "bad-store")


def _sentence(cause: str) -> str:
    return cause if cause.endswith("?") else f"{cause}."


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a name that is not among the known ones."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    return f"Use one of: {', '.join(names.values())}." if names else "Remove it."


def brief(value: object, limit: int = 60) -> str:
    """Quote a value that came from outside: short, and with no control characters."""
    text = repr(value)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
