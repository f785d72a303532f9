"""Bounds on how far binning the scores can have moved AUC and average precision.

A bin keeps its place in the ranking, so only the order within it is lost. The true value lies between those of the best
and the worst such order.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, sums_by
from reportgen.testset import Run, Sample, ScoreBins


class Bounds(Struct, frozen=True):
    """The most by which binning can have moved each figure."""

    auc: float = 0.0
    average_precision: float = 0.0
    rate: float = 0.0  # the largest share of a class in one bin, which bounds a recall or specificity at a target

    @classmethod
    def widest(cls, several: Iterable["Bounds"]) -> "Bounds":
        """Return the largest of each bound."""
        return cls(*np.max([(0, 0, 0), *((b.auc, b.average_precision, b.rate) for b in several)], axis=0).tolist())


class BinnedRanking(Struct, frozen=True):
    """One model's distinct scores from the highest down, with the bin that each lies in."""

    levels: Codes  # each row's place among those scores; -1 where it has none
    bins: Codes  # for each level
    is_mixed: Mask  # for each bin, whether its rows had different scores

    @classmethod
    def of(cls, run: Run, candidates: list[ScoreBins]) -> "BinnedRanking | None":
        """Return the ranking, or None if reading changed the binned scores by more than their sign."""
        assert run.scores is not None
        is_scored = ~np.isnan(run.scores)
        negated, places = np.unique(-run.scores[is_scored], return_inverse=True)
        levels = np.full(len(is_scored), -1)
        levels[is_scored] = places
        fitting = [
            (record, values)
            for record in candidates
            for values in (-negated, negated)
            if np.isin(values, record.values.clip(0, 1) if run.is_probability else record.values).all()
        ]
        if not fitting:
            return None
        record, values = max(fitting, key=lambda pair: not pair[0].is_lossless)
        ranges = (np.searchsorted(record.lows, values, "right") - 1).clip(0)
        is_first = np.diff(ranges, prepend=-1) != 0
        bins = np.cumsum(is_first) - 1
        return cls(levels, bins, (record.lows < record.highs)[ranges[is_first]] | (np.bincount(bins) > 1))

    def bounds(self, sample: Sample, positive: int, rows: Codes) -> Bounds:
        """Return the bounds for the figures of some rows. Those without a label or a score do not count."""
        assert sample.count is not None
        rows = rows[(self.levels[rows] >= 0) & (sample.actual[rows] >= 0)]
        mass = sample.count[rows] * (1 if sample.weight is None else sample.weight[rows])
        used, levels = np.unique(self.levels[rows], return_inverse=True)
        pos, neg = (sums_by(levels, mass * ((sample.actual[rows] == positive) == side), 0) for side in (True, False))
        if not (pos.any() and neg.any()):
            return Bounds()
        held, bins = np.unique(self.bins[used], return_inverse=True)
        return bounds_of_bins(pos, neg, bins, self.is_mixed[held])


def bounds_of_bins(pos: Floats, neg: Floats, bins: Codes, is_mixed: Mask) -> Bounds:
    """Return the bounds from the positive and negative mass at each score, from the highest down, and its bin."""
    positives, negatives = pos.sum(), neg.sum()
    pairs, precisions = (float(part.sum()) for part in _as_tied(pos, neg))
    pos, neg = sums_by(bins, pos, 0), sums_by(bins, neg, 0)
    tied_pairs, tied_precisions = _as_tied(pos, neg)
    tp, fp = np.cumsum(pos), np.cumsum(neg)
    # At best, a bin's positives tie above its negatives. At worst they come after them, one by one.
    with np.errstate(divide="ignore", invalid="ignore"):
        best = np.where(pos > 0, pos * tp / (tp + fp - neg), 0)
        worst = np.where(fp > 0, pos - fp * np.log1p(pos / (tp - pos + fp)), pos)
    extremes = (np.where(is_mixed, extreme, tied_precisions).sum() for extreme in (best, worst))
    return Bounds(
        float((abs(pairs - tied_pairs.sum()) + (pos * neg)[is_mixed].sum() / 2) / positives / negatives),
        float(max(abs(extreme - precisions) for extreme in extremes) / positives),
        float(np.maximum(pos / positives, neg / negatives).max(where=is_mixed, initial=0)),
    )


def _as_tied(pos: Floats, neg: Floats) -> Iterator[Floats]:
    """Yield each level's part in the sums behind AUC and average precision, with its rows tied."""
    tp, fp = np.cumsum(pos), np.cumsum(neg)
    yield pos * (fp[-1] - fp + neg / 2)
    yield pos * tp / (tp + fp)
