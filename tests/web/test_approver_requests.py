"""What a real approver answers, and what it refuses to one who has an agent's key and files."""

import secrets
import time
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.authority.issue import Grant, delegate, issue
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.authority.widen import widen
from fipa_negotiation.commitment.approver import Approver
from fipa_negotiation.commitment.evidence import Decision, Override, Vote, check_vote
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.runtime import approver_wire as wire
from fipa_negotiation.runtime.remote_approver import RemoteApprover, RemoteLine
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.books import Books
from fipa_negotiation.wire import dump
from tests.support.approver import BUYER, SELLER, ApproverProcess, Company
from tests.support.authority import ONTOLOGY, deal
from tests.support.scenarios import PARTS

THEIRS, THIEF = PrivateKey.generate(), PrivateKey.generate()
OTHER, JUNIOR = "other@acme.example", "junior@acme.example"


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    return Company(tmp_path_factory.mktemp("acme"))


@pytest.fixture(scope="module")
def approver(acme):
    # The last stands for an approver with no `agents`, which answers any delegate.
    with ApproverProcess(acme, agents=[BUYER, OTHER, f"{BUYER}>{JUNIOR}", f"{BUYER} > {OTHER}"]) as process:
        yield process


@pytest.fixture
async def connect(approver):
    lines = []

    def connect(key, skew=0):
        lines.append(RemoteLine(RemoteApprover(approver.url), key, lambda: time.time() + skew))
        return lines[-1]

    yield connect
    for line in lines:
        await line.close()


@pytest.fixture
def line(connect, acme):
    return connect(acme.agent)


def offered(price):
    """A transaction that the seller began."""
    return deal(price, agent=SELLER, seller=BUYER)


def decision(key, transaction, commit=False):
    return sign(Typ.DECISION, dump(Decision(1, transaction, commit, (), time.time())), key)


def delegated(acme, parent, jid):
    leaf = parent.chain.links[-1]
    grant = Grant(agent=jid, key=THIEF.public, ontologies=("parts",), not_before=leaf.nbf, expires=leaf.exp)
    return delegate(parent, acme.agent, grant)


async def refused(code, call):
    with pytest.raises(CheckError) as raised:
        await call
    assert raised.value.code == code


async def test_it_holds_decides_and_charges_and_each_step_may_be_repeated(acme, line):
    own, (transaction, deals) = acme.mandate(100), deal(60)
    for _ in range(2):
        await line.approve(own, transaction, deals, acme.approver.public)
    (standing,) = await line.statement(own)
    assert (standing.left, standing.holds) == ("40.00", (wire.OpenHold(transaction, "60.00"),))
    await line.check_room(own, ONTOLOGY, Decimal(40))
    await refused("over-budget", line.check_room(own, ONTOLOGY, Decimal("40.001")))
    await refused("over-budget", line.approve(own, *deal(41), acme.approver.public))
    for wish in True, False:
        signed, commit = await line.decide(own, transaction, wish, [deals[0].hash])
        assert commit and acme.balance(own) == (60, 0) and await line.settle(own, transaction, signed)


async def test_strangers_and_forged_and_stale_requests_are_refused(acme, connect, tmp_path):
    own, namesake = acme.mandate(), Company(tmp_path / "namesake")
    namesake.approver = acme.approver
    grant = Grant(agent=BUYER, key=acme.agent.public, ontologies=("parts",), not_before=0, expires=2**33)
    for code, line, mandate in [
        ("untrusted", connect(namesake.agent), namesake.mandate()),
        ("untrusted", connect(acme.agent), issue("Acme Ltd", acme.principal, acme.approver.public, grant)),
        ("wrong-key", connect(acme.agent), issue("Acme", acme.principal, THEIRS.public, grant)),
        ("unknown-agent", connect(acme.agent), acme.mandate(agent="third@acme.example")),
        ("unknown-agent", connect(THIEF), delegated(acme, own, BUYER)),
        ("unknown-agent", connect(acme.agent), acme.mandate(agent=JUNIOR)),
        ("bad-signature", connect(THIEF), own),
        ("stale-request", connect(acme.agent, -400), own),
        ("stale-request", connect(acme.agent, 400), own),
    ]:
        transaction, deals = deal(1, agent=mandate.chain.agent)
        await refused(code, line.approve(mandate, transaction, deals, acme.approver.public))
        await refused(code, line.decide(mandate, transaction, False, []))
        await refused(code, line.settle(mandate, transaction, None))
        await refused(code, line.statement(mandate))


