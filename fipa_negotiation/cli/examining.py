"""Runs the conformance kit for a person at a terminal."""

import asyncio
import os
import re
import signal
import time
import warnings
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from fipa_negotiation.cli.findings import progress, show_problems, show_totals
from fipa_negotiation.cli.output import Output
from fipa_negotiation.conformance.case import Case, all_cases
from fipa_negotiation.conformance.folder import MANIFEST, Folder
from fipa_negotiation.conformance.junit import junit
from fipa_negotiation.conformance.manifest import Manifest
from fipa_negotiation.conformance.page import page
from fipa_negotiation.conformance.program import Program
from fipa_negotiation.conformance.report import Report
from fipa_negotiation.conformance.runner import Finding, Tester
from fipa_negotiation.conformance.selection import matches, read_expected, select
from fipa_negotiation.conformance.selftest import try_kit
from fipa_negotiation.conformance.venue import bus_of, read_login, venue
from fipa_negotiation.conformance.verdicts import Skipped
from fipa_negotiation.display.cells import counted
from fipa_negotiation.documents import writer
from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.runtime.blocking import run_blocking
from fipa_negotiation.scenario.bus import LOCAL, read_bus

T = TypeVar("T")

_FORMATS = {"junit": junit, "html": page}
_OURS = re.compile(rb'<testsuites name="conformance of |<!doctype html>.*\n<title>Conformance of ')


class Examination:
    def __init__(
        self, output: Output, path: Path, patterns: Sequence[str], bus: str | None, ca_file: Path | None
    ) -> None:
        self._output, self._folder, self._cases = output, Folder.read(path), select(patterns)
        self._bus = bus_of(self._folder, bus, ca_file)
        _check_any_applies(self._cases, self._folder)
        self._applying = len(_applying(self._cases, self._folder))

    def run(
        self,
        program: str | None,
        wait: float,
        jobs: int,
        strict: bool,
        expected_file: Path | None,
        files: Mapping[str, Path | None],
    ) -> Report:
        expected = read_expected(expected_file) if expected_file else frozenset()
        wanted = {kind: path for kind, path in files.items() if path}
        _make_room(wanted)
        answered, findings, failure = _run_until_ended(self._examine(program, wait, jobs))
        report = Report(
            manifest=self._folder.manifest,
            findings=findings,
            answered=answered,
            strict=strict,
            expected=expected,
            unselected=len(_applying(all_cases(), self._folder)) - self._applying,
        )
        for kind, path in wanted.items():
            writer.update(path.resolve(), _FORMATS[kind](report))
        if answered:
            show_problems(self._output, report)
        else:
            self._output.say(
                (f"{self._folder.manifest.jid} did not answer within {wait:g} s.", "yellow"), self._advice()
            )
        if failure:  # After the problems, of which it is the likely cause.
            warnings.warn(str(failure), NegotiationWarning, stacklevel=1)
        show_totals(self._output, report)
        self._output.result(report.describe())
        return report

    async def _examine(
        self, command: str | None, wait: float, jobs: int
    ) -> tuple[bool, list[Finding], Exception | None]:
        async with venue(self._folder, self._bus) as exchange:
            with ExitStack() as stack:
                self._announce(wait)
                program = stack.enter_context(Program(command, self._folder.path)) if command else None
                tester = Tester(self._folder, exchange)
                answered = await tester.present(wait, program.check if program else None)
                if answered:
                    self._output.say(f"It has answered. Running {counted(self._applying, 'case')} ...")
                with progress(self._output, len(self._cases)) as tell:
                    findings = await tester.run(self._cases, jobs, tell)
                return answered, findings, program.failure() if program else None

    def _announce(self, wait: float) -> None:
        say = self._output.say
        if self._bus.kind != "xmpp":
            say(f"The {self._bus.kind} server is up. The target logs in with:")
            for key, value in read_login(self._folder).items():
                say(f"  {key:<9}", (str(value), "bold"))
        say(f"Waiting up to {wait:g} s for {self._folder.manifest.jid} ...")

    def _advice(self) -> str:
        trusts = (
            "answer a hello under a root in trust.json"
            if self._folder.manifest.profile == "signed"
            else "list the testers"
        )
        return f" It must be logged in, have sent presence, and {trusts}."


