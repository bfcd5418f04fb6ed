"""The escrow settles each hold once, and only on the right two certificates."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from jsonschema import validate

from fipa_negotiation import CheckError, Escrow, InputError, run_scenario
from fipa_negotiation.authority.files import read_chain, read_key
from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.trust import revoke
from fipa_negotiation.fairness import escrow as module
from fipa_negotiation.fairness.certificate import sign_fairness
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.signing.keys import PrivateKey
from tests.support.cli import ROOT, cli, cli_json

REFEREE = "referee@localhost"


class Run:
    def __init__(self, folder):
        (self.deal,) = run_scenario("refereed", bus="memory", out=folder).deals
        self.folder, self.trust, self.fairness = folder, folder / "trust.json", self.deal.fairness
        self.certificate, self.hash = json.loads(self.deal.certificate.read_text()), self.fairness.deal

    def key(self, party, owner):
        return read_key(self.folder / f"parties/{party}/{owner}.key")

    def signed(self, rational=(True, True), efficient=True, deal=None, by="referee", chain=None, key=None, ahead=0):
        chain = chain or read_chain(self.folder / f"parties/{by}/agent.token")
        verdicts = {"individually_rational": rational, "pareto_efficient": efficient}
        inputs, key = [*self.fairness.inputs.values()], key or self.key(by, "agent")
        return sign_fairness(deal or self.hash, verdicts, inputs, chain, key, time.time() + ahead)

    def posing(self, principal, key):
        """A certificate under the referee's JID, on the word of another principal."""
        now = int(time.time())
        grant = Grant(agent=REFEREE, key=key.public, ontologies=("none",), not_before=now, expires=now + 999)
        return self.signed(chain=issue(principal, key, key.public, grant).chain, key=key)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("escrow") / "run")


@pytest.fixture
def escrow(run):
    with Escrow("book.db", trust=run.trust) as book:
        yield book


def refusal(call, *arguments, **keys):
    with pytest.raises((CheckError, InputError)) as caught:
        call(*arguments, **keys)
    return caught.value.code


def test_of_many_releases_and_refunds_at_once_one_succeeds(run, escrow):
    held = escrow.hold(run.certificate, referee=REFEREE)
    assert (held.payer, held.payee, held.amount) == ("acme@localhost", "vendor@localhost", run.deal.value)

    def settle(number):
        with Escrow("book.db", trust=run.trust) as other:
            try:
                return (
                    other.release(run.certificate, run.fairness)
                    if number
                    else other.refund(run.hash, fairness=run.signed(efficient=False))
                )
            except CheckError as error:
                return error.code

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(settle, range(4)))
    assert outcomes.count("already-settled") == 3 and escrow.holds()[0] in outcomes
    assert refusal(escrow.hold, run.certificate, referee=REFEREE) == "already-held"


def test_nothing_else_releases_or_refunds_it(run, escrow):
    assert refusal(escrow.release, run.certificate, run.fairness) == "not-held"
    escrow.hold(run.certificate, referee=REFEREE)
    head, _, signature = run.signed(efficient=False).split(".")
    wrong = [
        (f"{head}.{run.fairness.jws.split('.')[1]}.{signature}", "bad-signature"),
        (run.signed(deal="0" * 64), "wrong-deal"),
        (run.signed(by="vendor"), "untrusted"),
        (run.signed(ahead=3600), "clock-skew"),
        (run.posing("referee", PrivateKey.generate()), "untrusted"),
        (run.posing("vendor", run.key("vendor", "principal")), "not-neutral"),
        (run.certificate["decision"], "wrong-type"),
        ("", "malformed"),
    ]
    for fairness, code in wrong:
        assert (
            refusal(escrow.release, run.certificate, fairness)
            == refusal(escrow.refund, run.hash, fairness=fairness)
            == code
        )
    edited = run.certificate | {"deal": run.certificate["deal"] | {"salt": "0" * 32}}
    assert refusal(escrow.release, edited, run.fairness) == "bad-certificate"
    assert refusal(escrow.refund, run.hash) == refusal(escrow.refund, run.hash, fairness=run.fairness) == "still-held"
    assert escrow.holds()[0].state == "held"


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize("verdicts", [{"efficient": False}, {"rational": (True, False)}])
def test_a_certificate_allows_a_release_or_else_a_refund(run, escrow, required, verdicts):
    escrow.hold(run.certificate, referee=REFEREE, require_efficient=required)
    fairness = run.signed(**verdicts)
    if required or "rational" in verdicts:
        assert refusal(escrow.release, run.certificate, fairness) == "not-fair"
        assert escrow.refund(run.hash, fairness=fairness).state == "refunded"
    else:
        assert refusal(escrow.refund, run.hash, fairness=fairness) == "still-held"
        assert escrow.release(run.certificate, fairness).state == "released"


def test_an_expired_hold_can_only_be_refunded(run, escrow, monkeypatch):
    escrow.hold(run.certificate, referee=REFEREE, valid_for=timedelta(hours=1))
    monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: time.time() + 3601))
    assert refusal(escrow.release, run.certificate, run.fairness) == "hold-expired"
    assert cli_json(f"escrow refund book.db {run.hash}")["state"] == "refunded"
    assert refusal(escrow.refund, run.hash) == "already-settled"


def test_a_revoked_referee_is_not_believed_whatever_date_it_writes(run, escrow):
    escrow.hold(run.certificate, referee=REFEREE)
    chain = read_chain(run.folder / "parties/referee/agent.token")
    Path("revoked").write_text(revoke(chain, run.key("referee", "principal"), None, time.time() - 0.001))
    with Escrow("book.db", trust=run.trust, revocations=["revoked"]) as strict:
        assert refusal(strict.release, run.certificate, run.fairness) == "token-revoked"


def test_a_hold_needs_trusted_parties_and_sound_conditions(run, escrow):
    roots = json.loads(run.trust.read_text())
    Path("few.json").write_text(json.dumps(roots | {"roots": roots["roots"][1:]}))
    for trust, code in (("few.json", "untrusted"), (None, "missing-option")):
        with Escrow("book.db", trust=trust) as other:
            assert refusal(other.hold, run.certificate, referee=REFEREE) == code
    assert refusal(escrow.hold, run.certificate, referee="vendor@localhost") == "not-neutral"
    for keys in ({"payee": "acme@localhost"}, {"payer": REFEREE}, {"valid_for": timedelta(0)}, {"valid_for": 5}):
        assert refusal(escrow.hold, run.certificate, referee=REFEREE, **keys) == "bad-value"
    assert not escrow.holds()


def test_the_commands_of_the_manual():
    assert cli_json("escrow show book.db", 2)["error"]["code"] == "no-file"
    lines = re.search(r"```sh\n(.*?)```", (ROOT / "docs/referee.md").read_text(), re.DOTALL)[1].splitlines()
    lines = [line.removeprefix("fipa-negotiation ") for line in lines]
    ran, _, released = (cli(line).stdout for line in lines)
    assert "individually rational for all, and Pareto-efficient" in ran and "released to vendor@" in released
    assert cli_json(lines[-1], 1)["error"]["code"] == "already-settled"
    assert [hold["state"] for hold in cli_json("escrow show book.db")["holds"]] == ["released"]
    found = cli_json(lines[-1].replace("escrow release book.db", f"referee verify --referee {REFEREE}"))
    validate(
        Jws.split(found["jws"], Typ.FAIRNESS).unverified(),
        json.loads((ROOT / "docs/spec/schemas/fairness.json").read_text()),
    )
