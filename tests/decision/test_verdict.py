"""Which model wins, and how sure that is."""

import numpy as np
import pytest
from helpers import (
    BREAST_CANCER,
    DIGITS,
    caveat_kinds,
    compare_text,
    decided,
    random_models,
    side_by_side,
    states,
)
from scipy.special import expit
from statsmodels.stats.power import normal_sample_size_one_tail

import reportgen


def test_too_close_to_call_names_the_field():
    results = reportgen.compare(DIGITS).results
    verdict = results.verdict
    assert (verdict.leader, verdict.winner) == ("random_forest", None)
    assert verdict.contenders == ["random_forest", "logistic"]
    assert results.decision.reason == "too_close" and states(results, "naive_bayes")


def test_the_rows_that_would_settle_it_do():
    patterns = [(200, 1, 1, 1), (200, 0, 0, 0), (13, 1, 1, 0), (7, 1, 0, 1)]
    first = side_by_side(*patterns)
    growth = round(first.verdict.rows_to_settle / first.rows)
    assert first.verdict.winner is None
    assert side_by_side(*((n * growth, *rest) for n, *rest in patterns)).verdict.winner == "a"


def rows_for_80_percent_power(gap, deviation, rivals=1):
    """By statsmodels, and rounded up to two digits as the report does."""
    rows = normal_sample_size_one_tail(gap, 0.8 ** (1 / rivals), 0.025, deviation)
    step = 10 ** (len(str(int(rows))) - 2)
    return np.ceil(rows / step) * step


@pytest.mark.parametrize("models", ["ab", "abc"])
def test_the_rows_to_settle_give_an_80_percent_chance_against_every_rival(models):
    patterns = [(200, 1, 1, 1, 1), (200, 0, 0, 0, 0), (13, 1, 1, 0, 0), (7, 1, 0, 1, 1)]
    results = side_by_side(*(pattern[: 2 + len(models)] for pattern in patterns), models=models)
    gaps = np.repeat([0, 1, -1], [400, 13, 7])
    assert results.verdict.contenders == list(models)
    wanted = rows_for_80_percent_power(gaps.mean(), gaps.std(ddof=1), len(models) - 1)
    assert results.verdict.rows_to_settle == pytest.approx(wanted, rel=0.03)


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
    assert results.verdict.winner == "a" and caveat_kinds(results) == ["trade_off"]
    assert results.decision.caveats[0].metric == "recall" and states(results, "a", "recall", "87.0%", "100.0%", "b")


def test_a_model_that_only_guesses_is_no_ground_for_a_trade_off():
    for answer in (0, 1):
        results = side_by_side((80, 1, 1, answer), (20, 1, 0, answer), (860, 0, 0, answer), (40, 0, 1, answer))
        assert results.verdict.winner == "a" and not results.decision.caveats


def test_doing_nothing_may_still_be_cheaper():
    results = side_by_side((80, 1, 1, 0), (20, 1, 0, 0), (860, 0, 0, 0), (40, 0, 1, 0), cost="fp=10,fn=1")
    assert (results.verdict.metric, results.decision.model) == ("cost", "b")
    by_mcc = side_by_side((80, 1, 1, 0), (20, 1, 0, 0), (860, 0, 0, 0), (40, 0, 1, 0), cost="fp=10,fn=1", metric="mcc")
    assert by_mcc.decision.model == "a" and [caveat.metric for caveat in by_mcc.decision.caveats] == ["cost"]


def test_guessing_the_largest_class_is_the_floor_only_where_accuracy_decides():
    fraud = (42, 1, 1), (8, 1, 0), (900, 0, 0), (50, 0, 1)
    assert not side_by_side(*fraud, models="a").decision.caveats
    (caveat,) = side_by_side(*fraud, models="a", metric="accuracy").decision.caveats
    assert (caveat.commonest_class, caveat.chance, caveat.is_clearly_below) == ("0", 0.95, False)


def test_a_class_of_one_case_does_not_make_a_perfect_model_a_guesser():
    assert "no_skill" not in caveat_kinds(side_by_side((900, 0, 0), (99, 1, 1), (1, 2, 2), models="a"))


def test_a_close_call_says_how_large_a_gap_is_possible_and_which_model_to_take():
    results = reportgen.compare(BREAST_CANCER).results
    limits = [abs(end) for item in results.comparisons if item.metric == "accuracy" for end in (item.low, item.high)]
    assert (results.verdict.choice, results.verdict.largest_gap) == ("logistic", max(limits))
    assert (results.decision.action, results.decision.pick.runner_up) == ("either", "knn")


