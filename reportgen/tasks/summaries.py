"""Each task's summary of one run: how its scores give rank statistics, losses, curves and per-class figures.

A binary task has one column of scores. The others have one for each class or label, which is ranked one-vs-rest, and
the results are macro-averaged.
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
from reportgen.metrics.confusion_counts import ClassCounts, Confusion
from reportgen.metrics.formulas import RankStatistic
from reportgen.metrics.measures import RankingMeasure
from reportgen.metrics.operating_points.threshold_table import tabulate
from reportgen.metrics.ranking import Ranking, SortedScores, build_ranking, order_by_score, order_from_lowest_positive
from reportgen.metrics.summary import RunSummary
from reportgen.parallel import lazy
from reportgen.results.records import Curves, Line, Thresholds
from reportgen.statistics.evidence import Evidence, PseudoCounts

MIN_CLASS_SIZE_TO_RANK = 30  # with fewer cases of a class, one more that is ranked at random could change a comparison
RARE_CLASS_SIZE, MAX_RARE_CLASSES = 100, 2  # the classes that get pseudo-counts
MAX_CLASS_CURVES = 20


class ScoreDetails(Struct, frozen=True):
    """What a report shows of a model's scores, besides metrics."""

    per_class: dict[str, Floats] = field(default_factory=dict)
    curves: Curves | None = None


class TaskSummary(RunSummary, frozen=True):
    """A summary that knows which metrics it serves, and also gives curves, per-class figures and cut-offs."""

    metrics: dict[str, Metric]  # those that will ask
    in_depth: bool  # whether `details` will be asked for

    @abstractmethod
    def details(self) -> ScoreDetails:
        """Return the curves and the per-class figures of the run's scores."""

    def thresholds(self, runs: int) -> Thresholds | None:
        """Return the table of what each threshold gives in a mean run, or None if there is no such table.

        The rows are those of `runs` runs, one after another.
        """
        return None

    def zero_probability_rows(self) -> int:
        """Return the number of rows whose true class was given probability 0; none, unless log loss is measured."""
        if not (self.run.is_probability and "log_loss" in self.metrics):
            return 0
        count, probability, impossible = self.truth.design.count, self.truth_probability(), 0
        for rows in blocks(self.truth.design.size):
            is_impossible = probability(rows) == 0
            impossible += int(np.count_nonzero(is_impossible) if count is None else count[rows][is_impossible].sum())
        return impossible


class BinarySummary(TaskSummary, frozen=True):
    """The summary of one column of scores, higher for the positive class.

    One sort serves its metrics, curves and thresholds.
    """

    @lazy
    def _is_positive(self) -> Mask:
        is_positive: Mask = self.truth.actual == self.truth.cells.positive
        return is_positive

    @lazy
    def _sorted(self) -> tuple[Ranking, SortedScores]:
        return build_ranking(order_by_score(self.scores, self._is_positive, self.truth.design.mass), self.truth.design)

    def rank_evidence(self, measure: RankStatistic) -> Evidence | None:
        (ranking, _), design, cells = self._sorted, self.truth.design, self.truth.cells
        value = measure.value(ranking)
        if math.isnan(value):
            return None
        influence = measure.influence(ranking)
        cases = float(cells.class_sizes[cells.positive]) if measure.rests_on_positives else cells.smallest_class_size
        fewest = float(cells.ungrouped_class_sizes.min())
        if measure.chance_value is not None and fewest < MIN_CLASS_SIZE_TO_RANK:
            pseudo_counts = PseudoCounts((0.0,), ((measure.chance_value - value) / (fewest + 1),))
            return Evidence(value, design, lambda: influence, cases, pseudo_counts=lambda: pseudo_counts)
        return Evidence(value, design, lambda: influence, cases, measure.exact if design.is_simple else None)

    def pseudo_count_rows(self) -> tuple[list[int], list[int]]:
        return [0, 1], [1, 0]

    def mistake_losses(self) -> RowValues:
        return formulas.binary_mistake_loss(self.scores, self.run.offset)

    def truth_probability(self) -> RowValues:
        return formulas.binary_truth_probability(self.scores, self.run.offset, self._is_positive)

    def squared_errors(self) -> RowValues:
        return formulas.binary_brier(self.truth_probability())

    def details(self) -> ScoreDetails:
        ranking, _ = self._sorted
        return ScoreDetails(curves=_curves(ranking) if ranking.positives and ranking.negatives else None)

    def thresholds(self, runs: int) -> Thresholds | None:
        ranking, rows = self._sorted
        if not (ranking.positives and ranking.negatives):
            return None
        return tabulate(self.run, ranking, rows, self.metrics, runs)


