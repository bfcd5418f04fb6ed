import pytest

from fipa_negotiation.acl.fipa import fipa_act


@pytest.mark.parametrize(
    ("performative", "content", "act"),
    [
        ("counter", {}, "propose"),
        ("withdraw", {}, "cancel"),
        ("defer", {}, "inform"),
        ("commit", {"phase": "vote", "yes": False}, "refuse"),
        ("commit", {"phase": "decision", "commit": False}, "request"),
        ("status", {}, "query-ref"),
        ("status", {"decision": "signed"}, "inform"),
        ("commit", {"phase": ["nonsense"]}, "inform"),
        ("response", {"outcome": "refuse"}, "refuse"),
        ("shout", {}, "inform"),
    ],
)
def test_every_message_performs_an_act(performative, content, act):
    assert fipa_act(performative, content) == act
