"""`auction solve`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fipa_negotiation.cli.columns import say_table
from fipa_negotiation.cli.output import JsonFlag, Output, command, describe_error, group, print_error
from fipa_negotiation.errors import CheckError, InputError, brief

if TYPE_CHECKING:
    from fipa_negotiation.bundles.auction import AuctionResult, ItemPrices

app = group("Solve combinatorial auctions from files of bids.")

_PRICES = "[ITEM=]PRICE"
_EACH = "One price for every item, or repeat it for each."


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(help="A CATS file, or a CSV with id, bidder, items, price and group.")],
    reverse: Annotated[bool, typer.Option("--reverse", help="Buy every item at the least cost.")] = False,
    items: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="All that is sold or demanded. Default: all in the file.")
    ] = None,
    reserve: Annotated[list[str] | None, typer.Option(metavar=_PRICES, help=f"The least to sell for. {_EACH}")] = None,
    outside: Annotated[
        list[str] | None, typer.Option(metavar=_PRICES, help=f"In reverse, the cost elsewhere. {_EACH}")
    ] = None,
    payments: Annotated[bool, typer.Option("--payments", help="Work out VCG payments. Default: as bid.")] = False,
    time_limit: Annotated[float | None, typer.Option(metavar="S", help="Seconds for the whole search.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find the winning bids. Exit code 1 if time ran out with no allocation, or before VCG payments were proved."""
    with _leaving_at_once(), command(as_json) as output:
        from fipa_negotiation.bundles.auction import solve_auction

        result = solve_auction(
            file,
            reverse=reverse,
            items=[name.strip() for names in items for name in names.split(",") if name.strip()] if items else None,
            reserve=_item_prices(reserve, "--reserve"),
            outside=_item_prices(outside, "--outside"),
            payment="vcg" if payments else "pay-as-bid",
            time_limit=time_limit,
        )
        if not as_json:
            _show(result, output, reverse=reverse, vcg=payments)
        described = _describe(result)
        if result.payments is None:
            cause = "there are no VCG payments, since an optimum with or without some winner was not proved"
            print_error(error := CheckError("not-proved", cause, "Raise the time limit, or pay as bid."))
            output.result(described | {"error": describe_error(error)})
            raise typer.Exit(error.exit_code)
        output.result(described)


@contextmanager
def _leaving_at_once() -> Iterator[None]:
    """After Ctrl-C, HiGHS may need seconds to notice, and an ordinary exit would wait for it."""
    try:
        yield
    except typer.Exit as end:
        from fipa_negotiation.bundles.highs import running

        if end.exit_code == 130 and running():
            sys.stderr.flush()
            os._exit(end.exit_code)
        raise


def _item_prices(values: list[str] | None, option: str) -> "ItemPrices":
    if not values or (len(values) == 1 and "=" not in values[0]):
        return values[0] if values else None
    prices: dict[str, str] = {}
    for value in values:
        item, equals, price = (part.strip() for part in value.rpartition("="))
        if not equals or item in prices:
            cause = f"{brief(item)} is given twice" if equals else f"{brief(value)} names no item"
            fix = f"Give one price for all items, or write each item once, like {option} pump=500."
            raise InputError("bad-value", cause, fix, field=option)
        prices[item] = price
    return prices


def _number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)


def _describe(result: "AuctionResult") -> dict[str, Any]:
    payments = result.payments
    return {
        "welfare": _number(result.welfare),
        "winning_bids": result.winning_bids,
        "gap": result.gap,
        "optimal": result.optimal,
        "bound": _number(result.bound),
        "winners": [vars(bid) | {"price": f"{bid.price:f}"} for bid in result.winners],
        "left": result.left,
        "outside_cost": f"{result.outside_cost:f}",
        "payment": result.payment,
        "payments": None if payments is None else {bidder: f"{amount:f}" for bidder, amount in payments.items()},
        "total_payments": None if payments is None else f"{result.total_payments:f}",
    }


def _show(result: "AuctionResult", output: Output, *, reverse: bool, vcg: bool) -> None:
    rows = [(bid.id, bid.bidder, f"{bid.price:f}", ", ".join(bid.items)) for bid in result.winners]
    if rows:
        say_table(output, [("Bid", "Bidder", "Price", "Items"), *rows], right=[2], indent="")
    else:
        output.say("No bid wins.")
    if vcg and result.payments:
        output.say()
        paid = [(bidder, f"{amount:f}") for bidder, amount in result.payments.items()]
        say_table(output, [("Bidder", "Is paid" if reverse else "Pays"), *paid], right=[1], indent="")
    output.say()
    if result.left:
        label = f"From outside, for {result.outside_cost:f}" if reverse else "Not sold"
        output.say(f"{label}: {', '.join(result.left)}")
    if result.total_payments is not None:
        output.say(f"Payments ({'VCG' if vcg else 'as bid'}): {result.total_payments:f}")
    name, best = ("Cost at bid prices", "lowest") if reverse else ("Welfare", "highest")
    value, bound = result.welfare.copy_abs(), result.bound.copy_abs()
    if result.optimal:
        output.say((f"{name}: {value:f}", "bold"), ", proved optimal.")
    else:
        gap = "" if result.gap is None else f", a gap of {100 * result.gap:.3g}%"
        output.say((f"{name}: {value:f}", "bold"), ". ", ("Not proved: the search reached its limit.", "yellow"))
        output.say(f"The {best} that is not ruled out is {bound:f}{gap}.")
