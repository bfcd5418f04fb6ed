import gc
import os
import shutil
from contextlib import ExitStack
from functools import cache, lru_cache
from itertools import dropwhile
from pathlib import Path
from unittest.mock import patch

import nacl.bindings
import pytest
import typer.testing
from hypothesis import HealthCheck, settings

from fipa_negotiation.runtime.servers.ejabberd import find_library
from fipa_negotiation.runtime.servers.launch import SERVERS
from tests.support import warm
from tests.support.clock import virtual_time
from tests.support.net import Net

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Threads gain nothing on matrices as small as ours, and spin while they wait for a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A worker holds a million objects that never die. Walking them costs time, and stalls the tests that watch a clock.
gc.set_threshold(20_000)
# The runner would build the whole tree of commands for each call, which takes longer than most commands do.
typer.testing._get_command = cache(typer.main.get_command)

# Workers take whole files in this order, so that none is left with a long one at the end. The rest follow.
LONGEST_FIRST = (
    "simulation/test_seeds.py",
    "conformance/test_commands.py",
    "web/test_failures.py",
    "web/dashboard/test_browser.py",
    "conformance/test_selftest.py",
    "simulation/",
    "conformance/test_independent_seller.py",
    "web/",
    "advisor/test_serving.py",
    "test_docs.py",
    "scenario/",
    "conformance/",
    "cli/",
    "runtime/",
    "lab/",
)


def pytest_configure(config):
    # Here one process is the receiver, the auditor and the replayer of a message. A signature that fails is not kept.
    nacl.bindings.crypto_sign_open = lru_cache(4096)(nacl.bindings.crypto_sign_open)
    if not hasattr(config, "workerinput"):
        config.add_cleanup((stack := ExitStack()).close)
        stack.enter_context(warm.serving())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    def place(item):
        path = item.nodeid.removeprefix("tests/")
        return next((n for n, start in enumerate(LONGEST_FIRST) if path.startswith(start)), len(LONGEST_FIRST))

    items.sort(key=place)


def need(present, reason):
    """Skip where something from outside is missing, except in CI, where everything must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def prosody_installed():
    need(shutil.which("prosody"), "Prosody is not installed")


@pytest.fixture(scope="session")
def ejabberd_installed():
    need(shutil.which("erl") and find_library(), "ejabberd is not installed")


@pytest.fixture
def bus(request):
    if request.param in ("prosody", "ejabberd"):
        request.getfixturevalue(f"{request.param}_installed")
    return request.param


@pytest.fixture(scope="session")
def cases():
    folder = Path(__file__).parents[2] / "shared" / "cases"
    need(folder.is_dir(), "there is no ../shared/cases beside this checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def warm_embedded_server():
    """Commands that run in processes of their own still start it cold."""
    cold = SERVERS["embedded"]

    def command(*arguments):
        return [*warm.PYTHON, *dropwhile(lambda word: word.startswith("-"), cold(*arguments)[1:])]

    with patch.dict(SERVERS, embedded=command):
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_waiting():
    """Virtual time, for a test that does all in its own process and without sockets."""
    with virtual_time():
        yield


@pytest.fixture
def net(tmp_path):
    """Makes a network of real nodes in virtual time. Afterwards, every journal must verify and replay."""
    made = []

    def make(scenario):
        made.append(Net(scenario, tmp_path / f"net-{len(made)}"))
        return made[-1]

    yield make
    for network in made:
        network.audit_and_close()
