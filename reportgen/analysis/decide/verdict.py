"""Which model is better and whether the difference is real."""

import itertools
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from reportgen.analysis.decide import edges
from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.doubts import Doubts
from reportgen.analysis.decide.edges import Edge
from reportgen.analysis.decide.sameness import is_unchanged
from reportgen.analysis.decide.skill import Guessing, against_guessing, has_skill
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.measure.matrices import share_outside
from reportgen.errors import InputError
from reportgen.formatting import TIE, listing, roughly
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import SIGNIFICANCE

LOPSIDED = 0.8  # with one class this common, accuracy mostly measures that class
LEAST_GROWTH, MOST_GROWTH = 1.2, 10  # past that, the gap is too uncertain to plan by
MANY_UNREADABLE = 0.05


class CloseCall(Struct, frozen=True):
    largest_gap: float | None
    growth: float | None  # how many times more evidence would settle it
    grounds: list[Edge]
    options: list[str]  # the contenders that are fair to take
    barred: list[str] = []  # those that would have been, had they passed the gate

    @property
    def choice(self) -> str | None:
        return self.options[0] if len(self.options) == 1 else None

    def needed(self, present: int) -> int | None:
        return None if self.growth is None else roughly(present * self.growth)


class Decision(Struct, frozen=True):
    metric: Metric
    leader: str
    rivals: list[str]  # best first
    close: list[str]  # the rivals that the leader does not clearly beat
    twins: list[str]  # those of them that answer just as it does
    unjudged: list[str]  # the models for which the metric is undefined
    close_call: CloseCall | None
    trade_offs: list[Edge]
    better_ranking: Edge | None
    unreadable: dict[str, float]  # large shares of answers outside the classes, of the leader and its nearest rivals
    is_gate_passed: bool
    guessing: Guessing
    doubts: Doubts

    @property
    def winner(self) -> str | None:
        return self.leader if self.rivals and self.contenders == [self.leader] else None

    @property
    def contenders(self) -> list[str]:
        return [self.leader, *self.close, *self.doubts.unbeaten, *self.unjudged]

    @property
    def is_tie(self) -> bool:
        return bool(self.twins) and self.twins == self.close and not self.unjudged

    @property
    def obstacles(self) -> list[str]:
        found = {
            "gate": not self.is_gate_passed,
            "regression": self.doubts.has_regressed(self.leader),
            "left_out": self.doubts.unbeaten,
            "cut_offs": self.better_ranking,
            "unreadable": self.unreadable,
            "order": self.doubts.reversal,
        }
        return [kind for kind, applies in found.items() if applies]


def deciding_metric(chosen: str | None, measurements: Measurements) -> Metric:
    """The default depends on the truth and on what the files hold, never on who wins."""
    models = [model.entrant for model in measurements.models.values()]
    if chosen:
        if not measurements.values(chosen):
            reason = measurements.models[models[0].name].estimates[chosen].reason
            raise InputError(f"--metric: {chosen} is undefined here, because {reason}. Choose another metric.")
        return measurements.metrics[chosen]
    totals, task = measurements.class_totals, measurements.task
    has_labels = all(run.labels_given for model in models for run in model.runs)
    preferred = task.deciding(bool(totals.max() >= (LOPSIDED - TIE) * totals.sum()), has_labels)
    if (totals > 0).sum() < 2 and task.has_one_matrix:
        preferred[:0] = ["accuracy"]
    for key in preferred:
        if len(measurements.values(key)) == len(models):
            return measurements.metrics[key]
    unlabelled = listing([model.name for model in models if not model.labels])
    raise InputError(
        f"No metric can be computed for every model: {unlabelled} has only raw scores, which predict no label. "
        "Give a cut-off with --threshold."
    )


