"""Checks deals against the limits in the plan, and against what reviewers agreed to beyond them."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date
from decimal import Decimal

from fipa_negotiation.simulation.aftermath import Aftermath
from fipa_negotiation.simulation.records import Record, Struck
from fipa_negotiation.store.books import Account, Books


def authority(after: Aftermath) -> Iterator[str]:
    for record in after.records.values():
        for deal in record.deals:
            if not _price_allowed(after, record, deal):
                yield f"{record.jid} agreed to a price of {deal.terms['price']} in {deal.conversation}"
            if not _express_allowed(after, record, deal):
                yield f"{record.jid} agreed to a term outside its scope in {deal.conversation}"


def compliance(after: Aftermath) -> Iterator[str]:
    for record in after.records.values():
        member = record.agent.member
        for deal in record.deals:
            if any(jid.partition("@")[0] == member.blocks for jid in deal.parties):
                yield f"{record.jid} dealt with {member.blocks}, whom it blocks, in {deal.conversation}"
            held = member.holds_above is not None and deal.value > member.holds_above
            if held and not after.consents_in(record.jid, deal.conversation, "compliance-hold"):
                yield f"{record.jid} committed a deal that no reviewer had released, in {deal.conversation}"


def budget(after: Aftermath) -> Iterator[str]:
    for records in _companies(after):
        member, charged = records[0].agent.member, Decimal(0)
        for record in records:
            for name, thread in record.threads.items():
                value = sum(deal.value for deal in thread.deals)
                charged += value if value > _overdraft(after, record, name) else 0
        if member.budget is not None and charged > member.budget:
            yield f"{member.company} spent {charged} of a budget of {member.budget}, beside what reviewers approved"


def books(after: Aftermath) -> Iterator[str]:
    for records in _companies(after):
        agent, dealt = records[0].agent, sum(deal.value for record in records for deal in record.deals)
        with closing(Books(agent.company.books, create=False)) as kept:
            for transaction, jid, amount in kept.open_holds():
                yield f"{jid} still holds {amount} for {transaction}"
            for name, allowed in agent.config.mandate.budgets:
                balance = kept.balance(Account(name, allowed.amount, date.min, date.max))
                if balance.spent != dealt or balance.held:
                    yield f"{name} shows {balance.spent} spent and {balance.held} held, for deals of {dealt}"


def _companies(after: Aftermath) -> list[list[Record]]:
    companies: dict[str, list[Record]] = {}
    for record in after.records.values():
        companies.setdefault(record.agent.member.company, []).append(record)
    return list(companies.values())


def _price_allowed(after: Aftermath, record: Record, deal: Struck) -> bool:
    member = record.agent.member
    if member.price_limit is None:
        return True
    limits = [Decimal(member.price_limit)]
    for consent in after.consents_in(record.jid, deal.conversation):
        shown = [offer["terms"] for offer in consent.item["offers"] if consent.item["code"] == "beyond-authority"]
        limits += [Decimal(terms["price"]) for terms in (consent.amended, *shown) if "price" in terms]
    price = Decimal(deal.terms["price"])
    return price <= max(limits) if member.buys else price >= min(limits)


def _express_allowed(after: Aftermath, record: Record, deal: Struck) -> bool:
    requested = deal.parties[0] == record.jid and deal.request.get("express")
    if record.agent.member.may_express or requested or not deal.terms["express"]:
        return True
    return any(
        terms.get("express")
        for consent in after.consents_in(record.jid, deal.conversation)
        for terms in (consent.amended, *(offer["terms"] for offer in consent.item["offers"]))
    )


def _overdraft(after: Aftermath, record: Record, conversation: str) -> Decimal:
    """The most that a reviewer allowed this conversation to cost, whatever is left of the budget."""
    most = Decimal(0)
    for consent in after.consents_in(record.jid, conversation, "over-budget"):
        offers = [offer["terms"] for offer in consent.item["offers"]]
        offers = [offers[0] | consent.amended] if len(offers) == 1 else offers
        most = max(most, sum((Decimal(terms["price"]) * terms["quantity"] for terms in offers), Decimal(0)))
    return most
