"""Each slice's figures, and the slices in which the leader clearly loses or a model falls behind the baseline."""

from msgspec import Struct

from reportgen.analysis.measure.evaluation import evaluate
from reportgen.analysis.measure.slices import Subset, shown
from reportgen.analysis.measure.trials import Trial
from reportgen.analysis.regressions import changes_from, clear_drops
from reportgen.parallel import in_parallel
from reportgen.results.records import SIGNIFICANCE, Slice, SliceModel
from reportgen.statistics.differences import Difference, holm


class _Contest(Struct, frozen=True):
    """What is kept of a slice's measurements, which hold a copy of its rows."""

    rows: int
    models: list[SliceModel]
    challenges: dict[str, Difference]  # each rival minus the leader
    changes: dict[str, Difference]  # each model minus the baseline


def judge_slices(trial: Trial, key: str, leader: str, baseline: str | None) -> list[Slice]:
    parts, samples = shown(trial.parts), trial.test_set.samples
    task, metrics = trial.measurements.task, trial.measurements.metrics

    def contest_in(part: Subset) -> _Contest:
        measurements = evaluate(task, samples, metrics, part, compared=key)
        judged = measurements.values(key)
        rivals = [name for name in judged if name != leader] if leader in judged else []
        return _Contest(
            measurements.cells.design.rows,
            [SliceModel(name, model.estimates) for name, model in measurements.models.items()],
            {rival: measurements.difference(key, rival, leader) for rival in rivals},
            changes_from(baseline, measurements, key),
        )

    contests = in_parallel(contest_in, parts, len(samples[0].actual), "Slices")
    adjusted = iter(holm([gap.p for contest in contests for gap in contest.challenges.values()]))
    changes = {(place, name): gap for place, contest in enumerate(contests) for name, gap in contest.changes.items()}
    drops, slices = clear_drops(changes, metrics[key]), []
    for place, (part, contest) in enumerate(zip(parts, contests, strict=True)):
        regressed = [name for name in contest.changes if (place, name) in drops]
        real = [rival for rival in contest.challenges if next(adjusted) < SIGNIFICANCE]
        ahead = [rival for rival in real if metrics[key].is_gain(contest.challenges[rival].value)]
        slices.append(Slice(part.column, part.value, contest.rows, contest.models, ahead, regressed))
    return slices
