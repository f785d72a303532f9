"""The stage that infers every file's roles: first what the user named, then the truth, the predictions and the id."""

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import InputError, option_with_value
from reportgen.options import ReadingOptions
from reportgen.reading.columns import prediction_columns, truth_column
from reportgen.reading.columns.contents import looks_like_data
from reportgen.reading.columns.id_column import propose_id
from reportgen.reading.columns.roles import Candidate, CaseColumns, ProposedId, Roles, first_and_last_columns
from reportgen.reading.columns.unconventional_names import with_arrays_as_models
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.views import FILE_COLUMN
from reportgen.reading.vocabulary import column_names, conventions
from reportgen.reading.vocabulary.column_names import ParsedName
from reportgen.reading.vocabulary.conventions import OutputKind, normalize_name
from reportgen.reading.vocabulary.spelling import as_formatted_number

MAX_SPLITS = 20


class _ColumnLookup(Struct, frozen=True):
    """Finds named columns in one table. A column need only be in one of the tables that may hold it."""

    table: Table
    among: list[Table]

    def __call__(self, name: str | None, option: str) -> str | None:
        if not name or self.table not in self.among:
            return None
        if all(table.find(name) is None for table in self.among):
            raise self.among[0].no_column_error(name, option)
        return self.table.find(name)

    def each(self, given: tuple[str, ...], option: str) -> dict[str, str]:
        """Return this table's column for each of the names that it has."""
        return {name: column for name in given if (column := self(name, option)) is not None}


def guess_roles(tables: list[Table], options: ReadingOptions) -> list[Roles]:
    """Return the roles of each table's columns, from the options, the names and the first rows.

    A truth file comes first, among the tables and among their roles.
    """
    truth, files = given_roles(tables, options)
    truth = truth and truth_column.find_truth_in_truth_file(truth, files, options)
    files = [truth_column.find_truth_in_prediction_file(roles, has_truth_file=truth is not None) for roles in files]
    files = files if truth else truth_column.require_truth_in_some_file(files)
    holder = truth or next(roles for roles in files if roles.actual)
    files = [prediction_columns.with_candidates(roles, holder, options) for roles in files]
    if truth:
        truth, *files = _with_ids(
            [truth, *(prediction_columns.with_submission(roles, truth) for roles in files)], options
        )
        files = [prediction_columns.with_only_column(roles, truth.first_labels) for roles in files]
        files = [truth, *(with_arrays_as_models(roles, truth) for roles in files)]
    elif not any(roles.case_columns.count for roles in files):
        files = _with_ids(files, options)
    for roles in files:
        _check_header(roles, holder.first_labels)
    return [replace(roles, model_like=_model_like(roles), split_like=_split_like(roles)) for roles in files]


def given_roles(all_tables: list[Table], options: ReadingOptions) -> tuple[Roles | None, list[Roles]]:
    """Return the roles that the options name: for the truth file, if there is one, and for the prediction files."""
    truths, tables = ([], all_tables) if options.truth is None else (all_tables[:1], all_tables[1:])

    def roles_of(table: Table) -> Roles:
        in_predictions, in_any = _ColumnLookup(table, tables), _ColumnLookup(table, truths + tables)
        actual = _ColumnLookup(table, truths or tables)(options.actual, "--actual")
        roles = Roles(
            table,
            actual,
            actual_is_given=actual is not None,
            actual_reason="you named it",
            id=ProposedId(table.require(options.id, "--id")) if options.id else None,
            model=in_predictions(options.model_column, "--model-column"),
            case_columns=CaseColumns(
                in_any(options.group, "--group"),
                in_any(options.weight, "--weight"),
                in_any(options.count, "--count") or table.known.count,
                {
                    name: column
                    for name in options.by
                    if (column := in_any(name, options.slicing_option(name))) is not None
                },
            ),
            candidates=_given_candidates(in_predictions, actual, options),
            is_multi_label=options.multi_label,
        )
        given = in_predictions(options.run, "--run"), in_any(options.fold, "--fold")
        return replace(roles, divisions=_run_and_fold_columns(roles, given, options))

    return roles_of(truths[0]) if truths else None, [roles_of(table) for table in tables]


