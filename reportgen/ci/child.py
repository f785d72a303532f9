"""reportgen in a process of its own, so that even a crash or a lack of memory can end in a comment."""

import subprocess
import sys
from dataclasses import dataclass

from reportgen.errors import FAULT

GRACE = 2  # seconds; GitHub gives a cancelled step 7.5


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str
    messages: str

    @property
    def reason(self) -> str:
        said = [line.removeprefix("Error: ") for line in self.messages.splitlines() if line.startswith("Error: ")]
        return said[-1] if said else "reportgen was stopped, perhaps for lack of memory or time."

    def show(self) -> None:
        print(self.output, end="")
        print(self.messages, end="", file=sys.stderr)


def run_reportgen(*arguments: str, deadline: float | None = None) -> Finished:
    # Either flag keeps the request's own files off the import path.
    command = [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", "reportgen", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace") as child:
        try:
            output, messages = child.communicate(timeout=deadline)
        except subprocess.TimeoutExpired:
            return Finished(FAULT, "", "")
        finally:
            _stop(child)
    # Python itself gives 1 where it cannot start.
    is_ours = child.returncode in (0, 2, 3) or (child.returncode == 1 and output)
    return Finished(child.returncode if is_ours else FAULT, output, messages)


def _stop(child: subprocess.Popen[str]) -> None:
    """End the child if it still runs. It is asked first, so that it leaves no file half written."""
    child.terminate()
    try:
        child.wait(GRACE)
    except subprocess.TimeoutExpired:
        child.kill()
