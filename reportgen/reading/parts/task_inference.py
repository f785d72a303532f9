"""Infers the task (binary, multiclass, ordinal or multi-label), and puts each model's output in the form it needs.

With two classes, that includes choosing the positive class and orienting the scores towards it.
"""

from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats
from reportgen.errors import InputError, did_you_mean
from reportgen.formatting import listing, quoted
from reportgen.options import ReadingOptions
from reportgen.reading.labels.classes import Classes
from reportgen.reading.labels.label_encoding import MISSING, code_table
from reportgen.reading.parts.part import ModelOutput, Part, threshold_range_error
from reportgen.reading.scores.scale import Scores
from reportgen.results.records import TaskName
from reportgen.testset import Run, threshold_on_scores, top_choice

NO_ANSWER = "(no answer)"


class InferredMulticlass(Struct, frozen=True):
    """A multiclass task: each case has one of three or more unordered classes."""

    task: ClassVar[TaskName] = "multiclass"
    positive: ClassVar[None] = None
    classes: Classes

    @property
    def remark(self) -> str:
        """What the account of the reading adds about the classes, which here is nothing."""
        return ""

    def run(self, model: ModelOutput) -> Run:
        """Return a model's output as a run. Without predicted labels, the class with the highest score is taken."""
        scores, labels = model.scores, model.labels.codes if model.labels else None
        if model.threshold is not None:
            raise _threshold_error(f"the truth has {len(self.classes.names):,} classes")
        if scores is None:
            return Run(model.name, labels, labels_given=True)
        if scores.is_confidence:
            reason = "the file has only the confidence in each answer, not a score for each class"
            return Run(model.name, labels, confidence=scores.values, labels_given=True, no_scores_reason=reason)
        answers = _argmax_labels(scores.values) if labels is None else labels
        return Run(model.name, answers, scores.values, scores.is_probability, labels_given=labels is not None)


class InferredOrdinal(InferredMulticlass, frozen=True):
    """An ordinal task: each case has one grade on an ordered scale."""

    task: ClassVar[TaskName] = "ordinal"

    @property
    def remark(self) -> str:
        """The sentences on the grades' order, and on any grade that no case has."""
        added = listing([f"“{name}”" for name in self.classes.added], last="or")
        return "They are in this order, each one step from the next." + (f" No case has {added}." if added else "")

    def run(self, model: ModelOutput) -> Run:
        """Return a model's output as a run, refusing scores for more grades than the scale has."""
        if model.scores and model.scores.is_per_class and len(model.scores.values) > len(self.classes.names):
            raise InputError(
                f"{model.name} scores more grades than {quoted(self.classes.names, 10)}. List the whole scale, in "
                "order, with --classes."
            )
        return super().run(model)

    def wrong_answers(self, actual: Codes) -> Codes:
        """Return what a missing prediction counts as for each case: the grade furthest from the truth."""
        last = len(self.classes.names) - 1
        return np.where(actual > last / 2, np.int32(0), np.int32(last))


class InferredMultilabel(Struct, frozen=True):
    """A multi-label task: each case has a set of labels, and each distinct set has a code."""

    task: ClassVar[TaskName] = "multilabel"
    positive: ClassVar[None] = None
    remark: ClassVar[str] = "A case may have any number of them, or none."
    classes: Classes
    label_sets: Any  # sparse, with a row for each code

    def run(self, model: ModelOutput) -> Run:
        """Return a model's output as a run. Thresholds were applied in decoding, since they make new sets."""
        labels, scores = model.labels.codes if model.labels else None, model.scores
        if scores is None:
            reason = "the file has no score for some labels" if model.columns.scores else "the file has no scores"
            return Run(model.name, labels, labels_given=model.labels_given, no_scores_reason=reason)
        return Run(
            model.name,
            labels,
            scores.values,
            scores.is_probability,
            labels_given=model.labels_given,
            threshold=model.threshold,
        )

    def wrong_answers(self, actual: Codes) -> Codes:
        """Return what a missing prediction counts as: the first label that each truth lacks, or none if it has all.

        Those sets have the first codes.
        """
        sets = self.label_sets
        lengths = np.diff(sets.indptr)
        # Sorted indices equal their positions up to the first gap, and never after it.
        is_in_place = sets.indices == np.arange(sets.nnz) - np.repeat(sets.indptr[:-1], lengths)
        first_lacking = np.bincount(np.repeat(np.arange(len(lengths)), lengths)[is_in_place], minlength=len(lengths))
        return first_lacking[actual]


