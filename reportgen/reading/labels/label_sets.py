"""Multi-label coding: each distinct set of labels is one code, so that rows are joined and checked as usual.

Sets are the rows of a sparse matrix, with a column for each label.
"""

from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from reportgen.arrays import Codes, Mask
from reportgen.errors import InputError, comma_list, did_you_mean, option_with_value
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes, LabelColumn
from reportgen.reading.tables.values import Column, dictionary_encode_together, from_numpy, to_numpy
from reportgen.reading.vocabulary.spelling import label_key, tidy_label

MAX_LABELS_IN_REMEDY = 15  # labels, in a remedy
NamedBy = Literal["cells", "headings", "positions"]


class SetColumn(LabelColumn, frozen=True, dict=True):
    """A column with any number of labels in a row. `codes` index the rows of `sets`, and -1 is a missing set."""

    sets: Any  # by spellings
    named_by: NamedBy
    layout: str  # for the account

    def take(self, rows: Codes | None) -> "SetColumn":
        return self if rows is None else replace(self, codes=self.codes[rows]).with_frequencies()

    def with_frequencies(self) -> "SetColumn":
        """Return the column with its frequencies. A heading or a position counts even if no case has its label."""
        uses = np.bincount(self.codes + 1, minlength=self.sets.shape[0] + 1)[1:] @ self.sets
        return replace(self, frequencies=uses.clip(self.named_by != "cells").tolist())

    def agrees_with(self, other: LabelColumn) -> bool:
        assert isinstance(other, SetColumn)
        return self.tidied == other.tidied and not (self.sets[self.codes] != other.sets[other.codes]).nnz

    def by_label(self, classes: Classes, is_truth: bool) -> Any:
        """Return the sets with a column for each label. One that --label-map has pooled applies if any part does."""
        names = [name if uses else "" for name, uses in zip(self.spellings, self.frequencies, strict=True)]
        codes = np.array(label_codes(self.column, names, self.named_by, classes, is_truth, self), np.int32)
        labels = codes[self.sets.indices]
        sets = sparse_rows(np.diff(self.sets.indptr), labels.clip(0), len(classes.names))
        sets.data &= labels >= 0
        sets.sum_duplicates()
        sets.eliminate_zeros()
        return sets

    def first_row_with(self, spelling: str) -> int:
        """Return the first row whose set holds a label with this spelling."""
        holders = self.sets[:, [self.spellings.index(spelling)]].nonzero()[0]
        return int(np.isin(self.codes, holders).argmax())


def sparse_rows(lengths: Codes, items: Codes, width: int) -> Any:
    """Return the matrix of sets with these lengths, whose labels follow one another in `items`."""
    from scipy import sparse

    starts = np.concatenate([[0], np.cumsum(lengths)])
    return sparse.csr_array((np.ones(len(items), np.bool_), items, starts), shape=(len(lengths), width))


def from_flags(flags: Mask) -> Any:
    """Return the sparse matrix of sets for a binary indicator array of shape (labels, rows)."""
    labels, rows = np.divmod(np.flatnonzero(flags), flags.shape[1])
    return sparse_rows(np.bincount(labels, minlength=len(flags)), rows, flags.shape[1]).T.tocsr()


def code_sets(matrices: list[Any]) -> tuple[list[Codes], Any]:
    """Return each row's code, and the distinct sets. The matrices have sorted indices, whose bytes are then the set."""
    codes, distinct = dictionary_encode_together([pa.chunked_array([_as_bytes(matrix)]) for matrix in matrices])
    lengths = to_numpy(pc.binary_length(distinct), np.int64) // 2
    items = np.frombuffer(distinct.buffers()[2] or b"", np.uint16, int(lengths.sum())).astype(np.int32)
    return codes, sparse_rows(lengths, items, matrices[0].shape[1])


def distinct_sets(matrix: Any, missing: Mask) -> tuple[Codes, Any]:
    """Return each row's code, which is -1 where it is missing, and the distinct sets."""
    (codes,), sets = code_sets([matrix])
    codes[missing] = -1
    return codes, sets


def _as_bytes(matrix: Any) -> pa.Array:
    ends, items = from_numpy(matrix.indptr.astype(np.int64) * 2), from_numpy(matrix.indices.astype(np.uint16))
    return pa.Array.from_buffers(pa.large_binary(), matrix.shape[0], [None, ends.buffers()[1], items.buffers()[1]])


def position_labels(width: int) -> list[str]:
    """Return the default labels for the positions of a list: "0", "1" and so on."""
    return [str(position) for position in range(width)]


def position_names(column: Column, width: int, options: ReadingOptions) -> list[str]:
    """Return the label at each position of a list or an array."""
    stated = len(options.score_order or options.class_names)
    if stated not in (0, width):
        raise column.error(
            f"has {width:,} values in each row, for {stated:,} labels. Give every label one, and list the label of "
            "each position with --score-order."
        )
    return list(options.score_order) or position_labels(width)


def label_codes(
    column: Column,
    names: list[str],
    named_by: NamedBy,
    classes: Classes,
    is_truth: bool = False,
    cells: SetColumn | None = None,
) -> list[int]:
    """Return the label of each name, and -1 for an empty one. A model needs a heading or a position for every label."""

    def find(name: str) -> int | None:
        code = classes.code_of(classes.vocabulary.rename_truth(tidy_label(name))) if is_truth else classes.find(name)
        return classes.find_in_header(name) if code is None and named_by == "headings" else code

    codes = [find(name) if tidy_label(name) else -1 for name in names]
    if unknown := [name for name, code in zip(names, codes, strict=True) if code is None]:
        if named_by == "positions":
            raise column.error(
                f"has {len(names):,} values in each row, and the labels are {quoted(classes.names)}. List the label of "
                "each position with --score-order or --class-names, and any that the truth never has with "
                "--classes too.",
                # MultiLabelBinarizer sorts the labels.
                remedies=[{"score_order": sorted(classes.names)}] if len(names) == len(classes.names) else [],
            )
        raise _unknown_labels_error(
            column, unknown, classes, cells.first_row_with(unknown[0]) if cells and named_by == "cells" else None
        )
    if named_by != "cells" and not is_truth and (lacking := sorted(set(range(len(classes.names))) - set(codes))):
        raise column.error(
            f"has nothing for {quoted(classes.names[code] for code in lacking)}. Give the model a column for every "
            "label, of zeros if it never gives that one. If a column of the truth is no label, list those that are "
            "with --classes."
        )
    return [code for code in codes if code is not None]


def _unknown_labels_error(column: Column, unknown: list[str], classes: Classes, row: int | None) -> InputError:
    """Return the error for labels that the truth never has."""
    opening = f"has {quoted(unknown)}, which the truth never has"
    if all(label_key(name).isdecimal() for name in unknown) != all(map(str.isdecimal, classes.names)):
        return column.error(
            f"{opening}: its labels are {quoted(classes.names)}. Name the indices with --class-names, or join the two "
            "codings with --label-map. If they are labels too, use --classes.",
            row,
        )
    every, near = [*classes.names, *map(tidy_label, unknown)], did_you_mean(unknown[0], classes.names)
    is_short = len(every) <= MAX_LABELS_IN_REMEDY
    listing = option_with_value("--classes", comma_list(every)) if is_short else "--classes or --class-names"
    return column.error(
        f"{opening}.{near} Join another spelling to its label with --label-map. For a label that no case has, list all "
        f"with {listing}. If a column is no label, list the others.",
        row,
        [{"classes": every}] if is_short and not near else [],
    )
