"""Tells the kinds of message apart, by their performative and its tag."""

from fipa_negotiation.acl.content import (
    Accept,
    Ack,
    Cfp,
    Confirm,
    Content,
    Counter,
    Decided,
    Declined,
    Defer,
    Done,
    Failed,
    Failure,
    Hello,
    Informed,
    Join,
    Listing,
    NotUnderstood,
    Pass,
    Prepare,
    Propose,
    Receipt,
    Refuse,
    Reject,
    Relay,
    Reopen,
    Request,
    Response,
    Resume,
    Seal,
    SealReceipt,
    Standing,
    Status,
    Voted,
    Withdraw,
    YourTurn,
)
from fipa_negotiation.errors import CheckError, brief
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.wire import Json, load

# These take no sequence number and are never acknowledged: whatever caused one will cause it again.
UNSEQUENCED = frozenset(kind.performative for kind in (NotUnderstood, Hello, Receipt, Status, Request, Response))

_PLAIN = (
    Cfp,
    Propose,
    Counter,
    Accept,
    Reject,
    Withdraw,
    Refuse,
    Defer,
    Failure,
    NotUnderstood,
    Hello,
    Receipt,
    Status,
    Request,
)
_KINDS: dict[tuple[str, str], type[Content]] = {(kind.performative, ""): kind for kind in _PLAIN} | {
    ("inform", "seal"): Seal,
    ("inform", "seal-receipt"): SealReceipt,
    ("inform", "list"): Listing,
    ("inform", "standing"): Standing,
    ("inform", "confirm"): Confirm,
    ("inform", "done"): Done,
    ("inform", "join"): Join,
    ("inform", "turn"): YourTurn,
    ("inform", "relay"): Relay,
    ("inform", "pass"): Pass,
    ("inform", "resume"): Resume,
    ("inform", "reopen"): Reopen,
    ("commit", "prepare"): Prepare,
    ("commit", "vote"): Voted,
    ("commit", "decision"): Decided,
    ("commit", "ack"): Ack,
    ("response", "inform"): Informed,
    ("response", "refuse"): Declined,
    ("response", "failure"): Failed,
}
TAGS = {"inform": "step", "commit": "phase", "response": "outcome"}


def read_content(performative: str, data: Json, ontology: Ontology | None) -> Content:
    tag = str(data.get(TAGS[performative])) if performative in TAGS else ""
    if (kind := _KINDS.get((performative, tag))) is None:
        raise CheckError("malformed", f"{brief(f'{performative} {tag}'.strip())} is not a kind of message")
    return load(kind, data, ontology)
