"""Answers a party's `CheckCapability`. Bidders are examined side by side, and alternates only as they are needed."""

import asyncio
from weakref import WeakValueDictionary

from fipa_negotiation.capability.policy import Policy
from fipa_negotiation.capability.verdict import Doubt, Findings, Verdict
from fipa_negotiation.protocols.screening import CheckCapability
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.proofs.inquiry import Inquiry
from fipa_negotiation.runtime.proofs.office import Office
from fipa_negotiation.runtime.proofs.settings import Screening
from fipa_negotiation.runtime.proofs.silences import Silences

_AT_ONCE = 25  # With many more, our own backlog could make an honest bidder miss its deadline.


class Examiner:
    def __init__(self, office: Office) -> None:
        self._office, self._silences = office, Silences()
        self._turns: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def answer(self, case: Case, question: CheckCapability) -> Findings:
        # A call that began under a policy is checked to its end, even if a restart has taken that away.
        screening = (case.profile and case.profile.capability) or Screening(policy=Policy())
        bidders = [Inquiry(self._office, self._silences, case, screening, one) for one in question.bidders]
        bench = [Inquiry(self._office, self._silences, case, screening, one) for one in question.alternates]
        slots = asyncio.Semaphore(_AT_ONCE)

        async def examine(inquiry: Inquiry) -> Verdict:
            async with slots:
                return await self._examine(inquiry)

        finals = await asyncio.gather(*map(examine, bidders))
        places: list[tuple[list[Inquiry], Verdict]] = [
            ([one], final) for one, final in zip(bidders, finals, strict=True)
        ]
        for _ in range(min(question.vacancies, len(bench))):
            places.append(([alternate := bench.pop(0)], await self._examine(alternate)))
        for index, (tried, verdict) in enumerate(places):
            while verdict.decision == "REFUSE" and bench and not any(final.escalate for _, final in places):
                tried.append(bench.pop(0))
                await self._examine(tried[-1])
                places[index] = tried, (verdict := tried[0].verdict(*tried[1:]))
        return _findings(question, places)

    async def _examine(self, inquiry: Inquiry) -> Verdict:
        """Calls that are open at once take turns with a bidder, so the later ones find its challenges marked."""
        async with self._turns.setdefault((inquiry.jid, inquiry.job.task), asyncio.Lock()):
            return await inquiry.run()


def _findings(question: CheckCapability, places: list[tuple[list[Inquiry], Verdict]]) -> Findings:
    verdicts, passed, refused, doubts = [], list[str](), list[str](), []
    for tried, final in places:
        verdicts += [*(asked for inquiry in tried for asked in inquiry.asked), final]
        for one in final.assessments:
            if one.escalate:
                at_risk = f"{final.value_at_risk:f} {final.currency or ''}".rstrip()
                cause = f"with {at_risk} at risk, {one.candidate} {one.reason}"
                doubts.append(Doubt(one.candidate, final.value_at_risk, one.proof.disputes, cause))
            else:
                (passed if one.decision == "ACCEPT_AND_QUOTE" else refused).append(one.candidate)
    return Findings(question.stage, tuple(verdicts), tuple(passed), tuple(refused), next(iter(doubts), None))
