"""Requests whose cost grows with the data leave the agent its turns."""

import asyncio
import threading
from unittest.mock import AsyncMock, MagicMock

import pytest

from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.store.journal import Card
from fipa_negotiation.web import office
from fipa_negotiation.web.metrics import Metrics

ITEMS = [Card(str(n), {"code": "in-doubt" if n <= 3 else "over-budget"}, True, n) for n in range(1, 1001)]


@pytest.fixture
def agent():
    agent = MagicMock(connected=True, draining=False, token_expires=1, _webhooks=None)
    host = agent._hosted()
    host.durable, host.running().read = AsyncMock(), lambda query, journal: query(journal)
    return agent


async def test_metrics_count_pending_reviews_between_turns(agent):
    happened = []

    def cards(kind, after, limit, **_):
        happened.append("page")
        asyncio.get_running_loop().call_soon(happened.append, "turn")
        return ITEMS[after : after + limit]

    agent._hosted().actor.node.outbox.journal.cards = cards
    metrics = Metrics(agent, office.Office(agent))
    text = await metrics.render()
    assert b"_pending_reviews 1000.0" in text and b"_in_doubt 3.0" in text
    assert happened[:4] == ["page", "turn", "page", "turn"]
    agent._hosted().running.side_effect = UnavailableError("store-failed", "the disk is full")
    assert b"pending_reviews" not in await metrics.render()


async def test_the_thread_of_a_review_is_put_into_words_off_the_loop(agent, monkeypatch):
    agent._card.return_value = {"conversation": "c"}
    monkeypatch.setattr(office, "describe_thread", lambda rows: threading.current_thread())
    assert (await office.Office(agent).review("item"))["thread"] is not threading.current_thread()
