"""The `reportgen` command."""

import os
import sys

from reportgen.cli.process import SafeStream, exit_code_of, say, unwind_on_termination
from reportgen.cli.tuning import skip_teardown, tune_process
from reportgen.errors import OutputError


def main() -> None:
    """Set up the process, run the command, and exit with its code."""
    tune_process()
    codes: list[int] = []
    skip_teardown(codes)  # before any library registers an exit handler
    # On macOS and Windows the second process is a new Python, which would import from the user's folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    unwind_on_termination()
    output = SafeStream(sys.stdout)
    sys.stdout, sys.stderr = output, SafeStream(sys.stderr)
    code = exit_code_of(_run)
    if output.write_error:
        say(f"Error: Cannot write to standard output: {output.write_error.strerror}.")
        code = code or OutputError.exit_code
    codes.append(code)
    sys.exit(code)


def _run() -> None:
    from reportgen.cli.commands import app

    app(windows_expand_args=False)
