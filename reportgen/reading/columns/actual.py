"""Which column holds the actual labels."""

from msgspec.structs import replace

from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading.columns.contents import are_scores, is_unique, overlapping, refuse_lack_of_header
from reportgen.reading.columns.ids import id_rank
from reportgen.reading.columns.roles import Roles
from reportgen.reading.rules import Decision, first_decision
from reportgen.reading.tables.table import Table
from reportgen.reading.words import conventions, names
from reportgen.reading.words.conventions import Kind, squash
from reportgen.reading.words.numbers import as_written, is_fraction
from reportgen.reading.words.spelling import LISTED, flag_of, tidy

MOST_LOOKED_AT = 200  # columns
Found = Decision[list[str]] | None


def _found(columns: list[str], reason: str) -> Found:
    return Decision(columns, reason) if columns else None


def _known_from_the_layout(roles: Roles) -> Found:
    return _found([c for c in roles.unclaimed if c == roles.table.known.actual], "the file's layout says so")


def _surely_named(roles: Roles) -> Found:
    return _found([c for c in roles.unclaimed if squash(c) in conventions.ACTUAL], "its name says so")


def _likely_named(roles: Roles) -> Found:
    columns = [column for column in roles.unclaimed if squash(column) in conventions.LIKELY_ACTUAL]
    return _found(columns, "it has a usual name, and no column has a surer one")


def _named_in_part(roles: Roles) -> Found:
    columns = [c for c in roles.unclaimed if conventions.ACTUAL_AFFIX.fullmatch(c) and not names.parse(c)]
    return _found(columns, "part of its name says so")


def _possibly_named(roles: Roles) -> Found:
    columns = [column for column in roles.unclaimed if squash(column) in conventions.POSSIBLY_ACTUAL]
    return _found(columns, "its name may mean that, and no column has a surer one")


def _namesake_of_the_answers(roles: Roles) -> Found:
    """`species` beside `predicted_species`."""
    free = roles.unclaimed
    tags = [name.tag for name in map(names.parse, free) if name and name.kind == Kind.PREDICTION and name.tag]
    return _found([column for column in free if tags == [column]], "the answers are named after it")


BY_NAME = (
    _known_from_the_layout,
    _surely_named,
    _likely_named,
    _named_in_part,
    _namesake_of_the_answers,
    _possibly_named,
)


def in_prediction_file(roles: Roles, has_truth_file: bool) -> Roles:
    named = None if roles.actual else first_decision(BY_NAME, roles)
    if named is None:
        return roles
    found, answers = named.outcome, _answer_columns(roles)
    if answers and not roles.table.known.actual:
        found = _coded_as_the_answers(roles, found, answers[0])
    if not answers:
        found = _copies_of_the_truth(roles, found) if has_truth_file else _least_like_answers(found)
    elif len(found) > 1:
        found = overlapping(roles.table, found, roles.table.sample(answers[0]))
    return with_actual(roles, Decision(found, named.reason)) if found else roles


def _coded_as_the_answers(roles: Roles, found: list[str], answers: str) -> list[str]:
    """A file may hold the truth twice, as `label` and `label_num`. The answers are coded like one of them."""
    table, labels = roles.table, roles.table.sample(answers)
    twins = [name for name in roles.unclaimed if squash(name) in conventions.POSSIBLY_ACTUAL and name not in found]

    if not twins:
        return found

    def is_recoding(name: str) -> bool:
        first, own = table.sample(found[0]), table.sample(name)
        return len(set(zip(first, own, strict=False))) == len(set(first)) == len(set(own)) > 1

    fitting = overlapping(table, [*found, *filter(is_recoding, twins)], labels)
    return found if set(found) & set(fitting) else fitting


