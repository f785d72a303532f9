"""Matrices, curves, cut-offs and calibration of a model that was trained several times."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_alike, stacked, trained
from sklearn import metrics

import reportgen


def measured(models, **options):
    return reportgen.compare(stacked(models), **options).results


@pytest.mark.parametrize("folds", [0, 4])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_matrix_and_the_classes_are_those_of_a_mean_run(classes, folds):
    models = trained(0, (3,), classes, rows=200, folds=folds)
    (model,), runs = measured(models).models, models["m0"]
    assert model.matrix.total == 200 and model.matrix.actual_totals == np.bincount(runs[0].y_true).tolist()
    matrices = [metrics.confusion_matrix(run.y_true, run.y_pred) for run in runs]
    assert np.array(model.matrix.counts) == pytest.approx(np.mean(matrices, axis=0))
    f1s = [metrics.f1_score(run.y_true, run.y_pred, average=None) for run in runs]
    assert model.per_class["f1"] == pytest.approx(np.mean(f1s, axis=0))


@pytest.mark.parametrize("folds", [0, 4])
def test_the_area_under_the_curve_is_the_stated_auc_though_scores_shift(folds):
    runs = trained(0, (3,), rows=400, folds=folds)["m0"]
    shifted = [run.assign(y_score=run.y_score + 2 + run["fold" if folds else "run"]) for run in runs]
    (model,) = measured({"m": [run.drop(columns="y_pred") for run in shifted]}).models
    assert metrics.auc(model.curves.roc.x, model.curves.roc.y) == pytest.approx(model.metrics["auc"].value, abs=0.003)
    assert model.metrics["auc"].value > 0.8


def test_a_cut_off_gives_the_mean_counts_that_threshold_does():
    models = trained(0, (3,), rows=200)
    table = measured(models).models[0].thresholds
    for cut_off in (table.levels[30], table.best["f1"]):
        (tn, fp), (fn, tp) = measured(models, threshold=cut_off.threshold).models[0].matrix.counts
        assert (cut_off.tp, cut_off.fp, cut_off.fn, cut_off.tn) == pytest.approx((tp, fp, fn, tn))


def test_more_runs_do_not_narrow_a_calibration_bin():
    (run,) = trained(0, (1,), rows=200)["m0"]
    once, often = (reportgen.compare(pd.concat([run.assign(run=n) for n in range(times)])) for times in (1, 4))
    assert_alike(often.to_dict()["models"][0]["calibration"], once.to_dict()["models"][0]["calibration"])


def test_cases_fixed_and_broken_count_by_the_share_of_runs():
    models = trained(0, (3, 2), rows=200)
    a, b = (np.mean([run.y_true == run.y_pred for run in runs], axis=0) for runs in models.values())
    (found,) = measured(models).disagreements
    assert (found.only_a, found.only_b) == pytest.approx((np.sum((a - b)[a > b]), np.sum((b - a)[b > a])))


@pytest.mark.parametrize("folds", [0, 4])
def test_a_slice_gives_the_figures_of_its_rows_alone(folds):
    tables = stacked(trained(0, (2, 2), rows=400, folds=folds), site=np.arange(400) % 2)
    for item in reportgen.compare(tables, by="site").to_dict()["slices"]:
        alone = reportgen.compare({name: own[own.site == int(item["value"])] for name, own in tables.items()})
        assert item["rows"] == 200
        assert_alike([m["metrics"] for m in item["models"]], [m["metrics"] for m in alone.to_dict()["models"]])
