"""The ontology file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field

from fipa_negotiation.documents.model import FileModel, Raw, WholeFile, keyword
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import parse_document
from fipa_negotiation.documents.reader import read_text as read_file
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.terms import ORDERED, Term, TermType
from fipa_negotiation.ontology.values import Terms, Value, read_integer, read_text
from fipa_negotiation.wire import Text

_DEFAULT_STEPS = {"money": "0.01", "number": "0.001", "integer": "1", "date": "1"}
_KEYS = {"min": ORDERED, "max": ORDERED, "step": ORDERED, "values": ("choice",), "currency": ("money",)}


class TermSpec(FileModel):
    type: Annotated[TermType, keyword(*get_args(TermType))]
    min: Raw = None
    max: Raw = None
    step: Raw = None
    """The distance between neighbouring values; days for a date."""
    values: list[Raw] | None = None
    currency: str | None = None
    """An ISO 4217 code."""
    unit: Text | None = None
    default: Raw = None
    """The value that a party with no authority over this term may agree to."""
    description: str | None = None


class OntologySpec(WholeFile):
    name: str
    version: Annotated[int, Field(ge=1, lt=10**9)] = 1
    description: str | None = None
    value: str | None = None
    """A deal's value, as a product of terms: `price * quantity`."""
    terms: Annotated[dict[str, TermSpec], Field(min_length=1, max_length=500)]


def load_ontology(path: Path) -> Ontology:
    return _parse_ontology(read_file(path), path)


@lru_cache(maxsize=16)
def _parse_ontology(text: str, path: Path) -> Ontology:
    """Every variant of a sweep names the same file. The text is in the key, so an edit is always seen."""
    return build_ontology(*parse_document(text, path, keywords=True))


def build_ontology(data: object, place: Place) -> Ontology:
    spec = OntologySpec.parse(data, place)
    with place.at("name").blame():
        check_name(spec.name)
    terms = {name: _term(name, term, place.at("terms", name)) for name, term in spec.terms.items()}
    factors = _factors(spec.value, terms, place.at("value"))
    return Ontology(spec.name, spec.version, terms, factors, value_assumed=spec.value is None)


def read_terms(ontology: Ontology, raw: Mapping[str, object], place: Place) -> Terms:
    for name, value in raw.items():
        with place.at(name).blame():
            ontology.term(name).parse(value)
    return ontology.parse(raw)


def check_name(name: str) -> None:
    """Persian and the Indic scripts spell words with the two joiners, which Python does not count as printable."""
    if not 0 < len(name) <= 100 or not re.sub(r"(?<=\S)[\u200c\u200d]", "", name).isprintable() or name != name.strip():
        raise InputError("bad-value", f"{brief(name)} cannot be a name", "Use 1 to 100 printable characters.")


def _term(name: str, spec: TermSpec, place: Place) -> Term:
    with place.blame():
        check_name(name)
    for key, types in _KEYS.items():
        given = getattr(spec, key) is not None
        if given and spec.type not in types:
            raise place.at(key).error("unknown-key", f"a {spec.type} term has no {key!r}", "Remove it.")
        if not given and spec.type in types and key != "step":
            raise place.at(key).error("missing-key", f"a {spec.type} term needs {key!r}", f"Add {key!r}.")
    term = Term(name, spec.type, unit=spec.unit)
    if term.ordered:
        term = _with_grid(term, spec, place)
    elif not term.free:
        term = replace(term, values=_choices(spec, place.at("values")))
    if spec.currency is not None:
        term = replace(term, currency=read_currency(spec.currency, place.at("currency")))
    with place.at("default").blame():
        return term if spec.default is None else replace(term, default=term.parse(spec.default))


def read_currency(raw: str, place: Place) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}", raw):
        raise place.error("bad-value", f"{brief(raw)} is not a currency code", "Use three letters, like EUR.")
    return raw.upper()


def _with_grid(term: Term, spec: TermSpec, place: Place) -> Term:
    with place.at("step").blame():
        step = _DEFAULT_STEPS[term.type] if spec.step is None else spec.step
        term = replace(term, step=read_integer(step) if term.type == "date" else term.read(step))
    with place.at("min").blame():
        term = replace(term, min=term.read(spec.min))
    with place.at("max").blame():
        term = replace(term, max=term.read(spec.max))
    if term.step <= 0:
        raise place.at("step").error("bad-value", "the step is not above zero", "Make it positive.")
    if term.min > term.max:
        raise place.at("min").error("bad-value", "'min' is above 'max'", "Swap them.")
    if term.size == 1 and term.min != term.max:
        raise place.at("step").error("bad-value", "the step is wider than the range", "Set a smaller `step`.")
    return term


def _choices(spec: TermSpec, place: Place) -> tuple[Value, ...]:
    if spec.type == "boolean":
        return False, True
    with place.blame():
        choices = tuple(read_text(value) for value in spec.values or ())
    if not choices or len(set(choices)) < len(choices):
        raise place.error("bad-value", "the values are missing or repeat", "List each value once.")
    return choices


def _factors(product: str | None, terms: Mapping[str, Term], place: Place) -> tuple[str, ...]:
    if product is None:
        money = tuple(name for name, term in terms.items() if term.type == "money")
        return money if len(money) == 1 else ()
    names = tuple(name.strip() for name in product.split("*"))
    for name in names:
        if name not in terms:
            raise place.error("unknown-term", f"{brief(name)} is not a term", suggest(name, terms))
    types = [terms[name].type for name in names]
    if types.count("money") != 1 or set(types) - {"money", "integer", "number"} or len(names) > 6:
        fix = "Multiply one money term by up to five integer or number terms, like `price * quantity`."
        raise place.error("bad-value", f"{brief(product)} is not an amount of money", fix)
    return names
