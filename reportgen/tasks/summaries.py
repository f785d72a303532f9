"""A column of scores for each label. Rankings are of each label by itself, and are averaged.

A column of scores for each class. Rankings are of each class against the rest, and are averaged.

One column of scores, higher for the positive class. One sort serves its metrics, curves and cut-offs.

The base of each task's summary: what evaluation asks about one run, besides its metrics.
"""

import math
from abc import abstractmethod
from collections import Counter

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask, RowValues, blocks, ratio
from reportgen.metrics import curves, formulas
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import Confusion, Counts
from reportgen.metrics.formulas import RankStatistic
from reportgen.metrics.measures import OfRanking
from reportgen.metrics.operating_points.threshold_table import tabulate
from reportgen.metrics.ranking import Ranking, SortedScores, from_lowest_positive, in_order, rank
from reportgen.metrics.summary import Summary
from reportgen.parallel import lazy
from reportgen.results.records import Curves, Line, Thresholds
from reportgen.statistics.evidence import Evidence, PseudoCounts

FEW_TO_RANK = 30  # with fewer cases of a class, one more that is ranked at random could change a comparison


MAX_CLASS_CURVES = 20
RARE_CLASS, MAX_RARE_CLASSES = 100, 2


class Details(Struct, frozen=True):
    """What a report shows of a model's scores, besides metrics."""

    per_class: dict[str, Floats] = field(default_factory=dict)
    curves: Curves | None = None


class TaskSummary(Summary, frozen=True):
    """A summary that knows which metrics it serves, and also gives curves, per-class figures and cut-offs."""

    metrics: dict[str, Metric]  # those that will ask
    in_depth: bool  # whether `details` will be asked for

    @abstractmethod
    def details(self) -> Details: ...

    def thresholds(self, runs: int) -> Thresholds | None:
        """What each cut-off gives in a mean run, where the rows are those of several runs, one after another."""
        return None

    def impossible_rows(self) -> int:
        """Those where the truth was given probability 0."""
        if not (self.model.is_probability and "log_loss" in self.metrics):
            return 0
        count, probability, found = self.truth.design.count, self.truth_probability(), 0
        for rows in blocks(self.truth.design.size):
            is_impossible = probability(rows) == 0
            found += int(np.count_nonzero(is_impossible) if count is None else count[rows][is_impossible].sum())
        return found


class BinarySummary(TaskSummary, frozen=True):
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
            unseen = PseudoCounts((0.0,), ((measure.at_random - value) / (fewest + 1),))
            return Evidence(value, design, lambda: pulls, cases, pseudo_counts=lambda: unseen)
        return Evidence(value, design, lambda: pulls, cases, measure.exact if design.is_simple else None)

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        return [0, 1], [1, 0]

    def mistake_losses(self) -> RowValues:
        return formulas.binary_mistake_loss(self.scores, self.model.offset)

    def truth_probability(self) -> RowValues:
        return formulas.binary_truth_probability(self.scores, self.model.offset, self._is_positive)

    def squared_errors(self) -> RowValues:
        return formulas.binary_brier(self.truth_probability())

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


class MeanCurves:
    """Gathers the curves of one class after another."""

    def __init__(self, classes: int, each_precision: bool) -> None:
        self._roc, self._precision = np.zeros(len(curves.ROC_GRID)), np.zeros(len(curves.RECALL_GRID))
        self._roc_by_class: list[Line | None] = [None] * classes if classes <= MAX_CLASS_CURVES else []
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


class OneVsRest(Struct, frozen=True):
    values: dict[RankStatistic, Floats]  # for each class
    means: dict[RankStatistic, Evidence]
    curves: Curves | None


class ByClassSummary(TaskSummary, frozen=True):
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


class MulticlassSummary(ByClassSummary, frozen=True):
    def truth_probability(self) -> RowValues:
        return self.truth_scores.__getitem__

    def squared_errors(self) -> RowValues:
        return formulas.multiclass_brier(self.scores, self.truth_scores).__getitem__

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        """The rarest classes, taken for the commonest. Among many rare ones, some disagreement does get seen."""
        sizes = self.truth.cells.ungrouped_class_sizes
        *others, commonest = (code for code in np.argsort(sizes, kind="stable").tolist() if sizes[code])
        rare = [code for code in others[:MAX_RARE_CLASSES] if sizes[code] < RARE_CLASS]
        return rare, [commonest] * len(rare)

    def details(self) -> Details:
        found = super().details()
        return Details(found.per_class | self._class_losses(), found.curves) if self.model.is_probability else found

    def _class_losses(self) -> dict[str, Floats]:
        design, classes = self.truth.design, self.truth.cells.classes
        found = {"brier": np.empty(classes), "log_loss": np.empty(classes)}
        for code in range(classes):
            truth_probability = formulas.binary_truth_probability(self.scores[code], 0, self.truth.actual == code)
            found["brier"][code] = design.mean(formulas.binary_brier(truth_probability))
            found["log_loss"][code] = design.mean(formulas.log_loss(truth_probability))
        return found


class MultiLabelSummary(ByClassSummary, frozen=True):
    has_each_precision_curve = True

    def of_class(self, code: int) -> Summary:
        answers = self.answers and self.answers.of_class(code)
        truth = replace(self.truth, cells=answers.cells) if answers else self.truth
        return BinarySummary(self.model, truth, answers, {}, in_depth=False)

    def unseen_mistakes(self) -> tuple[list[int], list[int]]:
        """The rarest labels, missed. A code past the last stands for no label."""
        sizes = self.truth.cells.ungrouped_class_sizes
        rare = [code for code in np.argsort(sizes, kind="stable").tolist() if 0 < sizes[code] < RARE_CLASS]
        return rare[:MAX_RARE_CLASSES], [len(sizes)] * len(rare[:MAX_RARE_CLASSES])

    def marks_of_added_rows(self) -> tuple[float, ...]:
        """How many of that label's cases the model finds."""
        added = self.added_rows
        return tuple(added.whole.classes.tp[added.actual[: len(added.actual) // 2]].round(9).tolist()) if added else ()

    @property
    def confusion_to_add_to(self) -> Confusion:
        own = super().confusion_to_add_to.classes
        return Confusion(Counts(*(np.append(column, 0) for column in (own.tp, own.fp, own.fn))))
