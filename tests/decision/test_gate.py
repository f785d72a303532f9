"""Rules that a model must meet."""

import numpy as np
import pytest
from helpers import BREAST_CANCER, compare_text, gate_findings, side_by_side, stacked, trained
from views import gate_heading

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
    assert result.exit_code == 1 and gate_heading(reportgen.load("r.json").results) in result.stdout
    assert [check.outcome for check in reportgen.load("r.json").results.gate.checks] == ["failed", "passed", "failed"]


def test_a_rule_on_an_undefined_metric_does_not_pass():
    assert not compare_text("y_true,y_pred\n1,0\n0,0\n", require="precision>=0").gate.passed


def test_a_limit_that_is_met_exactly_passes():
    assert side_by_side((7, 1, 1), (3, 1, 0), (5, 0, 0), models="a", require=["recall>=0.7", "fnr<=30%"]).gate.passed


@pytest.mark.parametrize(("key", "drop"), [("recall", 0.129), ("f1", 0.05)])
def test_a_pass_with_no_answer_changed_says_how_large_a_drop_could_hide(key, drop):
    def unseen_drop(margin):
        patterns = (36, 1, 1, 1), (4, 1, 0, 0), (400, 0, 0, 0)
        (finding,) = gate_findings(side_by_side(*patterns, baseline="a", max_drop={key: margin}))
        assert (finding.outcome, finding.reason) in [("passed", "no_case_worse"), ("passed", "within_limit")]
        return finding.unseen_drop

    assert unseen_drop(0.01) == pytest.approx(drop, abs=0.0005)
    assert unseen_drop(0.2) is None


@pytest.mark.parametrize(
    ("limit", "outcome", "is_said"), [(0.5, "passed", 0), (0.85, "passed", 1), (0.95, "failed", 1)]
)
def test_a_limit_inside_the_range_is_pointed_out(limit, outcome, is_said):
    (check,) = side_by_side((36, 1, 1), (4, 1, 0), (40, 0, 0), models="a", require=f"recall>={limit}").gate.checks
    assert (check.outcome, bool(check.reason)) == (outcome, is_said)


def test_a_mean_that_meets_a_limit_names_the_runs_that_do_not():
    runs = trained(0, (3,), rows=200)["m0"]
    lowest = min((run.y_true == run.y_pred).mean() for run in runs)
    (finding,) = gate_findings(reportgen.compare(stacked({"m": runs}), require=f"accuracy>{lowest}").results)
    assert (finding.outcome, finding.missed_runs, finding.runs) == ("passed", 1, 3)


@pytest.mark.parametrize("folds", [0, 4])
@pytest.mark.parametrize("key", ["accuracy", "auc"])
def test_unchanged_runs_pass_and_one_case_worse_in_one_run_does_not(key, folds):
    old = trained(0, (3,), rows=200, folds=folds)["m0"]

    def judged(new):
        return reportgen.compare(stacked({"old": old, "new": new}), baseline="old", max_drop={key: 0.0001})

    assert judged(old).passed and judged(old).decision.reason == "identical"
    worse = old[-1].copy()
    row = worse.index[(worse.y_true == 1) & (worse.y_pred == 1)][0]
    worse.loc[row, ["y_pred", "y_score"]] = 0, 0.0
    assert not judged([*old[:-1], worse]).passed


@pytest.mark.parametrize("key", ["accuracy", "auc"])
def test_no_case_got_worse_does_not_pair_runs(key):
    old = trained(0, (2,), rows=200)["m0"]
    new = [run.assign(run=place) for place, run in enumerate(old[::-1] * 2)]
    results = reportgen.compare(stacked({"old": old, "new": new}), baseline="old", max_drop={key: 0.0001}).results
    assert results.gate.passed and gate_findings(results)[0].reason == "no_case_worse"


def test_the_closest_model_misses_by_the_smallest_share_of_a_limit():
    """a finds 80% for 90%, a ninth short. b raises 5% false alarms for 2%, fewer points but 2.5 times the limit."""
    positives = (80, 1, 1, 1), (15, 1, 0, 1), (5, 1, 0, 0)
    negatives = (1, 0, 1, 1), (4, 0, 0, 1), (95, 0, 0, 0)
    decision = side_by_side(*positives, *negatives, require=["recall>=0.9", "fpr<=0.02"]).decision
    assert (decision.action, decision.subject) == ("none", "a")
