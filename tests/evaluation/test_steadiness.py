"""Recipes that are far less steady than a rival, and runs that collapsed."""

import numpy as np
import pytest
from scipy import stats

from reportgen.evaluation import training_variance
from reportgen.evaluation.measurements import evaluate
from reportgen.tasks.binary import Binary
from reportgen.testset import Run, Sample

TASK, ROWS = Binary(["0", "1"], 1), 10_000
TRUTH = np.arange(ROWS) % 2
STEADY = [0.975, 0.976, 0.977, 0.978, 0.976]


def run_of(name, is_right):
    labels = np.where(is_right, TRUTH, 1 - TRUTH)
    return Run(name, labels, 0.1 + 0.8 * labels, is_probability=True)


def of_runs(**accuracies):
    place = np.arange(ROWS) / ROWS
    runs = [run_of(name, place < accuracy - 1e-9) for name, values in accuracies.items() for accuracy in values]
    return evaluate(TASK, [Sample(TRUTH, runs)], TASK.metrics(None), in_depth=False)


def of_folds(**accuracies):
    fold, place = np.divmod(np.arange(ROWS), ROWS // 5)
    runs = [run_of(name, place < np.round(np.array(values)[fold] * ROWS / 5)) for name, values in accuracies.items()]
    return evaluate(TASK, [Sample(TRUTH, runs, folds=fold[None])], TASK.metrics(None), in_depth=False)


@pytest.mark.parametrize("measured", [of_runs, of_folds])
def test_a_recipe_that_varies_far_more_is_named_with_both_ranges(measured):
    measurements = measured(a=[0.97, 0.90, 0.95, 0.98, 0.93], b=STEADY)
    assert training_variance.training_values(measurements, "accuracy", "b") == pytest.approx(STEADY)
    (recipe,) = training_variance.unsteady_models(measurements, "accuracy")
    assert (recipe.model, recipe.rival) == ("a", "b")
    assert (*recipe.range, *recipe.rival_range) == pytest.approx((0.90, 0.98, 0.975, 0.978))


@pytest.mark.parametrize("width", [0.03, 0.04, 0.06, 0.07, 0.09])
def test_being_less_steady_takes_an_f_test(width):
    a, b = [0.8 - width, 0.8, 0.8 + width], [0.79, 0.8, 0.81]
    p = 2 * stats.f.sf(np.var(a) / np.var(b), 2, 2)
    assert bool(training_variance.unsteady_models(of_runs(a=a, b=b), "accuracy")) == (p < 0.05)


@pytest.mark.parametrize(
    "measurements",
    [
        lambda: of_runs(a=STEADY, b=[0.96] * 5),
        lambda: of_runs(a=[0.97, 0.90, 0.95], b=[0.96]),
        lambda: of_runs(a=[0.9] * 3, b=[0.9] * 3),
        lambda: of_folds(a=[0.69, 0.71, 0.70, 0.685, 0.715], b=STEADY),
    ],
    ids=["too little to matter", "a rival with one run", "no variation", "folds that vary as their cases do"],
)
def test_what_is_not_unsteady(measurements):
    assert not training_variance.unsteady_models(measurements(), "accuracy")


@pytest.mark.parametrize(
    ("runs", "collapsed"),
    [
        ([0.97, 0.5, 0.98, 0.975, 0.97], 1),
        ([0.97, 0.5, 0.52, 0.5, 0.97], 3),
        ([0.97, 0.8, 0.98, 0.975, 0.97], 1),
        ([0.9, 0.55], 1),
        ([0.97, 0.93, 0.98, 0.975, 0.97], 0),
        ([0.95, 0.90, 0.85, 0.80, 0.75], 0),
        ([0.505, 0.495, 0.51], 0),
        ([0.9], 0),
    ],
)
@pytest.mark.parametrize("key", ["accuracy", "error_rate", "log_loss"])
def test_a_collapsed_run(runs, collapsed, key):
    found = training_variance.collapsed_run_caveats(of_runs(a=runs, b=STEADY), key)
    assert [(item.model, item.collapsed, item.runs) for item in found] == [("a", collapsed, len(runs))] * bool(
        collapsed
    )
    if found and key == "accuracy":
        assert (found[0].worst, found[0].usual) == pytest.approx((min(runs), np.median(sorted(runs)[collapsed:])))
