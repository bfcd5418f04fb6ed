"""Parses and evaluates a CEL expression, by cel-python. Importing it needs the extra."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any, Literal

from fipa_negotiation.commitment.rules_operators import OVERLOADS, kind_of
from fipa_negotiation.documents.numbers import comma_groups_digits, refuse_two_ways
from fipa_negotiation.errors import InputError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.ontology.values import EXACT

with needs_extra("cel", "a file of compliance rules"):
    from celpy import celtypes
    from celpy.celparser import CELParseError, CELParser
    from celpy.evaluation import Activation, CELEvalError, Evaluator, base_functions

_LOOPS = ("all", "exists", "exists_one", "filter", "map")
FUNCTIONS = (*filter(str.isidentifier, base_functions), *_LOOPS, "has", "dyn")
TYPES = ("bool", "bytes", "int", "list", "map", "null_type", "string", "type", "uint")
MAX_HEIGHT = 170  # Of the parse tree. Each level takes five of the interpreter's 1,000 frames to evaluate.
_TEXT = r"""(?P<quote>\"{3}|'{3}|["'])(?:\\.|[^\\])*?(?P=quote)|//[^\n]*"""
_SPELLINGS = re.compile(rf"{_TEXT}|(?<![\w.])(?P<word>\d+(?:_\d+)+|(?i:true|false|null))\b", re.DOTALL)
# Nobody needs the last zero of 50.000 or 1.250 for decimals, and much of the world writes thousands so.
_GROUPING_POINT = re.compile(rf"{_TEXT}|(?<![\w.])(?P<number>[1-9]\d{{0,2}}\.\d\d0)(?![\w.])", re.DOTALL)
_NUMBERS = re.compile(rf"{_TEXT}|(?<![\w.])(?P<numbers>\d[\d.]*(?:\s*,\s*-?\d[\d.]*)+)", re.DOTALL)
_NEIGHBOURS = re.compile(r"(?<![\d.])(?=(\d+,\d+))")


class EvaluationError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Use:
    """A name that an expression takes from outside, and the field that it selects from it, if any."""

    kind: Literal["variable", "function"]
    name: str
    field: str | None = None


class Expression:
    """Immutable once parsed, so threads may share it."""

    def __init__(self, source: str) -> None:
        for found in _GROUPING_POINT.finditer(source):
            refuse_two_ways(found["number"] or "", ".")
        for found in _NUMBERS.finditer(source):
            _refuse_grouping_comma(found["numbers"] or "")
        try:
            # Not through celpy.Environment, which is not thread-safe and resets the process's recursion limit.
            self._tree = CELParser().parse(_SPELLINGS.sub(_respell, source))
            if _height(self._tree) > MAX_HEIGHT:
                raise RecursionError
            self.uses = tuple(_uses(self._tree, frozenset()))
        except CELParseError as error:
            cause = f"this is not valid CEL, at line {error.line}, column {error.column} of the expression"
            fix = "Compare with ==, join with && and ||, and put text in quotes."
            if accented := re.search(r"\.(\w*[^\W\x00-\x7f]\w*)", _SPELLINGS.sub("", source)):
                fix = f"A name after a dot is in ASCII. Write ['{accented[1]}'] in place of .{accented[1]}."
            raise InputError("bad-syntax", cause, fix) from None
        except RecursionError:
            raise InputError("too-large", "the expression nests too deeply", "Split the rule.") from None

    def test(self, variables: Mapping[str, Any]) -> bool:
        """The variables come from `to_cel`."""
        try:
            with localcontext(EXACT):
                result = _Evaluator(self._tree, Activation(functions=OVERLOADS)).evaluate(dict(variables))
        except Exception as error:  # The library lets some of Python's own errors through.
            raise EvaluationError(_explain(error)) from None
        if not isinstance(result, celtypes.BoolType):
            raise EvaluationError(f"it gives {kind_of(result)}, not true or false")
        return bool(result)


def _refuse_grouping_comma(numbers: str) -> None:
    for number in _NEIGHBOURS.findall(numbers):
        if comma_groups_digits(number, spaced=len(numbers.split()) > 1):
            fix = f"Write {number.replace(',', '')} for one, or put a space after the comma."
            raise InputError("bad-value", f"{number} could be one number or two", fix)


def _respell(found: re.Match[str]) -> str:
    """`50_000` and `True`, outside quotes, as CEL spells them."""
    return found["word"].lower().replace("_", "") if found["word"] else found[0]


def _height(tree: Any) -> int:
    height, level = 0, [tree]
    while level:
        height, level = height + 1, [child for node in level for child in node.children if hasattr(child, "data")]
    return height


class _Evaluator(Evaluator):
    def sub_evaluator(self, ast: Any) -> Evaluator:
        return _Evaluator(ast, self.activation)

    def literal(self, tree: Any) -> Any:
        token = tree.children[0]
        return Decimal(token.value) if token.type == "FLOAT_LIT" else super().literal(tree)

    def member_dot_arg(self, tree: Any) -> Any:
        try:
            return super().member_dot_arg(tree)
        except CELEvalError as error:  # As a value, so that `false && ...` can still ignore it.
            return error

    def build_ss_macro_eval(self, child: Any) -> Callable[[Any], Any]:
        """Report only the first error in `all` or `exists`. The library nests each in the next, doubling its size."""
        test, failed = super().build_ss_macro_eval(child), False

        def step(item: Any) -> Any:
            nonlocal failed
            if isinstance(result := test(item), celtypes.BoolType):
                return result
            if failed:
                return celtypes.BoolType(child.children[1] == "all")
            failed = True
            return result

        return step


def _explain(error: Exception) -> str:
    text = str(error.args[0]) if error.args else type(error).__name__
    # The library goes on to list Python's types, or every variable with its value.
    return re.split(r" \(in activation| applied to", text)[0][:200]


def _bare(node: Any) -> Any:
    """The node under the chain of one-child nodes that the grammar wraps around every operand."""
    while len(node.children) == 1 and hasattr(node.children[0], "data"):
        node = node.children[0]
    return node


def _uses(node: Any, bound: frozenset[str]) -> Iterator[Use]:
    node = _bare(node)
    parts = [child for child in node.children if hasattr(child, "data")]
    if node.data in ("ident", "dot_ident") and node.children[0] not in bound:
        yield Use("variable", str(node.children[0]))
    elif node.data in ("ident_arg", "dot_ident_arg"):
        yield Use("function", str(node.children[0]))
    elif node.data in ("member_dot", "member_index"):
        owner = _bare(parts[0])
        if owner.data == "ident" and owner.children[0] not in bound:
            yield Use("variable", str(owner.children[0]), _field(node))
    elif node.data == "member_dot_arg":
        yield Use("function", str(node.children[1]))
        if node.children[1] in _LOOPS and len(parts) == 2 and _bare(parts[1].children[0]).data == "ident":
            yield from _uses(parts.pop(0), bound)
            bound |= {str(_bare(parts[0].children[0]).children[0])}
    for part in parts:
        yield from _uses(part, bound)


def _field(node: Any) -> str | None:
    if node.data == "member_dot":
        return str(node.children[1])
    index = _bare(node.children[1])
    plain = index.data == "literal" and re.fullmatch(r"""(["'])([^\\"']*)\1""", index.children[0])
    return plain[2] if plain else None
