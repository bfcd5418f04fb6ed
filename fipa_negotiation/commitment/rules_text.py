"""Two kinds of text in a rule. Taken letter for letter, either would make a rule miss the deals that it is for."""

import re
from datetime import date
from decimal import Decimal

from fipa_negotiation.documents.dates import find_date
from fipa_negotiation.documents.numbers import TWO_WAYS, plain_number
from fipa_negotiation.documents.written import Written
from fipa_negotiation.errors import InputError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.ontology.values import read_decimal, refuse_grouping_point

with needs_extra("cel", "a file of compliance rules"):
    from celpy.celtypes import StringType


class Caseless(StringType):
    """A keyword or an address, which equals itself in any letter case."""


class Figure(StringType):
    """A constant that is text, and also spells a number or a date."""

    def read(self) -> Decimal | date:
        if not _is_number(self) and (day := find_date(self)):
            return day
        refuse_grouping_point(self)
        return read_decimal(Written(self))


def figure_or_text(text: str) -> str:
    try:
        return Figure(text) if _is_number(text) or find_date(text) else str(text)
    except InputError:  # A date that could be two, which matters only if it is used as a date.
        return Figure(text)


def _is_number(text: str) -> bool:
    return bool(TWO_WAYS.fullmatch(text) or re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", plain_number(text)))
