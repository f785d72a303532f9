"""The verdict in plain sentences."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.analysis.decide.comparing import Comparisons
from reportgen.analysis.decide.verdict import Decision, key_metrics
from reportgen.analysis.measure.evaluation import Measurements
from reportgen.analysis.subgroups.study import Subgroups
from reportgen.analysis.wording import by_class, close_call, mistakes
from reportgen.analysis.wording.regressed import regressions
from reportgen.analysis.wording.subgroups import for_first_screen, found_regressions
from reportgen.analysis.wording.training import subject_of_verdict
from reportgen.formatting import TIE, count, counted, listing, percent
from reportgen.metrics.catalogue import Metric
from reportgen.results.records import GATE_NOT_PASSED, Model, Outline, Verdict

MOST_NAMES = 4


def title(models: int) -> str:
    return "Model comparison" if models > 1 else "Model evaluation"


def word_verdict(
    decision: Decision, comparisons: Comparisons, subgroups: Subgroups, models: dict[str, Model]
) -> Verdict:
    """What to do comes first, then what stands in the way, then the rest."""
    measurements, call = comparisons.measurements, decision.close_call
    advice = [close_call.choice(decision, call, measurements)] if call and not decision.is_tie else []
    if len(measurements.models) == 1:
        headline = _lone_headline(decision, measurements)
        evidence, details = [_lone_range(decision, measurements)], list(_lone_rates(decision, measurements))
    else:
        headline = _contest_headline(decision)
        evidence, details = list(_contest(decision, measurements)), list(_more_of_contest(decision, comparisons))
    obstacles = list(_obstacles(decision, measurements))
    regressed = [*regressions(decision), *found_regressions(subgroups, decision, measurements.task)]
    if any(map(decision.doubts.has_regressed, decision.contenders)):
        obstacles = regressed + obstacles
    else:  # the model is out of the running already
        details += regressed
    details += [*_trade_offs(decision, measurements), *for_first_screen(subgroups, decision, measurements.task)]
    details += _against_guessing(decision, measurements)
    if not decision.is_tie:
        details += subject_of_verdict(decision, measurements)
    in_cases = list(mistakes.for_first_screen(decision, measurements, models))
    return Verdict(
        decision.metric.key,
        decision.leader,
        decision.winner,
        decision.contenders,
        call.needed(measurements.cells.design.rows) if call else None,
        headline,
        [*evidence, *advice, *obstacles, *details],
        key_metrics(decision, measurements),
        choice=call.choice if call else None,
        largest_gap=call.largest_gap if call else None,
        obstacles=decision.obstacles,
        outline=Outline(advice, evidence, obstacles, in_cases),
    )


def with_mistakes(verdict: Verdict, sentences: list[str]) -> Verdict:
    """Adds the leader's mistakes in other words, which take the place of the usual ones."""
    outline = verdict.outline
    if outline and sentences and verdict.choice in (None, verdict.leader):
        outline = replace(outline, mistakes=sentences)
    return replace(verdict, sentences=[*verdict.sentences, *sentences], outline=outline)


def _lone_headline(decision: Decision, measurements: Measurements) -> str:
    metric, name = decision.metric, decision.leader
    figure = metric.style(measurements.models[name].estimates[metric.key].value)
    if metric.key == "accuracy":
        return f"{name} gets {figure} of cases right."
    return f"{name} scores {figure} on {metric.name}."


def _lone_range(decision: Decision, measurements: Measurements) -> str:
    own = measurements.models[decision.leader].estimates[decision.metric.key]
    style = decision.metric.style.telling_apart([own.low, own.high])
    return f"These cases are only a sample: the true figure is likely between {style(own.low)} and {style(own.high)}."


def _lone_rates(decision: Decision, measurements: Measurements) -> Iterator[str]:
    estimates = measurements.models[decision.leader].estimates
    recall, precision = estimates["recall"].value, estimates["precision"].value
    if measurements.task.has_positive_class and recall is not None and precision is not None:
        yield (
            f"It finds {percent(recall)} of the positive cases, and {percent(precision)} of those it calls positive "
            "really are."
        )


def _contest_headline(decision: Decision) -> str:
    if decision.winner:
        condition = " at these cut-offs" if decision.better_ranking else ""
        return f"{decision.winner} is the {'better' if len(decision.rivals) == 1 else 'best'} model{condition}."
    if decision.is_tie:
        return "No change." if decision.twins == decision.rivals else "A tie."
    return "Too close to call." if decision.close else "No verdict."


def _contest(decision: Decision, measurements: Measurements) -> Iterator[str]:
    call = decision.close_call
    if call and decision.is_tie:
        yield from close_call.tie(decision, call, measurements)
    elif decision.rivals:
        yield _lead(decision, measurements)
        if call:
            yield from close_call.how_close(decision, call)
    if call or not decision.doubts.unbeaten:
        yield from _field(decision)
    for name in decision.unjudged[:MOST_NAMES]:
        reason = measurements.models[name].estimates[decision.metric.key].reason
        yield f"{name} cannot be judged on {decision.metric.name}, because {reason}."


