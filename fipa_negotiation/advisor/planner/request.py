"""What the planner is asked. It may come from a stranger, so no field names code, a path or a variable."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WrapValidator, model_validator

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.advisor.equilibria import NashRequest
from fipa_negotiation.authority.spec import BoundSpec
from fipa_negotiation.documents.model import FileModel, Raw, keyword, problem
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.preferences.spec import PreferencesSpec, Score
from fipa_negotiation.wire import Json, Text

MAX_ROUNDS, MAX_ALTERNATIVES, MAX_PROSE = 50, 50, 20_000

Name = Annotated[Text, Field(min_length=1, max_length=100)]
Prose = Annotated[str, Field(max_length=MAX_PROSE)]
Side = Annotated[Literal["us", "counterpart"], keyword("us", "counterpart")]
# A bound may also be `any` or a list. `GrantSpec` reads it, as it does a scenario's.
Bound = Annotated[
    Any, BeforeValidator(lambda value: value, json_schema_input_type=BoundSpec | Literal["any"] | list[Raw])
]


class PlanParty(FileModel):
    name: Name | None = None
    """By default, `us` or `counterpart`."""
    role: Annotated[Role, keyword(*get_args(Role))] | None = None
    preferences: PreferencesSpec
    """As in a scenario."""
    authority: dict[str, Bound] | None = None
    """The terms that it may move, with their bounds. Without it, every term."""


class PlanDeadline(FileModel):
    rounds: Annotated[int, Field(ge=2, le=MAX_ROUNDS)] = 10
    """A round is one turn by each side. Those in `offer_history` count."""


class PlanModel(FileModel):
    ontology: Annotated[Any, BeforeValidator(lambda value: value, json_schema_input_type=str | OntologySpec)]
    """A bundled name, or the ontology itself."""
    us: PlanParty
    """The side that the plan is for."""
    counterpart: PlanParty
    """Our estimate of the other side."""
    request: dict[str, Raw] | None = None
    """Terms that the opener has fixed."""
    deadline: PlanDeadline = PlanDeadline()
    opener: Side | None = None
    """Who makes the first offer. By default, whoever did in `offer_history`, or else `us`."""
    beta: Annotated[float, Field(ge=0.05, le=0.95)] = 0.5
    """The lower it is, the later we concede: by a share `time` of the deadline, `time ** (1 / beta)` of the way."""


class PlanGame(NashRequest):
    row_moves: list[Name]
    """A name for each of our strategies. We are the row player."""
    column_moves: list[Name]
    """A name for each of the counterpart's."""

    @model_validator(mode="after")
    def _all_named(self) -> Self:
        for key, count in ("row_moves", len(self.row)), ("column_moves", len(self.row[0])):
            if not len(moves := getattr(self, key)) == len(set(moves)) == count:
                raise problem("bad-value", f"the payoffs are for {count} moves", "Give each a name of its own.", key)
        return self


class Alternative(FileModel):
    name: Name | None = None
    terms: dict[str, Raw] | None = None
    """The outside offer, which our preferences score. Give this or `utility`."""
    utility: Score | None = None
    """What it is worth to us, if the ontology cannot describe it."""
    probability: Score = 1.0
    """The chance that it comes through."""


class PastOffer(FileModel):
    by: Side
    terms: dict[str, Raw]
    """A term that is left out stands as requested, or else at its default."""


History = Annotated[list[PastOffer], Field(max_length=2 * MAX_ROUNDS)]


def _prose_or(value: object, check: Any) -> object:
    """A union would put the name of its branch into the field of an error."""
    return value if isinstance(value, str) and len(value) <= MAX_PROSE else check(value)


class SessionRequest(FileModel):
    """Give a `model` or a `game`, or describe the negotiation in `context`, `objectives` and `constraints`."""

    schema_: str | None = Field(None, alias="$schema")
    format: Annotated[int, Field(ge=1, le=1)] = 1
    """The version of this format."""
    context: Prose | None = None
    """The situation, in plain language."""
    objectives: Prose | None = None
    """What we want, in plain language."""
    constraints: Prose | None = None
    """What we may not do, in plain language."""
    counterpart_profile: Prose | None = None
    """What we know of the other side, in plain language."""
    offer_history: Annotated[
        History | None, WrapValidator(_prose_or, json_schema_input_type=History | Prose | None)
    ] = None
    """The offers so far, oldest first and by each side in turn; or an account of them in plain language."""
    model: PlanModel | None = None
    """The negotiation in structured form. With it, no plain language is read."""
    game: PlanGame | None = None
    """In place of a `model`: both sides choose one move at the same time."""
    alternatives: Annotated[list[Alternative], Field(max_length=MAX_ALTERNATIVES)] = Field(default_factory=list)
    """Our outside offers. The best by expected utility is the BATNA."""

    @property
    def past_offers(self) -> list[PastOffer]:
        return self.offer_history if isinstance(self.offer_history, list) else []

    @property
    def prose(self) -> list[str]:
        """The fields that hold plain language."""
        keys = "context", "objectives", "constraints", "counterpart_profile", "offer_history"
        return [key for key in keys if isinstance(text := getattr(self, key), str) and text.strip()]

    @property
    def needs_formulating(self) -> bool:
        return self.model is None and self.game is None and bool(self.prose)

    @property
    def structured_parts(self) -> Json:
        """What may stand beside plain language, as plain JSON."""
        parts: dict[str, Sequence[FileModel]] = {"alternatives": self.alternatives, "offer_history": self.past_offers}
        data = {key: [one.model_dump(exclude_unset=True) for one in part] for key, part in parts.items() if part}
        return dict(json.loads(json.dumps(data, default=str)))
