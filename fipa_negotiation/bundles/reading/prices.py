"""Prices as people write them. One column has one currency, and a price that could mean two numbers is refused."""

import re
from contextlib import suppress
from decimal import Decimal

from fipa_negotiation.bundles.market import check_price
from fipa_negotiation.documents.numbers import TWO_WAYS, plain_number
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.sheet import CURRENCY_SIGNS
from fipa_negotiation.errors import InputError, brief

_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d{1,4})?|inf(inity)?|nan)", re.ASCII | re.IGNORECASE)
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₺₪]|(?!INF|NAN|MIO|MIL|MLN|MRD|BLN|TSD)[A-Z]{3}|kr\.?|zł|Kč|Fr\."
_MONEY = re.compile(rf"(?P<sign>-?)(?P<before>{_CURRENCY})?\s*(?P<number>.*?)\s*(?P<after>{_CURRENCY})?", re.DOTALL)


def read_price(raw: object) -> Decimal:
    """Unlike a term's value, it may have as many digits as a program prints."""
    if not _NUMBER.fullmatch(text := str(raw).strip()):
        cause = f"the price {brief(raw)} is not a number" if text else "there is no price"
        raise InputError("bad-price", cause, "Write digits with a decimal point, like 1250.50.")
    check_price(price := Decimal(text))
    return price.copy_abs()  # -0 is 0.


def read_column(cells: list[tuple[str, Place]], *, point_is_usual: bool) -> list[Decimal]:
    """Whether 1,250 has a decimal comma is told by the other cells. If none tells, only a usual point is decimal."""
    parts = [_split(cell) for cell, _ in cells]
    check_one_currency([(currency, place) for (_, currency), (_, place) in zip(parts, cells, strict=True)])
    marks = {mark for number, _ in parts if (mark := _decimal_mark(number))}
    prices = []
    for (number, currency), (_, place) in zip(parts, cells, strict=True):
        with place.blame():
            if doubt := TWO_WAYS.fullmatch(number):
                usual = {"."} if point_is_usual and doubt[1] == "." and not currency else set()
                prices.append(read_price(_settle(number, doubt[1], marks or usual)))
            else:
                prices.append(read_price(plain_number(number)))
    return prices


def is_sum(cell: str, above: list[str]) -> bool:
    """Whether a price is the sum of the two or more just above it. Those that are in doubt count in both ways."""
    for mark in ".,":
        total = Decimal(0)
        with suppress(InputError):
            price = _guess(cell, mark)
            for count, other in enumerate(reversed(above), 1):
                if (total := total + _guess(other, mark)) == price and count > 1:
                    return True
    return False


def _guess(cell: str, decimal_mark: str) -> Decimal:
    doubt = TWO_WAYS.fullmatch(number := _split(cell)[0])
    return read_price(_settle(number, doubt[1], {decimal_mark}) if doubt else plain_number(number))


def check_one_currency(cells: list[tuple[str, Place]]) -> None:
    named = [(CURRENCY_SIGNS.get(currency.upper(), currency.upper()), place) for currency, place in cells if currency]
    for currency, place in named:
        if currency != named[0][0]:
            cause = f"this price is in {currency}, and an earlier one in {named[0][0]}"
            raise place.error("bad-price", cause, "Convert all prices to one currency.")


def _split(cell: str) -> tuple[str, str]:
    """The number and its currency. Accountants put a negative amount in brackets."""
    cell = re.sub(r"^\((.+)\)$", r"-\1", cell.replace("\u2212", "-"))
    match = _MONEY.fullmatch(cell)
    if not match or not match["number"] or (match["before"] and match["after"]):
        return cell, ""
    return match["sign"] + match["number"], match["before"] or match["after"] or ""


def _decimal_mark(number: str) -> str | None:
    marks = re.findall(r"[.,]", number)
    if not marks or TWO_WAYS.fullmatch(number):
        return None
    return str(marks[-1]) if "." in plain_number(number) else {".": ",", ",": "."}[marks[-1]]


def _settle(number: str, mark: str, decimal_marks: set[str]) -> str:
    thousands, decimals = number.replace(mark, ""), number.replace(mark, ".")
    if len(decimal_marks) != 1:
        cause = f"in {number} the {'point' if mark == '.' else 'comma'} could group thousands or mark decimals"
        raise InputError("bad-price", cause, f"Write {thousands} or {decimals}0.")
    return decimals if mark in decimal_marks else thousands
