"""What each kind of message says.

`performative` goes on the wire. `act` is the name that protocol tables use, which is finer where
one performative serves several steps.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from fipa_negotiation.acl.combinatorial import BundleBid
from fipa_negotiation.acl.parts import Agenda, Auction, Award, English, Meeting, Reveal, Role
from fipa_negotiation.acl.rounds import CallRound
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.wire import Code, Digest, Flag, Instant, Jid, Json, Record, Salt, Text, TransactionId

MAX_REMARK = 280
Remark = Annotated[str, Field(min_length=1, max_length=MAX_REMARK, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]


class Content(Record):
    __slots__ = ()
    performative: ClassVar[str]

    def __init_subclass__(cls) -> None:
        """`act` is read several times for each move, so it is a plain attribute wherever the class decides it."""
        own = vars(cls)
        if "act" not in own and (act := own.get("step") or own.get("performative")):
            cls.act = act  # type: ignore[method-assign]

    @property
    def act(self) -> str:
        raise NotImplementedError


class Step(Content):
    """An `inform`, told apart by its `step`."""

    __slots__ = ()
    performative = "inform"
    step: str


@dataclass(frozen=True, slots=True)
class Cfp(Content):
    performative = "cfp"
    agenda: Agenda
    expires: Instant
    auction: Auction | None = None
    meeting: Meeting | None = None
    round: CallRound | None = None
    english: English | None = None


@dataclass(slots=True)
class Propose(Content):
    performative = "propose"
    terms: Terms
    expires: Instant
    agenda: Agenda | None = None
    reveal: Reveal | None = None
    follows: Digest | None = None
    """In a meeting, here and below: the hash of the public record before this move."""
    bundles: tuple[BundleBid, ...] | None = None
    remark: Remark | None = None
    """Here and below: words for the other parties, which bind nobody."""


@dataclass(slots=True)
class Counter(Content):
    performative = "counter"
    terms: Terms
    expires: Instant
    reasons: tuple[Reason, ...] = ()
    follows: Digest | None = None
    remark: Remark | None = None


@dataclass(slots=True)
class Accept(Content):
    performative = "accept"
    offer: Digest
    terms: Terms
    award: Award | None = None
    follows: Digest | None = None
    remark: Remark | None = None


@dataclass(slots=True)
class Reject(Content):
    performative = "reject"
    reason: Code
    offer: Digest | None = None
    reasons: tuple[Reason, ...] = ()
    award: Award | None = None
    follows: Digest | None = None
    remark: Remark | None = None


@dataclass(frozen=True, slots=True)
class Withdraw(Content):
    performative = "withdraw"
    reason: Code


@dataclass(frozen=True, slots=True)
class Refuse(Content):
    performative = "refuse"
    reason: Code


@dataclass(frozen=True, slots=True)
class Defer(Content):
    performative = "defer"
    until: Instant
    about: tuple[Text, ...] = ()
    follows: Digest | None = None


@dataclass(frozen=True, slots=True)
class Join(Step):
    follows: Digest
    role: Role | None = None
    step: Literal["join"] = "join"


@dataclass(frozen=True, slots=True)
class YourTurn(Step):
    step: Literal["turn"] = "turn"


@dataclass(slots=True)
class Relay(Step):
    """A guest's move, as it was signed. `tokens` is its chain, if that has changed."""

    sender: Jid
    move: str
    tokens: tuple[str, ...] | None = None
    step: Literal["relay"] = "relay"


@dataclass(frozen=True, slots=True)
class Pass(Step):
    follows: Digest
    step: Literal["pass"] = "pass"


@dataclass(frozen=True, slots=True)
class Resume(Step):
    """A meeting goes on after the sender's review."""

    follows: Digest
    step: Literal["resume"] = "resume"


@dataclass(frozen=True, slots=True)
class Reopen(Step):
    """A meeting goes on after an abort."""

    follows: Digest
    step: Literal["reopen"] = "reopen"


@dataclass(frozen=True, slots=True)
class Seal(Step):
    commitment: Digest
    step: Literal["seal"] = "seal"


@dataclass(frozen=True, slots=True)
class SealReceipt(Step):
    commitment: Digest
    step: Literal["seal-receipt"] = "seal-receipt"


