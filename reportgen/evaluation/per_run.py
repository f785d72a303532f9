"""Each run's evidence on one set of rows, before any of it is weighed."""

from enum import Enum, auto

from msgspec import Struct

from reportgen.metrics.catalogue import Metric
from reportgen.metrics.contingency_table import Predictions, count_cells
from reportgen.metrics.summary import Truth
from reportgen.parallel import in_parallel
from reportgen.results.records import Thresholds
from reportgen.statistics.evidence import Evidence, Undefined
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.summaries import Details
from reportgen.tasks.task import Task
from reportgen.testset import Run, Sample


class Depth(Enum):
    METRICS = auto()
    CURVES = auto()  # and per-class scores
    ALL = auto()


class Examined(Struct, frozen=True):
    answers: Predictions | None
    values: dict[str, float]  # of the metrics that are defined
    evidence: dict[str, Evidence | Undefined]  # emptied as it is weighed, which frees the pulls
    details: Details
    thresholds: Thresholds | None  # of a model's only run; several runs share one table
    impossible_rows: int


def examine(
    task: Task, sample: Sample, metrics: dict[str, Metric], depth: Depth
) -> tuple[Truth, dict[str, list[Examined]]]:
    """The rows, and each model's runs on them."""
    design = SamplingDesign.of(len(sample.actual), sample.count, sample.weight, sample.group)
    cells, answers = count_cells(sample, design, task.cells)
    truth, names = Truth(sample.actual, design, cells), [run.name for run in sample.runs]

    def examine_run(pair: tuple[Run, Predictions | None]) -> Examined:
        # The summary holds sorted copies of the scores, so nothing that is returned may refer to it.
        run, own = pair
        summary = task.summary(run, truth, own, metrics, depth is not Depth.METRICS)
        details, thresholds, impossible_rows = Details(), None, 0
        if summary.in_depth and run.scores is not None:
            details = summary.details()
            if depth is Depth.ALL:
                impossible_rows = summary.impossible_rows()
                thresholds = summary.thresholds(1) if names.count(run.name) == 1 else None
        evidence = {key: metric.measure(summary) for key, metric in metrics.items()}
        values = {key: found.value for key, found in evidence.items() if isinstance(found, Evidence)}
        return Examined(own, values, evidence, details, thresholds, impossible_rows)

    by_model: dict[str, list[Examined]] = {name: [] for name in names}
    examined = in_parallel(
        examine_run,
        list(zip(sample.runs, answers, strict=True)),
        design.size,
        "Models and runs" if depth is Depth.ALL else "",
    )
    for name, run in zip(names, examined, strict=True):
        by_model[name].append(run)
    return truth, by_model
