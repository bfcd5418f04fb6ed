"""One agent of a scenario, set up for one play. Nothing that a play can change is kept for the next."""

from dataclasses import dataclass, replace
from functools import lru_cache
from types import MappingProxyType

from fipa_negotiation.authority.issue import draft
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.lab.desk import LabDesk
from fipa_negotiation.lab.watch import Alarm, Watch
from fipa_negotiation.protocols.catalog import BARGAINS, METHODS, make_party, method_of
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.runtime.openings.catalog import read_opening
from fipa_negotiation.runtime.openings.wish import Opening, Wish
from fipa_negotiation.runtime.profiles import make_setup
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.scenario.model import Party, Scenario
from fipa_negotiation.signing.keys import PublicKey

_NO_KEY = PublicKey(bytes(32))


class Seat:
    strategist: Strategist
    """Missing where the protocol asks nothing of a strategy."""

    def __init__(self, scenario: Scenario, name: str, seed: int, notary: Notary, alarm: Alarm | None) -> None:
        member = scenario.agents[name]
        self.jid, self.mandate, self.compliance = name, mandate_of(name, member), member.systems.compliance
        self.token, self._watch = self.mandate.chain, Watch(member.profile.plugin_timeout, alarm)
        setup = self._set_up(scenario, member.profile, seed)
        self.party = make_party(setup, scenario.ontology, notary)
        self.desk = LabDesk(scenario, name, member, self.mandate, self.party.limits, self._watch)
        if method_of(setup):
            profile = replace(member.profile, seed=seed)
            self.strategist = Strategist(setup, scenario.ontology, profile, call=self._watch.call)

    def close(self) -> None:
        try:
            self.desk.close()
        finally:
            self._watch.close()

    def _set_up(self, scenario: Scenario, profile: Profile, seed: int) -> Setup:
        protocol, ontology, initiator = scenario.protocol, scenario.ontology, self.jid == scenario.initiator
        mediator = scenario.mediator.spec.name if scenario.mediator else None
        method = "mediate" if self.jid == mediator else METHODS[protocol][not initiator]
        setup = make_setup(self, profile, None, f"{scenario.initiator}/{seed}", protocol, method, 0.0, initiator)
        if not initiator:
            return replace(setup, mediator=mediator) if mediator else setup
        opening = Opening(MappingProxyType(dict(scenario.request)))
        if protocol not in BARGAINS:  # It may depend on the preferences that are put in this seat.
            wish = Wish(
                protocol=protocol,
                role=profile.role,
                limits=Limits(ontology, None, {}),
                preferences=profile.preferences.in_context(profile.context),
                request=scenario.request,
                reserve=scenario.reserve,
                settings=scenario.settings,
                place=Place().at,
            )
            opening = read_opening(wish)
        others = (*scenario.counterparties, mediator) if mediator else scenario.counterparties
        return replace(setup, counterparties=others, mediator=mediator, **vars(opening))


def mandate_of(name: str, member: Party) -> Mandate:
    """An unsigned token. The others read its public limits as they would a real one's."""
    return _mandate(_Holder(name, member))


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
    claims, opening = draft(holder.name, holder.member.grant(holder.name, _NO_KEY))
    return Mandate(Chain((holder.name,), (claims,), _NO_KEY, _NO_KEY), (opening,))
