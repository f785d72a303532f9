"""Whether a model clearly knows something, or does only what guessing would."""

from msgspec import Struct

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.metrics.catalogue import Metric

COUNTS_OF_RIGHT_ANSWERS = ("accuracy", "error_rate")


class Guessing(Struct, frozen=True):
    unbeaten_by: list[str]
    # Always giving the commonest answer, with its accuracy. That is the mark only where accuracy decides.
    commonest: tuple[str, float] | None = None


def has_skill(measurements: Measurements, name: str, metric: Metric) -> bool:
    """In its labels, or for a metric of scores, in those or its scores."""
    floors = measurements.task.floors(measurements.class_totals, measurements.cells.design.total)
    floors |= {} if metric.is_of_labels else {"auc": 0.5}
    return any(_is_above(measurements, name, key, floor) for key, floor in floors.items())


def against_guessing(measurements: Measurements, deciding: Metric) -> Guessing:
    judged = [name for name in measurements.models if name in measurements.values(deciding.key)]
    if deciding.key not in COUNTS_OF_RIGHT_ANSWERS:
        return Guessing([name for name in judged if not has_skill(measurements, name, deciding)])
    answer, share = measurements.task.classes[int(measurements.class_totals.argmax())], _commonest_share(measurements)
    return Guessing([name for name in judged if not _is_above(measurements, name, "accuracy", share)], (answer, share))


def _commonest_share(measurements: Measurements) -> float:
    return float(measurements.class_totals.max() / measurements.class_totals.sum())


def _is_above(measurements: Measurements, name: str, key: str, floor: float) -> bool:
    low = measurements.models[name].estimates[key].low
    return low is not None and low > floor
