"""Each run's metrics on one set of rows, before they are aggregated over runs or folds."""

from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from reportgen.metrics.catalogue import Metric
from reportgen.metrics.contingency_table import Predictions, count_cells
from reportgen.metrics.summary import Truth
from reportgen.parallel import in_parallel
from reportgen.results.records import Thresholds
from reportgen.statistics.evidence import Evidence, Undefined
from reportgen.statistics.sampling_design import SamplingDesign
from reportgen.tasks.summaries import ScoreDetails
from reportgen.tasks.task import Task
from reportgen.testset import Run, Sample


class Depth(Enum):
    """How much is computed for a run: only its metrics, also its curves, or its table of thresholds too."""

    METRICS = auto()
    CURVES = auto()  # and per-class scores
    ALL = auto()


class RunResult(Struct, frozen=True):
    """One run's predictions, metric values and the evidence for their standard errors."""

    predictions: Predictions | None
    values: dict[str, float]  # of the metrics that are defined
    evidence: dict[str, Evidence | Undefined]  # emptied as it is aggregated, which frees the influence values
    details: ScoreDetails
    thresholds: Thresholds | None  # of a model's only run; several runs share one table
    impossible_rows: int


def measure_runs(
    task: Task, sample: Sample, metrics: dict[str, Metric], depth: Depth
) -> tuple[Truth, dict[str, list[RunResult]]]:
    """Measure every run on a sample, and return the sample's truth with the results of each model's runs."""
    design = SamplingDesign.from_columns(len(sample.actual), sample.count, sample.weight, sample.group)
    cells, answers = count_cells(sample, design, task.cells)
    truth, names = Truth(sample.actual, design, cells), [run.name for run in sample.runs]

    def measure_run(pair: tuple[Run, Predictions | None]) -> RunResult:
        # The summary holds sorted copies of the scores, so nothing that is returned may refer to it.
        run, predictions = pair
        summary = task.summary_class(run, truth, predictions, metrics, depth is not Depth.METRICS)
        details, thresholds, impossible_rows = ScoreDetails(), None, 0
        if summary.in_depth and run.scores is not None:
            details = summary.details()
            if depth is Depth.ALL:
                impossible_rows = summary.zero_probability_rows()
                thresholds = summary.thresholds(1) if names.count(run.name) == 1 else None
        evidence = {key: metric.measure(summary) for key, metric in metrics.items()}
        # A threshold moves so as to keep the rate that it aims at, so its luck adds nothing to that rate's error.
        for key in run.cut_offs.tuning.held if run.cut_offs and run.cut_offs.tuning else ():
            if isinstance(held := evidence.get(key), Evidence):
                evidence[key] = replace(held, threshold_error=0.0)
        values = {key: item.value for key, item in evidence.items() if isinstance(item, Evidence)}
        return RunResult(predictions, values, evidence, details, thresholds, impossible_rows)

    by_model: dict[str, list[RunResult]] = {name: [] for name in names}
    results = in_parallel(
        measure_run,
        list(zip(sample.runs, answers, strict=True)),
        design.size,
        "Models and runs" if depth is Depth.ALL else "",
    )
    for name, run in zip(names, results, strict=True):
        by_model[name].append(run)
    return truth, by_model
