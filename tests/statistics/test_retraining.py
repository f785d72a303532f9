"""Runs and folds against brute force."""

import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import assert_alike, random_models, refusal, stacked, trained
from scipy import optimize, special

import reportgen
from reportgen import testset
from reportgen.api.comparison import analyse
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.options import VerdictOptions
from reportgen.statistics.retraining import with_training_variance
from reportgen.statistics.sampling_design import StandardError

KEYS = ["accuracy", "f1", "mcc", "average_precision", "brier"]


def check(results, key, values, spreads):
    """`spreads` are the variance and degrees of freedom of the first model, and of the first minus the second."""
    own, (pair,) = results.models[0].metrics[key], (item for item in results.comparisons if item.metric == key)
    assert (own.value, pair.difference) == pytest.approx((values[0], values[0] - values[1])), key
    assert pair.high - pair.difference == pytest.approx(oracle.margin(*spreads[1])), key
    assert pair.p == pytest.approx(oracle.p_value(pair.difference, *spreads[1])), key
    if key != "brier" and not (results.weighted and key == "accuracy"):
        wanted = oracle.logit_interval(own.value, *spreads[0], least=-1 if key == "mcc" else 0)
        assert (own.low, own.high) == pytest.approx(wanted), key


def satterthwaite(*terms):
    variance = sum(variance for variance, _ in terms)
    return variance, variance / sum(variance / dof for variance, dof in terms)


def banerjee(*terms):
    """The variance, and the degrees of freedom at which t gives his margin."""
    variance, margin = sum(variance for variance, _ in terms), np.linalg.norm([oracle.margin(*term) for term in terms])
    return variance, optimize.brentq(lambda dof: oracle.margin(variance, dof) - margin, 0.5, 1e4)


def of_means(key, a, b, most):
    """The variances of two models' means, with the larger one's excess moved to the other's level."""
    variances = np.nan_to_num([a.var() / len(a), b.var() / len(b)])
    levels = np.array([a.mean(), b.mean()])
    rooms = 1 - levels**2 if key == "mcc" else levels * (most - levels)
    return variances + (np.clip((rooms[::-1] / rooms) ** 2, 0.75, 4) - 1) * (variances - variances.min())


def with_runs(of_rows, variances, *models):
    terms = [(variance, len(values) - 1) for variance, values in zip(variances, models, strict=True) if len(values) > 1]
    training = sum(variance for variance, _ in terms)
    if not training:
        return of_rows
    welch = training**2 / sum(variance**2 / dof for variance, dof in terms)
    if len(models[0]) != len(models[-1]):
        return banerjee(of_rows, *terms)
    if len(models[0]) == 2:
        return banerjee(of_rows, (training, min(welch, 1.5)))
    return satterthwaite(of_rows, (training, welch))


@pytest.mark.parametrize(
    ("times", "classes", "options"),
    [
        ((3, 3), 2, {}),
        ((2, 2), 2, {}),
        ((3, 2), 2, {}),
        ((3, 1), 2, {}),
        ((2, 3), 3, {}),
        ((3, 2), 2, {"group": "g", "weight": "w"}),
    ],
)
def test_runs_agree_with_brute_force(times, classes, options):
    rng, models = np.random.default_rng(0), trained(3, times, classes, rows=24)
    weight, group = (rng.random(24) + 0.5, rng.permutation(24) % 11) if options else (None, None)
    results = reportgen.compare(stacked(models, **({"w": weight, "g": group} if options else {})), **options).results
    values = [pd.DataFrame([oracle.all_metrics(run, weight, classes) for run in own]) for own in models.values()]
    a, b = (sum(pd.DataFrame(oracle.pulls(run, weight, classes)) for run in own) / len(own) for own in models.values())
    unseen = oracle.unseen_label_variances(*models.values(), weight, classes)
    assert results.rows == 24
    for key in KEYS:
        assert [run[key] for run in results.models[0].runs] == pytest.approx(values[0][key].tolist())
        runs = [own[key] for own in values]
        variances = of_means(key, *runs, most=2 if key == "brier" and classes > 2 else 1)
        training = variances.sum()
        alone = with_runs(oracle.variance_and_freedom(a[key], group, weight), [runs[0].var() / times[0]], runs[0])
        variance, freedom = with_runs(oracle.variance_and_freedom(a[key] - b[key], group, weight), variances, *runs)
        paired = variance + max(unseen.get(key, 0) - training, 0), freedom
        check(results, key, [own[key].mean() for own in values], (alone, paired))


