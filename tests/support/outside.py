"""Small Genius and GeniusWeb folders, for tests to spoil."""

import json
import warnings
from pathlib import Path

import pytest

from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.sources import read_scenario

DOMAIN = """<negotiation_template>
<utility_space>
<objective index="0" name="trip" type="objective">
<issue index="1" name="boat" type="discrete">
<item index="1" value="canoe"/>
<item index="2" value="ferry"/>
<item index="3" value="yacht"/>
</issue>
<issue index="2" name="days" type="integer" lowerbound="2" upperbound="12"/>
</objective>
</utility_space>
</negotiation_template>
"""
EVALUATOR = '<evaluator ftype="linear" offset="0.2" slope="0.05"/>'
PROFILE = f"""<utility_space>
<objective index="0" name="trip" type="objective">
<issue index="1" name="boat" type="discrete">
<item index="1" value="canoe" evaluation="2"/>
<item index="2" value="ferry" evaluation="4"/>
<item index="3" value="yacht" evaluation="8"/>
</issue>
<issue index="2" name="days" type="integer" lowerbound="2" upperbound="12">
{EVALUATOR}
</issue>
<weight index="2" value="0.4"/>
<weight index="1" value="0.6"/>
</objective>
<reservation value="0.3"/>
<discount_factor value="0.9"/>
</utility_space>
"""


def changed(text, *changes):
    """Replace each old text with the new one that follows it."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def write(folder, suffix, files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        if text is not None:
            Path(folder, name + suffix).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(folder)


def genius(folder="trip", **files):
    return write(folder, ".xml", {"domain": DOMAIN, "a": PROFILE, "b": PROFILE} | files)


def web_profile(**members):
    days = {"lowValue": 2, "lowUtility": 0.2, "highValue": 12, "highUtility": 0.7}
    issues = {"boat": {"values": ["canoe", "ferry", "yacht"]}, "days": {"range": {"low": 2, "high": 12, "step": 1}}}
    body = {
        "issueUtilities": {
            "boat": {"DiscreteValueSetUtilities": {"valueUtilities": {"canoe": 0.25, "ferry": 0.5, "yacht": 0.9}}},
            "days": {"NumberValueSetUtilities": days},
        },
        "issueWeights": {"days": 0.4, "boat": 0.6},
        "domain": {"name": "trip", "issuesValues": issues},
    }
    return json.dumps({"LinearAdditiveUtilitySpace": body | members})


def geniusweb(folder="trip", **files):
    return write(folder, ".json", {"a": web_profile(), "b": web_profile()} | files)


def load(folder, profiles=None):
    """The scenario, and the text of every warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NegotiationWarning)
        scenario = build_scenario(*read_scenario(folder, profiles))
    return scenario, "\n".join(str(warning.message) for warning in caught)


def refusal(folder, profiles=None):
    with pytest.raises(InputError) as raised:
        load(folder, profiles)
    assert raised.value.fix
    return raised.value


def utility(scenario, party="a", **terms):
    return scenario.parties[party].profile.preferences.utility(scenario.ontology.parse(terms))
