"""Shows a run as it happens, from its parties' journal entries. While people play, it shows only what they may know."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

from fipa_negotiation.audit.narrate import narrate_content, read_payload, show_terms
from fipa_negotiation.audit.screening import narrate_answer
from fipa_negotiation.cli.output import Output
from fipa_negotiation.directory.search import PROTOCOL as DIRECTORY
from fipa_negotiation.display.cells import counted
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.protocols.catalog import MEETINGS
from fipa_negotiation.scenario.outcome import RunResult
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import Json

_STYLES = {"accept": "green", "commit": "green", "defer": "yellow", "reject": "red", "withdraw": "red"}
_PUBLIC = ("cfp", "propose", "counter", "accept", "reject", "defer")
HEADLINES = {
    "committed": ("Committed", "bold green"),
    "no-deal": ("No deal", "bold"),
    "deferred": ("Deferred", "bold yellow"),
    "aborted": ("Aborted", "bold red"),
    "in-doubt": ("In doubt", "bold red"),
}


class Live:
    def __init__(self, stage: Stage, bus: str, output: Output) -> None:
        self._stage, self._scenario, self._output = stage, stage._scenario, output
        self._width = max(len(name) for name in self._scenario.cast)
        self._last: dict[tuple[str, str], Json] = {}
        self._said: tuple[str, Json] | None = None
        self._humans = frozenset(stage._humans)
        self._aside: Callable[[], AbstractContextManager[None]] = nullcontext
        parties = ", ".join(self._scenario.parties)
        output.say((self._scenario.name, "bold"), f": {self._scenario.protocol} between {parties}, on the {bus} bus\n")
        if self._humans:
            from fipa_negotiation.cli.terminal import Terminal

            terminal = Terminal(output)
            stage._terminal, self._aside = terminal.seats, terminal.aside
            output.say(f"You play {' and '.join(stage._humans)}, and see only what is sent to or by you.\n")

    @cached_property
    def _names(self) -> dict[str, str]:
        return {self._stage.jid(name): name for name in self._scenario.cast}

    def _name(self, jid: str) -> str:
        return self._names.get(jid, jid)

    def _shown(self, *parties: str) -> bool:
        return not self._humans or not self._humans.isdisjoint(parties)

    def _say(self, *parts: str | tuple[str, str]) -> None:
        with self._aside():
            self._output.say(*parts)

    def see(self, party: str, draft: Draft) -> None:
        for line in narrate_answer(draft, self._name) if self._shown(party) else ():
            self._say(f"{party:>{self._width}} ", (line, "magenta"))
        if draft.jws is None or draft.kind not in ("sent", "control", "hello", "enquiry"):
            return
        payload = read_payload(draft.jws)
        sender, receiver, act = (
            self._name(payload["sender"]),
            self._name(payload["receiver"]),
            payload["performative"],
        )
        if draft.kind == "hello" and sender == party:
            return  # It is shown when the other side has verified it.
        if draft.kind == "enquiry" and (sender, payload["protocol"]) != (party, DIRECTORY):
            return
        if self._scenario.protocol in MEETINGS and (act in _PUBLIC or act == "inform"):
            if not self._is_news(payload):
                return
            receiver = "all"
        elif not self._shown(sender, receiver):
            return
        text = narrate_content(payload, self._name, self._last.get((sender, receiver)))
        if act in ("propose", "counter"):
            self._last[sender, receiver] = payload["content"]["terms"]
        text, wants, reasons = (f"{text}, verified" if act == "hello" else text).partition("; wants ")
        route = f"{sender:>{self._width}} -> {receiver:<{self._width}}  "
        self._say(route, (f"{act:<9}", _STYLES.get(act, "cyan")), " ", text, (wants + reasons, "dim"))

    def _is_news(self, payload: Json) -> bool:
        """A meeting is shown as its members hear it: each move once, without the chair's relays and turns."""
        step, said = payload["content"].get("step"), (payload["sender"], payload["content"])
        news, self._said = step not in ("relay", "turn", "pass") and said != self._said, said
        return news

    def conclude(self, result: RunResult) -> None:
        say = self._output.say
        say()
        goes_on = result.outcome == "deferred"  # The others' secrets then still matter.
        for incident in (one for one in result.incidents if not goes_on or self._shown(one.party)):
            say((f"{incident.kind} at {incident.party}: ", "yellow"), f"[{incident.code}] {incident.cause}")
        rounds = counted(result.rounds, "round")
        say(HEADLINES[result.outcome], f" after {rounds} and {result.messages} messages: {result.reason}.")
        for deal in result.deals:
            worth = "" if deal.value is None else f", worth {deal.value:f} {deal.currency}"
            between = f"{', '.join(deal.parties[:-1])} and {deal.parties[-1]}"
            say(f"\nDeal between {between}{worth}", f"; work {deal.work}" if deal.work else "")
            for term, value in spell_terms(deal.terms).items():
                say(f"  {show_terms({term.ljust(max(map(len, deal.terms)) + 1): value})}")
            if judged := deal.fairness:
                short = ", ".join(self._name(jid) for jid, met in judged.individually_rational.items() if not met)
                rational = f"not individually rational for {short}" if short else "individually rational for all"
                efficient = "Pareto-efficient" if judged.pareto_efficient else "not Pareto-efficient"
                say(f"{judged.referee} certifies that it is {rational}, and {efficient}.")
        say()
        if utilities := [f"{n} {u:.3f}" for n, u in result.utilities.items() if not goes_on or self._shown(n)]:
            say("Utility: ", ", ".join(utilities))
        for name, usage in result.usage.items():
            if not goes_on or self._shown(name):
                used = Usage(**usage)
                say("Model:   ", (f"for {name}, {used}", "bold red" if used.complaint else ""))
        folder = shlex.quote(str(self._stage.run_dir))
        say("Record:  ", str(self._stage.run_dir))
        for item in (incident.item for incident in result.incidents if result.outcome == "deferred" and incident.item):
            say("Review:  ", (f"{_own_command()} review show {folder} {item}", "bold"))
        say("Verify:  ", (f"{_own_command()} audit verify {folder}", "bold"))
        side = f" --party {shlex.quote(self._stage._humans[0])}" if goes_on and self._humans else ""
        say("Report:  ", (f"{_own_command()} report {folder}{side}", "bold"))


def _own_command() -> str:
    """How to call this program again from the same shell, where its environment may not be active."""
    script = sys.argv[0]
    if os.path.basename(script) != "fipa-negotiation":
        return f"{shlex.quote(sys.executable)} -m fipa_negotiation"
    found = shutil.which("fipa-negotiation")
    return "fipa-negotiation" if found and os.path.samefile(found, script) else shlex.quote(script)
