"""The search for a threshold at which a model would meet requirements that its labels miss."""

import math

import numpy as np
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.evaluation.comparison_spec import meets_requirement
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.measurements import MeasuredModel, evaluate
from reportgen.evaluation.thresholds.operating_points import counts_at_cuts
from reportgen.evaluation.thresholds.tuning import labels_at
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.confusion_counts import TwoByTwo
from reportgen.results.decision import QualifyingCutOff, Rule
from reportgen.statistics.evidence import Undefined
from reportgen.statistics.intervals import Measurement
from reportgen.testset import Run, threshold_on_scores

SIGNIFICANT_DIGITS = (2, 3, 4, 5)  # tried in turn, so that the cut-off is easy to type
MAX_DECIMALS = 15
MAX_TRIALS = 4  # of thresholds whose intervals are worked out, for each model and number of digits


def qualifying_cut_off(
    evaluation: Evaluation, names: list[str], rules: list[Rule], deciding: Metric
) -> QualifyingCutOff | None:
    """Return the best of these models at a cut-off that meets all the rules, which are on metrics of counts."""
    measurements = evaluation.measurements
    goal = deciding if deciding.is_of_counts else measurements.metrics["f1"]
    candidates = []
    for model in (measurements.models[name] for name in names if measurements.models[name].model_runs.has_scores):
        scores = np.unique(np.concatenate(model.model_runs.scores))
        for digits in SIGNIFICANT_DIGITS:
            if candidate := _best_among(_rounded(scores, digits), evaluation, model, rules, goal):
                candidates.append(candidate)
                break
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _best_among(
    thresholds: Floats, evaluation: Evaluation, model: MeasuredModel, rules: list[Rule], goal: Metric
) -> tuple[float, QualifyingCutOff] | None:
    """Return the threshold that meets the rules and serves the goal best, after its merit; or None if none does.

    An interval costs a pass over the rows. So the last one that was worked out says which threshold to try, and one
    is returned only if its own intervals meet the rules.
    """
    metrics, counts = evaluation.measurements.metrics, _mean_counts(model, thresholds)
    keys = list(dict.fromkeys(["recall", "precision", *(rule.key for rule in rules)]))
    values = {key: metrics[key].from_counts(counts) for key in [*keys, goal.key]}
    # Calling every case positive meets any rule on recall, and is no advice.
    is_open = (counts.tp * counts.tn > counts.fp * counts.fn) & ~np.isnan(values[goal.key])
    figures: dict[str, Measurement] = {}
    for _ in range(MAX_TRIALS):
        on_values = [_as_rule_on_value(rule, metrics[rule.key], figures.get(rule.key)) for rule in rules]
        is_usable = np.logical_and.reduce([is_open, *(meets_requirement(rule, values[rule.key]) for rule in on_values)])
        if not is_usable.any():
            break
        place = int(np.argmax(np.where(is_usable, goal.sign * values[goal.key], -np.inf)))
        merit, threshold = goal.sign * float(values[goal.key][place]), float(thresholds[place])
        if not any(rule.end for rule in rules):
            return merit, QualifyingCutOff(model.name, threshold, {key: float(values[key][place]) for key in keys})
        figures = _measured_at(threshold, evaluation, model.name, keys)
        if figures and (cut_off := _if_qualifying(model.name, threshold, rules, figures)):
            return merit, cut_off
        is_open[place] = False
    return None


def _as_rule_on_value(rule: Rule, metric: Metric, nearby: Measurement | None) -> Rule:
    """Return the rule on the value that about equals one on an end of its interval, given a measurement nearby.

    The margin is taken to shrink towards the ends of the metric's range, as Wilson's does.
    """
    if not (rule.end and nearby):
        return rule
    end, (least, most) = nearby.interval[rule.end == "high"], metric.range
    at_limit, at_end = (max((number - least) * (most - number), 0) for number in (rule.limit, end))
    return replace(rule, limit=rule.limit + (nearby.value - end) * (math.sqrt(at_limit / at_end) if at_end else 1))


def _measured_at(threshold: float, evaluation: Evaluation, name: str, keys: list[str]) -> dict[str, Measurement]:
    """Return a model's figures as a report at this threshold would give them, or none if one is undefined."""
    task, metrics = evaluation.measurements.task, evaluation.measurements.metrics

    def relabelled(run: Run) -> Run:
        assert run.scores is not None
        labels = labels_at(run.scores, threshold_on_scores(threshold, run.offset), task.positive)
        return Run(name, labels, labels_given=True)

    sample = next(sample for sample in evaluation.test_set.samples if any(run.name == name for run in sample.runs))
    sample = replace(sample, runs=[relabelled(run) for run in sample.runs if run.name == name])
    model = evaluate(task, [sample], {key: metrics[key] for key in keys}, in_depth=False).models[name]
    is_defined = not any(isinstance(figure, Undefined) for figure in model.figures.values())
    return {key: model.measurement(key) for key in keys} if is_defined else {}


def _if_qualifying(
    name: str, threshold: float, rules: list[Rule], figures: dict[str, Measurement]
) -> QualifyingCutOff | None:
    """Return the record of a threshold with these figures, or None if they miss a rule."""
    ends = []
    for rule in rules:
        held = rule.held(figures[rule.key].value, figures[rule.key].interval)
        if held is None or not meets_requirement(rule, held):
            return None
        ends += [(rule.key, rule.end, held)] if rule.end else []
    values = {key: figure.value for key, figure in figures.items()}
    return QualifyingCutOff(name, threshold, values, list(dict.fromkeys(ends)))


def _rounded(scores: Floats, digits: int) -> Floats:
    """Return the distinct scores, rounded down to this many significant digits."""
    magnitudes = np.floor(np.log10(np.maximum(np.abs(scores), 10.0**-MAX_DECIMALS)))
    scales = 10.0 ** np.clip(digits - 1 - magnitudes, 0, MAX_DECIMALS)
    rounded: Floats = np.unique(np.floor((scores * scales).round(6)) / scales) + 0.0  # which turns -0 into 0
    return rounded


def _mean_counts(model: MeasuredModel, thresholds: Floats) -> TwoByTwo:
    """Return the confusion counts at each threshold, as a mean over the model's runs."""
    by_run = [
        counts_at_cuts(
            model, run, np.array([threshold_on_scores(threshold, run.offset) for threshold in thresholds.tolist()])
        )
        for run in model.model_runs.runs
    ]
    return TwoByTwo(*np.mean(by_run, axis=0))
