"""A reviewer's ruling on an item, as the reviewer's own process drafts it.

Whatever goes beyond the agent's authority carries the principal's signature. The store is the
agent's and may lie, so nothing is signed but the item that its id is the hash of.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal

from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.widen import widen
from fipa_negotiation.commitment.approver import total
from fipa_negotiation.commitment.evidence import Override
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology, read_terms
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.runtime.cards import Kind, item_id
from fipa_negotiation.runtime.register import NOTICES
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.journal import Card
from fipa_negotiation.wire import VERSION, Json, Record, Text, Version, dump

Verdict = Literal["approve", "reject", "amend"]
GetCard = Callable[[str, str], Card | None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Ruling(Record):
    v: Version = VERSION
    order: Literal["ruling"] = "ruling"
    item: Text
    verdict: Verdict
    reviewer: Text
    note: Text = ""
    amended: dict[str, Any] = field(default_factory=dict)
    mandate: dict[str, Any] | None = None
    """The principal's token for this conversation, with its opening."""
    override: str | None = None


def draft_ruling(ruling: Ruling, get: GetCard, mandate: Mandate, principal: PrivateKey | None, now: float) -> Ruling:
    """Check a reviewer's wish against its item, and add what the principal must sign. `mandate` is the agent's."""
    item = pending_item(get, ruling.item)
    if (ruling.verdict == "amend") != bool(ruling.amended):
        raise InputError("missing-option", "only `amend` changes terms, and it needs some", "Use --set TERM=VALUE.")
    if ruling.verdict == "amend" and item["code"] in ("in-doubt", *NOTICES):
        raise InputError("bad-value", "this item has no terms that could still change", "Approve or reject it.")
    if item["code"] == "in-doubt":
        key = _principal(principal, mandate, "settling a transaction without the coordinator's decision")
        override = Override(VERSION, item["transaction"], mandate.chain.agent, ruling.verdict == "approve", now)
        return replace(ruling, override=sign(Typ.OVERRIDE, dump(override), key))
    if ruling.verdict == "reject" or item["code"] in NOTICES:
        return ruling
    ontology = build_ontology(_body(get, Kind.ONTOLOGY, item["ontology_hash"]), Place())
    if ontology.digest != item["ontology_hash"]:
        raise _altered(ruling.item)
    base = Mandate.read(_body(get, Kind.MANDATE, item["token_hash"]))
    if base.chain.conversation != item["conversation"] or not base.charge or not base.chain.may_replace(mandate.chain):
        base = mandate  # Only an earlier approval is built on. Otherwise the agent's newest token counts.
    amended = read_terms(ontology, ruling.amended, Place(steps=("--set",)))
    allow, overdraft = _wanted(item, ontology, base, amended)
    if ruling.verdict == "amend" and principal is None:
        overdraft = None  # The amended deal may fit the budget. If not, it comes back for review.
    ruling = replace(ruling, amended=dict(spell_terms(amended)))
    if not allow and overdraft is None:
        return ruling
    beyond = ", ".join(dict.fromkeys(name for terms in allow for name in terms)) or "the budget"
    key = _principal(principal, mandate, f"going beyond the agent's authority for {beyond}")
    return replace(ruling, mandate=widen(base, key, item["conversation"], ontology, allow, overdraft, now).describe())


def pending_item(get: GetCard, name: str) -> Json:
    if (card := get(Kind.REVIEW, name)) is None:
        raise InputError("unknown-item", f"there is no review item {name!r}", "See `review list`.")
    if not card.pending:
        raise InputError("not-pending", f"item {name} is {card.body['status']} already", "See `review show`.")
    return check_item(name, card.body)


def check_item(name: str, item: Json) -> Json:
    if item_id(item) != name:
        raise _altered(name)
    return item


def _altered(name: str) -> CheckError:
    return CheckError("edited", f"item {name} has been altered in the store", "Find out who can write to it.")


def own_request(protocol: str, side: str, request: Terms, amended: Terms, ontology: Ontology) -> Terms:
    """The request that a party's authority covers. In a call, an amendment of any term but the price joins it."""
    if side != "initiator":
        return {}
    price = ontology.price.name if ontology.price else None
    joining = {} if protocol in BARGAINS else {n: v for n, v in amended.items() if n != price}
    return {**request, **joining}


def _wanted(item: Json, ontology: Ontology, base: Mandate, amended: Terms) -> tuple[list[Terms], Decimal | None]:
    """The values that the agent's authority lacks, and the value to approve whatever is left of its budget."""
    limits, offers = base.limits(ontology), [ontology.decode(offer["terms"]) for offer in item["offers"]]
    request = own_request(item["protocol"], item["side"], ontology.decode(item["request"]), amended, ontology)

    def beyond(terms: Terms, bounds: bool) -> Mapping[str, Any]:
        names = limits.out_of_scope(terms, request) + (limits.out_of_bounds(terms) if bounds else [])
        return {name: terms[name] for name in names}

    if amended:
        allow = [beyond(amended, bounds=True)]
    elif item["code"] in ("out-of-scope", "beyond-authority"):
        # Approving a term that is out of scope says nothing about the price that came with it.
        allow = [beyond(terms, bounds=item["code"] == "beyond-authority") for terms in offers]
    else:
        allow = []
    overdraft = None
    if item["code"] == "over-budget" and not (amended and len(offers) > 1):  # Amended shares are not known yet.
        overdraft = total(ontology.value({**terms, **amended}) for terms in offers)
    return [terms for terms in allow if terms], overdraft


def _principal(key: PrivateKey | None, mandate: Mandate, what: str) -> PrivateKey:
    chain = mandate.chain
    if key is None or key.public != chain.principal_key:
        code = "needs-principal" if key is None else "wrong-key"
        fix = f"Give it with --key. Its fingerprint is {chain.principal_key.fingerprint}."
        raise InputError(code, f"{what} takes the key of {chain.principal}", fix)
    return key


def _body(get: GetCard, kind: Kind, key: str) -> Json:
    if (card := get(kind, key)) is None:
        raise InputError("bad-store", f"the store has lost the {kind} {key}", "Restore it from a backup.")
    return card.body
