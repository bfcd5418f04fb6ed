"""Digests of data and code, which are the same in every process and differ when behaviour might.

A user's own class counts as its file, its compiled code, and all that this code names. The file alone would not do:
a notebook has none, and a module may have been edited since it was imported. A class of an installed package counts
as its file and the package's version. This package counts whole, as `own_source`.
"""

import hashlib
import inspect
import pickle
import secrets
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path, PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, cast

from fipa_negotiation.documents.place import Place
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.wire import canonical_digest

_PLAIN = (int, float, complex, bytes, Decimal, date, PurePath, type(None))
_INCIDENTAL = ("$schema", "name", "description", "seed", "ontology")
_STANDARD = sysconfig.get_path("stdlib")
_PACKAGE = __name__.partition(".")[0]
# What Python itself keeps in a class. Some of it changes with use, or with where the class's file lies.
_BOOKKEEPING = frozenset(
    (
        "__module__",
        "__doc__",
        "__firstlineno__",
        "__slotnames__",
        "__dataclass_fields__",
        "__annotations__",
        "_abc_impl",
    )
)


def fingerprint(*values: object) -> str:
    return Survey(values).digest


@cache
def own_source() -> str:
    source, package = hashlib.sha256(), Path(__file__).parents[1]
    for file in sorted(package.rglob("*.py")):
        if "_workspace" not in file.relative_to(package).parts:
            with suppress(OSError):
                source.update(file.read_bytes())
    return source.hexdigest()[:12]


def content_of(scenario: Scenario) -> str:
    """What a scenario says, apart from what it and its ontology are called, and where that is kept."""
    data = cast(dict[str, Any], scenario.data)
    terms = canonical_digest(scenario.ontology.describe() | {"name": ""})
    return fingerprint({key: data[key] for key in sorted(data) if key not in _INCIDENTAL}, terms)


def code_in(scenario: Scenario) -> list[object]:
    """All that bears on play and is not in the scenario's own text. An ontology's digest ignores its terms' order."""
    members = scenario.agents.values()
    plugins = (plugin for one in members for plugin in (*one.profile.strategies.values(), *one.systems.compliance))
    return [list(scenario.ontology.terms), *(plugin.make for plugin in plugins)]


class Survey:
    def __init__(self, value: object) -> None:
        self.own_modules: list[ModuleType] = []
        """Those that the value needs, and that another machine with the same packages would lack."""
        self._seen: dict[int, object] = {}
        try:
            self.digest = hashlib.sha256("\0".join(self._parts(value)).encode(errors="replace")).hexdigest()[:32]
        except RecursionError:  # Taken to differ every time, so that nothing stale is reused.
            self.digest = secrets.token_hex(16)

    def _parts(self, value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield f"{len(value)}:{value}"
        elif isinstance(value, _PLAIN):
            yield repr(value)
        elif isinstance(value, tuple):
            yield from self._each(value)
        elif isinstance(value, set | frozenset):
            yield from self._each(sorted(value, key=repr))
        elif isinstance(value, Place):
            yield "somewhere"
        elif id(value) in self._seen:
            yield "again"
        else:
            self._seen[id(value)] = value
            yield from self._compound(value)
            if isinstance(value, Mapping | list):  # Data counts the same, whether it is shared or written twice.
                del self._seen[id(value)]

    def _each(self, values: Any) -> Iterator[str]:
        yield "("
        for value in values:
            yield from self._parts(value)
        yield ")"

    def _compound(self, value: Any) -> Iterator[str]:
        match value:
            case Mapping():
                return self._each(value.items())
            case list():
                return self._each(value)
            case ModuleType():
                return chain(self._file(value), self._parts(_public(value) if _is_own(value) else None))
            case type() | FunctionType():
                return self._definition(value)
            case CodeType():
                return self._each((value.co_code, value.co_consts, value.co_names))
        return self._parts(_essence(value))

    def _definition(self, value: type | FunctionType) -> Iterator[str]:
        yield value.__qualname__
        module = sys.modules.get(value.__module__)
        named = getattr(module, value.__qualname__, None) is value
        if module and (named or _is_own(module) or _is_standard(module)):
            yield from self._file(module)
            if not _is_own(module):
                return
        if isinstance(value, type):
            body = {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}
            yield from self._each((value.__bases__, body))
            return
        used = {name: value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__}
        enclosed = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):
                enclosed.append(cell.cell_contents)
        yield from self._each((value.__code__, value.__defaults__, value.__kwdefaults__, used, enclosed))

    def _file(self, module: ModuleType) -> Iterator[str]:
        top = module.__name__.partition(".")[0]
        if top in ("__main__", _PACKAGE) or _is_standard(module) or id(vars(module)) in self._seen:
            return
        self._seen[id(vars(module))] = module
        with suppress(OSError):
            yield hashlib.sha256(Path(module.__file__ or "").read_bytes()).hexdigest()
        if _is_own(module):
            self.own_modules.append(module)
        else:
            yield str(getattr(sys.modules.get(top), "__version__", ""))


def _is_standard(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return module.__name__ != "__main__" and (not file or (file.startswith(_STANDARD) and "-packages" not in file))


def _is_own(module: ModuleType) -> bool:
    if module.__name__ == "__main__":
        return True
    installed = {"site-packages", "dist-packages"} & set(Path(getattr(module, "__file__", None) or "").parts)
    return not (installed or _is_standard(module) or module.__name__.partition(".")[0] == _PACKAGE)


def _public(module: ModuleType) -> dict[str, object]:
    return {name: member for name, member in vars(module).items() if not name.startswith("__")}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _essence(value: Any) -> object:
    """Simpler values that determine this one. What cannot be copied, such as a lock, counts as its type."""
    match value:
        case property():
            return value.fget, value.fset
        case cached_property():
            return value.func
        case partial():
            return value.func, value.args, value.keywords
        case MethodType() | BuiltinMethodType():  # `from random import choice` must not count the generator's state.
            shared = type(value.__self__).__name__ in ("Random", "RandomState")
            return value.__qualname__, getattr(value, "__func__", None), None if shared else value.__self__
    if inspect.isdatadescriptor(value):
        return type(value)
    with suppress(Exception):
        if hasattr(value, "__wrapped__"):
            return value.__wrapped__
        reduced = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return type(value), [list(part) if isinstance(part, Iterator) else part for part in reduced]
    return type(value)
