"""The escrow: a book of funds that are held for deals. A hold is settled once, to the payee or back to the payer.

It moves no money. Whoever runs it has the funds, and pays as the book says.
"""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Self

from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.authority.files import read_trust
from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError, brief, suggest
from fipa_negotiation.fairness.certificate import FairnessCertificate
from fipa_negotiation.store.database import Database, Schema
from fipa_negotiation.wire import Json, format_instant, parse_instant, to_json

_SCHEMA = Schema(
    "escrow book",
    0x464E4531,
    1,
    ("CREATE TABLE holds (deal TEXT PRIMARY KEY, hold TEXT NOT NULL, certificate TEXT NOT NULL, fairness TEXT)",),
)
_LONGEST = timedelta(days=3650)


@dataclass(frozen=True, kw_only=True)
class Hold:
    """The funds for one deal."""

    deal: str
    """Its hash."""
    state: Literal["held", "released", "refunded"]
    payer: str
    payee: str
    amount: Decimal
    currency: str
    referee: str
    require_efficient: bool
    expires: datetime
    settled: datetime | None = None

    def to_json(self) -> Json:
        times = {"expires": self.expires, "settled": self.settled}
        spelt = {key: None if at is None else format_instant(at.timestamp()) for key, at in times.items()}
        return asdict(self) | {"amount": f"{self.amount:f}"} | spelt


