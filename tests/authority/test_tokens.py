from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.authority.issue import delegate
from fipa_negotiation.authority.limits import Bound, Budget
from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.authority.trust import Revocations, Root, Trust, extend_revocations, revoke
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from tests.support.authority import AGENT, CHILD, NOW, ONTOLOGY, PRINCIPAL, child_grant, mandate

TRUST = [Root("Acme", PRINCIPAL.public, ("acme.example",))]


def test_the_rfc_8037_key_signs_and_hashes_as_the_rfc_says():
    x, d = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo", "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"
    key = PrivateKey.from_jwk({"kty": "OKP", "crv": "Ed25519", "x": x, "d": d})
    assert key.public.fingerprint == "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k"
    assert key.public.signed(b"data", key.sign(b"data")) and not PublicKey(bytes(32)).signed(b"data", bytes(64))


def test_sealed_limits_are_not_in_the_token_and_public_ones_are():
    own = mandate(sealed={"price": Bound(max="123.00")}, public={"quantity": Bound(max=77)}, budget=987654)
    claims = Jws.split(own.chain.tokens[0], Typ.TOKEN).unverified()
    assert claims["bounds"] == {"quantity": {"max": 77}}
    assert "123.00" not in str(claims) and "987654.00" not in str(claims)
    assert own.limits(ONTOLOGY).out_of_bounds({"price": Decimal(124)}) == ["price"]
    assert own.chain.public_limits(ONTOLOGY).out_of_bounds({"price": Decimal(124)}) == []


def test_equal_limits_seal_differently_and_an_altered_opening_fails():
    first, second = (mandate(sealed={"price": Bound(max="5.00")}) for _ in range(2))
    assert first.chain.links[0].sealed != second.chain.links[0].sealed
    with pytest.raises(CheckError, match="bad-opening"):
        Mandate(first.chain, (replace(first.openings[0], bounds={}),))


def test_a_delegate_is_bound_by_every_link():
    parent = mandate(sealed={"price": Bound(max="100.00")}, terms=("price",))
    child = delegate(parent, AGENT, child_grant(sealed={"price": Bound(min="50.00")}))
    limits = child.limits(ONTOLOGY)
    assert [bool(limits.out_of_bounds({"price": Decimal(p)})) for p in (49, 50, 100, 101)] == [True, False, False, True]
    assert limits.out_of_scope({"quantity": 5}, {}) == ["quantity"]
    Trust(TRUST).check(child.chain, NOW)


@pytest.mark.parametrize(
    "wider",
    [
        {"exp": NOW + 10**6},
        {"nbf": 0},
        {"ontologies": ["parts", "yachts"]},
        {"terms": ["price", "quantity"]},
        {"terms": None},
        {"bounds": {"price": {"max": "101.00"}}},
        {"bounds": {"price": {"values": ["101.00"]}}},
        {"conversation": None},
        {"approver_key": CHILD.public.to_jwk()},
    ],
)
def test_a_holder_cannot_sign_itself_more_authority(wider):
    conversation = f"buyer@acme.example/{'0' * 32}"
    parent = mandate(public={"price": Bound(max="100.00")}, terms=("price",), conversation=conversation)
    root, token = delegate(parent, AGENT, child_grant()).chain.tokens
    with pytest.raises(CheckError, match="widened-token"):
        Chain.parse([root, sign(Typ.TOKEN, Jws.split(token, Typ.TOKEN).unverified() | wider, AGENT)])


def test_delegating_refuses_a_wider_sealed_bound_or_budget_and_a_strangers_key():
    parent = mandate(sealed={"price": Bound(max="100.00")}, budget=10)
    for key, grant, code in [
        (AGENT, child_grant(sealed={"price": Bound(max="101.00")}), "widened-token"),
        (AGENT, child_grant(budget=Budget("b", Decimal("11.00"), "EUR")), "widened-token"),
        (CHILD, child_grant(), "wrong-key"),
    ]:
        with pytest.raises(CheckError, match=code):
            delegate(parent, key, grant)


def test_an_unknown_constraint_a_foreign_link_and_a_headless_chain_fail():
    root, token = delegate(mandate(), AGENT, child_grant()).chain.tokens
    stricter = sign(Typ.TOKEN, Jws.split(root, Typ.TOKEN).unverified() | {"only_on": "mondays"}, PRINCIPAL)
    for tokens, code in [
        ([stricter], "malformed"),
        ([*mandate().chain.tokens, token], "bad-token"),
        ([token], "bad-token"),
        ([], "bad-token"),
    ]:
        with pytest.raises(CheckError, match=code):
            Chain.parse(tokens)


@pytest.mark.parametrize(
    ("roots", "now", "code"),
    [
        ([], NOW, "untrusted"),
        ([Root("Other", PRINCIPAL.public, ("acme.example",))], NOW, "untrusted"),
        ([Root("Acme", PRINCIPAL.public, ("example",))], NOW, "untrusted"),
        (TRUST, NOW + 1000, "token-expired"),
        (TRUST, NOW - 1000, "token-not-yet-valid"),
    ],
)
def test_trust_needs_the_root_its_domain_and_the_right_time(roots, now, code):
    with pytest.raises(CheckError, match=code):
        Trust(roots).check(mandate().chain, now)


def test_revoking_a_parent_revokes_its_delegates_from_that_time_and_cannot_be_rolled_back():
    parent, trust = mandate(), Trust(TRUST)
    child = delegate(parent, AGENT, child_grant()).chain
    first = Revocations.parse(revoke(mandate().chain, PRINCIPAL, None, NOW))
    trust.add_revocations(Revocations.parse(revoke(parent.chain, PRINCIPAL, first, NOW + 5)))
    trust.check(child, NOW + 4)
    with pytest.raises(CheckError, match="token-revoked"):
        trust.check(child, NOW + 5)
    with pytest.raises(CheckError, match="stale-revocations"):
        trust.add_revocations(first)


def test_a_list_that_is_older_than_the_one_in_force_can_be_passed_over_and_revives_nothing():
    chain, trust = mandate().chain, Trust(TRUST)
    first = Revocations.parse(revoke(mandate().chain, PRINCIPAL, None, NOW))
    trust.add_revocations(Revocations.parse(revoke(chain, PRINCIPAL, first, NOW)))
    trust.add_revocations(first, keep_newer=True)
    assert trust.has_revoked(PRINCIPAL.public, chain.id, NOW) and not trust.is_news(first)


def test_only_the_principal_revokes_and_only_on_its_own_list():
    foreign = Revocations.parse(extend_revocations("0" * 64, CHILD, None, NOW))
    for key, previous in (AGENT, None), (PRINCIPAL, foreign):
        with pytest.raises(CheckError, match="wrong-key"):
            revoke(mandate().chain, key, previous, NOW)


@pytest.mark.parametrize(
    ("period", "first", "last"),
    [
        ("day", (2031, 11, 19), (2031, 11, 19)),
        ("week", (2031, 11, 17), (2031, 11, 23)),
        ("month", (2031, 11, 1), (2031, 11, 30)),
        ("quarter", (2031, 10, 1), (2031, 12, 31)),
        ("year", (2031, 1, 1), (2031, 12, 31)),
    ],
)
def test_budget_periods_follow_the_calendar(period, first, last):
    now = datetime(2031, 11, 19, 23, 59, tzinfo=UTC).timestamp()
    assert Budget("b", Decimal(1), "EUR", period).window(now) == (date(*first), date(*last))
