"""The stage that lines up the rows of several parts: on the id where there is one, and otherwise by position."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.arrays import Codes, Mask, pick_rows
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.count_columns import refuse_unnamed_counts
from reportgen.reading.checks.duplicate_rows import without_copies
from reportgen.reading.checks.split_columns import refuse_other_splits
from reportgen.reading.checks.stacked_models import refuse_stacking, without_foreign_keys
from reportgen.reading.parts.part import Part
from reportgen.reading.parts.row_ids import ABSENT, RowIds
from reportgen.reading.rows.runs_and_folds import divide_into_runs, unmatched_repeats_error
from reportgen.reading.rule_chain import Decision
from reportgen.reading.tables.values import to_numpy
from reportgen.reading.vocabulary import conventions
from reportgen.reading.vocabulary.conventions import normalize_name

ON_ID, BY_POSITION = True, False
Matching = Decision[bool]

MIN_SORTED_ROWS = 4
MIN_SORTED_ROWS_OF_ONE_MODEL = 20
MAX_SHARE_OF_TRUTH = 0.6  # the second week of a log is about half of its labels


class Join(Struct, frozen=True):
    """Several parts with their rows lined up by case.

    `rows` holds, for each part, its row for every joined row, or None where the two are the same.
    """

    parts: list[Part]
    size: int
    rows: list[Codes | None]
    matching: Matching
    unused_truth_rows: int = 0  # rows of the truth file that no model has, which are no part of the test set
    outlasts_log: bool = False  # the truth file has cases after the last prediction, and gives their dates

    @property
    def on_id(self) -> bool:
        """Whether the rows are matched on ids, and not by position."""
        return self.matching.outcome

    def aligned(self, index: int, values: NDArray[Any]) -> NDArray[Any]:
        """Return a part's values in the joined order. Where it lacks a row, a code is -1 and a number is NaN."""
        rows = self.rows[index]
        if rows is None:
            return values
        taken = values.take(rows, axis=-1)
        taken[..., rows == ABSENT] = np.nan if taken.dtype.kind == "f" else ABSENT
        return taken

    def row_in(self, index: int, row: int) -> int:
        """Return a part's row for one joined row, or ABSENT."""
        rows = self.rows[index]
        return row if rows is None else int(rows[row])

    def rows_in(self, index: int, joined: Mask) -> Codes:
        """Return a part's rows for those of the masked joined rows that it has."""
        rows = self.rows[index]
        return np.flatnonzero(joined) if rows is None else rows[joined & (rows != ABSENT)]

    def identifier(self) -> Callable[[Codes], tuple[str, list[str]]]:
        """Return a function that gives a heading and the ids of joined rows, or their row numbers.

        It keeps alive only the ids that it needs.
        """
        if unmatched := next((part for part in self.parts if part.is_unmatched), None):
            return partial(_refuse_to_identify, unmatched_repeats_error(unmatched, "--errors"))
        if not self.on_id:
            places = self.parts[0].rows if self.parts[0].copies or self.parts[0].run_info else None
            kept = self.parts[0].table.kept_rows
            return lambda rows: ("row", (pick_rows(kept, pick_rows(places, rows)) + 1).astype(str).tolist())
        heading = self.parts[0].roles.id_column or "id"
        holders = zip(self.parts[:1] if self.rows[0] is None else self.parts, self.rows, strict=False)
        sources = [(part.ids.values, part.rows, part_rows) for part, part_rows in holders if part.ids]

        def identify(rows: Codes) -> tuple[str, list[str]]:
            texts = []
            for ids, table_rows, part_rows in sources:
                in_part = rows if part_rows is None else part_rows[rows]
                places = in_part if table_rows is None else table_rows[in_part]
                texts.append(ids.take(pa.array(places, mask=in_part == ABSENT)).cast(pa.string()))
            return heading, pc.coalesce(*texts).to_pylist()

        return identify


def _refuse_to_identify(refusal: InputError, _: Codes) -> tuple[str, list[str]]:
    raise refusal