def test_an_unsteady_recipe_near_the_limit_rarely_beats_an_equal_steady_one():
    rng, trials = np.random.default_rng(0), 4000
    unsteady = special.ndtr(rng.normal(special.ndtri(0.9) * np.hypot(1, 0.4), 0.4, (trials, 3)))
    steady, of_cases = rng.normal(0.9, 0.005, (trials, 3)), rng.normal(0, 0.008, trials)
    spreads = [
        with_training_variance(StandardError(0.008, 300), a, b, limits=(0, 1))
        for a, b in zip(unsteady, steady, strict=True)
    ]
    margins = [oracle.margin(spread.error**2, spread.dof) for spread in spreads]
    assert np.mean(abs(unsteady.mean(axis=1) - steady.mean(axis=1) + of_cases) > margins) < 0.065


def test_identical_runs_are_worth_one():
    frames = random_models(0, rows=200)
    copies = stacked({name: [frame.assign(run=run) for run in range(3)] for name, frame in frames.items()})
    once, thrice = (reportgen.compare(own).to_dict() for own in (frames, copies))
    for key in ("f1", "mcc", "log_loss"):
        assert_alike(thrice["models"][0]["metrics"][key], once["models"][0]["metrics"][key])
        ps = [item["p"] for report in (once, thrice) for item in report["comparisons"] if item["metric"] == key]
        assert ps[0] == pytest.approx(ps[1])


def test_the_order_of_runs_does_not_matter():
    models = trained(0, (4, 4))
    turned = models | {"m1": [run.assign(run=place) for place, run in enumerate(models["m1"][::-1])]}
    assert_alike(*(reportgen.compare(stacked(own)).to_dict()["comparisons"] for own in (models, turned)))


def test_two_single_runs_keep_their_exact_test_beside_a_model_with_several():
    models = trained(0, (1, 1, 3))
    beside, alone = (reportgen.compare(stacked(dict(list(models.items())[:n]))).results for n in (3, 2))
    assert beside.comparisons[0].p == alone.comparisons[0].p


def test_a_metric_that_one_run_lacks_is_undefined():
    (frame,) = trained(0, (1,))["m0"]
    whole = testset.Run("m", frame.y_pred.to_numpy(), frame.y_score.to_numpy(), is_probability=True)
    sample = testset.Sample(frame.y_true.to_numpy(), [whole, testset.Run("m", np.zeros(len(frame), int))])
    test_set = testset.TestSet("binary", ["0", "1"], [], 1, [sample], [], [])
    (model,) = analyse(test_set, ComparisonSpec.of(VerdictOptions()), "2027-01-01").models
    assert model.metrics["precision"].reason == "the model never predicts the positive class in 1 of its 2 runs"
    assert model.metrics["auc"].value is None and model.metrics["accuracy"].value
    assert not (model.curves or model.calibration or model.thresholds)


