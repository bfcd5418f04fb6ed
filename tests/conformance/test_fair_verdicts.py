"""A verdict blames the target only for what it did wrong in that case, and says what the kit expected."""

import asyncio
import json
from dataclasses import replace

import pytest

from fipa_negotiation.acl.content import Listing, Prepare
from fipa_negotiation.conformance import Cheat
from fipa_negotiation.conformance.line import MemoryExchange
from fipa_negotiation.conformance.reference import Reference
from fipa_negotiation.conformance.runner import Tester as Runner
from fipa_negotiation.conformance.speech import claimed
from fipa_negotiation.protocols.floor import Floor
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.wire import digest
from tests.support.flaws import apply, edited, first
from tests.support.kit import chosen, findings, kit_folder

pytestmark = pytest.mark.usefixtures("no_waiting")


async def test_a_withdraw_from_a_deferred_link_is_only_against_the_policy(monkeypatch):
    apply(first(Party.wait_on, "return self.withdraw(link, 'ended')"), monkeypatch)
    (found,) = await findings("MOV-3.alternating-offers.responder.initiator-deferred")
    assert found.verdict == "inconclusive" and found.detail.startswith("it withdrew (ended) before our "), found.detail


async def after_an_unanswered_request(exchange, lag):
    """The target obeys the first case's request only `lag` stanzas into the second. Return both findings."""
    folder, (asking,), (later,) = kit_folder(timeout=1), chosen("COM-3.prepare"), chosen("COM-18.ack-of-commit")
    async with Reference(folder, line := await exchange.login(folder.manifest.jid)):
        receive, held, passed = line.receive, [], []
        line.receive = lambda *sent: held.append(sent) if "counterparties" in sent[1].body else receive(*sent)
        runner = Runner(folder, exchange)
        unanswered = await runner.test(asking)

        def obey_late(*sent):
            if len(passed) == lag:
                receive(*held.pop())
            passed.append(receive(*sent))

        line.receive = obey_late
        return unanswered, await runner.test(later)


@pytest.mark.parametrize("lag", [0, 1])
async def test_an_opening_that_an_earlier_case_asked_for_is_no_part_of_a_later_one(lag):
    unanswered, later = await after_an_unanswered_request(MemoryExchange(["only@localhost"]), lag)
    assert (unanswered.verdict, later.verdict) == ("inconclusive", "pass")
    names = {claimed(passage.stanza.body).get("conversation") for passage in later.transcript} - {None}
    assert [name.partition("/")[0] for name in names] == ["only@localhost"]


async def test_a_move_in_a_conversation_that_no_case_knows_fails_none():
    folder, exchange = kit_folder(encryption=False), MemoryExchange()

    class Haunted(Cheat):
        def send(self, message):
            if not message.payload.get("seq"):
                return [message]
            other = f"{folder.manifest.jid}/{'0' * 32}"
            return [message, self.alter(message, conversation=other, seq=2, prev="0" * 64)]

    async with Reference(folder, await exchange.login(folder.manifest.jid), Haunted):
        (found,) = await Runner(folder, exchange).run(chosen("COM-18.ack-of-commit"))
    assert found.verdict == "pass", found.detail


async def test_an_account_that_is_owed_an_opening_is_not_lent_again():
    exchange = MemoryExchange()
    unanswered, _ = await after_an_unanswered_request(exchange, 0)
    lent = await asyncio.wait_for(exchange.lease(256, fresh=0), 10)
    assert unanswered.transcript[0].tester not in {line.jid for line in lent}


async def test_a_wrong_time_is_named_and_no_other_field_is_blamed():
    class StoppedClock(Cheat):
        def send(self, message):
            stopped = message.payload.get("seq") == 1
            return [self.alter(message, time="2001-01-01T00:00:00.000Z") if stopped else message]

    for found in await findings("ALT-4.*", "CNP-11.*", "CNP-14.*", "MTG-31.*", cheat=StoppedClock):
        assert found.verdict == "inconclusive" and "s behind our clock" in found.detail, found


@pytest.mark.parametrize(
    ("case", "kind", "field"), [("COM-3.unicode", Prepare, "deal"), ("VIC-9.complete", Listing, "call")]
)
async def test_a_hash_that_differs_comes_with_the_preimage_of_the_right_one(case, kind, field, monkeypatch):
    send, right = Party.send, set()

    def spoil(party, link, content):
        if isinstance(content, kind):
            right.add(getattr(content, field))
            content = replace(content, **{field: "0" * 64})
        return send(party, link, content)

    monkeypatch.setattr(Party, "send", spoil)
    (found,) = await findings(case)
    assert {digest(found.detail.partition(" the kit hashes ")[2])} == right


async def test_a_refusal_for_another_record_comes_with_the_preimage_of_ours(monkeypatch):
    apply(edited(Notary.extend_record, '"reasons", ', ""), monkeypatch)
    (found,) = await findings("MTG-19.agreed-text.responder", encryption=False)
    sent = (claimed(passage.stanza.body) for passage in found.transcript if not passage.from_target)
    relay = [payload["content"] for payload in sent if payload["content"].get("step") == "relay"][-1]
    follows = claimed(relay["move"])["content"]["follows"]
    assert digest(found.detail.partition("(MTG-8) the kit hashes ")[2]) == follows


async def test_a_refusal_by_another_floor_comes_with_ours(monkeypatch):
    apply(edited(Floor._table, "dead=self._seat > 0", "dead=False"), monkeypatch)
    (found,) = await findings("MTG-19.dead-last-round.mediator")
    floor = json.loads(found.detail.partition("the kit's floor is ")[2])
    assert [floor[name] for name in ("round", "limit", "seat", "speaker")] == [0, 1, 0, "target@localhost"]
