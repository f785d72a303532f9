"""The stage that guesses every file's roles: first what the user named, then the truth, the answers and the id."""

from msgspec.structs import replace

from reportgen.errors import setting
from reportgen.options import ReadingOptions
from reportgen.reading.columns import actual, candidates
from reportgen.reading.columns.contents import looks_like_data
from reportgen.reading.columns.given import given_roles
from reportgen.reading.columns.ids import propose_id
from reportgen.reading.columns.roles import Roles, at_both_ends
from reportgen.reading.tables.table import Table
from reportgen.reading.words import conventions, splits
from reportgen.reading.words.conventions import squash
from reportgen.reading.words.numbers import as_written

MAX_SPLITS = 20


def guess_roles(tables: list[Table], options: ReadingOptions) -> list[Roles]:
    """A truth file comes first, among the tables and among their roles."""
    truth, files = given_roles(tables, options)
    truth = truth and actual.in_truth_file(truth, files, options)
    files = [actual.in_prediction_file(roles, has_truth_file=truth is not None) for roles in files]
    files = files if truth else actual.in_some_file(files)
    holder = truth or next(roles for roles in files if roles.actual)
    files = [candidates.with_candidates(roles, holder, options) for roles in files]
    if truth:
        truth, *files = _with_ids([truth, *(candidates.with_submission(roles, truth) for roles in files)], options)
        files = [truth, *(candidates.with_only_column(roles, truth.labels) for roles in files)]
    elif not any(roles.extras.count for roles in files):
        files = _with_ids(files, options)
    for roles in files:
        _check_header(roles, holder.labels)
    return [replace(roles, model_like=_model_like(roles), split_like=_split_like(roles)) for roles in files]


def _with_ids(everyone: list[Roles], options: ReadingOptions) -> list[Roles]:
    if options.id or options.no_id:
        return everyone
    return [replace(roles, id=propose_id(roles, everyone, options.truth is not None)) for roles in everyone]


def _check_header(roles: Roles, labels: list[str]) -> None:
    """Refuse a column of labels whose heading is a label. Naming it settles that, unless it is a number."""
    named = [("--actual", roles.actual, roles.actual_is_given)] if roles.actual else []
    named += [("--predicted", item.column, item.is_given) for item in roles.candidates[:1] if not item.name.tag]
    for option, column, is_given in named:
        is_number = as_written(column) is not None
        if (is_number or not is_given) and looks_like_data(roles.table, column, labels):
            advice = "give the column a name" if is_number else f"if that is its name, {setting(option, column)}"
            message = f"its header, '{column}', is a row of data. Pass --no-header, or {advice}."
            raise roles.table.error(message, remedies=[{"no_header": True}])


def _model_like(roles: Roles) -> tuple[str, ...]:
    free = [] if roles.model else [column for column in roles.free if column not in roles.table.repeated]
    return tuple(column for column in free if squash(column) in conventions.MODEL)


def _split_like(roles: Roles) -> tuple[str, ...]:
    """Return the columns that may mark training rows: by their names, or by first values such as `train`."""
    columns, table = [*roles.free, *roles.divisions, *roles.extras.by.values()], roles.table
    named = [column for column in columns if squash(column) in splits.NAMES or splits.test_flag(column)]
    worded = at_both_ends([column for column in columns if table.may_hold_words(column)])
    return tuple(dict.fromkeys(named + [column for column in worded if _are_splits(set(table.sample(column)))]))


def _are_splits(values: set[str]) -> bool:
    if not 0 < len(values) <= MAX_SPLITS:
        return False
    return 2 * sum(map(bool, splits.splits_of([*values]).values())) >= len(values)
