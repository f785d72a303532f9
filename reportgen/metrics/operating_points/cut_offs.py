"""The records of a run's cut-offs: where each one lies, how well that is known, and what set it."""

import numpy as np
from msgspec import Struct, field

from reportgen.arrays import Codes, Floats, sums_by
from reportgen.metrics.confusion_counts import ClassCounts, Confusion
from reportgen.statistics.evidence import Undefined


class FractionalThreshold(Struct, frozen=True):
    """A threshold that flags every higher score, and a share of each row that has just this one."""

    score: float
    share: float

    def flags(self, scores: Floats) -> Floats:
        """Return how much of each row is called positive: 1, 0, or the share for a tied row."""
        flags = (scores > self.score).astype(np.float64)
        flags[scores == self.score] = self.share
        return flags


class Placement(Struct, frozen=True):
    """Where a target puts a run's threshold, and how uncertain that is."""

    threshold: FractionalThreshold
    depth: float  # the cases that it flags
    below: float  # a real cut-off, which cannot divide tied rows, lies above this score
    lowest: float  # and at or under this one
    nearby: tuple[FractionalThreshold, FractionalThreshold]  # where it could as well have fallen
    errors: float  # how many standard errors apart those are
    slope: float
    mistakes: float  # the independent, equal ones that it rests on
    rows: int | None  # of the sample that it was found on; None under folds, which are judged one by one

    def nearby_counts(
        self, scores: Floats, actual: Codes, mass: Floats | None, positive: int
    ) -> tuple[Confusion, Confusion, float]:
        """Return the confusion counts at both ends of the likely range, and how many standard errors apart they are."""
        totals, is_positive = sums_by(actual, mass, 2), np.arange(2) == positive

        def counts(threshold: FractionalThreshold) -> Confusion:
            flagged = sums_by(actual, threshold.flags(scores) * (1 if mass is None else mass), 2)
            right = np.where(is_positive, flagged, totals - flagged)
            return Confusion(ClassCounts(right, (totals - right)[::-1], totals - right), positive)

        return counts(self.nearby[0]), counts(self.nearby[1]), self.errors


class Tuning(Struct, frozen=True):
    """How a tuned threshold did on the rows that chose it: a validation set, or the other folds."""

    rate: float  # that the cut-off gave on the validation rows
    cases: int
    by_fold: tuple[float, ...] = ()  # where the other folds chose each fold's threshold
    for_use: float | None = None  # and then the one that all the folds choose together
    held: tuple[str, ...] = ()  # the rate that the folds aim at, and its complement


class CutOffs(Struct, frozen=True):
    """All that is known of one run's cut-offs."""

    by_key: dict[str, Placement | Undefined] = field(default_factory=dict)
    threshold: float | None = None  # that its labels were made again at, as a user would type it
    of_labels: Placement | None = None  # where the test rows had a part in finding that
    set_by: tuple[str, str] | None = None  # the key that found it there, and that of the rate which it reads
    tuning: Tuning | None = None  # where it was found on validation rows, or on the other folds

    @property
    def thresholds(self) -> tuple[float, ...]:
        """Every threshold that its labels were made again at: none, one, or one for each fold."""
        if self.tuning and self.tuning.by_fold:
            return self.tuning.by_fold
        return () if self.threshold is None else (self.threshold,)
