"""The targets that set a threshold: a false positive rate, a precision, a recall or a number of cases."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats, Mask
from reportgen.formatting import counted, stated_percent
from reportgen.metrics.catalogue import NO_NEGATIVES, NO_POSITIVES
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.operating_points.cut_offs import FractionalThreshold
from reportgen.metrics.ranking import sort_scores
from reportgen.statistics.intervals import Z, wilson_interval
from reportgen.statistics.sampling_design import SamplingDesign

ROUNDING = 1e-9  # of a whole case

FEW_LEVELS = 3  # within the likely range of a cut-off


class ScoreLevels(Struct, frozen=True):
    """A score column's distinct values (levels), highest first, with the cumulative counts down to each.

    A depth is a number of flagged cases. The counts start with flagging nothing, so there is one more of them.
    """

    scores: Floats
    tp: Floats
    fp: Floats
    flagged: Floats
    are_whole: bool  # whether a depth is a whole number; fractional weights have no such unit

    @classmethod
    def of(cls, scores: Floats, is_positive: Mask, design: SamplingDesign) -> "ScoreLevels":
        """Sort the scores, and accumulate the weighted true and false positives."""
        order, ordered = sort_scores(scores)
        order, ordered = order[::-1], ordered[::-1]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        hit, mass = is_positive.take(order), 1.0 if design.mass is None else design.mass.take(order)
        tp, fp = (np.append(0, np.cumsum(rows * mass)[ends]) for rows in (hit, ~hit))
        return cls(ordered[ends], tp, fp, tp + fp, design.weight is None or not (design.weight % 1).any())

    @property
    def positives(self) -> float:
        """The weighted number of positive cases."""
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        """The weighted number of negative cases."""
        return float(self.fp[-1])

    @property
    def total(self) -> float:
        """The weighted number of all cases."""
        return float(self.flagged[-1])

    @property
    def tolerance(self) -> float:
        """The rounding error to allow for in a count."""
        return max(ROUNDING, self.total * 1e-15) if self.are_whole else self.total * 1e-12

    def counts(self, taken: int | slice = slice(None)) -> TwoByTwo:
        """Return the confusion counts with that many levels flagged."""
        tp, fp = np.asarray(self.tp[taken]), np.asarray(self.fp[taken])
        return TwoByTwo(tp, fp, self.positives - tp, self.negatives - fp)

    def true_positives_at(self, depth: float) -> float:
        """Return the true positives within a depth. Tied rows share."""
        return float(np.interp(depth, self.flagged, self.tp))

    def last_within(self, slack: Floats) -> tuple[int, float]:
        """Return the most whole levels, and the greatest depth, at which `slack` is not negative."""
        taken = int(np.flatnonzero(slack >= -self.tolerance)[-1])
        if taken == len(self.scores):
            return taken, self.total
        part = self._part(taken, max(slack[taken], 0) / (slack[taken] - slack[taken + 1]))
        return taken, float(self.flagged[taken]) + (math.floor(part + ROUNDING) if self.are_whole else part)

    def first_within(self, slack: Floats) -> tuple[int, float]:
        """Return the fewest whole levels, and the least depth, at which `slack` is not negative."""
        taken = int(np.argmax(slack >= -self.tolerance))
        if not taken:
            return 0, 0.0
        part = self._part(taken - 1, min(slack[taken - 1] / (slack[taken - 1] - slack[taken]), 1))
        return taken, float(self.flagged[taken - 1]) + (math.ceil(part - ROUNDING) if self.are_whole else part)

    def _part(self, level: int, share: float) -> float:
        return float(share * (self.flagged[level + 1] - self.flagged[level]))

    def touched(self, shallow: float, deep: float) -> int:
        """Return how many levels lie between two depths, in whole or in part."""
        return int(np.searchsorted(self.flagged, deep) - np.searchsorted(self.flagged, shallow, "right")) + 1

    def threshold_at(self, depth: float) -> FractionalThreshold:
        """Return the threshold that flags just this many cases."""
        if depth <= 0:
            return FractionalThreshold(math.inf, 0.0)
        level = min(int(np.searchsorted(self.flagged, depth)), len(self.scores)) - 1
        return FractionalThreshold(
            float(self.scores[level]), min((depth - float(self.flagged[level])) / self._part(level, 1), 1.0)
        )

    def around(self, taken: int) -> tuple[float, float]:
        """Return the highest score that is left with that many levels flagged, and the lowest that is flagged."""
        below = float(self.scores[taken]) if taken < len(self.scores) else -math.inf
        return below, float(self.scores[taken - 1]) if taken else math.inf


class Window(NamedTuple):
    """The depths between which the cut-off could as well have fallen on another test set."""

    shallow: float
    deep: float
    errors: float  # how many standard errors apart they are
    slope: float  # how far the metric moves with the held rate's influence value


class ThresholdTarget(ABC):
    """A rule for a threshold: one rate is held at a target, and another is then read.

    `y` is 1 for a positive row, and 0 for a negative.
    """

    holds: ClassVar[str]  # the key of the rate that is held
    reads: ClassVar[str]
    scarce: ClassVar[str] = "false alarm"  # the mistakes whose number says how well the cut-off is known

    def __init__(self, target: float) -> None:
        self.target = target

    def obstacle(self, levels: ScoreLevels) -> str:
        """Return why these rows give no such threshold, or an empty string if they give one."""
        return NO_POSITIVES if not levels.positives else NO_NEGATIVES if not levels.negatives else ""

    def reach(self, levels: ScoreLevels) -> tuple[int, float]:
        """Return the levels that a real threshold flags, and the depth where tied rows may share."""
        return self._at(levels, self.target)

    @abstractmethod
    def _at(self, levels: ScoreLevels, target: float) -> tuple[int, float]: ...

    @abstractmethod
    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        """Return each row's part in the held rate's numerator and denominator, turned so that more helps the metric."""

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        """Return each row's part in the metric's numerator and denominator."""
        return y * flags, y

    def _value(self, levels: ScoreLevels, depth: float) -> float:
        return levels.true_positives_at(depth) / levels.positives

    def _limits(self, cases: float) -> tuple[float, float]:
        margin = Z * math.sqrt(self.target * (1 - self.target) / cases)
        return max(self.target - margin, 0), min(self.target + margin, 1)

    def window(self, levels: ScoreLevels, cases: float) -> Window:
        """Return the threshold's likely range, given the effective sample size of the held rate's denominator."""
        low, high = self._limits(cases)
        depths = {target: self._at(levels, target)[1] for target in (low, self.target, high)}
        shallow, deep = sorted((depths[low], depths[high]))

        def slope(first: float, last: float) -> float:
            return abs(self._value(levels, depths[last]) - self._value(levels, depths[first])) / (last - first)

        # Among a few large ties the curve has corners, and the mean slope understates that of its steeper side.
        is_coarse = levels.touched(shallow, deep) <= FEW_LEVELS
        steepest = max(slope(low, self.target), slope(self.target, high)) if is_coarse else slope(low, high)
        return Window(shallow, deep, (high - low) / math.sqrt(self.target * (1 - self.target) / cases), steepest)

    def mistakes(self, cases: float) -> float:
        """Return how many of the scarce mistakes the target allows among that many cases."""
        return (1 - self.target) * cases


class FalsePositiveRate(ThresholdTarget):
    """The target of a highest false positive rate, at which recall is read."""

    holds, reads = "false_positive_rate", "recall"

    def _at(self, levels: ScoreLevels, target: float) -> tuple[int, float]:
        return levels.last_within(target * levels.negatives - levels.fp)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return (1 - y) * (1 - flags), 1 - y

    def mistakes(self, cases: float) -> float:
        return self.target * cases


class Precision(ThresholdTarget):
    """The target of a lowest precision, at which recall is read."""

    holds, reads = "precision", "recall"

    def obstacle(self, levels: ScoreLevels) -> str:
        if not levels.positives:
            return NO_POSITIVES
        return "" if self.reach(levels)[0] else f"a precision of {stated_percent(self.target)} is never reached"

    def _at(self, levels: ScoreLevels, target: float) -> tuple[int, float]:
        return levels.last_within(levels.tp - target * levels.flagged)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, flags

    def _limits(self, cases: float) -> tuple[float, float]:
        return wilson_interval(self.target, cases)


class Recall(ThresholdTarget):
    """The target of a lowest recall, at which specificity is read."""

    holds, reads, scarce = "recall", "specificity", "missed case"

    def _at(self, levels: ScoreLevels, target: float) -> tuple[int, float]:
        return levels.first_within(levels.tp - target * levels.positives)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, y

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return (1 - y) * (1 - flags), 1 - y

    def _value(self, levels: ScoreLevels, depth: float) -> float:
        return 1 - (depth - levels.true_positives_at(depth)) / levels.negatives


class RecallForPrecision(Recall):
    """The target of a lowest recall, at which precision is read."""

    reads = "precision"

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, flags

    def _value(self, levels: ScoreLevels, depth: float) -> float:
        depth = max(
            depth, float(levels.flagged[1])
        )  # any share of the highest score has its precision, and so has none
        return levels.true_positives_at(depth) / depth


class Top(ThresholdTarget):
    """The target of flagging the k highest scores, among which precision is read."""

    holds, reads = "", "precision"

    def obstacle(self, levels: ScoreLevels) -> str:
        is_short = self.target > levels.total + levels.tolerance
        cases = counted(levels.total, "case" if levels.are_whole else "weighted case")
        return f"the test set holds only {cases}" if is_short else ""

    def _at(self, levels: ScoreLevels, target: float) -> tuple[int, float]:
        return levels.last_within(target - levels.flagged)[0], min(target, levels.total)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return flags, np.ones_like(flags)

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, flags

    def window(self, levels: ScoreLevels, cases: float) -> Window:
        k, n = self.target, levels.total
        error = math.sqrt(max(k * (1 - k / n), 0) * n / cases)
        margin = math.ceil(Z * error) if levels.are_whole else Z * error
        shallow, deep = max(k - margin, 0), min(k + margin, n)
        if deep <= shallow:  # every case is flagged
            return Window(n, n, 1, 0)
        at_the_edge = (levels.true_positives_at(deep) - levels.true_positives_at(shallow)) / (deep - shallow)
        return Window(shallow, deep, (deep - shallow) / error, (levels.true_positives_at(k) / k - at_the_edge) * n / k)

    def mistakes(self, cases: float) -> float:
        return math.inf  # the cut-off rests on all the cases above it
