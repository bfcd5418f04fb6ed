"""Keeps the cards that people and other systems read: each negotiation's status, review items and events."""

from collections.abc import Mapping

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.protocols.catalog import CONTRACT_NETS
from fipa_negotiation.protocols.guest import Guest
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.screening import Screener
from fipa_negotiation.protocols.vocabulary import Report
from fipa_negotiation.runtime.cards import Kind, certified, item_id, negotiation_id
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import Json, digest, dump, format_instant

ENDINGS = ("committed", "no-deal", "aborted")
EVENTS = ("negotiation.ended", "negotiation.deferred", "negotiation.in-doubt", "negotiation.work", "review.opened")
NEEDS_PRINCIPAL = ("out-of-scope", "beyond-authority", "over-budget", "in-doubt")
NOTICES = ("unconfirmed", "conflicting-decisions", "wrong-override", "interrupted")
"""Items that tell a person something, and have nothing to resume."""
_UNTIL_SETTLED = ("in-doubt", "unconfirmed")


def capability_verdicts(party: Party) -> list[Json]:
    findings = party.findings if isinstance(party, Screener) else ()
    return [{"stage": finding.stage} | one.to_json() for finding in findings for one in finding.verdicts]


def describe_work(done: bool, detail: str) -> Json:
    return {"status": "done" if done else "failed", "detail": detail}


def awaits_work(summary: Json) -> bool:
    return bool(summary["protocol"] in CONTRACT_NETS and len(summary["work"]) < len(summary["deals"]))


def _counterparties(case: Case) -> list[str]:
    party = case.conversation.party
    return list(party.others if isinstance(party, Guest) else case.linked)


class Register:
    def __init__(self, outbox: Outbox, subscribers: Mapping[str, frozenset[str]]) -> None:
        self._outbox, self.journal, self.subscribers = outbox, outbox.journal, subscribers

    def raise_item(self, conversation: str, private: Json, now: float, about: Json | None = None) -> str:
        """Journal a review item, and put it in the queue."""
        item: Json = {
            "status": "pending",
            "raised": format_instant(now),
            "entry": self.journal.count + 1,
            "ruling": None,
        }
        item |= {"negotiation": negotiation_id(conversation), "conversation": conversation}
        item |= {"offers": [], "transaction": None, "needs_principal": private["code"] in NEEDS_PRINCIPAL}
        item |= private | (about or {})
        name = item_id(item)
        self._outbox.record(Draft("review", now, conversation, data={"item": name}, private=private))
        self.journal.put(Kind.REVIEW, name, item := {"id": name} | item, pending=True)
        self.publish("review.opened", item, now)
        return name

    def interrupt(self, conversation: str, cause: str, transaction: str | None, now: float) -> None:
        """Say, once, that a conversation cannot be resumed. It stays open, for a later release to try."""
        card = self.journal.get(Kind.NEGOTIATION, name := negotiation_id(conversation))
        if card and card.body.get("reason") == cause:
            return
        code = "in-doubt" if transaction else "interrupted"
        item = self.raise_item(conversation, {"code": code, "cause": cause, "transaction": transaction}, now)
        if card:
            status = card.body["status"] if card.body["status"] in ENDINGS else "in-doubt" if transaction else "no-deal"
            summary = card.body | {"status": status, "reason": cause, "reviews": [*card.body["reviews"], item]}
            self.journal.put(Kind.NEGOTIATION, name, summary, pending=status not in ENDINGS)
            if card.pending:
                self.publish(f"negotiation.{'ended' if status in ENDINGS else status}", summary, now)

    def close_item(self, name: str, status: str, ruling: Json | None = None) -> None:
        if (card := self.journal.get(Kind.REVIEW, name)) and card.pending:
            self.journal.put(Kind.REVIEW, name, card.body | {"status": status, "ruling": ruling})

    def publish(self, event: str, data: Json, now: float) -> None:
        name = digest(f"{self._outbox.chain.agent} {self.journal.count} {event} {data['id']}")[:32]
        for subscriber, events in self.subscribers.items():
            if event in events:
                payload = {"type": event, "timestamp": format_instant(now), "data": data}
                body = {"id": f"evt_{name}", "subscriber": subscriber, "payload": payload}
                self.journal.put(Kind.EVENT, f"{subscriber}/{name}", body, pending=True)
                self._outbox.output.events = True


