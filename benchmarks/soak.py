"""Memory and restart time of two `agent` processes on Prosody, with many conversations open and many finished.

Both are measured: the buyer opens and coordinates, and the seller responds. Everything goes through the
buyer's HTTP API, and every finished negotiation is a signed, committed deal with a budget and a ledger.
"""

import asyncio
import json
import os
import secrets
import statistics
import subprocess
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import aiohttp
import psutil
from measuring import COMMAND, Figures, folder_on_disk, parser_for, report

from fipa_negotiation.runtime.servers.launch import Server, free_port

AT_ONCE, SAMPLES, RESTARTS, HELD_ROUNDS = 50, 10, 3, 5

# Bargains for the item HELD stop after a few rounds, with the seller's strategy still thinking.
STALLING = f"""
import asyncio
from fipa_negotiation import Offer

class Stalling:
    async def decide(self, turn):
        if turn.round >= {HELD_ROUNDS}:
            await asyncio.Event().wait()
        return Offer(turn.space.offer(turn.space.best))
"""


class Side:
    def __init__(self, role: str, folder: Path, server: Server, http: aiohttp.ClientSession) -> None:
        self.role, self.folder, self.jid, self._http = role, folder / role, f"{role}@localhost", http
        self._env = os.environ | {"XMPP_PASSWORD": secrets.token_hex(12), "API_TOKEN": secrets.token_hex(16)}
        self.process: subprocess.Popen[bytes] | None = None
        self._port = free_port()
        self.folder.mkdir()
        (self.folder / "stalling.py").write_text(STALLING)
        (self.folder / "limits.yaml").write_text("budget: 1000000000000")
        (self.folder / "agent.yaml").write_text(json.dumps(self._configuration(server)))
        for owner in ("principal", "approver", "agent"):
            self.run(f"keys new {owner}")
        self.run(
            f"token issue --key principal.key --principal {role} --approver-key approver.pub --agent {self.jid}"
            " --agent-key agent.pub --ontology procurement --limits limits.yaml --out agent.token"
        )
        root = self.run(f"trust export principal.pub --principal {role} --domain localhost")
        (self.folder / "root.json").write_bytes(root)

    def _configuration(self, server: Server) -> dict[str, Any]:
        best, worst = (50, 150) if self.role == "buyer" else (150, 50)
        preferences = {"terms": {"price": {"best": best, "worst": worst}}}
        held = {"when": {"item": "HELD"}, "deadline": {"rounds": 50}, "preferences": preferences}
        return {
            "jid": self.jid,
            "password_env": "XMPP_PASSWORD",
            "server": {"host": "127.0.0.1", "port": server.port, "ca_file": str(server.ca_file), "register": True},
            "key": "agent.key",
            "token": "agent.token",
            "approver": {"key": "approver.key", "store": "budget.db"},
            "trust": "trust.json",
            "store": "journal.db",
            "api": {"port": self._port, "token_env": "API_TOKEN"},
            "log": {"level": "error"},  # Each stalled bargain would log a warning when it is withdrawn.
            "participants": ["ledger"],
            "ontology": "procurement",
            "role": self.role,
            "strategy": "linear",
            "preferences": preferences,
            "deadline": {"rounds": 2},
            "reply_timeout": "2h",
            "offer_ttl": "2h",
            "profiles": [held | ({"strategy": "stalling.py:Stalling"} if self.role == "seller" else {})],
        }

    def run(self, line: str) -> bytes:
        return subprocess.run([*COMMAND, *line.split()], cwd=self.folder, capture_output=True, check=True).stdout

    async def start(self) -> float:
        """The seconds until it is logged in, with every open conversation rebuilt."""
        began = time.monotonic()
        self.process = subprocess.Popen([*COMMAND, "agent", "agent.yaml"], cwd=self.folder, env=self._env)
        while self.process.poll() is None:
            try:
                await self.call("GET", "/health")
                return time.monotonic() - began
            except aiohttp.ClientError:
                await asyncio.sleep(0.02)
        raise SystemExit(f"the {self.role} exited with {self.process.returncode}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    async def call(self, method: str, path: str, body: object = None) -> str:
        headers = {"authorization": f"Bearer {self._env['API_TOKEN']}", "idempotency-key": secrets.token_hex(16)}
        url = f"http://127.0.0.1:{self._port}{path}"
        async with self._http.request(method, url, json=body, headers=headers, raise_for_status=True) as response:
            return await response.text()

    async def open_conversations(self) -> int:
        lines = (await self.call("GET", "/metrics")).splitlines()
        return next(int(float(line.split()[1])) for line in lines if line.startswith("fipa_negotiation_open_conv"))

    @property
    def megabytes(self) -> float:
        assert self.process is not None
        return round(float(psutil.Process(self.process.pid).memory_info().rss) / 1e6, 1)


class Soak:
    def __init__(self, buyer: Side, seller: Side) -> None:
        self.buyer, self.sides = buyer, (buyer, seller)
        self._held: list[str] = []
        self.finished = 0

    async def finish(self, count: int) -> None:
        async def one() -> None:
            if (status := (await self._open("PUMP", wait=120))["status"]) != "committed":
                raise SystemExit(f"a negotiation ended as {status}")
            self.finished += 1

        await _repeat(one, count)
        await self._until_open(len(self._held))

    async def hold(self, count: int) -> None:
        async def one() -> None:
            self._held.append((await self._open("HELD", wait=0))["id"])

        await _repeat(one, count)
        await self._until_open(count)
        await self._until_idle()

    async def let_go(self) -> None:
        async def one() -> None:
            await self.buyer.call("DELETE", f"/v1/negotiations/{self._held.pop()}")

        await _repeat(one, len(self._held))
        await self._until_open(0)

    def memory(self) -> dict[str, Any]:
        return {"finished": self.finished, "open": len(self._held)} | {s.role: s.megabytes for s in self.sides}

    async def restarts(self) -> dict[str, Any]:
        """After kill -9, one side at a time."""
        figures: dict[str, Any] = {"finished": self.finished, "open": len(self._held)}
        for side in self.sides:
            seconds = []
            for _ in range(RESTARTS):
                side.kill()
                seconds.append(await side.start())
                await self._until_idle()
            figures[side.role] = round(statistics.median(seconds), 2)
        await self._until_open(len(self._held))
        return figures

    async def _open(self, item: str, wait: int) -> Any:
        body = {"counterparties": [self.sides[1].jid], "request": {"item": item, "quantity": 5}}
        return json.loads(await self.buyer.call("POST", f"/v1/negotiations?wait={wait}", body))

    async def _until_open(self, count: int) -> None:
        async with asyncio.timeout(300):
            while [await side.open_conversations() for side in self.sides] != [count, count]:
                await asyncio.sleep(0.2)

    async def _until_idle(self) -> None:
        processes = [psutil.Process(side.process.pid) for side in self.sides if side.process]
        busy = True
        while busy:
            before = [sum(process.cpu_times()[:2]) for process in processes]
            await asyncio.sleep(0.6)
            busy = any(sum(p.cpu_times()[:2]) - used > 0.05 for p, used in zip(processes, before, strict=True))


async def _repeat(work: Callable[[], Awaitable[None]], count: int) -> None:
    turns = iter(range(count))

    async def worker() -> None:
        for _ in turns:
            await work()

    await asyncio.gather(*(worker() for _ in range(AT_ONCE)))


async def measure(soak: Soak, held: int, finished: int) -> dict[str, Any]:
    restarts, memory = [await soak.restarts()], [soak.memory()]
    await soak.hold(held)
    memory.append(soak.memory())
    restarts.append(await soak.restarts())
    await soak.let_go()
    for side in soak.sides:  # Afresh, so that memory which the open ones left free cannot hide a leak.
        side.kill()
        await side.start()
    began = time.monotonic()
    for _ in range(SAMPLES):
        await soak.finish(finished // SAMPLES)
        memory.append(soak.memory())
    rate = soak.finished / (time.monotonic() - began)
    restarts.append(await soak.restarts())
    await soak.hold(held)
    memory.append(soak.memory())
    restarts.append(await soak.restarts())
    return {"megabytes": memory, "restart_seconds": restarts, "deals_per_second": round(rate, 1)}


async def run(folder: Path, held: int, finished: int) -> dict[str, Any]:
    # No kept connections, since the agents are killed.
    async with (
        Server("prosody") as server,
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as http,
    ):
        buyer, seller = sides = [Side(role, folder, server, http) for role in ("buyer", "seller")]
        try:
            for side, other in zip(sides, reversed(sides), strict=True):
                side.run(f"trust add ../{other.role}/root.json")
                await side.start()
            figures = await measure(Soak(buyer, seller), held, finished)
        finally:
            for side in sides:
                side.kill()
        return figures | {"journal_megabytes": round((buyer.folder / "journal.db").stat().st_size / 1e6)}


def show(figures: Figures) -> None:
    for title, key in ("Resident memory, MB", "megabytes"), ("Restart after kill -9, seconds", "restart_seconds"):
        print(f"{title}\n{'finished':>10}{'open':>8}{'buyer':>9}{'seller':>9}")
        for row in figures[key]:
            print(f"{row['finished']:>10}{row['open']:>8}{row['buyer']:>9}{row['seller']:>9}")
    print(f"{figures['deals_per_second']} deals a second; the buyer's journal has {figures['journal_megabytes']} MB")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--open", type=int, default=1000, help="how many conversations to hold open")
    parser.add_argument("--finished", type=int, default=20_000, help="how many to finish")
    options = parser.parse_args()
    with folder_on_disk() as folder:
        report(asyncio.run(run(folder, options.open, options.finished)), options, show)


if __name__ == "__main__":
    main()
