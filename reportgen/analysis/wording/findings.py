"""The sentence that opens each section of the report."""

from collections.abc import Callable

from msgspec import Struct

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.decide.weak_spots import WeakSpot, hard_class, miscalibrated
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.subgroups.study import Subgroups
from reportgen.analysis.wording import by_class, mistakes, training
from reportgen.analysis.wording.cautions import impossible_truths
from reportgen.analysis.wording.regressed import regressions
from reportgen.analysis.wording.subgroups import for_section, how_wrong
from reportgen.formatting import exact, listing, percent, whole_percent
from reportgen.results.records import Calibration, Model, Slice

GAIN_DEPTH = 20  # percent of the cases


class Findings(Struct, frozen=True):
    """Each method gives one section's sentence, or "" where there is nothing to say."""

    decision: Decision
    comparisons: Comparisons
    models: dict[str, Model]
    reference: str
    worst_classes: list[int]
    slices: list[Slice]
    weak_slice: WeakSpot | None
    subgroups: Subgroups

    def by_section(self) -> dict[str, str]:
        task = self._measurements.task
        found = {
            "matrices" if task.has_one_matrix else "label_matrices": self._matrices(),
            "metrics": self._metrics(),
            "head_to_head": self._head_to_head(),
            "curves": self._curves(),
            "calibration": self._calibration(),
            "thresholds": self._thresholds(),
            "classes" if task.has_one_matrix else "labels": self._classes(),
            "slices": " ".join(filter(None, [self._slices(), *for_section(self.subgroups)])),
            # These open no section; the templates place them.
            "log_loss": impossible_truths(self._measurements),
            "averages": training.averages(self._measurements),
            "methods": training.methods(self._measurements),
        }
        return {section: sentence for section, sentence in found.items() if sentence}

    @property
    def _measurements(self) -> Measurements:
        return self.comparisons.measurements

    def _best(self, has: Callable[[Model], object]) -> Model | None:
        """The leader, or failing that the first model, that has something."""
        return next(filter(has, [self.models[self.decision.leader], *self.models.values()]), None)

    def _matrices(self) -> str:
        model = self._best(lambda model: model.matrix or model.label_matrices)
        return mistakes.of_model(model, self._measurements) if model else ""

    def _metrics(self) -> str:
        if len(self.models) == 1:
            return "Each figure comes with the range in which the true value is likely to lie."
        metrics, pairs = self._measurements.metrics, self.comparisons.table.values()
        compared = {item.metric for item in pairs}
        real = [metrics[key].name for key in dict.fromkeys(item.metric for item in pairs if item.real)]
        if not real:
            return "On no metric do the models differ by more than chance could explain."
        which = listing(real) if len(real) <= 4 else f"{len(real)} of the {len(compared)} metrics"
        which = "every metric" if len(real) == len(compared) else which
        return f"{'The' if len(self.models) == 2 else 'Some of the'} models differ by more than chance on {which}."

    def _head_to_head(self) -> str:
        metric = self.decision.metric
        groups: dict[str, list[str]] = {}
        for name in self.models:
            if item := self.comparisons.between(metric.key, name, self.reference):
                side = "better" if metric.is_gain(item.difference) else "worse"
                how = f"clearly {side} than" if item.real else "not clearly different from"
                groups.setdefault(how, []).append(name)
        parts: list[str] = []
        for how, names in sorted(groups.items()):
            who = listing(names) if len(names) <= 3 else f"{len(names)} models"
            parts.append(f"{who} {'is' if len(names) == 1 else 'are'} {how} {'it' if parts else self.reference}")
        return f"On {metric.name}, {'; '.join(parts)}." if parts else ""

    def _curves(self) -> str:
        metric = self._measurements.metrics["average_precision"]
        values = {name: own for name, own in self._measurements.values(metric.key).items() if self.models[name].curves}
        if not values:
            return ""
        best = next(iter(values))
        figure = metric.style.telling_apart(values.values())(values[best])
        sentence = f"{best} scores {figure} on {metric.name}"
        if len(values) > 1:
            sentence += ", the highest here"
        curves = self.models[best].curves
        if curves and curves.gain and curves.lift:
            found, lift = curves.gain.y[GAIN_DEPTH], curves.lift.y[GAIN_DEPTH - 1]
            sentence += (
                f": the {GAIN_DEPTH}% of cases that it scores highest hold {whole_percent(found)} of all "
                f"“{self._measurements.task.positive_name}” cases, {lift:.1f} times as many as a random pick"
            )
        return sentence + "."

    def _calibration(self) -> str:
        known = {name: model.calibration for name, model in self.models.items() if model.calibration}
        if not known:
            return ""
        off = sorted(miscalibrated(self.models), key=lambda name: -known[name].error)
        if not off:
            best = min(known, key=lambda name: known[name].error)
            whose = "No model’s probabilities are" if len(known) > 1 else f"The probabilities of {best} are not"
            those = f"those of {best}" if len(known) > 1 else "they"
            return f"{whose} clearly off: {those} miss {_miss(known[best])}."
        worst = known[off[0]]
        lean = f", and mostly too {'high' if worst.bias > 0 else 'low'}" if abs(worst.bias) > worst.error / 2 else ""
        sentence = f"The probabilities of {off[0]} are clearly off{lean}: they miss {_miss(worst)}."
        return sentence + (f" Those of {listing(off[1:], 3)} are off too." if off[1:] else "")

    def _thresholds(self) -> str:
        model, metrics = self._best(lambda model: model.thresholds), self._measurements.metrics
        if not (model and model.thresholds):
            return ""
        metric = metrics.get("cost") or metrics["f1"]
        best, now = model.thresholds.best[metric.key], model.metrics[metric.key].value
        action = "calling no case positive" if best.threshold is None else f"a cut-off of {exact(best.threshold)}"
        style = metric.style.telling_apart([best.metrics[metric.key], now])
        against = "" if now is None else f", against {style(now)} as it stands"
        return (
            f"For {model.name}, {action} gives the best {metric.name} on these cases: "
            f"{style(best.metrics[metric.key])}{against}."
        )

    def _classes(self) -> str:
        if not self.worst_classes:
            return ""
        changes = by_class.changes(self.decision.doubts.class_changes, self._measurements.task)
        return " ".join([*changes, self._hardest_class()])

    def _hardest_class(self) -> str:
        leader, classes, noun = self.decision.leader, self._measurements.task.classes, self._measurements.task.noun
        recalls = self.models[leader].per_class.get("recall")
        if recalls is None:
            return f"On these cases, {leader} has its lowest average precision for “{classes[self.worst_classes[0]]}”."
        if all(recall in (None, 1) for recall in recalls):
            return f"{leader} finds every case of every {noun}."
        if spot := hard_class(self._measurements.models[leader]):
            return (
                f"“{classes[spot.place]}” is clearly harder for {leader} than the rest: it finds "
                f"{percent(1 - spot.error_rate)} of those cases, against {percent(1 - spot.elsewhere)}."
            )
        return f"No {noun} is clearly harder for {leader} than the rest."

    def _slices(self) -> str:
        if not self.slices:
            return ""
        metric, leader = self.decision.metric, self.decision.leader
        sentences = list(regressions(self.decision))
        # "No slice" would seem to deny what the search found in other columns.
        scope = f" of {listing(self._columns, 3, 'or')}" if self.subgroups.search else ""
        upsets = [item for item in self.slices if item.leader_beaten_by]
        if unsaid := self._unsaid(upsets):
            sentences.append(f"{leader} leads overall, but is clearly worse than {listing(unsaid, 3)}.")
        if spot := self.weak_slice:
            sentences.append(
                f"{leader} is weakest {_where(self.slices[spot.place])}: "
                f"{how_wrong(percent(spot.error_rate), self._measurements.task)}, against "
                f"{percent(spot.elsewhere)} {'of' if self._measurements.task.has_equal_mistakes else 'in'} the rest."
            )
            if spot.may_be_class_mix:
                sentences.append("Its mix of classes may be all that causes this.")
        elif self._measurements.models[leader].answers and not upsets:
            sentences.append(f"In no slice{scope} does {leader} make clearly more mistakes than in the rest.")
        if all(item.estimate(leader, metric.key).value is None for item in self.slices):
            sentences.append(f"{metric.label} is undefined in every slice.")
        elif len(self.models) > 1 and not upsets and leader not in self.decision.doubts.regressions:
            sentences.append(f"No slice{scope} has a model that clearly beats {leader}.")
        return " ".join(sentences)

    @property
    def _columns(self) -> list[str]:
        return list(dict.fromkeys(item.column for item in self.slices))

    def _unsaid(self, upsets: list[Slice]) -> list[str]:
        """Who beats the leader where, unless that is only the regression that has been stated."""
        leader, baseline = self.decision.leader, self.decision.doubts.baseline
        unsaid = (item for item in upsets if item.leader_beaten_by != [baseline] or leader not in item.regressed)
        places: dict[str, list[str]] = {}
        for item in unsaid:
            places.setdefault(listing(item.leader_beaten_by, 2), []).append(_where(item))
        return [f"{rivals} {listing(own, 3)}" for rivals, own in places.items()]


def _miss(calibration: Calibration) -> str:
    chance = percent.number(calibration.chance_error or 0)
    return f"by {percent.amount(calibration.error)} on average, where chance alone gives about {chance}"


def _where(item: Slice) -> str:
    return f"where {item.column} is {item.value}"