class Escrow:
    """`path` is the book, an SQLite file that several processes may share.

    `trust` is a trust file with the roots of the parties and of the referees. It is read at each check, as are the
    `revocations`. Only `holds` and a refund after expiry need none.
    """

    def __init__(
        self, path: str | Path, *, trust: str | Path | None = None, revocations: Iterable[str | Path] = ()
    ) -> None:
        self._trust_file, self._revocations = trust, [Path(file) for file in revocations]
        self._database = Database(Path(path), _SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hold(
        self,
        certificate: Mapping[str, Any],
        *,
        referee: str,
        valid_for: timedelta = timedelta(days=30),
        require_efficient: bool = True,
        payer: str | None = None,
        payee: str | None = None,
    ) -> Hold:
        """Hold the value of a committed deal. The conditions of its release are fixed here, for good.

        The payer is the deal's buyer and the payee its seller, unless they are named.
        """
        place, certified = Place(), self._verified(certificate, self._trust())
        deal, referee = certified.deal, read_jid(referee, place.at("referee"))
        if not isinstance(valid_for, timedelta) or not timedelta(0) < valid_for <= _LONGEST:
            raise place.at("valid_for").error("bad-value", "this is no time to hold funds for", "Give up to ten years.")
        if referee in deal.parties:
            raise CheckError("not-neutral", f"{referee} is a party to the deal", "Name a referee of another principal.")
        if deal.value is None or deal.currency is None or deal.value <= 0:
            raise InputError("no-value", "this deal has no value to hold", "Its ontology needs a `value` above zero.")
        payer, payee = _side(deal, payer, "buyer", place.at("payer")), _side(deal, payee, "seller", place.at("payee"))
        if payer == payee:
            raise place.at("payee").error("bad-value", "this is the payer too", "Name both, and two parties.")
        hold = Hold(
            deal=deal.hash,
            state="held",
            payer=payer,
            payee=payee,
            amount=deal.value,
            currency=deal.currency,
            referee=referee,
            require_efficient=bool(require_efficient),
            expires=_now() + valid_for,
        )
        with self._database.transaction():
            if self._database.query("SELECT 1 FROM holds WHERE deal=?", hold.deal):
                raise CheckError("already-held", "the book has a hold for this deal", "A deal is held only once.")
            row = hold.deal, (text := to_json(hold.to_json())), to_json(certified.describe())
            self._database.query("INSERT INTO holds VALUES (?,?,?,NULL)", *row)
        return _read(text)

    def release(self, certificate: Mapping[str, Any], fairness: FairnessCertificate | str) -> Hold:
        """Award the funds to the payee. For one deal, at most one call of `release` or `refund` ever returns."""
        deal = self._verified(certificate, trust := self._trust()).deal.hash
        with self._database.transaction():
            hold, now = self._held(deal), _now()
            if now >= hold.expires:
                cause = f"the hold expired at {format_instant(hold.expires.timestamp())}"
                raise CheckError("hold-expired", cause, "It can only be refunded.")
            if flaw := _flaw(hold, found := self._judged(hold, fairness, trust)):
                raise CheckError("not-fair", flaw, "The funds can be refunded on this certificate.")
            return self._settle(replace(hold, state="released", settled=now), found.jws)

    def refund(self, deal: str, *, fairness: FairnessCertificate | str | None = None) -> Hold:
        """Return the funds to the payer: once the hold has expired, or on a certificate that rules a release out.

        `deal` is the deal's hash.
        """
        with self._database.transaction():
            hold, now = self._held(deal), _now()
            if now >= hold.expires:
                return self._settle(replace(hold, state="refunded", settled=now), None)
            if fairness is None or not _flaw(hold, found := self._judged(hold, fairness, self._trust())):
                cause = f"the payee may claim the funds until {format_instant(hold.expires.timestamp())}"
                raise CheckError("still-held", cause, "Wait, or show a fairness certificate that the deal fails.")
            return self._settle(replace(hold, state="refunded", settled=now), found.jws)

    def holds(self) -> list[Hold]:
        """All of them, settled or not, oldest first."""
        return [_read(text) for (text,) in self._database.query("SELECT hold FROM holds ORDER BY rowid")]

    def close(self) -> None:
        self._database.close()

    def _trust(self) -> Trust:
        if self._trust_file is None:
            raise InputError(
                "missing-option",
                "a certificate is believed only under trust roots",
                "Name a trust file.",
                field="trust",
            )
        return read_trust(Path(self._trust_file), self._revocations)

    def _verified(self, certificate: Mapping[str, Any], trust: Trust) -> Certificate:
        (certified := read_certificate(certificate)).check(trust)
        return certified

    def _held(self, deal: str) -> Hold:
        if not (rows := self._database.query("SELECT hold FROM holds WHERE deal=?", ascii(str(deal))[1:-1])):
            raise CheckError(
                "not-held", f"nothing is held for the deal {brief(deal, 70)}", "Check the book and the hash."
            )
        if (hold := _read(rows[0][0])).state != "held":
            raise CheckError("already-settled", f"the funds for this deal have been {hold.state}", "Pay nothing more.")
        return hold

    def _judged(self, hold: Hold, fairness: FairnessCertificate | str, trust: Trust) -> FairnessCertificate:
        """Against the parties' tokens as they were at the hold. Of a `FairnessCertificate`, only the JWS counts."""
        ((kept,),) = self._database.query("SELECT certificate FROM holds WHERE deal=?", hold.deal)
        text = fairness.jws if isinstance(fairness, FairnessCertificate) else str(fairness).strip()
        return FairnessCertificate._verify(text, read_certificate(json.loads(kept)), hold.referee, trust, time.time())

    def _settle(self, hold: Hold, fairness: str | None) -> Hold:
        text = to_json(hold.to_json())
        self._database.query("UPDATE holds SET hold=?, fairness=? WHERE deal=?", text, fairness, hold.deal)
        return _read(text)


def _now() -> datetime:
    return datetime.fromtimestamp(time.time(), UTC)


def _read(text: str) -> Hold:
    data = json.loads(text)
    times = {key: datetime.fromtimestamp(parse_instant(data[key]), UTC) for key in ("expires", "settled") if data[key]}
    return Hold(**data | times | {"amount": Decimal(data["amount"])})


def _side(deal: Deal, named: str | None, role: str, place: Place) -> str:
    if named is not None:
        if (jid := read_jid(named, place)) not in deal.parties:
            raise place.error("bad-value", f"{jid} is no party to the deal", suggest(jid, deal.parties))
        return jid
    if len(found := [jid for jid, own in deal.parties.items() if own == role]) != 1:
        raise place.error(
            "missing-option", f"the deal has {len(found)} {role}s", f"Name one of: {', '.join(deal.parties)}."
        )
    return found[0]


def _flaw(hold: Hold, found: FairnessCertificate) -> str | None:
    if short := [jid for jid, met in found.individually_rational.items() if not met]:
        return f"the referee finds that {', '.join(short)} would rather walk away"
    if hold.require_efficient and not found.pareto_efficient:
        return "the referee finds that the deal is not Pareto-efficient"
    return None
