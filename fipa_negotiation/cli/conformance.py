"""`conformance init`, `run`, `list` and `selftest`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group
from fipa_negotiation.display.cells import counted
from fipa_negotiation.errors import CheckError

app = group("Test any agent against the specification, from outside.")

KitFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The kit's folder.")]
Cases = Annotated[
    list[str] | None,
    typer.Argument(help="A level, a page (ENV), a clause (ENV-7), an id or a glob ('*vickrey*'). By default, all."),
]
CaFile = Annotated[Path | None, typer.Option(help="The CA of an xmpp:// bus, if the system does not know it.")]
_BUSES = "embedded, prosody or ejabberd for the kit to start, or xmpp://HOST:PORT."


@app.command()
def init(
    folder: KitFolder,
    jid: Annotated[str | None, typer.Option(help="The target's account. By default, target@localhost.")] = None,
    profile: Annotated[str | None, typer.Option(help="signed (the default) or plain.")] = None,
    protocols: Annotated[str | None, typer.Option(help="Those that it speaks, as A,B. By default, all.")] = None,
    roles: Annotated[
        str | None, typer.Option(help="Of responder, initiator and mediator. By default, the first two.")
    ] = None,
    level: Annotated[str | None, typer.Option(help="envelope, bargaining or commit (the default).")] = None,
    directory: Annotated[bool, typer.Option("--directory", help="Test it as a directory too.")] = False,
    encryption: Annotated[bool, typer.Option("--encryption", help="Give it an encryption key, and test that.")] = False,
    capability: Annotated[bool, typer.Option("--capability", help="Test the capability check too.")] = False,
    bus: Annotated[
        str | None, typer.Option(help=f"{_BUSES} By default prosody, or else embedded, which aioxmpp cannot log in to.")
    ] = None,
    ca_file: CaFile = None,
    testers: Annotated[str | None, typer.Option(help="The kit's accounts on a server of yours, as A,B.")] = None,
    password_env: Annotated[str | None, typer.Option(help="The variable that holds their password.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write all that an implementer needs: a manifest, keys, a token, trust roots, the policy and the specification."""
    with command(as_json) as output:
        from fipa_negotiation.conformance.starter import write_kit
        from fipa_negotiation.runtime.login import tls_context

        if ca_file:
            tls_context(ca_file)  # Now, since its path goes into two files.
        lists = {"protocols": protocols, "roles": roles, "testers": testers and testers.lower()}
        declared: dict[str, object] = {"jid": jid and jid.lower(), "profile": profile, "level": level, "bus": bus}
        declared |= {
            "directory": directory,
            "encryption": encryption,
            "capability": capability,
            "ca_file": ca_file and str(ca_file.absolute()),
            "password_env": password_env,
        }
        declared |= {
            key: [name.strip() for name in names.split(",")] for key, names in lists.items() if names is not None
        }
        manifest = write_kit(folder, {key: value for key, value in declared.items() if value is not None}).manifest
        output.say(f"Wrote a kit for {manifest.jid}, on {manifest.bus}. Start with {folder / 'README.md'}, and then:")
        output.say(f"  fipa-negotiation conformance run {shlex.quote(str(folder))}")
        output.result({"folder": str(folder), "manifest": manifest.model_dump()})


@app.command()
def run(
    folder: KitFolder,
    cases: Cases = None,
    program: Annotated[
        str | None,
        typer.Option(
            "--exec", help="A shell command that starts the target. It runs here, and writes to DIR/target.log."
        ),
    ] = None,
    bus: Annotated[str | None, typer.Option(help=f"In place of the manifest's: {_BUSES}")] = None,
    ca_file: CaFile = None,
    wait: Annotated[float, typer.Option(min=1, max=86400, help="Seconds to wait for the target to appear.")] = 60,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="How many cases run at a time.")] = 16,
    strict: Annotated[bool, typer.Option("--strict", help="Let SHOULDs and unexpected passes count too.")] = False,
    expected_failures: Annotated[Path | None, typer.Option(help="A file of cases that are known not to pass.")] = None,
    junit: Annotated[Path | None, typer.Option(help="Write a JUnit report here.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write an HTML report here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Test the target. It exits with 1 if a MUST is broken or inconclusive."""
    with command(as_json) as output:
        from fipa_negotiation.cli.examining import Examination

        examination = Examination(output, folder, cases or [], bus, ca_file)
        report = examination.run(program, wait, jobs, strict, expected_failures, {"junit": junit, "html": html})
    if not report.ok:
        raise typer.Exit(CheckError.exit_code)


@app.command("list")
def list_(cases: Cases = None, as_json: JsonFlag = False) -> None:
    """List the cases, under their clauses. With a kit's folder first, only those that apply to its target."""
    with command(as_json) as output:
        from itertools import groupby

        from fipa_negotiation.cli.examining import listed_cases
        from fipa_negotiation.conformance.clauses import clauses
        from fipa_negotiation.conformance.report import describe_case

        chosen = listed_cases(cases or [])
        for clause, its_cases in () if as_json else groupby(chosen, lambda case: case.clause):
            output.say((f"{clause} ", "bold"), clauses()[clause].text)
            for case in its_cases:
                output.say((f"  {case.id}", "cyan"), f"  [{case.level}] {case.summary}")
        output.say(f"{counted(len(chosen), 'case')}.")
        output.result({"cases": [describe_case(case) for case in chosen]})


@app.command()
def selftest(
    cases: Cases = None,
    bus: Annotated[str, typer.Option(help="embedded, memory, prosody or ejabberd.")] = "embedded",
    as_json: JsonFlag = False,
) -> None:
    """Show that this runtime passes every case, and that every bundled cheat is caught by the case meant for it."""
    with command(as_json) as output:
        from fipa_negotiation.cli.examining import run_selftest

        sound = run_selftest(output, cases or [], bus)
    if not sound:
        raise typer.Exit(CheckError.exit_code)
