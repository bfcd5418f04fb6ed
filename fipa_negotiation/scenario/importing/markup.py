"""XML as Genius's lenient parser takes it. No entity is ever expanded, and nothing outside the file is read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler

from fipa_negotiation.documents.builder import MAX_DEPTH
from fipa_negotiation.documents.reader import read_bytes
from fipa_negotiation.scenario.importing.origin import Origin

_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_ENCODING = re.compile(rb"""\s*<\?xml\s[^<>]*encoding\s*=\s*["']([\w.-]+)""")
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_VALUE = r"""=\s*("[^"]*"|'[^']*')"""


@dataclass(frozen=True)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)

    def get(self, name: str) -> str | None:
        return self.attributes.get(name)

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def outline(self, tag: str) -> Iterator["Element"]:
        """Those at any depth, in the order of the file, but never from inside an issue."""
        for child in self.children:
            if child.tag == tag:
                yield child
            if child.tag != "issue":
                yield from child.outline(tag)


def read_markup(origin: Origin) -> str:
    """The file's text, less its declaration."""
    text = _decode(read_bytes(origin.path), origin)
    if any(found.start() for found in _DECLARATION.finditer(text)):
        origin.note("an XML declaration that is not at the start is skipped")
    return _DECLARATION.sub(_blank, text)


def root_tag(text: str) -> str | None:
    """Found without parsing, so that a broken profile still holds its place among the others."""
    found = re.search(r"<([A-Za-z_][\w.:-]*)", _COMMENT.sub("", text))
    return found[1] if found else None


def parse_markup(text: str, origin: Origin) -> Element:
    with suppress(SAXParseException):
        return _parse(text, origin)
    try:
        return _parse(_mend(text, origin), origin)
    except SAXParseException as error:
        cause, fix = f"not valid XML: {error.getMessage()}", "Check the tags and quotes there."
        raise origin.error("bad-syntax", cause, fix, error.getLineNumber()) from None


def _decode(data: bytes, origin: Origin) -> str:
    encodings: list[str] = [json.detect_encoding(data)]
    if (declared := _ENCODING.match(data)) and not declared[1].lower().startswith(b"utf"):
        encodings.insert(0, declared[1].decode())
    for encoding in encodings:
        with suppress(UnicodeError, LookupError):
            return data.decode(encoding)
    origin.note("it is not UTF-8, and is read as Windows-1252")
    return data.decode("cp1252", "replace")


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _mend(text: str, origin: Origin) -> str:
    """Each repair keeps every line where it was."""

    def escape(value: re.Match[str]) -> str:
        # Over several lines, it is more likely a quote that was never closed.
        return value[0] if "\n" in value[1] else value[0].replace("<", "&lt;")

    repairs: list[tuple[str, str, Any]] = [
        ("a bare & is read as text", r"&(?!(amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)", "&amp;"),
        ("a < inside quotes is read as text", _VALUE, escape),
        ("attributes with no space between them are parted", rf"{_VALUE}(?=([A-Za-z_]?))", _part),
        ("control characters are read as spaces", r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " "),
    ]
    text = _COMMENT.sub(_blank, text)
    for repair, pattern, replacement in repairs:
        if (mended := re.sub(pattern, replacement, text)) != text:
            origin.note(repair)
            text = mended
    return text


def _part(value: re.Match[str]) -> str:
    return f"{value[0]} " if value[2] else value[0]


class _Builder(ContentHandler):
    def __init__(self, origin: Origin) -> None:
        super().__init__()
        self._origin = origin
        self.open = [Element("", {}, 0)]

    def setDocumentLocator(self, locator: Any) -> None:
        self._position = locator

    def startElement(self, name: str, attrs: Any) -> None:
        element = Element(name, dict(attrs), self._position.getLineNumber())
        if len(self.open) > MAX_DEPTH:
            raise self._origin.error("too-large", "it nests too deeply", "Flatten it.", element.line)
        self.open[-1].children.append(element)
        self.open.append(element)

    def endElement(self, name: str) -> None:
        self.open.pop()


def _parse(text: str, origin: Origin) -> Element:
    from defusedxml import DefusedXmlException
    from defusedxml.sax import parseString

    builder = _Builder(origin)
    try:
        parseString(text.encode(errors="replace"), builder)
    except DefusedXmlException:
        cause = "its DOCTYPE declares an entity or names another file, and neither is ever expanded"
        raise origin.error("xml-entity", cause, "Write the text out, and remove the DOCTYPE.") from None
    return builder.open[0].children[0]
