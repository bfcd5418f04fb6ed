"""Reads YAML or JSON with line numbers.

Every scalar stays text until the field that takes it says what it is. So `no`, `010` and `0.10`
mean what they appear to mean, and money never passes through a float. An alias is counted at its
full size but never copied, so a file is refused as soon as it passes a limit.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from fipa_negotiation.documents.place import Place, Steps
from fipa_negotiation.documents.written import Written, composed, usual_key
from fipa_negotiation.errors import InputError, brief, suggest

MAX_BYTES = 8_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 40

_FAST_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")}
_TOO_DEEP = "too-large", f"it nests over {MAX_DEPTH} levels", "Flatten it."
_NULLS = ("", "~", "null", "Null", "NULL")
_COMMAS = 'Write numbers and dates without commas, or in quotes: 50000.25, "50,000.25".'


class Unquoted(Written):
    """A scalar that was written without quotes."""

    __slots__ = ()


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
    builder = _Builder(events, path, keywords)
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
        return Place(path, {(): mark.line + 1}).error(*_TOO_DEEP)
    cause = f"not valid YAML or JSON: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    there = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
    fix = "Indent with spaces." if re.match(r" *\t", there) else "Check the indentation, brackets and quotes there."
    if re.search(r"[\u201c\u201d\u201e]", there):
        fix = "Use straight quotes in place of curly ones."
    return InputError("bad-syntax", cause, fix, file=str(path), line=mark.line + 1 if mark else None)


@dataclass(frozen=True, slots=True)
class _Anchored:
    value: Any
    values: int
    characters: int
    levels: int


class _Builder:
    def __init__(self, events: Iterator[Any], path: Path, keywords: bool) -> None:
        self._events, self._keywords, self._folder = events, keywords, path.parent
        self._lines: dict[Steps, int] = {}
        self.place = Place(path, self._lines)
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0

    def document(self) -> Any:
        found = []
        for start in self._events:
            if isinstance(start, yaml.DocumentStartEvent):
                if (data := self._build(next(self._events), (), 0)) is not None:
                    found.append(data)
                if len(found) > 1:
                    raise self._error(start, "bad-syntax", "a second document begins here", "Give each its own file.")
        if not found:
            raise Place(self.place.file, {(): 1}).error("empty", "the file is empty", "See docs/files.md.")
        return found[0]

    def _build(self, event: Any, steps: Steps, depth: int) -> Any:
        self._lines.setdefault(steps, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if (known := self._anchors.get(event.anchor)) is None:
                cause = f"*{event.anchor} is an alias, and no anchor of that name ends before it"
                raise self._error(event, "bad-syntax", cause, "Put text that starts with * in quotes.")
            self._count(known.values, known.characters, depth + known.levels, steps)
            return known.value
        if event.tag is not None and event.tag not in _TAGS:  # Dropping it would turn `!allowed` into its opposite.
            cause = "YAML takes a leading ! for a tag, and does not read it as text or as `not`"
            raise self._error(event, "bad-syntax", cause, "Put the whole value in double quotes.")
        values, characters, deepest, self._deepest = self._values, self._characters, self._deepest, depth
        self._count(1, len(getattr(event, "value", "")), depth, steps)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(event, steps, depth + 1)
        else:
            value = self._sequence(event, steps, depth + 1)
        if event.anchor:
            size = self._values - values, self._characters - characters, self._deepest - depth
            self._anchors[event.anchor] = _Anchored(value, *size)
        self._deepest = max(self._deepest, deepest)
        return value

    def _count(self, values: int, characters: int, depth: int, steps: Steps) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self.place.at(*steps[:1]).error(*_TOO_DEEP)
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            cause = f"with its aliases written out, it has over {MAX_VALUES} values or {MAX_BYTES} characters"
            raise self.place.at(*steps[:1]).error("too-large", cause, "Use fewer aliases, or split the file.")

    def _scalar(self, event: Any) -> Any:
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return Written(self._text(event.value))
        return None if event.value in _NULLS else Unquoted(self._text(event.value))

    def _text(self, text: str) -> str:
        if text.isascii():
            return text
        return composed(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), self._folder)

    def _sequence(self, start: Any, steps: Steps, depth: int) -> list[Any]:
        items, events = [], []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._build(event, (*steps, len(items)), depth))
            events.append(event)
        if start.flow_style and (number := _split_number(events)):
            raise self.place.at(*steps).error("bad-value", f"{number} could be one number or two", _COMMAS)
        return items

    def _mapping(self, start: Any, steps: Steps, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if isinstance(key, yaml.ScalarEvent) and key.value == "<<" and not key.style:
                self._merge(merged, steps, depth)
                continue
            name = self._key(key, steps, depth)
            earlier = self._lines.get((*steps, name))
            self._lines[*steps, name] = _line(key)
            if name in own:
                cause = f"this key is already set on line {earlier}"
                raise self.place.at(*steps, name).error("duplicate-key", cause, "Keep one of the two.")
            own[name] = self._build(event := next(self._events), (*steps, name), depth)
            if start.flow_style and name[:1].isdigit() and own[name] is None and not getattr(event, "value", True):
                cause = f"a comma made {brief(name)} a key of its own"  # As in `{max: 50,000}`.
                raise self.place.at(*steps, name).error("unknown-key", cause, _COMMAS)
        return merged | own

    def _key(self, event: Any, steps: Steps, depth: int) -> Written:
        name = self._build(event, steps, depth) if isinstance(event, yaml.AliasEvent) or event.anchor else None
        if isinstance(event, yaml.ScalarEvent):
            self._count(0, len(event.value), depth, steps)
            name = self._text(event.value)
        if not isinstance(name, str):
            raise self.place.at(*steps).error("bad-syntax", "a key is not text", "Write `name: value`.")
        return Written(usual_key(name) if self._keywords and depth == 1 else name)

    def _merge(self, merged: dict[str, Any], steps: Steps, depth: int) -> None:
        sources = self._build(next(self._events), (*steps, "<<"), depth)
        for source in sources if isinstance(sources, list) else [sources]:
            if not isinstance(source, dict):
                raise self.place.at(*steps).error("bad-syntax", "`<<` needs a mapping", "Remove it.")
            for name, value in source.items():
                merged.setdefault(name, value)

    def _error(self, event: Any, code: str, cause: str, fix: str) -> InputError:
        return Place(self.place.file, {(): _line(event)}).error(code, cause, fix)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _split_number(items: list[Any]) -> str | None:
    """In `[1,000]` or `[1,500, 2,500]` a comma was meant to group digits. In `[100,200,300]` none was."""
    tight = {(a, b): b.start_mark.index - a.end_mark.index == 1 for a, b in pairwise(items)}
    spaced = not all(tight.values())
    for (a, b), close in tight.items():
        if close and all(isinstance(one, yaml.ScalarEvent) and not one.style for one in (a, b)):
            number = re.fullmatch(r"[-+]?[1-9]\d{0,2},(\d)\d\d(\.\d+)?", f"{a.value},{b.value}")
            if number and (number[1] == "0" or spaced):
                return number[0]
    return None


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
