"""Challenges that got no answer. Each is a failure, unless our own link turns out to have been down.

A dead link shows only when we have logged in again, which no bidder can bring about. Any answer that comes before
that shows that the link was up.
"""

from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.proofs import records


class Silences:
    def __init__(self) -> None:
        self._doubted: dict[str, tuple[str, str, int]] = {}
        """By nonce: the subject, the task, and how often we had logged in when it was set."""

    def note(self, nonce: str, subject: str, task: str, logins: int) -> None:
        self._doubted[nonce] = subject, task, logins

    def excuse(self, node: Node) -> None:
        """Strike from the record those that were set before our latest login."""
        for nonce, (subject, task, logins) in list(self._doubted.items()):
            if logins != node.logins:
                records.forget_trial(node.outbox.journal, subject, task, nonce)
                del self._doubted[nonce]

    def heard(self, node: Node, now: float) -> None:
        self.excuse(node)
        self._doubted.clear()
