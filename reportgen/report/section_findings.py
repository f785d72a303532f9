"""The findings of a report: the sentence or two that open each of its sections."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from reportgen.decision.inputs import DecisionInputs
from reportgen.evaluation.class_changes import ClassChanges
from reportgen.evaluation.measurements import Measurements
from reportgen.evaluation.weak_spots import WeakSpot, hard_class
from reportgen.formatting import counted, exact, listing, percent, whole_percent
from reportgen.report import mistakes, training
from reportgen.report.caveats import describe_caveat
from reportgen.report.notes import zero_probability_note
from reportgen.report.task_wording import wording_of
from reportgen.results.decision import Caveat, CollapsedRuns, Decision, NoSkill, SliceRegressed, UnsteadyTraining
from reportgen.results.records import MIN_TESTED_CASES, Calibration, ClassChange, Figures, Gap, Model, Search, Slice
from reportgen.tasks.task import Task

if TYPE_CHECKING:
    from reportgen.report.operating_points import OperatingPoints

GAIN_DEPTH_PERCENT = 20  # percent of the cases
MAX_CLASSES, MAX_MODELS = 3, 2


class SectionFindings(Struct, frozen=True):
    """Writes the finding that opens each section of one report.

    Each section has a method, which returns no text where there is nothing to say. All speak of the same model, the
    decision's subject, where they can.
    """

    inputs: DecisionInputs
    decision: Decision
    figures: Figures
    measurements: Measurements
    class_changes: ClassChanges
    weak_slice: WeakSpot | None
    operating_points: "OperatingPoints | None"

    def by_section(self, worst_classes: list[int]) -> dict[str, str]:
        """Return the findings by section key, leaving out those that are empty."""
        wording, points = wording_of(self.measurements.task), self.operating_points
        in_slices = points.slice_notes() if points and self.figures.slices else []
        ranges = training.describe_training_ranges(self.measurements, self.inputs.standing.metric.key)
        training_sentences = " ".join(
            [ranges, *self._further_caveats(CollapsedRuns), *self._further_caveats(UnsteadyTraining)]
        )
        sentences = {
            wording.matrices_key: self._matrices(),
            "metrics": " ".join(filter(None, [self._metrics(), *self._further_caveats(NoSkill), training_sentences])),
            "head_to_head": self._head_to_head(),
            "curves": self._curves(),
            "calibration": self._calibration(),
            "thresholds": self._thresholds(),
            wording.classes_key: self._classes(worst_classes),
            "slices": " ".join([*self._slices(), *self._disparities_and_search(), *in_slices]),
            # These open no section; the templates place them.
            "log_loss": zero_probability_note(self.measurements),
            "training": training_sentences,
            "averages": training.averaging_note(self.measurements),
            "methods": training.training_methods(self.measurements),
            "operating_methods": " ".join(points.methods()) if points else "",
        }
        return {section: sentence for section, sentence in sentences.items() if sentence}

    @property
    def models(self) -> dict[str, Model]:
        """The models' results, by name."""
        return {model.name: model for model in self.figures.models}

    def _best_model_with(self, has: Callable[[Model], object]) -> Model | None:
        """Return the subject if it passes the test `has`, or else the best model that does."""
        return next(filter(has, map(self.figures.model, [self.decision.subject, *self.inputs.standing.names])), None)

    def _caveat_sentences(self, kind: type[Caveat], without: list[Caveat]) -> list[str]:
        """State the caveats of one kind, for the first few models that have one."""
        names = dict.fromkeys([self.decision.subject, *self.inputs.standing.names])
        caveats = [caveat for name in names for caveat in self.inputs.caveats[name] if isinstance(caveat, kind)]
        caveats = [caveat for caveat in caveats if caveat not in without]
        sentences = [describe_caveat(caveat, self.figures, self.figures.baseline) for caveat in caveats[:MAX_MODELS]]
        if others := [caveat.model for caveat in caveats[MAX_MODELS:]]:
            sentences.append(f"The like holds for {listing(others, 4)}.")
        return sentences

    def _further_caveats(self, kind: type[Caveat]) -> list[str]:
        """State the caveats of one kind that the first screen leaves out."""
        return self._caveat_sentences(kind, without=self.decision.caveats)

    def _matrices(self) -> str:
        """Describe the mistakes in the confusion matrix of the subject, or else of the best model that has one."""
        model = self._best_model_with(lambda model: model.total_cases)
        return mistakes.describe_mistakes(model, self.figures) if model else ""

    def _metrics(self) -> str:
        """Say on which metrics the models differ significantly."""
        if len(self.models) == 1:
            return ""
        if self.figures.is_leave_one_out:
            return "With folds this small, the models’ figures can be given, but not tested against each other."
        metrics, pairs = self.measurements.metrics, self.figures.comparisons
        compared = {pair.metric for pair in pairs}
        significant = [metrics[key].name for key in dict.fromkeys(pair.metric for pair in pairs if pair.is_significant)]
        if not significant:
            return "On no metric do the models differ by more than chance could explain."
        which = listing(significant) if len(significant) <= 4 else f"{len(significant)} of the {len(compared)} metrics"
        which = "every metric" if len(significant) == len(compared) else which
        return f"{'The' if len(self.models) == 2 else 'Some of the'} models differ by more than chance on {which}."

    def _head_to_head(self) -> str:
        """Say which models are significantly better or worse than the baseline, or else the leader."""
        standing = self.inputs.standing
        metric, reference = standing.metric, standing.baseline or standing.leader
        groups: dict[str, list[str]] = {}
        for name in self.models:
            if comparison := standing.between(name, reference):
                side = "better" if metric.is_gain(comparison.difference) else "worse"
                how = f"clearly {side} than" if comparison.is_significant else "not clearly different from"
                groups.setdefault("not tested against" if self.figures.is_leave_one_out else how, []).append(name)
        parts: list[str] = []
        for how, names in sorted(groups.items()):
            who = listing(names) if len(names) <= 3 else f"{len(names)} models"
            parts.append(f"{who} {'is' if len(names) == 1 else 'are'} {how} {'it' if parts else reference}")
        return f"On {metric.name}, {'; '.join(parts)}." if parts else ""

    def _curves(self) -> str:
        """State one model's average precision, with its cumulative gain and lift among the highest scores."""
        metric = self.measurements.metrics["average_precision"]
        values = {
            name: value for name, value in self.measurements.values(metric.key).items() if self.models[name].curves
        }
        if not values:
            return ""
        best = self.decision.subject if self.decision.subject in values else next(iter(values))
        figure = metric.style.distinguishing(values.values())(values[best])
        sentence = f"{best} scores {figure} on {metric.name}"
        if len(values) > 1 and best == next(iter(values)):
            sentence += ", the highest here"
        curves = self.models[best].curves
        if curves and curves.gain and curves.lift:
            gain, lift = curves.gain.y[GAIN_DEPTH_PERCENT], curves.lift.y[GAIN_DEPTH_PERCENT - 1]
            sentence += (
                f": the {GAIN_DEPTH_PERCENT}% of cases that it scores highest hold {whole_percent(gain)} of all "
                f"“{self.measurements.task.positive_name}” cases, {lift:.1f} times as many as a random pick"
            )
        return sentence + "."

    def _calibration(self) -> str:
        """State one model's calibration error, and name the models that are clearly miscalibrated."""
        calibrations = {name: model.calibration for name, model in self.models.items() if model.calibration}
        if not calibrations:
            return ""
        miscalibrated = sorted(
            self.figures.miscalibrated, key=lambda name: (name != self.decision.subject, -calibrations[name].error)
        )
        name = (
            self.decision.subject
            if self.decision.subject in calibrations
            else next(iter(miscalibrated or calibrations))
        )
        others = [other for other in miscalibrated if other != name]
        by_how_much = _calibration_error_phrase(calibrations[name])
        if name in miscalibrated:
            bias, error = calibrations[name].bias, calibrations[name].error
            direction = f", and mostly too {'high' if bias > 0 else 'low'}" if abs(bias) > error / 2 else ""
            sentence = f"The probabilities of {name} are clearly off{direction}: they miss {by_how_much}."
            return sentence + (f" Those of {listing(others, 3)} are off too." if others else "")
        if len(calibrations) > 1 and not miscalibrated:
            return f"No model’s probabilities are clearly off: those of {name} miss {by_how_much}."
        sentence = f"The probabilities of {name} are not clearly off: they miss {by_how_much}."
        return sentence + (f" Those of {listing(others, 3)} are clearly off." if others else "")

    def _thresholds(self) -> str:
        """Compare one model's cost, or else F1, with what the best threshold on the test set would give."""
        model, metrics = self._best_model_with(lambda model: model.thresholds), self.measurements.metrics
        if not (model and model.thresholds):
            return ""
        metric = metrics.get("cost") or metrics["f1"]
        best, current = model.thresholds.best[metric.key], model.metrics[metric.key].value
        action = "calling no case positive" if best.threshold is None else f"a cut-off of {exact(best.threshold)}"
        style = metric.style.distinguishing([best.metrics[metric.key], current])
        if current is not None and (model.threshold is not None or self.figures.has_moved_answers):
            at = "its cut-offs" if model.threshold is None else f"a cut-off of {exact(model.threshold)}"
            return (
                f"{model.name} is judged at {at}, where its {metric.name} is {style(current)}. The best on these cases "
                f"would be {style(best.metrics[metric.key])}, by {action}."
            )
        against = "" if current is None else f", against {style(current)} as it stands"
        return (
            f"For {model.name}, {action} gives the best {metric.name} on these cases: "
            f"{style(best.metrics[metric.key])}{against}."
        )

    def _classes(self, worst_classes: list[int]) -> str:
        """Say which classes changed significantly, and which is the hardest."""
        if not worst_classes:
            return ""
        return " ".join([*self._class_changes(), self._hardest_class(worst_classes[0])])

    def _class_changes(self) -> Iterator[str]:
        """Name the classes on which each model differs significantly from the reference model."""
        changes, task = self.class_changes, self.measurements.task
        if not changes.tested:
            return
        metric = task.class_metrics()[task.class_key]
        named = MAX_CLASSES if len(changes.clear) <= 2 * MAX_CLASSES else 0  # otherwise a table names them
        for name in dict.fromkeys(change.model for change in changes.clear):
            sides: dict[str, list[ClassChange]] = {}
            for change in changes.clear:
                if change.model == name:
                    sides.setdefault("better" if change.difference > 0 else "worse", []).append(change)
            how = [
                f"clearly {side} for {_named_classes(side_changes, task, named)}"
                for side, side_changes in sides.items()
            ]
            yield f"Against {changes.reference}, the {metric.name} of {name} is {', and '.join(how)}."
        if not changes.clear:
            yield f"No {task.noun}’s {metric.name} clearly differs from that of {changes.reference}."
        if untested := len(task.classes) - changes.tested:
            yield f"Not compared: {counted(untested, task.noun)} with under {MIN_TESTED_CASES} cases."

    def _hardest_class(self, worst: int) -> str:
        """Say which class the subject finds hardest, if any. `worst` is the one to name if it has no recalls."""
        model, task = self.figures.model(self.decision.subject), self.measurements.task
        name, classes, recalls = model.name, task.classes, model.per_class.get("recall")
        if recalls is None:
            return f"On these cases, {name} has its lowest average precision for “{classes[worst]}”."
        if all(recall in (None, 1) for recall in recalls):
            return f"{name} finds every case of every {task.noun}."
        is_chosen = model.threshold is not None or self.figures.has_moved_answers
        if task.has_positive_class and is_chosen:
            shares = [f"{percent(recall)} of “{label}” cases" for label, recall in zip(classes, recalls, strict=True)]
            return f"The cut-off sets the balance between the classes: {name} gets {listing(shares)} right."
        if spot := hard_class(self.measurements.models[name]):
            return (
                f"“{classes[spot.index]}” is clearly harder for {name} than the rest: it finds "
                f"{percent(1 - spot.error_rate)} of those cases, against {percent(1 - spot.error_rate_elsewhere)}."
            )
        return f"No {task.noun} is clearly harder for {name} than the rest."

    def _slices(self) -> Iterator[str]:
        """Say in which slices a model regressed, the leader is beaten, or the subject is weakest."""
        slices, task = self.figures.slices, self.measurements.task
        if not slices:
            return
        metric, leader, subject = self.inputs.standing.metric, self.inputs.standing.leader, self.decision.subject
        yield from self._caveat_sentences(SliceRegressed, without=[])
        # "No slice" would seem to deny what the search found in other columns.
        columns = list(dict.fromkeys(part.column for part in slices))
        scope = f" of {listing(columns, 3, 'or')}" if self.figures.search else ""
        lost = [part for part in slices if part.leader_beaten_by]
        if rivals_and_slices := self._who_beats_leader(lost):
            yield f"{leader} leads overall, but is clearly worse than {listing(rivals_and_slices, 3)}."
        if spot := self.weak_slice:
            yield (
                f"{subject} is weakest {_slice_phrase(slices[spot.index])}: "
                f"{_error_rate_clause(percent(spot.error_rate), task)}, "
                f"against {percent(spot.error_rate_elsewhere)} {wording_of(task).other_slices}."
            )
            if spot.may_be_class_mix:
                yield "Its mix of classes may be all that causes this."
        elif self.measurements.models[subject].predictions and not lost:
            yield f"In no slice{scope} does {subject} make clearly more mistakes than in the rest."
        if all(part.estimate(leader, metric.key).value is None for part in slices):
            yield f"{metric.label} is undefined in every slice."
        elif len(self.models) > 1 and not lost and not any(leader in part.regressed for part in slices):
            yield f"No slice{scope} has a model that clearly beats {leader}."

    def _who_beats_leader(self, lost: list[Slice]) -> list[str]:
        """Say who beats the leader where, unless that is only the regression that has been stated."""
        leader, baseline = self.inputs.standing.leader, self.figures.baseline
        places: dict[str, list[str]] = {}
        for part in lost:
            if part.leader_beaten_by != [baseline] or leader not in part.regressed:
                places.setdefault(listing(part.leader_beaten_by, 2), []).append(_slice_phrase(part))
        return [f"{rivals} {listing(wheres, 3)}" for rivals, wheres in places.items()]

    def _disparities_and_search(self) -> Iterator[str]:
        """State the disparities between slices, and the outcome of the slice search."""
        if gaps := self.figures.gaps:
            yield from _disparities(gaps)
        if (search := self.figures.search) and search.slices:
            yield _search_outcome(search)
            if not self.figures.paired:
                yield "Separate count tables do not say which cases are the same, so it did not compare the models."


