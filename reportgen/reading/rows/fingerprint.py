"""Digests that tell one test set from another, and a count sketch from which a suite estimates how two overlap.

In the sketch, each case adds a small number, with a sign, to one of at most 1,024 sums, and its id picks both the sum
and the sign. There are about as many sums as cases at most, so that no case stands out, and no id can be read back.

All of them are stored data: a change here would break every trend's line, and hide the overlap with every saved report.
"""

import contextlib
import hashlib
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, blocks
from reportgen.options import ReadingOptions
from reportgen.reading.columns.id_column import IdRank, id_rank
from reportgen.reading.parts.part import Part
from reportgen.reading.parts.row_ids import ABSENT, id_keys
from reportgen.reading.rows.joining import Join
from reportgen.reading.tables.table import SAMPLE_ROWS
from reportgen.reading.tables.values import Column, from_numpy, to_numpy
from reportgen.results.records import SKETCH_DIGITS, Sketch

Words = NDArray[np.uint64]

BITS = 10
MIN_SUMS = 16
STEPS_PER_SD = 3  # that the sums are rounded to, in each standard deviation
MAX_RANDOM_Z = 3  # standard deviations, within which the order of the labels counts as random

FIRST_ROWS = 4096
MIN_CHANGES = 24  # of class from one row to the next, beyond those of a sorted truth
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


class Digests(Struct, frozen=True):
    """The three stored summaries that identify a test set, which `compute_digests` explains."""

    fingerprint: str
    landmark: str | None
    sketch: Sketch | None


def compute_digests(
    joined: Join, actual: Codes, classes: list[str], sizes: list[float], options: ReadingOptions, label_sets: Any = None
) -> Digests:
    """Return the fingerprint, the landmark and the sketch, in one pass over the ids.

    The first is a digest of the class totals, then a hyphen and one of each id with its label, where there are ids.
    Different sets can share it, such as two without ids. Only the same set has the same landmark, and there is none
    where the files hold nothing so particular. With `label_sets`, the codes and their sizes are those of its rows.
    """
    names = [name.casefold() for name in classes]
    salts = np.array([int(_digest(name), 16) | 1 for name in names], np.uint64)
    class_sizes = sizes
    if label_sets is not None:
        names, class_sizes = [*names, ""], [*(np.array(sizes) @ label_sets), sum(sizes)]
        salts = _mixed(label_sets.astype(np.uint64) @ salts) | np.uint64(1)
    totals = _digest(sorted((name, round(size)) for name, size in zip(names, class_sizes, strict=True) if size))
    sketcher = Sketcher(salts, sizes, *_first_cases(joined, actual))
    salts = np.append(salts, np.uint64(0))  # for no label
    total, numbered = 0, []
    for ids, labels in _case_blocks(joined, actual):
        hashes = _mixed(ids)
        total += int(np.einsum("i,i->", hashes, salts.take(labels, mode="wrap")))
        sketcher.add(ids, hashes, labels)
        is_early = ids < FIRST_ROWS
        numbered.append((ids[is_early], labels[is_early]))
    if not numbered:
        for places, labels in [] if options.no_id else _position_blocks(joined.parts[0], actual):
            sketcher.add(places, _mixed(places), labels)
    sketch = None if joined.parts[0].is_counted else sketcher.sketch()
    if not numbered:
        return Digests(totals, _sequence_digest(totals, salts[actual[: FIRST_ROWS - 1]]), sketch)
    cases = _digest(total % 2**64)
    numbers, labels = map(np.concatenate, zip(*numbered, strict=True))
    are_row_numbers = len(numbers) >= min(joined.size, FIRST_ROWS - 1) and numbers.max() <= len(numbers)
    if not are_row_numbers:
        return Digests(f"{totals}-{cases}", cases, sketch)
    # A frame's index counts as an id only once it is shuffled, and that must not change the fingerprint.
    is_index = all(id_rank(part.roles.id_column or "") == IdRank.KEPT_INDEX for part in joined.parts)
    in_order = salts[labels[np.argsort(numbers)][: FIRST_ROWS - 1]]
    return Digests(totals if is_index else f"{totals}-{cases}", _sequence_digest(totals, in_order), sketch)


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def _sequence_digest(totals: str, labels: Words) -> str | None:
    """Return a digest of the labels' order, or None if that order is too regular to identify a test set.

    Labels that are sorted, or that take turns, follow one another alike in many test sets.
    """
    changes = np.count_nonzero(labels[1:] != labels[:-1])
    if is_periodic(labels) or changes < len(set(labels.tolist())) + MIN_CHANGES:
        return None
    return _digest((totals, hashlib.blake2b(labels.astype("<u8").tobytes()).hexdigest()))


