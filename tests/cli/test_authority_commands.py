import json
from pathlib import Path

import pytest

from tests.support.cli import cli, cli_json

ISSUE = (
    "token issue --key acme.key --principal Acme --approver-key approver.pub --agent buyer@acme.example"
    " --agent-key buyer.pub --ontology software-licence --limits limits.yaml"
)
DELEGATE = (
    "token delegate buyer.token --key buyer.key --agent junior@acme.example --agent-key junior.pub"
    " --ontology software-licence --out junior.token"
)


@pytest.fixture(autouse=True)
def issued(own_folder):
    for name in ("acme", "approver", "buyer", "junior"):
        cli(f"keys new {name}")
    Path("limits.yaml").write_text("authority: {price: {max: 61200}, years: {min: 2, public: true}}\nbudget: 90000\n")
    cli(f"{ISSUE} --out buyer.token")
    Path("root.json").write_text(cli("trust export acme.pub --principal Acme --domain acme.example").stdout)
    cli("trust add root.json")


def test_secrets_are_private_files_and_nothing_is_overwritten():
    before = {name: Path(name).read_text() for name in ("acme.key", "buyer.opening")}
    cli("keys new acme", code=2)
    cli(f"{ISSUE} --out buyer.token", code=2)
    for name, text in before.items():
        assert (Path(name).stat().st_mode & 0o777, Path(name).read_text()) == (0o600, text)
    assert '"d"' not in Path("acme.pub").read_text() + cli("keys show acme.key --json").stdout


def test_sealed_limits_show_only_with_the_opening():
    plain, opened = (
        cli("token inspect buyer.token").stdout,
        cli("token inspect buyer.token --opening buyer.opening").stdout,
    )
    assert "years: min 2" in plain and "61200.00" not in plain and "90000.00" not in plain
    assert "price: max 61200.00" in opened and "90000.00" in opened


def test_a_delegated_token_verifies_until_its_parent_is_revoked():
    cli(DELEGATE)
    assert cli_json("token verify junior.token --opening junior.opening")["agent"] == "junior@acme.example"
    assert cli_json("token verify junior.token --opening buyer.opening", code=1)["error"]["code"] == "bad-opening"
    cli("token revoke buyer.token --key buyer.key --revocations list", code=2)
    assert cli_json("token revoke buyer.token --key acme.key --revocations list")["number"] == 1
    assert cli_json("token verify junior.token --revocations list", code=1)["error"]["code"] == "token-revoked"


def test_delegation_cannot_widen_and_writes_nothing_when_it_tries():
    Path("wider.yaml").write_text("authority: {price: {max: 70000}}")
    for option in ("--limits wider.yaml", "--valid-for 999d"):
        assert cli_json(f"{DELEGATE} {option}", code=2)["error"]["code"] == "widened-token"
    assert not list(Path().glob("junior.[to]*"))


def test_a_domain_that_could_match_no_jid_is_refused():
    for domain in ("https://acme.example", "*.example", "buyer@acme.example"):
        assert "not a domain" in cli(f"trust export acme.pub --principal Acme --domain {domain}", code=2).stderr


def test_an_altered_or_untrusted_token_fails_its_check():
    head, payload, signature = Path("buyer.token").read_text().strip().split(".")
    Path("altered.token").write_text(f"{head}.{payload}.{'B' if signature[0] == 'A' else 'A'}{signature[1:]}")
    assert cli_json("token verify altered.token", code=1)["error"]["code"] == "bad-signature"
    Path("other.json").write_text(cli("trust export junior.pub --principal Acme --domain acme.example").stdout)
    assert cli_json("token verify buyer.token --trust other.json", code=1)["error"]["code"] == "untrusted"


def test_a_bad_token_key_or_limits_file_is_bad_input_and_no_secret_is_echoed():
    Path("cut.token").write_text("\n" + Path("buyer.token").read_text()[:200])
    assert "cut.token:2: this is not a token" in cli("token verify cut.token", code=2).stderr
    Path("limits.yaml").write_text("authority:\n  prise: any\n")
    assert "limits.yaml:2: authority.prise" in cli(f"{ISSUE} --out new.token", code=2).stderr
    Path("limits.yaml").write_text("budget: 5")
    key = json.loads(Path("acme.key").read_text())
    Path("acme.key").write_text(json.dumps(key | {"d": key["d"][:-3]}, indent=1))
    shown = cli(f"{ISSUE} --out new.token", code=2).stderr
    assert "acme.key:6: d:" in shown and key["d"][:10] not in shown
    assert "public key" in cli(f"{ISSUE} --out new.token".replace("acme.key", "acme.pub"), code=2).stderr


def test_a_principal_needs_a_name():
    token = cli_json(f"{ISSUE.replace('Acme', repr(' '))} --out nameless.token", code=2)
    root = json.loads(cli("trust export acme.pub --principal '' --domain acme.example", code=2).stdout)
    assert token["error"]["field"] == root["error"]["field"] == "--principal"
    assert not Path("nameless.token").exists()


@pytest.mark.parametrize("line", ["referee verify deal.json fair.jws", "escrow hold book.db deal.json"])
def test_a_deal_certificate_that_is_not_json_is_named(line):
    Path("deal.json").write_text("a deal")
    error = cli_json(f"{line} --referee judge@acme.example --trust trust.json", code=1)["error"]
    assert error["cause"].startswith("deal.json: ") and "--deal-out" in error["fix"]
