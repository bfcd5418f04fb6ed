"""Lengths of time, as people write them in files and settings."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from fipa_negotiation.acl.parts import MAX_SECONDS
from fipa_negotiation.documents.model import problem
from fipa_negotiation.documents.written import Written
from fipa_negotiation.errors import brief

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_WORDS = re.compile(r"(?<![a-z])(?:(s)ec(?:ond)?|(m)in(?:ute)?|(h)(?:ou)?r|(d)ay)s?$")


def read_duration(value: object) -> float:
    match = re.fullmatch(r"((?:\d[\d_]*\.?\d*|\.\d+)(?:e\d{1,2})?) ?([smhd]?)", _spelling(value))
    if match is None or not 0 < (seconds := float(match[1].replace("_", "")) * _UNITS[match[2]]) <= MAX_SECONDS:
        fix = "Write seconds above zero, like 30, or use a unit: 5m, 2h, 3d. The most is ten years."
        if re.fullmatch(r"\d+:\d\d", text := str(value).strip()):
            raise problem("bad-value", f"{text} could be hours and minutes, or minutes and seconds", fix)
        raise problem("bad-value", f"{brief(value)} is not a length of time", fix)
    return seconds


def _spelling(value: object) -> str:
    """In a file, a unit may be a word."""
    text = str(value).strip().lower()
    return _WORDS.sub(r"\1\2\3\4", text) if isinstance(value, Written) else text


def _read_or_zero(value: object) -> float:
    return 0.0 if re.fullmatch(r"0+(\.0*)? ?[smhd]?", _spelling(value)) else read_duration(value)


Duration = Annotated[float, BeforeValidator(read_duration, json_schema_input_type=float | str)]
DurationOrZero = Annotated[float, BeforeValidator(_read_or_zero, json_schema_input_type=float | str)]
