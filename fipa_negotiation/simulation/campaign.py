"""Runs many seeds, and adds them up. The sum does not depend on how many processes share the work."""

import multiprocessing
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field

from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.simulation.checks import ENDINGS
from fipa_negotiation.simulation.faults import KINDS
from fipa_negotiation.simulation.run import Run, run_seed
from fipa_negotiation.wire import Json


def run_seeds(seeds: range, jobs: int = 1) -> Iterator[Run]:
    """In the order of the seeds."""
    if (jobs := min(jobs, len(seeds))) <= 1:
        yield from map(run_seed, seeds)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(run_seed, seeds, chunksize=10)
    except BrokenProcessPool:
        raise UnavailableError("worker-died", "a worker process was killed", "Use fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def reproduce(seed: int) -> str:
    return f"fipa-negotiation simulate --seeds 1 --first-seed {seed} --trace"


@dataclass
class Tally:
    seeds: int = 0
    faults: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(KINDS, 0)))
    outcomes: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(ENDINGS, 0)))
    reached: Counter[str] = field(default_factory=Counter)
    details: list[Json] = field(default_factory=list)

    def add(self, run: Run) -> None:
        self.seeds += 1
        self.faults.update(run.faults)
        self.outcomes.update(run.outcomes)
        self.reached.update(run.reached)
        self.details += [
            {"seed": run.seed, "check": check, "cause": cause, "reproduce": reproduce(run.seed)}
            for check, cause in run.violations
        ]

    def to_json(self) -> Json:
        return {
            "seeds": self.seeds,
            "violations": len(self.details),
            "faults": dict(self.faults),
            "outcomes": dict(self.outcomes),
            "reached": dict(sorted(self.reached.items())),
            "details": self.details,
        }