def _case_blocks(joined: Join, actual: Codes) -> Iterator[tuple[Words, Codes]]:
    """Yield each case's id as a number, with its label, a block at a time.

    A case comes from the first part that has it.
    """
    is_left = None
    for part, rows in zip(joined.parts, joined.rows, strict=True):
        if not _has_ids(part, joined):
            continue
        if rows is None and is_left is None:
            yield from _id_blocks(_ids(part, part.rows), actual)
            return
        assert rows is not None  # where the first part lacks cases, every part has rows of its own
        is_left = np.ones(joined.size, np.bool_) if is_left is None else is_left
        is_new = is_left & (rows != ABSENT)
        yield from _id_blocks(_ids(part, part.table_rows(rows[is_new])), actual[is_new])
        is_left &= ~is_new


def _position_blocks(part: Part, actual: Codes) -> Iterator[tuple[Words, Codes]]:
    """Yield each row's place in its file, with its label. Without ids, that still shows what --where kept."""
    for rows in blocks(part.size):
        places = part.table_rows(np.arange(rows.start, rows.stop))
        places = places if part.table.kept_rows is None else part.table.kept_rows[places]
        yield places.astype(np.int64, copy=False).view(np.uint64), actual[rows]


def _first_cases(joined: Join, actual: Codes) -> tuple[Codes, list[str] | None]:
    """Return the first labels in the order of their ids, and some of those ids unless they are numbers."""
    part, rows = joined.parts[0], joined.rows[0]
    labels = actual[: min(FIRST_ROWS, part.size - joined.unused_truth_rows)]
    if not _has_ids(part, joined):
        return labels, None
    ids = _ids(part, part.table_rows(np.arange(len(labels)) if rows is None else rows[: len(labels)]))
    if ids.type == pa.int64():
        return labels[to_numpy(pc.sort_indices(ids), np.uint64)], None
    order = pc.sort_indices(pc.utf8_lpad(ids, pc.max(pc.utf8_length(ids)).as_py()))  # row_9 comes before row_10
    return labels[to_numpy(order, np.uint64)], ids[:SAMPLE_ROWS].to_pylist()


def _has_ids(part: Part, joined: Join) -> bool:
    """Return whether a part has ids that count for the digests.

    A column that is an id only because several files share it does not: one model alone would then have none.
    """
    column = part.roles.id_column
    return column is not None and (part.roles.has_certain_id or (joined.on_id and id_rank(column) is not None))


def _ids(part: Part, rows: Codes | None) -> pa.ChunkedArray:
    """Return the ids of these rows as integers if they can be, however the file spells them, and otherwise as text."""
    assert part.ids is not None
    values = part.ids.values if rows is None else part.ids.values[: rows.max(initial=0) + 1].take(from_numpy(rows))
    # Tidying millions of texts would cost more than all the rest, so the first ones say whether it is needed.
    first = values[:FIRST_ROWS]
    tidied = id_keys(Column(part.table, part.ids.name, first), False)
    if not (pa.types.is_string(tidied.type) and tidied.equals(first.cast(pa.string()))):
        values = id_keys(Column(part.table, part.ids.name, values), False)
    with contextlib.suppress(pa.ArrowInvalid):
        tidied.cast(pa.int64())  # fails at once on most texts
        return values.cast(pa.int64())
    return values.cast(pa.string())


def _id_blocks(ids: pa.ChunkedArray, labels: Codes) -> Iterator[tuple[Words, Codes]]:
    """Yield the ids as numbers, with their labels, a block at a time."""
    start = 0
    for numbers in ids_as_numbers(ids):
        yield numbers, labels[start : start + len(numbers)]
        start += len(numbers)


def ids_as_numbers(ids: pa.ChunkedArray) -> Iterator[Words]:
    """Yield integer ids as they are, and hashes of text ones, a block at a time."""
    for chunk in ids.chunks:
        for rows in blocks(len(chunk)):
            block = chunk[rows]
            if block.type == pa.int64():
                yield np.frombuffer(block.buffers()[1], np.uint64, len(block), block.offset * 8)
            else:
                yield _hash_texts(block)


