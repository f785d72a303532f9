"""What a model's mistakes are, in cases."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.decision.caveats import ACCURACY_METRICS
from reportgen.formatting import count, counted, exact, listing, percent, stated_percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.decision import Drop
from reportgen.results.records import OTHER, Figures, LabelMatrices, Matrix, Model
from reportgen.tasks import metrics_of, task_of
from reportgen.tasks.task import Task


class _Errors(NamedTuple):
    """A binary model's two kinds of mistake."""

    missed: float
    false_alarms: float


def for_first_screen(figures: Figures, subject: str, rival: str | None) -> Iterator[str]:
    """Describe the subject's mistakes, and for scale those of one rival."""
    model, task = figures.model(subject), task_of(figures)
    if not model.total_cases:
        return
    others = [figures.model(rival)] if rival and figures.model(rival).total_cases else []
    if model.matrix and not _are_cases(figures):
        matrices = {each.name: each.matrix for each in [model, *others] if each.matrix}
        shares = [f"{percent(_wrong(matrix) / matrix.total)} for {name}" for name, matrix in matrices.items()]
        yield f"By weight, the share of cases that are wrong is {listing(shares)}."
        return
    if model.matrix and not (task.has_positive_class or task.has_order) and (wrong := _wrong(model.matrix)):
        yield f"Of {counted(model.matrix.total, 'case')}, {_named(model, figures)} gets {count(wrong)} wrong."
        yield f"Its most common mistake is {_commonest(model.matrix, task)}."
    else:
        yield of_model(model, figures)
    yield from _weakest_label(model, figures)
    yield from _aim(model, figures)
    for other in others:
        yield f"By comparison, {_named(other, figures)} {_tally(other, task)}."
    if figures.weighted:
        yield "These counts are sums of weights, and not numbers of rows."


def _are_cases(figures: Figures) -> bool:
    """Whether the matrices hold counts that a reader can use. Weights that add up to 1, say, give none."""
    return any(2 * model.total_cases >= figures.rows for model in figures.models)


def of_model(model: Model, figures: Figures) -> str:
    """Describe one model's mistakes in the terms of its task."""
    task, name = task_of(figures), _named(model, figures)
    if not _size_of_mistakes(model, task):
        return f"{name} makes no mistakes on these cases."
    if model.label_matrices:
        return _missed_and_added(name, model.label_matrices)
    assert model.matrix
    if task.has_positive_class:
        return _misses_and_false_alarms(name, model.matrix, task)
    if task.has_order:
        high, low, far = _steps_off(model.matrix)
        return (
            f"Of {counted(model.matrix.total, 'case')}, {name} puts {count(high)} too high and {count(low)} too low; "
            f"{count(far)} of these {'is' if far == 1 else 'are'} off by more than one step."
        )
    return f"The most common mistake of {name} is {_commonest(model.matrix, task)}."


def advantage(figures: Figures, name: str, rival: str, deciding: Metric) -> str | None:
    """Say what a model gains over its rival, as in "it misses 9, against 13 for knn", where the counts show it."""
    task, model, other = task_of(figures), figures.model(name), figures.model(rival)
    if not (model.total_cases and other.total_cases) or figures.weighted:
        return None
    on_average = " on average" if has_runs(model, figures) or has_runs(other, figures) else ""
    if model.matrix and other.matrix and task.has_positive_class:
        ours, theirs = _errors(model.matrix, task), _errors(other.matrix, task)
        is_fewer = [a < b for a, b in zip(ours, theirs, strict=True)]
        if is_fewer[0] and ours.false_alarms <= theirs.false_alarms:
            missed = counted(ours.missed, f"“{task.positive_name}” case")
            return f"it misses {missed}{on_average}, against {count(theirs.missed)} for {rival}"
        alarms = counted(ours.false_alarms, "false alarm")
        if is_fewer[1] and ours.missed <= theirs.missed:
            return f"it raises {alarms}{on_average}, against {count(theirs.false_alarms)} for {rival}"
        if any(is_fewer) and deciding.is_of_labels and deciding.key not in ACCURACY_METRICS:
            both = f"{count(theirs.missed)} and {count(theirs.false_alarms)}"
            return f"it misses {count(ours.missed)} and raises {alarms}{on_average}, against {both} for {rival}"
    size, other_size = _size_of_mistakes(model, task), _size_of_mistakes(other, task)
    if size >= other_size or not deciding.is_of_labels:
        return None
    does = {
        "mistakes": f"gets {counted(size, 'case')} wrong",
        "steps": f"is off by {counted(size, 'step')} in all",
        "labels": f"gets {counted(size, 'label')} wrong",
    }[task.mistake]
    return f"it {does}{on_average}, against {count(other_size)} for {rival}"


def largest_loss(figures: Figures, name: str, baseline: str) -> Drop | None:
    """Return the class on which a model loses the most cases against the baseline."""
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
    key = "specificity" if task.has_positive_class and code != task.positive else task.class_key
    return Drop(task.classes[code], key, old, new)


def has_runs(model: Model, figures: Figures) -> bool:
    """Whether the model answered each case several times, so that its counts are means."""
    return bool(model.runs) or (figures.cross_validation is not None and figures.cross_validation.repeats > 1)


