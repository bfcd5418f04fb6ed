"""A run's result in a notebook, and its offers as data. A record that is no longer this result's is never shown."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.display.cells import MISSING, Table, counted, number
from fipa_negotiation.display.dataset import Dataset
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import MOST_ROWS, Part, heading, plotted
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.documents.writer import pretty
from fipa_negotiation.errors import InputError, NegotiationError
from fipa_negotiation.ontology.values import word
from fipa_negotiation.scenario.outcome import RunResult
from fipa_negotiation.scenario.run_view import read_run
from fipa_negotiation.views.models.base import TermValue
from fipa_negotiation.views.models.negotiation import NegotiationView
from fipa_negotiation.views.models.thread import TermView
from fipa_negotiation.views.offers import offers_in
from fipa_negotiation.wire import VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOVE = {"step": "int64", "round": "int64", "sender": "string", "act": "string"}
_KINDS = {"integer": "Int64", "boolean": "boolean", "choice": "string", "text": "string"}


def view_of(result: RunResult) -> NegotiationView:
    if not result.run_dir.is_dir():
        raise InputError("no-file", "this run's folder is gone", "Run the scenario again.", file=str(result.run_dir))
    view = read_run(result.run_dir)
    if read_text(RunDir(result.run_dir).result_file) != pretty({"v": VERSION} | result.to_json()):
        cause, fix = "the record has changed since this result", "Use `fipa-negotiation report` to see it as it is now."
        raise InputError("record-changed", cause, fix, file=str(result.run_dir))
    return view


def show_run(result: RunResult) -> Iterator[Part]:
    try:
        view = view_of(result)
    except (NegotiationError, OSError) as error:
        yield heading(result.outcome.capitalize(), f" after {counted(result.rounds, 'round')}: {result.reason}.")
        yield from _figures(result, None)
        why = error.cause if isinstance(error, NegotiationError) else error.strerror
        yield el("p", f"There is no account or plot, since {why}.")
        return
    sizes = f"{counted(view.summary.rounds, 'round')} and {counted(result.messages, 'message')}"
    yield heading(f"{view.summary.title}: {view.summary.status_label}", f". {view.summary.protocol_label}, {sizes}.")
    if not view.integrity.intact:
        yield heading("The record fails a check", ". Run `fipa-negotiation audit verify` on it.")
    yield el("ul", (el("li", text) for text in [*(one.text for one in view.account[:MOST_ROWS]), *view.notes]))
    yield from _figures(result, view)
    if any(True for _ in offers_in(view)):
        yield plotted(partial(_plot, view), "The offers by round")


def _plot(view: NegotiationView) -> "Figure":
    from fipa_negotiation.scenario.run_plot import plot_run

    return plot_run(view)


def _figures(result: RunResult, view: NegotiationView | None) -> Iterator[Part]:
    if deals := result.deals:
        rows = [[name, *(word(deal.terms[name]) for deal in deals)] for name in deals[0].terms]
        if any(deal.value is not None for deal in deals):
            values = (MISSING if d.value is None else f"{d.value:,f} {d.currency or ''}".strip() for d in deals)
            rows.append([el("strong", "Value"), *values])
        yield Table(["Deal between", *(", ".join(deal.parties) for deal in deals)], rows)
    if result.utilities:
        known = {one.name: (one.strategy or MISSING, number(one.reservation)) for one in view.parties} if view else {}
        rows = [[name, *known.get(name, ("", "")), number(utility)] for name, utility in result.utilities.items()]
        yield Table(["Party", "Strategy", "Reservation", "Utility"], rows)
    if result.incidents:
        rows = [[one.party, one.kind, one.code, one.cause] for one in result.incidents]
        yield Table(["Party", "Incident", "Code", "Cause"], rows, 4)


def tabulate_offers(view: NegotiationView) -> Dataset:
    """With the columns and types of a sweep's `offers`, so money is exact."""
    kinds = _MOVE | {f"utility.{party.name}": "float64" for party in view.parties if party.reservation is not None}
    kinds |= {f"terms.{term.name}": _KINDS.get(term.type, "object") for term in view.terms}
    rows = [
        {name: getattr(step, name) for name in _MOVE}
        | {f"utility.{name}": utility for name, utility in step.utilities.items() if f"utility.{name}" in kinds}
        | {f"terms.{term.name}": _typed(term, terms.get(term.name)) for term in view.terms}
        for step, terms in offers_in(view)
    ]
    return Dataset(rows, kinds, list(kinds))


def _typed(term: TermView, given: TermValue | None) -> object:
    if given is None:
        return None
    if term.type in ("money", "number"):
        return Decimal(str(given.value))
    if term.type == "date":
        return date.fromisoformat(str(given.value))
    return word(given.value) if isinstance(given.value, list) else given.value
