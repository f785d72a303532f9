"""All that a report holds about each model."""

import numpy as np

from reportgen.analysis.measure.calibration import calibrate
from reportgen.analysis.measure.evaluation import Measured, Measurements
from reportgen.analysis.measure.matrices import matrix_of
from reportgen.parallel import in_parallel
from reportgen.results.plain import defined
from reportgen.results.records import Model
from reportgen.tasks.task import PerClass, Task


def model_records(measurements: Measurements) -> dict[str, Model]:
    models = list(measurements.models.values())
    records = in_parallel(lambda model: _record(measurements.task, model), models, models[0].truth.design.size)
    return {record.name: record for record in records}


def _record(task: Task, model: Measured) -> Model:
    per_class, forecast = _per_class(task, model), task.forecast(model.prediction, model.truth.actual)
    return Model(
        model.name,
        matrix_of(model.answers) if model.answers else None,
        model.estimates,
        per_class,
        _operating_point(task, model, per_class),
        model.details.curves,
        calibrate(forecast, model.truth.design) if forecast else None,
        model.details.thresholds,
    )


def _per_class(task: Task, model: Measured) -> dict[str, list[float | None]]:
    """Each class against the rest."""
    columns = {}
    if model.answers:
        counts = model.answers.confusion.one_vs_rest(len(task.classes))
        columns = {key: metric.of(counts) for key, metric in task.class_metrics().items() if metric.is_of_labels}
    return {key: [defined(value) for value in column] for key, column in (columns | model.details.per_class).items()}


def _operating_point(task: Task, model: Measured, per_class: PerClass) -> tuple[float, float] | None:
    """Where the model's labels put it among the ROC curves; among many classes, the mean of theirs."""
    rates = (task.rates(key, model.estimates, per_class) for key in ("false_positive_rate", "recall"))
    points = [point for point in zip(*rates, strict=True) if None not in point]
    if not points:
        return None
    x, y = np.mean(np.array(points), axis=0).tolist()
    return x, y
