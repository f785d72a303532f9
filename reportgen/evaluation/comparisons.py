"""Comparisons between models: the deciding metric, every pair on every metric, and drops from the baseline.

Last come the case-by-case checks that need no statistics: that nothing changed, or that nothing got worse.
"""

import itertools
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats, blocks, dot
from reportgen.errors import InputError
from reportgen.evaluation.cross_validation import MIN_CLASS_SIZE
from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.formatting import TIE_TOLERANCE, listing
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.measures import RankingMeasure
from reportgen.results.base import SIGNIFICANCE, as_count
from reportgen.results.records import Comparison, Disagreement
from reportgen.statistics.across_reports import comparison_record
from reportgen.statistics.differences import Difference, holm, with_planned_claims
from reportgen.tasks.task import Task

DOMINANT_SHARE = 0.8  # with one class this common, accuracy mostly measures that class
FLOAT_NOISE = 1e-6  # relative; covers scores that went through float32

K = TypeVar("K")


def deciding_metric(chosen: str | None, measurements: Measurements, usual_totals: Floats | None = None) -> Metric:
    """Return the metric that decides. The default depends on the truth, the files and the costs, never on who wins."""
    models = [model.model_runs for model in measurements.models.values()]
    if chosen:
        if not measurements.values(chosen):
            reason = measurements.models[models[0].name].estimates[chosen].reason
            raise InputError(f"--metric: {chosen} is undefined here, because {reason}. Choose another metric.")
        return measurements.metrics[chosen]
    totals, task = measurements.class_totals if usual_totals is None else usual_totals, measurements.task
    has_labels = all(run.labels_given for model in models for run in model.runs)
    dominant_class = int(totals.argmax()) if totals.max() >= (DOMINANT_SHARE - TIE_TOLERANCE) * totals.sum() else None
    preferred = task.default_metric_keys(dominant_class, has_labels)
    if task.is_single_class(totals):
        preferred.insert(0, "accuracy")
    if "cost" in measurements.metrics:
        preferred.insert(0, "cost")
    for key in preferred:
        if len(measurements.values(key)) == len(models):
            return measurements.metrics[key]
    unlabelled = listing([model.name for model in models if not model.labels])
    raise InputError(
        f"No metric can be computed for every model: {unlabelled} has only raw scores, which predict no label. "
        "Give a cut-off with --threshold."
    )


def compare_pairs(measurements: Measurements, deciding: str, baseline: str | None) -> list[Comparison]:
    """Compare each pair on each metric. Those that do not decide are also adjusted for the number of metrics."""
    by_metric = {key: _pairs_on(key, measurements) for key in measurements.metrics}
    leader = next(iter(measurements.values(deciding)))
    planned = {_test_identity(pair): pair for pair in with_planned_claims(by_metric[deciding], leader, baseline)}
    pairs = list(itertools.chain(*by_metric.values()))
    others = {test: pair.p for pair in pairs if (test := _test_identity(pair)) not in planned}
    across_metrics = dict(zip(others, holm(list(others.values())), strict=True))

    def adjusted(pair: Comparison) -> Comparison:
        if claim := planned.get(_test_identity(pair)):
            return replace(pair, rank_verified=claim.rank_verified, p_against_baseline=claim.p_against_baseline)
        return replace(pair, p_across_metrics=across_metrics[_test_identity(pair)])

    return [adjusted(pair) for pair in pairs]


def _pairs_on(key: str, measurements: Measurements) -> list[Comparison]:
    """Compare each pair of models on one metric, with Holm's correction for the number of pairs."""
    judged = measurements.values(key)
    pairs = itertools.combinations([name for name in measurements.models if name in judged], 2)
    differences = {pair: measurements.difference(key, *pair) for pair in pairs}
    adjusted = holm([difference.p for difference in differences.values()])
    return [comparison_record(*pair, key, differences[pair], p) for pair, p in zip(differences, adjusted, strict=True)]


def _test_identity(pair: Comparison) -> tuple[str, str, str]:
    """Identify a test. Metrics that mirror each other, as accuracy and error rate do, are one and count once."""
    return pair.a, pair.b, f"{abs(pair.difference):.6e} {pair.p:.6e}"


def disagreements(measurements: Measurements) -> list[Disagreement]:
    """Count, for each pair of models with answers on the same rows, the cases that only one of them gets right."""
    pairs = itertools.combinations(measurements.models.values(), 2)
    return [_disagreement(a, b) for a, b in pairs if a.predictions and b.predictions and a.truth is b.truth]


