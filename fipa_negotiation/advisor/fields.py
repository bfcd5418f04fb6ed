"""The kinds of value that requests hold. A number must be a JSON number: text and `true` are not read as one."""

from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator, with_config

from fipa_negotiation.documents.model import FileModel, problem
from fipa_negotiation.errors import brief

MAX_PRICE, MAX_DAYS = 10**12, 36_500
MILLION = 1_000_000
documented = with_config(ConfigDict(use_attribute_docstrings=True))


def exact(number: float) -> Fraction:
    """The number as it was written, not as binary holds it."""
    return Fraction(Decimal(repr(number)))


def cents(price: float) -> int:
    return int(exact(price) * 100)


def amount(count: int) -> int | float:
    """So many cents, as JSON writes them."""
    return count / 100 if count % 100 else count // 100


def _in_cents(price: float) -> float:
    if (exact(price) * 100).denominator != 1:
        raise problem("bad-value", f"{price!r} has a fraction of a cent", "Use at most two decimals.")
    return price


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole(least: int, most: int) -> tuple[object, object]:
    return Field(strict=True, ge=least, le=most), BeforeValidator(_whole)


Price = Annotated[float, Field(strict=True, ge=0, le=MAX_PRICE), AfterValidator(_in_cents)]
PositivePrice = Annotated[float, Field(strict=True, gt=0, le=MAX_PRICE), AfterValidator(_in_cents)]
Days = Annotated[int, *whole(0, MAX_DAYS)]
PositiveDays = Annotated[int, *whole(1, MAX_DAYS)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Flag = Annotated[bool, Field(strict=True)]


class OpenModel(FileModel):
    # The clients of other services may send keys that we lack. Only one that looks like ours, misspelt, is refused.
    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                absent = [name for name in cls.model_fields if name not in data]
                if close := get_close_matches(key[:100].lower(), absent, n=1, cutoff=0.85):
                    raise problem("unknown-key", f"{brief(key)} is not a key here", f"Did you mean {close[0]!r}?", key)
        return data
