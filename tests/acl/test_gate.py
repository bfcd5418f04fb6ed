import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fipa_negotiation import CheckError
from fipa_negotiation.acl import content
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.trust import Revocations, revoke
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, to_base64
from fipa_negotiation.wire import format_instant
from tests.support.scenarios import bargain


@pytest.fixture
def paused(net):
    """Hellos are done, and the buyer's first offer is held back."""
    n = net(bargain({"authority": {"price": {"max": 140, "public": True}}}))
    n.hold = lambda label: "hello" not in label
    return n.open()


def raw(n, edit=lambda text: text, header=None, key=None):
    split = Jws.split(n.held[0].jws, Typ.MESSAGE)
    head = {"alg": "EdDSA", "typ": split.typ, "kid": split.kid} | (header or {})
    signed = f"{to_base64(json.dumps(head).encode())}.{to_base64(edit(split.payload.decode()).encode())}"
    return f"{signed}.{to_base64((key or n['buyer'].config.key).sign(signed.encode()))}"


def sloppy_signature(jws):
    """The last character of 64 bytes in base64 has four spare bits."""
    return jws[:-1] + chr(ord(jws[-1]) + 1)


UNAUTHENTICATED = [
    ("too-large", lambda n: n.held[0].jws + "A" * 200_000),
    ("malformed", lambda n: "hello there"),
    ("malformed", lambda n: "\x00.é.\ud800"),
    ("malformed", lambda n: n.held[0].jws + "=="),
    ("malformed", lambda n: sloppy_signature(n.held[0].jws)),
    ("bad-algorithm", lambda n: raw(n, header={"alg": "none"})),
    ("bad-algorithm", lambda n: raw(n, header={"alg": "HS256"})),
    ("malformed", lambda n: raw(n, header={"crit": ["b64"]})),
    ("wrong-type", lambda n: raw(n, header={"typ": Typ.VOTE})),
    ("unknown-token", lambda n: raw(n, header={"kid": "0" * 64})),
    ("bad-signature", lambda n: raw(n, key=PrivateKey.generate())),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"seq":1', '"seq":2,"seq":1'))),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"rounds":3', '"rounds":NaN'))),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"rounds":3', '"rounds":1e999'))),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"seq":1', '"seq":"1"'))),
    ("too-deep", lambda n: raw(n, lambda text: "[" * 50_000)),
    ("too-deep", lambda n: raw(n, lambda text: text.replace('"seq":1', '"seq":' + '["]",' * 16 + "1" + "]" * 16))),
    ("unknown-version", lambda n: raw(n, lambda text: text.replace('"v":1', '"v":2'))),
    ("forged-sender", lambda n: raw(n, lambda text: text.replace('"sender":"buyer@', '"sender":"boss@'))),
    ("wrong-type", lambda n: raw(n, lambda text: text.replace('"performative":"propose"', '"performative":"hello"'))),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"seq":1', '"seq":0'))),
    ("malformed", lambda n: raw(n, lambda text: text.replace('"seq":1', '"seq":2'))),
    ("misaddressed", lambda n: raw(n, lambda text: text.replace('"receiver":"seller@', '"receiver":"other@'))),
]


@pytest.mark.parametrize(("code", "make"), UNAUTHENTICATED)
def test_an_unauthenticated_message_is_recorded_gets_no_answer_and_changes_nothing(paused, code, make):
    sent = len(paused.sent)
    paused.deliver(paused.held[0], make(paused)).run()
    assert (paused["seller"].codes("refused"), len(paused.sent), paused["seller"].node.clerks) == ([code], sent, {})
    assert paused.release()["seller"].outcome == "committed"


def terms(**changed):
    return {"terms": {"price": "50.00", "days": 30} | changed}


@pytest.mark.parametrize(
    ("code", "changed", "envelope"),
    [
        ("expired", {"expires": format_instant(1e9)}, {}),
        ("malformed", terms(price=50), {}),
        ("malformed", terms(price="50"), {}),
        ("malformed", terms(price="050.00"), {}),
        ("malformed", terms(price="50.50"), {}),
        ("malformed", terms(price="999.00"), {}),
        ("malformed", terms(days=True), {}),
        ("malformed", terms(days="30"), {}),
        ("malformed", terms(colour="red"), {}),
        ("malformed", {"note": "hi"}, {}),
        ("malformed", {"agenda": None}, {}),
        ("malformed", {}, {"performative": "shout"}),
        ("incomplete-offer", {"terms": {"price": "50.00"}}, {}),
        ("beyond-authority", terms(price="141.00"), {}),
        ("beyond-authority", terms(days=31), {}),
        ("unknown-ontology", {"agenda": {"ontology": "0" * 64, "request": {}}}, {}),
        ("unsupported-protocol", {}, {"protocol": "dutch"}),
        ("illegal-move", {}, {"protocol": "vickrey"}),
        ("illegal-move", {}, {"conversation": f"seller@localhost/{'0' * 32}"}),
    ],
)
def test_a_bad_opening_from_a_known_sender_is_answered_and_opens_nothing(paused, code, changed, envelope):
    paused.deliver(paused.resign(paused.held[0], changed, **envelope)).run()
    assert paused.content("seller>buyer not-understood").code == code
    assert not paused["seller"].node.clerks


