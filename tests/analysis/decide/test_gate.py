"""Rules that a model must meet."""

import numpy as np
import pytest
from helpers import BREAST_CANCER, compare_text, side_by_side

import reportgen


@pytest.mark.parametrize(
    ("fixed", "broken", "outcome"),
    [(60, 20, "passed"), (0, 0, "passed"), (1, 0, "passed"), (9, 9, "inconclusive"), (5, 60, "failed")],
)
@pytest.mark.parametrize("key", ["accuracy", "f1", "error_rate"])
def test_max_drop(fixed, broken, outcome, key):
    patterns = (200, 1, 1, 1), (200, 0, 0, 0), (20, 0, 1, 1), (fixed, 1, 0, 1), (broken, 1, 1, 0)
    gate = side_by_side(*patterns, baseline="a", max_drop={key: 0.005}).gate
    assert [(check.model, check.outcome) for check in gate.checks] == [("b", outcome)]
    assert gate.passed == (outcome == "passed")


def test_scores_that_moved_only_by_float_noise_pass():
    rng = np.random.default_rng(0)
    old = {"y_true": np.arange(40) % 2, "y_score": rng.random(40)}

    def passes(scores):
        return reportgen.compare(
            {"old": old, "new": old | {"y_score": scores}}, baseline="old", max_drop="auc=0"
        ).passed

    assert passes(old["y_score"].astype(np.float32)) and not passes(rng.permutation(old["y_score"]))


@pytest.mark.parametrize(("shift", "outcome"), [(0.001, "passed"), (-0.001, "inconclusive")])
def test_a_model_passes_if_no_score_moved_the_wrong_way(shift, outcome):
    truth, scores = np.arange(40) % 2, np.random.default_rng(0).permutation(np.linspace(0.1, 0.9, 40))
    new = {"y_true": truth, "y_score": scores + np.where(truth, shift, -shift)}
    models = {"old": new | {"y_score": scores}, "new": new}
    results = reportgen.compare(models, baseline="old", max_drop="auc=0").results
    assert [check.outcome for check in results.gate.checks] == [outcome]


def test_an_interval_that_only_stands_in_passes_no_model():
    old = {"y_true": np.arange(80) % 2, "y_score": np.arange(80) % 2 * 1.0}
    models = {"old": old, "new": old | {"y_score": np.full(80, 0.5)}}
    (check,) = reportgen.compare(models, baseline="old", max_drop="auc=0.9").results.gate.checks
    assert check.outcome == "inconclusive"


def test_a_failed_gate_exits_1_and_still_writes(run):
    result = run("compare -o r.json --require recall>=95%", *BREAST_CANCER)
    assert result.exit_code == 1 and "Gate not passed: 1 of 3" in result.stdout
    assert [check.outcome for check in reportgen.load("r.json").results.gate.checks] == ["failed", "passed", "failed"]


def test_a_rule_on_an_undefined_metric_does_not_pass():
    assert not compare_text("y_true,y_pred\n1,0\n0,0\n", require="precision>=0").gate.passed


def test_a_limit_that_is_met_exactly_passes():
    assert side_by_side((7, 1, 1), (3, 1, 0), (5, 0, 0), models="a", require=["recall>=0.7", "fnr<=30%"]).gate.passed
