"""Sentences that count a model's mistakes in cases, in the terms of its task, such as misses and false alarms."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from msgspec import Struct

from reportgen.decision.caveats import ACCURACY_METRICS
from reportgen.formatting import count, counted, exact, listing, percent, stated_percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.decision import Drop
from reportgen.results.records import OTHER, Figures, LabelMatrices, Matrix, Model, TaskName
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.task import Task


def first_screen_sentences(figures: Figures, subject: str, rival: str | None) -> Iterator[str]:
    """Describe the subject's mistakes, and for scale those of one rival."""
    model, task = figures.model(subject), task_of(figures)
    if not model.total_cases:
        return
    others = [figures.model(rival)] if rival and figures.model(rival).total_cases else []
    if model.matrix and not _has_usable_counts(figures):
        matrices = {described.name: described.matrix for described in [model, *others] if described.matrix}
        shares = [f"{percent(_wrong_cases(matrix) / matrix.total)} for {name}" for name, matrix in matrices.items()]
        yield f"By weight, the share of cases that are wrong is {listing(shares)}."
        return
    yield from _mistakes_of(model, task).opening(_qualified_name(model, figures))
    yield from _weakest_label(model, figures)
    yield from _tuning_outcome(model, figures)
    for other in others:
        yield f"By comparison, {_qualified_name(other, figures)} {_mistakes_of(other, task).breakdown()}."
    if figures.weighted:
        yield "These counts are sums of weights, and not numbers of rows."


def _has_usable_counts(figures: Figures) -> bool:
    """Return whether the confusion matrices hold counts that a reader can use.

    Weights that add up to 1, say, give none.
    """
    return any(2 * model.total_cases >= figures.rows for model in figures.models)


def describe_mistakes(model: Model, figures: Figures) -> str:
    """Describe one model's mistakes in the terms of its task."""
    return _mistakes_of(model, task_of(figures)).sentence(_qualified_name(model, figures))


def describe_advantage(figures: Figures, name: str, rival: str, deciding: Metric) -> str | None:
    """Say what a model gains over its rival, as in "it misses 9, against 13 for knn", where the counts show it."""
    task, model, other = task_of(figures), figures.model(name), figures.model(rival)
    if not (model.total_cases and other.total_cases) or figures.weighted:
        return None
    on_average = " on average" if has_mean_counts(model, figures) or has_mean_counts(other, figures) else ""
    gain = _mistakes_of(model, task).advantage(_mistakes_of(other, task), deciding)
    return f"it {gain.does}{on_average}, against {gain.against} for {rival}" if gain else None


def largest_loss(figures: Figures, name: str, baseline: str) -> Drop | None:
    """Return the drop of the class on which a model loses the most cases against the baseline, if it loses on any."""
    task = task_of(figures)
    before, after = (figures.model(model).per_class.get(task.class_key, []) for model in (baseline, name))
    losses = [
        ((old - new) * figures.class_totals[code], code, old, new)
        for code, (old, new) in enumerate(zip(before, after, strict=False))
        if old is not None and new is not None and new < old
    ]
    if not losses:
        return None
    _, code, old, new = max(losses)
    return Drop(task.classes[code], task.class_metric_key(code), old, new)


def has_mean_counts(model: Model, figures: Figures) -> bool:
    """Return whether the model predicted each case several times, in runs or repeats, so that its counts are means."""
    return bool(model.runs) or (figures.cross_validation is not None and figures.cross_validation.repeats > 1)


def _qualified_name(model: Model, figures: Figures) -> str:
    """Return a model's name with what qualifies its counts, as in "knn at a cut-off of 0.3 on average"."""
    has_set_threshold = any(
        point.model == model.name for table in figures.cut_offs if table.sets_answers for point in table.points
    )
    cut_off = f" at a cut-off of {exact(model.threshold)}" if model.threshold is not None else ""
    if has_set_threshold and not cut_off and (figures.cross_validation or has_mean_counts(model, figures)):
        cut_off = " at its cut-offs"
    return model.name + cut_off + (" on average" if has_mean_counts(model, figures) else "")


def _weakest_label(model: Model, figures: Figures) -> Iterator[str]:
    """Name the label on which a multi-label model has its lowest F1, with its misses."""
    table, scores = model.label_matrices, model.per_class.get("f1", [])
    imperfect = {code: f1 for code, f1 in enumerate(scores) if f1 is not None and f1 < 1 and figures.class_totals[code]}
    if table and imperfect:
        code = min(imperfect, key=lambda code: (imperfect[code], -figures.class_totals[code]))
        yield (
            f"Its weakest label is “{figures.classes[code]}”: it misses {count(table.fn[code])} of "
            f"{count(figures.class_totals[code])}, and wrongly adds it to {counted(table.fp[code], 'case')}."
        )


