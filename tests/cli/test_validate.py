from pathlib import Path

import pytest

from tests.support.cli import cli_json
from tests.support.scenarios import PARTS

RULES = "rules: [{name: large, when: '%s', result: hold, reason: It is large.}]"
MAPPING = f"{{name: same, own: {PARTS}, agreed: {PARTS}, terms: [%s]}}"


@pytest.mark.parametrize(
    ("kind", "template", "good", "bad", "code"),
    [
        ("mapping", MAPPING, "price, quantity", "price", "unmapped-term"),
        ("rules file", RULES, "value > 10", "valeu > 10", "unknown-name"),
        ("price list", "items: [%s]", "{item: PUMP, price: 10}", "", "bad-value"),
    ],
)
def test_it_tells_the_files_that_a_configuration_names_by_their_keys(kind, template, good, bad, code):
    Path("good.yaml").write_text(template % good)
    Path("bad.yaml").write_text(template % bad)
    valid, invalid = cli_json("validate good.yaml bad.yaml", code=2)["files"]
    assert valid["kind"].startswith(kind) and invalid["error"]["code"] == code
