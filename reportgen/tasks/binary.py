"""Binary classification: two classes, of which one is positive, and one score for each row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from reportgen.arrays import Codes, Floats
from reportgen.results.records import Estimate
from reportgen.tasks.task import Forecast, PerClass, Task

if TYPE_CHECKING:
    from reportgen.tasks.summaries import TaskSummary
    from reportgen.testset import Run

# By whether the actual and the predicted class are the positive one.
CELL_NAMES = {
    (True, True): ("true positive",),
    (False, False): ("true negative",),
    (False, True): ("false positive", "(type I error)"),
    (True, False): ("false negative", "(type II error)"),
}


class Binary(Task, frozen=True):
    """The task of telling a positive class from a negative one."""

    name = family = "binary"

    has_positive_class = True
    has_roc_point = True
    has_cut_offs = True

    class_rate_keys = ()  # recall and specificity are overall metrics here
    secondary_metrics = ()

    curves_suffix = ""
    stated_axis = "Stated probability"
    observed_axis = "Share really positive"
    bands_of = "stated probability"
    mcnemar_metrics = "accuracy, recall and specificity"

    @property
    def positive_name(self) -> str:
        return self.classes[self.positive]

    @property
    def scope(self) -> str:
        return f"positive class: {self.positive_name}"

    def cell_name(self, actual: int, predicted: int) -> tuple[str, ...]:
        if predicted >= len(self.classes):
            return ()
        return CELL_NAMES[actual == self.positive, predicted == self.positive]

    @staticmethod
    def allows(classes: list[str], positive: str | None) -> bool:
        return len(classes) == 2 and positive in classes

    @property
    def classes_of_interest(self) -> list[int]:
        return [self.positive]

    @property
    def recall_metrics(self) -> dict[str, int]:
        return {"recall": self.positive, "specificity": 1 - self.positive}

    def class_metric_key(self, code: int) -> str:
        return "recall" if code == self.positive else "specificity"

    def keys_covering(self, code: int) -> set[str]:
        error_rate = "false_negative_rate" if code == self.positive else "false_positive_rate"
        aliases = {self.class_metric_key(code), error_rate, f"specificity[{self.classes[1 - code]}]"}
        return super().keys_covering(code) | aliases

    def positive_count(self, class_counts: Sequence[float] | Floats) -> float:
        return float(class_counts[self.positive])

    def compares_each_class(self, has_baseline: bool) -> bool:
        return False  # the trade-offs say this already

    @property
    def summary_class(self) -> "type[TaskSummary]":
        from reportgen.tasks.summaries import BinarySummary

        return BinarySummary

    def rates(self, key: str, estimates: Mapping[str, Estimate], per_class: PerClass) -> list[float | None]:
        return [estimates[key].value]

    def forecast(self, model: "Run", actual: Codes) -> Forecast | None:
        if model.scores is None or not model.is_probability:
            return None
        return Forecast("positive", model.scores, model.offset, actual == self.positive)

    def scores_by_class(self, scores: Floats) -> Iterable[tuple[int, Floats]]:
        return [(self.positive, scores)]

    def shown_score(self, model: "Run") -> Floats | None:
        if model.scores is not None and model.offset:
            return (model.scores + model.offset).round(15)
        return model.scores

    def confidence(self, shown: Floats, labels: Codes) -> Floats:
        return np.where(labels == self.positive, shown, 1 - shown)
