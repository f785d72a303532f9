"""A score for each class and nothing else, with no header, as numpy.savetxt and BERT's own scripts write them."""

from reportgen.options import ReadingOptions
from reportgen.reading.formats.memory import from_mapping
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import number_rows, read_columns
from reportgen.reading.words.numbers import is_fraction


def adapt(table: Table, options: ReadingOptions) -> Table | None:
    if table.has_header or len(table.columns) < 2 or options.truth is None or options.predicted or options.score:
        return None
    if not all(any(map(is_fraction, table.sample(name))) for name in table.columns):
        return None
    columns = read_columns(table, dict.fromkeys(table.columns, "numbers"))
    return from_mapping(table.origin, table.form, {"prediction": number_rows([*columns.values()]).T})
