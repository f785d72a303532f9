"""Intervals and tests against brute force, statsmodels and R."""

import calibrate_verdict
import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import BREAST_CANCER, assert_alike, compare_text, figures, random_models, side_by_side
from scipy import stats
from statsmodels.stats import contingency_tables, multitest, proportion

import reportgen
from reportgen.statistics.differences import holm, mcnemar_test, sample_size_factor
from reportgen.statistics.sampling_design import StandardError

EXACT = {"accuracy", "error_rate"}
EXACT_IN_BINARY = EXACT | {"recall", "specificity", "false_positive_rate", "false_negative_rate"}


def differences(results):
    return {item.metric: item for item in results.comparisons}


def limits(estimate):
    return estimate.low, estimate.high


def wilson(share, n):
    return proportion.proportion_confint(share * n, n, method="wilson")


@pytest.mark.parametrize("design", ["plain", "weights", "groups"])
@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3)])
def test_fast_jackknife_agrees_with_leaving_each_row_out(seed, classes, design):
    frames, rng = random_models(seed, classes, rows=26), np.random.default_rng(seed)
    weight = rng.lognormal(0, 2, 26) if design == "weights" else None
    group = rng.permutation(np.arange(26) % 9)
    options = {"plain": {}, "weights": {"weight": "w"}, "groups": {"group": "g"}}[design]
    results = reportgen.compare(
        {name: frame.assign(w=weight, g=group) for name, frame in frames.items()}, **options
    ).results

    a, b = (oracle.pulls(frame, weight, classes) for frame in frames.values())
    if design != "weights":
        for own, frame in zip((a, b), frames.values(), strict=True):
            columns = [(1, "y_score")] if classes == 2 else [(code, f"proba_{code}") for code in range(classes)]
            by_class = [
                oracle.delong_pulls(frame.y_true.to_numpy() == code, frame[name].to_numpy()) for code, name in columns
            ]
            own["auc"] = np.mean(by_class, axis=0)

    def spread(pulls):
        return oracle.variance_and_freedom(pulls, group if design == "groups" else None)

    unseen = oracle.unseen_variances(*frames.values(), weight, classes)
    not_by_t = (EXACT_IN_BINARY if classes == 2 else EXACT) if design == "plain" else set()
    for key in a.keys() - not_by_t:
        found, (variance, freedom) = differences(results)[key], spread(a[key] - b[key])
        variance += unseen.get(key, 0)
        sides = found.high - found.difference, found.difference - found.low
        assert sides == pytest.approx([oracle.margin(variance, freedom)] * 2, rel=1e-7), key
        assert found.p == pytest.approx(oracle.p_value(found.difference, variance, freedom)), key
    own = results.models[0].metrics
    for key, least in {"f1": 0, "auc": 0, "average_precision": 0, "kappa": -1}.items():
        wanted = oracle.logit_interval(own[key].value, *spread(a[key]), least)
        assert limits(own[key]) == pytest.approx(wanted, rel=1e-7), key
    for key, most in {"brier": 1 if classes == 2 else 2, "log_loss": np.inf}.items():
        wanted = own[key].value * np.exp(np.array([-1, 1]) * oracle.margin(*spread(a[key])) / own[key].value)
        if key == "log_loss" and classes == 2:  # room for three more typical mistakes
            least = np.minimum(frames["m0"].y_score, 1 - frames["m0"].y_score).clip(np.finfo(float).eps)
            wanted[1] = max(wanted[1], own[key].value + 3 * np.average(-np.log(least), weights=weight) / 27)
        assert limits(own[key]) == pytest.approx(np.minimum(wanted, most)), key


def test_a_rare_class_that_is_always_found_leaves_room_for_three_misses():
    patterns = [(900, "a", "a"), (100, "a", "b"), (900, "b", "b"), (100, "b", "a"), (15, "c", "c")]
    recall = side_by_side(*patterns, models=["m"]).models[0].metrics["recall"]
    assert recall.value == pytest.approx(2.8 / 3) and recall.low == pytest.approx((1.8 + 1 - 3 / 16) / 3)


def test_a_rare_label_that_is_never_found_leaves_room_for_three_finds():
    common = [(1, 1)] * 900 + [(1, 0)] * 100 + [(0, 1)] * 100 + [(0, 0)] * 900
    truth, answers = (np.column_stack([own, np.zeros(2000, int)]) for own in np.array(common).T)
    truth[:13, 1] = 1
    f1 = reportgen.compare({"y_true": truth, "y_pred": answers}, multi_label=True).results.models[0].metrics["f1"]
    assert f1.value == pytest.approx(0.45) and f1.high == pytest.approx((0.9 + 3 * 2 / 15) / 2)


