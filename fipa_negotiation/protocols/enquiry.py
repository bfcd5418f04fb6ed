"""An enquiry is one request and its one answer, as in fipa-request. It agrees nothing and commits nobody."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fipa_negotiation.acl.message import Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.protocols.table import ENDED, START, Table
from fipa_negotiation.wire import VERSION, Json

ASKED = "asked"
TABLE = Table(
    "enquiry",
    {
        (START, "initiator"): {"request": ASKED},
        (ASKED, "responder"): {"inform": ENDED, "refuse": ENDED, "failure": ENDED},
    },
)

LONGEST_LIFE = 600
"""Of a request, in seconds. It bounds how long an answer has to be kept."""


def ontology_of(protocol: str) -> str:
    """The envelope's `ontology`, which gives the version of the protocol's bodies."""
    return f"{protocol}/{VERSION}"


@dataclass(frozen=True, slots=True)
class Enquiry:
    """A request, as its handler gets it. `chain` is the asker's, and is in force."""

    action: str
    body: Json
    chain: Chain
    message: Message
    now: float
    expires: float


@dataclass(frozen=True, slots=True)
class Reply:
    """An `inform`, as its asker gets it. `chain` is the answerer's, and `request` is the signed request."""

    body: Json
    chain: Chain
    message: Message
    request: str


Handler = Callable[[Enquiry], Json | Awaitable[Json]]
"""Returns the body of the answer, or raises `CheckError` to refuse."""
