"""The models compared in each slice: where the leader clearly loses, and where one falls behind the baseline.

The tests of disparities and the slice search are started from here too.
"""

import numpy as np
from msgspec import Struct

from reportgen.evaluation.comparisons import changes_from_baseline, clear_drops
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.measurements import MeasuredModel, evaluate
from reportgen.evaluation.slices.partition import SliceRows, shown_slices
from reportgen.parallel import in_parallel
from reportgen.results.base import SIGNIFICANCE, as_count
from reportgen.results.records import Gap, ModelEstimates, Search, Slice
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.task import Task

MAX_MODELS = 4  # whose gaps are tested; each one more makes every gap harder to show


class _SliceComparison(Struct, frozen=True):
    """The estimates and differences in one slice, kept without its measurements, which hold a copy of its rows."""

    rows: int
    positives: float | None
    models: list[ModelEstimates]
    against_leader: dict[str, Difference]  # each rival minus the leader
    changes: dict[str, Difference]  # each model minus the baseline


def compare_in_slices(evaluation: Evaluation, key: str, leader: str, baseline: str | None) -> list[Slice]:
    """Measure the models in each shown slice, and test them against the leader and the baseline.

    Each of the two kinds of test gets Holm's correction over all the slices.
    """
    parts, samples = shown_slices(evaluation.slices), evaluation.test_set.samples
    task, metrics = evaluation.measurements.task, evaluation.measurements.metrics
    has_counts = evaluation.measurements.cells.design.weight is None

    def compare_in(part: SliceRows) -> _SliceComparison:
        measurements = evaluate(task, samples, metrics, part, compared=key)
        judged = measurements.values(key)
        rivals = [name for name in judged if name != leader] if leader in judged else []
        positives = task.positive_count(measurements.class_totals) if has_counts else None
        return _SliceComparison(
            measurements.cells.design.rows,
            None if positives is None else as_count(positives),
            [
                ModelEstimates(name, model.estimates, _mistakes(model, task) if has_counts else None)
                for name, model in measurements.models.items()
            ],
            {rival: measurements.difference(key, rival, leader) for rival in rivals},
            changes_from_baseline(baseline, measurements, key),
        )

    comparisons = in_parallel(compare_in, parts, len(samples[0].actual), "Slices")
    adjusted = iter(holm([gap.p for comparison in comparisons for gap in comparison.against_leader.values()]))
    changes = {
        (index, name): gap for index, comparison in enumerate(comparisons) for name, gap in comparison.changes.items()
    }
    drops, slices = clear_drops(changes, metrics[key]), []
    for index, (part, comparison) in enumerate(zip(parts, comparisons, strict=True)):
        regressed = [name for name in comparison.changes if (index, name) in drops]
        significant = [rival for rival in comparison.against_leader if next(adjusted) < SIGNIFICANCE]
        ahead = [rival for rival in significant if metrics[key].is_gain(comparison.against_leader[rival].value)]
        slices.append(
            Slice(part.column, part.value, comparison.rows, comparison.models, ahead, regressed, comparison.positives)
        )
    return slices


def _mistakes(model: MeasuredModel, task: Task) -> tuple[float, float] | None:
    """Count the cases that a mean run misses and wrongly finds: of the positive class, or else of all the classes."""
    if not model.predictions:
        return None
    tables = [answers.one_vs_rest() for answers in model.predictions]
    by_class = np.mean([(table.fn, table.fp) for table in tables], axis=0)
    missed, added = by_class.take(task.classes_of_interest, axis=1).sum(axis=1)
    return as_count(missed), as_count(added)


class Subgroups(Struct, frozen=True):
    """The disparities between slices and the outcome of the slice search, for one report."""

    gaps: list[Gap]  # the best model's first
    search: Search | None


def study_subgroups(evaluation: Evaluation, models: list[str], baseline: str | None) -> Subgroups:
    """Test the gaps between slices, and search for weak ones. `models` has those of most interest first."""
    measurements, gaps, search = evaluation.measurements, [], None
    names = [name for name in models if measurements.models[name].model_runs.labels]
    if evaluation.slices and measurements.task.has_positive_class:
        from reportgen.evaluation.slices.disparities import find_gaps

        chosen = sorted(names, key=lambda name: name != baseline)[:MAX_MODELS]
        gaps = find_gaps(evaluation, [name for name in names if name in chosen])
    if evaluation.test_set.samples[0].searchable:
        from reportgen.evaluation.slices.search import search_slices

        search = search_slices(evaluation, names, baseline)
    return Subgroups(gaps, search)
