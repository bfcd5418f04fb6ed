"""The responder's side of the two-phase commit.

After a yes vote no timeout aborts. The voter keeps its holds, asks again, and in the end raises a
review item; only the coordinator's signed decision settles the matter.
"""

from dataclasses import dataclass

from fipa_negotiation.acl.content import Ack, Decided, Prepare, Status, Voted
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.party import Commit, Link, Party
from fipa_negotiation.protocols.questions import CastVotes, Checked, Objection, Settle
from fipa_negotiation.protocols.vocabulary import Note

_TIMER = "commit"
_QUERIES_BEFORE_REVIEW = 2
_LONGEST_PAUSE = 3600


@dataclass(slots=True)
class _Attempt:
    transaction: str
    link: Link
    deal: Deal
    prepare: Move
    own: Checked | None = None
    sent_yes: bool = False
    decision: str | None = None
    commit: bool = False
    queries: int = 0
    settling: bool = False
    disputed: bool = False


class Voter(Commit):
    def __init__(self, party: Party) -> None:
        self._party = party
        self._attempts: dict[str, _Attempt] = {}
        self._open: _Attempt | None = None
        self._overruled = 0

    @property
    def busy(self) -> bool:
        return self._open is not None or self._overruled > 0

    def aborted_after_yes(self) -> dict[str, Chain]:
        attempts = self._attempts.values()
        return {a.transaction: a.prepare.token for a in attempts if a.sent_yes and not a.commit and a.prepare.token}

    def check(self, link: Link, move: Move) -> None:
        content = move.content
        if isinstance(content, Prepare):
            self._check_prepare(link, content)
            return
        assert isinstance(content, Decided | Status)
        if self._open is None or content.transaction != self._open.transaction:
            raise CheckError("wrong-transaction", "it names another transaction than the one under way")
        self._check_decision(self._open, content)

    def receive(self, link: Link, move: Move) -> None:
        party, content = self._party, move.content
        if isinstance(content, Prepare):
            party.disarm("reply", "deadline")
            attempt = _Attempt(content.transaction, link, party.make_deal(link, content.salt), move)
            self._open = self._attempts[attempt.transaction] = attempt
            party.ask(CastVotes(attempt.transaction, [attempt.deal], [move]), self._vote)
            return
        assert self._open and isinstance(content, Decided | Status)
        self._open.decision = content.decision
        if isinstance(content, Decided) and content.commit:
            self._take_commit(self._open, content)
        self._settle()

    def interrupt(self, link: Link | None) -> None:
        if (attempt := self._open) is not None:
            self._party.withdraw(attempt.link, self._party.leaving or "aborted")
            self._settle()

    def conflicts(self, link: Link, move: Move) -> bool:
        content = move.content
        if not isinstance(content, Decided) or (attempt := self._attempts.get(content.transaction)) is None:
            return False
        if attempt.decision is None or attempt.commit == content.commit or attempt.disputed:
            return False
        self._check_decision(attempt, content)
        attempt.disputed = True
        party, cause = self._party, f"{link.peer} signed both a commit and an abort; the commit stands"
        evidence = [attempt.decision, content.decision]
        party.emit(Note("misconduct", {"code": "conflicting-decisions", "cause": cause, "evidence": evidence}))
        party.note_review(Objection("conflicting-decisions", cause), attempt.deal.terms)
        if content.commit:
            attempt.decision = content.decision
            self._take_commit(attempt, content)
            if not attempt.settling or attempt is not self._open:
                self._overrule(attempt)
        return True

    def _check_prepare(self, link: Link, prepare: Prepare) -> None:
        transaction = prepare.transaction
        if transaction in self._attempts or not transaction.startswith(f"{self._party.setup.conversation}/"):
            raise CheckError("wrong-transaction", "the id is used or foreign", "Draw a fresh id for each attempt.")
        if prepare.deal != self._party.make_deal(link, prepare.salt).digest:
            raise CheckError("terms-changed", "the deal's hash is not that of the agreed terms")

    def _check_decision(self, attempt: _Attempt, content: Decided | Status) -> None:
        notary = self._party.notary
        if isinstance(content, Decided) and content.commit:
            if not attempt.sent_yes or attempt.own is None:
                raise CheckError("bad-decision", "it commits a deal that we did not vote for")
            notary.check_commit(attempt.deal, attempt.prepare, attempt.own.votes[0], content)
        elif isinstance(content, Decided) and content.votes:
            raise CheckError("bad-decision", "an abort carries no votes")
        else:
            notary.check_abort(attempt.prepare, attempt.transaction, content.decision or "")

    def _take_commit(self, attempt: _Attempt, decided: Decided) -> None:
        assert attempt.own is not None
        attempt.commit = True
        votes = decided.votes[0], attempt.own.votes[0]
        self._party.keep(self._party.notary.certify(attempt.deal, attempt.prepare, *votes, decided.decision))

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
        if not attempt.sent_yes:
            party.withdraw(attempt.link, "timeout")
            self._settle()
            return
        attempt.queries += 1
        party.emit(Move(party.setup.me, attempt.link.peer, Status(attempt.transaction)))
        if attempt.queries == _QUERIES_BEFORE_REVIEW:
            cause = f"we voted yes, and {attempt.link.peer} has sent no decision"
            party.note_review(Objection("in-doubt", cause), attempt.deal.terms)
            party.report("in-doubt", cause)
        pause = party.rules.reply_timeout * 2 ** min(attempt.queries - 1, 20)
        party.wake(_TIMER, party.now + min(pause, _LONGEST_PAUSE), self._decision_overdue)

    def _settle(self) -> None:
        """Start phase two, if our own side has answered and the outcome is certain."""
        party, attempt = self._party, self._open
        assert attempt is not None
        certain = attempt.decision is not None or (not attempt.sent_yes and party.table.final(attempt.link.state))
        if certain and attempt.own is not None and not attempt.settling:
            attempt.settling = True
            party.disarm(_TIMER)
            settle = Settle(attempt.transaction, attempt.commit, [attempt.deal], attempt.decision)
            party.settle(settle, lambda: self._settled(attempt, settle.commit))

    def _settled(self, attempt: _Attempt, commit: bool) -> None:
        party = self._party
        assert attempt.own is not None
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

        def applied() -> None:
            self._overruled -= 1
            self._party.report("committed", "the coordinator signed conflicting decisions, and the commit stands")
            self._party.leave("misconduct")

        self._overruled += 1
        self._party.settle(Settle(attempt.transaction, True, [attempt.deal], attempt.decision), applied)
