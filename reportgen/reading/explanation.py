"""Describes in words how the files were read, for `inspect` and the report.

It names no folder and no row.
"""

from collections.abc import Iterator

from reportgen.formatting import COMPARISONS, counted, exact, listing
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.parts.part import ModelOutput, Part, one_per_table
from reportgen.reading.parts.task_inference import InferredMultilabel
from reportgen.reading.rows.assembling import AssembledSamples
from reportgen.reading.rows.joining import Join
from reportgen.reading.rows.shared_columns import stale_labels
from reportgen.reading.tables.views import FILE_COLUMN
from reportgen.reading.vocabulary.conventions import OutputKind
from reportgen.testset import Grouping, ModelAccount

Line = tuple[str, str, str]  # a subject, how it was read, and the options that change that
WRONG_ANSWERS = {
    "ordinal": "the grade furthest from the truth",
    "multilabel": "none of the case's labels, and the first label that it lacks",
}


def _quoted_listing(texts: list[str], limit: int = 6) -> str:
    return listing([f"“{text}”" for text in texts], limit)


def model_accounts(assembled: AssembledSamples, options: ReadingOptions) -> Iterator[ModelAccount]:
    """Yield an account of where each model's predictions and scores were found."""
    meaning = "--score-order" if isinstance(assembled.inferred, InferredMultilabel) else "--score-means"
    changed_by = f"--predicted, --score, {meaning}, --raw-scores, --threshold"
    for part in assembled.parts:
        for model in part.outputs if part.run == 0 else []:
            answers = _describe_answers(model, options.multi_label)
            scores = _describe_scores(model, assembled.inferred.classes, options)
            yield ModelAccount(model.name, f"{_describe_source(part)}.", answers, scores, changed_by)


def shared_lines(assembled: AssembledSamples, options: ReadingOptions) -> Iterator[Line]:
    """Yield the lines on how everything that the models share was read: truth, classes, rows and design."""
    is_multi_label = isinstance(assembled.inferred, InferredMultilabel)
    yield "Truth", _describe_truth(assembled.joins[0]), "--actual, --truth"
    task = "--multi-label" if is_multi_label else "--ordinal" if options.ordinal else "--positive"
    yield (
        "Labels" if is_multi_label else "Classes",
        _describe_classes(assembled, options),
        f"--classes, {task}, --label-map",
    )
    if options.missing == "wrong" and assembled.inferred.task in WRONG_ANSWERS:
        yield "Missing answers", f"Each counts as {WRONG_ANSWERS[assembled.inferred.task]}.", "--missing"
    yield from filter_lines(assembled.parts, options)
    yield from _run_and_fold_lines(assembled.parts)
    yield from _matching_lines(assembled.joins)
    yield from _design_lines(options, assembled.samples[0].grouping)


def _describe_source(part: Part) -> str:
    text = f"From {part.table.origin.name} ({part.table.form}, {counted(part.size, 'row')}"
    if part.run_info and part.run_info.runs > 1:
        text += f" in each of {counted(part.run_info.runs, 'run' if part.folds is None else 'repeat')}"
    return f"{text}), told apart by “{part.roles.model}”" if part.roles.model else f"{text})"


def _run_and_fold_lines(parts: list[Part]) -> Iterator[Line]:
    """Yield the lines on which columns divide the rows into runs or folds, and why."""
    for subject, has_folds in (("Runs", False), ("Folds", True)):
        run_infos = [part.run_info for part in parts if part.run_info and (part.folds is not None) == has_folds]
        if run_infos:
            columns = [*dict.fromkeys(name for info in run_infos for name in info.columns)]
            by = listing(["file" if name == FILE_COLUMN else f"“{name}”" for name in columns])
            what = "the folds of a cross-validation" if has_folds else "training runs"
            yield (
                subject,
                f"The parts by {by} are taken as {what}, since {run_infos[0].reason}.",
                "--run, --fold, --pool",
            )


def reasons(assembled: AssembledSamples, why_multi_label: str | None) -> Iterator[Line]:
    """Yield the reason for each guess that reading made.

    `inspect` prints these; a report has no room for them.
    """
    parts = [part for part in assembled.parts if part.run == 0]
    holder = next(part for part in parts if part.truth)
    if why_multi_label:
        yield "Why multi-label", f"Because {why_multi_label}.", ""
    yield "Why this truth", f"Because {holder.roles.actual_reason}.", ""
    for model in (model for part in parts for model in part.outputs):
        if model.scores and model.scores.reason:
            yield f"Why this meaning for the score of {model.name}", f"Because {model.scores.reason}.", ""
    if len(assembled.joins[0].parts) > 1:
        yield "Why rows are matched so", f"Because {assembled.joins[0].matching.reason}.", ""


def _describe_truth(joined: Join) -> str:
    holder, *others = (part for part in joined.parts if part.truth)
    is_checked = any(part.table is not holder.table for part in others) and not stale_labels(joined)
    checked = " The other files agree with it on every row." if is_checked else ""
    if holder.truth and holder.truth.layout:
        return f"From {holder.table.origin.name}: {holder.truth.layout}.{checked}"
    return f"Column “{holder.roles.actual}” of {holder.table.origin.name}.{checked}"


