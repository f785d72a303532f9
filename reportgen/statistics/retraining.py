"""Spreads that allow for training again: over several runs on one test set, and over folds."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, RowValues
from reportgen.statistics.design import NOISE, Spread
from reportgen.statistics.evidence import Evidence, Unseen


def mean(values: Sequence[float]) -> float:
    """Equal values give exactly that value."""
    return values[0] + math.fsum(value - values[0] for value in values) / len(values)


def averaged(runs: Sequence[Evidence]) -> Evidence:
    """The mean of several runs on the same rows. No exact method holds for it."""
    if len(runs) == 1:
        return runs[0]
    of_unseen = [run.unseen for run in runs if run.unseen]

    least = [run.least_interval for run in runs if run.least_interval]

    def pulls() -> RowValues:
        first, *others = (run.pulls() for run in runs)
        return lambda rows: sum((own(rows) for own in others), first(rows)) / len(runs)

    def unseen() -> Unseen:
        found = [own() for own in of_unseen]
        own_way, rivals_way = np.mean([(own.own_way, own.rivals_way) for own in found], axis=0).tolist()
        return Unseen(tuple(own_way), tuple(rivals_way))

    return Evidence(
        mean([run.value for run in runs]),
        runs[0].design,
        pulls,
        mean([run.cases for run in runs]),
        unseen=unseen if of_unseen else None,
        most_cases=mean([run.most_cases or 0 for run in runs]) or None,
        least_interval=(mean([low for low, _ in least]), mean([high for _, high in least])) if least else None,
        scale=runs[0].scale,
        drift=mean([run.drift for run in runs]),
    )


def over_runs(of_rows: Spread, *models: Sequence[float]) -> Spread:
    """Adds how the runs' values vary, for one model or the difference between two.

    A model with one run is taken to vary as much as the other. Runs are never paired: a seed's number means nothing
    to another model.
    """
    repeated = [(_variance(values), len(values)) for values in models if len(values) > 1]
    training = sum(variance / runs for variance, runs in repeated)
    if not training:
        return of_rows
    if len(repeated) < len(models):
        ((variance, runs),) = repeated
        training, freedom = training + variance, runs - 1.0
    else:
        welch = training**2 / sum((variance / runs) ** 2 / (runs - 1) for variance, runs in repeated)
        freedom = min(welch, len(models) * (min(runs for _, runs in repeated) - 1))
    total = of_rows.error**2 + training
    return Spread(math.sqrt(total), total / (of_rows.error**2 / of_rows.freedom + training / freedom), training)


def overlap(folds: float) -> float:
    """How many times the variance grows because the folds' training sets overlap (Nadeau and Bengio)."""
    return 1 + folds / (folds - 1)


def over_folds(values: Floats, folds: float) -> Spread:
    """From the value in every fold of every repeat. Repeats test the same cases, so they do not narrow it."""
    return _overlapping(_variance(values) / folds, len(values) - 1, folds)


def over_pooled_folds(repeats: Sequence[Spread], folds: float) -> Spread:
    """From the spread of each repeat's rows, taken as one sample."""
    return _overlapping(mean([own.error**2 for own in repeats]), mean([own.freedom for own in repeats]), folds)


def _overlapping(variance: float, freedom: float, folds: float) -> Spread:
    total = variance * overlap(folds)
    return Spread(math.sqrt(total), freedom, total - variance)


def _variance(values: Sequence[float] | Floats) -> float:
    variance = float(np.var(values, ddof=1))
    return variance if variance > NOISE**2 else 0.0
