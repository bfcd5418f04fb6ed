"""Shares a request out among ranked proposals. The shares never add up to more than was requested."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import EXACT, Terms
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.protocols.setup import Rules

Shares = dict[Link, Terms]


def less_share(ontology: Ontology, request: Terms, terms: Terms) -> Terms:
    """The same terms, less the quantity where the request may be split."""
    divisible = ontology.divisible(request)
    return {name: value for name, value in terms.items() if name != QUANTITY or not divisible}


def is_no_share(ontology: Ontology, request: Terms, terms: Terms, most: Terms) -> bool:
    """Whether the request may be split, and the quantity of these terms is nothing or more than that of `most`."""
    return ontology.divisible(request) and (terms[QUANTITY] == 0 or terms[QUANTITY] not in Range(0, most[QUANTITY]))


def changes_offer(ontology: Ontology, request: Terms, terms: Terms, offered: Terms) -> list[str]:
    """Those of these terms that are not as offered, where a smaller share is as good as the whole."""
    wrong_share = [QUANTITY] * is_no_share(ontology, request, terms, offered)
    return differing(terms, less_share(ontology, request, offered)) + wrong_share


def changes_request(ontology: Ontology, request: Terms, terms: Terms) -> list[str]:
    return changes_offer(ontology, request, terms, request)


def largest_share(term: Term, allowed: Range) -> object:
    if not term.has_value_in(allowed):
        return None
    share = term.value_at(term.indexes_in(allowed)[-1]) if allowed.values is None else max(term.values_in(allowed))
    return share if share != 0 and share in Range(min=0) else None


@dataclass(frozen=True)
class Sharing:
    ontology: Ontology
    request: Terms
    rules: Rules
    share_of: Callable[[Link, Any], object]
    """The most that a bidder can take of what is left, or `None`."""

    def share_out(self, ranking: Iterable[Link], kept: Shares) -> Shares:
        """Add to the shares that are `kept`, from links whose offers are live. Empty if there is no award."""
        candidates = list(ranking)
        shares = self._allocate(candidates, kept)
        while self.left(shares) and not self.rules.allow_partial:
            if shares.keys() <= kept.keys():
                return {}
            # A small share may use up a place, or leave a remainder that nobody can take.
            candidates.remove(
                min((link for link in reversed(shares) if link not in kept), key=lambda link: shares[link][QUANTITY])
            )
            shares = self._allocate(candidates, kept)
        return shares

    def left(self, shares: Shares) -> Any:
        """The quantity that these shares do not place."""
        if not self.ontology.divisible(self.request):
            return 0
        left: Any = self.request[QUANTITY]
        for terms in shares.values():
            share: Any = terms[QUANTITY]
            left = left - share if isinstance(left, int) else EXACT.subtract(left, share)
        return left

    def _allocate(self, candidates: list[Link], kept: Shares) -> Shares:
        divisible, shares = self.ontology.divisible(self.request), dict(kept)
        most = self.rules.max_winners if divisible else 1
        for link in candidates:
            if most and len(shares) >= most:
                break
            terms = link.offered.terms
            if divisible:
                if (share := self.share_of(link, self.left(shares))) is None:
                    continue
                terms = self.ontology.parse({**terms, QUANTITY: share})
            shares[link] = terms
        return shares