def _disagreement(a: MeasuredModel, b: MeasuredModel) -> Disagreement:
    # Among runs, a case counts by how much larger a share of them gets it right.
    lead, mass = a.share_right - b.share_right, a.truth.cells.design.mass
    gains = np.maximum(lead, 0), np.maximum(-lead, 0)
    only_a, only_b = (float(gain.sum()) if mass is None else dot(gain, mass) for gain in gains)
    return Disagreement(a.name, b.name, as_count(only_a), as_count(only_b))


def has_classes_for(measurements: Measurements, key: str) -> bool:
    """Return whether these rows hold the classes that the metric needs, so that a perfect model has a value."""
    metric, totals = measurements.metrics[key], measurements.class_totals
    if not metric.is_of_labels:
        return bool(measurements.values(key))
    if metric.range[0] < 0 and np.count_nonzero(totals) < 2:  # a correlation, which is then 0 only by convention
        return False
    return not np.isnan(metric.from_predictions(measurements.cells.with_predictions(measurements.cells.actual)))


def can_show_a_drop(measurements: Measurements, key: str) -> bool:
    """Return whether a slice holds enough to test a drop in this metric.

    On a handful of positive cases, the jackknife is too sure of a change in average precision.
    """
    measure, task = measurements.metrics[key].measure, measurements.task
    is_fragile = isinstance(measure, RankingMeasure) and measure.rests_on_positives
    positives = task.positive_count(measurements.cells.ungrouped_class_sizes) if is_fragile else None
    has_too_few = positives is not None and round(positives, 6) < MIN_CLASS_SIZE
    return has_classes_for(measurements, key) and not has_too_few


def changes_from_baseline(baseline: str | None, measurements: Measurements, key: str) -> dict[str, Difference]:
    """Return each model minus the baseline in a slice, where both have a value and a drop can be tested."""
    judged = measurements.values(key)
    if baseline is None or baseline not in judged or not can_show_a_drop(measurements, key):
        return {}
    return {name: measurements.difference(key, name, baseline) for name in judged if name != baseline}


def clear_drops(changes: Mapping[K, Difference], metric: Metric, families: int = 1) -> set[K]:
    """Return the keys of the changes that are significant drops after Holm's correction.

    `families` is the number of such sets of changes that are tested apart.
    """
    adjusted = holm([change.p for change in changes.values()])
    significant = (name for name, p in zip(changes, adjusted, strict=True) if p * families < SIGNIFICANCE)
    return {name for name in significant if metric.is_gain(-changes[name].value)}


def is_unchanged(a: MeasuredModel, b: MeasuredModel) -> bool:
    """Return whether two models agree, run for run, in all the labels and scores that both of them hold."""
    if a.truth is not b.truth or len(a.runs) != len(b.runs):
        return False
    labels = list(zip(a.predictions, b.predictions, strict=False))
    if not all(np.array_equal(of_a.predicted, of_b.predicted) for of_a, of_b in labels):
        return False
    scores = list(zip(a.model_runs.scores, b.model_runs.scores, strict=False))
    for run_a, run_b in zip(a.model_runs.runs, b.model_runs.runs, strict=True):
        if run_a.confidence is not None and run_b.confidence is not None:
            scores.append((run_a.confidence, run_b.confidence))
    return bool(labels or scores) and all(itertools.starmap(_are_close, scores))


@np.errstate(over="ignore")  # huge scores of opposite signs are rightly infinitely far apart
def _are_close(a: Floats, b: Floats) -> bool:
    return all(np.allclose(a[..., rows], b[..., rows], FLOAT_NOISE, 0) for rows in blocks(a.shape[-1]))


def no_case_got_worse(task: Task, metric: Metric, model: MeasuredModel, base: MeasuredModel) -> bool:
    """Return whether the model does at least as well as the baseline on every single case.

    Runs are not paired: each case must fare as well over the one model's runs as over the other's.
    """
    if model.truth is not base.truth:
        return False
    if metric.is_of_labels:
        faults, base_faults = (
            sum(task.error_indicators(run).astype(np.int32) for run in each.predictions) for each in (model, base)
        )
        return bool(np.max(faults * len(base.predictions) - base_faults * len(model.predictions)) <= 0)
    new, old = (zip(*map(task.scores_by_class, measured.model_runs.scores), strict=True) for measured in (model, base))
    for after, before in zip(new, old, strict=True):
        sign = np.where(task.holds(model.truth.actual, after[0][0]), 1, -1)
        if not _is_no_lower(*(np.sort([scores * sign for _, scores in runs], axis=0) for runs in (after, before))):
            return False
    return True


@np.errstate(over="ignore")
def _is_no_lower(after: Floats, before: Floats) -> bool:
    """Return whether no quantile of any row's scores fell. Both arrays are sorted runs by rows."""
    pairs = {(step // len(before), step // len(after)) for step in range(len(after) * len(before))}
    return all((after[new] - before[old] >= -FLOAT_NOISE * np.abs(before[old])).all() for new, old in pairs)
