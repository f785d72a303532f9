"""The steps between versions of a model on one test set: from saved reports, or case by case."""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from reportgen.results.overviews import Step, TrendPoint
from reportgen.results.records import Model, ModelEstimates, Results
from reportgen.statistics import across_reports
from reportgen.statistics.differences import holm
from reportgen.statistics.intervals import Interval

if TYPE_CHECKING:
    from reportgen.evaluation.measurements import Measurements


class Changes(Struct, frozen=True):
    """All the changes that were tested, clear or not."""

    steps: list[Step]  # from each point to the next, oldest first
    drifts: list[Step]  # from the first point to the last of each unbroken line of three or more
    across_sets: list[Step]  # in the deciding metric, where the test set was replaced


class _Reading(Struct, frozen=True):
    """One model's figure on one metric at one point."""

    place: int
    value: float
    interval: Interval
    dof: float
    can_be_tested: bool  # not under leave-one-out


Lines = dict[tuple[str, str, int], list[_Reading]]  # by model, metric, and the number of breaks before


def changes_between_reports(reports: list[Results], points: list[TrendPoint], keys: list[str]) -> Changes:
    """Test the changes from the reports' intervals alone. The first of `keys` is the deciding metric."""
    lines = _lines(reports, points)
    steps = [
        _step(points, *line[:2], *pair) for line, readings in lines.items() for pair in itertools.pairwise(readings)
    ]
    drifts = [
        _step(points, *line[:2], readings[0], readings[-1]) for line, readings in lines.items() if len(readings) > 2
    ]
    across = [
        _step(points, name, key, lines[name, key, stretch - 1][-1], line[0])
        for (name, key, stretch), line in lines.items()
        if key == keys[0] and (name, key, stretch - 1) in lines and points[line[0].place].changed == "test_set"
    ]
    return _adjusted_changes(steps, drifts, across, keys)


def paired_changes(measurements: "Measurements", points: list[TrendPoint], name: str, keys: list[str]) -> Changes:
    """Test the changes case by case. The measured models are the versions of the one called `name`, oldest first."""
    versions = list(measurements.models)

    def step(key: str, start: int, end: int) -> Step:
        values, gap = measurements.values(key), measurements.difference(key, versions[end], versions[start])
        low, high = gap.interval or (gap.value, gap.value)
        before, after = values[versions[start]], values[versions[end]]
        return Step(points[end].tag, name, key, gap.value, low, high, gap.p, gap.p, start, end, before, after)

    lines = {
        key: [place for place, version in enumerate(versions) if version in measurements.values(key)] for key in keys
    }
    steps = [step(key, *pair) for key, places in lines.items() for pair in itertools.pairwise(places)]
    drifts = [step(key, places[0], places[-1]) for key, places in lines.items() if len(places) > 2]
    return _adjusted_changes(steps, drifts, [], keys)


def _lines(reports: list[Results], points: list[TrendPoint]) -> Lines:
    """Return the readings of each model and metric between breaks.

    A line passes over the points that lack its model or its metric.
    """
    lines: Lines = {}
    broken = itertools.accumulate(int(point.changed is not None) for point in points)
    for place, (report, point, stretch) in enumerate(zip(reports, points, broken, strict=True)):
        for model, kept in zip(report.models, point.models, strict=True):
            for key, reading in _readings(report, model, kept, place):
                lines.setdefault((model.name, key, stretch), []).append(reading)
    return lines


def _readings(report: Results, model: Model, kept: ModelEstimates, place: int) -> Iterator[tuple[str, _Reading]]:
    """Yield a reading for each of a model's metrics that has an interval at this point.

    Reports from before degrees of freedom were saved have at most those of their groups.
    """
    max_dof = max(report.groups - 1, 1) if report.groups else math.inf
    for key, estimate in kept.metrics.items():
        if estimate.value is not None and estimate.low is not None and estimate.high is not None:
            yield (
                key,
                _Reading(
                    place,
                    estimate.value,
                    (estimate.low, estimate.high),
                    model.freedom.get(key, max_dof),
                    not report.is_leave_one_out,
                ),
            )


def _step(points: list[TrendPoint], name: str, key: str, old: _Reading, new: _Reading) -> Step:
    """Test the change between two readings from their intervals, with no adjustment yet."""
    change = across_reports.unpaired_change(new.value, new.interval, old.value, old.interval, (new.dof, old.dof))
    assert change.interval
    (low, high), tag = change.interval, points[new.place].tag
    p = change.p if old.can_be_tested and new.can_be_tested else 1.0
    return Step(tag, name, key, change.value, low, high, p, p, old.place, new.place, old.value, new.value)


def _adjusted_changes(steps: list[Step], drifts: list[Step], across_sets: list[Step], keys: list[str]) -> Changes:
    # The two share the chance of a false claim equally, so that a long history's many steps do not drown its drift.
    families = 2 if drifts else 1
    return Changes(_adjusted(steps, keys, families), _adjusted(drifts, keys, families), across_sets)


def _adjusted(steps: list[Step], keys: list[str], families: int) -> list[Step]:
    """Return the steps with Holm's correction: oldest first, and the deciding metric before the others."""
    adjusted = zip(steps, holm([step.p for step in steps]), strict=True)
    steps = [replace(step, p_adjusted=min(p * families, 1.0)) for step, p in adjusted]
    return sorted(steps, key=lambda step: (step.end, keys.index(step.metric)))
