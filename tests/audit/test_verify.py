import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import jwt
import pytest

from fipa_negotiation import run_scenario
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, write_line
from fipa_negotiation.wire import to_json
from tests.support.cli import cli, cli_json


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run_scenario("software-licence", bus="memory", out=tmp_path_factory.mktemp("audit") / "run").run_dir


@pytest.fixture
def lines(original):
    shutil.copytree(original, "run")
    return cli("audit export run --party acme").stdout.splitlines()


def verify(lines, code=1, options="--trust run/trust.json"):
    Path("export.jsonl").write_text("".join(f"{line}\n" for line in lines))
    verdict = cli_json(f"audit verify export.jsonl {options}", code)
    return verdict["error"]["cause"] if code else verdict


def rewritten(entries):
    """What the journal's owner can do: chain any entries anew, and seal them."""
    head, lines = GENESIS, []
    for entry in (entry for entry in entries if entry.kind != "checkpoint"):
        line, head, _ = write_line(
            Draft(entry.kind, entry.time, entry.conversation, entry.jws, entry.data), len(lines) + 1, head
        )
        lines.append(line)
    seal = {"v": 1, "party": "acme@localhost", "count": len(lines), "head": head}
    return [*lines, to_json({"seal": sign(Typ.SEAL, seal, read_key(Path("run/parties/acme/agent.key")))})]


def test_an_export_says_how_far_the_counterparty_anchors_it(lines):
    (record,) = verify(lines, code=0)["records"]
    anchored = jwt.decode(json.loads(lines[record["anchored_through"] - 1])["jws"], options={"verify_signature": False})
    assert (anchored["content"]["phase"], list(record["anchors"])) == ("prepare", ["vendor@localhost"])
    assert f"through entry {record['anchored_through']}" in cli("audit verify export.jsonl").stdout


def test_without_roots_the_keys_are_called_untrusted_and_with_the_wrong_ones_it_fails(lines):
    assert verify(lines, code=0, options="")["trusted"] is False
    shown = cli("audit verify export.jsonl").stdout
    assert "untrusted" in shown and cli_json("keys show run/parties/vendor/principal.key")["fingerprint"] in shown
    run_scenario("software-licence", bus="memory", out="other")
    assert "entry 1: no trust root" in verify(lines, options="--trust other/trust.json")


def test_an_edit_to_any_entry_is_named(lines):
    for index, line in enumerate(lines[:-1]):
        edited = line.replace('"time":"20', '"time":"19', 1)
        assert verify([*lines[:index], edited, *lines[index + 1 :]]).startswith(f"entry {index + 1}:")


@pytest.mark.parametrize("index", [0, 1, 7, 20])
def test_a_moved_removed_or_repeated_entry_is_named(lines, index):
    before, (first, second), after = lines[:index], lines[index : index + 2], lines[index + 2 :]
    assert verify([*before, second, first, *after]).startswith(f"entry {index + 1}:")
    assert verify([*before, second, *after]).startswith(f"entry {index + 1}:")
    assert verify([*before, first, first, second, *after]).startswith(f"entry {index + 2}:")


@pytest.mark.parametrize("kept", [0, 1, 12, -2, -1])
def test_a_cut_export_is_named_with_or_without_its_seal(lines, kept):
    left = lines[:kept]
    assert verify(left).startswith(f"entry {len(left) + 1}:")
    assert verify([*left, lines[len(left)][:50]]).startswith(f"entry {len(left) + 1}:")
    if kept != -1:
        assert verify([*left, lines[-1]]).startswith(f"entry {len(left) + 1}:")


def test_a_checkpoint_cannot_pose_as_a_seal_and_nothing_may_follow_one(lines):
    checkpoint = json.loads(lines[-2])["data"]["checkpoint"]
    assert "'typ'" in verify([*lines[:-2], to_json({"seal": checkpoint})])
    assert "after the seal" in verify([*lines, lines[3]])


def test_even_its_owner_cannot_drop_a_message_unnoticed(lines):
    entries = [read_line(line) for line in lines[:-1]]
    assert verify(rewritten(entries), code=0)["valid"]
    dropped = next(entry for entry in entries if entry.kind == "received")
    assert "is missing or replaced" in verify(rewritten(entry for entry in entries if entry is not dropped))


def test_an_owner_cannot_claim_a_deal_without_its_certificate(lines):
    entries = [read_line(line) for line in lines[:-1]]
    assert "no certificate" in verify(rewritten(entry for entry in entries if entry.kind != "certificate"))


