"""Which column plays which role, as far as names and the first rows can tell."""

import re
from collections.abc import Iterable
from typing import Literal

from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.ids import find_ids, id_rank, is_unique
from reportgen.reading.columns.roles import Candidate, Roles
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import looks_like_lists
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.names import Name
from reportgen.reading.words.spelling import as_number, is_fraction, loose_key, tidy


def find_roles(tables: list[Table], truth: Table | None, options: ReadingOptions) -> tuple[list[Roles], Roles | None]:
    files, truth_file = [Roles(table) for table in tables], Roles(truth) if truth else None
    everyone = [*filter(None, [truth_file]), *files]
    _claim_given(everyone, files, options)
    if truth_file:
        truth_file.actual = truth_file.actual or _truth_file_labels(truth_file, files, options)
    for roles in files:
        _find_actual(roles, truth_file)
    holder = next((roles for roles in everyone if roles.actual), None)
    if holder is None or holder.actual is None:
        hint = " For a file with no header, add --no-header." if _may_lack_header(tables[0]) else ""
        raise tables[0].error(
            "no column is named like the actual labels. Name it with --actual, or give a file of them with --truth."
            f"{hint} {tables[0].listing}"
        )
    labels = holder.table.sample(holder.actual)
    for roles in files:
        _find_candidates(roles, labels, options)
        if truth_file:
            _claim_submission(roles, truth_file, labels, by_name=True)
    if not options.id and not options.no_id and (truth_file or not options.count):
        find_ids(everyone, has_truth_file=truth_file is not None)
    for roles in files:
        if truth_file and not roles.candidates:
            _claim_submission(roles, truth_file, labels, by_name=False)
    return files, truth_file


def _claim_given(everyone: list[Roles], files: list[Roles], options: ReadingOptions) -> None:
    def holders(name: str, option: str, among: list[Roles]) -> list[tuple[Roles, str]]:
        found = [(roles, column) for roles in among if (column := roles.table.find(name)) is not None]
        return found or [(among[0], among[0].table.require(name, option))]

    if options.actual:
        for roles, column in holders(options.actual, "--actual", files if options.truth is None else everyone[:1]):
            roles.actual, roles.actual_is_given = column, True
    if options.id:
        for roles in everyone:
            roles.id = roles.table.require(options.id, "--id")
    if options.model_column:
        for roles, column in holders(options.model_column, "--model-column", files):
            roles.model = column
    extras = [("--group", options.group), ("--weight", options.weight), ("--count", options.count)]
    for option, name in [*extras, *(("--by", name) for name in options.by)]:
        if name:
            for roles, column in holders(name, option, everyone):
                roles.extras[f"{option} {name}"] = column
    for option, given, kind in (
        ("--predicted", options.predicted, Kind.PREDICTION),
        ("--score", options.score, Kind.SCORE),
    ):
        for name in given:
            for roles, column in holders(name, option, files):
                parsed = names.parse(column) or Name(kind)
                holds: Literal["labels", "numbers"] = "labels" if kind == Kind.PREDICTION else "numbers"
                roles.candidates.append(Candidate(column, parsed, holds, is_given=True))
                if column == roles.actual:
                    raise roles.table.error(f"column '{column}' cannot be both --actual and {option}.")


def _unclaimed(roles: Roles) -> list[str]:
    """The free columns and those that only slice."""
    return roles.free + [
        column for key, column in roles.extras.items() if key.startswith("--by") and names.is_conventional(column)
    ]


def _named_like_actual(roles: Roles) -> list[str]:
    free = _unclaimed(roles)
    responses = [
        column.removeprefix(conventions.SAS_INTO) for column in free if column.startswith(conventions.SAS_INTO)
    ]
    predicted = [name.tag for name in map(names.parse, free) if name and name.kind == Kind.PREDICTION and name.tag]
    tiers = (
        [column for column in free if conventions.ACTUAL_BESIDE.get(column) in roles.table.columns],
        [column for column in free if squash(column) in conventions.ACTUAL],
        [column for name in responses for column in (conventions.SAS_FROM + name, name) if column in free][:1],
        [column for column in free if squash(column) in conventions.LIKELY_ACTUAL],
        [column for column in free if conventions.ACTUAL_AFFIX.fullmatch(column) and not names.parse(column)],
        [column for column in free if predicted == [column]],  # `species` beside `predicted_species`
    )
    return next(filter(None, tiers), [])


def _find_actual(roles: Roles, truth: Roles | None) -> None:
    if roles.actual:
        return
    found, table = _named_like_actual(roles), roles.table
    answers = [item.column for item in roles.candidates if item.holds == "labels"] or [
        column
        for column in roles.free
        if (name := names.parse(column)) and name.kind == Kind.PREDICTION and not _are_scores(table.sample(column))
    ]
    if truth:
        # Beside a truth file, such a column is a second copy of the truth only if the answers are elsewhere.
        has_scores = any(map(names.parse, table.columns)) or bool(roles.candidates)
        found = found if answers else [c for c in found if squash(c) in conventions.ACTUAL and has_scores]
    elif not answers:
        found = [column for column in found if squash(column) not in conventions.ANSWER_BESIDE_TRUTH] or found
    if len(found) > 1 and answers:
        found = overlapping(table, found, table.sample(answers[0]))
    roles.actual = _only_one(table, found)


def _only_one(table: Table, found: list[str]) -> str | None:
    if len({tuple(map(tidy, table.sample(column))) for column in found}) > 1:
        is_one_for_each_label = all(map(conventions.ACTUAL_AFFIX.fullmatch, found))
        hint = " Multi-label data is not supported: compare one label at a time." if is_one_for_each_label else ""
        raise table.error(f"{quoted(found)} could each hold the actual labels. Name one with --actual.{hint}")
    return found[0] if found else None


