"""The advisor's certificates: a hex Ed25519 signature over sorted, compact JSON, as another service publishes them."""

import json
import re
from collections.abc import Iterable
from typing import Any, Literal

from typing_extensions import TypedDict

from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import Json

ISSUER = "fipa-negotiation"


class Payload(TypedDict):
    statement: str
    inputs: dict[str, Any]
    claim: dict[str, Any]


class Issuer(TypedDict):
    issuer: str
    algorithm: Literal["ed25519"]
    public_key: str


class Certificate(Issuer):
    """It shows every party's inputs to whoever holds it."""

    payload: Payload
    signature: str


def issuer_of(key: PublicKey) -> Issuer:
    return Issuer(issuer=ISSUER, algorithm="ed25519", public_key=key.raw.hex())


def certify(payload: Payload, key: PrivateKey) -> Certificate:
    return Certificate(**issuer_of(key.public), payload=payload, signature=key.sign(_signed_bytes(payload)).hex())


def signer_of(payload: Json, signature: str, keys: Iterable[PublicKey]) -> PublicKey | None:
    if not re.fullmatch("[0-9a-fA-F]{128}", signature):
        return None
    data = _signed_bytes(payload)
    return next((key for key in keys if key.signed(data, bytes.fromhex(signature))), None)


def _signed_bytes(payload: object) -> bytes:
    return json.dumps(payload, sort_keys=True, separators=(",", ":")).encode()
