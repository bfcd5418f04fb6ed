import json
import re
from pathlib import Path

import pytest

from fipa_negotiation import CheckError, InputError, run_scenario, verify_certificate
from tests.support.cli import ROOT, cli

FILE, TRUST = "record/certificates/deal-1.json", "record/trust.json"


@pytest.fixture
def deal():
    return run_scenario("software-licence", bus="memory", out="record").deals[0]


def test_the_manuals_example_gives_the_deal(deal, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out == f"{deal.value} {deal.currency}\n"
    assert verify_certificate(json.loads(Path(FILE).read_text()), trust=Path(TRUST)).terms == deal.terms


def test_what_is_altered_untrusted_or_no_certificate_is_refused(deal):
    altered = json.loads(Path(FILE).read_text())
    altered["deal"]["salt"] = altered["deal"]["salt"][::-1]
    Path("nobody.json").write_text('{"v": 1, "roots": []}')
    cases = [(altered, TRUST, "bad-certificate"), (FILE, "nobody.json", "untrusted"), (None, TRUST, "malformed")]
    for certificate, trust, code in [*cases, ("record/played-scenario.yaml", TRUST, "malformed")]:
        with pytest.raises(CheckError, match=code):
            verify_certificate(certificate, trust=trust)
    with pytest.raises(InputError, match=r"absent\.json"):
        verify_certificate("absent.json", trust=TRUST)


def test_a_revocation_list_is_read(deal):
    cli("token revoke record/parties/acme/agent.token --key record/parties/acme/principal.key --revocations list.jws")
    revoked_after_the_deal = verify_certificate(FILE, trust=TRUST, revocations=["list.jws"])
    assert revoked_after_the_deal.terms == deal.terms
    Path("list.jws").write_text("nonsense")
    with pytest.raises(InputError, match=r"list\.jws"):
        verify_certificate(FILE, trust=TRUST, revocations="list.jws")
