"""The adapter for Spark ML: its vectors, and StringIndexer's coding of labels and predictions by frequency."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.options import ReadingOptions
from reportgen.reading.tables.lists import Lists
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import (
    as_floats,
    as_text,
    dictionary_encode,
    from_numpy,
    read_column,
    read_columns,
    to_mask,
)
from reportgen.reading.tables.views import AdaptedTable
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.conventions import normalize_name

SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"
VECTOR_FIELDS = ("type", "size", "indices", "values")
ANSWERS = "prediction"


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    """Return Spark ML's output with dense score vectors and with indexes decoded to labels; None for other tables."""
    vectors = [name for name in _vectors(table) if column_names.parse(name) or name in options.score]
    is_spark = SCHEMA_KEY in table.metadata or {"rawPrediction", "indexedLabel"} & set(table.columns)
    if not (vectors or is_spark):
        return None
    fields = [f"{name}.{field}" for name in _vectors(table) for field in VECTOR_FIELDS]
    table = AdaptedTable(table, "", {name: _dense(table, name) for name in vectors}, without=fields)
    indexed = _label_index(table, options) if ANSWERS in table.columns else None
    if indexed is None:
        return table
    index, labels = indexed
    made = {name: _decoded(table, name, labels) for name in (index, ANSWERS)}
    orders = dict.fromkeys(filter(column_names.parse, table.columns), labels)
    return AdaptedTable(table, "Spark", made, actual=index, score_orders=orders)


def _vectors(table: Table) -> list[str]:
    """Return the names of the struct columns that are Spark vectors."""
    stems, columns = (name.removesuffix(".values") for name in table.columns if name.endswith(".values")), table.columns
    return [stem for stem in stems if all(f"{stem}.{field}" in columns for field in VECTOR_FIELDS)]


def _dense(table: Table, name: str) -> pa.ChunkedArray | pa.Array:
    """Return a column of Spark vectors as dense lists. A sparse vector lists only the positions that are not 0."""
    parts = read_columns(table, {f"{name}.{field}": "text" for field in VECTOR_FIELDS[1:]})
    size, indices, values = (part.values for part in parts.values())
    if size.null_count == len(size):
        return values
    lists, is_sparse = Lists.of(values), to_mask(size.is_valid())
    positions = np.arange(len(lists.items)) - (np.cumsum(lists.lengths) - lists.lengths)[lists.rows]
    positions[is_sparse[lists.rows]] = pc.list_flatten(indices).to_numpy()
    dense = np.zeros((len(values), pc.max(size).as_py()))
    dense[lists.rows, positions], dense[lists.missing] = lists.items.to_numpy(), np.nan
    return pa.FixedSizeListArray.from_arrays(from_numpy(dense.ravel()), dense.shape[1])


def _label_index(table: Table, options: ReadingOptions) -> tuple[str, list[str]] | None:
    """Return the column of indexed labels, and the label of each index.

    Features are indexed too, so the name must fit.
    """
    stated, given = _stated_labels(table), table.find(options.actual) if options.actual else None
    sources = {column: _source_of(column, table) for column in table.columns}
    for column, source in sources.items():
        if source and (given in (column, source) or column_names.is_actual(source)):
            labels = stated.get(column) or _paired_labels(table, column, source)
            if labels:
                return column, labels
    return next(
        ((name, names) for name, names in stated.items() if name == given or column_names.is_actual(name)), None
    )


def _source_of(column: str, table: Table) -> str | None:
    """Return the column that an indexed one was made from: `label` for `indexedLabel` or `label_index`."""
    match = re.fullmatch(r"indexed(.+)|(.+?)(?:indexed|index|idx)", normalize_name(column))
    return table.find(match[1] or match[2]) if match else None


def _stated_labels(table: Table) -> dict[str, list[str]]:
    """Return the labels that Spark's schema lists for each indexed column."""
    try:
        fields = json.loads(table.metadata.get(SCHEMA_KEY, b'{"fields": []}'))["fields"]
        labels_by_column = {field["name"]: field["metadata"].get("ml_attr", {}).get("vals") for field in fields}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    return {name: list(map(str, labels)) for name, labels in labels_by_column.items() if labels and name != ANSWERS}


def _paired_labels(table: Table, index: str, source: str) -> list[str] | None:
    """Return the label that stands beside each index, for a file without Spark's schema, such as a CSV."""
    columns = read_columns(table, {index: "text", source: "text"})
    (indexes, distinct), (codes, labels) = (dictionary_encode(as_text(column)) for column in columns.values())
    pairs = np.unique(np.stack([indexes, codes]), axis=1).T.tolist()
    if not len(pairs) == len(distinct) == len(labels):
        return None
    by_index = {distinct[index_code].as_py().removesuffix(".0"): labels[code].as_py() for index_code, code in pairs}
    if not all(text.isdecimal() and len(text) < 5 for text in by_index):
        return None
    return [by_index.get(str(place), f"class {place}") for place in range(max(map(int, by_index)) + 1)]


def _decoded(table: Table, name: str, labels: list[str]) -> pa.Array:
    """Return a column of indexes as labels. An index past the labels is for a class that the test set lacks."""
    indexes, codes = np.unique(as_floats(read_column(table, name, "numbers")), return_inverse=True)
    texts = ["" if np.isnan(i) else labels[int(i)] if 0 <= i < len(labels) else f"class {i:g}" for i in indexes]
    return pa.array(texts).take(from_numpy(codes))
