"""Whether rows are matched on their ids or by position."""

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.reading.parts.keys import Keys
from reportgen.reading.parts.part import Part
from reportgen.reading.rules import Decision
from reportgen.reading.tables.values import to_numpy
from reportgen.reading.words import conventions
from reportgen.reading.words.conventions import squash

ON_ID, BY_POSITION = True, False
Matching = Decision[bool]


def choose_matching(parts: list[Part], keys: Keys) -> Matching:
    if len(keys.parts) < len(parts):
        return Decision(BY_POSITION, "not every file has ids")
    if all(part.roles.has_certain_id for part in parts):
        return Decision(ON_ID, "every file has ids")
    if any(key.null_count for key in keys.values) or any(keys.repeat):
        return Decision(BY_POSITION, "the column that might be an id has repeats or gaps")
    are_indexes = [squash(part.roles.id_column or "") in conventions.INDEX for part in parts]
    count_up = [is_index and _is_position(key) for is_index, key in zip(are_indexes, keys.values, strict=True)]
    if any(count_up):
        return _with_a_counting_index(parts, keys, count_up)
    if all(are_indexes):
        return Decision(ON_ID, "an index that was kept from a larger frame is an id")
    if keys.are_one_set:
        return Decision(ON_ID, "every file has the same values there, each once")
    return Decision(BY_POSITION, "the column that might be an id has other values in each file")


def _with_a_counting_index(parts: list[Part], keys: Keys, count_up: list[bool]) -> Matching:
    if all(count_up) or not keys.are_one_set:
        return Decision(BY_POSITION, "an index that counts up is a position")
    if not parts[0].answers and count_up[0]:
        raise InputError(
            f"{parts[count_up.index(False)].label}: its index is in another order than the truth's. To match rows on "
            "the index, pass --id index; if they are already in the same order, pass --no-id.",
            [{"id": "index"}, {"no_id": True}],
        )
    truths = [part.actual for part in parts if part.actual is not None]
    if all(np.array_equal(truth, truths[0]) for truth in truths):
        return Decision(BY_POSITION, "the truths agree in that order")
    return Decision(ON_ID, "the truths do not agree by position")


def _is_position(key: pa.ChunkedArray) -> bool:
    try:
        numbers = to_numpy(key.cast(pa.int64()), np.int64)
    except pa.ArrowInvalid:
        return False
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
