"""What the page for a browser holds, where no browser is needed to tell."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import views
from helpers import BREAST_CANCER
from markupsafe import escape
from msgspec.structs import replace
from sklearn import metrics

import reportgen
from reportgen.charts.heatmaps import cell_colours
from reportgen.charts.palette import DARK_PAPER, WHITE, dark_mode_colour
from reportgen.renderers.html import breakable
from reportgen.report.views import classes
from reportgen.report.views.report import ReportView


def guessing(classes, models, cases, **options):
    rng, truth = np.random.default_rng(0), np.arange(cases) % classes
    answers = {
        f"pred_m{m}": np.where(rng.random(cases) < 0.5 + m / 20, truth, rng.integers(0, classes, cases))
        for m in range(models)
    }
    table = {"y_true": truth, "site": np.char.add("s", (np.arange(cases) // 7 % 30).astype(str))} | answers
    return table, reportgen.compare(table, **options).results


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("hyperparameterisation", ["hyperparameterisation"]),
        ("gradientboosting_calibrated", ["gradientboosting_", "calibrated"]),
        ("HistGradientBoostingClassifier", ["Hist", "Gradient", "Boosting", "Classifier"]),
        ("organisation/multilingual-uncased-v1.5", ["organisation/", "multilingual-uncased-v1.5"]),
        ("ab&" * 9, ["ab&" * 4, "ab&" * 4, "ab&"]),
    ],
)
def test_a_name_wraps_between_its_words(name, pieces):
    assert list(map(unescape, breakable(name).split("<wbr>"))) == pieces


def test_every_shade_of_a_cell_is_legible_on_both_papers():
    def brightness(colour):
        shares = np.array(list(bytes.fromhex(colour[1:]))) / 255
        return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [2126, 7152, 722] + 500

    assert dark_mode_colour(WHITE) == DARK_PAPER
    for colours in (cell_colours(is_good, share / 100) for is_good in (False, True) for share in range(101)):
        for own in (colours, map(dark_mode_colour, colours)):
            dim, bright = sorted(map(brightness, own))
            assert bright / dim >= 4.5, colours


@pytest.mark.parametrize("rows", ["actual", "predicted"])
def test_pooled_squares_are_named_and_counted(rows):
    table, results = guessing(150, 1, 3000, rows=rows)
    html = views.page(results)
    _, squares = json.loads(unescape(re.search(r'data-squares="([^"]*)"', html)[1]))
    wanted = metrics.confusion_matrix(table["y_true"] // 2, table["pred_m0"] // 2)
    found = [[int(cases or 0) for cases in (row + "|" * 75).split("|")[:75]] for row in squares["cases"]]
    assert found == (wanted if rows == "actual" else wanted.T).tolist()
    assert squares["names"][21] == "42 to 43" and squares["down"].lower() == rows


def test_listings_hold_every_class_and_slice_of_every_model():
    table, results = guessing(30, 6, 2100, by="site")
    classes, slices, confusions = (views.section(results, key).listing for key in ("classes", "slices", "matrices"))
    assert len(classes.table.rows) == len(slices.table.rows) == 180 and "only" not in classes.note + slices.note
    for row in views.records(slices.table):
        inside = table["site"] == row["Slice"].removeprefix("site: ")
        assert row["Accuracy"] == f"{np.mean((table['y_true'] == table['pred_' + row['Model']])[inside]):.1%}"
    assert len(confusions.models) == 6
    for row in views.records(confusions.table):
        actual, predicted = map(int, row["Actual → predicted"].split(" → "))
        assert int(row["Cases"]) == np.sum((table["y_true"] == actual) & (table["pred_" + row["Model"]] == predicted))
    for row in views.records(classes.table):
        answers = table["pred_" + row["Model"]][table["y_true"] == int(row["Class"])]
        counts = np.bincount(answers[answers != int(row["Class"])])
        assert row["Most often taken for (cases)"].startswith(f"{counts.argmax()} ({counts.max()})")


def test_a_listing_that_is_too_long_says_what_it_leaves_out(monkeypatch):
    _, results = guessing(30, 6, 2100, baseline="m0")
    monkeypatch.setattr(classes, "MAX_LISTED_ROWS", 100)
    alone, shared = (classes.class_listing(ReportView(results, views.Extent.INTERACTIVE, siblings=n)) for n in (1, 5))
    assert len(alone.table.rows) == 90 and set(alone.models) == {"m0", "m4", "m5"}
    assert "only 3 of the 6 models" in alone.note and "only the 10 hardest of 30, for 2 of the 6" in shared.note
    assert shared.title == "10 of 30 classes"


def test_users_text_forges_no_link_and_no_style(breast_cancer):
    forged = '<section id="x"><h2>x</h2> id="gate" <a data-term>Recall</a> style="color:#123456" <nav>'
    results = replace(breast_cancer.results, title=forged, classes=[forged, "malignant"], gate=None)
    html = views.page(results)
    assert "#gate" not in re.search("<nav.*?</nav>", html)[0] and 'href="#x"' not in html and "--123456" not in html
    assert f"<h1>{escape(forged)}</h1>" in html


def test_the_page_is_small_and_the_pdf_has_none_of_its_parts():
    report = reportgen.compare(BREAST_CANCER)
    report.save("r.html")
    assert Path("r.html").stat().st_size <= 300_000
    for_pdf = views.page(report.results, views.Extent.FULL)
    assert not re.search(r"<nav|<script|<details|<a |var\(--|<bdi", for_pdf)
