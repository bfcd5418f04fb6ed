import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from fipa_negotiation.store.journal import write
from fipa_negotiation.store.location import DatabaseUrl
from tests.support import warm
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def url(postgres):
    return DatabaseUrl(postgres.url("store"))


@pytest.fixture(params=["sqlite", "postgres"])
def location(request):
    return Path("store.db") if request.param == "sqlite" else request.getfixturevalue("url")


@pytest.fixture
def keep():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda opened: stack.enter_context(closing(opened))


@pytest.fixture
def save():
    def save(journal):
        batch = journal.take()
        assert write([batch]) == [None]
        journal.written(batch)

    return save


@pytest.fixture
def elsewhere():
    """Starts code in another process, where `location` is the store."""
    prelude = (
        "import sys, pathlib\n"
        "from fipa_negotiation.errors import *\n"
        "from fipa_negotiation.store.books import *\n"
        "from fipa_negotiation.store.entry import Draft\n"
        "from fipa_negotiation.store.journal import *\n"
        "from fipa_negotiation.store.location import read_location\n"
        "location = read_location(sys.argv[1], pathlib.Path())\n"
    )
    with ExitStack() as stack:

        def start(location, code, python=(sys.executable, "-u")):
            command = [*python, "-c", prelude + code, str(getattr(location, "text", location))]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def race(elsewhere):
    """Runs code in four processes, each with its own `n`, from the same instant. Gives what each printed."""

    def race(location, code):
        processes = [elsewhere(location, f"print(); n = input()\n{code}", warm.PYTHON) for _ in range(4)]
        assert [process.stdout.readline() for process in processes] == ["\n"] * 4
        for n, process in enumerate(processes):
            print(n, file=process.stdin, flush=True)
        return [process.communicate()[0] for process in processes]

    return race
