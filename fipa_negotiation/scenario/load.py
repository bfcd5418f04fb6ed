"""Reads a scenario, and finds every mistake that can be found before anything starts."""

from collections.abc import Sequence
from dataclasses import replace

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.catalog import CONTRACT_NETS, EITHER_WAY, MEETINGS, METHODS
from fipa_negotiation.protocols.combinatorial.call import check_request
from fipa_negotiation.protocols.member import MAX_PARTIES
from fipa_negotiation.runtime import request as requests
from fipa_negotiation.runtime.openings.catalog import read_opening
from fipa_negotiation.runtime.openings.wish import Wish
from fipa_negotiation.scenario.bundles import read_bids
from fipa_negotiation.scenario.history import check_histories
from fipa_negotiation.scenario.model import Party, Scenario
from fipa_negotiation.scenario.profile import build_profile, build_systems, find_ontology
from fipa_negotiation.scenario.sources import ScenarioSource, read_scenario
from fipa_negotiation.scenario.spec import DirectorySpec, MediatorSpec, PartySpec, PluginSpec, ScenarioSpec


def load_scenario(source: ScenarioSource, profiles: Sequence[str] | None = None) -> Scenario:
    return build_scenario(*read_scenario(source, profiles))


def build_scenario(data: object, place: Place) -> Scenario:
    if isinstance(data, dict) and not data.keys() & {"parties", "protocol"}:
        if "terms" in data:
            raise place.error("wrong-file", "this is an ontology", "Name a scenario that has it as its `ontology`.")
        if "jid" in data:
            fix = "Name a scenario, or start this with the `agent` command."
            raise place.error("wrong-file", "this is an agent's configuration", fix)
    spec = ScenarioSpec.parse(data, place)
    ontology = find_ontology(spec.ontology, place.at("ontology"))
    parties: dict[str, Party] = {}
    for index, party in enumerate(spec.parties):
        here = place.at("parties", index)
        if party.name in parties:
            raise here.at("name").error("bad-value", f"two parties are called {party.name!r}", "Rename one.")
        profile = build_profile(party.name, party, spec, spec.deadline, ontology, here)
        systems = build_systems(party, [ontology], here)
        parties[party.name] = Party(party, here, profile, systems, party.encryption or spec.encryption)
    contexts = {name for party in parties.values() for name in party.profile.preferences.contexts}
    if spec.context is not None and spec.context not in contexts:
        cause = f"no party has a context called {spec.context!r}"
        raise place.at("context").error("unknown-context", cause, suggest(spec.context, sorted(contexts)))
    initiator = _find_initiator(spec, list(parties.values()), place)
    wish = _wish(spec, initiator, place)
    opening = read_opening(wish)
    for member in parties.values():
        _check_party(member, member is initiator, spec.protocol, ontology, opening.request)
        if member is not initiator:
            _check_direction(member, spec.protocol == "english" and initiator.spec.role == "seller")
    check_histories(spec, initiator.spec, ontology, place)
    name = spec.name or (place.file.stem if place.file else "scenario")
    scenario = Scenario(
        name=name,
        protocol=spec.protocol,
        seed=spec.seed or 0,
        parties=parties,
        initiator=initiator.spec.name,
        request=opening.request,
        reserve=next(iter(opening.reserve.values())) if opening.reserve else None,
        settings=wish.settings,
        ontology=ontology,
        data=data,
        place=place,
        mediator=_mediator(spec, ontology, place.at("mediator")),
    )
    return _with_referee(_with_directory(scenario, spec, place.at("directory")), spec, place.at("referee"))


def _with_referee(scenario: Scenario, spec: ScenarioSpec, place: Place) -> Scenario:
    if spec.referee is None:
        return scenario
    if spec.referee.name in scenario.cast:
        fix = "Rename one, as in `referee: {name: umpire}`."
        raise place.at("name").error("bad-value", f"a party is called {spec.referee.name!r} too", fix)
    for party in (party for party in scenario.parties.values() if not party.profile.preferences.scores):
        raise party.place.at("preferences").error("missing-key", "a referee judges by these", "Add `preferences`.")
    return replace(scenario, referee=_bystander(PartySpec(**dict(spec.referee)), "on", scenario, spec, place))