def _named_classes(changes: list[ClassChange], task: Task, limit: int) -> str:
    """List the first `limit` changed classes with their changes, and count the rest."""
    named = [f"“{task.classes[change.code]}” ({percent.change(change.difference)})" for change in changes[:limit]]
    more = len(changes[limit:])
    return listing([*named, counted(more, f"more {task.noun}" if named else task.noun)] if more else named)


def _disparities(gaps: list[Gap]) -> Iterator[str]:
    """Say by which columns the rates differ significantly, and whether prevalence differs there too."""
    clear = [gap for gap in gaps if gap.sides]
    unexplained = list(dict.fromkeys(gap.column for gap in clear if not gap.follows_truth))
    if unexplained:
        yield f"Some rates clearly differ by {listing(unexplained)}."
    if explained := list(dict.fromkeys(gap.column for gap in clear if gap.column not in unexplained)):
        yield f"Some rates differ by {listing(explained)}, but so does the share of cases that really are positive."
    if not clear:
        yield "No gap between slices in recall, false positive rate, precision or share called positive is clear."


def _search_outcome(search: Search) -> str:
    """Say how many slices the search tried, and how many of them stand out."""
    scope = f"A search of {counted(search.slices, 'slice')} in {counted(len(search.columns), 'column')}"
    if not search.found:
        return f"{scope} found none that stands out by more than chance."
    number = f"{'more than ' * search.has_more}{len(search.found)}"
    return f"{scope} found {number} that {'stands' if number == '1' else 'stand'} out by more than chance."


def _error_rate_clause(share: str, task: Task) -> str:
    """Return a clause that states an error rate in the terms of the task."""
    return {
        "steps": f"it is off by {share} of the scale on average",
        "labels": f"it gets {share} of a case’s labels wrong",
    }.get(task.mistake, f"it gets {share} of those cases wrong")


def _calibration_error_phrase(calibration: Calibration) -> str:
    """Return a phrase that sets a calibration error against what chance alone gives."""
    chance = percent.number(calibration.chance_error or 0)
    return f"by {percent.amount(calibration.error)} on average, where chance alone gives about {chance}"


def _slice_phrase(part: Slice) -> str:
    return f"where {part.column} is {part.value}"
