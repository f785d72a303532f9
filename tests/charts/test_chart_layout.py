"""What charts show, how wide they are, and where their names break."""

import re

import numpy as np
import pytest
import views
from helpers import BREAST_CANCER, SAMPLES, random_models

import reportgen
from reportgen.charts import fonts
from reportgen.charts.axes import Axis
from reportgen.report import selection
from reportgen.report.blocks import Charts


def texts(drawing):
    return [label.text for label in drawing.labels]


@pytest.mark.parametrize("rows", ["actual", "predicted"])
def test_an_error_is_named_after_the_rate_that_its_cell_shows(rows):
    results = reportgen.compare(SAMPLES / "covid/random_forest.csv", count="n", rows=rows).results
    found = texts(views.drawings(results)["mistakes"])
    shares = {text: found[place - 2] for place, text in enumerate(found) if text.startswith("(")}
    assert shares == (
        {"(type I error)": f"{22 / 132:.1%}", "(type II error)": f"{29 / 171:.1%}"}
        if rows == "actual"
        else {"(false omission)": f"{29 / 139:.1%}", "(false discovery)": f"{22 / 164:.1%}"}
    )


def test_good_curves_are_zoomed_until_they_are_no_right_angle():
    assert selection.page_one_curve(reportgen.compare(BREAST_CANCER).results) == "roc_corner"
    assert selection.page_one_curve(reportgen.compare(random_models(0)).results) == "roc"
    assert [selection.roc_zoom_size([auc]) for auc in (0.999, 0.98, 0.96, 0.9, 0.8)] == [0.05, 0.1, 0.2, 0.5, 1]
    assert selection.roc_zoom_size([0.999], [(0.01, 0.85)]) == 0.2


@pytest.mark.parametrize(("classes", "models"), [(2, 3), (3, 2), (3, 3)])
def test_charts_fill_their_rows(classes, models):
    results = reportgen.compare(random_models(0, classes, 200, models)).results
    drawings = views.drawings(results)
    for key in ("matrices", "curves"):
        (charts,) = (block for block in views.section(results, key).blocks if isinstance(block, Charts))
        sizes = [drawings[name].size for name in charts.names if name in drawings]
        assert sizes and sizes.count("half") % 2 == sizes.count("third") % 3 == 0, key


@pytest.mark.parametrize("size", [2, 3, 4, 6, 12])
def test_no_name_breaks_inside_a_word(size):
    words = ["adenocarcinoma", "Rechnungskorrektur", "cardiomyopathy", "misappropriation"]
    classes = np.array([f"{words[code % 4]} {'abcdefghijkl'[code]}" for code in range(size)])
    models = ["HistGradientBoostingClassifier", "sklearn.ensemble.RandomForestClassifier", "internationalisationtest"]
    rng = np.random.default_rng(0)
    truth = rng.integers(0, size, 300)
    frames = {
        name: {"y_true": classes[truth], "y_pred": classes[np.where(rng.random(300) < 0.7, truth, 0)]}
        for name in models
    }
    options = {"positive": classes[0]} if size == 2 else {}
    whole = {*words, models[2], "Hist", "Gradient", "Boosting", "Classifier", "sklearn", "ensemble", "Random", "Forest"}
    for name, drawing in views.drawings(reportgen.compare(frames, **options).results).items():
        found = {word for text in texts(drawing) for word in re.findall("[A-Z]?[a-z]{4,}", text)}
        assert not [word for word in found - whole if any(own.startswith(word) for own in whole)], name


def test_a_long_name_wraps_at_its_parts():
    assert fonts.wrap("HistGradientBoosting", 50, 7) == ["HistGradient", "Boosting"]
    assert fonts.wrap("1,000 in v1.25", 22, 7) == ["1,000", "in", "v1.25"]


def test_page_one_shows_the_commonest_mistakes_where_a_matrix_has_no_room():
    truth = list(range(30)) * 5
    results = reportgen.compare({"y_true": truth, "y_pred": [7 if code == 3 else code for code in truth]}).results
    assert {"3 → 7", "5 of 5"} <= set(texts(views.drawings(results)["mistakes"]))
    tags = reportgen.compare({"y_true": [["a", "b"], ["a"], ["b"]], "y_pred": [["a"], ["a"], ["a"]]}).results
    assert "b: 2 missed, 0 added; a: 0 missed, 1 added" in views.drawings(tags)["mistakes"].description


def test_ticks_share_their_decimals():
    ticks = Axis.covering([0.56, 0.69], "Kappa", percent=False).ticks()
    assert [text for _, text in ticks] == ["0.55", "0.60", "0.65", "0.70"]


def test_an_upright_label_is_no_longer_than_its_axis():
    results = reportgen.compare(SAMPLES / "fraud/test.csv", positive="fraud", metric="recall@fpr:1%").results
    drawing = views.drawings(results)["precision_recall"]
    (label,) = (label for label in drawing.labels if label.is_rotated)
    assert fonts.width(label.text, label.size) <= drawing.plot_area[3] + 10


def test_tables_mark_each_model_as_the_charts_do():
    page = views.page(reportgen.compare(BREAST_CANCER).results, views.Extent.SHORT)
    assert all(mark in page for mark in ("●&nbsp;</span>knn", '"square"></i>&nbsp;</span>logistic'))
