"""A real dashboard on loopback, in a thread of this process or as a command, and a client for it.

    with served(Path("runs")) as board:
        run = board.start("defer")
        board.ended(run)
        (item,) = board.get("reviews")["reviews"]

`board.link` is what a browser opens. Nothing outlives the `with` block.
"""

import asyncio
import json
import os
import re
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import httpx

from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.web.dashboard.access import Access
from fipa_negotiation.web.dashboard.board import Board, Showing
from fipa_negotiation.web.dashboard.hosting import hosting
from tests.support import warm
from tests.support.cli import MODULE, ROOT
from tests.support.company import PATIENCE, eventually


class Client:
    """A path is relative to /dashboard/v1/."""

    def __init__(self, link, verify=False):
        self.link, (self.pages, self.token) = link, link.split("#token=")
        options = {"timeout": PATIENCE, "trust_env": False, "verify": verify}
        self.http = httpx.Client(
            base_url=f"{self.pages}v1/", headers={"authorization": f"Bearer {self.token}"}, **options
        )
        self.stranger = httpx.Client(base_url=self.pages.removesuffix("/dashboard/"), **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.stranger.close()

    def get(self, path, **parameters):
        return _json(self.http.get(path, params=parameters))

    def post(self, path, **body):
        return _json(self.http.post(path, json=body))

    def start(self, scenario, pace=0, **options):
        return self.post("runs", scenario=scenario, pace=pace, **options)

    def ended(self, run):
        """`run` is a run, or its id. Waits until it is over."""
        path = f"runs/{run if isinstance(run, str) else run['id']}"
        return eventually(lambda: (now := self.get(path))["state"] not in ("starting", "playing") and now)

    def view(self, about, **parameters):
        """The negotiation of a run, a seat, an item or a ruling."""
        return self.get(f"negotiations/{about['source']}/{about['negotiation']}", **parameters)

    def seat(self, about):
        """Waits for a question in that negotiation."""
        waiting = eventually(
            lambda: [one for one in self.get("seats")["seats"] if one["negotiation"] == about["negotiation"]]
        )
        return self.get(f"seats/{waiting[0]['id']}")

    def follow_suggestions(self, run):
        """Plays every seat of a run as its strategy would, until the run is over."""

        def move():
            for seat in (one for one in self.get("seats")["seats"] if one["source"] == run["source"]):
                suggested = self.get(f"seats/{seat['id']}")["suggestion"]["move"]
                assert self.http.post(f"seats/{seat['id']}/answer", json=suggested).status_code == 204
            return self.get(f"runs/{run.get('run') or run['id']}")["state"] not in ("starting", "playing")

        eventually(move)
        return self.ended(run.get("run") or run)

    def item(self, about):
        """Waits for a pending item of that negotiation, and gives it in full."""
        items = eventually(
            lambda: [one for one in self.get("reviews")["reviews"] if one["negotiation"] == about["negotiation"]]
        )
        return self.get(f"reviews/{items[0]['source']}/{items[0]['id']}")

    def rule(self, item, verdict="approve", reviewer="Purchasing", **more):
        """Gives the response itself."""
        body = {"verdict": verdict, "reviewer": reviewer, **more}
        return self.http.post(f"reviews/{item['source']}/{item['id']}/ruling", json=body)

    @contextmanager
    def events(self):
        """Gives an iterator of names with their data, once the opening `resync` has come."""
        with self.http.stream("GET", "events") as response:
            stream = _events(response.iter_lines())
            assert next(stream) == ("resync", {})
            yield stream


def refusal(response):
    """The status and the error's code."""
    return response.status_code, response.json()["error"]["code"]


def _json(response):
    assert response.is_success, response.text
    return response.json()


def _events(lines):
    for line in lines:
        if line.startswith("event: "):
            yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))


@contextmanager
def served(runs, *sources, principal_keys=(), proxies=(), listen=None, verify=False):
    """Runs that are started are kept in `runs`. The client's `board` is the server's own, for its loop alone."""
    listen, ready = listen or ListenSpec.model_construct(port=0), Future()
    showing = Showing("serve", [runs, *sources], Access.of(listen, proxies), runs, principal_keys)

    async def serve():
        async with hosting(board := Board(showing), listen) as link:
            ready.set_result((board, link, asyncio.get_running_loop(), stop := asyncio.Event()))
            await stop.wait()

    (thread := threading.Thread(target=asyncio.run, args=[serve()])).start()
    board, link, loop, stop = ready.result(PATIENCE)
    try:
        with Client(link, verify) as client:
            client.board = board
            yield client
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


@contextmanager
def launched(*arguments, env=None):
    """A command that serves a dashboard. The client has its `process`, and the files `stdout` and `stderr`."""
    out, errors = Path("dashboard.out").absolute(), Path("dashboard.err").absolute()
    env = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    with out.open("w") as stdout, errors.open("w") as stderr, open(os.devnull) as stdin:
        process = warm.Process([*MODULE, *arguments], env=env, stdin=stdin, stdout=stdout, stderr=stderr)

    def link():
        running, said = process.poll() is None, out.read_text() + errors.read_text()
        found = re.search(r"(?m)^(http\S+/dashboard/)(#token=\S+)?\n", said)
        assert found or running, said
        return found and found[1] + (found[2] or f"#token={env['FIPA_DASHBOARD_TOKEN']}")

    try:
        with Client(eventually(link)) as client:
            client.process, client.stdout, client.stderr = process, out, errors
            yield client
    finally:
        process.kill()
        process.wait()
