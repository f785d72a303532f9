"""Applies --missing to rows that lack an actual label, a prediction or a score.

Nothing is dropped unasked.
"""

import contextlib
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, blanks_as_own_groups
from reportgen.errors import InputError, Remedy, option_with_value
from reportgen.formatting import count, counted, quoted
from reportgen.reading.labels.label_encoding import MISSING
from reportgen.reading.parts.row_ids import ABSENT
from reportgen.reading.rows.joining import Join
from reportgen.reading.rows.row_sources import row_sources
from reportgen.reading.rows.shared_columns import shared_folds
from reportgen.testset import AllRows, Attribute, PredictionLog, Run, Sample

DROP, WRONG = option_with_value("--missing", "drop"), option_with_value("--missing", "wrong")
DROP_ADVICE = f"Pass {DROP} to use only the rows that all models have."
DROP_OR_WRONG_ADVICE = f"Pass {DROP} to use only the rows that all models have, or {WRONG} to count these as errors."
UNUSED_TRUTH_ADVICE = (
    f"The truth file labels further cases, which no model has. If they are of other periods or test sets, pass {DROP} "
    f"to leave them out. If they should have been answered, {WRONG} counts them as errors."
)
DROP_REMEDY, WRONG_REMEDY = {"missing": "drop"}, {"missing": "wrong"}


class ResolvedSample(Struct, frozen=True):
    """A sample with its missing values handled, and the notes that say how."""

    sample: Sample
    notes: list[str]
    has_no_answers: bool  # some count as wrong


