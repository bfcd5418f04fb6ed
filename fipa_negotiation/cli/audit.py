"""`audit` and `replay`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group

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


@app.command()
def export(
    source: Source,
    party: Party = None,
    key: Annotated[
        Path | None, typer.Option(help="The agent's .key file, to seal with. Only for a journal file.")
    ] = None,
) -> None:
    """Write one party's record to standard output as sealed JSON Lines, without its private data."""
    with command():
        from fipa_negotiation.cli import records

        records.export(source, party, key)


@app.command()
def verify(
    source: Annotated[Path, typer.Argument(help="A run, an agent, a journal, an export or a certificate.")],
    trust: Annotated[Path | None, typer.Option(help="The trust roots. A run or an agent has its own.")] = None,
    revocations: Annotated[list[Path] | None, typer.Option(help="A revocation list. Repeat it for more.")] = None,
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
