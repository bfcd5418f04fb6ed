"""The invitation to a meeting, the joins, and the ways in which a meeting ends with no deal."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from fipa_negotiation.acl.parts import Meeting
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.meeting.floor import PUBLIC
from fipa_negotiation.conformance.meeting.our_room import OurRoom
from fipa_negotiation.conformance.meeting.register import BOTH, CHAIR, GUESTS, MEDIATED, MEDIATOR, VOTER, meeting_case
from fipa_negotiation.conformance.meeting.room import ANN, BOB, CAT, MAX, Plan
from fipa_negotiation.conformance.meeting.script import first_unread
from fipa_negotiation.conformance.meeting.stand_in import StandIn
from fipa_negotiation.conformance.meeting.their_room import TheirRoom
from fipa_negotiation.conformance.verdicts import Inconclusive, require
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import Json, dump, format_instant

_MOST_PARTIES = 32
_MOST_ROUNDS = 50  # That a case will sit through.
_IMPATIENT = Plan(item="impatient")


@meeting_case("MTG-1", "same-invitation", CHAIR, BOTH)
async def _same_invitation(bench: Bench) -> None:
    """Two parties and a mediator get the same invitation, which lists each member once and the chair first."""
    await (await TheirRoom.convene(bench)).invite()


@meeting_case("MTG-2", "presented-chains", CHAIR)
async def _presented_chains(bench: Bench) -> None:
    """The invitation has the chain that each guest presented last."""
    await bench.peer.greet()
    await (await TheirRoom.convene(bench, Plan(claims={BOB: {"terms": list(policy.SCOPE)}}))).invite()


async def _refuses_invitations(room: OurRoom, edits: Mapping[str, tuple[str, Json]]) -> None:
    """A refused opening opens nothing, so each has a conversation of its own. The sound one comes last."""
    for what, (code, edit) in edits.items():
        session = room.bench.peer.open(room.bench.protocol)
        await session.refused(session.wrong(room.content("cfp"), edit), code, what=f"an invitation {what}")
    await room.invite()


def _listing(meeting: Meeting, code: str = "malformed", **changes: object) -> tuple[str, Json]:
    return code, {"meeting": dump(meeting) | changes}


@meeting_case("MTG-3", "unsound-members", VOTER)
async def _unsound_members(bench: Bench) -> None:
    """An invitation is refused if it has expired, lacks its meeting, or lists the members wrongly."""
    room = await OurRoom.convene(bench)
    meeting, (ann, bob, cat) = room.script.invitation(), room.floor.parties
    crowd = [StandIn.named("guest", bench).identity for _ in range(_MOST_PARTIES - 2)]
    tokens = meeting.tokens | {one.jid: one.tokens for one in crowd}
    edits: dict[str, tuple[str, Json]] = {
        "that has expired": ("expired", {"expires": format_instant(clock() - 5)}),
        "with no meeting": ("malformed", {"meeting": None}),
        "that lists a party twice": _listing(meeting, parties=[ann, bob, cat, bob]),
        "whose mediator is a party": _listing(meeting, mediator=bob),
        "whose sender is not first": _listing(meeting, parties=[cat, ann, bob]),
        "that does not list its receiver": _listing(meeting, parties=[ann, bob]),
        "of 33 parties": _listing(meeting, parties=[ann, bob, cat, *(one.jid for one in crowd)], tokens=tokens),
    }
    await _refuses_invitations(room, edits)


@meeting_case("MTG-3", "no-mediator", VOTER, MEDIATED)
async def _no_mediator(bench: Bench) -> None:
    """Under mediated, an invitation with no mediator is refused."""
    room = await OurRoom.convene(bench)
    await _refuses_invitations(room, {"with no mediator": _listing(room.script.invitation(), mediator=None)})


@meeting_case("MTG-3", "one-party", MEDIATOR)
async def _one_party(bench: Bench) -> None:
    """A mediator refuses a meeting of one party."""
    room = await OurRoom.convene(bench)
    await _refuses_invitations(room, {"of one party": _listing(room.script.invitation(), parties=[room.jids[ANN]])})


@meeting_case("MTG-3", "unsound-chains", GUESTS)
async def _unsound_chains(bench: Bench) -> None:
    """An invitation is refused if another guest's chain is missing, forged, another's, or not for this meeting."""
    room = await OurRoom.convene(bench)
    meeting, bob, principal = room.script.invitation(), room.stand_ins[BOB].identity, bench.folder.principal
    elsewhere = f"{room.jids[ANN]}/{'0' * 32}"

    def giving(code: str, identity: Identity) -> tuple[str, Json]:
        return _listing(meeting, code, tokens=meeting.tokens | {bob.jid: identity.tokens})

    without = {jid: tokens for jid, tokens in meeting.tokens.items() if jid != bob.jid}
    edits = {
        "with no chain for a guest": _listing(meeting, "bad-token", tokens=without),
        "with a forged token": giving("bad-signature", bob.renew(PrivateKey.generate())),
        "with the chair's chain for a guest": giving("bad-token", bench.peer.identity),
        "with a token for another ontology": giving("beyond-authority", bob.renew(principal, ontologies=["other"])),
        "with a token for another meeting": giving("beyond-authority", bob.renew(principal, conversation=elsewhere)),
    }
    await _refuses_invitations(room, edits)


async def _stays_out(bench: Bench, bob: Identity, why: str) -> None:
    room = await OurRoom.convene(bench)
    parties = [bob.jid if jid == room.jids[BOB] else jid for jid in room.floor.parties]
    others = [stand_in for name, stand_in in room.stand_ins.items() if name != BOB]
    room.script.seat(parties, room.floor.mediator, [StandIn(bob), *others])
    room.script.move("cfp")
    require((await room.script.expect()).act != "join", f"it joined, though {why}")


async def _distrusts(why: str, make: Callable[[Bench, str], Identity], bench: Bench) -> None:
    await _stays_out(bench, make(bench, StandIn.named(BOB, bench).jid), f"another guest's token {why}")


_DISTRUSTED: dict[str, tuple[str, Callable[[Bench, str], Identity]]] = {
    "unknown-root": ("is from an unknown principal", lambda bench, jid: Identity.issue(jid, PrivateKey.generate())),
    "other-domain": (
        "is for a domain that its root may not vouch for",
        lambda bench, jid: Identity.issue(f"{BOB}@elsewhere.invalid", bench.folder.principal),
    ),
    "expired-token": (
        "has expired",
        lambda bench, jid: Identity.issue(jid, bench.folder.principal, exp=int(time.time()) - 600),
    ),
}
for _name, (_why, _make) in _DISTRUSTED.items():
    _summary = f"A guest does not join if another guest's token {_why}."
    meeting_case("MTG-4", _name, GUESTS, summary=_summary)(partial(_distrusts, _why, _make))


@meeting_case("MTG-5", "puppet", GUESTS, peers=2)
async def _puppet(bench: Bench) -> None:
    """A guest does not join if the chair has delegated to the JID of a member whose own token the guest holds."""
    known = bench.peers[1]
    await known.greet()
    await _stays_out(bench, bench.peer.identity.delegate(known.jid), "the chair had made another guest's token")


@meeting_case("MTG-7", "last-join", CHAIR, BOTH, waits=QUIET)
async def _last_join(bench: Bench) -> None:
    """The chair neither moves nor gives a turn while one guest has yet to join."""
    room = await TheirRoom.convene(bench)
    await room.invite()
    await room.play("bob join", "max join")
    await bench.watch.within(QUIET)
    for guest in room.guests.values():
        await guest.session.never(*PUBLIC, "turn", seconds=0, why="before every guest had joined")
    await room.carry_on()


async def _all_told(room: TheirRoom, *, but: str | None = None, extra: float = 0) -> None:
    """A move that the chair took before may still be relayed."""
    untold = [guest for name, guest in room.guests.items() if name != but]
    while untold:
        guest = await room.bench.watch.until(lambda: first_unread(untold), "its withdraw", extra)
        if (await guest.session.expect("withdraw", "relay", must=True)).act == "withdraw":
            untold.remove(guest)


@meeting_case("MTG-28", "refusal", CHAIR)
async def _refusal(bench: Bench) -> None:
    """When one guest refuses the invitation, the chair withdraws from those that have joined."""
    room = await TheirRoom.convene(bench)
    await room.invite()
    await room.play("bob join", "max join")
    room.guests[CAT].move("refuse")
    await _all_told(room, but=CAT)


async def _leaves(name: str, bench: Bench) -> None:
    room = await TheirRoom.meet(bench)
    await room.agree(until=BOB)
    await room.turn(BOB)
    leaver = room.guests[name]
    await leaver.session.answered(leaver.move("withdraw"))
    room.guests[BOB].move("accept")  # A chair that goes on now shows it, by the next turn.
    await _all_told(room, but=name)


for _name, _who in (CAT, "party"), (MAX, "mediator"):
    _summary = f"When a {_who} withdraws, the chair withdraws from all the others."
    meeting_case("MTG-28", f"{_who}-leaves", CHAIR, summary=_summary)(partial(_leaves, _name))


@meeting_case("MTG-29", "out-of-rounds", CHAIR, BOTH)
async def _out_of_rounds(bench: Bench) -> None:
    """The chair withdraws from all when the agenda's rounds have passed with no agreement."""
    room = await TheirRoom.meet(bench, Plan((ANN, BOB), mediated=False))
    if (room.floor.limit or _MOST_ROUNDS + 1) > _MOST_ROUNDS:
        raise Inconclusive("its agenda does not have the rounds that the test policy asks for")
    while not room.floor.out_of_rounds:
        await room.play(*(["max pass"] if bench.protocol == MEDIATED else ["ann propose", "bob reject"]))
    await _all_told(room)


@meeting_case("MTG-30", "silent-guest", CHAIR, waits=policy.SHORT)
async def _silent_guest(bench: Bench) -> None:
    """The chair withdraws from all when a guest leaves its turn unanswered."""
    room = await TheirRoom.meet(bench, _IMPATIENT)
    await room.agree(until=BOB)
    await room.turn(BOB)
    await _all_told(room, extra=policy.SHORT)


@meeting_case("MTG-31", "slow-chair", VOTER, waits=1.5 * policy.SHORT)
async def _slow_chair(bench: Bench) -> None:
    """A guest waits for the chair for longer than it would for an answer."""
    room = await OurRoom.convene(bench, _IMPATIENT)
    await room.invite()
    joined = room.session.moves[0].sent_at()
    if await bench.watch.within(1.5 * policy.SHORT, lambda: first_unread([room.script])):
        waited = (await room.script.expect("withdraw")).sent_at() - joined
        require(waited > 1.5 * policy.SHORT, f"it withdrew after {waited:.1f} s")
    await bench.peer.greet()
