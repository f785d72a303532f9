"""The roles that a table's columns can play, as guessed from their names and first rows."""

from collections.abc import Mapping

from msgspec import Struct, field

from reportgen.errors import InputError, Remedy
from reportgen.formatting import quoted
from reportgen.reading.columns.contents import Contents, are_flags, are_scores, infer_contents
from reportgen.reading.tables.table import Table
from reportgen.reading.vocabulary import column_names
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind

MAX_COLUMNS = 200


class Candidate(Struct, frozen=True):
    """A column that may hold a model's answers or scores."""

    column: str
    name: ParsedName
    holds: Contents
    is_given: bool = False  # named by --predicted or --score
    may_be_truth: bool = False  # its name is also one for actual labels


class ProposedId(Struct, frozen=True):
    """The column that is likeliest to identify the cases."""

    column: str
    is_certain: bool = True  # an index or an unknown name counts only if it fits every file


class CaseColumns(Struct, frozen=True):
    """The columns that describe a case and not a model."""

    group: str | None = None
    weight: str | None = None
    count: str | None = None
    by: Mapping[str, str] = field(default_factory=dict)  # for each name that the user gave

    @property
    def columns(self) -> list[str]:
        """The names of all these columns that the table has."""
        return [column for column in (self.group, self.weight, self.count, *self.by.values()) if column is not None]


class Roles(Struct, frozen=True):
    """Which columns of one table hold the actual labels, the id, the predictions, the scores and the rest."""

    table: Table
    actual: str | None = None
    actual_is_given: bool = False
    actual_reason: str = ""
    rivals: tuple[str, ...] = ()  # named like the truth too, and the same in their first rows
    id: ProposedId | None = None
    model: str | None = None
    divisions: tuple[str, ...] = ()  # the columns of runs and folds
    case_columns: CaseColumns = field(default_factory=CaseColumns)
    candidates: tuple[Candidate, ...] = ()
    of_other_tasks: tuple[str, ...] = ()  # answers that are named for another truth
    # These are loaded to be checked, and stay free.
    model_like: tuple[str, ...] = ()
    split_like: tuple[str, ...] = ()
    is_multi_label: bool = False

    @property
    def id_column(self) -> str | None:
        """The name of the proposed id column, if there is one."""
        return self.id.column if self.id else None

    @property
    def has_certain_id(self) -> bool:
        """Whether the id column counts as one whatever the other files hold."""
        return bool(self.id and self.id.is_certain)

    @property
    def first_labels(self) -> list[str]:
        """The first actual labels, if the file has them."""
        return self.table.sample(self.actual) if self.actual else []

    @property
    def answers(self) -> list[Candidate]:
        """The candidates that hold predicted labels."""
        return [item for item in self.candidates if item.holds == "labels"]

    @property
    def chosen_answers(self) -> list[Candidate]:
        """The predictions to use: those that the user named; else those whose name has no model in it; else all."""
        given, plain = [c for c in self.answers if c.is_given], [c for c in self.answers if not c.name.tag]
        return given or plain or self.answers

    @property
    def named_answers(self) -> list[str]:
        """The columns of answers as far as names tell, before the truth is known."""
        named = [name for name in self.free if (parsed := self.name_of(name)) and parsed.kind == OutputKind.PREDICTION]
        return [item.column for item in self.answers] or [
            name for name in named if not are_scores(self.table.sample(name))
        ]

    @property
    def scores(self) -> list[Candidate]:
        """The candidates that hold numbers or lists of them."""
        return [item for item in self.candidates if item.holds != "labels"]

    @property
    def free(self) -> list[str]:
        """Columns with no role yet."""
        taken = {self.actual, self.id_column, self.model, *self.divisions, *self.case_columns.columns}
        taken.update((item.column for item in self.candidates), self.table.known.given)
        return [column for column in self.table.columns if column not in taken]

    @property
    def unclaimed(self) -> list[str]:
        """The free columns, and those that slice but are named for another role too."""
        sliced = (column for column in self.case_columns.by.values() if column not in self.table.known.given)
        return self.free + list(filter(column_names.is_conventional, sliced))

    @property
    def descriptive_columns(self) -> list[str]:
        """The loaded columns that say something of a row besides its id, truth and answers."""
        return [*self.case_columns.columns, *self.divisions, *self.model_like, *self.split_like]

    def name_of(self, column: str) -> ParsedName | None:
        """Return what the layout or a column's name says of its kind and tag, or None if it is no model's."""
        return self.table.known.names.get(column) or column_names.parse(column)

    def contents_of(self, column: str, may_be_labels: bool, labels: list[str]) -> Contents | None:
        """Return whether a column holds labels, numbers or lists, or None if it can be no score."""
        return infer_contents(self.table.sample(column), may_be_labels, labels, self.is_multi_label)

    def ambiguity_error(self, what: str, keyword: str, columns: list[str]) -> InputError:
        """Return the refusal of columns that differ and have the same claim to a role."""
        advice, remedies = "", list[Remedy]({keyword: column} for column in columns)
        if keyword == "predicted":
            advice, remedies = ", or repeat it to compare them", [*remedies[:2], {keyword: columns}]
        elif not self.is_multi_label and all(are_flags(self.table.sample(column)) for column in columns):
            advice = "; if each is one label of multi-label data, pass --multi-label"
        message = f"{quoted(columns)} could each hold {what}, and differ. Name one with --{keyword}{advice}."
        return self.table.error(message, remedies=remedies)


def first_and_last_columns(columns: list[str]) -> list[str]:
    """Return at most MAX_COLUMNS columns to look at: the first and the last ones.

    A file may hold thousands of features.
    """
    return columns if len(columns) <= MAX_COLUMNS else columns[: MAX_COLUMNS // 2] + columns[-MAX_COLUMNS // 2 :]
