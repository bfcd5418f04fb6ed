"""Builds how a party negotiates, from the keys that scenarios and agent configurations share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

from fipa_negotiation.documents.environment import read_variable
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.spec import build_ontology, load_ontology, read_terms
from fipa_negotiation.preferences.argumentation.advocate import arguing
from fipa_negotiation.preferences.argumentation.resolutions import build_resolutions
from fipa_negotiation.preferences.bidding import Cost, Quote, Valuation
from fipa_negotiation.preferences.bundle_list import BundleList
from fipa_negotiation.preferences.catalog import BARGAINERS, DEFAULT
from fipa_negotiation.preferences.improving import ImprovingQuote
from fipa_negotiation.preferences.shortlisting import Shortlister
from fipa_negotiation.preferences.spec import build_preferences
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.setup import Rules
from fipa_negotiation.runtime.config import Plugin, Profile
from fipa_negotiation.runtime.proofs.settings import Portfolio
from fipa_negotiation.scenario import plugins
from fipa_negotiation.scenario.bundles import read_bids
from fipa_negotiation.scenario.capability import build_portfolio, build_screening
from fipa_negotiation.scenario.costs import read_costs
from fipa_negotiation.scenario.people import names_person, with_person
from fipa_negotiation.scenario.spec import DeadlineSpec, PluginSpec, ProfileSpec, RulesSpec, SystemsSpec
from fipa_negotiation.scenario.workspace import bundled_names, locate


@dataclass(frozen=True)
class Systems:
    compliance: list[Plugin]
    participants: list[Callable[[Path], Plugin]]
    portfolio: Portfolio

    def participants_in(self, folder: Path) -> list[Plugin]:
        """`folder` is where they keep their files."""
        return [participant(folder) for participant in self.participants]


def build_systems(spec: SystemsSpec, ontologies: Sequence[Ontology], place: Place) -> Systems:
    distinct = list({ontology.digest: ontology for ontology in ontologies}.values())
    return Systems(
        [plugins.load_rule(rule, place.at("compliance", i), distinct) for i, rule in enumerate(spec.compliance)],
        [
            plugins.load_participant(one, place.at("participants", i), distinct)
            for i, one in enumerate(spec.participants)
        ],
        build_portfolio(spec, place),
    )


def find_ontology(reference: object, place: Place) -> Ontology:
    if not isinstance(reference, str | Path):
        return build_ontology(reference, place)
    return load_ontology(locate_ontology(reference, place))


def locate_ontology(reference: str | Path, place: Place) -> Path:
    if str(reference).lower() in bundled_names("ontologies") and not (place.folder / reference).is_file():
        reference = str(reference).lower()
    with place.blame():
        path = locate(reference, "ontologies", place.folder)
    return path if path.is_file() else place.existing(reference)


def read_password(spec: SystemsSpec, place: Place) -> str:
    if spec.password_env is None:
        fix = "Add `password_env`, naming the environment variable that holds it."
        raise place.at("password_env").error("missing-key", "the account needs a password", fix)
    return read_variable(
        spec.password_env, place.at("password_env"), "no-password", "Set it to the account's password."
    )


def build_profile(
    name: str, spec: ProfileSpec, shared: RulesSpec, deadline: DeadlineSpec, ontology: Ontology, place: Place
) -> Profile:
    preferences = Preferences()
    if spec.preferences:
        preferences = build_preferences(spec.preferences, ontology, place.at("preferences"))
    if preferences.discount < 1 and deadline.rounds is None and deadline.seconds is not None:
        fix = "Add `rounds` to the deadline, or remove the discount."
        raise place.at("preferences", "discount").error("bad-value", "a discount runs over rounds", fix)
    with place.at("context").blame():
        preferences.in_context(spec.context)
    given = {key: value for source in (shared, spec) for key, value in source if value is not None}
    ruled = {field.name: given[field.name] for field in fields(Rules) if field.name in given}
    rules = Rules(rounds=deadline.rounds, seconds=deadline.seconds, **ruled)
    strategies = _under_rules(_strategies(name, spec, ontology, place), spec, ontology, place.at("resolves"))
    return Profile(
        name=name,
        ontology=ontology,
        role=spec.role,
        preferences=preferences,
        context=spec.context or (shared.context if shared.context in preferences.contexts else None),
        strategies=with_person(strategies, spec, ontology, place) if names_person(spec.strategy) else strategies,
        rules=rules,
        plugin_timeout=given.get("plugin_timeout", rules.reply_timeout / 2),
        capability=build_screening(spec, place.at("capability")),
    )


def _strategies(name: str, spec: ProfileSpec, ontology: Ontology, place: Place) -> dict[str, Plugin]:
    strategies = {"bid": Plugin("quote", Quote, True), "award": Plugin("best-score", Shortlister, True)}
    if spec.preferences:
        strategies["decide"] = Plugin(DEFAULT, BARGAINERS[DEFAULT], True)
    bidders = []
    if spec.quote is not None:
        terms = dict(read_terms(ontology, spec.quote, place.at("quote")))
        bidders.append(Plugin("quote", partial(ImprovingQuote, terms), True))
    if spec.surcharges is not None:
        bidders.append(Plugin("cost", partial(replace, read_costs(spec, ontology, place)), True))
    elif spec.cost is not None:
        with place.at("cost").blame():
            if ontology.price is None:
                raise place.at("cost").error("bad-value", "the ontology has no price", "Use `quote` instead.")
            bidders.append(Plugin("cost", partial(Cost, ontology.price.read(spec.cost)), True))
    if spec.valuation is not None:
        with place.at("valuation").blame():
            if ontology.price is None or spec.role != "buyer":
                cause = "a valuation is a buyer's, in an ontology with a price"
                raise place.at("valuation").error("bad-value", cause, "Write `role: buyer`, or use `cost` to sell.")
            bidders.append(Plugin("valuation", partial(Valuation, ontology.price.read(spec.valuation)), True))
    if spec.prices is not None:
        listed = PluginSpec(use="price-list", params={"file": spec.prices})
        bidders.append(plugins.load_strategy(listed, place.at("prices"), ontology)[0])
    if spec.bundles is not None:
        bundles = read_bids(spec.bundles, name, ontology, place.at("bundles"))
        bidders.append(Plugin("bundles", partial(BundleList, bundles), True))
    if spec.strategy and names_person(spec.strategy):
        if spec.strategy.params:
            raise place.at("strategy", "params").error("unknown-key", "human takes no params", "Remove them.")
    elif spec.strategy:
        plugin, methods = plugins.load_strategy(spec.strategy, place.at("strategy"), ontology)
        if plugin.built_in and methods == ["decide"] and not spec.preferences:
            cause = f"{plugin.name} has nothing to go by"
            raise place.at("preferences").error("missing-key", cause, "Add `preferences`.")
        if plugin.model and not spec.preferences:
            fix = "Add `preferences`. A mediator has none, so a model cannot mediate."
            raise place.at("preferences").error("missing-key", "a model's guards have nothing to go by", fix)
        strategies |= dict.fromkeys(methods, plugin)
        bidders += [plugin] * ("bid" in methods)
    if len(bidders) > 1:
        cause = f"both {bidders[0].name} and {bidders[1].name} say what to bid"
        raise place.error("bad-value", cause, "Keep one of them.")
    return strategies | ({"bid": bidders[0]} if bidders else {})


def _under_rules(
    strategies: dict[str, Plugin], spec: ProfileSpec, ontology: Ontology, place: Place
) -> dict[str, Plugin]:
    if not spec.resolves:
        return strategies
    rules = build_resolutions(spec.resolves, ontology, place)
    if (plugin := strategies.get("decide")) is None:
        raise place.error("bad-value", "only a bargainer answers objections", "Add `preferences`, or remove it.")
    if plugin.model:
        raise place.error("bad-value", "these rules would concede beyond a model's curve", "Put them in its `goal`.")
    return strategies | {"decide": replace(plugin, make=partial(arguing, plugin.make, rules))}
