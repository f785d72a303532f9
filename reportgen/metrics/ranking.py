"""One sort of a score column, and everything that follows from it: AUC, average precision and each row's pull."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes, Floats, RowValues, blocks, dot, ratio, sums_by
from reportgen.metrics.ordering import Ordered
from reportgen.statistics.design import Design

HEAVY = 8  # a row is heavy where it outweighs one part in this many of all the rows from the top down to it
SERIES_TERMS = 14  # for lighter rows each term is under 1/8 of the last, so these reach 1e-13


@dataclass(frozen=True)
class Ranking:
    """Rows grouped into levels, highest score first.

    A level is either all the rows that tie with a positive one, or a run of negatives between two such levels.
    Curves have their corners there, and the rows of one class in one level are alike to every ranking metric.
    """

    pos: Floats
    neg: Floats
    cell: Codes  # for each row: twice its level, plus 1 if it is positive
    design: Design

    @cached_property
    def tp(self) -> Floats:
        return np.cumsum(self.pos)

    @cached_property
    def fp(self) -> Floats:
        return np.cumsum(self.neg)

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @cached_property
    def precision(self) -> Floats:
        return self.tp / (self.tp + self.fp)

    def _placements(self) -> Floats:
        """For each cell, the share of the other class that it is in the right order with (DeLong)."""
        of_negatives = (self.tp - self.pos / 2) / self.positives
        return _interleave(of_negatives, 1 - (self.fp - self.neg / 2) / self.negatives)

    @cached_property
    def auc(self) -> float:
        if not (self.positives and self.negatives):
            return np.nan
        return min(1 - dot(self.pos, self.fp - self.neg / 2) / (self.positives * self.negatives), 1.0)

    @cached_property
    def average_precision(self) -> float:
        return 1 - dot(self.pos, 1 - self.precision) / self.positives if self.positives else np.nan

    def auc_pulls(self) -> RowValues:
        """DeLong's row values; under weights, the jackknife's. NaN for a row that is alone in its class."""
        sizes, weight = np.array([self.negatives, self.positives]), self.design.weight
        gaps = self._placements()
        gaps -= self.auc
        if weight is not None:
            return self.design.centred(gaps[self.cell] * ratio(weight, sizes[self.cell & 1] - weight))
        by_side = gaps.reshape(-1, 2)
        by_side *= ratio(1, np.sqrt(sizes * (sizes - 1)))
        return self._look_up(gaps)

    def average_precision_drops(self) -> Floats:
        """How far average precision falls without one row: for each cell, or under weights for each row."""
        # Without a row of weight w, precision changes by w * (a term) / (seen - w) at its level and all below.
        if (weight := self.design.weight) is not None:
            level = self.cell >> 1
            terms = np.stack(self._terms(slice(None)))
            of_negatives, of_positives = self._drops(
                level, weight, *_weighted_sums_from(terms, self.tp + self.fp, level, weight)
            )
            return np.where(self.cell & 1, of_positives, of_negatives)
        drops, below = np.empty((len(self.pos), 2)), np.zeros((2, 1))
        for levels in reversed(list(blocks(len(self.pos)))):  # or this would be the peak of memory
            sums = _sums_from(ratio(self._terms(levels), self.tp[levels] + self.fp[levels] - 1, 0)) + below
            drops[levels, 0], drops[levels, 1] = self._drops(levels, 1.0, *sums)
            below = sums[:, :1]
        return drops.ravel()

    def _terms(self, levels: slice) -> tuple[Floats, Floats]:
        return self.pos[levels] * self.precision[levels], self.pos[levels] * (1 - self.precision[levels])

    def _drops(self, level: Codes | slice, w: Floats | float, gains: Floats, losses: Floats) -> tuple[Floats, Floats]:
        """Without a negative row of each level, and without a positive one."""
        own_precision = 1 - ratio(self.fp[level], self.tp[level] + self.fp[level] - w, 0)
        return -w * gains / self.positives, w * ratio(
            own_precision + losses - self.average_precision, self.positives - w
        )

    def by_row(self, drops: Floats) -> RowValues:
        return self._look_up(drops) if self.design.weight is None else drops.__getitem__

    def average_precision_pulls(self) -> RowValues:
        drops = self.average_precision_drops()
        if self.design.weight is not None:
            return self.design.centred(drops)
        drops -= (dot(drops[::2], self.neg) + dot(drops[1::2], self.pos)) / self.design.rows
        return self._look_up(drops)

    def _look_up(self, table: Floats) -> RowValues:
        cell = self.cell  # not self, whose tables can then be freed
        return lambda rows: table.take(cell[rows])


@dataclass(frozen=True)
class SortedScores:
    """The items by ascending score, for counts at any threshold."""

    scores: Floats
    mass: Floats | None
    starts: Codes  # where each level begins, lowest first


def rank(items: Ordered, design: Design) -> tuple[Ranking, SortedScores]:
    ordered, hit, mass = items.scores, items.is_positive, items.mass
    size, positives = len(ordered), np.flatnonzero(hit)

    # Runs of tied scores; then runs without a positive are joined to one another.
    begins = np.ones(size, np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    holds_positive, has_ties = hit, not begins.all()
    if has_ties:
        run_of = np.cumsum(begins, dtype=np.int32)
        holds_positive = np.zeros(run_of[-1], np.bool_)
        holds_positive[run_of[positives] - 1] = True
    keep = holds_positive.copy()
    keep[1:] |= holds_positive[:-1]
    keep[0] = True
    starts = np.flatnonzero(begins)[keep] if has_ties else np.flatnonzero(keep)

    levels, sizes = len(starts), np.diff(starts, append=size)
    cells = np.repeat(np.arange(2 * levels - 2, -1, -2, dtype=np.int32), sizes)
    cells += hit
    if mass is None:
        pos = sums_by(cells[positives] >> 1, None, levels)
        neg = sizes[::-1] - pos
    else:
        neg, pos = sums_by(cells, mass, 2 * levels).reshape(levels, 2).T.copy()
    return Ranking(pos, neg, items.to_rows(cells), design), SortedScores(ordered, mass, starts)


def _interleave(of_negatives: Floats, of_positives: Floats) -> Floats:
    return np.stack([of_negatives, of_positives], axis=1).ravel()


def _sums_from(terms: Floats) -> Floats:
    """For each level, the sum from there to the bottom."""
    return np.cumsum(terms[..., ::-1], axis=-1)[..., ::-1]


def _weighted_sums_from(terms: Floats, seen: Floats, level: Codes, weight: Floats) -> Floats:
    """For each row, the sum of terms / (seen - weight) from its level to the bottom.

    That would take rows times levels. But 1 / (seen - w) is a geometric series in w / seen, whose terms are plain
    sums over levels. It converges slowly only for heavy rows, of which there are few, and those are summed directly.
    """
    unit = seen[-1] ** 0.5 * seen[0] ** 0.5  # keeps the powers within range
    sums = np.zeros((len(terms), len(level)))
    scaled, power, inverse = terms / seen, np.ones(len(level)), unit / seen
    for _ in range(SERIES_TERMS):
        sums += _sums_from(scaled).take(level, axis=1) * power
        scaled *= inverse
        power *= weight / unit
    for row in np.flatnonzero(weight * HEAVY > seen[level]):
        below = slice(level[row], None)
        sums[:, row] = np.einsum("ij,j->i", terms[:, below], ratio(1, seen[below] - weight[row], 0))
    return sums
