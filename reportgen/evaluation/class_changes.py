"""Per-class tests of what an overall metric hides: classes that moved or collapsed, and an order among them."""

import math
from collections.abc import Collection

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy import special

from reportgen.arrays import Codes, Floats
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.measurements import MeasuredModel, Measurements, evaluate, evaluate_sample
from reportgen.results.base import SIGNIFICANCE
from reportgen.results.decision import BetterAsGrades, Drop
from reportgen.results.records import MIN_TESTED_CASES, ClassChange
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.binary import Binary
from reportgen.tasks.ordinal import as_ordinal
from reportgen.tasks.task import Task
from reportgen.testset import Sample

MAX_MODELS = 4
COLLAPSE_MARGIN = 0.1
ONE_CLASS = Binary(["other", "this"], positive=1)
KAPPA = "quadratic_kappa"


class ClassChanges(Struct, frozen=True):
    """The classes on which some models clearly differ from a reference model."""

    reference: str = ""
    tested: int = 0  # classes
    clear: list[ClassChange] = []


def class_changes(evaluation: Evaluation, reference: str, models: list[str], has_baseline: bool) -> ClassChanges:
    """Compare the first few models with the reference on each class. Without a baseline, only labels are compared."""
    measurements, task = evaluation.measurements, evaluation.measurements.task
    names = [name for name in dict.fromkeys([reference, *models]) if measurements.models[name].predictions][:MAX_MODELS]
    is_wanted = task.compares_each_class(has_baseline) and measurements.is_paired
    if not is_wanted or len(names) < 2 or names[0] != reference:
        return ClassChanges()
    (sample,) = _labels_only(evaluation.test_set.samples, names)
    rows, codes = task.rows_by_class(sample), _testable_classes(measurements)
    differences: dict[tuple[str, int], Difference] = {}
    for code in codes:
        one_class = _measure_one_class(task, code, [(sample, rows[code])])
        differences |= {(name, code): one_class.difference(task.class_key, name, reference) for name in names[1:]}
    adjusted = holm([gap.p for gap in differences.values()])
    clear = [pair for pair, p in zip(differences, adjusted, strict=True) if p < SIGNIFICANCE]
    clear.sort(key=lambda pair: (differences[pair].value > 0, differences[pair].p, pair))
    changes = [
        ClassChange(*pair, differences[pair].value, *(differences[pair].interval or (None, None))) for pair in clear
    ]
    return ClassChanges(reference, len(codes), changes)


class CollapseTest(Struct, frozen=True):
    """The test for classes whose recall, or a label's F1, is clearly down by over 10 points or to under half."""

    baseline: str
    candidates: int
    exempt: Collection[int]  # classes that have a margin of their own

    def drops(self, evaluation: Evaluation, name: str) -> list[Drop]:
        """Return the model's collapsed classes, the largest fall first."""
        measurements, task = evaluation.measurements, evaluation.measurements.task
        old, new = measurements.models[self.baseline], measurements.models[name]
        if not (old.predictions and new.predictions):
            return []
        before, after = _by_class(task, old), _by_class(task, new)
        occurring = np.flatnonzero(measurements.class_totals).tolist()
        codes = [code for code in occurring if code not in self.exempt]
        # Only a fall past the margin can be clearly past it, so most classes need no test.
        suspects = [code for code in codes if before[code] - after[code] > min(COLLAPSE_MARGIN, before[code] / 2)]
        if not suspects:
            return []
        samples = _labels_only(evaluation.test_set.samples, [self.baseline, name])
        rows = [task.rows_by_class(sample) for sample in samples]
        drops = []
        for code in sorted(suspects, key=lambda code: after[code] - before[code]):
            parts = [(sample, by_class[code]) for sample, by_class in zip(samples, rows, strict=True)]
            if self._is_clear(_measure_one_class(task, code, parts), name, len(codes) * self.candidates):
                key = task.class_metric_key(code)
                drops.append(Drop(task.classes[code], key, float(before[code]), float(after[code])))
        return drops

    def _is_clear(self, one_class: Measurements, name: str, tests: int) -> bool:
        """Return whether a fall is significantly past either margin, with Bonferroni's correction for `tests`."""
        (key,) = one_class.metrics
        if len(one_class.values(key)) < 2:
            return False
        gap = one_class.difference(key, name, self.baseline)
        if gap.value >= 0 or gap.p * tests >= SIGNIFICANCE or not gap.interval:
            return False
        dof = max(gap.standard_error.dof, 1) if gap.standard_error else math.inf
        usual, strict = (-special.stdtrit(dof, SIGNIFICANCE / 2 / family) for family in (1, tests))
        if gap.value + (gap.interval[1] - gap.value) * strict / usual < -COLLAPSE_MARGIN:
            return True
        new, old = (one_class.models[model].measurement(key) for model in (name, self.baseline))
        new_variance, old_variance = new.standard_error.error**2, old.standard_error.error**2
        gap_variance = gap.standard_error.error**2 if gap.standard_error else new_variance + old_variance
        # The variance of new - old / 2, with their covariance taken from that of their difference.
        variance = max(gap_variance / 2 + new_variance / 2 - old_variance / 4, gap_variance / 4)
        return bool(new.value - old.value / 2 + strict * math.sqrt(variance) < 0)