def _run_and_fold_columns(roles: Roles, given: tuple[str | None, ...], options: ReadingOptions) -> tuple[str, ...]:
    """Return the columns that may mark training runs or folds.

    The usual names need no option. One that --by names is taken to describe the cases, unless it says "fold".
    """
    if options.pool:
        if options.run or options.fold:
            raise InputError("--pool takes the rows as one sample, so it cannot go with --run or --fold.")
        return ()
    sliced = [name for name in roles.case_columns.by.values() if normalize_name(name) in conventions.FOLD]
    named = [name for name in roles.free if normalize_name(name) in conventions.RUN | conventions.FOLD]
    known = [name for name in roles.table.known.divisions if name in roles.free or name in sliced]
    known = [
        name for name in known if name != FILE_COLUMN or not options.dates
    ]  # a log's files are its days, and no folds
    return tuple(dict.fromkeys([*known, *named, *sliced, *(name for name in given if name is not None)]))


def _given_candidates(look_up: _ColumnLookup, actual: str | None, options: ReadingOptions) -> tuple[Candidate, ...]:
    """Return the columns that --predicted and --score name in this table."""
    candidates = []
    for option, given, kind in (
        ("--predicted", options.predicted, OutputKind.PREDICTION),
        ("--score", options.score, OutputKind.SCORE),
    ):
        for column in look_up.each(given, option).values():
            if column == actual:
                raise look_up.table.error(f"column '{column}' cannot be both --actual and {option}.")
            name = look_up.table.known.names.get(column) or column_names.parse(column) or ParsedName(kind)
            candidates.append(
                Candidate(column, name, "labels" if kind == OutputKind.PREDICTION else "numbers", is_given=True)
            )
    return tuple(candidates)


def _with_ids(all_roles: list[Roles], options: ReadingOptions) -> list[Roles]:
    if options.id or options.no_id:
        return all_roles
    return [replace(roles, id=propose_id(roles, all_roles, options.truth is not None)) for roles in all_roles]


def _check_header(roles: Roles, labels: list[str]) -> None:
    """Refuse a column of labels whose heading is a label. Naming it settles that, unless it is a number."""
    named = [("--actual", roles.actual, roles.actual_is_given)] if roles.actual else []
    named += [("--predicted", item.column, item.is_given) for item in roles.candidates[:1] if not item.name.tag]
    for option, column, is_given in named:
        is_number = as_formatted_number(column) is not None
        if (is_number or not is_given) and looks_like_data(roles.table, column, labels):
            advice = (
                "give the column a name" if is_number else f"if that is its name, {option_with_value(option, column)}"
            )
            message = f"its header, '{column}', is a row of data. Pass --no-header, or {advice}."
            raise roles.table.error(message, remedies=[{"no_header": True}])


def _model_like(roles: Roles) -> tuple[str, ...]:
    """Return the free columns that are named like a column of model names, unless --model-column gave one."""
    free = [] if roles.model else [column for column in roles.free if column not in roles.table.repeated]
    return tuple(column for column in free if normalize_name(column) in conventions.MODEL)


def _split_like(roles: Roles) -> tuple[str, ...]:
    """Return the columns that may mark training rows: by their names, or by first values such as `train`."""
    columns, table = [*roles.free, *roles.divisions, *roles.case_columns.by.values()], roles.table
    named = [
        column
        for column in columns
        if normalize_name(column) in column_names.SPLIT_COLUMNS or column_names.flag_of_test_rows(column)
    ]
    worded = first_and_last_columns([column for column in columns if table.may_hold_words(column)])
    return tuple(dict.fromkeys(named + [column for column in worded if _are_splits(set(table.sample(column)))]))


def _are_splits(values: set[str]) -> bool:
    """Return whether the values are few, and at least half of them name a split such as `train` or `test`."""
    if not 0 < len(values) <= MAX_SPLITS:
        return False
    return 2 * sum(map(bool, column_names.splits_of([*values]).values())) >= len(values)
