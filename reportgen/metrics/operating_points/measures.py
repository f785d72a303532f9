"""The evidence for each kind of metric at an operating point, and the search for each run's thresholds (cut-offs).

Thresholds are found once on the whole test set. Its slices and folds are then judged at the same ones.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask, RowValues, dot, ratio
from reportgen.metrics.catalogue import NO_NEGATIVES, NO_POSITIVES, Metric
from reportgen.metrics.measures import NO_PROBABILITIES, CountMeasure
from reportgen.metrics.operating_points.cut_offs import CutOffs, Placement
from reportgen.metrics.operating_points.targets import ScoreLevels, ThresholdTarget
from reportgen.parallel import in_parallel
from reportgen.statistics.evidence import Evidence, PredictiveValue, PseudoCounts, Undefined
from reportgen.statistics.intervals import predictive_value_interval
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.testset import Run, Sample, threshold_on_scores

if TYPE_CHECKING:
    from reportgen.metrics.confusion_counts import ConfusionCounts
    from reportgen.metrics.contingency_table import Predictions
    from reportgen.metrics.summary import RunSummary


FEW_MISTAKES = 10  # with fewer at a cut-off, their influence values understate how far it could move
THIN_DRIFT = 0.5  # so this much of its drift is added to them
FEW_CASES = 100  # with fewer to read a rate on, one more could change a comparison
UNDEFINED_REASONS = {"recall": NO_POSITIVES, "specificity": NO_NEGATIVES, "precision": "none of these cases is flagged"}


class Ratio(Struct, frozen=True):
    """One sum over the rows, as a share of another."""

    top: Floats
    bottom: Floats
    design: SamplingDesign
    value: float  # NaN where the whole is 0
    whole: float

    @classmethod
    def of(cls, top: Floats, bottom: Floats, design: SamplingDesign) -> "Ratio":
        """Return the ratio of two columns' sums, with the rows weighted as the design says."""
        part, whole = (
            float(column.sum()) if design.mass is None else dot(column, design.mass) for column in (top, bottom)
        )
        return cls(top, bottom, design, min(part / whole, 1.0) if whole else math.nan, whole)

    def residuals(self) -> Floats:
        """Return each row's influence value, were its weight 1."""
        return (self.top - self.value * self.bottom) / self.whole

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size of the denominator, as if the rows of a group were independent."""
        mass, weight = self.design.mass, self.design.weight
        return self.whole if mass is None or weight is None else self.whole**2 / dot(self.bottom, mass * weight)


class AtCutOff(Struct, frozen=True):
    """A rate at the threshold that a target sets on the whole test set.

    On those rows the influence values allow for the threshold. A slice or a fold lacks most of the rows that set it,
    so there it is held fixed, and how far it could move the rate is added as drift.
    """

    key: str
    target: ThresholdTarget

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        assert summary.run.cut_offs, "cut-offs are placed before any is measured"
        place = summary.run.cut_offs.by_key[self.key]
        if isinstance(place, Undefined):
            return place
        design, scores, cells = summary.truth.design, summary.scores, summary.truth.cells
        y = (summary.truth.actual == cells.positive).astype(np.float64)
        rate = Ratio.of(*self.target.read(y, place.threshold.flags(scores)), design)
        if not rate.whole:
            return Undefined(UNDEFINED_REASONS[self.target.reads])
        is_whole, size = place.rows == design.size, rate.effective_size
        drift_share = 1.0 if not is_whole else THIN_DRIFT if round(place.mistakes, 6) < FEW_MISTAKES else 0.0

        def influence() -> RowValues:
            flags = place.threshold.flags(scores)
            residuals = Ratio.of(*self.target.read(y, flags), design).residuals()
            if is_whole:
                residuals += place.slope * Ratio.of(*self.target.held(y, flags), design).residuals()
            return design.weighted_influence(residuals)

        pseudo_counts = PseudoCounts(*((share / (size + 1),) for share in (1 - rate.value, -rate.value)))
        return Evidence(
            rate.value,
            design,
            influence,
            min(size, design.effective_size),
            pseudo_counts=(lambda: pseudo_counts) if size < FEW_CASES or not is_whole else None,
            max_cases=None if design.weight is None else size,
            scale="wilson",
            threshold_error=drift_share * self._drift(place, y, scores, design) if drift_share else 0.0,
        )

    def _drift(self, place: Placement, y: Floats, scores: Floats, design: SamplingDesign) -> float:
        """Return how far the rate moves when the threshold moves by one standard error."""
        thresholds = place.nearby[0], place.threshold, place.nearby[1]
        values = (Ratio.of(*self.target.read(y, threshold.flags(scores)), design).value for threshold in thresholds)
        known = [value for value in values if not math.isnan(value)]
        return abs(known[-1] - known[0]) / place.errors


class NetBenefit(Struct, frozen=True):
    """True positives less false ones, which count at the odds of the risk that makes acting worthwhile."""

    risk: float

    @property
    def odds(self) -> float:
        """The odds of the risk: what a false positive costs, in true positives."""
        return self.risk / (1 - self.risk)

    def __call__(self, summary: "RunSummary") -> Evidence | Undefined:
        model, truth = summary.run, summary.truth
        if model.scores is None:
            return Undefined(model.no_scores_reason)
        if not model.is_probability:
            return Undefined(NO_PROBABILITIES)
        scores, cut, cells = model.scores, threshold_on_scores(self.risk, model.offset), truth.cells
        gains = np.where(np.arange(2) == cells.positive, 1, -self.odds)
        evidence = summary.mean(lambda rows: gains[truth.actual[rows]] * (scores[rows] >= cut))
        moves = tuple((gains * cells.class_weights / truth.design.total).tolist())
        is_thin = cells.ungrouped_class_sizes.min() < FEW_CASES
        return replace(
            evidence, scale="plain", pseudo_counts=(lambda: PseudoCounts(moves, (0.0, 0.0))) if is_thin else None
        )


class AtPrevalence(Struct, CountMeasure, frozen=True):
    """The positive or negative predictive value that a model would have at another prevalence."""

    prevalence: float
    of_positives: bool
    undefined: str

    @property
    def _prior(self) -> float:
        return self.prevalence if self.of_positives else 1 - self.prevalence

    def from_counts(self, confusion: "ConfusionCounts") -> Floats:
        counts, other = (confusion.pos, confusion.neg) if self.of_positives else (confusion.neg, confusion.pos)
        right, wrong = self._prior * ratio(counts.tp, counts.actual), (1 - self._prior) * ratio(counts.fp, other.actual)
        return ratio(right, right + wrong)

    def _refined(self, evidence: Evidence, answers: "Predictions") -> Evidence:
        cells = answers.cells
        code = cells.positive if self.of_positives else 1 - cells.positive
        counts, other = answers.confusion.of_class(code), answers.confusion.of_class(1 - code)
        size, other_size = (float(cells.ungrouped_class_sizes[side]) for side in (code, 1 - code))
        right, wrong = float(counts.tp / counts.actual) * size, float(counts.fp / other.actual) * other_size
        rows = cells.actual == code, answers.predicted == code
        odds = PredictiveValue(self._prior, right, size, wrong, other_size, cells.design, *rows)
        exact = odds if cells.design.is_simple else None
        return replace(evidence, exact=exact, min_interval=predictive_value_interval(odds, evidence.value))


def with_thresholds(sample: Sample, positive: int, metrics: Iterable[Metric]) -> Sample:
    """Return the sample with each run's thresholds for these metrics."""
    targets = {metric.key: metric.measure.target for metric in metrics if isinstance(metric.measure, AtCutOff)}
    if not targets:
        return sample
    design = SamplingDesign.from_columns(len(sample.actual), sample.count, sample.weight, sample.group)
    is_positive = sample.actual == positive
    rows = design.size if sample.folds is None else None

    def with_cut_offs(run: Run) -> Run:
        placements: dict[str, Placement | Undefined] = dict.fromkeys(targets, Undefined(run.no_scores_reason))
        if run.scores is not None:
            levels = ScoreLevels.of(run.scores, is_positive, design)
            placements = {
                key: find_placement(target, levels, run.scores, is_positive, design, rows)
                for key, target in targets.items()
            }
        return replace(run, cut_offs=replace(run.cut_offs or CutOffs(), by_key=placements))

    return replace(sample, runs=in_parallel(with_cut_offs, sample.runs, design.size))


