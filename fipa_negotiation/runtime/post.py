"""How another process gives an agent an order, through its store, and learns what became of it."""

import secrets
import time

from fipa_negotiation.errors import CheckError, InputError, UnavailableError
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import Json


def send(store: Store, party: str, order: Json) -> str:
    store.post_order(party, name := secrets.token_hex(16), order)
    return name


def answer(store: Store, party: str, order: str) -> Json | None:
    """`None` while the order waits. If the agent turned it down, this raises its error."""
    if (card := store.get(party, Kind.ANSWER, order)) is None:
        return None
    if error := card.body.get("error"):
        text = error["code"], error["cause"], error["fix"]
        if error["exit_code"] == UnavailableError.exit_code:
            raise UnavailableError(*text)
        raise (
            InputError(*text, field=error["field"]) if error["exit_code"] == InputError.exit_code else CheckError(*text)
        )
    return card.body


def await_answer(store: Store, party: str, order: str, timeout: float) -> Json | None:
    """Wait only while the agent runs. One that does not will find the order when it starts."""
    deadline = time.monotonic() + timeout
    while (found := answer(store, party, order)) is None and time.monotonic() < deadline and store.running(party):
        time.sleep(0.05)
    return found
