"""Exit 1 means the gate and nothing else."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import COMMAND, posix_only, process
from helpers import write

ROWS = "y_true,y_pred\n1,1\n0,0\n1,0\n"
COMPARE = ["compare", "m.csv", "-o", "r.json"]
FAILING = [*COMPARE, "--require", "accuracy>=0.9"]
JUPYTER = "module://matplotlib_inline.backend_inline"


@pytest.fixture(autouse=True)
def predictions():
    write(ROWS)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def full_disk():
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    with Path("/dev/full").open("w") as device:
        yield device


@pytest.mark.parametrize(("arguments", "code"), [(COMPARE, 0), (FAILING, 1), (["--help"], 0), (["metrics"], 0)])
def test_a_closed_pipe_changes_no_exit_code(closed_pipe, arguments, code):
    done = process(*arguments, stdout=closed_pipe)
    assert done.returncode == code and "Error" not in done.stderr


@pytest.mark.parametrize(("arguments", "code"), [(COMPARE, 3), (FAILING, 1), (["--version"], 3)])
def test_a_full_stdout_is_a_failure_to_write(full_disk, arguments, code):
    done = process(*arguments, stdout=full_disk)
    assert done.returncode == code and done.stderr.endswith("standard output: No space left on device.\n")


@pytest.mark.parametrize(("arguments", "code"), [(COMPARE, 0), (["compare", "absent.csv"], 2), (["--nothing"], 2)])
def test_a_full_stderr_changes_no_exit_code(full_disk, arguments, code):
    assert process(*arguments, stderr=full_disk).returncode == code


@posix_only
def test_a_run_needs_no_streams_at_all():
    assert subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *COMMAND, *COMPARE]).returncode == 0
    assert Path("r.json").read_text().startswith('{"format"')


@pytest.mark.parametrize("failure", ["KeyError('k')", "EOFError()", "SystemExit(1)", "SystemExit('text')"])
def test_what_nobody_foresaw_gives_4(failure):
    write(f"raise {failure}", "shim/numpy.py")
    done = process(*COMPARE, PYTHONPATH="shim")
    assert done.returncode == 4 and "numpy.py" in done.stderr and "Please report it" in done.stderr


def test_a_broken_installation_gives_4():
    write("raise ImportError('half installed')", "shim/typer.py")
    assert process("--version", PYTHONPATH="shim").returncode == 4


def test_charts_are_drawn_whatever_backend_is_named():
    assert process(*COMPARE, "-o", "r.html", MPLBACKEND=JUPYTER).returncode == 0
    assert process("email", "r.json", "--no-pdf", "--save", "d.eml", MPLBACKEND="no-such-backend").returncode == 0
    assert "<svg" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("backend", "kept"), [("svg", "svg"), ("no-such-backend", "None")])
def test_the_library_leaves_a_notebook_its_backend(backend, kept):
    script = (
        "import os, reportgen; reportgen.compare('m.csv').save('r.html');"
        "import matplotlib; print(os.environ['MPLBACKEND'], matplotlib.get_backend(auto_select=False))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"MPLBACKEND": backend})
    assert shown.decode().split() == [backend, kept]
