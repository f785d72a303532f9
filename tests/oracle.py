"""Every metric by scikit-learn and by its textbook definition, and the jackknife by brute force."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn import metrics


def label_metrics(frame, weight=None, classes=2):
    truth, answers = frame["y_true"].to_numpy(), frame["y_pred"].to_numpy()
    both = {"y_true": truth, "y_pred": answers, "sample_weight": weight}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = {
            "accuracy": metrics.accuracy_score(**both),
            "error_rate": metrics.zero_one_loss(**both),
            "balanced_accuracy": metrics.balanced_accuracy_score(**both),
            "mcc": metrics.matthews_corrcoef(**both),
            "kappa": metrics.cohen_kappa_score(truth, answers, sample_weight=weight),
        }
    if classes > 2:
        macro = metrics.precision_recall_fscore_support(
            **both, labels=np.unique(truth), average="macro", zero_division=0
        )
        weighted = metrics.f1_score(**both, average="weighted", zero_division=0)
        return found | dict(zip(("precision", "recall", "f1"), macro, strict=False)) | {"weighted_f1": weighted}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        **both, labels=[0, 1], average=None, zero_division=np.nan
    )
    return found | _binary_rates(precision, recall, f1)


def _binary_rates(precision, recall, f1):
    return {
        "precision": precision[1],
        "recall": recall[1],
        "f1": f1[1],
        "specificity": recall[0],
        "npv": precision[0],
        "false_positive_rate": 1 - recall[0],
        "false_negative_rate": 1 - recall[1],
        "false_discovery_rate": 1 - precision[1],
        "false_omission_rate": 1 - precision[0],
    }


def score_metrics(frame, weight=None, classes=2):
    truth = frame["y_true"].to_numpy()
    if classes == 2:
        scores = frame["y_score"].to_numpy()
        against_rest = [(truth, scores)]
    else:
        scores = frame.filter(like="proba_").to_numpy()
        against_rest = [(truth == code, scores[:, code]) for code in np.unique(truth)]
    labels = list(range(classes))
    return {
        "auc": np.mean([metrics.roc_auc_score(*pair, sample_weight=weight) for pair in against_rest]),
        "average_precision": np.mean(
            [metrics.average_precision_score(*pair, sample_weight=weight) for pair in against_rest]
        ),
        "brier": metrics.brier_score_loss(truth, scores, sample_weight=weight, labels=labels),
        "log_loss": metrics.log_loss(truth, scores, sample_weight=weight, labels=labels),
    }


def all_metrics(frame, weight=None, classes=2):
    return label_metrics(frame, weight, classes) | score_metrics(frame, weight, classes)


@np.errstate(invalid="ignore", divide="ignore")
def defined_label_metrics(truth, answers, weights, classes):
    """The same as `label_metrics`, from the definitions. scikit-learn is too slow to call for every row."""
    matrix = np.zeros((classes, classes))
    np.add.at(matrix, (truth, answers), weights / weights.sum())
    right, actual, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    precision, recall, f1 = right / predicted, right / actual, 2 * right / (actual + predicted)
    accuracy, by_chance, occurs = right.sum(), actual @ predicted, actual > 0
    varies = np.count_nonzero(actual) > 1 and np.count_nonzero(predicted) > 1
    values = {
        "accuracy": accuracy,
        "error_rate": 1 - accuracy,
        "balanced_accuracy": recall[occurs].mean(),
        "mcc": (accuracy - by_chance) / np.sqrt((1 - actual @ actual) * (1 - predicted @ predicted)) if varies else 0,
        "kappa": (accuracy - by_chance) / (1 - by_chance),
    }
    if classes > 2:
        by_class = {"precision": np.nan_to_num(precision), "recall": recall, "f1": f1}
        macro = {key: rates[occurs].mean() for key, rates in by_class.items()}
        return values | macro | {"weighted_f1": f1[occurs] @ actual[occurs]}
    return values | _binary_rates(precision, recall, f1)


def defined_score_metrics(truth, scores, weights, classes):
    """The same as `score_metrics`, from every pair of rows. `scores` has a column for each class."""
    aucs, average_precisions = [], []
    for code in [1] if classes == 2 else np.unique(truth):
        positive, negative = weights * (truth == code), weights * (truth != code)
        order = np.sign(scores[:, code, None] - scores[:, code])
        aucs.append(positive @ ((order + 1) / 2) @ negative / (positive.sum() * negative.sum()))
        average_precisions.append(np.average((order <= 0) @ positive / ((order <= 0) @ weights), weights=positive))
    is_true, least = np.eye(classes)[truth], np.finfo(float).eps
    return {
        "auc": np.mean(aucs),
        "average_precision": np.mean(average_precisions),
        "brier": np.average(((scores - is_true) ** 2).sum(axis=1), weights=weights) / (2 if classes == 2 else 1),
        "log_loss": np.average(-np.log(scores[is_true == 1].clip(least, 1 - least)), weights=weights),
    }


def pulls(frame, weight=None, classes=2, of=all_metrics):
    """For each metric: the mean of the leave-one-out values, minus each of them.

    This file's metrics come from their definitions, which scikit-learn confirms for a row of the rarest class.
    """
    rows = np.arange(len(frame))

    def by_oracle(kept):
        return of(frame[kept], None if weight is None else weight[kept], classes)

    if of in (all_metrics, label_metrics):
        truth, answers = frame.y_true.to_numpy(), frame.y_pred.to_numpy()
        weights = np.ones(len(frame)) if weight is None else weight
        scores = frame.filter(regex="y_score|proba_").to_numpy()
        scores = np.hstack([1 - scores, scores]) if classes == 2 else scores
        without = []
        for kept in rows != rows[:, None]:
            values = defined_label_metrics(truth[kept], answers[kept], weights[kept], classes)
            if of is all_metrics:
                values |= defined_score_metrics(truth[kept], scores[kept], weights[kept], classes)
            without.append(values)
        rarest = np.bincount(truth)[truth].argmin()
        assert without[rarest] == pytest.approx(by_oracle(rows != rarest), rel=1e-9, nan_ok=True)
    else:
        without = [by_oracle(rows != row) for row in rows]
    columns = {key: np.array([own[key] for own in without]) for key in without[0]}
    return {key: column.mean() - column for key, column in columns.items()}


def delong_pulls(truth, scores):
    wins = (scores[truth][:, None] > scores[~truth]) + (scores[truth][:, None] == scores[~truth]) / 2
    found = np.empty(len(truth))
    for rows, placements in ((truth, wins.mean(axis=1)), (~truth, wins.mean(axis=0))):
        found[rows] = (placements - wins.mean()) / np.sqrt(rows.sum() * (rows.sum() - 1))
    return found


def variance_and_freedom(values, group=None, weight=None):
    most = len(values) - 1
    if group is not None:
        shares = np.bincount(group, weight) / (len(group) if weight is None else weight.sum())
        values, most = np.bincount(group, values) / np.sqrt(1 - shares), 1 / np.sum(shares**2) - 1
    variance, n = np.sum(values**2), len(values)
    return variance, np.clip(2 * variance**2 / max(np.sum(values**4) - variance**2 / n, 1e-300), 1, most)


def margin(variance, freedom):
    """Half the width of a t interval."""
    return stats.t.ppf(0.975, freedom) * np.sqrt(variance)


def p_value(difference, variance, freedom):
    return 2 * stats.t.sf(abs(difference) / np.sqrt(variance), freedom)


def logit_interval(value, variance, freedom, least=0):
    share = (value - least) / (1 - least)
    half = margin(variance, freedom) / (1 - least) / (share * (1 - share))
    return least + (1 - least) * special.expit(special.logit(share) + np.array([-half, half]))


def unseen_label_variances(firsts, seconds, weight=None, classes=2):
    """What rows that did not occur add to each difference, by really adding them to each run of the two models."""
    truth = firsts[0].y_true.to_numpy()
    weights = np.ones(len(truth)) if weight is None else weight
    sizes = effective_sizes(truth, weights)
    *rarest, commonest = np.argsort(sizes, kind="stable")
    rows = [(0, 1), (1, 0)] if classes == 2 else [(code, commonest) for code in rarest[:2] if sizes[code] < 100]

    def move(frame, actual, answer):
        before = truth, frame.y_pred.to_numpy(), weights
        after = map(np.append, before, (actual, answer, weights[truth == actual].mean()))
        return pd.Series(defined_label_metrics(*after, classes)) - pd.Series(defined_label_metrics(*before, classes))

    def mean_move(runs, *row):
        return sum(move(run, *row) for run in runs) / len(runs)

    both_ways = [(actual, *answers) for actual, wrong in rows for answers in ((actual, wrong), (wrong, actual))]
    return dict(sum((mean_move(firsts, y, a) - mean_move(seconds, y, b)) ** 2 / 2 for y, a, b in both_ways))


def effective_sizes(truth, weights):
    return np.bincount(truth, weights) ** 2 / np.bincount(truth, weights**2)


def unseen_variances(first, second, weight=None, classes=2):
    """The same for two single runs, on every metric."""
    truth, weights = first.y_true.to_numpy(), np.ones(len(first)) if weight is None else weight
    found, sizes = unseen_label_variances([first], [second], weight, classes), effective_sizes(truth, weights)
    if classes == 2:
        aucs = np.array([score_metrics(frame, weight)["auc"] for frame in (first, second)])
        found["auc"] = np.sum((aucs - 0.5) ** 2) / 2 / (sizes.min() + 1) ** 2 if sizes.min() < 30 else 0
        least = (np.minimum(frame.y_score, 1 - frame.y_score).clip(np.finfo(float).eps) for frame in (first, second))
        of_a, of_b = (np.average(-np.log(own), weights=weights) for own in least)
        found["log_loss"] = 2 * ((of_a - of_b) / (len(truth) + 1)) ** 2
    return found


def tango_statistic(only_a, only_b, n, difference):
    """The continuity-corrected score statistic, with the likelihood maximised by search and not by Tango's formula."""

    def surprise(share_b):
        shares = [share_b + difference, share_b, 1 - 2 * share_b - difference]
        return -stats.multinomial.logpmf([only_a, only_b, n - only_a - only_b], n, shares)

    bounds = max(0, -difference), (1 - difference) / 2
    share_b = optimize.minimize_scalar(surprise, bounds=bounds, options={"xatol": 1e-12}).x
    return (abs(only_a - only_b - n * difference) - 1) / np.sqrt(n * (2 * share_b + difference - difference**2))
