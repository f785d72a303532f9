"""What every task must say.

Showing a saved report needs a task's words and none of its arithmetic, which is therefore imported late.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from reportgen.arrays import Codes, Floats, Mask
from reportgen.metrics.catalogue import Metric, metrics_for
from reportgen.results.records import Estimate, Forecasted, TaskName

if TYPE_CHECKING:
    from reportgen.metrics.summary import Summary
    from reportgen.testset import Run

PerClass = Mapping[str, list[float | None]]


class Forecast(NamedTuple):
    """For each row, the probability that a model stated (score + offset), and whether the thing came true."""

    of: Forecasted
    scores: Floats
    offset: float
    came_true: Mask


@dataclass(frozen=True)
class Task(ABC):
    classes: list[str]
    positive: int  # the class that a tally calls `pos`; 0 where no class is positive

    name: ClassVar[TaskName]

    # What a report of this task can hold.
    has_positive_class: ClassVar[bool]  # so each cell of a matrix has a name, and recall is about one class
    has_roc_point: ClassVar[bool]  # labels alone are worth a ROC chart
    has_cut_offs: ClassVar[bool]

    # Its words, for charts and templates.
    curves_suffix: ClassVar[str]  # follows the title of a curve
    stated_axis: ClassVar[str]
    observed_axis: ClassVar[str]
    bands_of: ClassVar[str]  # what the calibration bins divide
    exactly_compared: ClassVar[str]  # the metrics that get McNemar's test

    @property
    @abstractmethod
    def positive_name(self) -> str | None: ...

    @property
    @abstractmethod
    def scope(self) -> str:
        """The fact about the classes that stands under the title."""

    @abstractmethod
    def cell_name(self, actual: int, predicted: int) -> tuple[str, ...]:
        """What a cell of the matrix is called, line by line."""

    @staticmethod
    @abstractmethod
    def allows(classes: list[str], positive: str | None) -> bool:
        """Whether a saved report of this task can have these."""

    def metrics(self, cost: tuple[float, float] | None) -> dict[str, Metric]:
        return metrics_for(self.name, len(self.classes), cost)

    def class_metrics(self) -> dict[str, Metric]:
        """Those of one class against the rest."""
        return metrics_for("binary", 2)

    def wrong(self, actual: Codes, labels: Codes) -> Mask:
        is_wrong: Mask = labels != actual
        return is_wrong

    @property
    @abstractmethod
    def summary(self) -> "type[Summary]": ...

    @abstractmethod
    def rates(self, key: str, estimates: Mapping[str, Estimate], per_class: PerClass) -> list[float | None]:
        """A rate of the model's labels, for each class that has a ROC curve."""

    @abstractmethod
    def forecast(self, model: "Run", actual: Codes) -> Forecast | None:
        """What calibration judges; None where the model states no probability."""

    @abstractmethod
    def scores_by_class(self, scores: Floats) -> Iterable[tuple[int, Floats]]:
        """Each column of scores, with the class that it speaks for."""

    @abstractmethod
    def shown_score(self, model: "Run") -> Floats | None:
        """The one score of each row that the list of mistakes shows."""

    @abstractmethod
    def sureness(self, shown: Floats, labels: Codes) -> Floats:
        """How sure of its own answer a model was, given its shown scores on a scale of 0 to 1."""
