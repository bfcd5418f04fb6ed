"""Reads a file of compliance rules. Every name that a rule uses is checked here, before any deal depends on it."""

import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from fipa_negotiation.commitment.rules import Rule, RuleBook
from fipa_negotiation.commitment.rules_cel import FUNCTIONS, TYPES, Expression, Use
from fipa_negotiation.commitment.rules_spec import RuleBookSpec, RuleSpec
from fipa_negotiation.commitment.rules_text import figure_or_text
from fipa_negotiation.documents.dates import find_date
from fipa_negotiation.documents.numbers import plain_number
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.documents.written import Unquoted
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import read_date, read_decimal, refuse_grouping_point

VARIABLES = ("terms", "request", "value", "currency", "counterparty", "role", "party", "protocol", "ontology", "now")
_TAKEN = (*VARIABLES, *TYPES, "true", "false", "null", "in")


def load_rules(path: Path, ontologies: Sequence[Ontology] = ()) -> RuleBook:
    """With no `ontologies`, the names of terms and ontologies go unchecked."""
    data, place = read_document(path)
    spec = RuleBookSpec.parse(data, place)
    constants = _constants(spec, place)
    fields: dict[str, Collection[str] | None] = dict.fromkeys(VARIABLES, ())
    fields |= {name: value if isinstance(value, dict) else () for name, value in constants.items()}
    fields["counterparty"] = ("jid", "domain", "signs")
    rules: dict[str, Rule] = {}
    for index, rule in enumerate(spec.rules):
        if rule.name in rules:
            cause = f"two rules are named {brief(rule.name)}"
            raise place.at("rules", index, "name").error("duplicate-key", cause, "Rename one.")
        rules[rule.name] = _rule(rule, fields, ontologies, place.at("rules", index))
    return RuleBook(list(rules.values()), constants)


def _constants(spec: RuleBookSpec, place: Place) -> dict[str, object]:
    constants: dict[str, object] = {}
    for section, values in (("lists", spec.lists), ("constants", spec.constants)):
        for name, value in values.items():
            here = place.at(section, name)
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise here.error("bad-value", f"{brief(name)} cannot be a name in CEL", "Use letters, digits and _.")
            if name in _TAKEN or name in constants:
                raise here.error("duplicate-key", f"the name {name} is taken", "Choose another.")
            constants[name] = [item.strip() for item in value] if section == "lists" else _constant(value, here)
    return constants


def _constant(value: object, place: Place) -> object:
    if isinstance(value, dict):
        return {key: _constant(item, place.at(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_constant(item, place.at(index)) for index, item in enumerate(value)]
    if value is None:
        raise place.error("bad-value", "it is empty", "Give it a value.")
    if not isinstance(value, Unquoted):
        return figure_or_text(str(value))
    with place.blame():
        find_date(value)  # It refuses 01/02/2027.
        if re.fullmatch(r"\d{4}-\d\d?-\d\d?", value):
            return read_date(value)
        if re.fullmatch(r"[-+]?(\d[\d_,]*\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
            refuse_grouping_point(value)
            number: Decimal = read_decimal(value)
            return int(number) if re.fullmatch(r"[-+]?\d+", plain_number(value)) else number
    return {"true": True, "false": False}.get(value.lower(), figure_or_text(value))


def _rule(
    spec: RuleSpec, fields: Mapping[str, Collection[str] | None], ontologies: Sequence[Ontology], place: Place
) -> Rule:
    reason = " ".join(spec.reason.split()).removesuffix(".")  # Several may be joined in one sentence.
    with place.at("when").blame():
        rule = Rule(spec.name, Expression(spec.when), spec.result, reason, spec.ontology)
    covered = [ontology for ontology in ontologies if rule.covers(ontology)]
    if ontologies and not covered:
        cause = f"the agent makes no deals in {brief(spec.ontology)}"
        fix = suggest(str(spec.ontology), (ontology.name for ontology in ontologies))
        raise place.at("ontology").error("bad-value", cause, fix)
    terms = [name for ontology in covered for name in ontology.terms] if ontologies else None
    for use in rule.when.uses:
        _check_use(use, {**fields, "terms": terms, "request": terms}, place.at("when"))
    return rule


def _check_use(use: Use, fields: Mapping[str, Collection[str] | None], place: Place) -> None:
    """`fields` has every variable, with what may be selected from it, or `None` where that is not known."""
    if use.kind == "function":
        if use.name not in FUNCTIONS:
            raise place.error("unknown-name", f"CEL has no function {brief(use.name)}", suggest(use.name, FUNCTIONS))
    elif use.name not in fields:
        if use.name not in TYPES:
            fix = f"Write terms.{use.name}." if use.name in (fields["terms"] or ()) else suggest(use.name, fields)
            raise place.error("unknown-name", f"{brief(use.name)} is not a variable", fix)
    elif use.field is not None and (known := fields[use.name]) is not None and use.field not in known:
        if use.name in ("terms", "request"):
            raise place.error("unknown-term", f"{brief(use.field)} is not a term", suggest(use.field, known))
        raise place.error("unknown-name", f"{use.name} has no field {brief(use.field)}", suggest(use.field, known))
