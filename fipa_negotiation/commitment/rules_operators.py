"""CEL's values and operators, with exact numbers.

Wherever CEL has a double, there is a `Decimal` here, and it mixes freely with integers. Values of different kinds
never compare as merely unequal: that would let a mistaken rule pass every deal.
"""

import operator
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from fipa_negotiation.commitment.rules_text import Caseless, Figure
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.extras import needs_extra

with needs_extra("cel", "a file of compliance rules"):
    from celpy import celtypes
    from celpy.evaluation import CELEvalError

_KINDS: dict[str, Any] = {
    "a boolean": celtypes.BoolType,  # First, since it is an int too.
    "a number": int | Decimal,
    "text": str,
    "a timestamp": datetime,
    "a duration": timedelta,
    "a list": list,
    "a map": dict,
    "null": type(None),
}


def to_cel(value: Any) -> Any:
    match value:
        case bool():
            return celtypes.BoolType(value)
        case int():
            return celtypes.IntType(value)
        case Caseless() | Figure():
            return value
        case str():
            return celtypes.StringType(unicodedata.normalize("NFC", value))  # As the rules' own text is read.
        case datetime():
            return celtypes.TimestampType(value)
        case date():
            return celtypes.TimestampType(datetime.combine(value, time(), UTC))
        case list() | tuple():
            return celtypes.ListType(map(to_cel, value))
        case Mapping():
            return celtypes.MapType({to_cel(key): to_cel(item) for key, item in value.items()})
    return value


def kind_of(value: object) -> str:
    return next((name for name, kind in _KINDS.items() if isinstance(value, kind)), "another kind of value")


def _strict(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """CEL passes errors along as values."""
    return lambda a, b: a if isinstance(a, CELEvalError) else b if isinstance(b, CELEvalError) else function(a, b)


def _alike(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A figure in quotes is text beside other text, and beside anything else the number or date that it spells."""

    def read(value: Any, other: Any) -> Any:
        if not isinstance(value, Figure) or other is None or (isinstance(other, str) and not isinstance(other, Figure)):
            return value
        try:
            return to_cel(value.read())
        except InputError as error:
            return CELEvalError(f"{error.cause}. {error.fix}".rstrip("."))

    return lambda a, b: _strict(function)(read(a, b), read(b, a))


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        if (a is None or b is None) and compare in (operator.eq, operator.ne):
            return celtypes.BoolType(compare(a is None, b is None))
        if kind_of(a) != kind_of(b):
            return CELEvalError(f"it compares {kind_of(a)} with {kind_of(b)}")
        if isinstance(a, Caseless) or isinstance(b, Caseless):
            a, b = a.lower(), b.lower()
        return celtypes.BoolType(compare(Decimal(a), Decimal(b)) if kind_of(a) == "a number" else compare(a, b))

    return _alike(apply)


def _arithmetic(combine: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        if kind_of(a) == kind_of(b) == "a number":
            if combine in (operator.truediv, operator.mod) and not b:
                return CELEvalError("it divides by zero")
            exact = isinstance(a, Decimal) or isinstance(b, Decimal)
            return combine(Decimal(a), Decimal(b)) if exact else combine(a, b)
        if "a number" in (kind_of(a), kind_of(b)):
            return CELEvalError(f"it does arithmetic on {kind_of(a)} and {kind_of(b)}")
        return to_cel(combine(a, b))

    return _alike(apply)


_equal = _comparison(operator.eq)


def _is_in(item: Any, container: Any) -> Any:
    if not isinstance(container, list | dict):
        return CELEvalError(f"`in` needs a list or a map, not {kind_of(container)}")
    if isinstance(item, str) and all(isinstance(other, str) for other in container):
        names = map(str.lower, container) if isinstance(item, Caseless) else container  # Lists of names can be long.
        return celtypes.BoolType((item.lower() if isinstance(item, Caseless) else item) in names)
    result = celtypes.BoolType(False)
    for other in container:
        result = _logic(True)(result, _equal(item, other))
    return result


def _logic(decisive: bool) -> Callable[[Any, Any], Any]:
    """`||` or `&&`: one decisive side is enough, whatever became of the other."""

    def apply(*sides: Any) -> Any:
        if any(isinstance(side, celtypes.BoolType) and bool(side) is decisive for side in sides):
            return celtypes.BoolType(decisive)
        for side in sides:
            if not isinstance(side, celtypes.BoolType):
                return side if isinstance(side, CELEvalError) else CELEvalError(f"{kind_of(side)} is not true or false")
        return celtypes.BoolType(not decisive)

    return apply


def _double(value: Any) -> Any:
    try:
        return Decimal(value)
    except ArithmeticError:
        return CELEvalError(f"{brief(str(value))} is not a number")


OVERLOADS: dict[str, Any] = {
    "_==_": _equal,
    "_!=_": _comparison(operator.ne),
    "_<_": _comparison(operator.lt),
    "_<=_": _comparison(operator.le),
    "_>_": _comparison(operator.gt),
    "_>=_": _comparison(operator.ge),
    "_+_": _arithmetic(operator.add),
    "_-_": _arithmetic(operator.sub),
    "_*_": _arithmetic(operator.mul),
    "_/_": _arithmetic(operator.truediv),
    "_%_": _arithmetic(operator.mod),
    "_in_": _strict(_is_in),
    "_||_": _logic(True),
    "_&&_": _logic(False),
    "double": _double,
}
