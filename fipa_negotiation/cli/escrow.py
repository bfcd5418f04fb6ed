"""`escrow hold|release|refund|show`. They keep a book, and move no money."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fipa_negotiation.cli.options import Revocations, read_valid_for
from fipa_negotiation.cli.output import JsonFlag, Output, command, group
from fipa_negotiation.cli.referee import DealFile, FairnessFile, Referee, TrustFile, read_deal_file
from fipa_negotiation.errors import InputError

if TYPE_CHECKING:
    from fipa_negotiation.fairness.escrow import Escrow, Hold

app = group("Keep the book of funds that are held for deals, until a referee finds them fair. It moves no money.")

Book = Annotated[Path, typer.Argument(help="The escrow's book, an SQLite file.")]


@app.command()
def hold(
    book: Book,
    certificate: DealFile,
    referee: Referee,
    trust: TrustFile,
    revocations: Revocations = None,
    valid_for: Annotated[str, typer.Option(help="How long the payee has to claim the funds.")] = "30d",
    allow_inefficient: Annotated[
        bool, typer.Option("--allow-inefficient", help="Do not require Pareto efficiency.")
    ] = False,
    payer: Annotated[str | None, typer.Option(help="By default, the deal's buyer.")] = None,
    payee: Annotated[str | None, typer.Option(help="By default, the deal's seller.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Record that the value of a committed deal is held, and which referee decides on it."""
    with command(as_json) as output:
        from datetime import timedelta

        from fipa_negotiation.fairness.escrow import Escrow

        lasting = timedelta(seconds=read_valid_for(valid_for))
        deal = read_deal_file(certificate)
        with Escrow(book, trust=trust, revocations=revocations or ()) as escrow:
            held = escrow.hold(
                deal,
                referee=referee,
                valid_for=lasting,
                require_efficient=not allow_inefficient,
                payer=payer,
                payee=payee,
            )
        _report(held, output)


@app.command()
def release(
    book: Book,
    certificate: DealFile,
    fairness: FairnessFile,
    trust: TrustFile,
    revocations: Revocations = None,
    as_json: JsonFlag = False,
) -> None:
    """Award the funds to the payee, once. Pay only if this succeeds."""
    with command(as_json) as output, _existing(book, trust, revocations) as escrow:
        from fipa_negotiation.documents.reader import read_text

        _report(escrow.release(read_deal_file(certificate), read_text(fairness)), output)


@app.command()
def refund(
    book: Book,
    deal: Annotated[str, typer.Argument(help="The deal's hash.")],
    fairness: Annotated[Path | None, typer.Option(help="A fairness certificate that the deal fails.")] = None,
    trust: Annotated[Path | None, typer.Option(help="The trust roots, for --fairness.")] = None,
    revocations: Revocations = None,
    as_json: JsonFlag = False,
) -> None:
    """Return the funds to the payer, once: after the hold expires, or if the referee has found against the deal."""
    with command(as_json) as output, _existing(book, trust, revocations) as escrow:
        from fipa_negotiation.documents.reader import read_text

        _report(escrow.refund(deal.strip(), fairness=read_text(fairness) if fairness else None), output)


@app.command()
def show(book: Book, as_json: JsonFlag = False) -> None:
    """List every hold, settled or not."""
    with command(as_json) as output, _existing(book, None, None) as escrow:
        for line in [*map(_line, holds := escrow.holds())] or ["Nothing has been held."]:
            output.say(line)
        output.result({"holds": [one.to_json() for one in holds]})


def _existing(book: Path, trust: Path | None, revocations: list[Path] | None) -> "Escrow":
    from fipa_negotiation.fairness.escrow import Escrow

    if not book.is_file():
        raise InputError("no-file", "there is no escrow book here", "Check the path.", file=str(book))
    return Escrow(book, trust=trust, revocations=revocations or ())


def _line(held: "Hold") -> str:
    said = {
        "held": f"held from {held.payer} for {held.payee}, until {held.to_json()['expires']}",
        "released": f"released to {held.payee}",
        "refunded": f"refunded to {held.payer}",
    }
    return f"{held.amount:f} {held.currency} {said[held.state]}. Deal {held.deal}"


def _report(held: "Hold", output: Output) -> None:
    output.say(_line(held))
    output.result(held.to_json())
