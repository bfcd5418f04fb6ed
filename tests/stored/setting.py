"""What the stored files and their tests share: the day on which they were made, and the list of their checksums."""

import hashlib
import time
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from fipa_negotiation.scenario.config import load_config

HERE = Path(__file__).parent
SUMS = HERE / "SHA256SUMS"
VERSIONS = sorted(HERE.glob("v[0-9]*"))
MADE = datetime(2025, 1, 15, 9, tzinfo=UTC)
"""The files are made with the clock set back to this, so their tokens have always expired by the real one."""
BUYER, SELLER, REFEREE = "buyer@acme.example", "sales@vendor.example", "judge@market.example"


@contextmanager
def clock_at(after=timedelta()):
    """The clock runs on from `MADE + after`."""
    real = time.time_ns
    shift = int((MADE + after).timestamp()) * 10**9 - real()
    with patch("time.time_ns", lambda: real() + shift), patch("time.time", lambda: (real() + shift) / 10**9):
        yield


@asynccontextmanager
async def running(*folders):
    """The agent in each folder, all on one bus in memory."""
    bus = MemoryBus()
    agents = [MemoryAgent(load_config(f"{folder}/agent.yaml", login=False), bus) for folder in folders]
    async with AsyncExitStack() as stack:
        for agent in agents:
            await agent.start()
            stack.push_async_callback(agent.stop)
        yield agents


def move_stores(url):
    """Points the buyer and the seller at a database."""
    for file in Path("acme/agent.yaml"), Path("vendor/agent.yaml"):
        file.write_text(file.read_text().replace("journal.db", f'"{url}"').replace("budget.db", f'"{url}"'))


def checksums(folder):
    """As `sha256sum` prints them."""
    files = sorted(path.relative_to(folder.parent).as_posix() for path in folder.rglob("*") if path.is_file())
    return [f"{hashlib.sha256((folder.parent / name).read_bytes()).hexdigest()}  {name}" for name in files]
