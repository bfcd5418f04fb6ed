"""The payment record. A buyer's payment is written before it leaves, and is never changed or dropped."""

from pathlib import Path
from typing import NamedTuple

from fipa_negotiation.errors import CheckError
from fipa_negotiation.payments.debt import Debt
from fipa_negotiation.store.database import Database, Schema

_SCHEMA = Schema(
    "payment record",
    0x464E5031,
    1,
    (
        "CREATE TABLE debts (deal TEXT PRIMARY KEY, negotiation TEXT NOT NULL, buyer TEXT NOT NULL,"
        " seller TEXT NOT NULL, amount TEXT NOT NULL, currency TEXT NOT NULL)",
        "CREATE TABLE signed (deal TEXT, number INTEGER, payment TEXT NOT NULL, payee TEXT NOT NULL,"
        " verdict TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (deal, number))",
        "CREATE TABLE receipts (deal TEXT PRIMARY KEY, receipt TEXT NOT NULL)",
        "CREATE TABLE collected (deal TEXT PRIMARY KEY, network TEXT NOT NULL, id TEXT NOT NULL, time REAL NOT NULL)",
        "CREATE UNIQUE INDEX one_deal_each ON collected (network, id) WHERE id != ''",
    ),
)


class Signed(NamedTuple):
    number: int
    payment: str
    """As it is sent in the header."""


class Collected(NamedTuple):
    network: str
    transaction: str
    time: float


class Standing(NamedTuple):
    status: str
    """`pending`, `paid` or `collected`."""
    deal: str
    negotiation: str
    buyer: str
    seller: str
    amount: str
    currency: str


class PaymentRecord:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        self._database = Database(path, _SCHEMA, create=create)

    def keep_debt(self, debt: Debt) -> None:
        """Call it before anything else is kept for the deal."""
        row = debt.deal.hash, debt.negotiation, debt.buyer.agent, debt.seller.agent, f"{debt.amount:f}", debt.currency
        self._database.query("INSERT OR IGNORE INTO debts VALUES (?,?,?,?,?,?)", *row)

    def signed(self, deal: str) -> Signed | None:
        sql = "SELECT number, payment FROM signed WHERE deal = ? ORDER BY number DESC LIMIT 1"
        return next(map(Signed._make, self._database.query(sql, deal)), None)

    def keep_signed(self, deal: str, new: Signed, payee: str, verdict: str, now: float) -> Signed:
        """Return the payment to send. Of callers that race for one number, all get the first one's."""
        self._database.query("INSERT OR IGNORE INTO signed VALUES (?,?,?,?,?,?)", deal, *new, payee, verdict, now)
        kept = self.signed(deal)
        assert kept is not None
        return kept

    def receipt(self, deal: str) -> str | None:
        return next(
            (text for (text,) in self._database.query("SELECT receipt FROM receipts WHERE deal = ?", deal)), None
        )

    def keep_receipt(self, deal: str, receipt: str) -> None:
        self._database.query("INSERT OR IGNORE INTO receipts VALUES (?,?)", deal, receipt)

    def collected(self, deal: str) -> Collected | None:
        sql = "SELECT network, id, time FROM collected WHERE deal = ?"
        return next(map(Collected._make, self._database.query(sql, deal)), None)

    def keep_collected(self, deal: str, new: Collected) -> Collected:
        self._database.query("INSERT OR IGNORE INTO collected VALUES (?,?,?,?)", deal, *new)
        if (kept := self.collected(deal)) is None:
            raise CheckError("payment_used", "it has paid another deal")
        return kept

    def standings(self) -> list[Standing]:
        """Oldest first. A debt for which nothing was signed or received is left out."""
        rows = self._database.query(
            "SELECT status, deal, negotiation, buyer, seller, amount, currency FROM debts JOIN ("
            "SELECT deal, 'pending' AS status FROM signed WHERE deal NOT IN (SELECT deal FROM receipts)"
            " UNION SELECT deal, 'paid' FROM receipts UNION SELECT deal, 'collected' FROM collected"
            ") USING (deal) ORDER BY debts.rowid"
        )
        return list(map(Standing._make, rows))

    def close(self) -> None:
        self._database.close()
