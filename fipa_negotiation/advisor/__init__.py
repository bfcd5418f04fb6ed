"""The advisor's routes as functions. Each takes its route's fields as keywords, and returns its JSON.

They raise `InputError` where a route answers 422, and solve with no time limit. Only the names in `__all__` are public.
"""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from fipa_negotiation.advisor.bidding import VickreyAnswer
    from fipa_negotiation.advisor.certificates import Issuer
    from fipa_negotiation.advisor.claims import GeneralAnswer, VerifyAnswer
    from fipa_negotiation.advisor.equilibria import NashAnswer
    from fipa_negotiation.advisor.haggling import CounterAnswer, NegotiateAnswer
    from fipa_negotiation.advisor.key_files import KeySource
    from fipa_negotiation.advisor.planner.answer import SessionAnswer
    from fipa_negotiation.advisor.terms import DealAnswer, RefereeAnswer
    from fipa_negotiation.advisor.vetting import CapabilityAnswer

__all__ = [
    "check_capability",
    "counter",
    "deal",
    "nash",
    "negotiate",
    "plan",
    "pubkey",
    "referee",
    "referee_terms",
    "verify",
    "vickrey",
]


def deal(**request: Any) -> "DealAnswer":
    """`POST /deal`: the fair price and deadline for a `buyer` and a `seller`."""
    return cast("DealAnswer", _answer("deal", request))


def referee(*, key: "KeySource | None" = None, **request: Any) -> "RefereeAnswer":
    """`POST /referee`: judge what is `proposed` to a `buyer` and a `seller`. `key` is the file that signs."""
    return cast("RefereeAnswer", _answer("referee", request, key))


def referee_terms(*, key: "KeySource | None" = None, **request: Any) -> "GeneralAnswer":
    """`POST /v1/referee`: judge what is `proposed` to any `parties`, in any `ontology`."""
    return cast("GeneralAnswer", _answer("referee_terms", request, key))


def verify(*, key: "KeySource | None" = None, trust_keys: "Iterable[KeySource]" = (), **request: Any) -> "VerifyAnswer":
    """`POST /verify`, as in `verify(**certificate)`. It trusts `key`, and `trust_keys` in hex or as files."""
    from fipa_negotiation.advisor.local import keys_to_trust

    return cast("VerifyAnswer", _answer("verify", request, trusted=keys_to_trust(key, trust_keys)))


def pubkey(*, key: "KeySource | None" = None) -> "Issuer":
    """`GET /pubkey`."""
    from fipa_negotiation.advisor.certificates import issuer_of
    from fipa_negotiation.advisor.key_files import own_key

    return issuer_of(own_key(key).public)


def negotiate(**request: Any) -> "NegotiateAnswer":
    """`POST /negotiate`: play out a bargain between a `buyer` and a `seller`."""
    return cast("NegotiateAnswer", _answer("negotiate", request))


def counter(**request: Any) -> "CounterAnswer":
    """`POST /counter`: accept or counter an `opponent_offer`."""
    return cast("CounterAnswer", _answer("counter", request))


def plan(*, learn: "str | PathLike[str] | None" = None, **request: Any) -> "SessionAnswer":
    """`POST /v1/negotiation-session`: plan from a `model`, a `game` or plain language. `learn` is as `--learn`."""
    from fipa_negotiation.advisor import local
    from fipa_negotiation.advisor.bodies import plain
    from fipa_negotiation.advisor.planner.request import SessionRequest
    from fipa_negotiation.documents.place import Place

    return local.plan(SessionRequest.parse(plain(request), Place()), Place(), None if learn is None else Path(learn))


def nash(**request: Any) -> "NashAnswer":
    """`POST /v1/nash`: the equilibria of the game with the payoffs `row` and `column`."""
    return cast("NashAnswer", _answer("nash", request))


def vickrey(**request: Any) -> "VickreyAnswer":
    """`POST /v1/vickrey`: the best bid for a `direction` and a `value`."""
    return cast("VickreyAnswer", _answer("vickrey", request))


def check_capability(**request: Any) -> "CapabilityAnswer":
    """`POST /v1/capability-check`: whether a `candidate` has proved that it can do a `task`."""
    return cast("CapabilityAnswer", _answer("check_capability", request))


def _answer(*arguments: Any, **named: Any) -> object:
    from fipa_negotiation.advisor.local import answer

    return answer(*arguments, **named)
