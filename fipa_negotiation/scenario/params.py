"""A plug-in's `params`. Each means what its parameter's type says, so `no` can be false and `0.10` exact."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import Any

from fipa_negotiation.documents.model import alternatives
from fipa_negotiation.documents.percent import split_percent
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import typed
from fipa_negotiation.documents.written import Written, as_keyword
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.values import read_boolean, read_date, read_integer, refuse_grouping_point


def named_params(kind: type, params: Mapping[str, Any], place: Place) -> dict[str, Any]:
    """Under the names that the class gives them, which a file may write in any letter case."""
    names, named = list(inspect.signature(kind).parameters), {}
    for key, value in params.items():
        if (name := as_keyword(Written(key), names)) in named:
            raise place.at(key).error("duplicate-key", f"{name} is set twice", "Keep one of the two.")
        named[str(name)] = value
    return named


def read_params(kind: type, params: Mapping[str, Any], place: Place) -> dict[str, Any]:
    """A param of no known type is read as JSON would have it."""
    signature = inspect.signature(kind)
    with suppress(Exception):  # An annotation may name what only a type checker imports.
        signature = inspect.signature(kind, eval_str=True)
    read = {}
    for name, value in named_params(kind, params, place).items():
        with place.at(name).blame():
            known = isinstance(value, Written) and name in signature.parameters
            read[name] = _read(value, _types(signature.parameters[name])) if known else typed(value)
    return read


def _types(parameter: inspect.Parameter) -> set[object]:
    if parameter.annotation is parameter.empty:  # A default of 1 does not rule out 1.5.
        return {kind for kind in (bool, Decimal, date) if type(parameter.default) is kind}
    return alternatives(parameter.annotation) - {NoneType}


def _read(text: Written, types: set[object]) -> object:
    for kind, read in (str, str), (bool, read_boolean), (int, read_integer), (date, read_date):
        if types == {kind}:
            return read(text)
    if Decimal in types and types <= {Decimal, int, float}:
        refuse_grouping_point(text)
        return _number(text)
    return float(_number(text)) if types in ({float}, {int, float}) else typed(text)


def _number(text: Written) -> Decimal:
    number, percent = split_percent(text)
    with suppress(ArithmeticError):
        if (exact := Decimal(number + "e-2" * percent)).is_finite():
            return exact
    raise InputError("bad-value", f"{brief(text)} is not a number", "Write digits with a decimal point, like 0.25.")
