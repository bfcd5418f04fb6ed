"""What runs in the desk's other processes. A timer ends one whose work takes too long, but not while it loads code."""

import signal
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any, TypeGuard, TypeVar

from fipa_negotiation.advisor.bodies import read_body
from fipa_negotiation.advisor.operations import OPERATIONS, Keys, Operation
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place

T = TypeVar("T")


def read_request(operation: Operation, body: bytes) -> FileModel:
    return operation.request.parse(read_body(body), Place())


def is_prose(request: object) -> TypeGuard[SessionRequest]:
    return isinstance(request, SessionRequest) and request.needs_formulating


def answer(name: str, given: FileModel | bytes, trusted: Keys, has_model: bool) -> Mapping[str, Any] | SessionRequest:
    """A large body is first read here. If it is one for the language model, it goes back unanswered."""
    operation = OPERATIONS[name]
    request = read_request(operation, given) if isinstance(given, bytes) else given
    if has_model and is_prose(request):
        return request
    load(operation.solvers(request))
    return operation.work(request, trusted)


def within(seconds: float, work: Callable[..., T], arguments: tuple[object, ...]) -> T:
    """The signal is left to kill this process, which stops native code too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends its workers.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return work(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def load(modules: Iterable[str]) -> None:
    """Import these modules of ours while the timer stands still."""
    left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
    for name in modules:
        import_module(f"fipa_negotiation.{name}")
    signal.setitimer(signal.ITIMER_REAL, left)
