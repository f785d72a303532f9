"""reportgen in a process of its own, so that even a crash or a lack of memory can end in a comment."""

import subprocess
import sys
from dataclasses import dataclass

from reportgen.errors import FAULT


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
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=deadline)
    except subprocess.TimeoutExpired:
        return Finished(FAULT, "", "")
    # Python itself gives 1 where it cannot start.
    is_ours = done.returncode in (0, 2, 3) or (done.returncode == 1 and done.stdout)
    return Finished(done.returncode if is_ours else FAULT, done.stdout, done.stderr)
