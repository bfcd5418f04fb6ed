"""`budget`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group

if TYPE_CHECKING:
    from fipa_negotiation.store.location import Location

app = group("Look at budgets.")


@app.command()
def show(
    source: Annotated[Path, typer.Argument(help="A run's folder, or an agent's configuration.")],
    party: Annotated[str | None, typer.Option(help="One party of a run.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is spent, held and left in the current period."""
    with command(as_json) as output:
        rows = [row for name, files in _holders(source, party).items() for row in _budgets(name, *files)]
        for row in rows:
            period = f" for the {row['period']} from {row['from']}" if row["period"] else ""
            output.say(f"{row['party']}: budget {row['id']} of {row['amount']} {row['currency']}{period}")
            output.say(f"  spent {row['spent']}, held {row['held']}, left {row['left']}")
        if not rows:
            output.say("No token here has a budget.")
        output.result({"budgets": rows})


def _holders(source: Path, party: str | None) -> dict[str, tuple[Path, "Location"]]:
    """Each party's token and budget store."""
    from fipa_negotiation.audit.run_dir import RunDir
    from fipa_negotiation.errors import InputError
    from fipa_negotiation.scenario.config import AgentFile

    if source.is_dir():
        run = RunDir(source)
        return {name: (run.files(seat).token, run.files(seat).books) for name, seat in run.select(party).items()}
    file = AgentFile.read(source)
    if (books := file.books) is None:
        raise InputError("bad-value", "its approver runs apart", "Name the approver's configuration.", file=str(source))
    return {file.spec.name or file.jid: (source.parent / file.spec.token, books)}


def _budgets(party: str, token: Path, store: "Location") -> list[dict[str, Any]]:
    from contextlib import closing
    from dataclasses import asdict

    from fipa_negotiation.authority.files import read_mandate
    from fipa_negotiation.commitment.approver import accounts
    from fipa_negotiation.store.books import Balance, Books
    from fipa_negotiation.wire import dump

    mandate, rows = read_mandate(token), []
    for (_, budget), account in zip(mandate.budgets, accounts(mandate, time.time()), strict=True):
        balance = Balance.untouched(account)
        if not isinstance(store, Path) or store.exists():
            with closing(Books(store, create=False)) as books:
                balance = books.balance(account)
        window = {"period": budget.period, "from": str(account.first_day) if budget.period else None}
        rows.append({"party": party} | dump(budget) | window | {k: f"{v:f}" for k, v in asdict(balance).items()})
    return rows
