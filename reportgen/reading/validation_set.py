"""The rows of --tune-on: read as the test files are, and matched to their models."""

import os
from dataclasses import replace
from typing import Any

import msgspec

from reportgen.errors import InputError, setting, suggestion
from reportgen.formatting import counted, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.validation_leakage import shared_cases, shared_groups
from reportgen.reading.formats.sources import Source, is_path, list_sources
from reportgen.reading.opening import open_sources
from reportgen.reading.read import read
from reportgen.reading.vocabulary import column_names
from reportgen.testset import Grouping, Sample, TestSet

REMEDY = "A cut-off chosen on the test cases flatters the model. Give predictions on other cases."


def validation_sources(given: Any, tested: list[Source]) -> list[Source]:
    """Refuses a test file before anything is read."""
    sources = list_sources(given, None)
    test_files = [own for source in tested for own in source.contents if is_path(own) and os.path.isfile(own)]  # noqa: PTH113
    for own in (own for source in sources for own in source.contents if is_path(own) and os.path.isfile(own)):  # noqa: PTH113
        if any(os.path.samefile(own, test_file) for test_file in test_files):  # noqa: PTH121
            raise InputError(f"--tune-on: {os.fspath(own)} is a test file. {REMEDY}")
    return sources


def read_validation(
    sources: list[Source], test_set: TestSet, options: ReadingOptions, absent: str | None
) -> dict[str, Sample]:
    """For each model that has some, its validation rows, with the test set's codes. `absent` is a baseline to skip."""
    if test_set.positive is None:
        held = f"{len(test_set.classes):,}" if test_set.label_sets is None else "several labels to a case"
        raise InputError(f"--tune-on sets a cut-off between two classes, and the truth has {held}.")
    tested = {run.name: sample for sample in test_set.samples for run in sample.runs}
    found: dict[str, Sample] = {}
    for source in (source for source in sources if source.model != absent):
        label = source.origins[0].path
        for name, sample in _by_model(source, _read(source, test_set, options), list(tested)).items():
            if name in found:
                raise InputError(f"--tune-on: {name} is in two validation files. Name each, as in {name}=valid.csv.")
            found[name] = sample
            _check_scores(name, sample, tested[name], label)
            if sign := shared_cases(sample, tested[name], name):
                raise InputError(f"--tune-on: {label} holds test cases: {sign}. {REMEDY}")
            _refuse_shared_groups(sample, tested[name], label)
    return found


def _read(source: Source, test_set: TestSet, options: ReadingOptions) -> Sample:
    """Without the options that are about the test rows alone."""
    assert test_set.positive is not None
    label, positive = source.origins[0].path, test_set.classes[test_set.positive]
    where = tuple(condition for condition in options.where if not _picks_test_rows(*condition))
    missing = options.missing and "drop"  # a row without a score says nothing about any cut-off
    options = replace(options, truth=None, threshold=(), group=None, where=where, missing=missing)
    options = replace(options, by=(), errors_with=(), find_slices=False)
    try:
        own, options = _read_with_group(source, options, test_set.grouping)
        if own.positive is not None and positive in own.classes and own.classes[own.positive] != positive:
            own = read([source], replace(options, positive=positive))  # the rarer class may be the other one here
    except InputError as error:
        raise error.within(
            "--tune-on", "A validation file is read as the test files are, and needs its own column of actual labels."
        ) from None
    if set(own.classes) != set(test_set.classes):
        raise InputError(
            f"--tune-on: the classes of {label} are {quoted(own.classes)}, and those of the test set are "
            f"{quoted(test_set.classes)}. Give them the same names with --label-map."
        )
    if len(own.samples) > 1:
        raise InputError(f"--tune-on: {label} holds several count tables. Give each model a file of its own.")
    (sample,) = own.samples
    return sample if own.classes == test_set.classes else msgspec.structs.replace(sample, actual=1 - sample.actual)


def _read_with_group(
    source: Source, options: ReadingOptions, grouping: Grouping | None
) -> tuple[TestSet, ReadingOptions]:
    """Read the test set's group column too, where the file has it. Return the options that served as well."""
    tables = (table for opened in open_sources([source], options, None) for table in opened.tables) if grouping else ()
    if grouping and any(table.find(grouping.column) is not None for table in tables):
        grouped = replace(options, group=grouping.column)
        try:
            return read([source], grouped), grouped
        except InputError:
            if not grouping.is_default:  # which, for one, may have blanks
                raise
    return read([source], options), options


def _refuse_shared_groups(validation: Sample, test: Sample, label: str) -> None:
    if test.grouping and (shared := shared_groups(validation, test)):
        way_out = "pass --pool" if test.grouping.is_default else "give them other values"
        raise InputError(
            f"--tune-on: {label} shares {counted(shared, 'value')} of '{test.grouping.column}' with the test set. A "
            f"cut-off chosen on the same groups flatters the model. Split the cases by group. If they are other "
            f"groups, {way_out}."
        )


def _picks_test_rows(column: str, sign: str, value: str) -> bool:
    wanted = [column_names.TEST] if sign == "=" else [column_names.TRAINING, column_names.VALIDATION]
    return column_names.split_of(value) in wanted or column_names.test_flag(column) is not None


def _by_model(source: Source, sample: Sample, tested: list[str]) -> dict[str, Sample]:
    """A file of several models serves the one that it is named for, or else each of its own that was tested."""
    runs = {model.name: model.runs for model in sample.entrants}
    if list(runs) == [source.model] and source.model not in tested and len(tested) == 1:
        runs = {tested[0]: runs[source.model]}
    elif source.model in tested and (source.model in runs or len(runs) == 1):
        runs = {source.model: runs.get(source.model, sample.runs)}
    elif source.model in tested:
        raise InputError(
            f"--tune-on: {source.origins[0].path} holds the models {quoted(runs)}, and not '{source.model}'."
        )
    else:  # models of one name in several files have their file's name in front
        runs = {name if name in tested else f"{source.model} {name}": own for name, own in runs.items()}
    if not runs.keys() & tested:
        raise InputError(
            f"--tune-on: no tested model is called {quoted([model.name for model in sample.entrants], last='or')}."
            f"{suggestion(source.model, tested)} The models are {quoted(tested, 12)}; say which this is, as in "
            f"{setting('--tune-on', f'{tested[0]}=valid.csv')}."
        )
    return {name: msgspec.structs.replace(sample, runs=own) for name, own in runs.items() if name in tested}


def _check_scores(name: str, validation: Sample, test: Sample, label: str) -> None:
    runs = [run for run in test.runs if run.name == name]
    for own, where in ((runs, "on the test cases"), (validation.runs, f"in {label}")):
        if lacking := next((run for run in own if run.scores is None), None):
            raise InputError(
                f"--tune-on: a cut-off needs scores, and {name} has none {where}: {lacking.no_scores_reason}."
            )
    if len({run.is_probability for run in (*runs, *validation.runs)}) > 1:
        raise InputError(
            f"--tune-on: the scores of {name} are probabilities in only one of {label} and its test file, so a cut-off "
            "would not carry over. Save both on one scale; if they already are, pass --raw-scores."
        )
