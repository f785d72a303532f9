"""Merges what describes the cases, and not a model, across joined parts: truth, weights, counts, slices and folds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask
from reportgen.errors import InputError
from reportgen.formatting import counted, listing
from reportgen.options import ReadingOptions
from reportgen.reading.columns.roles import CaseColumns
from reportgen.reading.parts.part import Part, one_per_table
from reportgen.reading.parts.row_ids import ABSENT
from reportgen.reading.rows.given_order import refuse_unclear_order
from reportgen.reading.rows.joining import Join
from reportgen.reading.tables.values import Column, as_floats
from reportgen.testset import Attribute, Sample

MAX_STALE_SHARE = 0.1
MAX_TOTAL_COUNT = 2**53
WEIGHT_RANGE = 1e-15, 1e15  # sums of their powers must stay within a float
ValuesOfPart = Callable[[Part], NDArray[Any] | None]

SAME_SPLITS = "Test every model on the same splits, made with one seed."


def samples_without_models(joins: list[Join], options: ReadingOptions) -> Iterator[Sample]:
    """Yield a sample for each join, with its truth, counts, weights and slices, but as yet without models."""
    attributes = {name: _slice_attributes(joins, name, options) for name in options.by}
    attributes = {
        name: attributes[columns[0]] if len(columns) == 1 else _crossed([attributes[column] for column in columns])
        for name, columns in options.slicings
    }
    for index, joined in enumerate(joins):
        for given in options.given_columns:
            refuse_unclear_order(joined, given)
        actual = _merge_truth(joined)
        design = _merge_amounts(joined, "count", options.count), _merge_amounts(joined, "weight", options.weight)
        if actual is None:
            raise joined.parts[0].table.error("no column is named like the actual labels. Name it with --actual.")
        yield Sample(actual, [], *design, attributes={name: by_join[index] for name, by_join in attributes.items()})


def _crossed(columns: list[list[Attribute]]) -> list[Attribute]:
    """Return for each join the attribute that crosses these columns."""
    return [Attribute(np.arange(len(factors[0].codes)), [], factors=factors) for factors in zip(*columns, strict=True)]


def _merge_truth(joined: Join) -> Codes | None:
    """Return each joined row's actual label, refusing files that disagree.

    Where ids say which case is which, a truth file overrides a few stale labels in the other files.
    """
    truth = joined.parts[0]
    if truth.outputs or truth.actual is None or not joined.on_id:
        return merge_across_parts(joined, lambda part: part.actual, "actual label")
    actual = joined.aligned(0, truth.actual)
    shares = np.bincount(truth.actual[truth.actual >= 0]) / truth.size
    max_stale = (
        min(MAX_STALE_SHARE, (1 - (shares**2).sum()) / 4) * joined.size
    )  # far fewer than unrelated ids would give
    for index, rows in stale_labels(joined).items():
        if rows.sum() > max_stale:
            remedy = "If so many were corrected, remove the labels from the file of predictions."
            raise _disagreement_error(joined, 0, index, rows, "actual label", remedy)
    return actual


def stale_labels(joined: Join) -> dict[int, Mask]:
    """Return the rows where a part's actual labels differ from the truth file's, for each part that has any."""
    truth, *others = joined.parts
    if truth.outputs or truth.actual is None:
        return {}
    actual = joined.aligned(0, truth.actual)
    aligned = {
        index: joined.aligned(index, part.actual) for index, part in enumerate(others, 1) if part.actual is not None
    }
    stale = {index: (labels != actual) & (labels >= 0) & (actual >= 0) for index, labels in aligned.items()}
    return {index: rows for index, rows in stale.items() if rows.any()}


def merge_across_parts(joined: Join, of_part: ValuesOfPart, what: str | None) -> NDArray[Any] | None:
    """Return one value for each joined row, from the first part that has it, or None if no part has values.

    If `what` is given, the parts must agree, and it names the value in the refusal.
    """
    result, first = None, 0
    for index, part in enumerate(joined.parts):
        if (values := of_part(part)) is None:
            continue
        values = joined.aligned(index, values)
        if result is None:
            result, first = values, index
        elif not np.array_equal(result, values):
            is_known, has_value = result >= 0, values >= 0  # false for -1 and NaN alike
            clashes = (
                is_known & has_value & ~np.isclose(result, values, rtol=1e-6 if values.dtype.kind == "f" else 0, atol=0)
            )
            if what and clashes.any():
                raise _disagreement_error(joined, first, index, clashes, what)
            result = np.where(is_known, result, values)
    return result


def _disagreement_error(
    joined: Join, first: int, second: int, rows: Mask, what: str, otherwise: str = ""
) -> InputError:
    row, remedy = int(rows.argmax()), f"Compare predictions on the same test set. {otherwise}".strip()
    if what == "actual label" and joined.parts[first].outputs:
        remedy += " If labels were corrected, name a file of the right ones with --truth."
    if not joined.on_id:
        remedy = "If the rows are only in another order, give the files an id column, named with --id."
    return InputError(
        f"{joined.parts[second].locate(joined.row_in(second, row))}: the {what} is not the same as in "
        f"{joined.parts[first].title}. They disagree on {rows.sum():,} of {joined.size:,} rows. {remedy}"
    )


def values_by_part(columns: list[Column], converted: Sequence[NDArray[Any]]) -> ValuesOfPart:
    """Return a function that gives a part's rows of these values, or None if its table lacks the column.

    The values are of one column, from each table that has it.
    """
    of_table = {id(column.table): values for column, values in zip(columns, converted, strict=True)}
    return lambda part: part.select_rows(of_table[id(part.table)]) if id(part.table) in of_table else None


def option_columns(parts: list[Part], among: Callable[[CaseColumns], str | None]) -> list[Column]:
    """Return the column of one option, once from each table that has it."""
    return [part.columns[name] for part in one_per_table(parts) if (name := among(part.roles.case_columns)) is not None]


def _merge_amounts(joined: Join, role: str, name: str | None) -> Floats | None:
    """Return each row's count or weight."""
    columns = option_columns(joined.parts, attrgetter(role))
    if name and not columns:
        raise joined.parts[0].table.no_column_error(name, f"--{role}")
    return merge_across_parts(
        joined, values_by_part(columns, [_read_amounts(column, f"--{role}") for column in columns]), role
    )


