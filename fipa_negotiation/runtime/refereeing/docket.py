"""A referee's deals, one card each. A party's first disclosure stands, and a verdict is kept for good.

So nobody can try a second story against the others' preferences. A deal that has no verdict has told nobody
anything, and may be forgotten.
"""

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.errors import CheckError
from fipa_negotiation.fairness.bodies import RefereeLimits
from fipa_negotiation.runtime.cards import Kind, every
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import VERSION, Json


class Docket:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        cards = every(journal.cards, Kind.JUDGEMENT, pending=True)
        self._waiting: dict[str, tuple[str, float]] = {c.key: (c.body["opener"], c.body["until"]) for c in cards}
        """For each deal with no verdict, whose allowance it uses and until when."""

    def find(self, deal: str, asker: Chain, now: float) -> Json | None:
        """Its card, if the asker is one of its parties."""
        for name in [name for name, (_, until) in self._waiting.items() if until <= now]:
            del self._waiting[name]
            self.journal.drop(Kind.JUDGEMENT, name)
        card = self.journal.get(Kind.JUDGEMENT, deal)
        return card.body if card and any(_stands_for(asker, party) for party in card.body["parties"]) else None

    def file(
        self, certified: Certificate, asker: Chain, told: str, box: str, limits: RefereeLimits, now: float
    ) -> None:
        """`told` is the hash of the disclosure in the box."""
        deal = certified.deal.hash
        card = self.find(deal, asker, now) or self._open(certified, asker, limits, now)
        party = next(party for party in card["parties"] if party["jid"] == asker.agent)
        if party.setdefault("input", told) != told:
            fix = "A party tells its preferences once for each deal."
            raise CheckError("already-disclosed", f"it has other preferences of {asker.agent} for this deal", fix)
        if "verdicts" not in card:
            party["box"] = box
            self.save(deal, card)

    def save(self, deal: str, card: Json) -> None:
        if judged := "verdicts" in card:
            self._waiting.pop(deal, None)
            parties = [{key: value for key, value in party.items() if key != "box"} for party in card["parties"]]
            card = {key: value for key, value in card.items() if key != "certificate"} | {"parties": parties}
        else:
            self._waiting[deal] = card["opener"], card["until"]
        self.journal.put(Kind.JUDGEMENT, deal, card, pending=not judged)

    def _open(self, certified: Certificate, asker: Chain, limits: RefereeLimits, now: float) -> Json:
        parties = [_describe(certified.chains[jid]) for jid in certified.deal.parties]
        if self.journal.get(Kind.JUDGEMENT, certified.deal.hash) or not any(_stands_for(asker, p) for p in parties):
            raise CheckError("unknown-deal", f"{asker.agent} is no party to this deal", "Each party submits its own.")
        opener = asker.principal_key.fingerprint
        own = sum(principal == opener for principal, _ in self._waiting.values())
        if len(self._waiting) >= limits.max_waiting or own >= limits.max_per_principal:
            raise CheckError("referee-full", "too many deals wait for their other parties", "Try again later.")
        card = {"v": VERSION, "parties": parties, "opener": opener, "until": now + limits.max_wait}
        return card | {"certificate": certified.describe()}


def _describe(chain: Chain) -> Json:
    """A reviewer's token comes straight from the principal, and does not say who had delegated to its agent."""
    delegators = None if chain.conversation else list(chain.delegators)
    return {"jid": chain.agent, "principal": chain.principal_key.fingerprint, "delegators": delegators}


def _stands_for(asker: Chain, party: Json) -> bool:
    """As `Chain.may_replace`: its token may have been renewed since the deal, but only from above."""
    above = party["delegators"] is None or tuple(party["delegators"][: len(asker.delegators)]) == asker.delegators
    return above and (asker.agent, asker.principal_key.fingerprint) == (party["jid"], party["principal"])
