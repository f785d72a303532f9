"""The rows for each value of a column, or for each range of its numbers."""

import itertools

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, rows_by_code, sums_by
from reportgen.errors import InputError
from reportgen.formatting import exact
from reportgen.testset import Sample, TestSet

MOST_UNBINNED = 12
MOST_SLICES = 200
BINS = 5
EMPTY = "(empty)"


class Subset(Struct, frozen=True):
    column: str
    value: str
    rows: list[Codes]  # in each sample

    def taken_from(self, samples: list[Sample]) -> list[Sample]:
        return [sample.take(own) for sample, own in zip(samples, self.rows, strict=True)]


def cut(test_set: TestSet) -> list[Subset]:
    slices = []
    for column in test_set.samples[0].attributes:
        names, codes = _slice_codes(column, test_set.samples)
        if (values := len(names) - 1) > MOST_SLICES:  # the last name is for rows with no value
            raise InputError(
                f"--by: the column '{column}' has {values:,} different values, and the limit is {MOST_SLICES}. "
                "Slice by a coarser column."
            )
        by_sample = [rows_by_code(own, len(names)) for own in codes]
        for name, *rows in zip(names, *by_sample, strict=True):
            if all(len(own) for own in rows):
                slices.append(Subset(column, name, rows))
    return slices


def _slice_codes(column: str, samples: list[Sample]) -> tuple[list[str], list[Codes]]:
    attributes = [sample.attributes[column] for sample in samples]
    values, numbers = attributes[0].values, attributes[0].numbers
    if numbers is None:
        return [value or EMPTY for value in values], [attribute.codes for attribute in attributes]
    known = numbers[~np.isnan(numbers)]  # ascending, and the empty value comes last
    firsts = np.arange(len(known))
    if len(known) > MOST_UNBINNED:
        below = np.cumsum(sums_by(attributes[0].codes, samples[0].count, len(numbers))[: len(known)])
        firsts = np.unique(np.append(0, np.searchsorted(below, below[-1] * np.arange(1, BINS) / BINS) + 1))
        firsts = firsts[firsts < len(known)]
    spans = [(known[first], known[after - 1]) for first, after in itertools.pairwise([*firsts, len(known)])]
    slice_of = np.searchsorted(firsts, np.arange(len(numbers)), "right").astype(np.int16) - 1
    slice_of[len(known) :] = len(spans)
    return [*_span_names(spans), EMPTY], [slice_of[attribute.codes] for attribute in attributes]


def _span_names(spans: list[tuple[float, float]]) -> list[str]:
    """Ranges such as "18 to 25", with the fewest digits that keep their ends apart. Whole numbers keep all."""
    ends = {end for span in spans for end in span}
    for digits in range(3, 18):
        text = {end: exact(end if end.is_integer() else float(f"{end:.{digits}g}")) for end in ends}
        if len(set(text.values())) == len(ends):
            break
    return [exact(low) if low == high else f"{text[low]} to {text[high]}" for low, high in spans]
