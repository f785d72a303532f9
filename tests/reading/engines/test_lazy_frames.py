"""DuckDB relations and lazy Polars frames: collected where small, and otherwise grouped by their engine."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lazy_frames import ROWS, assert_true_to_rows, grouping_of, small_limit, stated_bounds, two_models  # noqa: F401
from sklearn import metrics

import reportgen
from reportgen.errors import InputError
from reportgen.evaluation.binning_bounds import bounds_of_bins
from reportgen.reading.engines import grouping
from reportgen.reading.formats import large_sources

pytestmark = pytest.mark.usefixtures("small_limit")
DATABASE = duckdb.connect(config={"threads": 1})


def in_duckdb(rows):
    """NaN stays NaN, where a pandas frame would make it null."""
    return DATABASE.from_arrow(pa.table({name: pa.array(rows[name], from_pandas=False) for name in rows}))


def in_polars(rows):
    return pl.from_pandas(rows, nan_to_null=False).lazy()


both_engines = pytest.mark.parametrize("lazy", [in_duckdb, in_polars])


def matrices(report):
    return [model.matrix for model in report.results.models]


@both_engines
def test_small_frames_are_read_row_by_row(lazy):
    rows = two_models(300)
    sources = {name: lazy(rows[["id", f"score_{name}"]][::-1]) for name in ("old", "new")}
    report = reportgen.compare(sources, truth=lazy(rows[["id", "actual"]]))
    assert grouping_of(report) is None
    assert report.results.model("new").metrics["auc"].value == pytest.approx(
        metrics.roc_auc_score(rows.actual, rows.score_new), abs=1e-12
    )


@both_engines
def test_grouped_rows_give_exact_labels_and_bounded_scores(lazy):
    rows = two_models()
    edges = [0, 1, 0.5, 0.3, np.nextafter(0.3, 0), np.nextafter(0.3, 1), 1e-320, np.nan]
    rows.loc[:15, "score_new"] = edges * 2
    rows["weight"], rows["region"] = rows.id % 3 + 1, np.where(rows.id % 5, "north", "south")
    options = {"threshold": 0.3, "missing": "drop", "weight": "weight", "by": "region"}
    report, exact = reportgen.compare(lazy(rows), **options), reportgen.compare(rows, **options)
    assert_true_to_rows(report, rows.dropna(), 0.3, rows.dropna().weight)
    for got, wanted in zip(report.results.slices, exact.results.slices, strict=True):
        assert (got.value, got.rows) == (wanted.value, wanted.rows)
        assert got.estimate("new", "f1").value == pytest.approx(wanted.estimate("new", "f1").value, abs=1e-12)
    errors = [{item.metric: item.error for item in r.results.comparisons} for r in (report, exact)]
    assert errors[0]["f1"] == pytest.approx(errors[1]["f1"], rel=1e-9)
    assert errors[0]["auc"] == pytest.approx(errors[1]["auc"], rel=0.03)
    with pytest.raises(InputError, match="single rows"):
        report.mistakes()
    report.save("report.json")
    assert grouping_of(reportgen.load("report.json")) == grouping_of(report)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (lambda p: {"score": 40 * np.log(p / (1 - p)) + 7}, {"threshold": 7}),
        (lambda p: {"score": np.where(p < 0.05, 0.7, 1 - p)}, {"score_means": "0", "threshold": 0.3}),
        (lambda p: {"p0": (1 - p).astype("f4"), "p1": p.astype("f4")}, {"positive": "0"}),
        (lambda p: {"probability": (100 * p).round()}, {}),
    ],
    ids=["raw", "of the negative class", "for each class", "whole percentages"],
)
def test_other_kinds_of_score(columns, options):
    rows = two_models()
    rows = rows[["actual"]].assign(**columns(rows.score_new))
    report, exact = reportgen.compare(in_polars(rows), **options), reportgen.compare(rows, **options)
    assert matrices(report) == matrices(exact)
    for key, bound in zip(("auc", "average_precision"), stated_bounds(grouping_of(report)) or [0, 0], strict=True):
        got, wanted = (r.results.models[0].metrics[key].value for r in (report, exact))
        assert abs(got - wanted) <= bound + 1e-12


def test_the_highest_of_many_scores_gives_exact_labels_in_rows_sorted_by_class():
    rng = np.random.default_rng(1)
    actual = np.repeat([0, 1, 2], [5200, 400, 400])
    votes = np.stack([rng.multinomial(10, shares) for shares in (np.eye(3) * 0.4 + 0.2)[actual]]) / 10  # with ties
    rows = pd.DataFrame({"actual": actual, **{f"prob_{code}": votes[:, code] for code in (2, 0, 1)}})
    (model,) = reportgen.compare(in_duckdb(rows)).results.models
    assert model.matrix.counts == metrics.confusion_matrix(actual, votes.argmax(axis=1)).tolist()
    assert model.metrics["auc"].value is None


@both_engines
def test_periods_are_days_of_the_columns_zone_and_where_applies_first(lazy):
    rows = two_models().drop(columns="score_old")
    rows["time"] = pd.date_range("2026-03-01", periods=ROWS, freq="min", tz="Asia/Tokyo")
    rows["split"] = np.where(rows.id % 4, "test", "train")
    DATABASE.execute("SET TimeZone = 'Asia/Tokyo'")
    options = {"over": "time", "every": "day", "where": ["split=TEST", "time<2026-03-04"], "metric": "accuracy"}
    points = reportgen.trend(lazy(rows), **options).results.points
    kept = rows[(rows.split == "test") & (rows.time.dt.day < 4)]
    right = (kept.actual == (kept.score_new >= 0.5)).groupby(kept.time.dt.strftime("%Y-%m-%d"))
    assert {point.tag: point.rows for point in points} == right.size().to_dict()
    assert [point.models[0].metrics["accuracy"].value for point in points] == pytest.approx(list(right.mean()))


ROWS_OF_ONE = two_models().drop(columns="score_old")
AUC_OF_ONE = metrics.roc_auc_score(ROWS_OF_ONE.actual, ROWS_OF_ONE.score_new)
WITHOUT_IDS = ROWS_OF_ONE.drop(columns="id")


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (pd.concat([ROWS_OF_ONE] * 2), {}, "ids in 'id' repeat"),
        (pd.concat([WITHOUT_IDS.assign(model=name) for name in "ab"]), {}, "'model' holds 'a' and 'b'"),
        (pd.concat([WITHOUT_IDS.assign(checkpoint=step) for step in (1, 2)]), {}, "'checkpoint' holds"),
        (WITHOUT_IDS.assign(fold=np.arange(ROWS) // 5500), {}, "'fold' holds"),
        (ROWS_OF_ONE.assign(patient_id=np.arange(ROWS) % 5500), {}, "'patient_id' repeats"),
        (WITHOUT_IDS.assign(split=["test"] * 5500 + ["train"] * 500), {}, "split=test"),
        (WITHOUT_IDS.assign(score_new=[0.2, 0.7] * 2999 + [0.1, np.inf]), {}, "not a finite number"),
        (WITHOUT_IDS.assign(score_new=[0.2, 0.7] * 2999 + [0.1, np.nan]), {}, "missing='drop'"),
        (WITHOUT_IDS[["actual"]].assign(probability=100 * WITHOUT_IDS.score_new), {}, "percentages"),
        (WITHOUT_IDS.assign(score_new=0.3 + WITHOUT_IDS.score_new / 1e6), {}, "could move AUC"),
        (ROWS_OF_ONE, {"require": f"auc>={AUC_OF_ONE}"}, "gate cannot be decided"),
        (ROWS_OF_ONE, {"group": "id"}, "`group` needs single rows"),
        (ROWS_OF_ONE, {"errors": "errors.csv"}, "`errors` needs single rows"),
        (ROWS_OF_ONE, {"metric": "precision@top:20"}, "precision@top:20 needs single scores"),
        (ROWS_OF_ONE, {"truth": ROWS_OF_ONE[["id", "actual"]]}, "Join the sources"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_grouping_would_get_wrong_is_refused(rows, options, words):
    with pytest.raises(InputError, match=words):
        reportgen.compare(in_polars(rows), **options)


def test_models_that_score_nearly_alike_are_paired_on_finer_bins():
    rows = two_models()
    rows["score_old"] = rows.score_new ** np.random.default_rng(3).normal(1, 0.01, ROWS)
    reports = reportgen.compare(in_polars(rows)), reportgen.compare(rows)
    got, wanted = (next(item.error for item in r.results.comparisons if item.metric == "auc") for r in reports)
    assert got == pytest.approx(wanted, rel=0.1)


def test_an_empty_frame_is_refused():
    with pytest.raises(InputError, match="no rows"):
        reportgen.compare(in_duckdb(WITHOUT_IDS[:0]))


def test_too_many_groups_name_the_column(monkeypatch):
    monkeypatch.setattr(grouping, "MAX_JOINT_ROWS", 2000)
    with pytest.raises(InputError, match="'w' varies most"):
        reportgen.compare(in_polars(WITHOUT_IDS.assign(w=np.linspace(1, 2, ROWS))), weight="w")


def test_a_frame_that_changes_between_queries_is_refused():
    with pytest.raises(InputError, match="gave other rows"):
        reportgen.compare(DATABASE.sql("SELECT range % 2 AS actual, random() AS score FROM range(3000)"))


def test_the_bounds_hold_for_any_order_within_bins():
    rng = np.random.default_rng(2)
    for _ in range(10):
        bins, actual = np.sort(rng.permutation(np.arange(40) % 5)), rng.permutation(np.arange(40) < rng.integers(2, 38))
        mass = rng.integers(1, 4, 40)
        pos, neg = (np.bincount(bins, mass * (actual == side)) for side in (True, False))
        bounds = bounds_of_bins(pos, neg, np.arange(5), np.ones(5, bool))
        for within in (actual / 2, (rng.random(40) - actual) / 3):
            for score, bound in zip(
                (metrics.roc_auc_score, metrics.average_precision_score),
                (bounds.auc, bounds.average_precision),
                strict=True,
            ):
                binned, true = (score(actual, values, sample_weight=mass) for values in (-bins, within - bins))
                assert abs(binned - true) <= bound + 1e-12


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_a_file_larger_than_memory_is_refused_before_it_is_read(monkeypatch, name):
    getattr(ROWS_OF_ONE, f"to_{name[5:]}")(name)
    monkeypatch.setattr(large_sources, "physical_memory", lambda: 50_000)
    with pytest.raises(InputError, match=r"large-data\.md"):
        reportgen.compare(name)
