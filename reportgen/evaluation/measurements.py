"""Every metric of every model with its interval, and the difference between any two: for the whole or a slice."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.evaluation.aggregate import AggregatedMetric, aggregate_metric, mean_details, shared_thresholds
from reportgen.evaluation.cross_validation import Folds, measure_folds
from reportgen.evaluation.per_run import Depth, RunResult, measure_runs
from reportgen.evaluation.slices.partition import SliceRows
from reportgen.formatting import TIE_TOLERANCE
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.contingency_table import Cells, Predictions
from reportgen.metrics.summary import Truth
from reportgen.parallel import in_parallel
from reportgen.results.records import CrossValidation, Estimate, Thresholds
from reportgen.statistics import differences
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.intervals import Measurement
from reportgen.statistics.sampling_design import StandardError
from reportgen.tasks.summaries import ScoreDetails
from reportgen.tasks.task import Task
from reportgen.testset import ModelRuns, Sample

PairErrors = dict[frozenset[str], StandardError]  # of the difference between two models that share their rows
COMPLEMENTS = {
    "recall": "false_negative_rate",
    "specificity": "false_positive_rate",
    "precision": "false_discovery_rate",
}


class Alias(Struct, frozen=True):
    """Another metric that is the same quantity, as recall@fpr:0.05 is recall where it sets the cut-off."""

    key: str
    is_mirror: bool  # the two add up to 1


class MeasuredModel(Struct, frozen=True, dict=True):
    """One model's results on one sample: each metric with its interval, its runs and its curves."""

    model_runs: ModelRuns
    truth: Truth
    runs: list[RunResult]  # under cross-validation, its repeats
    figures: Mapping[str, Measurement | Undefined]
    fold_values: list[dict[str, float]]
    details: ScoreDetails
    thresholds: Thresholds | None
    aliases: dict[str, Alias]  # for the metrics that take their interval and tests from another

    @property
    def name(self) -> str:
        """The model's name."""
        return self.model_runs.name

    @cached_property
    def predictions(self) -> list[Predictions]:
        """Each run's predicted labels; empty if some run has none."""
        return [run.predictions for run in self.runs if run.predictions] if self.model_runs.labels else []

    @cached_property
    def share_right(self) -> Floats:
        """For each cell, the share of the runs that get it right."""
        shares: Floats = sum((run.is_correct for run in self.predictions), np.zeros(1)) / len(self.predictions)
        return shares

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Each metric's value and interval in the form that a report stores, by key."""
        return {key: _estimate(figure) for key, figure in self.figures.items()}

    def measurement(self, key: str) -> Measurement:
        """Return the measurement of a metric that is known to be defined."""
        figure = self.figures[key]
        assert isinstance(figure, Measurement)
        return figure


