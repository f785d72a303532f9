"""Threshold tuning under cross-validation: each fold's threshold comes from the other folds of its repeat."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError, option_with_value
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.cross_validation import check_folds
from reportgen.evaluation.measurements import COMPLEMENTS
from reportgen.evaluation.thresholds.tuning import TARGET_TYPES, TuningGoal, labels_at, levels_for, tune_threshold
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.metrics.operating_points.cut_offs import CutOffs, Placement, Tuning
from reportgen.metrics.operating_points.measures import find_placement
from reportgen.metrics.operating_points.targets import ScoreLevels
from reportgen.metrics.operating_points.threshold_table import shortest_between
from reportgen.statistics.intervals import Z
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks import task_to_measure
from reportgen.testset import AllRows, ModelRuns, Run, Sample, TestSet


def tuned_on_other_folds(test_set: TestSet, spec: ComparisonSpec, goal: TuningGoal) -> TestSet:
    """Return the test set with each fold's labels made at the threshold that the other folds choose.

    A model without scores keeps its labels, and so does one whose threshold the user gave.
    """
    sample, task = test_set.samples[0], task_to_measure(test_set)
    if not task.has_cut_offs:
        raise InputError("--tune-for sets a cut-off between two classes, and the truth has more.")
    if sample.folds is None:
        example = option_with_value("--tune-on", "model=valid.csv")
        raise InputError(f"--tune-for needs validation rows, as in {example}, or the folds of a cross-validation.")
    check_folds(sample)
    models = [model for model in sample.models if model.has_scores and model.runs[0].threshold is None]
    if not models:
        raise InputError("--tune-for has no model to tune: each one lacks scores, or has its cut-off from --threshold.")
    design = SamplingDesign.from_columns(len(sample.actual), sample.count, sample.weight, sample.group)
    tuner = FoldTuner(goal, spec.metrics(task), task.positive, design, sample.actual == task.positive)
    for model in models:
        sample = tuner.with_tuned(sample, model)
    return replace(test_set, samples=[sample])


class FoldTuner(Struct, frozen=True):
    """Tunes thresholds for one goal on the rows of one cross-validation."""

    goal: TuningGoal
    metrics: dict[str, Metric]
    positive: int
    design: SamplingDesign
    is_positive: Mask

    def with_tuned(self, sample: Sample, model: ModelRuns) -> Sample:
        """Return the sample with one model's labels made again, also on the rows that were left out."""
        assert sample.folds is not None
        whose = f"the rows of {model.name}"
        pooled = tune_threshold(self.goal, model, replace(sample, runs=model.runs), self.positive, self.metrics, whose)
        for_use = pooled[0][1].threshold
        runs = [self._tuned(run, folds, for_use) for run, folds in zip(model.runs, sample.folds, strict=True)]
        whole = sample.all_rows and self._on_all_rows(sample.all_rows, runs, [cut for cut, _ in pooled])
        return replace(_with_runs(sample, runs), all_rows=whole)

    def _tuned(self, run: Run, folds: Codes, for_use: float | None) -> Run:
        """Return one repeat's run with each fold's labels made at that fold's threshold."""
        assert run.scores is not None
        scores, metric = run.scores, self.metrics[self.goal.key]
        ungrouped, cuts, thresholds, rates = self.design.ungrouped, [], [], []
        for fold in range(int(folds.max()) + 1):
            others = np.flatnonzero(folds != fold)
            levels = ScoreLevels.of(scores[others], self.is_positive[others], ungrouped.take(others))
            taken = levels_for(self.goal, levels, self.metrics, f"the rows of {run.name} without one of the folds")
            _, lowest = levels.around(taken)
            cuts.append(lowest)
            below = float(scores.max(where=scores < lowest, initial=-math.inf))
            thresholds.append(shortest_between(below, lowest, run.offset))
            rates.append(float(metric.from_counts(levels.counts(taken))))
        held = next((pair for pair in COMPLEMENTS.items() if self.goal.key in pair), ())
        tuning = Tuning(float(np.mean(rates)), self.design.rows, tuple(thresholds), for_use, held)
        cut_offs = replace(run.cut_offs or CutOffs(), tuning=tuning, of_labels=self._placement(scores, run.name))
        labels = labels_at(scores, np.array(cuts)[folds], self.positive)
        return replace(run, labels=labels, labels_given=True, cut_offs=cut_offs)

    def _placement(self, scores: Floats, name: str) -> Placement | None:
        """Return where a whole repeat puts the threshold, and where else it could have fallen.

        The folds' thresholds rest on nearly the same rows. They err together, which their own spread cannot show.
        """
        levels = ScoreLevels.of(scores, self.is_positive, self.design)
        if self.goal.target is not None:
            target = TARGET_TYPES[self.goal.key](self.goal.target)
            place = find_placement(target, levels, scores, self.is_positive, self.design, None)
            return place if isinstance(place, Placement) else None
        best = levels_for(self.goal, levels, self.metrics, f"the rows of {name}")
        depth, (shallow, deep) = float(levels.flagged[best]), self._not_clearly_worse(levels, best)
        nearby = levels.threshold_at(shallow), levels.threshold_at(deep)
        return Placement(levels.threshold_at(depth), depth, *levels.around(best), nearby, 2 * Z, 0, math.inf, None)

    def _not_clearly_worse(self, levels: ScoreLevels, best: int) -> tuple[float, float]:
        """Return the least and the greatest depth at which the goal is not clearly worse than at its optimum.

        The gap between two depths rests on the rows between them, each of which moves the goal by its class's step.
        """
        metric, at_best = self.metrics[self.goal.key], levels.counts(best)
        values, row = metric.from_counts(levels.counts()), levels.total / self.design.ungrouped.effective_size
        hit, alarm = row * np.eye(2)
        with_a_row = TwoByTwo(at_best.tp + hit, at_best.fp + alarm, at_best.fn - hit, at_best.tn - alarm)
        of_hit, of_alarm = np.square(metric.from_counts(with_a_row) - values[best]) / row
        variances = of_hit * np.abs(levels.tp - at_best.tp) + of_alarm * np.abs(levels.fp - at_best.fp)
        depths = levels.flagged[np.square(values - values[best]) <= Z**2 * variances]
        return float(depths[0]), float(depths[-1])

    def _on_all_rows(self, whole: AllRows, tuned: list[Run], cuts: list[float]) -> AllRows:
        """Return all the rows with the tuned labels. Those that were dropped chose no threshold, and take `cuts`."""
        is_kept = ~np.logical_or.reduce(list(whole.missing.values())) if whole.are_dropped else slice(None)
        runs = []
        for run, shown, cut in zip(
            (run for run in whole.sample.runs if run.name == tuned[0].name), tuned, cuts, strict=True
        ):
            assert run.scores is not None and shown.labels is not None
            labels = labels_at(run.scores, cut, self.positive)
            labels[is_kept] = shown.labels
            runs.append(replace(run, labels=labels, labels_given=True, cut_offs=shown.cut_offs))
        return replace(whole, sample=_with_runs(whole.sample, runs))


def _with_runs(sample: Sample, runs: list[Run]) -> Sample:
    """Return the sample with these runs of one model in place of those that it had."""
    replacements = iter(runs)
    return replace(sample, runs=[next(replacements) if run.name == runs[0].name else run for run in sample.runs])
