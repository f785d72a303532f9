"""Which column holds the actual labels."""

import re
from dataclasses import replace

from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import are_scores, is_unique, overlapping, refuse_lack_of_header
from reportgen.reading.columns.ids import id_rank
from reportgen.reading.columns.roles import Roles
from reportgen.reading.rules import Decision, first_decision
from reportgen.reading.tables.table import Table
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.spelling import tidy

Found = Decision[list[str]] | None


def _found(columns: list[str], reason: str) -> Found:
    return Decision(columns, reason) if columns else None


def _in_the_answers_coding(roles: Roles) -> Found:
    columns = [c for c in roles.unclaimed if conventions.ACTUAL_BESIDE.get(c) in roles.table.columns]
    return _found(columns, "it is coded as the answers are")


def _surely_named(roles: Roles) -> Found:
    return _found([c for c in roles.unclaimed if squash(c) in conventions.ACTUAL], "its name says so")


def _response_of_the_answers(roles: Roles) -> Found:
    free, into = roles.unclaimed, conventions.SAS_INTO
    responses = [column.removeprefix(into) for column in free if column.startswith(into)]
    columns = [column for name in responses for column in (conventions.SAS_FROM + name, name) if column in free]
    return _found(columns[:1], "the answers are named after it")


def _likely_named(roles: Roles) -> Found:
    columns = [column for column in roles.unclaimed if squash(column) in conventions.LIKELY_ACTUAL]
    return _found(columns, "it has a usual name, and no column has a surer one")


def _named_in_part(roles: Roles) -> Found:
    columns = [c for c in roles.unclaimed if conventions.ACTUAL_AFFIX.fullmatch(c) and not names.parse(c)]
    return _found(columns, "part of its name says so")


def _namesake_of_the_answers(roles: Roles) -> Found:
    """`species` beside `predicted_species`."""
    free = roles.unclaimed
    tags = [name.tag for name in map(names.parse, free) if name and name.kind == Kind.PREDICTION and name.tag]
    return _found([column for column in free if tags == [column]], "the answers are named after it")


BY_NAME = (
    _in_the_answers_coding,
    _surely_named,
    _response_of_the_answers,
    _likely_named,
    _named_in_part,
    _namesake_of_the_answers,
)


def in_prediction_file(roles: Roles, has_truth_file: bool) -> Roles:
    named = None if roles.actual else first_decision(BY_NAME, roles)
    if named is None:
        return roles
    found, answers = named.outcome, _answer_columns(roles)
    if not answers:
        found = _copies_of_the_truth(roles, found) if has_truth_file else _least_like_answers(found)
    elif len(found) > 1:
        found = overlapping(roles.table, found, roles.table.sample(answers[0]))
    return _with_actual(roles, Decision(found, named.reason)) if found else roles


def _answer_columns(roles: Roles) -> list[str]:
    return [item.column for item in roles.answers] or [
        column
        for column in roles.free
        if (name := names.parse(column)) and name.kind == Kind.PREDICTION and not are_scores(roles.table.sample(column))
    ]


def _copies_of_the_truth(roles: Roles, found: list[str]) -> list[str]:
    """Beside a truth file, such a column holds the answers, unless its name is sure and there are scores."""
    has_scores = any(map(names.parse, roles.table.columns)) or bool(roles.candidates)
    return [column for column in found if squash(column) in conventions.ACTUAL and has_scores]


def _least_like_answers(found: list[str]) -> list[str]:
    return [column for column in found if squash(column) not in conventions.ANSWER_BESIDE_TRUTH] or found


def in_truth_file(truth: Roles, files: list[Roles], options: ReadingOptions) -> Roles:
    if truth.actual:
        return truth
    table = truth.table
    found = first_decision(BY_NAME, truth) or _by_elimination(truth, files, options)
    if found is None:
        raise table.error(f"no column is named like the actual labels. Name it with --actual. {table.listing}")
    truth, column = _with_actual(truth, found), found.outcome[0]
    if not names.is_conventional(column):
        refuse_lack_of_header(table, column, table.sample(column), "--actual")
    return truth


def _by_elimination(truth: Roles, files: list[Roles], options: ReadingOptions) -> Found:
    others = [column for column in truth.free if id_rank(column) is None]
    if len(others) > 1 and not options.id and len(others) == len(truth.free) and is_unique(truth.table, others[0]):
        others = others[1:]  # an id of unknown name comes first
    shared = [column for column in others if all(roles.table.find(column) for roles in files)]
    if len(shared) == 1:
        return Decision(shared, "every file has a column of this name")
    return Decision(others, "the file has no other column that could") if len(others) == 1 else None


def _with_actual(roles: Roles, found: Decision[list[str]]) -> Roles:
    table, columns = roles.table, found.outcome
    if len({tuple(map(tidy, table.sample(column))) for column in columns}) > 1:
        is_one_for_each_label = all(map(conventions.ACTUAL_AFFIX.fullmatch, columns))
        hint = " Multi-label data is not supported: compare one label at a time." if is_one_for_each_label else ""
        raise table.error(f"{quoted(columns)} could each hold the actual labels. Name one with --actual.{hint}")
    return replace(roles, actual=columns[0], actual_reason=found.reason)


def first_labels(files: list[Roles]) -> list[str]:
    """A sample of the truth, from the first file that has it."""
    for roles in files:
        if roles.actual:
            return roles.table.sample(roles.actual)
    table = files[0].table
    hint = " For a file with no header, add --no-header." if _may_lack_header(table) else ""
    raise table.error(
        "no column is named like the actual labels. Name it with --actual, or give a file of them with --truth."
        f"{hint} {table.listing}"
    )


def _may_lack_header(table: Table) -> bool:
    return table.has_header and any(re.fullmatch(r"[\d.]+( \(\d+\))?", column) for column in table.columns[:3])


def other_label_columns(roles: Roles) -> list[str]:
    """Where the truth was taken from a column that may hold answers: the free columns with the same labels."""
    if not roles.actual or roles.actual_is_given or squash(roles.actual) not in conventions.ANSWER_BESIDE_TRUTH:
        return []
    truth = roles.table.sample(roles.actual)
    labels = set(map(tidy, truth))
    return [c for c in roles.free if set(map(tidy, set(own := roles.table.sample(c)))) == labels and own != truth]
