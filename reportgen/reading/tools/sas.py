"""SAS names its columns after the response: F_BAD is the observed level, I_BAD the predicted one, P_BAD1 a score."""

from reportgen.options import ReadingOptions
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import Recast
from reportgen.reading.words.conventions import Kind
from reportgen.reading.words.names import Name


def adapt(table: Table, _: ReadingOptions) -> Table | None:
    for response in (column.removeprefix("I_") for column in table.columns if column.startswith("I_")):
        if actual := next((name for name in (f"F_{response}", response) if name in table.columns), None):
            levels = {name: name[len(response) + 2 :] for name in table.columns if name.startswith(f"P_{response}")}
            scores = {name: Name(Kind.PROBABILITY, level, needs_a_class=True) for name, level in levels.items()}
            return Recast(table, actual=actual, names={f"I_{response}": Name(Kind.PREDICTION), **scores})
    return None
