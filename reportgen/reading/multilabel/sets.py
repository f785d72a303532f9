"""Sets of labels as codes that the truth and all models share."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from reportgen.arrays import Codes
from reportgen.reading.multilabel.sheets import by_rows
from reportgen.reading.tables.values import encode_together, from_numpy, to_numpy


def code_sets(matrices: list[Any]) -> tuple[list[Codes], Any]:
    """Each row's code, and the distinct sets. The matrices have sorted indices, whose bytes are then the set."""
    codes, distinct = encode_together([pa.chunked_array([_as_bytes(matrix)]) for matrix in matrices])
    lengths = to_numpy(pc.binary_length(distinct), np.int64) // 2
    items = np.frombuffer(distinct.buffers()[2] or b"", np.uint16, int(lengths.sum())).astype(np.int32)
    return codes, by_rows(lengths, items, matrices[0].shape[1]).astype(np.int32)


def _as_bytes(matrix: Any) -> pa.Array:
    ends, items = from_numpy(matrix.indptr.astype(np.int64) * 2), from_numpy(matrix.indices.astype(np.uint16))
    return pa.Array.from_buffers(pa.large_binary(), matrix.shape[0], [None, ends.buffers()[1], items.buffers()[1]])


def stand_ins(labels: int) -> Any:
    """What a missing answer may count as: each label alone, and then the empty set."""
    return sparse.eye_array(labels + 1, labels, dtype=np.bool_, format="csr")


def first_lacking(sets: Any) -> Codes:
    """For each set, its row among the stand-ins: the first label that it lacks, or the empty set if it has all."""
    lengths = np.diff(sets.indptr)
    # Sorted indices equal their places up to the first gap, and never after it.
    is_in_place = sets.indices == np.arange(sets.nnz) - np.repeat(sets.indptr[:-1], lengths)
    return np.bincount(np.repeat(np.arange(len(lengths)), lengths)[is_in_place], minlength=len(lengths))
