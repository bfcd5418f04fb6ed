"""Tries a person's move against a sitting. It changes nothing, and whatever is wrong comes back as a problem."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from fipa_negotiation.errors import CheckError, NegotiationError, brief, suggest
from fipa_negotiation.ontology.values import Reason, Terms, Value, spell_terms, word
from fipa_negotiation.preferences import strategy
from fipa_negotiation.preferences.bundles import Bundle
from fipa_negotiation.protocols.call import Respondent
from fipa_negotiation.protocols.combinatorial.bidder import BundleBidder
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.protocols.questions import Chosen
from fipa_negotiation.runtime.guard import PluginError
from fipa_negotiation.runtime.human.briefing import shown_reasons
from fipa_negotiation.runtime.human.models import SeatMove, SeatPreview, SeatProblem
from fipa_negotiation.runtime.human.sitting import Sitting
from fipa_negotiation.runtime.interpreter import renamed
from fipa_negotiation.runtime.solving import solve_now
from fipa_negotiation.runtime.strategist import Strategist

_NOT_NOW = {
    "vote": "a mediator's text can only be accepted or rejected",
    "bargain": "this is the last round, so no counter would be answered",
}


class Trial:
    def __init__(self, sitting: Sitting, strategist: Strategist, move: SeatMove) -> None:
        self._sitting, self._strategist, self._move = sitting, strategist, move
        self._problems: list[SeatProblem] = []
        self._warnings: list[str] = []
        self._terms: Terms | None = None
        self._check_act()
        self.chosen = self._choose() if move.act in (*sitting.acts, "offer", "accept") else None
        """In the terms that are signed. `None` if the move has a problem."""
        if self.chosen:
            self._check_agreed(self.chosen)
        if self._problems:
            self.chosen = None

    def preview(self, chosen: Chosen | None = None) -> SeatPreview:
        """`chosen` is what would be sent, if that is not the trial's own."""
        sitting, terms, chosen = self._sitting, self._terms, chosen or self.chosen
        reasons = chosen.reasons if chosen else ()
        if translation := sitting.case.translation:
            reasons = renamed(reasons, translation.inward_name)
        return SeatPreview(
            sendable=not self._problems,
            utility=sitting.utility(terms),
            terms=spell_terms(terms) if terms else None,
            reasons=shown_reasons(reasons),
            problems=self._problems,
            warnings=[] if self._problems else [*self._warnings, *(self._doubts(terms) if terms else ())],
            notes=list(self._facts(terms)) if terms else [],
        )

    def _refuse(self, field: str, code: str, cause: str, fix: str) -> None:
        self._problems.append(SeatProblem(field=field, code=code, cause=cause, fix=fix))

    def _check_act(self) -> None:
        sitting, move = self._sitting, self._move
        fix = f"Use one of: {', '.join(sitting.acts)}."
        if move.act == "accept" and sitting.obstacle:
            self._refuse("act", sitting.obstacle[0], f"you may not accept: {sitting.obstacle[1]}", fix)
        elif move.act == "offer" and move.act not in sitting.acts and sitting.kind in _NOT_NOW:
            self._refuse("act", "illegal-move", _NOT_NOW[sitting.kind], fix)
        elif move.act not in sitting.acts:
            self._refuse("act", "illegal-move", f"you cannot {move.act} here", fix)

    def _choose(self) -> Chosen | None:
        sitting, move = self._sitting, self._move
        if move.act == "accept":
            self._terms = sitting.table
        if sitting.kind == "confirm" and move.act == "accept":
            return self._same_bid()
        choice = self._rank() if sitting.kind == "award" else self._play()
        if self._problems:
            return None
        try:
            chosen = self._strategist.read(sitting.situation, choice)
        except (PluginError, NegotiationError) as error:
            self._refuse("bundles" if move.bundles else "terms", "bad-value", f"you {error}".rstrip("."), "Change it.")
            return None
        return replace(chosen, act="withdraw") if move.act == "withdraw" else chosen

    def _same_bid(self) -> Chosen:
        if isinstance(party := self._sitting.party, BundleBidder):
            return Chosen("offer", bundles=party.sealed)
        (link,) = party.links.values()
        return Chosen("offer", link.offered.terms, utility=self._sitting.utility(self._terms))

    def _play(self) -> strategy.Choice:
        sitting, move = self._sitting, self._move
        if move.act == "offer" and sitting.kind == "bundles":
            return strategy.Bundles(self._bundles())
        if move.act == "offer":
            self._terms, problems = sitting.form.read(move.terms, sitting.situation.request)
            self._problems += problems
            return strategy.Offer(self._terms or {}, reasons=self._reasons())
        if move.act == "reject":
            return strategy.Reject(reasons=self._reasons())
        if move.act == "accept":
            return strategy.Accept()
        return strategy.Pass() if move.act == "pass" else strategy.Withdraw()

    def _reasons(self) -> list[Reason] | None:
        known, given = self._sitting.situation.ontology.terms, self._move.reasons
        for index, reason in enumerate(given or ()):
            if reason.term not in known:
                cause = f"{brief(reason.term)} is not a term"
                self._refuse(f"reasons.{index}.term", "unknown-term", cause, suggest(reason.term, known))
        return None if given is None else [Reason(reason.term, reason.direction) for reason in given]

    def _bundles(self) -> list[Bundle]:
        form, bundles = self._sitting.form, []
        assert form.ontology.bundle and form.ontology.price
        if not self._move.bundles:
            self._refuse("bundles", "missing-key", "the bid has no bundle", "Give one or more, or withdraw.")
        for index, bundle in enumerate(self._move.bundles):
            items: Any
            items, wrong = form.read_one(form.ontology.bundle.name, bundle.items or None, f"bundles.{index}.items")
            price, more = form.read_one(form.ontology.price.name, bundle.price, f"bundles.{index}.price")
            self._problems += wrong + more
            bundles.append(Bundle(items, price, group=bundle.groups))
        return bundles

    def _rank(self) -> strategy.Ranking:
        sitting, move, bids = self._sitting, self._move, self._sitting.bids
        if move.act not in ("award", "shortlist"):
            return strategy.Ranking([], final=True)
        if not move.bidders:
            self._refuse("bidders", "missing-key", "no bidder is named", "Name one or more, best first, or withdraw.")
        for index, name in enumerate(move.bidders):
            field = f"bidders.{index}"
            if name not in bids:
                self._refuse(field, "unknown-party", f"no bid by {brief(name)} stands", suggest(name, bids))
            elif name in move.bidders[:index]:
                self._refuse(field, "bad-value", f"{name} is named twice", "Name each once.")
            elif move.act == "award" and not bids[name].acceptable:
                cause = f"the bid of {name} is beyond your bounds or your reserve"
                self._refuse(field, "beyond-authority", cause, "Leave it out, or shortlist it for another round.")
            elif index == 0:
                self._terms = bids[name].terms
            elif (
                move.act == "award" and sitting.preferences.utility(bids[name].terms) < sitting.preferences.reservation
            ):
                self._warnings.append(f"The bid of {name} is worth less to you than walking away.")
        ranked = [bids[name].bidder for name in move.bidders if name in bids]
        return strategy.Ranking(ranked, final=move.act == "award", request=self._revision())

    def _revision(self) -> Terms | None:
        revised: dict[str, Value] = {}
        for name, raw in self._move.terms.items() if self._move.act == "shortlist" else ():
            value, problems = self._sitting.form.read_one(name, raw, f"terms.{name}")
            self._problems += problems
            revised |= {} if value is None else {name: value}
        return revised or None

    def _check_agreed(self, chosen: Chosen) -> None:
        """The party's own checks, on the very terms that it would sign. The form has explained all but the rarest."""
        sitting, party, terms = self._sitting, self._sitting.party, chosen.terms
        if isinstance(party, BundleBidder) and chosen.bundles:
            self._check_bundles(party, chosen)
        elif revised := getattr(chosen, "request", None):
            self._refuse_beyond(party.limits.exceeded(revised, party.setup.request))
        elif terms and sitting.kind != "confirm":
            self._refuse_beyond(party.limits.exceeded(terms, party.own_request()))
            wrong = party.fault(terms) if isinstance(party, Respondent) else differing(terms, party.agenda.request)
            if wrong:
                self._refuse("terms", "request-changed", f"the request fixes {', '.join(wrong)}", "Offer what it asks.")
            if terms in party.blocked:
                self._refuse("terms", "blocked", "your compliance rules block these terms", "Offer others.")
            if self._terms and _buys_at_outcry(sitting) and (cause := sitting.over_budget(self._terms)):
                self._refuse("terms", "over-budget", cause, "Bid less, or withdraw.")

    def _refuse_beyond(self, names: list[str]) -> None:
        if names:
            self._refuse("terms", "beyond-authority", f"your authority does not allow this {names[0]}", "Change it.")

    def _check_bundles(self, party: BundleBidder, chosen: Chosen) -> None:
        assert chosen.bundles is not None
        try:
            party.rfq.check_bundles(party.setup.me, chosen.bundles)
        except CheckError as error:
            self._refuse("bundles", error.code, error.cause, error.fix or "Change the bundles.")
            return
        most, beyond = party.foresee(chosen.bundles, solve_now)
        if beyond:
            cause = f"these bundles could win a deal of up to {most:f}, whose {beyond[0]} you may not agree to"
            self._refuse("bundles", "beyond-authority", cause, "Drop some, or give those that exclude another a group.")

    def _doubts(self, terms: Terms) -> Iterator[str]:
        sitting, person = self._sitting, self._sitting.person
        if self._move.act == "shortlist":
            return
        if (utility := sitting.utility(terms)) is not None and utility < (least := sitting.preferences.reservation):
            yield f"It is worth {utility:.3f} to you, which is less than walking away ({least:.3f})."
        for name, value in terms.items() if self._move.act == "offer" else ():
            if cause := sitting.their_rule.broken_by(name, value):
                yield f"{cause}."
        if sitting.kind != "award" and not _buys_at_outcry(sitting) and (cause := sitting.over_budget(terms)):
            yield f"It would need a reviewer's approval: {cause}."
        if (price := self._bid_price(terms)) is None:
            return
        if person.costs and not person.costs.uncosted(terms) and price < (cost := person.costs.of(terms)):
            yield f"The price is below your cost of {word(cost)}."
        if person.valuation is not None and price > person.valuation:
            yield f"The price is above your valuation of {word(person.valuation)}."

    def _facts(self, terms: Terms) -> Iterator[str]:
        call, costs = self._sitting.situation, self._sitting.person.costs
        if not isinstance(call, strategy.Call):
            return
        if call.scoring and not call.scoring.unvalued(terms):
            yield f"It scores {word(call.scoring.score(terms))}."
        if costs and costs.surcharges and not costs.uncosted(terms):
            yield f"It costs you {word(costs.of(terms))}."

    def _bid_price(self, terms: Terms) -> Decimal | None:
        call = self._sitting.situation
        price = terms[call.ontology.price.name] if isinstance(call, strategy.Call) and call.ontology.price else None
        return price if isinstance(price, Decimal) else None


def _buys_at_outcry(sitting: Sitting) -> bool:
    """Such a bidder drops out at its budget, where any other party goes to review."""
    call = sitting.situation
    return isinstance(call, strategy.Call) and call.outcry is not None and call.outcry.rising
