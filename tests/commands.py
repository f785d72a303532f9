"""The command as a process of its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "reportgen"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals, pipes or scripts")


def process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    return subprocess.run(
        [*COMMAND, *arguments], stdout=stdout, stderr=stderr, encoding="utf-8", env=os.environ | environment
    )


def shell(script):
    if os.name != "posix":
        pytest.skip("it needs a POSIX shell")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(["bash", "-ec", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)


def orders_in(log):
    """The lines that GitHub Actions would obey, even if it skips what is not ASCII."""
    lines = (line.encode("ascii", "ignore").decode() for line in log.splitlines())
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def tries(message):
    """The arguments of each command that a refusal offers."""
    return [shlex.split(line) for line in re.findall(r"(?m)^Try: reportgen (.+)$", message)]
