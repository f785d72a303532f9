"""A log of predictions, followed period by period."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, said, states
from sklearn import metrics

import reportgen
from reportgen.renderers.email import email_body

MONDAY = pd.Timestamp("2026-01-05")


def log(weeks=10, cases=1500, classes=("ok", "fraud"), seed=0):
    """Return a log of a model that is right four times in five, week after week."""
    rng, week = np.random.default_rng(seed), np.repeat(np.arange(weeks), cases)
    actual = rng.choice(len(classes), len(week), p=(0.6, 0.4) if len(classes) == 2 else None)
    predicted = np.where(rng.random(len(week)) < 0.8, actual, (actual + 1) % len(classes))
    return pd.DataFrame(
        {
            "id": np.arange(len(week)),
            "date": MONDAY + pd.to_timedelta(7 * week + rng.integers(7, size=len(week)), "D"),
            "region": rng.choice(["north", "south", "east"], len(week)),
            "actual": np.array(classes)[actual],
            "predicted": np.array(classes)[predicted],
        }
    )


def week_of(rows):
    return (rows.date - MONDAY).dt.days // 7


def answering(rows, where, answer="ok"):
    return rows.assign(predicted=rows.predicted.mask(where, answer))


def watched(rows, **options):
    return reportgen.trend(rows if isinstance(rows, dict) else {"m": rows}, over="date", **options).results


def labels_apart(rows, has_come):
    return {"m": rows.drop(columns="actual")}, rows.loc[has_come, ["id", "actual"]]


@pytest.mark.parametrize(("every", "frequency"), [("day", "D"), ("week", "W-SUN"), ("month", "M")])
def test_each_period_has_the_figures_of_its_rows(every, frequency):
    rows = log(6).sample(frac=1, random_state=0)
    rows = rows.assign(score=np.random.default_rng(1).random(len(rows)) / 2 + (rows.predicted == "fraud") / 2)
    rows = rows.assign(w=1 + rows.id % 3)
    points = watched(rows, every=every, weight="w").points
    periods = rows.groupby(rows.date.dt.to_period(frequency))
    assert [point.tag for point in points] == [f"{period.start_time:%Y-%m-%d}" for period, _ in periods]
    for point, (_, part) in zip(points, periods, strict=True):
        truth, weights = part.actual == "fraud", {"sample_weight": part.w}
        recall = metrics.recall_score(truth, part.predicted == "fraud", **weights)
        assert point.rows == len(part) and point.estimate("m", "recall").value == pytest.approx(recall)
        assert point.estimate("m", "auc").value == pytest.approx(metrics.roc_auc_score(truth, part.score, **weights))


def test_a_count_table_gives_what_its_rows_give():
    rows = log()
    counts = rows.groupby(["date", "actual", "predicted"]).size().reset_index(name="n")
    of_rows, of_counts = watched(rows), watched(counts, count="n")
    assert of_counts.verdict.headline == of_rows.verdict.headline
    for one, other in zip(of_rows.points, of_counts.points, strict=True):
        assert one.rows == other.rows
        assert one.estimate("m", "recall").low == pytest.approx(other.estimate("m", "recall").low)


def test_groups_widen_a_periods_range():
    rows = log(cases=100)
    copies = pd.concat([rows] * 9).rename(columns={"id": "shop"})
    alone, grouped = (
        trend.points[0].estimate("m", "recall") for trend in (watched(rows), watched(copies, group="shop"))
    )
    assert grouped.high - grouped.low == pytest.approx(alone.high - alone.low, rel=0.15)


def test_ordinary_weeks_pass():
    trend = watched(log(), fail_if_worse=True)
    assert (trend.direction, trend.gate.passed, trend.watch.current) == ("none", True, [])


def test_a_dead_model_is_the_news_in_cases():
    rows = log()
    trend = watched(answering(rows, week_of(rows) == 9), fail_if_worse=True)
    frauds = ((week_of(rows) == 9) & (rows.actual == "fraud")).sum()
    assert trend.direction == "worse" and not trend.gate.passed
    assert "2026-03-09" in trend.verdict.headline and "0.0%" in trend.verdict.headline
    assert states(trend, frauds, frauds, "fraud")


def test_a_lasting_fall_does_not_become_usual():
    rows = log(30, 500)
    trend = watched(answering(rows, (week_of(rows) >= 8) & (rows.id % 2 == 0)))
    assert trend.direction == "worse" and "2026-03-02" in trend.verdict.headline


def test_a_dip_that_has_passed_is_listed_and_not_the_headline():
    rows = log()
    trend = watched(answering(rows, week_of(rows) == 7), fail_if_worse=True)
    assert trend.gate.passed and trend.direction == "none" and "2026-02-23" in trend.events[0]


def test_the_slice_and_the_class_that_fell_are_named():
    rows = log()
    trend = watched(answering(rows, (week_of(rows) == 9) & (rows.region == "east")), by="region")
    assert states(trend, "region", "east") and "north" not in said(trend)
    rows = log(classes=list("abcde"))
    trend = watched(answering(rows, (week_of(rows) == 9) & (rows.actual == "c"), "d"))
    assert (trend.watch.lead.kind, trend.watch.lead.name) == ("recall", "c") and "“c”" in trend.verdict.headline


def test_another_mix_of_classes_is_not_another_model():
    rows = log(cases=3000)
    trend = watched(rows[(week_of(rows) < 9) | (rows.actual == "ok") | (rows.id % 5 == 0)], fail_if_worse=True)
    assert trend.gate.passed and trend.direction == "none"
    assert "mix" in {shift.quantity.kind for shift in trend.watch.current}


def test_a_shadow_is_followed_and_compared():
    rows = log()
    broken = answering(rows, week_of(rows) == 9)
    trend = watched({"live": broken, "shadow": rows[week_of(rows) >= 4]}, baseline="live", fail_if_worse=True)
    assert {check.model: check.outcome for check in trend.gate.checks} == {"live": "failed", "shadow": "passed"}
    assert trend.points[3].estimate("shadow", "recall") is None and trend.latest.verdict.winner == "shadow"


def test_a_model_that_stops_answering_is_caught():
    rows = log()
    trend = watched(answering(rows, week_of(rows) == 9, None), fail_if_worse=True)
    assert not trend.gate.passed and trend.watch.lead.kind == "unanswered"


def test_a_shadow_that_was_retired_is_news_once():
    rows = log()
    models = {"live": rows, "shadow": rows[week_of(rows) < 6]}
    trend = watched(models, baseline="live", fail_if_worse=True)
    assert trend.gate.passed and len(trend.events) == 1 and "2026-02-16" in trend.events[0]
    assert not watched(models, baseline="shadow", fail_if_worse=True).gate.passed
    assert not watched(models, fail_if_worse=True).gate.passed


def test_a_week_that_has_just_begun_raises_no_alarm():
    rows = log()
    assert watched(rows[(week_of(rows) < 9) | (rows.id % 200 == 0)], fail_if_worse=True).gate.passed


def test_a_metric_that_no_period_has_is_refused():
    with refusal("--metric: auc is undefined here, because the file has no scores"):
        watched(log(2), metric="auc")


def test_a_dead_model_is_caught_before_any_label():
    rows = log()
    models, truth = labels_apart(answering(rows, week_of(rows) == 9), week_of(rows) < 9)
    trend = watched(models, truth=truth, fail_if_worse=True)
    assert (trend.points[9].rows, trend.points[9].unlabelled) == (0, 1500)
    assert not trend.gate.passed and trend.watch.lead.kind == "answers"


def test_early_labels_are_shown_and_not_tested():
    """The model's misses are found out first."""
    rows = log()
    models, truth = labels_apart(rows, (week_of(rows) < 9) | (rows.actual != rows.predicted))
    trend = watched(models, truth=truth, fail_if_worse=True, require="recall>=0.7")
    assert trend.points[9].provisional and trend.points[9].estimate("m", "recall").value == 0
    assert trend.gate.passed and trend.latest_point.tag == "2026-03-02"
    assert states(trend, trend.points[9].rows)


