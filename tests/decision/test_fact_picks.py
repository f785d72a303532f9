"""Facts: how they are read and averaged, how they pick among equals, and how they serve in the gate."""

import numpy as np
import pytest

import reportgen
from reportgen.errors import InputError

CASES = 4000
TRUTH = np.arange(CASES) % 2


def model(*wrong: range, **columns):
    """Return the columns of a model that gets just these cases wrong."""
    answers = TRUTH.copy()
    for rows in wrong:
        answers[rows] = 1 - answers[rows]
    return {"id": np.arange(CASES), "y_true": TRUTH, "y_pred": answers, **columns}


BIG = model(range(400))
LEVEL = model(range(20, 424))  # 0.1 points behind, which could be chance
BEHIND = model(range(440))  # clearly 1 point behind
POOR = model(range(1200))


def compare(models, latencies, **options):
    facts = {name: {"latency_ms": value} for name, value in latencies.items()}
    return reportgen.compare(models, fact=facts, **options)


def facts_of(report):
    return {item["name"]: item.get("facts", {}) for item in report.to_dict()["models"]}


@pytest.mark.parametrize(
    ("small", "latencies", "options", "expected"),
    [
        (LEVEL, {"big": 85, "small": 12}, {}, ("either", "small")),
        (LEVEL, {"big": 85, "small": 0}, {"baseline": "big"}, ("either", "small")),
        (BIG, {"big": 85, "small": 12}, {"baseline": "big"}, ("either", "small")),
        (LEVEL, {"big": 12, "small": 12}, {}, ("either", "big")),
        (LEVEL, {"small": 12}, {}, ("either", "big")),
        (LEVEL, {"big": 85}, {}, ("either", "big")),
        (BEHIND, {"big": 85, "small": 12}, {"baseline": "big"}, ("keep", "big")),
        (BEHIND, {"big": 85, "small": 12}, {"baseline": "big", "max_drop": "accuracy=2%"}, ("either", "small")),
        (BEHIND, {"big": 85, "small": 99}, {"baseline": "big", "max_drop": "accuracy=2%"}, ("keep", "big")),
        (BEHIND, {"big": 85, "small": 12}, {"baseline": "big", "max_drop": "recall=5%"}, ("keep", "big")),
        (BEHIND, {"big": 85, "small": 12}, {"baseline": "big", "max_drop": "accuracy=1%"}, ("keep", "big")),
        (POOR, {"big": 85, "small": 12}, {"baseline": "big", "require": "latency_ms<=20"}, ("take", "small")),
        (LEVEL, {"small": 30}, {"require": "latency_ms<=20"}, ("none", None)),
    ],
)
def test_the_first_fact_picks_only_among_equals(small, latencies, options, expected):
    decision = compare({"big": BIG, "small": small}, latencies, **options).decision
    assert (decision.action, decision.model) == expected


def test_a_margin_does_not_stand_against_a_model_that_beats_the_baseline():
    models = {"big": BIG, "small": BEHIND, "best": model(range(200))}
    report = compare(models, {"big": 85, "small": 12, "best": 90}, baseline="big", max_drop="accuracy=2%")
    assert report.decision.model == "best"
    assert "trade_off" in report.figure_names()


def test_a_margin_does_not_excuse_a_class_that_falls_far():
    small = model(range(0, 400, 2), range(1, 1000, 2))  # 15 points down on one class, and 7.5 overall
    report = compare({"big": BIG, "small": small}, {"big": 85, "small": 12}, baseline="big", max_drop="accuracy=10%")
    assert report.passed
    assert report.decision.model == "big"


@pytest.mark.parametrize(("latency", "expected"), [(98, "big"), (90, "small")])
def test_means_of_a_column_must_differ_by_more_than_noise(latency, expected):
    models = {"big": BIG | {"ms": np.full(CASES, 100)}, "small": LEVEL | {"ms": np.full(CASES, latency)}}
    assert reportgen.compare(models, fact="ms").decision.model == expected


@pytest.mark.parametrize("option", ["weight", "count"])
def test_a_column_is_averaged_by_mass_over_the_values_that_are_there(option):
    rng = np.random.default_rng(0)
    ms, mass = rng.random(CASES) * 50, rng.integers(1, 5, CASES)
    ms[:100] = np.nan
    shuffled = {name: values[::-1] for name, values in (LEVEL | {"mass": mass, "ms": 2 * ms}).items()}
    report = reportgen.compare({"a": BIG | {"mass": mass, "ms": ms}, "b": shuffled}, fact="ms", **{option: "mass"})
    mean = np.average(ms[100:], weights=mass[100:])
    assert facts_of(report) == {"a": {"ms": pytest.approx(mean)}, "b": {"ms": pytest.approx(2 * mean)}}


