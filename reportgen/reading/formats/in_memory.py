"""Data frames, arrays, tensors and sparse matrices in memory, opened as tables."""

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

MAX_DENSE_CELLS = 1_000_000
SPARSE_WIDTH_KEY = b"width"  # of a sparse matrix, in the metadata of its lists


def from_object(origin: Origin, source: Any, bare_column: str) -> Table:
    """Open any supported in-memory object as a table.

    `bare_column` names the one column of a source that is only an array.
    """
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
        return from_mapping(origin, "arrays" if _share_an_index(source) else "series with different indexes", source)
    if is_arrow_table(source):
        return from_arrow(origin, "Arrow table", pa.table(source))
    if is_records(source):
        keys = dict.fromkeys(key for record in source for key in record)
        return from_mapping(origin, "arrays", {key: [record.get(key) for record in source] for key in keys})
    if hasattr(source, "__len__"):
        return from_mapping(origin, "array", {bare_column: source})
    raise InputError(f"{origin.path}: expected a path, a data frame or a dict of arrays, not {type(source).__name__}.")


def is_prediction_output(source: Any) -> bool:
    """Return whether an object looks like the `PredictionOutput` of Hugging Face's Trainer."""
    return hasattr(source, "predictions") and hasattr(source, "label_ids") and not hasattr(source, "columns")


def is_records(source: Any) -> bool:
    """Return whether an object is a list of dicts, one for each row, judging by the first."""
    first = source[0] if isinstance(source, list) and source else None
    return isinstance(first, Mapping) and any(map(is_scalar, first.values()))


def is_scalar(value: Any) -> bool:
    """Return whether a value is a scalar, or an array or tensor with no dimensions."""
    return np.isscalar(value) or getattr(value, "ndim", None) == 0


def _share_an_index(columns: Mapping[Any, Any]) -> bool:
    """Return whether the series among the columns, if any, all have the same index."""
    indexes = [values.index for values in columns.values() if hasattr(values, "iloc")]
    return all(index.equals(indexes[0]) for index in indexes)


def _from_frame(origin: Origin, frame: Any) -> Table:
    index = [(frame.index.name or "", frame.index)] if frame.index.nlevels == 1 else frame.index.to_frame().items()
    pairs = [*(pair for pair in index if pair[0] not in frame.columns), *frame.items()]
    return _from_pairs(origin, "data frame", pairs)


def from_mapping(origin: Origin, form: str, columns: Mapping[Any, Any]) -> Table:
    """Open a mapping from column names to arrays or tensors as a table."""
    return _from_pairs(origin, form, [(name, _tensor_to_array(values)) for name, values in columns.items()])


def _from_pairs(origin: Origin, form: str, pairs: list[tuple[Any, Any]]) -> Table:
    """Open (name, values) pairs as a table that converts each column to Arrow only when it is asked for."""
    for name, values in pairs:
        if is_scalar(values) or not isinstance(values, Iterable):
            raise InputError(f"{origin.path}: '{name}' should be an array with one value for each row.")
    arrays = [list(values) if iter(values) is values else values for _, values in pairs]
    # Only a column of dicts must be converted to learn its names.
    structs = {i: _to_arrow(values) for i, values in enumerate(arrays) if isinstance(next(iter(values), None), dict)}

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
        return _to_arrow(values if rows is None else _head(values, rows))

    types = [structs[i].type if i in structs else _rough_type(values) for i, values in enumerate(arrays)]
    schema = pa.schema([(str(name), data_type) for (name, _), data_type in zip(pairs, types, strict=True)])
    table = ColumnarTable(origin, form, schema, lambda indexes, rows: [fetch(index, rows) for index in indexes])
    table.indexes = _pandas_index(arrays)
    return table


def _pandas_index(arrays: list[Any]) -> tuple[Any, ...]:
    """Return the index of the first series, if any. One that only counts from 0 gives way to one that says more."""
    indexes = [values.index for values in arrays if hasattr(values, "iloc")]
    telling = (index for index in indexes if (getattr(index, "start", None), getattr(index, "step", None)) != (0, 1))
    return (next(telling, indexes[0]),) if indexes else ()


def _head(values: Any, rows: int) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[:rows]
    return (
        values[:rows]
        if hasattr(values, "dtype") or isinstance(values, pa.Array)
        else list(itertools.islice(values, rows))
    )


def _rough_type(values: Any) -> pa.DataType:
    """Return a stand-in Arrow type that only tells numeric columns from the rest."""
    is_numeric = getattr(getattr(values, "dtype", None), "kind", "O") in "fiu" and values.ndim == 1
    return pa.float64() if is_numeric else pa.null()


def _tensor_to_array(values: Any) -> Any:
    """Convert a tensor of any library, or a sparse matrix, to an array. Anything else is left as it is."""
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
    """Return a sparse matrix as a dense array or, if it is large and binary, as lists of the indexes that hold a 1.

    The lists keep it small.
    """
    csr = matrix.tocsr(copy=True)
    csr.sum_duplicates()
    csr.eliminate_zeros()
    if (csr.data != 1).any():
        return csr.toarray()
    if csr.shape[0] * csr.shape[1] <= MAX_DENSE_CELLS:
        return csr.astype(np.int8).toarray()
    list_type = pa.large_list(pa.field("item", pa.int32(), metadata={SPARSE_WIDTH_KEY: str(csr.shape[1])}))
    return pa.LargeListArray.from_arrays(
        from_numpy(csr.indptr.astype(np.int64)), from_numpy(csr.indices.astype(np.int32)), list_type
    )


def _to_arrow(values: Any) -> pa.Array:
    """Convert a column to an Arrow array. A matrix becomes a list for each row."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        # A NaN among scores means what a null does, and leaving it spares a pass over them all.
        is_scores = matrix.dtype in (np.float32, np.float64) and matrix.shape[1] > 1
        flat = _zero_copy_array(matrix.ravel()) if is_scores else _to_arrow(matrix.ravel())
        return flat if matrix.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
    if isinstance(values, np.ndarray) and type(values) is np.ndarray and values.dtype.kind in "iu":
        return from_numpy(values)
    if re.search(r"(?:interval|period)\[", repr(getattr(values, "dtype", ""))):  # also as categories
        values = values.map(str, na_action="ignore")
    if getattr(values, "dtype", object) == np.dtype(object):
        return _from_items(list(values), may_be_batches=not hasattr(values, "iloc"))
    return _infer_array(values)


def _zero_copy_array(numbers: Any) -> pa.Array:
    """Wrap NumPy numbers as an Arrow array, with no copy and without importing pandas.

    Python owns the buffer, so it must not go to Arrow's threaded readers: see `arrow_buffer`.
    """
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def _from_items(items: list[Any], may_be_batches: bool) -> pa.Array:
    """Convert a list to an Arrow array. It may hold a tensor for each case, or a matrix of scores for each batch."""
    first = next((item for item in items if item is not None), None)
    if hasattr(first, "__array__") and not isinstance(first, np.generic):
        items = [item[()] if isinstance(item, np.ndarray) else item for item in map(_tensor_to_array, items)]
        if may_be_batches and np.ndim(items[0]) == 2 and len({np.shape(item)[1:] for item in items}) == 1:
            return _to_arrow(np.concatenate(items))
    return _infer_array(items)


def _infer_array(values: Any) -> pa.Array:
    """Convert values with Arrow's type inference, or to text if their types are mixed."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, such as 1 and "other"
        return pa.array([None if value is None else str(value) for value in values])
