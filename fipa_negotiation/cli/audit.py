"""`audit` and `replay`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.options import Revocations
from fipa_negotiation.cli.output import JsonFlag, command, group
from fipa_negotiation.errors import InputError

app = group("Show, export and verify records.")

Party = Annotated[str | None, typer.Option(help="One party, by name or JID.")]
Source = Annotated[Path, typer.Argument(help="A run's folder, an agent's configuration, or a journal file.")]


@app.command()
def show(
    source: Annotated[Path, typer.Argument(help="A run's folder, an agent's configuration, a journal or an export.")],
    party: Party = None,
    private: Annotated[bool, typer.Option("--private", help="Include utilities, thresholds and reasons.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List a record's entries."""
    with command(as_json) as output:
        from fipa_negotiation.cli import records

        records.show(source, party, private, output)


class Format(StrEnum):
    JSONL = "jsonl"
    ACL = "acl"


@app.command()
def export(
    source: Annotated[
        Path, typer.Argument(help="A run's folder, an agent's configuration, a journal or, for acl, an export.")
    ],
    party: Party = None,
    key: Annotated[
        Path | None, typer.Option(help="The agent's .key file, to seal with. Only for a journal file.")
    ] = None,
    form: Annotated[
        Format, typer.Option("--format", help="Sealed JSON Lines, or the messages as FIPA ACL strings.")
    ] = Format.JSONL,
    conversation: Annotated[str | None, typer.Option(help="One conversation, by its id. Only for acl.")] = None,
) -> None:
    """Write one party's record to standard output, without its private data."""
    with command():
        from fipa_negotiation.cli import records

        if form == Format.ACL:
            if key:
                raise InputError("usage", "ACL strings are not sealed", "Leave out --key.")
            records.export_acl(source, party, conversation)
        elif conversation is not None:
            raise InputError("usage", "a sealed export is a whole record", "Add --format acl, or drop --conversation.")
        else:
            records.export(source, party, key)


@app.command()
def verify(
    source: Annotated[Path, typer.Argument(help="A run, an agent, a journal, an export or a certificate.")],
    trust: Annotated[Path | None, typer.Option(help="The trust roots. A run or an agent has its own.")] = None,
    revocations: Revocations = None,
    as_json: JsonFlag = False,
) -> None:
    """Check every hash and signature, and say how far others vouch for the record. Exit code 1 if it fails."""
    with command(as_json) as output:
        from fipa_negotiation.cli import verdicts

        verdicts.verify(source, trust, revocations or [], output)


def replay(source: Source, party: Party = None, as_json: JsonFlag = False) -> None:
    """Play a journal through the protocol again, and check that every message and outcome follows."""
    with command(as_json) as output:
        from fipa_negotiation.cli import records

        records.replay(source, party, output)
