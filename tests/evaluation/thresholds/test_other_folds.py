"""Cut-offs that each fold takes from the other folds, against brute force."""

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, refusal, values
from scipy import special
from sklearn.metrics import confusion_matrix

import reportgen


def cross_validated(seed=0, rows=160, repeats=2):
    rng = np.random.default_rng(seed)
    cases = {"id": range(rows), "y_true": (rng.random(rows) < 0.35).astype(int), "g": np.arange(rows) % 40}
    cases["w"] = rng.uniform(0.5, 3, rows)

    def repeat(number):
        scores = special.expit(rng.normal(2 * cases["y_true"] - 1)).round(2)
        return pd.DataFrame(cases | {"repeat": number, "fold": rng.permutation(40)[cases["g"]] % 4, "y_score": scores})

    return pd.concat(map(repeat, range(repeats)), ignore_index=True)


def best_cut(goal, rows):
    cuts = np.unique(rows.y_score)[::-1]
    flagged = rows.y_score.to_numpy() >= cuts[:, None]
    tp, fp = flagged @ (rows.w * rows.y_true), flagged @ (rows.w * (1 - rows.y_true))
    return {
        "recall:0.85": cuts[tp >= 0.85 * tp[-1]].max(),
        "precision:0.7": cuts[tp >= 0.7 * (tp + fp) - 1e-9].min(),
        "fpr:0.1": cuts[fp <= 0.1 * fp[-1]].min(),
        "f2": cuts[np.argmax(5 * tp / (4 * tp[-1] + tp + fp))],
        "youden": cuts[np.argmax(tp / tp[-1] - fp / fp[-1])],
        "cost": cuts[np.argmin(fp + 3 * (tp[-1] - tp))],
    }[goal]


def cuts_by_row(goal, frame):
    cuts = pd.Series(np.nan, frame.index)
    for (repeat, fold), rows in frame.groupby(["repeat", "fold"]):
        cuts[rows.index] = best_cut(goal, frame[(frame.repeat == repeat) & (frame.fold != fold)])
    return cuts


@pytest.mark.parametrize("options", [{}, {"weight": "w", "group": "g"}], ids=str)
@pytest.mark.parametrize("goal", ["recall:0.85", "precision:0.7", "fpr:0.1", "f2", "youden", "cost"])
def test_each_fold_is_judged_at_the_cut_off_of_the_others(goal, options):
    frame = cross_validated() if options else cross_validated().assign(w=1)
    results = reportgen.compare(frame, tune_for=goal, cost={"fp": 1, "fn": 3}, **options).results
    cuts, (table,) = cuts_by_row(goal, frame), results.cut_offs
    counts = confusion_matrix(frame.y_true, frame.y_score >= cuts, sample_weight=frame.w) / 2
    (point,) = table.points
    assert [point.tn, point.fp, point.fn, point.tp] == pytest.approx(counts.ravel())
    assert values(results)["recall"] == pytest.approx(counts[1, 1] / counts[1].sum())
    assert (table.chosen_on, point.thresholds) == ("folds", (cuts.min(), cuts.max()))
    assert f"choose {best_cut(goal, frame):g}." in table.note


def test_a_given_cut_off_stays_and_the_report_reopens(tmp_path):
    frames = {"old": cross_validated(), "new": cross_validated()}
    report = reportgen.compare(frames, tune_for="f1", threshold={"old": 0.3})
    assert [point.model for point in report.results.cut_offs[0].points] == ["new"]
    assert report.results.model("old").threshold == 0.3
    report.save(tmp_path / "r.json")
    assert reportgen.load(tmp_path / "r.json").results.cut_offs == report.results.cut_offs


def test_dropped_rows_count_against_the_gate_and_choose_no_cut_off():
    frame = cross_validated(repeats=1).assign(w=1)
    frame.loc[frame.index[frame.y_true == 1][:6], "y_score"] = np.nan
    results = reportgen.compare(frame, tune_for="recall:0.85", missing="drop", require="recall>=0.99").results
    kept = frame.dropna()
    hits = ((kept.y_score >= cuts_by_row("recall:0.85", kept)) & (kept.y_true == 1)).sum()
    assert values(results)["recall"] == pytest.approx(hits / kept.y_true.sum())
    limit = (hits - 0.5) / frame.y_true.sum()
    (check,) = reportgen.compare(
        frame, tune_for="recall:0.85", missing="drop", require=f"recall>={limit}"
    ).results.decision.checks
    assert (check.counted_wrong, check.findings[0].value) == (6, pytest.approx(hits / frame.y_true.sum()))


def test_the_luck_of_the_cut_offs_widens_every_interval_but_that_of_the_rate_aimed_at():
    frame = cross_validated(rows=400, repeats=1).assign(w=1)
    labelled = frame.assign(y_pred=(frame.y_score >= cuts_by_row("recall:0.85", frame)).astype(int))
    tuned, given = (
        report.results.models[0].metrics
        for report in (reportgen.compare(frame, tune_for="recall:0.85"), reportgen.compare(labelled))
    )
    growth = {
        key: (tuned[key].high - tuned[key].low) / (given[key].high - given[key].low)
        for key in ("recall", "specificity")
    }
    assert growth["recall"] == pytest.approx(1, abs=0.05) and growth["specificity"] > 1.2


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda frame: frame.drop(columns="fold"), {}, "or the folds of a cross-validation"),
        (lambda frame: frame.assign(y_true=frame.y_true * (frame.fold == 0)), {}, "one of the folds hold only one"),
        (lambda frame: frame.assign(y_score=0.5), {"tune_for": "precision:0.9"}, "never reaches"),
        (lambda frame: frame, {"threshold": 0.5}, "no model to tune"),
        (
            lambda frame: frame.drop(columns="y_score").assign(y_true=frame.g % 3, y_pred=frame.id % 3),
            {},
            "two classes",
        ),
    ],
)
def test_refusals(change, options, words):
    with refusal(words):
        reportgen.compare(change(cross_validated(repeats=1)), **{"tune_for": "f1"} | options)


def test_an_interval_near_its_limit_does_not_span_everything():
    results = reportgen.compare(SAMPLES / "folds/logistic.csv", tune_for="recall:0.95").results
    precision = results.models[0].metrics["precision"]
    assert precision.value > 0.98 and precision.low > 0.6
