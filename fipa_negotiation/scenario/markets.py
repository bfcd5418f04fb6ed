"""Builds a standalone agent's profiles: one for each ontology or item, and one more for each mapping of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import suggest
from fipa_negotiation.ontology.mapping import OntologyMapping, load_mapping
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.scenario.agent_spec import AgentSpec, MarketSpec
from fipa_negotiation.scenario.capability import build_screening
from fipa_negotiation.scenario.profile import build_profile, find_ontology


def build_profiles(name: str, spec: AgentSpec, place: Place) -> list[list[Profile]]:
    """Each written profile, followed by its mapped variants."""
    if spec.ontology is None and not spec.profiles and not spec.serves_directory and not spec.serves_referee:
        raise place.at("ontology").error("missing-key", "this is required", "Add 'ontology', or `profiles`.")
    top = None if spec.ontology is None else find_ontology(spec.ontology, place.at("ontology"))
    bidding = ("quote", "cost", "valuation", "prices")
    for key in () if top else ("mappings", "when", "preferences", "strategy", *bidding, "resolves"):
        if getattr(spec, key):
            raise place.at(key).error("bad-value", "there is no ontology for it here", "Move it into a profile.")
    shared = _mappings(spec, top, place) if top else []
    groups = []
    for market, here in [
        *((m, place.at("profiles", i)) for i, m in enumerate(spec.profiles)),
        *[(spec, place)] * bool(top),
    ]:
        inherits = market is spec or market.ontology is None
        if (ontology := top if inherits else find_ontology(market.ontology, here.at("ontology"))) is None:
            raise here.at("ontology").error("missing-key", "this is required", "Add it here, or at the top.")
        deadline = market.deadline if "deadline" in market.model_fields_set else spec.deadline
        profile = build_profile(name, market, spec, deadline, ontology, here)
        profile = replace(profile, role=market.role or spec.role, when=_when(market, ontology, here), seed=spec.seed)
        profile = replace(profile, capability=profile.capability or build_screening(spec, place.at("capability")))
        own = market is spec or (inherits and market.mappings is None)
        mappings = shared if own else _mappings(market, ontology, here)
        groups.append([profile, *(replace(profile, mapping=mapping) for mapping in mappings)])
    contexts = {context for group in groups for context in group[0].preferences.contexts}
    if spec.context is not None and spec.context not in contexts:
        cause = f"no profile has a context called {spec.context!r}"
        raise place.at("context").error("unknown-context", cause, suggest(spec.context, sorted(contexts)))
    return groups


def spoken_ontologies(spec: AgentSpec, place: Place) -> Iterator[Ontology]:
    """Without loading any plug-in."""
    for market, here in (spec, place), *((m, place.at("profiles", i)) for i, m in enumerate(spec.profiles)):
        if market.ontology is not None:
            yield find_ontology(market.ontology, here.at("ontology"))
        yield from (load_mapping(place.folder / file, find_ontology).agreed for file in market.mappings or ())


def _when(market: MarketSpec, ontology: Ontology, place: Place) -> Ranges:
    ranges = {}
    for name, values in market.when.items():
        with place.at("when", name).blame():
            term = ontology.term(name)
            listed: Any = tuple(map(term.parse, values or ()))
            ranges[name] = Range(members=frozenset().union(*listed)) if term.type == "set" else Range(values=listed)
        if not listed:
            raise place.at("when", name).error("bad-value", "it is empty", "Give a value, or a list of them.")
    return ranges


def _mappings(market: MarketSpec, ontology: Ontology, place: Place) -> list[OntologyMapping]:
    mappings: dict[str, OntologyMapping] = {}
    for index, file in enumerate(market.mappings or ()):
        mapping, here = load_mapping(place.folder / file, find_ontology), place.at("mappings", index)
        if mapping.own.digest != ontology.digest:
            cause = f"it maps {mapping.own.reference}, which is not the ontology here"
            raise here.error("ontology-mismatch", cause, "Name the same file as its `own` and as `ontology`.")
        if mappings.setdefault(mapping.agreed.digest, mapping) is not mapping:
            raise here.error("bad-value", f"two mappings lead to {mapping.agreed.reference}", "Keep one.")
    return list(mappings.values())
