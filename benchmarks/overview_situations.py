"""Simulated suites and trends whose truth is known. A docstring is a row in docs/simulations.md.

`covers` is an interval of the mean difference that holds the true one.
"""

import functools
import itertools

import numpy as np
from msgspec.structs import replace
from situations import coins, labelled, under

import reportgen

in_suites, in_trends = under("Suites"), under("Trends")
POOL = 2_000  # long series are drawn from this many reports, each made when first needed
IDS = itertools.count(10**6, 10**6)


def answering(rng, truth, accuracies, runs=1, unsteady=0.0, sites=0, shared=0.7, ids=None, **options):
    """A report of models that get mostly the same cases wrong, or with `shared` at 0 quite different ones."""
    rows, luck, tables = len(truth), rng.random(len(truth)), {}
    columns = {"id": next(IDS) + np.arange(rows) if ids is None else ids}
    if sites:
        columns["site"], options["group"] = np.arange(rows) % sites, "site"
    for name, accuracy in zip("ab", accuracies, strict=False):
        chance = accuracy + rng.normal(0, unsteady, (runs, 1))
        if sites:
            chance = chance + rng.normal(0, 0.05, sites)[columns["site"]]
        is_right = np.where(rng.random((runs, rows)) < shared, luck, rng.random((runs, rows))) < chance
        tables[name] = labelled(truth, is_right, **columns)
    return reportgen.compare(tables, **{"metric": "accuracy"} | options)


def as_first_released(report):
    """Without standard errors, degrees of freedom or a fingerprint."""
    r = report.results
    comparisons = [replace(item, error=None, freedom=None) for item in r.comparisons]
    models = [replace(model, freedom={}) for model in r.models]
    return reportgen.Report(replace(r, comparisons=comparisons, models=models, fingerprint=None, landmark=None))


def combined(reports, gap=0.0):
    suite = reportgen.combine(reports).results
    mean = suite.comparisons[0]
    claim = {"finds": suite.verdict.winner == "a"} if gap else {"false": suite.verdict.winner is not None}
    return claim | {"covers": mean.low is None or mean.low <= gap <= mean.high}


def sets_of(rng, sizes, gap=0.0, level=0.8, **options):
    return [answering(rng, coins(rng, rows), [level + gap, level], **options) for rows in sizes]


@functools.cache
def pooled_set(place):
    rng = np.random.default_rng([1, place])
    return sets_of(rng, [rng.integers(100, 1000)], level=rng.uniform(0.6, 0.95))[0]


@in_suites
def three_sets(rng):
    """Three sets of 100, 500 and 2,000 cases"""
    return combined(sets_of(rng, [100, 500, 2000]))


@in_suites
def three_sets_real_gap(rng):
    """Three sets of 500 cases, with a real gap of 3 points"""
    return combined(sets_of(rng, [500] * 3, gap=0.03), gap=0.03)


@in_suites
def twenty_sets(rng):
    """20 sets of 100 to 1,000 cases"""
    return combined([pooled_set(place) for place in rng.choice(POOL, 20, replace=False)])


@in_suites
def loss_on_a_set(rng):
    """The same: a clear win or loss on any one set"""
    suite = reportgen.combine([pooled_set(place) for place in rng.choice(POOL, 20, replace=False)]).results
    return {"false": any(item.is_significant for member in suite.sets for item in member.comparisons)}


@in_suites
def tiny_sets(rng):
    """Two sets of 60 and 70 cases, where the models differ on about five in each"""
    return combined(sets_of(rng, [60, 70], level=0.92))


@in_suites
def sets_with_runs(rng):
    """Two sets, with three unsteady runs of each model"""
    return combined(sets_of(rng, [500, 500], runs=3, unsteady=0.03))


@in_suites
def sets_with_few_groups(rng):
    """Two sets of four groups each"""
    return combined(sets_of(rng, [400, 400], sites=4))


