"""A party's dealings with one counterparty, and its side of the commit that ends them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from fipa_negotiation.acl.content import Counter, Propose
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.table import START
from fipa_negotiation.protocols.vocabulary import Overridden


@dataclass(slots=True, eq=False)
class Link:
    """Our dealings with one counterparty."""

    peer: str
    token: Chain | None
    limits: Limits
    """What its token shows of its authority."""
    state: str = START
    offer: Move | None = None
    """The live offer, whichever side made it."""
    agreed: Terms | None = None

    @property
    def offered(self) -> Propose | Counter:
        assert self.offer and isinstance(self.offer.content, Propose | Counter)
        return self.offer.content

    def offer_named(self, name: str | None) -> Move:
        if self.offer is None or name != self.offer.id:
            raise CheckError("unknown-offer", "it does not name the live offer", "Name the hash of the last offer.")
        return self.offer


class Commit(ABC):
    """A party's side of the two-phase commit."""

    @abstractmethod
    def check(self, link: Link, move: Move) -> None: ...

    @abstractmethod
    def receive(self, link: Link, move: Move) -> None: ...

    @abstractmethod
    def interrupt(self, link: Link | None) -> None:
        """That link is lost or, with `None`, the party wants to leave."""

    @property
    @abstractmethod
    def busy(self) -> bool: ...

    @property
    @abstractmethod
    def transaction(self) -> str | None:
        """The one under way."""

    def aborted_after_yes(self) -> dict[str, Chain]:
        """The transactions for which a coordinator, given by its chain, could still sign a contrary commit."""
        return {}

    def undecided(self, transaction: str) -> bool:
        """Whether we coordinate this transaction, and have yet to decide it."""
        return False

    def intercepts(self, link: Link, move: Move) -> bool:
        """Whether a move is a signed decision that counts whatever the table says. If so, it has been dealt with."""
        return False

    def check_override(self, override: Overridden) -> None:
        raise CheckError("not-waiting", "the transaction is not in doubt", "Look at it again.")

    def override(self, override: Overridden) -> None:
        self.check_override(override)
