import asyncio

from fipa_negotiation import Stage
from fipa_negotiation.runtime import mailbox
from fipa_negotiation.runtime.mailbox import Mailbox
from tests.support.scenarios import bargain, rfq


def test_senders_are_served_in_rotation_and_each_in_order():
    box = Mailbox({"loud@x", "quiet@x"})
    for number in range(100):
        box.put(str(number), "loud@x/a")
    box.put("mine", "quiet@x/b")
    assert [body for body, _ in box.take(4)] == ["0", "mine", "1", "2"]


def test_a_full_mailbox_drops_from_the_flood_and_strangers_share_one_lane(monkeypatch):
    monkeypatch.setattr(mailbox, "MAX_MESSAGES", 10)
    monkeypatch.setattr(mailbox, "MAX_BYTES", 1000)
    box = Mailbox({"quiet@x", "heavy@x"})
    for number in range(50):
        box.put("junk", f"stranger-{number}@y")
    box.put("mine", "quiet@x")
    for _ in range(3):
        box.put("x" * 600, "heavy@x")
    assert sorted(len(body) for body, _ in box.take(100)) == [4] * (53 + 1 - box.dropped - 1) + [600]
    box.put("mine", "quiet@x")
    assert (box.take(1), len(box)) == ([("mine", "quiet@x")], 0)


def test_a_peer_with_too_many_open_conversations_is_refused_until_some_end(net):
    n = net(bargain())
    n["seller"].restart(max_open_per_peer=2)
    n.park = lambda name, question: name == "seller"
    n.open().open()["seller"].restart().open()
    assert [code for code in n["seller"].codes("refused") if code not in ("stale", "replayed")] == [
        "too-many-conversations"
    ]
    assert n.answer_parked().advance(1).open()["buyer"].outcome == "committed"


async def test_a_flood_from_one_peer_does_not_starve_another():
    async with Stage(rfq(120, a=80, b=95), bus="memory") as stage:
        buyer, a, b = agents = [stage._any_agent(name) for name in ("buyer", "a", "b")]
        for agent in agents:
            await agent.start()
        try:
            await buyer.negotiate(**stage.opening())
            host = buyer._hosted()

            async def flood():
                while True:
                    for _ in range(2000):
                        host.receive("junk.junk.junk", a.jid)
                    await asyncio.sleep(0)

            flooding = asyncio.create_task(flood())
            result = await buyer.negotiate(**stage.opening() | {"counterparties": [b.jid]})
            flooding.cancel()
            assert (result.outcome, host.actor.mailbox.dropped > 0) == ("committed", True)
            assert host.actor.node.outbox.journal.count < 1000
        finally:
            for agent in agents:
                await agent.stop()
