"""Frames, arrays and tensors in memory."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.reading.formats.columnar import ColumnarTable, from_arrow, is_arrow_table
from reportgen.reading.tables.table import Origin, Table
from reportgen.reading.tables.values import from_numpy
from reportgen.reading.vocabulary import column_names

MAX_DENSE = 1_000_000
WIDTH = b"width"  # of a sparse matrix, in the metadata of its lists


def from_object(origin: Origin, source: Any, bare_column: str) -> Table:
    """`bare_column` names the one column of a source that is only an array."""
    if hasattr(source, "tocsr"):
        return from_mapping(origin, "sparse matrix", {bare_column: source})
    if hasattr(source, "iloc"):
        return _from_frame(origin, source if hasattr(source, "columns") else source.to_frame(bare_column))
    if is_prediction_output(source):
        # A model with several outputs gives its logits first.
        logits = source.predictions[0] if isinstance(source.predictions, tuple) else source.predictions
        labels = {} if source.label_ids is None else {"label_ids": source.label_ids}
        return from_mapping(origin, "prediction output", {"predictions": logits} | labels)
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        return from_mapping(origin, "record array", {name: source[name] for name in fields})
    if isinstance(source, Mapping):
        return from_mapping(origin, "arrays", source)
    if is_arrow_table(source):
        return from_arrow(origin, "Arrow table", pa.table(source))
    if is_records(source):
        keys = dict.fromkeys(key for record in source for key in record)
        return from_mapping(origin, "arrays", {key: [record.get(key) for record in source] for key in keys})
    if hasattr(source, "__len__"):
        return from_mapping(origin, "array", {bare_column: source})
    raise InputError(f"{origin.path}: expected a path, a data frame or a dict of arrays, not {type(source).__name__}.")


def is_prediction_output(source: Any) -> bool:
    return hasattr(source, "predictions") and hasattr(source, "label_ids") and not hasattr(source, "columns")


def is_records(source: Any) -> bool:
    first = source[0] if isinstance(source, list) and source else None
    return isinstance(first, Mapping) and any(map(is_single, first.values()))


def is_single(value: Any) -> bool:
    return np.isscalar(value) or getattr(value, "ndim", None) == 0


def _from_frame(origin: Origin, frame: Any) -> Table:
    index = [(frame.index.name or "", frame.index)] if frame.index.nlevels == 1 else frame.index.to_frame().items()
    pairs = [*(pair for pair in index if pair[0] not in frame.columns), *frame.items()]
    return _from_pairs(origin, "data frame", pairs)


def from_mapping(origin: Origin, form: str, columns: Mapping[Any, Any]) -> Table:
    return _from_pairs(origin, form, [(name, _untensored(values)) for name, values in columns.items()])


def _from_pairs(origin: Origin, form: str, pairs: list[tuple[Any, Any]]) -> Table:
    for name, values in pairs:
        if is_single(values) or not isinstance(values, Iterable):
            raise InputError(f"{origin.path}: '{name}' should be an array with one value for each row.")
    arrays = [list(values) if iter(values) is values else values for _, values in pairs]
    # Only a column of dicts must be converted to learn its names.
    structs = {i: _array(values) for i, values in enumerate(arrays) if isinstance(next(iter(values), None), dict)}

    def fetch(index: int, rows: int | None) -> Any:
        values = arrays[index]
        if index in structs:
            return structs[index]
        if getattr(values, "ndim", 1) > 2:
            if rows and not column_names.is_conventional(str(pairs[index][0])):  # such as the images themselves
                return pa.nulls(len(values))
            raise InputError(
                f"{origin.path}: '{pairs[index][0]}' has the shape {np.shape(values)}, where one value or one list of "
                "scores for each case is needed. For tokens, use reshape(-1, classes), and ravel() for their labels."
            )
        return _array(values if rows is None else _first(values, rows))

    kinds = [structs[i].type if i in structs else _kind(values) for i, values in enumerate(arrays)]
    schema = pa.schema([(str(name), kind) for (name, _), kind in zip(pairs, kinds, strict=True)])
    return ColumnarTable(origin, form, schema, lambda indexes, rows: [fetch(index, rows) for index in indexes])


def _first(values: Any, rows: int) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[:rows]
    return (
        values[:rows]
        if hasattr(values, "dtype") or isinstance(values, pa.Array)
        else list(itertools.islice(values, rows))
    )


def _kind(values: Any) -> pa.DataType:
    """Only as much of the type as tells numbers from the rest."""
    is_numeric = getattr(getattr(values, "dtype", None), "kind", "O") in "fiu" and values.ndim == 1
    return pa.float64() if is_numeric else pa.null()


def _untensored(values: Any) -> Any:
    """A tensor of any library as a NumPy array. Anything else is left as it is."""
    if hasattr(values, "tocsr"):
        return _from_sparse(values)
    if hasattr(values, "detach"):
        values = values.detach().cpu().to_dense()
        # NumPy has no bfloat16 or float8.
        return (values.float() if values.is_floating_point() and values.element_size() < 4 else values).numpy()
    is_known = isinstance(values, np.generic | pa.Array | pa.ChunkedArray) or hasattr(values, "__arrow_c_stream__")
    if is_known or not hasattr(values, "__array__") or hasattr(values, "isna"):
        return values
    array = np.asarray(values)
    return array.astype(np.float32) if "float" in array.dtype.name and array.itemsize < 4 else array


def _from_sparse(matrix: Any) -> Any:
    """Very many zeros and ones become lists of the places that hold a 1, so that they stay small."""
    own = matrix.tocsr(copy=True)
    own.sum_duplicates()
    own.eliminate_zeros()
    if (own.data != 1).any():
        return own.toarray()
    if own.shape[0] * own.shape[1] <= MAX_DENSE:
        return own.astype(np.int8).toarray()
    kind = pa.large_list(pa.field("item", pa.int32(), metadata={WIDTH: str(own.shape[1])}))
    return pa.LargeListArray.from_arrays(
        from_numpy(own.indptr.astype(np.int64)), from_numpy(own.indices.astype(np.int32)), kind
    )


def _array(values: Any) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        # A NaN among scores means what a null does, and leaving it spares a pass over them all.
        is_scores = matrix.dtype in (np.float32, np.float64) and matrix.shape[1] > 1
        flat = _shared(matrix.ravel()) if is_scores else _array(matrix.ravel())
        return flat if matrix.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
    if isinstance(values, np.ndarray) and type(values) is np.ndarray and values.dtype.kind in "iu":
        return from_numpy(values)
    if re.search(r"(?:interval|period)\[", repr(getattr(values, "dtype", ""))):  # also as categories
        values = values.map(str, na_action="ignore")
    if getattr(values, "dtype", object) == np.dtype(object):
        return _from_items(list(values), may_be_batches=not hasattr(values, "iloc"))
    return _converted(values)


def _shared(numbers: Any) -> pa.Array:
    """With no copy, and without importing pandas."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def _from_items(items: list[Any], may_be_batches: bool) -> pa.Array:
    """A list may hold a tensor for each case, or a table of scores for each batch."""
    first = next((item for item in items if item is not None), None)
    if hasattr(first, "__array__") and not isinstance(first, np.generic):
        items = [item[()] if isinstance(item, np.ndarray) else item for item in map(_untensored, items)]
        if may_be_batches and np.ndim(items[0]) == 2 and len({np.shape(item)[1:] for item in items}) == 1:
            return _array(np.concatenate(items))
    return _converted(items)


def _converted(values: Any) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, such as 1 and "other"
        return pa.array([None if value is None else str(value) for value in values])
