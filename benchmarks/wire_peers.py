"""What the wire benchmark compares us with. Each plays ping-pong on the connections of the same stock agents."""

import asyncio
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.runtime.stanzas import write_stanza
from fipa_negotiation.runtime.xmpp.transport import XmppTransport
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey

# isort: split
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.message import Message

BODY = "x" * 1024


class Rally:
    """One conversation, and the time at which each of its messages left."""

    def __init__(self, moves: int) -> None:
        self.moves, self.over = moves, asyncio.Event()
        self.times: list[float] = []

    def goes_on(self) -> bool:
        if len(self.times) == self.moves:
            self.over.set()
            return False
        self.times.append(time.perf_counter())
        return True

    @property
    def gaps(self) -> list[float]:
        return [later - sooner for sooner, later in pairwise(self.times)]


class Player(CyclicBehaviour):  # type: ignore[misc]
    """Stock SPADE, with an unsigned body and the five metadata fields that we send."""

    rally: Rally

    def __init__(self, peer: str) -> None:
        super().__init__()
        self.peer = peer

    async def serve(self) -> None:
        if self.rally.goes_on():
            metadata = {
                "performative": "propose",
                "protocol": "alternating-offers",
                "conversation-id": str(len(self.rally.times)),
                "ontology": "wire/1",
                "language": "text",
            }
            await self.send(Message(to=self.peer, body=BODY, metadata=metadata))

    async def run(self) -> None:
        if await self.receive(timeout=1):
            await self.serve()


class SignedEcho:
    """Verifies a move of ours and signs it again, on our transport. It has no protocol and no journal."""

    rally: Rally

    def __init__(self, player: Player, move: Frame, key: PrivateKey) -> None:
        self._move, self._key = move._replace(address=player.peer), key
        self._payload = Jws.split(move.jws, Typ.MESSAGE).payload
        self._transport = XmppTransport(player.agent.client, lambda _: self)

    async def serve(self) -> None:
        self._answer()

    def receive(self, body: str, address: str) -> None:
        Jws.split(body, Typ.MESSAGE).verify(self._key.public)
        self._answer()

    def receive_plain(self, message: PlainMessage) -> bool:
        return False

    def bounced(self, peer: str, condition: str) -> None:
        raise SystemExit(f"{peer} cannot be reached: {condition}")

    def close(self) -> None:
        self._transport.close()

    def _answer(self) -> None:
        if self.rally.goes_on():
            jws = sign(Typ.MESSAGE, self._payload, self._key, self._move.envelope.token)
            self._transport.send(self._move._replace(jws=jws))


class Wall:
    """Returns the ready bytes of a move of ours, and parses nothing. So the server does nearly all the work."""

    rally: Rally

    def __init__(self, player: Player, move: Frame) -> None:
        self._client = player.agent.client
        self._stanza = write_stanza(move._replace(address=player.peer), self._client.boundjid.full).encode()
        self._client.data_received = self._heard

    async def serve(self) -> None:
        self._heard(b"</message>")

    def close(self) -> None:
        del self._client.data_received

    def _heard(self, data: bytes) -> None:
        if data.endswith(b"</message>") and self.rally.goes_on():
            self._client.transport.write(self._stanza)


Side = Player | SignedEcho | Wall


def stock_pair(number: int, port: int) -> list[Agent]:
    jids = [f"{side}-{number}@localhost" for side in ("ping", "pong")]
    agents = [Agent(jid, "benchmark", port) for jid in jids]
    for agent, peer in zip(agents, reversed(jids), strict=True):
        agent.container.unregister(agent.jid)  # Or SPADE would skip the server.
        agent.add_behaviour(Player(peer))
    return agents


async def play(
    pairs: Sequence[Sequence[Player]], make: Callable[[Player], Side], moves: int, repeats: int
) -> list[float]:
    """Returns the time from each message to its answer."""
    gaps: list[float] = []

    async def converse(first: Side, second: Side) -> None:
        for _ in range(repeats):
            first.rally = second.rally = rally = Rally(moves)
            await first.serve()
            await rally.over.wait()
            gaps.extend(rally.gaps)

    sides = [[make(player) for player in pair] for pair in pairs]
    try:
        await asyncio.gather(*(converse(*pair) for pair in sides))
    finally:
        for side in (side for pair in sides for side in pair if not isinstance(side, Player)):
            side.close()
    return gaps
