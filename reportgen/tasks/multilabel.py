"""Multi-label classification: each case has any number of labels, or none, and each label has its own score."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, ratio
from reportgen.formatting import counted
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import binary_metric
from reportgen.metrics.measures import CountFormula, CountRatio, LabelMeasure, OneLabelMeasure
from reportgen.results.records import Estimate
from reportgen.tasks.task import CodedText, ErrorIndicators, PerClass, Task

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from reportgen.metrics.contingency_table import Cells, Predictions
    from reportgen.statistics.sampling_design import SamplingDesign
    from reportgen.tasks.label_sets import LabelSets
    from reportgen.tasks.summaries import TaskSummary
    from reportgen.testset import Run, Sample, TestSet

LABEL_SEPARATOR = "|"


class MultiLabel(Task, frozen=True):
    """The task of giving each case a set of labels. A true or predicted code stands for such a set."""

    _sets: "LabelSets | None" = None  # a saved report has none

    name = family = "multilabel"
    format = 2

    has_positive_class = False
    has_roc_point = False
    has_cut_offs = False
    has_one_matrix = False

    key_metrics = ("micro_f1", "micro_precision", "micro_recall", "f1", "subset_accuracy", "auc")
    secondary_metrics = ("f1", "micro_f1")
    class_key = "f1"
    class_rate_keys = ("recall", "specificity")
    mistake = "labels"

    noun = "label"
    curves_suffix = ", averaged over labels"
    stated_axis = observed_axis = bands_of = mcnemar_metrics = ""

    @classmethod
    def from_test_set(cls, test_set: "TestSet") -> "MultiLabel":
        from reportgen.tasks.label_sets import LabelSets

        return cls(test_set.classes, 0, LabelSets(test_set.label_sets))

    @property
    def sets(self) -> "LabelSets":
        """The label sets that the codes stand for. Only a task made from a test set has them."""
        assert self._sets
        return self._sets

    @property
    def positive_name(self) -> None:
        return None

    @property
    def scope(self) -> str:
        return f"{counted(len(self.classes), 'label')}, any number to a case"

    def cell_name(self, actual: int, predicted: int) -> tuple[str, ...]:
        return ()

    @staticmethod
    def allows(classes: list[str], positive: str | None) -> bool:
        return positive is None

    def is_single_class(self, class_totals: Sequence[float] | Floats) -> bool:
        return False  # even a lone label divides the cases into those with it and those without

    def compares_each_class(self, has_baseline: bool) -> bool:
        return True

    def default_metric_keys(self, dominant_class: int | None, has_labels: bool) -> list[str]:
        return ["micro_f1", "auc", "hamming_loss"]

    def chance_baselines(self, class_totals: Floats, total: float) -> dict[str, float]:
        """Return the best micro F1, micro precision and macro precision of a model that ignores the cases.

        A guess is right as often as its label occurs. F1 is best with the commonest labels, as many as pay.
        """
        hits, prevalences = np.cumsum(np.sort(class_totals)[::-1]), class_totals[class_totals > 0] / total
        return {
            "micro_f1": float((2 * hits / (hits[-1] + total * np.arange(1, len(hits) + 1))).max()),
            "micro_precision": float(prevalences.max(initial=0)),
            "precision": float(prevalences.sum() / max(len(prevalences), 1)),
        }

    def for_one_class(self, metric: Metric) -> Metric:
        binary, measure = binary_metric(metric.key).measure, metric.measure
        assert (
            metric.class_code is not None
            and isinstance(binary, CountRatio | CountFormula)
            and isinstance(measure, LabelMeasure)
        )
        return replace(metric, measure=OneLabelMeasure(metric.class_code, replace(binary, undefined=measure.undefined)))

    @property
    def summary_class(self) -> "type[TaskSummary]":
        from reportgen.tasks.summaries import MultiLabelSummary

        return MultiLabelSummary

    def cells(self, actual: Codes, design: "SamplingDesign") -> "Cells":
        from reportgen.tasks.label_sets import SetCells

        return SetCells(actual, design, len(self.classes), 0, self.sets)

    def holds(self, codes: Codes, code: int) -> Mask:
        return self.sets.holds(codes, code)

    def members(self, codes: Codes) -> tuple[Codes | slice, Codes]:
        from reportgen.tasks.label_sets import entry_rows

        held = self.sets.indicators(codes)
        return entry_rows(held), held.indices

    def rows_by_class(self, sample: "Sample") -> list[Codes]:
        """Return, for each label, the rows where the truth or some prediction holds it.

        The rest are true negatives, which F1 ignores.
        """
        columns = [sample.actual, *(run.labels for run in sample.runs if run.labels is not None)]
        touched = sum(
            (self.sets.indicators(codes).astype(np.bool_) for codes in columns[1:]),
            self.sets.indicators(columns[0]) > 0,
        )
        by_label = touched.tocsc()
        return np.split(by_label.indices, by_label.indptr[1:-1])

    def size_of_mistakes(self, actual: Codes, labels: Codes) -> Codes:
        wrong_labels: Codes = np.diff((self.sets.indicators(actual) != self.sets.indicators(labels)).indptr)
        return wrong_labels

    def loss(self, actual: Codes, labels: Codes) -> Floats:
        """Return one minus each case's own F1, which does not grow with its number of labels."""
        return ratio(self.size_of_mistakes(actual, labels), self.coarse_strata(actual) + self.coarse_strata(labels), 0)

    def coarse_strata(self, actual: Codes) -> Codes:
        """Return the number of labels in each set."""
        sizes: Codes = np.diff(self.sets.indicators(actual).indptr)
        return sizes

    def as_text(self, codes: Codes, other_answers: list[str]) -> CodedText:
        return self._joined(self.sets.indicators(codes))

    def mistake_columns(self, actual: Codes, labels: Codes) -> dict[str, CodedText]:
        difference = self.sets.indicators(labels) - self.sets.indicators(actual)
        return {"missed": self._joined(difference < 0), "added": self._joined(difference > 0)}

    def _joined(self, rows: "csr_array") -> CodedText:
        """Return a code for each row, and the names of each row's labels as one text."""
        names = [self.classes[code] for code in rows.indices.tolist()]
        texts = [LABEL_SEPARATOR.join(names[start:stop]) for start, stop in itertools.pairwise(rows.indptr.tolist())]
        return np.arange(len(texts), dtype=np.int32), texts

    def error_indicators(self, predictions: "Predictions") -> ErrorIndicators:
        return self.sets.indicators(predictions.cells.actual) != self.sets.indicators(predictions.predicted)

    def worst_predictions(self, actual: Codes, metric: Metric) -> Codes:
        """Return the complement of each true set, in which every label is wrong."""
        return self.sets.complement(actual)

    def rates(self, key: str, estimates: Mapping[str, Estimate], per_class: PerClass) -> list[float | None]:
        return per_class.get(key, [])

    def forecast(self, model: "Run", actual: Codes) -> None:
        return None

    def scores_by_class(self, scores: Floats) -> Iterable[tuple[int, Floats]]:
        return enumerate(scores)

    def shown_score(self, model: "Run") -> None:
        return None

    def confidence(self, shown: Floats, labels: Codes) -> Floats:
        return shown
