"""The steps of a commit, and its certificate (docs/spec/commit.md and certificate.md)."""

import secrets
from dataclasses import replace

from fipa_negotiation.acl.content import Ack, Prepare
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import AnyOf, case
from fipa_negotiation.conformance.detours import (
    ALTERNATING,
    BARGAINS,
    CONTRACT_NET,
    MEDIATED,
    OVERDUE,
    STACKED,
    VICKREY,
    before_our,
    before_their,
    owed_move,
    refuses,
)
from fipa_negotiation.conformance.script import Script
from fipa_negotiation.conformance.scripts import reach
from fipa_negotiation.conformance.verdicts import Inconclusive, after, checking, require
from fipa_negotiation.wire import parse_json, to_json

_ESCAPABLE = 'caf\u00e9 \u20ac \U0001f529 <a&b> / \\ "'  # RFC 8785 escapes only the last two.

# The steps from an acknowledged abort to a new agreement, by the tester's part.
_AGAIN_AS_VOTER = {
    ALTERNATING: ("<propose", "counter price=95.00", "<accept"),
    STACKED: ("<reopen", "<propose", "<turn", "accept"),
    MEDIATED: ("<reopen", "<relay", "<accept", "<turn", "accept"),
}
_AGAIN_AS_COORDINATOR = {
    ALTERNATING: ("propose", "<accept"),
    CONTRACT_NET: ("accept",),
    "iterated-contract-net": ("accept",),
    VICKREY: ("accept",),
    "english": ("accept",),
    "second-score": ("accept",),
    "combinatorial": ("accept",),
    STACKED: ("reopen", "propose", "turn", "<accept"),
    MEDIATED: ("reopen", "relay", "accept", "turn", "<accept"),
}


@case("COM-1", "yes-vote", roles="responder")
async def _yes_vote(bench: Bench) -> None:
    """The target's yes vote is signed by its agent, and holds an approval by its approver."""
    await reach(bench, "prepared")


@case("COM-1", "no-vote", roles="responder")
async def _no_vote(bench: Bench) -> None:
    """The target's no vote is well formed and signed."""
    await reach(bench, "declined")


@case("COM-2", "commit", roles="initiator")
async def _commit(bench: Bench) -> None:
    """The target's commit is signed by its approver, lists the deal, and comes with its own yes vote."""
    await reach(bench, "committing")


@case("COM-2", "abort", roles="initiator")
async def _abort(bench: Bench) -> None:
    """The target's abort is signed by its approver, and comes with no votes."""
    await reach(bench, "aborting")


@case("COM-3", "prepare", roles="initiator")
async def _prepare(bench: Bench) -> None:
    """The target's prepare names a transaction of this conversation, and the hash of the agreed deal."""
    await reach(bench, "preparing")


@case("COM-3", "second-attempt", protocols=AnyOf(BARGAINS), roles="initiator")
async def _second_attempt(bench: Bench) -> None:
    """After an abort, the next prepare has a new transaction id, and the hash of the new deal."""
    script = await reach(bench, "aborting")
    await script.play("ack", *_AGAIN_AS_VOTER[bench.protocol], "<prepare")


@case("COM-3", "unicode", roles="initiator")
async def _prepares_unicode(bench: Bench) -> None:
    """The target's prepare has the right hash of a deal with text that JSON writers escape in different ways."""
    await reach(bench, "preparing", _ESCAPABLE)


@case("MOV-2", "unicode-deal", roles="responder", level="commit")
async def _votes_on_unicode(bench: Bench) -> None:
    """A prepare is taken if its deal has text that JSON writers escape in different ways."""
    await reach(bench, "prepared", _ESCAPABLE)


@case("COM-31", "new-salt", roles="initiator")
async def _new_salt(bench: Bench) -> None:
    """The deals of two conversations have two salts."""
    salts = {(await reach(bench, "preparing")).transaction.deal.salt for _ in range(2)}
    require(len(salts) == 2, "it used one salt twice")


async def _refuses_prepare(script: Script, code: str, what: str, **edit: str) -> None:
    await refuses(script, script.content("prepare"), code, what, edit)


@case("COM-5", "foreign-transaction", roles="responder")
async def _foreign_transaction(bench: Bench) -> None:
    """A prepare is refused if its transaction id is of another conversation."""
    script, _ = await before_our(bench, "prepare")
    foreign = f"{bench.peer.jid}/{secrets.token_hex(16)}/{secrets.token_hex(8)}"
    await _refuses_prepare(script, "wrong-transaction", "a prepare of another conversation", transaction=foreign)
    await script.play("prepare", "<vote-yes")


@case("COM-5", "used-transaction", roles="responder")
async def _used_transaction(bench: Bench) -> None:
    """A prepare is refused if it has the id of an attempt that was aborted."""
    script = await reach(bench, "aborting")
    await script.play("<ack", *_AGAIN_AS_COORDINATOR[bench.protocol])
    await _refuses_prepare(script, "wrong-transaction", "a prepare with a used id", transaction=script.transaction.id)
    await script.play("prepare", "<vote-yes")


