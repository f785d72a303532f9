"""The metrics of page one, where the user adds some or decides at an operating point."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.metrics.keys import has_parameter
from reportgen.results.records import Verdict

MOST_COLUMNS = 7  # the usual metrics give way past this
AT_A_CUT_OFF = ("precision", "recall", "cost", "average_precision", "auc")


def with_shown(verdict: Verdict, shown: Sequence[str], decision: Decision, measurements: Measurements) -> Verdict:
    is_operating = has_parameter(verdict.metric) and not decision.metric.is_of_labels
    if not (shown or is_operating):
        return verdict
    edges = [*(decision.close_call.grounds if decision.close_call else []), *decision.trade_offs]
    wanted = [verdict.metric, *shown, *(edge.key for edge in (decision.better_ranking, *edges) if edge)]
    usual = (
        [key for key in AT_A_CUT_OFF if not verdict.metric.startswith(key + "@")]
        if is_operating
        else verdict.key_metrics
    )
    keys = [key for key in dict.fromkeys([*wanted, *usual]) if key in measurements.metrics and measurements.values(key)]
    return replace(
        verdict, key_metrics=[key for place, key in enumerate(keys) if place < MOST_COLUMNS or key in wanted]
    )


def not_shown(shown: Sequence[str], measurements: Measurements) -> Iterator[str]:
    for key in shown:
        if not measurements.values(key):
            reason = next(iter(measurements.models.values())).estimates[key].reason
            yield f"{measurements.metrics[key].label} cannot be shown, because {reason}."
