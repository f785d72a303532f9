"""The command as a process of its own."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "reportgen"]


def process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    return subprocess.run(
        [*COMMAND, *arguments], stdout=stdout, stderr=stderr, encoding="utf-8", env=os.environ | environment
    )


def orders_in(log):
    """The lines that GitHub Actions would obey, even if it skips what is not ASCII."""
    lines = (line.encode("ascii", "ignore").decode() for line in log.splitlines())
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]
