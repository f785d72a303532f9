"""Gives each run the facts of --fact: the numbers that were stated, or a column with a value for each case."""

import math
from collections.abc import Iterator

from reportgen.arrays import Floats
from reportgen.errors import InputError, check_model_names
from reportgen.formatting import listing
from reportgen.options import ReadingOptions
from reportgen.reading.parts.part import Part
from reportgen.reading.rows.joining import Join
from reportgen.reading.tables.values import as_floats, read_column
from reportgen.results.bounds import MAX_FACTS

MAX_VALUE = 1e100


def check_facts(joins: list[Join], options: ReadingOptions) -> None:
    """Refuse too many facts, a misspelt model, and a column that no model has."""
    names = options.fact_names
    if len(names) > MAX_FACTS:
        raise InputError(f"--fact: a report holds at most {MAX_FACTS} facts, not {len(names)}.")
    outputs = [(part, output.name) for joined in joins for part in joined.parts for output in part.outputs]
    stated_for = [model for model, _, value in options.fact if value is not None]
    check_model_names("--fact", stated_for, [model for _, model in outputs])
    for _, name, value in options.fact:
        if value is None and not any(_column_of(part, model, name) for part, model in outputs):
            raise outputs[0][0].table.no_column_error(name, "--fact")


def facts_of_runs(joined: Join, options: ReadingOptions) -> Iterator[dict[str, float | Floats]]:
    """Yield the facts of each part's models in turn, in the order of the options. One that a model lacks is NaN.

    A stated number comes before a column of the same name.
    """
    stated = {(model, name): value for model, name, value in options.fact if value is not None}
    measured = {name for _, name, value in options.fact if value is None}
    read: dict[tuple[int, str], Floats] = {}  # stacked models and runs share a table

    def fact(index: int, part: Part, model: str, name: str) -> float | Floats:
        if (model, name) in stated or name not in measured or not (column := _column_of(part, model, name)):
            return stated.get((model, name), math.nan)
        if (key := (id(part.table), column)) not in read:
            read[key] = _read_costs(part, column)
        return joined.aligned(index, part.select_rows(read[key]))

    names = options.fact_names
    for index, part in enumerate(joined.parts):
        for output in part.outputs:
            yield {name: fact(index, part, output.name, name) for name in names}


def _column_of(part: Part, model: str, name: str) -> str | None:
    """Return the column that holds a model's fact. Where models stand side by side, it must bear the model's name."""
    if column := part.table.find(f"{name}_{model}") or part.table.find(f"{model}_{name}"):
        return column
    if (column := part.table.find(name)) and len(part.outputs) > 1:
        raise part.table.error(
            f"--fact: column '{column}' does not say whether it is of "
            f"{listing([output.name for output in part.outputs], last='or')}. "
            f"Give each model a column, as in '{column}_{model}'."
        )
    return column


def _read_costs(part: Part, name: str) -> Floats:
    """Read a whole column as numbers from 0 up, with NaN for a blank."""
    column = read_column(part.table, name)
    if name == part.roles.actual or any(name == item.column for item in part.roles.candidates):
        raise column.error("is read as labels or scores, so it cannot serve --fact too.")
    if not part.is_covered_by(len(column.values)):
        raise column.error("does not hold one value for each case, so --fact cannot average it.")
    values = as_floats(column)
    column.refuse_any((values < 0) | (values >= MAX_VALUE), ", and a fact is a cost: a number from 0 up.")
    return values
