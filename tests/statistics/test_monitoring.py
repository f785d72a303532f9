"""The tests of a period against earlier ones: their numbers, and a quick, seeded subset of the simulated logs."""

import numpy as np
import period_rates
import pytest
from msgspec.structs import replace
from period_rates import CHANGED, HEALTHY, Log
from scipy import integrate, stats
from scipy.special import expit, logit
from statsmodels.stats.proportion import proportion_confint
from statsmodels.tsa.stattools import acf

from reportgen.statistics.monitoring import ObservedRate, compare_with_earlier, fit_drift

HUGE = 1e12  # cases, which leave no sampling error


def shares(values, size=HUGE):
    return [ObservedRate(value, size) for value in values]


@pytest.mark.parametrize(("hits", "cases"), [(0, 7), (3, 10), (500, 1000), (40, 40), (1, 100_000)])
def test_a_wilson_interval_gives_back_its_size(hits, cases):
    low, high = proportion_confint(hits, cases, method="wilson")
    assert ObservedRate.from_interval(hits / cases, low, high).size == pytest.approx(cases, rel=1e-6)


def test_periods_that_vary_widely_give_a_prediction_interval():
    values = [0.6, 0.8, 0.55, 0.85, 0.7, 0.9, 0.5, 0.75]
    logits = logit(values)
    expected = stats.t(8 - 1 + 3, logits.mean(), logits.std(ddof=1) * np.sqrt(1 + 1 / 8))
    found = compare_with_earlier(ObservedRate(0.3, HUGE), shares(values))
    assert (found.p_below, found.p_above) == pytest.approx((expected.cdf(logit(0.3)), 1))
    assert compare_with_earlier(ObservedRate(0.95, HUGE), shares(values)).p_above == pytest.approx(
        expected.sf(logit(0.95))
    )
    assert found.usual_range == pytest.approx(expit(expected.interval(0.95)))
    assert found.usual == 0.7


def test_the_usual_figure_is_one_that_was_measured():
    assert compare_with_earlier(ObservedRate(0.674, 500), [ObservedRate(0.906, 500)]).usual == 0.906


def test_a_figure_that_was_always_perfect_cannot_rise():
    test = compare_with_earlier(ObservedRate(1, 5000), [ObservedRate(1, 20)] * 8)
    assert (test.usual, test.p_below, test.p_above) == (1, 1, 1)


def test_periods_that_follow_each_other_widen_the_range():
    values = [0.5, 0.55, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9]
    logits = logit(values)
    variance = logits.var(ddof=1) / (1 - acf(logits, nlags=1)[1]) * (1 + 1 / 8)
    expected = stats.t.cdf(logit(0.3), 10, logits.mean(), np.sqrt(variance))
    assert compare_with_earlier(ObservedRate(0.3, HUGE), shares(values)).p_below == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "cases"), [(30, 50), (3000, 5000)])
def test_calm_periods_keep_part_of_the_typical_variation_and_all_their_sampling_error(hits, cases):
    sampling, between = 1 / 150.5 + 1 / 50.5, 0.2**2 * 3 / 14 * (1 + 1 / 12)
    variance = between + sampling / 12 + max(sampling, 1 / (hits + 0.5) + 1 / (cases - hits + 0.5))
    gap = np.log((hits + 0.5) / (cases - hits + 0.5)) - np.log(150.5 / 50.5)
    expected = stats.t.cdf(gap / np.sqrt(variance), 14 * variance / between)
    assert compare_with_earlier(ObservedRate(hits / cases, cases), shares([0.75] * 12, 200)).p_below == pytest.approx(
        expected
    )


def test_after_few_periods_only_a_large_change_counts():
    earlier = shares([0.75])
    assert compare_with_earlier(ObservedRate(0.61, HUGE), earlier).p_below == 1
    expected = stats.norm.cdf(logit(0.59), logit(0.75), 0.2 * np.sqrt(2))
    assert compare_with_earlier(ObservedRate(0.59, HUGE), earlier).p_below == pytest.approx(expected)
    assert compare_with_earlier(ObservedRate(0.04, HUGE), shares([0.1])).p_below < 0.01


