"""An output replaces nothing but an earlier output, and the outputs of a run arrive together or not at all."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from commands import posix_only
from helpers import refusal, write

import reportgen
from reportgen import outputs

ROWS = "y_true,y_pred\n1,1\n0,0\n1,0\n"
LOGO = '<svg xmlns="http://www.w3.org/2000/svg"/>'


@pytest.fixture(autouse=True)
def inputs(saved):
    write(ROWS), write(LOGO, "logo.svg"), Path("table").mkdir()
    pd.read_csv("m.csv").to_parquet("table/part.parquet")


@posix_only
@pytest.mark.parametrize("line", ["compare m.csv -o", "render report.json -o"])
def test_a_fifo_stays_a_fifo(run, line):
    os.mkfifo("pipe.md")
    Path("link.md").symlink_to("pipe.md")
    for name in ("pipe.md", "link.md"):
        result = run(line, name)
        assert result.exit_code == 3 and "a pipe or a device" in result.stderr and Path("pipe.md").is_fifo()


@pytest.mark.parametrize(
    ("line", "link", "source"),
    [
        ("compare m.csv -o", "r.json", "m.csv"),
        ("compare table -o", "r.json", "table/part.parquet"),
        ("compare table -o r.json --errors", "e.csv", "table/part.parquet"),
        ("compare m.csv --logo logo.svg -o", "r.html", "logo.svg"),
        ("render report.json --logo logo.svg -o", "r.html", "logo.svg"),
        ("render report.json -o", "r.md", "report.json"),
        ("email report.json --no-pdf --save", "d.eml", "report.json"),
        ("email report.json --no-pdf --logo logo.svg --save", "d.eml", "logo.svg"),
    ],
)
def test_an_input_behind_a_link_is_kept(run, line, link, source):
    before = Path(source).read_bytes()
    Path(link).symlink_to(source)
    result = run(line, link)
    assert result.exit_code == 2 and "would be overwritten" in result.stderr and Path(source).read_bytes() == before


def test_an_opened_report_is_replaced_only_by_json():
    Path("r.md").symlink_to("report.json")
    with refusal("are the same file"):
        reportgen.load("report.json").save("r.md")
    reportgen.load("report.json").save("report.json", title="Again")
    assert reportgen.load("report.json").results.title == "Again"


def test_two_formats_cannot_share_a_file(run):
    Path("r.md").symlink_to("r.json")
    assert "are the same file" in run("compare m.csv -o r.json -o r.md").stderr


def test_a_link_to_itself_cannot_be_written(run):
    Path("r.md").symlink_to("r.md")
    assert run("compare m.csv -o r.md").exit_code == 3


@pytest.mark.parametrize("line", ["compare m.csv", "render report.json"])
@pytest.mark.parametrize("name", ["report.html", "parts/foot.html", "report.md"])
def test_a_template_in_use_is_kept(run, line, name):
    page = '{% extends "builtin/report.html" %}{% block footer %}{% include "parts/foot.html" %}{% endblock %}'
    write(page, "own/report.html"), write("Internal", "own/parts/foot.html")
    result = run(f"{line} --templates own -o own/{name}")
    assert result.exit_code == 2 and "would be overwritten" in result.stderr
    assert Path("own/report.html").read_text() == page and not Path("own/report.md").exists()


def test_the_library_keeps_templates_and_may_write_beside_them():
    write("Rows: {{ report.rows }}", "own/report.md")
    report = reportgen.compare("m.csv", templates="own")
    with refusal("would be overwritten"):
        report.save("own/report.md")
    report.save("own/out.md"), report.save("own/out.md")
    assert Path("own/out.md").read_text() == "Rows: 3"


NAMES = ("r.json", "r.html", "r.md")
OLD, NEW = dict.fromkeys(NAMES, "old"), dict.fromkeys(NAMES, "new")
WRITE_ALL = f"""
import os, signal, sys
from pathlib import Path
from reportgen import outputs
{{}}
outputs.write_all({{{{Path("out", name): b"new" for name in {NAMES}}}}})
"""


def old_outputs(folder="out"):
    return [Path(write(text, f"{folder}/{name}")) for name, text in OLD.items()]


def left(folder="out"):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def write_in_a_process(preparation):
    old_outputs()
    return subprocess.run([sys.executable, "-c", WRITE_ALL.format(preparation)], capture_output=True, text=True)


def signal_at(event, count, name):
    """The code that signals its own process just before the `count`th audit event of this kind."""
    return (
        f"seen = []; sys.addaudithook(lambda event, _: event == {event!r} and not seen.append(1)"
        f" and len(seen) == {count} and os.kill(os.getpid(), signal.{name}))"
    )


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(("event", "count"), [("os.chmod", 2), ("os.rename", 4)])
def test_a_signal_waits_until_every_file_is_in_place(name, event, count):
    assert write_in_a_process(signal_at(event, count, name)).returncode < 0 and left() == NEW


@posix_only
def test_a_kill_while_writing_leaves_nothing():
    if not (unnamed := outputs._open_unnamed(Path())):
        pytest.skip("this file system has no unnamed files")
    unnamed.close()
    assert write_in_a_process(signal_at("os.chmod", 3, "SIGKILL")).returncode == -9 and left() == OLD


@posix_only
def test_a_kill_between_renames_mixes_no_old_with_new_and_loses_none():
    for count in itertools.count(1):
        code, files = write_in_a_process(signal_at("os.rename", count, "SIGKILL")).returncode, left()
        assert len({files[name] for name in NAMES if name in files}) <= 1
        assert len(NAMES) in (list(files.values()).count("old"), [files.get(name) for name in NAMES].count("new"))
        if code == 0:
            break
        for name in files:
            Path("out", name).unlink()
    assert count > len(NAMES) and files == NEW


@posix_only
@pytest.mark.parametrize("system", ["", "vars(os).pop('O_TMPFILE', None)"])
def test_a_full_disk_replaces_no_file(system):
    done = write_in_a_process(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2)); {system}")
    assert "OutputError: Cannot write out/r.json: File too large" in done.stderr.splitlines()[-1] and left() == OLD


@posix_only
@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_replaced_file_keeps_its_mode_and_a_new_one_gets_the_usual(monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    paths = old_outputs()
    paths[1].chmod(0o600), paths[2].unlink()
    outputs.write_all(dict.fromkeys(paths, b"new"))
    usual = Path("m.csv").stat().st_mode
    assert left() == NEW and [path.stat().st_mode for path in paths] == [usual, 0o100600, usual]


@pytest.fixture
def hold_open(monkeypatch):
    """As on Windows, where a file that a program has open cannot be renamed or replaced, and often not written."""

    def hold(name, *methods):
        def refusing(method):
            def call(path, other="r", *more, **options):
                if name in (path.name, Path(other).name) and other not in ("r", "rb"):
                    raise PermissionError(13, "Access is denied")
                return method(path, other, *more, **options)

            return call

        monkeypatch.setattr(outputs, "LOCKS_OPEN_FILES", True)
        for method in methods:
            monkeypatch.setattr(Path, method, refusing(getattr(Path, method)))

    return hold


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_open_elsewhere_leaves_all_as_they_were(hold_open, name):
    paths = old_outputs()
    hold_open(name, "replace")
    with pytest.raises(reportgen.OutputError, match=f"{name}: Access is denied. If it is open .* close it"):
        outputs.write_all(dict.fromkeys(paths, b"new"))
    assert left() == OLD


@pytest.mark.parametrize("failing", range(2 * len(NAMES)))
def test_any_rename_that_fails_leaves_all_as_they_were(monkeypatch, failing):
    paths, calls, replace = old_outputs(), itertools.count(), Path.replace

    def unreliable(path, target):
        if next(calls) == failing:
            raise OSError(5, "Input/output error")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", unreliable)
    with pytest.raises(reportgen.OutputError, match="Input/output error"):
        outputs.write_all(dict.fromkeys(paths, b"new"))
    assert left() == OLD


def test_a_file_that_is_open_elsewhere_is_named_before_the_work(run, hold_open):
    write("old", "r.xlsx"), hold_open("r.xlsx", "open")
    result = run("compare absent.csv -o r.xlsx")
    assert result.exit_code == 3 and "close it" in result.stderr
