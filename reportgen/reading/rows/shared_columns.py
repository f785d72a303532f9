"""Columns that describe the case and not the model: the truth, groups, weights, counts and slices."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError
from reportgen.reading.rows.joining import ABSENT, Join
from reportgen.reading.rows.parts import Part
from reportgen.reading.tables.values import Column, as_key, as_text, encode_together, numbers, to_mask
from reportgen.reading.words.spelling import natural_order, tidy
from reportgen.testset import Attribute

LARGEST_COUNT = 2**53
ByColumn = dict[int, NDArray[Any]]  # the converted values of each Column, by its identity


def merged(joined: Join, of_part: Callable[[Part], NDArray[Any] | None], what: str | None) -> NDArray[Any] | None:
    """One value for each joined row, from whichever part has it. If `what` is given, the parts must agree."""
    result, first = None, 0
    for index, part in enumerate(joined.parts):
        if (values := of_part(part)) is None:
            continue
        values = joined.aligned(index, values)
        if result is None:
            result, first = values, index
        elif not np.array_equal(result, values):
            is_known, has_value = result >= 0, values >= 0  # false for -1 and NaN alike
            clashes = is_known & has_value & ~np.isclose(result, values, rtol=1e-6 * (values.dtype.kind == "f"), atol=0)
            if what and clashes.any():
                raise _disagreement(joined, first, index, int(clashes.argmax()), int(clashes.sum()), what)
            result = np.where(is_known, result, values)
    return result


def _disagreement(joined: Join, first: int, second: int, row: int, rows: int, what: str) -> InputError:
    remedy = "Compare predictions on the same test set."
    if not joined.on_id:
        remedy = "If the rows are only in another order, give the files an id column, named with --id."
    return InputError(
        f"{joined.parts[second].place(joined.row_in(second, row))}: the {what} is not the same as in "
        f"{joined.parts[first].label}. They disagree on {rows:,} of {joined.size:,} rows. {remedy}"
    )


class Extras:
    """The columns of --group, --weight, --count and --by, coded alike in every file."""

    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts

    def amounts(self, joined: Join, option: str, name: str | None) -> Floats | None:
        key = f"{option} {name}"
        converted = {id(column): _amounts(column, option) for column in self._columns(key, joined.parts)}
        return self._merged(joined, key, converted, option.lstrip("-"))

    def groups(self, joined: Join, name: str | None) -> Codes | None:
        key = f"--group {name}"
        columns = self._columns(key, joined.parts)
        if not columns:
            return None
        converted, distinct = _coded(columns, as_key)
        is_blank = np.append(to_mask(pc.match_substring_regex(distinct, r"(?i)^(|nan|null|<na>)$")), True)
        for column in columns:
            column.refuse_any(is_blank[converted[id(column)]], ", but --group needs a group for every row.")
        return self._merged(joined, key, converted, "group")

    def attributes(self, joins: list[Join], name: str) -> list[Attribute]:
        key = f"--by {name}"
        columns = self._columns(key, self._parts)
        converted, distinct = _coded(columns, as_text)
        values, ordered, recode = _sorted_values(Column(columns[0].table, name, pa.chunked_array([distinct])))
        converted = {identity: recode.take(codes) for identity, codes in converted.items()}
        attributes = []
        for joined in joins:
            codes = self._merged(joined, key, converted, None)
            if codes is None:
                raise joined.parts[0].table.error(
                    f"there is no column '{name}' for --by, which each count table needs."
                )
            attributes.append(Attribute(np.where(codes == ABSENT, recode[-1], codes), values, ordered))
        return attributes

    @staticmethod
    def _columns(key: str, parts: list[Part]) -> list[Column]:
        return list({id(part.extras[key]): part.extras[key] for part in parts if key in part.extras}.values())

    @staticmethod
    def _merged(joined: Join, key: str, converted: ByColumn, what: str | None) -> NDArray[Any] | None:
        def of_part(part: Part) -> NDArray[Any] | None:
            values = converted[id(part.extras[key])] if key in part.extras else None
            return values if values is None or part.rows is None else values[part.rows]

        return merged(joined, of_part, what)


def _amounts(column: Column, option: str) -> Floats:
    values = numbers(column, whole=option == "--count")
    column.refuse_any(~(values >= 0), f", but {option} needs a number in every row, and none may be negative.")
    if option == "--count":
        column.refuse_any(values % 1 != 0, ", but --count needs whole numbers. For fractions, use --weight.")
        column.refuse_any(np.cumsum(values) >= LARGEST_COUNT, ", which takes the total past the limit of 9e15 rows.")
    return values


def _coded(columns: list[Column], text_of: Callable[[Column], pa.ChunkedArray]) -> tuple[ByColumn, pa.Array]:
    codes, distinct = encode_together(list(map(text_of, columns)))
    return dict(zip(map(id, columns), codes, strict=True)), distinct


def _sorted_values(distinct: Column) -> tuple[list[str], Floats | None, Codes]:
    """The values as sorted text or sorted numbers, the empty one last, and the new code for each old one."""
    if not pc.any(pc.match_substring_regex(distinct.values, r"^0\d")).as_py():  # a postcode is no number
        try:
            ordered, recode = np.unique(np.append(numbers(distinct), np.nan), return_inverse=True)
            return [], ordered, recode.astype(np.min_scalar_type(-len(ordered) - 1))
        except InputError:
            pass
    texts = [tidy(text) for text in distinct.values.to_pylist()] + [""]
    values = [*sorted(set(texts) - {""}, key=natural_order), ""]
    places = {value: place for place, value in enumerate(values)}
    return values, None, np.array([places[text] for text in texts], np.min_scalar_type(-len(values) - 1))
