"""Whether a move costs more with many conversations open, or with a long journal.

A buyer and a seller bargain for 10 rounds to committed deals. They are real agents on the memory bus, so that no server
hides their cost, and each move is signed, verified and journalled in SQLite on disk. The small case and the large take
turns, and each ratio is the median of the trials' ratios. CPU time is that of all threads.

Open conversations are all active: 1,000 at once, against 100 at once several times over.
Entries are those of the buyer's journal. The seller's has as many, in the same file.
"""

import asyncio
import gc
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from bargains import pair_on, stage_for
from measuring import Figures, Seconds, folder_on_disk, medians, parser_for, ratios, report, stopwatch

from fipa_negotiation import Stage

ROUNDS, TARGET = 10, 1.5
MOVES = 2 * ROUNDS + 4  # Every turn, then prepare, vote, decision and ack.
Trial = Callable[[], Awaitable[Seconds]]


async def per_move(stage: Stage, at_once: int, waves: int) -> Seconds:
    async with pair_on(stage, ROUNDS) as pair:
        await pair.bargain()  # The hellos are not timed.
        gc.collect()
        elapsed = stopwatch()
        for _ in range(waves):
            await asyncio.gather(*(pair.bargain() for _ in range(at_once)))
        return Seconds(*(seconds / (waves * at_once * MOVES) for seconds in elapsed()))


async def compare(small: Trial, large: Trial, trials: int) -> Figures:
    few, many = zip(*[(await small(), await large()) for _ in range(trials)], strict=True)
    return {"small_us": medians(few, 1e6, 0), "large_us": medians(many, 1e6, 0), "ratio": ratios(many, few)}


async def measure(folder: Path, conversations: int, entries: int) -> Figures:
    async def afresh(at_once: int, waves: int) -> Seconds:
        async with stage_for(ROUNDS, folder / "open") as stage:
            seconds = await per_move(stage, at_once, waves)
        shutil.rmtree(stage.run_dir)
        return seconds

    by_open = await compare(partial(afresh, conversations, 2), partial(afresh, 10 * conversations, 1), trials=3)
    async with stage_for(ROUNDS, folder / "short") as short, stage_for(ROUNDS, folder / "long") as long:
        for stage, size in (short, entries), (long, 10 * entries):
            async with pair_on(stage, ROUNDS) as pair:
                await pair.fill(size)
        by_entries = await compare(partial(per_move, short, 10, 1), partial(per_move, long, 10, 1), trials=7)
    return {
        "target": TARGET,
        "open": {"small": conversations, "large": 10 * conversations} | by_open,
        "entries": {"small": entries, "large": 10 * entries} | by_entries,
    }


def show(figures: Figures) -> None:
    print(f"µs for each move, by both agents. The target is a ratio of at most {TARGET}.")
    for key, what in ("open", "open conversations"), ("entries", "journal entries"):
        row = figures[key]
        print(f"{row['small']:,} against {row['large']:,} {what}")
        for clock in Seconds._fields:
            print(f"  {clock:5}{row['small_us'][clock]:7.0f}{row['large_us'][clock]:7.0f}{row['ratio'][clock]:7.2f}")


def main() -> None:
    options = parser_for(__doc__, quick="a tenth of the conversations and entries").parse_args()
    with folder_on_disk() as folder:
        report(asyncio.run(measure(folder, *((10, 1000) if options.quick else (100, 10_000)))), options, show)


if __name__ == "__main__":
    main()
