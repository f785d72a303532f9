"""The words of verdicts, caveats and gates. Other tests hold the facts, so a rewording changes tests/report alone."""

import numpy as np
import pandas as pd
import pytest
import views
from helpers import BREAST_CANCER, DIGITS, SAMPLES, random_models, said, side_by_side, stacked, trained
from scipy.special import expit
from series import commits, report_on, truth_of, with_mistakes

import reportgen

COVID = sorted((SAMPLES / "covid").glob("*.csv"))
RIGHT = (200, 1, 1, 1), (200, 0, 0, 0)
CLOSE = (40, 1, 1, 1), (4, 1, 1, 0), (3, 1, 0, 1), (50, 0, 0, 0)
BETTER, WORSE = {"old": range(80), "new": range(70, 100)}, {"old": range(30), "new": range(20, 80)}
TRUTH = truth_of("test", 2000)
PLACE = np.arange(2000)
NO_BASELINE = {"baseline": "old", "allow_no_baseline": True, "fail_if_worse": True}


def compare(sources, **options):
    return reportgen.compare(sources, **options).results


def erring(rows, **columns):
    return with_mistakes(TRUTH, rows) | columns


def runs(**mistakes):
    return compare({name: list(map(erring, own)) for name, own in mistakes.items()})


def by_site(**options):
    """The new model is far better in the south, and worse in the north."""
    site = np.where(PLACE < 400, "north", "south")
    return compare({"old": erring(range(400, 800), site=site), "new": erring(100, site=site)}, **options)


def cautious(**options):
    """b ranks well, and is seldom sure enough to say yes."""
    rng, truth = np.random.default_rng(0), np.arange(1000) % 2
    scores = {"a": rng.normal(1.5 * truth - 0.75), "b": rng.normal(3 * truth - 4)}
    return compare({name: {"y_true": truth, "y_score": expit(own)} for name, own in scores.items()}, **options)


def leaving_out(**options):
    new = {column: values[100:] for column, values in erring(0).items()}
    return compare({"old": erring(range(130, 170)), "new": new}, missing="drop", **options)


def without_baseline(**options):
    return compare({"old": "absent.csv", "new": erring(200)}, **NO_BASELINE, **options)


def suite(*sets):
    return reportgen.combine({f"s{n}": report_on(f"s{n}", own) for n, own in enumerate(sets)}).results


def trend(reports):
    return reportgen.trend(reports).results


def fewer_positives_in_the_last_week():
    rng, week = np.random.default_rng(0), np.repeat(np.arange(10), 3000)
    truth = rng.random(week.size) < np.where(week < 9, 0.4, 0.12)
    log = {"date": np.datetime64("2026-01-05") + np.timedelta64(7, "D") * week, "y_true": truth}
    log["y_pred"] = truth ^ (rng.random(week.size) < 0.2)
    return reportgen.trend({"m": log}, over="date", every="week").results


def case(name, make, *phrases):
    return pytest.param(make, phrases, id=name)