def test_bad_requests_get_a_code(acme, approver):
    own = acme.mandate(100)
    good = dump(wire.Request(1, "statement", acme.approver.public.fingerprint, time.time(), own.describe(), {}))
    richer = own.describe()
    richer["openings"][0]["budget"]["amount"] = "900.00"
    room = {"ontology": {"reference": "parts/1", "digest": ONTOLOGY.digest}, "amount": "NaN"}

    def signed(**keys):
        return sign(Typ.APPROVER_REQUEST, good | keys, acme.agent)

    assert approver.http("POST", wire.PATH, signed()).status_code == 200
    for code, body in [
        ("malformed", b""),
        ("malformed", b"\xff.\xfe.\x00"),
        ("wrong-type", sign(Typ.VOTE, good, acme.agent)),
        ("unknown-version", signed(v=2)),
        ("wrong-key", signed(approver=THEIRS.public.fingerprint)),
        ("bad-opening", signed(mandate=richer)),
        ("malformed", signed(operation="refund")),
        ("malformed", signed(operation="check-room", arguments=room)),
        ("malformed", signed(operation="settle", arguments={"transaction": f"{deal(1)[0]}/0"})),
        ("too-large", b"." * 1_048_577),
    ]:
        response = approver.http("POST", wire.PATH, body)
        assert response.is_client_error and response.json()["error"]["code"] == code


async def test_a_deal_cannot_be_disguised(acme, line):
    own = acme.mandate(500, terms=("price",), sealed={"price": Bound(max="100.00")})
    transaction, (real,) = deal(100, 10)
    real = replace(real, request=ONTOLOGY.parse({"quantity": 10}))
    cheap = build_ontology(PARTS | {"value": "price"}, Place())
    small = replace(real, terms=ONTOLOGY.parse({"price": 1, "quantity": 10}))
    for code, deals in [
        ("over-budget", [real]),
        ("beyond-authority", [replace(real, terms=ONTOLOGY.parse({"price": 101, "quantity": 1}))]),
        ("ontology-mismatch", [replace(real, ontology=cheap)]),
        ("unknown-ontology", [replace(real, ontology=replace(cheap, version=2))]),
        ("malformed", [small, replace(real, ontology=cheap, parties={BUYER: "buyer", OTHER: "seller"})]),
        ("malformed", [replace(real, terms=ONTOLOGY.parse({"price": 100}))]),
        ("malformed", [replace(real, terms={**real.terms, "quantity": -10})]),
        ("beyond-authority", [replace(small, protocol="contract-net")] * 2),
        ("beyond-authority", [small, replace(small, parties={BUYER: "buyer", OTHER: "seller"})]),
    ]:
        await refused(code, line.approve(own, transaction, deals, acme.approver.public))
    await refused("ontology-mismatch", line.check_room(own, cheap, Decimal(1)))
    transaction, (theirs,) = offered(1)
    as_initiator = replace(small, conversation=theirs.conversation)
    await refused("beyond-authority", line.approve(own, transaction, [as_initiator], THEIRS.public))
    assert acme.balance(own) == (0, 0)


async def test_a_contract_net_holds_all_its_deals_at_once(acme, line):
    own, (transaction, (one,)) = acme.mandate(), deal(10)
    deals = [replace(one, protocol="contract-net", parties={BUYER: "buyer", s: "seller"}) for s in (SELLER, OTHER)]
    assert len(await line.approve(own, transaction, deals, acme.approver.public)) == 2
    assert acme.balance(own) == (0, 20)


