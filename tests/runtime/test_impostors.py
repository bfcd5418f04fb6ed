"""What a trusted token's holder can make of the power to delegate, and of a token that is revoked."""

from dataclasses import replace

from fipa_negotiation.acl.content import Hello, Status
from fipa_negotiation.acl.message import hello_envelope, sign_envelope
from fipa_negotiation.authority.issue import Grant, delegate, issue
from fipa_negotiation.authority.trust import revoke
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import dump
from tests.support.scenarios import bargain, using, voting

KEY = PrivateKey.generate()


def sibling_says_hello_as(n, jid, ahead=0):
    """Another agent of the buyer's principal delegates to a JID of its choice."""
    grant = Grant(agent="pens@localhost", key=KEY.public, ontologies=("widgets",), not_before=0, expires=2**33)
    sibling = getattr(n, "sibling", None) or issue("buyer", n["buyer"].principal_key, KEY.public, grant)
    n.sibling, chain = sibling, delegate(sibling, KEY, replace(grant, agent=jid)).chain
    hello = hello_envelope("seller@localhost", Hello(chain.tokens), chain, n.now + ahead)
    n["seller"].node.receive(sign_envelope(hello, KEY), "pens@localhost", n.now)
    n.hold = lambda label: not label.partition(" ")[0].endswith((">buyer", ">seller"))
    return n.run()


def test_a_sibling_cannot_take_over_a_jid_or_turn_off_its_encryption(net):
    n = net(bargain(encryption="on")).open()
    sibling_says_hello_as(n, "buyer@localhost", ahead=290).open()
    assert (n["seller"].codes("refused"), n["seller"].results[-1].outcome) == (["untrusted"], "committed")
    assert all(frame.box for frame in n.sent if frame.envelope.seq)


def test_the_real_agent_displaces_a_sibling_that_got_there_first(net):
    n = sibling_says_hello_as(net(bargain()), "buyer@localhost", ahead=290)
    assert n.advance(1).open().advance(3)["seller"].outcome == "committed"


def test_a_message_from_our_own_jid_is_refused_and_the_journal_still_verifies(net):
    assert sibling_says_hello_as(net(bargain()), "seller@localhost")["seller"].codes("refused") == ["forged-sender"]


def test_a_holder_cannot_fill_the_store_with_delegates(net):
    n = net(bargain())
    for number in range(120):
        sibling_says_hello_as(n, f"clone-{number}@localhost")
    assert (len(n["seller"].node.reception.peers.all()), n["seller"].codes("refused")) == (
        100,
        ["too-many-tokens"] * 20,
    )
    assert n.open()["seller"].outcome == "committed"


def test_a_revoked_peer_cannot_have_invented_transactions_aborted(net):
    n = net(bargain(using(voting()))).open().advance(1)
    n["buyer"].restart(revocations=[revoke(n["seller"].config.mandate.chain, n["seller"].principal_key, None, n.now)])
    invented = f"buyer@localhost/{'0' * 32}"
    envelope = n.last("seller>buyer ack").envelope
    query = replace(envelope, performative="status", seq=0, prev=None, conversation=invented)
    query = replace(query, content=dump(Status(f"{invented}/{'0' * 16}")))
    n.deliver(n["seller"].node.outbox.sign(query)).run()
    assert (n["buyer"].codes("refused")[-1], n["buyer"].books.decide_once(f"{invented}/{'0' * 16}", "x")) == (
        "token-revoked",
        "x",
    )
