"""The search of the other columns for slices that fail or regress (--find-slices).

One correction for multiple testing, Holm's, covers all that it looks at.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask, sums_by
from reportgen.errors import InputError
from reportgen.evaluation.evaluation import Evaluation
from reportgen.evaluation.slices.leakage import LeakageDetector
from reportgen.evaluation.slices.partition import MAX_SLICES, MIN_CASES, count_groups, slice_codes
from reportgen.evaluation.slices.slice_rates import MIN_SLICE_ROWS, class_strata, sample_index_of, sum_of_others
from reportgen.evaluation.slices.slice_tests import Pair, SliceTester, SliceTestResult
from reportgen.parallel import in_parallel
from reportgen.results.base import SIGNIFICANCE, MistakeKind
from reportgen.results.records import FoundSlice, Search
from reportgen.statistics.differences import holm
from reportgen.statistics.retraining import fold_variance_inflation
from reportgen.testset import Attribute, Sample

MAX_FOUND, MIN_GROUPS = 8, 5
MAX_P_ALONE = 0.01  # the p-value that a slice must keep without the rows of stronger findings


class _Column(Struct, frozen=True):
    """A column that is searched: its slices, each row's slice, and which of them are tested."""

    name: str
    values: list[str]
    codes: Codes
    cases: Floats
    is_candidate: Mask


class _Test(Struct, frozen=True):
    """The result of one test in one slice, with the column and the tester that gave it."""

    column: _Column
    tester: SliceTester
    outcome: SliceTestResult


def search_slices(evaluation: Evaluation, names: list[str], baseline: str | None) -> Search:
    """Search the columns for slices with significantly more mistakes than elsewhere, or than another model makes.

    `names` are the models that have labels, best first.
    """
    if not names:
        raise InputError(
            "--find-slices needs predicted labels, and raw scores give none. Give a cut-off with --threshold."
        )
    subject = next((name for name in names if name != baseline), names[0])
    sample = evaluation.test_set.samples[sample_index_of(subject, evaluation.test_set.samples)]
    assert sample.searchable
    attributes = sample.searchable.columns
    detector = LeakageDetector.of(evaluation.measurements.task, sample)
    size = len(sample.actual)
    named = [slice_codes([attribute], [sample])[1][0] for attribute in sample.attributes.values()]
    prepared = in_parallel(
        lambda name: _candidate_column(name, attributes[name], sample, detector, named), list(attributes), size
    )
    columns = [column for column in prepared if isinstance(column, _Column)]
    skipped: dict[str, list[str]] = {}
    for name, reason in [*sample.searchable.skipped.items(), *zip(attributes, prepared, strict=True)]:
        if isinstance(reason, str):
            skipped.setdefault(reason, []).append(name)

    paired = [name for name in names if any(run.name == name for run in sample.runs)]
    testers = list(_testers(evaluation, sample, _pairs(subject, [] if sample.is_leave_one_out else paired, baseline)))

    def tests_in(column: _Column) -> list[_Test]:
        return [
            _Test(column, tester, result)
            for tester in testers
            for result in tester.results(column.codes, column.is_candidate)
        ]

    tests = [
        test for column_tests in in_parallel(tests_in, columns, size, "Searching the columns") for test in column_tests
    ]
    findings, slices = list(_findings(tests, subject)), sum(int(column.is_candidate.sum()) for column in columns)
    return Search(slices, [column.name for column in columns], skipped, findings[:MAX_FOUND], len(findings) > MAX_FOUND)


def _candidate_column(
    name: str, attribute: Attribute, sample: Sample, detector: LeakageDetector, named: list[Codes]
) -> _Column | str:
    """Return the column as a candidate for the slice search, or the reason why it is not one.

    `named` are the slices of the --by columns.
    """
    values, (codes,) = slice_codes([attribute], [sample])
    cases = sums_by(codes, sample.count, len(values))
    if 2 * cases[cases < MIN_CASES].sum() > cases.sum():
        return "ids or free text"
    is_candidate = np.minimum(cases, sum_of_others(cases)) >= MIN_SLICE_ROWS
    if sample.group is not None:
        is_candidate &= count_groups(codes, len(values), sample.group) >= MIN_GROUPS
    if not is_candidate.any():
        return "too few cases or values" if sample.group is None else "too few cases, groups or values"
    if reason := detector.leak_in(attribute, codes):
        return reason
    if any(detector.determines([by_codes], codes) and detector.determines([codes], by_codes) for by_codes in named):
        return "the same as a column above"
    # The others become one last slice, which is not tested.
    kept = np.sort(np.argsort(-cases * is_candidate, kind="stable")[: min(is_candidate.sum(), MAX_SLICES)])
    places = np.full(len(values), len(kept), np.int16)
    places[kept] = np.arange(len(kept))
    return _Column(
        name, [values[code] for code in kept], places.take(codes), cases[kept], np.arange(len(kept) + 1) < len(kept)
    )


