"""The formulas that the glossary works out."""

import re

import numpy as np
import pytest
from helpers import random_models
from scipy import stats
from sklearn import metrics

import reportgen

SIGNS = str.maketrans({"×": "*", "−": "-", ",": "", "√": "sqrt", "%": "/100"})


@pytest.mark.parametrize("classes", [2, 3])
def test_worked_formulas_give_their_stated_results(classes):
    frame = random_models(1, classes, rows=400)["m0"]
    results = reportgen.compare(frame, cost="fp=1,fn=5" if classes == 2 else None).results
    assert results.worked.keys() == results.models[0].metrics.keys()
    for key, text in results.worked.items():
        formula, _, stated = text.translate(SIGNS).partition(" = ")
        assert eval(formula, {"sqrt": np.sqrt}) == pytest.approx(eval(stated), abs=0.004), key


def operands(frame, **options):
    """The numbers on the left of each formula."""
    worked = reportgen.compare(frame, **options).results.worked
    lefts = {key: text.translate(SIGNS).partition(" = ")[0] for key, text in worked.items()}
    return {key: [float(number) for number in re.findall(r"[\d.]+", left)] for key, left in lefts.items()}


def test_the_worked_sums_of_two_classes_are_those_of_the_rows():
    frame = random_models(1, rows=400, digits=2)["m0"]
    truth, scores = frame.y_true.to_numpy(), frame.y_score.to_numpy()
    tn, fp, fn, tp = metrics.confusion_matrix(truth, frame.y_pred).ravel()
    positive, negative = scores[truth == 1], scores[truth == 0]
    wanted = {
        "accuracy": [tp + tn, 400],
        "precision": [tp, tp + fp],
        "specificity": [tn, tn + fp],
        "false_omission_rate": [fn, fn + tn],
        "f1": [2, tp, 2, tp, fp, fn],
        "cost": [1, fp, 5, fn, 400],
        "balanced_accuracy": [tp / (tp + fn) + tn / (tn + fp), 2],
        "auc": [stats.mannwhitneyu(positive, negative).statistic, len(positive), len(negative)],
        "average_precision": [sum(truth[scores >= score].mean() for score in positive), len(positive)],
        "brier": [np.sum((truth - scores) ** 2), 400],
        "log_loss": [metrics.log_loss(truth, scores, normalize=False), 400],
    }
    found = operands(frame, cost="fp=1,fn=5")
    for key, numbers in wanted.items():
        assert found[key] == pytest.approx(numbers, abs=0.006), key


def test_the_worked_sums_of_many_classes_are_those_of_the_rows():
    frame = random_models(1, classes=4, rows=400, digits=9)["m0"]
    truth, scores = frame.y_true.to_numpy(), frame.filter(like="proba_").to_numpy()
    precision, recall, f1, sizes = metrics.precision_recall_fscore_support(truth, frame.y_pred)
    actual, answered = sizes / 400, np.bincount(frame.y_pred) / 400
    wanted = {
        "precision": [precision.sum(), 4],
        "recall": [recall.sum(), 4],
        "weighted_f1": [f1 @ sizes, 400],
        "mcc": [np.mean(truth == frame.y_pred), actual @ answered, 1 - actual @ actual, 1 - answered @ answered],
        "auc": [sum(metrics.roc_auc_score(truth == code, scores[:, code]) for code in range(4)), 4],
        "top_2_accuracy": [metrics.top_k_accuracy_score(truth, scores, k=2, normalize=False), 400],
        "brier": [np.sum((np.eye(4)[truth] - scores) ** 2), 400],
    }
    found = operands(frame)
    for key, numbers in wanted.items():
        assert found[key] == pytest.approx(numbers, abs=0.006), key
