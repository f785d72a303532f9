"""What sets a cut-off: a false positive rate, a precision, a recall or a number of cases.

One score column as its distinct values, highest first, and the depths at which it can be cut.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats, Mask
from reportgen.formatting import counted, stated_percent
from reportgen.metrics.catalogue import NO_NEGATIVES, NO_POSITIVES
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.operating_points.cut_offs import Mark
from reportgen.metrics.ranking import sort_scores
from reportgen.statistics.intervals import Z, wilson_interval
from reportgen.statistics.sampling_design import SamplingDesign

ROUNDING = 1e-9  # of a whole case

FEW_LEVELS = 3  # within the likely range of a cut-off


class Levels(Struct, frozen=True):
    """A depth is a number of flagged cases. The counts start with flagging nothing, so there is one more of them."""

    scores: Floats
    tp: Floats
    fp: Floats
    seen: Floats
    are_whole: bool  # whether a depth is a whole number; fractional weights have no such unit

    @classmethod
    def of(cls, scores: Floats, is_positive: Mask, design: SamplingDesign) -> "Levels":
        order, ordered = sort_scores(scores)
        order, ordered = order[::-1], ordered[::-1]
        ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        hit, mass = is_positive.take(order), 1.0 if design.mass is None else design.mass.take(order)
        tp, fp = (np.append(0, np.cumsum(rows * mass)[ends]) for rows in (hit, ~hit))
        return cls(ordered[ends], tp, fp, tp + fp, design.weight is None or not (design.weight % 1).any())

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @property
    def total(self) -> float:
        return float(self.seen[-1])

    @property
    def tolerance(self) -> float:
        return max(ROUNDING, self.total * 1e-15) if self.are_whole else self.total * 1e-12

    def counts(self, taken: int | slice = slice(None)) -> TwoByTwo:
        """With that many levels flagged."""
        tp, fp = np.asarray(self.tp[taken]), np.asarray(self.fp[taken])
        return TwoByTwo(tp, fp, self.positives - tp, self.negatives - fp)

    def found(self, depth: float) -> float:
        """The positives within a depth. Tied rows share."""
        return float(np.interp(depth, self.seen, self.tp))

    def last_within(self, slack: Floats) -> tuple[int, float]:
        """The most whole levels, and the greatest depth, at which `slack` is not negative."""
        taken = int(np.flatnonzero(slack >= -self.tolerance)[-1])
        if taken == len(self.scores):
            return taken, self.total
        part = self._part(taken, max(slack[taken], 0) / (slack[taken] - slack[taken + 1]))
        return taken, float(self.seen[taken]) + (math.floor(part + ROUNDING) if self.are_whole else part)

    def first_within(self, slack: Floats) -> tuple[int, float]:
        """The fewest whole levels, and the least depth, at which `slack` is not negative."""
        taken = int(np.argmax(slack >= -self.tolerance))
        if not taken:
            return 0, 0.0
        part = self._part(taken - 1, min(slack[taken - 1] / (slack[taken - 1] - slack[taken]), 1))
        return taken, float(self.seen[taken - 1]) + (math.ceil(part - ROUNDING) if self.are_whole else part)

    def _part(self, level: int, share: float) -> float:
        return float(share * (self.seen[level + 1] - self.seen[level]))

    def touched(self, shallow: float, deep: float) -> int:
        """How many levels lie between two depths, in whole or in part."""
        return int(np.searchsorted(self.seen, deep) - np.searchsorted(self.seen, shallow, "right")) + 1

    def mark(self, depth: float) -> Mark:
        if depth <= 0:
            return Mark(math.inf, 0.0)
        level = min(int(np.searchsorted(self.seen, depth)), len(self.scores)) - 1
        return Mark(float(self.scores[level]), min((depth - float(self.seen[level])) / self._part(level, 1), 1.0))

    def around(self, taken: int) -> tuple[float, float]:
        """The highest score that is left with that many levels flagged, and the lowest that is flagged."""
        below = float(self.scores[taken]) if taken < len(self.scores) else -math.inf
        return below, float(self.scores[taken - 1]) if taken else math.inf


class Window(NamedTuple):
    """The depths between which the cut-off could as well have fallen on another test set."""

    shallow: float
    deep: float
    errors: float  # how many standard errors apart they are
    slope: float  # how far the metric moves with the held rate's pull


class Aim(ABC):
    """It holds one rate at a target, and another is then read. `y` is 1 for a positive row, and 0 for a negative."""

    holds: ClassVar[str]  # the key of the rate that is held
    reads: ClassVar[str]
    scarce: ClassVar[str] = "false alarm"  # the mistakes whose number says how well the cut-off is known

    def __init__(self, target: float) -> None:
        self.target = target

    def obstacle(self, levels: Levels) -> str:
        """Why these rows give no such cut-off."""
        return NO_POSITIVES if not levels.positives else NO_NEGATIVES if not levels.negatives else ""

    def reach(self, levels: Levels) -> tuple[int, float]:
        """The levels that a real cut-off flags, and the depth where tied rows may share."""
        return self._at(levels, self.target)

    @abstractmethod
    def _at(self, levels: Levels, target: float) -> tuple[int, float]: ...

    @abstractmethod
    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        """Each row's part in the top and the bottom of the held rate, turned so that more of it helps the metric."""

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        """Each row's part in the top and the bottom of the metric."""
        return y * flags, y

    def _value(self, levels: Levels, depth: float) -> float:
        return levels.found(depth) / levels.positives

    def _limits(self, cases: float) -> tuple[float, float]:
        margin = Z * math.sqrt(self.target * (1 - self.target) / cases)
        return max(self.target - margin, 0), min(self.target + margin, 1)

    def window(self, levels: Levels, cases: float) -> Window:
        """`cases` is the number of independent, equal rows that the bottom of the held rate is worth."""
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
        """How many of the scarce mistakes the target allows among that many cases."""
        return (1 - self.target) * cases


