"""A protocol is a table: in this state, this role may make this move, which leads to that state.

A table describes one link, between the initiator and one responder. It checks what we send and
what we receive, and draws the diagram.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from fipa_negotiation.errors import CheckError

Side = Literal["initiator", "responder"]
Rows = Mapping[tuple[str, Side], Mapping[str, str]]

START, ENDED, AGREED = "start", "ended", "agreed"
LEAVE = {"withdraw": ENDED}


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows

    def allows(self, state: str, side: Side, act: str) -> bool:
        return act in self.rows.get((state, side), ())

    def advance(self, state: str, side: Side, act: str) -> str:
        try:
            return self.rows[state, side][act]
        except KeyError:
            allowed = self.rows.get((state, side))
        fix = f"Send one of: {', '.join(allowed)}." if allowed else "Wait, or open another conversation."
        raise CheckError("illegal-move", f"the {side} cannot send {act!r} in state {state!r}", fix)

    def final(self, state: str) -> bool:
        return (state, "initiator") not in self.rows and (state, "responder") not in self.rows

    def moves(self) -> Iterator[tuple[str, Side, str, str]]:
        for (state, side), allowed in self.rows.items():
            yield from ((state, side, act, target) for act, target in allowed.items())

    def mermaid(self) -> str:
        """The diagram, less `withdraw`, which nearly every state allows."""
        edges = (
            f"{state.replace('-', '_')} --> {target.replace('-', '_')}: {side} {act}"
            for state, side, act, target in self.moves()
            if act != "withdraw"
        )
        return "\n  ".join(["stateDiagram-v2", *edges])


def commit_rows(*, committed: str, aborted: str) -> Rows:
    """The two-phase commit that every protocol enters at `agreed`.

    Once prepare is out the initiator owes a decision, and after a yes vote the responder owes its
    patience: those are the states in which each may not withdraw.
    """
    return {
        (AGREED, "initiator"): {"prepare": "preparing"} | LEAVE,
        (AGREED, "responder"): LEAVE,
        ("preparing", "initiator"): {"decide-abort": "aborting"},
        ("preparing", "responder"): {"vote-yes": "prepared", "vote-no": "declined"} | LEAVE,
        ("prepared", "initiator"): {"decide-commit": "committing", "decide-abort": "aborting", "status": ENDED},
        ("declined", "initiator"): {"decide-abort": "aborting"},
        ("declined", "responder"): LEAVE,
        ("committing", "responder"): {"ack": committed},
        ("aborting", "initiator"): LEAVE,
        ("aborting", "responder"): {"ack": aborted} | LEAVE,
    }
