"""Curves, per-class scores and cut-offs of a model that was trained several times."""

import numpy as np
from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.metrics.curves import mean_curves
from reportgen.metrics.summary import Truth
from reportgen.results.records import Thresholds
from reportgen.statistics.design import Design
from reportgen.tasks.task import Task
from reportgen.tasks.task_summary import Details
from reportgen.testset import Entrant


def mean_details(parts: list[Details]) -> Details:
    """Of runs or folds. What one of them lacks, the mean lacks."""
    if len(parts) == 1:
        return parts[0]
    keys = [key for key in parts[0].per_class if all(key in part.per_class for part in parts)]
    per_class = {key: np.mean([part.per_class[key] for part in parts], axis=0) for key in keys}
    curves = [part.curves for part in parts if part.curves]
    return Details(per_class, mean_curves(curves) if len(curves) == len(parts) else None)


def shared_thresholds(task: Task, model: Entrant, truth: Truth, metrics: dict[str, Metric]) -> Thresholds | None:
    """One cut-off must serve every run, so their scores are ranked together."""
    if not (task.has_cut_offs and model.has_scores):
        return None
    runs, weight = len(model.runs), truth.design.weight
    is_probability = all(run.is_probability for run in model.runs)
    stacked = replace(model.runs[0], scores=np.concatenate(model.scores), offset=0.0, is_probability=is_probability)
    design = Design(truth.design.size * runs, weight=None if weight is None else np.tile(weight, runs))
    rows = Truth(np.tile(truth.actual, runs), design, truth.cells)
    return task.summary(stacked, rows, None, metrics, True).thresholds(runs)
