"""What the tester's parts in the two protocols that open with a call have in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from fipa_negotiation.acl.content import Cfp, Content, Propose
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.manifest import Role
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.script import Route, Script
from fipa_negotiation.conformance.verdicts import Inconclusive
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.wire import Json

S = TypeVar("S", bound=Script)
C = TypeVar("C", bound=Content)

CALLED = Route(("<cfp",))
_LONGEST_WAIT = 4 * policy.SHORT


def call_routes(role: Role, bid: str) -> dict[str, Route]:
    """The routes that end before any bid. `bid` is the act that makes one."""
    if role == "initiator":
        return {"called": CALLED, "responder-deferred": CALLED.on("defer"), "ended": CALLED.on("withdraw")}
    return {
        "start": Route(),
        "called": Route(("cfp",), then=(bid,)),
        "responder-deferred": Route(("cfp warranty=extended", "<defer")),
        "ended": Route(("cfp", f"<{bid}", "withdraw")),
    }


def requesting(agenda: Agenda, terms: Terms) -> Agenda:
    """The agenda of a call that also fixes whichever of these terms are not the usual ones."""
    unusual = {name: terms[name] for name in differing(policy.whole_offer(agenda.request), terms)}
    return replace(agenda, request=policy.some_terms(**{**agenda.request, **unusual}))


async def called(kind: type[S], bench: Bench, item: str = policy.ITEM, reserve: str | None = None) -> list[S]:
    """Have the target call all of the case's peers, and read the calls."""
    request = policy.some_terms(item=item, quantity=policy.QUANTITY)
    bidders = await kind.invited(bench, bench.peers, request, **({"reserve": {"price": reserve}} if reserve else {}))
    for bidder in bidders:
        await bidder.expect("cfp")
    return bidders


def last_read(script: Script) -> Heard:
    return script.session.moves[script.session.read - 1]


def latest(script: Script, kind: type[C]) -> C:
    """The content of the last move of this kind that has been read."""
    read = script.session.moves[: script.session.read]
    return next(heard.content for heard in reversed(read) if isinstance(heard.content, kind))


async def outlast(bench: Bench, heard: Heard) -> None:
    """Wait until a call or an offer has expired by its sender's clock, whatever ours says."""
    assert isinstance(heard.content, Cfp | Propose)
    if (lifetime := heard.content.expires - heard.sent_at()) > _LONGEST_WAIT:
        raise Inconclusive(f"its {heard.act} stays open for {lifetime:.0f} s, where the test policy asks for less")
    await bench.watch.within(lifetime + QUIET / 2)


async def refuses(script: Script, content: Content, code: str, then: Sequence[str], edit: Json | None = None) -> None:
    """The move must be refused. The steps that follow show that it has changed nothing."""
    await script.session.refused(script.session.wrong(content, edit), code)
    await script.play(*then)


async def refuses_late_accept(script: Script) -> None:
    """The target's bid has just been read. If it withdraws when that expires, the accept is only stale."""
    session = script.session
    await outlast(script.bench, last_read(script))
    said = session.wrong(script.content("accept"))
    await session.answered(said)
    if not any(heard.act == "withdraw" and heard.envelope.ack < said.seq for heard in session.moves):
        await session.refused(said, "expired", what="an accept of its expired bid")
