"""Results for each value of a column, and where the leader loses."""

import itertools
from collections.abc import Iterator

import numpy as np

from reportgen.analysis.measure.evaluation import Measurements, measure
from reportgen.arrays import Codes, sums_by
from reportgen.errors import InputError
from reportgen.formatting import exact
from reportgen.metrics.catalogue import Metric
from reportgen.parallel import in_parallel
from reportgen.results.records import SIGNIFICANCE, Slice, SliceModel
from reportgen.statistics.differences import holm
from reportgen.testset import Sample, TestSet

MOST_UNBINNED = 12
MOST_SLICES = 200
BINS = 5
EMPTY = "(empty)"


def cut(test_set: TestSet) -> list[tuple[str, str, list[Codes]]]:
    """Each slice's column, its value and its rows in every sample."""
    slices = []
    for column in test_set.samples[0].attributes:
        names, codes = _slice_codes(column, test_set.samples)
        if len(names) > MOST_SLICES:
            raise InputError(
                f"--by {column}: the column has {len(names):,} different values, and the limit is {MOST_SLICES}. "
                "Slice by a coarser column."
            )
        by_sample = [_rows_by_code(own, len(names)) for own in codes]
        for name, *rows in zip(names, *by_sample, strict=True):
            if all(len(own) for own in rows):
                slices.append((column, name, rows))
    return slices


def measure_slices(
    slices: list[tuple[str, str, list[Codes]]], test_set: TestSet, metrics: dict[str, Metric], key: str, leader: str
) -> list[Slice]:
    def of_rows(rows: list[Codes]) -> tuple[int, list[SliceModel], dict[str, tuple[float, bool]]]:
        samples = [sample.take(own) for sample, own in zip(test_set.samples, rows, strict=True)]
        measurements = measure(test_set, samples, metrics, in_depth=False)
        models = [SliceModel(name, model.estimates) for name, model in measurements.models.items()]
        return measurements.cells.design.rows, models, dict(_challenges(measurements, key, leader))

    measured = in_parallel(of_rows, [rows for _, _, rows in slices], len(test_set.samples[0].actual))
    adjusted = iter(holm([p for _, _, tests in measured for p, _ in tests.values()]))
    return [
        Slice(
            column,
            value,
            size,
            models,
            [n for n, (_, ahead) in tests.items() if next(adjusted) < SIGNIFICANCE and ahead],
        )
        for (column, value, _), (size, models, tests) in zip(slices, measured, strict=True)
    ]


def _challenges(measurements: Measurements, key: str, leader: str) -> Iterator[tuple[str, tuple[float, bool]]]:
    """For each rival, the p-value of its difference from the leader and whether it is ahead."""
    judged = measurements.values(key)
    for rival in judged if leader in judged else []:
        if rival != leader:
            difference = measurements.difference(key, rival, leader)
            yield rival, (difference.p, difference.value * measurements.metrics[key].sign > 0)


def _rows_by_code(codes: Codes, size: int) -> list[Codes]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=size))[:-1])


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
