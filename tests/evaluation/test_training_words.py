"""What a report decides and says of runs, folds and people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import said

import reportgen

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
    assert "its five runs range from 97.5% to 97.8%" in said(of_runs(a=STEADY).results)
    results = of_runs(a=STEADY, b=[0.9, 0.91, 0.905], c=[0.8] * 3).results
    spans = "the five runs of a range from 97.5% to 97.8%; the three runs of b range from 90.0% to 91.0%"
    assert spans in said(results) and f"{spans}; the three runs of c all give 80.0%." in results.findings["metrics"]


def test_the_lowest_and_highest_fold_are_stated():
    results = reportgen.compare(answers(0.95, fold=np.arange(ROWS) // 400)).results
    assert "its five folds range from 75.0% to 100.0%" in said(results)


@pytest.mark.parametrize("single", [0.99, 0.9])
def test_one_run_against_several_is_a_claim_about_that_one_model(single):
    results = of_runs(a=STEADY, b=[single]).results
    assert results.verdict.winner and "This is about b as trained this once, and not its recipe" in said(results)
    assert any("about that one trained model" in note for note in results.notes)


def test_an_unsteady_recipe_is_a_caveat_of_its_own_model_only():
    sentence = "a is far less steady than b: its runs range from 90.0% to 98.0% on accuracy, where those of b"
    unsteady = [0.97, 0.90, 0.95, 0.98, 0.93]
    ahead, behind = of_runs(a=unsteady, b=[0.8, 0.801, 0.802]), of_runs(a=unsteady, b=STEADY)
    assert kinds(ahead) == ["unsteady"] and sentence in said(ahead.results)
    behind.save("r.md", "r.html")
    assert not kinds(behind) and all(sentence in Path(name).read_text(encoding="utf-8") for name in ("r.md", "r.html"))


def test_a_collapsed_run_is_a_caveat_and_its_model_gives_way_to_an_equal_one():
    runs = [0.99, 0.99, 0.5, 0.985, 0.995]
    alone = of_runs(a=runs)
    sentence = "a collapsed in 1 of its 5 runs (accuracy 50.0% at worst, against 99.0% in a usual run)"
    assert "collapsed_runs" in kinds(alone) and sentence in said(alone.results)
    results = of_runs(a=runs, b=[0.88, 0.885, 0.88]).results
    assert (results.verdict.leader, results.decision.action, results.decision.model) == ("a", "either", "b")
    assert "take b: a collapsed in some of its runs" in said(results)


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
    assert "first: a collapsed in 1 of its 3 runs" in said(reportgen.combine(["first.json", other]).results)


def test_the_default_group_stands_under_the_title_and_is_a_caveat_where_it_spans_folds():
    patient = np.arange(ROWS) % 50
    within, across = (
        reportgen.compare(answers(0.9, patient_id=patient, fold=fold)) for fold in (patient % 5, np.arange(ROWS) % 7)
    )
    assert not kinds(within) and kinds(across) == ["group_spans_folds"]
    assert "the same “patient_id” lie in different folds" in said(across.results)
    within.save("r.html")
    assert "2,000 cases in 50 groups by “patient_id”" in Path("r.html").read_text(encoding="utf-8")
    assert any("--pool" in hint for hint in within.results.hints)


def left_one_out(start=0, **options):
    row = np.arange(ROWS)
    tables = {"old": answers(0.95, fold=row), "new": answers(0.8, fold=row)}
    return reportgen.compare({name: table.assign(id=row + start) for name, table in tables.items()}, **options)


def test_leave_one_out_gives_figures_and_no_verdict():
    report = left_one_out()
    assert report.verdict.headline == "No verdict." and "95.0% against 80.0%" in said(report.results)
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
    assert suite.verdict.headline == "No verdict." and not any(
        pair.is_significant for pair in suite.results.comparisons
    )
    suite.save("suite.html")
    versions = [reportgen.compare({"m": answers(accuracy, fold=np.arange(ROWS))}) for accuracy in (0.95, 0.8)]
    assert not reportgen.trend(versions).results.steps
