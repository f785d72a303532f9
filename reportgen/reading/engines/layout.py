"""Decides from a sample of the rows which columns the engine groups by, and refuses what needs single rows."""

import narwhals as nw
import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.arrays import Floats
from reportgen.errors import option_with_value
from reportgen.options import ReadingOptions, flag_name
from reportgen.reading.columns.crossing import with_crossings_split
from reportgen.reading.columns.model_columns import ScoreColumns
from reportgen.reading.columns.role_inference import guess_roles
from reportgen.reading.columns.roles import Roles
from reportgen.reading.engines.frames import EngineFrame
from reportgen.reading.formats.sources import MAX_MODELS
from reportgen.reading.labels.classes import Classes
from reportgen.reading.opening import OpenedSource
from reportgen.reading.read import adapt_tables, plan_files
from reportgen.reading.rows.groups import may_name_people
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import as_floats, read_column
from reportgen.reading.vocabulary.conventions import MODEL_OR_SETTING, normalize_name

SIDE_BY_SIDE = "Give each model columns of its own in one frame, such as score_old and score_new."
# What to do in place of each option that needs single rows.
NEED_SINGLE_ROWS = {
    "group": "Sample whole groups in the engine.",
    "run": "Keep one run with --where.",
    "fold": "Take the folds as one sample with --pool.",
    "model_column": SIDE_BY_SIDE,
    "drop_copies": "Drop them in the engine.",
    "find_slices": "Name the columns with --by, or search a sample of the rows.",
    "examples": "Take them from a sample of the rows.",
    "count": "Add up the counts in the engine.",
    "multi_label": "Compare one label at a time.",
}


class Layout(Struct, frozen=True):
    """The columns of a frame that go into the grouping."""

    roles: Roles
    keys: dict[str, nw.Expr]  # grouped by their exact values
    constants: list[str]  # the keys that would mark runs, folds or stacked models if they varied
    settings: list[str]  # the keys that would mark stacked models if each value had as many rows
    binned: list[list[str]]  # each binary model's score, and then any probability of the other class
    ranked: list[list[str]]  # each multiclass model's scores, of which only the highest is noted

    def numbers(self, column: str) -> Floats:
        """Return a score's values in the sample."""
        return as_floats(read_column(self.roles.table, column, "numbers"))


def infer_layout(source: EngineFrame, options: ReadingOptions) -> Layout:
    """Return the layout that the usual rules find in the first rows."""
    _refuse_options(source, options)
    sample = _sample(source, options)
    options = with_crossings_split([sample], options)
    (plan,), classes = plan_files([sample], options)
    roles = plan.file.roles
    _refuse_dependent_rows(source, roles, options)
    by = list(roles.case_columns.by.values())
    constants = [*roles.divisions, *([] if options.pool or roles.has_certain_id else roles.model_like)]
    settings = [] if options.pool or roles.has_certain_id else _settings(roles)
    labels = [roles.actual, *roles.rivals, *(item.column for item in roles.chosen_answers)]
    exact = filter(None, [*labels, roles.case_columns.weight, *roles.split_like, *constants, *settings])
    keys = {name: source.without_time(name, sample) for name in by} | {name: source.column(name) for name in exact}
    scores = [model.scores for model in plan.models if model.scores]
    columns = [_score_columns(source, item, classes, options) for item in scores]
    binned, ranked = ([names for names in columns if (len(names) > 2) == is_many] for is_many in (False, True))
    layout = Layout(roles, keys, constants, settings, binned, ranked)
    for names in layout.binned:
        _check_binned(source, layout, names)
    if layout.ranked and len(classes.names) < 3:
        raise source.refusal("a model scores more classes than the first rows hold. List them all with --classes.")
    return layout


def _refuse_options(source: EngineFrame, options: ReadingOptions) -> None:
    """Refuse the options that need single rows."""
    for keyword, advice in NEED_SINGLE_ROWS.items():
        if getattr(options, keyword):
            raise source.refusal(f"{flag_name(keyword)} needs single rows. {advice}")
    if options.given_columns:
        raise source.refusal("an array cannot be lined up with them. Make it a column of the frame, and give its name.")
    if any(value is None for _, _, value in options.fact):
        raise source.refusal("--fact cannot average a column. Average it in the engine, and give the number.")