def join_parts(undivided: list[Part], options: ReadingOptions) -> list[Join]:
    """Divide the parts into runs, check them, and line up their rows, normally as one join.

    Count tables do not say which cases are the same, unless an id does; so each is then a join of its own.
    """
    is_paired = not any(part.is_counted for part in undivided) or bool(options.id) or options.truth is not None
    try:
        parts = [run for part in undivided for run in divide_into_runs(part, options)]
        return [_join(together, options) for together in ([parts] if is_paired else [[part] for part in parts])]
    except InputError:
        # Training rows also make ids repeat and sizes differ, and are then the cause to name.
        for part in [] if options.pool else undivided:
            refuse_other_splits(part)
        raise


def _join(given: list[Part], options: ReadingOptions) -> Join:
    """Return one join of the parts, after the checks for counts, duplicate rows and stacked models."""
    for part in [] if options.pool else given:
        refuse_unnamed_counts(part)
    keys = RowIds.of(given)
    if options.dates:
        from reportgen.reading.rows import prediction_logs

        if (dated := prediction_logs.with_dated_ids(given, keys, options)) is not given:
            given, keys = dated, RowIds.of(dated)
    if (parts := without_foreign_keys(given, keys, options)) is not given:
        keys = RowIds.of(parts)
    parts = without_copies(parts, keys, options)
    if any(part.copies for part in parts):
        keys = RowIds.of(parts)
    refuse_stacking(parts, keys, options.pool)
    matching = choose_matching(parts, keys)
    if options.dates:
        prediction_logs.refuse_unrelated_models(parts, keys if matching.outcome else None, options)
    if not matching.outcome:
        _refuse_unlike_sizes(parts)
        _refuse_sorted_scores(parts)
        _refuse_unpairable(parts, options)
    elif not keys.are_in_one_order:
        return _join_on_ids(parts, keys, matching, options)
    return Join(parts, parts[0].size, [None] * len(parts), matching)


def choose_matching(parts: list[Part], keys: RowIds) -> Matching:
    """Decide whether rows are matched on their ids or by position, and say why."""
    if len(keys.parts) < len(parts):
        return Decision(BY_POSITION, "not every file has ids")
    if all(part.roles.has_certain_id for part in parts):
        return Decision(ON_ID, "every file has ids")
    if any(key.null_count for key in keys.values) or any(keys.have_repeats):
        return Decision(BY_POSITION, "the column that might be an id has repeats or gaps")
    are_indexes = [normalize_name(part.roles.id_column or "") in conventions.INDEX for part in parts]
    count_up = [is_index and _is_position(key) for is_index, key in zip(are_indexes, keys.values, strict=True)]
    if any(count_up):
        return _with_a_counting_index(parts, keys, count_up)
    if all(are_indexes):
        return Decision(ON_ID, "an index that was kept from a larger frame is an id")
    if keys.are_one_set:
        return Decision(ON_ID, "every file has the same values there, each once")
    return Decision(BY_POSITION, "the column that might be an id has other values in each file")


def _with_a_counting_index(parts: list[Part], keys: RowIds, count_up: list[bool]) -> Matching:
    """Decide how to match rows where some file's index only counts up, refusing if that is unclear."""
    if all(count_up) or not keys.are_one_set:
        return Decision(BY_POSITION, "an index that counts up is a position")
    if not parts[0].outputs and count_up[0]:
        raise InputError(
            f"{parts[count_up.index(False)].title}: its index is in another order than the truth's. To match rows on "
            "the index, pass --id index; if they are already in the same order, pass --no-id.",
            [{"id": "index"}, {"no_id": True}],
        )
    truths = [part.actual for part in parts if part.actual is not None]
    if all(np.array_equal(truth, truths[0]) for truth in truths):
        return Decision(BY_POSITION, "the truths agree in that order")
    return Decision(ON_ID, "the truths do not agree by position")