async def test_standing_second_in_its_own_transaction_gives_an_agent_one_deal_and_no_more_authority(acme, line):
    own, key = acme.mandate(sealed={"price": Bound(max="100.00")}), acme.approver.public
    transaction, (one,) = deal(10)
    bought = replace(one, protocol="contract-net")
    sold, second = (replace(bought, parties={peer: "buyer", BUYER: "seller"}) for peer in (SELLER, OTHER))
    dear = replace(sold, terms=ONTOLOGY.parse({"price": 101, "quantity": 1}))
    for deals in [bought, sold], [sold, second], [dear], [replace(sold, protocol=one.protocol)]:
        await refused("beyond-authority", line.approve(own, transaction, deals, key))
    requested = replace(sold, request=ONTOLOGY.parse({"quantity": 1}))
    await refused("beyond-authority", line.approve(acme.mandate(terms=("price",)), transaction, [requested], key))
    await refused("wrong-key", line.approve(own, transaction, [sold], THEIRS.public))
    assert len(await line.approve(own, transaction, [sold], key)) == 1 and acme.balance(own) == (0, 10)


async def test_only_the_real_coordinators_abort_frees_a_hold(acme, line):
    own, (transaction, deals) = acme.mandate(), offered(70)
    await line.approve(own, transaction, deals, THEIRS.public)
    assert not await line.settle(own, transaction, None)
    await refused("not-initiator", line.decide(own, transaction, False, []))
    await refused("bad-signature", line.settle(own, transaction, decision(acme.agent, transaction)))
    await refused("bad-decision", line.settle(own, transaction, decision(THEIRS, offered(1)[0])))
    override = dump(Override(1, transaction, BUYER, False, time.time()))
    await refused("bad-signature", line.settle(own, transaction, sign(Typ.OVERRIDE, override, acme.agent)))
    assert acme.balance(own) == (0, 70)
    assert await line.settle(own, transaction, decision(THEIRS, transaction))
    await refused("transaction-used", line.approve(own, transaction, deals, THEIRS.public))
    assert acme.balance(own) == (0, 0)


async def test_naming_a_false_coordinator_yields_no_approval_that_the_real_one_takes(acme, line):
    own, (transaction, deals) = acme.mandate(), offered(70)
    (approval,) = await line.approve(own, transaction, deals, THIEF.public)
    vote = sign(
        Typ.VOTE, dump(Vote(1, transaction, deals[0].hash, BUYER, own.chain.id, True, {}, approval)), acme.agent
    )
    with pytest.raises(CheckError, match="another coordinator"):
        check_vote(vote, own.chain, deals[0], transaction, THEIRS.public)
    await refused("transaction-used", line.approve(own, transaction, deals, THEIRS.public))
    await refused("transaction-used", line.approve(acme.mandate(), transaction, deals, THIEF.public))
    await refused("wrong-key", line.approve(own, *deal(1), THIEF.public))


async def test_a_commit_that_no_hold_backs_becomes_an_abort(acme, line):
    own = acme.mandate()
    unheld, swapped, overridden = deal(1), deal(2), deal(3)
    for transaction, deals in swapped, overridden:
        await line.approve(own, transaction, deals, acme.approver.public)
    override = sign(Typ.OVERRIDE, dump(Override(1, overridden[0], BUYER, False, time.time())), acme.principal)
    assert await line.settle(own, overridden[0], override)
    for transaction, deals in unheld, (swapped[0], unheld[1]), overridden:
        assert not (await line.decide(own, transaction, True, [deals[0].hash]))[1]
    unbudgeted, (transaction, deals) = acme.mandate(None), deal(1)
    await line.approve(unbudgeted, transaction, deals, acme.approver.public)
    assert (await line.decide(unbudgeted, transaction, True, [deals[0].hash]))[1]


async def test_a_delegate_in_another_agents_name_neither_sees_nor_decides_its_transactions(acme, line, connect):
    victim, (transaction, deals) = acme.mandate(account="shared", agent=OTHER), deal(5, agent=OTHER)
    await line.approve(victim, transaction, deals, acme.approver.public)
    posing, thief = delegated(acme, acme.mandate(account="shared"), OTHER), connect(THIEF)
    (standing,) = await thief.statement(posing)
    assert (standing.held, standing.holds) == ("5.00", ())
    await refused("not-initiator", thief.decide(posing, transaction, False, []))
    junior, (transaction, deals) = delegated(acme, acme.mandate(), JUNIOR), deal(7, agent=JUNIOR)
    await thief.approve(junior, transaction, deals, acme.approver.public)
    assert (await thief.decide(junior, transaction, True, [deals[0].hash]))[1] and acme.balance(junior) == (7, 0)