class MissingValues(Struct, frozen=True, dict=True):
    """The missing values of one sample, and the policy of --missing for them: None, "drop" or "wrong"."""

    sample: Sample
    joined: Join
    policy: str | None
    marks: list[str]  # that stand in the truth for a missing label
    is_log: bool = False  # in which it is normal that labels are still to come

    def resolve(self, no_answer: int | Codes) -> ResolvedSample:
        """Return the sample with missing values dropped or counted as wrong, refusing any that the policy leaves.

        `no_answer` is the code of a missing answer that counts as wrong, or one for each row.
        """
        self._refuse_unasked()
        sample, notes = self.sample, list[str]()
        if self.policy == "wrong":
            notes += self._notes_on_wrong()
            sample = replace(sample, runs=[_counted_wrong(model, no_answer) for model in sample.runs])
        unusable = self.sample.actual == MISSING if self.has_no_common_case else self.incomplete
        notes += [] if self.is_log else self._notes_on_left_out()
        if sample.weight is not None and (weightless := (sample.weight == 0) & ~unusable).any():
            notes.append(f"Cases of weight 0 count for nothing, and are left out ({count(self._cases(weightless))}).")
        unusable = unusable | ~_counts_for_something(sample)
        has_no_answers = self.policy == "wrong" and any(_unanswered(model).any() for model in self.sample.runs)
        return ResolvedSample(replace(self._without(sample, unusable), all_rows=self._whole()), notes, has_no_answers)

    def log(self, no_answer: int | Codes, dates: Attribute) -> PredictionLog:
        """Return every dated case, with its missing values left open: each period resolves its own."""
        sample = _with_known_design(self.sample)
        if self.policy == "wrong":
            sample = replace(sample, runs=[_counted_wrong(model, no_answer) for model in sample.runs])
        codes, is_used = dates.codes, _counts_for_something(sample)
        if not is_used.all():
            sample, codes = sample.keep(is_used), codes[is_used]
        lacking: dict[str, Mask] = {}
        for run in sample.runs:
            if (rows := _lacking(run)).any():
                lacking[run.name] = lacking.get(run.name, False) | rows
        assert dates.numbers is not None
        return PredictionLog(sample, codes, dates.numbers[:-1], lacking)

    def long_run_class_totals(self, classes: int) -> Floats | None:
        """Return how large the classes will probably be once all labels have come, or None if they have.

        Labels of one class often come first, so those of the cases at hand are no guide.
        """
        sample, truth = self.sample, self.joined.parts[0]
        if sample.count is not None or sample.weight is not None or not self._are_labels_late:
            return None
        awaited = sample.actual == MISSING
        guesses = [run.labels[awaited] for run in sample.runs if run.labels is not None]
        known, guessed = (truth.actual, []) if self.joined.unused_truth_rows else (sample.actual, guesses)

        def totals(codes: Codes | None) -> Floats:
            assert codes is not None
            return np.bincount(codes[codes >= 0], minlength=classes)[:classes].astype(np.float64)

        return totals(known) + sum(map(totals, guessed)) / max(len(guessed), 1)

    @cached_property
    def _are_labels_late(self) -> bool:
        """Whether the truth is a file of its own, which lacks some of the cases."""
        rows = self.joined.rows[0]
        return not self.joined.parts[0].outputs and rows is not None and bool((rows == ABSENT).any())

    def _notes_on_left_out(self) -> Iterator[str]:
        if (rows := self.incomplete).any():
            some = f"{count(self._cases(rows))} of {counted(self._cases(np.ones_like(rows)), 'case')}"
            is_only_late = self._are_labels_late and (self.sample.actual[rows] == MISSING).all()
            why = "have no label yet, and are left out" if is_only_late else "are left out for missing values"
            yield f"{some} {why}."
        if further := self.joined.unused_truth_rows:
            yield f"The truth file also labels {counted(further, 'case')} that no model has. They are not used."

    @cached_property
    def incomplete(self) -> Mask:
        """The rows without an actual label and, under --missing drop, those that any model lacks."""
        rows: Mask = self.sample.actual == MISSING
        for model in self.sample.runs if self.policy == "drop" else []:
            rows |= _lacking(model)
        return rows

    @property
    def has_no_common_case(self) -> bool:
        """Whether this is a log in which no labelled case has every model's answer, as when one has just begun."""
        return self.is_log and bool(self.incomplete.all())

    def _refuse_unasked(self) -> None:
        """Refuse missing values that the policy does not cover."""
        sample, parts = self.sample, self.joined.parts
        if self.policy != "drop" and not self.is_log and self.incomplete.any():
            index = next(index for index, part in enumerate(parts) if part.truth)
            remedy = f"Pass {DROP} to leave such rows out. If NA or the like is a class, list all with --classes."
            if self.marks:
                remedy = (
                    f"A truth of {quoted(self.marks, last='or')} is taken to mark a case with no label. "
                    f"Pass {DROP} to leave such rows out. If it is a class, list all with --classes."
                )
            raise self._refusal(index, self.incomplete, "actual label", remedy, [DROP_REMEDY])
        owners = [(index, answers) for index, part in enumerate(parts) for answers in part.outputs]
        for (index, output), model in zip(owners, sample.runs, strict=True):
            if self.policy is None and (lacking := _lacking(model)).any():
                lack = f"score in {quoted(output.with_blanks, last='or')}" if output.with_blanks else "score"
                lack = "prediction" if output.columns.labels and _unanswered(model)[lacking.argmax()] else lack
                raise self._refusal(index, lacking, lack, *self._remedy(index, lacking))
        for option, values in (("--weight", sample.weight), ("--count", sample.count), ("--group", sample.group)):
            if values is not None and (unknown := ~(values >= 0) & ~self.incomplete).any():
                message = f"{option}: no file gives a value for {counted(unknown.sum(), 'row')}. Pass {DROP}."
                raise InputError(message, [DROP_REMEDY])

    def _remedy(self, index: int, lacking: Mask) -> tuple[str, list[Remedy]]:
        """Return the advice and the remedies for rows that one part's model lacks."""
        # Cases that a file lacks altogether may be newer than it. Counted as wrong, they would let its twin win.
        lacks_cases = len(self.joined.rows_in(index, lacking)) < lacking.sum()
        if not self.joined.parts[0].outputs and self.joined.on_id and self._has_only_further_labels(lacking):
            return UNUSED_TRUTH_ADVICE, [DROP_REMEDY] if len(self.sample.runs) > 1 else []
        if lacks_cases and len({run.name for run in self.sample.runs}) > 1:
            return DROP_ADVICE, [DROP_REMEDY]
        if lacks_cases and len(self.sample.runs) == 1:
            return (
                DROP_OR_WRONG_ADVICE,
                [],
            )  # skipped cases and part of a test set look alike, and give very different figures
        return DROP_OR_WRONG_ADVICE, [DROP_REMEDY, WRONG_REMEDY]

    def _has_only_further_labels(self, lacking: Mask) -> bool:
        """Return whether all these rows are in the truth file alone."""
        return not any(len(self.joined.rows_in(index, lacking)) for index in range(1, len(self.joined.parts)))

    def _refusal(self, index: int, rows: Mask, lack: str, advice: str, remedies: list[Remedy]) -> InputError:
        row, part = int(rows.argmax()), self.joined.parts[index]
        if self.joined.row_in(index, row) == ABSENT:
            where, lack = part.title, f"row for the id '{self.joined.identifier()(np.array([row]))[1][0]}'"
        else:
            where = part.locate(self.joined.row_in(index, row))
        more = f" ({rows.sum():,} of {len(rows):,} rows lack one)" if rows.sum() > 1 else ""
        return InputError(f"{where}: there is no {lack}{more}. {advice}", remedies)

    def _notes_on_wrong(self) -> Iterator[str]:
        for name in dict.fromkeys(run.name for run in self.sample.runs):
            runs = [run for run in self.sample.runs if run.name == name]
            unanswered, unscored = (
                sum(self._cases(rows) for rows in map(lack, runs) if rows.any()) for lack in (_unanswered, _unscored)
            )
            over = f" over its {len(runs)} runs" if len(runs) > 1 else ""
            if unanswered:
                yield f"{name} gives no answer for {counted(unanswered, 'case')}{over}, counted as wrong."
            elif unscored:
                yield f"{name} gives no score for {counted(unscored, 'case')}{over}, so its scores are not used."

    def _cases(self, rows: Mask) -> float:
        """Return the number of cases that these rows stand for."""
        return float(rows.sum() if self.sample.count is None else np.nansum(self.sample.count[rows]))

    def _without(self, sample: Sample, unusable: Mask) -> Sample:
        """Return the sample without these rows, and with its folds and its way to identify rows."""
        if unusable.all():
            label = self.joined.parts[0].title
            raise InputError(f"{label}: no row is left that counts and that every model has answered.")
        sample, identify = replace(sample, folds=shared_folds(self.joined, ~unusable)), self.joined.identifier()
        sources, quoted = row_sources(self.joined), sample.quoted
        if not unusable.any():
            return replace(sample, identify=identify, sources=sources)
        rows = np.flatnonzero(~unusable)
        return replace(
            sample.keep(rows),
            identify=lambda picked: identify(rows[picked]),
            sources=[replace(source, steps=(rows, *source.steps)) for source in sources],
            quoted=quoted and replace(quoted, texts=lambda picked: quoted.texts(rows[picked])),
        )

    def _whole(self) -> AllRows | None:
        """Return every labelled row with the models' missing values left open, or None if no model has any.

        It is None in a log too.
        """
        if self.policy is None or self.is_log:
            return None
        sample = _with_known_design(self.sample)
        is_used = (sample.actual != MISSING) & _counts_for_something(sample)
        lacking: dict[str, Mask] = {}
        absent: dict[str, Mask] = {}
        places = [rows for part, rows in zip(self.joined.parts, self.joined.rows, strict=True) for _ in part.outputs]
        for run, rows in zip(sample.runs, places, strict=True):
            if (run_lacks := (_lacking(run) & is_used)[is_used]).any():
                lacking[run.name] = lacking.get(run.name, False) | run_lacks
                if rows is not None and (not_in_file := (rows == ABSENT)[is_used]).any():
                    absent[run.name] = absent.get(run.name, False) | not_in_file
        if not lacking:
            return None
        with contextlib.suppress(InputError):  # where no file has the fold of a left-out row, the folds are pooled
            sample = replace(sample, folds=shared_folds(self.joined, is_used))
        return AllRows(sample if is_used.all() else sample.keep(is_used), lacking, absent, self.policy == "drop")