@dataclass(frozen=True, slots=True)
class Listing(Step):
    call: Digest
    commitments: dict[Jid, Digest]
    step: Literal["list"] = "list"


@dataclass(frozen=True, slots=True)
class Standing(Step):
    """The receiver is outbid, and may bid again. `bid` is the leader's message, as it was signed."""

    price: Terms
    closes: Instant
    bid: str | None = None
    step: Literal["standing"] = "standing"


@dataclass(frozen=True, slots=True)
class Confirm(Step):
    """After a review, the winner of an English auction is asked to renew its bid."""

    step: Literal["confirm"] = "confirm"


@dataclass(frozen=True, slots=True)
class Done(Step):
    detail: Text = ""
    step: Literal["done"] = "done"


@dataclass(frozen=True, slots=True)
class Failure(Content):
    performative = "failure"
    detail: Text = ""


@dataclass(frozen=True, slots=True)
class Prepare(Content):
    performative = "commit"
    transaction: TransactionId
    deal: Digest
    salt: Salt
    tokens: dict[Jid, tuple[str, ...]] | None = None
    """In a meeting, the chains of the other guests, where they are no longer those of the invitation."""
    phase: Literal["prepare"] = "prepare"

    act = "prepare"


@dataclass(frozen=True, slots=True)
class Voted(Content):
    performative = "commit"
    transaction: TransactionId
    yes: Flag
    vote: str
    phase: Literal["vote"] = "vote"

    @property
    def act(self) -> str:
        return "vote-yes" if self.yes else "vote-no"


@dataclass(frozen=True, slots=True)
class Decided(Content):
    performative = "commit"
    transaction: TransactionId
    commit: Flag
    decision: str
    votes: tuple[str, ...] = ()
    """With a commit, those of the deal's other parties, in its order."""
    phase: Literal["decision"] = "decision"

    @property
    def act(self) -> str:
        return "decide-commit" if self.commit else "decide-abort"


@dataclass(frozen=True, slots=True)
class Ack(Content):
    performative = "commit"
    transaction: TransactionId
    phase: Literal["ack"] = "ack"

    act = "ack"


@dataclass(frozen=True, slots=True)
class NotUnderstood(Content):
    performative = "not-understood"
    code: Code
    cause: Text
    fix: Text = ""


@dataclass(frozen=True, slots=True)
class Hello(Content):
    performative = "hello"
    tokens: tuple[str, ...]
    revocations: str | None = None
    """The newest list of the sender's principal."""
    resume: Flag | None = None
    """The sender has been away, and asks for every move that it has not acknowledged."""
    probe: Flag | None = None
    """The sender only wants to know whether the two could negotiate."""
    ontologies: dict[Text, tuple[Digest, ...]] | None = None
    """In the answer to a probe: the hashes of what the sender speaks, by name and version."""
    encrypted_only: Flag | None = None
    """In the answer to a probe: the sender requires encryption."""
    refusal: NotUnderstood | None = None
    """In the answer to a probe: why the sender would refuse the prober's token."""


@dataclass(frozen=True, slots=True)
class Receipt(Content):
    performative = "receipt"


@dataclass(frozen=True, slots=True)
class Status(Content):
    """A voter in doubt asks with no `decision`. A coordinator that has left the conversation answers with one."""

    performative = "status"
    transaction: TransactionId
    decision: str | None = None


@dataclass(frozen=True, slots=True)
class Request(Content):
    """It opens an enquiry. The envelope's `protocol` says what `action` and `body` mean."""

    performative = "request"
    action: Code
    body: Json
    expires: Instant


class Response(Content):
    """It ends an enquiry, and is told apart by its `outcome`."""

    __slots__ = ()
    performative = "response"


@dataclass(frozen=True, slots=True)
class Informed(Response):
    body: Json
    outcome: Literal["inform"] = "inform"

    act = "inform"


@dataclass(frozen=True, slots=True)
class Declined(Response):
    code: Code
    cause: Text
    fix: Text = ""
    outcome: Literal["refuse"] = "refuse"

    act = "refuse"


@dataclass(frozen=True, slots=True)
class Failed(Response):
    code: Code
    cause: Text
    fix: Text = ""
    outcome: Literal["failure"] = "failure"

    act = "failure"
