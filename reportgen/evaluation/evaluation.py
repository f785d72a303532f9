"""The rows that a model is tried on: those of the report, and the worst that its left-out rows could have held."""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.evaluation.measurements import Measurements, evaluate
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.partition import Subset
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.parallel import in_parallel
from reportgen.tasks.task import Task
from reportgen.testset import Run, Sample, TestSet, Whole

T = TypeVar("T")


class Evaluation(Struct, frozen=True):
    test_set: TestSet
    measurements: Measurements
    parts: list[Subset]
    counted_wrong: float = 0  # cases that the model on trial leaves out

    @property
    def rows(self) -> int:
        return self.measurements.cells.design.rows

    def in_slices(
        self, key: str, columns: Collection[str], look: Callable[[Measurements], T], with_withheld: bool
    ) -> list[tuple[Subset, T]]:
        """What `look` finds in each slice. The measurements hold a copy of the rows, and are not kept."""
        task, samples, metrics = self.measurements.task, self.test_set.samples, {key: self.measurements.metrics[key]}
        parts = [part for part in self.parts if part.column in columns and (with_withheld or not part.is_withheld)]
        found = in_parallel(
            lambda part: look(evaluate(task, samples, metrics, part)),
            parts,
            len(samples[0].actual),
            "The gate’s slices",
        )
        return list(zip(parts, found, strict=True))


class WorstCases(Struct, frozen=True):
    """Each method gives None where no left-out row could change anything."""

    test_set: TestSet
    task: Task
    baseline: str | None

    def alone(self, metric: Metric, name: str) -> Evaluation | None:
        return self._trial(metric, [name], lambda _: [])

    def against_baseline(self, metric: Metric, name: str) -> Evaluation | None:
        """On the cases that the baseline has. Where its blank answers count as wrong, it has those too."""
        assert self.baseline
        baseline = self.baseline
        return self._trial(
            metric, [name, baseline], lambda own: [(own.lacking if own.are_dropped else own.absent).get(baseline)]
        )

    def against_rival(self, metric: Metric, name: str, rival: str) -> Evaluation | None:
        def unused(own: Whole) -> list[Mask | None]:
            return [own.lacking.get(rival) if own.are_dropped else self._newer(own, rival), self._newer(own, name)]

        wholes = [sample.whole for sample in self.test_set.samples if sample.whole and not sample.whole.are_dropped]
        has_newer_cases = any(self._newer(own, rival) is not None for own in wholes)
        return self._trial(metric, [name, rival], unused) if self.leaves_out(name) or has_newer_cases else None

    def unanswered(self, name: str) -> float:
        """Count the cases that a model failed to answer, and that its figures leave out."""
        for whole in (sample.whole for sample in self.test_set.samples):
            if whole and whole.are_dropped and name in whole.lacking:
                lacking, newer = whole.lacking[name], self._newer(whole, name)
                rows = lacking if newer is None else lacking & ~newer
                return float(rows.sum() if whole.sample.count is None else whole.sample.count[rows].sum())
        return 0

    def _newer(self, whole: Whole, name: str) -> Mask | None:
        """Cases that the baseline's file lacks altogether are taken to be newer than it."""
        return whole.absent.get(name) if name == self.baseline else None

    def leaves_out(self, name: str) -> bool:
        for sample in self.test_set.samples:
            if sample.whole and name in sample.whole.lacking:
                lacking, newer = sample.whole.lacking[name], self._newer(sample.whole, name)
                return bool((lacking if newer is None else lacking & ~newer).any())
        return False

    def _trial(
        self, metric: Metric, names: list[str], unused: Callable[[Whole], list[Mask | None]]
    ) -> Evaluation | None:
        """The first name is the model on trial."""
        if not any(sample.whole for sample in self.test_set.samples):
            return None
        samples, counted_wrong, has_other_rows = [], 0.0, False
        for shown in self.test_set.samples:
            sample = shown.whole.sample if shown.whole else shown
            if not (runs := [run for run in sample.runs if run.name in names]):
                continue
            sample = _without(replace(sample, runs=runs), unused(shown.whole) if shown.whole else [])
            if not len(sample.actual):
                return None
            has_other_rows |= len(sample.actual) != len(shown.actual)
            counted_wrong += _cases_left_out(sample, names[0], metric)
            wrong = self.task.worst_answers(sample.actual, metric)
            samples.append(
                replace(sample, runs=[self._filled(run, sample.actual, wrong, metric) for run in sample.runs])
            )
        if not (counted_wrong or has_other_rows):
            return None
        if has_parameter(metric.key):  # its cut-offs move with the rows
            from reportgen.metrics.operating_points.measures import placed

            samples = [placed(sample, self.task.positive, [metric]) for sample in samples]
        measurements = evaluate(self.task, samples, {metric.key: metric}, in_depth=False)
        test_set = replace(self.test_set, samples=samples)
        return Evaluation(test_set, measurements, partition.cut(test_set, is_shown=False), counted_wrong)

    def _filled(self, run: Run, actual: Codes, wrong: Codes, metric: Metric) -> Run:
        """With only what the metric reads. A blank would raise no false alarm, so it becomes a wrong class."""
        if metric.is_of_labels:
            labels = None if run.labels is None else np.where(run.labels < 0, wrong, run.labels)
            return replace(run, labels=labels, scores=run.scores if run.cut_offs else None, confidence=None)
        if run.scores is None:
            return replace(run, labels=None, confidence=None)
        scores, gaps = run.scores.copy(), np.flatnonzero(_gaps(run, metric))
        low, high = (0 - run.offset, 1 - run.offset) if metric.is_loss else _beyond(scores)
        for code, column in self.task.scores_by_class(scores):
            is_high = wrong[gaps] == code if metric.is_loss else ~self.task.holds(actual[gaps], code)
            column[gaps] = np.where(is_high, high, low)
        return replace(run, labels=None, scores=scores)


def _without(sample: Sample, unused: list[Mask | None]) -> Sample:
    if not (masks := [rows for rows in unused if rows is not None]):
        return sample
    kept = sample.keep(~np.logical_or.reduce(masks))
    in_one_fold = kept.folds is not None and (kept.folds == kept.folds[:, :1]).all(axis=1).any()
    return replace(kept, folds=None) if in_one_fold else kept


def _gaps(run: Run, metric: Metric) -> Mask:
    if metric.is_of_labels:
        return np.zeros(1, np.bool_) if run.labels is None else run.labels < 0
    return np.zeros(1, np.bool_) if run.scores is None else np.logical_or.reduce(np.isnan(np.atleast_2d(run.scores)))


def _cases_left_out(sample: Sample, name: str, metric: Metric) -> float:
    rows = np.zeros(len(sample.actual), np.bool_)
    for run in sample.runs:
        if run.name == name:
            rows |= _gaps(run, metric)
    return float(rows.sum() if sample.count is None else sample.count[rows].sum())


def _beyond(scores: Floats) -> tuple[float, float]:
    """A score below all of these, and one above."""
    furthest = float(np.fmax.reduce(np.abs(scores), axis=None, initial=1))
    return -2 * furthest, 2 * furthest