def _tuning_outcome(model: Model, figures: Figures) -> Iterator[str]:
    """Say what target a tuned threshold aimed at, and what it achieves on the test set."""
    for table in figures.cut_offs:
        if table.aimed_at and table.target is not None and any(point.model == model.name for point in table.points):
            metric, achieved = metrics_of(figures)[table.aimed_at], model.metrics[table.aimed_at].value
            if achieved is not None:
                figure = metric.style.distinguishing([achieved, table.target])(achieved)
                which, verb = (
                    ("Those cut-offs", "achieve") if table.chosen_on == "folds" else ("That cut-off", "achieves")
                )
                yield f"{which} aimed at {stated_percent(table.target)} {metric.name}, and {verb} {figure}."


def _wrong_cases(matrix: Matrix) -> float:
    """Return the sum of a confusion matrix's cells off the diagonal."""
    return round(sum(cases for actual, predicted, cases in matrix.occupied() if actual != predicted), 9)


class _Advantage(Struct, frozen=True):
    """A count in which a model beats its rival: what it does, as in "misses 9", and the rival's count of the same."""

    does: str
    against: str


class _Mistakes(ABC):
    """One model's mistakes, counted and worded in the terms of its task."""

    def __init__(self, model: Model, task: Task) -> None:
        self.model, self.task = model, task

    @property
    def matrix(self) -> Matrix:
        """The model's confusion matrix, which it must have."""
        assert self.model.matrix
        return self.model.matrix

    @property
    def mistake_count(self) -> float:
        """The number of mistakes: by default, of wrong cases."""
        return _wrong_cases(self.matrix)

    def total(self) -> str:
        """Return the number of mistakes as a predicate, as in "gets 9 cases wrong"."""
        return f"gets {counted(self.mistake_count, 'case')} wrong"

    def breakdown(self) -> str:
        """Return the count of each kind of mistake, as a predicate."""
        return self.total()

    @abstractmethod
    def describe(self, name: str) -> str:
        """Return the sentence on a model that makes some mistakes."""

    def sentence(self, name: str) -> str:
        """Return the sentence on a model, which may make no mistakes."""
        return self.describe(name) if self.mistake_count else f"{name} makes no mistakes on these cases."

    def opening(self, name: str) -> list[str]:
        """Return the sentences for the first screen."""
        return [self.sentence(name)]

    def advantage(self, rival: Self, deciding: Metric) -> _Advantage | None:
        """Return the count in which the model beats its rival, if one bears on the deciding metric."""
        if self.mistake_count >= rival.mistake_count or not deciding.is_of_labels:
            return None
        return _Advantage(self.total(), count(rival.mistake_count))


class _BinaryMistakes(_Mistakes):
    """A binary model's mistakes: misses (false negatives) and false alarms (false positives)."""

    @property
    def _positive_row(self) -> list[float]:
        assert self.matrix.counts
        return self.matrix.counts[self.task.positive]

    @property
    def missed(self) -> float:
        """The number of false negatives, including positive cases answered with neither class."""
        return sum(cases for code, cases in enumerate(self._positive_row) if code != self.task.positive)

    @property
    def false_alarms(self) -> float:
        """The number of false positives."""
        assert self.matrix.counts
        return self.matrix.counts[1 - self.task.positive][self.task.positive]

    def breakdown(self) -> str:
        predicate = f"misses {count(self.missed)} and raises {self._false_alarms_phrase()}"
        return f"{predicate}, and {outside}" if (outside := self._other_answers()) else predicate

    def describe(self, name: str) -> str:
        positives = self._positives_phrase(round(self.matrix.actual_totals[self.task.positive], 9))
        sentence = f"Of {positives}, {name} misses {count(self.missed)}, and it raises {self._false_alarms_phrase()}."
        return f"{sentence} It {outside}." if (outside := self._other_answers()) else sentence

    def advantage(self, rival: Self, deciding: Metric) -> _Advantage | None:
        misses_fewer, raises_fewer = self.missed < rival.missed, self.false_alarms < rival.false_alarms
        if misses_fewer and self.false_alarms <= rival.false_alarms:
            return _Advantage(f"misses {self._positives_phrase(self.missed)}", count(rival.missed))
        if raises_fewer and self.missed <= rival.missed:
            return _Advantage(f"raises {self._false_alarms_phrase()}", count(rival.false_alarms))
        if (misses_fewer or raises_fewer) and deciding.is_of_labels and deciding.key not in ACCURACY_METRICS:
            both = f"{count(rival.missed)} and {count(rival.false_alarms)}"
            return _Advantage(f"misses {count(self.missed)} and raises {self._false_alarms_phrase()}", both)
        return super().advantage(rival, deciding)

    def _positives_phrase(self, cases: float) -> str:
        return counted(cases, f"“{self.task.positive_name}” case")

    def _false_alarms_phrase(self) -> str:
        return counted(self.false_alarms, "false alarm")

    def _other_answers(self) -> str:
        """Return a predicate that counts the answers that are neither class, or "" if there are none."""
        classes = len(self.task.classes)
        if not (cases := sum(self.matrix.predicted_totals[classes:])):
            return ""
        missed = sum(self._positive_row[classes:])
        among = f", {count(missed)} of them among those misses" if missed else ""
        return f"answers with neither class in {counted(cases, 'case')}{among}"


