"""Sentences about single classes and labels, and about the order of classes."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.decide.by_class import FEWEST_CASES, ClassChanges
from reportgen.analysis.decide.verdict import Decision
from reportgen.formatting import count, counted, decimal, listing, percent
from reportgen.results.records import ClassChange, LabelMatrices, Matrix, Model
from reportgen.tasks.task import Task

MOST_NAMED, MOST_MODELS = 3, 2


def in_the_way(decision: Decision, task: Task) -> Iterator[str]:
    """For the first screen."""
    doubts, metric = decision.doubts, task.class_metrics()[task.class_key]
    for name in [name for name in decision.contenders if doubts.lost_classes(name)][:MOST_MODELS]:
        losses = doubts.lost_classes(name)
        yield f"{name} has clearly worse {metric.name} than {doubts.baseline} for {_classes(losses, task)}."
    if found := doubts.reversal:
        style = decimal.telling_apart([found.kappa, found.leaders_kappa])
        yield (
            f"If the classes are ordered grades, {found.model} is clearly better than {decision.leader}, because its "
            f"mistakes are smaller (quadratic kappa {style(found.kappa)} against {style(found.leaders_kappa)}). "
            "To judge them so, give --ordinal."
        )


def changes(found: ClassChanges, task: Task) -> Iterator[str]:
    if not found.tested:
        return
    metric = task.class_metrics()[task.class_key]
    most = MOST_NAMED if len(found.clear) <= 2 * MOST_NAMED else 0  # a table names them
    for name in dict.fromkeys(change.model for change in found.clear):
        own = [change for change in found.clear if change.model == name]
        sides = {"worse": [c for c in own if c.difference < 0], "better": [c for c in own if c.difference > 0]}
        first, *second = (
            f"clearly {side} for {_classes(of_side, task, most)}" for side, of_side in sides.items() if of_side
        )
        yield f"Against {found.reference}, the {metric.name} of {name} is {', and '.join([first, *second])}."
    if not found.clear:
        yield f"No {task.noun}’s {metric.name} clearly differs from that of {found.reference}."
    if untested := len(task.classes) - found.tested:
        yield f"Not compared: {counted(untested, task.noun)} with under {FEWEST_CASES} cases."


def _classes(found: list[ClassChange], task: Task, most: int = MOST_NAMED) -> str:
    named = [f"“{task.classes[c.code]}” ({percent.change(c.difference)})" for c in found[:most]]
    more = found[most:]
    return listing([*named, counted(len(more), f"more {task.noun}" if named else task.noun)] if more else named)


def label_mistakes(subject: str, table: LabelMatrices, labels: list[str]) -> str:
    missed, added = round(sum(table.fn), 9), round(sum(table.fp), 9)
    if not (missed or added):
        return f"{subject} makes no mistakes on these cases."
    sentence = (
        f"Of {counted(round(sum(table.tp) + missed, 9), 'true label')}, {subject} misses {count(missed)}, "
        f"and it adds {count(added)} that {'does' if added == 1 else 'do'} not belong."
    )
    if table.top_swaps and (swap := table.top_swaps[0])[2] > 1:
        sentence += f" In {counted(swap[2], 'case')} it misses “{labels[swap[0]]}” and adds “{labels[swap[1]]}”."
    return sentence


def steps_off(matrix: Matrix) -> list[str]:
    """The cases that are put too high, too low, and more than one step off."""
    steps, cases = np.array([(p - a, number) for a, p, number in matrix.occupied()]).T
    return [count(round(cases[rows].sum(), 9)) for rows in (steps > 0, steps < 0, abs(steps) > 1)]


def sizes_of_mistakes(subject: str, model: Model) -> str:
    """Of ordered classes."""
    assert model.matrix
    high, low, far = steps_off(model.matrix)
    return (
        f"Of {counted(model.matrix.total, 'case')}, {subject} puts {high} too high and {low} too low; "
        f"{far} of these {'is' if far == '1' else 'are'} off by more than one step."
    )
