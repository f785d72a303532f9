"""What differs between tasks. The rest of the code asks a `Task`, and never which one it has."""

from typing import TYPE_CHECKING

from reportgen.results.records import Results, TaskName
from reportgen.tasks.binary import Binary
from reportgen.tasks.multiclass import Multiclass
from reportgen.tasks.task import Task

if TYPE_CHECKING:
    from reportgen.testset import TestSet

TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Binary, Multiclass)}


def task_to_measure(test_set: "TestSet") -> Task:
    return TASKS[test_set.task](test_set.classes, test_set.positive or 0)


def task_of(results: Results) -> Task:
    positive = 0 if results.positive is None else results.classes.index(results.positive)
    return TASKS[results.task](results.classes, positive)
