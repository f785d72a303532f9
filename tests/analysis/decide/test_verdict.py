"""Which model wins, and how sure that is."""

import numpy as np
import pytest
from helpers import DIGITS, compare_text, side_by_side
from statsmodels.stats.power import normal_sample_size_one_tail

import reportgen


def said(results):
    return " ".join([results.verdict.headline, *results.verdict.sentences])


def test_too_close_to_call_names_the_field_and_the_rows_needed():
    verdict = reportgen.compare(DIGITS).verdict
    assert (verdict.leader, verdict.winner) == ("random_forest", None)
    assert verdict.contenders == ["random_forest", "logistic"]
    assert "naive_bayes is clearly behind" in " ".join(verdict.sentences)
    assert verdict.rows_to_settle > 1797


def test_the_rows_that_would_settle_it_do():
    patterns = [(200, 1, 1, 1), (200, 0, 0, 0), (13, 1, 1, 0), (7, 1, 0, 1)]
    first = side_by_side(*patterns)
    growth = round(first.verdict.rows_to_settle / first.rows)
    assert first.verdict.winner is None
    assert side_by_side(*((n * growth, *rest) for n, *rest in patterns)).verdict.winner == "a"


def rows_for_80_percent_power(gap, deviation, pairs=1):
    """By statsmodels, and rounded up to two digits as the report does."""
    rows = normal_sample_size_one_tail(gap, 0.8, 0.025 / pairs, deviation)
    step = 10 ** (len(str(int(rows))) - 2)
    return np.ceil(rows / step) * step


@pytest.mark.parametrize(("models", "pairs"), [("ab", 1), ("abc", 3)])
def test_the_rows_to_settle_give_an_80_percent_chance_against_the_nearest_rival(models, pairs):
    patterns = [(200, 1, 1, 1, 1), (197, 0, 0, 0, 0), (3, 0, 0, 0, 1), (13, 1, 1, 0, 0), (7, 1, 0, 1, 1)]
    results = side_by_side(*(pattern[: 2 + len(models)] for pattern in patterns), models=models)
    gaps = np.repeat([0, 1, -1], [400, 13, 7])
    assert results.verdict.contenders == list(models)
    assert results.verdict.rows_to_settle == rows_for_80_percent_power(gaps.mean(), gaps.std(ddof=1), pairs)


def test_the_rows_to_settle_separate_count_tables():
    cells = {"actual": [1, 1, 0, 0], "predicted": [1, 0, 1, 0]}
    tables = {"a": cells | {"n": [85, 15, 15, 85]}, "b": cells | {"n": [80, 20, 20, 80]}}
    deviation = np.hypot(*(np.repeat([1, 0], [right, 200 - right]).std(ddof=1) for right in (170, 160)))
    found = reportgen.compare(tables, count="n").verdict.rows_to_settle
    assert found == pytest.approx(rows_for_80_percent_power(0.05, deviation), rel=0.02)


def test_the_rows_to_settle_follow_from_the_interval_where_no_row_moves_the_gap():
    truth = np.arange(8) % 2
    models = {"a": {"y_true": truth, "y_score": truth * 1.0}, "b": {"y_true": truth, "y_score": np.full(8, 0.5)}}
    results = reportgen.compare(models, metric="auc").results
    gap = results.against_reference("auc")["b"]
    deviation = (gap.high - gap.low) / (2 * 1.96) * np.sqrt(8)
    assert results.verdict.rows_to_settle == rows_for_80_percent_power(0.5, deviation)


def test_the_rows_to_settle_are_more_than_there_are():
    # Five cases out of five is not enough for the exact test, though the normal approximation needs no more.
    assert side_by_side((3, 1, 1, 0), (2, 0, 0, 1), (1, 1, 1, 1)).verdict.rows_to_settle > 6


def test_a_winner_must_beat_every_other_model():
    patterns = [(300, 1, 1, 1, 1), (300, 0, 0, 0, 0), (40, 1, 1, 1, 0), (3, 1, 1, 0, 0)]
    assert side_by_side(*patterns, models="abc").verdict.winner is None
    assert side_by_side(*patterns, (20, 0, 0, 1, 1), models="abc").verdict.winner == "a"


def test_a_trade_off_is_named():
    results = side_by_side((200, 1, 1, 1), (200, 0, 0, 0), (90, 0, 0, 1), (30, 1, 0, 1))
    assert results.verdict.winner == "a" and "a is clearly worse on recall" in said(results)


def test_guessing_the_largest_class_is_the_floor():
    results = side_by_side((5, 1, 1, 0), (45, 1, 0, 0), (940, 0, 0, 0), (10, 0, 1, 0))
    assert results.verdict.metric == "mcc"
    assert "No model is clearly more accurate than always guessing “0”, which gets 95.0% right" in said(results)


@pytest.mark.parametrize(
    ("text", "metric"),
    [
        ("y_true,y_score\n1,.9\n0,.2\n", "accuracy"),
        ("y_true,y_score\n1,9\n0,-2\n", "auc"),
        ("y_true,y_score\n1,.9\n" + "0,.2\n" * 4, "average_precision"),
        ("y_true,y_pred,y_score\n1,1,.9\n" + "0,0,.2\n" * 4, "mcc"),
        ("y_true,y_pred\n1,1\n1,0\n", "accuracy"),
    ],
)
def test_the_default_metric(text, metric):
    results = compare_text(text)
    assert (results.verdict.metric, results.verdict.winner) == (metric, None)
    assert "fewer than 30 cases" in results.notes[0]


def test_a_model_without_the_metric_blocks_a_winner():
    results = side_by_side((50, 1, 1, 0), (50, 0, 0, 0), metric="ppv")
    assert results.verdict.winner is None and "b cannot be judged on precision" in said(results)