class Measurements(Struct, frozen=True, dict=True):
    """Every model's results on one test set or slice, with what is needed to test their differences."""

    task: Task
    metrics: dict[str, Metric]
    models: dict[str, MeasuredModel]
    pair_errors: dict[str, PairErrors]  # by metric
    cross_validation: CrossValidation | None
    is_leave_one_out: bool  # differences then have a value, and no interval or test

    @property
    def cells(self) -> Cells:
        """The first sample's cells. Every sample has the same class totals."""
        return next(iter(self.models.values())).truth.cells

    @property
    def class_totals(self) -> Floats:
        """The number of cases of each class, by weight."""
        return self.cells.class_totals

    @property
    def is_paired(self) -> bool:
        """Whether all the models were tested on the same rows, so that paired tests apply."""
        return all(model.truth.cells is self.cells for model in self.models.values())

    @cached_property
    def run_counts(self) -> dict[str, int]:
        """How many times each model was trained and tested on all the cases. A repeat of folds is not such a run."""
        return {name: 1 if self.cross_validation else len(model.runs) for name, model in self.models.items()}

    @property
    def has_runs(self) -> bool:
        """Whether some model has several training runs."""
        return max(self.run_counts.values()) > 1

    def values(self, key: str) -> dict[str, float]:
        """Return the metric's value for each model that has one, best first."""
        return self.metrics[key].best_first({name: model.estimates[key].value for name, model in self.models.items()})

    def difference(self, key: str, first: str, second: str) -> Difference:
        """Return `first` minus `second` on a metric, with its interval and unadjusted p-value."""
        difference = differences.difference_between(*self._pair(key, first, second))
        return Difference(difference.value, None, 1.0, is_measured=False) if self.is_leave_one_out else difference

    def growth_to_settle(self, key: str, leader: str, rivals: list[str]) -> float:
        """Return how many times more evidence gives the leader an 80% chance to beat all these rivals.

        The observed gaps are taken as the true ones, and none may be zero.
        """
        if self.is_leave_one_out:
            return math.inf
        pairs = [self._pair(key, leader, rival) for rival in rivals]
        gaps = [(a.value - b.value, differences.standard_error_between(a, b, paired)) for a, b, paired in pairs]
        return differences.sample_size_factor(gaps, dof_grows=not self.cross_validation)

    def hidden_gap(self, key: str, first: str, second: str) -> float | None:
        """Return how far apart two models that no row tells apart could be on cases that were not tested.

        It is None under leave-one-out, and for a metric of scores: labels often agree by luck, whereas scores do not.
        """
        if self.is_leave_one_out or not self.metrics[key].is_of_labels:
            return None
        return differences.max_undetected_difference(
            self.models[first].measurement(key), self.models[second].measurement(key)
        )

    def _pair(self, key: str, first: str, second: str) -> tuple[Measurement, Measurement, StandardError | None]:
        """Return two models' measurements, and the standard error of their difference if they share their rows."""
        if (alias := self.models[first].aliases.get(key)) and alias == self.models[second].aliases.get(key):
            return self._pair(alias.key, second, first) if alias.is_mirror else self._pair(alias.key, first, second)
        a, b = self.models[first].measurement(key), self.models[second].measurement(key)
        return a, b, self.pair_errors[key].get(frozenset((first, second)))


def evaluate(
    task: Task,
    samples: list[Sample],
    metrics: dict[str, Metric],
    subset: SliceRows | None = None,
    in_depth: bool = True,
    compared: str | None = None,
) -> Measurements:
    """Measure every model on every metric, on the whole test set or on one slice of it.

    In depth, the whole test set also gets each model's details: curves, cut-offs and per-class scores. `compared` is
    the only metric whose differences will be asked for, if that is known.
    """
    taken, fold_counts = subset.taken_from(samples) if subset else samples, samples[0].fold_counts
    parts = [evaluate_sample(task, sample, fold_counts, metrics, in_depth and not subset, compared) for sample in taken]
    models = {name: model for part in parts for name, model in part.models.items()}
    errors_by_metric = {
        key: {pair: error for part in parts for pair, error in part.pair_errors[key].items()} for key in metrics
    }
    return Measurements(task, metrics, models, errors_by_metric, parts[0].cross_validation, parts[0].is_leave_one_out)


