import json
import stat
from pathlib import Path

import pytest

from fipa_negotiation import CheckError, InputError
from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import delegate
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.trust import Revocations, Root, revoke
from fipa_negotiation.signing.box import DecryptionKey
from tests.support.authority import AGENT, CHILD, NOW, PRINCIPAL, child_grant, mandate

KEY, TOKEN, OPENING, TRUST = map(Path, ("agent.key", "agent.token", "agent.opening", "trust.json"))
ROOT = Root("Acme", PRINCIPAL.public, ("acme.example",))
BOX = DecryptionKey.generate()


def refusal(read, *arguments):
    with pytest.raises(InputError) as raised:
        read(*arguments)
    assert raised.value.fix
    return raised.value


def only_its_owner_reads(path):
    return stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_private_key_is_kept_from_others_and_serves_as_its_public_half():
    files.write_key(KEY, AGENT)
    assert only_its_owner_reads(KEY) and not files.is_encryption_key(KEY)
    assert files.read_key(KEY).public == files.read_public_key(KEY) == AGENT.public


def test_an_encryption_key_that_was_read_back_opens_what_is_sealed_to_it():
    files.write_key(KEY, BOX)
    files.write_public_key(public := Path("agent.pub"), BOX.public)
    assert files.read_decryption_key(KEY).open(files.read_encryption_key(public).seal("a.b.c")) == "a.b.c"


@pytest.mark.parametrize(
    ("read", "jwk", "field"),
    [
        (files.read_key, AGENT.to_jwk() | {"x": "short"}, "x"),
        (files.read_key, AGENT.to_jwk() | {"d": CHILD.to_jwk()["d"]}, "d"),
        (files.read_key, AGENT.public.to_jwk(), "d"),
        (files.read_key, BOX.to_jwk(), "kty"),
        (files.read_decryption_key, AGENT.to_jwk(), "crv"),
        (files.read_decryption_key, BOX.public.to_jwk(), "d"),
        (files.read_encryption_key, BOX.to_jwk() | {"x": "short"}, "x"),
    ],
)
def test_a_wrong_key_file_names_its_field_and_never_quotes_the_secret(read, jwk, field):
    KEY.write_text(json.dumps(jwk, indent=2))
    error = refusal(read, KEY)
    assert (error.code, error.file, error.field) == ("bad-key", "agent.key", field)
    assert "d" not in jwk or jwk["d"] not in str(error)


def test_a_key_of_a_later_release_is_not_guessed_at():
    KEY.write_text(json.dumps(AGENT.to_jwk() | {"v": 2}))
    error = refusal(files.read_key, KEY)
    assert error.field == "v" and "this release does not know" in error.cause


def test_a_key_in_another_format_is_not_quoted_either():
    KEY.write_text("-----BEGIN PRIVATE KEY-----\nsecret\n")
    error = refusal(files.read_key, KEY)
    assert error.code == "bad-key" and "secret" not in str(error)


def test_a_token_file_holds_the_chain_and_only_its_opening_holds_what_is_sealed():
    own = delegate(mandate(sealed={"price": Bound(max="123.00")}), AGENT, child_grant())
    files.write_mandate(TOKEN, own)
    assert TOKEN.read_text().split() == list(own.chain.tokens)
    assert "123.00" in OPENING.read_text() and only_its_owner_reads(OPENING)
    assert files.read_mandate(TOKEN).describe() == own.describe()
    assert refusal(files.write_mandate, TOKEN, mandate()).code == "exists"


@pytest.mark.parametrize(("text", "line"), [("", 1), ("\n\nnot a token\n", 3), ("TOKEN\n\nTOKEN.cut\n", 3)])
def test_a_line_that_is_no_token_is_named(text, line):
    TOKEN.write_text(text.replace("TOKEN", mandate().chain.tokens[0]))
    error = refusal(files.read_chain, TOKEN)
    assert (error.code, error.line) == ("bad-token", line)


def test_the_opening_of_another_token_is_blamed():
    files.write_mandate(TOKEN, mandate())
    files.write_mandate(Path("other.token"), mandate())
    error = refusal(files.read_mandate, TOKEN, Path("other.opening"))
    assert (error.code, error.file) == ("bad-opening", "other.opening")


def test_renewing_keeps_the_old_pair_for_an_auditor():
    old, new = mandate(budget=1), mandate(budget=2)
    files.write_mandate(TOKEN, old)
    files.renew_mandate(TOKEN, new)
    kept = [Path(f"{path}.{old.chain.id[:12]}") for path in (TOKEN, OPENING)]
    assert (files.read_mandate(TOKEN).describe(), files.read_mandate(*kept).describe()) == (
        new.describe(),
        old.describe(),
    )
    assert only_its_owner_reads(OPENING) and only_its_owner_reads(kept[1])


def test_a_token_whose_opening_is_lost_can_still_be_renewed():
    files.write_mandate(TOKEN, mandate())
    OPENING.unlink()
    files.renew_mandate(TOKEN, new := mandate())
    assert files.read_mandate(TOKEN).describe() == new.describe()


def test_renewing_never_replaces_another_agents_token():
    files.write_mandate(TOKEN, own := mandate())
    assert refusal(files.renew_mandate, TOKEN, mandate(agent="other@acme.example")).code == "wrong-agent"
    assert files.read_mandate(TOKEN).describe() == own.describe()


def write_trust(**changes):
    written = files.describe_trust([ROOT])
    TRUST.write_text(json.dumps(written | {"roots": [written["roots"][0] | changes]}))


def test_a_trust_file_vouches_for_its_domains_in_any_letter_case():
    write_trust(domains=["ACME.example"])
    trust = files.read_trust(TRUST)
    assert list(trust.roots.values()) == [ROOT]
    trust.check(mandate().chain, NOW)


@pytest.mark.parametrize(
    ("changes", "code", "field"),
    [
        ({"domains": ["acme.example", "*.acme.example"]}, "bad-value", "roots[0].domains"),
        ({"domains": ["buyer@acme.example"]}, "bad-value", "roots[0].domains"),
        ({"key": BOX.public.to_jwk()}, "bad-key", "roots[0].key"),
    ],
)
def test_a_root_needs_a_signing_key_and_exact_domains(changes, code, field):
    write_trust(**changes)
    error = refusal(files.read_trust, TRUST)
    assert (error.code, error.field) == (code, field)


def test_a_key_is_not_taken_for_a_trust_root():
    files.write_public_key(TRUST, PRINCIPAL.public)
    assert refusal(files.read_trust, TRUST).code == "wrong-file"


def test_revocation_lists_apply_in_order_and_a_stale_or_altered_one_is_named():
    write_trust()
    chain, (first, second, altered) = mandate().chain, map(Path, ("first", "second", "altered"))
    first.write_text(earlier := revoke(mandate().chain, PRINCIPAL, None, NOW))
    second.write_text(later := revoke(chain, PRINCIPAL, Revocations.parse(earlier), NOW))
    altered.write_text(f"{earlier.rpartition('.')[0]}.{later.rpartition('.')[2]}")
    with pytest.raises(CheckError, match="token-revoked"):
        files.read_trust(TRUST, [first, second]).check(chain, NOW)
    errors = [refusal(files.read_trust, TRUST, lists) for lists in ([second, first], [altered])]
    assert [(error.code, error.file) for error in errors] == [
        ("stale-revocations", "first"),
        ("bad-revocations", "altered"),
    ]
