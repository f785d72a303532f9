"""What --find-slices finds, and what it must not."""

import json
from pathlib import Path

import error_rates
import numpy as np
import pandas as pd
import pytest
import slice_rates
import views
from helpers import caveat_kinds, refusal, states
from scipy import special, stats
from statsmodels.stats.contingency_tables import mcnemar

import reportgen

ROWS = 3000
COUNTRIES = ["BR", "DE", "FR", "JP", "US", "ZA"]


def shipped(old=0.2, new=0.08, in_brazil=(0.2, 0.5), seed=0):
    rng = np.random.default_rng(seed)
    truth, country = rng.integers(0, 2, ROWS), rng.choice(COUNTRIES, ROWS)
    errors = np.where(country == "BR", np.array(in_brazil)[:, None], [[old], [new]])
    answers = truth ^ (rng.random((2, ROWS)) < errors)
    return pd.DataFrame({"y_true": truth, "pred_old": answers[0], "pred_new": answers[1], "country": country})


def search(sources, **options):
    return reportgen.compare(sources, find_slices=True, **options).results.search


def places(found):
    return [(item.column, item.value) for item in found.found]


def test_a_regression_stands_in_the_winners_way_but_not_the_gates():
    reportgen.compare(shipped(), baseline="old", find_slices=True, fail_if_worse=True).save("r.json")
    report = reportgen.load("r.json")
    assert (report.verdict.winner, report.verdict.obstacles) == ("new", ["regression"])
    assert report.passed and views.view(report.results).tone == "hindered"
    assert caveat_kinds(report) == ["found_regression"] and states(report, "new", "old", "country", "BR")
    report.save("r.html", "r.md", "r.json")
    for name in ("r.html", "r.md"):
        assert "country is BR<td>" in (text := Path(name).read_text(encoding="utf-8")) or "| country is BR |" in text
    assert not any(f'"{name}"' in Path("r.json").read_text(encoding="utf-8") for name in COUNTRIES[1:])


def three_classes(errors):
    """Each class has the same share of each site, and of its errors."""
    rows = [
        (f"s{site}", truth, *((truth + wrong) % 3 for wrong in kind), n)
        for site, own in enumerate(errors)
        for truth in range(3)
        for kind, n in zip([(0, 0), (1, 0), (0, 1), (1, 1)], own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["site", "y_true", "pred_old", "pred_new", "n"])


@pytest.mark.parametrize("errors", [20, 28, 40])
def test_a_failing_slice_has_fishers_p_corrected_for_all_tests(errors):
    frame = three_classes([(100 - errors, 0, 0, errors), *[(90, 0, 0, 10)] * 4])
    (item,) = search(frame, count="n", baseline="old").found
    table = [[3 * errors, 300 - 3 * errors], [120, 1080]]
    assert item.p_adjusted == pytest.approx(10 * stats.fisher_exact(table, "greater").pvalue)
    assert (item.value, item.rows, item.against) == ("s0", 300, None)
    assert (item.rate, item.other_rate) == pytest.approx((errors / 100, 0.1))


@pytest.mark.parametrize(("fixed", "broken"), [(2, 8), (0, 3), (5, 14)])
def test_a_regression_has_mcnemars_p_corrected_for_all_tests(fixed, broken):
    frame = three_classes([(80, fixed, broken, 0), *[(60, 10, 8, 10)] * 4])
    (item,) = search(frame, count="n", baseline="old").found
    assert item.p_adjusted == pytest.approx(10 * mcnemar([[0, 3 * fixed], [3 * broken, 0]]).pvalue / 2)
    assert (item.value, item.model, item.against) == ("s0", "new", "old")


def test_finding_nothing_says_how_much_was_searched():
    results = reportgen.compare(shipped(in_brazil=(0.2, 0.08)), baseline="old", find_slices=True).results
    assert "A search of 6 slices in 1 column found none" in results.findings["slices"] and not results.decision.caveats


def test_without_a_baseline_the_leader_is_held_against_its_rivals():
    results = reportgen.compare(shipped(), find_slices=True).results
    assert caveat_kinds(results) == ["weak_slice"] and states(results, "new", "old", "country", "BR")
    assert not results.verdict.obstacles


def test_a_drop_everywhere_is_no_slices():
    assert not search(shipped(0.1, 0.3, (0.1, 0.3)), baseline="old").found


def test_a_rare_class_that_is_no_longer_found_shows_although_mistakes_fall():
    frame, rng = shipped(), np.random.default_rng(1)
    frame["y_true"] = truth = (rng.random(ROWS) < 0.06).astype(int)
    frame["pred_old"] = truth | (rng.random(ROWS) < 0.1)
    frame["pred_new"] = np.where(frame.country == "BR", 0, frame.pred_old)
    (item,) = search(frame, baseline="old").found
    assert (item.value, item.kind, item.rate, item.other_rate) == ("BR", "misses", 1, 0)


def test_one_very_good_slice_does_not_make_the_others_fail():
    assert not search(three_classes([(1000, 0, 0, 0), *[(800, 0, 0, 200)] * 4]), count="n").found


def test_the_mix_of_classes_alone_is_no_finding():
    frame, rng = shipped(), np.random.default_rng(1)
    truth = (rng.random(ROWS) < np.where(frame.country == "BR", 0.8, 0.1)).astype(int)
    table = {"y_true": truth, "y_pred": truth ^ (rng.random(ROWS) < 0.02 + 0.4 * truth), "country": frame.country}
    assert not search(table).found
    assert "Its mix of classes may be all" in reportgen.compare(table, by="country").results.findings["slices"]


def test_columns_that_describe_the_same_rows_give_one_finding():
    frame = shipped()
    frame["tongue"] = frame.country.str.lower()
    frame["continent"] = frame.country.map({"BR": "America", "US": "America"}).fillna("elsewhere")
    frame["city"] = frame.country + (frame.index % 3).astype(str)
    assert places(search(frame, baseline="old")) == [("country", "BR")]
    assert search(frame, baseline="old", by="country").skipped == {"the same as a column above": ["tongue"]}


def test_a_model_that_is_wrong_on_just_one_slice_is_found():
    assert places(search(shipped(0, 0, (0, 1)), baseline="old")) == [("country", "BR")]


def test_no_more_than_eight_are_kept():
    rng, site = np.random.default_rng(0), np.arange(8000) % 40
    truth = rng.integers(0, 2, 8000)
    table = {"y_true": truth, "y_pred": truth ^ (rng.random(8000) < np.where(site < 12, 0.5, 0.02))}
    results = reportgen.compare(table | {"site": [f"s{own}" for own in site]}, find_slices=True).results
    assert len(results.search.found) == 8 and "found more than 8" in results.findings["slices"]
    assert caveat_kinds(results) == ["weak_slice"] * 2


@pytest.mark.parametrize("has_scores", [True, False])
def test_columns_that_leak_the_outcome_are_not_searched_whatever_their_names(has_scores):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, ROWS)
    score = special.expit(rng.normal(2 * truth - 1))
    answer, sureness = (score > 0.5).astype(int), np.abs(score - 0.5)
    leaks = {
        "a": np.where(truth, "cat", "dog"),
        "b": answer == truth,
        "c": [f"{t}{p}" for t, p in zip(truth, answer, strict=True)],
        "d": -np.log(np.where(truth, score, 1 - score)),
        "e": special.logit(score),
        "f": truth + rng.random(ROWS) / 2,
        "g": np.where(answer, "go", "stop"),
    }
    if has_scores:
        leaks |= {"h": sureness, "i": pd.qcut(sureness, 3, ["low", "mid", "high"]), "j": (score * 100).round()}
    table = {"y_true": truth, "y_pred": answer, "age": rng.normal(50 + 10 * truth, 10), "confidence_level": sureness}
    found = search(pd.DataFrame(table | leaks | ({"y_score": score} if has_scores else {})))
    assert found.columns == ["age"] and not found.found


