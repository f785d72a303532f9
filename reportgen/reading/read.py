"""The whole of reading, in order: open, find roles, load, settle the classes, join."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes
from reportgen.errors import InputError
from reportgen.formatting import quoted
from reportgen.options import ReadingOptions
from reportgen.reading import account
from reportgen.reading.columns.guessing import find_roles, other_label_columns
from reportgen.reading.labels.classes import Classes
from reportgen.reading.opening import open_table
from reportgen.reading.rows import gaps, predictions
from reportgen.reading.rows.joining import Join, is_sorted, join
from reportgen.reading.rows.parts import Answers, Part, load, model_parts, truth_part
from reportgen.reading.rows.shared_columns import Extras, merged
from reportgen.reading.tables.sources import Source, check_model_count, origin_of
from reportgen.testset import Attribute, Prediction, Sample, TestSet

FEWEST_ROWS_TO_DOUBT = 30


def read(sources: list[Source], options: ReadingOptions) -> TestSet:
    test_set = _assemble(sources, options)
    pa.default_memory_pool().release_unused()  # or Arrow keeps it all through the analysis
    return test_set


def _assemble(sources: list[Source], options: ReadingOptions) -> TestSet:
    parts, classes = _read_parts(sources, options)
    answers = [model for part in parts for model in part.answers]
    thresholds = predictions.thresholds_by_model([model.name for model in answers], options)
    has_truth_file = options.truth is not None
    # Count tables do not say which cases are the same, unless an id does.
    is_paired = not options.count or bool(options.id) or has_truth_file
    joins = [join(group, has_truth_file) for group in ([parts] if is_paired else [[part] for part in parts])]

    extras = Extras(parts)
    attributes = {name: extras.attributes(joins, name) for name in options.by}
    bare = [
        _bare_sample(joined, extras, {name: own[i] for name, own in attributes.items()}, options)
        for i, joined in enumerate(joins)
    ]
    sizes = [_class_sizes(sample, classes) for sample in bare]
    for joined, own in zip(joins, sizes, strict=True):
        if own != sizes[0]:
            raise InputError(
                f"{joined.parts[0].label} does not count as many cases of each class as {parts[0].label}, so they hold "
                "different test sets. Check that the actual and predicted columns are not swapped."
            )
    positive, why = predictions.choose_positive(classes, answers, sizes[0], options)

    notes = list(account.unused_columns(parts))
    samples = []
    for joined, sample in zip(joins, bare, strict=True):
        owners, models = [], []
        for index, part in enumerate(joined.parts):
            for model in part.answers:
                prediction = predictions.to_prediction(model, classes, positive, thresholds.get(model.name))
                models.append(prediction.rearranged(partial(joined.aligned, index)))
                owners.append(index)
                _refuse_answers_as_truth(part, model, models[-1], sample.actual)
        samples.append(_without_gaps(replace(sample, models=models), joined, owners, classes, options, notes))
        if len(joined.parts) > 1 and not joined.on_id and is_sorted(sample.actual):
            notes.append(
                "The files have no ids and are sorted by class, so it could not be checked that their rows are in "
                "the same order. The head-to-head figures assume that they are."
            )
    about_positive = "" if positive is None else f"The positive one is “{classes.names[positive]}”, {why}."
    facts = list(account.describe(joins, classes, about_positive, thresholds, options))
    return TestSet(
        "multiclass" if positive is None else "binary", classes.names, classes.others, positive, samples, facts, notes
    )


def _read_parts(sources: list[Source], options: ReadingOptions) -> tuple[list[Part], Classes]:
    tables = [open_table(source.content, source.origin, options, "prediction") for source in sources]
    truth = (
        None
        if options.truth is None
        else open_table(options.truth, origin_of(options.truth, "truth"), options, "actual")
    )
    file_roles, truth_roles = find_roles(tables, truth, options)
    files, truth_files = [load(roles) for roles in file_roles], [load(truth_roles)] if truth_roles else []

    truths = [file.labels[file.roles.actual] for file in truth_files + files if file.roles.actual]
    answers = [labels for file in files for name, labels in file.labels.items() if name != file.roles.actual]
    classes, actual = Classes(truths, answers, options), truths[0].column.name
    del truths, answers
    by_source = [
        model_parts(file, source.model, classes, actual, options) for file, source in zip(files, sources, strict=True)
    ]
    _name_apart(sources, by_source)
    return [truth_part(file, classes) for file in truth_files] + [part for own in by_source for part in own], classes


def _name_apart(sources: list[Source], by_source: list[list[Part]]) -> None:
    models = [
        (source, model)
        for source, own in zip(sources, by_source, strict=True)
        for part in own
        for model in part.answers
    ]
    check_model_count(len(models))
    uses = Counter(model.name for _, model in models)
    for source, model in models:
        if uses[model.name] > 1 and model.name != source.model:
            model.name = f"{source.model} {model.name}"
    for name, times in Counter(model.name for _, model in models).items():
        if times > 1 or not name:
            raise InputError(
                f"Each model needs a name of its own, and '{name}' is not. Name them, as in old=a.csv new=b.csv."
            )


def _bare_sample(joined: Join, extras: Extras, attributes: dict[str, Attribute], options: ReadingOptions) -> Sample:
    actual = merged(joined, lambda part: part.actual, "actual label")
    count = extras.amounts(joined, "--count", options.count)
    weight, group = extras.amounts(joined, "--weight", options.weight), extras.groups(joined, options.group)
    needed: list[tuple[str, str | None, Any]] = [
        ("--count", options.count, count),
        ("--weight", options.weight, weight),
        ("--group", options.group, group),
    ]
    for option, name, values in needed:
        if name and values is None:
            joined.parts[0].table.require(name, option)
    if actual is None:
        raise joined.parts[0].table.error("no column is named like the actual labels. Name it with --actual.")
    return Sample(actual, [], count, weight, group, attributes)


def _class_sizes(sample: Sample, classes: Classes) -> list[float]:
    if sample.count is None and len(classes.names) == 2:
        return [float(np.count_nonzero(sample.actual == code)) for code in (0, 1)]
    counts = None if sample.count is None else np.nan_to_num(sample.count)
    return list(np.bincount(sample.actual.astype(np.intp) + 1, counts, len(classes.names) + 1)[1:])


def _refuse_answers_as_truth(part: Part, model: Answers, prediction: Prediction, actual: Codes) -> None:
    """A column named `label` may be the truth or the answer. Taking it for the wrong one gives a perfect score."""
    column, roles = model.columns.labels, part.roles
    if not (model.scores and (column is None or column.may_be_truth) and np.all(prediction.labels == actual)):
        return
    if column and len(actual) >= FEWEST_ROWS_TO_DOUBT:
        raise part.table.error(
            f"'{column.column}' is right on every row, so it may be a copy of the truth. "
            f"If it holds the answers, pass --predicted {column.column}."
        )
    if not column and (rivals := other_label_columns(roles)):
        raise part.table.error(
            f"the scores match '{roles.actual}' on every row, so it may hold the answers and {quoted(rivals)} the "
            "truth. Name the truth with --actual."
        )


def _without_gaps(
    sample: Sample, joined: Join, owners: list[int], classes: Classes, options: ReadingOptions, notes: list[str]
) -> Sample:
    sample, kept = gaps.settle(sample, joined, owners, classes, options.missing, notes)
    identify = joined.identifier()
    if kept is None:
        return replace(sample, identify=identify)
    rows = np.flatnonzero(kept)
    attributes = {name: replace(own, codes=own.codes[rows]) for name, own in sample.attributes.items()}
    return replace(sample.take(rows), attributes=attributes, identify=lambda picked: identify(rows[picked]))
