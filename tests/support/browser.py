"""Chromium from PATH, and a page in it that keeps whatever the dashboard should never do.

Playwright's synchronous API keeps an event loop running in the test's thread until it is left. So it may not outlast a
module, and what needs a loop of its own goes through `aside`.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.conftest import need
from tests.support.company import PATIENCE

# Without these, Chromium calls its maker's hosts in the background.
FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501
# The headless shell has the same engine without the browser's own windows, and takes half the time.
_PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser"
_FEWER_PROCESSES = ["--no-zygote", "--in-process-gpu", "--disable-software-rasterizer"]
_TELL_OF_VIOLATIONS = "addEventListener('securitypolicyviolation', (e) => console.error(`CSP: ${e.violatedDirective}`))"


@contextmanager
def chromium():
    need(path := next(filter(None, map(shutil.which, _PROGRAMS)), None), "Chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS.split() + _FEWER_PROCESSES) as browser,
    ):
        context = browser.new_context(reduced_motion="reduce", viewport={"width": 1100, "height": 700})
        context.set_default_timeout(1000 * PATIENCE)
        context.add_init_script(_TELL_OF_VIOLATIONS)
        yield context


def watch_for_faults(page, origin):
    """Gives a list that gathers console errors, exceptions, alerts, and requests to anywhere but `origin`."""
    faults = []
    page.on("console", lambda said: said.type in ("error", "warning") and faults.append(f"{said.text} {said.location}"))
    page.on("pageerror", lambda error: faults.append(f"{error.stack}"))
    page.on("dialog", lambda dialog: (faults.append(f"alert: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(origin) or faults.append(sent.url))
    return faults


def aside(work, *arguments, **options):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work, *arguments, **options).result()


def tab_to(page, target, key="Tab"):
    """Only presses `key`, until `target` has the focus."""
    element = target.element_handle()
    for _ in range(60):
        if element.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError(f"the keyboard does not reach {target}")


@contextmanager
def on_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    try:
        yield
    finally:
        page.set_viewport_size(size)


def fits_a_phone(page):
    """Whether nothing makes the page scroll sideways. Charts take a frame or two to follow."""
    with on_a_phone(page):
        return bool(page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth"))