def test_a_pick_that_is_clearly_worse_at_something_says_so():
    decision = side_by_side((200, 1, 1, 1), (200, 0, 0, 0), (41, 1, 1, 0), (40, 0, 1, 0)).decision
    assert (decision.action, decision.model, decision.equals) == ("either", "a", ["b"])
    assert [(caveat.metric, caveat.rival) for caveat in decision.caveats] == [("precision", "b")]


def test_a_tiny_gap_is_bounded_and_gets_no_huge_number_of_cases():
    results = side_by_side((4800, 1, 1, 1), (4800, 0, 0, 0), (205, 1, 1, 0), (195, 1, 0, 1))
    assert results.verdict.rows_to_settle is None
    assert results.verdict.largest_gap == pytest.approx(0.005, abs=0.0005)


def test_the_possible_gap_is_never_larger_than_the_metric_allows():
    results = side_by_side((2, 1, 1, 0), (1, 1, 0, 1), (1, 0, 0, 0), metric="f1")
    assert results.verdict.largest_gap == 1


def test_identical_predictions_are_no_change():
    frames = random_models(0, rows=200, digits=6)
    same, noisy = frames["m0"], frames["m0"].assign(y_score=frames["m0"].y_score * (1 - 1e-7))
    assert reportgen.compare({"a": same, "b": noisy}, metric="log_loss").decision.reason == "identical"
    kept = reportgen.compare({"a": same, "b": noisy}, metric="log_loss", baseline="b")
    assert decided(kept) == ("either", "b", "identical")
    labels = same.drop(columns="y_score")
    unscored = reportgen.compare({"a": labels, "b": labels}, metric="f1")
    assert unscored.decision.reason == "identical" and unscored.verdict.largest_gap > 0
    rescored = same.assign(y_score=(same.y_score + 0.5) / 2)
    assert reportgen.compare({"a": same, "b": rescored}).decision.reason == "too_close"


def test_the_same_answers_with_another_confidence_are_a_change():
    answers = random_models(0, classes=3)["m0"][["id", "y_true", "y_pred"]]
    tables = {name: answers.assign(confidence=np.linspace(low, 0.9, 60)) for name, low in (("a", 0.5), ("b", 0.6))}
    assert reportgen.compare(tables).decision.reason == "too_close"


def test_twins_that_lead_a_third_model_are_a_tie():
    results = side_by_side((100, 1, 1, 1, 1), (100, 0, 0, 0, 0), (30, 1, 1, 1, 0), models="abc")
    assert (results.decision.reason, results.decision.model, results.decision.equals) == ("identical", "a", ["b"])


def scored(separation_of_b):
    """b is never sure enough to say yes at the usual cut-off."""
    rng, truth = np.random.default_rng(0), np.arange(1000) % 2
    scores = {"a": rng.normal(1.5 * truth - 0.75), "b": rng.normal(separation_of_b * truth - 4)}
    return reportgen.compare({name: {"y_true": truth, "y_score": expit(own)} for name, own in scores.items()}).results


def test_a_lead_that_comes_from_the_cut_offs_is_named():
    results = scored(3)
    assert (results.verdict.winner, results.verdict.obstacles) == ("a", ["cut_offs"])
    (caveat,) = [own for own in results.decision.caveats if own.metric in ("auc", "average_precision")]
    assert "better_ranking" in caveat_kinds(results) and (caveat.rival, caveat.metric) == ("b", "average_precision")
    assert states(results, "b", f"{caveat.rival_value:.3f}", f"{caveat.value:.3f}")
    assert "average_precision" in results.verdict.key_metrics
    assert scored(1.5).verdict.obstacles == []


def test_many_unreadable_answers_and_a_failed_gate_stand_in_a_winners_way():
    patterns = (100, "no", "no", "no"), (80, "yes", "yes", "yes"), (20, "yes", "yes", "I cannot say")
    results = side_by_side(*patterns, require="accuracy>=0.95")
    assert (results.verdict.winner, results.verdict.obstacles) == ("a", ["gate", "unreadable"])
    assert results.decision.disqualified == ["b"] and results.decision.caveats[-1].shares == {"b": 0.1}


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
    assert results.verdict.winner is None and decided(results) == ("unknown", None, "undefined_metric")
    assert states(results, "b", "precision", results.model("b").metrics["precision"].reason)