def test_the_counterpartys_vote_exposes_a_history_that_its_owner_signed_anew(lines):
    entries = [read_line(line) for line in lines[:-1]]
    index = verify(lines, code=0)["records"][0]["anchored_through"] - 1
    header, payload = (
        jwt.get_unverified_header(entries[index].jws),
        jwt.decode(entries[index].jws, options={"verify_signature": False}),
    )
    payload["content"]["salt"] = "0" * 32
    forged = sign(Typ.MESSAGE, payload, read_key(Path("run/parties/acme/agent.key")), header["kid"])
    entries[index] = replace(entries[index], jws=forged)
    assert "vendor@localhost voted on other messages" in verify(rewritten(entries))


def test_line_ends_and_encodings_are_no_part_of_an_export(lines):
    Path("windows.jsonl").write_text("\n".join(lines) + "\n\n", encoding="utf-16", newline="\r\n")
    assert cli_json("audit verify windows.jsonl")["valid"]


def test_an_export_holds_nothing_private(lines):
    text, own = "".join(lines), cli("audit show run --party acme --private --json").stdout
    for secret in ("threshold", "rationale", "utility", "bounds"):
        assert secret in own and secret not in text
    assert "threshold" not in cli("audit show run").stdout


def test_pyjwt_verifies_every_message_and_token(lines):
    roots = {
        root["principal"]: jwt.PyJWK(root["key"]) for root in json.loads(Path("run/trust.json").read_text())["roots"]
    }
    keys = {}
    for name, root in roots.items():
        claims = jwt.decode(Path(f"run/parties/{name}/agent.token").read_text().strip(), root, ["EdDSA"], issuer=name)
        keys[claims["sub"]] = jwt.PyJWK(claims["key"])
    signed = [entry["jws"] for entry in map(json.loads, lines) if "jws" in entry]
    assert len(signed) > 10
    for message in signed:
        sender = jwt.decode(message, options={"verify_signature": False})["sender"]
        assert {"v", "seq", "ack", "prev", "in_reply_to", "token"} <= jwt.decode(
            message, keys[sender], ["EdDSA"]
        ).keys()
        with pytest.raises(jwt.InvalidSignatureError):
            jwt.decode(message, roots["acme"], ["EdDSA"])


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("UPDATE entries SET line = replace(line, 'kind', 'kinb') WHERE entry = 7", "entry 7:"),
        ("UPDATE entries SET private = replace(private, '62000', '99000') WHERE entry = 2", "entry 2:"),
        ("DELETE FROM entries WHERE journal = 1 AND entry > 12", "was cut"),
    ],
)
def test_a_tampered_journal_fails_in_its_run(lines, sql, expected):
    with closing(sqlite3.connect("run/journal.db", isolation_level=None)) as connection:
        connection.execute(sql)
    assert expected in cli_json("audit verify run", code=1)["error"]["cause"]


def test_a_certificate_verifies_alone_and_no_field_of_it_can_be_changed(lines):
    def leaves(node, path=()):
        if isinstance(node, dict | list):
            for key, child in node.items() if isinstance(node, dict) else enumerate(node):
                yield from leaves(child, (*path, key))
        else:
            yield path

    text = Path("run/certificates/deal-1.json").read_text()
    assert cli_json("audit verify run/certificates/deal-1.json --trust run/trust.json")["trusted"]
    for *parents, last in leaves(json.loads(text)):
        node = certificate = json.loads(text)
        for key in parents:
            node = node[key]
        value = node[last]
        node[last] = not value if isinstance(value, bool) else value + 1 if isinstance(value, int) else f"1{value}"
        Path("changed.json").write_text(json.dumps(certificate))
        assert cli_json("audit verify changed.json", code=1)["error"]["code"]


def test_a_certificate_stands_as_of_its_approval(lines):
    cli("token revoke run/parties/acme/agent.token --key run/parties/acme/principal.key --revocations list")
    assert cli_json("audit verify run/certificates/deal-1.json --trust run/trust.json --revocations list")["valid"]


def test_replay_asks_no_strategy_and_notices_a_party_that_behaves_differently(lines, monkeypatch):
    monkeypatch.delattr("fipa_negotiation.preferences.bargaining._Conceding.decide")
    terms = json.loads(Path("run/result.json").read_text())["deals"][0]["terms"]
    assert [played["deals"] for played in cli_json("replay run")["conversations"]] == [[terms], [terms]]
    monkeypatch.setattr("fipa_negotiation.protocols.conduct.Conduct._fault", lambda *_: ("erred", None))
    assert cli_json("replay run", code=1)["error"]["code"] == "diverged"
