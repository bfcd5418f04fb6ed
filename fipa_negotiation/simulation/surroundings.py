"""What all the parts of one simulated run share."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

from fipa_negotiation.simulation.faults import Faults
from fipa_negotiation.simulation.loop import Schedule
from fipa_negotiation.simulation.trace import Trace


class Violation(NamedTuple):
    check: str
    cause: str


@dataclass(frozen=True)
class Surroundings:
    schedule: Schedule
    rng: Random
    faults: Faults
    trace: Trace
    folder: Path
    violations: list[Violation] = field(default_factory=list)
    """Those that are seen as they happen."""

    @property
    def store(self) -> Path:
        return self.folder / "journals.db"

    def draw(self) -> str:
        return self.rng.randbytes(16).hex()

    def violated(self, check: str, cause: str) -> None:
        self.violations.append(Violation(check, cause))
        self.trace.add("", f"VIOLATION {check}: {cause}")
