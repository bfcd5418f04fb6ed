"""Small scenarios, as mappings that a test can adjust."""

from functools import partial
from itertools import cycle

from fipa_negotiation import Accept, Offer, Verdict

BUDGET = {"budget": {"amount": 1000}}
PRICE = {"type": "money", "currency": "EUR", "min": 1, "max": 200, "step": 1}
WIDGETS = {
    "name": "widgets",
    "terms": {"price": PRICE, "days": {"type": "integer", "min": 0, "max": 90, "default": 30}},
}
PARTS = {
    "name": "parts",
    "value": "price * quantity",
    "terms": {"price": PRICE, "quantity": {"type": "integer", "min": 1, "max": 1000}},
}


def bargain(buyer=None, seller=None, **top):
    def party(name, best, worst, extra):
        preferences = {"reservation": 0.2, "terms": {"price": {"best": best, "worst": worst}}}
        return {"name": name, "role": name, "strategy": "linear", "preferences": preferences} | (extra or {})

    parties = [party("buyer", 50, 150, buyer), party("seller", 150, 50, seller)]
    return {"protocol": "alternating-offers", "ontology": WIDGETS, "deadline": {"rounds": 3}, "parties": parties} | top


def call(protocol, sellers, buyer=None, **top):
    parties = [{"name": "buyer", "role": "buyer"} | (buyer or {})]
    parties += [{"name": name, "role": "seller"} | keys for name, keys in sellers.items()]
    fixed = {"ontology": PARTS, "request": {"quantity": 100}, "deadline": {"seconds": 20}}
    return {"protocol": protocol, "parties": parties} | fixed | top


def rfq(reserve=None, buyer=None, top=None, **costs):
    sellers = {name: cost if isinstance(cost, dict) else {"cost": cost} for name, cost in costs.items()}
    return call("vickrey", sellers, (buyer or {}) | ({"reserve": reserve} if reserve else {}), **(top or {}))


def scripted(*choices):
    """A strategy that plays these choices in turn."""

    class Scripted:
        def __init__(self):
            self.left = list(choices)

        def decide(self, turn):
            return self.left.pop(0)

    return {"strategy": {"use": Scripted}}


def meeting(protocol="stacked-offers", ann=None, bob=None, cat=None, **top):
    """Ann chairs, and offers 100 whenever she may. The others accept anything."""

    class Agreeable:
        def decide(self, turn):
            return Accept() if turn.offer and turn.acceptable else Offer({"price": 100})

    keys = {"ann": ann, "bob": bob, "cat": cat}
    parties = [{"name": name, "strategy": {"use": Agreeable}} | BUDGET | (own or {}) for name, own in keys.items()]
    return {"protocol": protocol, "ontology": WIDGETS, "deadline": {"rounds": 3}, "parties": parties} | top


def texts(*choices):
    """A mediator that plays these choices in turn, and then repeats the last."""

    class Texts:
        seen = []  # noqa: RUF012

        def __init__(self):
            self.left = list(choices)

        def mediate(self, mediation):
            self.seen.append(mediation)
            return self.left.pop(0) if len(self.left) > 1 else self.left[0]

    return {"strategy": {"use": Texts}}


def voting(*answers):
    """A participant that gives these votes and then yes. It logs its calls."""

    class Voting:
        calls = []  # noqa: RUF012

        def prepare(self, transaction):
            self.calls.append("prepare")
            count = self.calls.count("prepare")
            return answers[count - 1] if count <= len(answers) else True

        def commit(self, transaction):
            self.calls.append("commit")

        def abort(self, transaction):
            self.calls.append("abort")

    return Voting


def quick(buyer=None, seller=None, **top):
    """The seller accepts the first offer, of 100."""
    offers, accepts = scripted(*[Offer({"price": 100})] * 9), scripted(*[Accept()] * 9)
    return bargain(offers | BUDGET | (buyer or {}), accepts | BUDGET | (seller or {}), deadline={"rounds": 9}, **top)


def using(participant):
    return {"participants": [{"use": participant}]}


def ruling(verdict):
    class Rule:
        def check(self, deal, party):
            return verdict() if callable(verdict) else verdict

    return {"compliance": [{"use": Rule}]}


def at_the_vote(verdict):
    """A rule that lets the accept pass, and objects only to the vote after it."""
    return ruling(partial(next, cycle([Verdict("pass"), verdict])))