def test_a_finer_division_of_a_class_is_searched_and_numbers_for_many_classes_are_not():
    rng = np.random.default_rng(0)
    truth, finer = rng.integers(0, 20, ROWS), rng.integers(0, 2, ROWS)
    is_wrong = rng.random(ROWS) < np.where((truth == 3) & finer, 0.8, 0.05)
    table = {"y_true": truth, "y_pred": (truth + is_wrong) % 20, "code": truth * 7 + 100}
    found = search(table | {"breed": [f"{a}-{b}" for a, b in zip(truth, finer, strict=True)]})
    assert places(found) == [("breed", "3-1")] and found.skipped == {"the truth again": ["code"]}


def test_a_slice_of_a_few_groups_is_not_named():
    frame = shipped(in_brazil=(0, 1))
    few = frame.assign(g=np.where(frame.country == "BR", frame.index % 4, frame.index + 4))
    assert search(few, baseline="old", group="g").slices == 5


def test_raw_scores_are_refused():
    with refusal("--find-slices needs predicted labels"):
        search({"y_true": [0, 1] * 20, "score": [-3.5, 4.5] * 20})


def test_separate_count_tables_are_not_compared():
    table = shipped().groupby(["y_true", "pred_new", "country"]).size().reset_index(name="n")
    results = reportgen.compare({"old": table, "new": table}, count="n", baseline="old", find_slices=True).results
    assert [(item.value, item.against) for item in results.search.found] == [("BR", None)]
    assert "did not compare the models" in results.findings["slices"]


@pytest.mark.parametrize(
    ("part", "field", "value"),
    [("found", "model", "x"), ("found", "rate", 7), ("gaps", "column", "x"), ("gaps", "high", -1)],
)
def test_a_saved_finding_must_fit_its_report(part, field, value):
    frame = shipped().assign(half=np.arange(ROWS) % 2)
    stored = reportgen.compare(frame, baseline="old", by="half", find_slices=True).to_dict()
    (stored | stored["search"])[part][0][field] = value
    Path("r.json").write_text(json.dumps(stored))
    with refusal("damaged"):
        reportgen.load("r.json")


def test_values_stay_text_in_the_page_and_the_comment():
    frame = shipped().replace("BR", "<b>@all|x").rename(columns={"country": "<i>"})
    report = reportgen.compare(frame.assign(sex=frame["<i>"].str[:3]), baseline="old", find_slices=True)
    for own in (report, reportgen.compare(frame, by="<i>")):
        own.save("r.html")
        page = Path("r.html").read_text(encoding="utf-8")
        assert "&lt;b&gt;@all" in page and "<b>@all" not in page and "<i>" not in page
        assert " <b>@all" not in own.comment(dry_run=True)


@pytest.mark.parametrize("situation", [own for all in slice_rates.SITUATIONS.values() for own in all])
def test_every_simulation_runs(situation):
    assert "false" in error_rates.rates(situation, trials=1, seed=0)


def test_noise_is_rarely_a_finding():
    found = error_rates.rates(slice_rates.failing_slice, trials=10, seed=0)
    assert found["false"] <= 0.1 and found["finds"] >= 0.6
