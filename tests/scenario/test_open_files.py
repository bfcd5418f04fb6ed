import asyncio
import resource

import pytest

from fipa_negotiation import Stage
from fipa_negotiation.scenario.open_files import allow_files_for


@pytest.fixture
def limits(monkeypatch):
    held = []
    monkeypatch.setattr(resource, "getrlimit", lambda _: held[-1])
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: held.append(new))
    return held


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((1024, resource.RLIM_INFINITY), 4128),
        ((1024, 4096), 4096),
        ((20_000, 20_000), 20_000),
        ((resource.RLIM_INFINITY,) * 2, resource.RLIM_INFINITY),
    ],
)
def test_the_limit_rises_as_far_as_500_parties_need_and_never_falls(limits, before, after):
    limits.append(before)
    allow_files_for(500)
    assert limits[-1] == (after, before[1])


def test_a_stage_makes_room_for_its_cast(limits):
    async def enter():
        async with Stage("bearings", bus="memory", out="run"):
            pass

    limits.append((100, 4096))
    asyncio.run(enter())
    assert limits[-1] == (160, 4096)