def _more_of_contest(decision: Decision, comparisons: Comparisons) -> Iterator[str]:
    if call := decision.close_call:
        yield from close_call.what_would_settle(call, comparisons.measurements)
    elif decision.rivals and not decision.obstacles:  # which matter more
        yield from _swap(decision, comparisons)


def _lead(decision: Decision, measurements: Measurements) -> str:
    """The leader against its nearest rival."""
    unlike = [rival for rival in decision.close if rival not in decision.twins]
    metric, leader, rival = decision.metric, decision.leader, (unlike or decision.close or decision.rivals)[0]
    values = measurements.values(metric.key)
    if abs(values[leader] - values[rival]) <= TIE:
        return f"{leader} and {rival} are level on {metric.name} ({metric.style(values[leader])})."
    doubt = "but that could be chance" if decision.close else "and the gap is unlikely to be chance"
    if decision.doubts.unbeaten:
        rival, doubt = decision.doubts.unbeaten[0], "but that may come from missing answers"
    figures = _side_by_side(metric, measurements, leader, rival)
    return f"{'It' if decision.winner else leader} is ahead on {metric.name} ({figures}), {doubt}."


def _without_the_gaps(decision: Decision) -> str:
    rivals = listing(decision.doubts.unbeaten, MOST_NAMES)
    if decision.leader in decision.doubts.with_gaps:
        return (
            f"With the cases that it leaves out counted against it, {decision.leader} does not clearly beat {rivals}."
        )
    return f"On the cases that both files have, {decision.leader} does not clearly beat {rivals}."


def _swap(decision: Decision, comparisons: Comparisons) -> Iterator[str]:
    """Only between single runs, where the cases can be counted."""
    leader, rival = decision.leader, decision.rivals[0]
    is_single = all(len(comparisons.measurements.models[name].runs) == 1 for name in (leader, rival))
    is_counted = is_single and decision.metric.is_of_labels and comparisons.measurements.task.has_equal_mistakes
    if is_counted and (swap := comparisons.disagreement(leader, rival)):
        yield (
            f"{leader} gets {counted(swap.only_a, 'case')} right that {rival} misses, "
            f"and misses {count(swap.only_b)} that {rival} gets right."
        )


def _field(decision: Decision) -> Iterator[str]:
    """The rivals that are out of the running."""
    behind = [rival for rival in decision.rivals if rival not in decision.close]
    if not decision.close and len(behind) > 1:
        yield f"It also clearly beats {listing(behind[1:], MOST_NAMES)}."
    elif decision.close and behind:
        out = f"{_they_are(behind) if len(behind) < 3 else f'The other {len(behind)} are'} clearly behind"
        if len(decision.close) > 1 and not decision.is_tie:
            out += f"; {listing([decision.leader, *decision.close])} are still in the running"
        yield out + "."


def _obstacles(decision: Decision, measurements: Measurements) -> Iterator[str]:
    if decision.doubts.unbeaten and not decision.close_call:
        yield _without_the_gaps(decision)
    yield from by_class.in_the_way(decision, measurements.task)
    if not decision.is_gate_passed:
        yield GATE_NOT_PASSED
    if edge := decision.better_ranking:
        metric, values = measurements.metrics[edge.key], measurements.values(edge.key)
        own, other = values[edge.model], values[decision.leader]
        style = metric.style.telling_apart([own, other])
        yield (
            f"The lead comes from the cut-offs: {edge.model} ranks the cases better ({metric.name} {style(own)} "
            f"against {style(other)}), and may win with another cut-off."
        )
    if decision.unreadable:
        shares = [f"{percent(share)} for {name}" for name, share in decision.unreadable.items()]
        yield f"Many answers are none of the classes, and count as wrong: {listing(shares, MOST_NAMES)}."


def _trade_offs(decision: Decision, measurements: Measurements) -> Iterator[str]:
    for place, edge in enumerate(decision.trade_offs):
        metric = measurements.metrics[edge.key]
        opening = "It is also" if place else f"The trade-off: {decision.leader} is"
        figures = _side_by_side(metric, measurements, decision.leader, edge.model)
        yield f"{opening} clearly worse on {metric.name} ({figures})."


def _against_guessing(decision: Decision, measurements: Measurements) -> Iterator[str]:
    guessing = decision.guessing
    if not guessing.unbeaten_by:
        return
    subject, models = f"{_they_are(guessing.unbeaten_by)} not", len(measurements.models)
    if len(guessing.unbeaten_by) == models:
        subject = "It is not" if models == 1 else "No model is"
    if guessing.commonest is None:
        yield f"{subject} clearly ahead of guessing at random."
        return
    answer, accuracy = guessing.commonest
    yield f"{subject} clearly more accurate than always guessing “{answer}”, which gets {percent(accuracy)} right."


def _they_are(names: list[str]) -> str:
    return f"{listing(names, MOST_NAMES)} {'is' if len(names) == 1 else 'are'}"


def _side_by_side(metric: Metric, measurements: Measurements, first: str, second: str) -> str:
    values = measurements.values(metric.key)
    style = metric.style.telling_apart([values[first], values[second]])
    return f"{style(values[first])} against {style(values[second])} for {second}"
