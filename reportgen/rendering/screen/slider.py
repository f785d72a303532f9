"""The slider's figures at each of its positions, as text. Its script computes none."""

import json

from markupsafe import Markup
from msgspec import Struct

from reportgen.charts import selection
from reportgen.charts.drawing import Drawings
from reportgen.formatting import count, exact
from reportgen.results.records import CutOff, Model, Results
from reportgen.tasks import metrics_of, task_of

METRICS = ("accuracy", "precision", "recall", "f1", "cost")
MIDDLE = 50


class Slider(Struct, frozen=True):
    models: list[Model]
    keys: list[str]
    is_probability: bool
    has_cut_off: bool  # whether the report's answers were made at one
    start: int  # the position nearest to that
    # For each model and position, and last for the opening: the point on the ROC chart, then the text of every cell.
    steps: list[list[list[str]]]

    @property
    def data(self) -> Markup:
        """None of it is users' text, so it is safe inside a script element."""
        return Markup(json.dumps([["|".join(step) for step in own] for own in self.steps], separators=(",", ":")))


def slider(results: Results, drawings: Drawings) -> Slider | None:
    tables = {m.name: m.thresholds for m in selection.best(results, selection.MOST_MODELS_IN_CHART) if m.thresholds}
    if not (tables and "roc" in drawings and drawings["roc"].plot_area):
        return None
    metrics, (left, top, width, height) = metrics_of(results), drawings["roc"].plot_area
    keys, positive = [key for key in METRICS if key in metrics], task_of(results).positive

    def step(level: CutOff, cut_off: str = "") -> list[str]:
        wrong = (level.fp, level.fn) if results.matrix_rows == "actual" else (level.fn, level.fp)
        cells = [level.tn, *wrong, level.tp]
        return [
            f"{left + width * level.fp / (level.fp + level.tn or 1):.1f}",
            f"{top + height * level.fn / (level.tp + level.fn or 1):.1f}",
            cut_off or exact(level.threshold or 0),
            *map(count, cells if positive else reversed(cells)),
            *(metrics[key].style(level.metrics[key]) for key in keys),
        ]

    models = list(map(results.model, tables))
    in_use = {model.name: found for model in models if (found := _in_use(results, model))}
    steps = [
        [*map(step, table.levels), step(*in_use[name]) if name in in_use else step(table.levels[MIDDLE])]
        for name, table in tables.items()
    ]
    start = MIDDLE
    if first := next((model.name for model in selection.subject_first(results) if model.name in in_use), None):
        levels, wanted = [level.threshold or 0 for level in tables[first].levels], in_use[first][0].threshold
        start = levels.index(max(levels) if wanted is None else min(levels, key=lambda level: abs(level - wanted)))
    return Slider(models, keys, all(table.probability for table in tables.values()), bool(in_use), start, steps)


def _in_use(results: Results, model: Model) -> tuple[CutOff, str] | None:
    """The model's own answers where a cut-off made them, and that cut-off as text. It may lie between two positions."""
    ends = [
        point.thresholds
        for table in results.cut_offs
        for point in table.points
        if table.sets_answers and point.model == model.name
    ]
    if model.threshold is not None:
        ends.append((model.threshold, model.threshold))
    if not (ends and model.matrix and model.matrix.counts):
        return None
    yes, counts = task_of(results).positive, model.matrix.counts
    tp, fp, fn, tn = counts[yes][yes], counts[1 - yes][yes], counts[yes][1 - yes], counts[1 - yes][1 - yes]
    text = " to ".join(dict.fromkeys("none" if end is None else exact(end) for end in ends[0]))
    return CutOff(ends[0][0], tp, fp, fn, tn, {key: own.value for key, own in model.metrics.items()}), text
