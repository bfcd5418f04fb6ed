import shutil
from functools import cache
from pathlib import Path

import pytest

from fipa_negotiation import run_scenario
from fipa_negotiation.scenario.records import Records
from tests.support.cli import ROOT
from tests.support.llm import agreeable, configured

BUNDLED = sorted(path.stem for path in (ROOT / "scenarios").glob("*.yaml"))


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    """The result of a bundled scenario, which is played once. Nothing may change its folder."""
    folder, results = tmp_path_factory.mktemp("played"), {}

    def play(name):
        if name not in results:
            with pytest.MonkeyPatch.context() as patch, configured(patch, agreeable):  # For those that seat a model.
                results[name] = run_scenario(name, bus="memory", out=folder / Path(name).stem)
        return results[name]

    return play


def row_and_view(run):
    with Records([run]) as records:
        (row,) = records.listing().rows
        return row, records.negotiation(row.source, row.id)


@pytest.fixture(scope="session")
def seen(played):
    """The row and the view of a bundled scenario, from every side. Each is built once."""
    return cache(lambda name: row_and_view(played(name).run_dir))


@pytest.fixture(scope="session")
def whole(seen):
    return lambda name: seen(name)[1]


@pytest.fixture
def copy(played):
    return lambda name, to=None: Path(shutil.copytree(played(name).run_dir, Path(to or name).absolute()))


def pytest_generate_tests(metafunc):
    if "bundled" in metafunc.fixturenames:
        metafunc.parametrize("bundled", BUNDLED)
