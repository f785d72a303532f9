"""One sort of a score column, and all that follows from it: AUC, average precision and their influence values.

The rows are ordered by a sort, or by a counting sort where many rows share few rounded scores.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, RowValues, blocks, dot, ratio, sums_by
from reportgen.statistics.sampling_design import SamplingDesign

# For the counting sort.
MAX_DIGITS = 7
MIN_ROWS_PER_SCORE = 3  # for each possible score; with fewer, sorting is quicker
MIN_COUNTING_SORT_ROWS = 1 << 15

# For the weighted jackknife of average precision.
HEAVY_ROW_FACTOR = 8  # a row is heavy where it outweighs one part in this many of all the rows from the top down to it
SERIES_TERMS = 14  # for lighter rows each term is under 1/8 of the last, so these reach 1e-13


class OrderedRows(Struct, frozen=True):
    """Items by ascending score. An item is a row, or several that are alike in score and class."""

    scores: Floats
    is_positive: Mask
    mass: Floats | None
    to_rows: Callable[[Codes], Codes]  # from a code for each item, to one for each row


def order_by_score(scores: Floats, is_positive: Mask, mass: Floats | None) -> OrderedRows:
    """Return the rows by ascending score, by a counting sort where the scores allow one."""
    return _counting_sorted(scores, is_positive, mass) or _sorted(scores, is_positive, mass)


def order_from_lowest_positive(scores: Floats, is_positive: Mask, mass: Floats | None) -> OrderedRows:
    """Return the rows by ascending score, with all those below the lowest positive as one item if they are many.

    For a rare class and a fair model, they are most of the rows.
    """
    lowest, subsample = scores.take(np.flatnonzero(is_positive)).min(), scores[:: len(scores) // 500 + 1]
    if 2 * np.count_nonzero(subsample >= lowest) > len(subsample) or (is_kept := scores >= lowest).all():
        return order_by_score(scores, is_positive, mass)
    kept = np.flatnonzero(is_kept)
    top, size = _sorted(scores[kept], is_positive[kept], None if mass is None else mass[kept]), len(scores)
    top_mass = np.ones(len(kept)) if top.mass is None else top.mass

    def to_rows(codes: Codes) -> Codes:
        by_row = np.full(size, codes[0])
        by_row[kept] = top.to_rows(codes[1:])
        return by_row

    below = size - len(kept) if mass is None else mass[~is_kept].sum()
    return OrderedRows(
        np.append(-np.inf, top.scores), np.append(False, top.is_positive), np.append(below, top_mass), to_rows
    )


def _sorted(scores: Floats, is_positive: Mask, mass: Floats | None) -> OrderedRows:
    order, ordered = sort_scores(scores)

    def to_rows(codes: Codes) -> Codes:
        by_row = np.empty_like(codes)
        by_row[order] = codes
        return by_row

    return OrderedRows(ordered, is_positive.take(order), None if mass is None else mass.take(order), to_rows)


def _counting_sorted(scores: Floats, is_positive: Mask, mass: Floats | None) -> OrderedRows | None:
    """Return the rows in order by a counting sort, or None unless many rows share few rounded scores."""
    if (
        len(scores) < MIN_COUNTING_SORT_ROWS
        or (scale := _scale_of(scores[:MIN_COUNTING_SORT_ROWS], len(scores))) is None
    ):
        return None
    least, most = np.rint(scores.min() * scale), np.rint(scores.max() * scale)
    if not (most - least + 1) * MIN_ROWS_PER_SCORE <= len(scores) or max(-least, most) > 2**52:
        return None
    keys, rows_of_key = np.empty(len(scores), np.int32), np.zeros(2 * int(most - least + 1), np.int32)
    for rows in blocks(len(scores)):
        whole = np.rint(scores[rows] * scale)
        if not np.array_equal(whole / scale, scores[rows]):
            return None
        keys[rows] = whole - least
        keys[rows] += keys[rows] + is_positive[rows]
        np.add.at(rows_of_key, keys[rows], np.int32(1))
    used = np.flatnonzero(rows_of_key > 0)  # NumPy searches a mask many times faster than numbers
    masses = rows_of_key[used].astype(np.float64) if mass is None else sums_by(keys, mass, 0)[used]

    def to_rows(codes: Codes) -> Codes:
        """Return each row's code. This works only once, since it overwrites the keys."""
        rows_of_key[used] = codes
        for rows in blocks(len(keys)):
            keys[rows] = rows_of_key.take(keys[rows])
        return keys

    return OrderedRows(((used >> 1) + least) / scale, (used & 1).astype(np.bool_), masses, to_rows)


