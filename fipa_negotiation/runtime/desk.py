"""Answers a party's questions about commitment, from its capability check, rules, approver and participants.

After a restart any question may come again, so everything that it calls must bear repeating.
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.commitment.approver import total
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Vote
from fipa_negotiation.commitment.interfaces import Transaction
from fipa_negotiation.errors import CheckError, InputError, NegotiationError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.questions import (
    Answer,
    CastVotes,
    CheckBudget,
    Checked,
    CheckTrust,
    Objection,
    Question,
    Settle,
    Settled,
    SignDecision,
    Signed,
    Solve,
    Vet,
)
from fipa_negotiation.protocols.screening import CheckCapability
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.compliance import comply
from fipa_negotiation.runtime.config import AgentConfig, Plugin, Profile
from fipa_negotiation.runtime.guard import PluginError, describe, guarded
from fipa_negotiation.runtime.proofs.examiner import Examiner
from fipa_negotiation.runtime.proofs.office import Office
from fipa_negotiation.runtime.solving import solve_off_loop
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import VERSION, dump, printable

logger = logging.getLogger("fipa_negotiation")

T = TypeVar("T")
Complain = Callable[[str, str], None]  # Journals an exception: its cause, and its private detail.
Made = list[tuple[str, Any]]

_FIRST_RETRY, _LONGEST_RETRY = 0.25, 60.0


class Desk:
    def __init__(self, config: AgentConfig, office: Office | None = None) -> None:
        """Without an `office`, it cannot check capability."""
        self._examiner = office and Examiner(office)
        self._jid, self._key = config.jid, config.key
        self._trust, self._clock, self._encrypted_only = config.trust, config.world.clock, config.require_encryption
        self._timeout = max((profile.plugin_timeout for profile in config.profiles), default=Profile.plugin_timeout)
        self._rules, self._participants = make_all(config.compliance), make_all(config.participants)
        self._retired: Made = []
        self._judging = 0
        self._approver = config.approver.connect(config.key, config.trust, config.world.clock)
        self.approver_error: NegotiationError | None = None
        """Why the approver could not be used when it was last asked."""

    async def answer(self, case: Case, question: Question, complain: Complain) -> Answer:
        mandate = case.mandate
        match question:
            case CheckBudget(amount):
                objection = await self._ask(self._approver.check_room(mandate, case.conversation.ontology, amount))
                return Checked(objection=objection and Objection(objection.code, objection.cause, review=True))
            case CheckTrust(chains):
                return Checked(objection=self._distrust(case, chains))
            case CheckCapability() if self._examiner:
                return await self._examiner.answer(case, question)
            case Vet():
                return Checked(objection=await self._vet(case, question))
            case Solve():
                return await solve_off_loop(question)
            case CastVotes():
                return await self._cast(case, question)
            case SignDecision(transaction, commit, deals):
                decide = partial(self._approver.decide, mandate, transaction, commit, [deal.hash for deal in deals])
                decision, commit = await _insist("the approver", decide, complain)
                return Signed(commit, decision)
        assert isinstance(question, Settle)
        return await self.settle(mandate, question, _own(case, question.deals), complain)

    async def presume_abort(self, mandate: Mandate, transaction: str) -> str | None:
        """The signed abort of a transaction that no party of ours is deciding, unless it was committed."""
        decision, commit = await self._approver.decide(mandate, transaction, False, ())
        return None if commit else decision

    async def settle(self, mandate: Mandate, settle: Settle, deals: Sequence[Deal], complain: Complain) -> Settled:
        """Participants do not wait for the approver, nor for one another."""
        transaction = Transaction(settle.transaction, self._jid, deals)
        books = partial(self._approver.settle, mandate, settle.transaction, settle.decision)
        steps = ((name, p.commit if settle.commit else p.abort) for name, p in self._participants)
        others = [
            _insist(f"participant {name}", partial(guarded, step, transaction, timeout=self._timeout), complain)
            for name, step in steps
        ]
        own = _insist("the approver", books, complain)
        done = (await asyncio.gather(own, *others))[0] if others else await own
        return Settled(tuple(name for name, _ in self._participants), held=not done)

    async def probe(self, mandate: Mandate, ontology: Ontology) -> None:
        """Bring `approver_error` up to date, with a question that holds nothing."""
        await self._ask(self._approver.check_room(mandate, ontology, Decimal(0)))

    def replace_rules(self, rules: Made) -> None:
        """The former ones may be judging a deal, so they are closed at a later check."""
        self._retired, self._rules = self._retired + self._rules, rules

    async def close(self) -> None:
        await close_all(self._retired + self._rules + self._participants)
        await self._approver.close()

    async def _ask(self, call: Awaitable[object]) -> Objection | None:
        """What the approver has against it. One that cannot answer counts as a no."""
        try:
            await call
        except CheckError as error:
            self.approver_error = None
            return Objection(error.code, error.cause, review=error.code == "over-budget")
        except NegotiationError as error:
            if self.approver_error is None:
                logger.error("%s cannot vote yes: %s", self._jid, error)
            self.approver_error = error
            return Objection(error.code, printable(error.cause))
        self.approver_error = None
        return None

    def _distrust(self, case: Case, chains: Sequence[Chain]) -> Objection | None:
        for chain in chains:
            try:
                self._trust.check(chain, self._clock())
            except CheckError as error:
                return Objection(error.code, printable(f"{chain.agent}: {error.cause}"))
            if (held := case.token_of(chain.agent, self._clock())) and not chain.may_replace(held):
                return Objection("untrusted", printable(f"{chain.agent} is vouched for by {held.links[-1].iss!r}"))
            if self._encrypted_only and chain.encryption_key is None:  # Our moves would be relayed to it in the clear.
                return Objection("encryption-required", f"the token of {chain.agent} names no encryption key")
        return None

    async def _vet(self, case: Case, question: Vet) -> Objection | None:
        objection = await self._comply(_own(case, question.deals), question.waived)
        if objection is None and question.budget and case.mandate.budgets:
            amount = total(deal.value for deal in question.deals)
            objection = await self._ask(self._approver.check_room(case.mandate, case.conversation.ontology, amount))
            return objection if objection and objection.review else None  # Anything else is for the vote to find.
        return objection

    async def _cast(self, case: Case, question: CastVotes) -> Checked:
        mandate, deals, approvals = case.mandate, _own(case, question.deals), []
        chain, coordinator = mandate.chain, question.prepares[0].token
        assert coordinator is not None

        async def approve() -> None:
            decider = coordinator.approver_key
            approvals.extend(await self._approver.approve(mandate, question.transaction, question.deals, decider))

        if coordinator.agent == self._jid and coordinator.id != chain.id:
            objection: Objection | None = Objection("token-replaced", "its keys were changed after the prepare")
        else:
            objection = question.objection or self._distrust(case, question.cosigners)
            objection = objection or await self._comply(deals, question.waived) or await self._ask(approve())
        objection = objection or await self._prepare(Transaction(question.transaction, self._jid, deals))
        votes = []
        for index, deal in enumerate(question.deals):
            approval, chains = None if objection else approvals[index], question.chains(deal)
            vote = Vote(VERSION, question.transaction, deal.hash, self._jid, chain.id, not objection, chains, approval)
            votes.append(sign(Typ.VOTE, dump(vote), self._key))
        return Checked(tuple(votes), objection)

    async def _comply(self, deals: Sequence[Deal], waived: Sequence[str]) -> Objection | None:
        if self._retired and not self._judging:
            retired, self._retired = self._retired, []
            await close_all(retired)
        self._judging += 1
        try:
            return await comply(self._rules, deals, waived, self._jid, self._timeout)
        finally:
            self._judging -= 1

    async def _prepare(self, transaction: Transaction) -> Objection | None:
        for name, participant in self._participants:
            try:
                if await guarded(participant.prepare, transaction, timeout=self._timeout) is not True:
                    return Objection("participant-refused", f"participant {name} voted no")
            except PluginError as error:
                return Objection("participant-failed", printable(f"participant {name} {error}"))
        return None


def _own(case: Case, deals: Sequence[Deal]) -> tuple[Deal, ...]:
    return tuple(deal._translated(case.translation) for deal in deals)


def make_all(plugins: Sequence[Plugin]) -> Made:
    return [(plugin.name, _make(plugin)) for plugin in plugins]


async def close_all(made: Made) -> None:
    for _, plugin in made:
        with suppress(Exception):
            if inspect.isawaitable(closing := plugin.close()):
                await asyncio.wait_for(closing, 5)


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
