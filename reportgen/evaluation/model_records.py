"""The stored record of each model, made from its measurements, and the calibration of its probabilities."""

import math

import numpy as np

from reportgen.arrays import Floats, blocks, sums_by
from reportgen.evaluation.confusion_matrices import label_matrices, mean_confusion_matrix
from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.parallel import in_parallel
from reportgen.results.base import none_if_nan
from reportgen.results.records import Calibration, CalibrationBin, Estimate, LabelMatrices, Matrix, Model
from reportgen.statistics import exact_tests
from reportgen.statistics.across_reports import small_dofs
from reportgen.statistics.intervals import Measurement, wilson_interval
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.task import Forecast, PerClass, Task

CALIBRATION_BINS = 10


def model_records(measurements: Measurements) -> dict[str, Model]:
    """Return all that a report stores about each model, by name."""
    models = list(measurements.models.values())
    records = in_parallel(lambda model: _record(measurements, model), models, models[0].truth.design.size)
    return {record.name: record for record in records}


def _record(measurements: Measurements, model: MeasuredModel) -> Model:
    task = measurements.task
    per_class = _per_class(task, model)
    forecasts = [forecast for run in model.model_runs.runs if (forecast := task.forecast(run, model.truth.actual))]
    has_runs = measurements.run_counts[model.name] > 1
    measured = {key: figure for key, figure in model.figures.items() if isinstance(figure, Measurement)}
    matrix, by_label = _matrices(task, model)
    return Model(
        model.name,
        matrix,
        model.estimates,
        per_class,
        _operating_point(task, model, per_class),
        model.details.curves,
        measure_calibration(forecasts, model.truth.design) if len(forecasts) == len(model.runs) else None,
        model.thresholds,
        runs=[run.values for run in model.runs] if has_runs else [],
        folds=model.fold_values,
        label_matrices=by_label,
        freedom=small_dofs(model.figures),
        threshold=_threshold(model),
        case_errors={key: figure.standard_error.sampling_error for key, figure in measured.items()} if has_runs else {},
    )


def _matrices(task: Task, model: MeasuredModel) -> tuple[Matrix | None, LabelMatrices | None]:
    """Return the model's confusion matrix, or else its matrix for each label; neither if it gives no answers."""
    if not model.predictions:
        return None, None
    return (
        (mean_confusion_matrix(model.predictions), None)
        if task.has_one_matrix
        else (None, label_matrices(model.predictions))
    )


def _threshold(model: MeasuredModel) -> float | None:
    """Return the threshold that made the model's labels, or None if its runs have none in common.

    One that analysis has set takes the place of one that was given.
    """
    first, *others = {
        run.cut_offs.threshold if run.cut_offs and run.cut_offs.threshold is not None else run.threshold
        for run in model.model_runs.runs
    }
    return None if others or first is None or math.isinf(first) else first


def _per_class(task: Task, model: MeasuredModel) -> dict[str, list[float | None]]:
    """Return each metric for each class against the rest, as a mean over the runs."""
    columns = {}
    if runs := [answers.one_vs_rest() for answers in model.predictions]:
        of_labels = (metric for metric in task.class_metrics().values() if metric.is_of_labels)
        columns = {metric.key: np.mean([metric.from_counts(counts) for counts in runs], axis=0) for metric in of_labels}
    return {
        key: [none_if_nan(value) for value in column] for key, column in (columns | model.details.per_class).items()
    }


def _operating_point(task: Task, model: MeasuredModel, per_class: PerClass) -> tuple[float, float] | None:
    """Return the false positive rate and recall of the model's labels; among many classes, their macro averages."""
    rates = (task.rates(key, model.estimates, per_class) for key in ("false_positive_rate", "recall"))
    points = [point for point in zip(*rates, strict=True) if None not in point]
    if not points:
        return None
    x, y = np.mean(np.array(points), axis=0).tolist()
    return x, y


def measure_calibration(runs: list[Forecast], design: SamplingDesign) -> Calibration:
    """Return the reliability bins, expected calibration error and calibration test of a mean run.

    Runs answer the same cases, so more of them do not narrow a bin's interval.
    """
    totals, observed, stated, sizes = np.mean([_binned(forecast, design) for forecast in runs], axis=0)
    filled, chance_error = [], 0.0
    # Each bin is tested, and so are all the cases together, which shows a small lean that they share.
    tests = [
        exact_tests.binomial_test_p(observed.sum() / design.total, design.effective_size, stated.sum() / design.total)
    ]
    for index in np.flatnonzero(totals).tolist():
        total, size = float(totals[index]), float(sizes[index])
        rate, mean_stated = float(observed[index]) / total, float(stated[index]) / total
        filled.append(
            CalibrationBin(index, total / design.total, mean_stated, Estimate(rate, *wilson_interval(rate, size)))
        )
        chance_error += total / design.total * exact_tests.expected_absolute_deviation(size, mean_stated)
        tests.append(exact_tests.binomial_test_p(rate, size, mean_stated))
    gaps, p = (stated - observed) / design.total, min(min(tests) * len(tests), 1.0)
    return Calibration(runs[0].event, float(np.abs(gaps).sum()), float(gaps.sum()), filled, chance_error, p)


def _binned(forecast: Forecast, design: SamplingDesign) -> Floats:
    """Return for each bin its cases, those that came true, the sum of their probabilities, and its effective size."""
    codes = np.empty(design.size, np.int8)
    outcomes, stated = np.zeros(2 * CALIBRATION_BINS), np.zeros(CALIBRATION_BINS)
    for rows in blocks(design.size):
        probability = forecast.scores[rows] + forecast.offset
        mass = None if design.mass is None else design.mass[rows]
        # Bins hold their upper edge, as scikit-learn's do.
        codes[rows] = bins = (probability * CALIBRATION_BINS - 1e-9).astype(np.intp)
        outcomes += sums_by(2 * bins + forecast.came_true[rows], mass, 2 * CALIBRATION_BINS)
        stated += sums_by(bins, probability if mass is None else probability * mass, CALIBRATION_BINS)
    totals = outcomes[1::2] + outcomes[::2]
    sizes = totals if design.is_simple else design.effective_sizes(codes, CALIBRATION_BINS)
    return np.stack([totals, outcomes[1::2], stated, sizes])