@pytest.mark.parametrize(("repeats", "classes", "options"), [(1, 2, {}), (3, 2, {}), (2, 3, {"weight": "w"})])
def test_folds_agree_with_brute_force(repeats, classes, options):
    models, weight = trained(1, (repeats, repeats), classes, 80, folds=3), np.linspace(1, 2, 80) if options else None
    tables = stacked(models, w=1 if weight is None else weight)
    results = reportgen.compare(tables, **options).results
    a, b = (
        pd.DataFrame(
            [oracle.all_metrics(f, f.w if options else None, classes) for _, f in own.groupby(["repeat", "fold"])]
        )
        for own in tables.values()
    )
    of_a, of_b = ([pd.DataFrame(oracle.pulls(run, weight, classes)) for run in own] for own in models.values())
    folds, decided_by = results.cross_validation, set()
    assert (results.rows, folds.folds, folds.repeats, folds.pooled) == (80, 3, repeats, [])

    def spread(values, pulls):
        of_cases, dof = np.mean([oracle.variance_and_freedom(own, None, weight) for own in pulls], axis=0)
        excess = max(values.var() / 3 - of_cases, 0)
        decided_by.add("folds" if excess else "cases")
        variance, dof = satterthwaite((of_cases, dof), (excess, 3 * repeats - 1))
        return 2 * variance, dof

    for key in KEYS:
        assert sorted(fold[key] for fold in results.models[0].folds) == pytest.approx(sorted(a[key]))
        alone = spread(a[key], [own[key] for own in of_a])
        paired = spread(a[key] - b[key], [own[key] - other[key] for own, other in zip(of_a, of_b, strict=True)])
        check(results, key, (a[key].mean(), b[key].mean()), (alone, paired))
    assert decided_by == {"folds", "cases"}


@pytest.mark.parametrize("metric", ["accuracy", "specificity@recall:0.8", "recall@fpr:0.1"])
@pytest.mark.parametrize("seed", range(4))
def test_folds_never_narrow_an_interval(seed, metric):
    """These folds are dealt out by class and by score, so that they hardly vary."""
    frames = random_models(seed, rows=1000, digits=4, imbalance=0.1)
    fold = np.argsort(np.lexsort((frames["m0"].y_score, frames["m0"].y_true))) % 5
    frames = {name: frame.assign(fold=fold) for name, frame in frames.items()}
    folded, pooled = (reportgen.compare(frames, metric=metric, pool=pool).results for pool in (False, True))
    pairs = [
        (own.metrics[key], other.metrics[key])
        for own, other in zip(folded.models, pooled.models, strict=True)
        for key in own.metrics
    ]
    for own, other in [*pairs, *zip(folded.comparisons, pooled.comparisons, strict=True)]:
        assert other.low is None or own.high - own.low > other.high - other.low, (own, other)


@pytest.mark.parametrize(("repeats", "folds"), [(1, 3), (2, 4)])
def test_small_folds_are_pooled_within_each_repeat(repeats, folds):
    models = trained(3, (repeats, repeats), rows=24, folds=folds)
    results = reportgen.compare(stacked(models)).results
    a, b = ([pd.DataFrame(oracle.pulls(run)) for run in own] for own in models.values())
    assert set(KEYS) <= set(results.cross_validation.pooled) and not results.models[0].folds
    assert any("the folds are pooled" in note for note in results.notes)
    for key in KEYS:
        values = [np.mean([oracle.all_metrics(run)[key] for run in own]) for own in models.values()]
        pulls = [own[key] for own in a], [own[key] - other[key] for own, other in zip(a, b, strict=True)]
        means = (np.mean([oracle.variance_and_freedom(own) for own in each], axis=0) for each in pulls)
        check(results, key, values, [(2 * variance, freedom) for variance, freedom in means])


def folded(truth, **answers):
    fold = np.arange(len(truth)) % 5
    return reportgen.compare({name: {"fold": fold, "y_true": truth, "y_pred": own} for name, own in answers.items()})


def test_a_class_that_is_rare_in_a_fold_pools_only_the_metrics_that_need_it():
    truth = (np.arange(200) < 20).astype(int)
    pooled = folded(truth, m=np.roll(truth, 3)).results.cross_validation.pooled
    assert {"f1", "mcc", "recall"} <= set(pooled) and "accuracy" not in pooled


def test_a_fold_without_a_value_is_never_dropped():
    row = np.arange(200)
    truth = (row < 100).astype(int)
    results = folded(truth, shy=np.where(row % 5 == 0, 0, np.roll(truth, 7)), bold=np.roll(truth, 9)).results
    assert "precision" in results.cross_validation.pooled and "recall" not in results.cross_validation.pooled
    assert results.model("bold").metrics["precision"].value == pytest.approx(0.91)


