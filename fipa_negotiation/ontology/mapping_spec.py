"""The mapping file, as far as it can be read without its two ontologies."""

import re
import unicodedata
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from fipa_negotiation.documents.model import FileModel, Raw, WholeFile, as_problem, keyword, problem, shorthand
from fipa_negotiation.documents.numbers import refuse_two_ways
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.spec import OntologySpec, check_name
from fipa_negotiation.ontology.values import read_decimal
from fipa_negotiation.wire import JID_PATTERN

# Left as it is written, for whoever finds the ontology.
_Reference = Annotated[Any, BeforeValidator(lambda value: value, json_schema_input_type=str | OntologySpec)]
_RATIO = re.compile(r"(\d{1,30})(?: */ *([1-9]\d{0,29}))?", re.ASCII)


class EntrySpec(FileModel):
    """An own term and its agreed term, or one of the two and its `fixed` value."""

    own: str | None = None
    agreed: str | None = None
    agreed_is_own_times: Raw = None
    """An exact factor, like 1000, 0.001 or 1/12. From own tonnes to agreed kilograms it is 1000."""
    days_from: Annotated[Literal["opening"], keyword("opening")] | None = None
    """For a date against a number of days: they count from the UTC day on which the conversation opened."""
    values: dict[str, Raw] | None = None
    """Each own value, with its agreed value. Without it, values are paired by name."""
    exclude_own: list[Raw] | None = None
    """Own values that are never offered."""
    exclude_agreed: list[Raw] | None = None
    """Agreed values that are never accepted."""
    fixed: Raw = None
    """The value of a term that only one of the ontologies has."""

    @classmethod
    def explain_key(cls, key: str) -> None:
        if key in ("factor", "scale", "times", "unit"):
            fix = "Write `agreed_is_own_times`. From own tonnes to agreed kilograms it is 1000."
            raise problem("unknown-key", f"{key!r} does not say which way to convert", fix, key)


_Entry = Annotated[EntrySpec, shorthand(lambda name: {"own": name, "agreed": name}, EntrySpec | str)]


def _printable(name: str) -> str:
    with as_problem():
        check_name(name)
    return name


class MappingSpec(WholeFile):
    name: Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_printable)]
    version: Annotated[int, Field(ge=1, lt=10**9)] = 1
    description: str | None = None
    own: _Reference
    """The ontology that we think in: a bundled name, a path, or the ontology itself."""
    agreed: _Reference
    """The ontology that we negotiate and sign in."""
    partners: list[str] | None = None
    """The JID domains and bare JIDs with which we open in the agreed ontology."""
    terms: Annotated[list[_Entry], Field(min_length=1, max_length=1000)]
    """Every term of both ontologies, once. A bare name pairs the two terms of that name."""


def read_factor(raw: object, place: Place) -> Fraction:
    text = str(raw).strip()
    try:
        refuse_two_ways(text, ",.")
    except InputError as error:
        fix = f"Write {re.sub('[.,]', '', text)} for thousands, or {text.replace(',', '.')}0 for decimals."
        raise place.error(error.code, error.cause, fix) from None
    try:
        ratio = _RATIO.fullmatch(re.sub(r"(?<=\d)_(?=\d)", "", text))
        factor = Fraction(int(ratio[1]), int(ratio[2] or 1)) if ratio else Fraction(read_decimal(raw))
    except InputError:
        factor = Fraction(0)
    if factor <= 0:
        fix = "Write a number or a ratio above zero, like 1000, 0.001 or 1/12."
        raise place.error("bad-value", f"{brief(raw)} is not a factor", fix)
    return factor


def read_partner(raw: str, place: Place) -> str:
    partner = fold(raw)
    if "*" in partner or not re.fullmatch(JID_PATTERN, partner if "@" in partner else f"agent@{partner}"):
        fix = "Write it like example.org or sales@example.org, with no wildcard or resource."
        raise place.error("bad-value", f"{brief(raw)} is neither a domain nor a bare JID", fix)
    return partner


def fold(jid: str) -> str:
    """The one spelling in which JIDs and domains are compared."""
    return unicodedata.normalize("NFC", jid.strip()).lower()
