"""Logs as people keep them give the periods that pandas counts, or a refusal with a remedy that works."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import refusal

import reportgen

rng, SIZE, LATE = np.random.default_rng(0), 1400, 150
DAYS = np.sort(rng.integers(28, size=SIZE))
TIMES = pd.Timestamp("2026-01-05") + pd.to_timedelta(DAYS * 86_400 + rng.integers(86_400, size=SIZE), "s")
SECONDS = (TIMES - pd.Timestamp(0)) // pd.Timedelta("1s")
TRUTH = (rng.random(SIZE) < 0.3).astype(int)
LOG = pd.DataFrame({"id": 1000 + np.arange(SIZE), "date": TIMES.strftime("%Y-%m-%d"), "y_true": TRUTH})
LOG, SHADOW = (LOG.assign(y_pred=np.where(rng.random(SIZE) < right, TRUTH, 1 - TRUTH)) for right in (0.85, 0.9))
ANSWERS, LABELS = LOG.drop(columns="y_true"), LOG[["id", "y_true"]][:-LATE]
RESTARTING = {"each day": LOG.groupby("date").cumcount(), "each week": LOG.groupby(DAYS // 7).cumcount()}


def saved(frame, name="log.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    frame.to_parquet(name) if name.endswith(".parquet") else frame.to_csv(name, index=False)
    return name


def trend(sources, over="date", **options):
    return reportgen.trend(sources, over=over, **options).results


def assert_follows(results, cases, model=None):
    """Assert that each week has the accuracy of these labelled cases."""
    weeks = pd.to_datetime(cases.date).dt.to_period("W").dt.start_time.dt.strftime("%Y-%m-%d")
    model = model or results.points[0].models[0].name
    estimates = {point.tag: point.estimate(model, "accuracy") for point in results.points}
    found = {tag: estimate.value for tag, estimate in estimates.items() if estimate}
    assert found == pytest.approx((cases.y_true == cases.y_pred).groupby(weeks).mean().to_dict())


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
@pytest.mark.parametrize("column", ["date", "logged"])
@pytest.mark.parametrize(
    "dates",
    [TIMES.tz_localize("Asia/Tokyo"), SECONDS, SECONDS * 1000, *map(TIMES.strftime, ["%d/%m/%Y %H:%M", "%Y%m%d"])],
    ids=["zone", "seconds", "milliseconds", "day first", "digits"],
)
def test_dates(dates, column, name):
    assert_follows(trend(saved(LOG.drop(columns="date").assign(**{column: dates}), name), over=column), LOG)


@pytest.mark.parametrize("date", ["", "soon", "2026-02-30"])
def test_a_date_that_cannot_be_read_is_refused_with_its_line(date):
    with refusal("line 902: column 'date'"):
        trend(saved(LOG.assign(date=LOG.date.mask(LOG.index == 900, date))))


def test_a_column_without_dates():
    with refusal("'id' holds no dates"):
        trend(saved(LOG), over="id")


@pytest.mark.parametrize("log", [LOG, LOG.drop(columns="id"), LOG.assign(id=RESTARTING["each day"])])
def test_daily_files_are_one_log_and_no_folds(log):
    for day, rows in log.groupby("date"):
        saved(rows, f"logs/{day}.csv")
    with refusal(r"'model=logs.\*\.csv'"):
        trend("logs")
    results = trend("model=logs/*.csv")
    assert_follows(results, LOG)
    assert results.latest.cross_validation is None


@pytest.mark.parametrize(("log", "truth"), [(LOG, None), (LOG.drop(columns="id"), None), (ANSWERS, LABELS)])
def test_files_of_one_model_are_not_taken_for_models_that_died(log, truth):
    files = [saved(rows[:300], f"logs/{week}.csv") for week, rows in log.groupby(DAYS // 7)]
    with refusal("If they are one model's files"):
        trend(files, truth=truth)


@pytest.mark.parametrize("shadow", [SHADOW, SHADOW[DAYS > 9], SHADOW[::5]], ids=["all", "later", "a sample"])
def test_a_stacked_shadow(shadow):
    log = saved(pd.concat([LOG.assign(model="live"), shadow.assign(model="shadow")]).sort_values("id", kind="stable"))
    with refusal("column 'model' holds 'live' and 'shadow'") as caught:
        trend(log)
    results = trend(log, **caught.value.remedies[0])
    assert_follows(results, LOG, "live")
    assert_follows(results, shadow, "shadow")
    assert results.direction == "none"


def test_a_shadow_that_began_after_the_last_label():
    results = trend({"live": ANSWERS, "shadow": SHADOW.drop(columns="y_true")[-100:]}, truth=LABELS)
    assert_follows(results, LOG[:-LATE], "live")
    assert results.direction == "none"


def test_versions_that_follow_one_another_are_one_model():
    log = saved(ANSWERS.assign(model_version=np.where(DAYS < 10, "v1", "v2")))
    with refusal("no case in common.*leave out"):
        trend(log, truth=LABELS, model_column="model_version")
    assert_follows(trend(log, truth=LABELS), LOG[:-LATE])


@pytest.mark.parametrize("ids", RESTARTING.values(), ids=RESTARTING)
def test_ids_that_start_again_are_joined_with_their_day(ids):
    log = LOG.assign(id=ids)
    labels = log[["id", "date", "y_true"]][:-LATE].sample(frac=1, random_state=0)
    answers = saved(log.drop(columns="y_true"))
    results = trend(answers, truth=saved(labels.assign(date=labels.date + " 09:00"), "labels.csv"))
    assert_follows(results, LOG[:-LATE])
    assert results.points[-1].unlabelled == LATE
    assert_follows(trend(answers, truth=labels, where="date>=2026-01-12"), LOG[:-LATE].query("date >= '2026-01-12'"))
    assert_follows(trend({"live": log, "shadow": SHADOW.assign(id=ids)[300:]}), SHADOW[300:], "shadow")
    with refusal("which day's case a label is for"):
        trend(answers, truth=labels.drop(columns="date"))


def test_a_case_that_is_scored_every_day_is_not_many_cases():
    days = sorted(set(LOG.date))
    latest = trend(saved(pd.concat(LOG[:50].assign(date=day) for day in days))).latest
    assert (latest.rows, latest.groups) == (350, 50)


def test_the_date_of_a_label_is_not_that_of_its_case():
    labels = LABELS.assign(date=TIMES[:-LATE] + pd.Timedelta(days=9))
    assert_follows(trend(saved(ANSWERS), truth=labels), LOG[:-LATE])
    assert_follows(trend(saved(ANSWERS), truth=labels, where="date<2026-01-19"), LOG[DAYS < 14])


@pytest.mark.parametrize("columns", [["id", "date", "y_pred"], ["id", "y_pred"]])
@pytest.mark.parametrize("where", [None, "date>=2026-01-07", "date<2026-02-01"])
def test_a_log_that_stops_while_its_cases_go_on_fails_the_gate(columns, where):
    results = trend(LOG[DAYS < 21][columns], truth=LOG[["id", "date", "y_true"]], where=where, fail_if_worse=True)
    (silence,) = results.watch.current
    assert not results.gate.passed and (silence.quantity.kind, silence.value) == ("unanswered", 1)
    end = 27 if where == "date<2026-02-01" else 28
    assert results.points[-1].cases == np.isin(DAYS, range(21, end)).sum()


@pytest.mark.parametrize(
    ("log", "dates", "where"),
    [
        (ANSWERS[DAYS < 27], LOG.date, None),
        (ANSWERS, LOG.date, "date<2026-01-26"),
        (ANSWERS[DAYS < 21], LOG.date, "date<2026-01-26"),
        (ANSWERS[DAYS < 21], TIMES + pd.Timedelta(days=9), None),
        (ANSWERS[DAYS < 21], "unknown", None),
        (ANSWERS[DAYS < 26][::25], LOG.date, None),
    ],
    ids=["a day behind", "cut short", "stopped after the cut", "dates of the labels", "no dates", "a thin sample"],
)
def test_further_labels_that_do_not_show_a_stop(log, dates, where):
    results = trend(log, truth=LOG[["id", "y_true"]].assign(date=dates), where=where)
    assert sum(point.cases for point in results.points) == (log.date < "2026-01-26" if where else log.id > 0).sum()


def test_labels_of_other_cases_only():
    with refusal("has a label for no case of log.csv"):
        trend(saved(ANSWERS), truth=LABELS.assign(id=LABELS.id + SIZE))


def test_counts():
    counts = LOG.groupby(["date", "y_true", "y_pred"]).size().reset_index(name="n")
    assert_follows(trend(saved(counts), count="n"), LOG)


def test_one_week_against_the_labels_of_all():
    week, labels = ANSWERS[DAYS // 7 == 1], saved(LABELS, "labels.csv")
    with refusal("truth file labels further cases.*--missing drop"):
        reportgen.compare(saved(week), truth=labels)
    assert reportgen.compare(saved(week), truth=labels, missing="drop").results.rows == len(week)
