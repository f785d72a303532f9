"""One column of scores, higher for the positive class. One sort serves its metrics, curves and cut-offs."""

import math

from reportgen.arrays import Mask, RowValues
from reportgen.metrics import curves, losses
from reportgen.metrics.measures import OfRanking
from reportgen.metrics.ranking import Ranking, SortedScores, rank
from reportgen.metrics.summary import Details, Summary
from reportgen.parallel import lazy
from reportgen.results.records import Curves
from reportgen.statistics.evidence import Evidence
from reportgen.tasks.thresholds import tabulate


class BinarySummary(Summary):
    @lazy
    def _is_positive(self) -> Mask:
        is_positive: Mask = self.truth.actual == self.truth.cells.positive
        return is_positive

    @lazy
    def _sorted(self) -> tuple[Ranking, SortedScores]:
        return rank(self.scores, self._is_positive, self.truth.design)

    def ranked(self, measure: OfRanking) -> Evidence | None:
        (ranking, _), design, cells = self._sorted, self.truth.design, self.truth.cells
        value = measure.value(ranking)
        if math.isnan(value):
            return None
        pulls = measure.pulls(ranking)
        cases = float(cells.class_sizes[cells.positive]) if measure.rests_on_positives else cells.smallest_class
        return Evidence(value, design, lambda: pulls, cases, measure.exact if design.is_simple else None)

    def truth_probability(self) -> RowValues:
        return losses.binary_truth_probability(self.scores, self.model.offset, self._is_positive)

    def squared_errors(self) -> RowValues:
        return losses.binary_brier(self.truth_probability())

    def details(self) -> Details:
        ranking, rows = self._sorted
        if not (ranking.positives and ranking.negatives):
            return Details(impossible_rows=self.impossible_rows())
        return Details({}, _curves(ranking), tabulate(self.model, ranking, rows, self.metrics), self.impossible_rows())


def _curves(ranking: Ranking) -> Curves:
    found, depth = curves.gain(ranking), curves.PERCENTS
    return Curves(
        curves.line(curves.roc(ranking)),
        curves.line(curves.precision_recall(ranking)),
        gain=curves.line((depth, found)),
        lift=curves.line((depth[1:], found[1:] / depth[1:])),
    )
