"""Rewrites what is derived from the code: the JSON Schemas and the protocols' diagrams."""

from pathlib import Path

from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.scenario.schemas import schema_files

_INTRODUCTION = """\
# Protocol diagrams

`make generated` draws these from the tables that check every move. Each shows one link, between the initiator
and one responder. `withdraw` is left out: either side may send it in any state, except that the initiator may
not between its `prepare` and its decision, and nobody may between a yes vote and its decision, or after a commit.
"""


def generated_files() -> dict[str, str]:
    tables = [initiator.table for initiator, _ in PROTOCOLS.values()]
    sections = "".join(f"\n## {table.name}\n\n```mermaid\n{table.mermaid()}\n```\n" for table in tables)
    return schema_files() | {"docs/diagrams.md": _INTRODUCTION + sections}


if __name__ == "__main__":
    for name, text in generated_files().items():
        (Path(__file__).parent.parent / name).write_text(text, encoding="utf-8")
