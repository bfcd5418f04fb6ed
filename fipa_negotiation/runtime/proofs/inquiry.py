"""Gathers one bidder's proof for one job, until the check no longer asks for any.

Evidence is asked for first, since it costs the bidder nothing. Challenges are remembered while they
are fresh, so a bidder that guesses cannot start again with each call.
"""

import asyncio
import json
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from fipa_negotiation.capability.bodies import PROTOCOL, AskEvidence, SetChallenge, Shown, Solved
from fipa_negotiation.capability.candidate import Candidate, Job
from fipa_negotiation.capability.challenge import Challenge
from fipa_negotiation.capability.check import assess, check_capability
from fipa_negotiation.capability.evidence import Trial
from fipa_negotiation.capability.verdict import Verdict
from fipa_negotiation.errors import CheckError, NegotiationError, UnavailableError, brief
from fipa_negotiation.protocols.screening import Applicant
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.proofs import records
from fipa_negotiation.runtime.proofs.holdings import sort_known
from fipa_negotiation.runtime.proofs.office import Office
from fipa_negotiation.runtime.proofs.settings import Screening
from fipa_negotiation.runtime.proofs.silences import Silences
from fipa_negotiation.wire import Json, dump, load, parse_json, printable

T = TypeVar("T")
_MAX_QUESTION = 100_000


