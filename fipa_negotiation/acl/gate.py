"""The one gate from bytes to a verified message.

In order: size, envelope, signature over the received bytes, parse, receiver. Replay is then checked
by the conversation's channel, and the move by its protocol's table. The gate changes nothing.
"""

from collections.abc import Callable
from itertools import accumulate

from fipa_negotiation.acl.content import Hello
from fipa_negotiation.acl.kinds import UNSEQUENCED
from fipa_negotiation.acl.message import MAX_BYTES, MAX_NESTING, Envelope, Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.wire import digest, load

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def admit(
    body: str, receiver: str | None, known: Callable[[str], Chain | None], vouch: Callable[[Chain], None] | None
) -> Message:
    """Verify a message.

    `known` finds a chain that was verified earlier, by the hash of its last token. `vouch` raises
    unless the chain in a hello is to be trusted; without it, no hello passes. `receiver` is `None` only
    when auditing a record.
    """
    if len(body) > MAX_BYTES:
        raise CheckError("too-large", f"the message is over {MAX_BYTES} bytes")
    jws = Jws.split(body, Typ.MESSAGE, Typ.HELLO)
    _check_nesting(jws.payload)
    if jws.typ == Typ.HELLO and vouch:
        chain = Chain.parse(load(Hello, jws.unverified().get("content")).tokens)
        vouch(chain)
    elif jws.typ == Typ.MESSAGE and (found := known(jws.kid)) is not None:
        chain = found
    else:
        raise CheckError("unknown-token", "'kid' names no token that was presented", "Send a hello first.")
    envelope = load(Envelope, jws.verify(chain.key))
    if (envelope.sender, envelope.token, jws.kid) != (chain.agent, chain.id, chain.id):
        raise CheckError("forged-sender", f"{chain.agent} signed it, but it names another sender or token")
    _check_shape(envelope, jws.typ)
    if receiver is not None and envelope.receiver != receiver:
        raise CheckError("misaddressed", f"the message is for {envelope.receiver}")
    return Message(envelope, body, digest(body), chain)


def _check_nesting(payload: bytes) -> None:
    if payload.count(b"[") + payload.count(b"{") <= MAX_NESTING:
        return
    outside_strings = b"".join(payload.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
    brackets = outside_strings.translate(None, _NOT_BRACKETS)
    if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > MAX_NESTING:
        raise CheckError("too-deep", f"the message nests over {MAX_NESTING} levels")


def _check_shape(envelope: Envelope, typ: str) -> None:
    hello = envelope.performative == Hello.performative
    if hello != (typ == Typ.HELLO):
        raise CheckError("wrong-type", f"a {envelope.performative} cannot have 'typ' {typ!r}")
    if hello != (envelope.conversation is None) or not (hello or (envelope.protocol and envelope.ontology)):
        raise CheckError("malformed", "every message but a hello names its conversation, protocol and ontology")
    if (envelope.seq == 0) != (envelope.performative in UNSEQUENCED):
        raise CheckError("malformed", "moves count 'seq' from 1, and control messages have 'seq' 0")
    if (envelope.prev is None) != (envelope.seq <= 1):
        raise CheckError("malformed", "every move but the first names its 'prev', and nothing else does")
