"""The capability check. The same inputs and `now` always give the same verdict."""

from collections.abc import Sequence

from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.capability.candidate import Candidate, Job
from fipa_negotiation.capability.confidence import successes_lacking, wilson
from fipa_negotiation.capability.policy import Policy
from fipa_negotiation.capability.proof import count_proof
from fipa_negotiation.capability.verdict import Assessment, Decision, Proof, Rule, Verdict
from fipa_negotiation.display.cells import counted
from fipa_negotiation.errors import CheckError

_ACCEPTING: tuple[Rule, ...] = ("approved", "low-value", "proven")
_ASKING: tuple[Rule, ...] = ("self-claim", "too-little-proof")
_DOUBTS: tuple[Rule, ...] = (*_ASKING, "unproven")


def check_capability(
    job: Job, candidate: Candidate, alternates: Sequence[Candidate] = (), *, policy: Policy, trust: Trust, now: float
) -> Verdict:
    """Walk from the candidate down the alternates, to the first that is not refused.

    The check falls back only to an alternate that has proven itself. One that has not is asked for proof.
    """
    assessments = []
    for one in (candidate, *alternates):
        assessments.append(assess(job, one, policy, trust, now))
        if assessments[-1].decision != "REFUSE":
            break
    first, last = assessments[0], assessments[-1]
    fell_back = last is not first and last.decision == "ACCEPT_AND_QUOTE"
    return Verdict(
        decision="FALLBACK_TO_ALTERNATE" if fell_back else last.decision,
        rule=first.rule,
        escalate=any(one.escalate for one in assessments),
        chosen=None if last.decision == "REFUSE" else last.candidate,
        brief=" ".join(f"{one.candidate} {one.reason}." for one in assessments),
        task=job.task,
        value_at_risk=job.value,
        currency=job.currency,
        assessments=tuple(assessments),
    )


def assess(job: Job, candidate: Candidate, policy: Policy, trust: Trust, now: float) -> Assessment:
    proof, needed = count_proof(job, candidate, policy, trust, now), policy.needed(job.value)
    lower, upper = _bounds(proof, policy.level)
    rule, reason = _by_standing(candidate, trust, now) or _by_proof(candidate, proof, policy.level, needed)
    if candidate.ruling == "approved" and rule in (*_DOUBTS, "disputed"):
        rule, reason = "approved", f"was approved by a reviewer, though it {reason}"
    decision: Decision = "ACCEPT_AND_QUOTE" if rule in _ACCEPTING else "REQUIRE_PROOF" if rule in _ASKING else "REFUSE"
    return Assessment(
        candidate=candidate.jid,
        decision=decision,
        rule=rule,
        reason=reason,
        escalate=rule == "disputed" or (rule in _DOUBTS and policy.is_high(job.value)),
        needed=needed,
        lower_bound=lower,
        upper_bound=upper,
        lacking=successes_lacking(proof.successes, proof.failures, policy.level, needed),
        proof=proof,
    )


def _bounds(proof: Proof, level: float) -> tuple[float, float]:
    """A small failure counts, so without the small successes beside it a good record would look poor."""
    done = proof.successes + proof.own_set_aside
    lower = wilson(proof.successes, proof.successes + proof.failures, level)[0]
    return lower, wilson(done, done + proof.failures, level)[1]


def _by_standing(candidate: Candidate, trust: Trust, now: float) -> tuple[Rule, str] | None:
    if chain := candidate.chain:
        if chain.agent != candidate.jid:
            return "untrusted", f"shows the token of {chain.agent}"
        try:
            trust.check(chain, now)
        except CheckError as error:
            return "untrusted", f"has no token that we accept: {error.cause}"
    return ("rejected", "was rejected by a reviewer") if candidate.ruling == "rejected" else None


def _by_proof(candidate: Candidate, proof: Proof, level: float, needed: float) -> tuple[Rule, str]:
    trials, own = proof.successes + proof.failures, proof.own_done + proof.own_failed
    lower, upper = _bounds(proof, level)
    short = f"{_tally(proof.successes, proof.failures)} give a lower bound of {lower:.3f}, and {needed:g} is needed"
    if not trials:
        short = f"nothing counts so far, and a lower bound of {needed:g} is needed"
    if proof.disputes:
        return "disputed", f"has {counted(proof.disputes, 'disputed deal')}: {short}"
    # A candidate chooses what it shows, so no amount of that outweighs what we have seen ourselves.
    if (at_best := wilson(proof.own_done, own, level)[1]) < needed:
        seen = f"failed {proof.own_failed} of our own {counted(own, 'deal')}"
        return "own-record", f"{seen}: an upper bound of {at_best:.3f}, and {needed:g} is needed"
    if not needed:
        return "low-value", "needs no proof at this value"
    if lower >= needed:
        return "proven", f"is proven: {short}"
    if upper < needed:
        tally = _tally(proof.successes + proof.own_set_aside, proof.failures)
        return "poor-record", f"fails too often: {tally} give an upper bound of {upper:.3f}, and {needed:g} is needed"
    if candidate.exhausted:
        return "unproven", f"could not prove itself: {short}"
    if not proof.successes and (candidate.claims or "self-signed" in proof.set_aside):
        return "self-claim", f"has only its own word: {short}"
    return "too-little-proof", f"has too little proof: {short}"


def _tally(successes: int, failures: int) -> str:
    return f"{counted(successes, 'success', 'successes')} and {counted(failures, 'failure')}"
