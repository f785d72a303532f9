"""The signals that ask a process to stop."""

import contextlib
import signal
import threading
from collections.abc import Iterator

TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and `kill` until the block ends. Only the main thread can, and only it is interrupted."""
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    # A handler that was not set from Python is None here, and could not be put back.
    numbers = [number for number in (signal.SIGINT, *TERMINATIONS) if is_main and signal.getsignal(number) is not None]
    handlers = {number: signal.signal(number, lambda own, _: received.append(own)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
