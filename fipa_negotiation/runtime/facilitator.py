"""Makes an agent a directory. Each change is a card, written in the same commit as its request and its answer."""

from fipa_negotiation.directory.bodies import Change, Granted, Removed
from fipa_negotiation.directory.catalogue import Capacity, Catalogue, Held
from fipa_negotiation.directory.entry import DirectoryEntry
from fipa_negotiation.directory.search import Query
from fipa_negotiation.errors import CheckError, brief
from fipa_negotiation.protocols.enquiry import Enquiry
from fipa_negotiation.runtime.cards import Kind, every
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import Json, digest, dump, load

_CHANGES = ("register", "modify", "deregister")


class Facilitator:
    def __init__(self, reception: Reception, journal: Journal) -> None:
        self._reception, self._journal, config = reception, journal, reception.config
        cards = every(journal.cards, Kind.ENTRY)
        held = (Held(DirectoryEntry._read(card.body["jws"]), card.body["until"]) for card in cards)
        self._catalogue = Catalogue(config.jid, config.trust, held, reception.peers.latest, self._save)

    def __call__(self, enquiry: Enquiry) -> Json:
        action, now, catalogue = enquiry.action, enquiry.now, self._catalogue
        if action == "search":
            return dump(catalogue.search(load(Query, enquiry.body), now))
        if action not in _CHANGES:
            fix = f"Use one of: {', '.join(_CHANGES)}, search."
            raise CheckError("unsupported-action", f"a directory has no action {brief(action)}", fix)
        entry = DirectoryEntry._read(load(Change, enquiry.body).entry)
        capacity = self._reception.config.serves_directory or Capacity()
        if action == "deregister":
            return dump(Removed(catalogue.deregister(entry, enquiry.chain, capacity, now)))
        change = catalogue.register if action == "register" else catalogue.modify
        return dump(Granted(change(entry, enquiry.chain, capacity, now)))

    def _save(self, jid: str, held: Held | None) -> None:
        if held is None:
            self._journal.drop(Kind.ENTRY, digest(jid))
        else:
            self._journal.put(Kind.ENTRY, digest(jid), {"jws": held.entry.jws, "until": held.until})
