"""Gives one negotiator the process's random generators to itself, since NegMAS negotiators draw from the global ones.

While it is entered, every draw follows from the seed. Afterwards the generators are as they were before.
"""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from numpy.random import MT19937, mtrand

_LOCK = threading.RLock()


class _Descendant(Random):
    """Stands in for `random.Random`, which would seed itself from the system."""

    def __init__(self, x: Any = None) -> None:
        super().__init__(random.getrandbits(64) if x is None else x)


class Chance:
    def __init__(self, seed: int) -> None:
        self._python = Random(seed).getstate()
        self._numpy = MT19937(seed)

    @contextmanager
    def lent(self) -> Iterator[None]:
        with _LOCK:
            python, numpy, kind = random.getstate(), mtrand.get_bit_generator(), random.Random
            random.setstate(self._python)
            mtrand.set_bit_generator(self._numpy)
            vars(random)["Random"] = _Descendant
            try:
                yield
            finally:
                vars(random)["Random"] = kind
                self._python = random.getstate()
                random.setstate(python)
                mtrand.set_bit_generator(numpy)
