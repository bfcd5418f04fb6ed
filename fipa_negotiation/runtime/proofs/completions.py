"""Signs how a deal went, and puts that on the agent's own record. Only a committed deal of its own has a completion."""

from decimal import Decimal
from typing import TYPE_CHECKING, cast, get_args

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.capability.evidence import Completion, Outcome, read_evidence, sign_evidence
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError, brief, suggest
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.deal_choice import choose_counterparty, no_such_negotiation
from fipa_negotiation.runtime.proofs.records import keep_completion
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import VERSION, Json

if TYPE_CHECKING:
    from fipa_negotiation.runtime.node import Node


def draft_completion(
    summary: Json | None, counterparty: str | None, outcome: str, chain: Chain, key: PrivateKey, now: float
) -> tuple[Completion, str]:
    """`summary` is the negotiation's card."""
    if (word := str(outcome).strip().lower()) not in get_args(Outcome):
        cause = f"{brief(outcome)} is not how a deal ends"
        raise InputError("bad-value", cause, suggest(word, get_args(Outcome)), field="outcome")
    if summary is None:
        raise no_such_negotiation()
    subject, deal = _choose(summary, counterparty, chain.agent)
    if key.public != chain.key:
        raise InputError("wrong-key", "the token names another key", f"Use the key {chain.key.fingerprint}.")
    chain.check_time(now)
    completion = Completion(
        v=VERSION,
        tokens=chain.tokens,
        sub=subject,
        task=summary.get("task") or summary["ontology"].rpartition("/")[0],
        deal=deal["hash"],
        outcome=cast("Outcome", word),
        time=now,
        value=None if deal["value"] is None else Decimal(deal["value"]),
        currency=None if deal["value"] is None else deal["currency"],
    )
    return completion, sign_evidence(completion, key)


def _choose(summary: Json, counterparty: str | None, me: str) -> tuple[str, Json]:
    deals = {jid: deal for deal in summary["deals"] for jid in deal["parties"] if jid != me}
    if not deals:
        cause = f"this negotiation has no deal: its status is {summary['status']}"
        raise InputError("not-committed", cause, "Name one that is committed.")
    return choose_counterparty(deals, counterparty, Place().at("counterparty"), needed=len(deals) > 1)


def deal_of(node: "Node", negotiation: str, completion: Completion) -> tuple[Json, Json]:
    """The cards of the negotiation and of the deal, which must bind both its signer and its subject."""
    card = node.outbox.journal.get(Kind.NEGOTIATION, negotiation)
    both = {completion.sub, completion.signer.agent}
    for deal in card.body["deals"] if card else ():
        if card and deal["hash"] == completion.deal and len(both.intersection(deal["parties"])) == 2:
            return card.body, deal
    raise CheckError("unknown-deal", "the completion is not for a deal between these two agents")


def file_completion(node: "Node", negotiation: str, text: str, now: float) -> None:
    """Take one that our own side signed, and queue it for its subject."""
    completion, own = read_evidence(text), node.config.mandate.chain
    if not isinstance(completion, Completion) or not _same_agent(completion.signer, own):
        raise CheckError("bad-evidence", "this is not a completion that this agent signed")
    (summary, deal), journal = deal_of(node, negotiation, completion), node.outbox.journal
    if not keep_completion(journal, text, own=True):
        return
    about = {"negotiation": negotiation, "counterparty": completion.sub, "outcome": completion.outcome}
    node.outbox.record(Draft("completion", now, data=about, private={"completion": text}))
    if completion.sub not in deal["unsigned_by"]:
        body = {"v": VERSION, "conversation": summary["conversation"], "completion": text}
        journal.put(Kind.HANDOVER, f"{completion.deal}/{deal['parties'].index(completion.sub)}", body, pending=True)


def sign_completion(negotiation: str, counterparty: str | None, outcome: str, node: "Node", now: float) -> str:
    card, config = node.outbox.journal.get(Kind.NEGOTIATION, negotiation), node.config
    _, signed = draft_completion(card and card.body, counterparty, outcome, config.mandate.chain, config.key, now)
    file_completion(node, negotiation, signed, now)
    return signed


def _same_agent(one: Chain, other: Chain) -> bool:
    return (one.agent, one.principal_key) == (other.agent, other.principal_key)
