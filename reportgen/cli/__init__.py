"""The `reportgen` command."""

import atexit
import gc
import os
import sys

from reportgen.cli.process import Stream, exit_code_of, say, unwind_on_termination
from reportgen.cli.startup import keep_freed_memory, skip_vain_library_searches
from reportgen.errors import OutputError


def main() -> None:
    # A run is short and makes little garbage, while looking for it slows imports and page layout by a quarter.
    gc.disable()
    codes: list[int] = []
    atexit.register(_leave, codes)  # first, so that it runs last
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses BLAS, whose threads are slow to start
    # On macOS and Windows the second process is a new Python, which would import from the user's folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    keep_freed_memory()
    skip_vain_library_searches()
    unwind_on_termination()
    output = Stream(sys.stdout)
    sys.stdout, sys.stderr = output, Stream(sys.stderr)
    code = exit_code_of(_run)
    if output.loss:
        say(f"Error: Cannot write to standard output: {output.loss.strerror}.")
        code = code or OutputError.exit_code
    codes.append(code)
    sys.exit(code)


def _leave(codes: list[int]) -> None:
    """Spares the interpreter taking every module and array apart, which is a twentieth of a small run."""
    for code in codes:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def _run() -> None:
    from reportgen.cli.commands import app

    app(windows_expand_args=False)
