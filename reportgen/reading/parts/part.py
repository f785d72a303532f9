"""The result of decoding: parts, each a set of one table's rows with their truth and model outputs in one order."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace
from numpy.typing import NDArray

from reportgen.arrays import Codes, pick_rows
from reportgen.errors import InputError
from reportgen.reading.columns.model_columns import ModelColumns
from reportgen.reading.columns.roles import Roles
from reportgen.reading.labels.label_encoding import EncodedLabels
from reportgen.reading.scores.scale import Scores
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import Column
from reportgen.testset import take_rows


class ModelOutput(Struct, frozen=True):
    """One model's labels and scores as its file gives them."""

    name: str
    columns: ModelColumns
    labels: EncodedLabels | None
    scores: Scores | None
    has_unusable_score: bool = False
    with_blanks: list[str] = field(default_factory=list)  # those of several score columns that lack a value
    threshold: float | None = None  # that was given; for multi-label data, where all the labels share it
    labels_given: bool = False  # multi-label: by the file or a threshold, and not by the default cut-off

    def take(self, rows: Codes) -> "ModelOutput":
        """Return the labels and scores of these rows."""
        scores = self.scores and replace(self.scores, values=self.scores.values.take(rows, axis=-1))
        return replace(self, labels=self.labels and self.labels.take(rows), scores=scores)


class RunInfo(Struct, frozen=True):
    """How a part came to be one run of several, or to have folds."""

    columns: list[str]
    run: int
    runs: int
    reason: str


class Part(Struct, frozen=True):
    """Rows of one table, with their actual labels and the outputs of one or more models.

    A file is one part, unless it stacks several models or runs, which are then a part each.
    """

    roles: Roles
    size: int
    rows: Codes | None  # of the table, where the part is not all of it
    columns: Mapping[str, Column]  # those that describe the cases, with all the table's rows
    truth: EncodedLabels | None
    outputs: list[ModelOutput]
    copies: int = 0  # rows that were left out as such
    run_info: RunInfo | None = None
    folds: Codes | None = None
    is_unmatched: bool = False  # a repeat whose rows are lined up with the others' by class alone
    days: Codes | None = None  # for all the table's rows, in a log whose ids name a case only together with its day

    @property
    def run(self) -> int:
        """The index of its training run or cross-validation repeat; 0 if there is only one."""
        return self.run_info.run if self.run_info else 0

    @property
    def table(self) -> Table:
        """The table that its rows come from."""
        return self.roles.table

    @property
    def actual(self) -> Codes | None:
        """The codes of the actual labels, if the file has them."""
        return self.truth.codes if self.truth else None

    @property
    def has_sets(self) -> bool:
        """Whether its truth is multi-label, so that each code stands for a set of labels."""
        return bool(self.truth and self.truth.sets is not None)

    @property
    def ids(self) -> Column | None:
        """The id column, if there is one, with all the table's rows."""
        return self.columns[self.roles.id.column] if self.roles.id else None

    @property
    def is_counted(self) -> bool:
        """Whether each row stands for a number of cases, as in a table of counts."""
        return self.roles.case_columns.count is not None

    def select_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return this part's entries of an array that has one for each of the table's rows."""
        return values if self.rows is None else values[self.rows]

    def is_covered_by(self, length: int) -> bool:
        """Return whether a column of this length has a value for each of the part's rows.

        Beside the arrays of the rows there may be one of another length, such as the names of the classes.
        """
        return length == self.size if self.rows is None else length > int(self.rows.max())

    def table_rows(self, rows: Codes) -> Codes:
        """Return the table's row for each of these rows of the part."""
        return pick_rows(self.rows, rows)

    def table_row(self, row: int) -> int:
        """Return the table's row for one row of the part."""
        return row if self.rows is None else int(self.rows[row])

    def take(self, rows: Codes) -> "Part":
        """Return the part with only these rows, in this order."""
        answers, truth = [model.take(rows) for model in self.outputs], self.truth and self.truth.take(rows)
        return replace(
            self,
            size=len(rows),
            rows=self.table_rows(rows),
            truth=truth,
            outputs=answers,
            folds=take_rows(self.folds, rows),
        )

    def map_outputs(self, change: Callable[[ModelOutput], ModelOutput]) -> "Part":
        """Return the part with a function applied to each model's output."""
        return replace(self, outputs=[*map(change, self.outputs)])

    def locate(self, row: int) -> str:
        """Return where one of its rows is in the file, for a message."""
        return self.table.where(self.table_row(row))

    @property
    def title(self) -> str:
        """The part's name in messages: its file, with its model and run where the file has several."""
        model = [f"model {self.outputs[0].name}"] if self.roles.model else []
        run = [f"run {self.run + 1} of {self.run_info.runs}"] if self.run_info and self.run_info.runs > 1 else []
        return self.table.where() + (f" ({', '.join(model + run)})" if model or run else "")


def one_per_table(parts: list[Part]) -> list[Part]:
    """Return one part for each distinct table, the last where a table has several."""
    return [*{id(part.table): part for part in parts}.values()]


def threshold_range_error(model: ModelOutput) -> InputError:
    """Return the error for a threshold outside 0 to 1 on a model whose scores are probabilities."""
    return InputError(f"--threshold: the scores of {model.name} are probabilities, so give one from 0 to 1.")
