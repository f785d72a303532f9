"""The roles that a table's columns can play."""

from dataclasses import dataclass, field
from typing import Literal

from reportgen.reading.tables.table import Table
from reportgen.reading.words.names import Name


@dataclass(frozen=True)
class Candidate:
    """A column that may hold a model's answers or scores."""

    column: str
    name: Name
    holds: Literal["labels", "numbers", "lists"]
    is_given: bool = False  # named by --predicted or --score
    may_be_truth: bool = False  # its name is also one for actual labels


@dataclass
class Roles:
    table: Table
    actual: str | None = None
    actual_is_given: bool = False
    id: str | None = None
    id_is_certain: bool = True  # an index or an unknown name counts only if it fits every file
    model: str | None = None
    extras: dict[str, str] = field(default_factory=dict)  # columns of --by, --group, --weight and --count
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def group(self) -> str | None:
        return next((column for key, column in self.extras.items() if key.startswith("--group")), None)

    @property
    def free(self) -> list[str]:
        """Columns with no role yet. One that slices may play another too."""
        taken = {self.actual, self.id, self.model, *self.extras.values(), *(item.column for item in self.candidates)}
        return [column for column in self.table.columns if column not in taken]
