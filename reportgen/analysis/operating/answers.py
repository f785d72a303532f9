"""The test set at its operating point: each key's cut-offs placed, and the labels made again where one applies."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.operating.tuning import Goal, tune
from reportgen.analysis.question import Question
from reportgen.arrays import Codes, Floats
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating.cut_offs import CutOffs, Placement
from reportgen.metrics.operating.measures import AtCutOff, NetBenefit
from reportgen.metrics.operating.placing import placed
from reportgen.tasks import task_to_measure
from reportgen.tasks.thresholds import shortest_between
from reportgen.testset import Run, Sample, TestSet, cut_point

Cut = tuple[float, CutOffs]  # on the scale of a run's scores, with what to remember of it


def at_operating_point(
    test_set: TestSet, question: Question, validation: Mapping[str, Sample], has_thresholds: bool
) -> TestSet:
    """A cut-off that the user gave, or had tuned, is the one that will run. No metric then moves the labels."""
    task = task_to_measure(test_set)
    metrics, goal = question.metrics(task), Goal.of(question)
    deciding = None if has_thresholds or goal else metrics.get(question.metric or "")

    def cuts_of(sample: Sample) -> list[Cut | None]:
        cuts: list[Cut | None] = []
        for model in sample.entrants:
            if goal and model.name in validation:
                cuts += tune(goal, model, validation[model.name], task.positive, metrics)
            else:
                cuts += [cut_for(deciding, run) if deciding else None for run in model.runs]
        return cuts

    samples = [placed(sample, task.positive, metrics.values()) for sample in test_set.samples]
    return replace(test_set, samples=[_relabelled(sample, cuts_of, task.positive) for sample in samples])


def cut_for(metric: Metric, run: Run) -> Cut | None:
    """The real cut-off of a metric that has one. A goal that is never reached flags no case."""
    known = run.cut_offs or CutOffs()
    if isinstance(metric.measure, NetBenefit) and run.scores is not None and run.is_probability:
        return cut_point(metric.measure.risk, run.offset), replace(known, threshold=metric.measure.risk)
    if not isinstance(metric.measure, AtCutOff) or run.scores is None:
        return None
    place = known.by_key[metric.key]
    if not isinstance(place, Placement):
        return math.inf, replace(known, threshold=math.inf)
    threshold = shortest_between(place.below, place.lowest, run.offset)
    return place.lowest, replace(
        known, threshold=threshold, of_labels=place, set_by=(metric.key, metric.measure.aim.reads)
    )


def _relabelled(sample: Sample, cuts_of: Callable[[Sample], list[Cut | None]], positive: int) -> Sample:
    cuts = cuts_of(sample)

    def with_labels(own: Sample) -> Sample:
        runs = [
            replace(run, labels=_labels(run.scores, cut[0], positive), labels_given=True, cut_offs=cut[1])
            if cut and run.scores is not None
            else run
            for run, cut in zip(_in_order_of(sample, own), cuts, strict=True)
        ]
        return replace(own, runs=runs)

    whole = sample.whole and replace(sample.whole, sample=with_labels(sample.whole.sample))
    return replace(with_labels(sample), whole=whole)


def _in_order_of(sample: Sample, other: Sample) -> list[Run]:
    return [run for model in sample.entrants for run in other.runs if run.name == model.name]


def _labels(scores: Floats, cut: float, positive: int) -> Codes:
    labels: Codes = ((scores >= cut) == positive).astype(np.int8)
    labels[np.isnan(scores)] = -1
    return labels
