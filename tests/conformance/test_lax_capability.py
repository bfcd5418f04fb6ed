"""Each case on the capability check fails an agent that breaks its clause."""

from dataclasses import replace

import pytest

from fipa_negotiation.capability.bodies import SetChallenge, Solved
from fipa_negotiation.capability.proof import _Count
from fipa_negotiation.runtime.proofs import exhibitor, inquiry
from tests.conformance.test_lax_calls import skips, wraps
from tests.support.kit import chosen, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

ZEROS = "0" * 32


def dumps(module, kind, change):
    return wraps(module, "dump", lambda real, body: change(real(body)) if type(body).__name__ == kind else real(body))


def any_nonce(real, self, action, body, kind):
    async def answered():
        found = await real(self, action, body, kind)
        return replace(found, nonce=body["nonce"]) if isinstance(found, Solved) else found

    return answered()


LAX = {
    "CAP-1.*": dumps(inquiry, "AskEvidence", lambda body: body | {"value": "1100.00"}),
    "CAP-2.*": skips(_Count, "_is_own", False),
    "CAP-3.*": skips(_Count, "_against_attestation"),
    "CAP-4.*": skips(_Count, "_against_age"),
    "CAP-5.*": dumps(inquiry, SetChallenge.__name__, lambda body: body | {"nonce": ZEROS}),
    "CAP-6.*": wraps(inquiry.Inquiry, "_ask", any_nonce),
    "CAP-10.*": dumps(exhibitor, "Shown", lambda body: body | {"evidence": ["ISO 9001"]}),
    "CAP-11.*": dumps(exhibitor, "Solved", lambda body: body | {"nonce": ZEROS}),
    "CAP-12.*": skips(exhibitor, "deal_of"),
}


@pytest.mark.parametrize("pattern", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(pattern, monkeypatch):
    LAX[pattern](monkeypatch)
    (found,) = await findings(pattern)
    assert found.broken == found.case.clause, found.detail


def test_every_case_has_its_lax_agent():
    assert chosen("CAP-*") == chosen(*LAX)
