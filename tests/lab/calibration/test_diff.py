import json
import subprocess
from pathlib import Path

import pytest
import yaml

from fipa_negotiation.lab.calibration.diff import NoDiffError, diff_of

BETA, WEIGHT = ("parties", 0, "strategy", "params", "beta"), ("parties", 0, "terms", "price", "weight")


def patched(text, changes, name="my file.yaml"):
    (file := Path(name)).write_bytes(text.encode())
    diff = diff_of(file, changes)
    assert file.read_bytes() == text.encode()
    subprocess.run(["patch", "-p0", "--binary"], input=diff.encode(), check=True, capture_output=True)
    return file.read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("linear  # slow", "{use: linear, params: {beta: 0.5}}  # slow"),
        ("{use: linear}", "{params: {beta: 0.5}, use: linear}"),
        ("{use: linear, params: {}}", "{use: linear, params: {beta: 0.5}}"),
        ("{use: linear, params: {beta: 2}}", "{use: linear, params: {beta: 0.5}}"),
        ("\n      use: linear", "\n      params: {beta: 0.5}\n      use: linear"),
    ],
)
@pytest.mark.parametrize(("newline", "end"), [("\n", "\n"), ("\r\n", "")])
def test_a_param_is_set_however_the_strategy_is_written(before, after, newline, end):
    def file(strategy):
        return f"\ufeff# Café\nparties:\n  - name: a\n    strategy: {strategy}{end}".replace("\n", newline)

    assert patched(file(before), {BETA: 0.5}) == file(after)


def test_a_missing_strategy_and_weight_are_added():
    text = "parties:\n- terms:\n    price: {best: 1}\n"
    after = yaml.safe_load(patched(text, {(*BETA[:3], "use"): "boulware", BETA: 0.00005, WEIGHT: 2}))["parties"][0]
    assert after == {
        "strategy": {"use": "boulware", "params": {"beta": 0.00005}},
        "terms": {"price": {"weight": 2, "best": 1}},
    }


def test_a_percentage_stays_one():
    assert "weight: 12.5%}" in patched("parties: [{terms: {price: {weight: 60%}}}]\n", {WEIGHT: 0.125})


@pytest.mark.parametrize("indent", [None, "\t"])
def test_json_stays_json(indent):
    text = json.dumps({"parties": [{"strategy": "linear", "terms": {"price": {"best": 1}}}]}, indent=indent)
    after = json.loads(patched(text, {BETA: 0.5, WEIGHT: 0.25}, "file.json"))["parties"][0]
    assert after == {
        "strategy": {"use": "linear", "params": {"beta": 0.5}},
        "terms": {"price": {"weight": 0.25, "best": 1}},
    }


@pytest.mark.parametrize(
    "text",
    [
        "parties: [{terms: &t {price: {weight: 1}}}, {terms: *t}]",
        "parties: [{terms: {price: {weight: &w 1}, days: {weight: *w}}}]",
        "base: &b {terms: {price: {weight: 1}}}\nparties: [{<<: *b, name: a}]",
    ],
)
def test_a_change_that_would_reach_other_settings_gives_no_diff(text):
    with pytest.raises(NoDiffError, match="anchor"):
        patched(text, {WEIGHT: 0.5})
