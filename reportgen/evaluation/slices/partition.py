"""The division of rows into slices: by a column's values, by ranges of its numbers or by periods of its dates.

Rare values are never named, and the ends of ranges are round, so that no slice gives away one case's value.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, code_group_pairs, rows_by_code, sums_by
from reportgen.errors import InputError
from reportgen.formatting import exact
from reportgen.results.records import RARE, WITH_RARE
from reportgen.testset import Attribute, Sample, TestSet

MIN_CASES = 5  # that a report may name, or give figures for
MAX_UNBINNED = 12
MAX_BINS = 5
MAX_EDGE_SHIFT = 0.01  # the share of the cases by which an edge may move to be round
MIN_NAMEABLE_SHARE = 0.8  # of the cases must lie in periods that can be named
FIRST_MONDAY = 4  # in days from 1970

MAX_SLICES = 200
MIN_GROUPS = 2  # a slice of one group may be one person
EMPTY, WITHHELD = "(empty)", "(too rare to show)"


class Bins(NamedTuple):
    """The ranges that a column's numbers or dates are put into, with their names."""

    edges: Floats  # where each but the first begins
    names: list[str]


def bin_numbers(values: Floats, cases: Floats) -> Bins:
    """Return a bin for each of a few numbers, or for many up to five quantile ranges with round edges.

    `values` are distinct and ascending, and `cases` says how many hold each.
    """
    if len(values) <= MAX_UNBINNED:
        return Bins(values[1:], [exact(value + 0) for value in values])
    below = np.append(0, np.cumsum(cases))  # each value
    total = below[-1]
    bins, leeway = min(MAX_BINS, max(int(total) // (2 * MIN_CASES), 2)), max(MIN_CASES, MAX_EDGE_SHIFT * total)
    edges, firsts = list[float](), [0]
    for share in np.arange(1, bins) / bins:
        first = min(int(np.searchsorted(below, total * share)), len(values) - 1)
        low = max(int(np.searchsorted(below, below[first] - leeway, "right")) - 1, 0)
        high = min(int(np.searchsorted(below, below[first] + leeway)) - 1, len(values) - 1)
        edge = _roundest(float(values[low]), float(values[high]), float(values[first]))
        first = int(np.searchsorted(values, edge))
        if min(below[first] - below[firsts[-1]], total - below[first]) >= MIN_CASES:
            edges.append(edge)
            firsts.append(first)
    are_whole = bool((values == np.floor(values)).all())
    spans = zip(itertools.pairwise([None, *edges, None]), itertools.pairwise([*firsts, len(values)]), strict=True)
    names = [exact(values[a] + 0) if b - a == 1 else _range_name(*ends, are_whole) for ends, (a, b) in spans]
    return Bins(np.array(edges), names)


def _roundest(low: float, high: float, near: float) -> float:
    """Return the number with the fewest digits above `low` and up to `high`; of several, the nearest to `near`."""
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 16, -300), -1):
        middle = round(near / 10.0**power)
        options = [float(f"{middle + step}e{power}") for step in (0, 1, -1)]
        if fitting := [option for option in options if low < option <= high]:
            return fitting[0]
    return high


def _range_name(start: float | None, end: float | None, are_whole: bool) -> str:
    if end is None:
        return "any number" if start is None else f"{exact(start)} or more"
    if start is None:
        return f"under {exact(end)}"
    return f"{exact(start)} to {exact(end - 1)}" if are_whole else f"{exact(start)} to under {exact(end)}"


class _Period(Struct, frozen=True):
    """A calendar unit that dates can be binned by, such as a week or a quarter."""

    unit: str  # NumPy's
    length: int
    max_count: int
    name: Callable[[str], str]  # from its first day
    shift: int = 0

    def starts(self, days: Floats) -> Floats:
        """Return the first day of the period that each day lies in, as days from 1970."""
        units = days.astype(np.int64).astype("M8[D]").astype(f"M8[{self.unit}]").astype(np.int64)
        firsts = units - (units - self.shift) % self.length
        return firsts.astype(f"M8[{self.unit}]").astype("M8[D]").astype(np.float64)


PERIODS = (
    _Period("D", 1, MAX_UNBINNED, str),
    _Period("D", 7, 16, "week of {}".format, FIRST_MONDAY),
    _Period("M", 1, 24, lambda day: day[:-3]),
    _Period("M", 3, 24, lambda day: f"{day[:-6]}-Q{int(day[-5:-3]) // 3 + 1}"),
    _Period("Y", 1, 24, lambda day: day[:-6]),
    _Period("Y", 10, 24, lambda day: f"{day[:-6]}s"),
)