def _with_known_design(sample: Sample) -> Sample:
    """Return the sample with its unknown counts, weights and groups filled in.

    Where only the file that leaves out a row could say, it has the largest weight and a group of its own.
    """
    count, weight, group = sample.count, sample.weight, sample.group
    if count is not None:
        count = np.nan_to_num(count, nan=1)
    if weight is not None:
        weight = np.nan_to_num(weight, nan=np.nanmax(weight))
    if group is not None:
        group = blanks_as_own_groups(group, int(group.max()))
    return replace(sample, count=count, weight=weight, group=group)


def _counts_for_something(sample: Sample) -> Mask:
    """Return the rows whose weight and count are not 0, as a mask that broadcasts."""
    is_used = np.ones(1, np.bool_)
    for amounts in (sample.weight, sample.count):
        is_used = is_used if amounts is None else is_used & (amounts != 0)
    return is_used


def _lacking(model: Run) -> Mask:
    """Return the rows that lack a prediction or a score, as a mask that broadcasts."""
    return _unanswered(model) | _unscored(model)


def _unanswered(model: Run) -> Mask:
    return _unscored(model) if model.labels is None else model.labels == MISSING


def _unscored(model: Run) -> Mask:
    values = model.confidence if model.scores is None else model.scores
    if values is None or not np.isnan(values.max(initial=0)):
        return np.zeros(1, np.bool_)
    is_unscored: Mask = np.logical_or.reduce(np.isnan(np.atleast_2d(values)))
    return is_unscored


def _counted_wrong(model: Run, no_answer: int | Codes) -> Run:
    """Return the run with missing predictions coded as wrong, and without its scores if it lacks anything."""
    if not _lacking(model).any():
        return model
    if model.labels is None:
        raise InputError(
            f"{WRONG} needs predicted labels, and {model.name} has only raw scores. "
            f"Give a cut-off with --threshold, or use {DROP}."
        )
    labels: Codes = np.where(model.labels == MISSING, np.asarray(no_answer, np.int32), model.labels)
    without_scores = Run(
        model.name,
        labels,
        labels_given=model.labels_given,
        no_scores_reason="some scores are missing",
        facts=model.facts,
    )
    return replace(without_scores, threshold=model.threshold)
