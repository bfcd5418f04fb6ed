"""`budget`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group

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


def _holders(source: Path, party: str | None) -> dict[str, tuple[Path, Path]]:
    """Each party's token and budget store."""
    from fipa_negotiation.audit.run_dir import RunDir
    from fipa_negotiation.documents.reader import read_document
    from fipa_negotiation.scenario.spec import AgentSpec

    if source.is_dir():
        run = RunDir(source)
        return {name: (run.files(seat).token, run.files(seat).books) for name, seat in run.select(party).items()}
    spec = AgentSpec.parse(*read_document(source))
    return {spec.name or spec.jid: (source.parent / spec.token, source.parent / spec.approver.store)}


def _budgets(party: str, token: Path, store: Path) -> list[dict[str, Any]]:
    from contextlib import closing
    from dataclasses import asdict

    from fipa_negotiation.authority.files import read_mandate
    from fipa_negotiation.commitment.approver import accounts
    from fipa_negotiation.store.books import Balance, Books
    from fipa_negotiation.wire import dump

    mandate, rows = read_mandate(token), []
    for (_, budget), account in zip(mandate.budgets, accounts(mandate, time.time()), strict=True):
        balance = Balance.untouched(account)
        if store.exists():
            with closing(Books(store, create=False)) as books:
                balance = books.balance(account)
        window = {"period": budget.period, "from": str(account.first_day) if budget.period else None}
        rows.append({"party": party} | dump(budget) | window | {k: f"{v:f}" for k, v in asdict(balance).items()})
    return rows
