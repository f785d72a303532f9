"""The verdict, the gate and the export of mistakes."""

import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import BREAST_CANCER, DIGITS, compare_text, write

import reportgen
from reportgen import InputError


def side_by_side(*patterns, models=("a", "b"), **options):
    """Each pattern is a count, the truth, and each model's answer."""
    text = f"n,actual,{','.join(models)}\n" + "\n".join(",".join(map(str, row)) for row in patterns)
    return compare_text(text, count="n", predicted=list(models), **options)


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


def test_a_failed_gate_exits_1_and_still_writes(run):
    result = run("compare -o r.json --require recall>=95%", *BREAST_CANCER)
    assert result.exit_code == 1 and "Gate not passed: 1 of 3" in result.stdout
    assert [check.outcome for check in reportgen.load("r.json").results.gate.checks] == ["failed", "passed", "failed"]


def test_a_rule_on_an_undefined_metric_does_not_pass():
    assert not compare_text("y_true,y_pred\n1,0\n0,0\n", require="precision>=0").gate.passed


def test_a_limit_that_is_met_exactly_passes():
    assert side_by_side((7, 1, 1), (3, 1, 0), (5, 0, 0), models="a", require=["recall>=0.7", "fnr<=30%"]).gate.passed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": "recal>=0.5"}, "Did you mean 'recall'"),
        ({"require": "recall"}, "in quotes"),
        ({"require": "recall>=90"}, "write 90%"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "weighted_f1"}, "does not apply"),
        ({"metric": "cost"}, "--cost"),
        ({"baseline": "kn"}, "Did you mean 'knn'"),
        ({"max_drop": "f1=0.01"}, "--baseline"),
        ({"max_drop": "f1=-0.01", "baseline": "knn"}, "positive number"),
        ({"max_drop": "f1=0.01", "baseline": "knn"}, "no model to judge"),
        ({"treshold": 0.3}, "Did you mean 'threshold'"),
    ],
)
def test_bad_questions_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        reportgen.compare(BREAST_CANCER[0], **options)


def exported(*files, **options):
    reportgen.compare(list(files), errors="errors.csv", **options)
    return list(csv.DictReader(Path("errors.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_errors_lists_the_most_confident_mistakes_first():
    a = write("id,y_true,y_score\np,1,.4\nq,0,.99\nr,1,.9\ns,0,.1\nt,1,.2\n", "a.csv")
    b = write("id,y_true,y_score\nt,1,.3\ns,0,.7\nr,1,.8\nq,0,.3\np,1,.9\n", "b.csv")
    rows = exported(a, b)
    assert [row["id"] for row in rows] == ["q", "t", "s", "p"]
    assert rows[1] == {
        "id": "t",
        "actual": "1",
        "models_wrong": "2",
        "a_predicted": "0",
        "a_score": "0.2",
        "b_predicted": "0",
        "b_score": "0.3",
    }


def test_errors_keeps_formulas_as_text_and_numbers_rows_as_the_file_does():
    text = "y_true,y_pred\nNA,a\na,a\n-1,-1\n-1,=1+1\n@b,+c\n@b,@b\n"
    rows = exported("=model=" + write(text), missing="drop")
    assert [list(row.values()) for row in rows] == [["4", "-1", "1", "'=1+1"], ["5", "'@b", "1", "'+c"]]
    assert list(rows[0])[-1] == "'=model_predicted"
