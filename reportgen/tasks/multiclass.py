"""Multiclass classification: three or more classes, with a score for each, or only the confidence in the prediction."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar

from reportgen.arrays import Codes, Floats
from reportgen.formatting import counted
from reportgen.results.records import Estimate, TaskName
from reportgen.tasks.task import Forecast, PerClass, Task

if TYPE_CHECKING:
    from reportgen.tasks.summaries import TaskSummary
    from reportgen.testset import Run


class Multiclass(Task, frozen=True):
    """The task of choosing one of several classes, none of which is the positive one."""

    name: ClassVar[TaskName] = "multiclass"
    family = "multiclass"

    has_positive_class = False
    has_roc_point = False
    has_cut_offs = False

    curves_suffix = ", averaged over classes"
    stated_axis = "Confidence in the answer"
    observed_axis = "Share really right"
    bands_of = "confidence in the model’s first choice"
    mcnemar_metrics = "accuracy and top-k accuracy"

    @property
    def positive_name(self) -> None:
        return None

    @property
    def scope(self) -> str:
        return counted(len(self.classes), "class")

    def cell_name(self, actual: int, predicted: int) -> tuple[str, ...]:
        return ()

    @staticmethod
    def allows(classes: list[str], positive: str | None) -> bool:
        return positive is None

    @property
    def summary_class(self) -> "type[TaskSummary]":
        from reportgen.tasks.summaries import MulticlassSummary

        return MulticlassSummary

    def rates(self, key: str, estimates: Mapping[str, Estimate], per_class: PerClass) -> list[float | None]:
        return per_class.get(key, [])

    def forecast(self, model: "Run", actual: Codes) -> Forecast | None:
        from reportgen.testset import top_choice

        if model.confidence is not None and model.labels is not None:
            return Forecast("top_label", model.confidence, 0, model.labels == actual)
        if model.scores is None or not model.is_probability:
            return None
        choice, confidence = top_choice(model.scores)
        return Forecast("top_label", confidence, 0, choice == actual)

    def scores_by_class(self, scores: Floats) -> Iterable[tuple[int, Floats]]:
        return enumerate(scores)

    def shown_score(self, model: "Run") -> Floats | None:
        return model.confidence if model.scores is None else model.scores.max(axis=0)

    def confidence(self, shown: Floats, labels: Codes) -> Floats:
        return shown