def bin_dates(days: Floats, cases: Floats) -> Bins:
    """Return bins of the shortest calendar periods of which there are few enough, and which hold enough cases."""
    for period in PERIODS:
        starts, places = np.unique(period.starts(days), return_inverse=True)
        sizes = sums_by(places, cases, 0)
        if len(starts) <= period.max_count and sizes[sizes >= MIN_CASES].sum() >= MIN_NAMEABLE_SHARE * sizes.sum():
            break
    return Bins(starts[1:], [period.name(str(day)) for day in starts.astype(np.int64).astype("M8[D]")])


class SliceRows(Struct, frozen=True):
    """The rows of one slice, with the column and value that name it."""

    column: str
    value: str
    rows: list[Codes]  # in each sample

    @property
    def is_withheld(self) -> bool:
        """Whether this holds the values that are too rare to show.

        Its rows are shown within another slice. Only the gate's limits look at them alone.
        """
        return self.value == WITHHELD

    def taken_from(self, samples: list[Sample]) -> list[Sample]:
        """Return each sample with only the rows of this slice."""
        return [_ungrouped_if_one_person(sample.take(rows)) for sample, rows in zip(samples, self.rows, strict=True)]


def _has_named_groups(sample: Sample) -> bool:
    """Return whether the sample's groups were named with --group, and not taken by default.

    Only --group keeps a slice of one group from being shown. A default must not take away what --by asks for.
    """
    return bool(sample.grouping and not sample.grouping.is_default)


def _ungrouped_if_one_person(sample: Sample) -> Sample:
    """Drop the default grouping from a slice that holds only one group.

    The figures of such a slice are about that person, whose rows are then the evidence.
    """
    is_one_person = sample.group is not None and not _has_named_groups(sample) and not np.diff(sample.group).any()
    return replace(sample, group=None, grouping=None) if is_one_person else sample


def cut_into_slices(test_set: TestSet, is_shown: bool = True) -> list[SliceRows]:
    """Return the slices of every column of --by, with rare values pooled.

    A column is refused only for the rows that the report shows, and not for those of the gate's worst cases.
    """
    samples, slices = test_set.samples, []
    for column in samples[0].attributes:
        names, codes = slice_codes([sample.attributes[column] for sample in samples], samples)
        cases = sums_by(codes[0], samples[0].count, len(names))
        is_named = _can_be_shown(codes, len(names), samples)
        if is_shown:
            _check_column(column, cases, is_named, samples[0])
        slices += _with_rare_pooled(column, names, codes, is_named, samples)
    return slices


def shown_slices(parts: list[SliceRows]) -> list[SliceRows]:
    """Return the slices that a report may show."""
    return [part for part in parts if not part.is_withheld]


def codes_by_column(parts: list[SliceRows], sample: int, rows: int) -> Iterator[tuple[list[SliceRows], Codes]]:
    """Yield each column's shown slices, and each row's index among them."""
    for _, together in itertools.groupby(shown_slices(parts), lambda part: part.column):
        slices, codes = list(together), np.zeros(rows, np.intp)
        for place, part in enumerate(slices):
            codes[part.rows[sample]] = place
        yield slices, codes


def _check_column(column: str, cases: Floats, is_named: Mask, sample: Sample) -> None:
    """Refuse a column whose values are mostly too rare to name, or too many."""
    if 2 * cases[is_named].sum() < cases.sum():
        rare = f"fewer than {MIN_CASES} cases{', or just one --group,' if _has_named_groups(sample) else ''}"
        raise InputError(
            f"Slices: most cases have a value of '{column}' that {rare} hold. Such slices could point to people, so a "
            "report does not name them. Slice by a coarser column, or list single cases with --errors."
        )
    if (values := np.count_nonzero(is_named[:-1])) > MAX_SLICES:  # the last is for rows with no value
        raise InputError(
            f"Slices: the column '{column}' has {values:,} different values, and the limit is {MAX_SLICES}. "
            "Slice by a coarser column."
        )


