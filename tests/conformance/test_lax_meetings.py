"""Each case on meetings fails an agent that has the flaw which the case is about."""

import pytest

from fipa_negotiation.commitment import evidence
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.conformance import policy, session
from fipa_negotiation.conformance.cases import meetings_commit, meetings_floor, meetings_invitation
from fipa_negotiation.protocols import delivery, notary
from fipa_negotiation.protocols.chair import Chair
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.floor import Floor
from fipa_negotiation.protocols.guest import Guest
from fipa_negotiation.protocols.member import Member
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import CastVotes
from fipa_negotiation.protocols.speaker import Speaker
from fipa_negotiation.protocols.voter import Voter
from fipa_negotiation.runtime.desk import Desk
from tests.support.flaws import apply, edited, first, unchecked
from tests.support.kit import chosen, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

REPLACE = "__import__('dataclasses').replace"
LAST = "link is list(self.links.values())[-1]"
TURN = "__import__('fipa_negotiation.acl.content', fromlist='_').YourTurn()"
TURNS = f"[self.send(link, {TURN}) for link in self.links.values() if link.state == 'seated']"
COMMIT = "self._party.emit(Move(move.receiver, link.peer, Decided(self._transaction, True, '')))"


def ignoring(function, *codes):
    """It passes over what it should refuse."""
    return [flaw for code in codes for flaw in edited(function, f'CheckError("{code}"', 'CheckError("stale"')]


def refusing(act):
    return first(Floor.check, f"if move.act == {act!r}: raise CheckError('illegal-move', 'no')")


def sending(function, move, flawed):
    return edited(function, f"self.send(link, {move})", flawed)


ANY_RECORD = unchecked(Floor.check, "other-record") + edited(Floor.check, "move.offer != self.offer.id", "False")
ANY_ONTOLOGY = edited(Guest._guest, "chain.check_covers", "print, ")

