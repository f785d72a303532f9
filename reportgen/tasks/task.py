"""The base class of the tasks, which lists all that can differ between them.

Showing a saved report needs a task's words and none of its arithmetic, which is therefore imported late.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, rows_by_code
from reportgen.formatting import counted, listing
from reportgen.metrics.catalogue import CATALOGUE, Metric, metrics_for
from reportgen.results.base import MistakeKind
from reportgen.results.records import CalibrationTarget, Estimate, TaskName

if TYPE_CHECKING:
    from reportgen.metrics.contingency_table import Cells, Predictions
    from reportgen.statistics.sampling_design import SamplingDesign
    from reportgen.tasks.summaries import TaskSummary
    from reportgen.testset import Run, Sample, TestSet

PerClass = Mapping[str, list[float | None]]
CodedText = tuple[Codes, list[str]]  # codes and their texts
ErrorIndicators = Any  # true or false, in a NumPy array or a sparse one


class Forecast(Struct, frozen=True):
    """For each row, the probability that a model stated (score + offset), and whether the thing came true."""

    event: CalibrationTarget
    scores: Floats
    offset: float
    came_true: Mask


class Task(Struct, frozen=True):
    """A kind of classification problem: its classes, metrics and wording, and what its labels and scores mean."""

    classes: list[str]
    positive: int  # the class that confusion counts call `pos`; 0 where no class is positive

    name: ClassVar[TaskName]
    family: ClassVar[TaskName]  # reports of one family can follow one another in a trend
    format: ClassVar[int] = 1  # the first that can hold its report

    # What a report of this task can hold.
    has_positive_class: ClassVar[bool]  # so each cell of a matrix has a name, and recall is about one class
    has_roc_point: ClassVar[bool]  # labels alone are worth a ROC chart
    has_cut_offs: ClassVar[bool]
    has_order: ClassVar[bool] = False  # so a mistake has a size and a direction
    has_one_matrix: ClassVar[bool] = True  # and not one for each class

    key_metrics: ClassVar[tuple[str, ...]] = ("accuracy", "precision", "recall", "f1", "auc", "cost")  # on page one
    mistake: ClassVar[MistakeKind] = "mistakes"  # what `loss` measures
    class_key: ClassVar[str] = "recall"  # the metric by which one class is said to gain or lose
    class_rate_keys: ClassVar[tuple[str, ...]] = ("recall",)  # monitored for each class, besides the overall metrics
    secondary_metrics: ClassVar[tuple[str, ...]] = ("f1", "accuracy")  # one is charted where there is no ROC chart

    # Its words, for charts and templates.
    noun: ClassVar[str] = "class"
    curves_suffix: ClassVar[str]  # follows the title of a curve
    stated_axis: ClassVar[str]
    observed_axis: ClassVar[str]
    bands_of: ClassVar[str]  # what the calibration bins divide
    mcnemar_metrics: ClassVar[str]  # the metrics that get McNemar's test

    @property
    def has_equal_mistakes(self) -> bool:
        """Whether an answer is simply right or wrong."""
        return self.has_one_matrix and not self.has_order

    @classmethod
    def from_test_set(cls, test_set: "TestSet") -> "Task":
        """Return the task for a test set's classes."""
        return cls(test_set.classes, test_set.positive or 0)

    @property
    @abstractmethod
    def positive_name(self) -> str | None:
        """The name of the positive class, or None if no class is positive."""

    @property
    @abstractmethod
    def scope(self) -> str:
        """The fact about the classes that stands under the title."""

    @abstractmethod
    def cell_name(self, actual: int, predicted: int) -> tuple[str, ...]:
        """Return what a cell of the confusion matrix is called, line by line; nothing if it has no name."""

    @staticmethod
    @abstractmethod
    def allows(classes: list[str], positive: str | None) -> bool:
        """Return whether a saved report of this task can have these classes and this positive class."""

    def metrics(self, cost: tuple[float, float] | None) -> dict[str, Metric]:
        """Return the metrics that apply, by key. `cost` holds the prices of a false positive and a false negative."""
        return metrics_for(self.name, len(self.classes), cost)

    def why_inapplicable(self, key: str) -> str:
        """Return the message that says why a metric of another task does not apply to this one."""
        needs = {"ordinal": "--ordinal", "multilabel": "--multi-label"}
        tasks = {task for metric in CATALOGUE if metric.key == key for task in metric.tasks}
        if self.has_one_matrix and (options := [needs[task] for task in tasks if tasks <= needs.keys()]):
            return f"{key} is for files that are read with {options[0]}."
        others = (
            "`reportgen metrics` shows what does"
            if self.has_one_matrix
            else f"Use {listing(list(self.metrics(None)), 12, 'or')}"
        )
        return f"{key} does not apply to {counted(len(self.classes), self.noun)}. {others}."

    def class_metrics(self) -> dict[str, Metric]:
        """Return the metrics of one class against the rest, by key."""
        return metrics_for("binary", 2)

    def for_one_class(self, metric: Metric) -> Metric:
        """Return a metric of one class, such as recall[cat], as this task measures it."""
        return metric

    @property
    def classes_of_interest(self) -> list[int]:
        """The codes of the classes that are counted and monitored: the positive one, or else all."""
        return list(range(len(self.classes)))

    @property
    def recall_metrics(self) -> dict[str, int]:
        """The overall metrics that are really one class's recall, each with the code of that class."""
        return {}

    def class_metric_key(self, code: int) -> str:
        """Return the key under which a gain or loss on this class is reported."""
        return self.class_key

    def keys_covering(self, code: int) -> set[str]:
        """Return every key by which a rule can limit the loss on this class."""
        return {f"{key}[{self.classes[code]}]" for key in ("recall", self.class_key)}

    def positive_count(self, class_counts: Sequence[float] | Floats) -> float | None:
        """Return the positive class's entry among counts by class, or None if no class is positive."""
        return None

    def is_single_class(self, class_totals: Sequence[float] | Floats) -> bool:
        """Return whether all the cases have one truth, so that there is nothing to tell apart."""
        return bool(np.count_nonzero(class_totals) < 2)

    def compares_each_class(self, has_baseline: bool) -> bool:
        """Return whether the models are tested against each other class by class."""
        return has_baseline

    def default_metric_keys(self, dominant_class: int | None, has_labels: bool) -> list[str]:
        """Return the keys of the metrics that may decide by default, best first.

        `has_labels` says that the files give predicted labels, or that the user does.
        """
        if dominant_class is None:
            return ["accuracy", "auc"]
        # Where nearly every case is positive, any ranking has an average precision near 1.
        of_scores = "auc" if self.has_positive_class and dominant_class == self.positive else "average_precision"
        return [*([] if has_labels else [of_scores]), "mcc", "accuracy", "auc"]

    def chance_baselines(self, class_totals: Floats, total: float) -> dict[str, float]:
        """Return chance baselines: for some label metrics, the most that a model reaches which ignores the cases."""
        return {"accuracy": float(class_totals.max() / total), "mcc": 0.0}

    def cells(self, actual: Codes, design: "SamplingDesign") -> "Cells":
        """Return the cells of a contingency table for this task, given each cell's true code."""
        from reportgen.metrics.contingency_table import Cells

        return Cells(actual, design, len(self.classes), self.positive)

    def holds(self, codes: Codes, code: int) -> Mask:
        """Return whether each true or predicted label is, or includes, this class."""
        is_held: Mask = codes == code
        return is_held

    def members(self, codes: Codes) -> tuple[Codes | slice, Codes]:
        """Return the rows and the class codes of every pair of a row and a class that its label holds."""
        return slice(None), codes

    def rows_by_class(self, sample: "Sample") -> list[Codes]:
        """Return, for each class, the rows on which its `class_key` metric depends."""
        return rows_by_code(sample.actual, len(self.classes))

    def is_wrong(self, actual: Codes, labels: Codes) -> Mask:
        """Return whether each prediction differs from the truth."""
        is_wrong: Mask = labels != actual
        return is_wrong

    def size_of_mistakes(self, actual: Codes, labels: Codes) -> Codes:
        """Return the size of each row's error: 0 if it is right, or else 1, its steps off, or its wrong labels."""
        return self.is_wrong(actual, labels).view(np.int8)

    def loss(self, actual: Codes, labels: Codes) -> Mask | Floats:
        """Return how wrong each prediction is, from 0 to 1."""
        return self.is_wrong(actual, labels)

    def coarse_strata(self, actual: Codes) -> Codes:
        """Return a coarse stratum for each true code, for use where a code is too rare to be a stratum of its own."""
        return np.zeros(len(actual), np.int16)

    def as_text(self, codes: Codes, other_answers: list[str]) -> CodedText:
        """Return labels in a form that can be shown: a code for each row, and the text of each code."""
        return codes, self.classes + other_answers

    def mistake_columns(self, actual: Codes, labels: Codes) -> dict[str, CodedText]:
        """Return the further columns, by heading, in which the list of mistakes describes each prediction."""
        return {}

    def error_indicators(self, predictions: "Predictions") -> ErrorIndicators:
        """Return whether each cell is wrong, in each way that it can be.

        A model with no error beyond another's is nowhere worse.
        """
        return ~predictions.is_correct

    def worst_predictions(self, actual: Codes, metric: Metric) -> Codes:
        """Return the prediction for each row that is worst on this metric.

        That is the next class; but where one class is judged, it is that one, since only it makes a false positive.
        """
        following: Codes = (actual.astype(np.int32) + 1) % len(self.classes)
        judged = metric.class_code
        return following if judged is None else np.where(actual == judged, following, np.int32(judged))

    @property
    @abstractmethod
    def summary_class(self) -> "type[TaskSummary]":
        """The class that summarises one run of this task for its metrics."""

    @abstractmethod
    def rates(self, key: str, estimates: Mapping[str, Estimate], per_class: PerClass) -> list[float | None]:
        """Return a rate of the model's labels, such as recall, for each class that has a ROC curve."""

    @abstractmethod
    def forecast(self, model: "Run", actual: Codes) -> Forecast | None:
        """Return the probabilities and outcomes that calibration judges, or None if the model states no probability."""

    @abstractmethod
    def scores_by_class(self, scores: Floats) -> Iterable[tuple[int, Floats]]:
        """Return each column of scores, with the code of the class that it speaks for."""

    @abstractmethod
    def shown_score(self, model: "Run") -> Floats | None:
        """Return the one score of each row that the list of mistakes shows, or None if there is none."""

    @abstractmethod
    def confidence(self, shown: Floats, labels: Codes) -> Floats:
        """Return a model's confidence in each of its predictions, given its shown scores on a scale of 0 to 1."""