def _with_rare_pooled(
    column: str, names: list[str], codes: list[Codes], is_named: Mask, samples: list[Sample]
) -> list[SliceRows]:
    """Return a column's slices, with its rare values in one of their own or, if too few, within the smallest."""
    named = np.flatnonzero(is_named)
    places = np.where(is_named, np.cumsum(is_named) - 1, len(named))
    *rows, rare = map(
        list, zip(*(rows_by_code(places[sample_codes], len(named) + 1) for sample_codes in codes), strict=True)
    )
    slices = [SliceRows(column, names[code], slice_rows) for code, slice_rows in zip(named, rows, strict=True)]
    if not any(map(len, rare)):
        return slices
    if _can_be_shown([is_named[sample_codes].astype(np.int8) for sample_codes in codes], 2, samples)[0]:
        return [*slices, SliceRows(column, RARE, rare)]
    if slices:  # left out, their results would be the totals minus the other slices
        place = min(range(len(slices)), key=lambda place: len(slices[place].rows[0]))
        together = [
            np.union1d(slice_rows, rare_rows) for slice_rows, rare_rows in zip(slices[place].rows, rare, strict=True)
        ]
        slices[place] = SliceRows(column, slices[place].value + WITH_RARE, together)
    return [*slices, SliceRows(column, WITHHELD, rare)] if all(map(len, rare)) else slices


def _can_be_shown(codes: list[Codes], size: int, samples: list[Sample]) -> Mask:
    """Return which slices have enough cases, and enough named groups, in every sample."""
    is_enough = np.ones(size, np.bool_)
    for sample_codes, sample in zip(codes, samples, strict=True):
        is_enough &= sums_by(sample_codes, sample.count, size) >= MIN_CASES
        if sample.group is not None and _has_named_groups(sample):
            is_enough &= count_groups(sample_codes, size, sample.group) >= MIN_GROUPS
    return is_enough


def count_groups(codes: Codes, size: int, group: Codes) -> Floats:
    """Count the distinct groups in each slice."""
    return sums_by(code_group_pairs(codes, size, group)[1], None, size)


def slice_codes(attributes: list[Attribute], samples: list[Sample]) -> tuple[list[str], list[Codes]]:
    """Return the slices' names, the empty one last, and in each sample the slice of each row."""
    if attributes[0].factors:
        return _crossed_slice_codes(attributes, samples)
    numbers = attributes[0].numbers
    if numbers is None:
        return [value or EMPTY for value in attributes[0].values], [attribute.codes for attribute in attributes]
    values, cases = _value_counts(numbers, attributes, samples)
    edges, names = (bin_dates if attributes[0].is_date else bin_numbers)(values, cases)
    slice_of = np.zeros(len(numbers), np.int16)
    for edge in edges:  # there are few, so this is faster than a search
        slice_of += numbers >= edge
    slice_of[np.isnan(numbers)] = len(names)
    return [*names, EMPTY], [slice_of.take(attribute.codes) for attribute in attributes]


def _crossed_slice_codes(attributes: list[Attribute], samples: list[Sample]) -> tuple[list[str], list[Codes]]:
    """Return `slice_codes` for crossed columns: each is cut as if alone, and each combination held is a slice."""
    combinations: list[tuple[str, ...]] = [()]
    codes = [np.zeros(len(attribute.codes), np.int64) for attribute in attributes]
    for factors in zip(*(attribute.factors for attribute in attributes), strict=True):
        pairs = zip(factors, attributes, strict=True)
        names, inner = slice_codes([replace(factor, codes=factor.codes[rows.codes]) for factor, rows in pairs], samples)
        codes = [outer * len(names) + inner_codes for outer, inner_codes in zip(codes, inner, strict=True)]
        held = np.unique(np.concatenate(codes))
        combinations = [(*combinations[code // len(names)], names[code % len(names)]) for code in held.tolist()]
        codes = [np.searchsorted(held, sample_codes) for sample_codes in codes]
    return [*map(" × ".join, combinations), EMPTY], list(codes)


def _value_counts(numbers: Floats, attributes: list[Attribute], samples: list[Sample]) -> tuple[Floats, Floats]:
    """Return the numbers that some case holds, ascending, and how many cases hold each."""
    if len(samples) == 1 and samples[0].count is None and len(numbers) > len(samples[0].actual):  # a plain sort serves
        values, counts = np.unique(numbers[attributes[0].codes], return_counts=True)
        known = np.searchsorted(values, np.nan)
        return values[:known], counts[:known].astype(np.float64)
    pairs = zip(attributes, samples, strict=True)
    cases = np.sum([sums_by(attribute.codes, sample.count, len(numbers)) for attribute, sample in pairs], axis=0)
    is_held = (cases > 0) & ~np.isnan(numbers)
    values, places = np.unique(numbers[is_held], return_inverse=True)
    return values, sums_by(places, cases[is_held], len(values))
