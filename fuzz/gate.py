"""Any body gives a message with readable content, or a `CheckError`.

Run `python -m fuzz.gate -max_total_time=300`. An input's first byte says what the rest is. All but a bare body are
signed with a key that the gate trusts, so the fuzzer gets past the signature. The keys are fixed, so a find repeats.
"""

import json
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nacl.signing import SigningKey

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.content import Content, Hello
from fipa_negotiation.acl.kinds import UNSEQUENCED, read_content
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Revocations, Root, Trust
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.spec import load_ontology
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, to_base64
from fipa_negotiation.wire import Json, digest, printable, to_json
from fuzz import engine
from fuzz.contents import CONVERSATION, HASH, JID, TIME, contents

NOW, RECEIVER = 1_900_000_000, "seller@example.org"
PRINCIPAL, AGENT = (PrivateKey(SigningKey(bytes([number]) * 32)) for number in (1, 2))
ONTOLOGY = load_ontology(Path(__file__).parents[1] / "ontologies" / "conformance.yaml")
TRUST = Trust([Root("Acme", PRINCIPAL.public, ("example.org",))])
CLAIMS = {
    "v": 1,
    "iss": "Acme",
    "sub": JID,
    "key": AGENT.public.to_jwk(),
    "nbf": 0,
    "exp": 2 * NOW,
    "ontologies": [ONTOLOGY.name],
    "terms": list(ONTOLOGY.terms),
    "bounds": {"price": {"min": "1.00", "max": "90.00"}, "delivery": {"max": "2030-06-30"}, "item": {"values": ["a"]}},
    "sealed": HASH,
    "encryption_key": AGENT.public.to_jwk() | {"crv": "X25519"},
}
ROOT_CLAIMS = CLAIMS | {"principal_key": PRINCIPAL.public.to_jwk(), "approver_key": PRINCIPAL.public.to_jwk()}
CHAIN = Chain.parse([sign(Typ.TOKEN, ROOT_CLAIMS, PRINCIPAL)])
ODD_VALUES: tuple[Any, ...] = (
    *(None, True, 0, -1, 2**53, 10**400, 0.5, 1e308, "", "0", "-0", "1e9999999999999999999", "NaN", "9" * 5000, "٣"),
    *("\ud800", "\x00", "a\n", "0000-00-00", "9999-12-31T23:59:59.999Z", "0001-01-01T00:00:00.000Z", [], {}, [[]]),
    {"\udfff": 1},
)


def envelope(performative: str, content: object, token: str = CHAIN.id) -> Json:
    fields = {"v": 1, "performative": performative, "sender": JID, "receiver": RECEIVER, "token": token, "time": TIME}
    if performative != Hello.performative:
        fields |= {"conversation": CONVERSATION, "protocol": "vickrey", "ontology": ONTOLOGY.reference, "ack": 1}
    if performative not in UNSEQUENCED:
        fields |= {"seq": 2, "prev": HASH, "in_reply_to": HASH}
    return fields | {"content": content}


def _encode(data: object) -> bytes:
    return json.dumps(data, separators=(",", ":")).encode()


def _hello(*tokens: str, revocations: str | None = None) -> str:
    token = digest(tokens[-1])
    return sign(Typ.HELLO, envelope("hello", {"tokens": tokens, "revocations": revocations}, token), AGENT, token)


