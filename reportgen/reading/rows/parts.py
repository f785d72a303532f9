"""What decoding gives: parts, which are rows that share their order."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.arrays import Codes
from reportgen.reading.columns.planning import ModelColumns
from reportgen.reading.columns.roles import Roles
from reportgen.reading.labels.coding import Coded
from reportgen.reading.scores.scale import Scores
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import Column


@dataclass(frozen=True)
class Answers:
    """One model's labels and scores as its file gives them."""

    name: str
    columns: ModelColumns
    labels: Coded | None
    scores: Scores | None
    has_unusable_score: bool = False


@dataclass(frozen=True)
class Part:
    roles: Roles
    size: int
    rows: Codes | None  # of the table, where the part is one of several stacked models
    columns: Mapping[str, Column]  # those that describe the cases, with all the table's rows
    truth: Coded | None
    answers: list[Answers]

    @property
    def table(self) -> Table:
        return self.roles.table

    @property
    def actual(self) -> Codes | None:
        return self.truth.codes if self.truth else None

    @property
    def ids(self) -> Column | None:
        return self.columns[self.roles.id.column] if self.roles.id else None

    def table_row(self, row: int) -> int:
        return row if self.rows is None else int(self.rows[row])

    def place(self, row: int) -> str:
        return f"{self.table.origin.path}, {self.table.place(self.table_row(row))}"

    @property
    def label(self) -> str:
        return self.table.origin.path + ("" if self.rows is None else f" (model {self.answers[0].name})")
