"""A participant that books deals in SQLite, within a credit limit and a stock."""

from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.interfaces import Transaction
from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.values import EXACT, read_decimal, refuse_grouping_point, spell_terms
from fipa_negotiation.store.database import Database, Schema
from fipa_negotiation.wire import Json, parse_json, to_json

_SCHEMA = Schema(
    "ledger",
    0x464E4C31,
    1,
    (
        "CREATE TABLE transactions (id TEXT, party TEXT, state TEXT NOT NULL, bookings TEXT NOT NULL,"
        " PRIMARY KEY (id, party))",
        # What prepared and committed deals use of each limit.
        "CREATE TABLE usage (kind TEXT, name TEXT, used TEXT NOT NULL, PRIMARY KEY (kind, name))",
    ),
)


class Ledger:
    """`credit_limit` caps the value of all deals with any one counterparty, in each currency.

    `stock` caps the total `quantity`: one number, or a number for each value of the term `item`. If that term
    is a set, a deal takes its quantity of each name in it.
    """

    def __init__(
        self, path: str | Path, *, credit_limit: object = None, stock: object = None, item: str | None = None
    ) -> None:
        self._credit, self._stock = self._read_limits(credit_limit, stock, item)
        self._item = item
        self._database = Database(Path(path), _SCHEMA)

    @staticmethod
    def _read_limits(
        credit_limit: object = None, stock: object = None, item: str | None = None
    ) -> tuple[Decimal | None, dict[str, Decimal] | None]:
        if isinstance(stock, Mapping) != (item is not None):
            raise ValueError("give `item` exactly when `stock` lists items")
        levels = stock if isinstance(stock, Mapping) else {"": stock}
        for written in credit_limit, *levels.values():
            refuse_grouping_point(written)
        return (
            None if credit_limit is None else read_decimal(credit_limit),
            None if stock is None else {str(name): read_decimal(level) for name, level in levels.items()},
        )

    def prepare(self, transaction: Transaction) -> bool:
        with self._database.transaction():
            if (state := self._state(transaction)) is not None:
                return state != "aborted"
            fits = all(self._fits(*key, amount) for key, amount in self._needs(transaction).items())
            self._move(transaction, "prepared" if fits else "aborted", int(fits))
            return fits

    def commit(self, transaction: Transaction) -> None:
        with self._database.transaction():
            self._move(transaction, "committed", int(self._state(transaction) in (None, "aborted")))

    def abort(self, transaction: Transaction) -> None:
        with self._database.transaction():
            if (state := self._state(transaction)) != "committed":
                self._move(transaction, "aborted", -(state == "prepared"))

    def bookings(self) -> list[Json]:
        """The committed deals, oldest first: transaction, deal hash, counterparties, terms and value."""
        rows = self._database.query("SELECT id, bookings FROM transactions WHERE state='committed' ORDER BY rowid")
        return [{"transaction": id_} | booking for id_, text in rows for booking in parse_json(text)["deals"]]

    def close(self) -> None:
        self._database.close()

    def _state(self, transaction: Transaction) -> str | None:
        sql = "SELECT state FROM transactions WHERE id=? AND party=?"
        rows = self._database.query(sql, transaction.id, transaction.party)
        return rows[0][0] if rows else None

    def _needs(self, transaction: Transaction) -> dict[tuple[str, str], Decimal]:
        needs: dict[tuple[str, str], Decimal] = {}
        for deal in transaction.deals:
            item = deal.terms.get(self._item) if self._item else ""
            quantity = deal.terms.get(QUANTITY)
            each = quantity if isinstance(quantity, int | Decimal) else 1
            uses = {("stock", name): each for name in (item if isinstance(item, tuple) else [str(item)])}
            uses |= {("credit", f"{jid} {deal.currency}"): deal.value or 0 for jid in _others(deal, transaction)}
            for key, amount in uses.items():
                needs[key] = EXACT.add(needs.get(key, Decimal(0)), max(amount, 0))
        return needs

    def _used(self, kind: str, name: str) -> Decimal:
        rows = self._database.query("SELECT used FROM usage WHERE kind=? AND name=?", kind, name)
        return Decimal(rows[0][0] if rows else 0)

    def _fits(self, kind: str, name: str, amount: Decimal) -> bool:
        stock = None if self._stock is None else self._stock.get(name, Decimal(0))
        limit = self._credit if kind == "credit" else stock
        return limit is None or EXACT.add(self._used(kind, name), amount) <= limit

    def _move(self, transaction: Transaction, state: str, uses: int) -> None:
        """Set the state, and add `uses` times what the transaction first needed to the totals."""
        bookings = [
            {
                "deal": deal.hash,
                "counterparties": _others(deal, transaction),
                "terms": spell_terms(deal.terms),
                "value": None if deal.value is None else f"{deal.value:f}",
            }
            for deal in transaction.deals
        ]
        needs = [[*key, f"{amount:f}"] for key, amount in self._needs(transaction).items()]
        key = transaction.id, transaction.party
        self._database.query(
            "INSERT INTO transactions VALUES (?,?,?,?) ON CONFLICT (id, party) DO UPDATE SET state=excluded.state",
            *(*key, state, to_json({"deals": bookings, "needs": needs})),
        )
        ((stored,),) = self._database.query("SELECT bookings FROM transactions WHERE id=? AND party=?", *key)
        for kind, name, amount in parse_json(stored)["needs"] if uses else ():
            used = EXACT.fma(uses, Decimal(amount), self._used(kind, name))
            self._database.query("INSERT OR REPLACE INTO usage VALUES (?,?,?)", kind, name, f"{used:f}")


def _others(deal: Deal, transaction: Transaction) -> list[str]:
    return [jid for jid in deal.parties if jid != transaction.party]