@in_suites
def sets_without_errors(rng):
    """Three sets saved without standard errors, by MCC"""
    return combined(list(map(as_first_released, sets_of(rng, [100, 300, 500], metric="mcc"))))


@in_suites
def sets_like_these(rng):
    """Six sets whose true gaps scatter by 4 points around none: a lead on sets like these"""
    reports = [sets_of(rng, [300], gap=rng.normal(0, 0.04))[0] for _ in range(6)]
    (mean,) = reportgen.combine(reports).results.beyond
    return {"false": mean.is_significant, "covers": mean.low <= 0 <= mean.high}


def is_refused(reports):
    try:
        reportgen.combine(reports)
    except reportgen.InputError:
        return True
    return False


def part_of(rng, rows, share):
    """Reports of a set that numbers its rows from 0, and of a random share of it."""
    truth, kept = coins(rng, rows), np.flatnonzero(rng.random(rows) < share)
    return [answering(rng, truth[ids], [0.8], ids=ids) for ids in (np.arange(rows), kept)]


@in_suites
def shared_cases(rng):
    """Refused as overlapping: two sets that both number their rows from 0; and 1,000 cases with 30% of them"""
    whole, part = part_of(rng, 1000, 0.3)
    other = answering(rng, coins(rng, 700), [0.8], ids=np.arange(700))
    return {"false": is_refused([whole, other]), "finds": is_refused([whole, part])}


@in_suites
def small_subset(rng):
    """The same, 1,000 cases with a tenth of them"""
    return {"finds": is_refused(part_of(rng, 1000, 0.1))}


@in_suites
def small_subset_of_many(rng):
    """The same, 10,000 cases with a tenth of them"""
    return {"finds": is_refused(part_of(rng, 10_000, 0.1))}


def history(rng, accuracies, rows=500, prevalence=0.5, **options):
    """Each report's mistakes fall anew, which is the hardest case for an unpaired test."""
    truth = (np.arange(rows) < rows * prevalence).astype(int)
    return [answering(rng, truth, [own], shared=0, ids=np.arange(rows), **options) for own in accuracies]


def any_change(reports):
    trend = reportgen.trend(reports).results
    return {"false": bool(trend.steps) or any(drift.is_significant for drift in trend.drifts)}


@functools.cache
def pooled_point(place):
    return history(np.random.default_rng([2, place]), [0.85])[0]


@in_trends
def flat_pair(rng):
    """A flat history of two reports of 500 cases"""
    return any_change([pooled_point(place) for place in rng.choice(POOL, 2, replace=False)])


@in_trends
def flat_ten(rng):
    """Ten such reports"""
    return any_change([pooled_point(place) for place in rng.choice(POOL, 10, replace=False)])


@in_trends
def flat_hundreds(rng):
    """200 such reports"""
    return any_change([pooled_point(place) for place in rng.choice(POOL, 200, replace=False)])


@in_trends
def flat_rare_class(rng):
    """Five reports with 15 positives in 500 cases, by MCC"""
    return any_change(history(rng, [0.95] * 5, prevalence=0.03, metric="mcc"))


@in_trends
def flat_with_runs(rng):
    """Five reports of three unsteady runs"""
    return any_change(history(rng, [0.8] * 5, runs=3, unsteady=0.04))


@in_trends
def flat_with_few_groups(rng):
    """Five reports of four groups, saved without degrees of freedom"""
    return any_change(list(map(as_first_released, history(rng, [0.8] * 5, sites=4))))


@in_trends
def real_step(rng):
    """A drop from 90% to 85% at the fourth of five reports of 2,000 cases"""
    steps = reportgen.trend(history(rng, [0.9, 0.9, 0.9, 0.85, 0.85], rows=2000)).results.steps
    return {"finds": any(step.end == 3 for step in steps), "false": any(step.end != 3 for step in steps)}


@in_trends
def slow_drift(rng):
    """The same drop, spread evenly over the five"""
    return {"finds": reportgen.trend(history(rng, np.linspace(0.9, 0.85, 5), rows=2000)).results.direction == "worse"}
