"""The folds of joined parts, which every model must share."""

from collections import Counter

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.errors import InputError
from reportgen.formatting import counted, listing
from reportgen.reading.parts.keys import ABSENT
from reportgen.reading.rows.joining import Join

SAME_SPLITS = "Test every model on the same splits, made with one seed."


def shared_folds(joined: Join, is_used: Mask) -> Codes | None:
    """Repeats by rows. A file that names no folds is taken to share the others'."""
    folded = [index for index, part in enumerate(joined.parts) if part.folds is not None]
    if not folded:
        return None
    runs = Counter(model.name for part in joined.parts for model in part.answers)
    if len(set(runs.values())) > 1:
        counts = listing([f"{name} has {counted(number, 'repeat')}" for name, number in runs.items()])
        raise InputError(f"The folds are not the same for every model: {counts}. {SAME_SPLITS}")
    folds = []
    for repeat in range(max(runs.values())):
        own = [index for index in folded if not joined.parts[index].answers or joined.parts[index].run == repeat]
        folds.append(_merged(joined, own, is_used))
    return np.stack(folds)


def _merged(joined: Join, indexes: list[int], is_used: Mask) -> Codes:
    """Folds are the same if they divide the cases alike, whatever they are called."""
    first, *others = (joined.parts[index] for index in indexes)
    merged, *aligned = (
        joined.aligned(index, part.folds).astype(np.int32)
        for index, part in zip(indexes, [first, *others], strict=True)
        if part.folds is not None
    )
    for part, own in zip(others, aligned, strict=True):
        both = (merged != ABSENT) & (own != ABSENT)
        as_first = np.full(own.max() + 2, ABSENT, np.int32)
        as_first[own[both]] = merged[both]
        named = as_first[as_first != ABSENT]
        if not np.array_equal(as_first[own[both]], merged[both]) or len(np.unique(named)) < len(named):
            raise InputError(
                f"{part.label} has other folds than {first.label}, so a fold is not the same test for both. "
                f"{SAME_SPLITS} Or pass --pool, which leaves out the luck of training.",
                [{"pool": True}],
            )
        merged = np.where(merged == ABSENT, as_first[own], merged)
    if (merged[is_used] == ABSENT).any():
        raise InputError(
            f"{first.label} lacks some cases, and no file says which fold they are in. Drop them with --missing.",
            [{"missing": "drop"}],
        )
    numbers = np.cumsum(np.bincount(merged[is_used]) > 0, dtype=np.int32) - 1
    return numbers.take(merged, mode="clip")
