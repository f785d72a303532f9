"""Every task with runs, folds, groups, weights and operating points, on ordinary and on degenerate rows."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

import reportgen

TASKS = ("binary", "multiclass", "ordinal", "multilabel")
TRAINING = {  # each model's runs, and the number of folds
    "once": ((1, 1), 0),
    "runs": ((3, 3), 0),
    "unequal runs": ((2, 4), 0),
    "one run against three": ((3, 1), 0),
    "folds": ((1, 1), 3),
    "repeated folds": ((2, 2), 4),
    "small folds": ((1, 1), 15),
    "leave-one-out": ((1, 1), 90),
}
DESIGNS = ({}, {"group": "site"}, {"weight": "w"}, {"group": "site", "weight": "w"})
OPERATING_POINTS = (
    *("recall@fpr:0.1", "recall@precision:0.7", "specificity@recall:0.8", "precision@top:20"),
    *("precision@prevalence:0.1", "net_benefit@0.3", "tuned"),
)
QUIRKS = ("none", "one class", "constant answers", "perfect", "identical", "huge scores", "tied scores", "rare class")
ROWS, TAGS = 90, np.array(["art", "law", "news", "tax"])


def answers(rng, task, truth, quirk):
    """One run's columns."""
    classes = truth.shape[1] if task == "multilabel" else 2 if task == "binary" else 4
    is_true = truth if task == "multilabel" else np.eye(classes)[truth]
    logits = rng.normal(size=is_true.shape) + (20 if quirk == "perfect" else 2) * (is_true - 0.5)
    if quirk == "constant answers" or (quirk == "one class" and rng.random() < 0.7):
        logits = np.tile(rng.normal(size=classes), (ROWS, 1))
    if task == "multilabel":
        return {"y_pred": [TAGS[row > 0].tolist() for row in logits]}
    scores = special.softmax(logits.round() if quirk == "tied scores" else logits, axis=1)
    if task == "binary":
        huge = {"score": (2 * scores[:, 1] - 1) * 1.79e308}
        return {"y_pred": scores.argmax(axis=1)} | (huge if quirk == "huge scores" else {"proba": scores[:, 1]})
    name, scale = ("score", 1.79e308) if quirk == "huge scores" else ("proba", 1)
    return {"y_pred": scores.argmax(axis=1)} | {f"{name}_{code}": scale * scores[:, code] for code in range(classes)}


def tables(rng, task, training, quirk):
    (runs, folds), classes = TRAINING[training], 2 if task == "binary" else 4
    shares = np.append(np.ones(classes - 1), 0.06 if quirk == "rare class" else 1)
    truth = rng.choice(classes, ROWS, p=shares / shares.sum())
    truth = np.zeros(ROWS, int) if quirk == "one class" else np.append(np.arange(classes), truth[classes:])
    if task == "multilabel":
        truth = (np.eye(classes)[truth] + (rng.random((ROWS, classes)) < (quirk != "one class") * shares / 4)).clip(
            0, 1
        )
    site = np.arange(ROWS) % (ROWS if folds == ROWS else 30)
    cases = {"id": np.arange(ROWS), "site": site, "w": rng.lognormal(size=ROWS), "part": rng.choice(["x", "y"], ROWS)}
    cases["y_true"] = [TAGS[row > 0].tolist() for row in truth] if task == "multilabel" else truth
    splits = [{"fold": rng.permutation(site.max() + 1)[site] % folds} if folds else {} for _ in range(max(runs))]
    seed = int(rng.integers(2**32))

    def model(place, count):
        luck = np.random.default_rng([seed, place * (quirk != "identical")])
        parts = [cases | splits[run] | {"repeat": run} | answers(luck, task, truth, quirk) for run in range(count)]
        return pd.concat(map(pd.DataFrame, parts), ignore_index=True)

    return {name: model(place, count) for place, (name, count) in enumerate(zip("ab", runs, strict=True))}


