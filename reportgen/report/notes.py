"""The notes that warn of what the data can and cannot show, such as small classes, few groups or reversed scores."""

from collections.abc import Collection, Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.evaluation.measurements import Measurements
from reportgen.formatting import count, counted, listing
from reportgen.metrics.catalogue import CHANCE_AUC
from reportgen.report.task_wording import wording_of
from reportgen.report.training import training_warnings
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.task import Task

FEW_ROWS = 30
FEW_GROUPS = 30
NEAR_PERFECT_AUC, FEW_POSITIVES = 0.97, 100


def data_warnings(measurements: Measurements, judged_on: Collection[str], shown: Collection[str]) -> Iterator[str]:
    """Yield the warnings about a report's test data and scores.

    The verdict or the gate rests on the metrics `judged_on`, and those in `shown` were asked for.
    """
    cells, aucs = measurements.cells, measurements.values("auc")
    sizes = cells.class_rows
    if not (measurements.task.has_one_matrix or sizes.all()):
        absent = [f"“{measurements.task.classes[code]}”" for code in np.flatnonzero(sizes == 0)]
        them = "them" if absent[1:] else "it"
        yield f"No case has {listing(absent, 4, 'or')}, so the macro figures leave {them} out."
    if sizes.min() < FEW_ROWS:
        yield _small_classes(measurements.task, sizes)
    elif measurements.task.has_positive_class and sizes.min() <= FEW_POSITIVES:
        yield from _near_perfect_auc(aucs, sizes.min())
    if reversed_models := _models_with_reversed_scores(measurements):
        yield (
            f"The scores of {listing(reversed_models)} rank cases worse than guessing would (AUC under 0.5). "
            + wording_of(measurements.task).reversed_scores_note
        )
    yield from _small_effective_sample(cells.design)
    yield from training_warnings(measurements, list(dict.fromkeys(judged_on)))
    if not measurements.is_paired:
        yield (
            "The count tables do not say which cases the models agree on, so they are compared as separate "
            "(unpaired) samples. That usually makes a real difference harder to show."
        )
    if "log_loss" in judged_on and (remark := zero_probability_note(measurements)):
        yield remark
    for key in shown:
        if not measurements.values(key):
            reason = next(iter(measurements.models.values())).estimates[key].reason
            yield f"{measurements.metrics[key].label} cannot be shown, because {reason}."


def data_hints(measurements: Measurements, default_group: str | None) -> Iterator[str]:
    """Yield hints that name the options that would act on a note."""
    if (hint := wording_of(measurements.task).reversed_scores_hint) and _models_with_reversed_scores(measurements):
        yield hint
    if default_group:
        yield f"Cases with the same “{default_group}” are taken to belong together. If they do not, give --pool."


def _models_with_reversed_scores(measurements: Measurements) -> list[str]:
    """Return the names of the models whose AUC is under 0.5."""
    return [name for name, auc in measurements.values("auc").items() if auc < CHANCE_AUC]


def _small_effective_sample(design: SamplingDesign) -> Iterator[str]:
    """Warn of few groups, or of a small effective sample size from uneven groups or weights."""
    if design.groups and design.groups < FEW_GROUPS:
        yield f"The cases come from only {counted(design.groups, 'group')}, so the ranges may be too narrow."
    elif design.groups and design.effective_size < FEW_GROUPS / 3:
        worth = counted(round(design.effective_size), "equal one")
        yield f"The groups are so uneven that they are worth about {worth}, so the ranges are wide and rough."
    elif design.effective_size < FEW_ROWS <= design.rows / 2 and not design.groups:
        worth = counted(round(design.effective_size), "equal one")
        yield f"The weights are so uneven that the cases are worth about {worth}, so the ranges are wide and rough."


def _small_classes(task: Task, sizes: Floats) -> str:
    """Return the warning that some classes have few cases."""
    classes = task.classes
    small = [f"“{classes[code]}” ({count(sizes[code])})" for code in np.flatnonzero(sizes < FEW_ROWS)]
    shortage = f"There are fewer than {FEW_ROWS} cases of {listing(small)}"
    if len(small) > 4:
        which = "All" if len(small) == len(classes) else f"{len(small):,} of the"
        shortage = f"{which} {counted(len(classes), task.noun)} have fewer than {FEW_ROWS} cases"
    return f"{shortage}, so figures and ranges that rest on them are rough."


def _near_perfect_auc(aucs: dict[str, float], smallest_class: float) -> Iterator[str]:
    """Warn that the confidence interval of an AUC near 1 may be too narrow where a class is small."""
    if names := [name for name, auc in aucs.items() if auc >= NEAR_PERFECT_AUC]:
        yield (
            f"The AUC of {listing(names)} is near 1 and rests on only {count(smallest_class)} cases of one "
            "class, so its range may be too narrow."
        )


def zero_probability_note(measurements: Measurements) -> str:
    """Say which models gave the true class probability 0, which dominates log loss; or return "" if none did."""
    rows_by_model = {
        name: max(run.impossible_rows for run in model.runs) for name, model in measurements.models.items()
    }
    parts = [f"{name} in {counted(rows, 'case')}" for name, rows in rows_by_model.items() if rows]
    if not parts:
        return ""
    return f"Log loss is driven by cases whose true class was given probability 0: {listing(parts)}."
