"""What a report adds at an operating point: the tables of thresholds on page one, and their warnings and methods."""

import math
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from reportgen.evaluation.comparison_spec import ComparisonSpec
from reportgen.evaluation.measurements import MeasuredModel, Measurements
from reportgen.evaluation.thresholds import operating_points
from reportgen.evaluation.thresholds.tuning import TuningGoal
from reportgen.formatting import TIE_TOLERANCE, count, counted, exact, listing, stated_percent
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.operating_points.cut_offs import Placement, Tuning
from reportgen.metrics.operating_points.measures import FEW_MISTAKES, AtCutOff, AtPrevalence, NetBenefit
from reportgen.results.records import CutOffTable, DecisionCurves, OperatingPoint, ReadingChoice
from reportgen.testset import ModelAccount

MAX_NAMES = 4
MIN_NOTABLE_GAP = 0.01
SETS_ANSWERS_NOTE = "The matrices and the figures of answers, such as precision, are at these cut-offs."
METHODS = {
    AtCutOff: "A figure at a fixed rate or depth has Wilson’s interval, at a size that allows for the luck of its "
    "cut-off; cases that tie at the cut-off share it.",
    AtPrevalence: "A figure at another prevalence takes recall and specificity to carry over, and its range is at "
    "least that of their likelihood ratio.",
    NetBenefit: "Net benefit is a mean over the cases, with a t interval.",
}


