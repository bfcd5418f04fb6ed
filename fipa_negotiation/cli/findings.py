"""Shows what the conformance kit finds, at a terminal."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress

from fipa_negotiation.cli.output import Output
from fipa_negotiation.conformance.clauses import LEVELS
from fipa_negotiation.conformance.report import Report
from fipa_negotiation.conformance.runner import Finding, Tell
from fipa_negotiation.conformance.transcript import explain
from fipa_negotiation.display.cells import counted

_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "skip": "dim"}
_IN_FULL, _BY_NAME, _LAST_STANZAS = 2, 8, 30  # Of the problems that have one clause in common.


@contextmanager
def progress(output: Output, total: int) -> Iterator[Tell]:
    with Progress(console=output.console, transient=True, disable=not output.console.is_terminal) as bar:
        task = bar.add_task("Testing", total=total)
        yield lambda finding: bar.advance(task)


def show_problems(output: Output, report: Report) -> None:
    """One fault may spoil hundreds of cases, so only the first few under each clause are shown in full."""
    alike: dict[tuple[str, str], list[Finding]] = {}
    for finding in report.findings:
        if (standing := report.standing(finding)) not in ("pass", "skip") or report.counts_against(finding):
            ran = finding.transcript or finding.verdict == "pass"
            alike.setdefault((standing, finding.broken or (finding.case.clause if ran else finding.detail)), []).append(
                finding
            )
    for (standing, _), findings in sorted(alike.items(), key=lambda group: group[0][0], reverse=True):
        findings.sort(key=lambda finding: finding.broken != finding.case.clause)
        for index, finding in enumerate(findings[:_BY_NAME]):
            output.say(
                (standing, _COLOURS[finding.verdict]), " ", (finding.case.id, "bold"), f": {finding.case.summary}"
            )
            if finding.verdict != "pass" and not report.is_expected(finding):
                detail, clause, *lines = explain(finding)
                cut = ["..."] * (len(lines) > _LAST_STANZAS) + lines[-_LAST_STANZAS:]
                output.say(
                    "\n".join(f"  {line}" for line in ([detail, clause, *cut, ""] if index < _IN_FULL else [detail]))
                )
        if len(findings) > _BY_NAME:
            output.say(
                (f"... and {len(findings) - _BY_NAME} more like these. --html, --junit and --json have all.\n", "dim")
            )
    for note, count in Counter(note for finding in report.findings for note in finding.notes).most_common(_BY_NAME):
        output.say(("note", "cyan"), f" {note}" + f" ({count} times)" * (count > 1))


def show_totals(output: Output, report: Report) -> None:
    for level in LEVELS:
        if counts := [
            (f"  {count} {verdict}", _COLOURS[verdict]) for verdict, count in report.counts(level).items() if count
        ]:
            output.say(f"{level:<11}", *counts)
    reasons = Counter(finding.detail for finding in report.findings if finding.verdict == "skip")
    for reason, count in reasons.most_common(_BY_NAME):
        output.say((f"{count:>5} skipped: {reason}", "dim"))
    against = sum(map(report.counts_against, report.findings))
    failed = f"Not passed, on account of {counted(against, 'case')}."
    output.say(("Passed.", "bold green") if report.ok else (failed, "bold red"), f" {report.caveat()}".rstrip())
