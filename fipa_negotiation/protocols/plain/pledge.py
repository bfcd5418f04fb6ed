"""A seller's commit with a plain buyer, which has no coordinator but the seller itself.

Its own side prepares before the proposal leaves. From then on only the buyer's answer or a lapse decides.
"""

from collections.abc import Callable
from typing import Literal

from fipa_negotiation.acl.content import Prepare
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.protocols.contract_net import WORKING
from fipa_negotiation.protocols.link import Commit, Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.plain.unsigned import keep_unsigned
from fipa_negotiation.protocols.questions import CastVotes, Checked, Draw, Drawn, Settle, SignDecision, Signed


class Pledge(Commit):
    _link: Link
    _deal: Deal
    _own: Checked

    def __init__(self, party: Party, propose: Callable[[Link], None]) -> None:
        self._party, self._propose = party, propose
        self._phase: Literal["idle", "preparing", "proposed", "accepted", "ending"] = "idle"
        self._transaction: str | None = None

    @property
    def busy(self) -> bool:
        return self._phase != "idle"

    @property
    def transaction(self) -> str | None:
        return self._transaction

    @property
    def promised(self) -> bool:
        return self._phase in ("proposed", "accepted")

    def begin(self, link: Link) -> None:
        """Prepare the link's `agreed` terms."""
        self._phase, self._link = "preparing", link
        self._party.ask(Draw(2), self._prepare)

    def accept(self) -> None:
        self._decide(commit=True)

    def interrupt(self, link: Link | None) -> None:
        party = self._party
        if self._phase == "preparing":
            party.withdraw(self._link, party.leaving or "aborted")
        elif self._phase == "proposed" and party.table.final(self._link.state):
            self._decide(commit=False)

    def check(self, link: Link, move: Move) -> None:
        raise AssertionError("a plain buyer has no part in the commit")

    receive = check

    def _prepare(self, drawn: Drawn) -> None:
        party = self._party
        self._transaction = name = f"{party.setup.conversation}/{drawn.salts[0][:16]}"
        self._deal = deal = party.make_deal(self._link, drawn.salts[1])
        # It is never sent. It names the token whose approver decides, which is our own.
        party.emit(prepare := Move(party.setup.me, self._link.peer, Prepare(name, deal.hash, deal.salt)))
        party.ask(CastVotes(name, [deal], [prepare], party.review.waived_among([deal])), self._voted)

    def _voted(self, checked: Checked) -> None:
        self._own = checked
        if checked.objection or self._party.table.final(self._link.state):
            self._decide(commit=False)
        else:
            self._phase = "proposed"
            self._propose(self._link)

    def _decide(self, *, commit: bool) -> None:
        assert self._transaction is not None
        self._phase = "accepted" if commit else "ending"
        self._party.disarm("reply")
        self._party.ask(SignDecision(self._transaction, commit, [self._deal]), self._settle)

    def _settle(self, signed: Signed) -> None:
        party = self._party
        assert self._transaction is not None
        if signed.commit:
            self._link.state = WORKING
            keep_unsigned(party, self._deal, self._own.votes[0], signed.decision)
        elif self._phase == "accepted":
            party.note_exception("aborted", "our approver would not commit the accepted proposal")
            party.withdraw(self._link, "aborted")
        self._phase = "ending"
        settle = Settle(self._transaction, signed.commit, [self._deal], signed.decision)
        party.settle(settle, lambda _: self._settled(signed.commit))

    def _settled(self, commit: bool) -> None:
        self._phase, self._transaction = "idle", None
        if commit:
            self._party.committed()
        else:
            self._party.aborted(self._own.objection, [])
