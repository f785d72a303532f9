"""Each slice's figures, and the slices in which the leader clearly loses."""

from dataclasses import dataclass

from reportgen.analysis.measure.evaluation import evaluate
from reportgen.analysis.measure.slices import Subset
from reportgen.metrics.catalogue import Metric
from reportgen.parallel import in_parallel
from reportgen.results.records import SIGNIFICANCE, Slice, SliceModel
from reportgen.statistics.differences import Difference, holm
from reportgen.tasks.task import Task
from reportgen.testset import Sample


@dataclass(frozen=True)
class _Contest:
    """What is kept of a slice's measurements, which hold a copy of its rows."""

    rows: int
    models: list[SliceModel]
    challenges: dict[str, Difference]  # each rival minus the leader


def judge_slices(
    parts: list[Subset], task: Task, samples: list[Sample], metrics: dict[str, Metric], key: str, leader: str
) -> list[Slice]:
    def contest_in(part: Subset) -> _Contest:
        measurements = evaluate(task, samples, metrics, part)
        judged = measurements.values(key)
        rivals = [name for name in judged if name != leader] if leader in judged else []
        return _Contest(
            measurements.cells.design.rows,
            [SliceModel(name, model.estimates) for name, model in measurements.models.items()],
            {rival: measurements.difference(key, rival, leader) for rival in rivals},
        )

    contests = in_parallel(contest_in, parts, len(samples[0].actual))
    adjusted = iter(holm([gap.p for contest in contests for gap in contest.challenges.values()]))
    slices = []
    for part, contest in zip(parts, contests, strict=True):
        real = [rival for rival in contest.challenges if next(adjusted) < SIGNIFICANCE]
        ahead = [rival for rival in real if metrics[key].is_gain(contest.challenges[rival].value)]
        slices.append(Slice(part.column, part.value, contest.rows, contest.models, ahead))
    return slices
