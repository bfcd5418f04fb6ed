"""The pace at which a person can follow a run. One that is played on keeps its times, so its pace must fit them."""

from pathlib import Path

from fipa_negotiation.protocols.call import DEFAULT_SECONDS
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.stage import Stage

WATCHABLE = 0.6
"""Seconds before each move."""
_SHARE = 0.25  # Of any time limit, the most that pauses may take.


def reopen_to_watch(folder: Path) -> Stage:
    stage = Stage._reopen(folder, None)
    stage._pace = _bearable(stage._scenario)
    return stage


def _bearable(scenario: Scenario) -> float:
    if scenario.protocol == "english":  # Nothing bounds the number of its bids.
        return 0
    turns, limits = 2 * len(scenario.agents), []
    for rules in (party.profile.rules for party in scenario.agents.values()):
        limits += [rules.reply_timeout, rules.offer_ttl / turns]
        if scenario.protocol not in BARGAINS:
            limits.append((rules.seconds or DEFAULT_SECONDS) / 2)
        elif rules.seconds is not None:  # Without rounds, strategies concede by the clock, and a pause would move them.
            limits.append(rules.seconds / (turns * rules.rounds) if rules.rounds else 0)
    return min(WATCHABLE, _SHARE * min(limits))
