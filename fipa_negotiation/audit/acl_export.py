"""A record's messages as FIPA ACL. Only what went over the bus comes out, and each signed one keeps its signed form."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from fipa_negotiation.acl.fipa import ACTS, fipa_act
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.acl.strings.model import AclMessage, AgentId
from fipa_negotiation.audit.chain import walk
from fipa_negotiation.audit.narrate import read_payload
from fipa_negotiation.errors import CheckError, InputError, brief
from fipa_negotiation.store.entry import Entry
from fipa_negotiation.store.journal import Row
from fipa_negotiation.wire import digest, format_instant, load, parse_instant

_LISTED = 5


def acl_messages(rows: Iterable[Row], verified: int, conversation: str | None = None) -> Iterator[AclMessage]:
    """The messages in the first `verified` entries, since a running agent may have written more."""
    others: dict[str, None] = {}
    found = False
    for entry, _ in islice(walk(rows), verified):
        if (message := message_of(entry)) is None:
            continue
        # A plain conversation has a second name, our own. A hello is of none, whichever one prompted it.
        if conversation in (None, message.conversation_id, message.conversation_id and entry.conversation):
            found = True
            yield message
        elif message.conversation_id and not found:
            others[message.conversation_id] = None
            if len(others) > _LISTED:
                del others[next(iter(others))]
    if conversation is not None and not found:
        newest = ", ".join(others)
        fix = f"Name one that it holds, such as: {newest}." if others else "It holds none at all."
        raise InputError("unknown-conversation", f"the record holds no conversation {brief(conversation, 120)}", fix)


def message_of(entry: Entry) -> AclMessage | None:
    """The message that an entry holds, if it holds one."""
    if entry.kind in ("plain-in", "plain-out"):
        return _plain(load(PlainMessage, entry.data["message"]))
    return _signed(entry, entry.jws) if entry.jws else None


def _signed(entry: Entry, jws: str) -> AclMessage | None:
    envelope = load(Envelope, read_payload(jws))
    if entry.kind == "hello" and envelope.sender == envelope.receiver:  # It only puts a token on record.
        return None
    refused = {"refused": str(entry.data.get("code"))} if entry.kind == "refused" else {}
    return AclMessage(
        fipa_act(envelope.performative, envelope.content),
        sender=AgentId(envelope.sender),
        receiver=(AgentId(envelope.receiver),),
        # A refused move may hold half of a surrogate pair, which `to_json` cannot write.
        content=json.dumps(envelope.content, separators=(",", ":")),
        language="json",
        ontology=envelope.ontology,
        protocol=envelope.protocol,
        conversation_id=envelope.conversation,
        reply_with=digest(jws),
        in_reply_to=envelope.in_reply_to,
        reply_by=_expiry(envelope),
        user_params={"performative": envelope.performative, **refused, "jws": jws},
    )


def _plain(message: PlainMessage) -> AclMessage:
    reply_by, known = None, message.performative in ACTS
    with suppress(CheckError, OverflowError):
        reply_by = None if (due := message.deadline()) is None else format_instant(due)
    return AclMessage(
        message.performative if known else "inform",
        sender=AgentId(message.sender),
        receiver=(AgentId(message.receiver),),
        content=message.body,
        language=message.language,
        ontology=message.ontology,
        protocol=message.protocol,
        conversation_id=message.conversation or None,
        reply_with=message.reply_with,
        in_reply_to=message.in_reply_to,
        reply_by=reply_by,
        user_params={"authenticated": "false"} | ({} if known else {"performative": message.performative}),
    )


def _expiry(envelope: Envelope) -> str | None:
    with suppress(ValueError, OverflowError):
        return format_instant(parse_instant(envelope.content.get("expires")))
    return None
