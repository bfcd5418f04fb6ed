"""A message as a party sees it, whether or not its driver signs anything."""

from collections.abc import Mapping
from dataclasses import dataclass

from fipa_negotiation.acl.content import Content
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.evidence import Head


@dataclass(slots=True, eq=False)
class Move:
    """A party fills in the first three fields. Its driver stamps the rest before the party's next event."""

    sender: str
    receiver: str
    content: Content
    id: str = ""
    """The hash of the signed message."""
    jws: str = ""
    token: Chain | None = None
    """The chain that it was signed under."""
    crossed: bool = False
    """It was sent before our latest move, or our refusal of an expired one, had arrived."""
    blind: bool = False
    """Its `ack` leaves out our latest move."""
    chains: Mapping[str, Head] | None = None
    """For a prepare: both parties' message chains at that point."""
