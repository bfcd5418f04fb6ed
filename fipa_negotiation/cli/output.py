"""Printing and exit codes. With --json, standard output is one JSON document and all else goes to standard error."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import IO, Annotated, Any, TextIO

import typer

from fipa_negotiation.errors import InputError, NegotiationError, NegotiationWarning, UnavailableError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def group(description: str) -> typer.Typer:
    # Plain help text, since formatting it with rich would double the time that --help takes.
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


class Output:
    def __init__(self, as_json: bool, stdout: TextIO) -> None:
        from rich.console import Console

        self.as_json, self._stdout = as_json, stdout
        self.console = Console(file=sys.stderr if as_json else stdout, highlight=False, soft_wrap=True)
        # A reader that has gone, such as `head`, must not stop a negotiation half way.
        self.console.on_broken_pipe = partial(_discard, self.console.file)  # type: ignore[method-assign]

    def say(self, *parts: str | tuple[str, str]) -> None:
        """Print a line of plain and styled parts. No text is ever read as markup or as a control code."""
        from rich.text import Text

        styled = [(part, "") if isinstance(part, str) else part for part in parts]
        encoding = self.console.encoding
        tamed = ((_tame(text).encode(encoding, "replace").decode(encoding), style) for text, style in styled)
        self.console.print(Text.assemble(*tamed))

    def result(self, data: dict[str, Any]) -> None:
        if self.as_json:
            print(json.dumps(data, indent=2), file=self._stdout, flush=True)


def _discard(stream: IO[str]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _tame(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _as_ours(error: OSError) -> NegotiationError:
    cause, file = error.strerror or str(error), error.filename and str(error.filename)
    if isinstance(error, FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError):
        return InputError("bad-path", cause, "Check the path.", file=file)
    return UnavailableError("system", f"{file}: {cause}" if file else cause, "Check the disk's space and permissions.")


def describe_error(error: NegotiationError) -> dict[str, Any]:
    return {key: getattr(error, key, None) for key in ("code", "cause", "fix", "file", "line", "field")}


def print_error(error: NegotiationError) -> None:
    print(f"error: {_tame(str(error))}", file=sys.stderr)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if issubclass(category, NegotiationWarning):
            print(f"warning: {_tame(str(message))}", file=sys.stderr)
        else:
            usual(message, category, *where)

    with warnings.catch_warnings():
        usual, warnings.showwarning = warnings.showwarning, show  # type: ignore[assignment]
        yield


@contextmanager
def command(as_json: bool = False) -> Iterator[Output]:
    output = Output(as_json, sys.stdout)
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout), _plain_warnings():  # A plug-in may print.
            yield output
    except BrokenPipeError:
        _discard(sys.stdout)
        raise typer.Exit(141) from None
    except (NegotiationError, OSError) as raised:
        error = _as_ours(raised) if isinstance(raised, OSError) else raised
        print_error(error)
        output.result({"error": describe_error(error)})
        raise typer.Exit(error.exit_code) from None
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        output.result({"error": describe_error(NegotiationError("interrupted", "it was interrupted"))})
        raise typer.Exit(130) from None
