"""Chooses the cases that a report quotes: a few of each kind, spread over the commonest confusions."""

import numpy as np
from msgspec import Struct

from reportgen.arrays import Codes, Floats, Mask
from reportgen.evaluation.mistakes import (
    BOTH_WRONG,
    BROKEN,
    FIXED,
    Contrast,
    changes,
    confidences,
    is_mostly_wrong,
    unanswered,
)
from reportgen.formatting import printable
from reportgen.results.examples import (
    MAX_EXAMPLES,
    MAX_QUOTE_LENGTH,
    Example,
    ExampleGroup,
    ExampleKind,
    Examples,
    Prediction,
    shortened,
)
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks import task_to_measure
from reportgen.tasks.task import Task
from reportgen.testset import ModelRuns, Run, TestSet

CONFUSIONS_AT_A_TIME = 6  # rarer ones are drawn on only when these run out of cases
SPARES = 10  # cases looked at for each one quoted, since texts may repeat
QUOTAS: dict[ExampleKind, tuple[int, int]] = {
    "broken": (BROKEN, 20),
    "fixed": (FIXED, 15),
    "both wrong": (BOTH_WRONG, 15),
}


class _Predictions(Struct, frozen=True):
    """One model's prediction for each of some rows. Of several runs, it is the commonest on the majority's side."""

    labels: Codes
    confidence: Floats  # NaN where there is none
    is_probability: bool  # and not the rank of a raw score
    is_unanswered: Mask


def choose_examples(test_set: TestSet, contrast: Contrast) -> Examples:
    """Return the examples of the candidate: broken, fixed and both wrong, or without a baseline simply wrong."""
    task, (sample,) = task_to_measure(test_set), test_set.samples
    models = {model.name: model for model in sample.models}
    candidate, baseline = models[contrast.candidate], models.get(contrast.baseline or "")
    chooser = _Chooser(test_set, task, candidate, baseline)
    if baseline:
        change = changes(task, candidate, baseline, sample.actual)
        groups = [chooser.group(kind, change == code, quota) for kind, (code, quota) in QUOTAS.items()]
    else:
        groups = [chooser.group("wrong", is_mostly_wrong(task, candidate, sample.actual), MAX_EXAMPLES)]
    assert sample.quoted
    has_confidence = task.shown_score(candidate.runs[0].rearranged(lambda values: values[..., :1])) is not None
    return Examples(_quote(sample.quoted.name), candidate.name, contrast.baseline, groups, has_confidence)


class _Chooser(Struct, frozen=True):
    """The choice of examples for one candidate, and its baseline if there is one."""

    test_set: TestSet
    task: Task
    candidate: ModelRuns
    baseline: ModelRuns | None

    def group(self, kind: ExampleKind, is_of_kind: Mask, quota: int) -> ExampleGroup:
        """Return up to `quota` distinct examples from among the masked rows."""
        sample, rows = self.test_set.samples[0], np.flatnonzero(is_of_kind)
        if not len(rows):
            return ExampleGroup(kind, 0, [])
        predicted = self._predictions(self.candidate, rows)
        mistaken = self._predictions(self.baseline, rows) if self.baseline and kind == "fixed" else predicted
        mass = SamplingDesign(len(sample.actual), sample.count, sample.weight).take(rows).mass
        order = _interleave_confusions(sample.actual[rows], mistaken.labels, mass, predicted.confidence)
        chosen = rows[order[: SPARES * quota]]

        assert sample.quoted
        of_baseline = self._records(self.baseline, chosen) if self.baseline else [None] * len(chosen)
        columns = map(_quote, sample.quoted.texts(chosen)), self._names(sample.actual[chosen])
        distinct: dict[tuple[str, str], Example] = {}
        for example in map(Example, *columns, self._records(self.candidate, chosen), of_baseline):
            distinct.setdefault((example.text, example.actual), example)
        return ExampleGroup(kind, sample.count_cases(rows), list(distinct.values())[:quota])

    def _predictions(self, model: ModelRuns, rows: Codes) -> _Predictions:
        """Return a model's one prediction for each of these rows."""
        sample = self.test_set.samples[0]
        runs = [run.rearranged(lambda values: values.take(rows, axis=-1)) for run in model.runs]
        taken, actual = ModelRuns(model.name, runs), sample.actual[rows]
        labels = np.array(taken.labels)
        is_with_majority = self.task.is_wrong(actual, labels) == is_mostly_wrong(self.task, taken, actual)
        votes = np.array([(labels == of_run).sum(axis=0) for of_run in labels]) * is_with_majority
        label = labels[votes.argmax(axis=0), np.arange(len(rows))]
        agrees = labels == label
        stated = np.array([self._confidence_in_label(run) for run in runs])
        confidence = np.where(agrees, stated, 0).sum(axis=0) / agrees.sum(axis=0)

        # What a model left out was filled with a wrong label and the worst score, and neither is its answer.
        is_unanswered = ~(agrees & ~np.array(unanswered(sample, model.name, rows))).any(axis=0)
        if (whole := sample.all_rows) and not whole.are_dropped and model.name in whole.missing:
            confidence[whole.missing[model.name][rows]] = np.nan
        if self.task.has_one_matrix:
            confidence[label >= len(self.task.classes)] = np.nan
        is_probability = all(run.scores is None or run.is_probability for run in runs)
        return _Predictions(label, confidence, is_probability, is_unanswered)

    def _confidence_in_label(self, run: Run) -> Floats:
        """Return a run's confidence in each predicted label, which a file may give apart from its highest score."""
        if self.task.has_one_matrix and run.is_probability and run.scores is not None and run.scores.ndim == 2:
            assert run.labels is not None
            return run.scores[np.minimum(run.labels, len(run.scores) - 1), np.arange(len(run.labels))]
        return confidences(self.task, run)

    def _records(self, model: ModelRuns, rows: Codes) -> list[Prediction]:
        """Return a model's predictions for these rows as they are stored."""
        predicted = self._predictions(model, rows)
        columns = self._names(predicted.labels), predicted.confidence.tolist(), predicted.is_unanswered.tolist()
        return [
            Prediction(
                None if is_unanswered else name,
                round(confidence, 4) if predicted.is_probability and 0 <= confidence <= 1 else None,
            )
            for name, confidence, is_unanswered in zip(*columns, strict=True)
        ]

    def _names(self, labels: Codes) -> list[str]:
        codes, texts = self.task.as_text(labels, self.test_set.other_answers)
        return [_quote(texts[code]) for code in codes.tolist()]


def _interleave_confusions(actual: Codes, mistaken: Codes, mass: Floats | None, confidence: Floats) -> Codes:
    """Return an order of rows in which the commonest confusions take turns, each with its most confident row first."""
    pairs = actual.astype(np.int64) * (int(mistaken.max()) + 1) + mistaken
    _, confusion, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
    commonest = np.argsort(-np.bincount(confusion, mass), kind="stable")
    rank = np.argsort(commonest)[confusion]
    by_confusion = np.lexsort((-confidence, rank))  # NaN comes last
    rank = rank[by_confusion]
    turn = np.arange(len(rank)) - (np.cumsum(sizes[commonest]) - sizes[commonest])[rank]
    return by_confusion[np.lexsort((turn, rank // CONFUSIONS_AT_A_TIME))]


def _quote(text: str) -> str:
    """Return the start of a text as one printable line."""
    return shortened(" ".join(printable(text.lstrip()[: 20 * MAX_QUOTE_LENGTH]).split()))
