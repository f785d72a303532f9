"""The variance between a model's training runs or folds: models that are far less steady, and collapsed runs."""

import itertools
import math
import statistics

from scipy import special

from reportgen.evaluation.measurements import Measurements
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.decision import CollapsedRuns, UnsteadyTraining
from reportgen.statistics.differences import holm

MIN_DEVIATION_RATIO = 3  # of a recipe that is far less steady than another
MIN_DEVIATION = 0.005  # that matters; for a metric with no upper limit, as a share of its value
FOLD_NOISE = 2  # folds hold different cases, so they must vary this many times more than those explain
OUTLIER_DEVIATIONS = 5  # standard deviations, by which a collapsed run lies below the rest
COLLAPSED_LEAD, OUTLYING_LEAD = 0.5, 0.75  # the shares of the lead over guessing that such a run keeps at most


def unsteady_training(measurements: Measurements, key: str) -> list[CollapsedRuns | UnsteadyTraining]:
    """Return for each model that has one its collapsed runs, or else that it is far less steady than a rival."""
    collapsed = {item.model: item for item in collapsed_run_caveats(measurements, key)}
    return [*collapsed.values(), *(item for item in unsteady_models(measurements, key) if item.model not in collapsed)]


def training_values(measurements: Measurements, key: str, name: str) -> list[float]:
    """Return the metric in each of a model's runs or folds; nothing for one run, or for folds that are too small."""
    model = measurements.models[name]
    parts = model.fold_values if measurements.cross_validation else [run.values for run in model.runs]
    return [part[key] for part in parts] if len(parts) > 1 and all(key in part for part in parts) else []


def unsteady_models(measurements: Measurements, key: str) -> list[UnsteadyTraining]:
    """Return the models that fail an F-test against a rival, with Holm's correction, by a margin that matters."""
    values = {name: runs for name in measurements.values(key) if (runs := training_values(measurements, key, name))}
    deviations = {name: statistics.stdev(runs) for name, runs in values.items()}
    folds = measurements.cross_validation

    def p_value(steadier: str, name: str) -> float:
        # Repeats of the folds test the same cases again, so they add no degrees of freedom.
        dofs = [(folds.folds if folds else len(values[model])) - 1 for model in (steadier, name)]
        return 2 * float(special.fdtr(*dofs, (deviations[steadier] / deviations[name]) ** 2)) if deviations[name] else 1

    pairs = list(itertools.combinations(sorted(values, key=deviations.__getitem__), 2))
    steadiest: dict[str, str] = {}
    for (rival, name), p in zip(pairs, holm([p_value(*pair) for pair in pairs]), strict=True):
        min_deviation = max(MIN_DEVIATION_RATIO * deviations[rival], _harmless_deviation(measurements, key, name))
        if p < SIGNIFICANCE and deviations[name] > min_deviation:
            steadiest.setdefault(name, rival)
    ranges = {name: (min(runs), max(runs)) for name, runs in values.items()}
    pairs = [(name, steadiest[name]) for name in values if name in steadiest]
    return [
        UnsteadyTraining(model=name, rival=rival, metric=key, range=ranges[name], rival_range=ranges[rival])
        for name, rival in pairs
    ]


def _harmless_deviation(measurements: Measurements, key: str, name: str) -> float:
    """Return how much runs or folds may vary before that matters beside the sampling error of the test cases."""
    is_bounded, folds = math.isfinite(measurements.metrics[key].span), measurements.cross_validation
    scale = 1 if is_bounded else abs(measurements.models[name].measurement(key).value)
    of_cases = _error_from_cases(measurements, key, name) * (FOLD_NOISE * math.sqrt(folds.folds) if folds else 1)
    return max(of_cases, MIN_DEVIATION * scale)


def _error_from_cases(measurements: Measurements, key: str, name: str) -> float:
    """Return the part of a metric's standard error that comes from the sampling of test cases."""
    return measurements.models[name].measurement(key).standard_error.sampling_error


def collapsed_run_caveats(measurements: Measurements, key: str) -> list[CollapsedRuns]:
    """Return the models that have a collapsed run, best first. `key` gives the figures that are stated."""
    metric, caveats = measurements.metrics[key], []
    for name in measurements.values(key) if measurements.has_runs else []:
        values, is_collapsed = training_values(measurements, key, name), _collapsed_runs(measurements, key, name)
        if any(is_collapsed):
            worst = min(itertools.compress(values, is_collapsed), key=lambda value: metric.sign * value)
            usual = statistics.median(value for value, failed in zip(values, is_collapsed, strict=True) if not failed)
            if metric.is_gain(usual - worst):
                collapsed, runs = sum(is_collapsed), len(values)
                caveats.append(
                    CollapsedRuns(model=name, metric=key, collapsed=collapsed, runs=runs, worst=worst, usual=usual)
                )
    return caveats


def _collapsed_runs(measurements: Measurements, key: str, name: str) -> list[bool]:
    """Return, for each of a model's runs, whether it has collapsed.

    It has if it keeps under half of the best run's lead over guessing, or is an outlier far below the rest.
    """
    floors = measurements.task.chance_baselines(measurements.class_totals, measurements.cells.design.total)
    skill, floor = list(floors.items())[-1] if measurements.metrics[key].is_of_labels else ("auc", 0.5)
    leads = [value - floor for value in training_values(measurements, skill, name)]

    def has_collapsed(lead: float, others: list[float]) -> bool:
        noise = OUTLIER_DEVIATIONS * _error_from_cases(measurements, skill, name)
        best = max(others)
        usual = statistics.median(others)
        is_outlier = len(others) > 1 and usual - lead > max(noise, OUTLIER_DEVIATIONS * statistics.stdev(others))
        return (best > noise and lead < min(COLLAPSED_LEAD * best, best - noise)) or (
            is_outlier and 0 < lead < OUTLYING_LEAD * usual
        )

    return [has_collapsed(lead, leads[:run] + leads[run + 1 :]) for run, lead in enumerate(leads)]
