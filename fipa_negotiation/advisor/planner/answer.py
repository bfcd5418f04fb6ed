"""What the planner answers, exactly as JSON. A utility is ours and undiscounted, unless its key says otherwise."""

from typing import Any, Literal

from typing_extensions import TypedDict

from fipa_negotiation.advisor.equilibria import NashAnswer

Spelling = str | int | bool | list[str]
SpeltTerms = dict[str, Spelling]
Temper = Literal["tough", "even", "soft"]
Moment = Literal["enter-zone", "read-counterpart", "pass-target", "final-offer", "deadline"]


class Position(TypedDict):
    """Terms, and what they are worth to each side."""

    terms: SpeltTerms
    utility: float
    counterpart_utility: float


class TermSpan(TypedDict):
    """The ends of an ordered term."""

    min: Spelling
    max: Spelling


class TermValues(TypedDict):
    """The values of any other term."""

    values: list[Spelling]


class Zopa(TypedDict):
    """The zone of agreement: what is within both sides' authority, and worth both reservation values."""

    empty: bool
    low: float | None
    high: float | None
    terms: dict[str, TermSpan | TermValues]
    blocked: list[str]


class Batna(TypedDict):
    """The best alternative. If it falls through, we are left with the reservation value of our preferences."""

    name: str
    terms: SpeltTerms | None
    utility: float
    probability: float
    expected_utility: float


class Reservation(TypedDict):
    """The utility of walking away, and the furthest that we could go before that is better."""

    utility: float
    set_by: Literal["preferences", "batna"]
    limit: Position | None


class Guidance(TypedDict):
    """`target` is the Nash solution, and `aspiration` our best point of the zone."""

    zopa: Zopa | None
    batna: Batna | None
    reservation: Reservation | None
    target: Position | None
    aspiration: Position | None
    source: Literal["structured", "llm_derived"] | None
    inferred: bool


class Concession(TypedDict):
    """In this round, neither offer nor accept less than `threshold`. It has fallen by `concession`."""

    round: int
    time: float
    threshold: float
    concession: float


class PlannedOffer(Position):
    """What to offer in a round, unless the offer on the table meets the threshold."""

    round: int
    in_zone: bool


class DecisionPoint(TypedDict):
    """`utility` is the figure that the condition turns on."""

    round: int
    kind: Moment
    utility: float
    condition: str
    action: str


class BranchStep(Position):
    """One offer of a simulation."""

    round: int
    by: Literal["us", "counterpart"]


class Branch(TypedDict):
    """How our schedule fared against one kind of counterpart. With no deal, `utility` is the reservation value."""

    counterpart: Temper
    strategy: str
    outcome: str
    rounds: int
    deal: Position | None
    utility: float
    discounted_utility: float
    offers: list[BranchStep]
    summary: str


class NextMove(TypedDict):
    """What to do now. `terms` are those to offer or accept."""

    action: Literal["offer", "accept", "wait", "walk-away"]
    terms: SpeltTerms | None
    rationale: str


class OfferPlan(TypedDict):
    """The whole plan in one object."""

    concession_schedule: list[Concession]
    decision_points: list[DecisionPoint]
    scenario_branches: list[Branch]
    sequenced_offers: list[PlannedOffer]


class Component(TypedDict):
    """A deterministic check of a solver's work, or a part that was inferred from a text and that nothing can verify."""

    name: str
    verified: bool
    basis: Literal["solver", "inferred"]
    check: str


class Verification(TypedDict):
    """A check with nothing to look at is left out."""

    artifact_verified: bool
    verified_component_count: int
    component_count: int
    verified_components: list[str]
    components: list[Component]


class SolvedGame(NashAnswer):
    """We are the row player."""

    row_moves: list[str]
    column_moves: list[str]


class Unstated(TypedDict):
    """A figure that the user's text lacks. `field` is its place in `request`, or in `assumptions`."""

    field: str
    figure: str


class Formulation(TypedDict):
    """What a language model made of the text. `request` can be corrected and sent back. `assumptions` are its words."""

    request: dict[str, Any]
    assumptions: list[str]
    unstated_figures: list[Unstated]


class SessionAnswer(TypedDict):
    """`reason` says why `verified` is not "true". `epsilon` is the error of the frontier, or null if it is exact."""

    verified: Literal["true", "false", "refused"]
    reason: str | None
    guidance: Guidance
    next_move: NextMove | None
    concession_schedule: list[Concession]
    decision_points: list[DecisionPoint]
    scenario_branches: list[Branch]
    offer_plan: OfferPlan
    game: SolvedGame | None
    formulation: Formulation | None
    explanation: str
    warnings: list[str]
    epsilon: float | None
    verification: Verification
