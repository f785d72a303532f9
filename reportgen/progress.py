"""How far a long run is. The work says so here, and only a command on a terminal listens."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def announce(step: str) -> None:
    if show := listener.get():
        show(step)


def counting(step: str, total: int) -> Callable[[], None]:
    """Returns what to call as each item is done, from any thread."""
    show, done = listener.get() if step else None, itertools.count()

    def tick() -> None:
        if show:
            show(f"{step}: {next(done):,} of {total:,} done")

    tick()
    return tick


def each(step: str, items: Sequence[T]) -> Iterator[T]:
    tick = counting(step, len(items))
    for item in items:
        yield item
        tick()
