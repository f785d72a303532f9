"""One score column as its distinct values, highest first, and the depths at which it can be cut."""

import math

import numpy as np
from msgspec import Struct

from reportgen.arrays import Floats, Mask
from reportgen.metrics.ordering import sort_scores
from reportgen.metrics.tally import TwoByTwo
from reportgen.statistics.design import Design

ROUNDING = 1e-9  # of a whole case


class Mark(Struct, frozen=True):
    """A cut-off that flags every higher score, and a share of each row that has just this one."""

    score: float
    share: float

    def flags(self, scores: Floats) -> Floats:
        flags = (scores > self.score).astype(np.float64)
        flags[scores == self.score] = self.share
        return flags


class Levels(Struct, frozen=True):
    """A depth is a number of flagged cases. The counts start with flagging nothing, so there is one more of them."""

    scores: Floats
    tp: Floats
    fp: Floats
    seen: Floats
    are_whole: bool  # whether a depth is a whole number; fractional weights have no such unit

    @classmethod
    def of(cls, scores: Floats, is_positive: Mask, design: Design) -> "Levels":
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
