"""The last stage of reading, which turns joined parts into the samples to evaluate."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.errors import InputError
from reportgen.formatting import counted, listing
from reportgen.options import ReadingOptions
from reportgen.reading.checks import fit
from reportgen.reading.checks.split_columns import refuse_other_splits
from reportgen.reading.labels.classes import Classes
from reportgen.reading.parts.part import Part
from reportgen.reading.parts.task_inference import (
    NO_ANSWER,
    InferredMultilabel,
    InferredOrdinal,
    InferredTask,
    OtherAnswers,
    infer_task,
)
from reportgen.reading.rows import shared_columns
from reportgen.reading.rows.fingerprint import Digests, compute_digests
from reportgen.reading.rows.groups import with_groups
from reportgen.reading.rows.joining import Join, is_sorted
from reportgen.reading.rows.missing_values import MissingValues
from reportgen.testset import Attribute, PredictionLog, Run, Sample

DAYS_THAT_CHOOSE_THE_POSITIVE = 7
UNCHECKED_ORDER = (
    "The files have no ids and are sorted by class, so it could not be checked that their rows are in the same "
    "order. The head-to-head figures assume that they are."
)


class AssembledSamples(Struct, frozen=True):
    """Everything that reading found: the samples, the joins behind them, the task, the notes and the digests."""

    joins: list[Join]
    samples: list[Sample]  # one for each join
    inferred: InferredTask
    other_answers: list[str]
    has_other_answers: bool
    notes: list[str]
    digests: Digests
    logs: list[PredictionLog]  # one for each join, under --over
    long_run_class_totals: Floats | None

    @property
    def parts(self) -> list[Part]:
        """The parts of every join."""
        return [part for joined in self.joins for part in joined.parts]


def assemble(joins: list[Join], classes: Classes, options: ReadingOptions) -> AssembledSamples:
    """Return a checked sample for each join, with the task inferred and missing values handled."""
    sets = _label_sets(joins[0])
    answers = [model for joined in joins for part in joined.parts for model in part.outputs]
    bare = [
        _with_extra_columns(sample, joined, options)
        for joined, sample in zip(joins, shared_columns.samples_without_models(joins, options), strict=True)
    ]
    code_count = len(classes.names) if sets is None else sets.shape[0]
    sizes = _class_sizes(bare[0], code_count)
    first_sizes = _first_class_sizes(bare[0], options.dates, sizes)
    inferred = infer_task(classes, answers, first_sizes, options) if sets is None else InferredMultilabel(classes, sets)
    others, samples, notes, logs, usual_totals = OtherAnswers(answers, len(classes.names)), [], [], [], None
    has_other_answers = len(others.codes) > 1
    # In these tasks no answer is outside the classes.
    closed_task = inferred if isinstance(inferred, InferredOrdinal | InferredMultilabel) else None
    for joined, sample in zip(joins, bare, strict=True):
        sample = replace(with_groups(sample, joined, options), runs=list(_aligned_runs(joined, inferred, others)))
        sample = _with_facts(sample, joined, joins, options)
        sample, dates = _split_off_dates(sample, options.dates)
        missing = MissingValues(sample, joined, options.missing, classes.sentinels, is_log=dates is not None)
        if not options.pool:
            _check_splits(joined, missing)
        wrong = closed_task.wrong_answers(sample.actual) if closed_task and options.missing == "wrong" else None
        no_answer = others.codes[NO_ANSWER] if wrong is None else wrong
        resolved = missing.resolve(no_answer)
        logs += [] if dates is None else [missing.log(no_answer, dates)]
        usual_totals = missing.long_run_class_totals(len(inferred.classes.names)) if sets is None else None
        if not missing.has_no_common_case:
            _check_fit(joined, resolved.sample, inferred, options)
        has_other_answers |= resolved.has_no_answers
        samples.append(replace(resolved.sample, runs=_sorted_by_model(resolved.sample.runs), has_ids=joined.on_id))
        notes += [*_stale_notes(joined), *resolved.notes, *_order_notes(joined, sample, inferred)]
    if not logs:
        _refuse_unlike_counts(joins, samples, code_count)
    digests = compute_digests(joins[0], bare[0].actual, classes.names, sizes, options, sets)
    other_answers, has_other_answers = ([], False) if closed_task else (list(others.codes), has_other_answers)
    return AssembledSamples(
        joins, samples, inferred, other_answers, has_other_answers, notes, digests, logs, usual_totals
    )


def _label_sets(joined: Join) -> Any:
    """Return the distinct sets of labels that the truth's codes stand for, or None unless the data is multi-label."""
    return next((part.truth.sets for part in joined.parts if part.truth), None)


