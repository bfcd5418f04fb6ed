"""What `review` prints."""

import getpass
from contextlib import suppress
from pathlib import Path

from fipa_negotiation.audit.narrate import show_terms
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.cli.options import read_pairs
from fipa_negotiation.cli.output import Output
from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime import post
from fipa_negotiation.runtime.rulings import Ruling, Verdict
from fipa_negotiation.scenario.briefing import effect_of
from fipa_negotiation.scenario.reviewing import PATIENCE, Prepared, Queues, sole_reviewer
from fipa_negotiation.wire import Json, printable


def list_items(source: Path, everything: bool, output: Output) -> None:
    with Queues(source) as queues:
        items = queues.items(everything)
    for item in items:
        _headline(item, output)
    if not items:
        output.say("There is no item." if everything else "Nothing is waiting for review.")
    output.result({"items": items})


def show(source: Path, name: str, output: Output) -> None:
    with Queues(source) as queues:
        queue, item = queues.find(name)
        thread = queues.thread(queue, item)
    _headline(item, output)
    for offer in item["offers"]:
        worth = f", worth {offer['value']} {item['currency']}" if offer["value"] else ""
        output.say(f"  {offer['counterparty'] or 'at the reserve'}: {show_terms(offer['terms'])}{worth}")
        if "own_terms" in offer:
            output.say(f"    in our own ontology, which --set does not take: {show_terms(offer['own_terms'])}")
    if ruling := item["ruling"]:
        output.say(f"  Ruled by {ruling['reviewer']} at {ruling['time']}. {ruling['note']}".rstrip())
    elif item["status"] == "pending":
        output.say(
            f"  {effect_of('approve', item['code'])}", " It takes the principal's key." * item["needs_principal"]
        )
        output.say(f"  {effect_of('reject', item['code'])}")
    output.say()
    for entry in thread:
        output.say((f"{entry['entry']:>5} {entry['time']} ", "dim"), f"{entry['kind']:<12}{entry['text']}")
    output.result(item | {"thread": thread})


def _headline(item: Json, output: Output) -> None:
    reference = f", reference {item['reference']}" if item.get("reference") else ""
    state = item["status"], "yellow" if item["status"] == "pending" else "dim"
    output.say((item["id"], "bold"), "  ", state, f"  {item['raised']}  {item['party']}{reference}")
    output.say(f"  [{item['code']}] {item['cause']}")
    if plain := item.get("plain"):
        output.say((f"  A deal with {' or '.join(plain)} will be in plain FIPA, and not signed by them.", "yellow"))
    if queued := item["queued"]:
        output.say((f"  A ruling by {queued['reviewer']} to {queued['verdict']} waits for the agent.", "yellow"))


def wish(verdict: Verdict, item: str, reviewer: str | None, note: str, terms: list[str]) -> Ruling:
    if reviewer is None:
        with suppress(KeyError, OSError):
            reviewer = getpass.getuser()
    if not (reviewer or "").strip():
        raise InputError("missing-option", "the journal records who ruled", "Add --reviewer.")
    amended = dict(read_pairs(terms, "--set"))
    return Ruling(item=item, verdict=verdict, reviewer=printable(reviewer or ""), note=printable(note), amended=amended)


def rule(source: Path, wished: Ruling, key: Path | None, bus: str | None, output: Output) -> None:
    if source.is_dir():
        with sole_reviewer(source):
            _play_on(source, wished, key, bus, output)
        return
    if bus is not None:
        raise InputError("bad-value", "only a run is resumed on a bus", "Leave it out.", field="--bus")
    with Queues(source) as queues:
        prepared = _prepare(queues, wished, key, output)
        taken = post.await_answer(queues.store, prepared.queue.jid, queues.leave(prepared), PATIENCE) is not None
        waits = "as soon as it can" if queues.running() else "when it is next started"
    output.say(f"The agent has taken the ruling on {wished.item}." if taken else f"The agent will take it {waits}.")
    output.result({"item": wished.item, "negotiation": prepared.item["negotiation"], "taken": taken})


def _prepare(queues: Queues, wished: Ruling, key: Path | None, output: Output) -> Prepared:
    prepared = queues.prepare(wished, read_key(key) if key else None)
    for line in prepared.signed:
        output.say(line)
    for earlier in queues.recall(prepared):
        output.say(f"This replaces the ruling by {earlier.get('reviewer')} to {earlier.get('verdict')}.")
    return prepared


def _play_on(source: Path, wished: Ruling, key: Path | None, bus: str | None, output: Output) -> None:
    from fipa_negotiation.cli.live import Live
    from fipa_negotiation.runtime.blocking import run_blocking
    from fipa_negotiation.scenario.run import play_on
    from fipa_negotiation.scenario.stage import Stage

    stage = Stage._reopen(source, bus)  # First, so that nothing is signed for a run that cannot go on.
    with Queues(source) as queues:
        prepared = _prepare(queues, wished, key, output)
    live = Live(stage, stage._bus.name, output)
    result = run_blocking(play_on(stage, prepared.queue.name, prepared.ruling, live.see))
    live.conclude(result)
    output.result({"item": wished.item} | result.to_json())
