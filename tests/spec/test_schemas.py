"""The published schemas accept what an agent accepts, and refuse what it refuses wherever a schema can tell."""

import json
import re
from copy import deepcopy
from functools import cache

import pytest
from jsonschema import Draft202012Validator

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.kinds import _KINDS, read_content
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.spec import load_ontology
from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from tests.support import scenarios
from tests.support.cli import ROOT
from tests.support.english import auction
from tests.support.lots import purchase
from tests.support.rounds import seller, tender
from tests.support.scoring import quotes, scored
from tests.support.vectors import ONTOLOGY, SETTING, SPEC, each, read

SCHEMAS = {path.stem: json.loads(path.read_text()) for path in (SPEC / "schemas").glob("*.json")}
ENCRYPTED = {"encryption": "required"}
TRAFFIC = {
    "alternating-offers": scenarios.bargain(ENCRYPTED | scenarios.using(scenarios.voting(False)), ENCRYPTED),
    "contract-net": scenarios.call("contract-net", {"a": {"quote": {"price": 90}}, "b": {"quote": {"price": 95}}}),
    "vickrey": scenarios.rfq(120, top={"disclosure": "full"}, a=90, b=95),
    "stacked-offers": scenarios.meeting(bob=scenarios.using(scenarios.voting(False))),
    "mediated": scenarios.meeting("mediated"),
    "english": auction(rising=True, a=110, b=120),
    "iterated-contract-net": tender(a=seller(100, 80), b=seller(95, 85)),
    "second-score": scored(top={"disclosure": "full"}, a=quotes(90, days=10), b=quotes(85)),
    "combinatorial": purchase(top={"disclosure": "full"}),
}
# What only a parser or a calendar can see.
BEYOND_A_SCHEMA = ("1.0", "10.0", "1e1", '"2030-02-29"', '"2030-02-29T09:30:00.000Z"', r'"\ud83d"', r'\n"')


@cache
def validator(name, definition=None):
    schema = SCHEMAS[name]
    return Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"} if definition else schema)


def check_every_jws(data, seen):
    """Validate each signed object in some JSON, however deep, by its `typ`."""
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            check_every_jws(item, seen)
    elif isinstance(data, str) and data.startswith("eyJ") and data not in seen:
        jws = Jws.split(data, *Typ)
        kind = jws.typ.removeprefix("fipa-").removesuffix("+jwt")
        seen[data] = "payload" if kind in ("message", "hello") else kind
        validator(seen[data]).validate(jws.unverified())
        check_every_jws(jws.unverified(), seen)
    return set(seen.values())


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_is_a_sound_schema(name):
    Draft202012Validator.check_schema(SCHEMAS[name])
    for pattern in map(json.loads, re.findall(r'"pattern": (".*?"),?$', json.dumps(SCHEMAS[name], indent=1), re.M)):
        assert not re.search(r"\(\?|\\[^x.]", pattern), "ECMAScript or RE2 would refuse this"


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_real_traffic_passes(protocol, net):
    network = net(TRAFFIC[protocol]).open().advance(5)
    kinds = check_every_jws([frame.jws for frame in network.sent], {})
    assert kinds == {"payload", "token", "vote", "approval", "decision"}
    certificates = network[network.scenario.initiator].results[-1].certificates
    assert certificates
    for certificate in certificates:
        validator("certificate").validate(certificate)
        validator("deal").validate(certificate["deal"])


def test_every_bundled_ontology_passes():
    for path in (ROOT / "ontologies").glob("*.yaml"):
        validator("ontology").validate(load_ontology(path).describe())


@pytest.mark.parametrize("name", ["tokens", "revocations", "messages", "votes", "decisions", "certificates"])
def test_valid_vectors_pass(name):
    assert check_every_jws([vector for vector in read(name)["vectors"] if vector["error"] is None], {})


@pytest.mark.parametrize(
    ("name", "schema"), [("tokens", "token"), ("revocations",) * 2, ("votes", "vote"), ("decisions", "decision")]
)
def test_malformed_vectors_fail(name, schema):
    vectors = [vector for vector in read(name)["vectors"] if vector["error"] in ("malformed", "unknown-version")]
    assert vectors
    for vector in vectors:
        payload = Jws.split(vector.get("jws") or vector["tokens"][-1], *Typ).unverified()
        assert not validator(schema).is_valid(payload), vector["name"]


def test_malformed_messages_and_certificates_fail():
    messages = [v for v in read("messages")["vectors"] if v["clause"] in ("ENV-14", "ENV-15", "ENV-20", "TRM-1")]
    assert messages
    assert not [v["name"] for v in messages if validator("payload").is_valid(Jws.split(v["body"], *Typ).unverified())]
    failing = [
        v["name"] for v in read("certificates")["vectors"] if not validator("certificate").is_valid(v["certificate"])
    ]
    assert failing == ["version 2", "a member that nobody signed", "an ontology with a description"]