class OperatingPoints(Struct, frozen=True, dict=True):
    """Builds a report's tables of thresholds, with the notes, hints and methods that go with them."""

    measurements: Measurements
    spec: ComparisonSpec
    deciding: Metric

    @cached_property
    def tables(self) -> list[CutOffTable]:
        """The table of the tuned thresholds and that of the deciding metric, where each applies."""
        return [table for table in (self._tuned_table(), self._deciding_table()) if table]

    @property
    def _table_that_sets_answers(self) -> CutOffTable | None:
        """The table whose thresholds made the predicted labels, if any did."""
        return next((table for table in self.tables if table.sets_answers), None)

    def decision_curves(self) -> DecisionCurves | None:
        """Return the decision curves (net benefit by threshold probability), if the report has any."""
        return operating_points.decision_curves(self.measurements, self.measurements.metrics.values())

    def model_reading(self, account: ModelAccount) -> ReadingChoice:
        """Return what "How the files were read" says of a model, whose predicted labels a threshold may have made."""
        table = self._table_that_sets_answers
        if not table or all(point.model != account.name for point in table.points):
            return ReadingChoice(*account.reading_choice())
        subject, text, options = account.reading_choice("Answers: from the score, at the cut-off on page one.")
        set_by = {"validation": "--tune-on, --tune-for", "folds": "--tune-for"}.get(table.chosen_on, "--metric")
        return ReadingChoice(subject, text, f"{options}, {set_by}")

    def notes(self) -> Iterator[str]:
        """Yield warnings on thresholds that rest on few mistakes, split tied scores, or change what the gate judges."""
        yield from self._few_mistakes_notes()
        yield from self._other_tie_notes()
        if names := self._gated_at_thresholds():
            yield (
                f"The gate judges {listing(names, MAX_NAMES)} at the cut-offs for {self.deciding.name}, and not on "
                "the files’ own answers."
            )

    def hints(self) -> Iterator[str]:
        """Yield the hint on how to have the gate judge other thresholds, where it judges the deciding metric's."""
        if self._gated_at_thresholds():
            yield "To have the gate judge other cut-offs, give them with --threshold."

    def _gated_at_thresholds(self) -> list[str]:
        """Return the names of the gate's label metrics, if the deciding metric's thresholds made the labels."""
        if not self._table_that_sets_answers or self.spec.is_tuned:
            return []
        metrics = (self.measurements.metrics[key] for key in dict.fromkeys(rule.key for rule in self.spec.rules))
        return [metric.name for metric in metrics if metric.is_of_labels]

    @property
    def _threshold_metrics(self) -> list[Metric]:
        """The metrics that set a threshold of their own, such as recall at a fixed false positive rate."""
        return [metric for metric in self.measurements.metrics.values() if isinstance(metric.measure, AtCutOff)]

    def _tuned_table(self) -> CutOffTable | None:
        """Return the table of the thresholds that were tuned on validation data or the other folds, if any were."""
        goal, points = TuningGoal.of(self.spec), operating_points.points_of_labels(self.measurements)
        if not (goal and points):
            return None
        name = self.measurements.metrics[goal.key].name
        target = f"the best {name}" if goal.target is None else f"{stated_percent(goal.target)} {name}"
        cut_offs = {point.model: self.measurements.models[point.model].model_runs.runs[0].cut_offs for point in points}
        tunings = {model: known.tuning for model, known in cut_offs.items() if known and known.tuning}
        on_folds = not self.spec.has_validation
        note = [
            _other_folds_note(tunings) if on_folds else _validation_note(tunings),
            SETS_ANSWERS_NOTE,
            *self._kept_answers_note(points),
        ]
        if len(points) > 1 and goal.target is not None:
            note.append(f"Models that achieve a different {name} are not compared at an equal one.")
        title = f"Cut-offs tuned for {target}" if len(points) > 1 or on_folds else f"Cut-off tuned for {target}"
        return CutOffTable(
            goal.written,
            "folds" if on_folds else "validation",
            True,
            points,
            title,
            " ".join(note),
            goal.key,
            goal.target,
        )

    def _deciding_table(self) -> CutOffTable | None:
        """Return the table of the deciding metric's thresholds, if that metric is read at one."""
        metric = self.deciding
        if not isinstance(metric.measure, AtCutOff | NetBenefit):
            return None
        moved = [] if self.spec.is_tuned else operating_points.points_of_labels(self.measurements)
        points = moved or operating_points.points_of_metric(self.measurements, metric)
        is_fixed = isinstance(metric.measure, NetBenefit)
        note = [
            SETS_ANSWERS_NOTE
            if moved
            else "The matrices and the figures of answers stay at the cut-offs that were given or tuned."
        ]
        note += [*self._tie_note(metric, points), *(self._kept_answers_note(points) if moved else [])]
        if not is_fixed:
            note.append("A cut-off found on these cases gives a somewhat different rate on new ones.")
        title = f"{'Cut-offs' if len(points) > 1 else 'Cut-off'} for {metric.name}"
        return CutOffTable(metric.key, "nothing" if is_fixed else "test", bool(moved), points, title, " ".join(note))

    def _kept_answers_note(self, points: list[OperatingPoint]) -> Iterator[str]:
        """Name the models that keep their files' predicted labels, having no threshold among these points."""
        moved = {point.model for point in points}
        if names := [
            name for name, model in self.measurements.models.items() if name not in moved and model.predictions
        ]:
            yield f"{listing(names, MAX_NAMES)} {'keeps its' if len(names) == 1 else 'keep their'} own answers."

    def _tie_note(self, metric: Metric, points: list[OperatingPoint], min_gap: float = TIE_TOLERANCE) -> Iterator[str]:
        """Warn where a metric splits tied scores, and a real threshold's value differs by more than `min_gap`."""
        if not isinstance(metric.measure, AtCutOff):
            return
        parts = []
        for point in points:
            model = self.measurements.models[point.model]
            if model.estimates[metric.key].value is None or not _splits_tied_scores(model, metric):
                continue
            shared = sum(run.values[metric.key] for run in model.runs) / len(model.runs)
            attainable = _rate_at(point, metric.measure.target.reads)
            if attainable is None or (
                abs(shared - attainable) > min_gap and metric.style(shared) != metric.style(attainable)
            ):
                gives = "flags no case" if attainable is None else f"gives {metric.style(attainable)}"
                parts.append(f"{gives} for {point.model} (not {metric.style(shared)})")
        if parts:
            yield (
                f"{metric.label} takes a share of the cases that tie at its cut-off, as if by lot. A real cut-off "
                f"cannot, and {listing(parts, MAX_NAMES)}."
            )

    def _other_tie_notes(self) -> Iterator[str]:
        """Warn of tied scores for the metrics besides the deciding one, which have no table to say so."""
        for metric in self._threshold_metrics:
            is_split = any(_splits_tied_scores(model, metric) for model in self.measurements.models.values())
            if is_split and metric is not self.deciding:
                yield from self._tie_note(
                    metric, operating_points.points_of_metric(self.measurements, metric), MIN_NOTABLE_GAP
                )

    def slice_notes(self) -> Iterator[str]:
        """Say that slices are judged at the model's overall threshold, if some metric sets one."""
        if names := [metric.name for metric in self._threshold_metrics]:
            yield (
                f"For {listing(names, 2)}, every slice is judged at the cut-off that the model has on all the cases, "
                "as it would be in use. A slice’s own rate of alarms may differ."
            )

    def _few_mistakes_notes(self) -> Iterator[str]:
        """Warn of the thresholds that rest on few mistakes, and so are poorly estimated."""
        for metric in self._threshold_metrics:
            assert isinstance(metric.measure, AtCutOff)
            names = [
                name
                for name, model in self.measurements.models.items()
                if any(round(placement.mistakes, 6) < FEW_MISTAKES for placement in _placements(model, metric))
            ]
            if names:
                whose = f" of {listing(names, MAX_NAMES)}" if len(names) < len(self.measurements.models) else ""
                equal = "" if self.measurements.cells.design.is_simple else " independent, equal"
                yield (
                    f"The cut-off{whose} for {metric.name} rests on fewer than {FEW_MISTAKES}{equal} "
                    f"{metric.measure.target.scarce}s, so that figure and its range are rough. Test on more cases."
                )

    def methods(self) -> Iterator[str]:
        """Yield the sentences on how metrics at an operating point get their confidence intervals and tests."""
        kinds: set[type] = {type(metric.measure) for metric in self.measurements.metrics.values()}
        yield from (text for kind, text in METHODS.items() if kind in kinds)
        if self._threshold_metrics and self.measurements.cross_validation:
            yield "The folds of a repeat share one cut-off, and a figure at it is that of all their cases together."
        elif self._threshold_metrics and self.measurements.has_runs:
            yield "For such a figure, each run has a cut-off of its own."
        if self._table_that_sets_answers and self._table_that_sets_answers.chosen_on == "test":
            yield (
                "The answers come from cut-offs found on these cases, so their metrics get no exact test: a "
                "jackknife is widened by how far each cut-off could have moved."
            )
        if self._table_that_sets_answers and self._table_that_sets_answers.chosen_on == "folds":
            yield (
                "The folds’ tuned cut-offs rest on nearly the same cases, so the ranges and tests of the answers are "
                "widened by how far they could have moved together."
            )