def _pairs(subject: str, names: list[str], baseline: str | None) -> list[Pair]:
    """Return what to test: the subject against itself elsewhere, then each model against the baseline.

    Without a baseline, the subject, which is the leader, is tested against each rival.
    """
    if baseline is None:
        return [(subject, None), *((subject, rival) for rival in names if rival != subject)]
    return [(subject, None), *((name, baseline) for name in names if name != baseline and baseline in names)]


def _testers(evaluation: Evaluation, sample: Sample, pairs: list[Pair]) -> Iterator[SliceTester]:
    """Yield a tester for all mistakes and, between two classes, one each for false negatives and false positives.

    A model that stops finding a rare class makes few more mistakes in all.
    """
    task = evaluation.measurements.task
    models = evaluation.measurements.models
    folds = evaluation.measurements.cross_validation
    labels = {name: models[name].model_runs.labels for pair in pairs for name in pair if name}
    wrong = {name: [task.loss(sample.actual, predicted) for predicted in runs] for name, runs in labels.items()}
    design, inflation = models[pairs[0][0]].truth.design, fold_variance_inflation(folds.folds) if folds else 1.0
    yield SliceTester(task.mistake, slice(None), design, class_strata(task, sample.actual), wrong, pairs, inflation)
    if not task.has_positive_class:
        return
    is_positive = sample.actual == task.positive
    alarms = {name: [predicted == task.positive for predicted in runs] for name, runs in labels.items()}
    kinds: dict[MistakeKind, tuple[Mask, Mapping[str, Sequence[Mask | Floats]]]] = {
        "misses": (is_positive, wrong),
        "false_alarms": (~is_positive, alarms),
    }
    for kind, (among, made) in kinds.items():
        if len(rows := np.flatnonzero(among)):
            made_on_rows = {name: [mistakes[rows] for mistakes in runs] for name, runs in made.items()}
            yield SliceTester(kind, rows, design.take(rows), None, made_on_rows, pairs, inflation)


def _findings(tests: list[_Test], subject: str) -> Iterator[FoundSlice]:
    """Yield the significant slices that do not repeat each other: regressions first, and the strongest first.

    It stops at one more than are shown.
    """

    def rank(item: tuple[_Test, float]) -> tuple[bool, bool, float, float]:
        outcome = item[0].outcome
        return outcome.pair[1] is None, outcome.pair[0] != subject, outcome.p, -outcome.strength

    adjusted = zip(tests, holm([test.outcome.p for test in tests]), strict=True)
    covered: dict[str, Mask] = {}  # the rows of each model's findings so far
    number = 0
    for test, p in sorted((item for item in adjusted if item[1] < SIGNIFICANCE), key=rank):
        column, outcome, (model, against) = test.column, test.outcome, test.outcome.pair
        rows = column.codes == outcome.code
        if model in covered and not _stands_alone(test, rows, covered[model]):
            continue
        covered[model] = rows | covered.get(model, False)
        value, cases = column.values[outcome.code], round(column.cases[outcome.code])
        figures = min(outcome.rate, 1), min(outcome.other_rate, 1), float(p)
        yield FoundSlice(column.name, value, cases, model, against, test.tester.kind, *figures)
        if (number := number + 1) > MAX_FOUND:
            return


def _stands_alone(test: _Test, rows: Mask, covered: Mask) -> bool:
    """Return whether a slice is still significant without the rows of the findings before it.

    A city and its country, or a code and its name, are one finding.
    """
    new_rows = rows & ~covered
    if not new_rows.any() or np.array_equal(new_rows, rows):
        return bool(new_rows.any())
    again = test.tester.results(new_rows.view(np.int8), np.array([False, True]), test.outcome.pair)
    return any(outcome.p < MAX_P_ALONE for outcome in again)
