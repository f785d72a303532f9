"""Which columns may hold answers or scores. `labels` is a sample of the truth throughout."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import (
    add_up_to_one,
    contents,
    first_numbers,
    multi_label_contents,
    refuse_lack_of_header,
)
from reportgen.reading.columns.responses import is_feature
from reportgen.reading.columns.roles import Candidate, Contents, Roles
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.names import Name
from reportgen.reading.words.spelling import tidy

FEWEST_ROWS = 20


def with_candidates(roles: Roles, labels: list[str], options: ReadingOptions) -> Roles:
    otherwise: Contents = "lists" if roles.is_multi_label else "numbers"
    given = [
        replace(item, holds=_contents(roles, item.column, item.holds == "labels", labels) or otherwise)
        for item in roles.candidates
    ]
    roles = replace(roles, candidates=(*given, *_named(replace(roles, candidates=()), labels)))
    roles = _with_whole_numbers_as_scores(roles, labels)
    if not roles.answers:
        roles = replace(roles, candidates=(*roles.candidates, *_named_like_the_truth(roles, labels, options)))
    return replace(roles, candidates=tuple(roles.answers)) if options.no_scores else roles


def _contents(roles: Roles, column: str, may_be_labels: bool, labels: list[str]) -> Contents | None:
    sample = roles.table.sample(column)
    return (
        multi_label_contents(sample, may_be_labels) if roles.is_multi_label else contents(sample, may_be_labels, labels)
    )


def _named(roles: Roles, labels: list[str]) -> Iterator[Candidate]:
    for column in dict.fromkeys(roles.unclaimed):
        name = _name_of(column, roles)
        if name and (holds := _contents(roles, column, name.kind == Kind.PREDICTION, labels)):
            yield Candidate(column, name, holds)


def _with_whole_numbers_as_scores(roles: Roles, labels: list[str]) -> Roles:
    """A tree may give a class no probability but 0 and 1. The column is still a score if it adds up with its like."""
    tagged = [c for c in roles.candidates if c.name.kind == Kind.PREDICTION and c.name.tag and not c.is_given]
    if len(tagged) < 2 or all(item.holds != "labels" for item in tagged):
        return roles
    numbers = first_numbers(roles.table, [item.column for item in tagged])
    are_classes = {tidy(item.name.tag) for item in tagged} >= set(map(tidy, labels)) - {""}
    is_telling = are_classes or (numbers % 1).any() or (len(tagged) > 2 and numbers.shape[1] >= FEWEST_ROWS)
    if not (is_telling and add_up_to_one(numbers)):
        return roles
    return replace(roles, candidates=tuple(replace(c, holds="numbers") if c in tagged else c for c in roles.candidates))


def _name_of(column: str, roles: Roles) -> Name | None:
    name = roles.name_of(column)
    is_id = name and name.tag.lower() == "id" and conventions.LIKELY_ID.fullmatch(column)
    return None if is_id else name


def _named_like_the_truth(roles: Roles, labels: list[str], options: ReadingOptions) -> Iterator[Candidate]:
    for column in roles.free:
        is_named = squash(column) in conventions.ANSWER_BESIDE_TRUTH
        holds_labels = is_named and _contents(roles, column, True, labels) == "labels"
        if holds_labels and not is_feature(roles, column, labels, options):
            yield Candidate(column, Name(Kind.PREDICTION), "labels", may_be_truth=True)


def with_submission(roles: Roles, truth: Roles, labels: list[str]) -> Roles:
    """A submission names its answers as the solution names the labels."""
    free = _free_of_indexes(roles)
    same = [column for column in free if column == roles.table.find(truth.actual or "") and roles.table.has_header]
    likely = [column for column in free if squash(column) in conventions.LIKELY_ACTUAL]
    column = next((found[0] for found in (same, likely) if len(found) == 1), None)
    if column is None:
        return roles
    if not (names.is_conventional(column) or truth.actual_is_given):
        refuse_lack_of_header(roles.table, column, roles.table.sample(column), "--actual")
    answers = replace(_answers_in(roles, column, labels), may_be_truth=True)
    is_needed = not roles.candidates or (answers.holds == "labels" and not roles.answers)
    return replace(roles, candidates=(*roles.candidates, answers)) if is_needed else roles


def with_only_column(roles: Roles, labels: list[str]) -> Roles:
    """Beside a truth file, a file's one remaining column holds its answers."""
    free = _free_of_indexes(roles)
    if roles.candidates or len(free) != 1:
        return roles
    refuse_lack_of_header(roles.table, free[0], labels, "--predicted")
    return replace(roles, candidates=(_answers_in(roles, free[0], labels),))


def _free_of_indexes(roles: Roles) -> list[str]:
    return [column for column in roles.free if squash(column) not in conventions.INDEX]


def _answers_in(roles: Roles, column: str, labels: list[str]) -> Candidate:
    return Candidate(column, Name(Kind.PREDICTION), _contents(roles, column, True, labels) or "labels")