def _settings(roles: Roles) -> list[str]:
    """Return the free columns with few values that are named like a model's setting, such as a checkpoint."""
    named = (name for name in roles.free if normalize_name(name) in MODEL_OR_SETTING)
    return [name for name in named if len(set(roles.table.sample(name))) <= MAX_MODELS]


def _sample(source: EngineFrame, options: ReadingOptions) -> Table:
    """Return the first rows in the plain layout, and the first of other classes if they are sorted by class."""
    rows = source.first_rows()
    table = _adapted(source, rows, options)
    actual = guess_roles([table], with_crossings_split([table], options))[0].actual
    if actual and actual in rows.column_names and len(labels := rows[actual].drop_null().unique()) < 2:
        truth = source.column(actual)
        others = source.filter(truth != labels[0].as_py() if len(labels) else ~truth.is_null()).first_rows()
        both = pa.concat_tables([rows, others])
        return _adapted(source, both.take(np.random.default_rng(0).permutation(len(both))), options)
    return table


def _adapted(source: EngineFrame, rows: pa.Table, options: ReadingOptions) -> Table:
    """Return the rows as a table, refusing a layout that reading would have to rebuild row by row."""
    plain = source.as_table(rows)
    (table,), _, why_multi_label = adapt_tables([OpenedSource("", [plain])], options)
    if why_multi_label:
        raise source.refusal(f"multi-label data needs single rows. {NEED_SINGLE_ROWS['multi_label']}")
    if table.columns != plain.columns or table.form != plain.form:
        raise source.refusal(
            "its layout needs single rows. Select plain columns of labels and scores; from Spark ML, those are the "
            "label, the prediction and vector_to_array('probability')[1]."
        )
    return table


def _refuse_dependent_rows(source: EngineFrame, roles: Roles, options: ReadingOptions) -> None:
    """Refuse an id or a person that repeats, since a table of counts takes every row for an independent case."""
    people = [] if options.pool else [name for name in roles.table.columns if may_name_people(roles.table, name)]
    ids = [roles.id.column] if roles.id and roles.id.is_certain and not options.no_id else []
    for name in dict.fromkeys([*people, *ids]):
        if not source.first_values_recur(name):
            continue
        if name in people:
            raise source.refusal(
                f"'{name}' repeats: to allow for one person's several cases needs single rows. Sample whole people in "
                f"the engine. To take the cases as independent, pass --pool{' and --no-id' * (name in ids)}."
            )
        raise source.refusal(
            f"the ids in '{name}' repeat. Drop any copies in the engine. Are models stacked? {SIDE_BY_SIDE} If the "
            "column is no id, pass --no-id."
        )


def _score_columns(source: EngineFrame, scores: ScoreColumns, classes: Classes, options: ReadingOptions) -> list[str]:
    """Return the names of one model's score columns. Of two, the positive class's comes first."""
    names = [item.column for item in scores.columns]
    for name in names:
        if not source.type_of(name).is_numeric():
            raise source.refusal(
                f"'{name}' does not hold one number in each row. Give each score a numeric column of its own, or use "
                "the predicted labels alone with --no-scores."
            )
    known = [code for code in scores.codes if code is not None]
    if len(set(known)) < len(known):
        raise source.refusal("--label-map would add up scores, which needs single rows. Add them up in the engine.")
    if len(names) != 2:
        return names
    given = options.positive
    positive = classes.conventional_positive if given is None else classes.require(given, "--positive")
    return names if scores.codes[0] == positive else names[::-1]


def _check_binned(source: EngineFrame, layout: Layout, names: list[str]) -> None:
    """Refuse a model's two scores unless they are probabilities, since only then does one of them rank the cases."""
    values = [*map(layout.numbers, names)]
    if len(names) == 2 and (np.abs(values[0] + values[1] - 1) > 0.02).any():
        raise source.refusal(
            f"'{names[0]}' and '{names[1]}' do not add up to 1. Make one column of the positive class's probability, "
            f"and name it as in {option_with_value('--score', 'probability')}."
        )