def _bystander(seat: PartySpec, encryption: str, scenario: Scenario, spec: ScenarioSpec, place: Place) -> Party:
    if seat.jid is not None:
        requests.read_jid(seat.jid, place.at("jid"))
    profile = build_profile(seat.name, seat, spec, spec.deadline, scenario.ontology, place)
    return Party(seat, place, profile, build_systems(seat, [scenario.ontology], place), encryption)


def _with_directory(scenario: Scenario, spec: ScenarioSpec, place: Place) -> Scenario:
    offered = [party.services for party in scenario.parties.values()]
    if not (scenario.counterparties and (spec.directory or any(offered))):
        return scenario
    if spec.directory is None and "directory" in spec.model_fields_set:
        raise place.error("bad-value", "`services` need a directory", "Remove this.")
    if (given := spec.directory or DirectorySpec()).name in scenario.agents:
        fix = "Rename one, as in `directory: {name: yellow-pages}`."
        raise place.at("name").error("bad-value", f"a party is called {given.name!r} too", fix)
    return replace(scenario, directory=_bystander(PartySpec(**dict(given)), spec.encryption, scenario, spec, place))


def _wish(spec: ScenarioSpec, initiator: Party, place: Place) -> Wish:
    """`request` and `settings` stand at the top, or under the initiator."""
    own, profile = initiator.spec, initiator.profile
    at_top = [key for key in ("request", "settings") if getattr(own, key) is None]
    for key in ("request", "settings"):
        if key not in at_top and getattr(spec, key) is not None:
            raise initiator.place.at(key).error("bad-value", f"`{key}` is given twice", "Keep one.")
    return Wish(
        protocol=spec.protocol,
        role=own.role,
        limits=initiator.limits(),
        preferences=profile.preferences.in_context(profile.context),
        request=spec.request or own.request or {},
        reserve=own.reserve,
        settings=spec.settings or own.settings,
        place=lambda key: (place if key in at_top else initiator.place).at(key),
    )


def _mediator(spec: ScenarioSpec, ontology: Ontology, place: Place) -> Party | None:
    if spec.protocol == "mediated" and spec.mediator is None and "mediator" in spec.model_fields_set:
        raise place.error("bad-value", "under mediated only a mediator proposes", "Remove this, or use stacked-offers.")
    if (given := spec.mediator or (MediatorSpec() if spec.protocol == "mediated" else None)) is None:
        return None
    requests.check_mediated(spec.protocol, place)
    if any(party.name == given.name for party in spec.parties):
        raise place.at("name").error("bad-value", f"a party is called {given.name!r} too", "Rename one.")
    params = {} if given.stalled_rounds is None else {"stalled_rounds": given.stalled_rounds}
    if given.strategy and params:
        cause = "this is for the built-in mediator"
        raise place.at("stalled_rounds").error("bad-value", cause, "Move it to the strategy's `params`.")
    strategy = given.strategy or PluginSpec(use="mediator", params=params)
    seat = PartySpec(name=given.name, jid=given.jid, password_env=given.password_env)
    seat = seat.model_copy(update={"strategy": strategy})
    profile = build_profile(given.name, seat, spec, spec.deadline, ontology, place)
    if "mediate" not in profile.strategies:
        raise place.at("strategy").error("bad-plugin", "this cannot mediate", "Give it a `mediate` method.")
    if seat.jid is not None:
        requests.read_jid(seat.jid, place.at("jid"))
    return Party(seat, place, profile, build_systems(seat, [ontology], place), spec.encryption)


