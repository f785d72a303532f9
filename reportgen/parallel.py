"""Threads for work that NumPy and Arrow do outside the global interpreter lock (GIL)."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from reportgen import progress

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 4  # each thread holds a few arrays as long as the test set
MIN_VALUES = 50_000  # below this, threads cost more than they save


def in_parallel(function: Callable[[T], R], items: Sequence[T], values: int = MIN_VALUES, step: str = "") -> list[R]:
    """Return the function's result for each item, in order, using threads where the work is large enough.

    `values` is about how many numbers one call works through. `step` names the work in the progress display.
    """
    tick = progress.start_counter(step, len(items))

    def counted(item: T) -> R:
        result = function(item)
        tick()
        return result

    cores = os.cpu_count() or 1
    if len(items) < 2 or cores < 2 or values < MIN_VALUES:
        return [counted(item) for item in items]
    # One thread more than cores: three models on two cores then take one and a half turns, not two.
    pool = ThreadPoolExecutor(min(len(items), cores + (len(items) == cores + 1), MAX_THREADS))
    try:
        return list(pool.map(counted, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class lazy(Generic[R]):
    """A cached property without a lock.

    In Python 3.11, `functools.cached_property` has one lock for all instances, which would make threads take turns.
    """

    def __init__(self, compute: Callable[[Any], R]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type) -> R:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