def _slice_attributes(joins: list[Join], name: str, options: ReadingOptions) -> list[Attribute]:
    """Return one column of --by or --over as an attribute of each join's rows."""
    from reportgen.reading.rows.slice_columns import encode_days, encode_slice_column

    parts = [part for joined in joins for part in joined.parts if name in part.roles.case_columns.by]
    if name == options.dates and not joins[0].outlasts_log:  # a label's date may be the day on which it came
        parts = [part for part in parts if part.outputs] or parts
    columns = option_columns(parts, lambda extras: extras.by.get(name))
    coded, attributes = (encode_days if name == options.dates else encode_slice_column)(columns, options.date_order), []
    for joined in joins:
        codes = merge_across_parts(joined, values_by_part(columns, coded.codes), None)
        if codes is None:
            raise joined.parts[0].table.error(f"there is no column '{name}' to slice by, which each count table needs.")
        if name == options.dates and (undated := int((codes < 0).sum())):
            raise columns[0].table.error(
                f"{counted(undated, 'case')} of the other files are not here, and so have no date. "
                f"Give the column '{name}' to every file of predictions."
            )
        attributes.append(coded.attribute(codes))
    return attributes


def _read_amounts(column: Column, option: str) -> Floats:
    """Return a column of counts or weights as numbers, refusing any that are blank, negative or out of range."""
    values = as_floats(column, whole=option == "--count")
    column.refuse_any(~(values >= 0), f", but {option} needs a number in every row, and none may be negative.")
    if option == "--count":
        column.refuse_any(values % 1 != 0, ", but --count needs whole numbers. For fractions, use --weight.")
        column.refuse_any(np.cumsum(values) >= MAX_TOTAL_COUNT, ", which takes the total past the limit of 9e15 rows.")
    else:
        is_out = (values > WEIGHT_RANGE[1]) | ((values == values.max()) & (values > 0) & (values < WEIGHT_RANGE[0]))
        column.refuse_any(is_out, ", but the largest weight must lie between 1e-15 and 1e15. Rescale the weights.")
        values[values < values.max() * WEIGHT_RANGE[0]] = 0  # too small to change any sum
    return values


def shared_folds(joined: Join, is_used: Mask) -> Codes | None:
    """Return each row's cross-validation fold, as an array of repeats by rows, or None if there are no folds.

    Every model must have the same folds. A file that names none is taken to share the others'.
    """
    folded = [index for index, part in enumerate(joined.parts) if part.folds is not None]
    if not folded:
        return None
    runs = Counter(model.name for part in joined.parts for model in part.outputs)
    if len(set(runs.values())) > 1:
        counts = listing([f"{name} has {counted(number, 'repeat')}" for name, number in runs.items()])
        raise InputError(f"The folds are not the same for every model: {counts}. {SAME_SPLITS}")
    folds = []
    for repeat in range(max(runs.values())):
        indexes = [index for index in folded if not joined.parts[index].outputs or joined.parts[index].run == repeat]
        folds.append(_merge_folds(joined, indexes, is_used))
    return np.stack(folds)


def _merge_folds(joined: Join, indexes: list[int], is_used: Mask) -> Codes:
    """Return each joined row's fold in one repeat, refusing parts whose folds differ.

    Folds are the same if they divide the cases alike, whatever they are called.
    """
    first, *others = (joined.parts[index] for index in indexes)
    folds, *aligned = (
        joined.aligned(index, part.folds).astype(np.int32)
        for index, part in zip(indexes, [first, *others], strict=True)
        if part.folds is not None
    )
    for part, part_folds in zip(others, aligned, strict=True):
        both = (folds != ABSENT) & (part_folds != ABSENT)
        as_first = np.full(part_folds.max() + 2, ABSENT, np.int32)
        as_first[part_folds[both]] = folds[both]
        named = as_first[as_first != ABSENT]
        if not np.array_equal(as_first[part_folds[both]], folds[both]) or len(np.unique(named)) < len(named):
            raise InputError(
                f"{part.title} has other folds than {first.title}, so a fold is not the same test for both. "
                f"{SAME_SPLITS} Or pass --pool, which leaves out the luck of training.",
                [{"pool": True}],
            )
        folds = np.where(folds == ABSENT, as_first[part_folds], folds)
    if (folds[is_used] == ABSENT).any():
        raise InputError(
            f"{first.title} lacks some cases, and no file says which fold they are in. Drop them with --missing.",
            [{"missing": "drop"}],
        )
    numbers = np.cumsum(np.bincount(folds[is_used]) > 0, dtype=np.int32) - 1
    return numbers.take(folds, mode="clip")
