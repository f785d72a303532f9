"""Crossed columns to slice by, written `state*plan`, which have a slice for each combination of values."""

from dataclasses import replace

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.formats.given_columns import CROSS
from reportgen.reading.tables.table import Table


def with_crossings_split(tables: list[Table], options: ReadingOptions) -> ReadingOptions:
    """Return the options with each crossing's columns in its place in `by`, and with what to slice by in `slicings`.

    A column whose own name has the sign in it is no crossing.
    """
    headings = {column.casefold() for table in tables for column in table.columns}

    def columns_of(name: str) -> tuple[str, ...]:
        if CROSS not in name or name.strip().casefold() in headings or name == options.dates:
            return (name,)
        columns = tuple(part.strip() for part in name.split(CROSS))
        if "" in columns or len(set(columns)) < len(columns):
            raise InputError(
                f"{options.slicing_option(name)}: '{name}' should cross different columns, as in state*plan."
            )
        return columns

    slicings = {name: columns_of(name) for name in options.by}

    def split(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for name in names for column in slicings.get(name, (name,))))

    return replace(
        options,
        by=split(options.by),
        errors_with=split(options.errors_with),
        only_for_gate=split(options.only_for_gate),
        slicings=tuple(slicings.items()),
    )
