"""Threshold tuning on validation rows, and relabelling of the test set at the chosen operating point."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError, option_with_value
from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.formatting import percent, stated_percent
from reportgen.metrics import catalogue, f_beta
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating_points import targets
from reportgen.metrics.operating_points.cut_offs import CutOffs, Placement, Tuning
from reportgen.metrics.operating_points.measures import AtCutOff, NetBenefit, with_thresholds
from reportgen.metrics.operating_points.targets import ScoreLevels
from reportgen.metrics.operating_points.threshold_table import goals_at, shortest_between
from reportgen.options import parse_number
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks import task_to_measure
from reportgen.testset import ModelRuns, Run, Sample, TestSet, threshold_on_scores

TARGET_TYPES: dict[str, type[targets.ThresholdTarget]] = {
    target.holds: target for target in (targets.Recall, targets.Precision, targets.FalsePositiveRate)
}
# Balanced accuracy is half of Youden's J plus 1, so it peaks at the same cut-off.
OPTIMA = {"youden": "balanced_accuracy", "cost": "cost"}
GOAL_EXAMPLES = "recall:0.9, precision:0.8, fpr:0.01, f1, f2, youden or cost"

Cut = tuple[float, CutOffs]  # on the scale of a run's scores, with what to remember of it


class TuningGoal(Struct, frozen=True):
    """What --tune-for asks of a threshold: a target for one rate, or the optimum of a metric."""

    written: str
    key: str  # of the metric that shows how it was met
    target: float | None = None  # without one, the best that there is

    @classmethod
    def of(cls, spec: ComparisonSpec) -> "TuningGoal | None":
        """Parse --tune-for, or return None without it. Refuse --tune-on without it."""
        text = spec.options.tune_for
        if text is None:
            if spec.has_validation:
                raise InputError(f"--tune-on needs a goal. Give --tune-for one of {GOAL_EXAMPLES}.")
            return None
        if key := f_beta.key_for(text, "--tune-for"):
            return cls(key, key)
        written = "".join(text.lower().split())
        if written == "cost" and not spec.options.cost:
            raise InputError(
                f"--tune-for: cost needs the price of each error, as in {option_with_value('--cost', 'fp=1,fn=5')}."
            )
        return cls(written, OPTIMA[written]) if written in OPTIMA else cls._with_target(written)

    @classmethod
    def _with_target(cls, written: str) -> "TuningGoal":
        name, _, level = written.partition(":")
        try:
            key, target = catalogue.key_for(name, ""), parse_number(level)
        except ValueError:
            key, target = "", 0
        if key not in TARGET_TYPES:
            raise InputError(f"--tune-for: '{written}' should look like {GOAL_EXAMPLES}.")
        if not 0 <= target <= 1 or target == (key == "false_positive_rate"):
            hint = f" For a percentage, write {level}%." if 1 < target <= 100 and "%" not in level else ""
            raise InputError(f"--tune-for: {name} runs from 0 to 1, and {level} is no goal for it.{hint}")
        return cls(written, key, target)


def tune_threshold(
    goal: TuningGoal, model: ModelRuns, validation: Sample, positive: int, metrics: dict[str, Metric], whose: str
) -> list[Cut]:
    """Choose a model's threshold on its validation rows, and return it on the scale of each of its runs.

    One threshold serves them all, since nothing says which validation run is which test run. `whose` names
    the rows in a refusal.
    """
    offset, times = model.runs[0].offset, len(validation.runs)
    count, weight = (
        None if column is None else np.tile(column, times) for column in (validation.count, validation.weight)
    )
    scores = np.concatenate([_on_scale(run, offset) for run in validation.runs])
    design = SamplingDesign(len(scores), count, weight)
    levels = ScoreLevels.of(scores, np.tile(validation.actual == positive, times), design)
    taken = levels_for(goal, levels, metrics, whose)
    below, lowest = levels.around(taken)
    tested = [_on_scale(run, offset) for run in model.runs]
    below = max(
        below, *(float(test_scores.max(where=test_scores < lowest, initial=-math.inf)) for test_scores in tested)
    )
    tuning = Tuning(float(metrics[goal.key].from_counts(levels.counts(taken))), design.rows // times)
    threshold = shortest_between(below, lowest, offset)
    return [
        (
            float(_with_new_offset(np.array(lowest), offset, run.offset)),
            replace(run.cut_offs or CutOffs(), threshold=threshold, tuning=tuning),
        )
        for run in model.runs
    ]


def _on_scale(run: Run, offset: float) -> Floats:
    """Return a run's scores as they would be stored with this offset."""
    assert run.scores is not None
    return _with_new_offset(run.scores, run.offset, offset)