# Each case must fail on its own clause, but for MTG-19: a wrong floor shows as a refusal or as a wrong move.
FLAWS = {
    "MTG-1.*": sending(
        Chair.open, "call", f"self.send(link, {REPLACE}(call, agenda={REPLACE}(agenda, rounds=9)) if {LAST} else call)"
    ),
    "MTG-2.*": edited(Chair.open, "peer: chain.tokens", "peer: chain.tokens * 2"),
    "MTG-3.unsound-members MTG-3.no-mediator MTG-3.one-party": edited(Guest._invited, "not 2 <=", "not 1 <=")
    + edited(Guest._invited, " <= MAX_PARTIES", "")
    + edited(Guest._invited, "self.table is MEDIATED", "False"),
    "MTG-3.unsound-chains.*": ANY_ONTOLOGY,
    "MTG-4.* MTG-5.* MTG-37.*": first(Desk._distrust, "return None"),
    "MTG-7.*": edited(Floor.__init__, "{*self.parties[1:], *filter", "{self.parties[1], *filter")
    + edited(Chair.receive, "len(self._joins) == len(self.links)", "False")
    + edited(Chair.publish, "self.send(link, move)", "link.state == INVITED or self.send(link, move)"),
    "MTG-8.*": edited(Notary.extend_record, '"reasons", ', "") + ANY_RECORD,
    "MTG-9.*": edited(Speaker._counter, " or floor.voting", ""),
    "MTG-10.*": edited(Chair._give_turn, "== self.setup.me", "and self.floor.offer or speaker == self.setup.me"),
    "MTG-11.*": edited(
        Member.hear, "self.wait_on(self.others[sender], move)", "floor.speaker = floor.parties[2]; self._give_turn()"
    ),
    "MTG-12.*": ignoring(Guest._check, "illegal-move"),
    "MTG-13.*": sending(
        Chair.publish, "move", f"self.send(link, {REPLACE}(move, follows='0' * 64) if {LAST} else move)"
    ),
    "MTG-14.*": ignoring(Floor.check, "illegal-move"),
    "MTG-15.*": ANY_RECORD,
    "MTG-16.*": unchecked(Floor.check, "unknown-offer", "terms-changed"),
    "MTG-17.*": unchecked(Party.check_offer, "beyond-authority") + unchecked(Member.check_public),
    "MTG-18.*": edited(Chair.check, "MAX_BYTES // 3", "MAX_BYTES"),
    **{
        f"MTG-19.*.{act}.*": refusing(act)
        for act in ("propose", "counter", "accept", "reject", "pass", "defer", "resume")
    },
    "MTG-19.new-token.*": edited(Guest.receive, "self.others[author.peer] = author", "pass"),
    "MTG-19.across-rounds.* MTG-19.defeated-text.*": first(Floor._begin_round, "self.offer = None"),
    "MTG-19.after-a-reject.*": edited(Floor.apply, "self.offer if self.voting else None", "self.offer"),
    "MTG-19.agreed-text.* MTG-19.second-text.*": edited(Floor.apply, "sender != self.mediator", "1"),
    "MTG-19.review-of-a-text.*": edited(Floor._resume, "elif self.voting and", "elif False and"),
    "MTG-19.dead-last-round.*": edited(Floor._table, "dead=self._seat > 0", "dead=False"),
    "MTG-19.review-adds-a-round": edited(Floor._resume, "self.limit.extend_to(self.rounds_needed)", "pass"),
    "MTG-19.reopen.*": edited(
        Floor.apply, "self.head = head", "self.head = self.head if move.act == 'reopen' else head"
    ),
    "MTG-20.* MTG-21.*": edited(Speaker._accept, "floor.offer.expires > member.now", "True")
    + edited(Member.hear, "agreed.expires <= self.now", "False"),
    "MTG-22.*": sending(Chair._relay, "relay", "move.content.act == 'join' or self.send(link, relay)"),
    "MTG-23.*": edited(
        Chair._relay, "link.peer != move.sender", "link.peer != move.sender or move.content.act == 'counter'"
    ),
    "MTG-24.*": edited(Notary.open_move, "Typ.MESSAGE).verify(author.token.key)", "*Typ).unverified()")
    + unchecked(Notary.open_move)
    + ignoring(Guest._open_relay, "not-invited", "illegal-move"),
    "MTG-25.*": edited(Chair._relay, "move.jws, tokens)", "move.jws)"),
    "MTG-26.*": unchecked(notary.check_same_agent) + ignoring(Notary.read_chain, "bad-token") + ANY_ONTOLOGY,
    "MTG-27.*": edited(Party.wait_on, "self.rules.max_wait", "self.rules.reply_timeout"),
    "MTG-28.* MTG-30.*": first(Party.leave, f"return {TURNS}"),
    "MTG-29.*": edited(Chair.proceed, "not floor.open", "False")
    + edited(Speaker.take_turn, "member.deadline.passed(floor.round)", "False"),
    "MTG-31.*": edited(Guest.proceed, "patience * ", ""),
    "MTG-32.unanimity": edited(Floor._back, "len(self.parties)", "len(self.parties) - 1"),
    "MTG-32.not-the-mediator": edited(Chair.proceed, "floor.parties[1:]", "self.links")
    + edited(Member._agree, "self.floor.mediator not in", "None not in"),
    "MTG-33.*": edited(Coordinator._prepare, "shared or ", ""),
    "MTG-34.*": unchecked(Voter._check_prepare, "illegal-move")
    + edited(Voter._check_prepare, "link, prepare.salt)", "link, prepare.salt, self._party.floor.offer.terms)"),
    "MTG-35.*": first(Coordinator._renewed_beside, "return {}"),
    "MTG-36.*": edited(Voter._cosigners, 'raise CheckError("malformed"', 'continue; ("malformed"'),
    "MTG-38.*": edited(CastVotes.chains, "len(prepares) == 1", "True"),
    "COM-13.meeting-*": edited(Coordinator.receive, "self._advance()", COMMIT),
    "MTG-40.*": first(Coordinator._unfit_to_pass_on, "return False"),
    "COM-4.meeting*": edited(
        Coordinator.announce_commit, "True, decision,", "True, decision + 'A' * (link is self._links[0]),"
    ),
    "MTG-42.*": edited(Coordinator.announce_commit, "(own_vote, *others)", "(*others, own_vote)"),
    "MTG-42.last-votes-first": first(Coordinator.receive, "self._branches[link] = self._branches.pop(link)"),
    "COM-3.meeting-roles MOV-2.meeting-roles": edited(Floor.apply, "= move.role", "= 'seller'"),
    "MTG-43.*": edited(Notary.check_commit, "certificate.check()", "pass")
    + ignoring(Notary.check_commit, "bad-decision"),
    "MTG-43.other-heads": edited(Certificate.check, "if signed != ", "if False and signed != "),
    "MTG-43.beyond-bounds": unchecked(evidence.check_vote, "beyond-authority"),
    "MTG-43.relayed-token": edited(Voter._cosigners, "self._roster[jid] for", "self._party.others[jid].token for"),
    "MTG-44.*": edited(Party.withdraw, "Withdraw(reason)", "Withdraw('ended')"),
    "MTG-45.*": edited(Chair.lost, "not self.commit.busy", "True"),
    "MTG-46.*": edited(Coordinator._advance, "not any(", "not all(")
    + edited(Chair.publish, "self.send(link, move)", "link.state == 'aborting' or self.send(link, move)"),
    "MTG-47.*": edited(Guest._check, "and link.agreed", "and False"),
}


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    for module in (session, meetings_commit, meetings_floor, meetings_invitation):
        monkeypatch.setattr(module, "QUIET", 0.1)
    monkeypatch.setattr(delivery, "RECEIPT_DELAY", 0.02)
    monkeypatch.setattr(policy, "SHORT", 1.5)


