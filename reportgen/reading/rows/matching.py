"""Whether rows are matched on their ids or by position."""

from functools import cached_property

import numpy as np
import pyarrow as pa
from msgspec import Struct

from reportgen.errors import InputError
from reportgen.reading.parts.keys import Keys
from reportgen.reading.parts.part import Part
from reportgen.reading.rules import Decision, first_decision
from reportgen.reading.tables.values import to_numpy
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

ON_ID, BY_POSITION = True, False
Matching = Decision[bool]


class _Clues(Struct, frozen=True, dict=True):
    parts: list[Part]
    keys: Keys

    @cached_property
    def are_indexes(self) -> list[bool]:
        return [squash(part.roles.id_column or "") in conventions.INDEX for part in self.parts]

    @cached_property
    def count_up(self) -> list[bool]:
        pairs = zip(self.are_indexes, self.keys.values, strict=True)
        return [is_index and _is_position(key) for is_index, key in pairs]


def _some_lack_ids(clues: _Clues) -> Matching | None:
    return Decision(BY_POSITION, "not every file has ids") if len(clues.keys.parts) < len(clues.parts) else None


def _all_are_certain(clues: _Clues) -> Matching | None:
    are_certain = all(part.roles.has_certain_id for part in clues.parts)
    return Decision(ON_ID, "every file has ids") if are_certain else None


def _some_are_no_keys(clues: _Clues) -> Matching | None:
    if any(key.null_count for key in clues.keys.values) or any(clues.keys.repeat):
        return Decision(BY_POSITION, "the column that might be an id has repeats or gaps")
    return None


def _none_counts_up(clues: _Clues) -> Matching | None:
    if any(clues.count_up):
        return None
    if all(clues.are_indexes):
        return Decision(ON_ID, "an index that was kept from a larger frame is an id")
    if clues.keys.are_one_set:
        return Decision(ON_ID, "every file has the same values there, each once")
    return Decision(BY_POSITION, "the column that might be an id has other values in each file")


def _index_is_a_position(clues: _Clues) -> Matching | None:
    if all(clues.count_up) or not clues.keys.are_one_set:
        return Decision(BY_POSITION, "an index that counts up is a position")
    return None


def _shuffled_against_the_truth_file(clues: _Clues) -> Matching | None:
    if not clues.parts[0].answers and clues.count_up[0]:
        raise InputError(
            f"{clues.parts[clues.count_up.index(False)].label}: its index is in another order than the truth's. To "
            "match rows on the index, pass --id index; if they are already in the same order, pass --no-id.",
            [{"id": "index"}, {"no_id": True}],
        )
    return None


def _truths_agree_by_position(clues: _Clues) -> Matching | None:
    truths = [part.actual for part in clues.parts if part.actual is not None]
    if all(np.array_equal(truth, truths[0]) for truth in truths):
        return Decision(BY_POSITION, "the truths agree in that order")
    return None


RULES = (
    _some_lack_ids,
    _all_are_certain,
    _some_are_no_keys,
    _none_counts_up,
    _index_is_a_position,
    _shuffled_against_the_truth_file,
    _truths_agree_by_position,
)


def choose_matching(parts: list[Part], keys: Keys) -> Matching:
    return first_decision(RULES, _Clues(parts, keys)) or Decision(ON_ID, "the truths do not agree by position")


def _is_position(key: pa.ChunkedArray) -> bool:
    try:
        numbers = to_numpy(key.cast(pa.int64()), np.int64)
    except pa.ArrowInvalid:
        return False
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
