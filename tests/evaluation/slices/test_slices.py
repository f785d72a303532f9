"""Which rows a slice holds, and its figures."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import assert_alike, random_models, refusal

import reportgen


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"group": "g"}])
def test_a_slice_gives_the_values_of_its_rows_alone(classes, options):
    rng = np.random.default_rng(classes)
    extra = {"site": rng.choice(["north", "south", ""], 200), "w": rng.random(200), "g": rng.integers(0, 60, 200)}
    frames = {name: frame.assign(**extra) for name, frame in random_models(0, classes, rows=200).items()}
    slices = reportgen.compare(frames | {"m1": frames["m1"].drop(columns="site")}, by="site", **options).to_dict()[
        "slices"
    ]
    assert [item["value"] for item in slices] == ["north", "south", "(empty)"]
    for item, value in zip(slices, ["north", "south", ""], strict=True):
        alone = reportgen.compare(
            {name: frame[frame.site == value] for name, frame in frames.items()}, **options
        ).to_dict()
        assert item["rows"] == alone["rows"]
        assert_alike([model["metrics"] for model in item["models"]], [model["metrics"] for model in alone["models"]])


def with_column(values, **others):
    truth = np.arange(len(values)) % 2
    return pd.DataFrame({"y_true": truth, "y_pred": truth, "site": values, **others})


def sliced(values, columns=None, **options):
    slices = reportgen.compare(with_column(values, **(columns or {})), by="site", **options).results.slices
    return [(item.value, item.rows) for item in slices]


def test_numbers_with_many_values_are_binned():
    names = ["under 20", "20 to 39", "40 to 59", "60 to 79", "80 or more"]
    assert sliced([*range(100), *[None] * 5]) == [*((name, 20) for name in names), ("(empty)", 5)]
    assert sliced([2.0, 10.0] * 6) == [("2", 6), ("10", 6)]
    assert sliced([0] * 300 + [*range(1, 101)])[0] == ("0", 300)


@pytest.mark.parametrize("seed", range(8))
def test_a_bin_holds_what_its_name_says_and_no_end_is_one_cases_value(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(seed - 2, 1, 30 * 2**seed) * 10.0 ** (3 * seed - 9)
    found = sliced(values)
    edges = [float(name.removesuffix(" or more").split()[0]) for name, _ in found[1:]]
    assert [rows for _, rows in found] == np.histogram(values, [-np.inf, *edges, np.inf])[0].tolist()
    assert len(found) >= 3 and all(float(f"{edge:.3g}") == edge and edge not in values for edge in edges)


@pytest.mark.parametrize(
    ("days", "first", "last"),
    [
        (10, "2026-01-01", "2026-01-10"),
        (60, "week of 2025-12-29", "week of 2026-02-23"),
        (365, "2026-01", "2026-12"),
        (1095, "2026-Q1", "2028-Q4"),
        (3650, "2026", "2035"),
        (15_000, "2020s", "2060s"),
    ],
)
def test_dates_fall_into_periods(days, first, last):
    found = sliced(np.datetime64("2026-01-01") + (np.arange(600) * days // 600).astype("m8[D]"))
    assert (found[0][0], found[-1][0], sum(rows for _, rows in found)) == (first, last, 600)


def test_a_column_may_have_as_many_values_as_the_limit_states():
    assert len(sliced([f"s{row // 5}" for row in range(1000)])) == 200
    with refusal("201 different values, and the limit is 200"):
        sliced([f"s{row // 5}" for row in range(1005)])


def test_rare_values_are_pooled_and_a_small_pool_joins_the_smallest_slice():
    common = ["big"] * 20 + ["small"] * 5
    assert sliced(common + ["x"] * 4 + ["y"]) == [("big", 20), ("small", 5), ("(rare values)", 5)]
    assert sliced(common + ["x"] * 4) == [("big", 20), ("small or a rare value", 9)]


def test_cases_are_counted_and_not_rows_runs_or_weights():
    values = ["a"] * 10 + ["x"] * 2
    assert sliced(values, {"n": 3}, count="n") == [("a", 30), ("x", 6)]
    assert sliced(values, {"w": 3}, weight="w") == [("a or a rare value", 12)]
    runs = {"id": [*range(12)] * 3, "run": np.repeat(range(3), 12)}
    assert sliced(values * 3, runs) == [("a or a rare value", 12)]


def test_a_slice_of_one_group_is_not_named():
    values, patients = ["a"] * 20 + ["x"] * 10, np.arange(30) // 10
    assert sliced(values, {"g": patients}, group="g") == [("a or a rare value", 30)]
    with refusal("just one --group"):
        sliced(patients, group="site")


def test_a_column_of_people_is_refused_without_naming_one():
    with refusal("most cases have a value of 'site' that fewer than 5 cases hold") as caught:
        sliced([f"user{row}@example.org" for row in range(150)] + ["none"] * 100)
    assert "example" not in str(caught.value)


@pytest.mark.parametrize("rare", [3, 8])
def test_pooled_rows_do_not_escape_the_gate_and_are_not_named(rare):
    frame = with_column(["big"] * 200 + [f"secret{row}" for row in range(rare)])
    frame.loc[200:, "y_pred"] = 1 - frame.y_true
    report = reportgen.compare(frame, each="site", require="accuracy>=0.9")
    overall, in_slices = report.results.gate.checks
    assert (overall.outcome, in_slices.outcome) == ("passed", "failed")
    assert "secret" not in json.dumps(report.to_dict())
    assert ("0.0%" in in_slices.figure) == (rare >= 5)
