"""One verdict over several test sets."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BREAST_CANCER,
    DIGITS,
    ROOT,
    SAMPLES,
    caveat_kinds,
    decided,
    in_order,
    random_models,
    refusal,
    said,
    states,
    write,
)
from overview_situations import as_first_released
from scipy import stats
from series import report_on, saved_set, truth_of, with_mistakes
from statsmodels.stats.multitest import multipletests
from views import gate_heading

import reportgen

BETTER, WORSE = {"old": range(80), "new": range(70, 100)}, {"old": range(30), "new": range(20, 80)}
SAME = {"old": 40, "new": 40}


def suite_of(*sets, **options):
    return reportgen.combine({f"s{n}": report_on(f"s{n}", own) for n, own in enumerate(sets)}, **options).results


def test_the_mean_and_its_test_follow_from_the_rows():
    tables = [random_models(seed, rows=rows, models=3) for seed, rows in enumerate([400, 900, 1500])]
    suite = reportgen.combine([reportgen.compare(own, metric="accuracy") for own in tables]).results
    for item in suite.comparisons:
        right = [[(own[name].y_pred == own[name].y_true) * 1.0 for name in (item.a, item.b)] for own in tables]
        mean = np.mean([(a - b).mean() for a, b in right])
        error = np.sqrt(sum(stats.sem(a - b) ** 2 for a, b in right)) / 3
        assert (item.difference, item.error) == pytest.approx((mean, error), rel=2e-3)
        assert item.p == pytest.approx(2 * stats.norm.sf(abs(mean) / error), abs=3e-3)
        assert item.high == pytest.approx(mean + 1.96 * error, abs=2e-4)
    for found in (suite.comparisons, [item for member in suite.sets for item in member.comparisons]):
        wanted = multipletests([item.p for item in found], method="holm")[1]
        assert [item.p_adjusted for item in found] == pytest.approx(wanted)


def test_a_winner_is_named_with_the_set_where_it_loses():
    suite = suite_of(BETTER, BETTER, WORSE)
    assert suite.verdict.winner == "new" and suite.verdict.obstacles == ["loses_a_set"]
    assert decided(suite) == ("take", "new", "beats_rivals") and in_order(suite.verdict.headline, "new", "s2")
    assert not suite.beyond
    assert states(suite, "new", "old", "s2", "85.0%", "92.5%")


def test_a_loss_that_one_of_many_sets_would_show_by_chance_is_not_named():
    slightly = {"old": range(10), "new": range(10, 33)}
    assert report_on("s", slightly).verdict.winner == "old"
    suite = suite_of(*[BETTER] * 2, *[SAME] * 3, slightly)
    assert suite.verdict.winner == "new" and not suite.decision.caveats


def test_five_sets_get_a_verdict_on_sets_like_these():
    steady = suite_of(*({"old": range(60 + 10 * n), "new": range(50, 70)} for n in range(5)))
    assert steady.verdict.winner == "new" and steady.beyond[0].is_significant
    uneven = suite_of({"old": 200, "new": 10}, BETTER, WORSE, WORSE, SAME)
    assert uneven.verdict.winner == "new" and not uneven.beyond[0].is_significant
    gaps = [member.comparisons[0].difference for member in uneven.sets]
    assert uneven.beyond[0].p == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)


def test_opposite_results_are_a_close_call_that_names_both():
    suite = suite_of(BETTER, {"old": range(69, 100), "new": range(80)})
    assert suite.verdict.winner is None and decided(suite) == ("either", "new", "too_close")
    assert caveat_kinds(suite) == ["loses_a_set"] and states(suite, "new", "s0") and states(suite, "new", "old", "s1")


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_models_that_never_differ(metric):
    suite = suite_of(SAME, {"old": 9, "new": 9}, metric=metric)
    assert suite.decision.reason == "identical" and suite.comparisons[0].p == 1


def test_lower_is_better():
    suite = suite_of(BETTER, BETTER, WORSE, metric="error rate")
    assert decided(suite) == ("take", "new", "beats_rivals") and in_order(suite.verdict.headline, "new", "s2")
    assert suite.comparisons[0].difference > 0


def test_one_model_gets_its_mean():
    suite = suite_of({"m": 40}, {"m": 80})
    assert decided(suite) == ("take", "m", "alone") and in_order(suite.verdict.headline, "m", "85.0%")
    mean, error = suite.models[0].metrics["accuracy"], np.sqrt((0.9 * 0.1 + 0.8 * 0.2) / 400) / 2
    assert (mean.low, mean.high) == pytest.approx((0.85 - 1.96 * error, 0.85 + 1.96 * error), abs=3e-4)


def test_a_model_that_a_set_lacks_is_named_and_not_judged():
    suite = suite_of({"big": 0} | BETTER, BETTER)
    assert [model.name for model in suite.models] == ["old", "new"] and "missing_models" in suite.verdict.obstacles
    assert states(suite, "big", "s1") and suite.decision.model == "new"


def test_an_undefined_metric_leaves_no_winner():
    truth = truth_of("a", 400)
    silent = {"old": truth | {"y_pred": 0 * truth["y_true"]}, "new": with_mistakes(truth, 9)}
    suite = reportgen.combine({"a": reportgen.compare(silent), "b": report_on("b", BETTER)}, metric="precision")
    assert decided(suite) == ("unknown", None, "undefined_metric") and states(suite, "old", "precision", "a")


def test_a_lead_that_may_come_from_missing_answers_is_no_win():
    truth = truth_of("a", 400)
    tables = {"old": with_mistakes(truth, range(130, 170)), "new": with_mistakes(truth, 0)}
    tables["new"] = {column: values[100:] for column, values in tables["new"].items()}
    doubted = reportgen.compare(tables, missing="drop")
    suite = reportgen.combine({"a": doubted, "b": report_on("b", BETTER)}).results
    assert suite.verdict.winner is None and suite.decision.reason == "missing_answers"


def test_sets_of_different_tasks_with_runs_and_folds():
    def renamed(paths):
        return reportgen.compare(dict(zip("ab", paths, strict=False)))

    folds, runs = (renamed(sorted((SAMPLES / name).glob("*.csv"))) for name in ("folds", "runs"))
    suite = reportgen.combine({"folds": folds, "runs": runs, "digits": renamed(DIGITS)}, metric="f1").results
    assert "F1 on folds and runs; Macro F1 on digits" in suite.notes[0]
    parts = [member.comparisons[0] for member in suite.sets]
    for own in parts:
        assert own.high - own.difference == pytest.approx(stats.t.ppf(0.975, own.freedom) * own.error)
    variances = np.array([own.error**2 for own in parts])
    freedom = variances.sum() ** 2 / (variances**2 / [own.freedom for own in parts]).sum()
    mean = suite.comparisons[0]
    assert (mean.error, mean.freedom) == pytest.approx((np.sqrt(variances.sum()) / 3, freedom))
    with refusal("folds is of the same test set as cancer"):
        reportgen.combine({"cancer": renamed(BREAST_CANCER), "folds": folds})


def test_a_metric_of_one_class():
    reports = [report_on(name, BETTER, metric="recall[1]") for name in "ab"]
    assert "recall for “1”" in said(reportgen.combine(reports).results)


@pytest.mark.parametrize("metric", ["accuracy", "f1", "mcc", "auc", "log_loss"])
def test_reports_without_standard_errors_give_a_slightly_wider_interval(metric):
    reports = [reportgen.compare(random_models(seed, rows=600, digits=3)) for seed in range(3)]
    new, old = (reportgen.combine(own, metric=metric).results for own in (reports, map(as_first_released, reports)))
    assert 0.999 < old.comparisons[0].error / new.comparisons[0].error < 1.06


def test_reports_of_the_first_release():
    paths = [ROOT / f"tests/saved/format-1-{name}.json" for name in ("binary", "multiclass")]
    suite = reportgen.combine(paths, metric="accuracy").results
    assert [member.name for member in suite.sets] == ["format-1-binary", "format-1-multiclass"]
    stored = [json.loads(path.read_bytes()) for path in paths]
    for model in suite.models:
        values = [
            own["metrics"]["accuracy"]["value"] for r in stored for own in r["models"] if own["name"] == model.name
        ]
        assert model.metrics["accuracy"].value == pytest.approx(np.mean(values))


def test_one_gate_outcome(run):
    gate = {"baseline": "old", "fail_if_worse": True}
    news, legal, free = saved_set("news", BETTER, **gate), saved_set("legal", WORSE, **gate), saved_set("free", WORSE)
    passed = run("combine", news, free)
    assert passed.exit_code == 0 and "No gate was applied to free" in passed.stderr
    failed = run("combine", news, legal)
    assert [check.outcome for check in reportgen.combine([news, legal]).results.gate.checks].count("passed") == 1
    assert (
        failed.exit_code == 1
        and gate_heading(reportgen.combine([news, legal]).results) in failed.stdout
        and "new on legal" in failed.stdout
    )
    assert not reportgen.load("suite.json").passed and Path("suite.html").exists()


def test_names_come_from_the_user_the_file_or_the_folder(run):
    for folder in ("en", "lang=fr"):
        Path("out", folder).mkdir(parents=True)
        report_on(folder, BETTER).save(f"out/{folder}/report.json")
    run("combine out/en/report.json out/lang=fr/report.json", f"Chat={saved_set('c', WORSE)}", saved_set("d", SAME))
    assert [own.name for own in reportgen.load("suite.json").results.sets] == ["en", "lang=fr", "Chat", "d"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a.json", "at least two"),
        ("a.json ./a.json", "a.json is given twice"),
        ("x=a.json y=a.json", "a.json is given twice"),
        ("a.json copy.json", "copy.json is the same report as a.json"),
        ("a.json later.json", "later.json is of the same test set as a.json"),
        ("x=a.json x=b.json", "Two sets are named 'x'"),
        ("a.json cut.json", "cut.json is damaged"),
        ("a.json bare.json", "bare.json is damaged"),
        ("a.json nowhere.json", "nowhere.json cannot be read"),
        ("a.json whole.json", "whole.json is a suite"),
        ("a.json others.json", "others.json has no model in common"),
        ("a.json by_f1.json", "accuracy in a.json and f1 in by_f1.json. Choose one for all, as in --metric"),
        ("a.json b.json --metric cost", "there is no cost in a.json and b.json"),
        ("a.json b.json --metric auc", "in a.json it is undefined for old"),
        ("a.json b.json -o b.json", "b.json is one of the inputs"),
        ("a.json " * 101, "at most 100"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_names_the_file(run, arguments, words):
    reportgen.combine([saved_set("a", BETTER), saved_set("b", WORSE)]).save("whole.json")
    shutil.copy("a.json", "copy.json")
    report_on("a", WORSE).save("later.json")
    saved_set("others", {"x": 1, "y": 2}), saved_set("by_f1", BETTER, metric="f1")
    write(Path("b.json").read_text()[:900], "cut.json")
    write(json.dumps(json.loads(Path("b.json").read_text()) | {"comparisons": []}), "bare.json")
    result = run(f"combine {arguments}")
    assert result.exit_code == 2 and words in result.stderr and not Path("suite.json").exists()


@pytest.mark.parametrize("ids", [None, "row numbers"])
def test_sets_that_share_only_their_class_totals_are_not_refused(ids):
    def report(labels, models):
        truth = {"y_true": labels} | ({"id": np.arange(400)} if ids else {})
        return reportgen.compare({name: with_mistakes(truth, wrong) for name, wrong in models.items()})

    first, second = (truth_of(name, 400)["y_true"] for name in "ab")
    assert reportgen.combine([report(first, BETTER), report(second, WORSE)]).results.sets
    for regular in (np.sort(first), np.arange(400) % 2):
        notes = reportgen.combine([report(regular, BETTER), report(regular, WORSE)]).results.notes
        assert "assumes that they share none" in notes[0]
    with refusal("same test set"):
        reportgen.combine([report(first, BETTER), report(first, WORSE)])


def test_a_frame_has_every_set():
    frame = reportgen.combine({"x": reportgen.compare(DIGITS), "y": reportgen.compare(BREAST_CANCER)}).to_frame()
    assert list(frame.columns[:3]) == ["set", "model", "metric"] and set(frame.set) == {"x", "y"}


def test_sets_that_agree_by_luck_are_no_surer_than_their_cases():
    fixed = [12, 12, 12, 12, 13]
    (beyond,) = suite_of(*({"old": range(n), "new": range(20, 30)} for n in fixed)).beyond
    gaps = [np.repeat([1, -1, 0], [n, 10, 390 - n]) for n in fixed]
    error = np.sqrt(sum(stats.sem(own) ** 2 for own in gaps)) / 5
    assert beyond.p == pytest.approx(2 * stats.t.sf(np.mean(gaps) / error, 4), rel=0.01)


def test_a_hundred_sets_are_not_too_many():
    sets = {f"s{n}": report_on(f"s{n}", {"m": 4}, rows=40 + n) for n in range(100)}
    assert len(reportgen.combine(sets).results.sets) == 100
