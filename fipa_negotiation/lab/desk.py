"""Answers a party's questions about commitment as the runtime's desk does, but signs and stores nothing.

The budget is whole at the start of each play. Downstream participants are never called.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.commitment.approver import total
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.lab.watch import Watch
from fipa_negotiation.ontology.values import EXACT
from fipa_negotiation.protocols import questions
from fipa_negotiation.protocols.questions import Checked, Objection
from fipa_negotiation.protocols.review import HOLD
from fipa_negotiation.runtime.compliance import comply
from fipa_negotiation.runtime.desk import close_all, make_all
from fipa_negotiation.runtime.guard import PluginError
from fipa_negotiation.runtime.solving import solve_now
from fipa_negotiation.scenario.bus import slug
from fipa_negotiation.scenario.model import Party, Scenario


class LabDesk:
    def __init__(
        self, scenario: Scenario, name: str, member: Party, mandate: Mandate, limits: Limits, watch: Watch
    ) -> None:
        self._name, self._budgets, self._limits, self._watch = name, mandate.budgets, limits, watch
        self._spent, self._drawn = Decimal(0), 0
        self._jids = _jids(scenario) if member.systems.compliance else {}
        self._rules, self._timeout = make_all(member.systems.compliance), member.profile.plugin_timeout

    def answer(self, question: questions.Question) -> questions.Answer:
        match question:
            case questions.Draw(count):
                self._drawn += 1
                return questions.Drawn(tuple(f"{self._drawn:016x}{index:016x}" for index in range(count)))
            case questions.CastVotes(_, deals, _, waived):
                objection = self._comply(deals, waived) or self._beyond(deals) or self._over_budget(deals)
                return Checked(("",) * len(deals), objection)
            case questions.Solve():
                return solve_now(question)
            case questions.SignDecision(_, commit):
                return questions.Signed(commit, "")
            case questions.Settle(_, commit, deals):
                if commit and self._budgets:
                    self._spent = EXACT.add(self._spent, total(deal.value for deal in deals))
                return questions.Settled()
            case questions.Vet(deals, budget, waived):
                return Checked(objection=self._comply(deals, waived) or (self._over_budget(deals) if budget else None))
            case questions.CheckTrust():
                return Checked()
        assert isinstance(question, questions.CheckBudget)
        return Checked(objection=self._no_room(question.amount))

    def close(self) -> None:
        if self._rules:
            with suppress(PluginError):
                self._watch.wait(close_all(self._rules), calls=len(self._rules))

    def _beyond(self, deals: Sequence[Deal]) -> Objection | None:
        for deal in deals:
            if beyond := self._limits.exceeded(deal.terms, deal._request_of(self._name)):
                return Objection("beyond-authority", f"the token does not allow this {', '.join(beyond)}")
        return None

    def _over_budget(self, deals: Sequence[Deal]) -> Objection | None:
        return self._no_room(total(deal.value for deal in deals)) if self._budgets else None

    def _no_room(self, amount: Decimal) -> Objection | None:
        for _, budget in self._budgets:
            if amount > (left := EXACT.subtract(budget.amount, self._spent)):
                cause = f"{amount:f} is more than the {left:f} that is left of the budget"
                return Objection("over-budget", cause, review=True)
        return None

    def _comply(self, deals: Sequence[Deal], waived: Sequence[str]) -> Objection | None:
        if not self._rules:
            return None
        jids, names = self._jids, {jid: name for name, jid in self._jids.items()}
        shown = [replace(deal, parties={jids[name]: role for name, role in deal.parties.items()}) for deal in deals]
        judging = comply(self._rules, shown, [jids[name] for name in waived], jids[self._name], self._timeout)
        try:
            objection = self._watch.wait(judging, calls=len(deals) * len(self._rules))
        except PluginError as error:
            return Objection(HOLD, f"a compliance rule {error}", review=True)
        return objection and replace(objection, counterparties=tuple(names[jid] for jid in objection.counterparties))


def _jids(scenario: Scenario) -> Mapping[str, str]:
    """Rules go by JID, so they are shown those of the memory bus."""
    jids: dict[str, str] = {}
    for number, name in enumerate(scenario.agents, 1):
        local = slug(name, f"party-{number}")
        while f"{local}@localhost" in jids.values():
            local = f"{local}-{number}"
        jids[name] = f"{local}@localhost"
    return jids
