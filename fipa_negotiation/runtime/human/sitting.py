"""One question as its person faces it: what is on the table, what may be done, and within which rules.

The rules are those that the party enforces afterwards, so a move that passes them cannot be blamed on a strategy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.ranges import Range, Ranges, pinned
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.history import Bid
from fipa_negotiation.preferences.strategy import Bids, Call, Mediation, Turn
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.call import Respondent
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import ForStrategy, TakeTurn
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.config import Fellow, Person
from fipa_negotiation.runtime.human.form import Form, Rule
from fipa_negotiation.runtime.human.models import Act, Kind
from fipa_negotiation.runtime.human.window import Window, confirming
from fipa_negotiation.runtime.shown import Shown


@dataclass(frozen=True)
class Sitting:
    case: Case
    person: Person
    question: ForStrategy
    situation: Shown
    window: Window
    fellows: Mapping[str, Fellow]

    @property
    def party(self) -> Party:
        return self.case.conversation.party

    @cached_property
    def kind(self) -> Kind:
        match self.situation:
            case Turn(voting=voting):
                return "vote" if voting else "bargain"
            case Call(lot=lot):
                return "confirm" if confirming(self.party) else "bundles" if lot else "bid"
        return "award" if isinstance(self.situation, Bids) else "mediate"

    @cached_property
    def preferences(self) -> Preferences:
        return Preferences() if isinstance(self.situation, Mediation) else self.situation.preferences

    def name(self, jid: str) -> str:
        return self.fellows[jid].name if jid in self.fellows else jid

    def utility(self, terms: Terms | None) -> float | None:
        return self.preferences.utility(terms) if terms and self.preferences.scores else None

    def own(self, agreed: Terms) -> Terms:
        """A mediator has no terms of its own."""
        return agreed if self.kind == "mediate" else self.case.own_terms(agreed)

    @cached_property
    def table(self) -> Terms | None:
        """What `accept` is about."""
        if self.kind == "confirm" and isinstance(self.situation, Call) and not self.situation.lot:
            return self.own(next(iter(self.party.links.values())).offered.terms)
        return self.situation.offer if isinstance(self.situation, Turn) else None

    @cached_property
    def bids(self) -> dict[str, Bid]:
        """Those that still stand, by their bidders' names."""
        shown = self.situation.bids if isinstance(self.situation, Bids) else ()
        return {self.name(bid.bidder): bid for bid in shown if bid.bidder not in self.window.lapsed}

    @cached_property
    def obstacle(self) -> tuple[str, str] | None:
        """The code and the cause of what keeps it from accepting the offer on the table."""
        if not (isinstance(turn := self.question, TakeTurn) and isinstance(self.situation, Turn) and self.table):
            return None
        if turn.blocked:
            return "blocked", "your compliance rules block these terms"
        if not self.situation.acceptable:
            causes = filter(None, (self.form.authority.broken_by(*term) for term in self.table.items()))
            return "beyond-authority", "; ".join(causes) or "it is outside your authority"
        return ("expired", "the offer has expired") if self.window.lapsed else None

    @cached_property
    def acts(self) -> list[Act]:
        situation = self.situation
        allowed: dict[Act, object] = {"offer": True, "pass": isinstance(situation, Mediation)}
        if isinstance(situation, Turn) and situation.offer:
            counter = not (situation.voting or situation.last)
            allowed = {"accept": not self.obstacle, "offer": counter, "reject": True}
        elif isinstance(situation, Bids):
            winners = any(bid.acceptable for bid in self.bids.values())
            allowed = {"shortlist": situation.round and not situation.round.last, "award": winners}
        elif self.kind == "confirm":
            allowed = {"accept": True}
        return [*(act for act, may in allowed.items() if may), "withdraw"]

    @cached_property
    def form(self) -> Form:
        situation = self.situation
        bounds = self.question.limits.ranges({}) if isinstance(situation, Mediation) else situation.bounds
        rules = self._rules_of(situation) if isinstance(situation, Call) else []
        if not isinstance(situation, Bids | Call):
            rules = [Rule(pinned(situation.request), "request-changed", "the request")]
        return Form(situation.ontology, self.preferences, Rule(bounds, "beyond-authority", "your authority"), rules)

    @cached_property
    def their_rule(self) -> Rule:
        """What the others have made public. It may be passed, but to no purpose."""
        ranges: Ranges = {}
        if isinstance(self.situation, Mediation):
            ranges = self.situation.allowed
        elif isinstance(turn := self.question, TakeTurn):
            ranges = turn.their_limits.ranges({} if turn.initiator else turn.request)
            if translation := self.case.translation:
                ranges = translation.inward_ranges(ranges)
        elif isinstance(call := self.situation, Call) and call.reserve is not None and (price := call.ontology.price):
            return Rule({} if call.outcry else {price.name: Range(max=call.reserve)}, "", "the buyer's reserve")
        return Rule(ranges, "", "what the other side's authority is known to allow")

    def over_budget(self, terms: Terms) -> str | None:
        """Only the approver knows what is left of a budget, so this goes by the whole."""
        ontology, mandate = self.situation.ontology, self.case.mandate
        if mandate.charge or not ontology.price or (value := ontology.value(terms)) is None:
            return None
        for _, budget in mandate.budgets:
            if budget.currency == ontology.price.currency and value > budget.amount:
                return f"the deal is worth {value:f} {budget.currency}, and your budget is {budget.amount:f}"
        return None

    def _rules_of(self, call: Call) -> list[Rule]:
        assert isinstance(self.party, Respondent)
        ontology, price = call.ontology, call.ontology.price
        asked = pinned({**call.request, **self.own(self.party.fixed())})
        if call.divisible and QUANTITY in call.request:
            term = ontology.terms[QUANTITY]
            indexes = term.indexes_in(Range(Decimal(0), call.request[QUANTITY]))
            least = next(value for value in map(term.value_at, indexes) if value)
            asked[QUANTITY] = Range(least, call.request[QUANTITY])
        if call.lot and ontology.bundle:
            asked[ontology.bundle.name] = Range(members=frozenset(call.lot.items))
        rules = [Rule(asked, "request-changed", "the request")]
        if call.scoring:
            valued = {name: schedule.covered for name, schedule in call.scoring.terms.items()}
            rules.append(Rule(valued, "bad-quality", "what the call gives a value for"))
        if call.outcry and price:
            least_bid = Range(min=call.outcry.next_price) if call.outcry.rising else Range(max=call.outcry.next_price)
            rules.append(Rule({price.name: least_bid}, "short-bid", "what the auction takes next"))
        return rules
