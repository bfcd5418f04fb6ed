"""What must hold once the faults have stopped. Each check yields the cause of each violation that it finds."""

from collections.abc import Callable, Iterator

from fipa_negotiation.acl.message import initiator_of
from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.authority.trust import Revocations, Trust
from fipa_negotiation.errors import CheckError
from fipa_negotiation.simulation import combinatorial, limits, plain, rounds, screening
from fipa_negotiation.simulation.aftermath import Aftermath
from fipa_negotiation.simulation.directory import directory, enquiries
from fipa_negotiation.simulation.english import english
from fipa_negotiation.simulation.records import Thread
from fipa_negotiation.simulation.second_score import second_score
from fipa_negotiation.simulation.trace import label
from fipa_negotiation.wire import Json, dump

ENDINGS = ("committed", "no-deal", "aborted")

# What loss, delay, clocks and changing tokens can lead an agent to refuse. Any other refusal blames the sender.
_INNOCENT = frozenset(
    {
        *("stale", "replayed", "out-of-sequence", "unknown-conversation", "expired", "clock-skew", "too-many-aborts"),
        *("unknown-token", "token-expired", "token-not-yet-valid", "token-revoked", "stopping"),
    }
)


def agreement(after: Aftermath) -> Iterator[str]:
    for record, name, thread in after.threads():
        if thread.outcome == "in-doubt":
            yield f"{record.jid} is still in doubt about {name}"
        if (thread.outcome == "committed") != bool(thread.deals):
            yield f"{record.jid} reports {thread.outcome} with {len(thread.deals)} deals in {name}"
        for deal in thread.deals:
            for jid in () if deal.unsigned_by else deal.parties:
                if deal.hash not in after.records[jid].threads.get(name, Thread()).hashes:
                    yield f"{record.jid} has a deal in {name} that {jid} lacks"
        if thread.deals and record.opened(name):
            first = thread.deals[0]
            if thread.hashes != sorted(first.decision["deals"]):
                yield f"the deals of {name} are not those of one decision"
            shared = "items" not in first.request  # Winners of bundles share the items, and not the quantity.
            if shared and sum(deal.terms["quantity"] for deal in thread.deals) > first.request["quantity"]:
                yield f"the deals of {name} are for more than was requested"


def exactly_once(after: Aftermath) -> Iterator[str]:
    for record in after.records.values():
        dealt = sorted(deal.hash for deal in record.deals)
        for system in record.agent.systems:
            who = f"the {system.name} of {record.jid}"
            yield from (f"{who} {breach}" for breach in system.breaches)
            yield from (f"{who} is still prepared for {id_}" for id_, s in system.states.items() if s == "prepared")
            if sorted(system.applied) != dealt:
                yield f"{who} applied {sorted(system.applied)}, and the deals are {dealt}"


def idempotency(after: Aftermath) -> Iterator[str]:
    for caller in after.callers:
        opened = [
            name for name, card in after.records[caller.agent.jid].cards.items() if card["reference"] == caller.key
        ]
        if len(opened) > 1 or not set(caller.told) <= set(opened):
            yield f"{caller.key} opened {opened}, and its caller was told of {caller.told}"


def termination(after: Aftermath) -> Iterator[str]:
    for record, name, thread in after.threads():
        unreported = {jid for deal in thread.deals for jid in deal.unsigned_by} - record.cards[name]["work"].keys()
        if not (thread.closed or (unreported and record.opened(name))) or thread.outcome not in ENDINGS:
            yield f"{record.jid} has {name} {'closed' if thread.closed else 'open'}, with outcome {thread.outcome}"


def internal_error(after: Aftermath) -> Iterator[str]:
    for record in after.records.values():
        for entry in record.of_kind("exception"):
            if entry["data"]["code"] == "internal-error":
                yield f"{record.jid} failed in {entry.get('conversation')}: {entry['data']['cause']}"
        yield from (f"{record.jid}: {item['cause']}" for item in record.items if "be resumed" in item["cause"])


