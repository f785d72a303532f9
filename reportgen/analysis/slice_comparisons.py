"""Each slice's figures, and the slices in which the leader clearly loses or a model falls behind the baseline."""

import numpy as np
from msgspec import Struct

from reportgen.analysis.measure.evaluation import Measured, evaluate
from reportgen.analysis.measure.slices import Subset, shown
from reportgen.analysis.measure.trials import Trial
from reportgen.analysis.regressions import changes_from, clear_drops
from reportgen.parallel import in_parallel
from reportgen.results.plain import cases
from reportgen.results.records import SIGNIFICANCE, Slice, SliceModel
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.task import Task


class _Contest(Struct, frozen=True):
    """What is kept of a slice's measurements, which hold a copy of its rows."""

    rows: int
    positives: float | None
    models: list[SliceModel]
    challenges: dict[str, Difference]  # each rival minus the leader
    changes: dict[str, Difference]  # each model minus the baseline


def judge_slices(trial: Trial, key: str, leader: str, baseline: str | None) -> list[Slice]:
    parts, samples = shown(trial.parts), trial.test_set.samples
    task, metrics = trial.measurements.task, trial.measurements.metrics
    has_counts = trial.measurements.cells.design.weight is None

    def contest_in(part: Subset) -> _Contest:
        measurements = evaluate(task, samples, metrics, part, compared=key)
        judged = measurements.values(key)
        rivals = [name for name in judged if name != leader] if leader in judged else []
        positives = task.positive_count(measurements.class_totals) if has_counts else None
        return _Contest(
            measurements.cells.design.rows,
            None if positives is None else cases(positives),
            [
                SliceModel(name, model.estimates, _mistakes(model, task) if has_counts else None)
                for name, model in measurements.models.items()
            ],
            {rival: measurements.difference(key, rival, leader) for rival in rivals},
            changes_from(baseline, measurements, key),
        )

    contests = in_parallel(contest_in, parts, len(samples[0].actual), "Slices")
    adjusted = iter(holm([gap.p for contest in contests for gap in contest.challenges.values()]))
    changes = {(place, name): gap for place, contest in enumerate(contests) for name, gap in contest.changes.items()}
    drops, slices = clear_drops(changes, metrics[key]), []
    for place, (part, contest) in enumerate(zip(parts, contests, strict=True)):
        regressed = [name for name in contest.changes if (place, name) in drops]
        real = [rival for rival in contest.challenges if next(adjusted) < SIGNIFICANCE]
        ahead = [rival for rival in real if metrics[key].is_gain(contest.challenges[rival].value)]
        slices.append(Slice(part.column, part.value, contest.rows, contest.models, ahead, regressed, contest.positives))
    return slices


def _mistakes(model: Measured, task: Task) -> tuple[float, float] | None:
    """Count the cases that a mean run misses and wrongly finds: of the positive class, or else of all the classes."""
    if not model.answers:
        return None
    tables = [answers.one_vs_rest() for answers in model.answers]
    by_class = np.mean([(table.fn, table.fp) for table in tables], axis=0)
    missed, added = by_class.take(task.classes_of_interest, axis=1).sum(axis=1)
    return cases(missed), cases(added)
