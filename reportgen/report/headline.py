"""The headline of a report or a suite, which is also the subject of its mail."""

from reportgen.report.advice import Advice
from reportgen.report.caveats import of_class
from reportgen.results.decision import (
    BetterRanking,
    CheckResult,
    ClassRegressed,
    FoundRegression,
    LosesSets,
    SetRegressed,
)
from reportgen.tasks import task_of


def headline(advice: Advice) -> str:
    """Say in one line what to do."""
    decision, standing = advice.decision, advice.standing
    match decision.action:
        case "none" if len(standing.names) == 1:
            return f"{decision.subject} does not meet the requirements."
        case "none":
            return "No model meets the requirements."
        case "unknown":
            return "No verdict."
        case "keep":
            return _keep(advice)
        case "take":
            return _alone(advice) if decision.reason == "alone" else _take(advice)
    on_average = "" if advice.report else " on average"
    if decision.regressions:
        return f"No clear change overall, but {decision.subject} is worse {_where_worse(advice)}."
    if standing.baseline:
        return "No change." if decision.reason == "identical" else f"No clear change{on_average}."
    return "A tie." if decision.reason == "identical" else f"Too close to call{on_average}."


def _where_worse(advice: Advice) -> str:
    regression = advice.decision.regressions[0]
    if regression.test_set:
        return f"on part of {regression.test_set}"
    if isinstance(regression, FoundRegression):
        return f"where {regression.column} is {regression.value}"
    drop = regression.drops[0]
    if isinstance(regression, ClassRegressed):
        return f"on {of_class(drop.where, task_of(advice.figures_of(None)))}"
    return f"on {drop.where}" if drop.column is None else f"where {drop.column} is {drop.where}"


def _alone(advice: Advice) -> str:
    name, metric = advice.decision.subject, advice.standing.metric
    figure = metric.style(advice.standing.value(name))
    if not advice.report:
        return f"{name} averages {figure} on {metric.name}."
    if metric.key == "accuracy":
        return f"{name} gets {figure} of cases right."
    return f"{name} scores {figure} on {metric.name}."


def _take(advice: Advice) -> str:
    decision, standing, name, lost = advice.decision, advice.standing, advice.decision.subject, _lost_sets(advice)
    if standing.baseline:
        return f"Replace {standing.baseline} with {name}{f', though it loses on {lost}' if lost else ''}."
    if advice.facts.winner != name:
        if decision.reason == "only_qualified":
            return f"Take {name}: no other model meets the requirements."
        return f"{name} is the best model that meets the requirements."
    best = "better" if len(standing.names) == 2 else "best"
    if lost:
        return f"{name} is {best} on average, but loses on {lost}."
    if not advice.report:
        return f"{name} is the {best} model on average."
    is_by_cut_offs = any(isinstance(caveat, BetterRanking) for caveat in decision.caveats)
    return f"{name} is the {best} model{' at these cut-offs' if is_by_cut_offs else ''}."


def _lost_sets(advice: Advice) -> str:
    """Name the set that the advised model clearly loses, or count them."""
    losses = [caveat for caveat in advice.decision.caveats if isinstance(caveat, SetRegressed | LosesSets)]
    number = sum(len(caveat.drops) + caveat.more for caveat in losses)
    if number > 1:
        return f"{number} of the {len(advice.sets)} sets"
    return losses[0].drops[0].where if losses else ""


def _keep(advice: Advice) -> str:
    standing, subject = advice.standing, advice.decision.subject
    keep, candidates = f"Keep {standing.baseline}", [name for name in standing.names if name != standing.baseline]
    if all(map(advice.is_worse, candidates)):
        return f"{keep}: {f'{subject} is' if len(candidates) == 1 else 'the other models are'} worse."
    if any(map(advice.is_worse, candidates)):
        return f"{keep}: the other models are worse or do not meet the requirements."
    unpassed = [check for name in candidates for check in advice.unpassed(name)]
    if unpassed and all(check.outcome == "inconclusive" for check in unpassed):
        who = subject if len(candidates) == 1 else "the other models"
        return f"{keep} for now: the evidence on {who} is inconclusive."
    if len(candidates) > 1:
        return f"{keep}: no other model meets the requirements."
    for check in unpassed:
        if check.outcome == "failed" and check.rule.kind in ("no_collapse", "fail_if_worse"):
            return f"{keep}: {subject} {_regressed(check, advice)}."
    return f"{keep}: {subject} does not meet the requirements."


def _regressed(check: CheckResult, advice: Advice) -> str:
    where = check.findings[0].where or ""
    if check.test_set:
        return f"is worse on {check.test_set if check.is_overall else f'part of {check.test_set}'}"
    if check.counted_wrong:
        return "is worse once its missing answers count"
    if check.column is not None:
        return f"is worse where {check.column} is {where}"
    return "is worse" if check.is_overall else f"is much worse on {of_class(where, task_of(advice.figures_of(None)))}"
