"""A file from a later release is refused by its version, and left as it is."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fipa_negotiation import InputError, Ledger
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.store.entry import GENESIS, Draft, write_line
from tests.stored.setting import REFEREE, clock_at
from tests.support.cli import cli_json

LATER = 99


def refused(line, file, code):
    before = Path(file).read_bytes()
    with clock_at():
        answer = cli_json(line, code)
    error = answer.get("error") or answer["files"][0]["error"]
    assert "upgrade" in error["fix"].lower() and "version" in f"{error['code']} {error['cause']}", error
    assert Path(file).read_bytes() == before


def stamp(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(f"PRAGMA user_version={LATER}")


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("acme/journal.db", "audit verify acme/agent.yaml"),
        ("acme/budget.db", "budget show acme/agent.yaml"),
        ("escrow.db", "escrow show escrow.db"),
        ("accounts.db", "payments ledger balances accounts.db"),
        ("paid/buyer.db", "payments show paid/buyer.db"),
        ("formulations.db", "formulations list formulations.db"),
    ],
)
def test_a_later_store_is_refused(stored, file, line):
    stamp(file)
    refused(line, file, 2)


def test_a_later_ledger_is_refused(stored):
    stamp("acme/ledger.db")
    with pytest.raises(InputError, match=r"unknown-version.*Upgrade"):
        Ledger("acme/ledger.db")


@pytest.mark.parametrize(
    ("file", "line", "code"),
    [
        ("acme/agent.key", "keys show acme/agent.key", 2),
        ("acme/agent.opening", "token inspect acme/agent.token --opening acme/agent.opening", 2),
        ("trust.json", "token verify acme/agent.token", 2),
        ("deal.json", "audit verify deal.json", 1),
        ("run/run.json", "audit verify run", 2),
    ],
)
def test_a_later_json_file_is_refused(stored, file, line, code):
    Path(file).write_text(json.dumps({"novelty": 1} | json.loads(Path(file).read_text()) | {"v": LATER}, indent=2))
    refused(line, file, code)


@pytest.mark.parametrize("file", ["scenario.yaml", "ontology.yaml", "acme/agent.yaml", "acme/head-limits.yaml"])
def test_a_later_written_file_is_refused(stored, file):
    Path(file).write_text(Path(file).read_text().replace("format: 1", f"novelty: 1\nformat: {LATER}"))
    refused(f"validate {file}", file, 2)


@pytest.mark.parametrize(
    ("file", "typ", "line", "code"),
    [
        ("acme/head.token", Typ.TOKEN, "token verify acme/head.token", 1),
        ("acme/revocations.jws", Typ.REVOCATIONS, "token verify acme/head.token --revocations acme/revocations.jws", 2),
        (
            "fairness.jws",
            Typ.FAIRNESS,
            f"referee verify deal.json fairness.jws --referee {REFEREE} --trust trust.json",
            1,
        ),
    ],
)
def test_a_later_signed_file_is_refused(stored, file, typ, line, code):
    payload = Jws.split(Path(file).read_text().strip(), typ).unverified() | {"v": LATER}
    Path(file).write_text(sign(typ, payload, read_key(Path("acme/principal.key"))))
    refused(line, file, code)


def test_a_later_export_is_refused(stored):
    export = Path("export.jsonl")
    first, *rest = export.read_text().splitlines()
    start, _, _ = write_line(Draft("start", 0, data=json.loads(first)["data"] | {"v": LATER}), 1, GENESIS)
    export.write_text("\n".join([start, *rest]))
    refused("audit verify export.jsonl", export, 1)