class FalsePositiveRate(Aim):
    holds, reads = "false_positive_rate", "recall"

    def _at(self, levels: Levels, target: float) -> tuple[int, float]:
        return levels.last_within(target * levels.negatives - levels.fp)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return (1 - y) * (1 - flags), 1 - y

    def mistakes(self, cases: float) -> float:
        return self.target * cases


class Precision(Aim):
    holds, reads = "precision", "recall"

    def obstacle(self, levels: Levels) -> str:
        if not levels.positives:
            return NO_POSITIVES
        return "" if self.reach(levels)[0] else f"a precision of {stated_percent(self.target)} is never reached"

    def _at(self, levels: Levels, target: float) -> tuple[int, float]:
        return levels.last_within(levels.tp - target * levels.seen)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, flags

    def _limits(self, cases: float) -> tuple[float, float]:
        return wilson_interval(self.target, cases)


class Recall(Aim):
    holds, reads, scarce = "recall", "specificity", "missed case"

    def _at(self, levels: Levels, target: float) -> tuple[int, float]:
        return levels.first_within(levels.tp - target * levels.positives)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, y

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return (1 - y) * (1 - flags), 1 - y

    def _value(self, levels: Levels, depth: float) -> float:
        return 1 - (depth - levels.found(depth)) / levels.negatives


class Top(Aim):
    holds, reads = "", "precision"

    def obstacle(self, levels: Levels) -> str:
        is_short = self.target > levels.total + levels.tolerance
        cases = counted(levels.total, "case" if levels.are_whole else "weighted case")
        return f"the test set holds only {cases}" if is_short else ""

    def _at(self, levels: Levels, target: float) -> tuple[int, float]:
        return levels.last_within(target - levels.seen)[0], min(target, levels.total)

    def held(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return flags, np.ones_like(flags)

    def read(self, y: Floats, flags: Floats) -> tuple[Floats, Floats]:
        return y * flags, flags

    def window(self, levels: Levels, cases: float) -> Window:
        k, n = self.target, levels.total
        error = math.sqrt(max(k * (1 - k / n), 0) * n / cases)
        margin = math.ceil(Z * error) if levels.are_whole else Z * error
        shallow, deep = max(k - margin, 0), min(k + margin, n)
        if deep <= shallow:  # every case is flagged
            return Window(n, n, 1, 0)
        at_the_edge = (levels.found(deep) - levels.found(shallow)) / (deep - shallow)
        return Window(shallow, deep, (deep - shallow) / error, (levels.found(k) / k - at_the_edge) * n / k)

    def mistakes(self, cases: float) -> float:
        return math.inf  # the cut-off rests on all the cases above it
