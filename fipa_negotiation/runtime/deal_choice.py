"""Finds the negotiation and the deal that a person names: by id or conversation, and by counterparty."""

from collections.abc import Mapping
from typing import TypeVar

from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.runtime.cards import negotiation_id

T = TypeVar("T")


def read_negotiation(given: str) -> str:
    """Its id. A conversation has a JID in it, so it cannot pass for one."""
    name = given.strip()
    return name if name.isalnum() and name.isascii() and len(name) < 100 else negotiation_id(name)


def no_such_negotiation() -> InputError:
    fix = "Give the id that `negotiate` printed, or its conversation."
    return InputError("unknown-conversation", "this agent has no such negotiation", fix)


def choose_counterparty(deals: Mapping[str, T], named: str | None, place: Place, *, needed: bool) -> tuple[str, T]:
    """`deals` are by counterparty. Unless a name is `needed`, the first stands where none is given."""
    if named is None and needed:
        raise place.error("missing-option", "it binds several counterparties", f"Name one of: {', '.join(deals)}.")
    if (jid := next(iter(deals)) if named is None else read_jid(named, place)) not in deals:
        raise place.error("bad-value", f"it has no deal with {jid}", suggest(jid, deals))
    return jid, deals[jid]
