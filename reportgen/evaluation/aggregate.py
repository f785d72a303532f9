"""Curves, per-class scores and cut-offs of a model that was trained several times.

From every run's evidence on one metric to each model's interval and the spread of each difference.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.evaluation.cross_validation import Folds
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.curves import mean_curves
from reportgen.metrics.summary import Truth
from reportgen.results.records import Thresholds
from reportgen.statistics import differences, intervals, retraining
from reportgen.statistics.evidence import Evidence, Undefined
from reportgen.statistics.intervals import Measurement
from reportgen.statistics.sampling_design import SamplingDesign, StandardError
from reportgen.tasks.summaries import Details
from reportgen.tasks.task import Task
from reportgen.testset import ModelRuns

Spreads = dict[tuple[int, int], StandardError]  # of each model under (i, i), and of each difference under (i, j)


class Weighed(Struct, frozen=True):
    figures: dict[str, Measurement | Undefined]
    pair_spreads: dict[frozenset[str], StandardError]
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
        _over_folds(metric, models, [] if is_pooled else by_fold, folds, is_compared)
        if folds
        else _over_runs(metric, models, is_compared)
    )
    spreads = differences.with_drift(spreads, [mean.drift for mean in means], metric.is_of_labels)

    figures: dict[str, Measurement | Undefined] = dict(undefined)
    for place, (name, mean) in enumerate(zip(names, means, strict=True)):
        own = mean if len(names) > 1 and is_compared else replace(mean, pseudo_counts=None)
        figures[name] = intervals.measurement(own, spreads[place, place], metric.range, metric.is_loss)
    pairs = {frozenset((names[a], names[b])): spread for (a, b), spread in spreads.items() if a != b}
    return Weighed(figures, pairs, is_pooled)


def _undefined(runs: list[Evidence | Undefined]) -> Undefined | None:
    """A mean of only the runs that have a value would flatter the model."""
    lacking = [run for run in runs if isinstance(run, Undefined)]
    if 0 < len(lacking) < len(runs):
        return replace(lacking[0], reason=f"{lacking[0].reason} in {len(lacking)} of its {len(runs)} runs")
    return lacking[0] if lacking else None


def _of_rows(models: list[Evidence], is_compared: bool) -> Spreads:
    if is_compared:
        return models[0].design.spreads([model.influence() for model in models])
    return {(a, a): model.design.spreads([model.influence()])[0, 0] for a, model in enumerate(models)}


def _over_runs(metric: Metric, models: list[list[Evidence]], is_compared: bool) -> tuple[list[Evidence], Spreads]:
    means, values = list(map(retraining.averaged, models)), [[run.value for run in runs] for runs in models]
    spreads = _of_rows(means, is_compared)
    for (a, b), of_rows in spreads.items():
        # Where the rows give no measure of their own luck, that of the runs must not pass for all of it.
        if a == b:
            spreads[a, a] = retraining.over_runs(of_rows, values[a])
            if spreads[a, a].error and not of_rows.error:
                means[a] = replace(means[a], most_cases=means[a].cases)
        elif of_rows.error:
            spreads[a, b] = retraining.over_runs(of_rows, values[a], values[b], limits=metric.range)
    return means, spreads


def _over_folds(
    metric: Metric, models: list[list[Evidence]], by_fold: list[list[float]], folds: Folds, is_compared: bool
) -> tuple[list[Evidence], Spreads]:
    """A value is the mean over the folds, or else over the repeats. `by_fold` is empty where folds are too small."""
    means = [_as_cross_validated(retraining.averaged(repeats), folds) for repeats in models]
    if by_fold and not folds.share_a_cut_off(metric):
        means = [replace(mean, value=retraining.mean(values)) for mean, values in zip(means, by_fold, strict=True)]
    repeats, table = [_of_rows(list(repeat), is_compared) for repeat in zip(*models, strict=True)], np.array(by_fold)
    spreads = {}
    for a, b in repeats[0]:
        values = None if not by_fold else table[a] if a == b else table[a] - table[b]
        spreads[a, b] = retraining.over_folds(
            [repeat[a, b] for repeat in repeats], values, folds.per_repeat, folds.overlap
        )
    return means, spreads


def _as_cross_validated(evidence: Evidence, folds: Folds) -> Evidence:
    """The rows are not independent, since each helped to train the models that answered the others."""
    most_cases = evidence.most_cases and evidence.most_cases / folds.overlap
    return replace(evidence, exact=None, cases=evidence.cases / folds.overlap, most_cases=most_cases)


def mean_details(parts: list[Details]) -> Details:
    """Of runs or folds. What one of them lacks, the mean lacks."""
    if len(parts) == 1:
        return parts[0]
    keys = [key for key in parts[0].per_class if all(key in part.per_class for part in parts)]
    per_class = {key: np.mean([part.per_class[key] for part in parts], axis=0) for key in keys}
    curves = [part.curves for part in parts if part.curves]
    return Details(per_class, mean_curves(curves) if len(curves) == len(parts) else None)


def shared_thresholds(task: Task, model: ModelRuns, truth: Truth, metrics: dict[str, Metric]) -> Thresholds | None:
    """One cut-off must serve every run, so their scores are ranked together."""
    if not (task.has_cut_offs and model.has_scores):
        return None
    runs, weight = len(model.runs), truth.design.weight
    is_probability = all(run.is_probability for run in model.runs)
    stacked = replace(model.runs[0], scores=np.concatenate(model.scores), offset=0.0, is_probability=is_probability)
    design = SamplingDesign(truth.design.size * runs, weight=None if weight is None else np.tile(weight, runs))
    rows = Truth(np.tile(truth.actual, runs), design, truth.cells)
    return task.summary(stacked, rows, None, metrics, True).thresholds(runs)
