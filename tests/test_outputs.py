"""An output replaces nothing but an earlier output."""

import os
from pathlib import Path

import pandas as pd
import pytest
from helpers import refusal, write

import reportgen

ROWS = "y_true,y_pred\n1,1\n0,0\n1,0\n"
LOGO = '<svg xmlns="http://www.w3.org/2000/svg"/>'


@pytest.fixture(autouse=True)
def inputs(saved):
    write(ROWS), write(LOGO, "logo.svg"), Path("table").mkdir()
    pd.read_csv("m.csv").to_parquet("table/part.parquet")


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
