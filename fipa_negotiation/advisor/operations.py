"""All that the advisor does, in one table. The routes, the MCP tools, the guide and the functions come from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fipa_negotiation.advisor import bidding, claims, equilibria, examples, haggling, judging, terms, vetting
from fipa_negotiation.advisor.certificates import certify
from fipa_negotiation.advisor.general_terms import GeneralRequest
from fipa_negotiation.advisor.planner.answer import SessionAnswer
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import Json

Keys = Sequence[PublicKey]


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    """Of the function and the tool."""
    path: str
    purpose: str
    request: type[FileModel]
    answer: Any
    example: Json
    work: Callable[[Any, Keys], Mapping[str, Any]]
    """It gets the keys whose certificates are trusted, and never a private one."""
    is_heavy: Callable[[Any], bool] = lambda _: True
    """Whether a request could keep a server's loop for more than a few milliseconds."""
    solvers: Callable[[Any], Sequence[str]] = lambda _: ()
    """The modules that are slow to load, and that `work` would import for a request."""


def signed(answer: Mapping[str, Any], key: PrivateKey) -> Json:
    """Sign the payload that stands in the place of an answer's certificate, if it has one."""
    return {name: certify(value, key) if name == "certificate" else value for name, value in answer.items()}


def _plan(request: SessionRequest, _: Keys) -> SessionAnswer:
    from fipa_negotiation.advisor.planner.session import answer_session

    return answer_session(request, Place())


_ALL = (
    Operation(
        name="deal",
        path="/deal",
        purpose="Find the fair price and deadline for a buyer and a seller.",
        request=terms.DealRequest,
        answer=terms.DealAnswer,
        example=examples.DEAL,
        work=lambda request, _: judging.find_deal(request),
        is_heavy=judging.is_heavy,
    ),
    Operation(
        name="referee",
        path="/referee",
        purpose="Judge a proposed price and deadline, and sign a certificate of the finding.",
        request=terms.RefereeRequest,
        answer=terms.RefereeAnswer,
        example=examples.REFEREE,
        work=lambda request, _: claims.referee(request),
        is_heavy=judging.is_heavy,
    ),
    Operation(
        name="verify",
        path="/verify",
        purpose="Check a certificate's signature, and recompute its claim. Rely on it only if both hold.",
        request=claims.VerifyRequest,
        answer=claims.VerifyAnswer,
        example=examples.VERIFY,
        work=claims.verify,
        is_heavy=claims.is_heavy,
    ),
    Operation(
        name="negotiate",
        path="/negotiate",
        purpose="Play out a bargain over a price and a deadline, given both sides' weights and patience.",
        request=haggling.NegotiateRequest,
        answer=haggling.NegotiateAnswer,
        example=examples.NEGOTIATE,
        work=lambda request, _: haggling.negotiate(request),
        is_heavy=haggling.is_heavy,
    ),
    Operation(
        name="counter",
        path="/counter",
        purpose="Accept or counter one offer of a price and a deadline, given only your own weights.",
        request=haggling.CounterRequest,
        answer=haggling.CounterAnswer,
        example=examples.COUNTER,
        work=lambda request, _: haggling.counter(request),
        is_heavy=haggling.is_heavy,
    ),
    Operation(
        name="plan",
        path="/v1/negotiation-session",
        purpose="Plan a negotiation over any terms: when to walk away, what to offer, and when to concede.",
        request=SessionRequest,
        answer=SessionAnswer,
        example=examples.PLAN,
        work=_plan,
        solvers=lambda request: ["advisor.planner.session", *["analysis.games"] * (request.game is not None)],
    ),
    Operation(
        name="nash",
        path="/v1/nash",
        purpose="Find the pure and mixed Nash equilibria of a two-player game.",
        request=equilibria.NashRequest,
        answer=equilibria.NashAnswer,
        example=examples.NASH,
        work=lambda request, _: equilibria.find_equilibria(request, Place()),
        is_heavy=equilibria.is_heavy,
        solvers=lambda _: ["analysis.games"],
    ),
    Operation(
        name="vickrey",
        path="/v1/vickrey",
        purpose="Find the best bid in a sealed second-price auction and, given the rivals' bids, the result.",
        request=bidding.VickreyRequest,
        answer=bidding.VickreyAnswer,
        example=examples.VICKREY,
        work=lambda request, _: bidding.advise_bid(request),
        is_heavy=lambda _: False,
    ),
    Operation(
        name="referee_terms",
        path="/v1/referee",
        purpose="Judge a proposed deal over any terms among two or more parties, and certify the finding.",
        request=GeneralRequest,
        answer=claims.GeneralAnswer,
        example=examples.REFEREE_TERMS,
        work=lambda request, _: claims.referee_terms(request, Place()),
    ),
    Operation(
        name="check_capability",
        path="/v1/capability-check",
        purpose="Decide from signed evidence whether a supplier has proved that it can do a job.",
        request=vetting.CapabilityRequest,
        answer=vetting.CapabilityAnswer,
        example=examples.CAPABILITY,
        work=lambda request, _: vetting.check_capability(request, Place()),
        is_heavy=vetting.is_heavy,
    ),
)
OPERATIONS = {operation.name: operation for operation in _ALL}
