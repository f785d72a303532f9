"""A class that collapses fails --fail-if-worse, although the deciding metric holds."""

import numpy as np
import pytest
from helpers import side_by_side, write
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen

GATED = {"baseline": "a", "fail_if_worse": True}
# b loses 120 of 210 positives, and makes up for them among the negatives.
TRADED = (50, 1, 1, 1), (120, 1, 1, 0), (40, 1, 0, 0), (660, 0, 0, 0), (120, 0, 1, 0), (10, 0, 1, 1)


def collapsed(results):
    return [(drop.where, drop.before, drop.after) for drop in results.model("b").collapses]


def with_eels(lost, eels):
    """b loses some eels, and gains as many cats."""
    patterns = (lost, "eel", "eel", "cat"), (eels - lost, "eel", "eel", "eel"), (lost, "cat", "dog", "cat")
    return side_by_side(*patterns, (9000, "cat", "cat", "cat"), (9000, "dog", "dog", "dog"), metric="accuracy", **GATED)


def test_a_fall_in_recall_fails_where_accuracy_holds():
    results = side_by_side(*TRADED, metric="accuracy", **GATED)
    assert results.model("a").metrics["accuracy"].value == results.model("b").metrics["accuracy"].value
    assert collapsed(results) == [("1", pytest.approx(170 / 210), pytest.approx(50 / 210))]
    assert not results.gate.passed and (results.decision.action, results.decision.subject) == ("keep", "b")


@pytest.mark.parametrize(
    ("lost", "eels", "fails"),
    [(30, 30, True), (3, 4, False), (90, 1000, False), (110, 1000, False), (150, 1000, True), (450, 5000, False)],
)
def test_only_a_fall_that_is_clearly_past_ten_points_fails(lost, eels, fails):
    results = with_eels(lost, eels)
    assert bool(collapsed(results)) == fails == (not results.gate.passed)


def test_a_small_recall_that_clearly_halves_fails():
    patterns = (300, 1, 1, 0), (20, 1, 1, 1), (3680, 1, 0, 0), (300, 0, 1, 0), (5000, 0, 0, 0)
    assert collapsed(side_by_side(*patterns, metric="accuracy", **GATED)) == [("1", 0.08, 0.005)]


@pytest.mark.parametrize("allowance", [{"max_drop": "recall=0.7"}, {"cost": "fp=1,fn=1"}])
def test_a_margin_or_a_price_of_the_users_own_takes_its_place(allowance):
    assert side_by_side(*TRADED, metric="accuracy", **GATED, **allowance).gate.passed


def test_without_the_gate_it_is_still_said():
    decision = side_by_side(*TRADED, metric="accuracy", baseline="a").decision
    assert decision.model == "a" and [drop.where for drop in decision.regressions[0].drops] == ["1"]


@pytest.mark.parametrize("found", [150, 100])
def test_separate_count_tables_agree_with_newcombes_interval(found):
    def table(name, hits):
        rows = f"1,1,{hits}\n1,0,{200 - hits}\n0,0,{900 - hits}\n0,1,{hits}\n"
        return write(f"y_true,y_pred,n\n{rows}", f"{name}.csv")

    results = reportgen.compare([table("a", 180), table("b", found)], count="n", metric="accuracy", **GATED).results
    _, high = confint_proportions_2indep(found, 200, 180, 200, method="newcomb", alpha=0.05 / 2)
    assert bool(collapsed(results)) == (high < -0.1) == (found == 100)


def test_leaving_out_the_cases_of_a_class_does_not_hide_its_collapse():
    truth = np.repeat([0, 1, 2], [2000, 2000, 60])
    ids, old = np.arange(truth.size), np.where(np.arange(truth.size) < 80, 1, truth)
    tables = {"a": {"id": ids, "y_true": truth, "y_pred": old}}
    tables["b"] = {"id": ids[:-50], "y_true": truth[:-50], "y_pred": truth[:-50]}
    report = reportgen.compare(tables, metric="accuracy", missing="drop", **GATED)
    assert [
        (check.rule.kind, check.counted_wrong) for check in report.decision.checks if check.outcome == "failed"
    ] == [("no_collapse", 50)]


def test_many_classes_on_the_margin_seldom_fail():
    rng, failed = np.random.default_rng(0), 0
    truth = np.repeat(np.arange(8), 150)
    for _ in range(60):
        answers = {name: (truth + (rng.random(truth.size) > rate)) % 8 for name, rate in (("a", 0.9), ("b", 0.8))}
        tables = {name: {"y_true": truth, "y_pred": answers[name]} for name in answers}
        failed += bool(collapsed(reportgen.compare(tables, **GATED).results))
    assert failed <= 3
