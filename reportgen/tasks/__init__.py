"""The kinds of classification task: binary, multiclass, ordinal and multi-label.

All that differs between them is here. The rest of the code asks a `Task`, and never which one it has.
"""

from typing import TYPE_CHECKING

from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import metrics_among
from reportgen.results.records import Figures, TaskName
from reportgen.tasks.binary import Binary
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.multilabel import MultiLabel
from reportgen.tasks.ordinal import Ordinal
from reportgen.tasks.task import Task

if TYPE_CHECKING:
    from reportgen.testset import TestSet

TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Binary, Multiclass, Ordinal, MultiLabel)}


def task_to_measure(test_set: "TestSet") -> Task:
    """Return the task of a test set that was just read, which is able to compute metrics on it."""
    return TASKS[test_set.task].from_test_set(test_set)


def task_of(results: Figures) -> Task:
    """Return the task of a report's results, which may have been saved and so have no rows."""
    positive = 0 if results.positive is None else results.classes.index(results.positive)
    return TASKS[results.task](results.classes, positive)


def metrics_of(results: Figures) -> dict[str, Metric]:
    """Return the report's metrics by key. One saved by an earlier release may lack some of today's."""
    keys = results.models[0].metrics
    metrics = task_of(results).metrics(results.cost) | metrics_among(keys, results.task, results.classes)
    return {key: metric for key, metric in metrics.items() if key in keys}
