"""Lets a field that holds a share be written as a percentage."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal

from pydantic import WrapValidator

from fipa_negotiation.documents.model import as_problem
from fipa_negotiation.documents.numbers import plain_number, refuse_two_ways
from fipa_negotiation.documents.written import Written


class Percentage(float):
    """A share that was written with %."""


def split_percent(value: str) -> tuple[str, bool]:
    """The number in it, and whether a percent sign follows."""
    text = value.strip().replace("\uff05", "%") if isinstance(value, Written) else value.strip()  # The full-width sign.
    number = text.removesuffix("%").strip()
    if isinstance(value, Written):
        refuse_two_ways(number, ",")
        number = plain_number(number)
    return number, text.endswith("%")


def _read(value: object, check: Callable[[object], object]) -> object:
    if not isinstance(value, str):
        return check(value)
    with as_problem():
        number, percent = split_percent(value)
    if not percent:
        return check(number)
    with suppress(ArithmeticError):
        value = str(Decimal(f"{number}e-2"))  # Exactly the share that the fraction would give.
    return Percentage(share) if isinstance(share := check(value), float) else share


PERCENT = WrapValidator(_read, json_schema_input_type=float | str)
