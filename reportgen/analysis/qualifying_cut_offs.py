"""The search for a cut-off at which a model would meet requirements that its answers miss."""

import numpy as np

from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.analysis.operating.tables import counts_at_cuts
from reportgen.analysis.rules import meets
from reportgen.arrays import Floats
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.tally import TwoByTwo
from reportgen.results.decision import QualifyingCutOff, Rule
from reportgen.testset import cut_point

SIGNIFICANT_DIGITS = (2, 3, 4, 5)  # tried in turn, so that the cut-off is easy to type
MAX_DECIMALS = 15


def qualifying_cut_off(
    measurements: Measurements, names: list[str], rules: list[Rule], deciding: Metric
) -> QualifyingCutOff | None:
    """Return the best of these models at a cut-off that meets all the rules, which are on metrics of counts."""
    goal = deciding if deciding.is_of_counts else measurements.metrics["f1"]
    keys = list(dict.fromkeys(["recall", "precision", *(rule.key for rule in rules)]))
    best: tuple[float, QualifyingCutOff] | None = None
    for model in (measurements.models[name] for name in names if measurements.models[name].entrant.has_scores):
        scores = np.unique(np.concatenate(model.entrant.scores))
        for digits in SIGNIFICANT_DIGITS:
            thresholds = _rounded(scores, digits)
            counts = _mean_counts(model, thresholds)
            values = {key: measurements.metrics[key].of(counts) for key in [*keys, goal.key]}
            # Calling every case positive meets any rule on recall, and is no advice.
            is_usable = (counts.tp * counts.tn > counts.fp * counts.fn) & ~np.isnan(values[goal.key])
            for rule in rules:
                is_usable &= meets(rule, values[rule.key])
            if is_usable.any():
                place = int(np.argmax(np.where(is_usable, goal.sign * values[goal.key], -np.inf)))
                merit = goal.sign * float(values[goal.key][place])
                if best is None or merit > best[0]:
                    reached = {key: float(values[key][place]) for key in keys}
                    best = merit, QualifyingCutOff(model.name, float(thresholds[place]), reached)
                break
    return best[1] if best else None


def _rounded(scores: Floats, digits: int) -> Floats:
    """Return the distinct scores, rounded down to this many significant digits."""
    magnitudes = np.floor(np.log10(np.maximum(np.abs(scores), 10.0**-MAX_DECIMALS)))
    scales = 10.0 ** np.clip(digits - 1 - magnitudes, 0, MAX_DECIMALS)
    rounded: Floats = np.unique(np.floor((scores * scales).round(6)) / scales) + 0.0  # which turns -0 into 0
    return rounded


def _mean_counts(model: Measured, thresholds: Floats) -> TwoByTwo:
    by_run = [
        counts_at_cuts(model, run, np.array([cut_point(threshold, run.offset) for threshold in thresholds.tolist()]))
        for run in model.entrant.runs
    ]
    return TwoByTwo(*np.mean(by_run, axis=0))
