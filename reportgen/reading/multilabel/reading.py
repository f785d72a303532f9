"""The stages of reading multi-label files, in order. From the join on, they are those of any other file."""

from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.columns.roles import Roles
from reportgen.reading.columns.selecting import select
from reportgen.reading.multilabel import fit
from reportgen.reading.multilabel.bundling import bundled
from reportgen.reading.multilabel.decoding import decode
from reportgen.reading.multilabel.guessing import find_models, guess_roles
from reportgen.reading.multilabel.loading import Sheets, load, sheets_of
from reportgen.reading.opening import Opened
from reportgen.reading.rows.assembling import Assembled, assemble
from reportgen.reading.rows.groups import join_allowing_for_people
from reportgen.reading.tables.views import FILE
from reportgen.reading.words.spelling import LISTED


def read_label_sets(opened: list[Opened], reason: str, options: ReadingOptions) -> Assembled:
    """`reason` says why the files are taken as multi-label. A truth file comes first."""
    _refuse_other_tasks_options(options)
    parts, facing = decode(
        [*zip((own.model for own in opened), _sheets(opened, options), strict=True)], reason, options
    )
    whole = assemble(join_allowing_for_people(parts, options), facing.classes, options, facing)
    for joined, sample in zip(whole.joins, whole.samples, strict=True):
        fit.check(joined.parts, sample, facing, options)
    return whole


def _sheets(opened: list[Opened], options: ReadingOptions) -> list[Sheets]:
    tables = bundled([own.table(options) for own in opened], options)
    everyone = guess_roles([*tables], options)
    if any(are_bare := [*map(_has_only_parted_cells, everyone)]):
        opened = [own.with_empty_rows() if is_bare else own for own, is_bare in zip(opened, are_bare, strict=True)]
        tables = bundled([own.table(options) for own in opened], options)
    if options.where or any(are_bare):
        everyone = guess_roles(select([*tables], options, guess_roles), options)
    files = [
        load(roles, [] if own.is_truth else find_models(roles), table.families)
        for own, roles, table in zip(opened, everyone, tables, strict=True)
    ]
    return sheets_of(files, options)


def _has_only_parted_cells(roles: Roles) -> bool:
    """In such a file a row with no value is a case with no label. In any other, it is an empty row."""
    own = {roles.actual, *(item.column for item in roles.answers)}
    table = roles.table
    return all(name in own and not any(map(LISTED.match, table.sample(name))) for name in table.columns if name != FILE)


def _refuse_other_tasks_options(options: ReadingOptions) -> None:
    for flag, value, cause in (
        ("--ordinal", options.ordinal or None, "ordered classes give each case one grade"),
        ("--positive", options.positive, "each label is positive where it applies"),
        ("--score-means", options.score_means, "each score stands for its own label"),
        ("--extract", options.extract, "labels are not taken from sentences"),
        ("--grid-rows", options.grid_rows, "a grid has one class for each case"),
    ):
        if value is not None:
            raise InputError(f"{flag} does not go with multi-label data (--multi-label): {cause}. Leave one out.")