def as_body(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_header(data: bytes) -> str:
    signed = f"{to_base64(data)}.{to_base64(_encode(envelope('receipt', {})))}"
    return f"{signed}.{to_base64(AGENT.sign(signed.encode()))}"


def as_message(data: bytes) -> str:
    return sign(Typ.MESSAGE, data, AGENT, CHAIN.id)


def as_hello(data: bytes) -> str:
    return sign(Typ.HELLO, data, AGENT, CHAIN.id)


def as_content(data: bytes) -> str:
    """The performative, a line end, and the content."""
    performative, _, content = data.partition(b"\n")
    return as_message(_encode(envelope(as_body(performative), None)).removesuffix(b"null}") + content + b"}")


def as_root_token(data: bytes) -> str:
    return _hello(sign(Typ.TOKEN, data, PRINCIPAL))


def as_delegated_token(data: bytes) -> str:
    return _hello(*CHAIN.tokens, sign(Typ.TOKEN, data, AGENT))


def as_revocations(data: bytes) -> str:
    return _hello(*CHAIN.tokens, revocations=sign(Typ.REVOCATIONS, data, PRINCIPAL))


FORMS: tuple[Callable[[bytes], str], ...] = (
    as_body,
    as_header,
    as_message,
    as_hello,
    as_content,
    as_root_token,
    as_delegated_token,
    as_revocations,
)


def receive(body: str) -> Content | CheckError:
    """What an agent does with a body before any protocol sees it."""
    try:
        message = gate.admit(body, RECEIVER, {CHAIN.id: CHAIN}.get, TRUST.check_root)
        content = read_content(message.envelope.performative, message.envelope.content, ONTOLOGY)
        if isinstance(content, Hello):
            if content.revocations is not None:
                Revocations.parse(content.revocations)
            TRUST.check_in_force(message.chain, NOW)
            message.chain.public_limits(ONTOLOGY)
    except CheckError as error:
        to_json([error.code, printable(error.cause), printable(error.fix)])  # A refusal is recorded, and answered.
        return error
    return content


def check(data: bytes) -> Content | CheckError:
    return receive(FORMS[data[0] % len(FORMS) if data else 0](data[1:]))


def seeds() -> Iterator[bytes]:
    """Each of them is admitted."""
    refusal = {"code": "odd", "cause": "why"}
    hello = {"tokens": CHAIN.tokens, "resume": True, "probe": True, "ontologies": {"a/1": [HASH]}, "refusal": refusal}
    revocations = {"v": 1, "principal_key": PRINCIPAL.public.to_jwk(), "number": 1, "revoked": {HASH: TIME}}
    inputs = [
        (as_body, as_content(b"receipt\n{}").encode()),
        (as_body, _hello(*CHAIN.tokens).encode()),
        (as_header, _encode({"alg": "EdDSA", "typ": Typ.MESSAGE, "kid": CHAIN.id})),
        (as_message, _encode(envelope("withdraw", {"reason": "deadline"}))),
        (as_message, _encode(envelope("receipt", {}))),
        (as_hello, _encode(envelope("hello", hello))),
        (as_root_token, _encode(ROOT_CLAIMS | {"widens": [HASH]})),
        (as_delegated_token, _encode(CLAIMS | {"iss": JID, "parent": CHAIN.id, "conversation": CONVERSATION})),
        (as_revocations, _encode(revocations)),
        *((as_content, f"{name}\n".encode() + _encode(data)) for name, data in contents(AGENT.public.to_jwk())),
    ]
    return (bytes([FORMS.index(form)]) + data for form, data in inputs)


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def edit_json(data: bytes, edit: Callable[[list[tuple[Any, Any]]], None]) -> bytes:
    """Let `edit` change the JSON object that an input ends in."""
    start = data.index(b"{", 1)
    value = json.loads(data[start:])
    edit(list(places(value)))
    return data[:start] + _encode(value)


def reshape(data: bytes, number: int) -> bytes | None:
    """Half of the mutations keep the JSON well formed, which few changes of a byte do."""
    chance = random.Random(number)

    def edit(spots: list[tuple[Any, Any]]) -> None:
        (holder, key), (other, other_key) = chance.choice(spots), chance.choice(spots)
        if (roll := chance.random()) < 0.1:
            del holder[key]
        elif roll < 0.2 and isinstance(holder, dict):
            holder[str(chance.choice([other_key, *ODD_VALUES]))] = holder.pop(key)
        else:
            holder[key] = json.loads(_encode(other[other_key] if roll < 0.4 else chance.choice(ODD_VALUES)))

    with suppress(ValueError, IndexError, RecursionError):
        return edit_json(data, edit) if chance.random() < 0.5 else None
    return None


if __name__ == "__main__":
    engine.run("gate", check, seeds(), reshape)
