"""`init` and `validate`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from fipa_negotiation.cli.output import JsonFlag, command, describe_error, print_error
from fipa_negotiation.errors import InputError


def init(folder: Annotated[Path, typer.Argument(help="Where to write it.")], as_json: JsonFlag = False) -> None:
    """Write a starter workspace: behaviours, ontologies, scenarios and their JSON Schemas."""
    with command(as_json) as output:
        from fipa_negotiation.advisor.planner.request import SessionRequest
        from fipa_negotiation.scenario.schemas import schema_files
        from fipa_negotiation.scenario.workspace import write_workspace

        written = write_workspace(folder, schema_files(plan=SessionRequest))
        first = shlex.quote(str(folder / "scenarios/procurement.yaml"))
        output.say(f"Wrote {len(written)} files. Next:\n  fipa-negotiation run {first}")
        output.result({"files": [str(path) for path in written]})


def validate(
    files: Annotated[list[str], typer.Argument(help="Scenarios, folders of them, configurations, or what they name.")],
    as_json: JsonFlag = False,
) -> None:
    """Check files without running them. Plug-ins that they name are imported."""
    with command(as_json) as output:
        from fipa_negotiation.cli.validating import expand, validate_file

        reports: list[dict[str, Any]] = []
        for file in (found for named in files for found in expand(named)):
            try:
                kind, agreed = validate_file(file)
            except InputError as error:
                print_error(error)
                reports.append({"file": file, "valid": False, "error": describe_error(error)})
            else:
                output.say(f"{file}: a valid {kind}", f", with hash {agreed['hash']}" if agreed else "")
                reports.append({"file": file, "valid": True, "kind": kind} | agreed)
        output.result({"valid": (valid := all(report["valid"] for report in reports)), "files": reports})
        if not valid:
            raise typer.Exit(InputError.exit_code)
