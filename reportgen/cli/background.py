"""What runs beside a command: a second process for the charts, and the progress display."""

import contextlib
import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from reportgen.progress import listener

if TYPE_CHECKING:
    from reportgen.charts.drawing import ChartRequest, Drawings
    from reportgen.renderers.formats import Draw


@contextlib.contextmanager
def chart_process(is_needed: bool) -> Iterator["Draw | None"]:
    """Imports matplotlib while the files are read, and draws while WeasyPrint is imported. Threads could do neither."""
    if not is_needed or (os.cpu_count() or 1) < 2:
        yield None
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_draw_on_request, args=(theirs, ours), daemon=True)
    process.start()
    theirs.close()

    def draw(request: "ChartRequest") -> Callable[[], list["Drawings"]]:
        def wait() -> list["Drawings"]:
            from reportgen.renderers.formats import draw_here

            try:
                drawings: list[Drawings] = ours.recv()
            except (EOFError, OSError):  # it failed; drawing here shows why
                return draw_here(request)()
            return drawings

        with contextlib.suppress(OSError):
            ours.send(request)
        return wait

    try:
        yield draw
    finally:
        process.kill()
        process.join()


def _draw_on_request(connection: Any, other_end: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()  # so that the parent's death ends the wait
    with contextlib.suppress(Exception):
        from reportgen.charts.backend import import_matplotlib

        import_matplotlib()
        importlib.import_module("reportgen.charts.gallery")  # before the wait
        from reportgen.renderers.formats import draw_here

        connection.send(draw_here(connection.recv())())


@contextlib.contextmanager
def progress_display() -> Iterator[None]:
    """A spinner with the current step, on a terminal only. It leaves nothing behind."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status("Starting", refresh_per_second=6) as status:
        listener.set(status.update)
        yield
