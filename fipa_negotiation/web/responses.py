"""What the HTTP API and the webhooks give, for the OpenAPI document. A later release may add fields."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.protocols.vocabulary import Outcome
from fipa_negotiation.wire import Json

Terms = dict[str, str | int | bool | list[str]]
Side = Literal["initiator", "responder"]
Status = Literal["open", Outcome]
ReviewStatus = Literal["pending", "approved", "rejected", "amended", "acknowledged", "settled", "lapsed"]

_ID, _CONVERSATION = "5d1f0c7be2a94c3f8a6b1e0d9c47f215", "buyer@acme.example/0b9e6c1d4f7a42d3b58c2e91a6f0d374"
_REQUEST: Json = {"item": "PUMP-220", "quantity": 500}
NEW_NEGOTIATION: Json = {
    "counterparties": ["sales@north.example", "sales@south.example"],
    "protocol": "vickrey",
    "request": _REQUEST,
    "reserve": "115.00",
    "reference": "PO-1042",
}
_NEGOTIATION: Json = {
    "id": _ID,
    "conversation": _CONVERSATION,
    "reference": "PO-1042",
    "protocol": "vickrey",
    "ontology": "procurement/1",
    "side": "initiator",
    "role": "buyer",
    "counterparties": NEW_NEGOTIATION["counterparties"],
    "status": "open",
    "reason": None,
    "request": _REQUEST,
    "deals": [],
    "work": {},
    "partings": {},
    "allocation": None,
    "reviews": [],
    "rounds": 0,
    "opened": "2030-01-31T09:30:00.000Z",
    "updated": "2030-01-31T09:30:00.000Z",
}
_DEAL: Json = {
    "hash": "9c" * 32,
    "counterparty": "sales@south.example",
    "parties": [_CONVERSATION.partition("/")[0], "sales@south.example"],
    "terms": _REQUEST | {"price": "104.00"},
    "value": "52000.00",
    "currency": "EUR",
    "unsigned_by": [],
}
_COMMITTED = _NEGOTIATION | {"status": "committed", "reason": "every party voted yes", "deals": [_DEAL], "rounds": 1}
_REVIEW: Json = {
    "id": "7a41c09be3d2f60815ac93e7d04b2c68",
    "entry": 412,
    "status": "pending",
    "code": "compliance-hold",
    "cause": "compliance rule limits: over 50000",
    "negotiation": _ID,
    "conversation": _CONVERSATION,
    "raised": "2030-01-31T09:30:01.000Z",
    "needs_principal": False,
    "offers": [{key: _DEAL[key] for key in ("counterparty", "terms", "value")}],
    "transaction": None,
    "ruling": None,
}
_ERROR: Json = {
    "code": "unknown-term",
    "cause": "'quantty' is not a term",
    "fix": "Did you mean 'quantity'?",
    "field": "request.quantty",
}


def _examples(*examples: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": list(examples)})


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Deal(Shape):
    hash: str
    counterparty: str
    """In a deal among several parties, the first of the others."""
    parties: list[str]
    """All who are bound by it, the initiator first."""
    terms: Terms
    """In the agent's own ontology. Money and fractions are decimal strings."""
    value: str | None
    currency: str | None
    unsigned_by: list[str]
    """The parties who agreed in plain FIPA, so that nothing proves it. Empty if all have signed."""
    certificate: Json | None = None
    """What `audit verify` takes. Lists leave it out. It is null for an unsigned deal, or one that an override made."""


class Work(Shape):
    status: Literal["done", "failed"]
    detail: str


class Parting(Shape):
    by: Literal["us", "them"]
    reason: str
    """A stable code, such as `no-bid`, `not-chosen`, `absent`, or that of a refusal. Theirs may be any code."""


class Negotiation(Shape):
    model_config = _examples(_NEGOTIATION, _COMMITTED)

    id: str
    """The same for every party."""
    conversation: str
    reference: str | None
    protocol: str
    ontology: str
    side: Side
    role: Role | None
    counterparties: list[str]
    status: Status
    reason: str | None
    """For people. Its wording may change."""
    request: Terms
    deals: list[Deal]
    """Empty unless it is committed."""
    work: dict[str, Work]
    """The reports of a contract net's winners, by JID."""
    partings: dict[str, Parting]
    """Why there is no deal with a counterparty, by JID."""
    allocation: Json | None = None
    """What the solver found, for the initiator of a combinatorial auction."""
    usage: Json | None = None
    """The calls, tokens, own moves and fallbacks of its language model, if it has one."""
    reviews: list[str]
    """The ids of its review items."""
    capability: list[Json] = []
    """The verdicts of the capability check, in order."""
    task: str | None = None
    """What evidence from this deal is for, if that is not the name of its ontology."""
    rounds: int
    opened: str
    updated: str


class Negotiations(Shape):
    model_config = _examples({"negotiations": [_COMMITTED], "next": None})

    negotiations: list[Negotiation]
    next: str | None
    """Pass it as `after`. It is null on the last page."""


class Offer(Shape):
    counterparty: str | None
    terms: Terms
    """In the ontology that is signed."""
    own_terms: Terms | None = None
    """The same in our own ontology, under a mapping."""
    value: str | None = None


class Ruling(Shape):
    verdict: Literal["approve", "reject", "amend"]
    reviewer: str
    note: str
    amended: Terms
    time: str


class Review(Shape):
    """An item about a conversation that could not be resumed lacks the fields that are not required."""

    model_config = _examples(_REVIEW)

    id: str
    status: ReviewStatus
    code: str
    cause: str
    negotiation: str
    conversation: str
    raised: str
    entry: int
    """The number of its entry in the journal."""
    needs_principal: bool
    """Whether a ruling that lets it go on takes the principal's key."""
    offers: list[Offer]
    transaction: str | None
    ruling: Ruling | None
    reference: str | None = None
    protocol: str | None = None
    side: Side | None = None
    counterparties: list[str] = []
    plain: list[str] = []
    """Those of them who speak plain FIPA, and will sign no deal."""
    request: Terms = {}
    currency: str | None = None
    ontology: str | None = None
    ontology_hash: str | None = None
    token_hash: str | None = None
    """The hash of the authority token that the agent had."""


class ThreadEntry(Shape):
    entry: int
    time: str
    kind: str
    text: str


class ReviewWithThread(Review):
    model_config = _examples(_REVIEW | {"thread": []})

    thread: list[ThreadEntry]


class Reviews(Shape):
    model_config = _examples({"reviews": [_REVIEW], "next": None})

    reviews: list[Review]
    next: str | None


class NegotiationEvent(Shape):
    type: Literal["negotiation.ended", "negotiation.deferred", "negotiation.in-doubt", "negotiation.work"]
    timestamp: str
    data: Negotiation


class ReviewEvent(Shape):
    type: Literal["review.opened"]
    timestamp: str
    data: Review


class Checks(Shape):
    store: Literal["ok", "failed"]
    xmpp: Literal["ok", "disconnected"]
    approver: Literal["ok", "failed"]
    token: Literal["ok", "expired", "revoked", "not-yet-valid"]


class Health(Shape):
    model_config = _examples({"ok": True, "draining": False, "checks": dict.fromkeys(Checks.model_fields, "ok")})

    ok: bool
    draining: bool
    checks: Checks


class Problem(Shape):
    code: str
    """Stable, for programs."""
    cause: str
    fix: str
    field: str | None


class Error(Shape):
    model_config = _examples({"error": _ERROR})

    error: Problem
