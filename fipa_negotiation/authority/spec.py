"""`authority` and `budget` as people write them, in a scenario or for `token issue`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

from fipa_negotiation.authority.issue import Grant
from fipa_negotiation.authority.limits import Bound, Budget, Period
from fipa_negotiation.documents.model import FileModel, Raw, keyword, problem, shorthand
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import NegotiationWarning, brief
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.spec import read_currency
from fipa_negotiation.ontology.terms import MONEY_PLACES, Term
from fipa_negotiation.ontology.values import read_decimal, read_names, refuse_grouping_point, spell
from fipa_negotiation.wire import Text


class BoundSpec(FileModel):
    min: Raw = None
    max: Raw = None
    values: list[Raw] | None = None
    public: bool = False
    """Put the bound in the token, where counterparties see and enforce it."""


def _bound(value: object) -> dict[str, object]:
    if isinstance(value, list):
        return {"values": value}
    if str(value).lower() != "any":
        fix = "Write `any`, a list of values, or `{min: ..., max: ...}`."
        raise problem("bad-value", f"{brief(value)} is not a bound", fix)
    return {}


class BudgetSpec(FileModel):
    amount: Raw
    currency: str | None = None
    """By default, that of the ontology."""
    period: Annotated[Period, keyword(*get_args(Period))] | None = None
    """A calendar period in UTC. Without one, the budget never renews."""
    id: Text | None = None
    """Tokens with the same id draw on one budget. By default, the agent's JID."""


class GrantSpec(FileModel):
    authority: dict[str, Annotated[BoundSpec, shorthand(_bound, BoundSpec | Literal["any"] | list[Raw])]] | None = None
    """The terms that the agent may move, with their bounds. Without it, every term."""
    budget: Annotated[BudgetSpec, shorthand(lambda amount: {"amount": amount}, BudgetSpec | float | str)] | None = None


def apply_spec(grant: Grant, spec: GrantSpec, ontologies: Sequence[Ontology], place: Place) -> Grant:
    """Add the written authority and budget to a grant."""
    for key in ("authority", "budget"):
        if key in spec.model_fields_set and getattr(spec, key) is None:
            # Reading a forgotten block as "no limit" would grant everything.
            raise place.at(key).error("bad-value", "it is empty", "Fill it in, or remove it to set no limit.")
    if spec.budget:
        grant = replace(grant, budget=_budget(spec.budget, grant.agent, ontologies, place.at("budget")))
    if spec.authority is None:
        return grant
    bounds = _bounds(spec.authority, ontologies, place.at("authority"))
    return replace(
        grant,
        terms=tuple(spec.authority),
        sealed={name: bound for name, bound in bounds.items() if not spec.authority[name].public},
        public={name: bound for name, bound in bounds.items() if spec.authority[name].public},
    )


def _bounds(specs: Mapping[str, BoundSpec], ontologies: Sequence[Ontology], place: Place) -> dict[str, Bound]:
    bounds = {}
    for name, spec in specs.items():
        with place.at(name).blame():
            terms = [o.terms[name] for o in ontologies if name in o.terms] or [ontologies[0].term(name)]
        if len({(term.type, term.currency) for term in terms}) > 1:
            cause = f"{name} has different types or currencies in these ontologies"
            raise place.at(name).error("bad-value", cause, "Issue one token for each ontology.")
        if (bound := _read_bound(terms[0], spec, place.at(name))) != Bound():
            bounds[name] = bound
    return bounds


def _read_bound(term: Term, spec: BoundSpec, place: Place) -> Bound:
    def read(key: str, raw: object) -> Any:
        with place.at(key).blame():
            return spell(term.parse(raw) if key == "values" else term.read(raw))

    for key in sorted(spec.model_fields_set):
        if getattr(spec, key) is None:
            raise place.at(key).error("bad-value", "it is empty", "Give it a value, or remove it.")
        if key in ("min", "max") and not term.ordered:
            raise place.at(key).error("bad-value", f"a {term.type} term has no {key!r}", "List `values` instead.")
    if term.type == "set" and spec.values is not None:
        with place.at("values").blame():
            return Bound(values=read_names(spec.values))
    bound = Bound(
        None if spec.min is None else read("min", spec.min),
        None if spec.max is None else read("max", spec.max),
        None if spec.values is None else tuple(read("values", value) for value in spec.values),
    )
    if not term.has_value_in(bound.on(term)):
        fix = "Check that 'min' is below 'max', and that both meet the ontology's range."
        raise place.error("bad-value", f"no value of {term.name} lies within this bound", fix)
    return bound


def _budget(spec: BudgetSpec, agent: str, ontologies: Sequence[Ontology], place: Place) -> Budget:
    with place.at("amount").blame():
        refuse_grouping_point(spec.amount)
        amount = read_decimal(spec.amount, MONEY_PLACES)
    if amount < 0:
        raise place.at("amount").error("bad-value", "the budget is negative", "Use zero or more.")
    currency = spec.currency and read_currency(spec.currency, place.at("currency"))
    for ontology in ontologies:
        if ontology.price is None:
            cause = f"deals in {ontology.name} have no value to charge to a budget"
            raise place.error("bad-value", cause, "Declare one in the ontology, like `value: price * quantity`.")
        if ontology.value_assumed and QUANTITY in ontology.terms:
            price = ontology.price.name
            cause = f"a deal in {ontology.name} charges its {price} once, whatever the {QUANTITY}"
            fix = f"Give the ontology `value: {price} * {QUANTITY}`, or `value: {price}` if that is the total."
            warnings.warn(str(place.error("no-value", cause, fix)), NegotiationWarning, stacklevel=2)
        currency = currency or ontology.price.currency
        if currency != ontology.price.currency:
            cause = f"deals in {ontology.name} are in {ontology.price.currency}, not {currency}"
            raise place.at("currency").error("bad-value", cause, "State the budget in that currency.")
    return Budget(spec.id or agent, amount, str(currency), spec.period)
