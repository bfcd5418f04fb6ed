import asyncio
from contextlib import closing

import pytest

from fipa_negotiation.runtime.servers.launch import Server
from tests.support.company import Companies


@pytest.fixture(scope="session")
def server(prosody_installed):
    with closing(Server("prosody")) as started:
        asyncio.run(started.ready())
        yield started


@pytest.fixture
def companies(tmp_path, server):
    with Companies(tmp_path, server) as made:
        yield made
