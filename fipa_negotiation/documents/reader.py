"""Reads YAML or JSON with line numbers.

Every scalar stays text until the field that takes it says what it is. So `no`, `010` and `0.10`
mean what they appear to mean, and money never passes through a float.
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from fipa_negotiation.documents.builder import TOO_DEEP, Builder
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Unquoted, Written
from fipa_negotiation.errors import InputError, suggest

MAX_BYTES = 8_000_000
_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        near = [p.name for p in path.parent.glob("*")] if path.parent.is_dir() else []
        fix = hint if (hint := suggest(path.name, near)).startswith("Did") else "Check the path."
        raise InputError("no-file", "there is no such file", fix, file=str(path)) from None
    except OSError as error:
        cause = f"cannot read it ({error.strerror})"
        raise InputError("unreadable", cause, "Name a file that you may read.", file=str(path)) from None
    if len(data) > MAX_BYTES:
        raise InputError("too-large", f"it is over {MAX_BYTES} bytes", "Check the path.", file=str(path))
    return data


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    data = read_bytes(path)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause, fix = "this is not UTF-8 text", "Save the file as UTF-8."
        raise InputError("bad-encoding", cause, fix, file=str(path), line=line) from None


def read_document(path: Path) -> tuple[Any, Place]:
    """The keys at the top of any file are keywords, and tell what kind of file it is. They come in lower case."""
    return parse_document(read_text(path), path, keywords=True)


def parse_document(text: str, path: Path, *, keywords: bool = False) -> tuple[Any, Place]:
    if text.lstrip().startswith("{"):
        text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not.
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        place = Place(path, {(): text.count("\n", 0, control.start()) + 1})
        raise place.error("bad-syntax", "it holds a control character", "Remove it, and save the file as UTF-8.")
    # libyaml refuses the surrogate pairs that JSON writes for characters beyond 16 bits.
    events = yaml.parse(text, yaml.SafeLoader if re.search(r"\\u[dD][89a-fA-F]", text) else _FAST_LOADER)
    builder = Builder(events, path, keywords)
    try:
        return builder.document(), builder.place
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> InputError:
    if odd := re.search(r"(?m)(^ *|:)\xa0", text):
        line, fix = text.count("\n", 0, odd.end()) + 1, "Replace it with an ordinary space."
        return InputError("bad-syntax", "there is a non-breaking space here", fix, file=str(path), line=line)
    mark = error.problem_mark or error.context_mark
    if mark and "nesting depth" in str(error.problem):  # libyaml looks ahead, and may meet a limit of its own first.
        return Place(path, {(): mark.line + 1}).error(*TOO_DEEP)
    cause = f"not valid YAML or JSON: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    there = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
    fix = "Indent with spaces." if re.match(r" *\t", there) else "Check the indentation, brackets and quotes there."
    if re.search(r"[\u201c\u201d\u201e]", there):
        fix = "Use straight quotes in place of curly ones."
    if re.search(r"(?m)^\s*(//|/\*|```)", text):
        fix = "Remove each line that starts with //, /* or ```. A comment starts with #."
    return InputError("bad-syntax", cause, fix, file=str(path), line=mark.line + 1 if mark else None)


def typed(value: Any) -> Any:
    """Give unquoted scalars their JSON types, for values that no field describes."""
    if isinstance(value, dict):
        return {str(key) if isinstance(key, Written) else key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return str(value) if isinstance(value, Written) else value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?(0|[1-9](_?\d){0,30})", value):
        return int(value)
    if re.fullmatch(r"[-+]?((\d(_?\d)*\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)", value):
        return float(value)
    return str(value)
