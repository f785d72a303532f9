"""The `reportgen` command."""

import gc
import os
import sys

from reportgen.cli.exits import exit_code_of, say
from reportgen.cli.startup import keep_freed_memory
from reportgen.cli.streams import Stream
from reportgen.errors import OutputError


def main() -> None:
    # A run is short and makes little garbage, while looking for it slows imports and page layout by a quarter.
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses BLAS, whose threads are slow to start
    keep_freed_memory()
    output = Stream(sys.stdout)
    sys.stdout, sys.stderr = output, Stream(sys.stderr)
    code = exit_code_of(_run)
    if output.loss:
        say(f"Error: Cannot write to standard output: {output.loss.strerror}.")
        code = code or OutputError.exit_code
    gc.freeze()  # spares the interpreter a last search as it exits
    sys.exit(code)


def _run() -> None:
    from reportgen.cli.commands import app

    app()