def evaluate_sample(
    task: Task, sample: Sample, fold_counts: list[int], metrics: dict[str, Metric], in_depth: bool, compared: str | None
) -> Measurements:
    """Measure the models that share the rows of one sample: run by run, and then aggregated for each metric."""
    folds = measure_folds(task, sample, fold_counts, metrics, in_depth) if fold_counts else None
    truth, run_results = measure_runs(task, sample, metrics, Depth.ALL if in_depth else Depth.METRICS)

    def aggregate_one(key: str) -> AggregatedMetric:
        evidence = {name: [run.evidence.pop(key) for run in runs] for name, runs in run_results.items()}
        return aggregate_metric(metrics[key], evidence, folds, compared in (None, key))

    # Metrics of scores go first: their influence values exist already, and are freed before those of labels are made.
    keys = sorted(metrics, key=lambda key: metrics[key].is_of_labels)
    aggregated = dict(
        zip(keys, in_parallel(aggregate_one, keys, truth.design.size, "Metrics" if in_depth else ""), strict=True)
    )
    pooled = [key for key in metrics if aggregated[key].is_pooled]

    def measured(model_runs: ModelRuns) -> MeasuredModel:
        runs = run_results[model_runs.name]
        figures = _with_nested_limits({key: aggregated[key].figures[model_runs.name] for key in metrics}, metrics)
        aliases = _aliases(model_runs, runs)
        figures |= {key: _aliased(figures[key], figures[alias.key], alias) for key, alias in aliases.items()}
        by_fold = [key for key, figure in figures.items() if isinstance(figure, Measurement) and key not in pooled]
        model_folds = folds.by_model[model_runs.name] if folds and by_fold else []
        # Scores that shift from fold to fold would bend a pooled curve away from its AUC.
        details = mean_details([part.details for part in (model_folds if model_folds and "auc" in by_fold else runs)])
        is_shared = in_depth and len(runs) > 1
        thresholds = shared_thresholds(task, model_runs, truth, metrics) if is_shared else runs[0].thresholds
        fold_values = [{key: fold.values[key] for key in by_fold} for fold in model_folds]
        return MeasuredModel(model_runs, truth, runs, figures, fold_values, details, thresholds, aliases)

    models = {model_runs.name: measured(model_runs) for model_runs in sample.models}
    errors_by_metric = {key: aggregate.pair_errors for key, aggregate in aggregated.items()}
    return Measurements(
        task, metrics, models, errors_by_metric, _cross_validation(folds, pooled), sample.is_leave_one_out
    )


def _cross_validation(folds: Folds | None, pooled: list[str]) -> CrossValidation | None:
    return CrossValidation(round(folds.per_repeat), len(folds.counts), pooled) if folds else None


def _with_nested_limits(
    figures: dict[str, Measurement | Undefined], metrics: dict[str, Metric]
) -> dict[str, Measurement | Undefined]:
    """Raise the lower confidence limit of each metric that includes another.

    A metric that includes another is at least as high, so the other's lower limit holds for it too.
    """
    nested = dict(figures)
    for key, metric in metrics.items():
        figure, included = nested[key], nested.get(metric.includes)
        if isinstance(figure, Measurement) and isinstance(included, Measurement):
            nested[key] = replace(figure, interval=(max(figure.interval[0], included.interval[0]), figure.interval[1]))
    return nested


def _aliases(model_runs: ModelRuns, runs: list[RunResult]) -> dict[str, Alias]:
    """Return the rates that equal the key which set the model's cut-off. They differ where that key splits a tie."""
    cut_offs = model_runs.runs[0].cut_offs
    if not (cut_offs and cut_offs.set_by):
        return {}
    key, rate = cut_offs.set_by
    if not all(
        abs(run.values.get(key, math.nan) - run.values.get(rate, math.nan)) < TIE_TOLERANCE / 1000 for run in runs
    ):
        return {}
    aliases = {rate: Alias(key, False), COMPLEMENTS[rate]: Alias(key, True)}
    return {name: alias for name, alias in aliases.items() if all(name in run.values for run in runs)}


def _aliased(figure: Measurement | Undefined, source: Measurement | Undefined, alias: Alias) -> Measurement:
    """Return a measurement with the value and interval of its alias, or with 1 minus those for a mirror."""
    assert isinstance(figure, Measurement) and isinstance(source, Measurement)
    low, high = source.interval
    if alias.is_mirror:
        return replace(figure, value=1 - source.value, interval=(1 - high, 1 - low))
    return replace(figure, value=source.value, interval=source.interval)


def _estimate(figure: Measurement | Undefined) -> Estimate:
    if isinstance(figure, Undefined):
        return Estimate(None, None, None, figure.reason)
    return Estimate(figure.value, *figure.interval)
