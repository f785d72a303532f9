"""--where keeps the rows that pandas keeps for the same condition."""

import operator

import numpy as np
import pandas as pd
import pytest
from helpers import as_csv, assert_reads_as, compare_text, one_model, refusal, write

import reportgen
from reportgen.options import ReadingOptions, parse_options
from reportgen.reading.formats.sources import list_sources
from reportgen.reading.read import read

ROWS = 300
RNG = np.random.default_rng(0)
TIMES = pd.Series(pd.Timestamp("2026-03-20") + pd.to_timedelta(RNG.integers(0, 24 * 4, ROWS) * 6, "h"))
FRAME = one_model(rows=ROWS)[0].assign(
    id=range(ROWS),
    calls=RNG.integers(0, 13, ROWS),
    share=RNG.integers(0, 10, ROWS).astype(np.float32) / 10,
    key=2**60 + RNG.integers(0, 5, ROWS),
    plan=RNG.choice(["basic", "plus", "pro"], ROWS),
    day=TIMES.dt.normalize(),
    time=TIMES,
)
OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
OPERATORS[">="] = operator.ge
STORES = {
    "csv": lambda frame: write(as_csv(frame)),
    "parquet": lambda frame: write(frame.to_parquet(), "m.parquet"),
    "frame": lambda frame: frame,
}


def read_set(source, **options):
    return read(list_sources(source, options.get("truth")), parse_options(ReadingOptions, options))


def kept(source, where, **options):
    (sample,) = read_set(source, where=where, **options).samples
    return [*map(int, sample.identify(np.arange(len(sample.actual)))[1])]


def ids(rows):
    return FRAME.id[rows].tolist()


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(
    ("column", "bound"),
    [
        ("calls", 3),
        ("share", np.float32(0.3)),
        ("key", 2**60 + 2),
        ("plan", "plus"),
        ("day", "2026-04-01"),
        ("time", "2026-04-01 12:00"),
    ],
)
def test_each_operator(column, bound, store):
    source = STORES[store](FRAME)
    for sign, compare in OPERATORS.items():
        assert kept(source, f"{column} {sign} {bound!s}") == ids(compare(FRAME[column], bound)), sign


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        TIMES.dt.tz_localize("Asia/Tokyo"),
        TIMES.dt.strftime("%Y-%m-%dT%H:%M:%S-08:00"),
        TIMES.dt.strftime("%d/%m/%Y %H:%M"),
        TIMES.dt.strftime("%b %d, %Y"),
        TIMES.dt.strftime("%Y%m%d").astype(int),
        TIMES.astype("M8[s]").astype(int),
    ],
    ids=lambda times: str(times[0]),
)
def test_a_day_or_a_month_stands_for_the_whole_of_it(times):
    frame = FRAME.assign(time=times)
    for where, rows in {
        "time=2026-04-01": FRAME.day == "2026-04-01",
        "time<=31.03.2026": FRAME.day <= "2026-03-31",
        "time>1 Apr 2026": FRAME.day > "2026-04-01",
        "time<=2026-03": FRAME.day < "2026-04-01",
        "time!=2026-03": FRAME.day >= "2026-04-01",
    }.items():
        assert kept(frame, where) == ids(rows), where


def test_a_time_is_as_written_unless_the_bound_has_a_zone():
    zoned = FRAME.assign(time=TIMES.dt.tz_localize("Asia/Tokyo"))
    for source in (zoned, write(as_csv(zoned))):
        assert kept(source, "time<2026-04-01T06:00") == ids(FRAME.time < "2026-04-01 06:00")
        assert kept(source, "time<2026-04-01T06:00Z") == ids(FRAME.time < "2026-04-01 15:00")