@pytest.mark.parametrize("patterns", FLAWS)
async def test_a_flawed_agent_fails(patterns, monkeypatch):
    apply(FLAWS[patterns], monkeypatch)
    for finding in await findings(*patterns.split(), encryption=False):
        told = finding.case.id, finding.broken, finding.detail
        assert finding.verdict == "fail", told
        assert finding.case.clause in (finding.broken, "MTG-19"), told


async def test_a_chair_that_relays_each_join_as_soon_as_it_may_passes(monkeypatch):
    waiting = "self._joins if len(self._joins) == len(self.links) else ()"
    early = "[self.send(link, Relay(join.sender, join.jws)) for join in self._joins[:-1]] * 0 + [move]"
    apply(edited(Chair.receive, waiting, early), monkeypatch)
    apply(edited(Chair._relay, "move.sender:", "move.sender and link.state != INVITED:"), monkeypatch)
    found = await findings("MTG-7.*", "MTG-22.*", "MTG-28.*", "MTG-15.*.initiator")
    assert {finding.verdict for finding in found} == {"pass"}


async def test_a_guest_that_refuses_a_relayed_offer_for_its_expiry_fails(monkeypatch):
    relayed = "move.content.act == 'relay' and Jws.split(move.content.move, *Typ).unverified()['content']"
    late = f"({relayed} or {{}}).get('expires', '9') < format_instant(self.now)"
    names = "from fipa_negotiation.signing.jws import Jws, Typ; from fipa_negotiation.wire import format_instant"
    apply(first(Guest._check, f"{names}; {late} and self.check_unexpired(0)"), monkeypatch)
    assert [(one.verdict, one.broken) for one in await findings("MTG-20.*")] == [("fail", "MOV-2")] * 2


def test_every_case_has_a_flaw():
    assert {case.id for case in chosen("MTG-*", "COM-*.meeting*", "MOV-2.meeting*")} == {
        case.id for case in chosen(*" ".join(FLAWS).split())
    }