def _make_room(reports: Mapping[str, Path]) -> None:
    """A report replaces only an earlier one, or an empty file."""
    if len({path.resolve() for path in reports.values()}) < len(reports):
        raise InputError("usage", "--junit and --html name one file", "Give each its own.")
    for kind, path in reports.items():
        if path.exists() and (not path.is_file() or (path.stat().st_size and not _OURS.match(path.read_bytes()))):
            fix = f"Name another file for --{kind}."
            raise InputError("exists", "this is not an earlier report", fix, file=str(path))
    for path in reports.values():
        path.parent.mkdir(parents=True, exist_ok=True)


def _run_until_ended(work: Coroutine[Any, Any, T]) -> T:
    """SIGTERM and SIGHUP end it as Ctrl-C does, so that the target is stopped and the kit's accounts are deleted."""

    async def main() -> T:
        task = asyncio.ensure_future(work)
        for number in signal.SIGTERM, signal.SIGHUP:
            if signal.getsignal(number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return run_blocking(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def listed_cases(words: Sequence[str]) -> list[Case]:
    """The first word is a kit's folder if it holds a manifest, or is a folder and names no case."""
    if words and os.path.isdir(path := Path(words[0])):
        named = any(matches(case, words[0]) for case in all_cases())
        if (path / MANIFEST).exists() or not named:
            return _applying(select(words[1:]), Folder.read(path))
    return select(words)


def _applying(cases: Sequence[Case], folder: Folder) -> list[Case]:
    found = []
    for case in cases:
        with suppress(Skipped):
            case.fit(folder.manifest)
            found.append(case)
    return found


def _check_any_applies(cases: Sequence[Case], folder: Folder) -> None:
    reason = ""
    for case in cases:
        try:
            case.fit(folder.manifest)
            return
        except Skipped as skipped:
            reason = str(skipped)
    raise folder.place.error(
        "nothing-to-test", f"no selected case applies: {reason}", "Select others, or declare more."
    )


def run_selftest(output: Output, patterns: Sequence[str], bus: str) -> bool:
    if bus not in LOCAL and read_bus(bus, None):
        raise InputError(
            "bad-value", "a selftest starts its own server", f"Use one of: {', '.join(LOCAL)}.", field="bus"
        )
    cases, began = select(patterns), time.monotonic()
    with progress(output, len(cases)) as tell:
        findings, trials = _run_until_ended(try_kit(cases, read_bus(bus, None), tell))
    show_problems(output, Report(manifest=Manifest(), findings=findings, strict=True))
    for trial in trials:
        mark = ("caught", "green") if trial.caught else (f"NOT CAUGHT ({trial.finding.verdict})", "red")
        output.say(mark, f" {trial.cheat.__name__} by ", (trial.finding.case.id, "bold"), f": {trial.finding.detail}")
    failures, caught = [one.case.id for one in findings if one.verdict != "pass"], sum(trial.caught for trial in trials)
    sound = not failures and caught == len(trials)
    summary = f"{len(findings) - len(failures)} of {len(findings)} cases passed"
    summary += f", and {caught} of {len(trials)} cheats were caught"
    output.say((f"{summary}, in {time.monotonic() - began:.0f} s.", "bold green" if sound else "bold red"))
    counts = {"cases": len(findings), "failed": len(failures), "cheats": len(trials), "cheats_caught": caught}
    output.result(
        counts | {"failures": failures, "uncaught": [trial.cheat.__name__ for trial in trials if not trial.caught]}
    )
    return sound
