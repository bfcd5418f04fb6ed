"""The checks on a public move: the record that it follows, the offer that it answers, and its terms."""

import secrets
from copy import copy

from fipa_negotiation.acl.content import Resume
from fipa_negotiation.acl.parts import Meeting
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.meeting.floor import Floor
from fipa_negotiation.conformance.meeting.our_room import OurRoom
from fipa_negotiation.conformance.meeting.register import (
    BOTH,
    CHAIR,
    GUESTS,
    MEDIATED,
    MEMBERS,
    PARTIES,
    STACKED,
    meet,
    meeting_case,
    room_for,
)
from fipa_negotiation.conformance.meeting.room import ANN, BOB, CAT, MAX, Plan, Room
from fipa_negotiation.conformance.meeting.their_room import TheirRoom
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.wire import Json

_REASONS_OVER_THE_LIMIT = 1300  # They make a message of about 70,000 bytes.


@meeting_case("MTG-13", "same-offers", CHAIR, BOTH)
async def _same_offers(bench: Bench) -> None:
    """Every guest is sent the same offers and answers by the chair."""
    room = await TheirRoom.meet(bench)
    await room.carry_on()
    await room.carry_on()


@meeting_case("MTG-15", "other-record", MEMBERS)
async def _other_record(bench: Bench) -> None:
    """A guest's move is refused if it follows no record, an unknown one, or an earlier one."""
    room = await meet(bench)
    first = room.floor.head
    await room.agree(until=BOB)
    for what, follows in {"no": None, "an unknown": secrets.token_hex(32), "an earlier": first}.items():
        move, edit = room.content("accept"), {"follows": follows}
        await room.refuses(BOB, move, "other-record", what=f"a move that follows {what} record", edit=edit)
    await room.carry_on()


@meeting_case("MTG-15", "chairs-own-move", GUESTS)
async def _chairs_own_move(bench: Bench) -> None:
    """A move by the chair is refused if it follows another record."""
    room = await OurRoom.meet(bench)
    await room.play(*["max propose"] * (room.speaker == MAX))
    edit = {"follows": secrets.token_hex(32)}
    await room.refuses(ANN, room.content("defer"), "other-record", what="a move after another record", edit=edit)
    await room.carry_on()


@meeting_case("MTG-15", "other-invitation", MEMBERS)
async def _other_invitation(bench: Bench) -> None:
    """A join is refused if it follows an invitation with the parties in another order."""
    room = await room_for(bench).convene(bench)
    await room.invite()
    script, order = room.script, tuple(room.jids[name] for name in (ANN, CAT, BOB))
    other = Floor(script.session.id, bench.protocol, script.agenda, Meeting(order, {}, room.jids[MAX]))
    edit = {"follows": other.head}
    await room.refuses(BOB, room.content("join"), "other-record", what="a join of another meeting", edit=edit)
    await room.carry_on()


@meeting_case("MTG-15", "forked-record", GUESTS, STACKED)
async def _forked_record(bench: Bench) -> None:
    """A guest refuses the relay of an answer to another offer than the chair has shown it."""
    room = await OurRoom.meet(bench)
    fork = copy(room.floor)
    fork.apply(room.jids[ANN], room.content("propose", price="95.00"))
    await room.play("ann propose")
    edit = {"follows": fork.head}
    await room.refuses(BOB, room.content("counter"), "other-record", what="a counter to another offer", edit=edit)
    await room.carry_on()


@meeting_case("MTG-15", "withheld-relays", GUESTS, STACKED)
async def _withheld_relays(bench: Bench) -> None:
    """A guest refuses a relay if the two before it were withheld, though they left the turn where it was."""
    room = await OurRoom.meet(bench)
    await room.play("ann propose")
    ahead = copy(room.floor)
    ahead.apply(room.jids[BOB], room.content("defer"))
    ahead.apply(room.jids[BOB], Resume(ahead.head))
    edit = {"follows": ahead.head}
    await room.refuses(BOB, room.content("defer"), "other-record", what="a move after withheld ones", edit=edit)
    await room.carry_on()


@meeting_case("MTG-15", "replayed-relay", GUESTS, STACKED)
async def _replayed_relay(bench: Bench) -> None:
    """A guest refuses the relay of an earlier move as the same member's next."""
    room = await OurRoom.meet(bench)
    await room.play("ann propose")
    room.script.move(earlier := room.relay(BOB, room.content("defer")))
    await room.play("bob resume")
    await room.session.refused(room.session.wrong(earlier), "other-record", what="a move that it had had before")
    await room.carry_on()


