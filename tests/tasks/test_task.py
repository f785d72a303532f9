"""What each task answers about its classes, and that the report has words for every task."""

import pytest

from reportgen.report.mistakes import MISTAKES_BY_TASK
from reportgen.report.task_wording import WORDINGS
from reportgen.tasks import TASKS
from reportgen.tasks.ordinal import as_ordinal


def test_every_task_has_its_wording():
    assert WORDINGS.keys() == MISTAKES_BY_TASK.keys() == TASKS.keys()


@pytest.mark.parametrize("positive", [0, 1])
def test_the_negative_class_is_judged_by_specificity(positive):
    task, negative = TASKS["binary"](["a", "b"], positive), 1 - positive
    assert task.recall_metrics == {task.class_metric_key(code): code for code in (0, 1)}
    assert task.class_metric_key(negative) == "specificity"
    assert task.classes_of_interest == [positive]
    assert task.positive_count([3, 5]) == [3, 5][positive]
    by_name = {f"recall[{'ab'[negative]}]", f"specificity[{'ab'[positive]}]"}
    assert task.keys_covering(negative) == {"specificity", "false_positive_rate"} | by_name


@pytest.mark.parametrize("name", TASKS)
def test_one_class_leaves_nothing_to_tell_apart_but_one_label_does(name):
    task = TASKS[name](["a", "b"], 0)
    assert task.is_single_class([4, 0]) == (name != "multilabel")
    assert not task.is_single_class([4, 1])


@pytest.mark.parametrize(
    ("name", "classes", "looks_ordered"),
    [
        ("multiclass", "123", True),
        ("multiclass", "321", True),
        ("multiclass", "124", False),
        ("multiclass", "abc", False),
        ("binary", "01", False),
        ("ordinal", "123", False),
        ("multilabel", "123", False),
    ],
)
def test_only_consecutive_integer_classes_look_like_grades(name, classes, looks_ordered):
    assert (as_ordinal(TASKS[name](list(classes), 0)) is not None) == looks_ordered
