"""Which columns the search gets, and dates and numbers to slice by as people save them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import as_csv, figures, refusal, write
from pyarrow import parquet

import reportgen

ROWS = 600
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, ROWS)
SITE = RNG.choice(["north", "south", "east"], ROWS)
BASE = pd.DataFrame({"y_true": TRUTH, "y_pred": TRUTH ^ (RNG.random(ROWS) < np.where(SITE == "east", 0.5, 0.1))})
TIMES = pd.Series(pd.Timestamp("2026-01-01") + pd.to_timedelta(RNG.integers(0, 181 * 86_400, ROWS), "s"))
MONTHS = list(TIMES.dt.strftime("%Y-%m").value_counts().sort_index().items())


def search(sources, **options):
    return reportgen.compare(sources, find_slices=True, **options).results.search


def sliced(source, by="day", **options):
    return [(item.value, item.rows) for item in reportgen.compare(source, by=by, **options).results.slices]


def test_ids_text_people_and_results_are_skipped():
    rows = np.arange(ROWS)
    frame = BASE.assign(
        site=SITE,
        id=rows,
        ticket=10**7 + rows * 997,
        store_id=rows % 4,
        text=[f"some words, number {row}" for row in rows],
        who=[f"u{row % 3}@example.org" for row in rows],
        customer_name=np.where(SITE == "east", "Ann", "Bob"),
        created_by=rows % 3,
        is_correct=rows % 2,
        tokens=[[row, 2] for row in rows],
    )
    for source in (frame, write(as_csv(frame))):
        found = search(source)
        assert found.columns == ["site"] and [item.value for item in found.found] == ["east"]
        assert found.skipped["people"] == ["who", "customer_name", "created_by"]
        assert sorted(found.skipped["ids or free text"]) == ["store_id", "text", "ticket"]


def test_a_column_may_be_in_the_truth_file_or_in_one_models_file_in_any_order():
    frame = BASE.assign(id=range(ROWS), site=SITE, size=RNG.normal(size=ROWS))
    wanted, answers = search({"a": frame, "b": frame}), frame[["id", "y_pred"]]
    shuffled = frame.sample(frac=1, random_state=0)
    assert wanted.found and wanted.columns == ["site", "size"]
    assert search({"a": answers, "b": answers}, truth=shuffled.drop(columns="y_pred")) == wanted
    assert search({"a": frame.drop(columns=["site", "size"]), "b": shuffled}) == wanted
    assert search({"a": write(as_csv(shuffled, sep=";", decimal=",")), "b": frame}) == wanted


def test_a_column_that_differs_between_models_is_theirs():
    frames = {name: BASE.assign(id=range(ROWS), site=SITE, millis=RNG.random(ROWS)) for name in "ab"}
    stacked = pd.concat(frame.assign(model=name) for name, frame in frames.items())
    for found in (search(frames), search(stacked, model_column="model")):
        assert found.columns == ["site"] and found.skipped == {"the models’ own": ["millis"]}


def test_rows_that_are_left_out_stay_out():
    frame = BASE.assign(site=SITE, part=np.arange(ROWS) % 3, y_pred=BASE.y_pred.mask(BASE.index % 7 == 0))
    wanted = search(frame[frame.part == 1].dropna())
    assert wanted.found and search(frame, missing="drop", where="part=1") == wanted


def test_searching_changes_no_figure():
    frame = BASE.assign(site=SITE)
    plain, searched = (figures(reportgen.compare(frame, find_slices=own)) for own in (False, True))
    assert plain["models"] == searched["models"]


def test_an_array_of_another_length_is_skipped():
    np.savez("m.npz", y_true=BASE.y_true, y_pred=BASE.y_pred, site=SITE, legend=["a", "b"])
    assert search("m.npz").columns == ["site"]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S-08:00", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y"),
        *("%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT"),
        "%d%b%Y:%H:%M:%S",
    ],
)
def test_dates_as_text(form):
    frame = BASE.assign(day=TIMES.dt.strftime(form))
    assert sliced(file := write(as_csv(frame))) == MONTHS and search(file).slices == 6


def test_typed_dates():
    BASE.assign(day=TIMES).to_excel("m.xlsx", index=False)
    sources = ["m.xlsx", BASE.assign(day=TIMES.dt.tz_localize("Asia/Tokyo")), BASE.assign(day=TIMES.dt.date)]
    parquet.write_table(pa.Table.from_pandas(sources[1]), "m.parquet")
    seconds = TIMES.astype("M8[s]").astype(int)
    sources.append(BASE.assign(day=(TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)))
    for source in (*sources, "m.parquet", BASE.assign(day=seconds), write(as_csv(BASE.assign(day=seconds * 1000)))):
        assert sliced(source) == MONTHS and search(source).slices == 6


def test_empty_dates_have_their_own_slice_even_at_the_top():
    frame = pd.concat([BASE.assign(day=""), BASE.assign(day=TIMES)[::-1]])
    assert sliced(write(as_csv(frame))) == [*MONTHS, ("(empty)", ROWS)]


def test_the_order_of_day_and_month_is_never_guessed():
    early = TIMES.dt.day <= 12
    frame = BASE.assign(day=TIMES.dt.strftime("%d/%m/%Y"))[early]
    with refusal("read in two ways. Pass --date-order dmy"):
        sliced(frame)
    assert search(frame).skipped == {"dates that need --date-order": ["day"]}
    assert sliced(frame, date_order="dmy") == sliced(BASE.assign(day=TIMES)[early])
    assert len(sliced(frame, date_order="mdy")) == 12
    assert sliced(BASE.assign(day=["01/02/2026", "03/02/2026"] * 300)) == [("01/02/2026", 300), ("03/02/2026", 300)]


@pytest.mark.parametrize(
    ("values", "words"),
    [(TIMES.dt.strftime("%Y-%m-%d"), "the other dates are"), (TIMES.dt.second * 61.5 + BASE.index, "a plain number")],
)
def test_a_stray_value_is_placed_but_not_quoted(values, words):
    file = write(as_csv(BASE.assign(day=values.astype(str).mask(BASE.index == 550, "ask Ann"))))
    with refusal(f"line 552: column 'day' holds a value that is not written as {words}") as caught:
        sliced(file)
    assert "Ann" not in str(caught.value) and search(file).skipped == {"not all written one way": ["day"]}


@pytest.mark.parametrize("form", ["{:.2f}", "${:,.2f}", "{:.2f} €"])
def test_amounts(form):
    amounts = np.random.default_rng(0).lognormal(6, 1, ROWS).round(2)
    frame = BASE.assign(amount=list(map(form.format, amounts)))
    assert sliced(write(as_csv(frame)), "amount") == sliced(BASE.assign(amount=amounts), "amount")


def test_versions_are_no_dates():
    frame = BASE.assign(version=[f"1.{row % 3 + 1}.{row % 5 + 10}" for row in range(ROWS)])
    assert sliced(frame, "version")[0] == ("1.1.10", 40)
