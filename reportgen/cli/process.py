"""How the command's process meets its caller: exit codes, signals and the standard streams.

CI reads exit code 1 as a verdict on a model, so nothing but the gate may give it. Stdout and stderr never raise, lose
no character, and give a CI runner no workflow commands.
"""

import errno
import io
import os
import re
import signal
import sys
from collections.abc import Callable
from typing import TextIO

from reportgen.errors import GATE_NOT_PASSED, INTERNAL_ERROR
from reportgen.formatting import printable
from reportgen.outputs import TERMINATION_SIGNALS

INTERRUPTED = 130

# GitHub Actions obeys a line that starts with "::" or holds "##[". It may skip characters that do not show, so any
# but plain ASCII are allowed for, and the cure is a real space.
_WORKFLOW_COMMAND = re.compile(
    r"""
      (?<![^\r\n]) [^!-~\r\n]*+ : (?=[^ -~\r\n]*+ :)
    | \# [^ -~\r\n]*+ \# (?=[^ -~\r\n]*+ \[)
    """,
    re.VERBOSE,
)


class GateNotPassed(SystemExit):
    """The exit of a command whose gate did not pass, and the only way to exit code 1."""

    def __init__(self) -> None:
        super().__init__(GATE_NOT_PASSED)


def unwind_on_termination() -> None:
    """Make `kill` and a closed terminal end the run as Ctrl-C does, so that its temporary files are removed."""
    for number in TERMINATION_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores one on purpose
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def exit_code_of(command: Callable[[], object]) -> int:
    """Run a command and return its exit code. An unforeseen error, or a stray exit with 1, is reported as a fault."""
    try:
        command()
    except GateNotPassed:
        return GATE_NOT_PASSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        code = stop.code or 0
        return code if isinstance(code, int) and code != GATE_NOT_PASSED else _report_fault(stop)
    except BaseException as error:  # a panic in a Rust library is no Exception
        return _report_fault(error)
    return 0


def _report_fault(error: BaseException) -> int:
    """Print the traceback of an unforeseen error, and return the exit code for a fault."""
    import traceback

    traceback.print_exception(error)
    say("Error: reportgen failed in a way that it did not foresee. Please report it, with the traceback from the log.")
    return INTERNAL_ERROR


def say(message: str) -> None:
    """Print a message to stderr, with its unprintable characters made harmless."""
    print(printable(message), file=sys.stderr)


class SafeStream(io.TextIOWrapper):
    """A replacement for stdout or stderr that never raises, and defuses the workflow commands of GitHub Actions.

    After a failure it drops what it is given, so that the run can finish.
    """

    def __init__(self, standard: TextIO | None) -> None:
        # Python gives None for a stream that the caller closed. The old one is kept, or it would close the buffer.
        self._standard = standard or open(os.devnull, "w")  # noqa: PTH123, SIM115
        self.write_error: OSError | None = None
        # Files and pipes would get the local code page on Windows.
        encoding = self._standard.encoding if self._standard.isatty() else "utf-8"
        super().__init__(self._standard.buffer, encoding, "backslashreplace")

    def write(self, text: str) -> int:
        """Write and flush the text. A failure other than a closed pipe is kept in `write_error`."""
        try:
            super().write(_WORKFLOW_COMMAND.sub(r"\g<0> ", text))
            self.flush()
        except OSError as error:
            # A reader that leaves early, as `head` does, has all that it wants. Windows reports that as EINVAL.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                self.write_error = error
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
        return len(text)