def _is_position(key: pa.ChunkedArray) -> bool:
    """Return whether the keys count up by one from 0 or 1."""
    try:
        numbers = to_numpy(key.cast(pa.int64()), np.int64)
    except pa.ArrowInvalid:
        return False
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _join_on_ids(parts: list[Part], keys: RowIds, matching: Matching, options: ReadingOptions) -> Join:
    """Return the outer join of the parts on their ids, in the first part's order.

    The truth file's rows that no model has are left out in a log, and under --missing drop unless a lone model may have
    skipped them. A log keeps those that come after its end, as cases that got no answer.
    """
    rows, is_log = keys.rows, options.dates is not None
    truth_may_hold_more = not parts[0].outputs and (
        is_log or (options.missing == "drop" and not _may_have_skipped_cases(parts, keys))
    )
    in_others = np.logical_or.reduce([part_rows != ABSENT for part_rows in rows[1:]])
    is_kept, outlasts_log = in_others[keys.codes[0]], False
    if is_log and truth_may_hold_more:
        from reportgen.reading.rows.prediction_logs import cases_after_the_log

        is_later = cases_after_the_log(parts, keys, options)
        is_kept, outlasts_log = is_kept | is_later, bool(is_later.any())
    first = keys.codes[0][is_kept] if truth_may_hold_more else keys.codes[0]
    if is_log and not len(first):
        raise InputError(
            f"{parts[0].title} has a label for no case of {parts[1].title}. Check that both write their ids alike. "
            "If no label has come yet, add earlier periods to the log: a trend needs some labelled cases."
        )
    order = np.concatenate([first, np.flatnonzero(in_others & (rows[0] == ABSENT))])
    joined: list[Codes | None] = [None if len(order) == len(first) == parts[0].size else rows[0].take(order)]
    for part, part_rows in zip(parts[1:], (part_rows.take(order) for part_rows in rows[1:]), strict=True):
        # In a log, a model may have begun after the last label, or after another model ended.
        if not is_log and part_rows[: len(first)].max(initial=ABSENT) == ABSENT:
            raise InputError(
                f"{part.title} shares no id with {parts[0].title}, so they hold different test sets. If only the ids "
                "differ, match the rows by position with --no-id."
            )
        joined.append(part_rows)
    return Join(parts, len(order), joined, matching, parts[0].size - len(first), outlasts_log)


def _may_have_skipped_cases(parts: list[Part], keys: RowIds) -> bool:
    """Return whether the truth file looks like the test set of a lone model, which may have skipped its mistakes."""
    truth, *others = parts
    is_alone = len({model.name for part in others for model in part.outputs}) == 1
    has_every_label = all((keys.rows[0][codes] != ABSENT).all() for codes in keys.codes[1:])
    return is_alone and has_every_label and max(part.size for part in others) > MAX_SHARE_OF_TRUTH * truth.size


def _refuse_unlike_sizes(parts: list[Part]) -> None:
    for part in parts:
        if part.size != parts[0].size:
            raise InputError(
                f"{part.title} has {counted(part.size, 'row')} and {parts[0].title} has {parts[0].size:,}, with no id "
                "to match them on. Give every file an id column, named with --id; --missing then settles the rest."
            )


def _refuse_unpairable(parts: list[Part], options: ReadingOptions) -> None:
    """Refuse to match by position a file whose layout says that its rows cannot be paired with another's."""
    for part in parts:
        if part.table.known.unpairable and not options.no_id and any(other.table is not part.table for other in parts):
            raise part.table.error(part.table.known.unpairable)


def _refuse_sorted_scores(parts: list[Part]) -> None:
    """Refuse to match by position files that are each sorted by their own score."""
    scored = [(part, scores) for part in parts if (scores := part.outputs and part.outputs[0].scores)]
    if (
        len(parts) > 1
        and scored
        and parts[0].size >= (MIN_SORTED_ROWS if len(scored) > 1 else MIN_SORTED_ROWS_OF_ONE_MODEL)
    ):
        first, *others = (scores.values for _, scores in scored)
        are_sorted = all(not scores.is_per_class and is_sorted(scores.values) for _, scores in scored)
        if are_sorted and not (parts[0].outputs and all(np.array_equal(values, first) for values in others)):
            raise InputError(
                f"{scored[-1][0].title}: the rows are sorted by score and have no id, so the same position is not "
                "the same case in each file. Export them unsorted, or with an id column named with --id."
            )


def is_sorted(values: NDArray[Any]) -> bool:
    """Return whether the values are in ascending or descending order, and not all equal."""
    return values[0] != values[-1] and bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())
