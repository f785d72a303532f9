"""The command as a process: outputs, exit codes and interruptions."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from commands import COMMAND, process
from helpers import BREAST_CANCER, open_pdf, write

import reportgen
from reportgen import pango

GOOD = "y_true,y_pred\n1,1\n0,0\n1,0\n"


def test_defaults_and_the_chart_process_give_what_the_library_gives():
    done = process("compare", *BREAST_CANCER)
    assert done.returncode == 0 and done.stderr == "Wrote report.html and report.json.\n"
    assert "97.9%" in done.stdout and "Too close to call." in done.stdout
    assert process("render", "report.json", "-o", "report.pdf").returncode == 0
    reportgen.compare(BREAST_CANCER).save("own.html", "own.json", "own.pdf")
    for suffix in ("html", "json", "pdf"):
        assert Path(f"own.{suffix}").read_bytes() == Path(f"report.{suffix}").read_bytes()
    assert open_pdf("report.pdf").pages


def test_version_and_help(run):
    assert run("--version").stdout == f"reportgen {reportgen.__version__}\n"
    assert "--score-means" in run("compare --help").stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pyarrow"}),
        (["compare", "--help"], {"numpy", "pyarrow", "rich"}),
        (["compare", *map(str, BREAST_CANCER), "-o", "r.json"], {"pandas", "matplotlib", "weasyprint", "xlsxwriter"}),
    ],
)
def test_nothing_heavy_is_imported_without_need(arguments, unwanted):
    imported = {
        line.rpartition("|")[2].strip() for line in process(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    }
    assert "typer" in imported and not unwanted & imported


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("n.csv", 2, "n.csv: there is no such file. Did you mean 'm.csv'?"),
        ("empty.csv", 2, "empty.csv: there are no rows"),
        ("m.csv --actual ytru", 2, "m.csv: there is no column 'ytru' for --actual. Did you mean 'y_true'?"),
        ("m.csv --require f1>0 --each ytru", 2, "there is no column 'ytru' for --each. Did you mean 'y_true'?"),
        ("m.csv --require f1>0 --each y_true --by x", 2, "there is no column 'x' for --by."),
        ("m.csv --missing maybe", 2, "drop or wrong"),
        ("m.csv --logo m.csv", 2, "PNG, JPEG or SVG"),
        ("m.csv --errors m.csv", 2, "would be overwritten"),
        ("n.csv -o r.docx", 2, "r.docx: the suffix picks the format"),
        ("n.csv -o nowhere/r.html", 3, "there is no folder nowhere"),
        ("n.csv -o folder.html", 3, "it is a folder"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_old_report(run, line, code, words):
    write(GOOD), write("y_true,y_pred\n", "empty.csv"), write("old", "old.json"), Path("folder.html").mkdir()
    before = set(Path().iterdir())
    result = run(f"compare {line} -o old.json")
    assert (result.exit_code, result.stderr.count("\n")) == (code, 1) and words in result.stderr
    assert Path("old.json").read_text() == "old" and set(Path().iterdir()) == before


def test_names_cannot_steer_the_terminal_and_survive_an_ascii_locale():
    file = write("y_true,y_pred\n猫,猫\nb,b\nb,猫\n")
    done = process(
        "compare", f"[bold]x\x1b]0;t\x07={file}", "-o", "r.json", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert done.returncode == 0 and "[bold]x" in done.stdout and "\x1b" not in done.stdout + done.stderr


def test_a_failure_while_writing_replaces_no_file(breast_cancer, monkeypatch):
    write("old", "r.json")
    opened = Path.open

    def full_disk(path, mode="r", *arguments, **options):
        if mode == "xb" and list(Path().glob(".*.tmp")):
            raise OSError(28, "No space left on device")
        return opened(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", full_disk)
    with pytest.raises(reportgen.OutputError, match=r"r\.md: No space"):
        breast_cancer.save("r.json", "r.md")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_progress_shows_on_a_terminal_and_ctrl_c_leaves_no_file():
    os.mkfifo("slow.csv")
    ours, theirs = pty.openpty()
    command = [*COMMAND, "compare", "slow.csv"]
    running = subprocess.Popen(command, stderr=theirs, start_new_session=True, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    with Path("slow.csv").open("w"):
        shown = b""
        while b"Reading the files" not in shown:
            shown += os.read(ours, 4096)
        os.killpg(running.pid, signal.SIGINT)
        assert running.wait(timeout=60) == 130
    assert b"Traceback" not in os.read(ours, 65536) and [path.name for path in Path().iterdir()] == ["slow.csv"]


def test_without_pango_only_the_pdf_fails_and_the_message_gives_the_command():
    # As on a machine without the libraries: neither ctypes nor WeasyPrint's cffi can load them.
    write(
        "import ctypes, cffi\n"
        "def missing(*_, **__): raise OSError('cannot load library')\n"
        "cffi.FFI.dlopen = missing\n"
        "load = ctypes.CDLL\n"
        "ctypes.CDLL = lambda name, *more, **rest: (missing if 'pango' in str(name) else load)(name, *more, **rest)\n",
        "shim/sitecustomize.py",
    )
    assert process("compare", write(GOOD), "-o", "r.html", "-o", "r.md", PYTHONPATH="shim").returncode == 0
    done = process("compare", "m.csv", "-o", "r.pdf", PYTHONPATH="shim")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert (" && ".join(pango.install_steps()) or pango.GUIDE) in done.stderr


@pytest.mark.parametrize(("user", "tools", "code"), [(0, ["apt-get"], 0), (1000, ["apt-get"], 1)])
def test_set_up_installs_pango_where_it_may_and_else_prints_the_command(monkeypatch, capsys, user, tools, code):
    for tool in tools:
        Path(write('#!/bin/sh\necho "$@" >> ran\n', f"bin/{tool}")).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    monkeypatch.setattr(os, "geteuid", lambda: user)
    write("raise OSError('cannot load library')", "shim/weasyprint.py")
    monkeypatch.syspath_prepend("shim")
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    assert pango.install() == code
    said = capsys.readouterr()
    if code:
        assert "sudo apt-get install -y libpango-1.0-0" in said.err and not Path("ran").exists()
    else:
        assert "Installing the system libraries" in said.out and "install -y libpango-1.0-0" in Path("ran").read_text()
        assert Path("ran").read_text().endswith(" ?exact-name(libharfbuzz-subset0)\n")


def test_the_check_for_pango_says_nothing_where_it_is_installed():
    done = subprocess.run([sys.executable, "-m", "reportgen.pango"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_pdf_leaves_no_temporary_folder_behind(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "reportgen", "compare", write("y_true,y_pred\n1,1\n0,0\n1,0\n"), "-o", "r.pdf"]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(scratch)}, check=True, capture_output=True)
    assert Path("r.pdf").exists() and not list(scratch.iterdir())
