"""What a token lets its agent agree to: a scope of terms, bounds on their values, and a budget."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, StrictBool, StrictInt, StrictStr

from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, intersect
from fipa_negotiation.ontology.terms import MONEY_PLACES, Term
from fipa_negotiation.ontology.values import Terms, read_date, read_decimal, read_name, spell
from fipa_negotiation.wire import Record, Text

Period = Literal["day", "week", "month", "quarter", "year"]
_Spelling = StrictBool | StrictInt | StrictStr


@dataclass(frozen=True, slots=True)
class Bound(Record):
    """A bound as a token spells it. It takes an ontology's term to turn it into a `Range`.

    For a `set` term, `values` are the names that a value may hold.
    """

    min: _Spelling | None = None
    max: _Spelling | None = None
    values: tuple[_Spelling, ...] | None = None

    def on(self, term: Term) -> Range:
        try:
            if not term.ordered and (self.min, self.max) != (None, None):
                raise InputError("bad-value", f"a {term.type} term has no 'min' or 'max'")
            if term.type == "set":
                return Range(members=None if self.values is None else frozenset(map(read_name, self.values)))
            low, high = (None if end is None else term.read(end) for end in (self.min, self.max))
            return Range(low, high, None if self.values is None else tuple(map(term.read, self.values)))
        except InputError as error:
            cause = f"a token's bound on {term.name} does not fit the ontology: {error.cause}"
            raise CheckError("bad-token", cause, "Issue the token again for this ontology.") from None

    def widens(self, parent: "Bound") -> bool:
        """Whether it states a limit beyond the parent's. One that it leaves out is inherited."""
        try:
            ends = [_rank(end) for end in (self.min, self.max) if end is not None]
            if (parent.min, parent.max) != (None, None):
                ends += map(_rank, self.values or ())
            allowed = Range(*(None if end is None else _rank(end) for end in (parent.min, parent.max)))
            if any(end not in allowed for end in ends):
                return True
        except (InputError, TypeError):
            return True
        return parent.values is not None and not set(self.values or ()) <= set(parent.values)


def spell_bounds(ranges: Ranges) -> dict[str, Bound]:
    return {name: _spell_bound(allowed) for name, allowed in ranges.items()}


def _spell_bound(allowed: Range) -> Bound:
    if allowed.members is not None:
        return Bound(values=tuple(sorted(allowed.members)))
    low, high = (None if end is None else spell(end) for end in (allowed.min, allowed.max))
    spelt: Any = low, high, None if allowed.values is None else tuple(map(spell, allowed.values))
    return Bound(*spelt)


def _rank(spelling: object) -> Any:
    return read_date(spelling) if str(spelling).count("-") == 2 else read_decimal(spelling)


def _read_amount(text: object) -> Decimal:
    try:
        return read_decimal(text, MONEY_PLACES)
    except InputError as error:
        raise ValueError(error.cause) from None


Amount = Annotated[Decimal, PlainValidator(_read_amount), PlainSerializer(spell)]


@dataclass(frozen=True, slots=True)
class Budget(Record):
    id: Text
    amount: Amount
    currency: Annotated[str, Field(pattern="^[A-Z]{3}$")]
    period: Period | None = None

    def window(self, now: float) -> tuple[date, date]:
        """The first and last day of the calendar period, in UTC, that `now` falls in."""
        today = datetime.fromtimestamp(now, UTC).date()
        match self.period:
            case None:
                return date.min, date.max
            case "day":
                return today, today
            case "week":
                monday = today - timedelta(days=today.weekday())
                return monday, monday + timedelta(days=6)
        months = {"month": 1, "quarter": 3, "year": 12}[self.period]
        first = (today.month - 1) // months * months
        after = date(today.year + (first + months) // 12, (first + months) % 12 + 1, 1)
        return date(today.year, first + 1, 1), after - timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Limits:
    """The scope and bounds of every link of a chain together, read against one ontology."""

    ontology: Ontology
    scope: frozenset[str] | None
    bounds: Ranges
    limited: bool = field(init=False, repr=False, compare=False)
    """False if it allows any terms at all."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "limited", self.scope is not None or bool(self.bounds))

    @classmethod
    def of(cls, ontology: Ontology, scope: Iterable[str] | None, links: Iterable[Mapping[str, Bound]]) -> Self:
        terms = ontology.terms
        ranges = ({name: b.on(terms[name]) for name, b in link.items() if name in terms} for link in links)
        return cls(ontology, None if scope is None else frozenset(scope), intersect(*ranges))

    def out_of_scope(self, terms: Terms, request: Terms) -> list[str]:
        """The terms that it may not move, and that stand neither at their default nor as it requested."""
        if self.scope is None or self.scope.issuperset(terms):
            return []
        return [
            name
            for name, value in terms.items()
            if name not in self.scope
            and value != self.ontology.terms[name].default
            and value not in self._requested(name, request)
        ]

    def out_of_bounds(self, terms: Terms) -> list[str]:
        return [name for name, allowed in self.bounds.items() if name in terms and terms[name] not in allowed]

    def exceeded(self, terms: Terms, request: Terms) -> list[str]:
        return self.out_of_scope(terms, request) or self.out_of_bounds(terms)

    def stranded(self, request: Terms) -> list[str]:
        """The terms for which it has no value at all: out of scope, with no default and not requested."""
        return [
            name
            for name, term in self.ontology.terms.items()
            if self.scope is not None and name not in self.scope and name not in request and term.default is None
        ]

    def ranges(self, request: Terms) -> Ranges:
        """Scope and bounds as one range for each limited term."""
        pinned = {
            name: Range(values=() if term.default is None else (term.default,))
            for name, term in self.ontology.terms.items()
            if self.scope is not None and name not in self.scope and name not in request
        }
        return intersect(self.bounds, pinned)

    def _requested(self, name: str, request: Terms) -> Range:
        """A request also covers each share that it may be split into: a smaller quantity, or a subset."""
        if name == QUANTITY and self.ontology.divisible(request):
            return Range(max=request[name])
        if isinstance(asked := request.get(name), tuple):
            return Range(members=frozenset(asked))
        return Range(values=(request[name],) if name in request else ())
