"""A member's own turn in a meeting: it asks the strategy, holds the answer to its authority, and moves.

The order of checks on an offer is that of alternating offers: defer on scope, then counter on bounds.
"""

from collections.abc import Collection

from fipa_negotiation.acl.content import Accept, Counter, Defer, Pass, Propose, Reject, Resume
from fipa_negotiation.ontology.ranges import pinned
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.protocols.conduct import Conduct
from fipa_negotiation.protocols.member import Member
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.protocols.questions import Chosen, Mediate, Objection, TakeTurn, out_of_scope
from fipa_negotiation.protocols.review import Offers


class Speaker:
    def __init__(self, member: Member) -> None:
        self._member, self.conduct = member, Conduct(member)
        self._released: Terms | None = None
        """Terms that we wanted, and that only our own side had held up."""

    def take_turn(self) -> None:
        member, floor = self._member, self._member.floor
        offer = floor.offer.terms if floor.offer else None
        released, self._released = self._released, None
        if member.deadline.passed(floor.round):
            member.leave("deadline", f"no agreement by round {member.deadline.rounds}")
        elif member.setup.me == floor.mediator:
            self._mediate()
        elif offer and (beyond := member.limits.out_of_scope(offer, member.own_request())):
            self._to_review(out_of_scope(beyond), beyond)
        elif held := self.conduct.take_held():
            self._defer(*held)
        elif released and offer is None:
            self._offer(released, ())
        else:
            self._ask()

    def _ask(self) -> None:
        member, floor = self._member, self._member.floor
        offer, last = floor.offer.terms if floor.offer else None, floor.last(member.deadline)
        question = TakeTurn(
            limits=member.limits,
            request=member.agenda.request,
            initiator=member.side == "initiator",
            their_limits=member.shared_limits(),
            offer=offer,
            history=floor.history,
            round=floor.round,
            time=member.deadline.time(floor.round),
            last=last,
            parties=floor.parties,
            blocked=offer in self.conduct.blocked,
            voting=floor.voting,
            rounds=member.deadline.rounds,
        )
        member.ask(question, lambda chosen: self._play(chosen, offer, last))

    def _play(self, chosen: Chosen, offer: Terms | None, last: bool) -> None:
        member = self._member
        if (allowed := self.conduct.allow(chosen, offer)) is None:
            return
        if allowed.act == "accept" and offer and offer not in self.conduct.blocked:
            member.vet({member.first_other: offer}, lambda objection: self._accept(objection, last, allowed.remark))
        else:
            self._counter(allowed, last or allowed.act == "accept" or allowed.terms in self.conduct.blocked)

    def _accept(self, objection: Objection | None, last: bool, remark: str | None) -> None:
        member, floor = self._member, self._member.floor
        assert floor.offer is not None
        if objection and objection.review:
            self._to_review(objection)
        elif objection:
            self.conduct.blocked.append(floor.offer.terms)
            self._ask()
        elif floor.offer.expires > member.now:
            member.publish(Accept(floor.offer.id, floor.offer.terms, follows=floor.head, remark=remark))
        else:  # An offer that has expired is not accepted, but offered back.
            self._counter(Chosen("offer", floor.offer.terms), last)

    def _counter(self, chosen: Chosen, decline: bool) -> None:
        member, floor, limit = self._member, self._member.floor, self._member.rules.review_after_rounds
        if limit is not None and floor.round - member.reviewed_at >= limit:
            self._to_review(Objection("no-progress", f"no agreement by round {floor.round}", review=True))
        elif floor.offer and (chosen.act == "reject" or decline or floor.voting):
            remark = None if chosen.act == "accept" else chosen.remark
            member.publish(Reject("declined", floor.offer.id, chosen.reasons, follows=floor.head, remark=remark))
        elif chosen.terms is None or chosen.terms in self.conduct.blocked:
            member.leave("no-agreement", "its compliance rules block the offer that it would make")
        else:
            self._offer(chosen.terms, chosen.reasons, chosen.remark)

    def _offer(self, terms: Terms, reasons: tuple[Reason, ...], remark: str | None = None) -> None:
        member, floor = self._member, self._member.floor
        expires = member.now + member.rules.offer_ttl
        if floor.offer and member.setup.me != floor.mediator:
            member.publish(Counter(terms, expires, reasons, floor.head, remark))
        else:
            member.publish(Propose(terms, expires, follows=floor.head, remark=remark))

    def _to_review(self, objection: Objection, about: Collection[str] = ()) -> None:
        member, offer = self._member, self._member.floor.offer
        offers: Offers = {member.first_other.peer: offer.terms} if offer else {}
        member.note_review(objection, offers)
        self._defer(objection, offers, about)

    def _defer(self, objection: Objection, offers: Offers, about: Collection[str] = ()) -> None:
        member, floor = self._member, self._member.floor
        voting = floor.voting

        def resume(amended: Terms) -> None:
            if not voting:
                self._released = self.conduct.release(objection, offers.get(member.first_other.peer, {}), amended)
            member.publish(Resume(floor.head))

        if not floor.may_defer:
            member.leave("too-many-reviews")
            return
        member.publish(Defer(member.now + member.rules.defer_for, tuple(about), floor.head))
        # A text can only be accepted or rejected, so a reviewer cannot amend it.
        member.park(objection, offers, resume, fixed=member.ontology.terms if voting else member.agenda.request)

    def _mediate(self) -> None:
        member, floor = self._member, self._member.floor
        terms, request = member.ontology.terms, member.agenda.request
        # Where the public limits leave a term no value, a party's reviewer may still widen them.
        allowed = {name: r for name, r in member.shared_limits().bounds.items() if terms[name].has_value_in(r)}
        question = Mediate(
            limits=member.limits,
            request=request,
            parties=floor.parties,
            allowed=allowed | pinned(request),
            history=floor.history,
            round=floor.round,
            time=member.deadline.time(floor.round),
            last=member.deadline.passed(floor.round + 1),
        )
        member.ask(question, self._put)

    def _put(self, chosen: Chosen) -> None:
        member = self._member
        if member.leaving:
            return
        if chosen.act == "fail":
            member.leave("failed", member.blame_strategy("failed", chosen.rationale))
        elif chosen.act == "withdraw":
            member.leave("no-agreement")
        elif chosen.terms is None:
            member.publish(Pass(member.floor.head))
        elif differing(chosen.terms, member.agenda.request) or member.limits.exceeded(chosen.terms, {}):
            member.leave("failed", member.blame_strategy("went beyond the request or its authority"))
        else:
            self._offer(chosen.terms, (), chosen.remark)
