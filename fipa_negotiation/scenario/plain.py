"""Scenarios that are only terms and preferences, as imported and generated ones are."""

from collections.abc import Mapping
from typing import Any

import yaml

ROUNDS = 100


def plain_scenario(name: str, terms: dict[str, Any], preferences: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """The data of a scenario file. No party names a strategy, so each takes the default."""
    return {
        "name": name,
        "protocol": "alternating-offers" if len(preferences) == 2 else "stacked-offers",
        "deadline": {"rounds": ROUNDS},
        "ontology": {"name": name, "terms": terms},
        "parties": [{"name": party, "preferences": own} for party, own in preferences.items()],
    }


def scenario_yaml(data: dict[str, Any]) -> str:
    """Text that reads back as the same data, to the last digit."""
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