def _hash_texts(texts: pa.Array) -> Words:
    """Return a 64-bit hash of each text, taking eight bytes of every text at a time."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    content = bytes(memoryview(data or b"")[ends[0] : ends[-1]]) + bytes(8)
    words: Words = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
    left = np.diff(ends)
    hashes, size = left.astype(np.uint64), int(left.max())
    if left.min() == size:  # each word then lies at a fixed stride
        for start in range(0, size, 8):
            hashes = _fold_in(hashes, words[start::size][: len(left)] & LOW_BYTES[min(size - start, 8)])
        return hashes
    starts = (ends[:-1] - ends[0]).astype(np.intp)
    rows: Codes | slice = slice(None)
    while len(left):
        shortest, word = left.min(), words[starts]
        if shortest < 8:
            word &= LOW_BYTES.take(left, mode="clip")
        hashes[rows] = _fold_in(hashes[rows], word)
        starts, left = starts + 8, left - 8
        if shortest <= 8:
            longer = np.flatnonzero(left > 0)
            rows, starts, left = longer if isinstance(rows, slice) else rows[longer], starts[longer], left[longer]
    return hashes


def _fold_in(hashes: Words, word: Words) -> Words:
    """Return the hashes with one more word mixed into each. `word` is overwritten."""
    word ^= hashes
    word *= HASH_MULTIPLIER
    word ^= word >> np.uint64(32)
    return word


def _mixed(numbers: Words) -> Words:
    """Return the numbers scrambled, so that other ids do not give the same sum."""
    mixed: Words = numbers * HASH_MULTIPLIER
    mixed ^= mixed >> np.uint64(29)
    mixed *= HASH_MULTIPLIER
    mixed ^= mixed >> np.uint64(32)
    return mixed


class Sketcher:
    """Builds the count sketch of a test set, taking the cases a block at a time."""

    def __init__(self, salts: Words, sizes: list[float], first_labels: Codes, text_ids: list[str] | None) -> None:
        """Start an empty sketch, given a salt and the number of cases for each label.

        `first_labels` are in the order of their ids, and `text_ids` are some of those, unless they are numbers. Ids
        that may only number the rows recur in unrelated sets, so they count only as far as the labels agree.
        """
        are_opaque = bool(text_ids and _are_opaque(text_ids))
        self._sizes, self._are_numbers = np.array(sizes, np.float64), text_ids is None
        self._regularity = 0.0 if are_opaque else _regularity(first_labels[first_labels >= 0], self._sizes)
        self._values = np.ones(len(sizes)) if are_opaque else _centred_values(salts, self._sizes)
        self._value_of_label = np.append(self._values, 0)  # the last is for no label
        self._sums = np.zeros(2 << BITS)  # those to add, and those to subtract
        self._lowest, self._highest, self._rows = math.inf, -math.inf, 0

    def add(self, ids: Words, hashes: Words, labels: Codes) -> None:
        """Add a block of cases, each to the sum that the hash of its id picks."""
        cells = (hashes >> np.uint64(63 - BITS)).view(np.int64)
        self._sums += np.bincount(cells, self._value_of_label.take(labels, mode="wrap"), len(self._sums))
        self._lowest, self._highest = min(self._lowest, int(ids.min())), max(self._highest, int(ids.max()))
        self._rows += len(ids)

    def sketch(self) -> Sketch | None:
        """Return the sketch, unless too few cases carry it."""
        squares = self._values**2
        # Where one class is rare, its few cases carry most of the sums.
        cases = (self._sizes @ squares) ** 2 / (self._sizes @ squares**2) if self._sizes @ squares else 0
        if not self._rows or cases * math.sqrt(2) <= MIN_SUMS:
            return None
        added, subtracted = self._sums.reshape(2, -1, 2 ** min(round(math.log2(cases)), BITS)).sum(axis=1)
        sums, middle = added - subtracted, len(SKETCH_DIGITS) // 2
        steps = np.clip(np.round(STEPS_PER_SD * sums / (np.sqrt(np.mean(sums**2)) or 1)), -middle, middle).astype(int)
        has_gaps = self._are_numbers and self._highest - self._lowest >= self._rows
        digits = "".join(SKETCH_DIGITS[step + middle] for step in steps.tolist())
        return Sketch(digits, self._rows, self._regularity, has_gaps)


def _centred_values(salts: Words, sizes: Floats) -> Floats:
    """Return a value for each label, with a mean of 0 over the cases. Whole numbers add up alike in any order."""
    values = (salts >> np.uint64(40)).astype(np.float64)
    return np.round(values - values @ sizes / max(sizes.sum(), 1))


def _are_opaque(texts: list[str]) -> bool:
    """Return whether ids differ in more than their digits, as hashes and UUIDs do, and `row_17` does not."""
    return 2 * len({re.sub(r"\d+", "", text) for text in texts}) > len(texts)


def _regularity(labels: Codes, sizes: Floats) -> float:
    """Return about what share of the labels' variance their place explains, by how often one differs from the next."""
    shares = sizes / max(sizes.sum(), 1)
    steps, alike = len(labels) - 1, float(shares @ shares)
    if is_periodic(labels) or not 0 < alike < 1:
        return 1.0
    expected, changes = steps * (1 - alike), int(np.count_nonzero(labels[1:] != labels[:-1]))
    variance = steps * (alike * (1 - alike) + 2 * (float(shares @ shares**2) - alike**2))
    return (
        round(min(abs(changes / expected - 1), 1.0), 2)
        if (changes - expected) ** 2 > MAX_RANDOM_Z**2 * variance
        else 0.0
    )


def is_periodic(labels: Codes) -> bool:
    """Return whether the first half of the labels comes again, further on."""
    content = labels.astype("<u8").tobytes()
    return content.find(content[: len(content) // 2], 1) >= 0
