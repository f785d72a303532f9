"""A column of scores for each class. Rankings are of each class against the rest, and are averaged."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, RowValues, blocks, ratio
from reportgen.metrics import curves, losses
from reportgen.metrics.measures import OfRanking
from reportgen.metrics.ordering import from_lowest_positive
from reportgen.metrics.rank_statistic import RankStatistic
from reportgen.metrics.ranking import Ranking, rank
from reportgen.parallel import lazy
from reportgen.results.records import Curves, Line
from reportgen.statistics.evidence import Evidence
from reportgen.tasks.task_summary import Details, TaskSummary

MOST_CLASS_CURVES = 20
RARE_CLASS, MOST_RARE_CLASSES = 100, 2


class MeanCurves:
    """Gathers the curves of one class after another."""

    def __init__(self, classes: int, each_precision: bool) -> None:
        self._roc, self._precision = np.zeros(len(curves.ROC_GRID)), np.zeros(len(curves.RECALL_GRID))
        self._roc_by_class: list[Line | None] = [None] * classes if classes <= MOST_CLASS_CURVES else []
        self._precision_by_class = self._roc_by_class.copy() if each_precision else []
        self._added = 0

    def add(self, code: int, ranking: Ranking) -> None:
        self._added += 1
        self._roc += curves.roc_on_grid(ranking)
        self._precision += curves.precision_on_grid(ranking)
        if self._roc_by_class:
            self._roc_by_class[code] = curves.line(curves.roc(ranking), curves.CLASS_CURVE_POINTS)
        if self._precision_by_class:
            self._precision_by_class[code] = curves.line(curves.precision_recall(ranking), curves.CLASS_CURVE_POINTS)

    def finish(self) -> Curves | None:
        if not self._added:
            return None
        from_origin = np.append(0, curves.ROC_GRID), np.append(0, self._roc / self._added)
        return Curves(
            curves.line(from_origin, curves.CURVE_POINTS // 2),
            curves.line((curves.RECALL_GRID, self._precision / self._added), curves.CURVE_POINTS // 2),
            roc_by_class=self._roc_by_class,
            precision_recall_by_class=self._precision_by_class,
        )


@dataclass(frozen=True)
class OneVsRest:
    values: dict[RankStatistic, Floats]  # for each class
    means: dict[RankStatistic, Evidence]
    curves: Curves | None


class ByClassSummary(TaskSummary):
    """Each class has a column of scores, which is ranked against whether the row is of that class."""

    averages_classes = True
    has_each_precision_curve = False

    def ranked(self, measure: RankStatistic) -> Evidence | None:
        return self._one_vs_rest.means.get(measure)

    def details(self) -> Details:
        per_class = {key: self._one_vs_rest.values[measure] for key, measure in self._of_rankings.items()}
        return Details(per_class, self._one_vs_rest.curves)

    @property
    def _of_rankings(self) -> dict[str, RankStatistic]:
        return {key: metric.measure for key, metric in self.metrics.items() if isinstance(metric.measure, OfRanking)}

    @lazy
    def _one_vs_rest(self) -> OneVsRest:
        """Every measure of rankings at once, so that each class is sorted once and only one stands in memory."""
        design, cells = self.truth.design, self.truth.cells
        values = {measure: np.full(cells.classes, np.nan) for measure in self._of_rankings.values()}
        sizes = cells.class_rows
        if not (ranked := np.flatnonzero((sizes > 0) & (sizes < design.rows)).tolist()):
            return OneVsRest(values, {}, None)

        drops, mean_curves = (
            {measure: np.zeros(design.size) for measure in values},
            MeanCurves(cells.classes, self.has_each_precision_curve),
        )
        lone_rows = {}

        def add(code: int) -> None:
            is_own = cells.holds(self.truth.actual, code)
            ranking = rank(from_lowest_positive(self.scores[code], is_own, design.mass), design)[0]
            for measure in values:
                values[measure][code], of_class = measure.value(ranking), measure.drops(ranking)
                for rows in blocks(design.size):
                    own = of_class(rows)
                    drops[measure][rows] += own if 1 < sizes[code] < design.rows - 1 else np.nan_to_num(own)
            if sizes[code] == 1:
                lone_rows[code] = int(is_own.argmax())
            if self.in_depth:
                mean_curves.add(code, ranking)

        for code in ranked:
            add(code)
        means = {measure: self._mean_of_classes(values[measure], drops[measure], lone_rows) for measure in values}
        return OneVsRest(values, means, mean_curves.finish())

    def _mean_of_classes(self, values: Floats, drops: Floats, lone_rows: dict[int, int]) -> Evidence:
        """`drops` are summed over the classes, and are used up."""
        design, mean, number = self.truth.design, float(np.nanmean(values)), np.count_nonzero(~np.isnan(values))
        # Without a row that is alone in its class, that class leaves the average.
        for code, row in lone_rows.items():
            drops[row] += values[code] - mean
        for row, leaving in Counter(lone_rows.values()).items():
            drops[row] *= ratio(number, number - leaving)
        drops /= number
        pulls = design.centred(drops)
        return Evidence(mean, design, lambda: pulls, self.truth.cells.smallest_class)


class MulticlassSummary(ByClassSummary):
    def truth_probability(self) -> RowValues:
        return self.truth_scores.__getitem__

    def squared_errors(self) -> RowValues:
        return losses.multiclass_brier(self.scores, self.truth_scores).__getitem__

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        """The rarest classes, taken for the commonest. Among many rare ones, some disagreement does get seen."""
        sizes = self.truth.cells.ungrouped_class_sizes
        *others, commonest = (code for code in np.argsort(sizes, kind="stable").tolist() if sizes[code])
        rare = [code for code in others[:MOST_RARE_CLASSES] if sizes[code] < RARE_CLASS]
        return rare, [commonest] * len(rare)

    def details(self) -> Details:
        found = super().details()
        return Details(found.per_class | self._class_losses(), found.curves) if self.model.is_probability else found

    def _class_losses(self) -> dict[str, Floats]:
        design, classes = self.truth.design, self.truth.cells.classes
        found = {"brier": np.empty(classes), "log_loss": np.empty(classes)}
        for code in range(classes):
            truth_probability = losses.binary_truth_probability(self.scores[code], 0, self.truth.actual == code)
            found["brier"][code] = design.mean(losses.binary_brier(truth_probability))
            found["log_loss"][code] = design.mean(losses.log_loss(truth_probability))
        return found
