"""Case-by-case checks that need no statistics: nothing changed, or nothing got worse."""

import itertools

import numpy as np

from reportgen.analysis.measure.evaluation import Measured
from reportgen.arrays import Floats, blocks
from reportgen.metrics.catalogue import Metric
from reportgen.tasks.task import Task

FLOAT_NOISE = 1e-6  # relative; covers scores that went through float32


def is_unchanged(a: Measured, b: Measured) -> bool:
    """Whether the two agree, run for run, in all that both of them hold."""
    if a.truth is not b.truth or len(a.runs) != len(b.runs):
        return False
    labels = list(zip(a.answers, b.answers, strict=False))
    if not all(np.array_equal(own.predicted, other.predicted) for own, other in labels):
        return False
    scores = list(zip(a.entrant.scores, b.entrant.scores, strict=False))
    for own, other in zip(a.entrant.runs, b.entrant.runs, strict=True):
        if own.confidence is not None and other.confidence is not None:
            scores.append((own.confidence, other.confidence))
    return bool(labels or scores) and all(itertools.starmap(_are_close, scores))


@np.errstate(over="ignore")  # huge scores of opposite signs are rightly infinitely far apart
def _are_close(a: Floats, b: Floats) -> bool:
    return all(np.allclose(a[..., rows], b[..., rows], FLOAT_NOISE, 0) for rows in blocks(a.shape[-1]))


def no_case_got_worse(task: Task, metric: Metric, model: Measured, base: Measured) -> bool:
    """Runs are not paired: each case must fare as well over the one model's runs as over the other's."""
    if model.truth is not base.truth:
        return False
    if metric.is_of_labels:
        own, other = (sum(task.faults(run).astype(np.int32) for run in each.answers) for each in (model, base))
        return bool(np.max(own * len(base.answers) - other * len(model.answers)) <= 0)
    new, old = (zip(*map(task.scores_by_class, own.entrant.scores), strict=True) for own in (model, base))
    for after, before in zip(new, old, strict=True):
        sign = np.where(task.holds(model.truth.actual, after[0][0]), 1, -1)
        if not _is_no_lower(*(np.sort([scores * sign for _, scores in runs], axis=0) for runs in (after, before))):
            return False
    return True


@np.errstate(over="ignore")
def _is_no_lower(after: Floats, before: Floats) -> bool:
    """For sorted runs by rows, whether no quantile of any row fell."""
    pairs = {(step // len(before), step // len(after)) for step in range(len(after) * len(before))}
    return all((after[new] - before[old] >= -FLOAT_NOISE * np.abs(before[old])).all() for new, old in pairs)
