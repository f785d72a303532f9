"""The stage that guesses every file's roles: first what the user named, then the truth, the answers and the id."""

from msgspec.structs import replace

from reportgen.options import ReadingOptions
from reportgen.reading.columns import actual, candidates, telltales
from reportgen.reading.columns.given import given_roles
from reportgen.reading.columns.ids import propose_id
from reportgen.reading.columns.roles import Roles
from reportgen.reading.tables.table import Table


def guess_roles(tables: list[Table], options: ReadingOptions) -> list[Roles]:
    """A truth file comes first, among the tables and among their roles."""
    return [with_telltales(roles) for roles in _main_roles(tables, options)]


def with_telltales(roles: Roles) -> Roles:
    return replace(roles, model_like=telltales.model_like(roles), split_like=telltales.split_like(roles))


def _main_roles(tables: list[Table], options: ReadingOptions) -> list[Roles]:
    truth, files = given_roles(tables, options)
    if truth:
        truth = actual.in_truth_file(truth, files, options)
    files = [actual.in_prediction_file(roles, has_truth_file=truth is not None) for roles in files]
    labels = actual.first_labels([truth] if truth else files)
    files = [candidates.with_candidates(roles, labels, options) for roles in files]
    if truth is None:
        return files if any(roles.extras.count for roles in files) else with_ids(files, options)
    truth, *files = with_ids([truth, *(candidates.with_submission(own, truth, labels) for own in files)], options)
    return [truth, *(candidates.with_only_column(roles, labels) for roles in files)]


def with_ids(everyone: list[Roles], options: ReadingOptions) -> list[Roles]:
    if options.id or options.no_id:
        return everyone
    return [replace(roles, id=propose_id(roles, everyone, options.truth is not None)) for roles in everyone]
