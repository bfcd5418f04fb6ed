import json
from copy import deepcopy
from pathlib import Path

import pytest
from nacl.signing import VerifyKey

from fipa_negotiation import InputError, advisor
from fipa_negotiation.advisor import examples
from fipa_negotiation.advisor.certificates import certify
from fipa_negotiation.advisor.key_files import own_key


def changed(data):
    """A copy for each value in it, with that value changed."""
    if isinstance(data, dict):
        return [data | {key: other} for key in data for other in changed(data[key])]
    if isinstance(data, list):
        return [[*data[:n], other, *data[n + 1 :]] for n in range(len(data)) for other in changed(data[n])]
    return [not data if data is None or isinstance(data, bool) else f"{data}0" if isinstance(data, str) else data + 1]


def test_the_published_certificate_verifies_only_under_its_key_and_unchanged(published):
    certificate = published["certificate"]
    trusted = {"trust_keys": [certificate["public_key"]]}
    answer = advisor.verify(**certificate, **trusted)
    assert (answer["signature_valid"], answer["claim_matches"]) == (True, True)
    assert answer["claim_recomputed"] == certificate["payload"]["claim"]
    assert not advisor.verify(**certificate)["signature_valid"]
    others = [other for other in changed(certificate) if other["issuer"] == certificate["issuer"]]
    assert len(others) > 25
    assert not any(advisor.verify(**other, **trusted)["signature_valid"] for other in others)
    assert not Path("data").exists()


def test_ours_has_the_published_payload_byte_for_byte(published):
    payload = published["certificate"]["payload"]
    ours = advisor.referee(**payload["inputs"])["certificate"]
    signed = json.dumps(payload, sort_keys=True, separators=(",", ":")).encode()
    assert VerifyKey(bytes.fromhex(ours["public_key"])).verify(signed, bytes.fromhex(ours["signature"])) == signed


@pytest.mark.parametrize("name", ["referee", "referee_terms"])
def test_a_false_claim_that_is_correctly_signed_does_not_match(name):
    certificate = json.loads(json.dumps(getattr(advisor, name)(**getattr(examples, name.upper()))["certificate"]))
    assert advisor.verify(**certificate)["verdict"].startswith("Valid.")
    claim = certificate["payload"]["claim"]
    as_number, extra = claim | {"pareto_efficient": int(claim["pareto_efficient"])}, claim | {"paid": True}
    for false in [*changed(claim), as_number, extra, {}, None]:
        answer = advisor.verify(**certify(certificate["payload"] | {"claim": false}, own_key(None)))
        assert (answer["signature_valid"], answer["claim_matches"], answer["claim_recomputed"]) == (True, False, claim)
        assert answer["verdict"].startswith("Not valid.")


def test_a_key_that_comes_with_a_certificate_is_not_trusted():
    certificate = advisor.referee(key="stranger.key", **examples.REFEREE)["certificate"]
    advisor.pubkey()
    assert [advisor.verify(**certificate, trust_keys=keys)["signature_valid"] for keys in ([], "stranger.key")] == [
        False,
        True,
    ]


def test_inputs_that_cannot_be_read_are_an_answer():
    certificate = deepcopy(advisor.referee(**examples.REFEREE)["certificate"])
    del certificate["payload"]["inputs"]["seller"]
    answer = advisor.verify(**certificate)
    assert (answer["claim_recomputed"], answer["claim_matches"]) == (None, False)
    assert "payload.inputs.seller" in answer["verdict"]


def test_the_key_is_made_once_and_a_damaged_one_is_never_replaced():
    assert advisor.pubkey() == advisor.pubkey() != advisor.pubkey(key="other.key")
    (path,) = Path("data/fipa-negotiation").iterdir()
    assert path.stat().st_mode & 0o077 == 0
    path.write_text("{")
    with pytest.raises(InputError, match="bad-key"):
        advisor.pubkey()
    assert path.read_text() == "{"