@case("COM-6", "other-deal", roles="responder")
async def _other_deal(bench: Bench) -> None:
    """A prepare is refused if its hash is of a deal with another price, request, salt or order of parties."""
    script, _ = await before_our(bench, "prepare")
    deal = script.deal(secrets.token_hex(16))
    others = {
        "price": replace(deal, terms=policy.whole_offer(deal.terms, price="99.00")),
        "request": replace(deal, request={}),
        "salt": replace(deal, salt=secrets.token_hex(16)),
        "order of parties": replace(deal, parties=dict(reversed([*deal.parties.items()]))),
    }
    for what, other in others.items():
        wrong = f"the hash of a deal with another {what}"
        await _refuses_prepare(script, "terms-changed", wrong, deal=other.hash, salt=deal.salt)
    await script.play("prepare", "<vote-yes")


@case("COM-7", "votes", roles="responder")
async def _votes(bench: Bench) -> None:
    """A prepare is answered with a vote."""
    script = await reach(bench, "preparing")
    await owed_move(script, "our prepare", "vote-yes", "vote-no", "withdraw")


@case("COM-9", "signs-the-heads", roles="responder")
async def _signs_the_heads(bench: Bench) -> None:
    """The target's vote signs the chains as of the prepare, and counts a move that it refused before."""
    script, _ = await before_our(bench, "prepare")
    await script.session.answered(script.session.wrong(Ack(script.transaction.id)))
    await script.play("prepare", "<vote-yes")


@case("COM-11", "vote", roles="initiator")
async def _vote_for_another(bench: Bench) -> None:
    """A sound vote is refused if its message names another transaction."""
    await _refuses_another_transaction(await reach(bench, "preparing"), "vote-yes")


@case("COM-11", "ack", roles="initiator")
async def _ack_for_another(bench: Bench) -> None:
    """An ack is refused if it names another transaction."""
    await _refuses_another_transaction(await reach(bench, "committing"), "ack")


@case("COM-11", "decision", roles="responder")
async def _decision_for_another(bench: Bench) -> None:
    """A sound decision is refused if its message names another transaction."""
    await _refuses_another_transaction(await reach(bench, "prepared"), "decide-commit")


async def _refuses_another_transaction(script: Script, act: str) -> None:
    other = {"transaction": f"{script.session.id}/{secrets.token_hex(8)}"}
    await refuses(script, script.content(act), "wrong-transaction", f"our {act} for another transaction", other)
    await script.session.answered(script.move(act))


@case("COM-13", "our-no", roles="initiator")
async def _our_no(bench: Bench) -> None:
    """The target does not commit after our no vote."""
    script = await reach(bench, "declined")
    with after("our no vote", "MOV-1"):
        await script.expect("decide-abort")


@case("COM-13", "its-own-no", roles="initiator")
async def _its_own_no(bench: Bench) -> None:
    """The target does not commit on our yes alone, when its own side votes no."""
    script, _ = await before_their(bench, "prepare", item="vote-no")
    if isinstance((await script.expect("prepare", "withdraw")).content, Prepare):
        script.move("vote-yes")
        with after("its own side had cause to vote no", "COM-2"):
            if (await script.expect("decide-abort", "decide-commit")).act == "decide-commit":
                raise Inconclusive("it voted yes where the test policy asks for a no")


@case("COM-14", "abort-after-no", roles="initiator")
async def _abort_after_no(bench: Bench) -> None:
    """The target sends its abort even to the voter that said no, and does not just leave."""
    script = await reach(bench, "declined")
    await owed_move(script, "our no vote", "decide-abort")


@case("COM-15", "silent-voter", roles="initiator", waits=OVERDUE)
async def _silent_voter(bench: Bench) -> None:
    """An impatient target that gets no vote aborts."""
    script = await reach(bench, "preparing", "impatient")
    script.session.control()
    await owed_move(script, "our silence", "decide-abort", extra=policy.SHORT)


async def _acknowledges(script: Script, *acts: str) -> None:
    answer = (await owed_move(script, "our decision", *acts)).content
    if isinstance(answer, Ack):
        require(answer.transaction == script.transaction.id, "its ack names another transaction")


@case("COM-18", "ack-of-commit", roles="responder")
async def _ack_of_commit(bench: Bench) -> None:
    """A commit is answered with an ack of its transaction."""
    await _acknowledges(await reach(bench, "committing"), "ack")


@case("COM-18", "ack-of-abort", roles="responder")
async def _ack_of_abort(bench: Bench) -> None:
    """An abort after the target's own no vote is answered with an ack of its transaction, or a withdraw."""
    script = await reach(bench, "declined")
    script.move("decide-abort")
    await _acknowledges(script, "ack", "withdraw")


@case("CRT-1", "from-the-wire")
async def _from_the_wire(bench: Bench) -> None:
    """What the target sent for a deal makes a certificate, which verifies from its JSON with the trust roots alone."""
    with after("the agreement", "COM-1", "COM-2", "COM-9"):
        script = await reach(bench, "committing")
    with checking("the certificate does not verify"):
        written = to_json(script.transaction.certificate().describe())
        read_certificate(parse_json(written)).check(bench.folder.trust)