def test_a_requirement_is_of_the_latest_period():
    rows = log()
    assert watched(answering(rows, week_of(rows) == 3), require="recall>=0.7").gate.passed
    trend = watched(rows, require="recall>=0.9")
    assert not trend.gate.passed and "2026-03-09" in trend.verdict.headline


def test_each_model_is_held_to_a_requirement_on_all_that_it_answered():
    rows = log()
    rules = [f"{key}>=0.01" for key in ("npv", "mcc", "f1", "precision", "accuracy", "balanced_accuracy", "kappa")]
    shadow = answering(rows, rows.id % 8 == 0)[rows.id % 4 == 0]
    trend = watched({"live": rows, "shadow": shadow}, require=[*rules, "recall>=0.7"])
    assert len(trend.gate.checks) == 16
    assert [(check.model, check.metric) for check in trend.gate.checks if check.outcome != "passed"] == [
        ("shadow", "recall")
    ]


def test_a_week_with_no_cases_is_a_gap():
    rows = log()
    trend = watched(rows[week_of(rows) != 4])
    assert len(trend.points) == 10 and (trend.points[4].cases, trend.points[4].models) == (0, [])


def test_next_week_does_not_rewrite_the_past():
    rows = log(14)
    rows = answering(rows, week_of(rows).isin([7, 12]) & (rows.id % 2 == 0))
    earlier, later = watched(rows[week_of(rows) < 10]), watched(rows)
    assert later.points[:10] == earlier.points and earlier.events
    assert [shift for shift in later.watch.shifts if shift.place < 10] == earlier.watch.shifts


