"""The responder's side of the two-phase commit.

After a yes vote no timeout aborts. The voter keeps its holds, asks again, and in the end raises a
review item; only the coordinator's signed decision settles the matter. The principal may settle its own
side before that, at its own risk.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from fipa_negotiation.acl.content import Ack, Decided, Prepare, Status, Voted
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.link import Commit, Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import check_same_agent
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import CastVotes, Checked, Objection, Settle, Settled
from fipa_negotiation.protocols.table import ENDED
from fipa_negotiation.protocols.vocabulary import Note, Outcome, Overridden

_TIMER = "commit"
_QUERIES_BEFORE_REVIEW = 2
_LONGEST_PAUSE = 3600


@dataclass(slots=True)
class _Attempt:
    transaction: str
    link: Link
    deal: Deal
    prepare: Move
    cosigners: list[Chain]
    own: Checked | None = None
    sent_yes: bool = False
    decision: str | None = None
    commit: bool = False
    queries: int = 0
    settling: bool = False
    disputed: bool = False
    held: bool = False
    """We sent no yes, but our approver does not take our word for that."""
    override: bool | None = None
    proof: Certificate | None = None
    """What the last sound commit decision came with."""


class Voter(Commit):
    _checked: _Attempt
    """What `check` made of the prepare that `receive` is about to be given."""

    def __init__(self, party: Party, roster: Mapping[str, Chain] = MappingProxyType({})) -> None:
        """`roster` has the chains of the other guests, where a deal is among several parties."""
        self._party, self._roster = party, roster
        self._attempts: dict[str, _Attempt] = {}
        self._open: _Attempt | None = None
        self._overruled = 0

    @property
    def busy(self) -> bool:
        return self._open is not None or self._overruled > 0

    @property
    def transaction(self) -> str | None:
        return self._open.transaction if self._open else None

    def aborted_after_yes(self) -> dict[str, Chain]:
        attempts = self._attempts.values()
        return {a.transaction: a.prepare.token for a in attempts if a.sent_yes and not a.commit and a.prepare.token}

    def check(self, link: Link, move: Move) -> None:
        content = move.content
        if isinstance(content, Prepare):
            self._checked = self._check_prepare(link, move, content)
            return
        assert isinstance(content, Decided | Status)
        if self._open is None or content.transaction != self._open.transaction:
            raise CheckError("wrong-transaction", "it names another transaction than the one under way")
        self._check_decision(self._open, content)

    def receive(self, link: Link, move: Move) -> None:
        party, content = self._party, move.content
        if isinstance(content, Prepare):
            party.disarm("reply", "deadline")
            attempt = self._checked
            self._open = self._attempts[attempt.transaction] = attempt
            deals = [attempt.deal]
            waived = party.review.waived_among(deals)
            party.ask(CastVotes(attempt.transaction, deals, [move], waived, attempt.cosigners), self._vote)
            return
        assert self._open and isinstance(content, Decided | Status)
        self._open.decision = content.decision
        if isinstance(content, Decided) and content.commit:
            self._take_commit(self._open)
        self._settle()

    def interrupt(self, link: Link | None) -> None:
        if (attempt := self._open) is not None:
            self._party.withdraw(attempt.link, self._party.leaving or "aborted")
            self._settle()

    def intercepts(self, link: Link, move: Move) -> bool:
        content = move.content
        if not isinstance(content, Decided | Status) or (attempt := self._attempts.get(content.transaction)) is None:
            return False
        if attempt is self._open and attempt.decision is None and self._party.table.final(link.state):
            self._check_decision(attempt, content)  # We left without a yes, and may need it to free our hold.
            attempt.decision = content.decision
            self._settle()
            return True
        if isinstance(content, Status) and (attempt.decision is not None or attempt is not self._open):
            raise CheckError("stale", "the transaction is settled")
        if (
            isinstance(content, Status)
            or attempt.decision is None
            or attempt.commit == content.commit
            or attempt.disputed
        ):
            return False
        self._check_decision(attempt, content)
        self._dispute(attempt, content)
        return True

    def check_override(self, override: Overridden) -> None:
        attempt = self._open
        waiting = attempt and attempt.queries and attempt.decision is None and attempt.override is None
        if not waiting or attempt is None or attempt.transaction != override.transaction:
            return super().check_override(override)
        if override.commit and not attempt.sent_yes:
            raise CheckError("not-agreed", "we did not vote for this deal", "Reject the item, to release the hold.")
        return None

    def override(self, override: Overridden) -> None:
        """Settle our own side now, and go on asking what the coordinator decided."""
        self.check_override(override)
        party, attempt = self._party, self._open
        assert attempt is not None

        def applied(_: Settled) -> None:
            attempt.settling = False
            verb: Outcome = "committed" if override.commit else "aborted"
            party.report(verb, f"our principal {verb} it without the coordinator's decision")
            party.wake("override", party.now + party.rules.max_wait if attempt.sent_yes else party.now, give_up)
            self._settle()

        def give_up() -> None:
            self._open, attempt.link.state = None, ENDED
            party.disarm(_TIMER)

        attempt.override, attempt.settling, party.leaving = override.commit, True, party.leaving or "aborted"
        if override.commit:
            party.deals[attempt.deal.hash] = attempt.deal
        party.settle(Settle(attempt.transaction, override.commit, [attempt.deal], override.jws), applied)

    def _dispute(self, attempt: _Attempt, content: Decided) -> None:
        attempt.disputed = True
        party, cause = self._party, f"{attempt.link.peer} signed both a commit and an abort; the commit stands"
        evidence = [attempt.decision, content.decision]
        party.emit(Note("misconduct", {"code": "conflicting-decisions", "cause": cause, "evidence": evidence}))
        self._note_review(attempt, "conflicting-decisions", cause)
        if content.commit:
            attempt.decision = content.decision
            self._take_commit(attempt)
            if not attempt.settling or attempt is not self._open:
                self._overrule(attempt)

    def _note_review(self, attempt: _Attempt, code: str, cause: str) -> None:
        self._party.note_review(Objection(code, cause), {attempt.link.peer: attempt.deal.terms}, attempt.transaction)

    def _check_prepare(self, link: Link, move: Move, prepare: Prepare) -> _Attempt:
        transaction = prepare.transaction
        if transaction in self._attempts or not transaction.startswith(f"{self._party.setup.conversation}/"):
            raise CheckError("wrong-transaction", "the id is used or foreign", "Draw a fresh id for each attempt.")
        if link.agreed is None:
            raise CheckError("illegal-move", "we have agreed to nothing that could be prepared")
        if prepare.deal != (deal := self._party.make_deal(link, prepare.salt)).hash:
            raise CheckError("terms-changed", "the deal's hash is not that of the agreed terms")
        return _Attempt(transaction, link, deal, move, self._cosigners(deal, prepare))

    def _cosigners(self, deal: Deal, prepare: Prepare) -> list[Chain]:
        """The only chains under which the other guests' votes will count. Our own vote vouches for them."""
        chains = {jid: self._roster[jid] for jid in deal.parties if jid in self._roster}
        for jid, tokens in (prepare.tokens or {}).items():
            if jid not in chains:
                raise CheckError("malformed", "it gives a token for one who is no other guest of the deal")
            if chain := self._party.notary.read_chain(jid, tokens):
                check_same_agent(jid, chain, self._roster)
                chains[jid] = chain
        return list(chains.values())

    def _check_decision(self, attempt: _Attempt, content: Decided | Status) -> None:
        notary = self._party.notary
        if isinstance(content, Decided) and content.commit:
            if not attempt.sent_yes or attempt.own is None:
                raise CheckError("bad-decision", "it commits a deal that we did not vote for")
            own_vote = attempt.own.votes[0]
            attempt.proof = notary.check_commit(attempt.deal, attempt.prepare, own_vote, content, attempt.cosigners)
        elif isinstance(content, Decided) and content.votes:
            raise CheckError("bad-decision", "an abort carries no votes")
        else:
            notary.check_abort(attempt.prepare, attempt.transaction, content.decision or "")

    def _take_commit(self, attempt: _Attempt) -> None:
        assert attempt.proof is not None
        attempt.commit = True
        self._party.keep(attempt.proof)

    def _vote(self, checked: Checked) -> None:
        party, attempt = self._party, self._open
        assert attempt is not None
        attempt.own = checked
        if attempt.link.state == "preparing":
            attempt.sent_yes = checked.objection is None
            party.send(attempt.link, Voted(attempt.transaction, attempt.sent_yes, checked.votes[0]))
            party.wake(_TIMER, party.now + party.rules.reply_timeout, self._decision_overdue)
        self._settle()

    def _decision_overdue(self) -> None:
        party, attempt = self._party, self._open
        assert attempt is not None
        if not attempt.sent_yes and not attempt.held:
            party.withdraw(attempt.link, "timeout")
            self._settle()
            return
        attempt.queries += 1
        party.emit(Move(party.setup.me, attempt.link.peer, Status(attempt.transaction)))
        if attempt.queries == _QUERIES_BEFORE_REVIEW and attempt.override is None:
            stake = "we voted yes" if attempt.sent_yes else "our approver holds budget"
            self._note_review(attempt, "in-doubt", cause := f"{stake}, and {attempt.link.peer} has sent no decision")
            party.report("in-doubt" if attempt.sent_yes else "aborted", cause)
        pause = party.rules.reply_timeout * 2 ** min(attempt.queries - 1, 20)
        party.wake(_TIMER, party.now + min(pause, _LONGEST_PAUSE), self._decision_overdue)

    def _settle(self) -> None:
        """Start phase two, if our own side has answered and the outcome is certain."""
        party, attempt = self._party, self._open
        assert attempt is not None
        left = not attempt.sent_yes and not attempt.held and party.table.final(attempt.link.state)
        if not (left or attempt.decision is not None) or attempt.own is None or attempt.settling:
            return
        attempt.settling = True
        party.disarm(_TIMER, "override")
        if attempt.override not in (None, attempt.commit):
            decided = "committed, and that stands" if attempt.commit else "aborted, so our side alone has the deal"
            self._note_review(
                attempt, "wrong-override", f"against our principal's override, {attempt.link.peer} {decided}"
            )
        if attempt.override and not attempt.commit:  # A commit is never rolled back.
            self._settled(attempt, False, Settled())
        else:
            settle = Settle(attempt.transaction, attempt.commit, [attempt.deal], attempt.decision)
            party.settle(settle, lambda settled: self._settled(attempt, settle.commit, settled))

    def _settled(self, attempt: _Attempt, commit: bool, settled: Settled) -> None:
        party = self._party
        assert attempt.own is not None
        if settled.held:
            attempt.held, attempt.settling = True, False
            (self._decision_overdue if attempt.decision is None else self._settle)()
            return
        self._open = None
        if attempt.link.state in ("committing", "aborting"):
            party.send(attempt.link, Ack(attempt.transaction))
        if attempt.commit != commit:
            self._overrule(attempt)
        elif commit:
            party.committed()
        elif not self.busy:
            party.note_abort(attempt.own.objection, [])
            party.aborted(attempt.own.objection, [])

    def _overrule(self, attempt: _Attempt) -> None:
        """Apply a commit that came after its own abort, and have no more to do with that coordinator."""

        def applied(_: Settled) -> None:
            self._overruled -= 1
            self._party.report("committed", "the coordinator signed conflicting decisions, and the commit stands")
            self._party.leave("misconduct")

        self._overruled += 1
        self._party.settle(Settle(attempt.transaction, True, [attempt.deal], attempt.decision), applied)
