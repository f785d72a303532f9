"""Finds groups (clusters) of dependent rows: by --group, or by default where a column named for a person repeats.

The default is looked for once the rows are joined, so it refuses no file and weakens no check of stacked rows.
"""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Mask, blanks_as_own_groups, is_constant_within
from reportgen.errors import InputError
from reportgen.options import ReadingOptions
from reportgen.reading.checks.repeated_cases import cross_codes, separating_columns
from reportgen.reading.parts.part import Part, one_per_table
from reportgen.reading.parts.row_ids import cast_to_one_type, encode_keys, id_keys
from reportgen.reading.rows.fingerprint import ids_as_numbers
from reportgen.reading.rows.joining import Join, join_parts
from reportgen.reading.rows.shared_columns import ValuesOfPart, merge_across_parts, option_columns, values_by_part
from reportgen.reading.tables.table import Table
from reportgen.reading.tables.values import (
    Column,
    any_word_pattern,
    concatenate_columns,
    dictionary_encode,
    from_numpy,
    fullmatch_mask,
    read_column,
    to_mask,
)
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.spelling import is_fraction
from reportgen.testset import Grouping, Sample

# Where a file names several kinds of people, the earliest here is the group.
PEOPLE = (
    *("patient", "subject", "subj", "usubj", "participant", "speaker", "person", "individual", "respondent", "donor"),
    *("student", "applicant", "customer", "client", "member", "user", "visitor", "employee", "driver", "author"),
)
_PERSON = re.compile(
    rf"(?P<id_before>id)?(?P<person>{'|'.join(PEOPLE)})"
    r"(?:name|(?P<id_after>id|uu?id|guid|idx|index|no|nr|nbr|num|number|code|key|hash))?"
)
MIN_PEOPLE_WITHOUT_ID = 5  # with fewer values, a column such as `speaker` or `customer` holds roles or a flag
COPY_DIGITS = 3  # in another batch, the same case gets a slightly different score
BLANKS = frozenset({"", "nan", "null", "<na>"})  # for --group, whose "NA" may be a region


class _GroupColumn(Struct, frozen=True):
    """A group column from each table that has it, coded alike. A blank is -1."""

    columns: list[Column]
    codes: list[Codes]
    keys: pa.ChunkedArray  # of all those columns, end to end

    @classmethod
    def of(cls, columns: list[Column], blanks: frozenset[str] = conventions.MISSING_NUMBERS) -> "_GroupColumn":
        """Encode the columns together, taking the texts in `blanks` for missing values."""
        keys = cast_to_one_type([id_keys(column, is_certain=False) for column in columns])
        pairs = zip(keys, encode_keys(keys)[0], strict=True)
        return cls(
            columns, [np.where(_is_blank(key, blanks), -1, codes) for key, codes in pairs], concatenate_columns(keys)
        )

    @property
    def in_part(self) -> ValuesOfPart:
        """A function that gives a part's group codes, or None if its table lacks the column."""
        return values_by_part(self.columns, self.codes)

    def grouping(self, is_default: bool) -> Grouping:
        """Return the column's name and the value that each group code stands for."""
        codes = np.concatenate(self.codes)
        row_of_code = np.zeros(int(codes.max()) + 2, np.intp)  # the last is for blanks
        row_of_code[codes] = np.arange(len(codes))
        return Grouping(self.columns[0].name, is_default, self.keys.take(from_numpy(row_of_code[:-1])))


def _is_blank(keys: pa.ChunkedArray, blanks: frozenset[str]) -> Mask:
    if not pa.types.is_string(keys.type):
        return to_mask(keys.is_null())
    codes, distinct = dictionary_encode(keys)
    return np.append(fullmatch_mask(distinct, any_word_pattern(blanks)), True)[codes]


def with_groups(sample: Sample, joined: Join, options: ReadingOptions) -> Sample:
    """Return the sample with each row's group, if it has groups."""
    if options.group:
        return _with_named_groups(sample, joined, options.group)
    for people in (
        [] if options.pool else chain(_person_columns(joined.parts, joined.on_id), _recurring_log_ids(joined.parts))
    ):
        group = merge_across_parts(joined, people.in_part, None)  # where files differ, the first one's
        if group is not None and _are_people(people.columns[0].name, group, sample.actual):
            grouping = people.grouping(is_default=True)
            group = blanks_as_own_groups(group, len(grouping.names) - 1)
            return replace(sample, group=group, grouping=grouping)
    return sample


