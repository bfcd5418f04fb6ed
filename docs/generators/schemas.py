"""JSON Schemas of the signed objects, from the records that read them.

A schema accepts whatever a receiver does. Each stands alone, with no reference to another file.
"""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from fipa_negotiation.acl.kinds import _KINDS, TAGS, UNSEQUENCED
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.audit.certificates import _Certificate, _Deal
from fipa_negotiation.authority.token import Claims
from fipa_negotiation.authority.trust import Revocations
from fipa_negotiation.capability.evidence import Attestation, Completion, decode_amount
from fipa_negotiation.commitment.evidence import Approval, Decision, Vote
from fipa_negotiation.directory.entry import EntryClaims
from fipa_negotiation.fairness.certificate import Fairness
from fipa_negotiation.fairness.disclosure import Disclosure
from fipa_negotiation.ontology.values import _decode_terms
from fipa_negotiation.signing.box import EncryptionKey
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import Json, parse_instant

from .formats import FORMATS, ONTOLOGY, reference

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}

# A reader that is a function has no schema of its own. One that is missing here fails the generation.
_READERS: dict[Callable[..., Any], str] = {
    parse_instant: "time",
    _decode_terms: "terms",
    decode_amount: "amount",
    PublicKey.from_jwk: "key",
    EncryptionKey.from_jwk: "encryption-key",
}


class _Generator(GenerateJsonSchema):
    def function_plain_schema(self, schema: core_schema.PlainValidatorFunctionSchema) -> JsonSchemaValue:
        return {"x-format": _READERS[schema["function"]["function"]]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        """pydantic alone would let through a key that misses its pattern."""
        keys, values = (self.generate_inner(part) for part in (schema["keys_schema"], schema["values_schema"]))
        if not values:
            return {"type": "object"}
        return {"type": "object", "propertyNames": keys, "additionalProperties": values}

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).lstrip("_")


def wire_schemas() -> dict[str, Json]:
    schemas = {
        "payload": ("The payload of a fipa-message+jwt or a fipa-hello+jwt", _payload()),
        "token": ("The claims of a fipa-token+jwt", _of(Claims)),
        "revocations": ("The payload of a fipa-revocations+jwt", _of(Revocations)),
        "approval": ("The payload of a fipa-approval+jwt", _of(Approval)),
        "vote": ("The payload of a fipa-vote+jwt", _of(Vote)),
        "decision": ("The payload of a fipa-decision+jwt", _of(Decision)),
        "attestation": ("The payload of a fipa-attestation+jwt", _of(Attestation)),
        "completion": ("The payload of a fipa-completion+jwt", _of(Completion)),
        "entry": ("The payload of a fipa-entry+jwt", _of(EntryClaims)),
        "fairness": ("The payload of a fipa-fairness+jwt", _of(Fairness)),
        "disclosure": ("What a party seals to a referee", _of(Disclosure)),
        "ontology": ("An ontology in its canonical form", ONTOLOGY),
        "deal": ("A deal, as it is hashed", _of(_Deal)),
        "certificate": ("A deal certificate", _certificate()),
    }
    return {name: _document(title, schema) for name, (title, schema) in schemas.items()}


def _of(record: type) -> Json:
    return TypeAdapter(record).json_schema(schema_generator=_Generator)


def _embed(outer: Json, name: str, inner: Json) -> Json:
    outer.setdefault("$defs", {}).update(inner.get("$defs", {}))
    outer["$defs"][name] = {key: value for key, value in inner.items() if key != "$defs"}
    return reference(name)


def _certificate() -> Json:
    schema = _of(_Certificate)
    schema["properties"]["deal"] = _embed(schema, "deal", _of(_Deal))
    schema["properties"]["ontology"] = _embed(schema, "ontology", ONTOLOGY)
    return schema


def _payload() -> Json:
    schema = _of(Envelope)
    kinds: dict[str, list[Json]] = {}
    for (performative, tag), record in _KINDS.items():
        content = _of(record)
        if tag:
            content["required"] = [TAGS[performative], *content.get("required", ())]
            del content["properties"][TAGS[performative]]["default"]
        kinds.setdefault(performative, []).append(_embed(schema, f"{performative}-{tag}".rstrip("-"), content))
    schema["properties"]["performative"] = {"enum": list(kinds)}
    contents = [
        {"if": _has(performative={"const": name}), "then": _has(content=one[0] if len(one) == 1 else {"oneOf": one})}
        for name, one in kinds.items()
    ]
    return schema | {"allOf": [*_shape(), *contents]}


def _shape() -> list[Json]:
    """What the gate asks of the fields together."""
    null, named = {"type": "null"}, {"type": "string", "minLength": 1}
    return [
        {
            "if": _has(performative={"const": "hello"}),
            "then": {"properties": {"conversation": null}},
            "else": _has(conversation=named, protocol=named, ontology=named),
        },
        {
            "if": _has(performative={"enum": sorted(UNSEQUENCED)}),
            "then": {"properties": {"seq": {"const": 0}}},
            "else": _has(seq={"minimum": 1}),
        },
        {"if": _has(seq={"minimum": 2}), "then": _has(prev=named), "else": {"properties": {"prev": null}}},
    ]


def _has(**properties: Json) -> Json:
    return {"properties": properties, "required": list(properties)}


def _document(title: str, schema: Json) -> Json:
    used: Json = {}
    body: Json = _tidy(schema, used)
    definitions = body.pop("$defs", {}) | used
    return _DIALECT | {"title": title} | body | {"$defs": dict(sorted(definitions.items()))}


def _tidy(node: Any, used: Json) -> Any:
    """Drop the names and docstrings of our classes, and state each format once."""
    if isinstance(node, list):
        return [_tidy(item, used) for item in node]
    if not isinstance(node, dict):
        return (
            node.replace('\\"', '"') if isinstance(node, str) else node
        )  # ECMAScript refuses that escape in a pattern.
    node = {k: v for k, v in node.items() if not (k in ("title", "description") and isinstance(v, str))}
    bare = {key: value for key, value in node.items() if key != "default"}
    for name, known in FORMATS.items():
        if bare in (known, {"x-format": name}):
            used[name] = {key: _tidy(value, {}) for key, value in known.items()}
            return reference(name) | {key: node[key] for key in node.keys() - bare.keys()}
    return {key: _tidy(value, used) for key, value in node.items()}
