"""Digests of data and code, which are the same in every process and differ when behaviour might.

A class in a module counts as that module's file, with the files of the modules that it uses in turn. The search
stops at installed packages, which count as one file and a version. A class in a script or a notebook has no file
to itself, so it counts as its compiled code and the values that this code names.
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
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from fipa_negotiation.documents.place import Place
from fipa_negotiation.scenario.load import Scenario

_PLAIN = (int, float, complex, bytes, Decimal, date, PurePath, type(None))
_INCIDENTAL = ("$schema", "name", "description", "seed", "ontology")
_STANDARD = sysconfig.get_path("stdlib")
_PACKAGE = __name__.partition(".")[0]
# What Python itself keeps in a class. Some of it changes with use, or with the class's place in its file.
_BOOKKEEPING = frozenset(
    ("__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__", "__dataclass_fields__", "_abc_impl")
)


def fingerprint(*values: object) -> str:
    return Survey(values).digest


def content_of(scenario: Scenario) -> str:
    """What a scenario says, apart from what it is called and where its ontology is kept."""
    data = cast(dict[str, Any], scenario.data)
    return fingerprint({key: data[key] for key in sorted(data) if key not in _INCIDENTAL}, scenario.ontology.digest)


class Survey:
    def __init__(self, value: object) -> None:
        self.own_modules: list[ModuleType] = []
        """Those that the value needs, and that another machine with the same packages would lack."""
        self._seen: dict[int, object] = {}
        self.digest = hashlib.sha256("\0".join(self._parts(value)).encode(errors="replace")).hexdigest()[:32]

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
        if isinstance(value, Mapping | list):
            return self._each(value.items() if isinstance(value, Mapping) else value)
        if isinstance(value, ModuleType):
            return self._module(value)
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if isinstance(value, CodeType):
            return self._each((value.co_code, value.co_consts, value.co_names))
        if isinstance(value, staticmethod | classmethod):
            return self._parts(value.__func__)
        if isinstance(value, property):
            return self._each((value.fget, value.fset))
        if isinstance(value, cached_property):
            return self._parts(value.func)
        if isinstance(value, partial):
            return self._each((value.func, value.args, value.keywords))
        if inspect.isdatadescriptor(value):
            return self._parts(type(value))
        return self._each((type(value), _state(value)))

    def _definition(self, value: type | FunctionType) -> Iterator[str]:
        yield value.__qualname__
        module = sys.modules.get(value.__module__)
        named = getattr(module, value.__qualname__, None) is value
        if module and module.__name__ != "__main__" and (named or _is_standard(module)):
            yield from self._parts(module)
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

    def _module(self, module: ModuleType) -> Iterator[str]:
        if _is_standard(module) or module.__name__ == "__main__":
            return
        file, top = Path(module.__file__ or ""), module.__name__.partition(".")[0]
        with suppress(OSError):
            yield hashlib.sha256(file.read_bytes()).hexdigest()
        if {"site-packages", "dist-packages"} & set(file.parts):
            yield str(getattr(sys.modules.get(top), "__version__", ""))
            return
        if top != _PACKAGE:
            self.own_modules.append(module)
        elif file.name == "__init__.py":  # It holds whichever of its modules happen to have been imported.
            return
        for member in list(vars(module).values()):
            if isinstance(member, ModuleType):
                yield from self._parts(member)
            elif isinstance(member, type | FunctionType) and (home := sys.modules.get(member.__module__)):
                yield from self._parts(home)


def _is_standard(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return not file or (file.startswith(_STANDARD) and "-packages" not in file)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _state(value: Any) -> object:
    """A value that cannot be read is taken to differ every time, so that nothing stale is ever reused."""
    if hasattr(value, "__wrapped__"):
        return value.__wrapped__
    try:
        reduced = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return reduced if isinstance(reduced, str) else [list(p) if isinstance(p, Iterator) else p for p in reduced]
    except Exception:
        return secrets.token_hex()
