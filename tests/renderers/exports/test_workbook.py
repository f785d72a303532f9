"""The workbook, as openpyxl and LibreOffice read it."""

import csv
import itertools
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import refusal, write
from kinds import MAKERS, made
from msgspec.structs import replace
from series import report_on

import reportgen
from reportgen.renderers.exports import sheet, workbook

TRICKY = [
    "007",
    "=1+1",
    "{=1+1}",
    "#N/A",
    "http://example.org",
    "1e5",
    "true",
    "@SUM(A1)",
    "<r><t>x</t></r>",
    "_x0041_",
]


def opened(report, **options):
    report.save("r.xlsx", **options)
    return openpyxl.load_workbook("r.xlsx")


def rows_of(cells):
    return [list(row) for row in cells.iter_rows(values_only=True) if any(own is not None for own in row)]


def tricky_report():
    truth = np.repeat(TRICKY, 6)
    cases = {"y_true": truth, "=kind": np.tile(["=A1", "0012"], 30)}
    models = {"=cmd|x": cases | {"y_pred": truth}, "0.50": cases | {"y_pred": np.roll(truth, 1)}}
    return reportgen.compare(models, classes=TRICKY, by="=kind", title='=HYPERLINK("http://example.org")')


@pytest.mark.parametrize("kind", MAKERS)
def test_every_kind_of_report_has_its_verdict_and_its_numbers(kind):
    report = made(kind)
    book = opened(report)
    assert book.sheetnames[0] == "Summary" and report.verdict.headline in [row[0] for row in rows_of(book["Summary"])]
    for name in {"metrics", "comparisons", "classes", "slices", "gaps", "runs", "folds", "cut_offs", "thresholds"}:
        frame, title = report.to_frame(name), name.replace("_", "-").capitalize()
        assert (title in book) == bool(len(frame))
        if len(frame):
            wanted = frame.select_dtypes("number").to_numpy(float).ravel()
            found = [
                cell.value for row in book[title] for cell in row if cell.data_type == "n" and cell.value is not None
            ]
            assert found == pytest.approx(wanted[~np.isnan(wanted)].tolist(), rel=1e-14)
            assert book[title].freeze_panes.endswith("2") and book[title].auto_filter.ref


@pytest.mark.parametrize("rows", ["actual", "predicted"])
def test_matrices_are_grids_with_totals(rows):
    truth = list("aaaabbb") * 3
    models = {
        "plain": {"y_true": truth, "y_pred": list("aaabbbb") * 3},
        "odd": {"y_true": truth, "y_pred": [*truth[:-1], "no idea"]},
    }
    found = rows_of(opened(reportgen.compare(models), rows=rows)["Matrices"])
    if rows == "actual":
        assert found[1:5] == [
            ["Model", "Actual", "a", "b", "(other)", "Total"],
            ["plain", "a", 9, 3, 0, 12],
            ["plain", "b", 0, 9, 0, 9],
            ["plain", "Total", 9, 12, 0, 21],
        ]
        assert found[-1] == ["odd", "Total", 12, 8, 1, 21]
    else:
        assert found[1:3] == [["Model", "Predicted", "a", "b", "Total"], ["plain", "a", 9, 0, 9]]
        assert found[-2:] == [["odd", "(other)", 0, 1, 1], ["odd", "Total", 12, 9, 21]]


def test_five_thousand_classes_are_all_there():
    truth = np.arange(10_000) % 5_000
    report = reportgen.compare({"y_true": truth, "y_pred": np.where(np.arange(10_000) < 100, truth + 1, truth)})
    report.save("r.xlsx")
    found = pd.read_excel("r.xlsx", ["Classes", "Matrices"], engine="openpyxl")
    assert found["Classes"].Recall.tolist() == [0.5] * 100 + [1] * 4_900
    assert (len(found["Matrices"]), found["Matrices"].Cases.sum()) == (5_100, 10_000)


