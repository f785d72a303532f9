"""Which changes from the baseline are clear drops, given how many were looked at."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.measure.folds import FEWEST_OF_A_CLASS
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.measures import OfRanking
from reportgen.results.records import SIGNIFICANCE
from reportgen.statistics.differences import Difference, holm

K = TypeVar("K")


def truth_allows(measurements: Measurements, key: str) -> bool:
    """Whether these rows hold the classes that the metric needs, so that a perfect model would have a real figure."""
    metric, totals = measurements.metrics[key], measurements.class_totals
    if not metric.is_of_labels:
        return bool(measurements.values(key))
    if metric.range[0] < 0 and np.count_nonzero(totals) < 2:  # a correlation, which is then 0 only by convention
        return False
    return not np.isnan(metric.of_answers(measurements.cells.answered(measurements.cells.actual)))


def can_show_a_drop(measurements: Measurements, key: str) -> bool:
    """Of a slice. On a handful of positive cases, the jackknife is too sure of a change in average precision."""
    measure, task = measurements.metrics[key].measure, measurements.task
    is_fragile = isinstance(measure, OfRanking) and measure.rests_on_positives
    positives = task.positive_count(measurements.cells.ungrouped_class_sizes) if is_fragile else None
    has_too_few = positives is not None and round(positives, 6) < FEWEST_OF_A_CLASS
    return truth_allows(measurements, key) and not has_too_few


def changes_from(baseline: str | None, measurements: Measurements, key: str) -> dict[str, Difference]:
    """In a slice: each model minus the baseline, where both have a figure."""
    judged = measurements.values(key)
    if baseline is None or baseline not in judged or not can_show_a_drop(measurements, key):
        return {}
    return {name: measurements.difference(key, name, baseline) for name in judged if name != baseline}


def clear_drops(changes: Mapping[K, Difference], metric: Metric, families: int = 1) -> set[K]:
    """By Holm's method. `families` is the number of such sets of changes that are tested apart."""
    adjusted = holm([change.p for change in changes.values()])
    real = (name for name, p in zip(changes, adjusted, strict=True) if p * families < SIGNIFICANCE)
    return {name for name in real if metric.is_gain(-changes[name].value)}