def _validation_note(tunings: dict[str, Tuning]) -> str:
    """Say on how many validation cases the thresholds were chosen."""
    sizes = [tuning.cases for tuning in tunings.values()]
    fewest, most = min(sizes), max(sizes)
    size = counted(most, "validation case") if fewest == most else f"{count(fewest)} to {count(most)} validation cases"
    return f"Chosen on {size}, and achieved on the test cases."


def _other_folds_note(tunings: dict[str, Tuning]) -> str:
    """Say how each fold's threshold was chosen, and give the one to use on new cases."""
    for_use = [
        ("none" if tuning.for_use in (None, math.inf) else exact(tuning.for_use or 0))
        + (f" for {name}" if len(tunings) > 1 else "")
        for name, tuning in tunings.items()
    ]
    return (
        "Each fold is judged at a cut-off chosen on the other folds. For use on new cases, all the folds together "
        f"choose {listing(for_use, MAX_NAMES)}."
    )


def _placements(model: MeasuredModel, metric: Metric) -> list[Placement]:
    """Return where a metric's threshold fell in each of a model's runs."""
    thresholds = (run.cut_offs.by_key[metric.key] for run in model.model_runs.runs if run.cut_offs)
    return [threshold for threshold in thresholds if isinstance(threshold, Placement)]


def _splits_tied_scores(model: MeasuredModel, metric: Metric) -> bool:
    """Return whether, in some run, a metric's threshold takes only a share of the cases with one score."""
    return any(0 < place.threshold.share < 1 for place in _placements(model, metric))


def _rate_at(point: OperatingPoint, key: str) -> float | None:
    """Return the recall, precision or specificity that an operating point's counts give, or None if undefined."""
    right, wrong = {
        "recall": (point.tp, point.fn),
        "precision": (point.tp, point.fp),
        "specificity": (point.tn, point.fp),
    }[key]
    return right / (right + wrong) if right + wrong else None
