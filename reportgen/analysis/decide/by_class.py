"""What one figure for all classes hides: classes that clearly moved, and an order that would change the winner."""

import math
from collections.abc import Collection

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.measure.evaluation import Measurements, evaluate, evaluate_sample
from reportgen.arrays import Codes
from reportgen.results.records import SIGNIFICANCE, ClassChange
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.binary import Binary
from reportgen.tasks.task import Task
from reportgen.testset import Sample

FEWEST_CASES = 10
MOST_MODELS = 4
ONE_CLASS = Binary(["other", "own"], positive=1)
KAPPA = "quadratic_kappa"


class ClassChanges(Struct, frozen=True):
    reference: str = ""
    tested: int = 0  # classes
    clear: list[ClassChange] = []

    def losses_of(self, name: str) -> list[ClassChange]:
        return [change for change in self.clear if change.model == name and change.difference < 0]


def class_changes(samples: list[Sample], measurements: Measurements, key: str, baseline: str | None) -> ClassChanges:
    """Of the best models. Labels are compared with the leader's where there is no baseline, and classes not at all."""
    task, ranked = measurements.task, list(measurements.values(key))
    if not (measurements.is_paired and _are_compared(task, baseline)):
        return ClassChanges()
    reference = baseline or ranked[0]
    names = [name for name in dict.fromkeys([reference, *ranked]) if measurements.models[name].answers][:MOST_MODELS]
    if len(names) < 2 or names[0] != reference:
        return ClassChanges()
    sample, sizes = _labels_only(samples[0], names), measurements.cells.ungrouped_class_sizes.round(6)
    tested = [(code, rows) for code, rows in enumerate(task.rows_by_class(sample)) if sizes[code] >= FEWEST_CASES]
    found = {
        (name, code): gap for code, rows in tested for name, gap in _changes(task, sample, code, rows, names).items()
    }
    adjusted = holm([gap.p for gap in found.values()])
    clear = sorted(
        (gap.value > 0, gap.p, place)
        for (place, gap), p in zip(found.items(), adjusted, strict=True)
        if p < SIGNIFICANCE
    )
    changes = [
        ClassChange(*place, found[place].value, *(found[place].interval or (None, None))) for _, _, place in clear
    ]
    return ClassChanges(reference, len(tested), changes)


def _are_compared(task: Task, baseline: str | None) -> bool:
    """Between two classes the trade-offs say this already, and among grades recall would ignore how near a miss is."""
    return not (task.has_positive_class or task.has_order) and bool(baseline or not task.has_one_matrix)


def _labels_only(sample: Sample, names: Collection[str]) -> Sample:
    return replace(
        sample, runs=[replace(run, scores=None, confidence=None) for run in sample.runs if run.name in names]
    )


def _changes(task: Task, sample: Sample, code: int, rows: Codes, names: list[str]) -> dict[str, Difference]:
    """Each model minus the first, as a binary task on the rows that bear on the class."""

    def is_own(codes: Codes) -> Codes:
        return task.holds(codes, code).view(np.int8)

    own, key = sample.take(rows), task.class_key
    own = replace(own, actual=is_own(own.actual), runs=[run.rearranged(is_own) for run in own.runs])
    measured = evaluate_sample(
        ONE_CLASS, own, sample.fold_counts, {key: task.class_metrics()[key]}, in_depth=False, compared=key
    )
    return {name: measured.difference(key, name, names[0]) for name in names[1:]}


class Reversal(Struct, frozen=True):
    """Were the classes in order, this model would clearly beat the leader."""

    model: str
    kappa: float
    leaders_kappa: float


def reversal_in_order(samples: list[Sample], measurements: Measurements, leader: str) -> Reversal | None:
    ordered = measurements.task.in_order()
    if not (ordered and len(measurements.models) > 1 and measurements.models[leader].answers):
        return None
    metric = ordered.metrics(None)[KAPPA]
    rough = {
        name: math.fsum(map(metric.of_answers, model.answers)) / len(model.answers)
        for name, model in measurements.models.items()
        if model.answers
    }
    if not (ahead := [name for name, value in rough.items() if value > rough[leader]]):
        return None
    kept = [own for sample in samples if (own := _labels_only(sample, [leader, *ahead])).runs]
    measured = evaluate(ordered, kept, {KAPPA: metric}, in_depth=False)
    values = measured.values(KAPPA)
    for name in values:
        gap = measured.difference(KAPPA, name, leader) if name != leader and leader in values else None
        if gap and gap.value > 0 and gap.p * (len(rough) - 1) < SIGNIFICANCE:
            return Reversal(name, values[name], values[leader])
    return None
