"""Puts deals to a party's compliance rules. A rule that fails holds the deal, and never passes it."""

from collections.abc import Sequence
from typing import Any

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.interfaces import Verdict
from fipa_negotiation.errors import brief
from fipa_negotiation.protocols.questions import Objection
from fipa_negotiation.protocols.review import HOLD
from fipa_negotiation.runtime.guard import PluginError, guarded
from fipa_negotiation.wire import printable


async def comply(
    rules: Sequence[tuple[str, Any]], deals: Sequence[Deal], waived: Sequence[str], party: str, timeout: float
) -> Objection | None:
    """A block outranks a hold, since no reviewer could lift it."""
    found: dict[bool, list[tuple[str, str]]] = {True: [], False: []}
    for name, rule in rules:
        for deal in deals:
            verdict, peer = await _judge(rule, deal, party, timeout), next(jid for jid in deal.parties if jid != party)
            if verdict.result == "block" or (verdict.result != "pass" and peer not in waived):
                cause = f"compliance rule {name}: {verdict.reason or verdict.result}"
                found[verdict.result == "block"].append((peer, cause))
    if not (objections := found[True] or found[False]):
        return None
    peers, causes = (tuple(dict.fromkeys(column)) for column in zip(*objections, strict=True))
    return Objection("compliance-block" if found[True] else HOLD, printable("; ".join(causes)), not found[True], peers)


async def _judge(rule: Any, deal: Deal, party: str, timeout: float) -> Verdict:
    try:
        verdict = await guarded(rule.check, deal, party, timeout=timeout)
    except PluginError as error:
        return Verdict("hold", str(error))
    return verdict if isinstance(verdict, Verdict) else Verdict("hold", f"returned {brief(verdict)}, not a Verdict")
