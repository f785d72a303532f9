"""The command as a process: outputs, exit codes and interruptions."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from commands import COMMAND, posix_only, process
from helpers import BREAST_CANCER, open_pdf, write

import reportgen

GOOD = "y_true,y_pred\n1,1\n0,0\n1,0\n"


def test_defaults_and_the_chart_process_give_what_the_library_gives():
    done = process("compare", *BREAST_CANCER)
    assert done.returncode == 0 and done.stderr == "Wrote report.html and report.json.\n"
    assert "97.9%" in done.stdout and reportgen.load("report.json").verdict.headline in done.stdout
    (scratch := Path("scratch").absolute()).mkdir()
    assert process("render", "report.json", "-o", "report.pdf", TMPDIR=str(scratch)).returncode == 0
    assert not list(scratch.iterdir())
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


@posix_only
def test_progress_shows_on_a_terminal_and_ctrl_c_leaves_no_file():
    os.mkfifo("slow.csv")
    ours, theirs = os.openpty()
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


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_terminated_run_removes_its_temporary_folder(name):
    script = f"""
import os, signal, tempfile, reportgen.cli
def work():
    with tempfile.TemporaryDirectory(dir="."):
        os.kill(os.getpid(), signal.{name})
reportgen.cli._run = work
reportgen.cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr, os.listdir()) == (128 + getattr(signal, name), b"", [])  # noqa: PTH208