def _scale_of(scores: Floats, rows: int) -> float | None:
    """Return the lowest power of ten that makes a sample of the scores whole, if it leaves few enough possible ones."""
    span = float(scores.max()) - float(scores.min())
    scales = (10.0**digits for digits in range(MAX_DIGITS + 1) if span * 10**digits * MIN_ROWS_PER_SCORE <= rows)
    subsample = scores[:: len(scores) // 500]
    return next((scale for scale in scales if np.array_equal(np.rint(subsample * scale) / scale, subsample)), None)


def sort_scores(scores: Floats) -> tuple[Codes, Floats]:
    """Return the indices that sort the scores in ascending order, and the sorted scores.

    NumPy sorts integers many times faster than it argsorts. So each row's number replaces the last bits of its
    score, and the few neighbours that this leaves out of order are put right afterwards.
    """
    row_bits = (1 << len(scores).bit_length()) - 1
    order = np.empty(len(scores), np.int64)
    for rows in blocks(len(scores)):
        bits = scores[rows].view(np.int64)
        comparable = bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
        order[rows] = (comparable & ~row_bits) | np.arange(rows.start, rows.stop)
    order.sort()
    order &= row_bits
    ordered = scores.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        bits, is_close = ordered.view(np.int64), np.zeros(len(scores) + 1, np.bool_)
        for rows in blocks(len(scores) - 1):
            is_close[1:][rows] = (bits[1:][rows] ^ bits[rows]) & ~row_bits == 0
        close = np.flatnonzero(is_close[1:] | is_close[:-1])
        repair = close[np.argsort(ordered[close], kind="stable")]
        order[close], ordered[close] = order[repair], ordered[repair]
    return order, ordered


class Ranking(Struct, frozen=True, dict=True):
    """Rows grouped into levels, highest score first.

    A level is either all the rows that tie with a positive one, or a run of negatives between two such levels.
    Curves have their corners there, and the rows of one class in one level are alike to every ranking metric.
    """

    pos: Floats
    neg: Floats
    cell: Codes  # for each row: twice its level, plus 1 if it is positive
    design: SamplingDesign

    @cached_property
    def tp(self) -> Floats:
        """The true positives with the threshold just below each level."""
        return np.cumsum(self.pos)

    @cached_property
    def fp(self) -> Floats:
        """The false positives with the threshold just below each level."""
        return np.cumsum(self.neg)

    @property
    def positives(self) -> float:
        """The weighted number of positive rows."""
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        """The weighted number of negative rows."""
        return float(self.fp[-1])

    @cached_property
    def precision(self) -> Floats:
        """The precision with the threshold just below each level."""
        return self.tp / (self.tp + self.fp)

    def _placements(self) -> Floats:
        """Return DeLong's placement values: the share of the other class that each cell is ranked rightly against."""
        of_negatives = (self.tp - self.pos / 2) / self.positives
        return _interleave(of_negatives, 1 - (self.fp - self.neg / 2) / self.negatives)

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve, with ties counting half (Mann-Whitney); NaN unless both classes occur."""
        if not (self.positives and self.negatives):
            return np.nan
        return min(1 - dot(self.pos, self.fp - self.neg / 2) / (self.positives * self.negatives), 1.0)

    @cached_property
    def average_precision(self) -> float:
        """The mean of the precision at each positive row, without interpolation; NaN if there is none."""
        return 1 - dot(self.pos, 1 - self.precision) / self.positives if self.positives else np.nan

    def auc_influence(self) -> RowValues:
        """Return each row's influence value on AUC: DeLong's, or under weights the jackknife's.

        It is NaN for a row that is alone in its class.
        """
        sizes, weight = np.array([self.negatives, self.positives]), self.design.weight
        gaps = self._placements()
        gaps -= self.auc
        if weight is not None:
            return self.design.jackknife_influence(gaps[self.cell] * ratio(weight, sizes[self.cell & 1] - weight))
        by_side = gaps.reshape(-1, 2)
        by_side *= ratio(1, np.sqrt(sizes * (sizes - 1)))
        return self._look_up(gaps)

    def average_precision_drops(self) -> Floats:
        """Return how far average precision falls without one row: for each cell, or under weights for each row."""
        # Without a row of weight w, precision changes by w * (a term) / (tp + fp - w) at its level and all below.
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
        """Return each level's positives times its precision, and times one minus its precision."""
        return self.pos[levels] * self.precision[levels], self.pos[levels] * (1 - self.precision[levels])

    def _drops(self, level: Codes | slice, w: Floats | float, gains: Floats, losses: Floats) -> tuple[Floats, Floats]:
        """Return how far average precision falls without a negative row of each level, and without a positive one."""
        precision_without_row = 1 - ratio(self.fp[level], self.tp[level] + self.fp[level] - w, 0)
        return -w * gains / self.positives, w * ratio(
            precision_without_row + losses - self.average_precision, self.positives - w
        )

    def by_row(self, drops: Floats) -> RowValues:
        """Return leave-one-out drops for each row, given them for each cell, or under weights already for each row."""
        return self._look_up(drops) if self.design.weight is None else drops.__getitem__

    def average_precision_influence(self) -> RowValues:
        """Return each row's jackknife influence value on average precision."""
        drops = self.average_precision_drops()
        if self.design.weight is not None:
            return self.design.jackknife_influence(drops)
        drops -= (dot(drops[::2], self.neg) + dot(drops[1::2], self.pos)) / self.design.rows
        return self._look_up(drops)

    def _look_up(self, table: Floats) -> RowValues:
        """Return each row's entry in a table with one value for each cell."""
        cell = self.cell  # not self, whose tables can then be freed
        return lambda rows: table.take(cell[rows])


class SortedScores(Struct, frozen=True):
    """The items by ascending score, for counts at any threshold."""

    scores: Floats
    mass: Floats | None
    starts: Codes  # where each level begins, lowest first


def build_ranking(items: OrderedRows, design: SamplingDesign) -> tuple[Ranking, SortedScores]:
    """Group ordered items into levels. Return the ranking, and the sorted scores that place a threshold in it."""
    ordered, is_positive, mass = items.scores, items.is_positive, items.mass
    size, positives = len(ordered), np.flatnonzero(is_positive)

    # Runs of tied scores; then runs without a positive are joined to one another.
    begins = np.ones(size, np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    holds_positive, has_ties = is_positive, not begins.all()
    if has_ties:
        run_of = np.cumsum(begins, dtype=np.int32)
        holds_positive = np.zeros(run_of[-1], np.bool_)
        holds_positive[run_of[positives] - 1] = True
    keep = holds_positive.copy()
    keep[1:] |= holds_positive[:-1]
    keep[0] = True
    starts = np.flatnonzero(begins).compress(keep) if has_ties else np.flatnonzero(keep)

    levels, sizes = len(starts), np.diff(starts, append=size)
    cells = np.repeat(np.arange(2 * levels - 2, -1, -2, dtype=np.int32), sizes)
    cells += is_positive
    if mass is None:
        pos = sums_by(cells[positives] >> 1, None, levels)
        neg = sizes[::-1] - pos
    else:
        neg, pos = sums_by(cells, mass, 2 * levels).reshape(levels, 2).T.copy()
    return Ranking(pos, neg, items.to_rows(cells), design), SortedScores(ordered, mass, starts)


def _interleave(of_negatives: Floats, of_positives: Floats) -> Floats:
    return np.stack([of_negatives, of_positives], axis=1).ravel()


def _sums_from(terms: Floats) -> Floats:
    """Return, for each level, the sum of the terms from there to the bottom."""
    return np.cumsum(terms[..., ::-1], axis=-1)[..., ::-1]


def _weighted_sums_from(terms: Floats, flagged: Floats, level: Codes, weight: Floats) -> Floats:
    """Return, for each row, the sum of terms / (flagged - weight) from its level to the bottom.

    That would take rows times levels. But 1 / (flagged - w) is a geometric series in w / flagged, whose terms are plain
    sums over levels. It converges slowly only for heavy rows, of which there are few, and those are summed directly.
    """
    unit = flagged[-1] ** 0.5 * flagged[0] ** 0.5  # keeps the powers within range
    sums = np.zeros((len(terms), len(level)))
    scaled, power, inverse = terms / flagged, np.ones(len(level)), unit / flagged
    for _ in range(SERIES_TERMS):
        sums += _sums_from(scaled).take(level, axis=1) * power
        scaled *= inverse
        power *= weight / unit
    for row in np.flatnonzero(weight * HEAVY_ROW_FACTOR > flagged[level]):
        below = slice(level[row], None)
        sums[:, row] = np.einsum("ij,j->i", terms[:, below], ratio(1, flagged[below] - weight[row], 0))
    return sums
