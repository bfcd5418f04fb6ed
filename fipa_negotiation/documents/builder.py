"""Builds a document's data from YAML's events, with the line of each part.

An alias is counted at its full size but never copied, so a file is refused as soon as it passes a limit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from fipa_negotiation.documents.numbers import comma_groups_digits
from fipa_negotiation.documents.place import Place, Steps
from fipa_negotiation.documents.written import Unquoted, Written, composed, usual_key
from fipa_negotiation.errors import InputError, brief

MAX_CHARACTERS = 8_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 40

_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map")}
TOO_DEEP = "too-large", f"it nests over {MAX_DEPTH} levels", "Flatten it."
_NULLS = ("", "~", "null", "Null", "NULL")
_COMMAS = 'Write numbers and dates without commas, or in quotes: 50000.25, "50,000.25".'


@dataclass(frozen=True, slots=True)
class _Anchored:
    value: Any
    values: int
    characters: int
    levels: int


class Builder:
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
            if (known := self._anchors.get(str(event.anchor))) is None:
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
            raise self.place.at(*steps[:1]).error(*TOO_DEEP)
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            cause = f"with its aliases written out, it has over {MAX_VALUES} values or {MAX_CHARACTERS} characters"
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
        items: list[Any] = []
        events = []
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
    """The first number whose grouping comma YAML took for the end of an item."""
    tight = {(a, b): b.start_mark.index - a.end_mark.index == 1 for a, b in pairwise(items)}
    spaced = not all(tight.values())
    for (a, b), close in tight.items():
        bare = close and all(isinstance(one, yaml.ScalarEvent) and not one.style for one in (a, b))
        if bare and comma_groups_digits(pair := f"{a.value},{b.value}", spaced=spaced):
            return pair
    return None
