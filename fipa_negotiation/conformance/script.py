"""The tester's honest part on one link, which cases follow up to the point where they depart from it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

from fipa_negotiation.acl.content import (
    Accept,
    Cfp,
    Content,
    Counter,
    Decided,
    Defer,
    Done,
    Failure,
    Prepare,
    Propose,
    Refuse,
    Reject,
    Voted,
    Withdraw,
)
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.conformance import policy, preimages
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.manifest import Role
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.session import Said, Session
from fipa_negotiation.conformance.transaction import COMMIT_ACTS, Transaction
from fipa_negotiation.conformance.verdicts import Grounds, Inconclusive
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.runtime.config import clock

NO_OFFER = "0" * 64


@dataclass(frozen=True)
class Route:
    """How to get to a state. A step is an act of ours with any terms (`counter price=50.00`), or theirs (`<accept`)."""

    steps: tuple[str, ...] = ()
    then: tuple[str, ...] = ()
    """The moves that the target goes on to make unprompted. With none, it rests in this state."""
    item: str = policy.ITEM

    def on(self, *steps: str, then: tuple[str, ...] = (), item: str | None = None) -> "Route":
        return Route((*self.steps, *steps), then, item or self.item)


class Script(ABC):
    protocol: ClassVar[str]
    routes: ClassVar[Mapping[Role, Mapping[str, Route]]]
    """By the target's role. With `unreachable`, they name every state of the table."""
    unreachable: ClassVar[Mapping[Role, Mapping[str, str]]] = {}
    """The states to which the policy never leads, each with the reason."""
    detours: ClassVar[Mapping[Role, Mapping[tuple[str, str], Route]]] = {}
    """By a state and an act of ours: another route to that state, where the usual one leaves the act invalid."""
    turns: ClassVar[Mapping[Role, tuple[str, str]]]
    """A state past the opening in which the target rests, and an act of ours there that it answers with a move."""
    peers: ClassVar[Mapping[Role, int]] = {}
    """How many accounts it needs, where that is more than one."""

    def __init__(self, bench: Bench, session: Session, request: Terms) -> None:
        self.bench, self.session = bench, session
        self.agenda = Agenda(policy.ontology().digest, request, "buyer")
        self.offer_id, self.offer = NO_OFFER, policy.whole_offer(request)
        """The last offer, whichever side made it."""
        self.agreed = self.offer
        self.transaction = Transaction(session, self.deal)

    @classmethod
    async def begin(cls, bench: Bench, item: str) -> Self:
        request = policy.some_terms(item=item, quantity=policy.QUANTITY)
        if bench.role == "initiator":
            (script,) = await cls.invited(bench, [bench.peer], request)
            return script
        await bench.peer.greet()
        return cls(bench, bench.peer.open(cls.protocol), request)

    @classmethod
    async def begin_for(cls, bench: Bench, item: str, act: str | None) -> Self:
        """Like `begin`, on a link on which this act of ours can become valid."""
        return await cls.begin(bench, item)

    @classmethod
    def route(cls, role: Role, state: str, act: str | None = None) -> Route:
        return cls.detours.get(role, {}).get((state, act or "")) or cls.routes[role][state]

    @classmethod
    async def invited(cls, bench: Bench, peers: Sequence[Peer], request: Terms, **asked: Any) -> list[Self]:
        """Have the target open one conversation with all of these. Its opening moves have not been read."""
        for peer in peers:
            await peer.greet()
        bench.ask(peers, request=spell_terms(request), **asked)
        sessions = [await peer.opened() for peer in peers]
        if any(session.protocol != cls.protocol for session in sessions):
            raise Inconclusive(f"it was asked for {cls.protocol}, and opened another protocol")
        return [cls(bench, session, request) for session in sessions]

    @abstractmethod
    def own_content(self, act: str, terms: Terms) -> Content | None:
        """The content of an act that is particular to the protocol."""

    def may(self, act: str) -> bool:
        """Whether the protocol's other rules allow us an act that the table allows."""
        return True

    def content(self, act: str, **terms: object) -> Content:
        """A well-formed move in any state, and a valid one wherever the table and `may` allow the act."""
        offer, later = policy.whole_offer(self.agenda.request, **terms), clock() + policy.LONG
        if own := self.own_content(act, offer):
            return own
        if act in COMMIT_ACTS:
            return self.transaction.content(act)
        shared: dict[str, Content] = {
            "cfp": Cfp(self.agenda, later),
            "propose": Propose(offer, later),
            "counter": Counter(offer, later),
            "accept": Accept(self.offer_id, policy.whole_offer(self.offer, **terms)),
            "reject": Reject("declined", self.offer_id),
            "refuse": Refuse("no-bid"),
            "defer": Defer(later),
            "withdraw": Withdraw("cancelled"),
            "done": Done(),
            "failure": Failure(),
        }
        return shared[act]

    def deal(self, salt: str) -> Deal:
        session, role = self.session, self.agenda.role
        jids = [session.peer.jid, session.peer.target][:: 1 if session.side == "initiator" else -1]
        parties = dict(zip(jids, (role, role and {"buyer": "seller", "seller": "buyer"}[role]), strict=True))
        return Deal(session.id, self.protocol, policy.ontology(), parties, self.agreed, self.agenda.request, salt)

    def move(self, act: str | Content, jws: str | None = None, **terms: object) -> Said:
        content = self.content(act, **terms) if isinstance(act, str) else act
        said = self.session.move(content, jws)
        self.session.grounds |= {(said.seq, code): grounds for code, grounds in self.grounds(content).items()}
        self.follow(content, said.id)
        self.transaction.said(content, said)
        return said

    def grounds(self, content: Content) -> dict[str, Grounds]:
        """What a move that we are making rests on, by the code with which a target that differs would object."""
        if isinstance(content, Prepare):
            return {"terms-changed": partial(preimages.of_deal, self.deal(content.salt))}
        return {"unknown-ontology": preimages.of_ontology}

    async def expect(self, *acts: str, must: bool = False, extra: float = 0) -> Heard:
        heard = await self.session.expect(*acts, must=must, extra=extra)
        self.follow(heard.content, heard.id)
        if isinstance(heard.content, Prepare | Voted | Decided):
            self.transaction.heard(heard)
        return heard

    def follow(self, content: Content, message: str) -> None:
        """Keep up with a legal move of either side."""
        if isinstance(content, Cfp | Propose) and content.agenda:
            self.agenda = content.agenda
        if isinstance(content, Propose | Counter):
            self.offer_id, self.offer = message, content.terms
        elif isinstance(content, Accept):
            self.agreed = content.terms

    async def play(self, *steps: str) -> None:
        for step in steps:
            act, *terms = step.split()
            if act.startswith("<"):
                await self.expect(act[1:])
            else:
                self.move(act, None, **dict(term.split("=") for term in terms))


def commit_routes(role: Role, agreed: Route, *, committed: str) -> dict[str, Route]:
    """The routes through the commit, given one to `agreed`."""
    if role == "responder":
        preparing = agreed.on("prepare", then=("vote-yes",))
        prepared = preparing.on("<vote-yes")
        committing = prepared.on("decide-commit", then=("ack",))
        declined, aborting = preparing.on("<vote-no", item="vote-no"), prepared.on("decide-abort", then=("ack",))
        end = committing.on("<ack")
    else:
        preparing = agreed.on("<prepare")
        prepared, declined = (
            preparing.on("vote-yes", then=("decide-commit",)),
            preparing.on("vote-no", then=("decide-abort",)),
        )
        committing, aborting = prepared.on("<decide-commit"), declined.on("<decide-abort")
        end = committing.on("ack")
    routes = {"preparing": preparing, "prepared": prepared, "declined": declined, "committing": committing}
    return {"agreed": agreed, **routes, "aborting": aborting, committed: end}
