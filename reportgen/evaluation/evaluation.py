"""A test set with its measurements: on the report's rows, or with missing predictions at their worst."""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.evaluation.measurements import Measurements, evaluate
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.partition import SliceRows
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.parallel import in_parallel
from reportgen.tasks.task import Task
from reportgen.testset import AllRows, Run, Sample, TestSet

T = TypeVar("T")


class Evaluation(Struct, frozen=True):
    """A test set, every model's measurements on it, and its slices."""

    test_set: TestSet
    measurements: Measurements
    slices: list[SliceRows]
    counted_wrong: float = 0  # cases that the model being judged leaves out

    @property
    def rows(self) -> int:
        """The number of cases that were evaluated."""
        return self.measurements.cells.design.rows

    def in_slices(
        self, key: str, columns: Collection[str], summarise: Callable[[Measurements], T], with_withheld: bool
    ) -> list[tuple[SliceRows, T]]:
        """Measure one metric in each slice of these columns, and return each slice with what `summarise` gives.

        The measurements hold a copy of the rows, and are not kept.
        """
        task, samples, metrics = self.measurements.task, self.test_set.samples, {key: self.measurements.metrics[key]}
        parts = [part for part in self.slices if part.column in columns and (with_withheld or not part.is_withheld)]
        summaries = in_parallel(
            lambda part: summarise(evaluate(task, samples, metrics, part)),
            parts,
            len(samples[0].actual),
            "The gate’s slices",
        )
        return list(zip(parts, summaries, strict=True))


