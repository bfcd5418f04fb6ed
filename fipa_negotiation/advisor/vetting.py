"""`/v1/capability-check`. The request brings its own policy and trust roots, so the answer is the asker's own."""

from typing import Annotated, Any, Literal, cast

from pydantic import Field
from typing_extensions import TypedDict

from fipa_negotiation.advisor.fields import documented
from fipa_negotiation.authority.files import TrustSpec, build_trust
from fipa_negotiation.authority.trust import Revocations, Trust
from fipa_negotiation.capability.request import CheckSpec, answer_check
from fipa_negotiation.capability.spec import build_policy, check_names
from fipa_negotiation.capability.verdict import Decision, Rule
from fipa_negotiation.documents.place import Place
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.scenario.spec import TimedPolicySpec
from fipa_negotiation.wire import format_instant


class CapabilityRequest(CheckSpec):
    trust: TrustSpec | None = None
    """Your trust roots, as `trust export` writes them. Without them, no signed evidence counts."""
    revocations: Annotated[list[str], Field(max_length=100)] = Field(default_factory=list)
    """Signed revocation lists of those roots."""
    policy: TimedPolicySpec = TimedPolicySpec()


@documented
class CapabilityAnswer(TypedDict):
    decision: Decision
    rule: Rule
    """The one that fired for the candidate. Its numbers are in the first of `assessments`."""
    escalate: bool
    """A person should review this."""
    candidate: str
    chosen: str | None
    brief: str
    task: str
    value_at_risk: str
    currency: str | None
    assessments: list[dict[str, Any]]
    generatedAt: str
    generationSource: Literal["deterministic"]


def check_capability(request: CapabilityRequest, place: Place) -> CapabilityAnswer:
    trust = Trust() if request.trust is None else build_trust(request.trust, place.at("trust"))
    for index, text in enumerate(request.revocations):
        with place.at("revocations", index).blame():
            trust.add_revocations(Revocations.parse(text))
    check_names(request.policy, [root.principal for root in trust.roots.values()], place.at("policy"))
    policy, now = build_policy(request.policy, place.at("policy")), clock()
    verdict = answer_check(request, place, policy=policy, trust=trust, now=now)
    made = {"generatedAt": format_instant(now), "generationSource": "deterministic"}
    return cast("CapabilityAnswer", verdict.to_json() | made)


def is_heavy(request: CapabilityRequest) -> bool:
    """Evidence takes room in the body, but a few digits stand for a thousand challenges."""
    return sum(tally.passed + tally.failed for tally in request.challenges.values()) > 1000
