"""Answers a party's questions about commitment, from its compliance rules, approver and participants."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from fipa_negotiation.commitment.approver import Approver
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Vote
from fipa_negotiation.commitment.interfaces import Transaction, Verdict
from fipa_negotiation.errors import CheckError, InputError, NegotiationError, brief
from fipa_negotiation.protocols.questions import (
    Answer,
    CastVotes,
    CheckBudget,
    Checked,
    Objection,
    Question,
    Settle,
    Settled,
    SignDecision,
    Signed,
)
from fipa_negotiation.runtime.config import AgentConfig, Plugin
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import VERSION, dump, printable

T = TypeVar("T")
Complain = Callable[[str, str], None]  # Journals an exception: its cause, and its private detail.

_FIRST_RETRY, _LONGEST_RETRY = 0.25, 60.0
# Few, since threads that wait for the same global lock slow the event loop more than they help.
_APPROVERS = ThreadPoolExecutor(2, "fipa-negotiation approver")


class Desk:
    def __init__(self, config: AgentConfig, approver: Approver, clock: Callable[[], float]) -> None:
        self._config, self._approver, self._clock = config, approver, clock
        self._timeout = config.profile.plugin_timeout
        self._rules = [(plugin.name, _make(plugin)) for plugin in config.profile.compliance]
        self._participants = [(plugin.name, _make(plugin)) for plugin in config.profile.participants]

    async def answer(self, question: Question, complain: Complain) -> Answer:
        match question:
            case CheckBudget(amount):
                mandate, ontology = self._config.mandate, self._config.profile.ontology
                try:
                    await self._in_thread(self._approver.check_room, mandate, ontology, amount, self._clock())
                except NegotiationError as error:
                    return Checked(objection=Objection(error.code, error.cause, review=True))
                return Checked()
            case CastVotes():
                return await self._cast(question)
            case SignDecision(transaction, commit, deals):
                hashes = [deal.digest for deal in deals]
                decide = partial(self._in_thread, self._approver.decide, transaction, commit, hashes, self._clock())
                decision, commit = await _insist("the approver", decide, complain)
                return Signed(commit, decision)
        assert isinstance(question, Settle)
        return await self._settle(question, complain)

    def _in_thread(self, function: Callable[..., T], *arguments: object) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(_APPROVERS, function, *arguments)

    def close(self) -> None:
        for _, plugin in self._rules + self._participants:
            with suppress(Exception):
                plugin.close()

    async def _cast(self, question: CastVotes) -> Checked:
        approvals: list[str] = []
        objection = await self._comply(question)
        if objection is None:
            objection = await self._approve(question, approvals) or await self._prepare(question)
        chain, votes = self._config.mandate.chain, []
        for index, (deal, prepare) in enumerate(zip(question.deals, question.prepares, strict=True)):
            approval = None if objection else approvals[index]
            chains = dict(prepare.chains or {})
            vote = Vote(
                VERSION, question.transaction, deal.digest, chain.agent, chain.id, not objection, chains, approval
            )
            votes.append(sign(Typ.VOTE, dump(vote), self._config.key))
        return Checked(tuple(votes), objection)

    async def _comply(self, question: CastVotes) -> Objection | None:
        """A block outranks a hold, since no reviewer could lift it."""
        held = None
        for name, rule in self._rules:
            for deal in question.deals:
                verdict = await self._judge(rule, deal)
                cause = printable(f"compliance rule {name}: {verdict.reason or verdict.result}")
                if verdict.result == "block":
                    return Objection("compliance-block", cause)
                if verdict.result != "pass":
                    held = held or Objection("compliance-hold", cause, review=True)
        return held

    async def _judge(self, rule: Any, deal: Deal) -> Verdict:
        try:
            verdict = await guarded(rule.check, deal, self._config.jid, timeout=self._timeout)
        except PluginError as error:
            return Verdict("hold", str(error))
        return verdict if isinstance(verdict, Verdict) else Verdict("hold", f"returned {brief(verdict)}, not a Verdict")

    async def _approve(self, question: CastVotes, approvals: list[str]) -> Objection | None:
        coordinator = question.prepares[0].token
        assert coordinator is not None
        arguments = (
            self._config.mandate,
            question.transaction,
            question.deals,
            coordinator.approver_key,
            self._clock(),
        )
        try:
            approvals += await self._in_thread(self._approver.approve, *arguments)
        except NegotiationError as error:
            return Objection(
                error.code, error.cause, review=isinstance(error, CheckError) and error.code == "over-budget"
            )
        return None

    async def _prepare(self, question: CastVotes) -> Objection | None:
        transaction = Transaction(question.transaction, self._config.jid, tuple(question.deals))
        for name, participant in self._participants:
            try:
                if await guarded(participant.prepare, transaction, timeout=self._timeout) is not True:
                    return Objection("participant-refused", f"participant {name} voted no")
            except PluginError as error:
                return Objection("participant-failed", printable(f"participant {name} {error}"))
        return None

    async def _settle(self, question: Settle, complain: Complain) -> Settled:
        books = partial(
            self._in_thread, self._approver.settle, self._config.mandate, question.transaction, question.decision
        )
        await _insist("the approver", books, complain)
        transaction = Transaction(question.transaction, self._config.jid, tuple(question.deals))
        steps = ((name, p.commit if question.commit else p.abort) for name, p in self._participants)
        await asyncio.gather(
            *(
                _insist(f"participant {name}", partial(guarded, step, transaction, timeout=self._timeout), complain)
                for name, step in steps
            )
        )
        return Settled(tuple(name for name, _ in self._participants))


def _make(plugin: Plugin) -> Any:
    try:
        return plugin.make()
    except NegotiationError:
        raise
    except Exception as error:
        raise InputError("bad-plugin", f"{plugin.name} {describe(error)}", "Check its params.") from error


async def _insist(who: str, attempt: Callable[[], Awaitable[T]], complain: Complain) -> T:
    """Phase two is never given up."""
    pause = _FIRST_RETRY
    while True:
        try:
            return await attempt()
        except (PluginError, NegotiationError) as error:
            if pause == _FIRST_RETRY:
                complain(f"{who} failed in phase two, and is being retried", printable(str(error)))
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LONGEST_RETRY)