async def test_a_reviewers_approval_is_good_for_one_commit(acme, line, approver):
    base, (transaction, deals) = acme.mandate(10), deal(50)
    conversation, key = deals[0].conversation, acme.approver.public
    reviewed = widen(base, acme.principal, conversation, ONTOLOGY, [], Decimal("50.00"), time.time())
    await line.approve(reviewed, transaction, deals, key)
    await refused("token-used", line.approve(reviewed, f"{conversation}/{secrets.token_hex(8)}", deals, key))
    await line.decide(reviewed, transaction, True, [deals[0].hash])
    await refused("token-used", line.approve(reviewed, f"{conversation}/{secrets.token_hex(8)}", deals, key))
    await refused("beyond-authority", line.approve(reviewed, *deal(50), key))
    assert acme.balance(base) == (50, 0)
    approver.http("POST", "/v1/revocations", acme.revoke(base)).raise_for_status()
    await refused("token-revoked", line.check_room(reviewed, ONTOLOGY, Decimal(1)))


@pytest.mark.parametrize("code", ["token-revoked", "token-expired"])
async def test_a_void_token_finishes_what_it_began_and_begins_nothing(acme, line, approver, code):
    earlier = int(time.time()) - 50
    old = acme.mandate(1000, code, expires=earlier + (1 if code == "token-expired" else 3600))
    with closing(Books(acme.folder / "budget.db")) as books:
        before, begun, voted = Approver(acme.approver, books, Trust(), apart=True), deal(30), offered(20)
        before.approve(old, *begun, acme.approver.public, earlier)
        before.approve(old, *voted, THEIRS.public, earlier)
    if code == "token-revoked":
        approver.http("POST", "/v1/revocations", acme.revoke(old)).raise_for_status()
    await refused(code, line.approve(old, *deal(1), acme.approver.public))
    await refused(code, line.check_room(old, ONTOLOGY, Decimal(0)))
    await refused(code, line.statement(old))
    signed, commit = await line.decide(old, begun[0], True, [begun[1][0].hash])
    assert commit and await line.settle(old, begun[0], signed)
    assert await line.settle(old, voted[0], decision(THEIRS, voted[0], commit=True))
    await refused("over-budget", line.approve(acme.mandate(60, code), *deal(11), acme.approver.public))
    assert acme.balance(old) == (50, 0)


async def test_only_the_principals_newest_list_is_taken(acme, approver, tmp_path):
    older, newer, stranger = acme.revoke(acme.mandate()), acme.revoke(acme.mandate()), Company(tmp_path / "x")
    lists = newer, newer, older, stranger.revoke(stranger.mandate()), "nonsense"
    assert [approver.http("POST", "/v1/revocations", text).status_code for text in lists] == [200, 200, 409, 400, 400]


async def test_the_log_and_the_metrics_give_codes_and_no_amounts(acme, line, approver):
    own, (transaction, deals) = acme.mandate(4321, sealed={"price": Bound(max="177.00")}), deal(123, 99)
    await refused("over-budget", line.approve(own, transaction, deals, acme.approver.public))
    event = approver.events("approve")[-1]
    assert event | {"time": None} == {
        "time": None,
        "level": "warning",
        "event": "approve",
        "result": "over-budget",
        "agent": BUYER,
        "token": own.chain.id,
        "transaction": transaction,
    }
    assert not approver.events("note")
    assert (
        'fipa_negotiation_approver_requests_total{operation="approve",result="over-budget"}'
        in approver.http("GET", "/metrics").text
    )
    assert approver.http("GET", "/health").json() == {"ok": True, "checks": {"store": "ok", "revocations": "ok"}}