VERDICTS = [
    case(
        "replace",
        lambda: compare(BREAST_CANCER, baseline="knn", require="recall>=0.95"),
        "Replace knn with logistic.",
        "Of 212 “malignant” cases, logistic misses 9",
    ),
    case(
        "a winner",
        lambda: compare(COVID, count="n", require="recall>=0.8"),
        "random_forest is the better model.",
        "knn misses the requirement “Recall at least 80%” (62.6%).",
        "but its true figure could be as low as 76.7%.",
        "Of 171 “positive” cases, random_forest misses 29, and it raises 22 false alarms.",
    ),
    case(
        "too close",
        lambda: compare(DIGITS),
        "Too close to call.",
        "naive_bayes is clearly behind.",
        "Of 1,797 cases, random_forest gets",
    ),
    case("any gap", lambda: side_by_side((2, 1, 1, 0), (1, 1, 0, 1), (1, 0, 0, 0), metric="f1"), "a gap of any size"),
    case("groups", lambda: compare(random_models(0, rows=200), group="id"), " groups would settle it"),
    case("a tie", lambda: report_on("test", {"a": 40, "b": 40}).results, "A tie.", "could have gone unseen"),
    case("no change", lambda: report_on("test", {"a": 40, "b": 40}, baseline="a").results, "No change."),
    case(
        "only one qualifies",
        lambda: side_by_side(*CLOSE, (1, 0, 1, 0), require="specificity>=1"),
        "Take b: no other model meets the requirements.",
    ),
    case(
        "two miss",
        lambda: compare(BREAST_CANCER, require="recall>=0.95"),
        "knn (92.0%) and random_forest (93.9%) miss the requirement “Recall at least 95%”.",
    ),
    case(
        "none qualifies",
        lambda: compare(COVID, count="n", baseline="knn", require="recall>=0.95"),
        "No model meets the requirements.",
        "random_forest comes closest: recall must be at least 95%, and is 83.0% for random_forest and 62.6% for knn.",
    ),
    case("a cut-off would do", lambda: cautious(require="recall>=0.9"), "At a cut-off of "),
    case("a given cut-off", lambda: cautious(threshold=0.3), "at a cut-off of 0.3 misses"),
    case(
        "an open drop",
        lambda: side_by_side(*CLOSE, baseline="a", max_drop="accuracy=0.01"),
        "b is not yet shown to meet",
        "whether the drop is within the limit",
    ),
    case("an open gain", lambda: side_by_side(*CLOSE, baseline="b", max_drop="accuracy=0.01"), "better on these cases"),
    case(
        "skipped rules are not met",
        lambda: without_baseline(require="recall>0"),
        "It meets the requirement “Recall above 0%”.",
    ),
    case(
        "undefined",
        lambda: side_by_side((50, 1, 1, 0), (50, 0, 0, 0), metric="ppv"),
        "No verdict.",
        "b cannot be judged on precision",
    ),
    case(
        "never reached",
        lambda: compare(
            {"a": TRUTH | {"y_score": PLACE * 0 + 0.5}, "b": TRUTH | {"y_score": TRUTH["y_true"] * 0.9}},
            metric="recall@precision:0.7",
        ),
        "a precision of 70% is never reached",
    ),
    case("left out", leaving_out, "leaves out counted against it"),
    case(
        "left out of a requirement",
        lambda: leaving_out(baseline="old", require="accuracy>=0.99"),
        "counting as wrong the 100 cases that it leaves out",
    ),
    case("a trade-off", lambda: side_by_side(*RIGHT, (90, 0, 0, 1), (30, 1, 0, 1)), "a is clearly worse on recall"),
    case(
        "cut-offs", cautious, "a is the better model at these cut-offs.", "b ranks the cases better (average precision"
    ),
    case(
        "grades",
        lambda: side_by_side(*((100, n, n, n) for n in range(1, 6)), (80, 3, 3, 4), (40, 5, 1, 4)),
        "If the classes are ordered grades, b is clearly better",
    ),
    case(
        "guessing",
        lambda: report_on("test", {"a": 200}, metric="f1").results,
        "a is not clearly ahead of guessing at random.",
    ),
    case(
        "a slice fell",
        lambda: by_site(baseline="old", by="site"),
        "where site is north (accuracy falls from 100.0% to 75.0%)",
    ),
    case(
        "a slice was found",
        lambda: by_site(find_slices=True),
        "new makes clearly more mistakes than old where site is north",
    ),
    case(
        "a gap between slices",
        lambda: by_site(by="site"),
        "new has clearly lower recall where site is north than where it is south",
    ),
    case("runs", lambda: runs(a=[50, 48, 46, 44, 48]), "its five runs range from 97.5% to 97.8%"),
    case(
        "runs of two",
        lambda: runs(a=[50, 44], b=[400] * 3),
        "the two runs of a range from 97.5% to 97.8%; the three runs of b all give 80.0%",
    ),
    case("folds", lambda: compare(erring(100, fold=PLACE // 400)), "its five folds range from 75.0% to 100.0%"),
    case(
        "unsteady",
        lambda: runs(a=[60, 200, 100, 40, 140], b=[400, 398, 396]),
        "a is far less steady than b: its runs range from 90.0% to 98.0% on accuracy, where those of b",
    ),
    case(
        "collapsed",
        lambda: runs(a=[20, 20, 1000, 30, 10]),
        "a collapsed in 1 of its 5 runs (accuracy 50.0% at worst, against 99.0% in a usual run)",
    ),
    case(
        "gives way",
        lambda: runs(a=[20, 20, 1000, 30, 10], b=[240, 230, 240]),
        "take b: a collapsed in some of its runs",
    ),
    case(
        "people in several folds",
        lambda: compare(erring(200, patient_id=PLACE % 50, fold=PLACE % 7)),
        "the same “patient_id” lie in different folds",
    ),
    case(
        "a suite",
        lambda: suite(BETTER, BETTER, WORSE),
        "new is better on average, but loses on s2.",
        "On average over these 3 test sets",
        "too few sets to generalise",
        "worse than old on s2 (85.0% against 92.5%)",
    ),
    case("steady sets", lambda: suite(*[BETTER] * 5), "steady enough"),
    case(
        "uneven sets",
        lambda: suite({"old": 200, "new": 10}, BETTER, WORSE, WORSE, {"old": 40, "new": 40}),
        "differ too much",
    ),
    case(
        "opposite sets",
        lambda: suite(BETTER, {"old": range(69, 100), "new": range(80)}),
        "Too close to call on average.",
        "new clearly wins on s0",
    ),
    case("a suite of one model", lambda: suite({"m": 40}, {"m": 80}), "m averages 85.0% on accuracy."),
    case("a set lacks a model", lambda: suite({"big": 0} | BETTER, BETTER), "big is missing from s1"),
    case(
        "a step",
        lambda: trend(commits(100, 104, 98, 170, 168)),
        "m got worse at v3.",
        "At v3, m’s accuracy fell from 90.2% to 83.0%",
        "In the latest report, its accuracy rose from 83.0% to 83.2%, which could be chance.",
    ),
    case(
        "a drift",
        lambda: trend(commits(*range(100, 200, 12))),
        "m is worse than at v0.",
        "Since v0, its accuracy fell from 90.0% to 80.4%",
        "no single step",
        "Between v0 and v8, m clearly got worse",
    ),
    case(
        "mended",
        lambda: trend(commits(100, 200, 100, 101)),
        "No clear change from v0 to v3.",
        "At v1, m clearly got worse",
        "At v2, m clearly got better",
    ),
    case("a flat trend", lambda: trend(commits(100, 100, 100)), "No change."),
    case("a quiet trend", lambda: trend(commits(100, 103, 99)), "No clear change."),
    case(
        "another test set",
        lambda: trend([*commits(100, 100, 100), *commits(300, on="harder", first=3)]),
        "The test set changed at v3.",
        " fell from ",
        "may be the cases and not the model",
    ),
    case(
        "two test sets",
        lambda: trend([*commits(100), *commits(300, on="harder", first=1)]),
        " fell from ",
        "may be the cases and not the model",
    ),
    case("a new model", lambda: trend(commits(100, 100, {"other": 5})), "v2 has no earlier figures"),
    case("a report's gate", lambda: trend(commits(100, 200, require="accuracy>0.85")), "did not pass its gate"),
    case("another mix", fewer_positives_in_the_last_week, "no change in the model"),
]


@pytest.mark.parametrize(("make", "phrases"), VERDICTS)
def test_the_words_of_a_verdict(make, phrases):
    results = make()
    text = " ".join([said(results), *results.verdict.outline.mistakes, *getattr(results, "events", [])])
    assert [phrase for phrase in phrases if phrase not in text] == [], text


GATES = [
    case(
        "an unseen drop",
        lambda: side_by_side((36, 1, 1, 1), (4, 1, 0, 0), (400, 0, 0, 0), baseline="a", max_drop="recall=0.01"),
        "no case got worse, though a drop of up to 12.9 points could have gone unseen",
    ),
    case(
        "no clear drop",
        lambda: side_by_side(*CLOSE, baseline="a", fail_if_worse=True),
        "no clear drop, though one of up to",
    ),
    case(
        "a narrow pass",
        lambda: side_by_side((36, 1, 1), (4, 1, 0), (40, 0, 0), models="a", require="recall>=0.85"),
        "the figure meets it, but its range reaches past the limit",
    ),
    case(
        "a run misses",
        lambda: compare({"m": [erring(n) for n in (100, 100, 220)]}, require="accuracy>=0.9"),
        "missed in 1 of the 3 runs",
    ),
    case(
        "undefined",
        lambda: side_by_side((50, 1, 1, 0), (50, 0, 0, 0), baseline="a", max_drop="precision=0.1"),
        "undefined for b",
    ),
    case(
        "each slice",
        lambda: by_site(baseline="old", each="site", require="accuracy>=0.9"),
        "Accuracy at least 90% for each site",
        "missed where site is north",
    ),
    case(
        "a level slice",
        lambda: compare(
            {"old": erring(50, site=PLACE // 400), "new": erring(range(5, 55), site=PLACE // 400)},
            baseline="old",
            each="site",
            max_drop="accuracy=0.01",
        ),
        "where site is 0, level on these cases, but too few cases to rule out a drop past the limit",
    ),
    case(
        "a slice without the class",
        lambda: compare(erring(0, site=TRUTH["y_true"]), each="site", require="recall>=0.9"),
        "not tested in 1 of 2 slices",
    ),
    case(
        "left out",
        lambda: leaving_out(baseline="old", require="accuracy>=0.99"),
        "this counts as wrong the 100 cases that it leaves out",
    ),
    case(
        "the baseline lacks cases",
        lambda: compare(
            {"old": pd.DataFrame(erring(100))[100:], "new": erring(100)},
            missing="drop",
            baseline="old",
            require="accuracy>=0.99",
        ),
        "this is on the 2,000 cases that it has",
    ),
    case("skipped", without_baseline, "Gate skipped: there is no baseline to compare with"),
    case("partly skipped", lambda: without_baseline(require="accuracy>=0.99"), "Some rules were skipped"),
]


@pytest.mark.parametrize(("make", "phrases"), GATES)
def test_the_words_of_a_gate(make, phrases):
    results = make()
    text = " ".join([views.gate_heading(results), *(f"{row.rule} {row.reason}" for row in results.gate.checks)])
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_an_open_check_is_not_put_in_terms_of_a_gate_or_a_larger_drop():
    line = side_by_side(*CLOSE, baseline="b", max_drop="accuracy=0.01").verdict.outline.evidence[0]
    assert "gate" not in line.lower() and "larger drop" not in line


def test_a_tiny_gap_is_given_no_number_of_cases_to_settle_it():
    assert "settle" not in said(side_by_side((4800, 1, 1, 1), (4800, 0, 0, 0), (205, 1, 1, 0), (195, 1, 0, 1)))


def test_equal_numbers_of_runs_grow_together():
    assert any(" runs of each would settle it" in said(compare(stacked(trained(seed, (3, 3))))) for seed in range(6))


@pytest.mark.parametrize("mistakes", [20, 200])
def test_one_run_against_several_is_a_claim_about_that_one_model(mistakes):
    results = runs(a=[50, 48, 46, 44, 48], b=[mistakes])
    assert results.verdict.winner and "This is about b as trained this once, and not its recipe" in said(results)
    assert any("about that one trained model" in note for note in results.notes)


def test_a_trend_out_of_order_is_doubted(monkeypatch):
    (later,) = commits(200, first=1)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1790000000")
    verdict = trend([later, *commits(100)]).verdict
    assert verdict.headline == "m got better at v0, if the order is right."
    assert "The dates run backwards: v0 (2026-09-21) follows v1 (2027-01-01)" in verdict.sentences[0]
