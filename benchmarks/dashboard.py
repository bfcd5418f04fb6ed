"""How long the dashboard's list takes to open in Chromium, with a large store. It prints one JSON document.

Each trial starts `serve` anew, and opens its link in a tab with an empty cache as soon as it is printed. `open_ms` runs
from that navigation to the frame that shows the rows, and `search_ms` from the input to the frame that shows the
matches. Both go by the page's own clock. The store's file is in the system's cache, since it has just been written.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dashboard_store import fill_store
from measuring import COMMAND
from playwright.sync_api import Browser, sync_playwright

from fipa_negotiation.runtime.servers.launch import free_port

TARGET_MS = 1000
SEARCH = "muller pump"
# Without these, Chromium calls its maker's hosts in the background.
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]

# `listed()` is kept after the first frame in which the line under the rows has changed.
_WATCH = """
window.listed = () => new Promise((resolve) => {
  const count = () => document.querySelector("tbody tr") && document.querySelector(".pager p").textContent;
  const before = count();
  const observer = new MutationObserver(() => {
    if (count() === before) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve([performance.now(), count()])));
  });
  observer.observe(document, {childList: true, subtree: true});
});
window.opened = listed();
"""
_SEARCH = """async (words) => {
  const [field, shown, began] = [document.querySelector("[type=search]"), listed(), performance.now()];
  field.value = words;
  field.dispatchEvent(new Event("input"));
  const [ended, count] = await shown;
  return [ended - began, count];
}"""


@contextmanager
def serving(config: Path) -> Iterator[str]:
    command = [*COMMAND, "serve", str(config), "--port", str(free_port()), "--data", "data"]
    os.environ.pop("FIPA_DASHBOARD_TOKEN", None)  # A fixed token is left out of the link.
    with subprocess.Popen(command, cwd=config.parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            link = next((line.decode().strip() for line in process.stdout or () if b"#token=" in line), None)
            yield link or sys.exit("`serve` printed no link. It needs the `advisor` extra.")
        finally:
            process.terminate()


def trial(browser: Browser, config: Path, stored: int) -> tuple[float, float, str]:
    with browser.new_page() as page, serving(config) as link:
        page.add_init_script(_WATCH)
        page.goto(link, wait_until="commit")
        page.locator("tbody tr").first.wait_for()
        opened, count = page.evaluate("opened")
        if not count.endswith(f"of {stored:,}"):
            sys.exit(f"The list says {count}, and {stored:,} are stored.")
        searched, count = page.evaluate(_SEARCH, SEARCH)
    return opened, searched, count.rpartition(" ")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--negotiations", type=int, default=10_000)
    parser.add_argument("--trials", type=int, default=5)
    arguments = parser.parse_args()
    path = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Install Chromium, on PATH.")
    with tempfile.TemporaryDirectory() as temporary:
        config = fill_store(Path(temporary) / "agent", arguments.negotiations)
        with sync_playwright() as driver, driver.chromium.launch(executable_path=path, args=FLAGS) as browser:
            trials = [trial(browser, config, arguments.negotiations) for _ in range(arguments.trials)]
    opened, searched, found = zip(*trials, strict=True)
    figures = {
        name: {"median": round(statistics.median(times)), "slowest": round(max(times))}
        for name, times in (("open_ms", opened), ("search_ms", searched))
    }
    about = {"negotiations": arguments.negotiations, "matches": int(found[0].replace(",", "")), "target_ms": TARGET_MS}
    print(json.dumps(about | figures | {"met": statistics.median(opened) < TARGET_MS}, indent=2))


if __name__ == "__main__":
    main()
