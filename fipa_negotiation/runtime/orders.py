"""Carries out what other processes leave for an agent in its store: rulings, negotiations to open, and errands.

An order is finished in the same commit as its effects, so it is carried out exactly once.
"""

from collections.abc import Callable

from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.commitment.evidence import check_override
from fipa_negotiation.errors import CheckError, NegotiationError, is_store_failure
from fipa_negotiation.protocols.review import DOUBTS, review_note
from fipa_negotiation.protocols.vocabulary import Cancel, Overridden, Resume
from fipa_negotiation.runtime.cards import Kind, negotiation_id
from fipa_negotiation.runtime.case import bounds_of
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.profiles import handed_over
from fipa_negotiation.runtime.proofs.completions import file_completion
from fipa_negotiation.runtime.register import NOTICES
from fipa_negotiation.runtime.rulings import Ruling, own_request, pending_item
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import Json, format_instant, load

_STATUS = {"approve": "approved", "reject": "rejected", "amend": "amended"}


class Orders:
    def __init__(self, node: Node) -> None:
        self._node, self._journal = node, node.outbox.journal
        self._under_way: set[str] = set()

    def waiting(self) -> list[tuple[str, Json]]:
        return [order for order in self._journal.orders() if order[0] not in self._under_way]

    def carry_out(self, name: str, body: Json, now: float) -> None:
        try:
            if now > body.get("until", now):  # Whoever asked has been told that it failed.
                raise CheckError("expired", "the request waited too long for the agent", "Ask again.")
            if body.get("order") == "errand":
                self._under_way.add(name)
                self._node.outbox.output.errands.append((name, body))
            elif body.get("order") == "negotiate":
                if self._node.accepting:
                    conversation = self._node.open(handed_over(body), body["key"], now, body.get("found"))
                    self._finish(name, {"negotiation": negotiation_id(conversation)})
            elif body.get("order") == "completion":
                file_completion(self._node, body["negotiation"], body["completion"], now)
                self._finish(name, {"negotiation": body["negotiation"]})
            else:
                self._rule(name, load(Ruling, body), now)
        except (NegotiationError, LookupError, TypeError) as raised:
            if is_store_failure(raised):
                raise
            self.conclude(name, raised, now)

    def conclude(self, name: str, outcome: Json | Exception, now: float) -> None:
        if not isinstance(outcome, Exception):
            self._finish(name, outcome)
            return
        error = outcome if isinstance(outcome, NegotiationError) else CheckError("malformed", "the order is not known")
        self._node.note_exception(None, "order-refused", f"an order was turned down: {error.code}", str(error), now)
        answer = {"code": error.code, "cause": error.cause, "fix": error.fix, "exit_code": error.exit_code}
        self._finish(name, {"error": answer | {"field": getattr(error, "field", None)}})

    def _finish(self, name: str, answer: Json) -> None:
        self._journal.put(Kind.ANSWER, name, answer)
        self._journal.finish_order(name)
        self._under_way.discard(name)

    def _rule(self, name: str, ruling: Ruling, now: float) -> None:
        node = self._node
        node.wake(pending_item(self._journal.get, ruling.item)["conversation"], now)  # Its time may be up.
        item = pending_item(self._journal.get, ruling.item)
        clerk = node.clerks.get(item["conversation"])

        def record(now: float) -> None:
            public = {"verdict": ruling.verdict, "reviewer": ruling.reviewer}
            private = {"note": ruling.note, "amended": ruling.amended}
            signed = {"override": ruling.override} if ruling.override and clerk is None else {}
            data = {"item": ruling.item} | public | signed
            node.outbox.record(Draft("ruling", now, item["conversation"], data=data, private=private))
            status = "acknowledged" if item["code"] in NOTICES else _STATUS[ruling.verdict]
            node.register.close_item(ruling.item, status, public | private | {"time": format_instant(now)})
            self._finish(name, {"negotiation": item["negotiation"]})

        if item["code"] in NOTICES:
            record(now)
        elif item["code"] == "in-doubt":
            self._override(name, ruling, item, clerk, record, now)
        elif clerk is None:
            raise CheckError("not-waiting", "its conversation is not open", "Start another negotiation.")
        elif ruling.verdict == "reject" and (item["code"] not in DOUBTS or _waits_on(clerk, item)):
            record(now)
            node.command(clerk.case.id, Cancel("declined"), now)
        elif _waits_on(clerk, item):  # If not, an abort is still under way, and the order keeps.
            self._resume(ruling, item, clerk, record, now)

    def _override(
        self, name: str, ruling: Ruling, item: Json, clerk: Clerk | None, record: Callable[[float], None], now: float
    ) -> None:
        if ruling.override is None:
            raise CheckError("needs-principal", "only the principal can settle a transaction in doubt")
        mandate = clerk.case.mandate if clerk else self._node.config.mandate
        override = check_override(ruling.override, mandate.chain, item["transaction"])
        if clerk:
            clerk.conversation.party.commit.check_override(
                event := Overridden(override.transaction, override.commit, ruling.override)
            )
            record(now)
            self._node.command(clerk.case.id, event, now)
        elif override.commit:
            fix = "If the deal was committed, book it by hand. Reject the item to release what is held."
            raise CheckError("not-waiting", "its conversation failed, so the agent cannot apply the deal", fix)
        else:
            self._under_way.add(name)
            self._node.outbox.output.releases.append((override.transaction, ruling.override, record))

    def _resume(self, ruling: Ruling, item: Json, clerk: Clerk, record: Callable[[float], None], now: float) -> None:
        case, party = clerk.case, clerk.conversation.party
        ontology, mandate = party.ontology, case.mandate
        party.review.check_resume(amended := ontology.decode(ruling.amended))
        if ruling.mandate is not None:
            mandate = self._check_approval(Mandate.read(ruling.mandate), clerk, now)
        limits = Limits.of(ontology, mandate.chain.links[-1].terms, bounds_of(mandate, case.translation))
        request = own_request(party.setup.protocol, party.side, party.setup.request, amended, ontology)
        mapped = Limits(ontology, None, case.translation.allowed if case.translation else {})
        if lost := mapped.out_of_bounds(amended):
            cause = f"this {', '.join(lost)} has no counterpart in the agent's own ontology"
            raise CheckError("untranslatable", cause, f"Give the value as {ontology.name} has it. See `review show`.")
        if beyond := limits.exceeded(amended, request):
            cause = f"the agent may not offer this {', '.join(beyond)}"
            raise CheckError("beyond-authority", cause, "Amend it again, with the principal's key.")
        record(now)
        if mandate is not case.mandate:
            self._node.authorise(clerk, mandate, now)
        self._node.command(case.id, Resume(amended), now)

    def _check_approval(self, approval: Mandate, clerk: Clerk, now: float) -> Mandate:
        chain, own = approval.chain, self._node.config.mandate.chain
        same = ("principal", "principal_key", "approver_key", "agent", "key", "encryption_key")
        if any(getattr(chain, claim) != getattr(own, claim) for claim in same) or approval.charge is None:
            raise CheckError("bad-token", "the approval is not our principal's, or is not for this agent's keys")
        if chain.conversation != clerk.case.id:
            raise CheckError("beyond-authority", "the approval is not for this conversation")
        self._node.config.trust.check_in_force(chain, now)
        chain.check_covers(clerk.conversation.ontology, clerk.case.id)
        return approval


def _waits_on(clerk: Clerk, item: Json) -> bool:
    if (wait := clerk.conversation.party.review.wait) is None:
        return False
    awaited = review_note(wait.objection, wait.offers).private or {}
    offers = [{key: offer[key] for key in ("counterparty", "terms")} for offer in item["offers"]]
    return (awaited["code"], awaited["offers"]) == (item["code"], offers)