def _with_extra_columns(sample: Sample, joined: Join, options: ReadingOptions) -> Sample:
    """Return the sample with the columns of --find-slices, --errors and --examples, if they are asked for."""
    if options.examples is not None:
        from reportgen.reading.rows.quoted_column import quoted_column

        sample = replace(sample, quoted=quoted_column(joined, options.examples))
    if not (options.find_slices or options.errors_with):
        return sample
    from reportgen.reading.rows import extra_columns

    return replace(
        sample,
        searchable=extra_columns.searchable_columns(joined, options) if options.find_slices else None,
        extra_columns=extra_columns.carried_columns(joined, options.errors_with) if options.errors_with else {},
    )


def _with_facts(sample: Sample, joined: Join, joins: list[Join], options: ReadingOptions) -> Sample:
    """Return the sample with each run's facts, if any are asked for."""
    if not options.fact:
        return sample
    from reportgen.reading.rows import fact_columns

    if joined is joins[0]:
        fact_columns.check_facts(joins, options)
    by_run = zip(sample.runs, fact_columns.facts_of_runs(joined, options), strict=True)
    return replace(sample, runs=[replace(run, facts=facts) for run, facts in by_run])


def _split_off_dates(sample: Sample, column: str | None) -> tuple[Sample, Attribute | None]:
    """Take the column of --over out of those to slice by."""
    attributes = dict(sample.attributes)
    dates = attributes.pop(column) if column else None
    return replace(sample, attributes=attributes), dates


def _check_fit(joined: Join, sample: Sample, inferred: InferredTask, options: ReadingOptions) -> None:
    fit.check_fit(joined.parts, sample, inferred, options)
    if isinstance(inferred, InferredMultilabel):
        fit.check_multilabel_fit(joined.parts, sample, inferred, options)


def _check_splits(joined: Join, missing: MissingValues) -> None:
    """Refuse training or validation rows among those that would be evaluated."""
    for index, part in enumerate(joined.parts):
        if part.roles.split_like:
            refuse_other_splits(part, joined.rows_in(index, ~missing.incomplete))


def _order_notes(joined: Join, sample: Sample, inferred: InferredTask) -> list[str]:
    """Return a note if rows sorted by class are matched by position, since their order cannot be checked."""
    if len(joined.parts) < 2 or joined.on_id or joined.parts[0].is_unmatched or not is_sorted(sample.actual):
        return []
    # Sets are numbered as they come, so those that all differ rise too.
    all_differ = inferred.task == "multilabel" and 4 * int(sample.actual.max()) > len(sample.actual)
    return [] if all_differ else [UNCHECKED_ORDER]


def _aligned_runs(joined: Join, inferred: InferredTask, others: OtherAnswers) -> Iterator[Run]:
    """Yield each model's run, with its rows in the joined order."""
    for index, part in enumerate(joined.parts):
        for model in part.outputs:
            run = others.recoded(model, inferred.run(model))
            yield run.rearranged(partial(joined.aligned, index))


def _stale_notes(joined: Join) -> list[str]:
    """Return a note if the truth file corrects labels in the prediction files."""
    stale = {joined.parts[i].outputs[0].name: rows.sum() for i, rows in shared_columns.stale_labels(joined).items()}
    counts = listing([f"{counted(rows, 'label')} in the file of {name}" for name, rows in stale.items()])
    return [f"The truth file corrects {counts}. Every model is judged by the corrected labels."] if stale else []


def _sorted_by_model(runs: list[Run]) -> list[Run]:
    """Return the runs with each model's together, and the models in order of first appearance."""
    places = {name: place for place, name in enumerate(dict.fromkeys(run.name for run in runs))}
    return sorted(runs, key=lambda run: places[run.name])


def _refuse_unlike_counts(joins: list[Join], samples: list[Sample], classes: int) -> None:
    """Refuse count tables whose class totals differ.

    It counts the rows that are left, since each table may have lost others.
    """
    for joined, sample in zip(joins[1:], samples[1:], strict=True):
        if _class_sizes(sample, classes) != _class_sizes(samples[0], classes):
            raise InputError(
                f"{joined.parts[0].title} does not count as many cases of each class as {joins[0].parts[0].title}, so "
                "they hold different test sets. Check that the actual and predicted columns are not swapped, and "
                "that neither table has lost rows for missing values."
            )


def _first_class_sizes(log: Sample, dates: str | None, sizes: list[float]) -> list[float]:
    """Count a log's two classes on its first days with labels, so that later ones cannot change which is the rarer."""
    if dates is None or len(sizes) != 2:
        return sizes
    days = log.attributes[dates].codes
    return _class_sizes(
        log.take(days < int(days.min(where=log.actual >= 0, initial=days.max())) + DAYS_THAT_CHOOSE_THE_POSITIVE), 2
    )


def _class_sizes(sample: Sample, classes: int) -> list[float]:
    if sample.count is None and classes == 2:  # several times faster than bincount
        return [float(np.count_nonzero(sample.actual == code)) for code in (0, 1)]
    counts = None if sample.count is None else np.nan_to_num(sample.count)
    return list(np.bincount(sample.actual.astype(np.intp) + 1, counts, classes + 1)[1:])
