"""Ordinal classification: classes in an order, each one step from the next, so that a near miss beats a wild one."""

import itertools
import re
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.formatting import counted
from reportgen.metrics.catalogue import Metric
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.task import ErrorIndicators, Task

if TYPE_CHECKING:
    from reportgen.metrics.contingency_table import Predictions


class Ordinal(Multiclass, frozen=True):
    """A multiclass task whose classes are ordered, so that a mistake has a size and a direction."""

    name = "ordinal"
    format = 2

    has_order = True
    mistake = "steps"
    mcnemar_metrics = "the shares of cases"
    key_metrics = ("quadratic_kappa", "mae", "accuracy", "within_one_step", "too_high", "too_low")
    secondary_metrics = ("quadratic_kappa", "mae")

    @property
    def scope(self) -> str:
        return counted(len(self.classes), "ordered class")

    def compares_each_class(self, has_baseline: bool) -> bool:
        return False  # recall would ignore how near a miss is

    def default_metric_keys(self, dominant_class: int | None, has_labels: bool) -> list[str]:
        return ["quadratic_kappa", "mae", "auc"]

    def chance_baselines(self, class_totals: Floats, total: float) -> dict[str, float]:
        return super().chance_baselines(class_totals, total) | {"quadratic_kappa": 0.0}

    def size_of_mistakes(self, actual: Codes, labels: Codes) -> Codes:
        steps: Codes = np.abs(labels.astype(np.int32) - actual)
        return steps

    def loss(self, actual: Codes, labels: Codes) -> Floats:
        return self.size_of_mistakes(actual, labels) / (len(self.classes) - 1)

    def error_indicators(self, predictions: "Predictions") -> ErrorIndicators:
        """Return whether each cell's prediction is at least 1, 2, … steps too high, and likewise too low."""
        steps, distances = predictions.steps[:, None], np.arange(1, len(self.classes))
        return np.hstack([steps >= distances, steps <= -distances])

    def worst_predictions(self, actual: Codes, metric: Metric) -> Codes:
        """Return the end of the scale that is worst for each row on this metric, unless the metric is of one class."""
        if metric.class_code is not None:
            return super().worst_predictions(actual, metric)
        top = len(self.classes) - 1
        is_top = {"too_high": actual >= 0, "too_low": actual < 0}.get(metric.key, actual < top / 2)
        return np.where(is_top, top, 0)


def as_ordinal(task: Task) -> Ordinal | None:
    """Return a multiclass task as an ordinal one, if its classes are consecutive integers and so look like grades."""
    if task.name != Multiclass.name or not all(re.fullmatch(r"-?[0-9]{1,9}", name) for name in task.classes):
        return None
    steps = {int(b) - int(a) for a, b in itertools.pairwise(task.classes)}
    return Ordinal(task.classes, task.positive) if steps in ({1}, {-1}) else None
