"""A log of predictions, cut into days, weeks or months, and measured period by period."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.arrays import Codes, Floats, Mask, rows_by_code, sums_by
from reportgen.errors import InputError
from reportgen.evaluation.facts import model_facts
from reportgen.evaluation.measurements import MeasuredModel, evaluate
from reportgen.evaluation.slices import partition
from reportgen.evaluation.slices.partition import FIRST_MONDAY, MIN_CASES
from reportgen.evaluation.trends.periods import (
    UNANSWERED,
    ClassSizes,
    MonitoredLine,
    Observation,
    Period,
    Scale,
    metric_observations,
    slice_metrics,
)
from reportgen.formatting import count
from reportgen.metrics.catalogue import Metric
from reportgen.metrics.keys import has_parameter
from reportgen.metrics.operating_points.measures import with_thresholds
from reportgen.parallel import in_parallel
from reportgen.results.overviews import MAX_POINTS, PeriodLength, Quantity, TrendPoint
from reportgen.results.records import OTHER, ModelEstimates
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.task import Task
from reportgen.testset import PredictionLog, Sample, TestSet, take_rows

MAX_PERIODS_BY_SLICES = 20_000


class PeriodicLog(Struct, frozen=True, dict=True):
    """The prediction logs of one test set, divided into periods.

    There is one log, unless count tables give one for each model.
    """

    test_set: TestSet
    task: Task
    every: PeriodLength
    metrics: dict[str, Metric]  # that each point holds
    watched: list[str]  # those of them that are tested
    baseline: str | None  # the model in use

    @cached_property
    def _starts(self) -> Codes:
        """The first day of each period, as days from 1970, and of the one after the last."""
        used = [log.days[np.bincount(log.day_codes, minlength=len(log.days)) > 0] for log in self.test_set.logs]
        first, last = int(min(map(np.min, used))), int(max(map(np.max, used)))
        if self.every == "month":
            months = np.array([first, last], "datetime64[D]").astype("datetime64[M]")
            bounds = np.arange(months[0], months[1] + np.timedelta64(2, "M"), np.timedelta64(1, "M"))
            starts = bounds.astype("datetime64[D]").astype(np.int64)
        else:
            step = 7 if self.every == "week" else 1
            starts = np.arange(first - (first - FIRST_MONDAY) % step, last + step + 1, step)
        if len(starts) - 1 > MAX_POINTS:
            raise InputError(
                f"--over: the dates run from {_iso(first)} to {_iso(last)}, which is more than {count(MAX_POINTS)} "
                f"{self.every}s. Correct a stray date, keep some with --where, or give a longer period to --every."
            )
        return starts

    @cached_property
    def _rows(self) -> list[list[Codes]]:
        """For each log, the rows of each period."""
        periods = len(self._starts) - 1
        places = (np.searchsorted(self._starts, log.days, "right").clip(1, periods) - 1 for log in self.test_set.logs)
        pairs = zip(self.test_set.logs, places, strict=True)
        return [rows_by_code(of_day.astype(np.int16).take(log.day_codes), periods) for log, of_day in pairs]

    @cached_property
    def _slices(self) -> list[tuple[list[partition.SliceRows], list[Codes]]]:
        """For each column of --by, its slices and in each log every row's place among them."""
        samples = [log.sample for log in self.test_set.logs]
        parts = partition.cut_into_slices(replace(self.test_set, samples=samples)) if samples[0].attributes else []
        if len(parts) * len(self._starts) > MAX_PERIODS_BY_SLICES:
            raise InputError(
                f"--by: {count(len(parts))} slices in {count(len(self._starts) - 1)} periods are too many to follow. "
                "Slice by a coarser column, keep the latest periods with --where, or give a longer one to --every."
            )
        by_log = [partition.codes_by_column(parts, place, len(sample.actual)) for place, sample in enumerate(samples)]
        return [(column[0][0], [codes for _, codes in column]) for column in zip(*by_log, strict=True)]

    def periods(self) -> list[Period]:
        """Measure every period. One with no cases is there too, and holds nothing."""
        places, _ = range(len(self._rows[0])), self._slices
        periods = in_parallel(self._period, places, len(self.test_set.logs[0].day_codes) // len(places) * 8, "Periods")
        return list(_while_in_use(periods, self.baseline))

    def labelled_test_set(self, place: int) -> TestSet | None:
        """Return one period as a test set: its labelled cases, for the models that answered most of them."""
        samples = []
        for log, by_period in zip(self.test_set.logs, self._rows, strict=True):
            rows = by_period[place][log.sample.actual[by_period[place]] >= 0]
            answering = {name for name, lacks in _lacking(log, rows).items() if 2 * lacks.sum() < len(rows)}
            for name in answering & log.missing.keys():
                rows = rows[~log.missing[name][rows]]
            if answering and len(rows):
                samples.append(_with_models(log.sample, answering).keep(rows))
        if not samples or len({_count_cases(sample, np.arange(len(sample.actual))) for sample in samples}) > 1:
            samples = samples[:1]  # count tables of different cases cannot be compared
        return (
            replace(self.test_set, samples=samples, logs=[], fingerprint=None, landmark=None, sketch=None)
            if samples
            else None
        )

    def _period(self, place: int) -> Period:
        """Measure one period: every model's metrics, its slices, and the shares of its answers."""
        observations: dict[MonitoredLine, Observation] = {}
        models, labelled, unlabelled = [], 0, 0
        for index, (log, by_period) in enumerate(zip(self.test_set.logs, self._rows, strict=True)):
            if not len(rows := by_period[place]):
                continue
            has_label = log.sample.actual[rows] >= 0
            known, unknown = (_count_cases(log.sample, rows[some]) for some in (has_label, ~has_label))
            labelled, unlabelled = max(labelled, known), max(unlabelled, unknown)
            for name, lacks in _lacking(log, rows).items():
                observations |= self._observe_answers(log, name, rows, lacks)
                if len(used := rows[has_label & ~lacks]):
                    model = self._measured(log.sample, name, used, self.metrics)
                    facts = model_facts([log.sample], name, rows[~lacks])
                    models.append(ModelEstimates(name, model.estimates, facts=facts))
                    observations |= self._observe_labels(model) | dict(self._observe_slices(index, name, used))
        tag = _iso(int(self._starts[place]))
        return Period(TrendPoint(tag, tag, labelled, models, unlabelled=unlabelled), observations)

    def _measured(self, sample: Sample, name: str, rows: Codes, metrics: dict[str, Metric]) -> MeasuredModel:
        """Measure one model on these rows, with any thresholds placed on them."""
        taken = _with_models(sample, {name}).take(rows)
        if any(map(has_parameter, metrics)):
            taken = with_thresholds(taken, self.task.positive, metrics.values())
        return evaluate(self.task, [taken], metrics, in_depth=False).models[name]

    def _observe_labels(self, model: MeasuredModel) -> dict[MonitoredLine, Observation]:
        """Return the observations that need true labels: the metrics, the per-class rates and the class mix."""
        task, cells = self.task, model.truth.cells
        sizes = ClassSizes(
            cells.class_totals.tolist(),
            cells.class_sizes.tolist(),
            cells.design.total,
            cells.design.effective_size,
            cells.design.weight is not None,
        )
        observed = dict(
            metric_observations(task, model.estimates, {key: self.metrics[key] for key in self.watched}, sizes.cases)
        )
        if model.predictions and task.class_rate_keys:
            tables, metrics = [answers.one_vs_rest() for answers in model.predictions], task.class_metrics()
            means = {
                key: np.mean([metrics[key].from_counts(table) for table in tables], axis=0)
                for key in task.class_rate_keys
            }
            per_class = {
                key: [None if np.isnan(rate) else rate for rate in rates.tolist()] for key, rates in means.items()
            }
            observed |= sizes.rates(task, per_class)
        of_model = {(model.name, quantity): observation for quantity, observation in observed.items()}
        return of_model | {("", quantity): observation for quantity, observation in sizes.mix(task)}

    def _observe_slices(self, index: int, name: str, rows: Codes) -> Iterator[tuple[MonitoredLine, Observation]]:
        """Yield a model's monitored metrics in each slice that has enough of these rows."""
        sample = self.test_set.logs[index].sample
        keys = self.watched if any(run.labels is not None for run in sample.runs) else ["auc"]
        metrics = slice_metrics({key: self.metrics[key] for key in keys})
        for parts, codes in self._slices:
            for part, inside in zip(parts, rows_by_code(codes[index][rows], len(parts)), strict=True):
                if _count_cases(sample, rows[inside]) >= MIN_CASES:
                    model = self._measured(sample, name, rows[inside], metrics)
                    cases = model.truth.cells.class_totals.tolist() if sample.weight is None else None
                    observed = metric_observations(
                        self.task, model.estimates, metrics, cases, (part.column, part.value)
                    )
                    yield from (((name, quantity), observation) for quantity, observation in observed)

    def _observe_answers(
        self, log: PredictionLog, name: str, rows: Codes, lacks: Mask
    ) -> dict[MonitoredLine, Observation]:
        """Return the share of the cases that get no answer, and of the rest the share that get each one."""
        task, sample = self.task, log.sample
        answered, everything = rows[~lacks], _count_cases(sample, rows)
        unanswered = Observation.of_share(1 - _count_cases(sample, answered) / everything, everything, everything)
        observed = {(name, UNANSWERED): replace(unanswered, scale=Scale(higher_is_better=False))}
        runs = [run.labels[answered] for run in sample.runs if run.name == name and run.labels is not None]
        if not (runs and len(answered)):
            return observed
        design, names = _design(sample, answered), [*task.classes, OTHER]
        totals = np.mean([_totals_by_answer(task, labels, design.mass) for labels in runs], axis=0)
        cases = None if sample.weight is not None else design.total
        for code in task.classes_of_interest:
            share = Observation.of_share(totals[code] / design.total, design.effective_size, cases)
            observed[name, Quantity("answers", names[code])] = share
        return observed


def _while_in_use(periods: list[Period], baseline: str | None) -> Iterator[Period]:
    """Keep a model's missing answers only for the periods in which it was meant to answer.

    That begins after its first. It never ends, unless another model is the baseline: a shadow's silence is news once.
    """
    expected: set[str] = set()
    for period in periods:
        silence = {
            name: observation.share.value
            for (name, kind), observation in period.observations.items()
            if kind == UNANSWERED
        }
        excused = {(name, UNANSWERED) for name, share in silence.items() if share and name not in expected}
        observations = {line: observation for line, observation in period.observations.items() if line not in excused}
        yield replace(period, observations=observations)
        expected |= {name for name, share in silence.items() if share < 1}
        expected -= {name for name, share in silence.items() if share == 1 and baseline not in (None, name)}


def _totals_by_answer(task: Task, labels: Codes, mass: Floats | None) -> Floats:
    """Return the weight of the predictions of each class, and last of those outside the classes."""
    rows, codes = task.members(labels)
    classes = len(task.classes)
    return sums_by(np.minimum(codes, classes), None if mass is None else mass[rows], classes + 1)


def _lacking(log: PredictionLog, rows: Codes) -> dict[str, Mask]:
    """Return, for each model, which of these rows it has no answer for."""
    names = dict.fromkeys(run.name for run in log.sample.runs)
    return {name: log.missing[name][rows] if name in log.missing else np.zeros(len(rows), bool) for name in names}


def _with_models(sample: Sample, names: set[str]) -> Sample:
    return replace(sample, runs=[run for run in sample.runs if run.name in names])


def _design(sample: Sample, rows: Codes) -> SamplingDesign:
    return SamplingDesign.from_columns(
        len(rows), take_rows(sample.count, rows), take_rows(sample.weight, rows), take_rows(sample.group, rows)
    )


def _count_cases(sample: Sample, rows: Codes) -> int:
    return round(sample.count_cases(rows))


def _iso(day: int) -> str:
    """Return a day, counted from 1970, as an ISO date."""
    return str(np.datetime64(day, "D"))