def _with_new_offset(scores: Floats, offset: float, new_offset: float) -> Floats:
    return scores if offset == new_offset else (scores + (offset - new_offset)).round(15)


def levels_for(goal: TuningGoal, levels: ScoreLevels, metrics: dict[str, Metric], whose: str) -> int:
    """Return how many of the highest distinct scores to call positive, and refuse a goal that is out of reach."""
    if not (levels.positives and levels.negatives):
        raise InputError(f"--tune-for: {whose} hold only one class. Give rows of both.")
    if goal.target is None:
        counts = levels.counts()
        values = (
            goals_at(counts, metrics)[goal.written] if goal.written in OPTIMA else metrics[goal.key].from_counts(counts)
        )
        return int(np.argmax(values))
    taken, _ = TARGET_TYPES[goal.key](goal.target).reach(levels)
    if not taken:
        metric = metrics[goal.key]
        nearest = metric.sign * float(np.max(metric.sign * metric.from_counts(levels.counts(slice(1, None)))))
        wanted = f"a {metric.name} of {stated_percent(goal.target)}"
        raise InputError(
            f"--tune-for: on {whose}, a cut-off that flags a case never reaches {wanted}. "
            f"The nearest is {percent(nearest)}; set a goal within that."
        )
    return taken


def at_operating_point(
    test_set: TestSet, spec: ComparisonSpec, validation: Mapping[str, Sample], has_thresholds: bool
) -> TestSet:
    """Return the test set with each metric's thresholds placed, and its labels made again where one applies.

    A cut-off that the user gave, or had tuned, is the one that will run. No metric then moves the labels.
    """
    task = task_to_measure(test_set)
    metrics, goal = spec.metrics(task), TuningGoal.of(spec)
    deciding = None if has_thresholds or goal else metrics.get(spec.metric or "")

    def cuts_of(sample: Sample) -> list[Cut | None]:
        cuts: list[Cut | None] = []
        for model in sample.models:
            if goal and model.name in validation:
                whose = f"the validation rows of {model.name}"
                cuts += tune_threshold(goal, model, validation[model.name], task.positive, metrics, whose)
            else:
                cuts += [cut_for(deciding, run) if deciding else None for run in model.runs]
        return cuts

    samples = [with_thresholds(sample, task.positive, metrics.values()) for sample in test_set.samples]
    return replace(test_set, samples=[_relabelled(sample, cuts_of, task.positive) for sample in samples])


def cut_for(metric: Metric, run: Run) -> Cut | None:
    """Return the threshold that a metric sets for one run, or None if it sets none.

    A goal that is never reached flags no case.
    """
    known = run.cut_offs or CutOffs()
    if isinstance(metric.measure, NetBenefit) and run.scores is not None and run.is_probability:
        return threshold_on_scores(metric.measure.risk, run.offset), replace(known, threshold=metric.measure.risk)
    if not isinstance(metric.measure, AtCutOff) or run.scores is None:
        return None
    place = known.by_key[metric.key]
    if not isinstance(place, Placement):
        return math.inf, replace(known, threshold=math.inf)
    threshold = shortest_between(place.below, place.lowest, run.offset)
    return place.lowest, replace(
        known, threshold=threshold, of_labels=place, set_by=(metric.key, metric.measure.target.reads)
    )


def _relabelled(sample: Sample, cuts_of: Callable[[Sample], list[Cut | None]], positive: int) -> Sample:
    """Return the sample with labels made at each run's threshold, also on the rows that were left out."""
    cuts = cuts_of(sample)

    def with_labels(target: Sample) -> Sample:
        runs = [
            replace(run, labels=labels_at(run.scores, cut[0], positive), labels_given=True, cut_offs=cut[1])
            if cut and run.scores is not None
            else run
            for run, cut in zip(_in_order_of(sample, target), cuts, strict=True)
        ]
        return replace(target, runs=runs)

    whole = sample.all_rows and replace(sample.all_rows, sample=with_labels(sample.all_rows.sample))
    return replace(with_labels(sample), all_rows=whole)


def _in_order_of(sample: Sample, other: Sample) -> list[Run]:
    """Return the runs of `other`, grouped by model in the order of `sample`."""
    return [run for model in sample.models for run in other.runs if run.name == model.name]


def labels_at(scores: Floats, cut: float | Floats, positive: int) -> Codes:
    """Return the labels that a threshold gives, or one for each row, with -1 where the score is missing."""
    labels: Codes = ((scores >= cut) == positive).astype(np.int8)
    labels[np.isnan(scores)] = -1
    return labels
