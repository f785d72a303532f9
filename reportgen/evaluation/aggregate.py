"""Aggregation over a model's runs or folds: its intervals, the standard errors of differences, and mean curves."""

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
from reportgen.tasks.summaries import ScoreDetails
from reportgen.tasks.task import Task
from reportgen.testset import ModelRuns

StandardErrors = dict[tuple[int, int], StandardError]  # of each model under (i, i), and of each difference under (i, j)


class AggregatedMetric(Struct, frozen=True):
    """One metric over all runs or folds: each model's measurement, and the standard error of each difference."""

    figures: dict[str, Measurement | Undefined]
    pair_errors: dict[frozenset[str], StandardError]
    is_pooled: bool = False  # over the folds of a repeat


def aggregate_metric(
    metric: Metric, evidence: dict[str, list[Evidence | Undefined]], folds: Folds | None, is_compared: bool
) -> AggregatedMetric:
    """Combine every run's evidence on one metric into each model's interval and each pair's standard error.

    The pairs of many models are most of the work, so they are left out unless `is_compared`.
    """
    undefined = {name: reason for name, runs in evidence.items() if (reason := _why_undefined(runs))}
    names = [name for name in evidence if name not in undefined]
    if not names:
        return AggregatedMetric(dict(undefined), {})
    models = [[run for run in evidence[name] if isinstance(run, Evidence)] for name in names]
    by_fold = [folds.values(metric.key, name) for name in names] if folds else []
    is_pooled = not all(by_fold)  # for every model or for none, so that their values can be compared
    means, standard_errors = (
        _over_folds(metric, models, [] if is_pooled else by_fold, folds, is_compared)
        if folds
        else _over_runs(metric, models, is_compared)
    )
    standard_errors = differences.with_threshold_error(
        standard_errors, [mean.threshold_error for mean in means], metric.is_of_labels
    )

    figures: dict[str, Measurement | Undefined] = dict(undefined)
    for index, (name, mean) in enumerate(zip(names, means, strict=True)):
        model_evidence = mean if len(names) > 1 and is_compared else replace(mean, pseudo_counts=None)
        figures[name] = intervals.measurement_from(
            model_evidence, standard_errors[index, index], metric.range, metric.is_loss
        )
    pairs = {frozenset((names[a], names[b])): error for (a, b), error in standard_errors.items() if a != b}
    return AggregatedMetric(figures, pairs, is_pooled)


def _why_undefined(runs: list[Evidence | Undefined]) -> Undefined | None:
    """Return why the metric is undefined for a model, which it is if any of its runs lacks a value.

    A mean of only the runs that have a value would flatter the model.
    """
    lacking = [run for run in runs if isinstance(run, Undefined)]
    if 0 < len(lacking) < len(runs):
        return replace(lacking[0], reason=f"{lacking[0].reason} in {len(lacking)} of its {len(runs)} runs")
    return lacking[0] if lacking else None


def _row_errors(models: list[Evidence], is_compared: bool) -> StandardErrors:
    """Return the standard errors that come from the sampling of rows alone, from the influence values."""
    if is_compared:
        return models[0].design.standard_errors([model.influence() for model in models])
    return {(a, a): model.design.standard_errors([model.influence()])[0, 0] for a, model in enumerate(models)}


def _over_runs(
    metric: Metric, models: list[list[Evidence]], is_compared: bool
) -> tuple[list[Evidence], StandardErrors]:
    """Return each model's mean evidence, and standard errors that include the variance between training runs."""
    means, values = list(map(retraining.mean_evidence, models)), [[run.value for run in runs] for runs in models]
    standard_errors = _row_errors(means, is_compared)
    for (a, b), row_error in standard_errors.items():
        # Where the rows give no sampling error, that of the runs must not pass for all of it.
        if a == b:
            standard_errors[a, a] = retraining.with_training_variance(row_error, values[a])
            if standard_errors[a, a].error and not row_error.error:
                means[a] = replace(means[a], max_cases=means[a].cases)
        elif row_error.error:
            standard_errors[a, b] = retraining.with_training_variance(
                row_error, values[a], values[b], limits=metric.range
            )
    return means, standard_errors


def _over_folds(
    metric: Metric, models: list[list[Evidence]], by_fold: list[list[float]], folds: Folds, is_compared: bool
) -> tuple[list[Evidence], StandardErrors]:
    """Return each model's mean evidence under cross-validation, and standard errors that allow for the folds.

    A value is the mean over the folds, or else over the repeats. `by_fold` is empty where folds are too small.
    """
    means = [_as_cross_validated(retraining.mean_evidence(repeats), folds) for repeats in models]
    if by_fold and not folds.share_a_cut_off(metric):
        means = [replace(mean, value=retraining.mean(values)) for mean, values in zip(means, by_fold, strict=True)]
    repeats, table = [_row_errors(list(repeat), is_compared) for repeat in zip(*models, strict=True)], np.array(by_fold)
    standard_errors = {}
    for a, b in repeats[0]:
        values = None if not by_fold else table[a] if a == b else table[a] - table[b]
        standard_errors[a, b] = retraining.cross_validation_error(
            [repeat[a, b] for repeat in repeats], values, folds.per_repeat, folds.variance_inflation
        )
    return means, standard_errors


def _as_cross_validated(evidence: Evidence, folds: Folds) -> Evidence:
    """Return the evidence with fewer effective cases, and no exact interval.

    The rows are not independent, since each helped to train the models that answered the others.
    """
    most_cases = evidence.max_cases and evidence.max_cases / folds.variance_inflation
    return replace(evidence, exact=None, cases=evidence.cases / folds.variance_inflation, max_cases=most_cases)


def mean_details(parts: list[ScoreDetails]) -> ScoreDetails:
    """Return the mean per-class scores and curves of some runs or folds. What one of them lacks, the mean lacks."""
    if len(parts) == 1:
        return parts[0]
    keys = [key for key in parts[0].per_class if all(key in part.per_class for part in parts)]
    per_class = {key: np.mean([part.per_class[key] for part in parts], axis=0) for key in keys}
    curves = [part.curves for part in parts if part.curves]
    return ScoreDetails(per_class, mean_curves(curves) if len(curves) == len(parts) else None)


def shared_thresholds(task: Task, model: ModelRuns, truth: Truth, metrics: dict[str, Metric]) -> Thresholds | None:
    """Return one table of thresholds for all of a model's runs, or None where thresholds do not apply.

    One cut-off must serve every run, so their scores are ranked together.
    """
    if not (task.has_cut_offs and model.has_scores):
        return None
    runs, weight = len(model.runs), truth.design.weight
    is_probability = all(run.is_probability for run in model.runs)
    stacked = replace(model.runs[0], scores=np.concatenate(model.scores), offset=0.0, is_probability=is_probability)
    design = SamplingDesign(truth.design.size * runs, weight=None if weight is None else np.tile(weight, runs))
    rows = Truth(np.tile(truth.actual, runs), design, truth.cells)
    return task.summary_class(stacked, rows, None, metrics, True).thresholds(runs)
