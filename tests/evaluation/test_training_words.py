"""What a report decides and says of runs, folds and people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import decided, in_order, states

import reportgen
from reportgen.report.caveats import describe_caveat

ROWS = 2000
TRUTH = np.random.default_rng(0).integers(0, 2, ROWS)
STEADY = [0.975, 0.976, 0.977, 0.978, 0.976]


def answers(accuracy, **columns):
    is_right = np.arange(ROWS) < round(accuracy * ROWS)
    return pd.DataFrame(
        {"id": np.arange(ROWS), "y_true": TRUTH, "y_pred": np.where(is_right, TRUTH, 1 - TRUTH), **columns}
    )


def of_runs(options=None, **accuracies):
    return reportgen.compare({name: list(map(answers, runs)) for name, runs in accuracies.items()}, **options or {})


def kinds(report):
    return [caveat["kind"] for caveat in report.to_dict()["decision"]["caveats"]]


def test_the_lowest_and_highest_run_are_stated():
    assert states(of_runs(a=STEADY), "97.5%", "97.8%")
    results = of_runs(a=STEADY, b=[0.9, 0.91, 0.905], c=[0.8] * 3).results
    spans = "a", "97.5%", "97.8%", "b", "90.0%", "91.0%"
    assert states(results, *spans) and in_order(results.findings["metrics"], *spans, "c", "80.0%")


def test_the_lowest_and_highest_fold_are_stated():
    results = reportgen.compare(answers(0.95, fold=np.arange(ROWS) // 400)).results
    assert states(results, "75.0%", "100.0%")


def test_an_unsteady_recipe_is_a_caveat_of_its_own_model_only():
    unsteady = [0.97, 0.90, 0.95, 0.98, 0.93]
    ahead, behind = of_runs(a=unsteady, b=[0.8, 0.801, 0.802]), of_runs(a=unsteady, b=STEADY)
    assert kinds(ahead) == ["unsteady"] and states(ahead, "a", "b", "90.0%", "98.0%", "accuracy", "b")
    behind.save("r.md", "r.html")
    sentence = describe_caveat(behind.results.unsteady_training[0], behind.results, None)
    assert in_order(sentence, "a", "b", "90.0%", "98.0%")
    assert not kinds(behind) and all(sentence in Path(name).read_text(encoding="utf-8") for name in ("r.md", "r.html"))


def test_a_collapsed_run_is_a_caveat_and_its_model_gives_way_to_an_equal_one():
    runs = [0.99, 0.99, 0.5, 0.985, 0.995]
    alone = of_runs(a=runs)
    assert "collapsed_runs" in kinds(alone) and states(alone, "a", 1, 5, "accuracy", "50.0%", "99.0%")
    results = of_runs(a=runs, b=[0.88, 0.885, 0.88]).results
    assert (results.verdict.leader, results.decision.action, results.decision.model) == ("a", "either", "b")
    assert (results.decision.pick.reason, results.decision.pick.runner_up) == ("fewer_caveats", "a")


@pytest.mark.parametrize("runs", [[0.985, 0.995], [0.72, 0.82], [0.65, 0.8, 0.95]])
@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_runs_that_all_beat_guessing_are_not_called_guesses(runs, metric):
    assert "no_skill" not in kinds(of_runs({"metric": metric}, a=runs))


@pytest.mark.parametrize("runs", [[0.5, 0.51], [0.505, 0.5, 0.9]])
def test_runs_that_mostly_guess_are_called_so(runs):
    assert "no_skill" in kinds(of_runs(a=runs))


def test_two_good_runs_have_an_interval_near_their_margin():
    accuracy = of_runs(a=[0.985, 0.995]).results.models[0].metrics["accuracy"]
    margin = 12.706 * 0.005  # t on one degree of freedom, times the standard error of the two runs
    assert 0.99 - 2.2 * margin < accuracy.low < 0.99 - margin


def test_one_mistake_under_folds_has_an_interval_near_the_pooled_one():
    table = answers(1 - 1 / ROWS, fold=np.arange(ROWS) % 5)
    folds, pooled = (
        reportgen.compare(table, pool=pool).results.models[0].metrics["accuracy"] for pool in (False, True)
    )
    assert 0.98 < folds.low < pooled.low


def test_a_suite_keeps_the_caveats_of_its_sets():
    of_runs(a=[0.99, 0.99, 0.5]).save("first.json")
    other = reportgen.compare({"a": answers(0.9).assign(id=lambda frame: frame.id + ROWS)}, metric="accuracy")
    suite = reportgen.combine(["first.json", other])
    assert "collapsed_runs" in kinds(suite) and states(suite, "first", "a", 1, 3)


def test_the_default_group_stands_under_the_title_and_is_a_caveat_where_it_spans_folds():
    patient = np.arange(ROWS) % 50
    within, across = (
        reportgen.compare(answers(0.9, patient_id=patient, fold=fold)) for fold in (patient % 5, np.arange(ROWS) % 7)
    )
    assert not kinds(within) and kinds(across) == ["group_spans_folds"]
    assert states(across, "patient_id")
    within.save("r.html")
    assert "2,000 cases in 50 groups by “patient_id”" in Path("r.html").read_text(encoding="utf-8")
    assert any("--pool" in hint for hint in within.results.hints)


def left_one_out(start=0, **options):
    row = np.arange(ROWS)
    tables = {"old": answers(0.95, fold=row), "new": answers(0.8, fold=row)}
    return reportgen.compare({name: table.assign(id=row + start) for name, table in tables.items()}, **options)


def test_leave_one_out_gives_figures_and_no_verdict():
    report = left_one_out()
    assert decided(report) == ("unknown", None, "leave_one_out") and states(report, "95.0%", "80.0%")
    report.save("r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "not tested" in page and not any(
        words in page for words in ("no observed", "could be chance", "could explain")
    )


@pytest.mark.parametrize(("baseline", "outcome"), [("old", "inconclusive"), ("new", "passed")])
def test_a_drop_that_cannot_be_tested_does_not_pass_the_gate(baseline, outcome):
    gate = left_one_out(baseline=baseline, fail_if_worse=True).results.gate
    assert gate.checks[0].outcome == outcome and gate.passed == (outcome == "passed")


def test_leave_one_out_makes_nothing_clear_in_a_suite_or_a_trend():
    held_out = reportgen.compare({"old": answers(0.95), "new": answers(0.8)})
    suite = reportgen.combine([held_out, left_one_out(start=ROWS)])
    assert suite.decision.action == "unknown" and not any(pair.is_significant for pair in suite.results.comparisons)
    suite.save("suite.html")
    versions = [reportgen.compare({"m": answers(accuracy, fold=np.arange(ROWS))}) for accuracy in (0.95, 0.8)]
    assert not reportgen.trend(versions).results.steps
