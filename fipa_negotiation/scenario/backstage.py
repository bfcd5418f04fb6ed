"""What the dashboard needs of a stage. `Stage` is public, so none of this is among its members."""

from pathlib import Path
from typing import NamedTuple

from fipa_negotiation.scenario import provision
from fipa_negotiation.scenario.stage import Stage


class Billing(NamedTuple):
    scenario: str
    bus: str
    pace: float
    human: list[str]
    """The parties that a person plays."""


def billing_of(stage: Stage) -> Billing:
    return Billing(stage._scenario.name, stage._bus.name, stage._pace, list(stage._humans))


def check_folder(stage: Stage, out: Path) -> None:
    """Raise now what entering the stage would raise of its folder, and leave nothing behind."""
    provision.release(provision.claim(out, stage._scenario))
