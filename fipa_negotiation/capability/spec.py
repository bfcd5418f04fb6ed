"""A policy as people write it. Its lengths of time are read by the files that embed it."""

from collections.abc import Collection
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from fipa_negotiation.capability.evidence import Outcome
from fipa_negotiation.capability.policy import Policy
from fipa_negotiation.documents.model import FileModel, as_problem, keyword
from fipa_negotiation.documents.percent import PERCENT
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology.terms import MONEY_PLACES
from fipa_negotiation.ontology.values import read_decimal, refuse_grouping_point
from fipa_negotiation.wire import Text


def read_money(raw: object) -> Decimal:
    refuse_grouping_point(raw)
    if (amount := read_decimal(raw, MONEY_PLACES)) < 0:
        raise InputError("bad-value", f"{brief(raw)} is negative", "Use zero or more.")
    return amount


def _money(raw: object) -> Decimal:
    with as_problem():
        return read_money(raw)


def _money_or_never(raw: object) -> Decimal | None:
    return None if str(raw).strip().lower() == "never" else _money(raw)


Money = Annotated[Decimal, BeforeValidator(_money, json_schema_input_type=float | str)]
MoneyOrNever = Annotated[Decimal | None, BeforeValidator(_money_or_never, json_schema_input_type=float | str)]


class ThresholdSpec(FileModel):
    from_: Money = Field(alias="from")
    """The value at risk from which this applies."""
    confidence: Annotated[float, Field(ge=0, le=0.999), PERCENT]
    """The least that the lower bound on the rate of success may be."""


class PolicySpec(FileModel):
    thresholds: Annotated[list[ThresholdSpec], Field(min_length=1, max_length=100)] | None = None
    """In rising order, starting at 0."""
    level: Annotated[float, Field(gt=0.5, le=0.9999), PERCENT] | None = None
    """How sure each bound is. By default, 0.95."""
    review_from: MoneyOrNever = None
    """The value at risk from which a doubt goes to review, or `never`. By default, 100000."""
    issuers: list[Text] | None = None
    """The principals, among the trust roots, whose attestations count. By default, none."""
    references: list[Text] | None = None
    """The principals whose completions count. By default, every trust root."""
    attestation_weight: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """How many successes an issuer's attestation stands for. By default, 12."""
    max_per_reference: Annotated[int, Field(ge=0, le=10_000)] | None = None
    """How many successes one other principal can vouch for. By default, 2."""
    min_share: Annotated[Decimal, Field(ge=0, le=1, decimal_places=9), PERCENT] | None = None
    """A past deal vouches only if it was worth this share of the value at risk. By default, 0.1."""
    max_challenges: Annotated[int, Field(ge=0, le=16)] | None = None
    """How many challenge tasks count, and are set while they are fresh. By default, 8."""


class PastDealSpec(FileModel):
    with_: Annotated[Text, Field(min_length=1, max_length=100, alias="with")]
    """A party, or the name of a buyer outside the scenario that everyone trusts."""
    value: Money
    outcome: Annotated[Outcome, keyword(*get_args(Outcome))] = "done"
    count: Annotated[int, Field(ge=1, le=20)] = 1


class HistorySpec(FileModel):
    """A party's past in a scenario, whose keys do not exist until it is run."""

    attested_by: list[Annotated[Text, Field(min_length=1, max_length=100)]] = Field(default_factory=list)
    """Issuers, each of which becomes a trust root. A party's name stands for its principal."""
    past_deals: Annotated[list[PastDealSpec], Field(max_length=20)] = Field(default_factory=list)
    alternate: bool = False
    """It is called only in place of a bidder that is refused or absent."""


def build_policy(spec: PolicySpec, place: Place) -> Policy:
    given: dict[str, Any] = {k: v for k, v in spec if k in Policy.__dataclass_fields__ and k in spec.model_fields_set}
    for key, value in given.items():
        if value is None and key != "review_from":
            raise place.at(key).error("bad-value", "it is empty", "Give it a value, or remove it.")
    if spec.thresholds:
        given["thresholds"] = _thresholds(spec.thresholds, place.at("thresholds"))
    for key in given.keys() & {"issuers", "references"}:
        given[key] = frozenset(given[key])
    return Policy(**given)


def check_names(spec: PolicySpec, known: Collection[str], place: Place) -> None:
    """A misspelt name would silently refuse everyone whom it vouches for."""
    for key in ("issuers", "references"):
        for index, name in enumerate(getattr(spec, key) or ()):
            if name not in known:
                fix = suggest(name, known) if known else "Add its root with `trust add`, and name that file."
                raise place.at(key, index).error("untrusted", f"no trust root is called {brief(name)}", fix)


def _thresholds(listed: list[ThresholdSpec], place: Place) -> tuple[tuple[Decimal, float], ...]:
    if listed[0].from_:
        fix = "Start at 0. With `confidence: 0` there, small deals need no proof."
        raise place.at(0, "from").error("bad-value", "nothing is said of the values below this", fix)
    for index, (before, after) in enumerate(pairwise(listed), 1):
        if after.from_ <= before.from_:
            raise place.at(index, "from").error("bad-value", "the values do not rise", "List the lowest first.")
        if after.confidence < before.confidence:
            cause = "a higher value would need less proof"
            raise place.at(index, "confidence").error("bad-value", cause, f"Use {before.confidence:g} or more.")
    return tuple((one.from_, one.confidence) for one in listed)
