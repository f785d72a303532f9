"""The verdict in plain sentences."""

from collections.abc import Iterator

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.verdict import Decision
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.formatting import TIE, count, counted, listing, percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import Verdict

MOST_NAMES = 4


def title(models: int) -> str:
    return "Model comparison" if models > 1 else "Model evaluation"


def word_verdict(decision: Decision, comparisons: Comparisons) -> Verdict:
    measurements = comparisons.measurements
    if len(measurements.models) == 1:
        headline, sentences = _lone_headline(decision, measurements), list(_lone_figures(decision, measurements))
    else:
        headline = _contest_headline(decision)
        sentences = [*_lead(decision, comparisons), *_field(decision), *_unjudged(decision, measurements)]
    if decision.rows_to_settle:
        sentences.append(f"If the gap holds, about {count(decision.rows_to_settle)} cases would settle it.")
    sentences += [*_trade_offs(decision, measurements), *_against_guessing(decision, measurements)]
    return Verdict(
        decision.metric.key,
        decision.leader,
        decision.winner,
        decision.contenders,
        decision.rows_to_settle,
        headline,
        sentences,
        decision.key_metrics,
    )


def _lone_headline(decision: Decision, measurements: Measurements) -> str:
    metric, name = decision.metric, decision.leader
    figure = metric.style(measurements.models[name].estimates[metric.key].value)
    if metric.key == "accuracy":
        return f"{name} gets {figure} of cases right."
    return f"{name} scores {figure} on {metric.name}."


def _lone_figures(decision: Decision, measurements: Measurements) -> Iterator[str]:
    estimates = measurements.models[decision.leader].estimates
    own = estimates[decision.metric.key]
    style = decision.metric.style.telling_apart([own.low, own.high])
    yield f"These cases are only a sample: the true figure is likely between {style(own.low)} and {style(own.high)}."
    recall, precision = estimates["recall"].value, estimates["precision"].value
    if measurements.task.has_positive_class and recall is not None and precision is not None:
        yield (
            f"It finds {percent(recall)} of the positive cases, and {percent(precision)} of those it calls positive "
            "really are."
        )


def _contest_headline(decision: Decision) -> str:
    if decision.winner:
        return f"{decision.winner} is the {'better' if len(decision.rivals) == 1 else 'best'} model."
    return "Too close to call." if decision.close else "No verdict."


def _lead(decision: Decision, comparisons: Comparisons) -> Iterator[str]:
    """The leader against its nearest rival."""
    if not decision.rivals:
        return
    metric, leader, rival = decision.metric, decision.leader, (decision.close or decision.rivals)[0]
    values, swap = comparisons.measurements.values(metric.key), comparisons.disagreement(leader, rival)
    is_level = abs(values[leader] - values[rival]) <= TIE
    if is_level:
        yield f"{leader} and {rival} are level on {metric.name} ({metric.style(values[leader])})."
    else:
        doubt = "but a gap of this size could be chance" if decision.close else "and the gap is too large to be chance"
        figures = _side_by_side(metric, comparisons.measurements, leader, rival)
        yield f"{'It' if decision.winner else leader} is ahead on {metric.name} ({figures}), {doubt}."
    if swap and metric.is_of_labels:
        if swap.only_a or swap.only_b:
            yield (
                f"{leader if is_level else 'It'} gets {counted(swap.only_a, 'case')} right that {rival} misses, "
                f"and misses {count(swap.only_b)} that {rival} gets right."
            )
        else:
            yield "They get exactly the same cases right."


def _field(decision: Decision) -> Iterator[str]:
    """Where the other rivals stand."""
    if len(decision.rivals) < 2:
        return
    behind = [rival for rival in decision.rivals if rival not in decision.close]
    if not decision.close:
        yield f"It also clearly beats {listing(behind[1:], MOST_NAMES)}."
    elif not behind:
        yield f"All {len(decision.rivals) + 1} models are still in the running."
    else:
        out = _they_are(behind) if len(behind) < 3 else f"the other {len(behind)} are"
        yield f"{listing([decision.leader, *decision.close])} are still in the running; {out} clearly behind."


def _unjudged(decision: Decision, measurements: Measurements) -> Iterator[str]:
    for name in decision.unjudged[:MOST_NAMES]:
        reason = measurements.models[name].estimates[decision.metric.key].reason
        yield f"{name} cannot be judged on {decision.metric.name}, because {reason}."


def _trade_offs(decision: Decision, measurements: Measurements) -> Iterator[str]:
    for place, (key, better) in enumerate(decision.trade_offs.items()):
        metric = measurements.metrics[key]
        opening = "It is also" if place else f"The trade-off: {decision.leader} is"
        figures = _side_by_side(metric, measurements, decision.leader, better)
        yield f"{opening} clearly worse on {metric.name} ({figures})."


def _against_guessing(decision: Decision, measurements: Measurements) -> Iterator[str]:
    guessing = decision.guessing
    if not guessing.unbeaten_by:
        return
    subject, models = f"{_they_are(guessing.unbeaten_by)} not", len(measurements.models)
    if len(guessing.unbeaten_by) == models:
        subject = "It is not" if models == 1 else "No model is"
    yield (
        f"{subject} clearly more accurate than always guessing “{guessing.answer}”, which gets "
        f"{percent(guessing.accuracy)} right."
    )


def _they_are(names: list[str]) -> str:
    return f"{listing(names, MOST_NAMES)} {'is' if len(names) == 1 else 'are'}"


def _side_by_side(metric: Metric, measurements: Measurements, first: str, second: str) -> str:
    values = measurements.values(metric.key)
    style = metric.style.telling_apart([values[first], values[second]])
    return f"{style(values[first])} against {style(values[second])} for {second}"
