"""Rows for the tests of query engines, and the check of a grouped report against scikit-learn."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from reportgen.reading.engines import frames

ROWS = 6000


@pytest.fixture
def small_limit(monkeypatch):
    """Makes a frame of over 1,000 rows too large to collect."""
    monkeypatch.setattr(frames, "MAX_COLLECTED_ROWS", 1000)


def two_models(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    actual = (rng.random(rows) < 0.3).astype(int)
    shared = rng.normal(2 * actual - 1.8, 1)
    old, new = (1 / (1 + np.exp(-shared - rng.normal(0, noise, rows))) for noise in (0.9, 0.4))
    return pd.DataFrame({"id": np.arange(rows), "actual": actual, "score_old": old, "score_new": new})


def grouping_of(report):
    """The account of the grouping, or None where every row was read."""
    return next((choice.text for choice in report.results.reading if choice.subject == "Grouping"), None)


def stated_bounds(text):
    """The bounds on AUC and on average precision, which are the first two fractions in the text."""
    return [float(number) for number in re.findall(r"\b0\.\d+", text)[:2]]


def assert_true_to_rows(report, rows, threshold=0.5, weight=None):
    auc_bound, precision_bound = stated_bounds(grouping_of(report))
    assert report.results.rows == len(rows)
    assert [model.name for model in report.results.models] == ["old", "new"]
    for model in report.results.models:
        given = rows.actual, rows[f"score_{model.name}"]
        figures = {key: estimate.value for key, estimate in model.metrics.items()}
        matrix = metrics.confusion_matrix(rows.actual, given[1] >= threshold, sample_weight=weight)
        assert model.matrix.counts == matrix.tolist()
        assert abs(figures["auc"] - metrics.roc_auc_score(*given, sample_weight=weight)) <= auc_bound
        precision = metrics.average_precision_score(*given, sample_weight=weight)
        assert abs(figures["average_precision"] - precision) <= precision_bound
        assert figures["log_loss"] == pytest.approx(metrics.log_loss(*given, sample_weight=weight), abs=1e-5)
        assert figures["brier"] == pytest.approx(metrics.brier_score_loss(*given, sample_weight=weight), abs=1e-5)