class InferredBinary(Struct, frozen=True):
    """A binary task, with its positive class and the reason why that one was chosen."""

    task: ClassVar[Literal["binary"]] = "binary"
    classes: Classes
    positive: int
    reason: str

    @property
    def remark(self) -> str:
        """The sentence that says which class is positive, and why."""
        return f"The positive one is “{self.classes.names[self.positive]}”, {self.reason}."

    def run(self, model: ModelOutput) -> Run:
        """Return a model's output as a run, with scores for the positive class and any threshold applied."""
        scores, labels, threshold = model.scores, model.labels.codes if model.labels else None, model.threshold
        if scores is None:
            if threshold is not None:
                raise _threshold_error(f"{model.name} has none")
            return Run(model.name, labels, labels_given=True)
        if scores.is_confidence and threshold is None and labels is not None and (labels > 1).any():
            reason = "the confidence in an answer outside the classes says nothing about either class"
            return Run(model.name, labels, labels_given=True, no_scores_reason=reason)
        (values, offset), is_given = self._positive_scores(scores, labels), labels is not None or threshold is not None
        if threshold is not None:
            if scores.is_probability and not 0 <= threshold <= 1:
                raise threshold_range_error(model)
            labels = _apply_threshold(values, threshold_on_scores(threshold, offset), self.positive)
        elif labels is None:
            labels = self._default_answers(scores)
        return Run(
            model.name, labels, values, scores.is_probability, offset, labels_given=is_given, threshold=threshold
        )

    def _positive_scores(self, scores: Scores, labels: Codes | None) -> tuple[Floats, float]:
        """Return the positive class's scores, and their offset."""
        values = scores.values
        if scores.is_confidence:
            of_the_other = np.where(labels == 1 - self.positive, (1 - values).round(15), np.nan)
            return np.where(labels == self.positive, values, of_the_other), 0.0
        if scores.is_per_class:
            return values[self.positive].copy(), 0.0
        return (values, 0.0) if scores.stands_for == self.positive else (0.0 - values, float(scores.is_probability))

    def _default_answers(self, scores: Scores) -> Codes | None:
        """Return the predictions that the scores imply; None for a lone raw score, with no natural threshold."""
        values, conventional = scores.values, self.classes.default_score_class
        if scores.stands_for is not None:
            return _apply_threshold(values, 0.5, scores.stands_for) if scores.is_probability else None
        answers = _argmax_labels(values)
        if len(values) == 2 and conventional is not None and scores.is_probability:
            answers[values[0] == values[1]] = conventional  # as for a lone score of 0.5
        return answers


InferredTask = InferredBinary | InferredMulticlass | InferredMultilabel


def infer_task(
    classes: Classes, models: list[ModelOutput], sizes: list[float], options: ReadingOptions
) -> InferredTask:
    """Return the task for data with one label a case, and for two classes the positive one.

    That is the class of --positive, else the conventional one, else the one that the scores stand for, else the rarer.
    """
    if options.ordinal:
        return InferredOrdinal(classes)
    if len(classes.names) > 2:
        if options.positive is not None:
            raise InputError(
                f"--positive needs two classes, and the truth has {len(classes.names):,}. Leave it out, or merge "
                "the classes into two with --label-map."
            )
        return InferredMulticlass(classes)
    if options.positive is not None:
        return InferredBinary(classes, classes.require(options.positive, "--positive"), "as you asked")
    if classes.conventional_positive is not None:
        return InferredBinary(classes, classes.conventional_positive, "by convention")
    scored = {model.scores.stands_for for model in models if model.scores and model.scores.stands_for is not None}
    if len(scored) == 1:
        return InferredBinary(classes, scored.pop(), "since the score stands for it")
    return InferredBinary(classes, int(sizes[1] <= sizes[0]), "as the rarer class")


class OtherAnswers(Struct, frozen=True, dict=True):
    """The predicted labels outside the classes, coded alike for every model."""

    models: list[ModelOutput]
    classes: int

    @cached_property
    def codes(self) -> dict[str, int]:
        """The codes that follow the classes. The last is for a missing answer that counts as wrong."""
        texts = [text for model in self.models for text in self._outside_labels(model)]
        return {text: code for code, text in enumerate(dict.fromkeys([*texts, NO_ANSWER]), self.classes)}

    def recoded(self, model: ModelOutput, run: Run) -> Run:
        """Return the run with the model's labels outside the classes in the shared coding."""
        if run.labels is None or not (texts := self._outside_labels(model)):
            return run
        table = code_table([*range(self.classes), *(self.codes[text] for text in texts), MISSING])
        return replace(run, labels=table.take(run.labels))

    def _outside_labels(self, model: ModelOutput) -> list[str]:
        """Return the names of one model's labels outside the classes, in the order of its codes."""
        if model.labels:
            return model.labels.others
        scored = len(model.scores.values) if model.scores and model.scores.is_per_class else 0
        return [f"(class {place + 1} outside the truth)" for place in range(scored - self.classes)]


def with_thresholds(parts: list[Part], options: ReadingOptions) -> list[Part]:
    """Return the parts with each model's --threshold recorded, refusing one for an unknown model."""
    given, names = dict(options.threshold), [model.name for part in parts for model in part.outputs]
    for name in given.keys() - {"", *names}:
        raise InputError(f"--threshold: there is no model '{name}'.{did_you_mean(name, names)}")
    return [
        part.map_outputs(lambda model: replace(model, threshold=given.get(model.name, given.get("")))) for part in parts
    ]


def _threshold_error(cause: str) -> InputError:
    return InputError(f"--threshold needs scores for one of two classes, and {cause}.")


def _apply_threshold(values: Floats, threshold: float, code: int) -> Codes:
    """Return binary predictions: the class `code` where the score reaches the threshold, and the other elsewhere."""
    answers: Codes = ((values >= threshold) == code).astype(np.int8)
    answers[np.isnan(values)] = MISSING
    return answers


def _argmax_labels(values: Floats) -> Codes:
    """Return the class with the highest score for each case, or MISSING where a score is NaN."""
    answers, highest = top_choice(values)
    answers[np.isnan(highest)] = MISSING
    return answers
