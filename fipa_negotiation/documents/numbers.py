"""Numbers as people group them. One that could mean two numbers is refused, never guessed."""

import re
from decimal import Decimal

from fipa_negotiation.errors import InputError

_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+|[1-9]\d{0,2}(\.\d{3})+,\d+)")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{2,3})*,\d{3}\.\d+|(,\d{2,3})+,\d{3})")
_DOTTED = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3}){2,}")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}([ _'\xa0\u2009\u202f\u2019]\d{3})+([.,]\d+)?")
_UNDERSCORED = re.compile(r"[-+]?\d+(_\d+)+(\.\d+)?")
_WIDE = {0x2212: "-"} | {code: chr(code - 0xFEE0) for code in range(0xFF0B, 0xFF1A)}  # Full-width signs and digits.
TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def plain_number(text: str) -> str:
    """With a decimal point and no grouping, if it can mean only one number. 1,250 and 1.250 stay as they are."""
    text = text.strip().translate(_WIDE)
    if _SPACED.fullmatch(text) or _UNDERSCORED.fullmatch(text):
        return re.sub(r"[^-\d.,]", "", text).replace(",", ".")
    if _GROUPED.fullmatch(text):
        return text.replace(",", "")
    if _DECIMAL_COMMA.fullmatch(text) or _DOTTED.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    return text


def comma_groups_digits(pair: str, *, spaced: bool) -> bool:
    """For two neighbours in a list. In `[1,000]` and `[1,500, 2,500]` it does, and in `[100,200,300]` it does not.

    `spaced` says that some comma of the list has a space beside it.
    """
    number = re.fullmatch(r"[-+]?[1-9]\d{0,2},(\d)\d\d(\.\d+)?", pair)
    return bool(number and (number[1] == "0" or spaced))


def refuse_two_ways(text: str, marks: str) -> None:
    """`marks` are those that cannot be taken for decimal marks here."""
    if (match := TWO_WAYS.fullmatch(text := text.strip())) and (mark := match[1]) in marks:
        cause = f"in {text} the {'point' if mark == '.' else 'comma'} could group thousands or mark decimals"
        decimals = (
            "use fewer decimals" if mark == "." else f"{Decimal(text.replace(',', '.')).normalize():f} for decimals"
        )
        raise InputError("bad-value", cause, f"Write {text.replace(mark, '')} for thousands, or {decimals}.")
