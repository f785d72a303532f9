"""Series and arrays in place of columns' names line up with the right cases, or are refused."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import figures, refusal, values
from sklearn import metrics
from tensors import Tensor

import reportgen

ROWS = 120
RNG = np.random.default_rng(0)
CASES = pd.DataFrame(
    {
        "id": np.arange(ROWS) * 3 + 1000,
        "y_true": RNG.integers(2, size=ROWS),
        "state": RNG.choice(["KS", "NY", "OH"], ROWS),
        "plan": RNG.choice(["no", "yes"], ROWS),
        "age": RNG.integers(18, 80, ROWS),
        "w": RNG.uniform(0.5, 2, ROWS),
        "patient": RNG.integers(40, size=ROWS),
    }
)
CASES["y_pred"] = CASES.y_true ^ (RNG.random(ROWS) < np.where(CASES.state == "KS", 0.4, 0.1))
BARE = CASES[["y_true", "y_pred"]]
WITH_IDS = CASES[["id", "y_true", "y_pred"]]
MIXED = RNG.permutation(ROWS)


def assert_sliced_by(report, keys, cases=CASES):
    """Each slice has the size and the accuracy that pandas gives it."""
    groups = (cases.y_true == cases.y_pred).groupby(keys)
    wanted = {str(key): (len(group), pytest.approx(group.mean())) for key, group in groups}
    accuracy = {item.value: (item.rows, item.models[0].metrics["accuracy"].value) for item in report.results.slices}
    assert accuracy == wanted


@pytest.mark.parametrize(
    "convert",
    [
        lambda series: series,
        lambda series: series.astype("category"),
        pd.Series.to_numpy,
        pd.Series.tolist,
        pd.Index,
        pd.Series.to_frame,
        lambda series: pa.array(series.tolist()),
        lambda series: pa.chunked_array([series.tolist()[:7], series.tolist()[7:]]),
        lambda series: pytest.importorskip("polars").Series(series.name, series.tolist()),
        lambda series: {"state": series.tolist()},
    ],
)
def test_every_kind_of_array(convert):
    assert_sliced_by(reportgen.compare(BARE, by=convert(CASES.state)), CASES.state)


def test_names_stay_names():
    for names in (["state", "plan"], ("state", "plan"), CASES.columns[2:4], iter(["state", "plan"])):
        assert {item.column for item in reportgen.compare(CASES, by=names).results.slices} == {"state", "plan"}


def test_arrays_are_named_by_a_dict_or_their_series():
    by = ["id2", CASES.plan, {"old": CASES.age > 50}, CASES.state.to_numpy(), Tensor(CASES.patient.to_numpy() % 2)]
    slices = reportgen.compare(BARE.assign(id2="x"), by=by).results.slices
    assert list(dict.fromkeys(item.column for item in slices)) == ["id2", "plan", "old", "slice", "slice (2)"]


def test_weights_and_groups_are_as_by_name():
    given = reportgen.compare(WITH_IDS, weight=CASES.w.to_numpy(), group=CASES.patient)
    assert figures(given) == figures(reportgen.compare(CASES, weight="w", group="patient"))
    assert values(given.results)["f1"] == pytest.approx(
        metrics.f1_score(CASES.y_true, CASES.y_pred, sample_weight=CASES.w, pos_label=int(given.results.positive))
    )


def test_examples_come_from_the_right_rows():
    texts = ("case " + CASES.id.astype(str)).rename("text")
    given = reportgen.compare(WITH_IDS, examples=texts).results.examples
    assert given and given == reportgen.compare(WITH_IDS.assign(text=texts), examples="text").results.examples


def test_a_series_never_replaces_the_column_that_it_was_made_from():
    kept = CASES[CASES.age > 30]
    report = reportgen.compare(CASES, by=CASES.age.gt(50).map({True: "old", False: "young"}), where="age>30")
    assert_sliced_by(report, np.where(kept.age > 50, "old", "young"), kept)
    assert figures(reportgen.compare(BARE, by=1 - BARE.y_true))["models"] == figures(reportgen.compare(BARE))["models"]
    with refusal("could mean either"):
        reportgen.compare(CASES, by=CASES.age > 50, each="age", require="f1>0")


def test_an_index_is_followed():
    labelled = CASES.set_axis([f"r{row}" for row in range(ROWS)])
    assert_sliced_by(reportgen.compare(labelled[BARE.columns], by=labelled.state.iloc[MIXED]), CASES.state)
    test = CASES.iloc[MIXED[:80]]
    assert_sliced_by(reportgen.compare(test[BARE.columns], by=CASES.state), test.state, test)
    assert_sliced_by(
        reportgen.compare({"m": test.y_pred.to_numpy()}, truth=test.y_true, by=test.state), test.state, test
    )
    arrays = {name: test[name].to_numpy() for name in BARE}
    assert_sliced_by(reportgen.compare(arrays, by=test.state), test.state, test)


def test_an_index_of_several_levels():
    labelled = CASES.set_index(["id", "age"])
    assert_sliced_by(reportgen.compare(labelled[BARE.columns], by=labelled.state[::-1]), CASES.state)
    assert_sliced_by(reportgen.compare(BARE, by=labelled.state), CASES.state)
    with refusal("matched in two ways"):
        reportgen.compare(WITH_IDS, by=labelled.state[::-1])


def test_a_frame_for_each_fold():
    slices = reportgen.compare({"m": [BARE[:60], BARE[60:]]}, by=CASES.state, fold="(file)").results.slices
    assert {item.value: item.rows for item in slices} == CASES.state.value_counts().to_dict()
    with refusal("does not line up with the rows of m 1"):
        reportgen.compare({"m": [BARE[1::2].reset_index(drop=True), BARE[::2]]}, by=CASES.state)


def test_a_frames_own_column_is_known_in_any_order():
    assert_sliced_by(reportgen.compare(CASES.iloc[MIXED], by=CASES.state), CASES.state)
    assert_sliced_by(reportgen.compare(CASES, by=CASES.state.iloc[MIXED]), CASES.state)


@pytest.mark.parametrize(
    ("frame", "series"),
    [
        (BARE.iloc[MIXED], CASES.state),
        (BARE, CASES.state.iloc[MIXED]),
        (BARE.set_axis(CASES.id.to_numpy()), CASES.state.set_axis(CASES.id.to_numpy() + 3)),
        (WITH_IDS, CASES.state.set_axis(CASES.id.to_numpy()).iloc[MIXED]),
    ],
)
def test_an_index_that_may_be_labels_or_not_is_refused(frame, series):
    with refusal("matched in two ways"):
        reportgen.compare(frame, by=series)


def test_other_lengths_are_refused():
    with refusal("119 values.*has 120"):
        reportgen.compare(BARE, weight=CASES.w.to_numpy()[1:])
    with refusal("120 values.*has 80"):  # the index that would say which rows is gone
        reportgen.compare(BARE.iloc[MIXED[:80]].reset_index(drop=True), by=CASES.state)
    with refusal("also those that --where leaves out"):
        reportgen.compare(CASES, by=CASES.plan[CASES.age > 30].to_numpy(), where="age>30")
    with refusal("one value for each row"):
        reportgen.compare(BARE, by=np.ones((ROWS, 2)))


def test_files_in_different_orders_need_ids():
    WITH_IDS.to_csv("a.csv", index=False)
    WITH_IDS.iloc[MIXED].to_csv("b.csv", index=False)
    CASES[["id", "y_true"]].iloc[MIXED].to_csv("truth.csv", index=False)
    runs = {"m": [WITH_IDS, WITH_IDS.iloc[MIXED]]}
    for sources, options in ((["a.csv", "b.csv"], {}), ("a.csv", {"truth": "truth.csv"}), (runs, {})):
        with refusal("different orders"):
            reportgen.compare(sources, by=CASES.state.to_numpy(), **options)
        assert_sliced_by(reportgen.compare(sources, by=CASES.set_index("id").state[::-1], **options), CASES.state)


def test_an_array_may_be_meant_for_the_kept_rows_of_the_truth():
    truth = CASES[["id", "y_true", "plan"]]
    kept = CASES[CASES.plan == "yes"]
    options = {"truth": truth, "where": "plan=yes", "by": kept.state.to_numpy()}
    assert_sliced_by(reportgen.compare(kept[["id", "y_pred"]], **options), kept.state, kept)
    with refusal("different orders"):
        reportgen.compare(kept[["id", "y_pred"]][::-1], **options)


def test_bare_arrays_of_labels_and_of_flags():
    report = reportgen.compare({"m": CASES.y_pred.to_numpy()}, truth=CASES.y_true.to_numpy(), by=CASES.state)
    assert_sliced_by(report, CASES.state)
    truth, answers = np.random.default_rng(1).integers(2, size=(2, ROWS, 3))
    answers[:80] = truth[:80]
    report = reportgen.compare({"m": answers}, truth=truth, by=CASES.patient % 2, weight=CASES.w)
    assert len(report.results.classes) == 3 and len(report.results.slices) == 2
    wanted = metrics.f1_score(truth, answers, average="micro", sample_weight=CASES.w)
    assert values(report.results)[report.results.verdict.metric] == pytest.approx(wanted)


def test_what_cannot_take_values_is_refused():
    with refusal("--each takes names"):
        reportgen.compare(BARE, each=CASES.state, require="f1>0")
    with refusal("--count takes the name"):
        reportgen.compare(BARE, count=CASES.age)
    scored = CASES.assign(y_score=CASES.w / 2).drop(columns="y_pred")
    with refusal("validation cases need weights"):
        reportgen.compare(scored[:60], weight=CASES.w[:60], tune_on=scored[60:], tune_for="f1")


@pytest.mark.parametrize("by", ["state*plan", "State * plan", [(CASES.state.to_numpy(), "plan")]])
def test_crossing(by):
    report = reportgen.compare(CASES.assign(state_plan="x"), by=by, errors="wrong.csv")
    assert_sliced_by(report, CASES.state + " × " + CASES.plan)
    assert "plan" in pd.read_csv("wrong.csv")


def test_a_real_column_wins_over_a_crossing():
    assert_sliced_by(reportgen.compare(CASES.assign(**{"state*plan": CASES.plan}), by="state*plan"), CASES.plan)
    with refusal("no column 'plam'"):
        reportgen.compare(CASES, by="state*plam")
    with refusal("should cross different columns"):
        reportgen.compare(CASES, by="state*")


def test_crossed_numbers_and_dates_are_cut_as_when_alone():
    cases = pd.concat([CASES.drop(columns="id")] * 5, ignore_index=True)
    cases["day"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(len(cases)) % 181, "D")
    slices = reportgen.compare(cases, by=["age", "day", "age*day"], pool=True).results.slices
    crossed = pd.DataFrame([[*item.value.split(" × "), item.rows] for item in slices if item.column == "age*day"])
    for place, column in enumerate(["age", "day"]):
        alone = {item.value: item.rows for item in slices if item.column == column}
        assert crossed.groupby(place)[2].sum().to_dict() == alone


def test_the_gate_holds_in_each_combination():
    lowest = (CASES.y_true == CASES.y_pred).groupby([CASES.state, CASES.plan]).mean().min()
    for shift, passes in ((-0.001, True), (0.001, False)):
        report = reportgen.compare(CASES, each="state*plan", require=f"accuracy>={lowest + shift}")
        assert report.passed == passes


def test_a_log_takes_series_and_crossings():
    log = WITH_IDS.assign(date=np.where(CASES.index < 60, "2026-01-05", "2026-01-12"))
    given = reportgen.trend(log, over="date", by=[(CASES.state, CASES.plan)]).results
    named = reportgen.trend(
        log.assign(**{"state*plan": CASES.state + " × " + CASES.plan}), over="date", by="state*plan"
    )
    assert given.latest.slices and (given.latest.slices, given.watch) == (
        named.results.latest.slices,
        named.results.watch,
    )
