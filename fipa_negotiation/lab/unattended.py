"""The lab plays in virtual time, thousands of times over, so it seats no person."""

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError
from fipa_negotiation.scenario.model import Scenario


def no_person(who: str, place: Place) -> InputError:
    fix = "Name a strategy that plays by itself. To take the seat, use `run` with --human."
    return place.error("no-person", f"the lab plays unattended, so a person cannot play {who}", fix)


def check_unattended(scenario: Scenario) -> None:
    for name in scenario.humans:
        raise no_person(name, scenario.agents[name].place.at("strategy"))
    scenario.check_models()
