"""What the dashboard's API gives, beside the views and the seats' own models. A later release may add fields."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.ontology.terms import TermType
from fipa_negotiation.ontology.values import Spelling
from fipa_negotiation.protocols.vocabulary import Outcome
from fipa_negotiation.runtime.human.models import Kind
from fipa_negotiation.runtime.rulings import Verdict
from fipa_negotiation.views.models.listing import SourceView
from fipa_negotiation.views.models.negotiation import NegotiationView
from fipa_negotiation.web.responses import Problem, Review, Shape

State = Literal["starting", "playing", "ended", "failed", "stopped"]


class Server(Shape):
    version: str
    command: Literal["serve", "run", "agent"]
    """What started it."""
    can_start: bool
    """Whether bundled scenarios can be started here."""
    max_runs: int
    """How many may be played at once."""
    pace: float
    """The default for a new run."""
    run: str | None
    """Under `run --dashboard`, the id of that run, which a page should open."""
    time: datetime
    """By the server's clock, which a seat's `expires` follows."""


class Sources(Shape):
    sources: list[SourceView]


class Shown(NegotiationView):
    people: list[str]
    """While people play this run, their parties: the only sides that may be asked for. Otherwise empty."""


class ScenarioParty(Shape):
    name: str
    role: Role | None
    initiator: bool
    playable: bool
    """Whether a person can take it."""


class BundledScenario(Shape):
    name: str
    description: str
    protocol: str
    parties: list[ScenarioParty]


class Scenarios(Shape):
    scenarios: list[BundledScenario]


class Run(Shape):
    """A run as this server plays it. Playing on after a ruling is another, with the same source."""

    id: str
    scenario: str
    state: State
    source: str | None
    """Null until its negotiation has opened."""
    negotiation: str | None
    bus: str
    pace: float
    human: list[str]
    outcome: Outcome | None
    """Once it has ended."""
    error: Problem | None
    """Why it failed."""


class Runs(Shape):
    runs: list[Run]
    """Newest first."""


class Seat(Shape):
    """That a question waits. It holds nothing of any party's side."""

    id: str
    source: str
    negotiation: str
    party: str
    kind: Kind
    expires: datetime


class WaitingSeats(Shape):
    seats: list[Seat]
    """Oldest first."""


class Queued(Shape):
    verdict: Verdict
    reviewer: str


class Item(Review):
    source: str
    title: str
    """The run's scenario, or the agent's name."""
    party: str
    """Whose reviewer is asked."""
    summary: str
    """Why a person is needed, in plain words. `cause` has the particulars."""
    queued: Queued | None
    """A ruling that waits for the agent."""
    withheld: bool
    """It is of a side that a person plays against. It can be ruled on, but shows nothing."""


class Items(Shape):
    reviews: list[Item]
    """Newest first."""
    next: str | None
    pending: int
    """How many wait, on all pages."""


class _TermExcess(Shape):
    counterparty: str | None
    term: str
    offered: Spelling


class ScopeExcess(_TermExcess):
    """The token does not list the term, so it may stand only at its default, or as the party requested it."""

    kind: Literal["scope"]
    default: Spelling | None
    requested: Spelling | None


class BoundExcess(_TermExcess):
    """The value is outside the token's bound."""

    kind: Literal["bound"]
    min: Spelling | None = None
    max: Spelling | None = None
    values: list[Spelling] | None = None
    approvable: bool
    """If not, approving leaves the bound as it is, and the agent counters. Amending can widen it."""


class BudgetExcess(Shape):
    kind: Literal["budget"]
    value: str
    left: str
    currency: str | None


class RuleExcess(Shape):
    kind: Literal["rule"]
    rule: str
    reason: str


class AmendableTerm(Shape):
    name: str
    type: TermType
    offered: Spelling | None
    """Its value in the item's first offer."""
    default: Spelling | None = None
    min: Spelling | None = None
    max: Spelling | None = None
    step: Spelling | None = None
    values: list[Spelling] | None = None
    """Of a `choice`."""
    currency: str | None = None
    unit: str | None = None


class Choice(Shape):
    verdict: Verdict
    possible: bool
    effect: str
    """What it would do."""
    needs_principal: bool
    """Whether it takes the principal's key. An amendment does only for values beyond the agent's authority."""
    obstacle: str | None
    """Why it is not possible here."""
    command: str | None
    """What to run, where it may take a key that this server lacks."""


class Case(Item):
    names: dict[str, str]
    """The parties' names, by JID."""
    excess: list[Annotated[ScopeExcess | BoundExcess | BudgetExcess | RuleExcess, Field(discriminator="kind")]]
    """What went beyond authority, as it stood when the item was raised."""
    verdicts: list[Choice]
    """Empty unless it is pending."""
    terms: list[AmendableTerm]
    has_principal_key: bool


class Ruled(Shape):
    item: str
    source: str
    negotiation: str
    taken: bool
    """It is in the journal. If not, it waits for the agent, or for the run to start."""
    run: str | None
    """The id of the run that plays on."""
    signed: list[str]
    """What the principal's key signed, in words."""
