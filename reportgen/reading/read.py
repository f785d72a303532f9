"""The entry point of reading: runs every stage in order, from sources to a test set.

Each stage returns a frozen value, and changes none that it was given.
"""

from dataclasses import replace

import pyarrow as pa

from reportgen import progress
from reportgen.options import ReadingOptions
from reportgen.reading import explanation
from reportgen.reading.columns.crossing import with_crossings_split
from reportgen.reading.columns.loading import class_hints_from_scores, label_reader, load_files
from reportgen.reading.columns.model_columns import FilePlan, plan_file, scored_classes, with_scored_classes
from reportgen.reading.columns.multilabel_columns import bundle_label_columns, has_only_separated_labels
from reportgen.reading.columns.multilabel_inference import refuse_one_label_options, refuse_whole_lists, why_multi_label
from reportgen.reading.columns.role_inference import guess_roles
from reportgen.reading.columns.row_filter import filter_rows, selection_record
from reportgen.reading.formats.sources import Source
from reportgen.reading.labels.class_inference import infer_classes
from reportgen.reading.labels.classes import Classes
from reportgen.reading.opening import OpenedSource, open_sources
from reportgen.reading.parts.decoding import decode, with_distinct_model_names, with_shared_label_sets
from reportgen.reading.parts.task_inference import InferredMultilabel, with_thresholds
from reportgen.reading.rows.assembling import AssembledSamples, assemble
from reportgen.reading.rows.groups import join_allowing_for_people
from reportgen.reading.tables.table import Table
from reportgen.testset import TestSet


def read(sources: list[Source], options: ReadingOptions, optional: str | None = None) -> TestSet:
    """Read the sources into one test set, with every model's predictions aligned by case.

    `optional` names a model that is left out if its file is absent or empty.
    """
    test_set = _read_test_set(sources, options, optional)
    if (pool := pa.default_memory_pool()).backend_name != "system":
        pool.release_unused()  # or Arrow keeps it from NumPy all through the analysis
    return test_set


def explain(sources: list[Source], options: ReadingOptions) -> list[explanation.Line]:
    """Return the report's account of how the sources are read, with the reason for each guess and the notes."""
    assembled, options, reason = _run_stages(open_sources(sources, options, None), options)
    notes = [("Note", note, "") for note in (*explanation.notes(assembled), *explanation.hints(assembled))]
    models = (model.reading_choice() for model in explanation.model_accounts(assembled, options))
    return [*models, *explanation.shared_lines(assembled, options), *explanation.reasons(assembled, reason), *notes]


def _read_test_set(sources: list[Source], options: ReadingOptions, optional: str | None) -> TestSet:
    opened = open_sources(sources, options, optional)
    lacks_optional = optional in {source.model for source in sources} - {files.model for files in opened}
    if lacks_optional:
        kept = [pair for pair in options.threshold if pair[0] != optional and not pair[0].startswith(f"{optional}:")]
        facts = tuple(entry for entry in options.fact if entry[0] != optional)
        options = replace(options, threshold=tuple(kept), fact=facts)
    assembled, options, _ = _run_stages(opened, options)
    absence = [f"There is no baseline: the file of {optional} is absent or empty."] if lacks_optional else []
    return TestSet(
        assembled.inferred.task,
        assembled.inferred.classes.names,
        assembled.other_answers,
        assembled.inferred.positive,
        assembled.samples,
        list(explanation.shared_lines(assembled, options)),
        [*absence, *explanation.notes(assembled)],
        lacks_optional,
        assembled.inferred.label_sets if isinstance(assembled.inferred, InferredMultilabel) else None,
        assembled.digests.fingerprint,
        assembled.digests.landmark,
        assembled.digests.sketch,
        selection_record((part.table for part in assembled.parts), options),
        explanation.hints(assembled),
        list(explanation.model_accounts(assembled, options)),
        assembled.logs,
        assembled.long_run_class_totals,
    )


def _run_stages(
    opened: list[OpenedSource], given: ReadingOptions
) -> tuple[AssembledSamples, ReadingOptions, str | None]:
    """Return the samples, the options as the files have completed them, and the reason for multi-label, if any."""
    if given.given_columns:
        from reportgen.reading.columns.placing import place_given_columns

        opened, given = place_given_columns(opened, given)
    given = with_crossings_split([table for files in opened for table in files.tables], given)
    tables, options, reason = adapt_tables(opened, given)
    plans, classes = plan_files(tables, options)
    if reason and not given.multi_label:
        refuse_whole_lists(next(filter(None, (planned.file.truth for planned in plans))))
    # Each plan is let go as it is decoded, so that only one file is in memory twice.
    parts = with_distinct_model_names(
        [(files.model, decode(plans.pop(0), files.model, classes, options)) for files in opened]
    )
    parts = with_shared_label_sets(parts, classes, options) if options.multi_label else with_thresholds(parts, options)
    return assemble(join_allowing_for_people(parts, options), classes, options), options, reason


def adapt_tables(opened: list[OpenedSource], options: ReadingOptions) -> tuple[list[Table], ReadingOptions, str | None]:
    """Return the tables in the plain layout, the completed options, and the reason for multi-label, if any."""
    if not (reason := why_multi_label([files.tables[0] for files in opened], options)):
        tables = [files.adapted(options) for files in opened]
        # Lists or flags that are still there are not one-hot, though the first rows may each have one label.
        if not (reason := why_multi_label(tables, options, in_every_row=True)):
            return tables, options, None
    refuse_one_label_options(options)
    options = replace(options, multi_label=True)
    tables, completed = bundle_label_columns([files.adapted(options) for files in opened], options)
    if any(are_bare := [*map(has_only_separated_labels, guess_roles(tables, completed))]):
        opened = [
            files.with_empty_rows() if is_bare else files for files, is_bare in zip(opened, are_bare, strict=True)
        ]
        tables, completed = bundle_label_columns([files.adapted(options) for files in opened], options)
    return tables, completed, reason


def plan_files(tables: list[Table], options: ReadingOptions) -> tuple[list[FilePlan], Classes]:
    """Load the tables and return a plan of each one's models, with the classes. A truth file comes first."""
    all_roles = guess_roles(filter_rows(tables, options), options)
    as_labels = label_reader(all_roles, options)
    files = load_files(progress.track("Reading the files", all_roles), as_labels)
    truths = [file.truth for file in files if file.truth]
    answers = [column for file in files for column in file.answers]
    truths = truths if options.truth is None else truths[:1]
    is_counted = any(file.roles.case_columns.count for file in files)
    classes = infer_classes(truths, answers, class_hints_from_scores(files, options), is_counted, options)

    truth_files, prediction_files = ([], files) if options.truth is None else (files[:1], files[1:])
    plans = [plan_file(file, classes, options) for file in prediction_files]
    if options.ordinal:
        from reportgen.reading.labels.ordinal_classes import as_ordinal_scale

        answer_counts = [
            classes.vocabulary.count_labels([column], classes.vocabulary.rename_answer) for column in answers
        ]
        all_classes = as_ordinal_scale(classes, answer_counts, scored_classes(classes, plans, options), options)
    else:
        all_classes = with_scored_classes(classes, plans, options)
    if all_classes is not classes:
        plans, classes = [plan_file(file, all_classes, options) for file in prediction_files], all_classes
    return [FilePlan(file, []) for file in truth_files] + plans, classes
