"""A count sketch of a test set's cases, from which a suite estimates how far two sets overlap.

Each case adds a small number, with a sign, to one of at most 1,024 sums, and its id picks both the sum and the sign.
There are about as many sums as cases at most, so that no case stands out, and no id can be read back. Sketches are
stored data: a change here would hide the overlap with every saved report.
"""

import math
import re

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats
from reportgen.results.records import SKETCH_DIGITS, Sketch

Words = NDArray[np.uint64]

BITS = 10
MIN_SUMS = 16
STEPS = 3  # that the sums are rounded to, in each standard deviation
BY_CHANCE = 3  # standard deviations, within which the order of the labels counts as random


class Sketcher:
    """Takes the cases a block at a time."""

    def __init__(self, salts: Words, sizes: list[float], first_labels: Codes, text_ids: list[str] | None) -> None:
        """`first_labels` are in the order of their ids, and `text_ids` are some of those, unless they are numbers.

        Ids that may only number the rows recur in unrelated sets, so they count only as far as the labels agree.
        """
        are_opaque = bool(text_ids and _are_opaque(text_ids))
        self._sizes, self._are_numbers = np.array(sizes, np.float64), text_ids is None
        self._regularity = 0.0 if are_opaque else _regularity(first_labels[first_labels >= 0], self._sizes)
        self._values = np.ones(len(sizes)) if are_opaque else _centred_values(salts, self._sizes)
        self._value_of_label = np.append(self._values, 0)  # the last is for no label
        self._sums = np.zeros(2 << BITS)  # those to add, and those to subtract
        self._lowest, self._highest, self._rows = math.inf, -math.inf, 0

    def add(self, ids: Words, hashes: Words, labels: Codes) -> None:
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
        steps = np.clip(np.round(STEPS * sums / (np.sqrt(np.mean(sums**2)) or 1)), -middle, middle).astype(int)
        has_gaps = self._are_numbers and self._highest - self._lowest >= self._rows
        digits = "".join(SKETCH_DIGITS[step + middle] for step in steps.tolist())
        return Sketch(digits, self._rows, self._regularity, has_gaps)


def _centred_values(salts: Words, sizes: Floats) -> Floats:
    """Return a value for each label, with a mean of 0 over the cases. Whole numbers add up alike in any order."""
    values = (salts >> np.uint64(40)).astype(np.float64)
    return np.round(values - values @ sizes / max(sizes.sum(), 1))


def _are_opaque(texts: list[str]) -> bool:
    """Whether ids differ in more than their digits, as hashes and UUIDs do, and `row_17` does not."""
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
        round(min(abs(changes / expected - 1), 1.0), 2) if (changes - expected) ** 2 > BY_CHANCE**2 * variance else 0.0
    )


def is_periodic(labels: Codes) -> bool:
    """Whether the first half of the labels comes again, further on."""
    content = labels.astype("<u8").tobytes()
    return content.find(content[: len(content) // 2], 1) >= 0
