"""Ways to run the command: in this process, as a process of its own, and from a shell."""

import contextlib
import functools
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
import typer.main
import typer.testing

from reportgen.cli import commands
from reportgen.renderers.formats import IN_PROCESS

COMMAND = [sys.executable, "-m", "reportgen"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals, pipes or scripts")

# Hands a call's folder, arguments and environment to `quick_shell`, and waits for the outcome.
HAND_OVER = """reportgen() {{
  printf '%s\\0' "$PWD" "$@" > {folder}/call
  for _name in $(compgen -e); do printf '%s\\0' "$_name=${{!_name}}"; done > {folder}/environment
  echo >&{socket}; read -r _code <&{socket}
  cat {folder}/stdout; cat {folder}/stderr >&2; return "$_code"
}}
"""
_built_once = functools.cache(typer.main.get_command)


def invoke(*arguments):
    """Run the command in this process, charts and PDF too. Any exception that would be a traceback is raised."""
    with (
        mock.patch.object(typer.testing, "_get_command", _built_once),
        mock.patch.object(commands, "page_workers", lambda _: contextlib.nullcontext(IN_PROCESS)),
    ):
        return typer.testing.CliRunner().invoke(commands.app, [*map(str, arguments)], catch_exceptions=False)


def process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **environment):
    return subprocess.run(
        [*COMMAND, *arguments], stdout=stdout, stderr=stderr, encoding="utf-8", env=os.environ | environment
    )


def _bash(script):
    if os.name != "posix":
        pytest.skip("it needs a POSIX shell")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"args": ["bash", "-ec", script], "env": os.environ | {"PATH": path}}


def shell(script):
    """Run a bash script, in which each `reportgen` is a process of its own."""
    return subprocess.run(**_bash(script), capture_output=True, text=True)


def quick_shell(script):
    """Run a bash script whose `reportgen` calls run in this process, which spares each a second of imports.

    They run one at a time, and cannot read the script's pipes.
    """
    ours, theirs = socket.socketpair()
    with tempfile.TemporaryDirectory() as name, ours, theirs, ours.makefile("rb") as calls:
        folder = Path(name)
        bash = _bash(HAND_OVER.format(folder=shlex.quote(name), socket=theirs.fileno()) + script)
        output, messages = folder / "output", folder / "messages"
        with output.open("wb") as stdout, messages.open("wb") as stderr:
            running = subprocess.Popen(**bash, stdout=stdout, stderr=stderr, pass_fds=[theirs.fileno()])
        theirs.close()
        for _ in calls:
            ours.sendall(b"%d\n" % _answer_call(folder))
        return subprocess.CompletedProcess(
            script, running.wait(), output.read_text("utf-8"), messages.read_text("utf-8")
        )


def _answer_call(folder):
    (directory, *arguments), variables = (
        os.fsdecode((folder / name).read_bytes()).split("\0")[:-1] for name in ("call", "environment")
    )
    with (
        contextlib.chdir(directory),
        mock.patch.dict(os.environ, (pair.split("=", 1) for pair in variables), clear=True),
    ):
        result = invoke(*arguments)
    (folder / "stdout").write_bytes(result.stdout_bytes)
    (folder / "stderr").write_bytes(result.stderr_bytes)
    return result.exit_code


def orders_in(log):
    """The lines that GitHub Actions would obey, even if it skips what is not ASCII."""
    lines = (line.encode("ascii", "ignore").decode() for line in log.splitlines())
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def tries(message):
    """The arguments of each command that a refusal offers."""
    return [shlex.split(line) for line in re.findall(r"(?m)^Try: reportgen (.+)$", message)]
