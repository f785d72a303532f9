"""Detects data leakage: validation rows that are test rows, under whatever name and in whatever order."""

import contextlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.reading.tables.values import from_numpy
from reportgen.reading.vocabulary.conventions import normalize_name
from reportgen.testset import ModelRuns, Sample

MAX_DISAGREEMENT = 0.1  # of the disagreements between labels that unrelated cases would have
MIN_SINGLETONS = 30
MAX_CHANCE_OVERLAP = 0.75  # a score that occurs once in one file does so in an unrelated one at most 37% of the time


def leakage_evidence(validation: Sample, test: Sample, name: str) -> str | None:
    """Return the evidence that a model's validation rows are test cases, as a clause, or None if there is none."""
    tested = next(model for model in test.models if model.name == name)
    ours, theirs = _sorted_scores_by_class(validation.models[0], validation), _sorted_scores_by_class(tested, test)
    if any(_are_alike(run, other) for run in ours for other in theirs) and _count_alike(validation, test):
        return "it has the same labels and scores as the test file"
    if shared := _shared_ids(validation, test):
        ids = counted(shared, "id")
        return f"it shares {ids} with the test file, with the same labels (if they are other cases, pass --no-id)"
    if any(_mostly_overlap(ours[0], other) for other in theirs):
        return "most of its labels and scores, or of the test file's, are in both"
    return None


def _sorted_scores_by_class(model: ModelRuns, sample: Sample) -> list[tuple[Floats, Floats]]:
    """Return, for each run, the sorted scores of each class."""
    return [(np.sort(scores[sample.actual == 0]), np.sort(scores[sample.actual == 1])) for scores in model.scores]


def _are_alike(ours: tuple[Floats, Floats], theirs: tuple[Floats, Floats]) -> bool:
    """Return whether two runs have the same scores in each class, also after rounding or a cast to float32."""
    pairs = [(a / 4, b / 4) for a, b in zip(ours, theirs, strict=True)]  # so that no difference overflows
    if any(len(a) != len(b) for a, b in pairs):
        return False
    iqr = max(float(np.subtract(*np.percentile(a, [75, 25]))) for a, _ in pairs if len(a))
    return all(np.allclose(a, b, rtol=1e-6, atol=iqr / max(len(a), 1) ** 0.5 / 10) for a, b in pairs)


def _count_alike(validation: Sample, test: Sample) -> bool:
    """Return whether the samples have the same counts, or are not both count tables.

    Two count tables can list the same scores, and differ only in how often.
    """
    if validation.count is None or test.count is None:
        return True
    return np.array_equal(np.sort(validation.count), np.sort(test.count))


def _mostly_overlap(ours: tuple[Floats, Floats], theirs: tuple[Floats, Floats]) -> bool:
    """Return whether most of the scores that occur once in one run occur once in the other too, in the same class."""
    our_scores, their_scores = ([_singletons(scores) for scores in side] for side in (ours, theirs))
    shared = sum(len(np.intersect1d(a, b, assume_unique=True)) for a, b in zip(our_scores, their_scores, strict=True))
    fewest = min(sum(map(len, our_scores)), sum(map(len, their_scores)))
    return fewest >= MIN_SINGLETONS and shared > MAX_CHANCE_OVERLAP * fewest


def _singletons(ordered: Floats) -> Floats:
    """Return the values that occur exactly once in a sorted array."""
    differs = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]])
    lone: Floats = ordered[differs[1:] & differs[:-1]] if len(ordered) else ordered
    return lone


def _shared_ids(validation: Sample, test: Sample) -> int:
    """Return the number of ids in both samples, or 0 if their labels show them to be different cases.

    Files that each number their rows from 1 share ids and no case, which shows in the labels.
    """
    ours, theirs = _ids(validation), _ids(test)
    if ours is None or theirs is None:
        return 0
    places = pc.index_in(ours, value_set=theirs).fill_null(-1).to_numpy()
    our_labels, their_labels = validation.actual[places >= 0], test.actual[places[places >= 0]]
    if not len(our_labels):
        return 0
    by_chance = our_labels.mean() * (1 - their_labels.mean()) + their_labels.mean() * (1 - our_labels.mean())
    return len(our_labels) if (our_labels != their_labels).mean() <= MAX_DISAGREEMENT * by_chance else 0


def _ids(sample: Sample) -> pa.Array | None:
    with contextlib.suppress(InputError):  # repeats that have no ids
        if sample.identify and sample.has_ids:
            return pa.array(sample.identify(np.arange(len(sample.actual)))[1], pa.string())
    return None


def count_shared_groups(validation: Sample, test: Sample) -> int:
    """Return how many groups have rows in both, where both are grouped by the same column."""
    ours, theirs = validation.grouping, test.grouping
    if not (ours and theirs) or normalize_name(ours.column) != normalize_name(theirs.column):
        return 0
    return int(pc.sum(pc.is_in(_group_names(validation), _group_names(test)), min_count=0).as_py())


def _group_names(sample: Sample) -> pa.ChunkedArray:
    assert sample.grouping and sample.group is not None
    used, names = np.unique(sample.group), sample.grouping.names
    return names.take(from_numpy(used[used < len(names)])).cast(pa.string())