def _curves(ranking: Ranking) -> Curves:
    """Return the ROC, precision-recall, gain and lift curves of a ranking."""
    gain, depth = curves.cumulative_gain(ranking), curves.PERCENTS
    return Curves(
        curves.thinned_line(curves.roc(ranking)),
        curves.thinned_line(curves.precision_recall(ranking)),
        gain=curves.thinned_line((depth, gain)),
        lift=curves.thinned_line((depth[1:], gain[1:] / depth[1:])),
    )


class MeanCurves:
    """An accumulator of the macro-averaged ROC and precision-recall curves, which takes one class after another."""

    def __init__(self, classes: int, each_precision: bool) -> None:
        self._roc, self._precision = np.zeros(len(curves.ROC_GRID)), np.zeros(len(curves.RECALL_GRID))
        self._roc_by_class: list[Line | None] = [None] * classes if classes <= MAX_CLASS_CURVES else []
        self._precision_by_class = self._roc_by_class.copy() if each_precision else []
        self._added = 0

    def add(self, code: int, ranking: Ranking) -> None:
        """Add one class's ranking to the averages, and keep its own curves if the classes are few."""
        self._added += 1
        self._roc += curves.roc_on_grid(ranking)
        self._precision += curves.precision_on_grid(ranking)
        if self._roc_by_class:
            self._roc_by_class[code] = curves.thinned_line(curves.roc(ranking), curves.CLASS_CURVE_POINTS)
        if self._precision_by_class:
            self._precision_by_class[code] = curves.thinned_line(
                curves.precision_recall(ranking), curves.CLASS_CURVE_POINTS
            )

    def finish(self) -> Curves | None:
        """Return the averaged curves with those of each class, or None if no class was added."""
        if not self._added:
            return None
        from_origin = np.append(0, curves.ROC_GRID), np.append(0, self._roc / self._added)
        return Curves(
            curves.thinned_line(from_origin, curves.CURVE_POINTS // 2),
            curves.thinned_line((curves.RECALL_GRID, self._precision / self._added), curves.CURVE_POINTS // 2),
            roc_by_class=self._roc_by_class,
            precision_recall_by_class=self._precision_by_class,
        )


class OneVsRest(Struct, frozen=True):
    """The rank statistics of each class against the rest, their macro averages, and the averaged curves."""

    values: dict[RankStatistic, Floats]  # for each class
    means: dict[RankStatistic, Evidence]
    curves: Curves | None


class OneVsRestSummary(TaskSummary, frozen=True):
    """The summary of a column of scores for each class, which is ranked against whether the row is of that class."""

    averages_classes = True
    has_each_precision_curve = False

    def rank_evidence(self, measure: RankStatistic) -> Evidence | None:
        return self._one_vs_rest.means.get(measure)

    def details(self) -> ScoreDetails:
        per_class = {key: self._one_vs_rest.values[measure] for key, measure in self._rank_statistics.items()}
        return ScoreDetails(per_class, self._one_vs_rest.curves)

    @property
    def _rank_statistics(self) -> dict[str, RankStatistic]:
        return {
            key: metric.measure for key, metric in self.metrics.items() if isinstance(metric.measure, RankingMeasure)
        }

    @lazy
    def _one_vs_rest(self) -> OneVsRest:
        """Every rank statistic, computed together so that each class is sorted once and only one stands in memory."""
        design, cells = self.truth.design, self.truth.cells
        values = {measure: np.full(cells.classes, np.nan) for measure in self._rank_statistics.values()}
        sizes = cells.class_rows
        if not (ranked := np.flatnonzero((sizes > 0) & (sizes < design.rows)).tolist()):
            return OneVsRest(values, {}, None)

        drops = {measure: np.zeros(design.size) for measure in values}
        mean_curves = MeanCurves(cells.classes, self.has_each_precision_curve)
        lone_rows = {}

        def add(code: int) -> None:
            is_in_class = cells.holds(self.truth.actual, code)
            ranking = build_ranking(order_from_lowest_positive(self.scores[code], is_in_class, design.mass), design)[0]
            for measure in values:
                values[measure][code], of_class = measure.value(ranking), measure.drops(ranking)
                for rows in blocks(design.size):
                    class_drops = of_class(rows)
                    drops[measure][rows] += (
                        class_drops if 1 < sizes[code] < design.rows - 1 else np.nan_to_num(class_drops)
                    )
            if sizes[code] == 1:
                lone_rows[code] = int(is_in_class.argmax())
            if self.in_depth:
                mean_curves.add(code, ranking)

        for code in ranked:
            add(code)
        means = {measure: self._mean_of_classes(values[measure], drops[measure], lone_rows) for measure in values}
        return OneVsRest(values, means, mean_curves.finish())

    def _mean_of_classes(self, values: Floats, drops: Floats, lone_rows: dict[int, int]) -> Evidence:
        """Return the evidence for the macro average of a rank statistic.

        `drops` are the leave-one-out drops summed over the classes, and are overwritten.
        """
        design, mean, class_count = self.truth.design, float(np.nanmean(values)), np.count_nonzero(~np.isnan(values))
        # Without a row that is alone in its class, that class leaves the average.
        for code, row in lone_rows.items():
            drops[row] += values[code] - mean
        for row, leaving in Counter(lone_rows.values()).items():
            drops[row] *= ratio(class_count, class_count - leaving)
        drops /= class_count
        influence = design.jackknife_influence(drops)
        return Evidence(mean, design, lambda: influence, self.truth.cells.smallest_class_size)


class MulticlassSummary(OneVsRestSummary, frozen=True):
    """The summary of a score for each class, where each row has one true class."""

    def truth_probability(self) -> RowValues:
        return self.truth_scores.__getitem__

    def squared_errors(self) -> RowValues:
        return formulas.multiclass_brier(self.scores, self.truth_scores).__getitem__

    def pseudo_count_rows(self) -> tuple[list[int], list[int]]:
        """Return the rarest classes, each mistaken for the commonest.

        A few are enough: among many rare ones, some disagreement does get seen.
        """
        sizes = self.truth.cells.ungrouped_class_sizes
        *others, commonest = (code for code in np.argsort(sizes, kind="stable").tolist() if sizes[code])
        rare = [code for code in others[:MAX_RARE_CLASSES] if sizes[code] < RARE_CLASS_SIZE]
        return rare, [commonest] * len(rare)

    def details(self) -> ScoreDetails:
        details = super().details()
        return (
            ScoreDetails(details.per_class | self._class_losses(), details.curves)
            if self.run.is_probability
            else details
        )

    def _class_losses(self) -> dict[str, Floats]:
        """Return the Brier score and log loss of each class against the rest."""
        design, classes = self.truth.design, self.truth.cells.classes
        losses = {"brier": np.empty(classes), "log_loss": np.empty(classes)}
        for code in range(classes):
            of_rows = formulas.binary_truth_probability(self.scores[code], 0, self.truth.actual == code)
            truth_probability = of_rows(slice(None)).__getitem__  # once for both losses
            losses["brier"][code] = design.mean(formulas.binary_brier(truth_probability))
            losses["log_loss"][code] = design.mean(formulas.log_loss(truth_probability))
        return losses


class MultiLabelSummary(OneVsRestSummary, frozen=True):
    """The summary of a score for each label, where each label is a binary task of its own."""

    has_each_precision_curve = True

    def of_class(self, code: int) -> RunSummary:
        predictions = self.predictions and self.predictions.of_class(code)
        truth = replace(self.truth, cells=predictions.cells) if predictions else self.truth
        return BinarySummary(self.run, truth, predictions, {}, in_depth=False)

    def pseudo_count_rows(self) -> tuple[list[int], list[int]]:
        """Return the rarest labels, each missed. A code past the last stands for no label."""
        sizes = self.truth.cells.ungrouped_class_sizes
        rare = [code for code in np.argsort(sizes, kind="stable").tolist() if 0 < sizes[code] < RARE_CLASS_SIZE]
        return rare[:MAX_RARE_CLASSES], [len(sizes)] * len(rare[:MAX_RARE_CLASSES])

    def pseudo_count_keys(self) -> tuple[float, ...]:
        """Return the model's true positives for the label of each pseudo-count row."""
        added = self.with_pseudo_counts
        return tuple(added.whole.classes.tp[added.actual[: len(added.actual) // 2]].round(9).tolist()) if added else ()

    @property
    def confusion_to_add_to(self) -> Confusion:
        """The confusion counts with one more, empty class, which stands for no label."""
        counts = super().confusion_to_add_to.classes
        return Confusion(ClassCounts(*(np.append(column, 0) for column in (counts.tp, counts.fp, counts.fn))))
