"""The formulas that the glossary works out."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import random_models, side_by_side, stacked, trained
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
    precision, recall, f1, sizes = metrics.precision_recall_fscore_support(truth, frame.y_pred, average=None)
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


@pytest.mark.parametrize("folds", [0, 4])
def test_formulas_over_runs_or_folds_give_what_the_counts_do_and_then_the_mean(folds):
    results = reportgen.compare(stacked(trained(0, (3,), rows=120, folds=folds))).results
    for key, text in results.worked.items():
        formula, _, stated = text.partition("; ")[0].translate(SIGNS).partition(" = ")
        assert eval(formula, {"sqrt": np.sqrt}) == pytest.approx(eval(stated), abs=0.004), key
        last = text.split()[-1].translate(SIGNS)
        assert eval(last) == pytest.approx(results.models[0].metrics[key].value, abs=0.0006), key


WITH_OTHERS = (
    *((50, "yes", "yes", "yes"), (7, "yes", "no", "no"), (2, "yes", "unsure?", "no")),
    *((80, "no", "no", "no"), (3, "no", "yes", "yes"), (8, "no", "unsure?", "yes")),
)


def test_formulas_name_the_cells_of_a_matrix_with_other_answers():
    results = side_by_side(*(pattern[:3] for pattern in WITH_OTHERS), models="a", cost="fp=1,fn=5")
    assert results.models[0].matrix.counts == [[80, 3, 8], [7, 50, 2]]
    wanted = {
        "false_positive_rate": "3 / 91 = 3.3%",
        "false_negative_rate": "(7 + 2) / 59 = 15.3%",
        "specificity": "80 / 91 = 87.9%",
        "npv": "80 / 87 = 92.0%",
        "false_omission_rate": "7 / 87 = 8.0%",
        "f1": "2 × 50 / (2 × 50 + 3 + (7 + 2)) = 89.3%",
        "cost": "(1 × (3 + 8) + 5 × (7 + 2)) / 150 = 0.373",
    }
    assert {key: results.worked[key] for key in wanted} == wanted
    reportgen.Report(results).save("r.html")
    assert "(FN + other positives) / actual positives" in Path("r.html").read_text(encoding="utf-8")


def test_an_answer_outside_the_classes_is_no_false_alarm_in_the_test_or_on_the_roc_chart():
    results = side_by_side(*WITH_OTHERS)
    assert results.model("a").operating_point == pytest.approx((3 / 91, 50 / 59))
    (found,) = (item for item in results.comparisons if item.metric == "false_positive_rate")
    assert (found.difference, found.p) == pytest.approx((-8 / 91, stats.binomtest(0, 8).pvalue))
    assert "misses 9, and it raises 3 false alarms. It answers with neither class in 10" in results.findings["matrices"]
