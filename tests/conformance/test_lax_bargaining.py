"""Each case on moves, alternating offers and the commit fails an agent that breaks its clause.

Many of them wait for a timer, so the lax agents run side by side. Each patch acts only for its own agent's JID.
"""

import asyncio
import json
from dataclasses import replace

import pytest

from fipa_negotiation.acl import content as said
from fipa_negotiation.commitment import deal, evidence
from fipa_negotiation.commitment.evidence import Head
from fipa_negotiation.conformance.case import all_cases
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.alternating import Bargainer
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.deadline import RoundLimit
from fipa_negotiation.protocols.delivery import Channel
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.voter import Voter
from fipa_negotiation.runtime import node, standing
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.strays import Strays
from fipa_negotiation.wire import digest
from tests.support.flaws import apply, edited, unchecked
from tests.support.kit import chosen, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

OFFERS, ZERO = (said.Propose, said.Counter), "0" * 64
MODULES = ("moves", "timing", "alternating", "commit", "evidence", "doubt")


def skips(owner, name, result=None):
    return owner, name, lambda *_, **keys: result


def overlooks(code, owner=Bargainer):
    def check(honest, *arguments):
        try:
            honest(*arguments)
        except CheckError as error:
            if error.code != code:
                raise

    return owner, "check", check


def refuses(code, picks):
    def check(honest, party, link, move):
        if picks(party, link, move.content):
            raise CheckError(code, "it is too strict")
        honest(party, link, move)

    return Bargainer, "check", check


def says(kinds, **edits):
    """Each edit makes a member's new value from its old one."""

    def send(honest, party, link, content):
        if isinstance(content, kinds):
            content = replace(content, **{name: edit(getattr(content, name)) for name, edit in edits.items()})
        return honest(party, link, content)

    return Party, "send", send


def withdraws_in(owner, name):
    def leave(honest, part, *_):
        party = part if owner is Party else part._party
        party.emit(Move(party.setup.me, next(iter(party.links)), said.Withdraw("timeout")))

    return owner, name, leave


def unsigned(jws):
    return f"{jws.rpartition('.')[0]}.{'A' * 86}"


def another(transaction):
    return transaction[:-16] + "f" * 16


def hushed(honest, outbox, to, content, now, **keys):
    return honest(outbox, to, said.Receipt(), now, **keys)


def takes_any_refusal(honest, conversation, message, now):
    if message.envelope.performative == "not-understood":
        last = conversation.channels[message.envelope.sender].sent[-1]
        message = message._replace(envelope=replace(message.envelope, in_reply_to=last))
    return honest(conversation, message, now)


def takes_any_prepare(honest, voter, link, move, prepare):
    transaction = another(f"{voter._party.setup.conversation}/{ZERO[:16]}")
    deal = voter._party.make_deal(link, prepare.salt).hash
    try:
        return honest(voter, link, move, prepare)
    except CheckError:
        return honest(voter, link, move, replace(prepare, transaction=transaction, deal=deal))


def takes_any_decision(honest, voter, attempt, content):
    own = attempt.own.votes[0]
    attempt.proof = voter._party.notary.certify(attempt.deal, [(attempt.prepare.token, own)], own, content.decision)


def checks_the_open_transaction(honest, voter, link, move):
    honest(
        voter,
        link,
        replace(move, content=replace(move.content, transaction=voter.transaction or move.content.transaction)),
    )


def counts_a_no_as_yes(honest, coordinator, link, move):
    link.state, move.content = "prepared", replace(move.content, yes=True)
    honest(coordinator, link, move)


def ignores_own_no(honest, coordinator, checked):
    honest(coordinator, replace(checked, objection=None))


def reuses_the_id(honest, coordinator, drawn):
    honest(coordinator, replace(drawn, salts=(ZERO[:32], *drawn.salts[1:])))


def reuses_the_salt(honest, coordinator, drawn):
    honest(coordinator, replace(drawn, salts=(drawn.salts[0], ZERO[:32])))


def signs_first_heads(honest, channel, *arguments):
    return {jid: Head(1, head.head) for jid, head in honest(channel, *arguments).items()}


def aborts_whatever_is_asked(honest, strays, query, now, *, lost):
    honest(strays, replace(query, content={"transaction": another(query.content["transaction"])}), now, lost=lost)


def escapes_text(honest, data):
    return digest(json.dumps(data, sort_keys=True, separators=(",", ":")))


def never_resends(honest, channel, *arguments):
    honest(channel, *arguments)
    channel.unacked.clear()


