"""Dates as people write them. One that could mean two days is refused, never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

from fipa_negotiation.errors import InputError

_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y %B %d", "%Y %b %d")
# As a spreadsheet or a data frame adds it.
_MIDNIGHT = re.compile(r"[t ](0?0:00(:00(\.0+)?)?(z|\+00:?00)?|12:00(:00)?\s?am)$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_BETWEEN = re.compile(r"(?:(?<=\d)(?:st|nd|rd|th)\b|\bof\b|(?<=sep)t\b|[\s,./年月日년월일-])+")
_LONGEST = 60


def find_date(text: str) -> date | None:
    """`None` if the text is no date. The year has four digits, and a month's name is English."""
    if len(text := text.strip()) > _LONGEST:
        return None
    bare = _MIDNIGHT.sub("", text.lower())
    weekday = _WEEKDAY.match(bare)
    bare = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _BETWEEN.sub(" ", _WEEKDAY.sub("", bare)).strip())
    days: dict[date, None] = {}
    for form in _FORMATS if len(bare.split()) == 3 else ():
        with suppress(ValueError):
            days[datetime.strptime(bare, form).date()] = None  # noqa: DTZ007
    if len(days) > 1:
        cause = f"{text} could be {' or '.join(f'{day.day} {day:%B}' for day in days)}"
        raise InputError("bad-value", cause, f"Write {' or '.join(map(str, days))}.")
    day = next(iter(days), None)
    if day and weekday and weekday[1] != f"{day:%a}".lower():
        raise InputError("bad-value", f"{day} is a {day:%A}", "Correct the date, or leave out the day of the week.")
    return day
