"""One line of a journal.

An entry is a line of JSON that ends in the hash of its own bytes, and names the hash of the line
before. Private data stays beside the line, which holds only its salted hash.
"""

import os
from dataclasses import dataclass, field
from json.encoder import encode_basestring_ascii as _quote
from typing import Any, Literal, NamedTuple

from fipa_negotiation.errors import CheckError
from fipa_negotiation.wire import (
    ConversationId,
    Count,
    Digest,
    Instant,
    Json,
    Record,
    digest,
    format_instant,
    load,
    parse_json,
    to_json,
)

Kind = Literal[
    "start",
    "hello",
    "opened",
    "event",
    "received",
    "sent",
    "control",
    "enquiry",
    "refused",
    "plain-in",
    "plain-out",
    "answer",
    "exception",
    "review",
    "ruling",
    "misconduct",
    "certificate",
    "plain-deal",
    "completion",
    "outcome",
    "closed",
    "checkpoint",
]
GENESIS = "0" * 64
_HASH_LENGTH = len(',"hash":""}') + 64


@dataclass(frozen=True, slots=True)
class Entry(Record):
    entry: Count
    prev: Digest
    time: Instant
    kind: Kind
    hash: Digest
    conversation: ConversationId | None = None
    jws: str | None = None
    data: dict[str, Any] = field(default_factory=dict)
    private: Digest | None = None


class Draft(NamedTuple):
    """An entry that has no place in the chain yet."""

    kind: Kind
    time: float
    conversation: str | None = None
    jws: str | None = None
    data: Json | None = None
    private: Json | None = None


def write_line(draft: Draft, number: int, prev: str) -> tuple[str, str, str | None]:
    """Return the line, its hash, and the private text that goes beside it."""
    body = f'{{"entry":{number},"prev":"{prev}","time":"{format_instant(draft.time)}","kind":"{draft.kind}"'
    if draft.conversation:
        body += f',"conversation":{_quote(draft.conversation)}'
    if draft.jws:
        body += f',"jws":"{draft.jws}"'  # Made or admitted here, so only base64url and dots.
    if draft.data:
        body += f',"data":{to_json(draft.data)}'
    private = None
    if draft.private is not None:
        private = f'{{"salt":"{os.urandom(16).hex()}","data":{to_json(draft.private)}}}'
        body += f',"private":"{digest(private)}"'
    head = digest(body + "}")
    return f'{body},"hash":"{head}"}}', head, private


def read_line(line: str) -> Entry:
    entry = load(Entry, parse_json(line.encode(errors="surrogatepass")))
    if not line.endswith(f',"hash":"{entry.hash}"}}') or digest(f"{line[:-_HASH_LENGTH]}}}") != entry.hash:
        raise CheckError("edited", "its bytes do not match its hash")
    return entry


def read_private(entry: Entry, text: str | None) -> Json:
    if (None if text is None else digest(text)) != entry.private:
        raise CheckError("edited", "its private data does not match its hash")
    data: Json = {} if text is None else parse_json(text.encode(errors="surrogatepass"))["data"]
    return data