class _MulticlassMistakes(_Mistakes):
    """A multiclass model's mistakes: its wrong cases, and its most common confusion."""

    def describe(self, name: str) -> str:
        return f"The most common mistake of {name} is {self._commonest_confusion()}."

    def opening(self, name: str) -> list[str]:
        if not self.mistake_count:
            return super().opening(name)
        return [
            f"Of {counted(self.matrix.total, 'case')}, {name} gets {count(self.mistake_count)} wrong.",
            f"Its most common mistake is {self._commonest_confusion()}.",
        ]

    def _commonest_confusion(self) -> str:
        (actual, predicted, cases), classes = self.matrix.top_confusions[0], self.task.classes
        return (
            f"to answer “{[*classes, OTHER][predicted]}” when the truth is “{classes[actual]}”: "
            f"{count(cases)} of {counted(self.matrix.actual_totals[actual], 'such case')}"
        )


class _OrdinalMistakes(_Mistakes):
    """An ordinal model's mistakes, in steps too high and too low. Their number is the total absolute error."""

    @property
    def mistake_count(self) -> float:
        return round(sum(abs(predicted - actual) * cases for actual, predicted, cases in self.matrix.occupied()), 9)

    def total(self) -> str:
        return f"is off by {counted(self.mistake_count, 'step')} in all"

    def breakdown(self) -> str:
        high, low, far = map(count, self._steps_off())
        return f"puts {high} too high and {low} too low, with {far} off by more than one step"

    def describe(self, name: str) -> str:
        high, low, far = self._steps_off()
        return (
            f"Of {counted(self.matrix.total, 'case')}, {name} puts {count(high)} too high and {count(low)} too low; "
            f"{count(far)} of these {'is' if far == 1 else 'are'} off by more than one step."
        )

    def _steps_off(self) -> tuple[float, float, float]:
        """Count the cases that are put too high, too low, and more than one step off."""
        steps = [(predicted - actual, cases) for actual, predicted, cases in self.matrix.occupied()]
        high = sum(cases for step, cases in steps if step > 0)
        low = sum(cases for step, cases in steps if step < 0)
        far = sum(cases for step, cases in steps if abs(step) > 1)
        return round(high, 9), round(low, 9), round(far, 9)


class _MultiLabelMistakes(_Mistakes):
    """A multi-label model's mistakes: labels missed (false negatives) and labels added (false positives)."""

    @property
    def table(self) -> LabelMatrices:
        """The model's per-label confusion matrices, which it must have."""
        assert self.model.label_matrices
        return self.model.label_matrices

    @property
    def mistake_count(self) -> float:
        return round(sum(self.table.fn) + sum(self.table.fp), 9)

    def total(self) -> str:
        return f"gets {counted(self.mistake_count, 'label')} wrong"

    def breakdown(self) -> str:
        missed, added = self._missed_and_added()
        return f"misses {counted(missed, 'label')} and adds {count(added)}"

    def describe(self, name: str) -> str:
        missed, added = self._missed_and_added()
        return (
            f"Of {counted(round(sum(self.table.tp) + missed, 9), 'true label')}, {name} misses {count(missed)}, "
            f"and it adds {count(added)} that {'does' if added == 1 else 'do'} not belong."
        )

    def _missed_and_added(self) -> tuple[float, float]:
        return round(sum(self.table.fn), 9), round(sum(self.table.fp), 9)


MISTAKES_BY_TASK: dict[TaskName, type[_Mistakes]] = {
    "binary": _BinaryMistakes,
    "multiclass": _MulticlassMistakes,
    "ordinal": _OrdinalMistakes,
    "multilabel": _MultiLabelMistakes,
}


def _mistakes_of(model: Model, task: Task) -> _Mistakes:
    return MISTAKES_BY_TASK[task.name](model, task)