def find_placement(
    target: ThresholdTarget,
    levels: ScoreLevels,
    scores: Floats,
    is_positive: Mask,
    design: SamplingDesign,
    rows: int | None,
) -> Placement | Undefined:
    """Find the threshold that meets a target, with its uncertainty, or the reason why there is none."""
    if obstacle := target.obstacle(levels):
        return Undefined(obstacle)
    taken, depth = target.reach(levels)
    threshold = levels.threshold_at(depth)
    cases = _effective_cases(Ratio.of(*target.held(is_positive.astype(np.float64), threshold.flags(scores)), design))
    shallow, deep, errors, slope = target.window(levels, cases)
    nearby = levels.threshold_at(shallow), levels.threshold_at(deep)
    return Placement(threshold, depth, *levels.around(taken), nearby, errors, slope, target.mistakes(cases), rows)


def _effective_cases(rate: Ratio) -> float:
    """Return the number of independent, equal rows that would give the rate as precisely, and no more than Kish's."""
    design = rate.design
    if design.is_simple:
        return rate.whole
    residuals = rate.residuals()
    variance = dot(residuals, residuals if design.mass is None else residuals * design.mass) * rate.whole
    error = design.standard_errors([design.weighted_influence(residuals)])[0, 0].error
    return min(rate.effective_size, variance / error**2 if error else math.inf)
