"""Rows that a model leaves out never help it through the gate or to a win."""

import numpy as np
import pandas as pd
import pytest
from helpers import in_order, random_models
from sklearn import metrics

import reportgen

OLD = random_models(3, rows=600, digits=3, imbalance=0.1)["m0"]
LABELS = OLD.drop(columns="y_score")
IS_WRONG = OLD.y_true != OLD.y_pred
POLICIES = pytest.mark.parametrize("missing", ["drop", "wrong"])


def blanked(frame, rows):
    answers = [column for column in frame if column not in ("id", "y_true", "site")]
    return frame.assign(**{column: frame[column].mask(rows) for column in answers})


def only_check(report):
    (check,) = report.results.gate.checks
    return check


@POLICIES
@pytest.mark.parametrize("key", ["recall", "precision", "accuracy", "f1", "specificity"])
@pytest.mark.parametrize("is_absent", [False, True])
def test_leaving_out_mistakes_gives_the_true_figure(missing, key, is_absent):
    new = LABELS[~IS_WRONG] if is_absent else blanked(LABELS, IS_WRONG)
    report = reportgen.compare({"new": new}, truth=OLD[["id", "y_true"]], missing=missing, require=f"{key}>=0.95")
    if key == "specificity":
        wanted = metrics.recall_score(OLD.y_true, OLD.y_pred, pos_label=0)
    else:
        wanted = getattr(metrics, f"{key}_score")(OLD.y_true, OLD.y_pred)
    assert not report.passed and report.results.rows == (600 if missing == "wrong" else (~IS_WRONG).sum())
    assert only_check(report).figure.startswith(f"{wanted:.1%}") or (missing, key) == ("wrong", "f1")


@pytest.mark.parametrize("positive", ["1", "0"])
@pytest.mark.parametrize(
    ("rule", "oracle"), [("auc>=0.99", metrics.roc_auc_score), ("brier<=0.15", metrics.brier_score_loss)]
)
def test_a_missing_score_is_the_worst_there_can_be(rule, oracle, positive):
    options = {"missing": "drop", "require": rule, "positive": positive, "score_means": "1"}
    check = only_check(reportgen.compare(blanked(OLD, IS_WRONG), **options))
    worst = np.where(OLD.y_true, -1, 2) if "auc" in rule else 1 - OLD.y_true
    assert check.figure.startswith(f"{oracle(OLD.y_true, np.where(IS_WRONG, worst, OLD.y_score)):.3f}")
    assert check.outcome == "failed" and in_order(check.reason, IS_WRONG.sum())


@POLICIES
@pytest.mark.parametrize("key", ["precision[1]", "specificity[1]", "precision", "auc", "top_2_accuracy"])
def test_among_many_classes(missing, key):
    frame = random_models(0, 4, rows=400, digits=3)["m0"]
    hidden = blanked(frame, frame.y_true != frame.y_pred)
    assert not reportgen.compare(hidden, missing=missing, require=f"{key}>=0.9").passed


@POLICIES
@pytest.mark.parametrize("rule", [{"fail_if_worse": True}, {"max_drop": "accuracy=0.02"}])
def test_new_mistakes_cannot_be_left_out(missing, rule):
    report = reportgen.compare({"old": LABELS, "new": LABELS[60:]}, baseline="old", missing=missing, **rule)
    assert only_check(report).outcome == "failed"


@POLICIES
@pytest.mark.parametrize("key", ["accuracy", "false_positive_rate", "auc"])
def test_a_grown_test_set_neither_fails_a_model_nor_makes_it_win(missing, key):
    options = {"baseline": "old", "missing": missing, "fail_if_worse": True, "max_drop": {key: 0}}
    report = reportgen.compare({"old": OLD[:400], "new": OLD}, **options)
    assert report.passed and report.verdict.winner is None
    assert report.results.rows == (400 if missing == "drop" else 600)


@POLICIES
def test_a_grown_test_set_hides_no_regression(missing):
    new = LABELS.assign(y_pred=np.where(OLD.index < 60, 1 - OLD.y_true, OLD.y_pred))
    report = reportgen.compare({"old": LABELS[:400], "new": new}, baseline="old", missing=missing, fail_if_worse=True)
    assert not report.passed and report.verdict.winner == ("old" if missing == "drop" else None)


