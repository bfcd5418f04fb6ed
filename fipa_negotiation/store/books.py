"""An approver's books: what each budget has spent and holds, and the one decision for each transaction.

Agents that share a budget share this file. Each change is one write transaction, so no two of
them can both take the last of a budget.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal, localcontext
from pathlib import Path

from fipa_negotiation.errors import CheckError
from fipa_negotiation.store.database import Database, Schema
from fipa_negotiation.wire import parse_json, to_json

_SCHEMA = Schema(
    "budget store",
    0x464E4231,
    1,
    (
        "CREATE TABLE totals (account TEXT, day TEXT, spent TEXT NOT NULL, held TEXT NOT NULL,"
        " PRIMARY KEY (account, day))",
        "CREATE TABLE holds (transaction_id TEXT, agent TEXT, state TEXT NOT NULL, details TEXT NOT NULL,"
        " PRIMARY KEY (transaction_id, agent))",
        "CREATE TABLE decisions (transaction_id TEXT PRIMARY KEY, jws TEXT NOT NULL)",
        "CREATE TABLE revocations (principal TEXT PRIMARY KEY, number INTEGER NOT NULL, jws TEXT NOT NULL)",
    ),
)
_EXACT = Context(prec=200)
_ZERO = Decimal("0.00")


@dataclass(frozen=True)
class Account:
    name: str
    limit: Decimal
    first_day: date
    last_day: date


@dataclass(frozen=True)
class Balance:
    spent: Decimal
    held: Decimal
    left: Decimal

    @classmethod
    def untouched(cls, account: Account) -> "Balance":
        return cls(_ZERO, _ZERO, account.limit)


@dataclass(frozen=True)
class Hold:
    transaction: str
    agent: str
    deals: list[str]
    amount: Decimal
    day: date
    decider: str
    """The key whose signed decision settles this hold, in hex."""


class Books:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        self._database = Database(path, _SCHEMA, create=create)

    def balance(self, account: Account) -> Balance:
        sql = "SELECT spent, held FROM totals WHERE account=? AND day BETWEEN ? AND ?"
        rows = self._database.query(sql, account.name, str(account.first_day), str(account.last_day))
        with localcontext(_EXACT):
            spent, held = (sum((Decimal(row[i]) for row in rows), _ZERO) for i in (0, 1))
            return Balance(spent, held, account.limit - spent - held)

    def check_room(self, accounts: Sequence[Account], amount: Decimal) -> None:
        for account in accounts:
            if amount > (left := self.balance(account).left):
                cause = f"{amount:f} is more than the {left:f} that is left of the budget"
                raise CheckError("over-budget", cause, "Ask the principal for a larger budget.")

    def hold(self, hold: Hold, accounts: Sequence[Account]) -> None:
        """Reserve the amount in every account, or in none. Asking again changes nothing."""
        with self._database.transaction() as connection:
            if known := self._find(hold.transaction, hold.agent):
                if known[0] == "released" or parse_json(known[1]).get("deals") != hold.deals:
                    raise CheckError("transaction-used", "this transaction id was aborted or holds other deals")
                return
            self.check_room(accounts, hold.amount)
            details = {
                "deals": hold.deals,
                "amount": f"{hold.amount:f}",
                "day": str(hold.day),
                "decider": hold.decider,
                "accounts": [account.name for account in accounts],
            }
            row = (hold.transaction, hold.agent, to_json(details))
            connection.execute("INSERT INTO holds VALUES (?,?,'held',?)", row)
            self._move(connection, row[2], spent=0, held=1)

    def decider(self, transaction: str, agent: str) -> str | None:
        known = self._find(transaction, agent)
        return parse_json(known[1]).get("decider") if known else None

    def settle(self, transaction: str, agent: str, *, commit: bool) -> None:
        """Spend or release a hold. A commit is final, and stands even after a release."""
        with self._database.transaction() as connection:
            # An abort that overtakes its prepare leaves a tombstone.
            state, details = self._find(transaction, agent) or ("released", "{}")
            if state == "spent":
                return
            self._move(connection, details, spent=int(commit), held=-(state == "held"))
            row = (transaction, agent, "spent" if commit else "released", details)
            connection.execute("INSERT OR REPLACE INTO holds VALUES (?,?,?,?)", row)

    def decide_once(self, transaction: str, decision: str) -> str:
        """Store a decision unless the transaction has one, and return the one that stands."""
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO decisions VALUES (?,?)", (transaction, decision))
            return str(self._database.query("SELECT jws FROM decisions WHERE transaction_id=?", transaction)[0][0])

    def keep_revocations(self, principal: str, number: int, jws: str) -> None:
        self._database.query(
            "INSERT INTO revocations VALUES (?,?,?) ON CONFLICT (principal)"
            " DO UPDATE SET number=excluded.number, jws=excluded.jws WHERE excluded.number > number",
            principal,
            number,
            jws,
        )

    def revocations(self) -> list[str]:
        return [jws for (jws,) in self._database.query("SELECT jws FROM revocations")]

    def close(self) -> None:
        self._database.close()

    def _find(self, transaction: str, agent: str) -> tuple[str, str] | None:
        sql = "SELECT state, details FROM holds WHERE transaction_id=? AND agent=?"
        return next(iter(self._database.query(sql, transaction, agent)), None)

    @staticmethod
    def _move(connection: sqlite3.Connection, hold: str, *, spent: int, held: int) -> None:
        """Add multiples of a hold's amount to the totals of the day on which it was approved."""
        details = parse_json(hold)
        for account in details.get("accounts", ()):
            key, amount = (account, details["day"]), Decimal(details["amount"])
            before = connection.execute("SELECT spent, held FROM totals WHERE account=? AND day=?", key).fetchone()
            after = [_EXACT.fma(n, amount, Decimal(t)) for n, t in zip((spent, held), before or (0, 0), strict=True)]
            connection.execute("INSERT OR REPLACE INTO totals VALUES (?,?,?,?)", (*key, *(f"{t:f}" for t in after)))