def compared(seed, task, training, design, quirk, point=None):
    rng = np.random.default_rng(seed)
    options = {"baseline": "a", "fail_if_worse": True, "by": "part", "answer_map": "0=0", **design}
    options |= {"classes": {"binary": [0, 1], "multilabel": TAGS.tolist()}.get(task, [0, 1, 2, 3])}
    options |= {"ordinal": {"ordinal": True}, "multilabel": {"multi_label": True}}.get(task, {})
    if point == "tuned":
        valid = tables(rng, task, "once", "huge scores" if quirk == "huge scores" else "none")
        valid = {name: frame.assign(id=frame.id + ROWS, site=frame.site + ROWS) for name, frame in valid.items()}
        options |= {"tune_on": valid, "tune_for": "recall:0.8"}
    elif point == "other folds":
        options |= {"tune_for": "f2"}
    elif point:
        options |= {"metric": point}
    return reportgen.compare(tables(rng, task, training, quirk), **options)


def assert_is_sound(report, tmp_path):
    results = report.results
    for model in [*results.models, *(model for part in results.slices for model in part.models)]:
        for key, figure in model.metrics.items():
            assert figure.value is None or figure.low - 1e-9 <= figure.value <= figure.high + 1e-9, (model.name, key)
    for gap in results.comparisons:
        assert math.isfinite(gap.difference) and 0 <= gap.p <= gap.p_adjusted <= 1, gap
        assert gap.low is None or gap.low - 1e-9 <= gap.difference <= gap.high + 1e-9, gap
        assert not (gap.is_significant and results.is_leave_one_out), gap
    report.save(tmp_path / "report.json", tmp_path / "report.md")
    assert reportgen.load(tmp_path / "report.json").results.models == results.models


def combinations():
    """On ordinary rows, every task with every training and design. Elsewhere the designs take turns."""
    for task, training, design in itertools.product(TASKS, TRAINING, DESIGNS):
        yield task, training, design, "none", None
    for (row, point), (column, training) in itertools.product(enumerate(OPERATING_POINTS), enumerate(TRAINING)):
        yield "binary", training, DESIGNS[(row + column) % len(DESIGNS)], "none", point
    rng = np.random.default_rng(0)
    for task, training, quirk in itertools.product(TASKS, TRAINING, QUIRKS[1:]):
        if task != "multilabel" or "scores" not in quirk:
            yield task, training, DESIGNS[rng.integers(len(DESIGNS))], quirk, None
    for point, training, quirk in itertools.product(OPERATING_POINTS, TRAINING, QUIRKS[2:]):
        if rng.random() < 0.3 and (quirk, point) != ("huge scores", "net_benefit@0.3"):
            yield "binary", training, DESIGNS[rng.integers(len(DESIGNS))], quirk, point
    for place, (training, (_, folds)) in enumerate(TRAINING.items()):
        for point in ("precision@recall:0.8", "other folds" if folds else "f2"):
            yield "binary", training, DESIGNS[place % len(DESIGNS)], "none", point


@pytest.mark.parametrize(("seed", "combination"), [*enumerate(combinations())], ids=str)
def test_every_combination_gives_a_sound_report(seed, combination, tmp_path):
    try:
        report = compared(seed, *combination)
    except reportgen.InputError as error:
        *_, quirk, point = combination
        assert quirk != "none" and f"{point} is undefined here" in str(error)
    else:
        assert_is_sound(report, tmp_path)


@pytest.mark.parametrize("lowest", [-1.79e308, 0, 1.7e308])
def test_raw_scores_near_the_largest_float(lowest, tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, ROWS)
    shares = {name: special.expit(rng.normal(6 * truth - 3, 3)) for name in ("score_a", "score_b")}
    scores = {name: lowest * (1 - share) + 1.79e308 * share for name, share in shares.items()}
    report = reportgen.compare({"y_true": truth, **scores}, baseline="a", max_drop="auc=0.001")
    assert report.results.models[0].metrics["auc"].value == pytest.approx(roc_auc_score(truth, shares["score_a"]))
    assert_is_sound(report, tmp_path)
    report.save(tmp_path / "report.html")


def test_runs_that_each_give_one_answer_to_a_truth_of_one_class(tmp_path):
    table = {
        "seed": np.repeat([0, 1], 40),
        "id": np.tile(range(40), 2),
        "y_true": 80 * [1],
        "y_pred": np.repeat([0, 1], 40),
    }
    report = reportgen.compare(table)
    assert report.results.models[0].metrics["accuracy"].value == 0.5
    assert_is_sound(report, tmp_path)