def test_not_understood_is_never_answered_with_another(paused):
    paused.deliver(paused.held.pop()).run()
    sent = len(paused.sent)
    paused.deliver(paused.resign(paused.forge("buyer", "seller", content.NotUnderstood("odd", "")), {"code": 5})).run()
    assert (paused["seller"].codes("refused"), len(paused.sent)) == (["malformed"], sent)


def test_nothing_is_signed_that_the_other_sides_gate_would_find_too_large(paused):
    with pytest.raises(CheckError, match="too-large"):
        paused.resign(paused.held[0], {"remark": "x" * 140_000})


def hello_from(n, principal_key, jid="buyer@localhost", name="buyer"):
    key = PrivateKey.generate()
    grant = Grant(agent=jid, key=key.public, ontologies=("widgets",), not_before=0, expires=int(n.now) + 99)
    chain = issue(name, principal_key, key.public, grant).chain
    return Outbox(n["buyer"].journal, key, chain).hello("seller@localhost", n.now)


def principal_key(n, name):
    return read_key(n.run_dir.parties / name / "principal.key")


def test_a_key_is_never_trusted_because_it_arrived(paused):
    paused.deliver(hello_from(paused, PrivateKey.generate()))
    paused.deliver(hello_from(paused, principal_key(paused, "buyer"), jid="buyer@elsewhere.example"))
    paused.deliver(hello_from(paused, principal_key(paused, "seller"), name="seller"))
    assert paused.run()["seller"].codes("refused") == ["untrusted"] * 3


def test_a_later_hello_replaces_a_token_and_an_earlier_one_cannot_bring_it_back(paused):
    first_hello = paused.last("buyer>seller hello")
    paused.now += 1
    paused.deliver(hello_from(paused, principal_key(paused, "buyer"))).deliver(first_hello).deliver(paused.held[0])
    assert paused.run()["seller"].codes("refused") == ["replayed", "token-replaced"]


def test_a_hello_from_the_future_is_refused(paused):
    paused.deliver(paused.resign(paused.last("buyer>seller hello"), time=paused.now + 301))
    assert paused.run()["seller"].codes("refused") == ["clock-skew"]


def test_a_cached_token_stops_working_when_it_is_revoked(paused):
    revoked = revoke(paused["buyer"].config.mandate.chain, principal_key(paused, "buyer"), None, paused.now)
    paused["seller"].config.trust.add_revocations(Revocations.parse(revoked))
    assert paused.release()["seller"].codes("refused") == ["token-revoked", "stale"]
    assert not paused["buyer"].node.clerks
    assert "token-revoked" in paused["buyer"].results[0].reason


def test_a_flood_of_junk_is_recorded_only_up_to_a_limit_and_starves_nobody(paused):
    for number in range(2000):
        paused["seller"].node.receive("junk", "buyer@localhost" if number % 2 else f"{number}@localhost", paused.now)
    assert len(paused.run()["seller"].codes("refused")) == 500
    assert paused.release()["seller"].outcome == "committed"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@given(data=st.data())
@settings(max_examples=300)
def test_no_signed_nonsense_gets_past_the_checks_as_a_crash(paused, data):
    payload = Jws.split(paused.held[0].jws, Typ.MESSAGE).unverified()
    payload["conversation"] = f"buyer@localhost/{data.draw(st.uuids()).hex}"
    target = data.draw(
        st.sampled_from([payload, payload["content"], payload["content"]["agenda"], payload["content"]["terms"]])
    )
    target[data.draw(st.sampled_from(sorted(target)))] = data.draw(JSON)
    buyer, paused.honest = paused["buyer"].config, {"seller"}
    paused.now += 1
    paused.deliver(paused.held[0], sign(Typ.MESSAGE, payload, buyer.key, buyer.mandate.chain.id)).run()
    assert not paused["seller"].codes("exception")