def _answer_columns(roles: Roles) -> list[str]:
    return [item.column for item in roles.answers] or [
        column
        for column in roles.free
        if (name := roles.name_of(column))
        and name.kind == Kind.PREDICTION
        and not are_scores(roles.table.sample(column))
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
        raise _unnamed(table, f"no column is named like the actual labels. {_how_to_name(table)} {table.listing}")
    truth, column = with_actual(truth, found), found.outcome[0]
    if not names.is_conventional(column):
        refuse_lack_of_header(table, column, table.sample(column), "--actual")
    return truth


def _by_elimination(truth: Roles, files: list[Roles], options: ReadingOptions) -> Found:
    others = [column for column in truth.free if id_rank(column) is None]
    if len(others) > 1 and not options.id and len(others) == len(truth.free) and is_unique(truth.table, others[0]):
        others = others[1:]  # an id of unknown name comes first
    if len(others) > 1 and not truth.table.has_header:
        return _holding_the_answers(truth.table, others, files[0].table)
    shared = [column for column in others if all(roles.table.find(column) for roles in files)]
    if len(shared) == 1:
        return Decision(shared, "every file has a column of this name")
    return Decision(others, "the file has no other column that could") if len(others) == 1 else None


def _holding_the_answers(truth: Table, columns: list[str], predictions: Table) -> Found:
    """With no header, a column's name is only its place."""
    answers = [text for column in predictions.columns for text in predictions.sample(column)]
    found = overlapping(truth, [name for name in columns if not is_unique(truth, name)], answers)
    return Decision(found, "its values are the models' answers") if len(found) == 1 else None


def with_actual(roles: Roles, found: Decision[list[str]]) -> Roles:
    table, columns = roles.table, found.outcome
    if len(columns) > 1 and len({tuple(map(tidy, table.sample(column))) for column in columns}) > 1:
        raise _unnamed(table, f"{quoted(columns)} could each hold the actual labels. Name one with --actual.")
    return replace(roles, actual=columns[0], rivals=tuple(columns[1:]), actual_reason=found.reason)


def first_labels(files: list[Roles]) -> list[str]:
    """A sample of the truth, from the first file that has it."""
    for roles in files:
        if roles.actual:
            return roles.table.sample(roles.actual)
    table = files[0].table
    remedy = _how_to_name(table, ", or give a file of them with --truth")
    raise _unnamed(table, f"no column is named like the actual labels. {remedy} {table.listing}")


def _unnamed(table: Table, message: str) -> InputError:
    samples = (set(table.sample(column)) - {""} for column in table.columns[:MOST_LOOKED_AT])
    are_flags = [bool(own) and all(flag_of(text) is not None for text in own) for own in samples]
    has_lists = any(
        LISTED.fullmatch(text) for column in table.columns[:MOST_LOOKED_AT] for text in table.sample(column)[:1]
    )
    if sum(are_flags) < 2 and not has_lists:
        return table.error(message)
    return InputError(
        f"{table.where()}: {message} For several labels in a case, use --multi-label, under which --actual also takes "
        "what their headings share."
    )


def _how_to_name(table: Table, otherwise: str = "") -> str:
    cells = [(heading, name) for heading, name in zip(table.headings, table.columns, strict=True) if heading][:20]
    is_data = table.has_header and any(is_fraction(text) or text in table.sample(name) for text, name in cells)
    if is_data or (table.has_header and all(as_written(text) is not None for text, _ in cells)):
        return "Its first line looks like data: if so, pass --no-header, and name columns by number with --actual."
    return f"Name it with --actual{otherwise}."


def other_label_columns(roles: Roles) -> list[str]:
    """Where the truth was taken from a column that may hold answers: the free columns with the same labels."""
    if not roles.actual or roles.actual_is_given or squash(roles.actual) not in conventions.ANSWER_BESIDE_TRUTH:
        return []
    truth = roles.table.sample(roles.actual)
    labels = set(map(tidy, truth))
    return [c for c in roles.free if set(map(tidy, set(own := roles.table.sample(c)))) == labels and own != truth]
