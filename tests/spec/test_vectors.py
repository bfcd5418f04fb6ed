"""Every published vector, through the code that an agent or a verifier runs."""

import json
from contextlib import closing, contextmanager

import pytest

from fipa_negotiation.acl.content import Cfp, Listing
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.audit.certificates import read_certificate, read_deal
from fipa_negotiation.authority.token import Chain, Opening
from fipa_negotiation.authority.trust import Revocations, Root
from fipa_negotiation.commitment.evidence import check_decision, check_vote
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import spell
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.sealed_call import listing_digest
from fipa_negotiation.protocols.second_price import Rfq
from fipa_negotiation.signing.box import DecryptionKey
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import dump, load, parse_json
from tests.support.vectors import NOW, ONTOLOGY, SETTING, Player, each, read, trust

PREPARE = next(m["payload"] for m in read("transcripts/vickrey")["messages"] if "deal" in m["payload"]["content"])


@contextmanager
def expecting(vector):
    if vector["error"] is None:
        yield
        return
    with pytest.raises(CheckError) as caught:
        yield
    assert caught.value.code == vector["error"], caught.value


@each("types")
def test_types(vector):
    value = json.loads(vector["json"])
    fields = {"time": "time", "jid": "sender", "hash": "token", "count": "ack", "code": "protocol"}
    field = (fields | {"conversation-id": "conversation"}).get(vector["type"])
    with expecting(vector):
        if field:
            assert dump(load(Envelope, PREPARE | {field: value}))[field] == value
        else:
            field = vector["type"].removesuffix("-id")
            assert dump(read_content("commit", PREPARE["content"] | {field: value}, None))[field] == value


@each("terms")
def test_terms(vector):
    ontology = build_ontology(described := read("terms")["ontologies"][vector["ontology"]], Place())
    assert ontology.describe() == described
    with expecting(vector):
        agenda = load(Agenda, parse_json(f'{{"ontology":"{ontology.digest}","request":{vector["json"]}}}'), ontology)
        assert dump(agenda)["request"] == json.loads(vector["json"])
        if "value" in vector:
            assert spell(ontology.value(agenda.request)) == vector["value"]


@each("keys")
def test_keys(vector):
    with expecting(vector):
        assert load(Root, SETTING["roots"][0] | {"key": vector["key"]}).key.fingerprint == vector["fingerprint"]


def call_of(given):
    return given["conversation"], load(Cfp, given["call"], ONTOLOGY)


def commitment(given):
    return Rfq(*call_of(given), ONTOLOGY).commitment(given["bidder"], ONTOLOGY.decode(given["terms"]), given["salt"])


NOTARY = Notary(Chain.parse(read("votes")["tokens"]))
HASHES = {
    "ontology": lambda given: build_ontology(given, Place()).digest,
    "deal": lambda given: read_deal(given, ONTOLOGY).hash,
    "opening": lambda given: load(Opening, given).digest,
    "call": lambda given: Rfq(*call_of(given), ONTOLOGY).digest,
    "commitment": commitment,
    "list": lambda given: listing_digest(load(Listing, given)),
    "record-start": lambda given: NOTARY.begin_record(*call_of(given)),
    "record-move": lambda m: NOTARY.extend_record(m["sender"], read_content(m["performative"], m["content"], ONTOLOGY)),
}


@each("hashes")
def test_hashes(vector):
    assert HASHES[vector["kind"]](vector["input"]) == vector["hash"]


@each("tokens")
def test_tokens(vector):
    roots = trust(vector["revocations"])
    with expecting(vector):
        roots.check(chain := Chain.parse(vector["tokens"]), NOW)
        assert chain.id == vector["hash"]


@each("revocations")
def test_revocations(vector):
    with expecting(vector):
        assert Revocations.parse(vector["jws"]).principal_key in trust().roots


@each("messages")
def test_messages(vector, tmp_path):
    with closing(Player(read("messages")["receiver"], tmp_path, lambda player, question: None)) as player:
        for body in read("messages")["hello"], *vector["before"]:
            player.receive(body)
        assert "refused" not in [entry.kind for entry in player.entries]
        player.entries, player.sent = [], []
        player.receive(vector["body"])
    refusals = [entry.data["code"] for entry in player.entries if entry.kind == "refused"]
    if vector["error"] is None:
        assert not refusals
        assert vector["body"] in [entry.jws for entry in player.entries if entry.kind in ("received", "hello")]
    else:
        assert refusals == [vector["error"]]
        assert [frame.envelope.performative for frame in player.sent] == [*filter(None, [vector["answer"]])]
        assert all(frame.envelope.content.get("code") in (None, vector["error"]) for frame in player.sent)


@each("boxes")
def test_boxes(vector):
    with expecting(vector):
        assert DecryptionKey.from_jwk(read("boxes")["key"]).open(vector["body"]) == vector["jws"]


@each("votes")
def test_votes(vector):
    file, deal = read("votes"), read_deal(vector["deal"], ONTOLOGY)
    chain, decider = Chain.parse(file["tokens"]), PublicKey.from_jwk(file["decider"])
    with expecting(vector):
        assert check_vote(vector["jws"], chain, deal, file["transaction"], decider)[0].yes == vector["yes"]


@each("decisions")
def test_decisions(vector):
    decider, transaction = PublicKey.from_jwk(read("decisions")["decider"]), read("decisions")["transaction"]
    with expecting(vector):
        assert check_decision(vector["jws"], decider, transaction).commit == vector["commit"]


@each("certificates")
def test_certificates(vector):
    roots = trust(vector["revocations"])
    with expecting(vector):
        assert read_certificate(vector["certificate"]).check(roots).keys() == vector["certificate"]["votes"].keys()
