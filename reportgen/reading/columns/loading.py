"""The stage that loads the columns which have a role."""

from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.errors import InputError
from reportgen.reading.columns.roles import Roles
from reportgen.reading.labels.column import LabelColumn
from reportgen.reading.tables.table import Table, Use
from reportgen.reading.tables.values import Column, read_columns


@dataclass(frozen=True)
class Loaded:
    roles: Roles
    columns: Mapping[str, Column]
    labels: Mapping[str, LabelColumn]

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())).values)

    @property
    def truth(self) -> LabelColumn | None:
        return self.labels[self.roles.actual] if self.roles.actual else None

    @property
    def answers(self) -> list[LabelColumn]:
        return [labels for name, labels in self.labels.items() if name != self.roles.actual]


def load(roles: Roles) -> Loaded:
    uses: dict[str, Use] = dict.fromkeys([*roles.extras.columns, *roles.model_like], "text")
    if roles.id:
        uses[roles.id.column] = "ids"
    for item in roles.candidates:
        uses[item.column] = "text" if item.holds == "lists" else item.holds
    uses |= {column: "labels" for column in (roles.actual, roles.model) if column}
    if not uses:
        raise no_predictions(roles.table)
    columns = read_columns(roles.table, uses)
    labels = [name for name, use in uses.items() if use == "labels" and name != roles.model]
    return Loaded(roles, columns, {name: LabelColumn.of(columns[name]) for name in labels})


def no_predictions(table: Table) -> InputError:
    return table.error(
        "no column is named like a prediction or a score. Name it with --predicted or --score, repeated for "
        f"several models. {table.listing}"
    )