LAX = {
    "MOV-4.*": says(said.Propose, agenda=lambda agenda: replace(agenda, ontology=ZERO)),
    "MOV-18.*": overlooks("malformed"),
    "MOV-31.*": refuses("malformed", lambda party, link, content: getattr(content, "remark", None)),
    "MOV-5.* MOV-6.* MOV-7.* MOV-8.*": (Outbox, "reply", hushed),
    "MOV-9.* MOV-16.* ALT-4.*": overlooks("expired"),
    "MOV-10.*": says(OFFERS, terms=lambda terms: {name: terms[name] for name in terms if name != "express"}),
    "MOV-11.*": says(OFFERS, terms=lambda terms: {**terms, "item": "nut"}),
    "MOV-12.*": overlooks("incomplete-offer"),
    "MOV-13.*": overlooks("request-changed"),
    "MOV-14.beyond-token.* ALT-6.*": overlooks("beyond-authority"),
    "MOV-20.*": refuses("malformed", lambda party, link, content: isinstance(content, said.Withdraw)),
    "MOV-21.out-of-scope.*": (Bargainer, "_to_review", lambda honest, party, *_: party._ask(party._only.offered.terms)),
    "MOV-22.*": says(said.Defer, about=lambda _: ()),
    "MOV-24.*": (Party, "wait_on", lambda honest, party, *_: party._await_reply()),
    "MOV-25.* MOV-29.* ALT-8.* ALT-9.* COM-29.*": says(said.Withdraw, reason=lambda _: "cancelled"),
    "MOV-26.* MOV-27.*": skips(Party, "_is_stale", False),
    "MOV-28.*": skips(Party, "_is_stale", True),
    "MOV-30.*": (Conversation, "deliver", takes_any_refusal),
    "ALT-1.* ALT-2.*": says((said.Accept, said.Reject), offer=lambda _: ZERO),
    "ALT-3.*": overlooks("unknown-offer"),
    "ALT-5.*": overlooks("terms-changed"),
    "ALT-7.*": refuses("expired", lambda party, link, _: link.offer and link.offered.expires <= party.now),
    "ALT-10.*": skips(RoundLimit, "extend_to"),
    "COM-1.* CRT-1.*.responder": says(said.Voted, vote=unsigned),
    "COM-2.* CRT-1.*.initiator": says(said.Decided, decision=unsigned),
    "COM-3.prepare": says(said.Prepare, deal=lambda _: ZERO),
    "COM-3.second-attempt": (Coordinator, "_prepare", reuses_the_id),
    "COM-3.unicode MOV-2.unicode-deal": (deal, "floatless_digest", escapes_text),
    "COM-5.* COM-6.*": (Voter, "_check_prepare", takes_any_prepare),
    "COM-7.*": skips(Voter, "_vote"),
    "COM-9.*": (Channel, "chains_at", signs_first_heads),
    "COM-10.*": skips(Notary, "check_vote"),
    "COM-11.vote COM-11.ack": overlooks("wrong-transaction", Coordinator),
    "COM-11.decision": (Voter, "check", checks_the_open_transaction),
    "COM-13.our-no": (Coordinator, "receive", counts_a_no_as_yes),
    "COM-13.its-own-no": (Coordinator, "_own_vote", ignores_own_no),
    "COM-14.* COM-15.*": skips(Coordinator, "_announce"),
    "COM-17.* COM-27.*": (Voter, "_check_decision", takes_any_decision),
    "COM-18.*": says(said.Ack, transaction=another),
    "COM-19.late-decision": withdraws_in(Voter, "_decision_overdue"),
    "COM-19.refused-vote": withdraws_in(Party, "_not_understood"),
    "COM-23.*": (Channel, "send", never_resends),
    "COM-22.*": skips(Voter, "_decision_overdue"),
    "COM-24.*": skips(Strays, "take_query"),
    "COM-25.*": (Strays, "take_query", aborts_whatever_is_asked),
    "COM-26.*": (Voter, "intercepts", lambda honest, voter, link, move: isinstance(move.content, said.Status)),
    "COM-31.*": (Coordinator, "_prepare", reuses_the_salt),
    "TOK-26.lapsed-*": skips(standing, "_is_old_business", False),
}


def patch_by_jid(monkeypatch, agents):
    """A node's steps are synchronous, so a patch can last for just one of them."""

    def wrap(step):
        def patched(self, *arguments):
            owner, name, lax = agents[self.config.jid]
            honest = getattr(owner, name)
            if hasattr(honest, "is_lax"):
                return step(self, *arguments)

            def instead(*arguments, **keys):
                return lax(honest, *arguments, **keys)

            instead.is_lax = True
            with monkeypatch.context() as patches:
                patches.setattr(owner, name, instead)
                return step(self, *arguments)

        return patched

    for step in ("receive", "run"):
        monkeypatch.setattr(node.Node, step, wrap(getattr(node.Node, step)))


def own_cases():
    return [c.id for c in all_cases() if getattr(c.play, "func", c.play).__module__.rpartition(".")[2] in MODULES]


async def test_each_case_fails_a_lax_agent_on_its_own_clause(monkeypatch, caplog):
    jids = {patterns: f"lax-{number}@localhost" for number, patterns in enumerate(LAX)}
    patch_by_jid(monkeypatch, {jids[patterns]: lax for patterns, lax in LAX.items()})
    seats = asyncio.Semaphore(12)

    async def run(patterns):
        async with seats:
            return await findings(*patterns.split(), jid=jids[patterns], timeout=8, encryption=False)

    slow_first = sorted(LAX, key=lambda patterns: -max(case.waits for case in chosen(*patterns.split())))
    found = [finding for some in await asyncio.gather(*map(run, slow_first)) for finding in some]
    missed = [f"{f.case.id}: {f.verdict} {f.broken} {f.detail}" for f in found if f.broken != f.case.clause]
    assert not missed, "\n".join(missed)
    assert not caplog.records, "a lax agent crashed, and so showed nothing"
    assert sorted(finding.case.id for finding in found) == sorted(own_cases())


async def test_an_agent_that_holds_no_vote_to_its_tokens_bounds_fails(monkeypatch):
    apply(unchecked(evidence.check_vote, "beyond-authority"), monkeypatch)
    assert [one.broken for one in await findings("COM-1?.beyond-bounds")] == ["COM-10", "COM-17"]


async def test_a_resend_by_the_timer_is_not_taken_for_the_answer_to_a_query(monkeypatch):
    apply(edited(Clerk.receive, "self._outbox.output.frames += channel.unacked", "pass"), monkeypatch)
    (found,) = await findings("COM-23.*", timeout=1)
    assert found.broken == "COM-23", found.detail
