"""Finds a NegMAS negotiator by name. Importing this module does not import NegMAS."""

import inspect
from importlib import import_module

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.extras import needs_extra

PREFIX = "negmas:"
_PACKAGES = ("negmas.sao", "negmas_genius_agents", "negmas_negolog")
_PINNED = {
    "Boulware": ("negmas.sao", "BoulwareTBNegotiator"),
    "Conceder": ("negmas.sao", "ConcederTBNegotiator"),
    "Linear": ("negmas.sao", "LinearTBNegotiator"),
    "MiCRO": ("negmas.sao", "MiCRONegotiator"),
    "HardHeaded": ("negmas_negolog", "HardHeaded"),
}


def is_negotiator(kind: object) -> bool:
    """Whether it is a class that can sit in an `SAOMechanism`."""
    return _descends_from(kind, "GBNegotiator")


def check_playable(kind: type) -> None:
    if _descends_from(kind, "GeniusNegotiator"):
        cause = f"{kind.__name__} is NegMAS's wrapper of a Java agent, which needs a Genius server"
        raise InputError("bad-plugin", cause, f"Name a Python port, such as {PREFIX}CUHKAgent.")


def find_negotiator(name: str) -> type:
    """A pinned name, or else the first package that has it. Later packages are then not imported."""
    if name in _PINNED:
        package, attribute = _PINNED[name]
        return _negotiators_in(package)[attribute]
    known = list(_PINNED)
    for package in _PACKAGES:
        if name in (offered := _negotiators_in(package)):
            return offered[name]
        known += offered
    close = suggest(name, known)
    fix = close if close.endswith("?") else "Use a class of negmas.sao, negmas_genius_agents or negmas_negolog."
    raise InputError("bad-plugin", f"no NegMAS negotiator is called {brief(name)}", fix)


def _negotiators_in(package: str) -> dict[str, type]:
    with needs_extra("negmas", "a NegMAS negotiator"):
        module = import_module(package)
    return {name: kind for name, kind in vars(module).items() if is_negotiator(kind)}


def _descends_from(kind: object, ancestor: str) -> bool:
    bases = kind.__mro__ if inspect.isclass(kind) else ()
    return any(base.__name__ == ancestor and base.__module__.startswith("negmas.") for base in bases)
