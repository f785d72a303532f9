"""The gaps and the search of one report.

Each slice's figures, and the slices in which the leader clearly loses or a model falls behind the baseline.
"""

import numpy as np
from msgspec import Struct

from reportgen.evaluation.comparisons import changes_from, clear_drops
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.measurements import Measured, evaluate
from reportgen.evaluation.slices.partition import Subset, shown
from reportgen.parallel import in_parallel
from reportgen.results.base import cases
from reportgen.results.records import SIGNIFICANCE, Gap, Search, Slice, SliceModel
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.task import Task

MAX_MODELS = 4  # whose gaps are tested; each one more makes every gap harder to show


class _Contest(Struct, frozen=True):
    """What is kept of a slice's measurements, which hold a copy of its rows."""

    rows: int
    positives: float | None
    models: list[SliceModel]
    challenges: dict[str, Difference]  # each rival minus the leader
    changes: dict[str, Difference]  # each model minus the baseline


def judge_slices(trial: Evaluation, key: str, leader: str, baseline: str | None) -> list[Slice]:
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


class Subgroups(Struct, frozen=True):
    gaps: list[Gap]  # the best model's first
    search: Search | None


def study_subgroups(trial: Evaluation, models: list[str], baseline: str | None) -> Subgroups:
    """Test the gaps between slices, and search for weak ones. `models` has those of most interest first."""
    measurements, gaps, search = trial.measurements, [], None
    names = [name for name in models if measurements.models[name].entrant.labels]
    if trial.parts and measurements.task.has_positive_class:
        from reportgen.evaluation.slices.disparities import find_gaps

        chosen = sorted(names, key=lambda name: name != baseline)[:MAX_MODELS]
        gaps = find_gaps(trial, [name for name in names if name in chosen])
    if trial.test_set.samples[0].searchable:
        from reportgen.evaluation.slices.search import search_slices

        search = search_slices(trial, names, baseline)
    return Subgroups(gaps, search)
