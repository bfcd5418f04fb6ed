"""A participant for agents in child processes. It stops at a chosen point of a commit, so that a test can strike there.

It waits for as long as the file `stall-POINT` exists in its folder, and says so by making `stalled`.
"""

import time
from pathlib import Path

from fipa_negotiation import Ledger
from fipa_negotiation.commitment.approver import Approver


class Stalling(Ledger):
    def __init__(self, folder):
        self.folder = Path(folder)
        super().__init__(self.folder / "ledger.db")
        decide = Approver.decide

        def decide_and_stall(*arguments):
            decision = decide(*arguments)
            self.stall("decide")
            return decision

        Approver.decide = decide_and_stall

    def stall(self, point):
        while (self.folder / f"stall-{point}").exists():
            (self.folder / "stalled").touch()
            time.sleep(0.02)

    def prepare(self, transaction):
        vote = super().prepare(transaction) and not (self.folder / "veto").exists()
        self.stall("prepare")
        return vote

    def commit(self, transaction):
        super().commit(transaction)
        self.stall("commit")

    def abort(self, transaction):
        self.stall("abort")
        super().abort(transaction)
