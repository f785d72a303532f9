"""Reads the validation set of --tune-on as the test files are read, and matches it to the tested models."""

import os
from dataclasses import replace
from typing import Any

import msgspec

from reportgen.errors import InputError, did_you_mean, option_with_value
from reportgen.formatting import counted, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.checks.validation_leakage import count_shared_groups, leakage_evidence
from reportgen.reading.formats.sources import Source, is_path, list_sources
from reportgen.reading.opening import open_sources
from reportgen.reading.read import read
from reportgen.reading.vocabulary import column_names
from reportgen.testset import Grouping, Sample, TestSet

LEAKAGE_REMEDY = "A cut-off chosen on the test cases flatters the model. Give predictions on other cases."


def validation_sources(given: Any, tested: list[Source]) -> list[Source]:
    """Return the sources of --tune-on, refusing a test file among them before anything is read."""
    sources = list_sources(given, None)
    test_files = [path for source in tested for path in source.contents if is_path(path) and os.path.isfile(path)]  # noqa: PTH113
    for path in (path for source in sources for path in source.contents if is_path(path) and os.path.isfile(path)):  # noqa: PTH113
        if any(os.path.samefile(path, test_file) for test_file in test_files):  # noqa: PTH121
            raise InputError(f"--tune-on: {os.fspath(path)} is a test file. {LEAKAGE_REMEDY}")
    return sources


def read_validation(
    sources: list[Source], test_set: TestSet, options: ReadingOptions, absent: str | None
) -> dict[str, Sample]:
    """Return the validation sample of each model that has one, with the test set's class codes.

    Data leakage from the test set is refused. `absent` names a baseline to skip.
    """
    if test_set.positive is None:
        held = f"{len(test_set.classes):,}" if test_set.label_sets is None else "several labels to a case"
        raise InputError(f"--tune-on sets a cut-off between two classes, and the truth has {held}.")
    tested = {run.name: sample for sample in test_set.samples for run in sample.runs}
    samples: dict[str, Sample] = {}
    for source in (source for source in sources if source.model != absent):
        label = source.origins[0].path
        for name, sample in _samples_by_model(source, _read_sample(source, test_set, options), list(tested)).items():
            if name in samples:
                raise InputError(f"--tune-on: {name} is in two validation files. Name each, as in {name}=valid.csv.")
            samples[name] = sample
            _check_scores(name, sample, tested[name], label)
            if evidence := leakage_evidence(sample, tested[name], name):
                raise InputError(f"--tune-on: {label} holds test cases: {evidence}. {LEAKAGE_REMEDY}")
            _refuse_shared_groups(sample, tested[name], label)
    return samples


def _read_sample(source: Source, test_set: TestSet, options: ReadingOptions) -> Sample:
    """Read one validation source, without the options that are about the test rows alone."""
    assert test_set.positive is not None
    label, positive = source.origins[0].path, test_set.classes[test_set.positive]
    where = tuple(condition for condition in options.where if not _picks_test_rows(*condition))
    missing = options.missing and "drop"  # a row without a score says nothing about any cut-off
    options = replace(options, truth=None, threshold=(), group=None, where=where, missing=missing)
    options = replace(options, by=(), fact=(), errors_with=(), examples=None, find_slices=False)
    if any(given.keyword == "weight" for given in options.given_columns):
        raise InputError("--tune-on: the validation cases need weights too. Make --weight a column of both sets.")
    options = replace(options, given_columns=())
    try:
        validation, options = _read_with_group(source, options, test_set.grouping)
        if (
            validation.positive is not None
            and positive in validation.classes
            and validation.classes[validation.positive] != positive
        ):
            validation = read(
                [source], replace(options, positive=positive)
            )  # the rarer class may be the other one here
    except InputError as error:
        raise error.while_following(
            "--tune-on", "A validation file is read as the test files are, and needs its own column of actual labels."
        ) from None
    if set(validation.classes) != set(test_set.classes):
        raise InputError(
            f"--tune-on: the classes of {label} are {quoted(validation.classes)}, and those of the test set are "
            f"{quoted(test_set.classes)}. Give them the same names with --label-map."
        )
    if len(validation.samples) > 1:
        raise InputError(f"--tune-on: {label} holds several count tables. Give each model a file of its own.")
    (sample,) = validation.samples
    return (
        sample if validation.classes == test_set.classes else msgspec.structs.replace(sample, actual=1 - sample.actual)
    )


def _read_with_group(
    source: Source, options: ReadingOptions, grouping: Grouping | None
) -> tuple[TestSet, ReadingOptions]:
    """Read the source, with the test set's group column if it has that, and return the options used as well."""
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
    if test.grouping and (shared := count_shared_groups(validation, test)):
        way_out = "pass --pool" if test.grouping.is_default else "give them other values"
        raise InputError(
            f"--tune-on: {label} shares {counted(shared, 'value')} of '{test.grouping.column}' with the test set. A "
            f"cut-off chosen on the same groups flatters the model. Split the cases by group. If they are other "
            f"groups, {way_out}."
        )


def _picks_test_rows(column: str, sign: str, value: str) -> bool:
    """Return whether a condition of --where selects the test split, as `split=test` does."""
    wanted = [column_names.TEST] if sign == "=" else [column_names.TRAINING, column_names.VALIDATION]
    return column_names.split_of(value) in wanted or column_names.flag_of_test_rows(column) is not None


def _samples_by_model(source: Source, sample: Sample, tested: list[str]) -> dict[str, Sample]:
    """Return the validation sample of each tested model that the source serves.

    A file of several models serves the one that it is named for, or else each of its own that was tested.
    """
    runs = {model.name: model.runs for model in sample.models}
    if list(runs) == [source.model] and source.model not in tested and len(tested) == 1:
        runs = {tested[0]: runs[source.model]}
    elif source.model in tested and (source.model in runs or len(runs) == 1):
        runs = {source.model: runs.get(source.model, sample.runs)}
    elif source.model in tested:
        raise InputError(
            f"--tune-on: {source.origins[0].path} holds the models {quoted(runs)}, and not '{source.model}'."
        )
    else:  # models of one name in several files have their file's name in front
        runs = {name if name in tested else f"{source.model} {name}": model_runs for name, model_runs in runs.items()}
    if not runs.keys() & tested:
        raise InputError(
            f"--tune-on: no tested model is called {quoted([model.name for model in sample.models], last='or')}."
            f"{did_you_mean(source.model, tested)} The models are {quoted(tested, 12)}; say which this is, as in "
            f"{option_with_value('--tune-on', f'{tested[0]}=valid.csv')}."
        )
    return {
        name: msgspec.structs.replace(sample, runs=model_runs) for name, model_runs in runs.items() if name in tested
    }


def _check_scores(name: str, validation: Sample, test: Sample, label: str) -> None:
    """Refuse a model that lacks scores in either sample, or whose scores are probabilities in only one."""
    runs = [run for run in test.runs if run.name == name]
    for sample_runs, where in ((runs, "on the test cases"), (validation.runs, f"in {label}")):
        if lacking := next((run for run in sample_runs if run.scores is None), None):
            raise InputError(
                f"--tune-on: a cut-off needs scores, and {name} has none {where}: {lacking.no_scores_reason}."
            )
    if len({run.is_probability for run in (*runs, *validation.runs)}) > 1:
        raise InputError(
            f"--tune-on: the scores of {name} are probabilities in only one of {label} and its test file, so a cut-off "
            "would not carry over. Save both on one scale; if they already are, pass --raw-scores."
        )