def misconduct(after: Aftermath) -> Iterator[str]:
    for record in after.records.values():
        for entry in record.of_kind("misconduct") + record.of_kind("refused"):
            data = entry["data"]
            if data["code"] == "token-replaced" and _renewed(after, data.get("sender", "")):
                continue
            if data["code"] not in _INNOCENT:
                yield f"{record.jid} blames an honest agent: [{data['code']}] {data['cause']}"


def _renewed(after: Aftermath, jid: str) -> bool:
    return len({tuple(entry["data"]["tokens"]) for entry in after.records[jid].of_kind("start")}) > 1


def durability(after: Aftermath) -> Iterator[str]:
    journalled = {entry["jws"] for record in after.records.values() for entry in record.of_kind("sent")}
    for frame in after.moves:
        if frame.jws not in journalled:
            yield f"{frame.envelope.sender} sent {label(frame.envelope)}, and its journal lacks it"
    recorded = [entry["data"]["message"] for record in after.records.values() for entry in record.of_kind("plain-out")]
    for message in after.plain:
        if dump(message) not in recorded:
            yield f"{message.sender} sent a plain {message.performative}, and its journal lacks it"


def encryption(after: Aftermath) -> Iterator[str]:
    for frame in after.moves:
        if frame.box is None and after.records[frame.envelope.receiver].agent.member.encryption != "off":
            yield f"{frame.envelope.sender} sent {label(frame.envelope)} in the clear"


def cards(after: Aftermath) -> Iterator[str]:
    def gist(card: Json) -> tuple[str, list[str]]:
        return card["status"], sorted(deal["hash"] for deal in card["deals"])

    for record, name, thread in after.threads():
        if thread.outcome not in ENDINGS:
            continue
        journalled, card = (thread.outcome, thread.hashes), record.cards[name]
        if gist(card) != journalled:
            yield f"the card of {record.jid} for {name} says {gist(card)}, and its journal {journalled}"
        if (told := [gist(data) for data in record.endings if data["conversation"] == name]) != [journalled]:
            yield f"{record.jid} announced the end of {name} as {told}, and its journal says {journalled}"
        reported = record.jid in card["work"] and not any(deal.unsigned_by for deal in thread.deals)
        if reported and record.jid not in after.records[initiator_of(name)].cards[name]["work"]:
            yield f"the buyer never learnt of the work that {record.jid} reported in {name}"
        for item in record.items:
            if thread.closed and (item["conversation"], item["status"]) == (name, "pending"):
                yield f"{record.jid} still has a {item['code']} item for {name}, which is closed"


def journals(after: Aftermath) -> Iterator[str]:
    companies = {record.agent.member.company: record.agent.company for record in after.records.values()}.values()
    trust = Trust(company.root for company in companies)
    for listed in (company.revocations for company in companies if company.revocations):
        trust.add_revocations(Revocations.parse(listed))
    for record in after.records.values():
        try:
            Verifier(trust).read(record.rows, with_private=True)
            replayed = {one.conversation: sorted(deal.hash for deal in one.deals) for one in replay(record.rows)}
        except CheckError as error:
            yield f"the journal of {record.jid}: [{error.code}] {error.cause}"
        else:
            if replayed != {name: thread.hashes for name, thread in record.threads.items()}:
                yield f"the journal of {record.jid} replays to other deals than it certifies"


CHECKS: dict[str, Callable[[Aftermath], Iterator[str]]] = {
    "internal-error": internal_error,
    "agreement": agreement,
    "acceptances": plain.acceptances,
    "sales": plain.sales,
    "rounds": rounds.check,
    "exactly-once": exactly_once,
    "authority": limits.authority,
    "compliance": limits.compliance,
    "capability": screening.capability,
    "budget": limits.budget,
    "books": limits.books,
    "second-score": second_score,
    "combinatorial": combinatorial.check,
    "english": english,
    "enquiries": enquiries,
    "directory": directory,
    "idempotency": idempotency,
    "termination": termination,
    "misconduct": misconduct,
    "durability": durability,
    "encryption": encryption,
    "cards": cards,
    "journals": journals,
}
