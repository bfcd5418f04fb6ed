import re

import pytest

from tests.support.cli import ROOT
from tests.surface import shapes
from tests.surface.facts import REFRESH, compare, from_text, stored
from tests.surface.files import SOURCE
from tests.surface.parts import PARTS
from tests.surface.python import MODULES


@pytest.mark.parametrize("part", PARTS)
def test_the_public_surface_is_as_its_snapshot_says(part):
    if difference := str(compare(stored(part), PARTS[part]())):
        pytest.fail(f"snapshot/{part}.txt: {difference}", pytrace=False)


def test_only_public_modules_list_their_names():
    listing = (path for path in SOURCE.rglob("*.py") if re.search(r"^__all__\b", path.read_text("utf-8"), re.MULTILINE))
    modules = (".".join(path.relative_to(SOURCE.parent).with_suffix("").parts) for path in listing)
    assert {module.removesuffix(".__init__") for module in modules} == {*MODULES}


def test_the_manual_and_the_behaviours_import_only_what_is_public():
    files = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "behaviours").rglob("*.py")]
    texts = (path.read_text("utf-8") for path in (*files, *(ROOT / "docs" / "examples").rglob("*.py")))
    imported = {module for text in texts for module in re.findall(r"(?:from|import) (fipa_negotiation[\w.]*)", text)}
    assert "fipa_negotiation" in imported and imported <= {*MODULES}


BEFORE = "run: function\nrun(name): position 1; required\nrun(bus): keyword; default 'memory'\n"


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (BEFORE.replace("(bus)", "(server)"), "removed run(bus)"),
        (BEFORE.replace("memory", "embedded"), "changed run(bus)"),
        (BEFORE.replace("position 1", "position 2"), "changed run(name)"),
        (BEFORE.replace("'memory'", "'memory'; required"), "changed run(bus)"),
        (BEFORE + "run(seed): keyword; required", "newly required run(seed)"),
        (BEFORE + "ru: function\nrun(seed): keyword; required", "newly required run(seed)"),
    ],
)
def test_what_would_fail_a_program_is_called_a_break(after, said):
    message = str(compare(from_text(BEFORE), from_text(after)))
    assert "BREAKS" in message and said in message and REFRESH not in message


@pytest.mark.parametrize(
    "after",
    [
        BEFORE + "run(seed): keyword; default 0",
        BEFORE + "walk: function\nwalk(name): position 1; required",
        BEFORE.replace("required", "default None"),
        BEFORE.replace("keyword", "position 2; keyword"),
    ],
)
def test_an_addition_names_the_command_that_records_it(after):
    message = str(compare(from_text(BEFORE), from_text(after)))
    assert "Nothing is broken" in message and REFRESH in message


def test_a_key_may_become_optional_in_a_request_but_not_in_an_answer():
    optional = {"type": "object", "properties": {"id": {"type": "string"}}}
    for needed, breaks in ("required", False), (shapes.ALWAYS, True):
        before, after = (
            shapes.describe("body", one, needed=needed) for one in (optional | {"required": ["id"]}, optional)
        )
        assert bool(compare(before, after).breaks) == breaks
