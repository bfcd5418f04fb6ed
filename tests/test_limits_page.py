import re
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

PAGE = Path(__file__).parents[1] / "docs/limits.md"


def value_of(source):
    """`module.CONSTANT`, or `module.Class:field` for a model's upper bound or a dataclass's default."""
    path, _, field = source.partition(":")
    module, _, name = path.rpartition(".")
    found = getattr(import_module(f"fipa_negotiation.{module}"), name)
    if not field:
        return found
    if not issubclass(found, BaseModel):
        return getattr(found(), field)
    schema = found.model_json_schema()["properties"][field]
    bounds = ("maximum", "le", "maxLength", "maxItems", "maxProperties")
    return next(part[key] for part in (schema, *schema.get("anyOf", ())) for key in bounds if key in part)


def test_each_figure_is_that_of_its_source():
    rows = re.findall(r"(?m)^\| .+? \| (.+) <!-- (.+) --> \|$", PAGE.read_text())
    assert len(rows) == PAGE.read_text().count(" --> |") > 0
    wrong = []
    for text, sources in rows:
        figures = iter(re.findall(r"\d+(?:,\d{3})*", text))  # Each is looked for after the one before it.
        wrong += [source for source in sources.split() if f"{value_of(source):,.0f}" not in figures]
    assert not wrong
