"""Lines up text in columns, by the places that it takes on a terminal: a wide letter takes two."""

from collections.abc import Container, Sequence
from itertools import zip_longest

from fipa_negotiation.cli.output import Output


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = (), widest: int | None = None) -> list[str]:
    """A line for each row, which may lack its last cells.

    The columns in `right` are flush right. A cell beyond `widest` moves the rest of its own row, and no other.
    """
    from rich.cells import cell_len

    def padded(place: int, cell: str) -> str:
        space = " " * (widths[place] - cell_len(cell))
        return space + cell if place in right else cell + space

    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]
    widths = [min(width, widest or width) for width in widths]
    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def say_table(
    output: Output,
    rows: Sequence[Sequence[str]],
    *,
    headed: bool = True,
    right: Container[int] = (),
    indent: str = "  ",
) -> None:
    for number, line in enumerate(aligned(rows, right)):
        output.say((indent + line, "bold" if headed and not number else ""))