def overlapping(table: Table, columns: list[str], labels: Iterable[str]) -> list[str]:
    """The columns whose first values are mostly among these labels, or all of them if none is."""
    keys = {loose_key(tidy(label)) for label in labels}
    shares = {}
    for column in columns:
        own = {loose_key(tidy(text)) for text in set(table.sample(column))}
        shares[column] = len(own & keys) / max(len(own), 1)
    return [column for column in columns if shares[column] >= 0.5] or columns


def other_label_columns(roles: Roles) -> list[str]:
    """Where the truth was taken from a column that may hold answers: the free columns with the same labels."""
    if not roles.actual or roles.actual_is_given or squash(roles.actual) not in conventions.ANSWER_BESIDE_TRUTH:
        return []
    truth = roles.table.sample(roles.actual)
    labels = set(map(tidy, truth))
    return [c for c in roles.free if set(map(tidy, set(own := roles.table.sample(c)))) == labels and own != truth]


def _truth_file_labels(truth: Roles, files: list[Roles], options: ReadingOptions) -> str:
    table = truth.table
    others = [column for column in truth.free if id_rank(column) is None]
    if len(others) > 1 and not options.id and len(others) == len(truth.free) and is_unique(table, others[0]):
        others = others[1:]  # an id of unknown name comes first
    shared = [column for column in others if all(roles.table.find(column) for roles in files)]
    found = _only_one(table, _named_like_actual(truth)) or next((c[0] for c in (shared, others) if len(c) == 1), None)
    if found is None:
        raise table.error(f"no column is named like the actual labels. Name it with --actual. {table.listing}")
    if not names.is_conventional(found):
        _refuse_lack_of_header(table, found, table.sample(found), "--actual")
    return found


def _find_candidates(roles: Roles, labels: list[str], options: ReadingOptions) -> None:
    given, roles.candidates = roles.candidates, []
    for item in given:
        holds = _contents(roles.table.sample(item.column), item.holds == "labels", labels)
        roles.candidates.append(Candidate(item.column, item.name, holds or "numbers", is_given=True))
    for column in dict.fromkeys(_unclaimed(roles)):
        name = names.parse(column)
        if column.startswith(conventions.SAS_INTO) and roles.actual in (column[2:], conventions.SAS_FROM + column[2:]):
            name = Name(Kind.PREDICTION)
        for (meant, marker), kind in conventions.KINDS_BESIDE.items():
            if column == meant and marker in roles.table.columns:
                name = Name(kind)
        if name and not (conventions.LIKELY_ID.fullmatch(column) and name.tag.lower() == "id"):
            holds = _contents(roles.table.sample(column), name.kind == Kind.PREDICTION, labels)
            if holds:
                roles.candidates.append(Candidate(column, name, holds))
    if not any(item.holds == "labels" for item in roles.candidates):
        for column in roles.free:
            if (
                squash(column) in conventions.ANSWER_BESIDE_TRUTH
                and _contents(roles.table.sample(column), True, labels) == "labels"
            ):
                roles.candidates.append(Candidate(column, Name(Kind.PREDICTION), "labels", may_be_truth=True))
    if options.no_scores:
        roles.candidates = [item for item in roles.candidates if item.holds == "labels"]


def _contents(
    sample: list[str], may_be_labels: bool, labels: list[str]
) -> Literal["labels", "numbers", "lists"] | None:
    if looks_like_lists(sample) and not looks_like_lists(labels):
        return "lists"
    if may_be_labels:
        is_like_truth = looks_like_lists(labels) or any(map(is_fraction, set(labels)))
        return "numbers" if _are_scores(sample) and not is_like_truth else "labels"
    filled = _filled(sample)
    return "numbers" if not filled or any(map(_is_number, filled)) else None


def _filled(sample: list[str]) -> list[str]:
    return [text for text in sample if text.lower() not in conventions.MISSING_NUMBERS]


def _is_number(text: str) -> bool:
    return as_number(text) is not None or is_fraction(text) or as_number(text.replace(",", ".")) is not None


def _are_scores(sample: list[str]) -> bool:
    filled = set(_filled(sample))
    return looks_like_lists(sample) or (
        any(map(is_fraction, filled)) and sum(map(_is_number, filled)) > len(filled) / 2
    )


def _claim_submission(roles: Roles, truth: Roles, labels: list[str], by_name: bool) -> None:
    """A submission names its answers as the solution names the labels, or has no other column."""
    free = [column for column in roles.free if squash(column) not in conventions.INDEX]
    same = [column for column in free if column == roles.table.find(truth.actual or "")]
    likely = [column for column in free if squash(column) in conventions.LIKELY_ACTUAL]
    for column in next((found for found in ((same, likely) if by_name else (free,)) if len(found) == 1), []):
        holds = _contents(roles.table.sample(column), True, labels) or "labels"
        if not by_name:
            _refuse_lack_of_header(roles.table, column, labels, "--predicted")
        has_answers = any(item.holds == "labels" for item in roles.candidates)
        if not roles.candidates or (holds == "labels" and not has_answers):
            roles.candidates.append(Candidate(column, Name(Kind.PREDICTION), holds, may_be_truth=by_name))


def _refuse_lack_of_header(table: Table, column: str, labels: list[str], option: str) -> None:
    if table.has_header and (tidy(column) in map(tidy, set(labels)) or is_fraction(column)):
        raise table.error(
            f"its header, '{column}', looks like a row of data. If the file has no header, pass --no-header; "
            f"if that is the column's name, pass {option} {column}."
        )


def _may_lack_header(table: Table) -> bool:
    return table.has_header and any(re.fullmatch(r"[\d.]+( \(\d+\))?", column) for column in table.columns[:3])
