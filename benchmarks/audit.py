"""`audit verify` beside bare signature checks, and its peak memory as a record grows tenfold.

The records are real: a buyer and a seller bargain to committed deals, 50 at a time. The bare side is libsodium alone,
on bytes that are decoded beforehand. It checks each signature of a journal once, however often the journal repeats it.
Ours reads the export or the run's folder from disk, with trust roots. The two take turns in this process.
Memory is the peak of each whole command.
"""

import asyncio
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from bargains import pair_on, stage_for
from measuring import Figures, folder_on_disk, medians, parser_for, ratios, report, run_command, timed
from nacl.bindings import crypto_sign_open

from fipa_negotiation.audit.export import verify_export
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.authority.files import read_trust
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.journal import Store

LONG, SHORT = 20, 2  # Rounds.
TRIALS, TARGET = 3, 0.6
Signatures = list[tuple[bytes, bytes]]


def signatures_in(run: RunDir, jid: str) -> Signatures:
    with (
        Store(run.store) as store,
        patch.object(PublicKey, "signed", autospec=True, side_effect=PublicKey.signed) as spy,
    ):
        Verifier(None).read(store.rows(jid), with_private=False)
    calls = (call.args for call in spy.call_args_list)
    return list(dict.fromkeys((signature + data, key.raw) for key, data, signature in calls))


def beside_bare(verify: Callable[[], object], signatures: Signatures) -> Figures:
    def check_all() -> None:
        for signed, key in signatures:
            crypto_sign_open(signed, key)

    bare, ours = zip(*((timed(check_all)[1], timed(verify)[1]) for _ in range(TRIALS)), strict=True)
    each = {name: medians(times, 1e6 / len(signatures), 1) for name, times in (("bare_us", bare), ("our_us", ours))}
    return {"signatures": len(signatures)} | each | {"share": ratios(bare, ours)}


def rates(run: RunDir, export: Path, rounds: int) -> list[Figures]:
    trust = read_trust(run.trust_file)
    buyer, seller = (signatures_in(run, seat.jid) for seat in run.select(None).values())
    return [
        {"rounds": rounds, "source": "export"} | beside_bare(lambda: verify_export(export, trust), buyer),
        {"rounds": rounds, "source": "run"} | beside_bare(lambda: run.verify(trust), buyer + seller),
    ]


def commands(run: RunDir, export: Path) -> Figures:
    """It leaves the buyer's export."""
    said = export.with_name("said")
    finished = {
        "export": run_command("audit", "export", run.path, "--party", "buyer", output=export),
        "verify export": run_command("audit", "verify", export, "--trust", run.trust_file, output=said),
        "verify run": run_command("audit", "verify", run.path, output=said),
    }
    return {name: medians([one.seconds]) | {"peak_mb": one.peak_mb} for name, one in finished.items()}


async def measure(folder: Path, least: int) -> Figures:
    figures: Figures = {"target": TARGET, "rates": [], "commands": []}
    export = folder / "buyer.jsonl"
    for rounds, sizes in (SHORT, [least]), (LONG, [least, 10 * least]):
        async with stage_for(rounds, folder / str(rounds)) as stage:
            for size in sizes:
                async with pair_on(stage, rounds) as pair:
                    await pair.fill(size)
                run = RunDir(stage.run_dir)
                figures["commands"].append({"rounds": rounds, "entries": pair.entries} | commands(run, export))
                if size == least:
                    figures["rates"] += rates(run, export, rounds)
    return figures


def show(figures: Figures) -> None:
    print(f"CPU µs for each signature. The target is {TARGET:.0%} of the bare rate.")
    print(f"{'rounds':>6}  {'source':8}{'signatures':>11}{'bare':>8}{'ours':>8}{'share':>8}{'by wall':>9}")
    for row in figures["rates"]:
        times = (
            f"{row['bare_us']['cpu']:8}{row['our_us']['cpu']:8}{row['share']['cpu']:8.0%}{row['share']['wall']:9.0%}"
        )
        print(f"{row['rounds']:6}  {row['source']:8}{row['signatures']:11,}{times}")
    names = "export", "verify export", "verify run"
    print(f"\nPeak MB, and CPU seconds\n{'rounds':>6}{'entries':>9}", *(f"{name:>16}" for name in names))
    for row in figures["commands"]:
        print(f"{row['rounds']:6}{row['entries']:9,}", *(f"{row[n]['peak_mb']:9}{row[n]['cpu']:7.1f}" for n in names))


def main() -> None:
    options = parser_for(__doc__, quick="2,000 and 20,000 entries, not 10,000 and 100,000").parse_args()
    with folder_on_disk() as folder:
        report(asyncio.run(measure(folder, 2000 if options.quick else 10_000)), options, show)


if __name__ == "__main__":
    main()
