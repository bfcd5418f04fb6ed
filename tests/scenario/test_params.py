from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.documents.reader import parse_document
from fipa_negotiation.scenario.params import read_params


class Plugin:
    def __init__(
        self, on: bool, count: int, share: float, most: "Decimal | None", code: str, day: date, free, loud=False
    ):
        pass


def read(text):
    return read_params(Plugin, *parse_document(text, Path("scenario.yaml")))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("on: no", False),
        ("LOUD: Off", False),
        ("count: 010", 10),
        ("count: 1e3", 1000),
        ("share: 12.5%", 0.125),
        ("share: 12.5\uff05", 0.125),
        ("share: '0,5'", 0.5),
        ("most: 0.10", Decimal("0.10")),
        ("most: '50,000.00'", Decimal("50000.00")),
        ("code: 1e3", "1e3"),
        ("day: 1 March 2027", date(2027, 3, 1)),
        ("free: [no, 010, 1:30, 1e3, 50_000, TRUE, '7']", ["no", "010", "1:30", 1000.0, 50_000, True, "7"]),
    ],
)
def test_a_param_means_what_its_type_says(text, value):
    assert repr(read(text)) == repr({text.partition(":")[0].lower(): value})


@pytest.mark.parametrize("text", ["on: maybe", "count: 1:30", "share: nan", "most: 1,234", "{on: no, ON: yes}"])
def test_a_param_that_does_not_fit_its_type_is_refused_with_its_line(text):
    with pytest.raises(InputError, match=r"scenario\.yaml:1: "):
        read(text)