def _with_named_groups(sample: Sample, joined: Join, name: str) -> Sample:
    if not (columns := option_columns(joined.parts, lambda extras: extras.group)):
        raise joined.parts[0].table.no_column_error(name, "--group")
    people = _GroupColumn.of(columns, BLANKS)
    for column, codes in zip(people.columns, people.codes, strict=True):
        column.refuse_any(codes < 0, ", but --group needs a group for every row.")
    return replace(
        sample, group=merge_across_parts(joined, people.in_part, "group"), grouping=people.grouping(is_default=False)
    )


def _person_in(column: str) -> re.Match[str] | None:
    """Match a name such as `speaker` or `PatientID`. Only an id may follow other words, as in `meta.user_id`."""
    words = conventions.words_in(column)
    endings = (_PERSON.fullmatch("".join(words[start:])) for start in range(1, len(words)))
    return _PERSON.fullmatch("".join(words)) or next((match for match in endings if match and match["id_after"]), None)


def may_name_people(table: Table, column: str) -> bool:
    """Return whether a column's name and first values are those of a default group, should it repeat."""
    match = _person_in(column)
    return bool(match and _may_hold_people(column, match["person"], table.sample(column)))


def _is_named_as_id(column: str) -> bool:
    match = _person_in(column)
    return bool(match and (match["id_before"] or match["id_after"]))


def _person_columns(parts: list[Part], is_id_unique: bool) -> Iterator[_GroupColumn]:
    """Yield the columns that are named for a person and have no other role, the likeliest first."""
    holders: dict[tuple[int, bool, str], list[tuple[Part, str]]] = {}
    for part in one_per_table(parts):
        ids = [] if is_id_unique or not part.roles.id else [part.roles.id.column]
        for name in dict.fromkeys([*ids, *part.roles.free, *part.roles.case_columns.columns]):
            if (match := _person_in(name)) and _may_hold_people(name, match["person"], part.table.sample(name)):
                rank = PEOPLE.index(match["person"]), not _is_named_as_id(name), conventions.normalize_name(name)
                holders.setdefault(rank, []).append((part, name))
    for rank in sorted(holders):
        with contextlib.suppress(InputError):  # a column that has no role in this run cannot stop it
            columns = [part.columns.get(name) or read_column(part.table, name, "ids") for part, name in holders[rank]]
            sizes = {id(column.table): len(column.values) for column in columns}
            covers_rows = all(part.is_covered_by(sizes[id(part.table)]) for part in parts if id(part.table) in sizes)
            if covers_rows and any(map(_may_repeat, columns)):
                yield _GroupColumn.of(columns)


def _recurring_log_ids(parts: list[Part]) -> Iterator[_GroupColumn]:
    """Yield the ids of a log that has them on several days. They may be one customer's, scored again and again."""
    if columns := [part.ids for part in one_per_table(parts) if part.ids and part.days is not None]:
        yield _GroupColumn.of(columns)


def _may_repeat(column: Column) -> bool:
    """Return whether some value may be in the column twice, to judge by hashes.

    Sorting hashes is several times faster than coding the values, which a column of unique ids is then spared.
    """
    keys = id_keys(column, is_certain=False).drop_null()
    hashes = np.sort(np.concatenate([np.empty(0, np.uint64), *ids_as_numbers(keys)]))
    return bool((hashes[1:] == hashes[:-1]).any())


def _may_hold_people(column: str, person: str, first_values: list[str]) -> bool:
    """Return whether a column that is named for a person has first values that could identify one.

    Measurements name nobody, and a `subject` in plain words is a topic.
    """
    values = set(first_values) - {""}
    if person == "subject" and not _is_named_as_id(column):
        return 2 * sum(bool(re.fullmatch(r"\S*\d\S*|\w+ \d+", value)) for value in values) > len(values)
    return _is_named_as_id(column) or not any(map(is_fraction, values))


