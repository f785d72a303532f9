"""Tables as data frames."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import DIGITS, ROOT, SAMPLES, compare_text, refusal
from kinds import MAKERS, made
from sklearn import metrics

import reportgen
from reportgen.renderers.exports.frames import table_names


def test_the_released_frame_is_unchanged():
    report = made("format-1-binary")
    rows = [
        (m["name"], key, e["value"], e["low"], e["high"])
        for m in report.to_dict()["models"]
        for key, e in m["metrics"].items()
    ]
    wanted = pd.DataFrame(rows, columns=["model", "metric", "value", "low", "high"])
    pd.testing.assert_frame_equal(report.to_frame(), wanted)
    pd.testing.assert_frame_equal(report.to_frame("metrics"), wanted)


@pytest.mark.parametrize("kind", MAKERS)
def test_every_table_has_documented_columns_and_real_numbers(kind):
    report, page = made(kind), (ROOT / "docs/exports.md").read_text(encoding="utf-8")
    known = {*re.findall(r"`(\w+)`", page), *made("binary").to_frame().metric}
    for name in table_names(report.results):
        frame = report.to_frame(name)
        assert {name, *frame} <= known
        assert all(frame[own].dtype == float for own in {"value", "low", "high", "difference", "p"} & {*frame})


def test_matrices_and_classes_are_scikit_learns():
    report, rows = made("multiclass"), pd.read_csv(DIGITS[1])
    cells = report.to_frame("matrices").query("model == 'naive_bayes'")
    wanted = metrics.confusion_matrix(rows.y_true, rows.y_pred)
    assert (cells.pivot(index="actual", columns="predicted", values="cases").to_numpy() == wanted).all()
    assert cells.groupby("predicted").predicted_total.first().tolist() == wanted.sum(axis=0).tolist()
    classes = report.to_frame("classes").query("model == 'naive_bayes'")
    oracle = metrics.precision_recall_fscore_support(rows.y_true, rows.y_pred, average=None)
    assert pytest.approx(np.array(oracle)) == classes[["precision", "recall", "f1", "cases"]].to_numpy().T
    assert classes["class"].tolist() == list("0123456789") and cells.cases.dtype == np.int64


def test_each_label_has_its_matrix():
    rows = pd.read_csv(SAMPLES / "tags/logistic.csv")
    cells = made("multilabel").to_frame("matrices").query("model == 'logistic' and label == 'bug'")
    wanted = metrics.confusion_matrix(rows.y_true_bug, rows.y_score_bug >= 0.5)
    assert (cells.pivot(index="actual", columns="predicted", values="cases").to_numpy() == wanted).all()


def test_answers_outside_the_classes_are_counted():
    cells = reportgen.Report(compare_text("y_true,y_pred\n" + "a,a\nb,b\nc,c\n" * 5 + "a,no idea\n")).to_frame(
        "matrices"
    )
    assert cells.query("predicted == '(other)'").cases.tolist() == [1, 0, 0] and cells.cases.sum() == 16


def test_the_better_model_follows_the_metrics_direction_and_needs_a_real_difference():
    frame = made("multiclass").to_frame("comparisons").set_index(["a", "b", "metric"]).clearly_better
    assert frame["logistic", "naive_bayes", "accuracy"] == frame["logistic", "naive_bayes", "error_rate"] == "logistic"
    assert pd.isna(frame["logistic", "random_forest", "accuracy"])


def test_slices_gaps_findings_and_the_gate():
    report = made("slices")
    slices = report.to_frame("slices")
    assert slices[slices.regressed][["slice", "model", "metric"]].to_numpy().tolist() == [["b", "new", "accuracy"]]
    recall = slices.query("model == 'new' and metric == 'recall'").set_index("slice").value
    gap = report.to_frame("gaps").query("model == 'new' and rate == 'recall'").iloc[0]
    assert (gap.lower_slice, gap.lower_rate, gap.higher_rate) == ("b", pytest.approx(recall.b), pytest.approx(recall.a))
    assert "tablet" in set(report.to_frame("found_slices").slice)
    assert report.to_frame("gate").outcome.tolist() == ["failed", "failed"]  # overall, and by site


def test_runs_folds_and_cut_offs():
    rows = pd.read_csv(SAMPLES / "runs/wide_net.csv")
    runs = made("runs").to_frame("runs").query("model == 'wide_net' and metric == 'accuracy'")
    assert runs.value.tolist() == pytest.approx((rows.y_true == rows.y_pred).groupby(rows.seed).mean().tolist())
    assert made("folds").to_frame("folds").fold.max() == 15
    rows = pd.read_csv(SAMPLES / "fraud/test.csv")
    for table, column in {"cut_offs": "lowest_cut_off", "thresholds": "cut_off"}.items():
        own = made("cut-offs").to_frame(table).query("model == 'current'").iloc[0]
        wanted = metrics.confusion_matrix(rows.actual == "fraud", rows.score_current >= own[column])
        assert [own.tn, own.fp, own.fn, own.tp] == wanted.ravel().tolist()


def test_a_suite_may_mix_tasks_and_a_trend_has_its_steps():
    cells = made("suite").to_frame("matrices")
    assert cells.groupby("set").label.nunique().to_dict() == {"binary": 0, "multiclass": 0, "multilabel": 6}
    each = made("suite").to_frame().query("model == 'logistic' and metric == 'f1'")
    assert made("suite").to_frame("averages").value.tolist() == pytest.approx([each.value.mean()])
    steps = made("trend").to_frame("steps").query("metric == 'accuracy'").set_index(["from", "to"])
    assert steps.difference.to_dict() == pytest.approx({("v0", "v1"): 0.1, ("v1", "v2"): -0.001, ("v0", "v2"): 0.099})
    assert steps.clear.tolist() == [True, False, True] and set(made("trend").to_frame("classes").tag) == {"v2"}


def test_a_trend_says_where_its_line_breaks():
    changed = made("format-2-trend").to_frame("reports").set_index("tag").changed
    assert changed.dropna().to_dict() == {"v2": "test_set"}


def test_a_table_that_does_not_apply_is_empty_and_a_wrong_name_gets_the_list():
    assert made("binary").to_frame("slices").query("metric == 'f1'").empty
    with refusal("no table 'matrix'. Did you mean 'matrices'.* The tables are metrics, comparisons,"):
        made("binary").to_frame("matrix")
