"""The capability check before a payment, from the agent's configuration and store. The agent need not be running.

The seller is asked for nothing. The proof that it had at the vote still counts, however late the payment, and so does
all that has been learnt since.
"""

from dataclasses import dataclass
from decimal import Decimal

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.capability.candidate import Candidate, Job
from fipa_negotiation.capability.check import check_capability
from fipa_negotiation.capability.evidence import Completion, Trial, read_evidence
from fipa_negotiation.capability.policy import Policy
from fipa_negotiation.capability.verdict import Assessment, Findings, Verdict
from fipa_negotiation.errors import CheckError
from fipa_negotiation.payments.debt import Debt
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.case import translation_at
from fipa_negotiation.runtime.config import AgentConfig, Profile
from fipa_negotiation.runtime.profiles import fits_request
from fipa_negotiation.runtime.proofs import records
from fipa_negotiation.runtime.proofs.holdings import sort_known
from fipa_negotiation.runtime.proofs.settings import Screening
from fipa_negotiation.store.entry import read_line, read_private
from fipa_negotiation.store.journal import Card, Store
from fipa_negotiation.wire import load

# With no policy no proof is needed, but an untrusted or disputed seller is still refused.
_NO_POLICY = Screening(policy=Policy(thresholds=((Decimal(0), 0.0),)))


@dataclass(frozen=True)
class _Cards:
    store: Store
    party: str

    def get(self, kind: str, key: str) -> Card | None:
        return self.store.get(self.party, kind, key)


def screen_seller(config: AgentConfig, store: Store, debt: Debt, now: float) -> Verdict:
    """Raise unless the seller is accepted."""
    cards, seller = _Cards(store, config.jid), debt.seller.agent
    screening = _screening(config, debt)
    job = Job(screening.task or debt.deal.ontology.name, debt.amount, debt.currency)
    voted, then = _last_assessment(cards, debt)
    examination = records.recall(cards, seller, job.task, since=0)
    marks = [True] * then.proof.challenges_passed + [False] * then.proof.challenges_failed if then else []
    trials = [Trial(str(n), passed, now) for n, passed in enumerate(marks)]
    record, on_file = sort_known(config, _completions(cards, seller, job.task), seller, now)

    def check(approved: bool) -> Verdict:
        candidate = Candidate(
            jid=seller,
            chain=_token(config, cards, debt, now),
            evidence=[*(examination.shown.evidence if examination.shown else ()), *on_file],
            record=record,
            trials=[*trials, *(trial for trial in examination.trials if trial.time > voted)],
            exhausted=True,
            ruling="approved" if approved else None,
        )
        return check_capability(job, candidate, policy=screening.policy, trust=config.trust, now=now)

    verdict = check(False)
    if then and then.rule == "approved" and verdict.assessments[0].proof.disputes <= then.proof.disputes:
        verdict = check(True)
    if verdict.decision != "ACCEPT_AND_QUOTE":
        cause = f"the capability check refuses to pay, by the rule {verdict.rule!r}: {verdict.brief.rstrip('.')}"
        raise CheckError("capability-refused", cause, "Pay once that is resolved: see docs/capability.md.")
    return verdict


def _screening(config: AgentConfig, debt: Debt) -> Screening:
    """That of the first profile that fits the deal. If none does any more, the agent's first policy."""
    fitting = (profile for profile in config.profiles if _fits(profile, debt))
    found = next(fitting, None) or next((profile for profile in config.profiles if profile.capability), None)
    return (found and found.capability) or _NO_POLICY


def _fits(profile: Profile, debt: Debt) -> bool:
    if profile.agreed.digest != debt.deal.ontology.digest or profile.role == "seller":
        return False
    return fits_request(profile, debt.deal.request, translation_at(profile.mapping, debt.approved))


def _last_assessment(cards: _Cards, debt: Debt) -> tuple[float, Assessment | None]:
    """The negotiation's last word on the seller, and its time."""
    for line, private in reversed(cards.store.thread(cards.party, debt.deal.conversation)):
        if (entry := read_line(line)).kind == "answer" and entry.data["to"] == "CheckCapability":
            for verdict in reversed(load(Findings, read_private(entry, private)).verdicts):
                for one in verdict.assessments:
                    if one.candidate == debt.seller.agent:
                        return entry.time, one
    return 0, None


def _completions(cards: _Cards, seller: str, task: str) -> set[str]:
    """Those that wait for a stopped agent count too, or a dispute that was just signed would not stop a payment."""
    # Orders first: one that the agent takes meanwhile is then on the card.
    orders = [body["completion"] for _, body in cards.store.orders(cards.party) if body.get("order") == "completion"]
    by_deal = {}
    for text in (*records.completions_about(cards, seller, task), *orders):
        if isinstance(piece := read_evidence(text), Completion) and (piece.sub, piece.task) == (seller, task):
            by_deal[piece.deal] = text
    return set(by_deal.values())


class _Unexpiring(Chain):
    """A debt outlasts its token, and a buyer hears of a renewal only by negotiating again. Revocation still counts."""

    def check_time(self, now: float) -> None:
        pass


def _token(config: AgentConfig, cards: _Cards, debt: Debt, now: float) -> Chain:
    """The one that the seller voted under or, once that has lapsed, its successor."""
    try:
        config.trust.check(debt.seller, now)
    except CheckError:
        peer = cards.get(Kind.PEER, debt.seller.agent)
        card = peer and cards.get(Kind.CHAIN, peer.body["token"])
        if card and (latest := _Unexpiring.parse(card.body["tokens"])).may_replace(debt.seller):
            return latest
    return _Unexpiring.parse(debt.seller.tokens)