def _are_people(column: str, group: Codes, actual: Codes) -> bool:
    """Return whether someone has several rows, among enough people, who are not just the classes renamed."""
    is_known = (group >= 0) & (actual >= 0)
    group, actual = group[is_known], actual[is_known]
    people = np.count_nonzero(np.bincount(group))
    if not (2 if _is_named_as_id(column) else MIN_PEOPLE_WITHOUT_ID) <= people < len(group):
        return False
    return people != np.count_nonzero(np.bincount(actual)) or not is_constant_within(group, actual)


def join_allowing_for_people(parts: list[Part], options: ReadingOptions) -> list[Join]:
    """Join the parts, also where a person's several rows at first look like a repeated id or like stacked runs."""
    try:
        joins = join_parts(parts, options)
    except InputError:
        people = None if options.id or options.group else next(_person_columns(parts, is_id_unique=False), None)
        if people is None or not any(_has_several_cases_each(part, people) for part in parts):
            raise
        joins = join_parts([_without_people_as_ids(part, people) for part in parts], options)
        for joined in (_align_by_person(joined) for joined in joins):
            merge_across_parts(joined, people.in_part, "person")  # only the position now says which rows are one case
    return joins if options.pool or options.group else list(map(_align_by_person, joins))


def _has_several_cases_each(part: Part, people: _GroupColumn) -> bool:
    """Return whether a person's rows are different cases, and not one case copied or answered several times."""
    codes = people.in_part(part)
    if codes is None or part.actual is None:
        return False
    codes = blanks_as_own_groups(codes, int(codes.max()))
    if not is_constant_within(codes[part.actual >= 0], part.actual[part.actual >= 0]):
        return True
    for name in part.roles.divisions:
        codes = cross_codes(codes, part.select_rows(dictionary_encode(part.columns[name].values)[0]))
    cases = len(np.unique(codes))
    is_in_blocks = len(np.unique(codes[:cases])) == cases
    labels = [model.labels.codes for model in part.outputs if model.labels]
    answers = labels + [model.scores.values.round(COPY_DIGITS) for model in part.outputs if model.scores]
    are_copies = bool(answers) and all(is_constant_within(codes, values) for values in answers)
    has_a_row_for_each_class = bool(labels) and cross_codes(codes, labels[0] - labels[0].min()).max() + 1 == part.size
    return not (is_in_blocks or are_copies or has_a_row_for_each_class or separating_columns(part, codes))


def _without_people_as_ids(part: Part, people: _GroupColumn) -> Part:
    """Return the part with the person column no longer as its id, and as its group where it would look stacked."""
    column = next((column for column in people.columns if column.table is part.table), None)
    codes, roles = people.in_part(part), part.roles
    if column is None or codes is None:
        return part
    if roles.id_column == column.name:
        roles = replace(roles, id=None)
    # One label for all of a person's rows, one after another, would be taken for interleaved runs.
    if part.actual is not None and not (np.diff(part.actual) != 0)[np.diff(codes) == 0].any():
        is_adjacent = 2 * np.count_nonzero(np.diff(codes)) <= part.size
        roles = replace(roles, case_columns=replace(roles.case_columns, group=column.name)) if is_adjacent else roles
    return replace(part, roles=roles, columns={**part.columns, column.name: column})


def _align_by_person(joined: Join) -> Join:
    """Return the join with its cross-validation repeats reordered, so that a row is the same person's in all.

    Without ids, each repeat of the folds lists its cases in its own order.
    """
    parts = joined.parts
    if joined.on_id or not any(part.folds is not None and part.run for part in parts):
        return joined
    people = next(_person_columns(parts, is_id_unique=False), None)
    rows = {
        part.run: np.stack([codes, part.actual])
        for part in reversed(parts)
        if people and (codes := people.in_part(part)) is not None and part.actual is not None
    }
    if {part.run for part in parts} != rows.keys() or all(np.array_equal(keys, rows[0]) for keys in rows.values()):
        return joined
    orders = {repeat: np.lexsort(keys) for repeat, keys in rows.items()}
    places = np.argsort(orders[0])  # so that the first repeat keeps its order
    return replace(joined, parts=[part.take(orders[part.run][places]) for part in parts])