def _testable_classes(measurements: Measurements) -> list[int]:
    codes: list[int] = np.flatnonzero(measurements.cells.ungrouped_class_sizes.round(6) >= MIN_TESTED_CASES).tolist()
    return codes


def _by_class(task: Task, model: MeasuredModel) -> Floats:
    """Return each class's recall, or each label's F1, as a mean over the model's runs."""
    metric = task.class_metrics()[task.class_key]
    values: Floats = np.mean([metric.from_counts(answers.one_vs_rest()) for answers in model.predictions], axis=0)
    return values


def _labels_only(samples: list[Sample], names: Collection[str]) -> list[Sample]:
    """Return the samples that hold these models, with only their answers."""
    kept = (
        replace(sample, runs=[replace(run, scores=None, confidence=None) for run in sample.runs if run.name in names])
        for sample in samples
    )
    return [sample for sample in kept if sample.runs]


def _measure_one_class(task: Task, code: int, parts: list[tuple[Sample, Codes]]) -> Measurements:
    """Measure one class as a binary task, on those rows of each sample that bear on it."""

    def is_this_class(codes: Codes) -> Codes:
        return task.holds(codes, code).view(np.int8)

    samples = [
        replace(
            taken,
            actual=is_this_class(taken.actual),
            runs=[replace(run, facts={}).rearranged(is_this_class) for run in taken.runs],
        )
        for taken in (sample.take(rows) for sample, rows in parts)
    ]
    key = task.class_key
    metrics = {key: task.class_metrics()[key]}
    if len(samples) > 1:
        return evaluate(ONE_CLASS, samples, metrics, in_depth=False)
    return evaluate_sample(ONE_CLASS, samples[0], parts[0][0].fold_counts, metrics, in_depth=False, compared=key)


def better_as_grades(evaluation: Evaluation, name: str) -> BetterAsGrades | None:
    """Return the rival that would clearly beat this model if the classes, which look like grades, were ordered."""
    measurements, ordered = evaluation.measurements, as_ordinal(evaluation.measurements.task)
    if not (ordered and len(measurements.models) > 1 and measurements.models[name].predictions):
        return None
    metric = ordered.metrics(None)[KAPPA]
    rough = {
        model.name: math.fsum(map(metric.from_predictions, model.predictions)) / len(model.predictions)
        for model in measurements.models.values()
        if model.predictions
    }
    if not (ahead := [rival for rival, kappa in rough.items() if kappa > rough[name]]):
        return None
    as_grades = evaluate(
        ordered, _labels_only(evaluation.test_set.samples, [name, *ahead]), {KAPPA: metric}, in_depth=False
    )
    kappas = as_grades.values(KAPPA)
    for rival in kappas:
        gap = as_grades.difference(KAPPA, rival, name) if rival != name and name in kappas else None
        if gap and gap.value > 0 and gap.p * (len(rough) - 1) < SIGNIFICANCE:
            return BetterAsGrades(model=name, rival=rival, metric=KAPPA, value=kappas[name], rival_value=kappas[rival])
    return None
