"""What passes between the runtime and a strategy that asks a language model, beside the situation and the choice."""

from dataclasses import dataclass

from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.preferences.strategy import Choice
from fipa_negotiation.preferences.usage import Usage


@dataclass(frozen=True, slots=True)
class Allowance:
    """For one move."""

    seconds: float
    used: Usage
    """In this negotiation so far, before any restart too."""
    theirs: Ranges
    """The other parties' public limits."""
    interrupted: bool = False
    """The agent stopped while this move was being chosen."""


@dataclass(frozen=True, slots=True)
class Metered:
    choice: Choice
    usage: Usage