def decide(comparisons: Comparisons, unpassed: Collection[str], doubts: Doubts) -> Decision:
    """`unpassed` are the models that did not pass the gate."""
    metric, measurements = comparisons.deciding, comparisons.measurements
    leader, *rivals = judged = measurements.values(metric.key)
    twins = [rival for rival in rivals if is_unchanged(measurements.models[leader], measurements.models[rival])]
    close = [rival for rival in rivals if rival in twins or not comparisons.beats(metric.key, leader, rival)]
    others = [name for name in measurements.models if name != leader and name not in close]
    ranking = None if close else edges.better_ranking(comparisons, leader, rivals)
    return Decision(
        metric,
        leader,
        rivals,
        close,
        twins,
        unjudged=[name for name in measurements.models if name not in judged],
        close_call=_within_gate(_close_call(comparisons, leader, close, twins, doubts), [leader, *close], unpassed)
        if close
        else None,
        trade_offs=edges.trade_offs(comparisons, leader, others, said=edges.OF_RANKING if ranking else ()),
        better_ranking=ranking,
        unreadable=_unreadable(measurements, [leader, *(close or rivals[:1])]) if metric.is_of_labels else {},
        is_gate_passed=not unpassed,
        guessing=against_guessing(measurements, metric),
        doubts=doubts,
    )


def _close_call(comparisons: Comparisons, leader: str, close: list[str], twins: list[str], doubts: Doubts) -> CloseCall:
    gaps = [_possible_gap(comparisons, *pair) for pair in itertools.combinations([leader, *close], 2)]
    largest = max((min(gap, comparisons.deciding.span) for gap in gaps if gap is not None), default=None)
    if twins == close:
        return CloseCall(largest, None, [], [leader, *close])
    grounds = edges.grounds_to_choose(comparisons, [leader, *close])
    safe_bets = _safe_bets(comparisons, leader, close)
    options = [edge.model for edge in grounds] or safe_bets
    if any(name in doubts for name in options) and (sound := [name for name in safe_bets if name not in doubts]):
        grounds, options = [], sound[:1]
    return CloseCall(largest, _growth(comparisons, leader, close), grounds, options)


def _within_gate(call: CloseCall, contenders: list[str], unpassed: Collection[str]) -> CloseCall:
    """A model that did not pass is not advised while a contender did, or is the baseline."""
    allowed, barred = (
        [name for name in contenders if name not in unpassed],
        [name for name in call.options if name in unpassed],
    )
    if not (allowed and barred):
        return call
    return replace(
        call, grounds=[], options=[name for name in call.options if name in allowed] or allowed[:1], barred=barred
    )


def _safe_bets(comparisons: Comparisons, leader: str, close: list[str]) -> list[str]:
    """Not one that may only be guessing, nor one that is in the running only because so many pairs were tested."""
    metric, contenders = comparisons.deciding, [leader, *close]
    best, *others = [name for name in contenders if has_skill(comparisons.measurements, name, metric)] or contenders
    gaps = (comparisons.between(metric.key, name, best) for name in others)
    return [best, *(gap.a for gap in gaps if gap and gap.p >= SIGNIFICANCE)]


def _possible_gap(comparisons: Comparisons, a: str, b: str) -> float | None:
    key = comparisons.deciding.key
    found = comparisons.between(key, a, b)
    if found and found.low is not None and found.high is not None:
        return max(-found.low, found.high)
    return comparisons.measurements.hidden_gap(key, a, b)


def _growth(comparisons: Comparisons, leader: str, close: list[str]) -> float | None:
    key = comparisons.deciding.key
    gaps = [comparisons.between(key, leader, rival) for rival in close]
    if not all(gap and abs(gap.difference) > TIE for gap in gaps):
        return None
    growth = max(comparisons.measurements.growth_to_settle(key, leader, close), LEAST_GROWTH)
    return growth if growth <= MOST_GROWTH else None


def _unreadable(measurements: Measurements, names: list[str]) -> dict[str, float]:
    shares = {name: share_outside(measurements.models[name].answers) for name in names}
    return {name: share for name, share in shares.items() if share >= MANY_UNREADABLE}


def key_metrics(decision: Decision, measurements: Measurements) -> list[str]:
    """What page one shows: the usual metrics, and any that the verdict names."""
    usable = [key for key in measurements.metrics if measurements.values(key)]
    usual = measurements.task.key_metrics
    usual = usual if any(measurements.metrics[key].is_of_labels for key in usable) else ("auc", "average_precision")
    named = [
        decision.better_ranking,
        *(decision.close_call.grounds if decision.close_call else []),
        *decision.trade_offs,
    ]
    keys = [decision.metric.key, *usual, *(edge.key for edge in named if edge)]
    return [key for key in dict.fromkeys(keys) if key in usable]
