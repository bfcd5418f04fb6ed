"""The initiator's side of the two-phase commit.

The transaction id is journalled before anyone is asked, and the decision before anyone is told. It
commits only on a yes from every party, itself included.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from fipa_negotiation.acl.content import Ack, Decided, Prepare, Voted
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.link import Commit, Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import CastVotes, Checked, Draw, Drawn, Settle, SignDecision, Signed

SHARED_BYTES = 100_000  # For all guests' tokens, or all their votes, in one message of a meeting.
_TIMER = "commit"


@dataclass(slots=True)
class _Branch:
    """One link's part in the transaction."""

    deal: Deal
    prepare: Move
    token: Chain | None
    """What the other guests were told that it votes under."""
    vote: Move | None = None


class Coordinator(Commit):
    def __init__(self, party: Party, roster: Mapping[str, Chain] | None = None) -> None:
        """With the `roster` of a meeting, all links share one deal. Otherwise each has its own."""
        self._party, self._roster = party, roster
        self._phase: Literal["idle", "drawing", "voting", "deciding", "settling", "unwinding"] = "idle"
        self._links: list[Link] = []
        self._branches: dict[Link, _Branch] = {}
        self._failed: list[Link] = []
        self._silent: list[Link] = []
        self._own: Checked | None = None
        self._transaction = ""

    @property
    def busy(self) -> bool:
        return self._phase != "idle"

    @property
    def transaction(self) -> str | None:
        return None if self._phase in ("idle", "drawing") else self._transaction

    def undecided(self, transaction: str) -> bool:
        return self._phase in ("voting", "deciding") and transaction == self._transaction

    def begin(self, links: list[Link]) -> None:
        """Commit the agreed terms of all these links, or of none."""
        self._phase, self._links, self._branches, self._own = "drawing", links, {}, None
        self._failed, self._silent = [], []
        self._party.ask(Draw(len(links) + 1), self._prepare)

    def check(self, link: Link, move: Move) -> None:
        content = move.content
        assert isinstance(content, Voted | Ack)
        if content.transaction != self._transaction:
            raise CheckError("wrong-transaction", "it names another transaction than the one under way")
        if isinstance(content, Voted):
            branch = self._branches[link]
            self._party.notary.check_vote(move, content, branch.deal, branch.prepare)

    def receive(self, link: Link, move: Move) -> None:
        if isinstance(move.content, Voted):
            self._branches[link].vote = move
            if not move.content.yes or self._unfit_to_pass_on(link, move.token, move.content.vote):
                self._failed.append(link)
        self._advance()

    def interrupt(self, link: Link | None) -> None:
        if link in self._links and self._phase in ("drawing", "voting"):
            self._failed.append(link)
        if link in self._links:
            self._silent.append(link)
        self._advance()

    def has_lapsed(self, link: Link) -> bool:
        """Whether its consent has run out. A signed vote never does."""
        return False

    def _prepare(self, drawn: Drawn) -> None:
        party = self._party
        if self._failed or party.leaving:
            self._phase = "idle"
            party.aborted(None, self._failed)
            return
        self._phase, self._transaction = "voting", f"{party.setup.conversation}/{drawn.salts[0][:16]}"
        shared = None if self._roster is None else party.make_deal(self._links[0], drawn.salts[1])
        for link, salt in zip(self._links, drawn.salts[1:], strict=True):
            deal = shared or party.make_deal(link, salt)
            prepare = Prepare(self._transaction, deal.hash, deal.salt, self._renewed_beside(link) or None)
            self._branches[link] = _Branch(deal, party.send(link, prepare), link.token)
        prepares = [branch.prepare for branch in self._branches.values()]
        deals = self.deals()
        party.ask(CastVotes(self._transaction, deals, prepares, party.review.waived_among(deals)), self._own_vote)
        party.wake(_TIMER, party.now + party.rules.reply_timeout, self._votes_overdue)

    def _renewed_beside(self, link: Link) -> dict[str, tuple[str, ...]]:
        roster, others = self._roster or {}, (other.token for other in self._links if other is not link)
        return {one.agent: one.tokens for one in others if one and roster and one.id != roster[one.agent].id}

    def _unfit_to_pass_on(self, link: Link, token: Chain | None, vote: str) -> bool:
        """A yes that the other guests could not be shown counts as a no, since they would stay in doubt."""
        if self._roster is None or len(self._links) == 1:
            return False
        if len(vote) > SHARED_BYTES // len(self._links):
            self._party.note_exception("too-large", f"the vote of {link.peer} is too long to pass on")
            return True
        announced = self._branches[link].token
        return bool(token and announced and token.id != announced.id)

    def deals(self) -> list[Deal]:
        return list(dict.fromkeys(branch.deal for branch in self._branches.values()))

    def _own_vote(self, checked: Checked) -> None:
        self._own = checked
        self._advance()

    def _votes_overdue(self) -> None:
        for link in [link for link in self._links if link.state == "preparing"]:
            self._party.note_exception("timeout", f"{link.peer} did not vote in time")
            self.interrupt(link)

    def _advance(self) -> None:
        party = self._party
        if self._phase == "voting":
            self._failed += filter(self.has_lapsed, self._links)
        if self._phase == "voting" and self._own is not None:
            abort = bool(self._failed or self._own.objection or party.leaving)
            if abort or all(link.state == "prepared" for link in self._links):
                self._phase = "deciding"
                party.disarm(_TIMER)
                party.ask(SignDecision(self._transaction, not abort, self.deals()), self._announce)
        elif self._phase == "unwinding":
            for link in self._links if party.leaving else self._silent:
                if link.state == "aborting":
                    party.withdraw(link, party.leaving or "aborted")
            if not any(link.state == "aborting" for link in self._links):
                assert self._own is not None
                self._phase = "idle"
                party.disarm(_TIMER)
                party.aborted(self._own.objection, self._failed)

    def _announce(self, signed: Signed) -> None:
        party = self._party
        assert self._own is not None
        self._phase = "settling"
        if signed.commit:
            for deal, own_vote in zip(self.deals(), self._own.votes, strict=True):
                self.announce_commit(deal, own_vote, signed.decision)
        else:
            for link in self._branches:
                if not party.table.final(link.state):
                    party.send(link, Decided(self._transaction, False, signed.decision))
            party.note_abort(self._own.objection, self._failed)
        settle = Settle(self._transaction, signed.commit, self.deals(), signed.decision)
        party.settle(settle, lambda _: self._settled(signed.commit))

    def announce_commit(self, deal: Deal, own_vote: str, decision: str) -> None:
        party, cast = self._party, {}
        for link, branch in self._branches.items():
            if branch.deal is deal:
                assert branch.vote and isinstance(branch.vote.content, Voted)
                cast[link] = branch.vote.token, branch.vote.content.vote
        for link in cast:
            others = (vote for other, (_, vote) in cast.items() if other is not link)
            party.send(link, Decided(self._transaction, True, decision, (own_vote, *others)))
        party.keep(party.notary.certify(deal, cast.values(), own_vote, decision))

    def _settled(self, commit: bool) -> None:
        party = self._party
        if commit:
            # The links stay open until each acknowledges, and delivery resends the decision till then.
            self._phase = "idle"
            party.committed()
        else:
            self._phase = "unwinding"
            party.wake(_TIMER, party.now + party.rules.reply_timeout, self._acks_overdue)
            self._advance()

    def _acks_overdue(self) -> None:
        self._silent = list(self._links)
        self._advance()
