"""From every run's evidence on one metric to each model's interval and the spread of each difference."""

import itertools
from dataclasses import replace

import numpy as np
from msgspec import Struct

from reportgen.analysis.measure.folds import Folds
from reportgen.metrics.catalogue import Metric
from reportgen.statistics import differences, intervals, retraining
from reportgen.statistics.design import Spread
from reportgen.statistics.evidence import Evidence, Undefined
from reportgen.statistics.intervals import Measurement

Spreads = dict[tuple[int, int], Spread]  # of each model under (i, i), and of each difference under (i, j)


class Weighed(Struct, frozen=True):
    figures: dict[str, Measurement | Undefined]
    pair_spreads: dict[frozenset[str], Spread]
    is_pooled: bool = False  # over the folds of a repeat


def weigh(
    metric: Metric, evidence: dict[str, list[Evidence | Undefined]], folds: Folds | None, is_compared: bool
) -> Weighed:
    """The pairs of many models are most of the work, so they may be left out where nothing is compared."""
    undefined = {name: found for name, runs in evidence.items() if (found := _undefined(runs))}
    names = [name for name in evidence if name not in undefined]
    if not names:
        return Weighed(dict(undefined), {})
    models = [[run for run in evidence[name] if isinstance(run, Evidence)] for name in names]
    by_fold = [folds.values(metric.key, name) for name in names] if folds else []
    is_pooled = not all(by_fold)  # for every model or for none, so that their values can be compared
    means, spreads = (
        _over_folds(models, [] if is_pooled else by_fold, folds) if folds else _over_runs(models, is_compared)
    )
    spreads = differences.with_drift(spreads, [mean.drift for mean in means], metric.is_of_labels)

    figures: dict[str, Measurement | Undefined] = dict(undefined)
    for place, (name, mean) in enumerate(zip(names, means, strict=True)):
        own = mean if len(names) > 1 and is_compared else replace(mean, unseen=None)
        figures[name] = intervals.measurement(own, spreads[place, place], metric.range, metric.is_loss)
    pairs = {frozenset((names[a], names[b])): spread for (a, b), spread in spreads.items() if a != b}
    return Weighed(figures, pairs, is_pooled)


def _undefined(runs: list[Evidence | Undefined]) -> Undefined | None:
    """A mean of only the runs that have a value would flatter the model."""
    lacking = [run for run in runs if isinstance(run, Undefined)]
    if 0 < len(lacking) < len(runs):
        return replace(lacking[0], reason=f"{lacking[0].reason} in {len(lacking)} of its {len(runs)} runs")
    return lacking[0] if lacking else None


def _of_rows(models: list[Evidence]) -> Spreads:
    return models[0].design.spreads([model.pulls() for model in models])


def _over_runs(models: list[list[Evidence]], is_compared: bool) -> tuple[list[Evidence], Spreads]:
    means, values = list(map(retraining.averaged, models)), [[run.value for run in runs] for runs in models]
    spreads = _of_rows(means) if is_compared else {(a, a): _of_rows([own])[0, 0] for a, own in enumerate(means)}
    for (a, b), of_rows in spreads.items():
        # Where the rows give no measure of their own luck, that of the runs must not pass for all of it.
        if a == b:
            spreads[a, a] = retraining.over_runs(of_rows, values[a])
            if spreads[a, a].error and not of_rows.error:
                means[a] = replace(means[a], most_cases=means[a].cases)
        elif of_rows.error:
            spreads[a, b] = retraining.over_runs(of_rows, values[a], values[b])
    return means, spreads


def _over_folds(
    models: list[list[Evidence]], by_fold: list[list[float]], folds: Folds
) -> tuple[list[Evidence], Spreads]:
    """Without values by fold, and wherever those do not vary, each repeat's rows give the spread."""
    means = [_as_cross_validated(retraining.averaged(repeats), folds) for repeats in models]
    pairs = list(itertools.combinations_with_replacement(range(len(models)), 2))
    spreads = dict.fromkeys(pairs, Spread(0, 1))
    if by_fold:
        means = [replace(mean, value=retraining.mean(own)) for mean, own in zip(means, by_fold, strict=True)]
        table = np.array(by_fold)
        for a, b in pairs:
            spreads[a, b] = retraining.over_folds(table[a] if a == b else table[a] - table[b], folds.per_repeat)
    if unmeasured := [pair for pair in pairs if not spreads[pair].error]:
        repeats = [_of_rows(list(repeat)) for repeat in zip(*models, strict=True)]
        for pair in unmeasured:
            spreads[pair] = retraining.over_pooled_folds([own[pair] for own in repeats], folds.per_repeat)
    return means, spreads


def _as_cross_validated(evidence: Evidence, folds: Folds) -> Evidence:
    """The rows are not independent, since each helped to train the models that answered the others."""
    overlap = retraining.overlap(folds.per_repeat)
    most_cases = evidence.most_cases and evidence.most_cases / overlap
    return replace(evidence, exact=None, cases=evidence.cases / overlap, most_cases=most_cases)
