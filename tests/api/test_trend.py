"""Reports over time."""

import shutil

import numpy as np
import pytest
from helpers import ROOT, in_order, refusal, states
from overview_situations import answering, as_first_released
from series import commits, report_on, truth_of, with_mistakes
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep
from statsmodels.stats.proportion import test_proportions_2indep as two_shares

import reportgen


def trend_of(reports, **options):
    return reportgen.trend(reports, **options).results


def test_a_step_is_named_and_tested_as_unpaired():
    trend = trend_of(commits(100, 104, 98, 170, 168))
    assert in_order(trend.verdict.headline, "m", "v3") and trend.direction == "worse"
    assert states(trend, "v3", "m", "accuracy", "90.2%", "83.0%")
    assert states(trend, "83.0%", "83.2%") and not any(step.is_significant for step in trend.latest_steps)
    step = trend.steps[0]
    assert (step.tag, step.model, step.metric) == ("v3", "m", "accuracy") and {own.end for own in trend.steps} == {3}
    assert (step.low, step.high) == pytest.approx(confint_proportions_2indep(830, 1000, 902, 1000, method="newcomb"))
    assert np.log(step.p) == pytest.approx(np.log(two_shares(830, 1000, 902, 1000, method="score").pvalue), rel=0.02)


def test_steps_allow_for_every_model_and_metric():
    steps = trend_of(commits({"a": 100, "b": 100}, {"a": 140, "b": 110})).latest_steps
    assert len(steps) == 2 * 4
    assert [own.p_adjusted for own in steps] == pytest.approx(multipletests([own.p for own in steps], method="holm")[1])


def test_steps_allow_for_every_point():
    assert trend_of(commits(100, 145)).steps
    assert not trend_of(commits(*[100] * 12, 145)).steps


def test_a_slow_drift_is_reported():
    trend = trend_of(commits(*range(100, 200, 12)))
    assert not trend.steps and trend.direction == "worse" and in_order(trend.verdict.headline, "m", "v0")
    assert states(trend, "v0", "accuracy", "90.0%", "80.4%")
    assert in_order(trend.events[0], "v0", "v8", "m")


def test_a_drop_that_was_mended():
    mended = trend_of(commits(100, 200, 100))
    assert mended.direction == "better" and in_order(mended.verdict.headline, "m", "v2")
    trend = trend_of(commits(100, 200, 100, 101))
    assert trend.direction == "none" and in_order(trend.verdict.headline, "v0", "v3")
    assert {(step.tag, step.difference > 0) for step in trend.steps} == {("v1", False), ("v2", True)}
    assert states(trend, "v1", "90.0%", "80.0%") and states(trend, "v2", "80.0%", "90.0%")


def test_equal_results_at_different_commits_are_ordinary():
    for trend in (trend_of(commits(100, 100, 100)), trend_of(commits(100, 103, 99))):
        assert trend.direction == "none" and not trend.steps and not trend.notes


def test_lower_is_better():
    trend = trend_of(commits(200, 100), metric="error_rate")
    assert trend.direction == "better" and states(trend, "error rate", "20.0%", "10.0%")


def test_a_baseline_is_not_what_the_verdict_is_about():
    assert (
        trend_of(commits({"base": 50, "new": 100}, {"base": 50, "new": 101}, baseline="base")).verdict.leader == "new"
    )


def test_no_step_is_claimed_across_a_change_of_test_set():
    """The sets have the same size and class totals."""
    trend = trend_of([*commits(100, 100), *commits(300, 300, on="harder", first=2)])
    assert [point.changed for point in trend.points] == [None, None, "test_set", None]
    assert not trend.steps and not trend.drifts and states(trend, "v2")


def test_a_fall_at_a_replaced_test_set_is_stated():
    for before in (commits(100), commits(100, 100, 100)):
        trend = trend_of([*before, *commits(300, on="harder", first=len(before))])
        assert f"v{len(before)}" in trend.verdict.headline
        first, last = (point.estimate("m", trend.verdict.metric).value for point in trend.points[-2:])
        assert first > last and states(trend, f"{last:.1%}")


def test_a_report_without_a_fingerprint_does_not_join_two_sets():
    reports = [*commits(100), as_first_released(commits(100, first=1)[0]), *commits(300, on="harder", first=2)]
    assert [point.changed for point in trend_of(reports).points] == [None, None, "test_set"]


def test_without_fingerprints_the_totals_show_a_change():
    reports = map(as_first_released, [*commits(100, 200), *commits(100, first=2, rows=1002)])
    trend = trend_of(reports)
    assert trend.points[2].changed == "test_set" and {step.tag for step in trend.steps} == {"v1"}


