"""The signed envelope around every message."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from fipa_negotiation.acl.content import Hello
from fipa_negotiation.acl.kinds import TAGS
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import (
    VERSION,
    Code,
    ConversationId,
    Count,
    Digest,
    Instant,
    Jid,
    Record,
    Text,
    Version,
    dump,
    record_json,
)

LANGUAGE = "fipa-negotiation+jws"
BOX_LANGUAGE = "fipa-negotiation+box"
MAX_BYTES = 180_000  # Even encrypted, under the 256 KiB at which Prosody and ejabberd drop the sender's connection.
MAX_BOX_BYTES = 242_000
MAX_NESTING = 16


@dataclass(slots=True, kw_only=True)
class Envelope(Record):
    v: Version
    performative: Code
    sender: Jid
    receiver: Jid
    conversation: ConversationId | None = None
    protocol: Code | None = None
    ontology: Text | None = None
    seq: Count = 0
    ack: Count = 0
    prev: Digest | None = None
    in_reply_to: Digest | None = None
    token: Digest
    time: Instant
    content: dict[str, Any]


class Message(NamedTuple):
    """An envelope whose signature holds. Only the gate makes one from bytes."""

    envelope: Envelope
    jws: str
    id: str
    chain: Chain


def sign_envelope(envelope: Envelope, key: PrivateKey) -> str:
    typ = Typ.HELLO if envelope.performative == Hello.performative else Typ.MESSAGE
    jws = sign(typ, record_json(envelope), key, kid=envelope.token)
    if len(jws) > MAX_BYTES:
        cause = f"a {envelope.performative} of {len(jws)} bytes is over the limit of {MAX_BYTES}"
        raise CheckError("too-large", cause, "Invite fewer bidders, or disclose less.")
    return jws


def hello_envelope(peer: str, hello: Hello, chain: Chain, now: float, in_reply_to: str | None = None) -> Envelope:
    return Envelope(
        v=VERSION,
        performative=Hello.performative,
        sender=chain.agent,
        receiver=peer,
        in_reply_to=in_reply_to,
        token=chain.id,
        time=now,
        content=dump(hello),
    )


Hints = tuple[tuple[str, str | None], ...]


def metadata(envelope: Envelope) -> Hints:
    """The hints that let a stock SPADE template match. No receiver may rely on them."""
    return (
        ("performative", envelope.performative),
        ("protocol", envelope.protocol),
        ("conversation-id", envelope.conversation),
        ("ontology", envelope.ontology),
        ("language", LANGUAGE),
    )


def step_of(envelope: Envelope) -> str:
    """The phase of a commit, the step of an inform, or else the performative."""
    tag = TAGS.get(envelope.performative)
    return str(envelope.content.get(tag)) if tag else envelope.performative


def initiator_of(conversation: str) -> str:
    return conversation.partition("/")[0]
