from pathlib import Path

import pytest

from tests.support.cli import cli

SCENARIO = """protocol: {protocol}
ontology: procurement
request: {{item: PUMP, quantity: 5}}
{top}
parties:
  - {{name: acme, role: buyer, reserve: 100}}
  - {{name: north, role: seller, cost: 90, {bidder}}}
"""


def said(command, protocol, top="", bidder=""):
    Path("s.yaml").write_text(SCENARIO.format(protocol=protocol, top=top, bidder=bidder))
    return " ".join(cli(f"{command} s.yaml").stderr.split())


@pytest.mark.parametrize("command", ["validate", "run --bus memory"])
def test_a_rule_of_another_protocol_is_pointed_out(command):
    assert "s.yaml:4: max_winners: it has no effect under vickrey" in said(command, "vickrey", "max_winners: 2")


def test_an_initiators_rule_is_pointed_out_under_a_bidder():
    assert "no effect for a bidder. Move it to acme" in said("validate", "vickrey", bidder="disclosure: full")


def test_a_rule_that_is_read_passes_in_silence():
    assert said("validate", "vickrey", "disclosure: full") == ""
    assert said("validate", "contract-net", "max_winners: 2\nallow_partial: false") == ""
