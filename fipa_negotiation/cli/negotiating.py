"""The work of `negotiate`. It goes through the agent's store, so it needs no HTTP API."""

import asyncio
import shlex
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fipa_negotiation.audit.narrate import show_terms, show_unsigned
from fipa_negotiation.audit.screening import narrate_verdict
from fipa_negotiation.cli.errands import hand_over, is_running, started
from fipa_negotiation.cli.live import HEADLINES
from fipa_negotiation.cli.output import Output
from fipa_negotiation.cli.terminal import at_terminal
from fipa_negotiation.errors import InputError
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.runtime.blocking import run_blocking
from fipa_negotiation.runtime.cards import Kind, negotiation_id, with_certificates
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import Json


def negotiate(path: Path, instruction: Instruction, key: str | None, wait: bool, output: Output) -> None:
    file = AgentFile.read(path)
    if is_running(file):
        name = _hand_over(file, instruction, key, wait)
    elif wait:
        with at_terminal(path, output, piped=True):
            name = run_blocking(_run_agent(path, instruction, key))
    else:
        raise InputError("not-running", "--no-wait needs a running agent", "Start it with `agent`.", file=str(path))
    with Store(file.store) as store:
        summary = with_certificates(_summary(store, file.jid, name), partial(store.thread, file.jid))
        items = [store.get(file.jid, Kind.REVIEW, item) for item in summary["reviews"]]
    for verdict in summary.get("capability", ()):
        output.say(narrate_verdict(verdict["stage"], verdict, str))
    output.say(
        HEADLINES.get(summary["status"], "Opened"), f": {summary['reason'] or 'it is under way'}. Its id is {name}."
    )
    for deal in summary["deals"]:
        worth = f", worth {deal['value']} {deal['currency']}" if deal["value"] else ""
        others = ", ".join(jid for jid in deal["parties"] if jid != file.jid)
        output.say(f"Deal with {others}{worth}: {show_terms(deal['terms'])}")
        if unsigned := deal.get("unsigned_by"):
            output.say(
                (f"  {show_unsigned(unsigned)}: ", "bold yellow"), "it is in plain FIPA, and has no certificate."
            )
    if "usage" in summary:
        output.say(f"Model: {Usage(**summary['usage'])}")
    for item in items:
        if item and item.pending:
            output.say(f"Review it with: fipa-negotiation review show {shlex.quote(str(path))} {item.key}")
    output.result(summary)


def _summary(store: Store, jid: str, name: str) -> Json:
    card = store.get(jid, Kind.NEGOTIATION, name)
    assert card is not None
    return card.body


def _hand_over(file: AgentFile, instruction: Instruction, key: str | None, wait: bool) -> str:
    order: Json = {"instruction": asdict(instruction), "key": key}
    if instruction.service is not None:
        order |= hand_over(file, order | {"order": "errand", "errand": "find"})
    fix = "With --idempotency-key it is safe to try again."
    name: str = hand_over(file, order | {"order": "negotiate"}, fix)["negotiation"]
    with Store(file.store) as store:
        while wait and _summary(store, file.jid, name)["status"] == "open" and store.running(file.jid):
            time.sleep(0.1)
    return name


async def _run_agent(path: Path, instruction: Instruction, key: str | None) -> str:
    async with started(path) as agent:
        conversation = agent._open(instruction, key, await agent._find(instruction, key))
        name = negotiation_id(conversation)
        try:
            await agent._hosted().until(lambda: (agent._summary(name) or {})["status"] != "open")
        except asyncio.CancelledError:
            if conversation in agent._hosted().actor.node.clerks:
                agent.withdraw(conversation)
            raise
    return name
