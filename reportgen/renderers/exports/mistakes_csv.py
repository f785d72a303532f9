"""The export of mistakes as CSV."""

import io
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

FORMULA_START = r"^[\s]*[=+\-@\t\r]"
PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"


def to_csv(columns: list[tuple[str, Any]]) -> bytes:
    """A column is an array of numbers, a list of texts, or a pair of codes and the texts that they stand for."""
    arrays = []
    for _, column in columns:
        if isinstance(column, tuple):
            arrays.append(_inert(column[1]).take(pa.array(column[0])))
        else:
            arrays.append(_inert(column) if isinstance(column, list) else pa.array(column))
    output = io.BytesIO()
    csv.write_csv(pa.Table.from_arrays(arrays, _inert([name for name, _ in columns]).to_pylist()), output)
    content = output.getvalue()
    # Without the mark, Excel reads UTF-8 as the local code page.
    return content if content.isascii() else b"\xef\xbb\xbf" + content


def _inert(texts: list[str]) -> pa.Array:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    array = pa.array(texts, pa.string())
    is_live = pc.and_not(pc.match_substring_regex(array, FORMULA_START), pc.match_substring_regex(array, PLAIN_NUMBER))
    return pc.if_else(is_live, pc.binary_join_element_wise("'", array, ""), array)
