"""Each run's cut-offs, found once on the whole test set. Its slices and folds are then judged at the same ones."""

import math
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats, Mask, dot
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating.aims import Aim
from reportgen.metrics.operating.cut_offs import CutOffs, Placement
from reportgen.metrics.operating.levels import Levels
from reportgen.metrics.operating.measures import AtCutOff, Ratio
from reportgen.parallel import in_parallel
from reportgen.statistics.design import Design
from reportgen.statistics.evidence import Undefined
from reportgen.testset import Run, Sample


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
