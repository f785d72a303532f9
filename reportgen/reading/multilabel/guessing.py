"""Every file's roles, and which of its columns belong to which model."""

import re
from collections import defaultdict

from msgspec.structs import replace

from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns import actual
from reportgen.reading.columns.contents import refuse_lack_of_header
from reportgen.reading.columns.given import given_roles
from reportgen.reading.columns.guessing import with_ids, with_telltales
from reportgen.reading.columns.loading import no_predictions
from reportgen.reading.columns.planning import ByModel, ModelColumns, models_of
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.columns.score_sets import ScoreColumns
from reportgen.reading.formats.sources import check_model_count
from reportgen.reading.multilabel.headings import BARE
from reportgen.reading.rules import first_decision
from reportgen.reading.tables.table import Table
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.names import Name
from reportgen.reading.words.spelling import LISTED

STRAY = 0.02  # so few fractions among 0s and 1s are slips, and no scores
FIRST_ROWS = 100
SCORED = re.compile(r"""\[*\s*\{\s*['"][^'"]*['"]\s*:|\[\(['"][^'"]*['"], -?\d""")  # labels with their scores
_FRACTION = re.compile(r"[.,]\d*[1-9]|\de-|%")


def guess_roles(tables: list[Table], options: ReadingOptions) -> list[Roles]:
    """A truth file comes first, among the tables and among their roles."""
    truth, files = given_roles(tables, options)
    if truth:
        truth = actual.in_truth_file(truth, files, options)
    files = [_with_truth(_with_candidates(roles), truth) for roles in files]
    everyone = [truth, *files] if truth else files
    actual.first_labels(everyone)
    if truth or not any(roles.extras.count for roles in files):
        everyone = with_ids(everyone, options)
    models = [_with_only_column(roles) for roles in everyone[bool(truth) :]]
    if options.no_scores:
        models = [replace(roles, candidates=tuple(roles.answers)) for roles in models]
    return [with_telltales(roles) for roles in [*everyone[: bool(truth)], *models]]


def _with_candidates(roles: Roles) -> Roles:
    table = roles.table
    found = [
        item if item.holds == "labels" and not _are_scores(table, item.column) else replace(item, holds="lists")
        for item in roles.candidates
    ]
    for column in roles.free:
        name = roles.name_of(column)
        first = next(filter(None, table.sample(column)), "") if name or table.may_hold_words(column) else ""
        if name and name.kind == Kind.PREDICTION:
            found.append(_candidate(table, column, name))
        elif name and (LISTED.match(first) or SCORED.match(first)):
            found.append(Candidate(column, name, "lists"))
        elif SCORED.match(first) and re.search(r"""['"]score['"]""", first):
            found.append(Candidate(column, Name(Kind.SCORE), "lists"))
    return replace(roles, candidates=tuple(found))


def _candidate(table: Table, column: str, name: Name, may_be_truth: bool = False) -> Candidate:
    return Candidate(column, name, "lists" if _are_scores(table, column) else "labels", may_be_truth=may_be_truth)


def _are_scores(table: Table, column: str) -> bool:
    """Codes such as 401.9 may be labels, but then the lists differ in length."""
    sample = [text for text in table.sample(column)[:FIRST_ROWS] if text]
    if any(map(SCORED.match, sample)):
        return True
    bodies = [match[1] for text in sample if (match := LISTED.fullmatch(text)) and not re.search("['\"]", match[1])]
    is_family = "*" in column  # whose sample has spaces between its values, and perhaps decimal commas
    rows = [(body if is_family else body.replace(",", " ")).split() for body in bodies]
    items = [item for row in rows for item in row]
    is_regular = is_family or len({*map(len, rows)}) == 1
    return is_regular and sum(bool(_FRACTION.search(item)) for item in items) > STRAY * len(items)


def _with_truth(roles: Roles, truth: Roles | None) -> Roles:
    """A column named like the truth holds the answers, if the truth is elsewhere and nothing else does."""
    found = None if roles.actual else first_decision(actual.BY_NAME, roles)
    if found:
        sure = [column for column in found.outcome if squash(column) in conventions.ACTUAL]
        if truth is None or roles.answers or (sure and roles.candidates):
            roles = actual.with_actual(roles, found)
    if roles.answers:
        return roles
    same = roles.table.find(truth.actual or "") if truth and roles.table.has_header else None
    usual = conventions.LIKELY_ACTUAL if truth else conventions.ANSWER_BESIDE_TRUTH - conventions.ANSWER_OR_FEATURE
    columns = [column for column in roles.free if column in (BARE.title, same) or squash(column) in usual]
    own = [_candidate(roles.table, column, Name(Kind.PREDICTION), may_be_truth=True) for column in columns]
    return replace(roles, candidates=(*roles.candidates, *own))


def _with_only_column(roles: Roles) -> Roles:
    free = [column for column in roles.free if squash(column) not in conventions.INDEX]
    if roles.candidates or roles.actual or len(free) != 1:
        return roles
    refuse_lack_of_header(roles.table, free[0], roles.table.sample(free[0]), "--predicted")
    return replace(roles, candidates=(_candidate(roles.table, free[0], Name(Kind.PREDICTION)),))


def find_models(roles: Roles) -> list[ModelColumns]:
    given = [item for item in roles.answers if item.is_given]
    plain = [item for item in roles.answers if not item.name.tag]
    if len(plain) > 1 and not given:
        raise roles.table.error(
            f"{quoted(item.column for item in plain)} could each hold the predicted labels. Name one with "
            "--predicted, or repeat it to compare them."
        )
    by_model: ByModel = defaultdict(list)
    for item in roles.scores:
        by_model[item.name.tag].append(ScoreColumns([item]))
    chosen = [ScoreColumns([item]) for item in roles.scores if item.is_given]
    models = models_of(roles, given or plain or roles.answers, chosen, dict(by_model))
    if not models:
        raise no_predictions(roles.table)
    check_model_count(len(models))
    return models