def _named(model: Model, figures: Figures) -> str:
    is_set = any(
        point.model == model.name for table in figures.cut_offs if table.sets_answers for point in table.points
    )
    cut_off = f" at a cut-off of {exact(model.threshold)}" if model.threshold is not None else ""
    if is_set and not cut_off and has_runs(model, figures):
        cut_off = " at its cut-offs"
    return model.name + cut_off + (" on average" if has_runs(model, figures) else "")


def _weakest_label(model: Model, figures: Figures) -> Iterator[str]:
    """Name the label on which a multi-label model has its lowest F1, with its misses."""
    table, scores = model.label_matrices, model.per_class.get("f1", [])
    known = {code: f1 for code, f1 in enumerate(scores) if f1 is not None and f1 < 1 and figures.class_totals[code]}
    if table and known:
        code = min(known, key=lambda code: (known[code], -figures.class_totals[code]))
        yield (
            f"Its weakest label is “{figures.classes[code]}”: it misses {count(table.fn[code])} of "
            f"{count(figures.class_totals[code])}, and wrongly adds it to {counted(table.fp[code], 'case')}."
        )


def _aim(model: Model, figures: Figures) -> Iterator[str]:
    """Say what a tuned cut-off aimed at, and what it achieves."""
    for table in figures.cut_offs:
        if table.aimed_at and table.target is not None and any(point.model == model.name for point in table.points):
            metric, achieved = metrics_of(figures)[table.aimed_at], model.metrics[table.aimed_at].value
            if achieved is not None:
                figure = metric.style.telling_apart([achieved, table.target])(achieved)
                yield f"That cut-off aimed at {stated_percent(table.target)} {metric.name}, and achieves {figure}."


def _size_of_mistakes(model: Model, task: Task) -> float:
    """Count the wrong cases; among grades the steps that they are off, and among labels the wrong ones."""
    if table := model.label_matrices:
        return round(sum(table.fn) + sum(table.fp), 9)
    assert model.matrix
    if task.has_order:
        return round(sum(abs(predicted - actual) * cases for actual, predicted, cases in model.matrix.occupied()), 9)
    return _wrong(model.matrix)


def _wrong(matrix: Matrix) -> float:
    return round(sum(cases for actual, predicted, cases in matrix.occupied() if actual != predicted), 9)


def _commonest(matrix: Matrix, task: Task) -> str:
    actual, predicted, cases = matrix.top_confusions[0]
    return (
        f"to answer “{[*task.classes, OTHER][predicted]}” when the truth is “{task.classes[actual]}”: "
        f"{count(cases)} of {counted(matrix.actual_totals[actual], 'such case')}"
    )


def _errors(matrix: Matrix, task: Task) -> _Errors:
    assert matrix.counts
    missed = sum(cases for code, cases in enumerate(matrix.counts[task.positive]) if code != task.positive)
    return _Errors(missed, matrix.counts[1 - task.positive][task.positive])


def _misses_and_false_alarms(name: str, matrix: Matrix, task: Task) -> str:
    missed, alarms = _errors(matrix, task)
    positives = counted(round(matrix.actual_totals[task.positive], 9), f"“{task.positive_name}” case")
    sentence = f"Of {positives}, {name} misses {count(missed)}, and it raises {counted(alarms, 'false alarm')}."
    return f"{sentence} It {outside}." if (outside := _outside(matrix, task)) else sentence


def _outside(matrix: Matrix, task: Task) -> str:
    assert matrix.counts
    if not (cases := sum(matrix.predicted_totals[len(task.classes) :])):
        return ""
    missed = sum(matrix.counts[task.positive][len(task.classes) :])
    among = f", {count(missed)} of them among those misses" if missed else ""
    return f"answers with neither class in {counted(cases, 'case')}{among}"


def _missed_and_added(name: str, table: LabelMatrices) -> str:
    missed, added = round(sum(table.fn), 9), round(sum(table.fp), 9)
    return (
        f"Of {counted(round(sum(table.tp) + missed, 9), 'true label')}, {name} misses {count(missed)}, "
        f"and it adds {count(added)} that {'does' if added == 1 else 'do'} not belong."
    )


def _steps_off(matrix: Matrix) -> tuple[float, float, float]:
    """Count the cases that are put too high, too low, and more than one step off."""
    steps = [(predicted - actual, cases) for actual, predicted, cases in matrix.occupied()]
    high = sum(cases for step, cases in steps if step > 0)
    low = sum(cases for step, cases in steps if step < 0)
    far = sum(cases for step, cases in steps if abs(step) > 1)
    return round(high, 9), round(low, 9), round(far, 9)


def _tally(model: Model, task: Task) -> str:
    if table := model.label_matrices:
        return f"misses {counted(round(sum(table.fn), 9), 'label')} and adds {count(round(sum(table.fp), 9))}"
    assert model.matrix
    if task.has_order:
        high, low, far = map(count, _steps_off(model.matrix))
        return f"puts {high} too high and {low} too low, with {far} off by more than one step"
    if not task.has_positive_class:
        return f"gets {counted(_wrong(model.matrix), 'case')} wrong"
    missed, alarms = _errors(model.matrix, task)
    tally = f"misses {count(missed)} and raises {counted(alarms, 'false alarm')}"
    return f"{tally}, and {outside}" if (outside := _outside(model.matrix, task)) else tally