@pytest.mark.parametrize("key", ["accuracy", "recall", "precision"])
def test_a_weighted_share_is_never_surer_than_its_effective_size_allows(key):
    frame = random_models(0, rows=300)["m0"]
    is_heavy = frame.index.isin(frame.index[frame.y_true == frame.y_pred][:10])
    frame["w"] = np.where(is_heavy, 300.0, 1)
    counted = frame.w[{"accuracy": frame.w > 0, "recall": frame.y_true == 1, "precision": frame.y_pred == 1}[key]]
    found = own_metrics(frame, weight="w")[key]
    low, high = wilson(found.value, counted.sum() ** 2 / np.sum(counted**2))
    assert found.low == pytest.approx(low) and found.high >= high - 1e-12


@pytest.mark.parametrize("options", [{}, {"group": "g"}, {"weight": "w"}])
def test_a_wider_top_k_never_has_a_lower_bound_below_a_narrower_one(options):
    rng, truth = np.random.default_rng(0), np.arange(600) % 10
    scores = rng.random((600, 10))
    places = np.repeat([4, 3, 1], [1, 6, 593])
    scores[np.arange(600), truth] = np.sort(scores)[np.arange(600), -places] + np.where(places == 1, 1, -1e-9)
    table = {f"score_{code}": scores[:, code] for code in range(10)}
    found = own_metrics({"y_true": truth, "g": np.arange(600) // 3, "w": rng.random(600) + 1, **table}, **options)
    tops = [found[f"top_{k}_accuracy"] for k in (2, 3, 5)]
    assert tops[0].value < tops[2].value == 1 and tops[0].low <= tops[1].low <= tops[2].low
    if not options:
        assert [limits(top) for top in tops] == [pytest.approx(wilson(top.value, 600)) for top in tops]


def test_a_class_of_one_row_leaves_the_average_with_that_row():
    frames = random_models(4, classes=4, rows=24)
    rare = frames["m0"].index[frames["m0"].y_true == 3][1:]
    frames = {name: frame.drop(rare) for name, frame in frames.items()}
    a, b = (oracle.pulls(frame, classes=4) for frame in frames.values())
    found = differences(reportgen.compare(frames).results)
    for key in ("average_precision", "f1", "recall"):
        variance, freedom = oracle.variance_and_freedom(a[key] - b[key])
        variance += oracle.unseen_variances(*frames.values(), classes=4).get(key, 0)
        assert found[key].high - found[key].difference == pytest.approx(oracle.margin(variance, freedom)), key


def test_values_from_r():
    results = reportgen.compare(BREAST_CANCER).results
    accuracy = results.models[0].metrics["accuracy"]
    assert (accuracy.low, accuracy.high) == pytest.approx((0.946333888, 0.977132791))
    found = {item.metric: item for item in results.comparisons if (item.a, item.b) == ("knn", "logistic")}
    assert (found["accuracy"].p, found["accuracy"].p_adjusted) == pytest.approx((0.0962524414, 0.288757324))
    assert (found["auc"].p, found["auc"].low) == pytest.approx((0.00561134303, -0.0248305075))
    assert found["auc"].high - found["auc"].difference == pytest.approx(found["auc"].difference - found["auc"].low)
    assert found["error_rate"].high == pytest.approx(-found["accuracy"].low)


@pytest.mark.parametrize("seed", range(5))
def test_exact_methods_agree_with_statsmodels(seed):
    rng = np.random.default_rng(seed)
    for b, c in rng.integers(0, 30, (20, 2)).tolist():
        found = mcnemar_test(b, c, 200)
        assert found.p == pytest.approx(contingency_tables.mcnemar([[0, b], [c, 0]], exact=True).pvalue)
        assert found.interval[0] < found.value < found.interval[1]
        assert found.p < 0.05 or found.interval[0] <= 0 <= found.interval[1]
    p_values = rng.random(8) ** 3
    assert holm(p_values.tolist()) == pytest.approx(multitest.multipletests(p_values, method="holm")[1])


def test_tangos_interval_agrees_with_ratesci():
    # The example of rdpairci(c(1, 1, 7, 12), cc = TRUE) in the manual of R's ratesci: the line "AS(Tango)_cc".
    assert mcnemar_test(1, 7, 21).interval == pytest.approx((-0.561, 0.031), abs=5e-4)


@pytest.mark.parametrize(("only_a", "only_b", "n"), [(1, 7, 21), (13, 5, 569), (40, 38, 100), (9, 0, 50), (0, 0, 30)])
def test_tangos_limits_are_where_the_score_test_rejects(only_a, only_b, n):
    for limit in mcnemar_test(only_a, only_b, n).interval:
        assert oracle.tango_statistic(only_a, only_b, n, limit) == pytest.approx(stats.norm.ppf(0.975), abs=1e-4)


def test_a_difference_in_recall_rests_on_the_positive_cases_alone():
    patterns = (1, 1, 1, 1), (1, 1, 1, 0), (7, 1, 0, 1), (12, 1, 0, 0), (50, 0, 0, 0), (9, 0, 0, 1)
    assert limits(differences(side_by_side(*patterns))["recall"]) == pytest.approx((-0.561, 0.031), abs=5e-4)


@pytest.mark.parametrize("weight", [None, "w"])
def test_separate_count_tables_sum_their_variances(weight):
    cells = pd.DataFrame({"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 1, 0], "w": [2.0, 2.0, 1.0, 1.0]})
    tables = {"a": cells.assign(n=[13, 2, 1, 14]), "b": cells.assign(n=[8, 7, 5, 10])}
    found = differences(reportgen.compare(tables, count="n", weight=weight).results)

    expanded = [table.loc[table.index.repeat(table.n)] for table in tables.values()]
    a, b = (oracle.pulls(rows, rows.w.to_numpy() if weight else None, of=oracle.label_metrics) for rows in expanded)
    for key in ["f1", "mcc", "kappa", *(["accuracy", "recall"] if weight else [])]:
        (of_a, freedom_a), (of_b, freedom_b) = oracle.variance_and_freedom(a[key]), oracle.variance_and_freedom(b[key])
        # Welch's test, of samples that have these standard errors and degrees of freedom.
        first = found[key].difference, np.sqrt(of_a * (freedom_a + 1)), freedom_a + 1
        welch = stats.ttest_ind_from_stats(*first, 0, np.sqrt(of_b * (freedom_b + 1)), freedom_b + 1, equal_var=False)
        assert found[key].p == pytest.approx(welch.pvalue), key


def test_separate_count_tables_get_newcombes_interval():
    tables = {
        name: {"actual": [1, 1, 0, 0], "predicted": [1, 0, 1, 0], "n": counts}
        for name, counts in (("rf", [142, 29, 22, 110]), ("knn", [107, 64, 53, 79]))
    }
    results = reportgen.compare(tables, count="n").results
    found = differences(results)["accuracy"]
    assert (found.low, found.high) == pytest.approx(
        proportion.confint_proportions_2indep(252, 303, 186, 303, method="newcomb")
    )
    assert any("unpaired" in note for note in results.notes) and not results.disagreements


def test_no_interval_has_zero_width_and_a_large_gap_does_not_vanish():
    truth = np.arange(80) % 2
    perfect = {"y_true": truth, "y_score": truth * 1.0}
    results = reportgen.compare(
        {"perfect": perfect, "constant": perfect | {"y_score": np.full(80, 0.5)}}, metric="auc"
    ).results
    for model in results.models:
        assert all(own.low < own.high for own in model.metrics.values() if own.value is not None)
    assert results.models[0].metrics["auc"].low == pytest.approx(
        proportion.proportion_confint(40, 40, method="wilson")[0]
    )
    assert results.verdict.winner == "perfect"


def test_a_sure_model_that_happens_to_make_no_mistake_does_not_win_on_log_loss():
    truth = np.arange(100) % 2
    sureness = {"sure": 1 - 1e-6, "modest": 0.87}
    tables = {name: {"y_true": truth, "proba": np.where(truth, own, 1 - own)} for name, own in sureness.items()}
    assert reportgen.compare(tables, metric="log_loss").verdict.winner is None


def own_metrics(table, **options):
    return reportgen.compare(table, **options).results.models[0].metrics


def test_a_value_that_no_row_moves_rests_on_the_cases_that_could_have():
    truth = np.repeat([0, 1], [10, 30])
    perfect = own_metrics({"y_true": truth, "y_score": truth * 1.0})
    assert limits(perfect["auc"]) == pytest.approx(wilson(1, 10))
    assert limits(perfect["average_precision"]) == pytest.approx(wilson(1, 30))
    constant = own_metrics({"y_true": truth, "y_score": np.full(40, 0.5)})
    assert limits(constant["log_loss"]) == pytest.approx(-np.log(wilson(0.5, 40))[::-1])


def test_a_perfect_score_under_weights_rests_on_kishs_effective_size():
    truth, weight = np.repeat([0, 1], [10, 30]), np.arange(1.0, 41)
    found = own_metrics({"y_true": truth, "y_pred": truth, "w": weight}, weight="w")
    assert limits(found["f1"]) == pytest.approx(wilson(1, weight[:10].sum() ** 2 / np.sum(weight[:10] ** 2)))


def test_a_perfect_precision_among_groups_rests_on_the_cases_called_positive():
    table = {"y_true": np.repeat([0, 1], 20), "y_pred": np.repeat([0, 1], [36, 4]), "g": np.arange(40)}
    assert limits(own_metrics(table, group="g")["precision"]) == pytest.approx(wilson(1, 4))


def test_a_brier_score_of_many_classes_may_reach_past_one():
    frame = random_models(0, classes=3, rows=200, digits=3)["m0"]
    brier = own_metrics(frame.assign(y_true=(frame.y_true + 1) % 3), answer_map="0=0")["brier"]
    assert brier.low < brier.value < brier.high and brier.high > 1


def test_identical_models_show_no_observed_difference():
    frame = random_models(0)["m0"]
    found = differences(reportgen.compare({"a": frame, "b": frame}).results)["f1"]
    assert (found.difference, found.low, found.p) == (0, None, 1)


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3), (3, 5)])
def test_counts_give_the_results_of_the_expanded_rows(seed, classes):
    frames, rng = random_models(seed, classes), np.random.default_rng(seed)
    wide = pd.DataFrame({"y_true": frames["m0"].y_true, "n": rng.integers(0, 6, 60), "g": rng.integers(0, 20, 60)})
    wide["w"] = rng.choice([0.5, 1, 3], 60)
    for name, frame in frames.items():
        wide = wide.join(frame.drop(columns=["id", "y_true"]).add_prefix(f"{name}_"))
    for options in ({}, {"group": "g"}, {"weight": "w"}):
        expanded = reportgen.compare(wide.loc[wide.index.repeat(wide.n)].reset_index(drop=True), **options)
        assert len(expanded.results.models) == 2 and expanded.results.models[0].curves
        assert_alike(figures(reportgen.compare(wide, count="n", **options)), figures(expanded), 1e-7)


def test_five_billion_rows_stay_paired():
    text = "actual,old,new,n\n1,1,1,2000000000\n1,0,1,13\n1,1,0,5\n0,0,0,2999999982\n"
    results = compare_text(text, predicted=["old", "new"], count="n")
    assert results.rows == 5_000_000_000
    assert differences(results)["accuracy"].p == pytest.approx(0.0962524414)
    assert 0.05 < differences(results)["f1"].p < 0.1


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 2), (3, 3)])
def test_copying_rows_within_their_group_does_not_narrow_an_interval(seed, classes):
    def widths(copies, **options):
        frames = random_models(seed, classes, rows=300)
        copied = {name: pd.concat([frame] * copies, ignore_index=True) for name, frame in frames.items()}
        results = reportgen.compare(copied, **options).results
        return np.array([item.high - item.low for item in [*results.models[0].metrics.values(), *results.comparisons]])

    # What little changes is the jackknife's allowance for small samples, about one part in the size of a class.
    once = widths(1, group="id")
    assert widths(6, group="id") == pytest.approx(once, rel=0.03)
    assert (widths(6, no_id=True, pool=True) < 0.5 * once).all()


