"""The values that terms take: how people may write them, and their one spelling on the wire."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Context, Decimal
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from fipa_negotiation.documents.dates import find_date
from fipa_negotiation.documents.numbers import plain_number, refuse_two_ways
from fipa_negotiation.documents.written import Written
from fipa_negotiation.errors import InputError, NegotiationError, brief
from fipa_negotiation.wire import Record, Text

Names = tuple[str, ...]
"""The value of a `set` term: sorted, with no repeats."""
Value = Decimal | int | str | bool | date | Names
Spelling = str | int | bool | list[str]
Direction = Literal["lower", "higher", "different"]

# Our arithmetic never depends on the caller's decimal context, and never rounds.
EXACT = Context(prec=200)
MAX_DIGITS, MAX_PLACES = 15, 9
MAX_NAMES, MAX_NAME_LENGTH = 1000, 64

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,})", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_NOT_IN_NAME = re.compile(rf"[,\[\]]|{_CONTROL.pattern}")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_decimal(raw: object, places: int = 0) -> Decimal:
    """Read a number exactly, and give it at least `places` decimals and no needless ones."""
    text = format(raw, "f") if isinstance(raw, Decimal) and abs(raw.adjusted()) < 99 else str(raw).strip()
    if isinstance(raw, Written) or _GROUPED.fullmatch(text):
        text = plain_number(text)
    if len(text) > 60 or not _NUMBER.fullmatch(text):
        if isinstance(raw, Written):
            refuse_two_ways(text, ",")
        fix = "Write digits with a decimal point and no commas, units or signs of currency, like 1250.50."
        raise InputError("bad-value", f"{brief(raw)} is not an unambiguous number", fix)
    number = Decimal(text)
    if number.adjusted() >= MAX_DIGITS or decimal_places(number) > MAX_PLACES:
        fix = f"Use at most {MAX_DIGITS} digits before the point and {MAX_PLACES} after it."
        raise InputError("bad-value", f"{brief(raw)} has too many digits", fix)
    return with_places(number, places)


def refuse_grouping_point(raw: object) -> None:
    """For amounts that never have three decimals. In much of the world, 45.000 is forty-five thousand."""
    if isinstance(raw, str):
        refuse_two_ways(raw, ".")


def decimal_places(number: Decimal) -> int:
    return max(0, -int(number.normalize(EXACT).as_tuple().exponent))


def with_places(number: Decimal, least: int) -> Decimal:
    unit = Decimal(f"1e-{max(least, decimal_places(number))}")
    return EXACT.plus(number.quantize(unit, context=EXACT))  # plus() turns -0 into 0.


def read_integer(raw: object) -> int:
    refuse_grouping_point(raw)
    if decimal_places(number := read_decimal(raw)):
        raise InputError("bad-value", f"{brief(raw)} is not a whole number", "Remove the decimals.")
    return int(number)


def read_date(raw: object) -> date:
    if isinstance(raw, date) and not isinstance(raw, datetime):
        return raw
    if match := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", str(raw).strip()):
        try:
            return date(int(match[1]), int(match[3]), int(match[4]))
        except ValueError:
            pass
    if isinstance(raw, Written) and (day := find_date(raw)):
        return day
    fix = "Write year-month-day, like 2030-01-31."
    if isinstance(raw, Written):
        fix += " A date has a year of four digits and no time of day, and a month's name is English."
    raise InputError("bad-value", f"{brief(raw)} is not a date", fix)


def read_boolean(raw: object) -> bool:
    if (word := str(raw).strip().lower()) not in _BOOLEANS:
        raise InputError("bad-value", f"{brief(raw)} is not a truth value", "Write true or false.")
    return _BOOLEANS[word]


def read_text(raw: object) -> str:
    if raw is None:
        raise InputError("bad-value", "it is empty or null", 'Give it a value. Write the word "null" in quotes.')
    if not isinstance(raw, str | int) or isinstance(raw, bool):
        raise InputError("bad-value", f"{brief(raw)} is not text", "Write it in quotes.")
    if not 0 < len(text := str(raw)) <= 200 or _CONTROL.search(text):
        raise InputError("bad-value", f"{brief(raw)} does not fit", "Use one line of 1 to 200 characters.")
    return text


def read_name(raw: object) -> str:
    """A member of a set. It has no comma and no square bracket, so that any set can be written as one text."""
    if not isinstance(raw, str | int) or isinstance(raw, bool):
        raise InputError("bad-value", f"{brief(raw)} is not a name", "Write each name as text, in quotes if need be.")
    if not 0 < len(name := str(raw).strip(" ")) <= MAX_NAME_LENGTH or _NOT_IN_NAME.search(name):
        fix = f"Use one line of 1 to {MAX_NAME_LENGTH} characters, with no comma or square bracket."
        raise InputError("bad-value", f"{brief(raw)} cannot be a name in a set", fix)
    return name


def read_names(raw: object) -> Names:
    """Read a set from a list, or from one text with commas between the names and perhaps brackets around them."""
    if isinstance(raw, str):
        if (text := raw.strip()).startswith("[") and text.endswith("]"):
            text = text[1:-1].strip()
            if re.search(r"(^|,)\s*[\"']", text):
                raise InputError("bad-value", f"{brief(raw)} is a list inside a text", "Write the names alone: a,b.")
        raw = [name.strip() for name in text.split(",")] if text else []
    listed = raw if isinstance(raw, list | tuple | Set) else [raw]
    if len(listed) > MAX_NAMES:
        raise InputError("bad-value", f"a set of {len(listed)} names is too large", f"Use at most {MAX_NAMES}.")
    names = tuple(sorted(map(read_name, listed)))
    for name, following in pairwise(names):
        if name == following:  # Its writer may mean two of them, which a set cannot say.
            raise InputError("bad-value", f"{brief(name)} is in the set twice", "List each name once.")
    return names


_SPELT = (int, str)


def spell(value: Value) -> Spelling:
    """The wire spelling of a value that a term has read."""
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, tuple):
        return list(value)
    return value.isoformat() if isinstance(value, date) else value


def word(value: Value | Spelling) -> str:
    """A value or its spelling as a person writes it in one cell or argument. Its term reads that back."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(word, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(spell(value))


def spell_terms(terms: Mapping[str, Value]) -> dict[str, Spelling]:
    return {name: value if isinstance(value, _SPELT) else spell(value) for name, value in terms.items()}


def _decode_terms(data: object, info: ValidationInfo) -> Any:
    ontology: Any = info.context
    try:
        return ontology.decode(data)
    except NegotiationError as error:
        raise ValueError(f"{error.cause}. {error.fix}".rstrip(". ")) from None


Terms = Annotated[Mapping[str, Value], PlainValidator(_decode_terms), PlainSerializer(spell_terms)]


@dataclass(frozen=True, slots=True)
class Reason(Record):
    """An objection to an offer: which term should move, and which way."""

    term: Text
    direction: Direction
