"""What runs beside a command: processes for the charts and the PDF, and the progress display."""

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from reportgen.cli.tuning import compilers_hidden
from reportgen.progress import listener

if TYPE_CHECKING:
    from reportgen.renderers.formats import Workers

Prepare = Callable[[], Callable[[Any], Any]]
# Laying out any text makes WeasyPrint parse the types of its C libraries. Gains 6% on 10,000 rows to PDF.
WARM_UP = '<html lang="en"><body>x'


@contextlib.contextmanager
def page_workers(suffixes: Collection[str]) -> Iterator["Workers"]:
    """Import matplotlib and WeasyPrint in processes of their own while the files are read. Threads could not.

    With a second core free, and measured as in `tuning`, the charts' process gains 19% on 10,000 rows to HTML, and the
    PDF's process 5% on 10,000 rows to PDF.
    """
    has_cores = (os.cpu_count() or 1) > 1
    needed = {"draw": (_load_chart_drawer, {".html", ".pdf"}), "print": (_load_pdf_printer, {".pdf"})}
    with contextlib.ExitStack() as stack:
        started = {
            role: stack.enter_context(_worker(prepare))
            for role, (prepare, served) in needed.items()
            if has_cores and served.intersection(suffixes)
        }
        from reportgen.renderers.formats import Workers  # not sooner, so that the processes start first

        yield Workers(**started)


def _load_chart_drawer() -> Callable[[Any], Any]:
    from reportgen.renderers.formats import load_chart_drawer

    return load_chart_drawer()


def _load_pdf_printer() -> Callable[[Any], Any]:
    from reportgen.renderers.pdf import to_pdf

    with compilers_hidden():
        to_pdf(WARM_UP)
    return to_pdf


@contextlib.contextmanager
def _worker(prepare: Prepare) -> Iterator[Callable[[Any], Callable[[], Any]]]:
    """Start a process that prepares itself, and then does one job."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_work, args=(prepare, theirs, ours), daemon=True)
    process.start()
    theirs.close()

    def start(job: Any) -> Callable[[], Any]:
        def wait() -> Any:
            try:
                return ours.recv()
            except (EOFError, OSError):  # it failed; doing the job here shows why
                return prepare()(job)

        with contextlib.suppress(OSError):
            ours.send(job)
        return wait

    try:
        yield start
    finally:
        ours.close()
        process.terminate()  # which lets it remove its temporary files
        process.join()


def _work(prepare: Prepare, connection: Any, other_end: Any) -> None:
    """Run in the worker process: prepare, receive one job, and send back its result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    other_end.close()  # so that the parent's death ends the wait
    with contextlib.suppress(BaseException):
        do = prepare()
        connection.send(do(connection.recv()))


@contextlib.contextmanager
def progress_display() -> Iterator[None]:
    """Show a spinner with the current step, on a terminal only. It leaves nothing behind."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console

    with Console(stderr=True).status("Starting", refresh_per_second=6) as status:
        listener.set(status.update)
        yield