def _find_initiator(spec: ScenarioSpec, parties: list[Party], place: Place) -> Party:
    """The first party opens a bargain, or chairs a meeting. The buyer sends a call.

    Where an auction may run either way, the only seller sends it if it stands first or faces several buyers.
    """
    initiator = parties[0]
    if spec.protocol in MEETINGS:
        if len(parties) > MAX_PARTIES:
            raise place.at("parties").error("bad-value", f"a meeting has at most {MAX_PARTIES} parties", "List fewer.")
        return initiator
    sellers = [party for party in parties if party.spec.role == "seller"]
    buyers = [party for party in parties if party.spec.role == "buyer"]
    if spec.protocol in EITHER_WAY and len(sellers) == 1 and (sellers[0] is initiator or len(buyers) > 1):
        initiator = sellers[0]
    elif spec.protocol != "alternating-offers":
        initiator = buyers[0] if buyers else initiator
        if initiator.spec.role == "seller":
            raise initiator.place.at("role").error("bad-value", "no party is the buyer", "Give one `role: buyer`.")
    elif len(parties) > 2:
        fix = "Use stacked-offers for one deal among all, or contract-net for several sellers."
        raise place.at("parties").error("bad-value", "alternating-offers is between two parties", fix)
    for party in parties:
        if party is not initiator and party.spec.role and party.spec.role == initiator.spec.role:
            cause = f"{initiator.spec.name} is a {party.spec.role} too"
            raise party.place.at("role").error("bad-value", cause, "Put the two on opposite sides.")
    return initiator


def _check_party(party: Party, initiator: bool, protocol: str, ontology: Ontology, request: Terms) -> None:
    spec, place, strategies = party.spec, party.place, party.profile.strategies
    requests.check_not_stranded(party.limits(), request if initiator else {}, place.at("authority"))
    method = METHODS[protocol][not initiator]
    if method == "decide" and method not in strategies:
        raise place.at("preferences").error("missing-key", "a bargainer needs preferences", "Add `preferences`.")
    if strategies["bid"].model and method != "decide" and (initiator or protocol not in CONTRACT_NETS):
        cause = f"a model cannot be the {'initiator' if initiator else 'bidder'} of {protocol}"
        fix = "It can bargain, sit in a meeting, or bid in a contract net. Give this party another strategy."
        raise place.at("strategy").error("bad-plugin", cause, fix)
    usable = dict.fromkeys(("reserve", "request", "settings", "service"), initiator) | {"valuation": not initiator}
    usable |= dict.fromkeys(("quote", "cost", "prices"), method == "bid")
    usable["strategy"] = spec.strategy is not None and method is not None and _provides(party, method)
    usable["bundles"] = protocol == "combinatorial" and not initiator
    usable["resolves"] = not spec.resolves or (method == "decide" and protocol != "mediated")
    for key, used in usable.items():
        if getattr(spec, key) is not None and not used:
            cause = f"it has no effect for the {'initiator' if initiator else 'responder'} of {protocol}"
            hint = f", or name one with a `{method}` method" if key == "strategy" and method else ""
            raise place.at(key).error("bad-value", cause, f"Remove it{hint}.")
    if spec.quote is not None or spec.cost is not None:
        key, given = ("quote", spec.quote) if spec.quote is not None else ("cost", ontology.factors)
        priced = [name for name in given if key == "quote" or ontology.terms[name] is ontology.price]
        priced += list(spec.surcharges or ()) * (protocol == "second-score")
        if missing := [name for name in ontology.missing(ontology.with_defaults(request)) if name not in priced]:
            cause = f"its bid would lack {', '.join(missing)}"
            raise place.at(key).error("missing-key", cause, "Give a `quote` with every term that is not requested.")
    if spec.bundles is not None:
        read_bids(spec.bundles, spec.name, ontology, place.at("bundles"), check_request(request, ontology))
    if spec.jid is not None:
        requests.read_jid(spec.jid, place.at("jid"))


def _check_direction(party: Party, rising: bool) -> None:
    spec, place = party.spec, party.place
    if rising and spec.role != "buyer":
        raise place.at("role").error("missing-key", "only a buyer bids in a seller's auction", "Add `role: buyer`.")
    if rising and spec.cost is not None:
        raise place.at("cost").error("bad-value", "a cost is a seller's limit", "Write `valuation` instead.")
    if not rising and spec.valuation is not None:
        raise place.at("valuation").error("bad-value", "it is for a seller's English auction", "Remove it.")


def _provides(party: Party, method: str) -> bool:
    assert party.spec.strategy is not None
    use = party.spec.strategy.use
    named = getattr(use, "__name__", str(use).strip())
    return party.profile.strategies[method].name.lower() == named.lower()
