"""`simulate`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from fipa_negotiation.cli.output import JsonFlag, command
from fipa_negotiation.errors import CheckError, InputError


def simulate(
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to run.")],
    first_seed: Annotated[int, typer.Option(min=0, help="The seed to start from.")] = 0,
    workers: Annotated[int, typer.Option(min=1, help="How many processes share the seeds.")] = 1,
    trace: Annotated[bool, typer.Option("--trace", help="Print the timeline of one seed.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run real agents under seeded faults in virtual time, and check that they end in agreement."""
    with command(as_json) as output:
        if trace and seeds != 1:
            fix = "Use --seeds 1, and choose it with --first-seed."
            raise InputError("bad-value", "a trace is of one seed", fix, field="--trace")
        from fipa_negotiation.simulation.campaign import Tally, reproduce, run_seeds
        from fipa_negotiation.simulation.run import run_seed

        tally, chosen = Tally(), range(first_seed, first_seed + seeds)
        for run in [run_seed(first_seed, traced=True)] if trace else run_seeds(chosen, workers):
            tally.add(run)
            for line in run.trace:
                output.say(line)
            for check, cause in run.violations:
                output.say((f"seed {run.seed}: {check}: ", "red"), cause)
            if run.violations and not trace:
                output.say(f"  To see it: {reproduce(run.seed)}")
        for title, counts in ("Faults", tally.faults), ("Reached", tally.reached), ("Outcomes", tally.outcomes):
            output.say((f"{title}: ", "bold"), _listed(counts))
        output.say((f"Seeds: {seeds}. Violations: {len(tally.details)}.", "red" if tally.details else "green"))
        output.result(tally.to_json() | ({"trace": run.trace} if trace else {}))
    if tally.details:
        raise typer.Exit(CheckError.exit_code)


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()) if count) or "none"