class Inquiry:
    def __init__(
        self, office: Office, silences: Silences, case: Case, screening: Screening, applicant: Applicant
    ) -> None:
        self._silences = silences
        self._office, self._case, self._screening, self._applicant = office, case, screening, applicant
        ontology, value = case.conversation.ontology, applicant.value
        value = (screening.value_at_risk or Decimal(0)) if value is None else value
        self.jid = applicant.jid
        self.job = Job(screening.task or ontology.name, value, ontology.price.currency if ontology.price else None)
        self.asked: list[Verdict] = []
        """The verdicts that asked for proof."""
        self._exhausted = applicant.chain is None  # A plain bidder cannot be asked.

    async def run(self) -> Verdict:
        takes_challenges, most = None, self._screening.policy.max_challenges
        left = most
        if (verdict := self.verdict()).rule == "poor-record" and self._is_unheard():
            takes_challenges = await self._ask_evidence()
            verdict = self.verdict()
        while verdict.decision == "REQUIRE_PROOF":
            found = verdict.assessments[0]
            left = min(left, most - found.proof.challenges_passed - found.proof.challenges_failed)
            challenger = self._screening.challenger if takes_challenges and left > 0 else None
            if takes_challenges is None:
                self._note_asking(verdict, "It is asked for evidence")
                takes_challenges = await self._ask_evidence()
            elif challenger:
                self._note_asking(verdict, f"Challenge tasks set: {(count := min(found.lacking, left))}")
                marked = await asyncio.gather(*(self._challenge(challenger) for _ in range(count)))
                takes_challenges, left = all(marked), left - len(marked)
            else:
                self._exhausted = True
            verdict = self.verdict()
        return verdict

    def verdict(self, *alternates: "Inquiry") -> Verdict:
        def check(node: Node, now: float) -> Verdict:
            first, *others = (inquiry._candidate(node, now) for inquiry in (self, *alternates))
            policy, trust = self._screening.policy, node.config.trust
            return check_capability(self.job, first, others, policy=policy, trust=trust, now=now)

        return self._office.at_node(check)

    def _is_unheard(self) -> bool:
        """Its evidence may outweigh failures on file, and a verdict must not turn on whether another call asked."""
        return not self._exhausted and self._office.at_node(self._recall).shown is None

    def _note_asking(self, verdict: Verdict, step: str) -> None:
        """A person is asked only once the bidder has been."""
        self.asked.append(replace(verdict, escalate=False, brief=f"{verdict.brief} {step}."))

    def _candidate(self, node: Node, now: float) -> Candidate:
        applicant, examination = self._applicant, self._recall(node, now)
        shown = examination.shown or Shown((), (), False)
        own = records.completions_about(node.outbox.journal, self.jid, self.job.task)
        record, on_file = sort_known(node.config, set(own), self.jid, now)
        candidate = Candidate(
            jid=self.jid,
            chain=applicant.chain and (self._case.token_of(self.jid, now) or applicant.chain),
            claims=shown.claims,
            evidence=[*shown.evidence, *on_file],
            record=record,
            trials=examination.trials,
            exhausted=self._exhausted,
            ruling="rejected" if applicant.rejected else None,
        )
        if applicant.rejected or (approved := applicant.approved) is None or self.job.value > approved.value:
            return candidate
        disputes = assess(self.job, candidate, self._screening.policy, node.config.trust, now).proof.disputes
        return replace(candidate, ruling="approved") if disputes <= approved.disputes else candidate

    async def _ask_evidence(self) -> bool:
        """Return whether it takes challenges."""
        if (shown := await self._ask("evidence", dump(AskEvidence(self.job.task)), Shown)) is None:
            return False
        self._office.at_node(partial(self._amend, shown, None))
        return shown.challenges

    async def _challenge(self, challenger: Plugin) -> bool:
        """Return whether the plug-in worked. An answer that breaks it fails, or a bidder could dodge a task so."""
        seconds, nonce = self._screening.timeout, self._office.at_node(lambda node, now: node.config.world.draw())
        challenge = Challenge(task=self.job.task, counterparty=self.jid, nonce=nonce, seconds=seconds)
        patience = self._case.profile.plugin_timeout if self._case.profile else seconds
        sent, passed, worked = False, False, True
        try:
            plugin = _made(challenger)
            challenge = replace(challenge, question=_sendable(await guarded(plugin.ask, challenge, timeout=patience)))
            answer, sent = await self._answer_to(challenge), True
            passed = answer is not None and _mark(await guarded(plugin.mark, challenge, answer, timeout=patience))
        except PluginError as error:
            self._note("challenger-failed", f"challenger {challenger.name} failed", str(error))
            worked = False
        if sent:
            self._office.at_node(lambda node, now: self._amend(None, Trial(nonce, passed, now), node, now))
        return worked

    async def _answer_to(self, challenge: Challenge) -> Json | None:
        deadline = self._office.at_node(lambda node, now: now + challenge.seconds)
        body = dump(SetChallenge(challenge.task, challenge.nonce, deadline, dict(challenge.question)))
        solved = await self._ask("challenge", body, Solved)
        return solved.answer if solved and solved.nonce == challenge.nonce else None

    async def _ask(self, action: str, body: Json, kind: type[T]) -> T | None:
        logins = self._office.at_node(lambda node, now: node.logins)
        try:
            reply = await self._office.ask(self.jid, PROTOCOL, action, body, self._screening.timeout)
            self._office.at_node(self._silences.heard)
            return load(kind, reply.body)
        except NegotiationError as error:  # If it is our own agent that has halted, noting it raises.
            self._note("no-proof", f"{self.jid} gave no answer to {action!r} that counts: {error.code}", str(error))
            if action == "challenge" and isinstance(error, UnavailableError):
                self._silences.note(body["nonce"], self.jid, self.job.task, logins)
            return None

    def _recall(self, node: Node, now: float) -> records.Examination:
        self._silences.excuse(node)
        return self._on_record(node, now)

    def _on_record(self, node: Node, now: float) -> records.Examination:
        return records.recall(node.outbox.journal, self.jid, self.job.task, now - self._screening.policy.fresh_for)

    def _amend(self, shown: Shown | None, trial: Trial | None, node: Node, now: float) -> None:
        known = self._on_record(node, now)
        known = replace(known, trials=(*known.trials, trial)) if trial else replace(known, shown=shown, shown_at=now)
        records.remember(node.outbox.journal, self.jid, self.job.task, known)

    def _note(self, code: str, cause: str, detail: str) -> None:
        self._office.at_node(lambda node, now: node.note_exception(self._case.id, code, cause, printable(detail), now))


def _made(challenger: Plugin) -> Any:
    try:
        return challenger.make()
    except Exception as error:
        raise PluginError(describe(error)) from error


def _mark(given: object) -> bool:
    if not isinstance(given, bool):
        raise PluginError(f"marked it {brief(given)}, not True or False")
    return given


def _sendable(question: object) -> Json:
    try:
        text = json.dumps(question, allow_nan=False)
        if len(text) <= _MAX_QUESTION:
            return parse_json(text)
    except (TypeError, ValueError, RecursionError, CheckError):
        pass
    raise PluginError(f"asked {brief(question)}, which is not a JSON object of at most {_MAX_QUESTION} bytes")
