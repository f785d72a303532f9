"""A column of scores for each label. Rankings are of each label by itself, and are averaged."""

from dataclasses import replace

import numpy as np

from reportgen.metrics.summary import Summary
from reportgen.metrics.tally import Confusion, Counts
from reportgen.tasks.binary_summary import BinarySummary
from reportgen.tasks.multiclass_summary import MOST_RARE_CLASSES, RARE_CLASS, ByClassSummary


class MultiLabelSummary(ByClassSummary):
    has_each_precision_curve = True

    def of_class(self, code: int) -> Summary:
        answers = self.answers and self.answers.of_class(code)
        truth = replace(self.truth, cells=answers.cells) if answers else self.truth
        return BinarySummary(self.model, truth, answers, {}, in_depth=False)

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        """The rarest labels, missed. A code past the last stands for no label."""
        sizes = self.truth.cells.ungrouped_class_sizes
        rare = [code for code in np.argsort(sizes, kind="stable").tolist() if 0 < sizes[code] < RARE_CLASS]
        return rare[:MOST_RARE_CLASSES], [len(sizes)] * len(rare[:MOST_RARE_CLASSES])

    def marks_of_added_rows(self) -> tuple[float, ...]:
        """How many of that label's cases the model finds."""
        added = self.added_rows
        return tuple(added.whole.classes.tp[added.actual[: len(added.actual) // 2]].round(9).tolist()) if added else ()

    @property
    def confusion_to_add_to(self) -> Confusion:
        own = super().confusion_to_add_to.classes
        return Confusion(Counts(*(np.append(column, 0) for column in (own.tp, own.fp, own.fn))))
