"""Reads coverage.py's JSON report from standard input, and fails if any one package is under the floor.

coverage.py's own `fail_under` judges one total, in which lines outweigh branches and a large package hides a small one.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import PurePath

FLOOR = 95
COUNTS = ("covered_branches", "num_branches", "covered_lines", "num_statements")


def main():
    packages = defaultdict(Counter)
    for path, file in json.load(sys.stdin)["files"].items():
        packages[PurePath(path).parts[1]].update({count: file["summary"][count] for count in COUNTS})
    short = []
    for name, total in sorted(packages.items()):
        taken, branches, run, lines = (total[count] for count in COUNTS)
        alone, combined = 100 * taken / branches, 100 * (taken + run) / (branches + lines)
        print(f"{name:12}{alone:6.1f}% of {branches:5} branches,{combined:6.1f}% with lines")
        short += [name] * (min(alone, combined) < FLOOR)
    if short:
        sys.exit(f"Under {FLOOR}%: {', '.join(short)}. `coverage report --show-missing` lists what no test reaches.")


if __name__ == "__main__":
    main()