class Dossier:
    """One conversation's card, and the review items that are open for it."""

    def __init__(self, register: Register, case: Case, summary: Json) -> None:
        self._register, self._case, self._party, self.summary = register, case, case.conversation.party, summary
        self._items: dict[str, str] = {}
        self._seen: tuple[Report | None, int] = self._party.result, len(self._party.work)
        for name in summary["reviews"]:
            if (card := register.journal.get(Kind.REVIEW, name)) and card.pending:
                self._items[name] = card.body["code"]

    @classmethod
    def start(cls, register: Register, case: Case, reference: str | None, now: float) -> "Dossier":
        setup, own = case.conversation.setup, case.translation.own if case.translation else case.conversation.ontology
        summary: Json = {
            "id": negotiation_id(case.id),
            "conversation": case.id,
            "reference": reference,
            "protocol": setup.protocol,
            "ontology": own.reference,
            "side": case.conversation.party.side,
            "role": setup.role,
            "counterparties": _counterparties(case),
            "status": "open",
            "reason": None,
            "reviews": [],
            "opened": format_instant(now),
        }
        screening = case.profile and case.profile.capability
        if (task := (screening and screening.task) or case.conversation.ontology.name) != own.name:
            summary["task"] = task
        dossier = cls(register, case, summary)
        dossier._write(now)
        return dossier

    @property
    def awaits_work(self) -> bool:
        return awaits_work(self.summary)

    def raise_item(self, private: Json, now: float) -> None:
        ontology, party = self._case.conversation.ontology, self._party
        about = {
            "offers": [self._describe_offer(offer) for offer in private.get("offers", ())],
            "currency": ontology.price.currency if ontology.price else None,
            "request": spell_terms(party.setup.request if party.side == "initiator" else party.agenda.request),
            "ontology": ontology.reference,
            "ontology_hash": ontology.digest,
            "token_hash": self._case.mandate.chain.id,
        } | {key: self.summary[key] for key in ("reference", "protocol", "side", "counterparties")}
        about |= {"plain": list(party.setup.plain)} if party.setup.plain else {}
        name = self._register.raise_item(self._case.id, private, now, about)
        self._items[name] = private["code"]
        self.summary["reviews"].append(name)
        self._write(now)

    def reported(self, report: Report, now: float) -> None:
        self.summary |= {"status": report.outcome, "reason": report.reason}
        self._write(now, f"negotiation.{'ended' if report.outcome in ENDINGS else report.outcome}")

    def follow(self, now: float) -> None:
        """Catch up with what a party changes without reporting it."""
        party = self._party
        if self.summary["status"] == "committed" and len(party.deals) > len(self.summary["deals"]):
            self._write(now, "negotiation.ended")  # The coordinator has also committed an attempt that it had aborted.
        if party.result is not self._seen[0] or len(party.work) != self._seen[1]:
            if party.result is None:
                self.summary |= {"status": "open", "reason": None}
            self._write(now, "negotiation.work" if len(party.work) != self._seen[1] else None)
            self._seen = party.result, len(party.work)
        if self._items:
            self._close_items()

    def _close_items(self) -> None:
        party = self._party
        for name, code in list(self._items.items()):
            if code in _UNTIL_SETTLED and not party.commit.busy:
                self._register.close_item(name, "settled")
            elif code not in (*_UNTIL_SETTLED, *NOTICES) and (party.leaving or self.summary["status"] in ENDINGS):
                self._register.close_item(name, "lapsed")
            else:
                continue
            del self._items[name]

    def abandon(self) -> None:
        for name, code in self._items.items():
            if code not in (*_UNTIL_SETTLED, *NOTICES):
                self._register.close_item(name, "lapsed")

    def _write(self, now: float, event: str | None = None) -> None:
        case, party, summary = self._case, self._party, self.summary
        summary |= {
            "request": spell_terms(case.own_terms(party.agenda.request)),
            "deals": [self._describe(deal) for deal in case.deals] if summary["status"] == "committed" else [],
            "work": {jid: describe_work(report.done, report.detail) for jid, report in party.work.items()},
            "partings": self._partings(),
            "allocation": party.allocation,
            "rounds": party.rounds,
            "updated": format_instant(now),
        }
        if case.conversation.usage:
            summary["usage"] = dump(case.conversation.usage)
        if verdicts := capability_verdicts(party):
            summary["capability"] = verdicts
        self._register.journal.put(Kind.NEGOTIATION, summary["id"], summary, pending=summary["status"] not in ENDINGS)
        if summary["protocol"] in CONTRACT_NETS and summary["deals"]:
            if self.awaits_work:
                body = {"conversation": case.id, "shelved": False}
                self._register.journal.put(Kind.WORK, summary["id"], body, pending=True)
            else:
                self._register.journal.drop(Kind.WORK, summary["id"])
        if event and self._register.subscribers:
            certificates = [certificate.describe() for certificate in party.certificates]
            self._register.publish(event, certified(summary, certificates), now)

    def _describe_offer(self, offer: Json) -> Json:
        case = self._case
        value = case.conversation.ontology.value(terms := case.conversation.ontology.decode(offer["terms"]))
        own = {"own_terms": spell_terms(case.own_terms(terms))} if case.translation else {}
        return offer | own | {"value": None if value is None else f"{value:f}"}

    def _partings(self) -> Json:
        """Why there is no deal with each counterparty, once that is settled."""
        party, ended = self._party, self.summary["status"] in ENDINGS
        dealt = {jid for deal in party.deals.values() for jid in deal.parties}
        silent = {peer: ("them", "silent") for peer in self._case.linked if ended and peer not in dealt}
        if party.leaving:
            silent = dict.fromkeys(silent, ("us", party.leaving))
        return {peer: {"by": by, "reason": reason} for peer, (by, reason) in (silent | party.partings).items()}

    def _describe(self, deal: Deal) -> Json:
        return {
            "hash": deal.hash,
            "counterparty": next(jid for jid in deal.parties if jid != self._party.setup.me),
            "parties": list(deal.parties),
            "terms": spell_terms(deal.terms),
            "value": None if deal.value is None else f"{deal.value:f}",
            "currency": deal.currency,
            "unsigned_by": list(deal.unsigned_by),
        }
