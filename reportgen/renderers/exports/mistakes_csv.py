"""The export of mistakes as CSV."""

import io
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

FORMULA_START = r"^[\s]*[=+\-@\t\r]"
PLAIN_NUMBER = r"^-?\d+(\.\d+)?$"


def to_csv(columns: list[tuple[str, Any]]) -> bytes:
    """Return named columns as a CSV file that is safe to open in a spreadsheet.

    A column is an array of numbers, a list of texts, or a pair of codes and the texts that they stand for.
    """
    arrays = []
    for _, column in columns:
        if isinstance(column, tuple):
            arrays.append(_escape_formulas(column[1]).take(pa.array(column[0])))
        else:
            arrays.append(_escape_formulas(column) if isinstance(column, list) else pa.array(column))
    output = io.BytesIO()
    csv.write_csv(pa.Table.from_arrays(arrays, _escape_formulas([name for name, _ in columns]).to_pylist()), output)
    content = output.getvalue()
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    return content if content.isascii() else b"\xef\xbb\xbf" + content


def _escape_formulas(texts: list[str]) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would run as a formula (CSV injection)."""
    array = pa.array(texts, pa.string())
    is_formula = pc.and_not(
        pc.match_substring_regex(array, FORMULA_START), pc.match_substring_regex(array, PLAIN_NUMBER)
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", array, ""), array)