def test_a_limit_holds_on_the_cases_that_only_a_rival_lacks():
    sources = {"old": LABELS[~IS_WRONG], "new": LABELS}
    check = only_check(reportgen.compare(sources, baseline="old", missing="drop", require="accuracy>=0.95"))
    assert check.outcome == "failed" and in_order(check.reason, 600)


def test_equal_numbers_of_blank_answers_that_count_as_wrong_pass():
    sources = {"old": blanked(LABELS, OLD.index % 10 == 0), "new": blanked(LABELS, OLD.index % 10 == 1)}
    assert reportgen.compare(sources, baseline="old", missing="wrong", fail_if_worse=True).passed


@pytest.mark.parametrize(("left_out", "winner"), [(3, "new"), (100, None)])
def test_a_winner_must_win_at_its_worst(left_out, winner):
    fixed = LABELS.assign(y_pred=np.where(OLD.index >= 400, OLD.y_true, OLD.y_pred))
    results = reportgen.compare({"old": LABELS, "new": fixed[left_out:]}, missing="drop").results
    assert (results.verdict.leader, results.verdict.winner, results.rows) == ("new", winner, 600 - left_out)
    assert (results.decision.reason == "missing_answers") == ("left_out" in results.verdict.obstacles) != bool(winner)


def test_blanking_false_alarms_wins_nothing_on_precision():
    sources = {"old": LABELS, "new": blanked(LABELS, IS_WRONG)}
    assert reportgen.compare(sources, missing="wrong", metric="precision").verdict.winner is None


def test_a_close_call_does_not_go_to_the_model_with_gaps():
    new = LABELS.assign(y_pred=np.where(OLD.index >= 590, OLD.y_true, OLD.y_pred))[100:]
    verdict = reportgen.compare({"old": LABELS, "new": new}, missing="drop").verdict
    assert (verdict.leader, verdict.choice) == ("new", "old")


def test_a_whole_slice_cannot_be_left_out():
    frame = LABELS.assign(site=np.where(OLD.index < 30, "small", "large"))
    report = reportgen.compare(blanked(frame, OLD.index < 30), missing="drop", each="site", require="accuracy>=0.6")
    assert [check.outcome for check in report.results.gate.checks] == ["passed", "failed"]
    assert in_order(report.results.gate.checks[1].reason, "site", "small")


@pytest.mark.parametrize("design", [{"weight": "extra"}, {"group": "extra"}, {"fold": "extra"}])
def test_rows_whose_weight_group_or_fold_was_left_out_with_them(design):
    new = LABELS.assign(extra=1 + OLD.index % 5)[~IS_WRONG]
    options = {"truth": OLD[["id", "y_true"]], "missing": "drop", "require": "accuracy>=0.95"}
    assert only_check(reportgen.compare({"new": new}, **options, **design)).outcome == "failed"


def test_count_tables():
    def table(alarm):
        return pd.DataFrame({"actual": [1, 1, 0, 0], "predicted": [1, 0, 0, alarm], "n": [80, 20, 60, 40]})

    options = {"count": "n", "missing": "wrong", "baseline": "old", "require": "precision>=0.9", "fail_if_worse": True}
    report = reportgen.compare({"old": table(1), "new": table(None)}, **options)
    assert [check.outcome for check in report.results.gate.checks] == ["passed", "failed"]
    assert report.results.gate.checks[1].figure.startswith("66.7%")


@pytest.mark.parametrize(("candidates", "passes"), [(["new"], False), (["new", "copy"], True)])
def test_a_drop_from_cases_left_out_allows_for_every_candidate(candidates, passes):
    """Six cases broken and none fixed give p = 2 / 2**6 = 0.031, which is under 0.05 but not under half of it."""
    tables = {"new": LABELS.drop(LABELS.index[~IS_WRONG][:6]), "copy": LABELS}
    sources = {"old": LABELS} | {name: tables[name] for name in candidates}
    report = reportgen.compare(sources, baseline="old", missing="drop", metric="accuracy", fail_if_worse=True)
    assert report.passed == passes
