"""What `/v1/referee` takes and gives. A request names no code and no path."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import TypedDict

from fipa_negotiation.advisor.terms import Criterion
from fipa_negotiation.documents.model import FileModel, Raw, problem
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.ontology.values import Spelling
from fipa_negotiation.preferences.spec import PreferencesSpec
from fipa_negotiation.wire import Text

MAX_BYTES, MAX_PARTIES = 100_000, 10


def _name_or_ontology(value: object) -> object:
    """Settles the union here, so that an error has the place of the field that is wrong."""
    if isinstance(value, str):
        return value
    if isinstance(value, OntologySpec):
        value = value.model_dump(exclude_unset=True, by_alias=True)
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if key != "$schema"}
    return OntologySpec.model_validate(value)


class GeneralParty(FileModel):
    name: Annotated[Text, Field(min_length=1, max_length=100)]
    preferences: PreferencesSpec
    """As in a scenario file. The discount plays no part."""
    context: str | None = None
    """Which of the preferences' `contexts` applies."""


class GeneralRequest(FileModel):
    """A deal to judge. As compact JSON it has at most 100,000 bytes."""

    ontology: Annotated[str | OntologySpec, BeforeValidator(_name_or_ontology)]
    """The name of a bundled ontology, or an ontology of at most 50 terms. Never a path."""
    parties: Annotated[list[GeneralParty], Field(min_length=2, max_length=MAX_PARTIES)]
    request: dict[str, Raw] = Field(default_factory=dict)
    """Terms that are fixed. The deal is compared only with outcomes that have these values."""
    proposed: dict[str, Raw]
    """The deal's terms. One that is left out stands as in `request`, or else at its default."""
    criterion: Criterion = "nash"
    """Which solution is `best_deal`."""
    include_frontier: bool = False
    """List the Pareto frontier. That is refused if it has over 10,000 points."""

    @model_validator(mode="before")
    @classmethod
    def _small_json(cls, data: Any) -> Any:
        try:
            text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str).encode()
        except (ValueError, TypeError, RecursionError):
            raise problem("bad-value", "this cannot be written as JSON in UTF-8", "Use plain values.") from None
        if len(text) > MAX_BYTES:
            raise problem("too-large", f"it has {len(text):,} bytes", f"Send at most {MAX_BYTES:,}.")
        return data


class GeneralDeal(TypedDict):
    terms: dict[str, Spelling]
    utilities: dict[str, float]


class GeneralSolutions(TypedDict):
    """Each is null if no outcome gives every party its reservation value."""

    nash: GeneralDeal | None
    kalai_smorodinsky: GeneralDeal | None
    egalitarian: GeneralDeal | None
    utilitarian: GeneralDeal | None


class GeneralGain(TypedDict):
    """The baseline is the middle of each range, rounded down, with each choice at its default or first value."""

    baseline_terms: dict[str, Spelling]
    baseline_joint_utility: float
    best_joint_utility: float
    absolute_gain: float
    ratio: float | None
    utilitarian_ceiling: float


class GeneralFinding(TypedDict):
    """Verdicts and utilities are by the parties' names."""

    individually_rational: dict[str, bool]
    pareto_efficient: bool
    dominated_by: GeneralDeal | None
    utilities: dict[str, float]
    within_zone: bool
    best_deal: GeneralDeal | None
    solutions: GeneralSolutions
    integrative_gain: GeneralGain | None
    frontier: list[GeneralDeal] | None
    verdict: str
