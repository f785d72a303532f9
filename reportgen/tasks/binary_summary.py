"""One column of scores, higher for the positive class. One sort serves its metrics, curves and cut-offs."""

import math

from reportgen.arrays import Mask, RowValues
from reportgen.metrics import curves, losses
from reportgen.metrics.ordering import in_order
from reportgen.metrics.rank_statistic import RankStatistic
from reportgen.metrics.ranking import Ranking, SortedScores, rank
from reportgen.parallel import lazy
from reportgen.results.records import Curves, Thresholds
from reportgen.statistics.evidence import Evidence, Unseen
from reportgen.tasks.task_summary import Details, TaskSummary
from reportgen.tasks.thresholds import tabulate

FEW_TO_RANK = 30  # with fewer cases of a class, one more that is ranked at random could change a comparison


class BinarySummary(TaskSummary):
    @lazy
    def _is_positive(self) -> Mask:
        is_positive: Mask = self.truth.actual == self.truth.cells.positive
        return is_positive

    @lazy
    def _sorted(self) -> tuple[Ranking, SortedScores]:
        return rank(in_order(self.scores, self._is_positive, self.truth.design.mass), self.truth.design)

    def ranked(self, measure: RankStatistic) -> Evidence | None:
        (ranking, _), design, cells = self._sorted, self.truth.design, self.truth.cells
        value = measure.value(ranking)
        if math.isnan(value):
            return None
        pulls = measure.pulls(ranking)
        cases = float(cells.class_sizes[cells.positive]) if measure.rests_on_positives else cells.smallest_class
        fewest = float(cells.ungrouped_class_sizes.min())
        if measure.at_random is not None and fewest < FEW_TO_RANK:
            unseen = Unseen((0.0,), ((measure.at_random - value) / (fewest + 1),))
            return Evidence(value, design, lambda: pulls, cases, unseen=lambda: unseen)
        return Evidence(value, design, lambda: pulls, cases, measure.exact if design.is_simple else None)

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        return [0, 1], [1, 0]

    def mistake_losses(self) -> RowValues:
        return losses.binary_mistake_loss(self.scores, self.model.offset)

    def truth_probability(self) -> RowValues:
        return losses.binary_truth_probability(self.scores, self.model.offset, self._is_positive)

    def squared_errors(self) -> RowValues:
        return losses.binary_brier(self.truth_probability())

    def details(self) -> Details:
        ranking, _ = self._sorted
        return Details(curves=_curves(ranking) if ranking.positives and ranking.negatives else None)

    def thresholds(self, runs: int) -> Thresholds | None:
        ranking, rows = self._sorted
        if not (ranking.positives and ranking.negatives):
            return None
        return tabulate(self.model, ranking, rows, self.metrics, runs)


def _curves(ranking: Ranking) -> Curves:
    found, depth = curves.gain(ranking), curves.PERCENTS
    return Curves(
        curves.line(curves.roc(ranking)),
        curves.line(curves.precision_recall(ranking)),
        gain=curves.line((depth, found)),
        lift=curves.line((depth[1:], found[1:] / depth[1:])),
    )