def test_a_perfect_score_counts_groups_and_not_rows():
    once = {"y_true": [0, 1] * 10, "y_pred": [0, 1] * 10, "g": list(range(20))}
    lows = [
        reportgen.compare({key: column * copies for key, column in once.items()}, group="g")
        .results.models[0]
        .metrics["precision"]
        .low
        for copies in (1, 50)
    ]
    assert lows[0] == pytest.approx(lows[1])


@pytest.mark.parametrize(
    ("models", "metric", "prevalence"), [(2, "accuracy", 0.5), (3, "mcc", 0.05), (10, "accuracy", 0.5)]
)
def test_equal_models_rarely_have_a_winner(models, metric, prevalence):
    assert calibrate_verdict.winners(models, metric, prevalence, rows=600, runs=300 // models, seed=1) <= 0.05


def test_intervals_cover_the_true_value():
    # Three standard errors below 95%, for this many runs.
    assert min(calibrate_verdict.coverage(0.5, rows=300, runs=250, seed=1).values()) >= 0.91


@pytest.mark.parametrize("dof", [4, 9, 40])
def test_the_growth_to_settle_gives_a_t_test_its_power(dof):
    def exact_power(growth, dof):
        return stats.nct.sf(stats.t.ppf(0.975, dof), dof, 1.5 * np.sqrt(growth))

    gaps = [(0.03, StandardError(0.02, dof))]
    of_folds, of_groups = (sample_size_factor(gaps, dof_grows) for dof_grows in (False, True))
    assert exact_power(of_folds, dof) == pytest.approx(0.8, abs=0.01)
    assert exact_power(of_groups, dof * of_groups) == pytest.approx(0.8, abs=0.01)