def test_saved_reports_of_new_cases_find_the_same_fall():
    rows = log()
    rows = answering(rows, week_of(rows) == 9)
    reports = [reportgen.compare({"m": part}, tag=f"w{week}") for week, part in rows.groupby(week_of(rows))]
    saved, logged = reportgen.trend(reports).results.watch.current[0], watched(rows).watch.current[0]
    assert (saved.quantity, saved.place, saved.value) == (logged.quantity, 9, 0)
    assert saved.usual == pytest.approx(logged.usual)


def test_the_rarer_class_may_change_from_week_to_week():
    rows = log()
    rows = answering(rows, week_of(rows) == 9)
    rows = rows[(week_of(rows) < 3) | (rows.actual == "fraud") | (rows.id % 4 == 0)]
    assert (rows.actual == "fraud").mean() > 0.5 and watched(rows).latest.positive == "fraud"
    reports = [reportgen.compare({"m": part}, tag=f"w{week}") for week, part in rows.groupby(week_of(rows))]
    assert [report.results.positive for report in (reports[0], reports[9])] == ["fraud", "ok"]
    trend = reportgen.trend(reports).results
    assert trend.points[0].estimate("m", "specificity") == reports[0].results.models[0].metrics["recall"]
    assert trend.direction == "worse" and trend.watch.lead.name == "specificity"


def test_versions_are_compared_case_by_case():
    rows = log(1, 2000).drop(columns="date")
    worse = answering(rows, (rows.actual == "fraud") & (rows.id % 30 == 0))
    versions = {"v1": rows, "v2": rows, "v3": worse}
    trend = reportgen.trend(versions, metric="recall", fail_if_worse=True).results
    pair = reportgen.compare({"v2": rows, "v3": worse}, metric="recall").results
    gap = next(item for item in pair.comparisons if item.metric == "recall").seen_from("v3")
    step = trend.steps[0]
    assert trend.is_paired and not trend.gate.passed and step.tag == "v3"
    assert (step.difference, step.low, step.p) == pytest.approx((gap.difference, gap.low, gap.p))
    unpaired = [reportgen.compare({"m": table}, metric="recall", tag=tag) for tag, table in versions.items()]
    assert not reportgen.trend(unpaired).results.steps


def test_labels_of_other_weeks_are_not_left_out():
    rows = log()
    models, truth = labels_apart(rows, (week_of(rows) < 9) | (rows.id % 3 == 0))
    report = reportgen.compare({"m": models["m"][week_of(rows) == 9]}, truth=truth, missing="drop").results
    assert report.rows == 500 and "1,000 of 1,500 cases have no label yet" in report.notes[0]


def test_a_lone_model_with_most_of_the_truth_has_skipped_the_rest():
    rows = log(1).drop(columns="date")
    right = rows.loc[rows.actual == rows.predicted, ["id", "predicted"]]
    options = {"truth": rows[["id", "actual"]], "missing": "drop", "require": "accuracy>=0.9"}
    assert not reportgen.compare({"m": right}, **options).passed
    assert reportgen.compare({"m": right[: len(rows) // 2]}, **options).passed


@pytest.mark.parametrize("first_week", [0, 9])
def test_late_labels_do_not_change_the_default_metric(first_week):
    rows = log()
    rows = rows[week_of(rows) >= first_week]
    latest = week_of(rows) == 9
    models, truth = labels_apart(rows, ~latest | (rows.actual == "ok") | (rows.id % 20 == 0))
    late = reportgen.compare({"m": models["m"][latest]}, truth=truth, missing="drop").results
    assert late.verdict.metric == reportgen.compare({"m": rows[latest]}).results.verdict.metric == "accuracy"


@pytest.mark.parametrize(("date", "cause"), [("soon", "not written as"), ("", "has no date")])
def test_a_bad_date_is_refused_with_its_line(date, cause):
    rows = log(2).astype({"date": str})
    rows.loc[40, "date"] = date
    rows.to_csv("log.csv", index=False)
    with refusal(f"line 42.*{cause}"):
        reportgen.trend("log.csv", over="date")


def test_the_mail_has_the_chart_and_every_format_is_written():
    rows = log()
    models, truth = labels_apart(answering(rows, week_of(rows) == 9), week_of(rows) < 9)
    trend = reportgen.trend(models, truth=truth, over="date")
    trend.save(*(f"week.{suffix}" for suffix in ("json", "html", "md", "xlsx", "pdf")))
    assert reportgen.load("week.json").results == trend.results
    body = email_body(trend.results, None, None, has_attachment=False)
    assert "1,500 cases, none labelled yet" in body.html
    assert (
        f"cid:{body.pictures[0].cid}" in body.html and "“fraud” answers over 10 weeks" in body.pictures[0].description
    )
