"""Each model's values in each fold, for the metrics that the folds are large enough to give."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen import progress
from reportgen.arrays import rows_by_code
from reportgen.errors import InputError
from reportgen.evaluation.per_run import Depth, measure_runs
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.statistics import retraining
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.summaries import ScoreDetails
from reportgen.tasks.task import Task
from reportgen.testset import Run, Sample

MIN_FOLD_ROWS = 10
MIN_CLASS_SIZE = 5


class Fold(Struct, frozen=True):
    """One model's metrics, curves and per-class scores in one fold."""

    values: dict[str, float]
    details: ScoreDetails


class Folds(Struct, frozen=True):
    """Every model's results in each fold of a cross-validation, over all its repeats."""

    counts: list[int]  # in each repeat
    by_model: dict[str, list[Fold]]  # empty lists, where the folds are too small for any metric
    has_set_cut_offs: bool
    is_leave_one_out: bool

    @property
    def per_repeat(self) -> float:
        """The mean number of folds in a repeat."""
        return sum(self.counts) / len(self.counts)

    @property
    def variance_inflation(self) -> float:
        """The factor by which the variance grows because the folds' training sets overlap."""
        return retraining.fold_variance_inflation(self.per_repeat, self.is_leave_one_out)

    def share_a_cut_off(self, metric: Metric) -> bool:
        """Return whether the metric is read at thresholds that the folds set together, so pooled counts give it."""
        return self.has_set_cut_offs if metric.is_of_labels else has_parameter(metric.key)

    def values(self, key: str, name: str) -> list[float]:
        """Return a model's value of a metric in every fold.

        The list is empty if some fold has none, since leaving that fold out would flatter the rest.
        """
        folds = self.by_model[name]
        return [fold.values[key] for fold in folds] if all(key in fold.values for fold in folds) else []


def check_folds(sample: Sample) -> None:
    """Refuse a single fold, and groups of --group that span folds, which is data leakage."""
    if 1 in sample.fold_counts:
        raise InputError("All the cases that are used lie in one fold. Give --pool to take them as one sample.")
    if sample.grouping and not sample.grouping.is_default and sample.groups_span_folds:
        raise InputError(
            "--group: some groups have cases in several folds, so the models were tested on groups that they "
            "were trained on. Make the folds by group, as scikit-learn's GroupKFold does, or give --pool to take "
            "the folds as one sample."
        )


def has_set_cut_offs(runs: list[Run]) -> bool:
    """Return whether some run's labels were made again at an operating point."""
    return any(run.cut_offs and run.cut_offs.thresholds for run in runs)


def measure_folds(task: Task, sample: Sample, counts: list[int], metrics: dict[str, Metric], in_depth: bool) -> Folds:
    """Measure every model in each fold, on the metrics that the smallest fold is large enough to give.

    `counts` are those of the whole test set: a slice may have no row in some folds.
    """
    by_model: dict[str, list[Fold]] = {run.name: [] for run in sample.runs}
    folds = Folds(counts, by_model, has_set_cut_offs(sample.runs), sample.is_leave_one_out)
    min_rows, min_class_size = _smallest_fold(task, sample, counts)
    if min_rows < MIN_FOLD_ROWS:
        return folds
    has_classes = min_class_size >= MIN_CLASS_SIZE
    usable = {key: metric for key, metric in metrics.items() if has_classes or not metric.needs_each_class}
    tick = progress.start_counter("Folds" if in_depth else "", sum(counts))
    for part in _each_fold(sample, counts):
        _, run_results = measure_runs(task, part, usable, Depth.CURVES if in_depth and has_classes else Depth.METRICS)
        for name, (run,) in run_results.items():
            by_model[name].append(Fold(run.values, run.details))
        tick()
    return folds


def _smallest_fold(task: Task, sample: Sample, counts: list[int]) -> tuple[float, float]:
    """Return the fewest rows in any fold, and the fewest of a class. Uneven weights make rows count for fewer."""
    assert sample.folds is not None
    design = SamplingDesign(len(sample.actual), weight=sample.weight)
    repeats = list(zip(sample.folds, counts, strict=True))
    rows = round(min(design.effective_sizes(fold, count).min() for fold, count in repeats), 6)
    (holders, codes), classes = task.members(sample.actual), len(task.classes)
    occurs = np.bincount(codes, minlength=classes) > 0
    if not 0 < max(counts) * occurs.sum() <= len(codes):  # some fold lacks a class, and the table would be huge
        return rows, 0
    members = SamplingDesign(len(codes), weight=None if sample.weight is None else sample.weight[holders])
    tables = (
        members.effective_sizes(fold[holders].astype(np.intp) * classes + codes, k * classes) for fold, k in repeats
    )
    return rows, round(min(table.reshape(-1, classes)[:, occurs].min() for table in tables), 6)


def _each_fold(sample: Sample, counts: list[int]) -> Iterator[Sample]:
    assert sample.folds is not None
    for repeat, (fold, count) in enumerate(zip(sample.folds, counts, strict=True)):
        whole = replace(sample, runs=[model.runs[repeat] for model in sample.models], folds=None)
        yield from map(whole.take, rows_by_code(fold, count))