def _describe_classes(assembled: AssembledSamples, options: ReadingOptions) -> str:
    parts, classes = assembled.parts, assembled.inferred.classes
    noun = "labels" if isinstance(assembled.inferred, InferredMultilabel) else "classes"
    sentences = [f"{len(classes.names):,} {noun}: {_quoted_listing(classes.names, 10)}.", assembled.inferred.remark]
    if assembled.inferred.positive is not None and options.positive is None:
        sentences += dict.fromkeys(part.table.known.about_positive for part in parts)
    sentences += _describe_label_options(options)
    if classes.sentinels:
        sentences.append(f"Cases marked {_quoted_listing(classes.sentinels)} have no label.")
    coded = [labels for part in parts for labels in (part.truth, *(model.labels for model in part.outputs)) if labels]
    if merged := sorted({old: new for labels in coded for old, new in labels.merged.items()}.items()):
        sentences.append(f"Read as the same: {listing([f'“{old}” and “{new}”' for old, new in merged], 4)}.")
    if assembled.has_other_answers:
        sentences.append("Answers outside the classes are wrong, and share the column “(other)”.")
    return " ".join(filter(None, sentences))


def _describe_label_options(options: ReadingOptions) -> Iterator[str]:
    """Yield a sentence for each option that renames labels or extracts them from text."""
    for opening, pairs in (("Renamed", options.label_map), ("Renamed in the answers only", options.answer_map)):
        if pairs:
            yield f"{opening}: {listing([f'“{old}” to “{new}”' for old, new in pairs])}."
    if options.extract == "mention":
        yield "A sentence is read as the one class that it names."
    elif options.extract not in (None, "none"):
        yield f"Answers are taken from sentences by the pattern “{options.extract}”."


def filter_lines(parts: list[Part], options: ReadingOptions) -> Iterator[Line]:
    """Yield the lines on the rows that --where kept and --drop-copies left out."""
    if options.where:
        conditions = listing([f"“{column}” {COMPARISONS[sign]} “{value}”" for column, sign, value in options.where])
        yield "Selection", f"Only the rows where {conditions}.", "--where"
    copies = {part.table.origin.name: part.copies for part in parts if part.copies}
    if copies:
        counts = listing([f"{counted(rows, 'row')} of {name}" for name, rows in copies.items()])
        yield "Copies", f"Left out for repeating an earlier row: {counts}.", "--drop-copies"


def _matching_lines(joins: list[Join]) -> Iterator[Line]:
    if len(joins) > 1:
        yield "Rows", "Not matched: each count table is a sample of its own.", "--count, --id"
    elif len(joins[0].parts) > 1:
        column = joins[0].parts[0].roles.id_column
        key = f"“{column}”" if column else "the unnamed index"
        yield "Rows", f"Matched on {key}." if joins[0].on_id else "Matched by position.", "--id, --no-id, --missing"


def _design_lines(options: ReadingOptions, grouping: Grouping | None) -> Iterator[Line]:
    """Yield the lines on counts, weights and groups."""
    if options.count:
        yield "Counts", f"Each row stands for as many cases as “{options.count}” says.", "--count"
    if options.weight:
        yield "Weights", f"Cases are weighted by “{options.weight}”, so the matrices hold weighted counts.", "--weight"
    if grouping:
        changed_by = "--group, --pool" if grouping.is_default else "--group"
        yield "Groups", f"Cases with the same “{grouping.column}” are not treated as independent.", changed_by


def _describe_answers(model: ModelOutput, is_multi_label: bool) -> str:
    if model.labels and model.labels.layout:
        return f"Answers: {model.labels.layout}."
    if model.threshold is not None:
        return f"Answers: positive at a score of {exact(model.threshold)} or more."
    if model.columns.labels:
        return f"Answers: “{model.columns.labels.column}”."
    if model.scores and model.scores.is_per_class and not is_multi_label:
        return "Answers: the class with the highest score."
    return "Answers: by a cut-off of 0.5." if model.scores and model.scores.is_probability else "No answers."


def _describe_scores(model: ModelOutput, classes: Classes, options: ReadingOptions) -> str:
    scores = model.scores
    if not (scores and model.columns.scores):
        is_partial = model.columns.scores and options.multi_label
        return "Scores: not ranked, as some labels have none." if is_partial else "No scores."
    noun = "probability" if scores.is_probability else "raw score"
    if scores.is_confidence:
        meaning = "the confidence in the answer"
    elif scores.stands_for is None:
        meaning = f"a {noun} for each {'label' if options.multi_label else 'class'}"
    else:
        meaning = f"the {noun} of “{classes.names[scores.stands_for]}”"
    columns = _quoted_listing([item.column for item in model.columns.scores.columns], 2)
    return f"Score: {', '.join(filter(None, [columns, meaning, scores.how]))}."


def notes(assembled: AssembledSamples) -> list[str]:
    """Return the notes for the report: unused columns, and whatever assembling the samples noted."""
    return [*_unused_column_notes(assembled.parts), *assembled.notes]


def hints(assembled: AssembledSamples) -> list[str]:
    """Return the options that would act on the notes."""
    has_unused = any(map(_unused_candidates, assembled.parts))
    return ["To compare a column that was not used, name it with --predicted or --score."] if has_unused else []


def _unused_candidates(part: Part) -> list[str]:
    """Return the unused columns that could have been a model's, unless the user named the columns to use."""
    used = {column for model in part.outputs for column in model.columns.columns}
    lacks_scores = any(not model.scores for model in part.outputs)
    unused = [
        item.column
        for item in part.roles.candidates
        if item.column not in used
        and not item.name.needs_a_class
        and (item.name.kind == OutputKind.PREDICTION or lacks_scores)
    ]
    unused += part.roles.of_other_tasks
    return [] if any(item.is_given for item in part.roles.candidates) else unused


def _unused_column_notes(parts: list[Part]) -> Iterator[str]:
    """Yield a note on the unused columns that a user may have expected to see compared."""
    for part in one_per_table(parts):
        if unused := _unused_candidates(part):
            yield f"Not used from {part.table.origin.name}: {_quoted_listing(unused, 3)}."
        for model in part.outputs:
            if model.has_unusable_score:
                yield f"The score of {model.name} is left unused: it is neither a confidence nor one for each class."
