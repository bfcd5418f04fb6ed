"""Answers a request in the caller's own process."""

import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from fipa_negotiation.advisor.bodies import plain
from fipa_negotiation.advisor.key_files import KeySource, key_path, own_key, trusted_key
from fipa_negotiation.advisor.operations import OPERATIONS, Keys, signed
from fipa_negotiation.advisor.planner.answer import SessionAnswer
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.authority.files import read_public_key
from fipa_negotiation.documents.place import Place
from fipa_negotiation.wire import Json


def answer(name: str, request: Json, key: KeySource | None = None, *, trusted: Keys = ()) -> Mapping[str, Any]:
    operation = OPERATIONS[name]
    result = operation.work(operation.request.parse(plain(request), Place()), trusted)
    return signed(result, own_key(key)) if "certificate" in result else result


def plan(request: SessionRequest, place: Place, learn: Path | None) -> SessionAnswer:
    """A structured request never touches the language model, its settings or the log."""
    from fipa_negotiation.advisor.planner.session import answer_session

    async def solve(structured: SessionRequest) -> SessionAnswer:
        return answer_session(structured, Place())

    if request.needs_formulating:
        from fipa_negotiation.advisor.prose.interpreter import Interpreter
        from fipa_negotiation.runtime.blocking import run_blocking

        if interpreter := Interpreter.from_environment(learn):
            with closing(interpreter):
                return run_blocking(interpreter.answer(request, place, solve))
    return answer_session(request, place)


def keys_to_trust(own: KeySource | None, others: Iterable[KeySource]) -> Keys:
    """Checking a certificate makes no key."""
    given = [others] if isinstance(others, str | os.PathLike) else others
    keys = [trusted_key(one, Place().at("trust_keys", index)) for index, one in enumerate(given)]
    return [read_public_key(key_path(own)), *keys] if own is not None or key_path(own).exists() else keys
