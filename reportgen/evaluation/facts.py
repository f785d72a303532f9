"""Facts, such as latency, size and price: each model's value over its cases, its runs, or the sets of a suite."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.results.records import Fact, Results
from reportgen.testset import Sample

EVERY_ROW = slice(None)


def facts_in(samples: Sequence[Sample]) -> list[Fact]:
    """Return the facts that some model has on these rows, in the order in which they were given."""
    runs = [run for sample in samples for run in sample.runs]
    return [
        Fact(name, is_measured=any(isinstance(run.facts[name], np.ndarray) for run in runs))
        for name in runs[0].facts
        if not all(np.isnan(run.facts[name]).all() for run in runs)
    ]


def model_facts(samples: Sequence[Sample], model: str, rows: Codes | slice = EVERY_ROW) -> dict[str, float]:
    """Return a model's facts by name. That of a column is the mean of its runs' means over these rows."""
    by_run: dict[str, list[float]] = {}
    for sample in samples:
        for run in (run for run in sample.runs if run.name == model):
            for name, values in run.facts.items():
                if not math.isnan(mean := _mean_over_cases(values, sample, rows)):
                    by_run.setdefault(name, []).append(mean)
    return {name: statistics.mean(means) for name, means in by_run.items()}


def _mean_over_cases(values: float | Floats, sample: Sample, rows: Codes | slice) -> float:
    """Return the mean by count and weight of the values that are not blank, or NaN if there is none."""
    if not isinstance(values, np.ndarray):
        return values
    values = values[rows]
    mass = (~np.isnan(values)).astype(float)
    for factor in (sample.count, sample.weight):
        mass *= 1 if factor is None else np.nan_to_num(factor[rows])
    return float(np.nansum(values * mass) / total) if (total := mass.sum()) else math.nan


def facts_over_sets(reports: Sequence[Results]) -> list[Fact]:
    """Return the facts of a suite, in the order of its reports."""
    facts = [fact for report in reports for fact in report.facts]
    measured = {fact.name for fact in facts if fact.is_measured}
    return [Fact(name, name in measured) for name in dict.fromkeys(fact.name for fact in facts)]


def mean_over_sets(reports: Sequence[Results], model: str) -> dict[str, float]:
    """Return a model's mean of each fact over the sets that have that fact.

    It lacks the fact if it does in any of those sets, since means over different sets cannot be compared.
    """
    by_set: dict[str, list[float]] = {}
    for report in reports:
        for fact in report.facts:
            by_set.setdefault(fact.name, []).append(report.model(model).facts.get(fact.name, math.nan))
    return {name: statistics.mean(values) for name, values in by_set.items() if not any(map(math.isnan, values))}