def test_equalities_are_alternatives_and_all_else_must_hold():
    where = ["plan=plus", "plan==PRO", "calls>2", "calls<=8", "calls!=5", "calls<>6"]
    assert kept(FRAME, where) == ids((FRAME.plan != "basic") & FRAME.calls.isin([3, 4, 7, 8]))


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(("column", "bound"), [("calls", 3), ("plan", "plus"), ("day", "2026-04-01")])
def test_an_empty_cell_differs_from_a_value_and_is_on_no_side_of_it(column, bound, store):
    frame = FRAME.assign(**{column: FRAME[column].mask(FRAME.id % 7 == 0)})
    source = STORES[store](frame)
    for sign in ("!=", "<", ">="):
        assert kept(source, f"{column}{sign}{bound}") == ids(OPERATORS[sign](frame[column], bound))
    assert kept(source, f"{column}!=") == ids(frame[column].notna())


def test_text_is_in_natural_order_and_ordered_categories_in_theirs():
    assert kept(FRAME.assign(tag="v" + FRAME.calls.astype(str)), "tag>V9") == ids(FRAME.calls > 9)
    levels = pd.cut(FRAME.calls, [-1, 3, 8, 12], labels=["low", "mid", "high"])
    assert kept(FRAME.assign(level=levels), "level>=mid") == ids(FRAME.calls > 3)


def test_amounts_and_decimal_commas_are_numbers():
    assert kept(FRAME.assign(price=[f"${calls * 150:,.2f}" for calls in FRAME.calls]), "price>=$900") == ids(
        FRAME.calls >= 6
    )
    file = write(as_csv(FRAME.assign(half=FRAME.calls / 2), sep=";", decimal=","))
    assert (kept(file, "half!=2.5"), kept(file, "half<2,5")) == (ids(FRAME.calls != 5), ids(FRAME.calls < 5))


def test_names_and_values_may_hold_signs():
    frame = FRAME.assign(**{"income": np.where(FRAME.calls > 6, ">50K", "<=50K"), "calls>6": FRAME.calls > 6})
    for where in ("income=>50K", "income!=<=50K", "calls>6=true", {"income": ">50K"}):
        assert kept(frame, where) == ids(FRAME.calls > 6)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("calls>many", "holds numbers.*'many'"),
        ("calls>1,000", "holds numbers"),
        ("calls>2 and plan", "holds numbers"),
        ("calls=>3", "never holds '>3'"),
        ("plan!=basic,pro", "a --where of its own"),
        ("calls>", "should look like"),
        ("calls>99", "no row meets"),
        ("plan>3", "'(basic|plus|pro)', which is not a number"),
        ("day>yesterday", "holds dates"),
        ("day>2026-02-30", "holds dates"),
        ("day>01/04/2026", "--date-order"),
        ("time>2026-04-01 25:00", "cannot be compared"),
    ],
)
def test_a_comparison_with_no_sure_meaning_is_refused(where, words):
    with refusal(words):
        kept(FRAME, where)


def test_the_order_of_day_and_month_may_be_given():
    assert kept(FRAME, "day>01/04/2026", date_order="dmy") == ids(FRAME.day > "2026-04-01")


def test_a_file_without_the_column_follows_and_the_selection_is_counted():
    sources = {"a": FRAME[["id", "y_pred"]][::-1]}
    options = {"truth": FRAME.drop(columns="y_pred"), "where": ["calls>=3", "plan!=pro"]}
    wanted = FRAME[(FRAME.calls >= 3) & (FRAME.plan != "pro")]
    assert_reads_as(reportgen.compare(sources, **options).results, wanted)
    selection = read_set(sources, **options).selection
    assert selection.conditions == [("calls", ">=", "3"), ("plan", "!=", "pro")]
    assert (selection.kept, selection.total) == (len(wanted), ROWS)
    assert read_set(FRAME).selection is None


def test_a_point_that_may_mark_thousands_is_not_compared():
    text = "calls;y_true;y_pred\n850;1;1\n1.204;0;0\n{};0;1\n"
    with refusal("'1.204', whose point may mark thousands"):
        compare_text(text.format("2.496"), where="calls<1000")
    assert compare_text(text.format("2.5"), where="calls<1000").rows == 3
