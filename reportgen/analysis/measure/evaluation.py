"""Every metric of every model with its interval, and the difference between any two: for the whole or a slice."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from reportgen.arrays import Floats, renumber, sums_by
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.cells import Answers, Cells, count_cells
from reportgen.metrics.summary import Details, Truth
from reportgen.parallel import in_parallel
from reportgen.results.records import Estimate
from reportgen.statistics import differences, intervals
from reportgen.statistics.design import Design, Spread
from reportgen.statistics.differences import Difference
from reportgen.statistics.evidence import Evidence, Undefined
from reportgen.statistics.intervals import Measurement
from reportgen.tasks.task import Task
from reportgen.testset import Run, Sample

PairSpreads = dict[frozenset[str], Spread]  # of the difference between two models that share their rows


@dataclass(frozen=True)
class Measured:
    """One model on one sample."""

    prediction: Run
    truth: Truth
    answers: Answers | None
    figures: Mapping[str, Measurement | Undefined]
    details: Details

    @property
    def name(self) -> str:
        return self.prediction.name

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {key: _estimate(figure) for key, figure in self.figures.items()}

    def measurement(self, key: str) -> Measurement:
        """Of a metric that is known to be defined."""
        figure = self.figures[key]
        assert isinstance(figure, Measurement)
        return figure


@dataclass(frozen=True)
class Measurements:
    task: Task
    metrics: dict[str, Metric]
    models: dict[str, Measured]
    pair_spreads: dict[str, PairSpreads]  # by metric

    @property
    def cells(self) -> Cells:
        """The first sample's cells. Every sample has the same class totals."""
        return next(iter(self.models.values())).truth.cells

    @cached_property
    def class_totals(self) -> Floats:
        return sums_by(self.cells.actual, self.cells.design.mass, self.cells.classes)

    @property
    def is_paired(self) -> bool:
        return all(model.truth.cells is self.cells for model in self.models.values())

    def values(self, key: str) -> dict[str, float]:
        """The metric for each model that has it, best first."""
        return self.metrics[key].best_first({name: model.estimates[key].value for name, model in self.models.items()})

    def difference(self, key: str, first: str, second: str) -> Difference:
        return differences.between(*self._pair(key, first, second))

    def error_of_difference(self, key: str, first: str, second: str) -> float:
        return differences.error_between(*self._pair(key, first, second))

    def _pair(self, key: str, first: str, second: str) -> tuple[Measurement, Measurement, Spread | None]:
        a, b = self.models[first].measurement(key), self.models[second].measurement(key)
        return a, b, self.pair_spreads[key].get(frozenset((first, second)))


def evaluate(task: Task, samples: list[Sample], metrics: dict[str, Metric], in_depth: bool) -> Measurements:
    """`in_depth` adds each model's details: curves, cut-offs and per-class scores."""
    parts = [_evaluate_sample(task, sample, metrics, in_depth) for sample in samples]
    models = {name: model for part in parts for name, model in part.models.items()}
    spreads = {key: {pair: own for part in parts for pair, own in part.pair_spreads[key].items()} for key in metrics}
    return Measurements(task, metrics, models, spreads)


def _evaluate_sample(task: Task, sample: Sample, metrics: dict[str, Metric], in_depth: bool) -> Measurements:
    group = None if sample.group is None else renumber(sample.group, int(sample.group.max()) + 1)[0]
    design = Design(len(sample.actual), sample.count, sample.weight, group)
    cells, answers = count_cells(sample, design, len(task.classes), task.positive)
    truth, names = Truth(sample.actual, design, cells), [model.name for model in sample.runs]

    def examine(model: Run) -> tuple[dict[str, Evidence | Undefined], Details]:
        # The summary holds sorted copies of the scores, so nothing that is returned may refer to it.
        summary = task.summary(model, truth, answers.get(model.name), metrics, in_depth)
        details = summary.details() if in_depth and model.scores is not None else Details()
        return {key: metric.measure(summary) for key, metric in metrics.items()}, details

    examined = dict(zip(names, in_parallel(examine, sample.runs, design.size), strict=True))

    def weigh(key: str) -> tuple[dict[str, Measurement | Undefined], PairSpreads]:
        return _weigh(metrics[key], {name: evidence.pop(key) for name, (evidence, _) in examined.items()})

    # Metrics of scores go first: their pulls are made already, and are freed before those of labels are made.
    keys = sorted(metrics, key=lambda key: metrics[key].is_of_labels)
    weighed = dict(zip(keys, in_parallel(weigh, keys, design.size), strict=True))

    models = {}
    for model, (_, details) in zip(sample.runs, examined.values(), strict=True):
        figures = {key: weighed[key][0][model.name] for key in metrics}
        models[model.name] = Measured(model, truth, answers.get(model.name), figures, details)
    return Measurements(task, metrics, models, {key: spreads for key, (_, spreads) in weighed.items()})


def _weigh(
    metric: Metric, evidence: dict[str, Evidence | Undefined]
) -> tuple[dict[str, Measurement | Undefined], PairSpreads]:
    """One pass over all the models' pulls gives each one's interval, and the spread of each difference."""
    figures: dict[str, Measurement | Undefined]
    figures = {name: own for name, own in evidence.items() if isinstance(own, Undefined)}
    known = [(name, own) for name, own in evidence.items() if isinstance(own, Evidence)]
    if not known:
        return figures, {}
    spreads = known[0][1].design.spreads([own.pulls() for _, own in known])
    for place, (name, own) in enumerate(known):
        figures[name] = intervals.measurement(own, spreads[place, place], metric.range, metric.is_loss)
    return figures, {frozenset((known[a][0], known[b][0])): spread for (a, b), spread in spreads.items() if a != b}


def _estimate(figure: Measurement | Undefined) -> Estimate:
    if isinstance(figure, Undefined):
        return Estimate(None, None, None, figure.reason)
    return Estimate(figure.value, *figure.interval)
