"""Plays one negotiation with the same parties as the runtime, in virtual time.

Nothing is signed, encoded, journalled or lost. A party goes by its name, where a bus would give it a JID.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.lab.notary import TrustingNotary
from fipa_negotiation.protocols import questions
from fipa_negotiation.protocols.catalog import make_party, method_of
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.vocabulary import Answered, Ask, Event, Outcome, Start, Timer
from fipa_negotiation.runtime.result import utility_of
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.scenario.load import Scenario
from fipa_negotiation.signing.keys import PublicKey


@dataclass(frozen=True, slots=True)
class Played:
    outcome: Outcome
    reason: str
    deals: tuple[Deal, ...]
    utilities: Mapping[str, float]
    """For each party with preferences, after its discount. One that has no deal gets its reservation value."""
    rounds: int
    forfeits: Mapping[str, str]
    """Each party whose strategy crashed or cheated, with what it did."""
    moves: Sequence[Move]
    """Every message, in the order of sending."""


def play(scenario: Scenario, seed: int) -> Played:
    moves: list[Move] = []
    notary, parties, strategists, forfeits = TrustingNotary(moves), {}, {}, {}
    others = tuple(name for name in scenario.agents if name != scenario.initiator)
    for name, member in scenario.agents.items():
        profile, grant = member.profile, member.grant(name, PublicKey(b""))
        setup = Setup(
            conversation=f"{scenario.initiator}/{seed}",
            protocol=scenario.protocol,
            me=name,
            role=profile.role,
            rules=profile.rules,
            scope=grant.terms,
            bounds=(dict(grant.sealed), dict(grant.public)),
            context=profile.context,
            mediator=scenario.mediator.spec.name if scenario.mediator else None,
        )
        if name == scenario.initiator:
            setup = replace(setup, counterparties=others, request=scenario.request)
        if method := method_of(setup):
            setup = replace(setup, strategy=profile.strategies[method].name)
            strategists[name] = Strategist(setup, scenario.ontology, replace(profile, seed=seed))
        parties[name] = make_party(setup, scenario.ontology, notary)

    def answer(name: str, question: questions.Question) -> questions.Answer:
        match question:
            case questions.ForStrategy():
                chosen = strategists[name].choose_now(question)
                if chosen.act == "fail":
                    forfeits[name] = chosen.rationale
                return chosen
            case questions.Draw(count):
                return questions.Drawn(tuple(f"{len(moves):016x}{index:016x}" for index in range(count)))
            case questions.CastVotes(_, deals):
                return questions.Checked(("",) * len(deals))
            case questions.SignDecision(_, commit):
                return questions.Signed(commit, "")
            case questions.Settle():
                return questions.Settled()
        return questions.Checked()

    now, first = 0.0, parties[scenario.initiator]
    queue: deque[tuple[str, Event]] = deque([(scenario.initiator, Start(dict.fromkeys(others), {}))])
    while queue:
        name, event = queue.popleft()
        for effect in parties[name].handle(event, now):
            if isinstance(effect, Move):
                effect.id = effect.jws = str(len(moves))
                moves.append(effect)
                queue.append((effect.receiver, effect))
            elif isinstance(effect, Ask):
                queue.append((name, Answered(effect.number, answer(name, effect.question))))
        if not queue and first.result is None:
            now, name = min((p.wake_at, name) for name, p in parties.items() if p.wake_at is not None)
            queue.append((name, Timer()))
    assert first.result is not None
    deals, utilities = tuple(first.deals.values()), {}
    for name, member in scenario.parties.items():
        preferences = member.profile.preferences.in_context(member.profile.context)
        own = tuple(deal for deal in deals if name in deal.parties)
        if (utility := utility_of(own, preferences, member.profile.rules, first.rounds)) is not None:
            utilities[name] = utility
    return Played(first.result.outcome, first.result.reason, deals, utilities, first.rounds, forfeits, moves)