@meeting_case("MTG-14", "reordered-relays", GUESTS)
async def _reordered_relays(bench: Bench) -> None:
    """A guest refuses a relay that comes ahead of the move that it follows, and takes the two in their order."""
    room = await OurRoom.meet(bench)
    await room.agree(until=BOB)
    ahead, defer = copy(room.floor), room.content("defer")
    ahead.apply(room.jids[BOB], defer)
    await room.refuses(BOB, Resume(ahead.head), "illegal-move", what="a resume ahead of its defer")
    await room.say(BOB, defer)
    await room.carry_on()


@meeting_case("MTG-16", "other-offer", MEMBERS)
async def _other_offer(bench: Bench) -> None:
    """An answer is refused if it names no offer, or names the offer by the hash of a message."""
    room = await meet(bench)
    await room.agree(until=BOB)
    session = room.script.session
    message = session.moves[-1].id if room.seat == ANN else session.sent[-1].id
    for act, offer in ("accept", message), ("reject", message), ("reject", None):
        what = f"a guest's {act} that does not name the live offer"
        await room.refuses(BOB, room.content(act), "unknown-offer", what=what, edit={"offer": offer})
    await room.carry_on()


@meeting_case("MTG-16", "other-terms", MEMBERS)
async def _other_terms(bench: Bench) -> None:
    """An accept of other terms than were offered is refused."""
    room = await meet(bench)
    await room.agree(until=BOB)
    await room.refuses(BOB, room.content("accept", price="99.99"), "terms-changed", what="an accept of other terms")
    await room.carry_on()


def _unsound_offers(room: Room) -> dict[str, tuple[str, Json]]:
    whole = spell_terms(policy.whole_offer(room.script.agenda.request, price=policy.COUNTERED))
    return {
        "lacks a term": ("incomplete-offer", {name: value for name, value in whole.items() if name != "express"}),
        "changes the request": ("request-changed", whole | {"quantity": policy.QUANTITY - 1}),
        "is outside its author's scope": ("beyond-authority", whole | {"warranty": "extended"}),
        "is beyond its author's bound": ("beyond-authority", whole | {"price": "200.00"}),
    }


@meeting_case("MTG-17", "unsound-offer", MEMBERS, STACKED)
@meeting_case("MTG-17", "unsound-text", PARTIES, MEDIATED)
async def _unsound_offer(bench: Bench) -> None:
    """An offer is refused if it lacks a term, changes the request, or goes beyond its author's token."""
    author, act = (BOB, "counter") if bench.protocol == STACKED else (MAX, "propose")
    limited = {"terms": list(policy.SCOPE), "bounds": {"price": {"max": "150.00"}}}
    room = await meet(bench, Plan(claims={author: limited}))
    await room.play(*["ann propose"] * (author == BOB))
    for what, (code, terms) in _unsound_offers(room).items():
        await room.refuses(author, room.content(act), code, what=f"an offer that {what}", edit={"terms": terms})
    await room.carry_on()


@meeting_case("MTG-17", "accept-beyond-authority", MEMBERS)
async def _accept_beyond_authority(bench: Bench) -> None:
    """An accept is refused if only the request has a value that its author may not move."""
    room = await meet(bench, Plan(claims={BOB: {"terms": ["price", "item"]}}))
    await room.agree(until=BOB)
    await room.refuses(BOB, room.content("accept"), "beyond-authority", what="an accept beyond its author's scope")
    await room.play("bob reject")
    await room.carry_on()


@meeting_case("MTG-17", "unknown-reason", MEMBERS)
async def _unknown_reason(bench: Bench) -> None:
    """A reject is refused if one of its reasons names a term that the ontology lacks."""
    room = await meet(bench)
    await room.agree(until=BOB)
    edit = {"reasons": [{"term": "colour", "direction": "different"}]}
    await room.refuses(BOB, room.content("reject"), "malformed", what="a reason about no term", edit=edit)
    await room.carry_on()


@meeting_case("MTG-18", "too-large", CHAIR)
async def _too_large(bench: Bench) -> None:
    """The chair refuses a guest's move of more than 60,000 bytes."""
    room = await TheirRoom.meet(bench)
    await room.agree(until=BOB)
    edit = {"reasons": [{"term": "price", "direction": "different"}] * _REASONS_OVER_THE_LIMIT}
    await room.refuses(BOB, room.content("reject"), "malformed", what="a move too large to relay", edit=edit)
    await room.carry_on()
