"""Checks every message of the target, whatever the case is about, and names the clause that one breaks."""

from collections.abc import Mapping
from typing import NamedTuple

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.content import Accept, Content, Counter, Propose
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope, Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.line import Stanza
from fipa_negotiation.conformance.verdicts import Inconclusive, Violation, checking, require
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.wire import Json

_MOST_SKEW = 60
_CLAUSES = {
    **dict.fromkeys(("bad-signature", "wrong-type", "unknown-token"), "ENV-1"),
    **dict.fromkeys(("forged-sender", "misaddressed"), "ENV-3"),
}


class Heard(NamedTuple):
    """A message of the target that has passed the gate."""

    message: Message
    content: Content
    stanza: Stanza
    """As it came, encrypted or not."""

    @property
    def envelope(self) -> Envelope:
        return self.message.envelope

    @property
    def id(self) -> str:
        return self.message.id

    @property
    def act(self) -> str:
        return self.content.act

    def sent_at(self) -> float:
        """Its sender's clock, for a message that has just come. No clause makes that of a move true."""
        if abs(ahead := self.envelope.time - clock()) > _MOST_SKEW:
            off = f"{abs(ahead):,.0f} s {'ahead of' if ahead > 0 else 'behind'} our clock"
            raise Inconclusive(f"the 'time' of its {self.act} is {off}, and this case goes by it")
        return self.envelope.time


def admit(body: str, stanza: Stanza, target: str, tester: str, chains: Mapping[str, Chain], trust: Trust) -> Heard:
    with checking("its message is not a sound JWS", "ENV-1"):
        jws = Jws.split(body, Typ.MESSAGE, Typ.HELLO)
    if jws.typ == Typ.HELLO:
        with checking("its hello is malformed", "ENV-2"):
            payload = jws.unverified()
        _check_chain(payload, trust)
    try:
        message = gate.admit(body, tester, chains.get, trust.check_root)
    except CheckError as error:
        cause = f"its message does not pass the gate: [{error.code}] {error.cause}"
        raise Violation(cause, _CLAUSES.get(error.code, "ENV-2")) from None
    envelope = message.envelope
    require(envelope.sender == target, f"its message is signed as {envelope.sender}", "ENV-3")
    with checking(f"the content of its {envelope.performative} is wrong", "ENV-4"):
        return Heard(message, read_content(envelope.performative, envelope.content, policy.ontology()), stanza)


def _check_chain(hello: Json, trust: Trust) -> None:
    tokens = content.get("tokens") if isinstance(content := hello.get("content"), dict) else None
    if isinstance(tokens, list) and all(isinstance(token, str) for token in tokens):  # If not, the gate says so.
        with checking("the chain in its hello is not to be believed", "TOK-1"):
            trust.check(Chain.parse(tokens), clock())


def check_authority(heard: Heard, own_request: Terms) -> None:
    if isinstance(content := heard.content, Propose | Counter | Accept):
        terms = policy.ontology().with_defaults(content.terms)
        if not policy.ontology().missing(terms):
            beyond = heard.message.chain.public_limits(policy.ontology()).exceeded(terms, own_request)
            require(not beyond, f"its token does not allow the {', '.join(beyond)} in its {heard.act}", "TOK-2")