def test_stacked_models_and_runs_each_have_their_own_rows():
    parts = [
        columns | {"model": np.full(CASES, name), "seed": np.full(CASES, seed), "ms": np.full(CASES, ms + seed)}
        for name, ms in (("a", 10), ("b", 20))
        for seed, columns in enumerate([BIG, LEVEL])
    ]
    stacked = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    assert facts_of(reportgen.compare(stacked, fact="ms", model_column="model")) == {
        "a": {"ms": 10.5},
        "b": {"ms": 20.5},
    }


def test_models_side_by_side_need_a_column_each():
    wide = {"y_true": TRUTH, "pred_a": BIG["y_pred"], "pred_b": LEVEL["y_pred"]}
    report = reportgen.compare(wide | {"ms_a": TRUTH + 2.5, "b_ms": TRUTH + 7.5}, fact="ms")
    assert facts_of(report) == {"a": {"ms": 3}, "b": {"ms": 8}}
    with pytest.raises(InputError, match="ms_a"):
        reportgen.compare(wide | {"ms": TRUTH + 2.5}, fact="ms")


@pytest.mark.parametrize(
    ("labels", "options"),
    [(["1", "2", "3"], {"ordinal": True}), (["a;b", "b", "c"], {"multi_label": True}), (["a", "b", "c"], {})],
)
def test_every_task_has_facts_with_folds_and_missing_answers(labels, options):
    truth = labels * 40
    answers = [*truth[1:16], *truth[15:]]
    shared = {"id": list(range(120)), "y_true": truth, "fold": [row % 4 for row in range(120)]}
    a = shared | {"y_pred": answers, "ms": [7.0] * 120}
    b = {name: values[:-2] for name, values in (a | {"ms": [3.0] * 120}).items()}
    report = reportgen.compare({"a": a, "b": b}, fact="ms", missing="wrong", **options)
    assert facts_of(report) == {"a": {"ms": 7}, "b": {"ms": 3}}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fact": "small:ms=-1"}, "from 0 up"),
        ({"fact": "small=12"}, "should look like"),
        ({"fact": {"small": 12}}, "by name"),
        ({"fact": ["small:ms=1", "small:ms=2"]}, "two values"),
        ({"fact": "smal:ms=1"}, "'small'"),
        ({"fact": "ms"}, "no column"),
        ({"fact": "y_pred"}, "labels or scores"),
        ({"fact": "small:recall=1"}, "is a metric"),
        ({"fact": "small:latency_ms=1", "require": "latency<=5"}, "'latency_ms'"),
        ({"fact": "small:ms=1", "require": "ms.high<=5"}, "no interval"),
        ({"about": "smal=A tree"}, "'small'"),
        ({"note": "x" * 1001}, "at most"),
    ],
)
def test_slips_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        reportgen.compare({"big": BIG, "small": LEVEL}, **options)


def test_a_suite_picks_by_the_mean_over_its_sets(tmp_path):
    def report(start, latencies):
        models = {"big": BIG, "small": BEHIND}
        models = {
            name: columns | {"id": np.char.add(start, columns["id"].astype(str))} for name, columns in models.items()
        }
        return compare(models, latencies, baseline="big", max_drop="accuracy=2%", require="latency_ms<100")

    first = report("news", {"big": 80, "small": 10})
    reportgen.combine({"news": first, "chat": report("chat", {"big": 90, "small": 20})}).save(tmp_path / "suite.json")
    suite = reportgen.load(tmp_path / "suite.json")
    assert facts_of(suite) == {"big": {"latency_ms": 85}, "small": {"latency_ms": 15}}
    assert (suite.decision.model, suite.decision.reason) == ("small", "within_margin")
    assert list(suite.to_frame("facts")["value"]) == [80, 10, 90, 20]


def test_a_trend_holds_its_latest_point_to_a_limit():
    versions = reportgen.trend({"v1": BIG, "v2": LEVEL}, fact=["v1:ms=5", "v2:ms=9"], require="ms<=8")
    assert [point.models[0].facts for point in versions.results.points] == [{"ms": 5}, {"ms": 9}]
    assert not versions.passed
    week = np.arange(CASES) // 1000
    log = BIG | {
        "date": (np.datetime64("2026-01-05") + np.timedelta64(7, "D") * week).astype(str),
        "ms": 40.0 - 10 * week,
    }
    weekly = reportgen.trend({"live": log}, over="date", fact="ms", require="ms<=10")
    assert [point.models[0].facts["ms"] for point in weekly.results.points] == [40, 30, 20, 10]
    assert weekly.passed