def test_folds_that_happen_to_agree_do_not_give_an_interval_of_no_width():
    truth = (np.arange(200) < 100).astype(int)
    results = folded(truth, a=truth, b=np.roll(truth, 5)).results
    assert all(own.high - own.low > 0.01 for m in results.models for own in m.metrics.values() if own.value is not None)
    assert 0.01 < results.comparisons[0].p < 0.1


def test_a_slice_keeps_the_number_of_folds_though_it_lacks_some():
    (frame,) = trained(3, (1,), rows=120, folds=4)["m0"]
    (item, _) = reportgen.compare(frame.assign(site=np.where(frame.fold < 1, "a", "b")), by="site").results.slices
    rows, found = frame[frame.fold < 1], item.models[0].metrics["f1"]
    variance, freedom = oracle.variance_and_freedom(oracle.pulls(rows, of=oracle.label_metrics)["f1"])
    assert (found.low, found.high) == pytest.approx(oracle.logit_interval(found.value, 2 * variance, freedom))


def test_folds_made_by_group_work_and_groups_that_span_folds_are_refused():
    (frame,) = trained(0, (1,), rows=200, folds=4)["m0"]
    grouped = reportgen.compare(frame.assign(patient=frame.fold * 100 + frame.id % 10), group="patient").results
    assert grouped.groups == 40 and grouped.models[0].folds
    with refusal("--group: some groups have cases in several folds.*--pool"):
        reportgen.compare(frame.assign(patient=frame.id % 10), group="patient")
    assert reportgen.compare(frame.assign(patient=frame.id % 10), group="patient", pool=True).results.groups == 10


def test_one_fold_is_no_cross_validation():
    (frame,) = trained(0, (1,), rows=200, folds=2)["m0"]
    with refusal("lie in one fold.*--pool"):
        reportgen.compare({"a": frame, "b": frame[frame.fold == 0].drop(columns=["fold", "repeat"])}, missing="drop")


@pytest.mark.parametrize(("folds", "is_tested"), [(400, False), (81, False), (80, True)])
def test_no_difference_is_clear_where_folds_average_under_five_rows(folds, is_tested):
    rng, row = np.random.default_rng(0), np.arange(400)
    truth, site, team = rng.integers(0, 3, 400), rng.choice(["x", "y"], 400), rng.choice(["p", "q", "r"], 400)
    answers = {"pred_old": truth, "pred_new": np.where((team == "p") & (truth > 0), 0, truth)}
    table = {"id": row, "fold": row % folds, "site": site, "team": team, "y_true": truth, **answers}
    results = reportgen.compare(table, baseline="old", by="site", find_slices=True, max_drop="accuracy=0.01").results
    claims = {
        "winner": results.verdict.winner is not None,
        "comparisons": any(item.is_significant or item.low is not None for item in results.comparisons),
        "slices": any(item.regressed for item in results.slices),
        "classes": bool(results.class_changes),
        "search": bool(results.search.regressions_from("old")),
        "gate": any(check.outcome == "failed" for check in results.gate.checks),
    }
    assert claims == dict.fromkeys(claims, is_tested) and results.is_leave_one_out != is_tested
    assert not results.gate.passed
    assert results.against_reference("accuracy")["new"].difference == pytest.approx(
        -np.mean(truth != answers["pred_new"])
    )


def test_many_folds_widen_a_difference_further():
    frames = random_models(0, rows=400)
    errors = {}
    for folds in (50, 80):
        results = reportgen.compare({name: own.assign(fold=own.index % folds) for name, own in frames.items()}).results
        errors[folds] = results.comparisons[0].error
    right = [(own.y_true == own.y_pred) * 1.0 for own in frames.values()]
    of_cases = (right[0] - right[1]).var() / 399  # as the jackknife has it
    assert errors == pytest.approx({k: np.sqrt(of_cases * 2 * (k / 9) ** 0.6) for k in errors})
