"""Each run's cut-offs, found once on the whole test set. Its slices and folds are then judged at the same ones."""

import math
from collections.abc import Iterable

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask, dot, sums_by
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating.aims import Aim
from reportgen.metrics.operating.levels import Levels, Mark
from reportgen.metrics.operating.measures import AtCutOff, Ratio
from reportgen.metrics.summary import Truth
from reportgen.metrics.tally import Confusion, Counts
from reportgen.parallel import in_parallel
from reportgen.statistics.design import Design
from reportgen.statistics.evidence import Undefined
from reportgen.testset import Run, Sample


class Placement(Struct, frozen=True):
    mark: Mark
    below: float  # a real cut-off, which cannot divide tied rows, lies above this score
    lowest: float  # and at or under this one
    nearby: tuple[Mark, Mark]  # where it could as well have fallen
    errors: float  # how many standard errors apart those are
    slope: float
    mistakes: float  # the independent, equal ones that it rests on
    rows: int | None  # of the sample that it was found on; None under folds, which are judged one by one

    def nearby_counts(self, scores: Floats, truth: Truth) -> tuple[Confusion, Confusion, float]:
        positive, mass = truth.cells.positive, truth.design.mass
        totals, is_positive = sums_by(truth.actual, mass, 2), np.arange(2) == positive

        def counts(mark: Mark) -> Confusion:
            flagged = sums_by(truth.actual, mark.flags(scores) * (1 if mass is None else mass), 2)
            right = np.where(is_positive, flagged, totals - flagged)
            return Confusion(Counts(right, (totals - right)[::-1], totals - right), positive)

        return counts(self.nearby[0]), counts(self.nearby[1]), self.errors


class Tuning(Struct, frozen=True):
    rate: float  # that the cut-off gave on the validation rows
    cases: int


class CutOffs(Struct, frozen=True):
    """All that is known of one run's cut-offs."""

    by_key: dict[str, Placement | Undefined] = field(default_factory=dict)
    threshold: float | None = None  # that its labels were made again at, as a user would type it
    of_labels: Placement | None = None  # where that was found on the test rows
    set_by: tuple[str, str] | None = None  # the key that found it there, and that of the rate which it reads
    tuning: Tuning | None = None  # where it was found on validation rows


def placed(sample: Sample, positive: int, metrics: Iterable[Metric]) -> Sample:
    """With the cut-offs that these metrics need."""
    aims = {metric.key: metric.measure.aim for metric in metrics if isinstance(metric.measure, AtCutOff)}
    if not aims:
        return sample
    design, is_positive = (
        Design.of(len(sample.actual), sample.count, sample.weight, sample.group),
        sample.actual == positive,
    )
    rows = design.size if sample.folds is None else None

    def with_cut_offs(run: Run) -> Run:
        found: dict[str, Placement | Undefined] = dict.fromkeys(aims, Undefined(run.no_scores_reason))
        if run.scores is not None:
            levels = Levels.of(run.scores, is_positive, design)
            found = {key: _place(aim, levels, run.scores, is_positive, design, rows) for key, aim in aims.items()}
        return replace(run, cut_offs=replace(run.cut_offs or CutOffs(), by_key=found))

    return replace(sample, runs=in_parallel(with_cut_offs, sample.runs, design.size))


def _place(
    aim: Aim, levels: Levels, scores: Floats, is_positive: Mask, design: Design, rows: int | None
) -> Placement | Undefined:
    if obstacle := aim.obstacle(levels):
        return Undefined(obstacle)
    taken, depth = aim.reach(levels)
    mark = levels.mark(depth)
    cases = _worth(Ratio.of(*aim.held(is_positive.astype(np.float64), mark.flags(scores)), design))
    shallow, deep, errors, slope = aim.window(levels, cases)
    nearby = levels.mark(shallow), levels.mark(deep)
    return Placement(mark, *levels.around(taken), nearby, errors, slope, aim.mistakes(cases), rows)


def _worth(rate: Ratio) -> float:
    """The number of independent, equal rows that would give the rate as precisely, and no more than Kish's."""
    design = rate.design
    if design.is_simple:
        return rate.whole
    residuals = rate.residuals()
    variance = dot(residuals, residuals if design.mass is None else residuals * design.mass) * rate.whole
    error = design.spreads([design.weighted(residuals)])[0, 0].error
    return min(rate.effective_size, variance / error**2 if error else math.inf)
