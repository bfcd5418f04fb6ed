"""Makes room in a run's times for people and for a pace. Neither changes a deadline in rounds that the file sets."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fipa_negotiation.acl.parts import MAX_SECONDS
from fipa_negotiation.protocols.call import DEFAULT_SECONDS
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.protocols.setup import DEFAULT_ROUNDS, Rules
from fipa_negotiation.runtime.human.presence import PATIENCE
from fipa_negotiation.runtime.openings.english import EnglishSpec
from fipa_negotiation.scenario.model import Party, Scenario

_SPARE_ROUNDS = 7  # Reviews and aborts may add six to a deadline.
_CLOCKED_ROUNDS = 40  # With a deadline in seconds alone, so many keep a whole round for the last concession.
_PACED_BIDS = 1000


def for_people(scenario: Scenario, *, overrule: bool) -> Scenario:
    """Times that the file sets are kept, unless they are to be overruled. None is made shorter."""
    top: Any = scenario.data

    def patient(party: Party) -> Rules:
        rules = party.profile.rules
        least = {"reply_timeout": PATIENCE, "offer_ttl": PATIENCE * _turns(scenario), "max_wait": Rules().max_wait}
        free = (key for key in least if overrule or (getattr(party.spec, key) is None and top.get(key) is None))
        longer: Any = {key: max(getattr(rules, key), least[key]) for key in free}
        if not overrule and rules.seconds is not None:
            return replace(rules, **longer)
        if scenario.protocol in BARGAINS:  # Strategies that concede by the clock would now take hours over it.
            return replace(rules, **longer, rounds=rules.rounds or DEFAULT_ROUNDS, seconds=None)
        return replace(rules, **longer, seconds=max(rules.seconds or 0, PATIENCE))

    scenario = _with_rules(scenario, patient)
    if (english := _english(scenario)) is None or not english.extension:
        return scenario
    kept = () if overrule else english.model_fields_set
    extension = english.extension if "extension" in kept else max(english.extension, PATIENCE)
    bound = english.max_extension
    if bound and "max_extension" not in kept:
        bound *= extension / english.extension
    return _with_extension(scenario, extension, bound)


def for_pace(scenario: Scenario, pace: float) -> Scenario:
    """Each time grows by the pauses that can fall within it."""
    a_round = pace * _turns(scenario)

    def slower(party: Party) -> Rules:
        rules, seconds = party.profile.rules, party.profile.rules.seconds
        if scenario.protocol not in BARGAINS:
            seconds = (seconds or DEFAULT_SECONDS) + a_round
        elif seconds is not None:
            seconds += a_round * (rules.rounds + _SPARE_ROUNDS if rules.rounds else _CLOCKED_ROUNDS)
        return replace(
            rules,
            seconds=seconds and min(seconds, MAX_SECONDS),
            reply_timeout=rules.reply_timeout + 2 * pace,  # An accept that compliance refuses is a second pause.
            offer_ttl=rules.offer_ttl + a_round,
            max_wait=rules.max_wait + 2 * a_round * _PACED_BIDS,
        )

    scenario = _with_rules(scenario, slower)
    if (english := _english(scenario)) is None or not english.extension:
        return scenario
    extension = english.extension + a_round
    return _with_extension(scenario, extension, (english.max_extension or 10 * extension) + pace * _PACED_BIDS)


def _turns(scenario: Scenario) -> int:
    """The most in one round: every party's own, a mediator's, and every vote on its text."""
    return 2 * len(scenario.parties) + 1 if scenario.mediator else len(scenario.parties)


def _with_rules(scenario: Scenario, rules_of: Callable[[Party], Rules]) -> Scenario:
    return scenario.with_profiles(
        {name: replace(party.profile, rules=rules_of(party)) for name, party in scenario.agents.items()}
    )


def _english(scenario: Scenario) -> EnglishSpec | None:
    return EnglishSpec.parse(scenario.settings or {}, scenario.place) if scenario.protocol == "english" else None


def _with_extension(scenario: Scenario, extension: float, bound: float | None) -> Scenario:
    times = {"extension": extension} | ({} if bound is None else {"max_extension": bound})
    return replace(scenario, settings={**(scenario.settings or {}), **times})
