"""The stage that loads the columns which have a role."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.options import ReadingOptions
from reportgen.parallel import in_parallel
from reportgen.reading.columns.contents import list_width
from reportgen.reading.columns.multilabel_columns import stated_labels
from reportgen.reading.columns.roles import Roles
from reportgen.reading.labels.class_inference import ScoredClasses
from reportgen.reading.labels.classes import LabelColumn
from reportgen.reading.labels.multilabel_cells import family_members, plain_labels, read_sets
from reportgen.reading.tables.table import ColumnUse
from reportgen.reading.tables.values import Column, read_columns, to_numpy, with_combined_chunks
from reportgen.reading.vocabulary.spelling import label_key

LabelReader = Callable[[Column], LabelColumn]


class ScoreBlock(Struct, frozen=True):
    """Columns of floats held as the rows of one array, so that scores need no further copy."""

    columns: list[Column]
    values: Floats  # read-only, since the columns are views of it

    @classmethod
    def of(cls, columns: list[Column]) -> "ScoreBlock | None":
        """Return a block of the float64 columns that are in several chunks and have no blanks, or None if none is."""
        plain = [
            column
            for column in columns
            if column.values.type == pa.float64() and column.values.num_chunks > 1 and not column.values.null_count
        ]
        if not plain:
            return None
        size = len(plain[0].values)
        buffer = pa.allocate_buffer(8 * size * len(plain))
        values = np.frombuffer(buffer, np.float64).reshape(-1, size)

        def fill(part: tuple[int, slice]) -> None:
            place, rows = part
            to_numpy(plain[place].values[rows], np.float64, values[place, rows])

        halves = slice(size // 2), slice(size // 2, size)  # so that a lone column also has two threads
        in_parallel(fill, list(itertools.product(range(len(plain)), halves)), size)
        values.flags.writeable = False
        flat = pa.chunked_array([pa.Array.from_buffers(pa.float64(), values.size, [None, buffer])])
        return cls(
            [replace(column, values=flat.slice(place * size, size)) for place, column in enumerate(plain)], values
        )

    def view(self, columns: list[Column]) -> Floats | None:
        """Return the columns' values without a copy, if they are adjacent here and none is infinite; else None.

        A lone score among others gets no view, since it would keep the others alive.
        """
        names, wanted = [column.name for column in self.columns], [column.name for column in columns]
        start = names.index(wanted[0]) if wanted[0] in names else 0
        places = slice(start, start + len(wanted))
        is_here = names[places] == wanted and (len(wanted) > 1 or len(names) == 1)
        return self.values[places] if is_here and not np.isinf(self.values[places]).any() else None


class LoadedFile(Struct, frozen=True):
    """One file with its roles and the columns that were loaded for them."""

    roles: Roles
    columns: Mapping[str, Column]
    labels: Mapping[str, LabelColumn]
    blocks: Mapping[str, ScoreBlock]  # by the name of each column of scores that one holds

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(next(iter(self.columns.values())).values)

    @property
    def truth(self) -> LabelColumn | None:
        """The actual labels, if the file has them."""
        return self.labels[self.roles.actual] if self.roles.actual else None

    @property
    def answers(self) -> list[LabelColumn]:
        """The columns of predicted labels."""
        return [labels for name, labels in self.labels.items() if name != self.roles.actual]


def _column_uses(roles: Roles) -> dict[str, ColumnUse]:
    """Return the type in which to read each column that has a role."""
    uses: dict[str, ColumnUse] = dict.fromkeys([*roles.divisions, *roles.model_like, *roles.split_like], "labels")
    uses |= dict.fromkeys(roles.case_columns.columns, "text")
    if roles.id:
        uses[roles.id.column] = "ids"
    for item in [*roles.chosen_answers, *roles.scores]:
        uses[item.column] = "text" if item.holds == "lists" else item.holds
    return uses | {column: "labels" for column in (roles.actual, *roles.rivals, roles.model) if column}


def label_reader(all_roles: list[Roles], options: ReadingOptions) -> LabelReader:
    """Return what turns a column into labels: one for each case, or a set."""
    if not options.multi_label:
        return LabelColumn.of
    names, samples = stated_labels(options), []
    for roles in all_roles:
        orders = roles.table.known.score_orders
        names += [label for order in orders.values() for label in order]
        samples += [roles.table.sample(column) for column in _label_columns(roles) if column not in orders]
    known = {label_key(name) for name in {*names, *plain_labels(samples)}}
    return partial(read_sets, known=known, options=options)


def _label_columns(roles: Roles) -> list[str]:
    return [*filter(None, [roles.actual]), *(item.column for item in roles.chosen_answers)]


def load_files(all_roles: Iterable[Roles], as_labels: LabelReader) -> list[LoadedFile]:
    """Load the files in turn. One with the same ids as the file before shares them, and keeps no copy."""
    files: list[LoadedFile] = []
    ids = None
    for roles in all_roles:
        files.append(file := _load_file(roles, as_labels, ids))
        ids = file.columns[roles.id.column].values if roles.id else None
    return files


def _in_blocks(scores: list[Column]) -> tuple[dict[str, Column], dict[str, ScoreBlock]]:
    """Move scores into blocks: one for each family of columns, and one for the rest.

    Return the columns that were moved, now as views, and the block of each.
    """
    columns, blocks = {}, {}
    if block := ScoreBlock.of(scores):
        columns = {column.name: column for column in block.columns}
        blocks = dict.fromkeys(columns, block)
    for family in (column for column in scores if pa.types.is_struct(column.values.type)):
        names = [field.name for field in family.values.type]
        if (block := ScoreBlock.of(family_members(family))) and len(block.columns) == len(names):
            views = pa.table([column.values for column in block.columns], names).to_struct_array()
            columns[family.name], blocks[family.name] = replace(family, values=views), block
    return columns, blocks


def _load_file(roles: Roles, as_labels: LabelReader, known_ids: pa.ChunkedArray | None) -> LoadedFile:
    """Read the columns that have a role, and refuse rival columns of actual labels that differ."""
    uses = _column_uses(roles) or {
        roles.table.columns[0]: "text"
    }  # a file with no role is refused once the classes are known
    columns = read_columns(roles.table, uses)
    moved, blocks = _in_blocks([columns[item.column] for item in roles.scores])
    columns |= moved
    names = _label_columns(roles)

    def convert(name: str) -> Column | LabelColumn:
        column = columns[name]
        if name in names:
            return as_labels(column)
        is_known = name == roles.id_column and known_ids is not None and column.values.equals(known_ids)
        return replace(column, values=known_ids) if is_known else with_combined_chunks(column)

    converted = dict(
        zip(columns, in_parallel(convert, list(columns), len(next(iter(columns.values())).values)), strict=True)
    )
    labels = {name: column for name in names if isinstance(column := converted[name], LabelColumn)}
    columns |= {name: column for name, column in converted.items() if isinstance(column, Column)}
    columns |= {
        name: label_column.column
        for name, label_column in labels.items()
        if uses[name] == "labels" and name not in roles.descriptive_columns
    }
    file = LoadedFile(roles, columns, labels, blocks)
    if file.truth and not all(file.truth.agrees_with(as_labels(columns[name])) for name in roles.rivals):
        raise roles.ambiguity_error("the actual labels", "actual", [file.truth.column.name, *roles.rivals])
    return file


def class_hints_from_scores(files: list[LoadedFile], options: ReadingOptions) -> ScoredClasses:
    """Return what the scores say of the classes: the names that may hold one, and the lengths of score lists."""
    lists = [(file.roles.table, item.column) for file in files for item in file.roles.scores if item.holds == "lists"]
    names = [name for file in files for name in [*file.roles.free, *(item.column for item in file.roles.scores)]]
    names += [name for table, column in lists for name in table.known.score_orders.get(column, ())]
    return ScoredClasses([*names, *options.score_order], {list_width(table, column) for table, column in lists} - {0})