def test_users_text_stays_text():
    book = opened(tricky_report())
    cells = [cell for own in book for row in own for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"} and not any(cell.hyperlink for cell in cells)
    assert all(cell.quotePrefix for cell in cells if cell.data_type == "s")
    assert {row[1] for row in rows_of(book["Classes"])[1:]} == set(TRICKY)
    assert {tuple(row[:2]) for row in rows_of(book["Slices"])[1:]} == {("=kind", "=A1"), ("=kind", "0012")}
    assert {row[0] for row in rows_of(book["Metrics"])[1:]} == {"=cmd|x", "0.50"}


def test_control_characters_and_long_texts_of_a_saved_report():
    results = replace(
        made("binary").results, notes=["a\x00b\x1b[31m\ufffec", "😀" * 40_000], date="soon", title="\x07" * 300
    )
    texts = [row[0] for row in rows_of(opened(reportgen.Report(results))["Summary"])]
    assert "a b c" in texts and "😀" * 16_383 + "…" in texts


def test_sheets_named_after_sets_keep_to_excels_rules():
    sets = ["a/b", "A?B", "'[x]:*\\'", "long " * 20 + "1", "long " * 20 + "2", "猫" * 40, "!"]
    names = opened(reportgen.combine({own: report_on(own, {"m": 5}, 40) for own in sets})).sheetnames
    assert len({name.lower() for name in names if name.startswith("Matrices")}) == len(sets)
    assert all(len(name) <= 31 and not set(name) & set("[]:*?/\\'") for name in names)


def test_a_long_table_goes_on_in_further_sheets(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_ROWS", 101)
    book = opened(made("binary"))
    parts = [rows_of(book[name]) for name in book.sheetnames if name.startswith("Thresholds")]
    assert [len(part) for part in parts] == [101, 101, 101, 13] and len({tuple(part[0]) for part in parts}) == 1
    assert [row[3] for part in parts for row in part[1:]] == made("binary").to_frame("thresholds").tp.tolist()


def test_too_large_a_workbook_is_refused_and_nothing_is_written(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_CELLS", 1_000)
    with refusal("the limit is 1,000"):
        made("binary").save("r.json", "r.xlsx")
    assert not list(Path().iterdir())


def test_rounding_shows_no_false_100_percent_and_no_false_tie():
    book = opened(report_on("t", {"a": 1, "b": 2}, 20_000))
    formats = {row[1].value: row[2].number_format for row in book["Metrics"] if row[0].value == "a"}
    assert formats["Accuracy"].endswith(".000%") and not formats["MCC"].endswith("%")


def test_a_half_is_not_rounded_against_the_verdict():
    accuracy = opened(report_on("t", {"a": 209}, 2_000))["Metrics"]["C2"]
    assert accuracy.value == 0.8955 and accuracy.number_format.endswith(".00%")


def test_the_same_inputs_give_the_same_bytes(run, saved, monkeypatch):
    assert run("render report.json -o a.xlsx").exit_code == 0
    monkeypatch.setattr(time, "time", lambda: 2e9)
    reportgen.load(saved).save("b.XLSX")
    assert Path("a.xlsx").read_bytes() == Path("b.XLSX").read_bytes()
    date = reportgen.load(saved).results.date
    assert zipfile.ZipFile("a.xlsx").read("docProps/core.xml").decode().count(f"{date}T00:00:00Z") == 2


def test_a_workbook_of_predictions_is_not_overwritten(run):
    pd.read_csv(write("y_true,y_pred\n1,1\n0,0\n")).to_excel("m.xlsx", index=False)
    assert "would be overwritten" in run("compare m.xlsx -o m.xlsx").stderr


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_it_with_the_numbers_of_the_json():
    made("multiclass").save("digits.xlsx"), tricky_report().save("tricky.xlsx")
    # Every sheet, with values as stored and not as shown, and with quotes around all text.
    as_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,false,false,false,-1"
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", as_csv, "digits.xlsx", "tricky.xlsx"]
    subprocess.run(command, check=True, capture_output=True, timeout=300)

    def read(name):
        with Path(f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def numbers(texts):
        return [float(own.rstrip("%")) / (100 if own.endswith("%") else 1) for own in texts if own]

    stored = made("multiclass").to_dict()
    wanted = [e[part] for m in stored["models"] for e in m["metrics"].values() for part in ("value", "low", "high")]
    assert numbers(own for row in read("digits-Metrics")[1:] for own in row[2:]) == pytest.approx(wanted, rel=1e-12)
    wanted = sorted(own["difference"] for own in stored["comparisons"])
    assert sorted(numbers(row[3] for row in read("digits-Comparisons")[1:])) == pytest.approx(wanted, abs=1e-12)
    counts = [numbers(row[2:-1]) for row in read("digits-Matrices")[2:] if row[1].isdigit()]
    assert counts == list(itertools.chain.from_iterable(model["matrix"]["counts"] for model in stored["models"]))
    assert stored["verdict"]["headline"] in [row[0] for row in read("digits-Summary")]
    assert {row[1] for row in read("tricky-Classes")[1:]} == set(TRICKY)


def test_a_suites_summary_marks_clear_changes_and_keeps_its_digits_even():
    sets = {"news": {"live": 53, "new": 20}, "chat": {"live": 20, "new": 80}}
    reportgen.combine({name: report_on(name, models, baseline="live") for name, models in sets.items()}).save("s.xlsx")
    cells = [cell for row in openpyxl.load_workbook("s.xlsx").worksheets[0].iter_rows() for cell in row if cell.value]
    assert len({cell.number_format for cell in cells if cell.data_type == "n"}) == 1
    assert [cell.value[0] for cell in cells if str(cell.value)[0] in "▲▼"][:2] == ["▲", "▼"]
