"""Text that a person wrote in a file. Only such text is read leniently, so the wire and the APIs stay strict."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any


class Written(str):
    """A key, a scalar or a cell of a file."""

    __slots__ = ()


class Unquoted(Written):
    """A scalar that was written without quotes."""

    __slots__ = ()


def squashed(key: str) -> str:
    """What all spellings of a keyword share: `reply_timeout`, `Reply Timeout`, `reply-timeout`, `replyTimeout`."""
    return re.sub(r"[\s_-]+", "", key).casefold()


def usual_key(key: str) -> str:
    """For a key that is a keyword, where it is not yet known of which model."""
    return re.sub(r"[\s-]+", "_", key.lower())


def as_keyword(key: str, keywords: Iterable[str]) -> str:
    """The keyword that a key of a file stands for, or else the key."""
    if not isinstance(key, Written) or key in (keywords := list(keywords)):
        return key
    return next((word for word in keywords if squashed(word) == squashed(key)), key)


def typed_name(name: str | None, known: Collection[str]) -> str | None:
    """A name from a file is composed, and one that is typed or pasted may not be."""
    return name if name is None or name in known else unicodedata.normalize("NFC", name)


def composed(text: str, folder: Path) -> str:
    """An accent has two spellings that look the same. A name gets the composed one, and a path the one on the disk."""
    if text.isascii():
        return text
    usual = unicodedata.normalize("NFC", text)
    if "." in text or "/" in text:
        forms = dict.fromkeys((text, usual, unicodedata.normalize("NFD", text)))
        # A plug-in's class follows a colon, and a store may be yet to be made in its folder.
        for part in (_before_colon, os.path.dirname):
            for form in forms if len(forms) > 1 else ():
                if not (path := part(form)).isascii() and os.path.exists(folder / path):
                    return form
    return usual


def _before_colon(text: str) -> str:
    return text.partition(":")[0]


def map_text(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of plain data, with each key and each text changed."""
    if type(data) is dict:
        return {map_text(key, change): map_text(value, change) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(map_text(item, change) for item in data)
    return change(data) if type(data) is str else data
