"""Progress messages of a long run. The work reports here, and only a command on a terminal listens."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def announce(step: str) -> None:
    """Tell the listener, if there is one, which step has begun."""
    if show := listener.get():
        show(step)


def start_counter(step: str, total: int) -> Callable[[], None]:
    """Start counting a step's items, and return the function to call, from any thread, as each is done.

    A step without a name is not shown.
    """
    show, done = listener.get() if step else None, itertools.count()

    def tick() -> None:
        if show:
            show(f"{step}: {next(done):,} of {total:,} done")

    tick()
    return tick


def track(step: str, items: Sequence[T]) -> Iterator[T]:
    """Yield the items, and report progress as each is done."""
    tick = start_counter(step, len(items))
    for item in items:
        yield item
        tick()
