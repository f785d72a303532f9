"""All that a report holds about each model."""

import math

import numpy as np

from reportgen.analysis.measure.calibration import calibrate
from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.analysis.measure.matrices import label_matrices, matrix_of
from reportgen.parallel import in_parallel
from reportgen.results.plain import defined
from reportgen.results.records import LabelMatrices, Matrix, Model
from reportgen.statistics.intervals import Measurement
from reportgen.statistics.pooling import few_freedoms
from reportgen.tasks.task import PerClass, Task


def model_records(measurements: Measurements) -> dict[str, Model]:
    models = list(measurements.models.values())
    records = in_parallel(lambda model: _record(measurements, model), models, models[0].truth.design.size)
    return {record.name: record for record in records}


def _record(measurements: Measurements, model: Measured) -> Model:
    task = measurements.task
    per_class = _per_class(task, model)
    forecasts = [found for run in model.entrant.runs if (found := task.forecast(run, model.truth.actual))]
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
        calibrate(forecasts, model.truth.design) if len(forecasts) == len(model.runs) else None,
        model.thresholds,
        runs=[run.values for run in model.runs] if has_runs else [],
        folds=model.fold_values,
        label_matrices=by_label,
        freedom=few_freedoms(model.figures),
        threshold=_threshold(model),
        case_errors={key: figure.spread.of_cases for key, figure in measured.items()} if has_runs else {},
    )


def _matrices(task: Task, model: Measured) -> tuple[Matrix | None, LabelMatrices | None]:
    """Return the model's confusion matrix, or else its matrix for each label; neither if it gives no answers."""
    if not model.answers:
        return None, None
    return (matrix_of(model.answers), None) if task.has_one_matrix else (None, label_matrices(model.answers))


def _threshold(model: Measured) -> float | None:
    """One that analysis has set takes the place of one that was given. Runs that differ have none in common."""
    first, *others = {
        run.cut_offs.threshold if run.cut_offs and run.cut_offs.threshold is not None else run.threshold
        for run in model.entrant.runs
    }
    return None if others or first is None or math.isinf(first) else first


def _per_class(task: Task, model: Measured) -> dict[str, list[float | None]]:
    """Each class against the rest."""
    columns = {}
    if runs := [answers.one_vs_rest() for answers in model.answers]:
        of_labels = (metric for metric in task.class_metrics().values() if metric.is_of_labels)
        columns = {metric.key: np.mean([metric.of(counts) for counts in runs], axis=0) for metric in of_labels}
    return {key: [defined(value) for value in column] for key, column in (columns | model.details.per_class).items()}


def _operating_point(task: Task, model: Measured, per_class: PerClass) -> tuple[float, float] | None:
    """Where the model's labels put it among the ROC curves; among many classes, the mean of theirs."""
    rates = (task.rates(key, model.estimates, per_class) for key in ("false_positive_rate", "recall"))
    points = [point for point in zip(*rates, strict=True) if None not in point]
    if not points:
        return None
    x, y = np.mean(np.array(points), axis=0).tolist()
    return x, y
