"""Ordered classes against scikit-learn and a brute-force jackknife."""

import numpy as np
import oracle
import pandas as pd
import pytest
import views
from helpers import SAMPLES, caveat_kinds, side_by_side, states, values
from sklearn import metrics

import reportgen


def graded(seed, rows=50, grades=5):
    rng = np.random.default_rng(seed)
    truth = np.append(np.arange(grades), rng.integers(0, grades, rows - grades)) + 1
    answers = (np.clip(truth + rng.normal(0.2, spread, rows).round(), 1, grades).astype(int) for spread in (0.8, 1.3))
    return {name: pd.DataFrame({"y_true": truth, "y_pred": own}) for name, own in zip("ab", answers, strict=True)}


def by_sklearn(frame, weight=None, grades=5):
    steps, labels = frame.y_pred - frame.y_true, range(1, grades + 1)
    return {
        "quadratic_kappa": metrics.cohen_kappa_score(
            frame.y_true, frame.y_pred, labels=list(labels), weights="quadratic", sample_weight=weight
        ),
        "mae": metrics.mean_absolute_error(frame.y_true, frame.y_pred, sample_weight=weight),
        "within_one_step": np.average(steps.abs() <= 1, weights=weight),
        "too_high": np.average(steps > 0, weights=weight),
        "too_low": np.average(steps < 0, weights=weight),
        "accuracy": metrics.accuracy_score(frame.y_true, frame.y_pred, sample_weight=weight),
    }


@pytest.mark.parametrize("seed", range(6))
def test_values_intervals_and_tests_agree_with_brute_force(seed):
    grades, weight = 3 + seed, np.linspace(0.5, 2, 50) if seed % 2 else None
    frames = graded(seed, grades=grades)
    sources = {name: own if weight is None else own.assign(w=weight) for name, own in frames.items()}
    results = reportgen.compare(sources, ordinal=True, weight=None if weight is None else "w").results
    wanted = by_sklearn(frames["a"], weight, grades)
    assert {key: values(results)[key] for key in wanted} == pytest.approx(wanted)
    assert results.verdict.metric == "quadratic_kappa"
    first, second = (oracle.pulls(own, weight, grades, of=by_sklearn) for own in frames.values())
    own = results.models[0].metrics["quadratic_kappa"]
    spread = oracle.variance_and_freedom(first["quadratic_kappa"])
    assert (own.low, own.high) == pytest.approx(oracle.logit_interval(own.value, *spread, least=-1))
    for gap in (own for own in results.comparisons if own.metric in ("quadratic_kappa", "mae")):
        variance, dof = oracle.variance_and_freedom(first[gap.metric] - second[gap.metric])
        cases = 50 if weight is None else weight.sum() ** 2 / (weight**2).sum()
        unseen = (gap.metric == "quadratic_kappa") / (cases + 1) ** 2
        assert gap.p == pytest.approx(oracle.p_value(gap.difference, variance + unseen, dof))


# The first model is right more often, and wild when it is wrong. The second is never more than a step off.
WILD_AND_NEAR = [
    (70, 1, 1, 2),
    (30, 1, 5, 1),
    (100, 2, 2, 2),
    (100, 3, 3, 4),
    (100, 4, 4, 4),
    (60, 5, 5, 5),
    (40, 5, 1, 4),
]


def test_the_order_changes_the_winner_and_a_plain_run_says_so():
    plain, ordered = side_by_side(*WILD_AND_NEAR), side_by_side(*WILD_AND_NEAR, ordinal=True)
    assert (plain.verdict.winner, plain.verdict.obstacles) == ("a", ["order"])
    assert "better_as_grades" in caveat_kinds(plain) and states(plain, "b", "a") and "--ordinal" in plain.hints[0]
    assert ordered.verdict.winner == "b" and not ordered.verdict.obstacles
    assert [caveat.rival for caveat in ordered.decision.caveats][:1] == ["a"]
    assert (
        ordered.findings["matrices"]
        == "Of 500 cases, b puts 170 too high and 40 too low; 0 of these are off by more than one step."
    )


def test_classes_that_are_not_consecutive_numbers_get_no_such_remark():
    names = {1: 1, 2: 2, 3: 7, 4: 20, 5: 21}
    assert not side_by_side(*[(n, *map(names.get, row)) for n, *row in WILD_AND_NEAR]).verdict.obstacles


def test_mistakes_that_grow_are_a_drop_although_no_right_answer_is_lost():
    patterns = [(50, grade, grade, grade) for grade in range(1, 6)] + [(40, 1, 2, 5)]
    assert not side_by_side(*patterns, ordinal=True, baseline="a", max_drop="quadratic_kappa=0.01").gate.passed


def test_cases_that_a_model_leaves_out_count_as_far_off_in_a_gate():
    old = graded(0, rows=400)["a"].assign(id=range(400))
    frames = {"old": old, "new": old.assign(y_pred=old.y_true)[40:]}
    assert not reportgen.compare(frames, ordinal=True, baseline="old", missing="drop", require="mae<=0.2").passed


def test_the_heatmap_darkens_with_distance_whatever_the_count():
    results = side_by_side((90, 1, 2), (1, 1, 5), *((5, k, k) for k in range(1, 6)), models=["a"], ordinal=True)
    drawing = views.drawings(results)["matrix/m"].svg()
    assert 'fill="#b3361f"' in drawing and 'fill="#fce8e3"' in drawing


def test_the_sample_reopens_as_format_2():
    report = reportgen.compare(sorted((SAMPLES / "grades").glob("*.csv")), ordinal=True)
    report.save("r.json", "r.md", "r.html")
    assert report.to_dict()["format"] == 2 and reportgen.load("r.json").results == report.results


def test_the_search_counts_a_mistake_by_its_size():
    rng = np.random.default_rng(0)
    country, truth, is_wrong = rng.choice(["US", "DE", "JP"], 1500), rng.integers(1, 6, 1500), rng.random(1500) < 0.3
    near = np.where(is_wrong, np.where(truth == 5, 4, truth + 1), truth)
    wild = np.where(is_wrong & (country == "JP"), np.where(truth >= 3, 1, 5), near)
    frame = pd.DataFrame({"country": country, "y_true": truth, "pred_old": near, "pred_new": wild})
    (found,) = reportgen.compare(frame, ordinal=True, baseline="old", find_slices=True).results.search.found
    assert (found.value, found.against) == ("JP", "old")
    assert found.rate == pytest.approx(np.abs(wild - truth)[country == "JP"].mean() / 4)


def test_a_trend_breaks_where_the_order_changes_and_not_where_it_is_first_given():
    frame = graded(0, rows=300)["a"]
    plain, natural = reportgen.compare(frame), reportgen.compare(frame, ordinal=True)
    shuffled = reportgen.compare(frame, ordinal=True, classes="2,1,4,3,5")
    trend = reportgen.trend([plain, natural, shuffled]).results
    assert [point.changed for point in trend.points] == [None, None, "order"] and not trend.steps
