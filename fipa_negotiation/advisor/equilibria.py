"""`/v1/nash`."""

from typing import Annotated, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from fipa_negotiation.advisor.fields import documented, exact
from fipa_negotiation.documents.model import FileModel, problem
from fipa_negotiation.documents.place import Place
from fipa_negotiation.extras import needs_extra

MAX_STRATEGIES = 12

Payoff = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]
Line = Annotated[list[Payoff], Field(min_length=1, max_length=MAX_STRATEGIES)]
Payoffs = Annotated[list[Line], Field(min_length=1, max_length=MAX_STRATEGIES)]


class NashRequest(FileModel):
    row: Payoffs
    """What the row player gets: a list for each of its strategies, with a number for each of the column player's."""
    column: Payoffs
    """What the column player gets, laid out in the same way."""

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        width = len(self.row[0])
        for name, matrix in ("row", self.row), ("column", self.column):
            if len(matrix) != len(self.row):
                cause = f"it has {len(matrix)} lines, and `row` has {len(self.row)}"
                raise problem("bad-value", cause, "Give both one shape. `column` is not transposed.", name)
            for number, line in enumerate(matrix):
                if len(line) != width:
                    cause = f"its line {number} has {len(line)} numbers, and the first line of `row` has {width}"
                    raise problem("bad-value", cause, "Give every line the same length.", name)
        return self


@documented
class Equilibrium(TypedDict):
    row: list[float]
    """The probability of each strategy."""
    column: list[float]
    payoffs: list[float]
    """The row player's, and the column player's."""
    pure: bool


@documented
class NashAnswer(TypedDict):
    equilibria: list[Equilibrium]
    degenerate: bool
    """Some mix has more best responses than it plays strategies. Mixes of the listed equilibria may then be more."""
    verified: bool
    """In exact arithmetic, each strategy that is played is a best response."""


def find_equilibria(request: NashRequest, place: Place) -> NashAnswer:
    with needs_extra("advisor", "solving a game"):
        from scipy.spatial import QhullError

        from fipa_negotiation.analysis.games import is_equilibrium, solve_game

    row, column = ([[*map(exact, line)] for line in matrix] for matrix in (request.row, request.column))
    try:
        found, degenerate = solve_game(row, column)
    except QhullError:
        raise place.at("row").error("too-hard", "some payoffs are too close to tell apart", "Round them.") from None
    return NashAnswer(
        equilibria=[
            Equilibrium(
                row=[*map(float, one.row)],
                column=[*map(float, one.column)],
                payoffs=[*map(float, one.payoffs)],
                pure=one.pure,
            )
            for one in found
        ],
        degenerate=degenerate,
        verified=bool(found) and all(is_equilibrium(row, column, one.row, one.column) for one in found),
    )


def is_heavy(request: NashRequest) -> bool:
    return len(request.row) + len(request.row[0]) > 6
