"""Commands from the start of their process to its exit: `run` on each bundled scenario, on `memory` and `embedded`.

The exit comes after the deal, the record and the server's end. CPU time includes the embedded server's. Bytecode is
compiled beforehand, as an install does. Each scenario runs once, and `procurement` and the slowest then run again for
a median. One that needs a language model is left out.
"""

import compileall
from pathlib import Path
from secrets import token_hex

from measuring import Figures, Seconds, folder_on_disk, medians, parser_for, report, run_command

import fipa_negotiation

SCENARIOS = Path(__file__).resolve().parents[1] / "scenarios"
TARGETS = {"memory": 1.5, "embedded": 6.0}
USUAL, TRIALS = "procurement", 3


def run(scenario: str, bus: str, folder: Path) -> Seconds:
    return run_command("run", scenario, "--bus", bus, "--out", folder / token_hex(4), output=folder / "said").seconds


def on_bus(bus: str, scenarios: list[str], folder: Path) -> Figures:
    once = {name: run(name, bus, folder) for name in scenarios}
    slowest = max(once, key=lambda name: once[name].wall)
    again = {name: medians(run(name, bus, folder) for _ in range(TRIALS)) for name in {USUAL, slowest}}
    each = {name: medians([seconds]) for name, seconds in once.items()} | again
    return {
        "target": TARGETS[bus],
        "usual": again[USUAL],
        "median": medians(once.values()),
        "slowest": {"scenario": slowest} | again[slowest],
        "over_target": [name for name, seconds in each.items() if seconds["wall"] >= TARGETS[bus]],
        "scenarios": each,
    }


def measure(scenarios: list[str], folder: Path) -> Figures:
    compileall.compile_dir(Path(fipa_negotiation.__file__).parent, quiet=1)
    helped = medians(run_command("--help", output=folder / "said").seconds for _ in range(TRIALS))
    return {"help": helped, "buses": {bus: on_bus(bus, scenarios, folder) for bus in TARGETS}}


def show(figures: Figures) -> None:
    line = "{:44}{wall:7.2f}{cpu:7.2f}".format
    print(f"{'Seconds':44}{'wall':>7}{'CPU':>7}\n{line('--help', **figures['help'])}")
    for bus, found in figures["buses"].items():
        print(f"run on {bus}, with a target of {found['target']} s")
        print(line(f"  {USUAL}", **found["usual"]))
        print(line(f"  the median of {len(found['scenarios'])} scenarios", **found["median"]))
        print(line(f"  the slowest, {found['slowest']['scenario']}", **found["slowest"]))
        print(f"  over the target: {', '.join(found['over_target']) or 'none'}")


def main() -> None:
    options = parser_for(__doc__, quick=f"only {USUAL}").parse_args()
    offline = [path.stem for path in sorted(SCENARIOS.glob("*.yaml")) if "use: llm" not in path.read_text()]
    scenarios = [USUAL] if options.quick else offline
    with folder_on_disk() as folder:
        report(measure(scenarios, folder), options, show)


if __name__ == "__main__":
    main()
