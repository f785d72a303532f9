"""The bins of a score: the expressions that put rows into them, and the one value that then stands for each."""

import itertools
from collections.abc import Iterable
from functools import reduce
from operator import add

import narwhals as nw
import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Codes, Floats
from reportgen.reading.scores.scale import ValueRange
from reportgen.testset import ScoreBins, threshold_on_scores

FINE_BINS = 4096  # to a logit, at most
COARSE_BINS = (512, 128, 32, 8, 2, 0.5)  # to a logit
USUAL_COARSE_BINS = 8
BINS_PER_GAP = (
    3  # coarse bins within the usual gap between two models' scores, for which the pairing is as good as exact
)
CELLS_PER_EVEN_CELL = 5  # a table has about so many times the cells that its sample's collisions suggest
TINY = 1e-300  # gives 0 and 1 a finite logit, and so a bin each
OUT_OF_RANGE = 2.0**20  # a position beyond that of any probability
RAW_STRETCH = 4  # spreads raw scores over about as many bins as logits take


class Scale(Struct, frozen=True):
    """The scale on which a score's bins are equally wide.

    That is the logit for a probability. Any other score gets a signed logarithm of its distance from the centre.
    """

    centre: float | None = None
    spread: float = 1.0

    @classmethod
    def of(cls, sample: Floats) -> "Scale":
        """Return the scale that suits some of the scores. A poor choice widens the bound, and never breaks it."""
        sample = sample[~np.isnan(sample)]
        if not len(sample) or ValueRange.of(sample).fits_probabilities:
            return cls()
        low, centre, high = np.quantile(sample, [0.1, 0.5, 0.9]).tolist()
        return cls(centre, (high - low) / 2 or 1.0)

    def bin(self, score: nw.Expr, bins_per_unit: float) -> nw.Expr:
        """Return the number of each row's bin. With powers of two, finer bins lie exactly within coarser ones."""
        if self.centre is None:
            logit = ((score + TINY) / (1.0 - score + TINY)).log()
            beyond = nw.when(score < 0).then(-OUT_OF_RANGE).otherwise(nw.when(score > 1).then(OUT_OF_RANGE))
            position = nw.when(score.is_between(0, 1)).then(logit).otherwise(beyond)
        else:
            distance = (score - self.centre) / self.spread
            stretch = nw.when(distance < 0).then(-RAW_STRETCH).otherwise(RAW_STRETCH)
            position = (distance.abs() + 1).clip(1, 1 / TINY).log() * stretch
        return (position * float(bins_per_unit)).floor().cast(nw.Int64)


def coarse_resolutions(samples: list[Floats], max_cells: int) -> list[float]:
    """Return the numbers of bins to a logit that are worth trying for the joint table, the finest first.

    Models that score nearly alike need finer bins to be paired well, and their rows fill few cells. A resolution at
    which the sample suggests too many cells is passed over, since each try costs the engine a pass.
    """
    if not samples:
        return [USUAL_COARSE_BINS]
    is_complete = ~np.isnan(samples).any(axis=0)
    positions = np.array([_positions(sample)[is_complete] for sample in samples])
    gaps = [float(np.std(a - b)) for a, b in itertools.combinations(positions, 2) if not np.array_equal(a, b)]
    wanted = max(BINS_PER_GAP / max(min(gaps, default=1), TINY), USUAL_COARSE_BINS)
    finest = min((bins for bins in COARSE_BINS if bins >= wanted), default=COARSE_BINS[0])

    def may_fit(bins: float) -> bool:
        sizes = np.unique(np.floor(positions * bins), axis=1, return_counts=True)[1]
        return bool(CELLS_PER_EVEN_CELL * sizes.sum() ** 2 <= max_cells * (sizes * (sizes - 1)).sum())

    return [bins for bins in COARSE_BINS[:-1] if bins <= finest and may_fit(bins)] + [COARSE_BINS[-1]]


def _positions(sample: Floats) -> Floats:
    """Return where some scores lie on their scale."""
    frame = nw.from_native(pa.table({"score": pa.array(sample, from_pandas=True)}))
    bins = frame.select(bin=Scale.of(sample).bin(nw.col("score"), FINE_BINS)).to_native()["bin"]
    positions: Floats = bins.to_numpy() / FINE_BINS
    return positions


def side_of_thresholds(scores: list[nw.Expr], thresholds: Iterable[float]) -> nw.Expr:
    """Return a code that is the same only for rows that get the same label at every threshold, and at 0.5.

    The score may turn out to be the negative class's, so each threshold is also mirrored.
    """
    first, tests = scores[0], [scores[0] >= 0.5]
    for threshold in thresholds:
        mirrored = (0.0 - threshold_on_scores(threshold, offset) for offset in (0.0, 1.0))
        tests += [first >= threshold, *(first > value for value in mirrored)]
    tests += [test for other in scores[1:] for test in (first >= other, first > other)]
    return reduce(add, (test.cast(nw.Int32) for test in tests))


def pooled_means(bins: Codes, counts: Floats, sums: Floats) -> Floats:
    """Return each bin's mean over all its rows.

    A mean for each class would rank the classes within the bin, and so bias AUC.
    """
    means: Floats = np.bincount(bins, sums) / np.bincount(bins, counts)
    return means


def summarize_bins(bins: Codes, means: Floats, lows: Floats, highs: Floats) -> tuple[Floats, ScoreBins]:
    """Return the value for each bin, and the ranges within which the order of the rows is lost.

    `lows` and `highs` are the extreme scores of each group of rows, and `bins` says which bin it is in.
    """
    low, high = np.full(len(means), np.nan), np.full(len(means), np.nan)
    np.fmin.at(low, bins, lows)
    np.fmax.at(high, bins, highs)
    values = means.clip(low, high)  # rounding must not take a mean across a threshold
    order = np.argsort(low)[: np.count_nonzero(~np.isnan(low))]
    low, high = low[order], np.maximum.accumulate(high[order])
    starts = np.flatnonzero(low > np.append(-np.inf, high[:-1]))  # bins that overlap make one range
    ends = np.append(starts[1:], len(low))[: len(starts)] - 1
    return values, ScoreBins(np.unique(values[order]), low[starts], high[ends])
