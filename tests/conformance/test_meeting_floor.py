"""The specification's record and floor, as the kit has them, are those of the runtime."""

import json
import random
import re

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.parts import Agenda, Meeting
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.clauses import SPECIFICATION
from fipa_negotiation.conformance.meeting.floor import PUBLIC, Floor
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.protocols import floor as runtime
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.wire import canonical_digest, digest

CONVERSATION, LATER = "ann@example.org/" + "0" * 32, "2030-01-31T09:30:00.000Z"
TERMS = spell_terms(policy.whole_offer({"item": "bolt", "quantity": 1}))
NOTARY = Notary.__new__(Notary)


def move(act, floor):
    offer = floor.offer.id if floor.offer else "0" * 64
    fields = {
        "propose": {"terms": TERMS, "expires": LATER},
        "counter": {"terms": TERMS, "expires": LATER, "reasons": [{"term": "price", "direction": "lower"}]},
        "accept": {"terms": TERMS, "offer": offer},
        "reject": {"reason": "declined", "offer": offer},
        "defer": {"until": LATER, "about": ["price"]},
    }
    content = fields.get(act, {"step": act}) | {"follows": floor.head}
    return read_content(act if act in fields else "inform", content, policy.ontology())


def allows(floor, author, content):
    try:
        floor.check(author, content)
    except CheckError:
        return False
    return True


@pytest.mark.parametrize(
    ("protocol", "mediator"), [("stacked-offers", None), ("stacked-offers", "m@x"), ("mediated", "m@x")]
)
def test_both_floors_allow_the_same_moves_all_along_random_meetings(protocol, mediator):
    made = set()
    for seed in range(40):
        chance = random.Random(seed)
        meeting = Meeting(("a@x", "b@x", "c@x", "d@x")[: chance.randint(2, 4)], {}, mediator)
        agenda = Agenda("0" * 64, {}, rounds=chance.choice([1, 2, 3, None]))
        ours, head = (
            Floor(CONVERSATION, protocol, agenda, meeting),
            NOTARY.begin_record(CONVERSATION, Cfp(agenda, 0, None, meeting)),
        )
        theirs = runtime.Floor(meeting, agenda.rounds, head, texts_only=protocol == "mediated")
        weights = {act: chance.choice([1, 1, 20]) for act in PUBLIC}
        for _ in range(60):
            moves, members = {act: move(act, ours) for act in PUBLIC}, (ours.chair, *ours.guests)
            legal = [(author, act) for author in members for act in PUBLIC if act in ours.allows(author)]
            assert legal == [(a, act) for a in members for act in PUBLIC if allows(theirs, a, moves[act])], seed
            if not legal:
                break
            ((author, act),) = chance.choices(legal, [weights[act] for _, act in legal])
            ours.apply(author, moves[act])
            theirs.apply(author, moves[act], NOTARY.extend_record(author, moves[act]))
            made.add(act)
    assert len(made) >= len(PUBLIC) - 1


def test_the_example_on_the_page_has_the_hashes_that_it_states():
    lines = re.search(r"```text\n(.*?)```", (SPECIFICATION / "meetings.md").read_text(), re.DOTALL)[1].split()
    invitation, *moves = objects = [json.loads(line) for line in lines[::2]]
    assert list(map(digest, lines[::2])) == list(map(canonical_digest, objects)) == lines[1::2]
    assert [one["follows"] for one in moves] == lines[1:-1:2]
    agenda = Agenda(*(invitation[key] for key in ("ontology", "request", "role", "rounds", "seconds")))
    call = Cfp(agenda, 0, meeting=Meeting(tuple(invitation["parties"]), {}))
    assert NOTARY.begin_record(invitation["conversation"], call) == lines[1]
    for one, stated in zip(moves, lines[3::2], strict=True):
        content = {key: one[key] for key in ("follows", "terms", "expires", "reasons") if one[key]}
        content |= {"reason": "declined"} if one["act"] == "reject" else {}
        assert NOTARY.extend_record(one["sender"], read_content(one["act"], content, policy.ontology())) == stated
