"""500 agents log in to one Prosody, and finish a contract net: one buyer, and 499 bidders with a price each.

It times one whole `run --bus prosody`, so all agents share a process. That includes starting Python and the server,
making 1,500 keys and 500 accounts, TLS, the call, the commit, the report of work, logging out and writing the record.
The memory is the peak of the agents' process. CPU time includes Prosody's.
"""

import json
import sys
from pathlib import Path
from random import Random

from measuring import Figures, folder_on_disk, medians, parser_for, report, run_command

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.store.entry import read_line
from fipa_negotiation.store.journal import Store

AGENTS, QUICK_AGENTS = 500, 50
TARGETS = {"target_seconds": 40, "target_mb": 400}


def scenario(prices: list[int]) -> Figures:
    bidders = [{"name": f"bidder-{n}", "role": "seller", "quote": {"price": price}} for n, price in enumerate(prices)]
    preferences = {"terms": {"price": {"best": 1, "worst": 2000}}}
    return {
        "protocol": "contract-net",
        "ontology": "procurement",
        "deadline": {"seconds": 300},
        "reply_timeout": "5m",
        "offer_ttl": "10m",
        "request": {"item": "BRG-6204", "quantity": 10},
        "parties": [{"name": "buyer", "role": "buyer", "preferences": preferences, "budget": 100_000}, *bidders],
    }


def measure(agents: int, folder: Path) -> Figures:
    prices, run = Random(0).sample(range(1, 1000), agents - 1), RunDir(folder / "run")
    (file := folder / "crowd.json").write_text(json.dumps(scenario(prices)))
    finished = run_command("run", file, "--bus", "prosody", "--out", run.path, "--json", output=folder / "said")
    result = json.loads(run.result_file.read_text())
    with Store(run.store) as store:
        entries = [read_line(line) for line, _ in store.rows("buyer@localhost")]
    closing = next((entry for entry in entries if entry.kind == "closed"), None)
    winners, cheapest = [deal["parties"][1] for deal in result["deals"]], f"bidder-{prices.index(min(prices))}"
    # Each bidder has a call, a proposal and an answer.
    if closing is None or winners != [cheapest] or result["incidents"] or result["messages"] < 3 * len(prices):
        sys.exit(f"The contract net did not end in a deal with {cheapest} after every bid: {str(result)[:999]}")
    opening = next(entry for entry in entries if entry.kind == "opened")
    return TARGETS | {
        "agents": agents,
        "seconds": medians([finished.seconds]),
        "contract_net_seconds": round(closing.time - opening.time, 2),
        "moves": result["messages"],
        "peak_mb": finished.peak_mb,
    }


def show(figures: Figures) -> None:
    print("{agents} agents: {seconds[wall]} s, with {seconds[cpu]} s of CPU, and {peak_mb} MB.".format(**figures))
    print("The contract net took {contract_net_seconds} s of that, for {moves:,} moves.".format(**figures))
    print(f"The target for {AGENTS} is {figures['target_seconds']} s and {figures['target_mb']} MB.")


def main() -> None:
    options = parser_for(__doc__, quick=f"only {QUICK_AGENTS} agents").parse_args()
    with folder_on_disk() as folder:
        report(measure(QUICK_AGENTS if options.quick else AGENTS, folder), options, show)


if __name__ == "__main__":
    main()
