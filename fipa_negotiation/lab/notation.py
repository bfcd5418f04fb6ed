"""Lists, values and strategies as they are written on a command line. A value means what it would in a file."""

import re
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import parse_document
from fipa_negotiation.documents.written import Unquoted
from fipa_negotiation.errors import InputError, brief

_TOKENS = re.compile(r"""(?<![\w.])"[^"]*"|(?<![\w.])'[^']*'|.""", re.DOTALL)


def split_list(text: str, place: Place) -> list[str]:
    """Split at the commas that are outside all brackets and quotes."""
    items, depth = [""], 0
    for token in _TOKENS.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    if depth:
        raise place.error("bad-syntax", f"the brackets of {brief(text)} do not match", "Close each one.")
    if not all(item.strip() for item in items):
        raise place.error("bad-syntax", f"{brief(text)} has an empty item", "Separate the items by single commas.")
    return [item.strip() for item in items]


def read_value(text: str, place: Place) -> Any:
    if not text.startswith(("[", "{", '"', "'")):
        return None if text in ("null", "~") else Unquoted(text)
    try:
        return parse_document(text, Path())[0]
    except InputError as error:
        raise place.error(error.code, f"in {brief(text)}, {error.cause}", error.fix) from None


def read_strategy(given: object, place: Place) -> Any:
    """`name(key=value, ...)` becomes `{use: name, params: {key: value}}`. Anything else stays as it is."""
    if not isinstance(given, str) or not (call := re.fullmatch(r"(.*?[^\s/])\s*\(([^()]*)\)", given.strip())):
        return given
    params: dict[str, Any] = {}
    for item in split_list(call[2], place) if call[2].strip() else ():
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (equals and value) or key in params:
            fix = "Give each param once and by name, like boulware(beta=0.1)."
            raise place.error("bad-syntax", f"{brief(item)} does not fit in {brief(given)}", fix)
        params[key] = read_value(value, place)
    return {"use": call[1], "params": params}


def label(given: object) -> str:
    """A value or a strategy, as it would be written on a command line."""
    if isinstance(given, type):
        return given.__name__
    if isinstance(given, dict) and "use" in given and given.keys() <= {"use", "params"}:
        params = ", ".join(f"{key}={label(value)}" for key, value in (given.get("params") or {}).items())
        return label(given["use"]) + (f"({params})" if params else "")
    if isinstance(given, dict):
        return "{" + ", ".join(f"{key}: {label(value)}" for key, value in given.items()) + "}"
    if isinstance(given, list | tuple):
        return "[" + ", ".join(map(label, given)) + "]"
    if given is None or isinstance(given, bool):
        return {None: "null", True: "true", False: "false"}[given]
    return re.sub(r" at 0x[0-9a-f]+", "", str(given).strip())
