import secrets
from decimal import Decimal

from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.limits import Budget
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.signing.keys import PrivateKey
from tests.support.scenarios import PARTS

NOW = 1_900_000_000
PRINCIPAL, APPROVER, AGENT, CHILD = (PrivateKey.generate() for _ in range(4))
ONTOLOGY = build_ontology(PARTS, Place())


def mandate(budget=None, period=None, **keys):
    limit = None if budget is None else Budget("b", Decimal(f"{budget}.00"), "EUR", period)
    usual = {"agent": "buyer@acme.example", "not_before": NOW - 100, "expires": NOW + 1000}
    return issue(
        "Acme", PRINCIPAL, APPROVER.public, Grant(key=AGENT.public, ontologies=("parts",), budget=limit, **usual | keys)
    )


def child_grant(**keys):
    return Grant(
        agent="junior@acme.example", key=CHILD.public, ontologies=("parts",), not_before=NOW, expires=NOW + 500, **keys
    )


def deal(price, quantity=1, agent="buyer@acme.example", seller="seller@parts.example"):
    """A transaction id, and a list of one deal."""
    conversation, terms = f"{agent}/{secrets.token_hex(16)}", ONTOLOGY.parse({"price": price, "quantity": quantity})
    made = Deal(conversation, "vickrey", ONTOLOGY, {agent: "buyer", seller: "seller"}, terms, {}, "0" * 32)
    return f"{conversation}/{'0' * 16}", [made]
