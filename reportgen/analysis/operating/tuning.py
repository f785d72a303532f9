"""A model's cut-off from its validation rows."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.question import Question
from reportgen.arrays import Floats
from reportgen.errors import InputError, setting
from reportgen.formatting import percent, stated_percent
from reportgen.metrics import catalogue
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating import aims
from reportgen.metrics.operating.cut_offs import CutOffs, Tuning
from reportgen.metrics.operating.levels import Levels
from reportgen.options import number
from reportgen.statistics.design import Design
from reportgen.tasks.thresholds import goals_at, shortest_between
from reportgen.testset import Entrant, Run, Sample

AIMS: dict[str, type[aims.Aim]] = {aim.holds: aim for aim in (aims.Recall, aims.Precision, aims.FalsePositiveRate)}
# Balanced accuracy is half of Youden's J plus 1, so it peaks at the same cut-off.
OPTIMA = {"f1": "f1", "youden": "balanced_accuracy", "cost": "cost"}
GOALS = "recall:0.9, precision:0.8, fpr:0.01, f1, youden or cost"


class Goal(Struct, frozen=True):
    written: str
    key: str  # of the metric that shows how it was met
    target: float | None = None  # without one, the best that there is

    @classmethod
    def of(cls, question: Question) -> "Goal | None":
        text = question.options.tune_for
        if text is None:
            if question.has_validation:
                raise InputError(f"--tune-on needs a goal. Give --tune-for one of {GOALS}.")
            return None
        if not question.has_validation:
            raise InputError(f"--tune-for needs validation rows, as in {setting('--tune-on', 'model=valid.csv')}.")
        written = "".join(text.lower().split())
        if written == "cost" and not question.options.cost:
            raise InputError(f"--tune-for: cost needs the price of each error, as in {setting('--cost', 'fp=1,fn=5')}.")
        return cls(written, OPTIMA[written]) if written in OPTIMA else cls._with_target(written)

    @classmethod
    def _with_target(cls, written: str) -> "Goal":
        name, _, level = written.partition(":")
        try:
            key, target = catalogue.key_for(name, ""), number(level)
        except ValueError:
            key, target = "", 0
        if key not in AIMS:
            raise InputError(f"--tune-for: '{written}' should look like {GOALS}.")
        if not 0 <= target <= 1 or target == (key == "false_positive_rate"):
            hint = f" For a percentage, write {level}%." if 1 < target <= 100 and "%" not in level else ""
            raise InputError(f"--tune-for: {name} runs from 0 to 1, and {level} is no goal for it.{hint}")
        return cls(written, key, target)


def tune(
    goal: Goal, model: Entrant, validation: Sample, positive: int, metrics: dict[str, Metric]
) -> list[tuple[float, CutOffs]]:
    """For each run. One cut-off serves them all, since nothing says which validation run is which test run."""
    offset, times = model.runs[0].offset, len(validation.runs)
    count, weight = (None if own is None else np.tile(own, times) for own in (validation.count, validation.weight))
    scores = np.concatenate([_on_scale(run, offset) for run in validation.runs])
    design = Design(len(scores), count, weight)
    levels = Levels.of(scores, np.tile(validation.actual == positive, times), design)
    taken = _levels_for(goal, levels, metrics, model.name)
    below, lowest = levels.around(taken)
    tested = [_on_scale(run, offset) for run in model.runs]
    below = max(below, *(float(own.max(where=own < lowest, initial=-math.inf)) for own in tested))
    tuning = Tuning(float(metrics[goal.key].of(levels.counts(taken))), design.rows // times)
    threshold = shortest_between(below, lowest, offset)
    return [
        (
            float(_moved(np.array(lowest), offset, run.offset)),
            replace(run.cut_offs or CutOffs(), threshold=threshold, tuning=tuning),
        )
        for run in model.runs
    ]


def _on_scale(run: Run, offset: float) -> Floats:
    assert run.scores is not None
    return _moved(run.scores, run.offset, offset)


def _moved(scores: Floats, offset: float, new_offset: float) -> Floats:
    return scores if offset == new_offset else (scores + (offset - new_offset)).round(15)


def _levels_for(goal: Goal, levels: Levels, metrics: dict[str, Metric], name: str) -> int:
    if not (levels.positives and levels.negatives):
        raise InputError(f"--tune-on: the validation rows of {name} hold only one class. Give rows of both.")
    if goal.target is None:
        return int(np.argmax(goals_at(levels.counts(), metrics)[goal.written]))
    taken, _ = AIMS[goal.key](goal.target).reach(levels)
    if not taken:
        metric = metrics[goal.key]
        nearest = metric.sign * float(np.max(metric.sign * metric.of(levels.counts(slice(1, None)))))
        wanted = f"a {metric.name} of {stated_percent(goal.target)}"
        raise InputError(
            f"--tune-for: on its validation rows, {name} never reaches {wanted} while it flags a case. "
            f"The nearest is {percent(nearest)}; set a goal within that."
        )
    return taken
