"""Cut-offs."""

import numpy as np
import pytest
from helpers import BREAST_CANCER, random_models
from sklearn import metrics

import reportgen


def counts_of(cut_off):
    return [[cut_off.tn, cut_off.fp], [cut_off.fn, cut_off.tp]]


@pytest.mark.parametrize("kind", ["plain", "raw", "weighted", "other class"])
@pytest.mark.parametrize("seed", range(3))
def test_each_stored_cut_off_gives_the_counts_of_that_threshold(seed, kind):
    frame = random_models(seed, digits=1 + seed)["m0"].assign(w=np.arange(60) % 4 + 1)
    frame["y_score"] = frame.y_score * 7 - 3 if kind == "raw" else frame.y_score
    options = {"weighted": {"weight": "w"}, "other class": {"positive": 0}}.get(kind, {}) | {"cost": "fp=1,fn=3"}
    table = reportgen.compare(frame, **options).results.models[0].thresholds
    for cut_off in [*table.levels[::10], *table.best.values()]:
        model = reportgen.compare(frame, threshold=cut_off.threshold, **options).results.models[0]
        counts = np.flip(model.matrix.counts).tolist() if kind == "other class" else model.matrix.counts
        assert counts == counts_of(cut_off)
        assert cut_off.metrics == pytest.approx({key: model.metrics[key].value for key in cut_off.metrics})


@pytest.mark.parametrize("seed", range(5))
def test_the_best_cut_offs_are_the_best(seed):
    frame = random_models(seed, digits=2)["m0"]
    best = reportgen.compare(frame, cost={"fp": 1, "fn": 5}).results.models[0].thresholds.best
    fpr, tpr, levels = metrics.roc_curve(frame.y_true, frame.y_score, drop_intermediate=False)
    answers = [frame.y_score >= level for level in levels]
    assert best["youden"].metrics["recall"] - best["youden"].metrics["false_positive_rate"] == pytest.approx(
        max(tpr - fpr)
    )
    assert best["f1"].metrics["f1"] == pytest.approx(max(metrics.f1_score(frame.y_true, own) for own in answers))
    costs = [(metrics.confusion_matrix(frame.y_true, own) * [[0, 1], [5, 0]]).sum() / 60 for own in answers]
    assert best["cost"].metrics["cost"] == pytest.approx(min(costs))


def test_a_threshold_for_one_model_leaves_the_others():
    before, after = (reportgen.compare(BREAST_CANCER, **options).results for options in ({}, {"threshold": "knn=0.1"}))
    assert after.models[0].matrix.counts == [[314, 43], [6, 206]]
    assert after.models[1].matrix == before.models[1].matrix
