"""Warnings about what the data can and cannot show."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.measure.evaluation import Measurements
from reportgen.arrays import sums_by
from reportgen.formatting import count, counted, listing
from reportgen.testset import TestSet

FEW_ROWS = 30
FEW_GROUPS = 30
NEAR_PERFECT_AUC, FEW_POSITIVES = 0.97, 100


def cautions(test_set: TestSet, measurements: Measurements) -> Iterator[str]:
    cells = measurements.cells
    sizes = sums_by(cells.actual, cells.design.count, cells.classes)
    small = [f"“{test_set.classes[code]}” ({count(sizes[code])})" for code in np.flatnonzero(sizes < FEW_ROWS)]
    if small:
        shortage = f"There are fewer than {FEW_ROWS} cases of {listing(small)}"
        if len(small) > 4:
            which = "All" if len(small) == cells.classes else f"{len(small):,} of the"
            shortage = f"{which} {cells.classes:,} classes have fewer than {FEW_ROWS} cases"
        yield f"{shortage}, so figures and ranges that rest on them are rough."
    aucs = measurements.values("auc")
    if test_set.positive is not None and not small and sizes.min() <= FEW_POSITIVES:
        near_perfect = [name for name, auc in aucs.items() if auc >= NEAR_PERFECT_AUC]
        if near_perfect:
            yield (
                f"The AUC of {listing(near_perfect)} is near 1 and rests on only {count(sizes.min())} cases of one "
                "class, so its range may be too narrow."
            )
    if reversed_models := [name for name, auc in aucs.items() if auc < 0.5]:
        yield (
            f"The scores of {listing(reversed_models)} rank cases worse than guessing would (AUC under 0.5). "
            "If they stand for the other class, say so with --score-means."
        )
    if cells.design.groups and cells.design.groups < FEW_GROUPS:
        yield f"The cases come from only {counted(cells.design.groups, 'group')}, so the ranges may be too narrow."
    if len(test_set.samples) > 1:
        yield (
            "The count tables do not say which cases the models agree on, so they are compared as separate "
            "(unpaired) samples. That usually makes a real difference harder to show."
        )


def impossible_truths(measurements: Measurements) -> str:
    found = {name: model.scored.impossible_rows for name, model in measurements.models.items()}
    parts = [f"{name} in {counted(rows, 'case')}" for name, rows in found.items() if rows]
    if not parts:
        return ""
    return f"Log loss is driven by cases whose true class was given probability 0: {listing(parts)}."
