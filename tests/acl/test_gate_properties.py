"""The gate's properties, through the fuzzer's harness, which lets nothing but a `CheckError` pass for a refusal."""

import json
import string

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fipa_negotiation.acl import content, kinds
from fipa_negotiation.errors import CheckError
from fuzz import gate

SEEDS = list(gate.seeds())
SIGNED = [seed for seed in SEEDS if gate.FORMS[seed[0]] is not gate.as_body]
BODIES = [gate.FORMS[seed[0]](seed[1:]) for seed in SEEDS]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(gate.ODD_VALUES),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
VERDICT = content.Content | CheckError


def test_the_fuzzer_starts_from_an_admitted_message_of_every_kind():
    assert {type(gate.check(seed)) for seed in SEEDS} == set(kinds._KINDS.values())
    assert {gate.FORMS[seed[0]] for seed in SEEDS} == set(gate.FORMS)


@given(st.text() | st.lists(st.sampled_from([*BODIES[0].split("."), "", "e30"]) | st.text(), max_size=4).map(".".join))
def test_any_body_that_we_did_not_sign_is_refused(body):
    assume(body not in BODIES)
    assert isinstance(gate.receive(body), CheckError)


@given(st.data(), st.sampled_from(BODIES), st.text(f"{string.ascii_letters}{string.digits}-_.=+/ \n", max_size=2))
@settings(max_examples=400)
def test_any_change_to_a_signed_body_is_refused(data, body, patch):
    start, length = data.draw(st.integers(0, len(body))), data.draw(st.integers(0, 2))
    assume((changed := body[:start] + patch + body[start + length :]) != body)
    assert isinstance(gate.receive(changed), CheckError)


@given(st.integers(1, len(gate.FORMS) - 1), st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
@settings(max_examples=200)
def test_signed_nonsense_is_refused(form, payload):
    assert isinstance(gate.check(bytes([form]) + payload), CheckError)


@given(st.data(), st.sampled_from(SIGNED), JSON)
@settings(max_examples=500)
def test_any_value_anywhere_in_a_signed_object_gives_a_content_or_a_refusal(data, seed, value):
    def edit(places):
        assume(places)
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = value

    assert isinstance(gate.check(gate.edit_json(seed, edit)), VERDICT)