def test_another_positive_class_or_other_weights_break_the_line():
    assert trend_of([*commits(100), *commits(100, first=1, positive="0")]).points[1].changed == "positive_class"
    table = with_mistakes(truth_of("test", 1000), 100) | {"w": 1 + np.arange(1000) % 3}
    assert trend_of([*commits(100, 100), reportgen.compare({"m": table}, weight="w")]).points[2].changed == "test_set"


def test_cost_is_followed_only_at_the_same_prices():
    cheap, dear = ({"metric": "cost", "cost": {"fp": 1, "fn": price}} for price in (1, 9))
    trend = trend_of([*commits(100, **cheap), *commits(100, 100, first=1, **dear)])
    assert not trend.steps and "cost" not in trend.points[0].models[0].metrics


def test_models_come_and_go():
    trend = trend_of(commits({"a": 100, "b": 100}, {"a": 100}, {"b": 200, "c": 50}))
    assert {(step.model, step.start, step.end) for step in trend.steps} == {("b", 0, 2)}
    assert trend.notes == ["Joined later: c (from v2).", "Not in the latest report: a (last in v1)."]
    assert not trend_of(commits(100, 100, {"other": 5})).latest_steps


def test_the_latest_deciding_metric_decides():
    trend = trend_of([*commits(100, metric="mcc"), *commits(200, first=1, metric="f1")])
    assert trend.verdict.key_metrics[:2] == ["f1", "mcc"] and "The trend goes by f1" in trend.notes[0]
    newer = trend_of([*commits(100), *commits(100, first=1, metric="recall[1]")])
    assert newer.verdict.metric == "accuracy"


def test_few_degrees_of_freedom_make_a_step_less_sure():
    rng, truth = np.random.default_rng(0), np.arange(4000) % 2
    reports = [answering(rng, truth, [level], runs=3, unsteady=0.02, ids=np.arange(4000)) for level in (0.9, 0.7)]
    assert reports[0].results.models[0].freedom["accuracy"] < 10
    assert trend_of(reports).latest_steps[0].p > 10 * trend_of(map(as_first_released, reports)).latest_steps[0].p


def test_reports_of_the_first_release_are_named_by_file_and_date():
    for name in ("monday", "tuesday"):
        shutil.copy(ROOT / "tests/saved/format-1-binary.json", f"{name}.json")
    shutil.copy(ROOT / "tests/saved/format-1-multiclass.json", "friday.json")
    trend = trend_of(["monday.json", "tuesday.json", "friday.json"])
    assert trend.points[-1].changed and f"friday ({trend.latest.date})" in trend.verdict.headline
    assert any("exact copies" in note for note in trend.notes)


def test_dates_that_run_backwards_are_noticed(monkeypatch):
    (later,) = commits(200, first=1)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1790000000")
    trend = trend_of([later, *commits(100)])
    assert (trend.direction, trend.verdict.obstacles) == ("better", ["out_of_order"])
    assert in_order(trend.verdict.sentences[0], "v0", "2026-09-21", "v1", "2027-01-01")


@pytest.mark.parametrize(
    ("tags", "is_doubted"),
    [(["v1.10", "v1.2"], True), (["r19", "r2"], True), (["v1.9", "v1.10"], False), (["10a2345", "9a12345"], False)],
)
def test_names_that_a_shell_sorted_are_noticed(tags, is_doubted):
    trend = trend_of([report_on("test", {"m": 9}, tag=tag) for tag in tags])
    assert ("out_of_order" in trend.verdict.obstacles) == is_doubted


def test_a_failed_gate_is_said_but_is_not_the_trends(run):
    for report in commits(100, 200, require="accuracy>0.85"):
        report.save(f"{report.results.tag}.json")
    result = run("trend v0.json last=v1.json")
    verdict = reportgen.load("trend.json").verdict
    assert result.exit_code == 0 and "gate" in verdict.obstacles and in_order(verdict.headline, "m", "last")
    assert all(line in " ".join(result.stdout.split()) for line in [verdict.headline, *verdict.outline.obstacles])
    assert list(reportgen.load("trend.json").to_frame().tag.unique()) == ["v0", "last"]
    assert "trend.json is a trend" in run("trend v0.json trend.json").stderr


def test_a_tag_that_repeats_is_told_apart():
    trend = trend_of([*commits(100), *commits(200)])
    assert [point.tag for point in trend.points] == ["v0 (1)", "v0 (2)"]


def test_bad_input():
    first, second = commits(100, 120)
    first.save("a.json", "copy.json")
    with refusal("copy.json is the same report as a.json"):
        reportgen.trend(["a.json", second, "copy.json"])
    with refusal("No two reports have a model in common: a.json has 'm'"):
        reportgen.trend(["a.json", *commits({"other": 1})])
    with refusal("no model has auc in two reports"):
        reportgen.trend([first, second], metric="auc")
    with refusal("not a dict"):
        reportgen.trend([first, {}])
    with refusal("a.json is one of the inputs"):
        reportgen.trend([reportgen.load("a.json"), second]).save("a.json")
