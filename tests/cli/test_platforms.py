"""What differs on Windows and macOS, tested on any system by giving the code their facts."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.core
from helpers import write

import reportgen
from reportgen import cli
from reportgen.cli import parameters

ROWS = "y_true,y_pred\n1,1\n0,0\n1,0\n"


@pytest.fixture
def type_on_windows(monkeypatch, tmp_path):
    """Runs the command with arguments that no shell has expanded."""
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(parameters, "SHELL_EXPANDS", False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["reportgen", *arguments])
        return cli.exit_code_of(cli._run)

    return run


@pytest.mark.parametrize("title", [".*", "~", "$HOME costs $$, 100%% of %OS%"])
def test_windows_leaves_text_as_typed(type_on_windows, title):
    write("", ".gitignore")
    assert type_on_windows("compare", write(ROWS), "--title", title, "-o", "r.json") == 0
    assert reportgen.load("r.json").results.title == title


@pytest.mark.parametrize(
    ("files", "models"),
    [(["~/?.csv"], ["a", "b", "c"]), (["home/[b].csv"], ["[b]"]), (["x=home/a.csv", "home/c*"], ["x", "c"])],
)
def test_windows_expands_files(type_on_windows, files, models):
    for name in ("c", "a", "b", "[b]"):
        write(ROWS, f"home/{name}.csv")
    assert type_on_windows("compare", *files, "-o", "~/r.json", "--errors", "~/wrong.csv") == 0
    assert [model.name for model in reportgen.load("home/r.json").results.models] == models
    assert Path("home/wrong.csv").exists()


def test_a_pattern_that_matches_nothing_is_named(type_on_windows, capsys):
    assert type_on_windows("compare", "*.tsv") == 2 and "*.tsv: there is no such file" in capsys.readouterr().err


def test_a_spawned_chart_process_imports_nothing_from_the_users_folder():
    write("open('imported', 'w')", "select.py")
    script = """
import multiprocessing, os, reportgen.cli
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    os.cpu_count = lambda: 2
    reportgen.cli.main()
"""
    command = [sys.executable, write(script, "bin/command.py")]
    done = subprocess.run([*command, "compare", write(ROWS), "-o", "r.html"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "Traceback" not in done.stderr and not Path("imported").exists()
