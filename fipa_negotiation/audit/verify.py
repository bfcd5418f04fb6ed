"""Verifies one party's record, streaming, and says how far others vouch for it.

A hash chain shows edits, but its owner could rewrite or cut it and sign again. Only what
counterparties signed in their votes is beyond that, so the findings keep the two apart.
Memory grows with the counterparties and ontologies, and not with entries, conversations or tokens.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from fipa_negotiation.acl.message import Message, step_of
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.audit.chain import FAULTS, placed, walk
from fipa_negotiation.audit.combinatorial import BundleAudit
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.audit.spill import Spill
from fipa_negotiation.audit.thread import Thread, pack, unpack
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.evidence import check_override
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.store.entry import GENESIS, Entry, read_private
from fipa_negotiation.store.journal import Row

THREADS_HELD = 2000
"""A contract net stays open until its work is reported, which may be never."""


@dataclass
class Findings:
    name: str = ""
    party: str = ""
    entries: int = 0
    head: str = GENESIS
    messages: int = 0
    certificates: int = 0
    plain_messages: int = 0
    """Those of the plain FIPA profile, which nobody signed."""
    unsigned_deals: dict[str, int] = field(default_factory=dict)
    """How many deals each plain counterparty has. Only the party's own approval of them is proved."""
    awards: int = 0
    """The awards of auctions that were recomputed from their bids."""
    unconfirmed_awards: int = 0
    """Those of them that are feasible, but whose claimed optimum or gap could not be confirmed in time."""
    overrides: int = 0
    """The transactions that the principal settled without the coordinator's decision."""
    signed_through: int = 0
    """The last entry that the party's own checkpoint or seal covers."""
    anchors: dict[str, int] = field(default_factory=dict)
    """For each counterparty, the entry of the last message that it signed for in a vote."""
    principals: dict[str, str] = field(default_factory=dict)
    """By the fingerprint of their keys."""

    @property
    def anchored_through(self) -> int:
        return max(self.anchors.values(), default=0)


class Verifier:
    def __init__(self, trust: Trust | None, on_move: Callable[[Message, int], None] | None = None) -> None:
        self._trust, self._on_move = trust, on_move
        self.identities = Identities(trust)
        self.findings = Findings()
        self._threads = Spill(THREADS_HELD, partial(pack, self.identities), partial(unpack, self.identities))

    def read(self, rows: Iterable[Row], *, with_private: bool) -> Findings:
        findings = self.findings
        for entry, (_, private) in walk(rows):
            try:
                if with_private:
                    read_private(entry, private)
                self._check(entry)
            except FAULTS as error:
                raise placed(error, f"entry {entry.entry}") from None
            findings.entries, findings.head = entry.entry, entry.hash
        if not findings.entries:
            raise CheckError("cut", "entry 1: it is missing, and the record is empty", "Get the whole record.")
        findings.name, findings.party = self.identities.name, self.identities.own.agent
        findings.principals = {key.fingerprint: name for key, name in self.identities.principals.items()}
        return findings

    def check_signed_head(self, jws: str, typ: Typ) -> None:
        """Check a checkpoint or a seal against everything read so far."""
        findings, own = self.findings, self.identities.own
        signed = Jws.split(jws, typ).verify(own.key)
        if signed.get("party") != own.agent:
            raise CheckError("wrong-party", "it was signed for another party")
        if isinstance(count := signed.get("count"), int) and count > findings.entries:
            raise CheckError("cut", f"it is missing; {count} entries were signed for, and {findings.entries} are here")
        if (count, signed.get("head")) != (findings.entries, findings.head):
            first = findings.signed_through + 1
            raise CheckError("edited", f"the signed head differs, so an entry from {first} to here was rewritten")
        findings.signed_through = findings.entries

    def _check(self, entry: Entry) -> None:
        if entry.kind == "start":
            self.identities.start(entry)
        if entry.jws is not None or entry.kind in ("hello", "sent", "received", "control", "enquiry"):
            self._check_message(entry, self.identities.admit(entry))
        if entry.kind == "opened" and entry.conversation:
            self._threads[entry.conversation] = Thread(self.identities, entry.conversation, entry.data)
        elif entry.kind in ("plain-in", "plain-out", "plain-deal"):
            self._check_plain(entry)
        elif entry.kind == "closed" and entry.conversation:
            del self._threads[entry.conversation]
        elif entry.kind == "certificate":
            self._check_certificate(entry)
        elif entry.kind in ("event", "ruling") and "override" in entry.data:
            self._check_override(entry)
        elif entry.kind == "outcome" and entry.data["outcome"] == "committed":
            if not self._threads[entry.conversation or ""].certified:
                raise CheckError("unproven", "it says `committed`, but no certificate comes before it")
        elif entry.kind == "checkpoint":
            self.check_signed_head(entry.data["checkpoint"], Typ.CHECKPOINT)
            self.findings.signed_through = entry.entry

    def _check_certificate(self, entry: Entry) -> None:
        certificate = read_certificate(entry.data)
        certificate.check(self._trust)
        if certificate.deal.conversation != entry.conversation or self.identities.own.agent not in certificate.chains:
            raise CheckError("misplaced", "its certificate is of another conversation or party")
        self._threads[certificate.deal.conversation].certified = True
        self.findings.certificates += 1

    def _check_override(self, entry: Entry) -> None:
        override = check_override(entry.data["override"], self.identities.own)
        if not override.transaction.startswith(f"{entry.conversation}/"):
            raise CheckError("misplaced", "its override is of another conversation")
        self.findings.overrides += 1
        if override.commit:
            self._threads[entry.conversation or ""].certified = True

    def _check_plain(self, entry: Entry) -> None:
        findings = self.findings
        findings.plain_messages += entry.kind != "plain-deal"
        if "aside" in entry.data and entry.kind != "plain-deal":
            return
        if (thread := self._threads[entry.conversation or ""]).plain is None:
            raise CheckError("misplaced", "it is plain, and its conversation has no plain counterparty")
        if entry.kind == "plain-deal":
            peer, thread.certified = thread.plain.check_deal(entry, self._trust), True
            findings.unsigned_deals[peer] = findings.unsigned_deals.get(peer, 0) + 1
        else:
            thread.plain.follow(entry)

    def _check_message(self, entry: Entry, message: Message) -> None:
        self.findings.messages += 1
        if not (envelope := message.envelope).seq:
            return
        thread = self._threads[entry.conversation or ""]
        thread.add_move(message, entry.entry)
        if self._on_move:
            self._on_move(message, entry.entry)
        voted = entry.kind == "received" and step_of(envelope) in ("vote", "decision")
        if voted and (anchor := thread.anchored_by(envelope.sender, envelope.content)):
            self.findings.anchors[envelope.sender] = max(anchor, self.findings.anchors.get(envelope.sender, 0))
        if thread.rounds and entry.kind != "refused":
            thread.rounds.follow(message)
        if thread.auction and entry.kind != "refused":
            awarded = thread.auction.award is not None
            thread.auction.follow(message)
            if thread.auction.award is not None and not awarded:
                self.findings.awards += 1
                self.findings.unconfirmed_awards += isinstance(thread.auction, BundleAudit) and thread.auction.in_doubt