@each("keys")
def test_keys(vector):
    assert validator("token", "key").is_valid(vector["key"]) == (vector["error"] is None)


def test_spellings():
    spellings = [(validator("payload", v["type"]), v["json"], v) for v in read("types")["vectors"]]
    for vector in read("terms")["vectors"]:
        kind, _, text = vector["name"].partition(" ")
        if vector["json"] == f'{{"{kind}":{text}}}':
            spellings.append((validator("ontology", f"{kind}-value"), text, vector))
    wrong = [text for schema, text, v in spellings if schema.is_valid(json.loads(text)) != (v["error"] is None)]
    assert len(spellings) > 100
    unsorted = [text for text in wrong if text[0] == "[" and (names := json.loads(text)) != sorted(names)]
    assert not [text for text in wrong if not text.rstrip("]").endswith(BEYOND_A_SCHEMA) and text not in unsorted]


def samples():
    """One payload for each kind of content."""
    payloads = [message["payload"] for name in PROTOCOLS for message in read(f"transcripts/{name}")["messages"]]
    move = next(payload for payload in payloads if payload["performative"] == "counter")
    control, follows = move | {"seq": 0}, {"follows": move["token"]}
    transaction = read("votes")["transaction"]
    payloads += [
        move | {"performative": "refuse", "content": {"reason": "no-bid"}},
        move | {"performative": "defer", "content": {"until": move["time"], "about": ["warranty"]} | follows},
        *(move | {"performative": "inform", "content": {"step": s} | follows} for s in ("pass", "resume", "reopen")),
        move | {"performative": "inform", "content": {"step": "confirm"}},
        control | {"performative": "status", "content": {"transaction": transaction, "decision": "a.b.c"}},
        control | {"performative": "not-understood", "content": {"code": "expired", "cause": "late", "fix": ""}},
        control | {"performative": "request", "content": {"action": "search", "body": {}, "expires": move["time"]}},
        control | {"performative": "response", "content": {"outcome": "inform", "body": {}}},
        control | {"performative": "response", "content": {"outcome": "refuse", "code": "a", "cause": "", "fix": ""}},
        control | {"performative": "response", "content": {"outcome": "failure", "code": "a", "cause": "", "fix": ""}},
    ]
    tag = lambda content: content.get("step") or content.get("phase") or content.get("outcome") or ""  # noqa: E731
    return {(p["performative"], tag(p["content"])): p for p in sorted(payloads, key=lambda p: len(str(p)))}


def mutations(payload, node, path):
    """Each member at every depth left out, null, or of another type; and a new member in each object."""
    for key in [*node, "extra"] if isinstance(node, dict) else range(len(node)):
        for value in ..., None, True, 2, "A", [], {}:
            copy = target = deepcopy(payload)
            for step in path:
                target = target[step]
            target[key] = value
            if value is ...:
                del target[key]
            yield (*path, key, value), copy
        # Terms need their ontology, which no schema has.
        if key not in ("extra", "terms", "request", "reserve", "price") and isinstance(node[key], dict | list):
            yield from mutations(payload, node[key], (*path, key))


def is_read(payload, sender):
    chain, key = Chain.parse(sender["tokens"]), PrivateKey.from_jwk(sender["key"])
    try:
        envelope = gate.admit(sign(Typ.MESSAGE, payload, key, chain.id), None, lambda _: chain, None).envelope
        read_content(envelope.performative, envelope.content, ONTOLOGY)
    except CheckError:
        return False
    return True


SAMPLES = samples()


@pytest.mark.parametrize("kind", _KINDS, ids="-".join)
def test_the_schema_and_the_reader_agree_on_every_change_to_a_content(kind):
    payload = SAMPLES[kind]
    schema = validator("payload", "-".join(kind).rstrip("-"))
    for change, content in [((), payload["content"]), *mutations(payload["content"], payload["content"], ())]:
        try:
            read_content(kind[0], content, ONTOLOGY)
        except CheckError:
            assert not schema.is_valid(content), change
        else:
            assert schema.is_valid(content), change


@pytest.mark.parametrize("kind", [("counter", ""), ("commit", "ack"), ("receipt", "")], ids="-".join)
def test_the_schema_and_the_gate_agree_on_every_change_to_a_payload(kind):
    payload = SAMPLES[kind]
    for change, changed in mutations(payload, payload, ()):
        assert validator("payload").is_valid(changed) == is_read(changed, SETTING["agents"][payload["sender"]]), change
