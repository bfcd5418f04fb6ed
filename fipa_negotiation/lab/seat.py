"""One agent of a scenario, set up for one play. Nothing that a play can change is kept for the next."""

from dataclasses import dataclass, replace
from functools import lru_cache
from types import MappingProxyType

from fipa_negotiation.authority.issue import draft
from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.lab.desk import LabDesk
from fipa_negotiation.lab.watch import Alarm, Watch
from fipa_negotiation.protocols.catalog import make_party, method_of
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime import request as requests
from fipa_negotiation.runtime.case import bounds_of
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.scenario.load import Party, Scenario
from fipa_negotiation.signing.keys import PublicKey

_NO_KEY = PublicKey(bytes(32))


class Seat:
    strategist: Strategist
    """Missing where the protocol asks nothing of a strategy."""

    def __init__(self, scenario: Scenario, name: str, seed: int, notary: Notary, alarm: Alarm | None) -> None:
        member = scenario.agents[name]
        mandate, self._watch = _mandate(_Holder(name, member)), Watch(member.profile.plugin_timeout, alarm)
        setup = _setup(scenario, name, member, mandate, seed)
        self.name, self.token = name, mandate.chain
        self.party = make_party(setup, scenario.ontology, notary)
        self.desk = LabDesk(scenario, name, member, mandate, self._watch)
        if method_of(setup):
            profile = replace(member.profile, seed=seed)
            self.strategist = Strategist(setup, scenario.ontology, profile, call=self._watch.call)

    def close(self) -> None:
        try:
            self.desk.close()
        finally:
            self._watch.close()


@dataclass(frozen=True, slots=True, eq=False)
class _Holder:
    """Equal for as long as the authority is the same, whichever strategy or preferences are put in the seat."""

    name: str
    member: Party

    def _key(self) -> tuple[str, int, int]:
        return self.name, id(self.member.spec), id(self.member.profile.ontology)

    def __hash__(self) -> int:
        return hash(self._key())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Holder) and self._key() == other._key()


@lru_cache(maxsize=64)
def _mandate(holder: _Holder) -> Mandate:
    """An unsigned token. The other side reads its public limits as it would a real one's."""
    claims, opening = draft(holder.name, holder.member.grant(holder.name, _NO_KEY))
    return Mandate(Chain((holder.name,), (claims,), _NO_KEY, _NO_KEY), (opening,))


def _setup(scenario: Scenario, name: str, member: Party, mandate: Mandate, seed: int) -> Setup:
    profile, initiator = member.profile, name == scenario.initiator
    setup = Setup(
        conversation=f"{scenario.initiator}/{seed}",
        protocol=scenario.protocol,
        me=name,
        role=profile.role,
        rules=profile.rules,
        scope=mandate.chain.links[-1].terms,
        bounds=bounds_of(mandate, None),
        context=profile.context,
        vetted=bool(member.systems.compliance or (initiator and mandate.budgets)),
        mediator=scenario.mediator.spec.name if scenario.mediator else None,
    )
    if initiator:
        ontology, request, walk_away = scenario.ontology, MappingProxyType(dict(scenario.request)), None
        if scenario.protocol == "vickrey":
            preferences = profile.preferences.in_context(profile.context)
            walk_away = requests.walk_away_price(request, ontology, preferences, Place())
        price = ontology.price
        reserve = MappingProxyType({price.name: scenario.reserve}) if price and scenario.reserve is not None else None
        others = tuple(other for other in scenario.agents if other != name)
        setup = replace(setup, counterparties=others, request=request, reserve=reserve, walk_away=walk_away)
    method = method_of(setup)
    return replace(setup, strategy=profile.strategies[method].name) if method else setup
