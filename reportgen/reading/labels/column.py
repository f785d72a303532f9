"""A column of labels, as indexes into its distinct spellings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Codes
from reportgen.reading.labels import checks
from reportgen.reading.tables.values import Column, as_text, encode, is_list
from reportgen.reading.words import conventions
from reportgen.reading.words.numbers import as_number
from reportgen.reading.words.spelling import tidy

MOST_SPELLINGS = 200_000


@dataclass(frozen=True)
class LabelColumn:
    """Each row's index into `spellings`, the column's distinct values."""

    column: Column
    codes: Codes
    spellings: list[str]
    frequencies: list[int]

    @classmethod
    def of(cls, column: Column) -> "LabelColumn":
        if is_list(column.values):
            raise checks.multi_label(column, str(column.values[0].as_py()))
        if column.values.type.num_fields:
            raise column.error(f"holds {column.values.type}, where one label for each row is needed.")
        codes, distinct = encode(column.values)
        if len(distinct) > MOST_SPELLINGS:
            raise checks.too_many_values(column, len(distinct))
        spellings = [text or "" for text in as_text(Column(column.table, column.name, distinct)).to_pylist()] + [""]
        for marker, prefix in conventions.LABEL_PREFIXES.items():
            if marker in column.table.columns:
                spellings = [prefix.sub("", text).strip("'") for text in spellings]
        if conventions.SAS_MISSING in spellings and all(
            as_number(text) is not None for text in spellings if text.strip(".")
        ):
            spellings = [text if text != conventions.SAS_MISSING else "" for text in spellings]
        frequencies = np.bincount(codes, minlength=len(spellings)).tolist()
        return cls(column, codes.astype(np.min_scalar_type(len(spellings))), spellings, frequencies)

    def take(self, rows: Codes | None) -> "LabelColumn":
        if rows is None:
            return self
        codes = self.codes[rows]
        return LabelColumn(
            self.column, codes, self.spellings, np.bincount(codes, minlength=len(self.spellings)).tolist()
        )

    @cached_property
    def tidied(self) -> list[str]:
        return [tidy(text) for text in self.spellings]
