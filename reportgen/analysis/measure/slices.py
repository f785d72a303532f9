"""The rows for each value of a column, range of its numbers or period of its dates. Rare values are never named."""

import itertools
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.measure import bins
from reportgen.analysis.measure.bins import FEWEST_CASES
from reportgen.arrays import Codes, Floats, Mask, rows_by_code, sums_by, within_groups
from reportgen.errors import InputError
from reportgen.results.records import RARE, WITH_RARE
from reportgen.testset import Attribute, Sample, TestSet

MOST_SLICES = 200
FEWEST_GROUPS = 2  # a slice of one group may be one person
EMPTY, WITHHELD = "(empty)", "(too rare to show)"


class Subset(Struct, frozen=True):
    column: str
    value: str
    rows: list[Codes]  # in each sample

    @property
    def is_withheld(self) -> bool:
        """Its rows are shown within another slice. Only the gate's limits look at them alone."""
        return self.value == WITHHELD

    def taken_from(self, samples: list[Sample]) -> list[Sample]:
        return [_ungrouped_if_one_person(sample.take(own)) for sample, own in zip(samples, self.rows, strict=True)]


def _has_named_groups(sample: Sample) -> bool:
    """Only --group keeps a slice of one group from being shown. A default must not take away what --by asks for."""
    return bool(sample.grouping and not sample.grouping.is_default)


def _ungrouped_if_one_person(sample: Sample) -> Sample:
    """The figures of such a slice are about that person, whose rows are then the evidence."""
    is_one_person = sample.group is not None and not _has_named_groups(sample) and not np.diff(sample.group).any()
    return replace(sample, group=None, grouping=None) if is_one_person else sample


def cut(test_set: TestSet, is_shown: bool = True) -> list[Subset]:
    """A column is refused only for the rows that the report shows, and not for those of the gate's worst cases."""
    samples, slices = test_set.samples, []
    for column in samples[0].attributes:
        names, codes = slice_codes([sample.attributes[column] for sample in samples], samples)
        cases = sums_by(codes[0], samples[0].count, len(names))
        is_named = _can_be_shown(codes, len(names), samples)
        if is_shown:
            _check(column, cases, is_named, samples[0])
        slices += _pooled(column, names, codes, is_named, samples)
    return slices


def shown(parts: list[Subset]) -> list[Subset]:
    return [part for part in parts if not part.is_withheld]


def codes_by_column(parts: list[Subset], sample: int, rows: int) -> Iterator[tuple[list[Subset], Codes]]:
    """Each column's shown slices, and each row's place among them."""
    for _, together in itertools.groupby(shown(parts), lambda part: part.column):
        own, codes = list(together), np.zeros(rows, np.intp)
        for place, part in enumerate(own):
            codes[part.rows[sample]] = place
        yield own, codes


def _check(column: str, cases: Floats, is_named: Mask, sample: Sample) -> None:
    if 2 * cases[is_named].sum() < cases.sum():
        rare = f"fewer than {FEWEST_CASES} cases{', or just one --group,' if _has_named_groups(sample) else ''}"
        raise InputError(
            f"Slices: most cases have a value of '{column}' that {rare} hold. Such slices could point to people, so a "
            "report does not name them. Slice by a coarser column, or list single cases with --errors."
        )
    if (values := np.count_nonzero(is_named[:-1])) > MOST_SLICES:  # the last is for rows with no value
        raise InputError(
            f"Slices: the column '{column}' has {values:,} different values, and the limit is {MOST_SLICES}. "
            "Slice by a coarser column."
        )


def _pooled(column: str, names: list[str], codes: list[Codes], is_named: Mask, samples: list[Sample]) -> list[Subset]:
    named = np.flatnonzero(is_named)
    places = np.where(is_named, np.cumsum(is_named) - 1, len(named))
    *rows, rare = map(list, zip(*(rows_by_code(places[own], len(named) + 1) for own in codes), strict=True))
    slices = [Subset(column, names[code], own) for code, own in zip(named, rows, strict=True)]
    if not any(map(len, rare)):
        return slices
    if _can_be_shown([is_named[own].astype(np.int8) for own in codes], 2, samples)[0]:
        return [*slices, Subset(column, RARE, rare)]
    if slices:  # left out, their results would be the totals minus the other slices
        place = min(range(len(slices)), key=lambda place: len(slices[place].rows[0]))
        together = [np.union1d(own, more) for own, more in zip(slices[place].rows, rare, strict=True)]
        slices[place] = Subset(column, slices[place].value + WITH_RARE, together)
    return [*slices, Subset(column, WITHHELD, rare)] if all(map(len, rare)) else slices


def _can_be_shown(codes: list[Codes], size: int, samples: list[Sample]) -> Mask:
    is_enough = np.ones(size, np.bool_)
    for own, sample in zip(codes, samples, strict=True):
        is_enough &= sums_by(own, sample.count, size) >= FEWEST_CASES
        if sample.group is not None and _has_named_groups(sample):
            is_enough &= groups_in(own, size, sample.group) >= FEWEST_GROUPS
    return is_enough


def groups_in(codes: Codes, size: int, group: Codes) -> Floats:
    return sums_by(within_groups(codes, size, group)[1], None, size)


def slice_codes(attributes: list[Attribute], samples: list[Sample]) -> tuple[list[str], list[Codes]]:
    """The slices' names, the empty one last, and in each sample the slice of each row."""
    numbers = attributes[0].numbers
    if numbers is None:
        return [value or EMPTY for value in attributes[0].values], [attribute.codes for attribute in attributes]
    values, cases = _tally(numbers, attributes, samples)
    edges, names = (bins.of_dates if attributes[0].is_date else bins.of_numbers)(values, cases)
    slice_of = np.zeros(len(numbers), np.int16)
    for edge in edges:  # there are few, so this is faster than a search
        slice_of += numbers >= edge
    slice_of[np.isnan(numbers)] = len(names)
    return [*names, EMPTY], [slice_of.take(attribute.codes) for attribute in attributes]


def _tally(numbers: Floats, attributes: list[Attribute], samples: list[Sample]) -> tuple[Floats, Floats]:
    """The numbers that some case holds, ascending, and how many cases hold each."""
    if len(samples) == 1 and samples[0].count is None and len(numbers) > len(samples[0].actual):  # a plain sort serves
        values, counts = np.unique(numbers[attributes[0].codes], return_counts=True)
        known = np.searchsorted(values, np.nan)
        return values[:known], counts[:known].astype(np.float64)
    pairs = zip(attributes, samples, strict=True)
    cases = np.sum([sums_by(own.codes, sample.count, len(numbers)) for own, sample in pairs], axis=0)
    is_held = (cases > 0) & ~np.isnan(numbers)
    values, places = np.unique(numbers[is_held], return_inverse=True)
    return values, sums_by(places, cases[is_held], len(values))
