"""Exit codes. CI reads 1 as a verdict on a model, so nothing but the gate may give it."""

import signal
import sys
from collections.abc import Callable

from reportgen.errors import FAULT, GATE_NOT_PASSED
from reportgen.formatting import printable
from reportgen.signals import TERMINATIONS

INTERRUPTED = 130


class GateNotPassed(SystemExit):
    def __init__(self) -> None:
        super().__init__(GATE_NOT_PASSED)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def unwind_on_termination() -> None:
    """Make `kill` and a closed terminal end the run as Ctrl-C does, so that its temporary files are removed."""
    for number in TERMINATIONS:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores one on purpose
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def exit_code_of(command: Callable[[], object]) -> int:
    try:
        command()
    except GateNotPassed:
        return GATE_NOT_PASSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        code = stop.code or 0
        return code if isinstance(code, int) and code != GATE_NOT_PASSED else _fault(stop)
    except BaseException as error:  # a panic in a Rust library is no Exception
        return _fault(error)
    return 0


def _fault(error: BaseException) -> int:
    import traceback

    traceback.print_exception(error)
    say("Error: reportgen failed in a way that it did not foresee. Please report it, with the traceback from the log.")
    return FAULT
