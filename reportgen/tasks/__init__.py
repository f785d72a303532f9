"""What differs between tasks. The rest of the code asks a `Task`, and never which one it has."""

from typing import TYPE_CHECKING

from reportgen.results.records import Results, TaskName
from reportgen.tasks.binary import Binary
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.multilabel import MultiLabel
from reportgen.tasks.ordinal import Ordinal
from reportgen.tasks.task import Task

if TYPE_CHECKING:
    from reportgen.testset import TestSet

TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Binary, Multiclass, Ordinal, MultiLabel)}


def task_to_measure(test_set: "TestSet") -> Task:
    return TASKS[test_set.task].of(test_set)


def task_of(results: Results) -> Task:
    positive = 0 if results.positive is None else results.classes.index(results.positive)
    return TASKS[results.task](results.classes, positive)
