"""Plays matches on a Dask cluster whose workers have this package, but none of the user's files.

Scenarios travel already built, and the user's own code travels by value. A task plays in a child process as a local
worker does, so a strategy cannot kill a Dask worker. Dask plays again whatever a lost worker held.
"""

import functools
import io
import itertools
import pickle
import sys
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib import import_module
from typing import Any

from fipa_negotiation.errors import InputError, NegotiationError, NegotiationWarning, UnavailableError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.lab.fingerprint import Survey, code_in, own_source
from fipa_negotiation.lab.match import Match, Programme, Record
from fipa_negotiation.lab.workers import Batches, play_forked

with needs_extra("dask", "playing on a cluster"):
    cloudpickle: Any = import_module("cloudpickle")  # Neither has type annotations throughout.
    distributed: Any = import_module("distributed")

_CONNECT_SECONDS, _TICK, _PATIENCE = 10, 0.1, 10.0
_MOST_IN_A_TASK = 100
_CACHED = type(functools.cache(len))


def play_on_cluster(programme: Programme, matches: Sequence[Match], address: str) -> Batches:
    needed = dict.fromkeys(match.scenario for match in matches)
    parcels = {index: _pack(replace(programme, scenarios={index: programme.scenarios[index]})) for index in needed}
    with closing(_connect(address)) as client:
        threads, run = max(sum(client.nthreads().values()), 1), uuid.uuid4().hex
        # As tasks and not as scattered data, which would be lost with the worker that held it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = {
                index: client.submit(bytes, parcel, key=f"scenario-{run}-{index}") for index, parcel in parcels.items()
            }
        size = min(len(matches) // (8 * threads) + 1, _MOST_IN_A_TASK)
        tasks = distributed.as_completed(loop=client.loop)
        for number, chunk in enumerate(_chunks(matches, size)):
            tasks.add(client.submit(_play, _edition(), sent[chunk[0].scenario], chunk, key=f"matches-{run}-{number}"))
        yield from _collect(client, tasks, address)


def _connect(address: str) -> Any:
    try:
        if not address.strip():  # Dask would start a cluster of its own.
            raise ValueError("it is empty")
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, AttributeError) as error:
        fix = "Give the address that the scheduler prints, like tcp://HOST:8786."
        raise InputError("bad-value", f"this is no Dask address ({error})", fix, field="scheduler") from None
    except OSError:
        fix = "Start one with `dask scheduler`, and give the address that it prints."
        raise UnavailableError("no-scheduler", f"no Dask scheduler answers at {address}", fix) from None


def _chunks(matches: Sequence[Match], size: int) -> Iterator[list[Match]]:
    for _, group in itertools.groupby(matches, lambda match: match.scenario):
        while chunk := list(itertools.islice(group, size)):
            yield chunk


def _collect(client: Any, tasks: Any, address: str) -> Batches:
    heard, warned = time.monotonic(), False
    while not tasks.is_empty():
        try:
            if ready := tasks.next_batch(block=False):
                heard = time.monotonic()
            elif not warned and time.monotonic() - heard > _PATIENCE:
                if warned := not client.nthreads():
                    text = f"the cluster at {address} has no workers. Waiting for one: `dask worker {address}`."
                    warnings.warn(text, NegotiationWarning, stacklevel=2)
                heard = time.monotonic()
            for task in ready:
                yield task.result()
                task.release()
        except NegotiationError:
            raise
        except Exception as error:
            cause = f"the Dask cluster failed with {type(error).__name__}: {error}".splitlines()[0].rstrip(". ")
            fix = "Check that it runs and that its workers have this package. Then resume in the same folder."
            raise UnavailableError("cluster-failed", cause, fix) from None
        if not ready:
            time.sleep(_TICK)
            yield []


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED):  # It would go by name, which only this process can look up.
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def _pack(programme: Programme) -> bytes:
    (scenario,) = programme.scenarios.values()
    modules = Survey([code_in(scenario), [plugin.make for plugin in programme.strategies]]).own_modules
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(parcel := io.BytesIO()).dump(programme)
        except Exception as error:
            cause = f"{scenario.name} or one of its strategies cannot be sent to a cluster ({error})"
            fix = "Open files, locks and connections inside the strategy's methods, or play without a scheduler."
            raise InputError("bad-plugin", cause, fix) from None
    return parcel.getvalue()


def _edition() -> str:
    """The Python and the source of this package. Compiled code and results both depend on them."""
    return f"Python {sys.version_info.major}.{sys.version_info.minor} with source {own_source()}"


def _play(edition: str, parcel: bytes, matches: list[Match]) -> list[Record]:
    if edition != _edition():
        cause = f"a Dask worker runs fipa-negotiation on {_edition()}, and this is {edition}"
        raise UnavailableError("cluster-differs", cause, "Install the same versions there, and restart the worker.")
    return [record for batch in play_forked(pickle.loads(parcel), matches, 1) for record in batch]
