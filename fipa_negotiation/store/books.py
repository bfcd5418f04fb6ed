"""An approver's books: what each budget has spent and holds, and the one decision for each transaction.

Agents that share a budget share these books. Each change is one write transaction, so no two of
them can both take the last of a budget.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Context, Decimal, localcontext
from typing import Literal

from fipa_negotiation.errors import CheckError
from fipa_negotiation.store import backend
from fipa_negotiation.store.database import Schema
from fipa_negotiation.store.location import Location
from fipa_negotiation.wire import Json, parse_json, to_json

_SCHEMA = Schema(
    "budget store",
    0x464E4231,
    1,
    (
        "CREATE TABLE totals (account TEXT, day TEXT, spent TEXT NOT NULL, held TEXT NOT NULL,"
        " PRIMARY KEY (account, day))",
        "CREATE TABLE holds (transaction_id TEXT, agent TEXT, conversation TEXT NOT NULL, state TEXT NOT NULL,"
        " details TEXT NOT NULL, PRIMARY KEY (transaction_id, agent))",
        "CREATE INDEX holds_conversation ON holds (conversation, agent)",
        "CREATE INDEX holds_open ON holds (state) WHERE state='held'",
        "CREATE TABLE decisions (transaction_id TEXT PRIMARY KEY, jws TEXT NOT NULL)",
        "CREATE TABLE revocations (principal TEXT PRIMARY KEY, number INTEGER NOT NULL, jws TEXT NOT NULL)",
    ),
)
_EXACT = Context(prec=200)
_ZERO = Decimal("0.00")

State = Literal["held", "spent", "released"]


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
    sole: bool = False
    """Whether it must be the agent's only held or spent one in its conversation."""
    lineage: str = ""
    """The `lineage` of the token that it was approved under."""


