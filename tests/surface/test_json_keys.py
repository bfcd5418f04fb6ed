"""The keys of `--json` output that programs rely on most. Keys may be added, but these stay, with their types."""

from numbers import Real
from pathlib import Path

import pytest

from tests.support.cli import cli_json

SOLUTION = {"terms": dict, "utilities": [Real]}
SHAPES = {
    "run software-licence --bus memory --seed 1 --out record": {
        "outcome": str,
        "deals": [{"parties": [str], "terms": dict}],
        "utilities": {"acme": Real, "vendor": Real},
        "rounds": int,
        "messages": int,
        "run_dir": str,
    },
    "analyze software-licence": {
        "outcomes": int,
        "frontier": [[Real]],
        "solutions": dict.fromkeys(("nash", "kalai_smorodinsky", "egalitarian", "utilitarian"), SOLUTION),
    },
    "tournament software-licence --strategies linear,random --rounds 4 --repeats 2 --seed 1 --workers 1 --no-plots": {
        "ranking": [{"strategy": str, "advantage": Real, "ci95": [Real], "agreement_rate": Real}]
    },
    "auction solve bids.csv --time-limit 60 --payments": {"welfare": Real, "winning_bids": [str], "gap": Real},
    "simulate --seeds 1 --first-seed 3": {"seeds": int, "violations": int, "faults": dict, "outcomes": dict},
}


def check(value, shape, path):
    assert isinstance(value, shape if isinstance(shape, type) else type(shape)), f"{path} is {value!r}"
    if isinstance(shape, dict):
        for key, inner in shape.items():
            assert key in value, f"{path}.{key} is gone"
            check(value[key], inner, f"{path}.{key}")
    elif isinstance(shape, list):
        assert value, f"{path} is empty"
        for item in value:
            check(item, shape[0], f"{path}[]")


@pytest.mark.parametrize("line", SHAPES, ids=lambda line: line.split()[0])
def test_the_fixed_keys_stay(line):
    Path("bids.csv").write_text("id,bidder,items,price\na1,A,x,4\nb1,B,x,5\n")
    check(cli_json(line), SHAPES[line], "answer")
