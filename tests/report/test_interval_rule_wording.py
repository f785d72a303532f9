"""What the gate and the advice say of a requirement on one end of an interval."""

from helpers import said

import reportgen

TABLE = {"y_true": [1] * 50 + [0] * 100, "pred_a": [1] * 46 + [0] * 104}


def test_a_failure_quotes_the_end_that_was_held():
    results = reportgen.compare(TABLE, require="recall.low>=0.9").results
    (check,) = results.gate.checks
    assert (check.rule, check.figure) == ("Recall at least 90% at the low end of its range", "92.0% (low end 81.2%)")
    assert check.reason == "the figure meets it, but the low end of its range does not"
    assert "at the low end of its range, and that end is 81.2%." in said(results)


def test_a_rival_that_qualifies_does_not_hide_which_figure_missed():
    results = reportgen.compare(TABLE | {"pred_b": [1] * 50 + [0] * 95 + [1] * 5}, require="recall.low>=0.9").results
    assert "at the low end of its range” (that end is 81.2%)" in said(results)


def test_a_pass_on_the_high_end_says_that_the_figure_misses():
    (check,) = reportgen.compare(TABLE, require="recall.high>=0.95").results.gate.checks
    assert (check.outcome, check.reason) == ("passed", "the figure misses it, but the high end of its range meets it")