class Books:
    def __init__(self, location: Location, *, create: bool = True) -> None:
        self._database = backend.connect(location, _SCHEMA, create=create)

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

    def hold(self, hold: Hold, accounts: Sequence[Account], *, overdraw: bool = False) -> None:
        """Reserve the amount in every account, or in none. Asking again changes nothing.

        With `overdraw` it is charged even to an account that has no room for it.
        """
        # An approval must be of what is held: with another decider, one key could commit and the other release.
        essence = {"deals": hold.deals, "decider": hold.decider, "accounts": [account.name for account in accounts]}
        with self._database.transaction():
            if known := self._find(hold.transaction, hold.agent):
                if known[0] == "released" or not essence.items() <= parse_json(known[1]).items():
                    raise CheckError("transaction-used", "this transaction id was aborted, or holds something else")
                return
            sql = "SELECT 1 FROM holds WHERE conversation=? AND agent=? AND state<>'released' LIMIT 1"
            if hold.sole and self._database.query(sql, _conversation(hold.transaction), hold.agent):
                cause = "this token is for one commit, and its conversation has had one or is preparing one"
                raise CheckError("token-used", cause, "Ask the principal for another approval.")
            if not overdraw:
                self.check_room(accounts, hold.amount)
            details = essence | {"amount": f"{hold.amount:f}", "day": str(hold.day), "lineage": hold.lineage}
            self._keep(hold.transaction, hold.agent, "held", text := to_json(details))
            self._move(text, spent=0, held=1)

    def decider(self, transaction: str, agent: str) -> str | None:
        known = self._find(transaction, agent)
        return parse_json(known[1]).get("decider") if known else None

    def state(self, transaction: str, agent: str) -> State | None:
        known = self._find(transaction, agent)
        return known[0] if known else None

    def hold_of(self, transaction: str, agent: str) -> Hold | None:
        """What was held for a transaction, whether or not it still is."""
        known = self._find(transaction, agent)
        return _read_hold(transaction, agent, details) if known and (details := parse_json(known[1])) else None

    def holds_on(self, account: Account) -> list[Hold]:
        """Those that are not settled, from any period, oldest first."""
        rows = self._database.query("SELECT transaction_id, agent, details FROM holds WHERE state='held'")
        parsed = ((transaction, agent, parse_json(text)) for transaction, agent, text in rows)
        holds = (_read_hold(*row) for row in parsed if account.name in row[2]["accounts"])
        return sorted(holds, key=lambda hold: (hold.day, hold.transaction))

    def open_holds(self) -> list[tuple[str, str, Decimal]]:
        """The transaction, agent and amount of each hold that is not settled."""
        rows = self._database.query("SELECT transaction_id, agent, details FROM holds WHERE state='held'")
        return sorted((transaction, agent, Decimal(parse_json(text)["amount"])) for transaction, agent, text in rows)

    def settle(self, transaction: str, agent: str, *, commit: bool, only_if_unheld: bool = False) -> bool:
        """Spend or release a hold. A commit is final, and stands even after a release.

        With `only_if_unheld`, a hold that is still held is left alone, and only then is the answer false.
        """
        with self._database.transaction():
            # An abort that overtakes its prepare leaves a tombstone.
            state, details = self._find(transaction, agent) or ("released", "{}")
            if state == "held" and only_if_unheld:
                return False
            if state != "spent":
                self._move(details, spent=int(commit), held=-(state == "held"))
                self._keep(transaction, agent, "spent" if commit else "released", details)
            return True

    def decide_once(self, transaction: str, decision: str) -> str:
        """Store a decision unless the transaction has one, and return the one that stands."""
        with self._database.transaction():
            self._database.query("INSERT INTO decisions VALUES (?,?) ON CONFLICT DO NOTHING", transaction, decision)
            return str(self._database.query("SELECT jws FROM decisions WHERE transaction_id=?", transaction)[0][0])

    def keep_revocations(self, principal: str, number: int, jws: str) -> None:
        self._database.query(
            "INSERT INTO revocations VALUES (?,?,?) ON CONFLICT (principal)"
            " DO UPDATE SET number=excluded.number, jws=excluded.jws WHERE excluded.number > revocations.number",
            principal,
            number,
            jws,
        )

    def revocations(self) -> list[str]:
        return [jws for (jws,) in self._database.query("SELECT jws FROM revocations")]

    def close(self) -> None:
        self._database.close()

    def _find(self, transaction: str, agent: str) -> tuple[State, str] | None:
        sql = "SELECT state, details FROM holds WHERE transaction_id=? AND agent=?"
        return next(iter(self._database.query(sql, transaction, agent)), None)

    def _keep(self, transaction: str, agent: str, state: State, details: str) -> None:
        sql = "INSERT INTO holds VALUES (?,?,?,?,?) ON CONFLICT (transaction_id, agent) DO UPDATE SET state=?"
        self._database.query(sql, transaction, agent, _conversation(transaction), state, details, state)

    def _move(self, hold: str, *, spent: int, held: int) -> None:
        """Add multiples of a hold's amount to the totals of the day on which it was approved."""
        details = parse_json(hold)
        for account in details.get("accounts", ()):
            key, amount = (account, details["day"]), Decimal(details["amount"])
            (before,) = self._database.query("SELECT spent, held FROM totals WHERE account=? AND day=?", *key) or [
                (0, 0)
            ]
            after = [_EXACT.fma(n, amount, Decimal(t)) for n, t in zip((spent, held), before, strict=True)]
            self._database.query(
                "INSERT INTO totals VALUES (?,?,?,?) ON CONFLICT (account, day)"
                " DO UPDATE SET spent=excluded.spent, held=excluded.held",
                *key,
                *(f"{total:f}" for total in after),
            )


def _read_hold(transaction: str, agent: str, details: Json) -> Hold:
    amount, day = Decimal(details["amount"]), date.fromisoformat(details["day"])
    lineage = details.get("lineage", agent)
    return Hold(transaction, agent, details["deals"], amount, day, details["decider"], lineage=lineage)


def _conversation(transaction: str) -> str:
    return transaction.rpartition("/")[0]