class WorstCases(Struct, frozen=True):
    """A sensitivity analysis that evaluates models again with their missing predictions counted as wrong.

    An evaluation is None where no left-out row could change anything.
    """

    test_set: TestSet
    task: Task
    baseline: str | None

    def alone(self, metric: Metric, name: str) -> Evaluation | None:
        """Evaluate one model on every labelled row, with those that it left out counted as wrong."""
        return self._evaluate_worst_case(metric, [name], lambda _: [])

    def against_baseline(self, metric: Metric, name: str) -> Evaluation | None:
        """Evaluate a model at its worst beside the baseline, on the cases that the baseline has.

        Where the baseline's blank answers count as wrong, it has those too.
        """
        assert self.baseline
        baseline = self.baseline
        return self._evaluate_worst_case(
            metric,
            [name, baseline],
            lambda whole: [(whole.missing if whole.are_dropped else whole.absent).get(baseline)],
        )

    def against_rival(self, metric: Metric, name: str, rival: str) -> Evaluation | None:
        """Evaluate a model at its worst beside a rival, on the cases that the rival has."""

        def unused(whole: AllRows) -> list[Mask | None]:
            return [
                whole.missing.get(rival) if whole.are_dropped else self._newer_rows(whole, rival),
                self._newer_rows(whole, name),
            ]

        wholes = [
            sample.all_rows for sample in self.test_set.samples if sample.all_rows and not sample.all_rows.are_dropped
        ]
        has_newer_cases = any(self._newer_rows(whole, rival) is not None for whole in wholes)
        return (
            self._evaluate_worst_case(metric, [name, rival], unused)
            if self.leaves_out(name) or has_newer_cases
            else None
        )

    def unanswered(self, name: str) -> float:
        """Count the cases that a model failed to answer, and that its figures leave out."""
        for whole in (sample.all_rows for sample in self.test_set.samples):
            if whole and whole.are_dropped and name in whole.missing:
                lacking, newer = whole.missing[name], self._newer_rows(whole, name)
                rows = lacking if newer is None else lacking & ~newer
                return whole.sample.count_cases(rows)
        return 0

    def _newer_rows(self, whole: AllRows, name: str) -> Mask | None:
        """Return the rows that do not count as left out by this model, which only the baseline can have.

        Cases that the baseline's file lacks altogether are taken to be newer than it.
        """
        return whole.absent.get(name) if name == self.baseline else None

    def leaves_out(self, name: str) -> bool:
        """Return whether the model lacks a prediction for some row that it should have answered."""
        for sample in self.test_set.samples:
            if sample.all_rows and name in sample.all_rows.missing:
                lacking, newer = sample.all_rows.missing[name], self._newer_rows(sample.all_rows, name)
                return bool((lacking if newer is None else lacking & ~newer).any())
        return False

    def _evaluate_worst_case(
        self, metric: Metric, names: list[str], unused: Callable[[AllRows], list[Mask | None]]
    ) -> Evaluation | None:
        """Evaluate these models with their missing predictions at their worst, or return None if nothing changes.

        The left-out cases that are counted are those of the first model. `unused` gives the rows to drop.
        """
        if not any(sample.all_rows for sample in self.test_set.samples):
            return None
        samples, counted_wrong, has_other_rows = [], 0.0, False
        for shown in self.test_set.samples:
            sample = shown.all_rows.sample if shown.all_rows else shown
            if not (runs := [run for run in sample.runs if run.name in names]):
                continue
            sample = _without(replace(sample, runs=runs), unused(shown.all_rows) if shown.all_rows else [])
            if not len(sample.actual):
                return None
            has_other_rows |= len(sample.actual) != len(shown.actual)
            counted_wrong += _cases_left_out(sample, names[0], metric)
            wrong = self.task.worst_predictions(sample.actual, metric)
            samples.append(
                replace(
                    sample,
                    runs=[self._with_worst_predictions(run, sample.actual, wrong, metric) for run in sample.runs],
                )
            )
        if not (counted_wrong or has_other_rows):
            return None
        if has_parameter(metric.key):  # its cut-offs move with the rows
            from reportgen.metrics.operating_points.measures import with_thresholds

            samples = [with_thresholds(sample, self.task.positive, [metric]) for sample in samples]
        measurements = evaluate(self.task, samples, {metric.key: metric}, in_depth=False)
        test_set = replace(self.test_set, samples=samples)
        return Evaluation(test_set, measurements, partition.cut_into_slices(test_set, is_shown=False), counted_wrong)

    def _with_worst_predictions(self, run: Run, actual: Codes, wrong: Codes, metric: Metric) -> Run:
        """Return a run with the worst prediction in place of each missing one, and only what the metric reads.

        A blank would raise no false alarm, so it becomes a wrong class.
        """
        if metric.is_of_labels:
            labels = None if run.labels is None else np.where(run.labels < 0, wrong, run.labels)
            return replace(run, labels=labels, scores=run.scores if run.cut_offs else None, confidence=None)
        if run.scores is None:
            return replace(run, labels=None, confidence=None)
        scores, missing = run.scores.copy(), np.flatnonzero(_missing_rows(run, metric))
        low, high = (0 - run.offset, 1 - run.offset) if metric.is_loss else _scores_beyond(scores)
        for code, column in self.task.scores_by_class(scores):
            is_high = wrong[missing] == code if metric.is_loss else ~self.task.holds(actual[missing], code)
            column[missing] = np.where(is_high, high, low)
        return replace(run, labels=None, scores=scores)


def _without(sample: Sample, unused: list[Mask | None]) -> Sample:
    """Return the sample without the rows of any of these masks, and without folds if a repeat has only one left."""
    if not (masks := [rows for rows in unused if rows is not None]):
        return sample
    kept = sample.keep(~np.logical_or.reduce(masks))
    in_one_fold = kept.folds is not None and (kept.folds == kept.folds[:, :1]).all(axis=1).any()
    return replace(kept, folds=None) if in_one_fold else kept


def _missing_rows(run: Run, metric: Metric) -> Mask:
    """Return which rows lack the label or score that the metric reads."""
    if metric.is_of_labels:
        return np.zeros(1, np.bool_) if run.labels is None else run.labels < 0
    return np.zeros(1, np.bool_) if run.scores is None else np.logical_or.reduce(np.isnan(np.atleast_2d(run.scores)))


def _cases_left_out(sample: Sample, name: str, metric: Metric) -> float:
    rows = np.zeros(len(sample.actual), np.bool_)
    for run in sample.runs:
        if run.name == name:
            rows |= _missing_rows(run, metric)
    return sample.count_cases(rows)


def _scores_beyond(scores: Floats) -> tuple[float, float]:
    """Return a score below all of these, and one above."""
    furthest = float(np.fmax.reduce(np.abs(scores), axis=None, initial=1))
    return -2 * furthest, 2 * furthest
