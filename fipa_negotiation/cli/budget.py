"""`budget`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group

if TYPE_CHECKING:
    from fipa_negotiation.authority.token import Mandate
    from fipa_negotiation.runtime.approver_wire import Standing
    from fipa_negotiation.scenario.config import AgentFile
    from fipa_negotiation.store.location import Location

app = group("Look at budgets.")


@app.command()
def show(
    source: Annotated[Path, typer.Argument(help="A run's folder, or an agent's configuration.")],
    party: Annotated[str | None, typer.Option(help="One party of a run.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what is spent, held and left in the current period, and the holds that are open."""
    with command(as_json) as output:
        rows = _of_run(source, party) if source.is_dir() else _of_agent(source)
        for row in rows:
            period = f" for the {row['period']} from {row['from']}" if row["period"] else ""
            output.say(f"{row['party']}: budget {row['id']} of {row['amount']} {row['currency']}{period}")
            output.say(f"  spent {row['spent']}, held {row['held']}, left {row['left']}")
            for hold in row["holds"]:
                output.say(f"  {hold['amount']} is held for {hold['transaction']}")
        if not rows:
            output.say("No token here has a budget.")
        output.result({"budgets": rows})


def _of_run(folder: Path, party: str | None) -> list[dict[str, Any]]:
    from fipa_negotiation.audit.run_dir import RunDir
    from fipa_negotiation.authority.files import read_mandate

    run, rows = RunDir(folder), []
    for name, seat in run.select(party).items():
        mandate = read_mandate(run.files(seat).token)
        rows += _rows(name, mandate, _read_books(mandate, run.files(seat).books))
    return rows


def _of_agent(path: Path) -> list[dict[str, Any]]:
    import asyncio

    from fipa_negotiation.scenario.config import AgentFile

    file = AgentFile.read(path)
    mandate, books = file.mandate(), file.books
    standings = asyncio.run(_ask_approver(mandate, file)) if books is None else _read_books(mandate, books)
    return _rows(file.spec.name or file.jid, mandate, standings)


def _read_books(mandate: "Mandate", store: "Location") -> Sequence["Standing"]:
    from contextlib import closing

    from fipa_negotiation.commitment.approver import accounts
    from fipa_negotiation.runtime.approver_wire import Standing
    from fipa_negotiation.store.books import Balance, Books

    own = accounts(mandate, time.time())
    if not own or (isinstance(store, Path) and not store.exists()):
        return [Standing.of(account, Balance.untouched(account), []) for account in own]
    with closing(Books(store, create=False)) as books:
        return [Standing.of(account, books.balance(account), books.holds_on(account)) for account in own]


async def _ask_approver(mandate: "Mandate", file: "AgentFile") -> Sequence["Standing"]:
    from fipa_negotiation.authority.files import read_key
    from fipa_negotiation.runtime.remote_approver import RemoteLine, read_remote_approver

    spec, place = file.spec.approver, file.place.at("approver")
    if spec.url is None:
        raise place.error("bad-value", "this does not say where the books are", "Give `key` and `store`, or `url`.")
    approver = read_remote_approver(spec.url, spec.ca_file, place)
    line = RemoteLine(approver, read_key(place.folder / file.spec.key), time.time)
    try:
        return await line.statement(mandate)
    finally:
        await line.close()


def _rows(party: str, mandate: "Mandate", standings: Sequence["Standing"]) -> list[dict[str, Any]]:
    from fipa_negotiation.wire import dump

    rows = []
    for (_, budget), standing in zip(mandate.budgets, standings, strict=True):
        figures = dump(standing)
        first_day = figures.pop("first_day")
        window = {"period": budget.period, "from": first_day if budget.period else None}
        rows.append({"party": party} | dump(budget) | window | figures)
    return rows
