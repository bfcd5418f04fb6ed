"""Rules on review items through the store, as the `review` command does.

It never overrides a transaction in doubt: that may rightly leave the two sides apart.
"""

from dataclasses import dataclass
from functools import partial

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.runtime import post
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.rulings import Ruling, Verdict, draft_ruling
from fipa_negotiation.simulation.agent import Agent
from fipa_negotiation.simulation.plan import DAY
from fipa_negotiation.simulation.surroundings import Surroundings
from fipa_negotiation.store.journal import Batch, Store
from fipa_negotiation.wire import Json, dump

_MOST_RULINGS = 8  # An approval can lead to another item, without end.
_VERDICTS: tuple[Verdict, ...] = ("approve", "amend", "reject")
_WAITS = ((0, 0.1), (0.1, 20), (20, 500), (500, 2.5 * DAY))


@dataclass(frozen=True)
class Consent:
    """What a reviewer saw and agreed to."""

    agent: str
    item: Json
    amended: Json


class Reviewer:
    def __init__(self, around: Surroundings) -> None:
        self._around = around
        self._seen: set[str] = set()
        self.consents: list[Consent] = []

    def watch(self, agent: Agent, batch: Batch, _: bool) -> None:
        rng = self._around.rng
        for (kind, item), put in batch.cards.items():
            if kind == Kind.REVIEW and put.pending and item not in self._seen:
                self._seen.add(item)
                if len(self._seen) <= _MOST_RULINGS and rng.random() < 0.95:
                    wait = rng.uniform(*rng.choices(_WAITS, (3, 7, 2, 2))[0])
                    self._around.schedule.after(wait, self._rule, agent, item)

    def _rule(self, agent: Agent, name: str) -> None:
        around, rng = self._around, self._around.rng
        (verdict,) = rng.choices(_VERDICTS, (12, 3, 1))
        changes: list[Json] = [{"price": f"{rng.randint(70, 140)}.00"}] * 3 + [{"express": rng.random() < 0.5}]
        wish = Ruling(
            item=name, verdict=verdict, reviewer="pat", amended=rng.choice(changes) if verdict == "amend" else {}
        )
        with Store(around.store) as store:
            get = partial(store.get, agent.jid)
            if (card := get(Kind.REVIEW, name)) is None or card.body["code"] == "in-doubt":
                return
            try:
                ruling = draft_ruling(wish, get, agent.config.mandate, agent.company.key, agent.clock())
            except NegotiationError:
                return
            order = post.send(store, agent.jid, dump(ruling))
        around.trace.add(agent.jid, f"reviewer: {verdict} {card.body['code']} {name} {wish.amended or ''}".rstrip())
        if verdict != "reject":
            self.consents.append(Consent(agent.jid, card.body, wish.amended))
        around.schedule.after(rng.uniform(0, 0.5), self._follow_up, agent, name, order, 0.5)

    def _follow_up(self, agent: Agent, item: str, order: str, pause: float) -> None:
        """Have the agent look until it has answered. A ruling that it turned down may be tried in another form."""
        with Store(self._around.store) as store:
            answer = store.get(agent.jid, Kind.ANSWER, order)
        if answer is None:
            agent.poll_now()
            self._around.schedule.after(pause, self._follow_up, agent, item, order, min(3 * pause, 3600))
        elif "error" in answer.body:
            self._around.trace.add(agent.jid, f"turns the ruling down: {answer.body['error']['code']}")
            if self._around.rng.random() < 0.7:
                self._rule(agent, item)
