"""A file that is parsed in many pieces shares memory between its columns and its scores."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

import reportgen

ROWS, CLASSES = 12_000, ["a", "b", "c"]
RANDOM = np.random.default_rng(4)
TRUTH = RANDOM.integers(0, 3, ROWS)
LOGITS = [RANDOM.normal(size=(ROWS, 3)) + skill * np.eye(3)[TRUTH] for skill in (1, 2)]


def frame(values, pattern):
    columns = {pattern.format(name): own for name, own in zip(CLASSES, values.T, strict=True)}
    return pd.DataFrame({"id": range(ROWS), "y_true": np.array(CLASSES)[TRUTH], **columns})


def saved(rows, folder):
    rows.to_csv(folder / "model.csv", index=False)
    return folder / "model.csv"


def log_losses(report):
    return [model.metrics["log_loss"].value for model in sorted(report.results.models, key=lambda own: own.name)]


@pytest.mark.parametrize("order", [[2, 3, 4], [4, 2, 3]])
def test_probabilities_in_any_order(tmp_path, order):
    probabilities = softmax(LOGITS[0], axis=1)
    report = reportgen.compare(saved(frame(probabilities, "proba_{}").iloc[:, [0, 1, *order]], tmp_path))
    assert log_losses(report) == pytest.approx([metrics.log_loss(TRUTH, probabilities)])


@pytest.mark.parametrize("are_interleaved", [False, True])
def test_two_models_in_one_file(tmp_path, are_interleaved):
    first, second = (softmax(own, axis=1) for own in LOGITS)
    rows = frame(first, "knn_proba_{}").merge(frame(second, "svm_proba_{}"))
    report = reportgen.compare(saved(rows.iloc[:, [0, 1, 2, 5, 3, 6, 4, 7]] if are_interleaved else rows, tmp_path))
    assert log_losses(report) == pytest.approx([metrics.log_loss(TRUTH, own) for own in (first, second)])


def test_softmax_leaves_the_logits_that_are_exported(tmp_path):
    rows = frame(LOGITS[0], "logit_{}")
    report = reportgen.compare(saved(rows, tmp_path), errors=tmp_path / "errors.csv", errors_with=["logit_b"])
    assert log_losses(report) == pytest.approx([metrics.log_loss(TRUTH, softmax(LOGITS[0], axis=1))])
    errors = pd.read_csv(tmp_path / "errors.csv")
    assert errors.logit_b.to_numpy() == pytest.approx(rows.logit_b[errors.id].to_numpy())


@pytest.mark.parametrize(("value", "message"), [(np.inf, "not a finite number"), (np.nan, "proba_b")])
def test_a_late_fault_is_named(tmp_path, value, message):
    rows = frame(softmax(LOGITS[0], axis=1), "proba_{}")
    rows.loc[11_000, "proba_b"] = value
    with pytest.raises(reportgen.InputError, match=message) as caught:
        reportgen.compare(saved(rows, tmp_path))
    assert "line 11,002" in str(caught.value)