def test_no_hit_at_all_has_its_binomial_chance():
    level = stats.t(14, logit(0.75), np.sqrt(0.2**2 * 3 / 14 * (1 + 1 / 12)))
    expected, _ = integrate.quad(lambda x: stats.binom.pmf(0, 5, expit(x)) * level.pdf(x), -5, 5, points=[1.1])
    assert compare_with_earlier(ObservedRate(0, 5), shares([0.75] * 12)).p_below == pytest.approx(expected, rel=0.01)
    assert compare_with_earlier(ObservedRate(1, 5), shares([0.25] * 12)).p_above == pytest.approx(expected, rel=0.01)


def test_a_stray_period_and_old_ones_are_no_part_of_the_usual():
    usual, current = shares([0.7, 0.75, 0.8] * 4, 700), ObservedRate(0.5, 700)
    assert compare_with_earlier(current, [ObservedRate(0, 1), *usual[1:]]) == compare_with_earlier(current, usual[1:])
    assert compare_with_earlier(current, [ObservedRate(0.1, 700), *usual]) == compare_with_earlier(current, usual)


def test_a_drift_is_the_slope_of_a_regression():
    logits = 1.5 - 0.08 * np.arange(12) + 0.1 * (-1) ** np.arange(12)
    line, found = stats.linregress(np.arange(12), logits), fit_drift(shares(expit(logits)))
    assert found.p == pytest.approx(line.pvalue / 2, rel=1e-5)
    assert (found.start, found.end) == pytest.approx(expit(line.intercept + line.slope * np.array([0, 11])))


def test_a_drift_allows_for_residuals_that_follow_each_other():
    times = np.arange(26)
    logits = 1.5 - 0.04 * times + 0.1 * np.sin(1.2 * times)
    line = stats.linregress(times, logits)
    observed = acf(logits - line.slope * times, nlags=1)[1]
    correlation = observed + (2 + 4 * observed) / 26
    inflation = (1 + correlation) / (1 - correlation)
    expected = stats.t.cdf(line.slope / line.stderr / np.sqrt(inflation), 26 / inflation - 2)
    assert fit_drift(shares(expit(logits))).p == pytest.approx(expected, rel=1e-5)


def test_a_short_or_slight_drift_is_none():
    assert fit_drift(shares(np.linspace(0.9, 0.5, 7))) is None
    assert fit_drift(shares(np.linspace(0.8, 0.71, 20))) is None


@pytest.mark.parametrize("name", ["varying", "very_correlated", "fifteen_positives", "ten_classes", "no_labels"])
def test_false_alarms_are_rare(name):
    assert period_rates.rates(HEALTHY[name][1], range(1, 13), trials=60, seed=0).mean() <= 0.015


@pytest.mark.parametrize("name", ["fall", "dead", "dead_five", "dead_unlabelled"])
def test_a_lasting_fall_is_found_and_stays_flagged(name):
    assert period_rates.rates(CHANGED[name][1], [12, 13, 24], trials=80, seed=0).min() >= 0.75


@pytest.mark.parametrize("name", ["dip", "gain", "mix", "mix_unlabelled"])
def test_a_harmless_change_locks_in_no_alarm(name):
    assert period_rates.rates(CHANGED[name][1], [37], trials=30, seed=0) <= 0.1


@pytest.mark.parametrize(
    "log",
    [
        Log(step=(0, -0.3)),
        Log(step=(0, -0.3), models=2),
        Log(step=(0, -0.3), slices=3),
        Log(step=period_rates.DEAD, labels_lag=1),
        Log(step=period_rates.DEAD, labels_lag=period_rates.NEVER),
        replace(period_rates.TEN, step=(0,) * 9 + (-0.5,)),
    ],
)
def test_the_simulation_raises_the_alarms_of_the_public_api(log):
    counts, places = log.counts(np.random.default_rng(0), 14), [11, 12, 13]
    assert period_rates.public(log, counts, places) == period_rates.direct(log, counts, places) == [False, True, True]


def test_a_model_that_stops_answering_positive_is_worse_though_positives_are_too_few_to_show_it():
    counts = np.array([[[2970, 28], [1, 1]]] * 12 + [[[2998, 0], [2, 0]]])[:, None, None]
    assert period_rates.public(Log(), counts, [11, 12]) == [False, True]
    counts[-1] = [[2970, 28], [2, 0]]
    assert period_rates.public(Log(), counts, [12]) == [False]
