"""All that is shown of one negotiation."""

from typing import Literal

from fipa_negotiation.views.models.auction import AuctionView
from fipa_negotiation.views.models.base import Amount, Moment, Plain, Status, TermValues, View
from fipa_negotiation.views.models.listing import Summary
from fipa_negotiation.views.models.thread import PartyView, Step, TermView

Proof = Literal["verified", "untrusted", "invalid", "unsigned", "override"]


class FairPoint(View):
    """A bargaining solution, among the deals that every party may and would accept."""

    name: Literal["nash", "kalai_smorodinsky", "egalitarian", "utilitarian"]
    """As `analyze` has it."""
    label: Plain
    """Its name for people."""
    meaning: Plain
    """What makes it fair, in plain words."""
    utilities: list[float]
    """In the order of the frontier's `parties`."""
    terms: TermValues
    """The deal that it is."""


class Outline(View):
    """The frontier as two parties alone see it, for a line on their plot."""

    parties: tuple[int, int]
    """Places in the frontier's `parties`."""
    points: list[int]
    """Places in its `points`, from the first party's worst to its best."""


class FrontierView(View):
    """What was possible, seen with every party's preferences. Utilities are undiscounted."""

    parties: list[Plain]
    """The order of every vector here."""
    points: list[list[float]]
    """Pareto-efficient utility vectors, thinned to a number that can be drawn."""
    outlines: list[Outline]
    """One for each pair of parties."""
    size: int
    """How many points there were before thinning."""
    epsilon: float
    """By how much the points may fall short of the exact frontier. 0 unless that was too large to find."""
    reservations: list[float]
    """Each party's utility of walking away."""
    zone: bool | None
    """Whether some deal is within every party's authority and worth its reservation. Null if that is not certain."""
    blocked: list[Plain]
    """The terms of which no value is within every party's authority."""
    fair_points: list[FairPoint]
    """Empty without a zone."""


class VoteView(Moment):
    """One party's vote on a commit."""

    party: Plain
    """The voter."""
    yes: bool
    """One no aborts the attempt."""
    reason: Plain | None
    """For a no, where the voter's side is known."""


class DecisionView(Moment):
    """How an attempt was settled."""

    party: Plain
    """Who settled it."""
    commit: bool
    """False for an abort."""


class Acknowledgement(Moment):
    """A party has carried out the decision."""

    party: Plain
    """Its name."""


class Attempt(Moment):
    """One two-phase commit. Its moment is that of the prepare."""

    number: int
    """Counted from 1."""
    transaction: Plain
    """Its id."""
    coordinator: Plain
    """Who decides."""
    voters: list[Plain]
    """Whose yes it needs, as far as this view knows. The coordinator is first."""
    votes: list[VoteView]
    """Those that this view knows of."""
    decision: DecisionView | None
    """The coordinator's."""
    overrides: list[DecisionView]
    """By principals who settled their own side without that decision."""
    acks: list[Acknowledgement]
    """The coordinator sends none."""


class DealView(Moment):
    """A committed deal."""

    hash: Plain
    """What its parties signed."""
    parties: list[Plain]
    """The initiator first."""
    terms: TermValues
    """As they were signed."""
    own_terms: TermValues | None
    """The same in the agent's own ontology, where it uses a mapping."""
    value: Amount | None
    """Null where the ontology gives deals no value."""
    utilities: dict[Plain, float]
    """Undiscounted, for each of its parties whose preferences are known."""
    proof: Proof
    """The first three say how its certificate checks out. A deal in plain FIPA or by an override has none."""
    work: Literal["done", "failed"] | None
    """What the winner of a contract net has reported."""
    work_reported: Moment | None
    """When it did so."""


class ReviewedOffer(View):
    """Terms that a reviewer is asked about."""

    counterparty: Plain | None
    """Null before a call has gone out."""
    terms: TermValues
    """As they would be signed."""
    value: Amount | None
    """What they are worth."""
    beyond: list[Plain]
    """The terms that were beyond the agent's authority when it asked."""


class RulingView(Moment):
    """A reviewer's answer."""

    verdict: Literal["approve", "reject", "amend"]
    """What was ruled."""
    reviewer: Plain
    """Who ruled."""
    note: Plain
    """The reviewer's own words. It may be empty."""
    amended: TermValues
    """The values that the reviewer set."""
    time: Plain
    """In UTC."""


class ReviewView(Moment):
    """Something that an agent may not settle alone."""

    id: Plain
    """As the `review` command takes it."""
    party: Plain
    """Whose reviewer is asked."""
    code: Plain
    """Such as `out-of-scope` or `over-budget`."""
    text: Plain
    """Why a person is needed, in plain words."""
    status: Plain
    """`pending`, `approved`, `amended`, `rejected`, `acknowledged`, `lapsed` or `settled`."""
    needs_principal: bool
    """Approving it takes the principal's key."""
    raised: Plain
    """In UTC."""
    offers: list[ReviewedOffer]
    """What it is about."""
    ruling: RulingView | None
    """Once there is one."""


class Flaw(View):
    """A place where the record fails a check."""

    party: Plain
    """Whose journal it is in."""
    entry: int | None
    """Its number there."""
    code: Plain
    """Such as `edited`, `broken-chain` or `cut`."""
    text: Plain
    """What is wrong."""


class Integrity(View):
    """Whether the entries that this view rests on are as they were written. `audit verify` checks more."""

    intact: bool
    """No flaw was found."""
    entries: int
    """How many were checked."""
    flaws: list[Flaw]
    """The first twenty."""


class StatusChange(Moment):
    """The status from this step on. Before the first it is `open`."""

    status: Status
    """As in the summary."""
    label: Plain
    """In plain words."""


class Sentence(Moment):
    """A part of the account."""

    text: Plain
    """One sentence, or a few on one matter."""


class NegotiationView(View):
    """One negotiation, from every side of a run or from one party's."""

    summary: Summary
    """Its row in the list."""
    viewer: Plain | None
    """The party whose side alone is shown. Null for all sides of a run."""
    max_rounds: int | None
    """The deadline in rounds, if there is one."""
    account: list[Sentence]
    """Why it ended as it did, or what it waits for. The most important comes first."""
    parties: list[PartyView]
    """The initiator first."""
    terms: list[TermView]
    """Those of the ontology that is signed."""
    steps: list[Step]
    """In causal order. Rounds never fall, and round 0 is what comes before the first offer or call."""
    statuses: list[StatusChange]
    """For a replay."""
    frontier: FrontierView | None
    """Only where every party's preferences are known, and one deal is among them all."""
    auction: AuctionView | None
    """For every protocol that opens with a call for bids."""
    attempts: list[Attempt]
    """At committing, in order."""
    deals: list[DealView]
    """Those that are committed."""
    reviews: list[ReviewView]
    """The items of the known sides."""
    integrity: Integrity
    """Whether the record has been edited."""
    notes: list[Plain]
    """What is missing from this view, and why."""
