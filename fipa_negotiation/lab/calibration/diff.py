"""Spells changes to a YAML or JSON file as a unified diff. Comments, order and layout stay as they are.

A diff is given only if the changed text reads back as the old data with these changes and no others.
"""

import difflib
import json
import os
import re
from pathlib import Path
from typing import Any
from unicodedata import normalize

import yaml

from fipa_negotiation.documents.place import Steps
from fipa_negotiation.documents.written import squashed

Changes = dict[Steps, float | str]
_SHARED = "the settings share a YAML anchor with others"


class NoDiffError(Exception):
    pass


def diff_of(file: Path | None, changes: Changes) -> str:
    if file is None:
        raise NoDiffError("the settings are in no YAML or JSON file")
    try:
        before = after = file.read_bytes().decode()
        expected = _data(before)
        for usual, value in changes.items():
            steps = _as_written(expected, usual)
            after, spelt = _set(after, steps, value)
            _put(expected, steps, spelt)
        if _data(after) != expected:
            raise NoDiffError(_SHARED)
    except UnicodeDecodeError:
        raise NoDiffError("the file is not UTF-8") from None
    except yaml.YAMLError:
        raise NoDiffError(_SHARED) from None
    name = os.path.relpath(file)
    name += "\t" * (" " in name)  # Without it, `patch` ends a name at its first space.
    lines = difflib.unified_diff(_lines(before), _lines(after), name, name)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _is_json(text: str) -> bool:
    return text.lstrip("\ufeff \t\r\n").startswith("{")


def _untabbed(text: str) -> str:
    return text.replace("\t", " ") if _is_json(text) else text


def _data(text: str) -> Any:
    """Every scalar as text, and every alias as a copy."""
    return json.loads(json.dumps(yaml.load(_untabbed(text), yaml.BaseLoader)))


def _as_written(data: Any, steps: Steps) -> Steps:
    """A file may spell a key in its own way."""
    written = []
    for step in steps:
        if isinstance(data, dict) and step not in data:
            step = next((key for key in data if squashed(normalize("NFC", key)) == squashed(str(step))), step)
        written.append(step)
        data = (
            data[step]
            if isinstance(data, list) and isinstance(step, int)
            else isinstance(data, dict) and data.get(step)
        )
    return tuple(written)


def _put(data: Any, steps: Steps, spelt: str) -> None:
    for step in steps[:-1]:
        if isinstance(data, dict) and not isinstance(held := data.get(step, ""), dict | list):
            data[step] = {} if held in ("", "~", "null") else {"use": held}
        data = data[step]
    data[steps[-1]] = spelt


def _set(text: str, steps: Steps, value: float | str) -> tuple[str, str]:
    """The new text, and how the value is spelt in it."""
    node, rest = _descend(yaml.compose(_untabbed(text), yaml.SafeLoader), steps)
    start, end, quoted = node.start_mark.index, node.end_mark.index, _is_json(text)
    percent = not rest and node.value.strip().endswith("%")
    nested: Any = f"{float(value) * 100:.4g}%" if percent else value
    spelt = _flow(nested, quoted=False)
    for step in reversed(rest):
        nested = {step: nested}
    if not (isinstance(node, yaml.MappingNode) and node.value):
        if rest and node.tag.endswith(":str"):  # A strategy that was named with no params.
            nested = {"use": node.value} | nested
        return text[:start] + " " * (start == end) + _flow(nested, quoted) + text[end:], spelt
    if len(rest) > 1 and any(key.tag.endswith(":merge") for key, _ in node.value):
        raise NoDiffError(_SHARED)
    last = node.value[-1][0].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    fresh_line = not text[last.index - last.column : last.index].strip() or not node.flow_style
    between = "," * bool(node.flow_style) + (newline + " " * last.column if fresh_line else " ")
    return text[: last.index] + _flow(nested, quoted)[1:-1] + between + text[last.index :], spelt


def _descend(node: Any, steps: Steps) -> tuple[Any, Steps]:
    """The deepest node on the way that exists, and the steps that remain."""
    for depth, step in enumerate(steps):
        if isinstance(node, yaml.ScalarNode):
            return node, steps[depth:]
        inner = (
            dict(enumerate(node.value)) if isinstance(node, yaml.SequenceNode) else {k.value: v for k, v in node.value}
        )
        if step not in inner:
            return node, steps[depth:]
        node = inner[step]
    return node, ()


def _flow(value: Any, quoted: bool) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key, quoted)}: {_flow(inner, quoted)}" for key, inner in value.items()) + "}"
    if isinstance(value, str):
        return json.dumps(value) if quoted else value
    return f"{value:.10f}".rstrip("0").rstrip(".")
