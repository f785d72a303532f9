"""The whole of reading, in order. Each stage returns a frozen value, and changes none that it was given."""

from dataclasses import replace

import pyarrow as pa

from reportgen import progress
from reportgen.options import ReadingOptions
from reportgen.reading import account
from reportgen.reading.columns.guessing import guess_roles
from reportgen.reading.columns.loading import load, scored_by
from reportgen.reading.columns.planning import FilePlan, plan, scored_classes, with_scored_classes
from reportgen.reading.columns.selecting import select, selection
from reportgen.reading.formats.sources import Source
from reportgen.reading.labels.checks import MaybeMultiLabel
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.settling import settle_classes
from reportgen.reading.multilabel.detecting import all_values, why_multi_label
from reportgen.reading.opening import Opened, open_sources
from reportgen.reading.parts.decoding import decode, named_apart
from reportgen.reading.parts.facing import ManyLabels
from reportgen.reading.parts.part import Part
from reportgen.reading.rows.assembling import Assembled, assemble
from reportgen.reading.rows.groups import join_allowing_for_people
from reportgen.reading.tables.table import Table
from reportgen.testset import TestSet


def read(sources: list[Source], options: ReadingOptions, optional: str | None = None) -> TestSet:
    """`optional` names a model that is left out if its file is absent or empty."""
    test_set = _test_set(sources, options, optional)
    if (pool := pa.default_memory_pool()).backend_name != "system":
        pool.release_unused()  # or Arrow keeps it from NumPy all through the analysis
    return test_set


def explain(sources: list[Source], options: ReadingOptions) -> list[account.Fact]:
    """The report's account of the reading, with the reason for each guess and the notes."""
    whole, _ = _assembled(sources, options, None)
    notes = [("Note", note, "") for note in account.notes(whole)]
    return [*account.describe(whole, options), *account.reasons(whole), *notes]


def _test_set(sources: list[Source], options: ReadingOptions, optional: str | None) -> TestSet:
    whole, lacks_optional = _assembled(sources, options, optional)
    absence = [f"There is no baseline: the file of {optional} is absent or empty."] if lacks_optional else []
    return TestSet(
        whole.facing.task,
        whole.facing.classes.names,
        whole.other_answers,
        whole.facing.positive,
        whole.samples,
        list(account.describe(whole, options)),
        [*absence, *account.notes(whole)],
        lacks_optional,
        whole.facing.label_sets if isinstance(whole.facing, ManyLabels) else None,
        *whole.digests,
        selection((part.table for joined in whole.joins for part in joined.parts), options),
    )


def _assembled(sources: list[Source], options: ReadingOptions, optional: str | None) -> tuple[Assembled, bool]:
    opened = open_sources(sources, options, optional)
    lacks_optional = all(own.model != optional for own in opened) and any(own.model == optional for own in sources)
    if lacks_optional:
        kept = [own for own in options.threshold if own[0] != optional and not own[0].startswith(f"{optional}:")]
        options = replace(options, threshold=tuple(kept))
    tables = [own.tables[0] for own in opened]
    if not (reason := why_multi_label(tables, options)):
        try:
            parts, classes = _decoded(opened, options)
        except MaybeMultiLabel:
            # The first rows may all have had one label.
            if not (reason := why_multi_label(tables, options, all_values)):
                raise
        else:
            return assemble(join_allowing_for_people(parts, options), classes, options), lacks_optional
    from reportgen.reading.multilabel.reading import read_label_sets

    return read_label_sets(opened, reason, options), lacks_optional


def _decoded(opened: list[Opened], options: ReadingOptions) -> tuple[list[Part], Classes]:
    plans, classes = _planned([own.adapted(options) for own in opened], options)
    # Each plan is let go as it is decoded, so that only one file is in memory twice.
    return named_apart([(own.model, decode(plans.pop(0), own.model, classes, options)) for own in opened]), classes


def _planned(tables: list[Table], options: ReadingOptions) -> tuple[list[FilePlan], Classes]:
    """A truth file comes first."""
    files = [load(roles) for roles in progress.each("Reading the files", guess_roles(select(tables, options), options))]
    truths, answers = [file.truth for file in files if file.truth], [own for file in files for own in file.answers]
    truths = truths if options.truth is None else truths[:1]
    is_counted = any(file.roles.extras.count for file in files)
    classes = settle_classes(truths, answers, scored_by(files, options), is_counted, options)

    truth_files, own = ([], files) if options.truth is None else (files[:1], files[1:])
    plans = [plan(file, classes, options) for file in own]
    if options.ordinal:
        from reportgen.reading.labels.ordering import in_order

        given = [classes.vocabulary.tally([column], classes.vocabulary.rename_answer) for column in answers]
        more = in_order(classes, given, scored_classes(classes, plans, options), options)
    else:
        more = with_scored_classes(classes, plans, options)
    if more is not classes:
        plans, classes = [plan(file, more, options) for file in own], more
    return [FilePlan(file, []) for file in truth_files] + plans, classes
